//! The names that Node's `import` finds in a CommonJS file. It must know them before the file runs, so it looks for a
//! few spellings in the text, whatever their scope, and misses any other way of exporting.
//!
//! <https://nodejs.org/api/esm.html#commonjs-namespaces>

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use oxc_allocator::Allocator;
use oxc_ast::ast::*;
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_parser::Parser;
use oxc_span::{GetSpan, SourceType};
use oxc_syntax::identifier::{is_identifier_part, is_identifier_start};

use super::{Format, Specifier, Via};
use crate::Vm;

#[derive(Default)]
struct Lexed<'a> {
    text: &'a str,
    names: BTreeSet<String>,
    /// The specifiers of the modules whose names it passes on.
    passed_on: Vec<String>,
    /// The variables that hold what a `require` gave.
    required: BTreeMap<&'a str, &'a str>,
}

fn is_module_exports(member: &MemberExpression) -> bool {
    matches!(member, MemberExpression::StaticMemberExpression(it)
        if it.property.name == "exports" && is_named(&it.object, "module"))
}

/// Parentheses hide a name, as they do in the text.
fn is_named(expression: &Expression, name: &str) -> bool {
    matches!(expression, Expression::Identifier(it) if it.name == name)
}

fn is_exports(expression: &Expression) -> bool {
    is_named(expression, "exports") || expression.as_member_expression().is_some_and(is_module_exports)
}

/// The arguments, if it is a call of `Object.method`.
fn arguments_of<'s, 'a>(call: &'s CallExpression<'a>, method: &str) -> Option<&'s [Argument<'a>]> {
    call.callee.is_specific_member_access("Object", method).then_some(&call.arguments)
}

/// The specifier, if the expression starts with a `require` of a literal.
fn leading_require<'a>(expression: &Expression<'a>) -> Option<&'a str> {
    match expression {
        Expression::CallExpression(call) => match &call.arguments[..] {
            [Argument::StringLiteral(specifier)] if is_named(&call.callee, "require") => Some(specifier.value.as_str()),
            _ => leading_require(&call.callee),
        },
        _ => leading_require(expression.as_member_expression()?.object()),
    }
}

fn callee_name<'a>(call: &CallExpression<'a>) -> Option<&'a str> {
    match &call.callee {
        Expression::Identifier(it) => Some(it.name.as_str()),
        Expression::StaticMemberExpression(it) => Some(it.property.name.as_str()),
        _ => None,
    }
}

/// Whether a descriptor has a value, or a getter that only returns a variable or one of its members.
fn is_harmless(descriptor: Option<&Argument>) -> bool {
    let Some(Argument::ObjectExpression(descriptor)) = descriptor else { return false };
    let fields: Vec<_> = descriptor.properties.iter().filter_map(ObjectPropertyKind::as_property).collect();
    let is_enumerable = |field: &&ObjectProperty| {
        field.key.is_specific_id("enumerable") && matches!(&field.value, Expression::BooleanLiteral(it) if it.value)
    };
    match fields[usize::from(fields.first().is_some_and(is_enumerable))..] {
        [first, ..] if first.key.is_specific_id("value") => !first.shorthand,
        [only] if only.key.is_specific_id("get") => {
            let Expression::FunctionExpression(getter) = &only.value else { return false };
            let Some([Statement::ReturnStatement(it)]) = getter.body.as_ref().map(|body| &body.statements[..]) else {
                return false;
            };
            it.argument.as_ref().is_some_and(|result| {
                let member = result.as_member_expression().filter(|it| it.static_property_name().is_some());
                let start = member.map_or(result, MemberExpression::object);
                matches!(start, Expression::Identifier(_) | Expression::ThisExpression(_))
            })
        }
        _ => false,
    }
}

impl<'a> Lexed<'a> {
    /// The word that starts at an offset, and the text after it.
    fn word_at(&self, offset: u32) -> Option<(&'a str, &'a str)> {
        let rest = Some(&self.text[offset as usize..]).filter(|rest| rest.starts_with(is_identifier_start))?;
        Some(rest.split_at(rest.find(|letter| !is_identifier_part(letter)).unwrap_or(rest.len())))
    }

    fn note_member(&mut self, member: &MemberExpression<'a>) {
        self.names.extend(member.static_property_name().filter(|_| is_exports(member.object())).map(String::from));
    }

    /// Reads one entry of `module.exports = { … }`. `None` ends the reading, which any value but one word does.
    fn note_entry(&mut self, entry: &ObjectPropertyKind<'a>) -> Option<()> {
        let property = match entry {
            ObjectPropertyKind::ObjectProperty(property) => property,
            ObjectPropertyKind::SpreadProperty(spread) => {
                let specifier = leading_require(&spread.argument);
                self.passed_on.extend(specifier.map(String::from));
                return (specifier.is_some() || spread.argument.is_identifier_reference()).then_some(());
            }
        };
        if property.kind == PropertyKind::Get {
            return None;
        } else if property.shorthand || property.method || property.kind == PropertyKind::Set {
            self.names.insert(self.word_at(property.span.start)?.0.into());
            return property.shorthand.then_some(());
        }
        let is_spelled = matches!(property.key, PropertyKey::StaticIdentifier(_) | PropertyKey::StringLiteral(_));
        let name = property.key.static_name().filter(|_| is_spelled && !property.computed)?;
        let (_, after) = self.word_at(property.value.span().start)?;
        self.names.insert(name.into());
        after.starts_with(',').then_some(())
    }
}

