//! `await`, `yield` and `yield*`.
//!
//! <https://tc39.es/ecma262/#sec-generator-function-definitions-runtime-semantics-evaluation>

use oxc_ast::ast::YieldExpression;
use oxc_span::GetSpan;

use super::{Compiler, Emitted};
use crate::bytecode::{Op, Reg, Resumption, Test};
use crate::realm::names;
use crate::{ErrorKind, Value};

const THROW: u8 = Resumption::Throw as u8;
const RETURN: u8 = Resumption::Return as u8;

impl<'a> Compiler<'a, '_> {
    pub(super) fn await_value(&mut self, dst: Reg, src: Reg) {
        self.emit(Op::Await { dst, src, result: self.unit.promise });
    }

    pub(super) fn await_if_async(&mut self, value: Reg) {
        if self.unit.code.kind.is_async {
            self.await_value(value, value);
        }
    }

    /// IteratorClose or AsyncIteratorClose, for a normal completion.
    pub(super) fn close_iterator(&mut self, iterator: Reg, is_async: bool) -> Emitted {
        if !is_async {
            self.emit(Op::IteratorClose { iterator });
            return Ok(());
        }
        let method = self.produce(|dst| Op::GetMethod { dst, object: iterator, key: names::RETURN });
        self.unless(Test::Undefined, method, |this| {
            let result = this.call_registers(method, iterator, &[]);
            this.await_value(result, result);
            this.emit(Op::RequireIteratorResult { src: result });
            Ok(())
        })
    }

    pub(super) fn yield_expression(&mut self, it: &YieldExpression<'a>, dst: Reg) -> Emitted {
        match &it.argument {
            Some(argument) => self.expression(argument, dst).map(|()| self.at(argument.span()))?,
            None => self.load_constant(dst, Value::Undefined),
        }
        if it.delegate {
            return self.delegate(dst);
        }
        self.at(it.span);
        self.await_if_async(dst);
        if !self.unit.code.kind.is_async {
            self.emit(Op::NewIteratorResult { dst, src: dst });
        }
        let resumption = self.register();
        self.suspend(dst, resumption, dst)?;
        self.unless(Test::IsNot(THROW), resumption, |this| {
            this.emit(Op::Throw { src: dst });
            Ok(())
        })?;
        self.return_if_asked(resumption, dst)
    }

    fn return_if_asked(&mut self, resumption: Reg, value: Reg) -> Emitted {
        self.unless(Test::IsNot(RETURN), resumption, |this| {
            this.leave(value);
            Ok(())
        })
    }

    /// GeneratorYield, or AsyncGeneratorYield, which awaits the value of a `return` request.
    fn suspend(&mut self, dst: Reg, resumption: Reg, src: Reg) -> Emitted {
        self.emit(Op::Yield { dst, resumption, src });
        self.unless(Test::IsNot(RETURN), resumption, |this| {
            let wait = |this: &mut Self| {
                this.await_if_async(dst);
                Ok(())
            };
            this.try_catch(dst, wait, |this| {
                this.load_constant(resumption, u32::from(THROW));
                Ok(())
            })
        })
    }

    fn delegate(&mut self, received: Reg) -> Emitted {
        let is_async = self.unit.code.kind.is_async;
        let [iterator, next, method] = [(); 3].map(|()| self.register());
        self.emit(Op::GetIterator { iterator, next, src: received, is_async });
        self.load_constant(received, Value::Undefined);
        let resumption = self.constant(Resumption::Next as u32);

        let (head, done) = (self.loop_head(), self.label());
        self.copy(method, next);
        self.unless(Test::IsNot(THROW), resumption, |this| {
            this.emit(Op::GetMethod { dst: method, object: iterator, key: names::THROW });
            this.unless(Test::NotUndefined, method, |this| {
                this.close_iterator(iterator, is_async)
                    .map(|()| this.fail(ErrorKind::Type, "The iterator does not provide a 'throw' method"))
            })
        })?;
        self.unless(Test::IsNot(RETURN), resumption, |this| {
            this.emit(Op::GetMethod { dst: method, object: iterator, key: names::RETURN });
            this.unless(Test::NotUndefined, method, |this| {
                this.await_if_async(received);
                this.leave(received);
                Ok(())
            })
        })?;
        let result = self.call_registers(method, iterator, &[received]);
        self.await_if_async(result);
        self.emit(Op::RequireIteratorResult { src: result });
        self.emit(Op::GetNamed { dst: method, object: result, key: names::DONE });
        self.jump_if(Test::Truthy, method, done);
        if is_async {
            self.emit(Op::GetNamed { dst: result, object: result, key: names::VALUE });
        }
        self.suspend(received, resumption, result)?;
        self.jump(head);

        self.place(done);
        self.emit(Op::GetNamed { dst: received, object: result, key: names::VALUE });
        self.return_if_asked(resumption, received)
    }
}
