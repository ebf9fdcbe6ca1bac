//! Finds the reads that only ask whether something exists.
//!
//! Nothing here changes the code. The table is looked at only when a read finds a member that the model lacks: see
//! `realm/gaps.rs`. A test that it misses gets a stand-in, which is the real host's answer.

use oxc_ast::ast::*;
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_semantic::{ScopeFlags, Scoping, SymbolId};
use oxc_span::{GetSpan, Span};
use rustc_hash::{FxHashMap, FxHashSet};

/// A longer `try` guards work, and is no test.
const MOST_STATEMENTS_OF_AN_ATTEMPT: usize = 4;
const MOST_SPELLINGS: usize = 8;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Question {
    /// `typeof`, `in`, or a comparison with `undefined`, which any value that the member can have answers alike.
    pub of_presence: bool,
    /// Truthiness, `?.`, `??`, a comparison with `null`, or any test of a variable that holds what was read.
    pub of_truth: bool,
    /// It would throw if the member were absent, and a `catch` in the same function would take that.
    pub is_caught: bool,
    /// The `try` is short and waits for nothing, and its `catch` does not care what went wrong.
    pub is_attempt: bool,
    /// The program throws on one of the answers, or shows the answer, so it has no other way to go on.
    pub insists: bool,
    /// The member's name is spelt out.
    pub is_named: bool,
}

/// By the range of text that an instruction's origin has.
#[derive(Debug, Default)]
pub(crate) struct Questions(FxHashMap<Span, Question>);

impl Questions {
    pub(super) fn of(program: &Program, scoping: &Scoping) -> Self {
        let (questions, origins, tested, required, shown) = Default::default();
        let mut finder = Finder { scoping, questions, origins, tested, required, shown, guard: Guard::None };
        finder.visit_program(program);
        finder.follow_variables()
    }

    pub fn at(&self, start: u32, end: u32) -> Option<Question> {
        self.0.get(&Span::new(start, end)).copied()
    }
}

#[derive(Clone, Copy)]
enum Origin {
    Member { span: Span, is_named: bool },
    Global(Span),
    Variable(SymbolId),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Guard {
    None,
    Try,
    Attempt,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    /// What the expression's value may be.
    Value,
    /// What its operators test.
    Operands,
    Both,
}

struct Finder<'s> {
    scoping: &'s Scoping,
    questions: FxHashMap<Span, Question>,
    /// What is assigned to each variable, and whether that is the read itself or only the result of a test of it.
    origins: FxHashMap<SymbolId, Vec<(Origin, bool)>>,
    tested: Vec<SymbolId>,
    required: Vec<SymbolId>,
    /// How many of each variable's tests are only there to be shown.
    shown: FxHashMap<SymbolId, usize>,
    guard: Guard,
}

fn member_origin(member: &MemberExpression) -> Origin {
    Origin::Member { span: member.span(), is_named: member.static_property_name().is_some() }
}

/// `window.AudioContext || window.webkitAudioContext` counts on one of them, and so is no test by itself.
fn is_respelling(chain: &LogicalExpression) -> bool {
    let name = |it: &Expression| Some(it.as_member_expression()?.static_property_name()?.to_ascii_lowercase());
    let lefts = std::iter::successors(Some(&chain.left), |left| match left {
        Expression::LogicalExpression(it) if it.operator == chain.operator => Some(&it.left),
        _ => None,
    });
    chain.operator != LogicalOperator::And
        && name(&chain.right).is_some_and(|last| {
            lefts.take(MOST_SPELLINGS).last().and_then(name).is_some_and(|first| last.ends_with(&first))
        })
}

fn ends_by_throwing(statement: &Statement) -> bool {
    match statement {
        Statement::BlockStatement(block) => block.body.last().is_some_and(ends_by_throwing),
        _ => matches!(statement, Statement::ThrowStatement(_)),
    }
}

fn shows_its_arguments(callee: &Expression) -> bool {
    let head = callee.as_member_expression().map_or(callee, MemberExpression::object);
    head.get_identifier_reference().is_some_and(|it| matches!(it.name.as_str(), "console" | "assert" | "expect"))
}

