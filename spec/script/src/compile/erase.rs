//! Takes TypeScript's types out of a syntax tree. What stays keeps its place in the text.
//!
//! Annotations stay where they are, since the compiler never looks at them. The few constructs that stand for code
//! are compiled in `typescript.rs`.

use oxc_allocator::{Allocator, ArenaVec, TakeIn};
use oxc_ast::ast::*;
use oxc_ast_visit::{VisitMut, walk_mut};
use oxc_semantic::Scoping;
use oxc_span::Span;
use oxc_syntax::identifier::is_identifier_part;
use oxc_syntax::symbol::SymbolFlags;
use rustc_hash::FxHashSet;

use super::declarations::{declaration, names_of};
use super::parse::{Fault, Parsed};
use super::{Fields, File, Transpiler};

/// The imports of the `needed` names stay, although no expression has them.
pub(super) fn erase<'a>(
    allocator: &'a Allocator,
    Parsed { program, scoping, .. }: &mut Parsed<'a>,
    needed: &[&str],
    file: &File,
) -> Result<(), Fault> {
    let (observers, transpiler, types) = (file.observers, file.transpiler, FxHashSet::default());
    let mut eraser = Eraser { allocator, scoping, observers, transpiler, needed, refused: None, types };
    eraser.visit_program(program);
    eraser.refused.map_or(Ok(()), Err)
}

struct Eraser<'a, 's> {
    transpiler: &'s Transpiler,
    needed: &'s [&'s str],
    allocator: &'a Allocator,
    scoping: &'s Scoping,
    observers: &'s str,
    refused: Option<Fault>,
    /// Top-level names whose only declarations are erased.
    types: FxHashSet<&'a str>,
}

pub(super) fn is_type(declaration: &Declaration) -> bool {
    match declaration {
        Declaration::VariableDeclaration(it) => it.declare,
        Declaration::FunctionDeclaration(it) => it.body.is_none(),
        Declaration::ClassDeclaration(it) => it.declare,
        Declaration::TSEnumDeclaration(it) => it.declare,
        Declaration::TSImportEqualsDeclaration(it) => it.import_kind.is_type(),
        Declaration::TSNamespaceDeclaration(it) => holds_only_types(it),
        Declaration::TSTypeAliasDeclaration(_)
        | Declaration::TSInterfaceDeclaration(_)
        | Declaration::TSExternalModuleDeclaration(_)
        | Declaration::TSGlobalDeclaration(_) => true,
    }
}

pub(super) fn is_only_type(field: &PropertyDefinition, fields: Fields) -> bool {
    let is_bare = field.value.is_none() && !field.computed && !field.key.is_private_identifier();
    field.declare || field.r#type.is_abstract() || is_bare && fields != Fields::Defined
}

fn holds_only_types(namespace: &TSNamespaceDeclaration) -> bool {
    namespace.declare
        || match &namespace.body {
            TSNamespaceDeclarationBody::TSNamespaceDeclaration(inner) => holds_only_types(inner),
            TSNamespaceDeclarationBody::TSModuleBlock(block) => {
                block.body.iter().all(|statement| declaration(statement).is_some_and(is_type))
            }
        }
}

