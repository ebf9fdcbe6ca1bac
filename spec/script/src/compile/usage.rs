//! Which names each function mentions. A binding needs a heap cell only if a nested function mentions its name.

use oxc_ast::ast::*;
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_span::Span;
use oxc_syntax::scope::ScopeFlags;
use rustc_hash::{FxHashMap, FxHashSet};

use super::jsx::Factories;

/// What a call provides is bound like any variable, so that arrows capture it. No identifier is spelled like these.
pub(super) const THIS: &str = "this";
pub(super) const NEW_TARGET: &str = "new.target";
pub(super) const HOME_OBJECT: &str = "super.";
pub(super) const ACTIVE_FUNCTION: &str = "super()";
pub(super) const ARGUMENTS: &str = "arguments";

pub(super) fn is_direct_eval(call: &CallExpression) -> bool {
    !call.optional && call.callee.without_parentheses().is_specific_id("eval")
}

#[derive(Clone, Default)]
pub(super) struct Usage<'a> {
    own: FxHashSet<&'a str>,
    nested: FxHashSet<&'a str>,
    pub awaits: bool,
    /// It, or a function in it, has a direct `eval`, which may mention any name.
    evaluates: bool,
}

impl<'a> Usage<'a> {
    pub fn mentions(&self, name: &str) -> bool {
        self.own.contains(name) || self.is_captured(name)
    }

    pub fn is_captured(&self, name: &str) -> bool {
        self.evaluates || self.nested.contains(name)
    }

    pub fn merge(&mut self, other: Usage<'a>) {
        self.own.extend(other.own);
        self.nested.extend(other.nested);
        self.evaluates |= other.evaluates;
    }
}

#[derive(Default)]
pub(super) struct Usages<'a> {
    pub top_level: Usage<'a>,
    functions: FxHashMap<Span, Usage<'a>>,
    factories: Factories<'a>,
}

impl<'a> Usages<'a> {
    pub fn of(program: &Program<'a>, factories: Factories<'a>) -> Self {
        let mut usages = Usages { factories, ..Usages::default() };
        usages.visit_program(program);
        usages
    }

    /// The usage of the function, field or static block at `span`.
    pub fn at(&self, span: Span) -> Usage<'a> {
        self.functions.get(&span).cloned().unwrap_or_default()
    }

    /// During the walk, `top_level` stands for the innermost function.
    fn within(&mut self, span: Span, is_arrow: bool, walk: impl FnOnce(&mut Self)) {
        let outer = std::mem::take(&mut self.top_level);
        walk(self);
        let inner = std::mem::replace(&mut self.top_level, outer);
        let escapes =
            |name: &&str| is_arrow || ![THIS, NEW_TARGET, HOME_OBJECT, ACTIVE_FUNCTION, ARGUMENTS].contains(name);
        self.top_level.nested.extend(inner.own.iter().chain(&inner.nested).copied().filter(escapes));
        self.top_level.evaluates |= inner.evaluates;
        self.functions.insert(span, inner);
    }
}

impl<'a> VisitJs<'a> for Usages<'a> {
    fn visit_identifier_reference(&mut self, it: &IdentifierReference<'a>) {
        self.top_level.own.insert(it.name.as_str());
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        self.top_level.evaluates |= is_direct_eval(it);
        walk_js::walk_call_expression(self, it);
    }

    /// An export reads nothing, and in TypeScript it may name a type.
    fn visit_export_specifier(&mut self, _: &ExportSpecifier<'a>) {}

    fn visit_this_expression(&mut self, _: &ThisExpression) {
        self.top_level.own.insert(THIS);
    }

    fn visit_new_target(&mut self, _: &NewTarget) {
        self.top_level.own.insert(NEW_TARGET);
    }

    fn visit_super(&mut self, _: &Super) {
        self.top_level.own.extend([THIS, NEW_TARGET, HOME_OBJECT, ACTIVE_FUNCTION]);
    }

    fn visit_await_expression(&mut self, it: &AwaitExpression<'a>) {
        self.top_level.awaits = true;
        walk_js::walk_await_expression(self, it);
    }

    fn visit_for_of_statement(&mut self, it: &ForOfStatement<'a>) {
        self.top_level.awaits |= it.r#await;
        walk_js::walk_for_of_statement(self, it);
    }

    fn visit_variable_declaration(&mut self, it: &VariableDeclaration<'a>) {
        self.top_level.awaits |= it.kind == VariableDeclarationKind::AwaitUsing;
        walk_js::walk_variable_declaration(self, it);
    }

    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        self.within(it.span, false, |usages| walk_js::walk_function(usages, it, flags));
    }

    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        self.within(it.span, true, |usages| walk_js::walk_arrow_function_expression(usages, it));
    }

    fn visit_property_definition(&mut self, it: &PropertyDefinition<'a>) {
        self.visit_decorators(&it.decorators);
        self.visit_property_key(&it.key);
        self.within(it.span, false, |usages| it.value.iter().for_each(|value| usages.visit_expression(value)));
    }

    fn visit_accessor_property(&mut self, it: &AccessorProperty<'a>) {
        self.visit_decorators(&it.decorators);
        self.visit_property_key(&it.key);
        self.within(it.span, false, |usages| it.value.iter().for_each(|value| usages.visit_expression(value)));
    }

    fn visit_decorator(&mut self, it: &Decorator<'a>) {
        self.top_level.own.insert(super::decorators::DECORATING);
        walk_js::walk_decorator(self, it);
    }

    fn visit_jsx_opening_element(&mut self, it: &JSXOpeningElement<'a>) {
        self.top_level.own.extend(self.factories.variables());
        walk_js::walk_jsx_opening_element(self, it);
    }

    fn visit_jsx_fragment(&mut self, it: &JSXFragment<'a>) {
        self.top_level.own.extend(self.factories.variables());
        walk_js::walk_jsx_fragment(self, it);
    }

    fn visit_class(&mut self, it: &Class<'a>) {
        self.top_level.own.extend(super::legacy_decorators::mentioned_types(it).into_iter().map(|it| it.name.as_str()));
        walk_js::walk_class(self, it);
    }

    fn visit_static_block(&mut self, it: &StaticBlock<'a>) {
        self.within(it.span, false, |usages| walk_js::walk_static_block(usages, it));
    }
}