fn waits(block: &BlockStatement) -> bool {
    struct Waits(bool);
    impl<'a> VisitJs<'a> for Waits {
        fn visit_await_expression(&mut self, _: &AwaitExpression<'a>) {
            self.0 = true;
        }
        fn visit_yield_expression(&mut self, _: &YieldExpression<'a>) {
            self.0 = true;
        }
        // Each of these is judged by itself, so no code is walked once for each level.
        fn visit_try_statement(&mut self, _: &TryStatement<'a>) {}
        fn visit_function_body(&mut self, _: &FunctionBody<'a>) {}
    }
    let mut waits = Waits(false);
    waits.visit_block_statement(block);
    waits.0
}

impl Finder<'_> {
    fn name_origin(&self, it: &IdentifierReference) -> Origin {
        let symbol = it.reference_id.get().and_then(|id| self.scoping.get_reference(id).symbol_id());
        symbol.map_or(Origin::Global(it.span), Origin::Variable)
    }

    /// The reads behind an expression, each with whether it may be the expression's value.
    fn gather(&self, expression: &Expression, reach: Reach, found: &mut Vec<(Origin, bool)>) {
        let mut pending = vec![(expression, true)];
        while let Some((expression, is_value)) = pending.pop() {
            let mut add = |origin| found.extend((!is_value || reach != Reach::Operands).then_some((origin, is_value)));
            match expression.get_inner_expression() {
                Expression::Identifier(it) => add(self.name_origin(it)),
                Expression::ChainExpression(it) => {
                    it.expression.as_member_expression().map(member_origin).into_iter().for_each(add)
                }
                Expression::ConditionalExpression(it) => {
                    pending.extend([(&it.consequent, is_value), (&it.alternate, is_value)])
                }
                Expression::SequenceExpression(it) => pending.extend(it.expressions.last().map(|it| (it, is_value))),
                Expression::AssignmentExpression(it) => pending.push((&it.right, is_value)),
                Expression::LogicalExpression(it) if is_respelling(it) => {
                    pending.extend([(&it.left, is_value), (&it.right, is_value)])
                }
                Expression::LogicalExpression(it) if reach == Reach::Both => {
                    pending.extend([(&it.left, false), (&it.right, is_value)])
                }
                Expression::LogicalExpression(it) => pending.push((&it.right, is_value)),
                _ if reach == Reach::Value => {
                    expression.as_member_expression().map(member_origin).into_iter().for_each(add)
                }
                Expression::UnaryExpression(it) => pending.push((&it.argument, false)),
                Expression::TemplateLiteral(it) => pending.extend(it.expressions.iter().map(|it| (it, is_value))),
                Expression::BinaryExpression(it) if it.operator == BinaryOperator::In => {
                    found.push((Origin::Member { span: it.span, is_named: it.left.is_string_literal() }, false))
                }
                Expression::BinaryExpression(it) => pending.extend([(&it.left, false), (&it.right, false)]),
                other => other.as_member_expression().map(member_origin).into_iter().for_each(add),
            }
        }
    }

    fn question(&mut self, origin: Origin) -> Option<&mut Question> {
        let (span, is_named) = match origin {
            Origin::Member { span, is_named } => (span, is_named),
            Origin::Global(span) => (span, true),
            Origin::Variable(_) => return None,
        };
        Some(self.questions.entry(span).or_insert(Question { is_named, ..Question::default() }))
    }

    fn note(&mut self, origin: Origin, of_presence: bool) {
        match origin {
            Origin::Variable(symbol) => self.tested.push(symbol),
            // Reading an absent global throws, so only `typeof` can test one.
            Origin::Global(_) => {}
            Origin::Member { .. } => self.question(origin).into_iter().for_each(|question| {
                *if of_presence { &mut question.of_presence } else { &mut question.of_truth } = true
            }),
        }
    }

    fn test(&mut self, expression: &Expression, of_presence: bool) {
        let mut found = Vec::new();
        self.gather(expression.get_inner_expression(), Reach::Value, &mut found);
        found.into_iter().for_each(|(origin, _)| self.note(origin, of_presence));
    }

    fn insist(&mut self, expression: &Expression, reach: Reach) {
        let mut found = Vec::new();
        self.gather(expression, reach, &mut found);
        for (origin, _) in found {
            match origin {
                Origin::Variable(symbol) if reach == Reach::Both => self.required.push(symbol),
                Origin::Variable(symbol) => *self.shown.entry(symbol).or_default() += 1,
                _ => self.question(origin).into_iter().for_each(|question| question.insists = true),
            }
        }
    }

    fn assign(&mut self, symbol: Option<SymbolId>, value: &Expression) {
        let mut found = Vec::new();
        self.gather(value, Reach::Both, &mut found);
        if let Some(symbol) = symbol.filter(|_| !found.is_empty()) {
            self.origins.entry(symbol).or_default().extend(found);
        }
    }

    /// The expression is called, or has a member read, so it throws if it is absent.
    fn depend_on(&mut self, expression: &Expression, is_optional: bool) {
        if is_optional {
            self.test(expression, false);
        } else if let Some(member) = expression.get_inner_expression().as_member_expression() {
            self.catch(member_origin(member));
        }
    }

    fn catch(&mut self, origin: Origin) {
        let guard = self.guard;
        if guard != Guard::None
            && let Some(question) = self.question(origin)
        {
            (question.is_caught, question.is_attempt) = (true, guard == Guard::Attempt);
        }
    }

    fn guarded(&mut self, guard: Guard, walk: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.guard, guard);
        walk(self);
        self.guard = outer;
    }

    fn guard_of(&self, block: &BlockStatement, handler: &CatchClause) -> Guard {
        let is_unused = |it: &CatchParameter| {
            let symbol = it.pattern.get_binding_identifier().and_then(|it| it.symbol_id.get());
            symbol.is_some_and(|symbol| self.scoping.get_resolved_reference_ids(symbol).is_empty())
        };
        let is_attempt = block.body.len() <= MOST_STATEMENTS_OF_AN_ATTEMPT
            && handler.param.as_ref().is_none_or(is_unused)
            && !handler.body.body.last().is_some_and(ends_by_throwing)
            && !waits(block);
        if is_attempt { Guard::Attempt } else { Guard::Try }
    }

    /// Passes what is asked of each variable on to the reads that fill it, wherever they are.
    fn follow_variables(mut self) -> Questions {
        let origins = std::mem::take(&mut self.origins);
        let mut shown = std::mem::take(&mut self.shown);
        self.tested.retain(|symbol| shown.get_mut(symbol).filter(|left| **left > 0).map(|left| *left -= 1).is_none());
        let mut seen = FxHashSet::default();
        while let Some(symbol) = self.tested.pop() {
            let sources = origins.get(&symbol).filter(|_| seen.insert(symbol)).into_iter().flatten();
            sources.filter(|(_, is_value)| *is_value).for_each(|&(origin, _)| self.note(origin, false));
        }
        seen.clear();
        while let Some(symbol) = self.required.pop() {
            for &(origin, _) in origins.get(&symbol).filter(|_| seen.insert(symbol)).into_iter().flatten() {
                match origin {
                    Origin::Variable(symbol) => self.required.push(symbol),
                    _ => self.question(origin).into_iter().for_each(|question| question.insists = true),
                }
            }
        }
        Questions(self.questions)
    }
}