impl<'a> Eraser<'a, '_> {
    fn refuse(&mut self, feature: &str, span: Span) {
        self.refused.get_or_insert_with(|| (format!("{feature} is not supported"), span.start));
    }

    fn is_used_as_value(&self, name: &BindingIdentifier) -> bool {
        self.observers.split(|character| !is_identifier_part(character)).any(|word| name.name == word)
            || self.transpiler.keeps_imports
            || self.needed.contains(&name.name.as_str())
            || name
                .symbol_id
                .get()
                .is_none_or(|symbol| self.scoping.get_resolved_references(symbol).any(|it| it.is_value()))
    }

    fn imports_value(&self, specifier: &ImportDeclarationSpecifier) -> bool {
        !matches!(specifier, ImportDeclarationSpecifier::ImportSpecifier(it) if it.import_kind.is_type())
            && self.is_used_as_value(specifier.local())
    }

    /// Whether anything is left of a statement. As in `tsc`, an import whose names are all types loads nothing.
    fn keeps(&self, statement: &mut Statement<'a>) -> bool {
        match statement {
            Statement::ImportDeclaration(it) => {
                it.import_kind.is_value()
                    && it.specifiers.as_mut().is_none_or(|specifiers| {
                        specifiers.retain(|specifier| self.imports_value(specifier));
                        !specifiers.is_empty() || self.transpiler.keeps_imports
                    })
            }
            Statement::TSImportEqualsDeclaration(it) => it.import_kind.is_value() && self.is_used_as_value(&it.id),
            Statement::ExportAllDeclaration(it) => it.export_kind.is_value(),
            Statement::ExportFromDeclaration(it) => {
                it.specifiers.retain(|specifier| specifier.export_kind.is_value());
                it.export_kind.is_value() && !it.specifiers.is_empty()
            }
            Statement::ExportNamedDeclaration(it) => {
                it.specifiers.retain(|it| it.export_kind.is_value() && !self.types.contains(it.local.name().as_str()));
                it.export_kind.is_value()
            }
            Statement::ExportDefaultDeclaration(it) => match &it.declaration {
                ExportDefaultDeclarationKind::TSInterfaceDeclaration(_) => false,
                ExportDefaultDeclarationKind::FunctionDeclaration(function) => function.body.is_some(),
                ExportDefaultDeclarationKind::Identifier(name) => !self.types.contains(name.name.as_str()),
                _ => true,
            },
            Statement::TSNamespaceExportDeclaration(_) => false,
            _ => !declaration(statement).is_some_and(is_type),
        }
    }
}

impl<'a> VisitMut<'a> for Eraser<'a, '_> {
    fn visit_program(&mut self, it: &mut Program<'a>) {
        const VALUES: SymbolFlags = SymbolFlags::Value.union(SymbolFlags::Import);
        for (name, &symbol) in self.scoping.get_bindings(self.scoping.root_scope_id()) {
            let flags = self.scoping.symbol_flags(symbol);
            if !flags.intersects(VALUES) || flags.is_ambient() {
                self.types.insert(self.allocator.alloc_str(name));
            }
        }
        // A name may be declared as a type and as a value.
        let values = it.body.iter().filter(|statement| !declaration(statement).is_some_and(is_type));
        for (name, _) in values.flat_map(names_of) {
            self.types.remove(name);
        }
        walk_mut::walk_program(self, it);
    }

    fn visit_statements(&mut self, it: &mut ArenaVec<'a, Statement<'a>>) {
        it.retain_mut(|statement| self.keeps(statement));
        let mut seen = FxHashSet::default();
        for statement in it.iter() {
            let (kind, id) = match declaration(statement) {
                Some(Declaration::TSEnumDeclaration(it)) => ("an enum", &it.id),
                Some(Declaration::TSNamespaceDeclaration(it)) => ("a namespace", &it.id),
                _ => continue,
            };
            if !seen.insert((kind, id.name.as_str())) {
                self.refuse(&format!("{kind} that is declared in several parts"), oxc_span::GetSpan::span(statement));
            }
        }
        walk_mut::walk_statements(self, it);
    }

    fn visit_class_body(&mut self, it: &mut ClassBody<'a>) {
        it.body.retain(|element| match element {
            _ if element.has_decorator() => true,
            ClassElement::MethodDefinition(method) => method.value.body.is_some(),
            ClassElement::PropertyDefinition(field) => !is_only_type(field, self.transpiler.fields),
            ClassElement::AccessorProperty(field) => !field.r#type.is_abstract(),
            ClassElement::StaticBlock(_) => true,
            ClassElement::TSIndexSignature(_) => false,
        });
        walk_mut::walk_class_body(self, it);
    }

    fn visit_expression(&mut self, it: &mut Expression<'a>) {
        if it.is_typescript_syntax() {
            *it = it.get_inner_expression_mut().take_in(&self.allocator);
        }
        walk_mut::walk_expression(self, it);
        // `a?.b!` must stay a reference, for a call's `this` and for `delete`.
        if let Expression::ChainExpression(chain) = it
            && let ChainElement::TSNonNullExpression(inner) = &mut chain.expression
            && inner.expression.is_member_expression()
        {
            chain.expression = inner.expression.take_in(&self.allocator).into_member_expression().into();
        }
    }
}
