//! `using` and `await using`. A block has a fixed number of resources, so each gets two registers, and their disposal
//! is written out in a `finally`.
//!
//! <https://tc39.es/proposal-explicit-resource-management/#sec-disposeresources>

use oxc_ast::ast::*;
use oxc_span::Span;

use super::control::THROW;
use super::{Compiler, Emitted};
use crate::Value;
use crate::bytecode::{Op, Reg, Test};

#[derive(Clone, Copy)]
pub(super) struct Resource {
    declarator: Span,
    is_async: bool,
    value: Reg,
    /// Undefined while there is nothing to do, and null for an `await using` of nothing, which must still await.
    method: Reg,
}

pub(super) fn using_declaration<'s, 'a>(statement: &'s Statement<'a>) -> Option<&'s VariableDeclaration<'a>> {
    match statement {
        Statement::VariableDeclaration(it) if it.kind.is_using() => Some(it),
        _ => None,
    }
}

impl<'a> Compiler<'a, '_> {
    /// Emits `body`, and disposes of what these declarations in it have taken, however it is left.
    pub(super) fn disposing<'s>(
        &mut self,
        declarations: impl IntoIterator<Item = &'s VariableDeclaration<'a>>,
        body: impl FnOnce(&mut Self) -> Emitted,
    ) -> Emitted
    where
        'a: 's,
    {
        let outer = self.unit.resources.len();
        for declaration in declarations.into_iter().filter(|it| it.kind.is_using()) {
            let is_async = declaration.kind == VariableDeclarationKind::AwaitUsing;
            for declarator in &declaration.declarations {
                let [value, method] = [(); 2].map(|()| self.constant(Value::Undefined));
                self.unit.resources.push(Resource { declarator: declarator.span, is_async, value, method });
            }
        }
        if self.unit.resources.len() == outer {
            return body(self);
        }
        self.try_finally_with(body, |this, completion, exception| {
            let resources = this.unit.resources.split_off(outer);
            this.dispose(&resources, completion, exception)
        })
    }

    /// AddDisposableResource.
    pub(super) fn add_resource(&mut self, declarator: Span, src: Reg) {
        let resource = self.unit.resources.iter().rfind(|resource| resource.declarator == declarator);
        let &Resource { is_async, value, method, .. } = resource.expect("its block has made room for it");
        self.emit(Op::GetDisposer { dst: method, src, is_async });
        self.copy(value, src);
    }

    fn dispose(&mut self, resources: &[Resource], completion: Reg, exception: Reg) -> Emitted {
        let (needs_await, has_awaited, error) = (self.constant(false), self.constant(false), self.register());
        let may_wait = resources.iter().any(|resource| resource.is_async);
        let await_once = |this: &mut Self| {
            this.unless(Test::Falsy, needs_await, |this| {
                this.unless(Test::Truthy, has_awaited, |this| {
                    this.load_constant(error, Value::Undefined);
                    this.await_value(error, error);
                    this.load_constant(needs_await, false);
                    Ok(())
                })
            })
        };
        let suppress = |this: &mut Self| {
            this.unless(Test::IsNot(THROW), completion, |this| {
                this.emit(Op::Suppress { dst: error, error, suppressed: exception });
                Ok(())
            })?;
            this.copy(exception, error);
            this.load_constant(completion, u32::from(THROW));
            Ok(())
        };
        for &Resource { declarator, is_async, value, method } in resources.iter().rev() {
            let call = |this: &mut Self| {
                let result = this.call_registers(method, value, &[]);
                if is_async {
                    this.load_constant(has_awaited, true);
                    this.await_value(result, result);
                }
                Ok(())
            };
            self.at_unnamed(declarator);
            let next = self.label();
            self.jump_if(Test::Undefined, method, next);
            if is_async {
                self.unless(Test::NotNullish, method, |this| {
                    this.load_constant(needs_await, true);
                    this.jump(next);
                    Ok(())
                })?;
            } else if may_wait {
                await_once(self)?;
            }
            self.with_temporaries(|this| this.try_catch(error, call, suppress))?;
            self.place(next);
        }
        if may_wait { await_once(self) } else { Ok(()) }
    }
}