impl<'a> VisitJs<'a> for Lexed<'a> {
    fn visit_assignment_expression(&mut self, it: &AssignmentExpression<'a>) {
        if let Some(member) = it.left.as_member_expression().filter(|_| it.operator.is_assign()) {
            self.note_member(member);
            if is_module_exports(member) {
                self.passed_on = leading_require(&it.right).map(String::from).into_iter().collect();
                if let Expression::ObjectExpression(object) = &it.right {
                    _ = object.properties.iter().try_for_each(|entry| self.note_entry(entry));
                }
            }
        }
        walk_js::walk_assignment_expression(self, it);
    }

    /// In the text, `exports.name ==` starts as an assignment does.
    fn visit_binary_expression(&mut self, it: &BinaryExpression<'a>) {
        if let Some(member) = it.left.as_member_expression().filter(|_| it.operator.as_str().starts_with('=')) {
            self.note_member(member);
        }
        walk_js::walk_binary_expression(self, it);
    }

    fn visit_variable_declarator(&mut self, it: &VariableDeclarator<'a>) {
        let value = match &it.init {
            Some(Expression::CallExpression(call)) if callee_name(call) == Some("_interopRequireWildcard") => {
                call.arguments.first().and_then(Argument::as_expression)
            }
            value => value.as_ref(),
        };
        self.required
            .extend(it.id.get_binding_identifier().map(|id| id.name.as_str()).zip(value.and_then(leading_require)));
        walk_js::walk_variable_declarator(self, it);
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        if let Some([holder, Argument::StringLiteral(name), rest @ ..]) = arguments_of(it, "defineProperty")
            && holder.as_expression().is_some_and(is_exports)
            && is_harmless(rest.first())
        {
            self.names.insert(name.value.to_string());
        }
        // What TypeScript makes of `export *`.
        if matches!(callee_name(it), Some("__export" | "__exportStar")) {
            let specifier = it.arguments.first().and_then(Argument::as_expression).and_then(leading_require);
            self.passed_on.extend(specifier.map(String::from));
        }
        // And what Babel does: a loop over the keys, which leaves out `default`.
        if let Expression::StaticMemberExpression(callee) = &it.callee
            && let Expression::CallExpression(keys) = &callee.object
            && let Some([Argument::Identifier(variable)]) = arguments_of(keys, "keys")
            && let [Argument::FunctionExpression(body)] = &it.arguments[..]
            && callee.property.name == "forEach"
            && ["default", "exports"].iter().all(|word| body.span.source_text(self.text).contains(word))
        {
            self.passed_on.extend(self.required.get(variable.name.as_str()).map(|&specifier| specifier.into()));
        }
        walk_js::walk_call_expression(self, it);
    }
}

impl Vm {
    pub(super) fn lex_imported_commonjs(&mut self) {
        let resolutions = self.realm.sources.iter().flat_map(|source| &source.resolutions);
        let imports = resolutions
            .filter(|(specifier, _)| !matches!(specifier.via, Via::Require | Via::Lowered(_) | Via::Disk))
            .filter_map(|(_, &source)| source);
        let is_new = |&source: &u32| self.commonjs(source).is_some_and(|it| it.lexed.is_none());
        for source in imports.filter(is_new).collect::<BTreeSet<_>>() {
            let Some(commonjs) = self.commonjs(source).filter(|it| it.is_json || self.is_run_by_node(source)) else {
                continue;
            };
            let names = if commonjs.is_json { BTreeSet::new() } else { self.lex(source, &mut BTreeSet::new()) };
            let module = self.source_mut(source).module.as_mut();
            if let Some(Format::CommonJs(commonjs)) = module.map(|module| &mut module.format) {
                commonjs.lexed = Some(Arc::new(names));
            }
        }
    }

    fn lex(&self, source: u32, seen: &mut BTreeSet<u32>) -> BTreeSet<String> {
        if !seen.insert(source) || self.commonjs(source).is_none() || !self.is_run_by_node(source) {
            return BTreeSet::new();
        }
        let (allocator, text) = (Allocator::default(), &*self.realm.sources[source as usize].text);
        let mut lexed = Lexed { text, ..Lexed::default() };
        lexed.visit_program(&Parser::new(&allocator, text, SourceType::cjs()).parse().program);
        let mut names = lexed.names;
        for text in lexed.passed_on {
            if let Some(Some(other)) = self.realm.resolution(source, &Specifier { text, via: Via::Require }) {
                names.extend(self.lex(other, seen));
            }
        }
        names
    }
}