impl<'a> VisitJs<'a> for Finder<'_> {
    fn visit_statement(&mut self, it: &Statement<'a>) {
        match it {
            Statement::IfStatement(it) => {
                self.test(&it.test, false);
                if std::iter::once(&it.consequent).chain(&it.alternate).any(ends_by_throwing) {
                    self.insist(&it.test, Reach::Both);
                }
            }
            Statement::WhileStatement(it) => self.test(&it.test, false),
            Statement::DoWhileStatement(it) => self.test(&it.test, false),
            Statement::ForStatement(it) => it.test.iter().for_each(|test| self.test(test, false)),
            _ => {}
        }
        walk_js::walk_statement(self, it);
    }

    fn visit_expression(&mut self, it: &Expression<'a>) {
        match it {
            Expression::Identifier(it) if self.guard != Guard::None => self.catch(self.name_origin(it)),
            Expression::LogicalExpression(it) if !is_respelling(it) => self.test(&it.left, false),
            Expression::ConditionalExpression(it) => self.test(&it.test, false),
            Expression::NewExpression(it) => self.depend_on(&it.callee, false),
            Expression::UnaryExpression(it) if it.operator == UnaryOperator::LogicalNot => {
                self.test(&it.argument, false)
            }
            Expression::UnaryExpression(it) if it.operator == UnaryOperator::Typeof => self.test(&it.argument, true),
            Expression::BinaryExpression(it) if it.operator == BinaryOperator::In => {
                self.note(Origin::Member { span: it.span, is_named: it.left.is_string_literal() }, true)
            }
            Expression::BinaryExpression(it) if it.operator.is_equality() => {
                let is_strict =
                    matches!(it.operator, BinaryOperator::StrictEquality | BinaryOperator::StrictInequality);
                for (side, other) in [(&it.left, &it.right), (&it.right, &it.left)] {
                    if other.is_undefined() || other.is_void() || (other.is_null() && !is_strict) {
                        self.test(side, is_strict);
                    }
                }
            }
            _ => {}
        }
        walk_js::walk_expression(self, it);
    }

    fn visit_member_expression(&mut self, it: &MemberExpression<'a>) {
        self.depend_on(it.object(), it.optional());
        walk_js::walk_member_expression(self, it);
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        self.depend_on(&it.callee, it.optional);
        let arguments = it.arguments.iter().filter_map(Argument::as_expression);
        if it.callee.is_specific_id("Boolean") {
            arguments.for_each(|argument| self.test(argument, false));
        } else if shows_its_arguments(&it.callee) {
            arguments.for_each(|argument| self.insist(argument, Reach::Operands));
        }
        walk_js::walk_call_expression(self, it);
    }

    fn visit_assignment_expression(&mut self, it: &AssignmentExpression<'a>) {
        if let AssignmentTarget::AssignmentTargetIdentifier(name) = &it.left {
            if let Origin::Variable(symbol) = self.name_origin(name) {
                self.tested.extend(it.operator.is_logical().then_some(symbol));
                self.assign(Some(symbol), &it.right);
            }
        } else if let Some(member) = it.left.as_member_expression().filter(|_| it.operator.is_logical()) {
            self.note(member_origin(member), false);
        }
        walk_js::walk_assignment_expression(self, it);
    }

    fn visit_variable_declarator(&mut self, it: &VariableDeclarator<'a>) {
        if let (BindingPattern::BindingIdentifier(name), Some(init)) = (&it.id, &it.init) {
            self.assign(name.symbol_id.get(), init);
        }
        walk_js::walk_variable_declarator(self, it);
    }

    fn visit_binding_property(&mut self, it: &BindingProperty<'a>) {
        let origin = Origin::Member { span: Span::empty(it.value.span().start), is_named: !it.computed };
        match &it.value {
            BindingPattern::AssignmentPattern(_) => self.note(origin, false),
            BindingPattern::BindingIdentifier(name) => {
                name.symbol_id.get().into_iter().for_each(|it| self.origins.entry(it).or_default().push((origin, true)))
            }
            _ => self.catch(origin),
        }
        walk_js::walk_binding_property(self, it);
    }

    fn visit_try_statement(&mut self, it: &TryStatement<'a>) {
        let guard = it.handler.as_ref().map_or(self.guard, |handler| self.guard_of(&it.block, handler));
        self.guarded(guard, |this| this.visit_block_statement(&it.block));
        it.handler.iter().for_each(|handler| self.visit_catch_clause(handler));
        it.finalizer.iter().for_each(|finalizer| self.visit_block_statement(finalizer));
    }

    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        self.guarded(Guard::None, |this| walk_js::walk_function(this, it, flags));
    }

    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        self.guarded(Guard::None, |this| walk_js::walk_arrow_function_expression(this, it));
    }

    fn visit_class_body(&mut self, it: &ClassBody<'a>) {
        self.guarded(Guard::None, |this| walk_js::walk_class_body(this, it));
    }
}
