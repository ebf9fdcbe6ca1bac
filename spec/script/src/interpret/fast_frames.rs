//! The ways into and out of [the fast path](super::fast_path).
//!
//! Nothing on that path looks at the stack of frames, so its calls push none. If it stops, each call that it was inside
//! leaves its frame as Rust's stack unwinds, and the general loop finds them all as if it had pushed them itself.

use std::sync::Arc;

use super::dispatch::address;
use super::fast_path::{Running, Window, run};
use super::quickened::{Quickened, WINDOW};
use super::shortcuts::copy;
use super::stack::{Frame, SAFE_FRAMES, Stack};
use super::watchdog::Watchdog;
use crate::bytecode::{Code, CodeId, Label};
use crate::heap::Cells;
use crate::object::Kind;
use crate::{Call, JsResult, Ref, Value, Vm};

/// Most frames have no more registers than this, and to clear so many takes no loop.
const FEW_REGISTERS: usize = 8;

/// The running closure and its `this`, as the caller's registers have them. A derived constructor has no `this` to begin
/// with, and has its `new.target` there.
pub(super) type Head = [Value; 2];

pub(super) enum Exit {
    /// With the register of the result.
    Returned(u32),
    ReturnedUndefined,
    /// Where this function goes on. It is past the call, if the path stopped inside one.
    Stopped(Label),
}

/// What all the calls of one run share.
pub(super) struct Context<'vm> {
    pub codes: &'vm [Arc<Code>],
    pub watchdog: &'vm mut Watchdog,
    /// How many [getters](super::fast_calls::get) are running.
    pub getters: u8,
    is_lexical: &'vm [bool],
    frames: &'vm mut Vec<Frame>,
    /// Where the registers that it may use end.
    limit: usize,
}

impl Context<'_> {
    /// Whether some script has a declaration that would hide the global object's property of this name, which is no late one.
    #[inline(always)]
    pub fn may_be_lexical(&self, name: Ref) -> bool {
        self.is_lexical.get(name.0 as usize) == Some(&true)
    }

    /// Where a frame starts that has these registers, and the room above them.
    pub fn base_of(&self, registers: &[Value]) -> usize {
        self.limit - registers.len()
    }

    /// The path has stopped inside this frame, or inside the one that was left last.
    pub fn leave(&mut self, frame: Frame) {
        self.frames.push(frame);
    }

    /// The path has stopped at `pc` inside the call that `rest` begins with, which may have made an `instance`. This leaves
    /// the callee's frame, so the innermost comes first, and gives the exit of the caller.
    #[cold]
    #[inline(never)]
    pub fn leave_call(
        &mut self,
        heap: &impl Cells,
        (caller, registers): (&Running, &[Value]),
        rest: &[Quickened],
        pc: Label,
        instance: Option<Ref>,
    ) -> Exit {
        let (Quickened::Call { dst, first, .. } | Quickened::Construct { dst, first, .. }) = rest[0] else {
            unreachable!("it is a call")
        };
        let (closure, second) = (address(registers[usize::from(first)]), registers[usize::from(first) + 1]);
        let (this, new_target) = instance.map_or((second, None), |instance| (instance.into(), second.as_object()));
        let Some(Kind::Closure(content)) = heap.object(closure).map(|it| &it.kind) else { unreachable!("it has run") };
        let (code, base) = (content.code, self.base_of(registers) + usize::from(caller.code.registers));
        self.leave(Frame { code, closure, base, pc, this, new_target, coroutine: None, result: dst.into() });
        Exit::Stopped((caller.code.quickened.len() - rest.len() + 1) as Label)
    }
}

/// Gives the registers of a new frame their first values. The arguments are the first `count` of `operands`.
#[inline(always)]
pub(super) fn prepare(registers: &mut [Value], code: &Code, operands: &[Value], count: usize) {
    let fresh: &mut Window = registers.first_chunk_mut().expect("there is room");
    fresh[..FEW_REGISTERS].fill(Value::Undefined);
    if usize::from(code.registers) > FEW_REGISTERS {
        fresh[FEW_REGISTERS..2 * FEW_REGISTERS].fill(Value::Undefined);
        if usize::from(code.registers) > 2 * FEW_REGISTERS {
            fresh[2 * FEW_REGISTERS..code.registers.into()].fill(Value::Undefined);
        }
    }
    match count.min(code.parameters.into()) {
        0 => {}
        1 => copy(&mut fresh[0], &operands[0]),
        2 => {
            copy(&mut fresh[1], &operands[1]);
            copy(&mut fresh[0], &operands[0]);
        }
        given => fresh.iter_mut().zip(&operands[..given]).for_each(|(place, argument)| copy(place, argument)),
    }
}

