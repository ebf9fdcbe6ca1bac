//! Functions: their parameters, their scopes, and how each kind returns.
//!
//! <https://tc39.es/ecma262/#sec-functiondeclarationinstantiation>

use oxc_ast::ast::*;
use oxc_span::Span;
use rustc_hash::FxHashSet;

use super::declarations::{bound_names, lexical_names, var_names};
use super::emit::Unit;
use super::scope::{Binding, Mutability, Place, Scope};
use super::typescript::parameter_properties;
use super::usage::{ACTIVE_FUNCTION, ARGUMENTS, HOME_OBJECT, NEW_TARGET, THIS, Usage};
use super::{Compiler, Emitted};
use crate::Value;
use crate::bytecode::{CodeId, FunctionKind, Implicit, Op, Reg, Role};

#[derive(Clone, Copy)]
pub(super) struct Header<'s> {
    pub kind: FunctionKind,
    pub name: &'s str,
    pub span: Span,
    pub is_strict: bool,
}

pub(super) fn is_strict(directives: &[Directive]) -> bool {
    directives.iter().any(|directive| directive.directive == "use strict")
}

impl<'a> Compiler<'a, '_> {
    pub(super) fn declared_function(&mut self, function: &Function<'a>) -> Emitted<CodeId> {
        self.function(
            function,
            Role::Function,
            function.id.as_ref().map_or("default", |id| id.name.as_str()),
            function.span,
        )
    }

    /// `span` is the text that `toString` gives.
    pub(super) fn function(&mut self, function: &Function<'a>, role: Role, name: &str, span: Span) -> Emitted<CodeId> {
        let Some(body) = &function.body else { return self.unsupported("a function without a body", span) };
        let kind = FunctionKind { role, is_async: function.r#async, is_generator: function.generator };
        let header = Header { kind, name, span, is_strict: is_strict(&body.directives) };
        let own_name = function.id.as_ref().filter(|_| function.is_expression()).map(|id| id.name.as_str());
        self.unit(header, self.usage.at(function.span), Some(&function.params), |this| {
            if let Some(name) = own_name.filter(|name| this.unit.usage.mentions(name)) {
                this.define(name, Mutability::OwnName, false, |dst| Op::Implicit { dst, which: Implicit::Callee });
            }
            this.parameters(&function.params)?;
            this.unit.parameter_properties = parameter_properties(&function.params);
            if role == Role::BaseConstructor && !this.unit.parameter_properties.is_empty() {
                let object = this.produce(|dst| Op::Implicit { dst, which: Implicit::This });
                this.assign_parameter_properties(object);
            }
            if role == Role::BaseConstructor && this.assigns_fields() {
                this.initialize_base_fields();
            }
            this.body(&body.statements)
        })
    }

    pub(super) fn arrow(&mut self, arrow: &ArrowFunctionExpression<'a>, name: &str) -> Emitted<CodeId> {
        let kind = FunctionKind { role: Role::Arrow, is_async: arrow.r#async, is_generator: false };
        let is_strict = matches!(&arrow.body, ArrowFunctionBody::FunctionBody(body) if is_strict(&body.directives));
        self.unit(
            Header { kind, name, span: arrow.span, is_strict },
            self.usage.at(arrow.span),
            Some(&arrow.params),
            |this| {
                this.parameters(&arrow.params)?;
                match &arrow.body {
                    ArrowFunctionBody::FunctionBody(body) => this.body(&body.statements),
                    body => this.operand(body.to_expression(), None).map(|result| this.leave(result)),
                }
            },
        )
    }

    /// Compiles one function. `body` may run off its end.
    pub(super) fn unit(
        &mut self,
        Header { kind, name, span, is_strict }: Header,
        usage: Usage<'a>,
        parameters: Option<&FormalParameters<'a>>,
        body: impl FnOnce(&mut Self) -> Emitted,
    ) -> Emitted<CodeId> {
        let mut unit = Unit::default();
        let items = parameters.map_or(&[][..], |parameters| &parameters.items);
        (unit.code.kind, unit.code.name, unit.code.origin) = (kind, self.text(name), span.into());
        unit.code.is_strict = is_strict || self.unit.code.is_strict;
        unit.code.parameters = items.len() as u16;
        unit.code.length = items.iter().take_while(|item| item.initializer.is_none()).count() as u16;
        (unit.usage, unit.origin, unit.scopes) = (usage, span.into(), vec![Scope::default()]);
        let outer = std::mem::replace(&mut self.unit, unit);
        self.outer.extend((kind.role != Role::TopLevel).then_some(outer));

        self.registers(items.len() + 1);
        self.unit.promise = self.register();
        self.bind_implicits();
        if kind.role == Role::BaseConstructor && !(parameters.is_some() && self.assigns_fields()) {
            self.initialize_base_fields();
        }
        self.guard_async(|this| {
            if kind.role == Role::DerivedConstructor {
                // Its result is checked once the body has been left, where no `catch` of its own applies.
                this.try_finally(body, |_, _| Ok(()))?;
            } else {
                body(this)?;
            }
            let result = this.constant(Value::Undefined);
            this.leave(result);
            Ok(())
        })?;
        self.finish()
    }

    fn bind_implicits(&mut self) {
        let role = self.unit.code.kind.role;
        if matches!(role, Role::Arrow | Role::TopLevel) {
            return;
        }
        if role == Role::DerivedConstructor {
            self.declare(THIS, Mutability::Const, true);
        }
        let implicits = [
            (THIS, Implicit::This),
            (NEW_TARGET, Implicit::NewTarget),
            (HOME_OBJECT, Implicit::HomeObject),
            (ACTIVE_FUNCTION, Implicit::Callee),
        ];
        for (name, which) in implicits.into_iter().skip(usize::from(role == Role::DerivedConstructor)) {
            if self.unit.usage.mentions(name) {
                self.define(name, Mutability::Const, false, |dst| Op::Implicit { dst, which });
            }
        }
    }

    fn initialize_base_fields(&mut self) {
        let [this, constructor] =
            [Implicit::This, Implicit::Callee].map(|which| self.produce(|dst| Op::Implicit { dst, which }));
        self.emit(Op::InitializeFields { dst: constructor, this, constructor });
    }

    /// In an async function, what `body` throws rejects its promise.
    fn guard_async(&mut self, body: impl FnOnce(&mut Self) -> Emitted) -> Emitted {
        let (kind, promise) = (self.unit.code.kind, self.unit.promise);
        if !kind.is_async || kind.is_generator {
            return body(self);
        }
        self.emit(Op::NewPromise { dst: promise });
        let src = self.register();
        self.try_catch(src, body, |this| {
            this.emit(Op::Settle { promise, src, rejects: true });
            this.emit(Op::Return { src: promise });
            Ok(())
        })
    }

    /// The last step of a `return`, after every `finally`.
    pub(super) fn emit_return(&mut self, mut src: Reg) {
        let (kind, promise) = (self.unit.code.kind, self.unit.promise);
        if kind.is_async {
            self.emit(if kind.is_generator {
                Op::FinishAsyncGenerator { src, rejects: false }
            } else {
                Op::Settle { promise, src, rejects: false }
            });
            src = promise;
        } else if kind.role == Role::DerivedConstructor {
            let this = self.cell_of(THIS);
            src = self.produce(|dst| Op::DerivedResult { dst, src, this });
        }
        self.emit(Op::Return { src });
    }

    fn parameters(&mut self, parameters: &FormalParameters<'a>) -> Emitted {
        self.unit.scopes.push(Scope::default());
        let rest = parameters.rest.as_ref().map(|rest| &rest.rest.argument);
        let names: Vec<&str> =
            parameters.items.iter().map(|item| &item.pattern).chain(rest).flat_map(bound_names).collect();
        let is_simple = rest.is_none()
            && parameters.items.iter().all(|item| item.initializer.is_none() && item.pattern.is_binding_identifier());
        let has_arguments = self.unit.code.kind.role != Role::Arrow
            && self.unit.usage.mentions(ARGUMENTS)
            && !names.contains(&ARGUMENTS);
        let is_mapped = has_arguments && is_simple && !self.unit.code.is_strict;
        let list = self.unit.code.parameters;
        self.unit.code.wants_list = has_arguments || rest.is_some();

        if is_simple && !is_mapped && names.iter().collect::<FxHashSet<_>>().len() == names.len() {
            // Each stays where the call put it.
            for (register, &name) in (0..).zip(&names) {
                if !self.unit.usage.is_captured(name) {
                    let place = Place::Register { register, is_initialized: false };
                    self.innermost()
                        .insert(name.to_owned(), Binding { place, mutability: Mutability::Var, link: None });
                }
            }
        }
        names.iter().for_each(|name| self.declare(name, Mutability::Var, is_mapped));
        if has_arguments {
            self.define(ARGUMENTS, Mutability::Var, false, |dst| Op::NewArguments { dst, list, is_mapped });
        }
        for (index, item) in (0..).zip(&parameters.items) {
            self.with_temporaries(|this| {
                this.apply_default(
                    index,
                    item.initializer.as_deref(),
                    item.pattern.get_identifier_name().map(|name| name.as_str()),
                )?;
                this.at_unnamed(item.span);
                this.bind(&item.pattern, index, false)?;
                if is_mapped && !names[usize::from(index) + 1..].contains(&names[usize::from(index)]) {
                    let (arguments, variable) = (this.loaded(ARGUMENTS), this.cell_of(names[usize::from(index)]));
                    this.emit(Op::MapArgument { arguments, index, variable });
                }
                Ok(())
            })?;
        }
        if let Some(rest) = rest {
            let tail = self.produce(|dst| Op::Tail { dst, array: list, start: list });
            self.bind(rest, tail, false)?;
        }
        (self.unit.parameter_names, self.unit.has_simple_parameters) = (names, is_simple);
        // A closure in a default value must not see the body's variables.
        if !is_simple {
            self.unit.scopes.push(Scope::default());
        }
        Ok(())
    }

    pub(super) fn body(&mut self, body: &[Statement<'a>]) -> Emitted {
        if body.iter().flat_map(lexical_names).any(|(name, _)| name == ARGUMENTS) {
            self.innermost().remove(ARGUMENTS);
        }
        for name in var_names(body, self.unit.code.is_strict) {
            if !self.innermost().contains_key(name) {
                let is_parameter = self.unit.scopes.get(1).is_some_and(|parameters| parameters.contains_key(name));
                let initial = if is_parameter { self.loaded(name) } else { self.constant(Value::Undefined) };
                self.declare(name, Mutability::Var, false);
                self.initialize(name, initial);
            }
        }
        self.instantiate_block(body.iter(), false)?;
        let kind = self.unit.code.kind;
        if kind.is_generator {
            self.emit(Op::StartGenerator {});
        }
        if !(kind.is_generator && kind.is_async) {
            return self.statements(body);
        }
        let src = self.register();
        self.try_catch(
            src,
            |this| this.statements(body),
            |this| {
                this.emit(Op::FinishAsyncGenerator { src, rejects: true });
                this.emit(Op::Return { src });
                Ok(())
            },
        )
    }
}
