//! Suspended frames: of generators, async functions and async generators.

use std::collections::VecDeque;

use super::shortcuts::copy;
use super::stack::Frame;
use crate::bytecode::{Label, Op, Reg, Resumption};
use crate::heap::Cell;
use crate::jobs::{Reaction, Request};
use crate::object::{Kind, Object};
use crate::realm::{intrinsics, names};
use crate::{JsResult, Ref, Site, Value, Vm};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum CoroutineState {
    SuspendedStart,
    SuspendedYield,
    /// Running, or waiting at an `await`.
    Executing,
    /// An async generator that has finished, and still answers requests.
    DrainingQueue,
    Completed,
}

#[derive(Clone, Debug, Hash)]
pub(super) struct SavedFrame {
    pub closure: Ref,
    pub pc: Label,
    /// The live registers only, so that a value which will never be read cannot tell two states apart.
    pub registers: Box<[(Reg, Value)]>,
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct Coroutine {
    pub state: CoroutineState,
    pub awaiting: Option<Site>,
    /// An async generator's requests.
    pub queue: VecDeque<Request>,
    pub(super) frame: Option<SavedFrame>,
}

impl Coroutine {
    pub fn close(&mut self, state: CoroutineState) {
        (self.state, self.frame) = (state, None);
    }
}

impl Vm {
    #[inline(always)]
    pub(crate) fn coroutine(&self, coroutine: Ref) -> &Coroutine {
        match self.heap.read(coroutine) {
            Cell::Coroutine(coroutine) => coroutine,
            _ => unreachable!("not a coroutine"),
        }
    }

    #[inline(always)]
    pub(crate) fn coroutine_mut(&mut self, coroutine: Ref) -> &mut Coroutine {
        match self.heap.write(coroutine) {
            Cell::Coroutine(coroutine) => coroutine,
            _ => unreachable!("not a coroutine"),
        }
    }

    /// Saves the top frame in its coroutine, which it makes if need be.
    #[inline(always)]
    fn save_frame(&mut self, state: CoroutineState, awaiting: Option<Site>) -> Ref {
        let &Frame { code, closure, base, coroutine, .. } = self.stack.top();
        let pc = self.stack.pc;
        let place = self.code(code).live.partition_point(|(at, _)| *at < pc - 1);
        let count = self.code(code).live[place].1.len();
        let mut registers = match self.stack.spare_saved.take() {
            Some(spare) if spare.len() == count => spare,
            _ => vec![(0, Value::Undefined); count].into(),
        };
        for (&register, (number, value)) in self.code(code).live[place].1.iter().zip(&mut registers) {
            *number = register;
            copy(value, &self.stack.registers[base + usize::from(register)]);
        }
        if awaiting.is_some() && coroutine.is_none() {
            self.anonymise_numbers(self.code(code).site(), &mut registers);
        }
        let frame = Some(SavedFrame { closure, pc, registers });
        let Some(coroutine) = coroutine else {
            return self.heap.allocate(Cell::Coroutine(Box::new(Coroutine {
                state,
                awaiting,
                queue: VecDeque::new(),
                frame,
            })));
        };
        let content = self.coroutine_mut(coroutine);
        (content.state, content.awaiting, content.frame) = (state, awaiting, frame);
        coroutine
    }

    /// <https://tc39.es/ecma262/#await>
    #[inline(never)]
    pub(super) fn suspend_for(&mut self, value: Value) -> JsResult<()> {
        // Nothing could observe the promise for a primitive.
        let promise = value.is_object().then(|| self.promise_resolve(intrinsics::PROMISE, value)).transpose()?;
        let site = self
            .own_origin(self.stack.depth() - 1)
            .map(|(code, origin)| Site { source: code.source, offset: origin.at });
        let coroutine = self.save_frame(CoroutineState::Executing, site);
        match promise {
            Some(promise) => self.react(promise, Reaction::Resume(coroutine)),
            None => self.react_to_value(value, Reaction::Resume(coroutine)),
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn start_generator(&mut self) -> JsResult {
        let &Frame { code, closure, .. } = self.stack.top();
        let is_async = self.code(code).kind.is_async;
        let default = if is_async { intrinsics::ASYNC_GENERATOR_PROTOTYPE } else { intrinsics::GENERATOR_PROTOTYPE };
        let prototype = self.get(closure, names::PROTOTYPE)?.as_object().unwrap_or(default);
        let coroutine = self.save_frame(CoroutineState::SuspendedStart, None);
        let kind = if is_async { Kind::AsyncGenerator(coroutine) } else { Kind::Generator(coroutine) };
        Ok(self.allocate(Object::new(Some(prototype), kind)).into())
    }

    /// Suspends at a `yield`, unless an async generator has a request waiting, which it then returns.
    #[inline(never)]
    pub(super) fn yield_value(&mut self, value: Value) -> JsResult<Option<(Resumption, Value)>> {
        let &Frame { code, coroutine, .. } = self.stack.top();
        if let Some(coroutine) = coroutine.filter(|_| self.code(code).kind.is_async) {
            self.complete_request(coroutine, Ok(value), false)?;
            if let Some(request) = self.coroutine(coroutine).queue.front() {
                return Ok(Some((request.resumption, request.value)));
            }
        }
        self.save_frame(CoroutineState::SuspendedYield, None);
        Ok(None)
    }

    /// Runs a suspended coroutine until it suspends again or ends, and returns what its frame returns.
    pub(crate) fn resume(&mut self, coroutine: Ref, how: Resumption, value: Value) -> JsResult {
        self.nested(|vm| {
            let content = vm.coroutine_mut(coroutine);
            (content.state, content.awaiting) = (CoroutineState::Executing, None);
            let SavedFrame { closure, pc, registers } = content.frame.take().expect("it is suspended");
            let (code, base) = (vm.closure(closure).code, vm.stack.end);
            let frame = Frame {
                code,
                closure,
                base,
                pc,
                this: Value::Undefined,
                new_target: None,
                coroutine: Some(coroutine),
                result: 0,
            };
            vm.push_frame(frame, vm.code(code).registers)?;

            let suspended_by = vm.code(code).ops[pc as usize - 1];
            registers
                .iter()
                .for_each(|(register, value)| copy(&mut vm.stack.registers[base + usize::from(*register)], value));
            vm.stack.spare_saved = Some(registers);
            let mut write = |(register, value): (Reg, Value)| vm.stack.registers[base + usize::from(register)] = value;
            match suspended_by {
                Op::Await { .. } if how == Resumption::Throw => return vm.activate(Some(value)),
                Op::Await { dst, .. } => write((dst, value)),
                Op::Yield { dst, resumption, .. } => {
                    [(dst, value), (resumption, (how as u32).into())].into_iter().for_each(write)
                }
                _ => {}
            }
            vm.activate(None)
        })
    }
}