impl Vm {
    /// While drift is on, arithmetic must be noted, and a log must be shown each instruction.
    #[inline(always)]
    pub(super) fn may_take_fast_path(&self) -> bool {
        !self.heap.drift.is_on && self.log.is_none()
    }

    /// Runs a function whose registers start at `base`, and above which there may be so many `frames`.
    #[inline(always)]
    fn run_quickly(&mut self, (code, head, pc): (CodeId, &Head, Label), base: usize, frames: usize) -> Exit {
        let Vm { heap, realm, watchdog, stack, .. } = self;
        let code = &*realm.codes[code.0 as usize];
        // Each frame takes a register at least, so to run out of these is to check the depth.
        let limit = stack.registers.len().min(base + usize::from(code.registers) + WINDOW - 1 + frames);
        let context = &mut Context {
            codes: &realm.codes,
            watchdog,
            getters: 0,
            is_lexical: &realm.is_lexical,
            frames: &mut stack.frames,
            limit,
        };
        match heap.unwatched() {
            Some(cells) => run(cells, context, &mut stack.registers[base..limit], code, head, pc),
            None => run(heap, context, &mut stack.registers[base..limit], code, head, pc),
        }
    }

    /// Puts in order the frames that were left, from this one on.
    #[inline(always)]
    fn take_over_frames(&mut self, first: usize) {
        self.stack.frames[first..].reverse();
        let &Frame { code, base, pc, .. } = self.stack.top();
        (self.stack.end, self.stack.pc) = (base + usize::from(self.code(code).registers), pc);
    }

    /// Runs the frames above `floor` for as long as it can. If the lowest returns, it is popped, and this is its result.
    #[inline(always)]
    pub(super) fn run_fast_path(&mut self, floor: usize) -> Option<Value> {
        loop {
            let (&Frame { code, closure, base, this, new_target, result, .. }, depth) =
                (self.stack.top(), self.stack.depth());
            let second = new_target.filter(|_| matches!(this, Value::Empty)).map_or(this, Value::Object);
            let start = (code, &[closure.into(), second], self.stack.pc);
            let mut returned = Value::Undefined;
            match self.run_quickly(start, base, SAFE_FRAMES.saturating_sub(depth)) {
                Exit::Returned(src) => copy(&mut returned, &self.stack.registers[base + src as usize]),
                Exit::ReturnedUndefined => {}
                Exit::Stopped(pc) if self.stack.depth() == depth => {
                    self.stack.pc = pc;
                    return None;
                }
                Exit::Stopped(pc) => {
                    self.stack.frames[depth - 1].pc = pc;
                    self.take_over_frames(depth);
                    return None;
                }
            }
            if new_target.is_some() && !returned.is_object() {
                returned = this;
            }
            self.stack.pop();
            if depth - 1 == floor {
                return Some(returned);
            }
            let caller = self.stack.top().base;
            copy(&mut self.stack.registers[caller + usize::from(result)], &returned);
        }
    }

    /// A built-in's call of a closure, which needs no frame and no activation if it ends on the fast path. `None` if it
    /// cannot even start there.
    #[inline(always)]
    pub(super) fn call_quickly(&mut self, code: CodeId, call: &Call) -> Option<JsResult> {
        let (content, base, floor) = (&*self.realm.codes[code.0 as usize], self.stack.end, self.stack.depth());
        let has_room = floor < SAFE_FRAMES && base + WINDOW <= self.stack.registers.len();
        let is_quick = content.is_quick_to_enter && call.new_target.is_none() && self.may_take_fast_path();
        if !(is_quick && has_room && self.watchdog.spend_unseen(1)) {
            return None;
        }
        prepare(&mut self.stack.registers[base..], content, call.arguments, call.arguments.len());
        let (pinned, mut returned) = (self.heap.young_count(), Value::Undefined);
        match self.run_quickly((code, &[call.callee.into(), call.this], 0), base, SAFE_FRAMES - floor - 1) {
            Exit::Returned(src) => copy(&mut returned, &self.stack.registers[base + src as usize]),
            Exit::ReturnedUndefined => {}
            Exit::Stopped(pc) => {
                let (closure, this, Stack { frames, pc: caller, .. }) = (call.callee, call.this, &mut self.stack);
                frames[..floor].last_mut().into_iter().for_each(|frame| frame.pc = *caller);
                frames.push(Frame { code, closure, base, pc, this, new_target: None, coroutine: None, result: 0 });
                self.take_over_frames(floor);
                return Some(self.activate_above(floor, pinned, None));
            }
        }
        self.stack.count_activation();
        Some(Ok(returned))
    }
}
