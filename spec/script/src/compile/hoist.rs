//! The order in which a [lowered](super::lower) file runs: the calls that mock modules come before the imports.
//!
//! It follows `babel-plugin-jest-hoist`, ts-jest's `hoist-jest`, and `hoistMocks` of `@vitest/mocker`.

use oxc_allocator::{Allocator, ArenaVec, TakeIn};
use oxc_ast::ast::*;
use oxc_ast_visit::{VisitMut, walk_mut};

use super::lower::Lowering;

const OF_JEST: [&str; 5] = ["mock", "unmock", "deepUnmock", "enableAutomock", "disableAutomock"];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// The import that gives `jest` or `vi`.
    Runner,
    /// A constant that a factory may name.
    Constant,
    Hoisted,
    Import,
    Rest,
}

/// The object and the name of the method that an expression calls.
fn method_call<'s, 'a>(expression: &'s Expression<'a>) -> Option<(&'s Expression<'a>, &'a str)> {
    match expression.without_parentheses() {
        Expression::AwaitExpression(it) => method_call(&it.argument),
        Expression::CallExpression(it) => match &it.callee {
            Expression::StaticMemberExpression(it) => Some((&it.object, it.property.name.as_str())),
            _ => None,
        },
        _ => None,
    }
}

/// These may be chained.
fn is_of_jest(expression: &Expression) -> bool {
    method_call(expression)
        .is_some_and(|(object, name)| OF_JEST.contains(&name) && (object.is_specific_id("jest") || is_of_jest(object)))
}

fn is_of_vitest(expression: &Expression, names: &[&str]) -> bool {
    method_call(expression).is_some_and(|(object, name)| {
        names.contains(&name) && (object.is_specific_id("vi") || object.is_specific_id("vitest"))
    })
}

fn is_pure(expression: &Expression) -> bool {
    match expression {
        Expression::ArrayExpression(it) => it.elements.iter().all(|it| it.as_expression().is_some_and(is_pure)),
        Expression::ObjectExpression(it) => it
            .properties
            .iter()
            .all(|it| matches!(it, ObjectPropertyKind::ObjectProperty(it) if !it.computed && is_pure(&it.value))),
        Expression::TemplateLiteral(it) => it.expressions.is_empty(),
        other => other.is_literal() || other.is_function(),
    }
}

struct Hoister<'a> {
    allocator: &'a Allocator,
    lowering: Lowering,
    /// Vitest takes its calls out of any depth.
    lifted: Vec<Statement<'a>>,
}

impl Hoister<'_> {
    fn is_hoisted(&self, statement: &Statement) -> bool {
        match (statement, self.lowering) {
            (Statement::ExpressionStatement(it), Lowering::Vite) => {
                is_of_vitest(&it.expression, &["mock", "unmock", "hoisted"])
            }
            (Statement::VariableDeclaration(it), Lowering::Vite) => {
                it.declarations.iter().flat_map(|it| &it.init).any(|init| is_of_vitest(init, &["hoisted"]))
            }
            (Statement::ExpressionStatement(it), _) => is_of_jest(&it.expression),
            _ => false,
        }
    }

    fn rank(&self, statement: &Statement, has_mocks: bool) -> Rank {
        match statement {
            _ if self.is_hoisted(statement) => Rank::Hoisted,
            Statement::ImportDeclaration(it)
                if has_mocks && matches!(&*it.source.value, "vitest" | "@jest/globals") =>
            {
                Rank::Runner
            }
            Statement::VariableDeclaration(it) if has_mocks && self.lowering.is_babel() && it.kind.is_const() => {
                let is_constant =
                    |it: &VariableDeclarator| it.id.is_binding_identifier() && it.init.as_ref().is_some_and(is_pure);
                if it.declarations.iter().all(is_constant) { Rank::Constant } else { Rank::Rest }
            }
            Statement::ImportDeclaration(_)
            | Statement::ExportFromDeclaration(_)
            | Statement::ExportAllDeclaration(_)
                if self.lowering != Lowering::TypeScript =>
            {
                Rank::Import
            }
            _ => Rank::Rest,
        }
    }
}

impl<'a> VisitMut<'a> for Hoister<'a> {
    fn visit_statements(&mut self, it: &mut ArenaVec<'a, Statement<'a>>) {
        walk_mut::walk_statements(self, it);
        if self.lowering != Lowering::Vite {
            return it.sort_by_key(|statement| !self.is_hoisted(statement));
        }
        for statement in it.iter_mut() {
            if matches!(statement, Statement::ExpressionStatement(_)) && self.is_hoisted(statement) {
                self.lifted.push(statement.take_in(&self.allocator));
            }
        }
        it.retain(|statement| !matches!(statement, Statement::DebuggerStatement(_)));
    }

    /// `vi.mock(import("./a"))` only names the module.
    fn visit_expression(&mut self, it: &mut Expression<'a>) {
        if is_of_vitest(it, &["mock", "unmock", "doMock", "doUnmock"])
            && let Expression::CallExpression(call) = it
            && let Some(first) = call.arguments.first_mut()
            && let Argument::ImportExpression(import) = first
        {
            *first = import.source.take_in(&self.allocator).into();
        }
        walk_mut::walk_expression(self, it);
    }
}

pub(super) fn hoist<'a>(allocator: &'a Allocator, program: &mut Program<'a>, lowering: Lowering) {
    let mut hoister = Hoister { allocator, lowering, lifted: Vec::new() };
    let may_mock =
        lowering != Lowering::Plain && ["jest", "vi.", "vitest"].iter().any(|it| program.source_text.contains(it));
    if may_mock {
        program.body.iter_mut().for_each(|statement| hoister.visit_statement(statement));
    }
    program.body.extend(std::mem::take(&mut hoister.lifted));
    let has_mocks = may_mock && program.body.iter().any(|statement| hoister.is_hoisted(statement));
    program.body.sort_by_cached_key(|statement| hoister.rank(statement, has_mocks));
}
