//! Frames and their registers, activations, and the unwinding of exceptions.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::hash::Hash;

use super::quickened::WINDOW;
use crate::bytecode::{Code, CodeId, Label, Op, Origin, Reg, Run};
use crate::compile::Question;
use crate::{Abrupt, JsResult, Ref, Site, Value, Vm};

/// About what V8 reaches with its default stack.
const MAX_FRAMES: usize = 10_000;
const MAX_NATIVE_DEPTH: usize = 8_000;
/// Up to here the depth is not looked at.
pub(super) const SAFE_FRAMES: usize = 2_000;
/// A little less than V8's stack, and what a frame, a register and a call by a built-in take of it. They are fitted to
/// the depths at which Node 26 overflows.
const ENGINE_STACK_BYTES: usize = 920_000;
const BYTES_PER_FRAME: usize = 32;
const BYTES_PER_REGISTER: usize = 8;
const BYTES_PER_NATIVE_CALL: usize = 90;
/// What the stubs take beneath a frame that no call instruction has pushed, such as a constructor's or a getter's.
const BYTES_PER_STUB: usize = 160;
/// Those frames are counted again when the depth has changed by so many.
const FRAMES_BETWEEN_COUNTS: usize = 64;

/// The stack that a thread needs to compile and run any program within the depth limits.
pub const STACK_BYTES: usize = 256 << 20;

#[derive(Clone, Debug, Hash)]
pub(super) struct Frame {
    pub code: CodeId,
    pub closure: Ref,
    /// Where its registers start.
    pub base: usize,
    /// The next instruction. For the top frame, `Stack::pc` is the one that is kept current.
    pub pc: Label,
    pub this: Value,
    pub new_target: Option<Ref>,
    pub coroutine: Option<Ref>,
    /// The caller's register for the result.
    pub result: Reg,
}

#[derive(Clone, Copy)]
pub(super) struct Activation {
    pub serial: u64,
    /// The young cells that were there at its start. Native callers may hold any of them.
    pub pinned: usize,
    /// The index of its first frame, which a built-in has called.
    pub floor: usize,
}

#[derive(Default)]
pub(crate) struct Stack {
    /// Those from `end` on are spare room. Each frame has at least a [`WINDOW`] from its base on.
    pub(super) registers: Vec<Value>,
    pub(super) end: usize,
    pub(super) frames: Vec<Frame>,
    pub(super) pc: Label,
    pub(super) activations: Vec<Activation>,
    /// What the built-ins hold whose loops are [watched](Vm::repeat).
    pub(super) held: Vec<Value>,
    /// The memory of the frame that was resumed last, which mostly suspends again. Its values mean nothing.
    pub(super) spare_saved: Option<Box<[(Reg, Value)]>>,
    /// It is no part of a state, so it must not outlast its turn.
    pub(super) thrown_at: Site,
    pub job_context: Option<Ref>,
    /// The place that counts while the program has no frame above this depth.
    pub stand_in: Option<(usize, Site)>,
    /// The user's places that this turn has given for a package's code, each with a source of that package.
    packages: RefCell<BTreeMap<Site, u32>>,
    own_numbers: OwnNumbers,
    next_serial: u64,
    native_depth: usize,
    /// Where the running callback got so deep that an engine's stack may have overflowed, and whether this one has.
    too_deep_at: Option<Site>,
    has_overflowed: bool,
    /// The depth at which the frames with stubs were last counted, and their number.
    stubs: (usize, usize),
}

impl Stack {
    pub fn clear(&mut self) {
        self.end = 0;
        self.frames.clear();
        self.activations.clear();
        self.held.clear();
        (self.native_depth, self.stubs) = Default::default();
        (self.too_deep_at, self.has_overflowed) = (None, false);
    }

    pub fn depth(&self) -> usize {
        self.frames.len()
    }

    pub fn activations_so_far(&self) -> u64 {
        self.next_serial
    }

    pub(super) fn count_activation(&mut self) {
        self.next_serial += 1;
    }

    pub(super) fn in_use(&self) -> &[Value] {
        &self.registers[..self.end]
    }

    #[inline]
    pub(super) fn run(&self, base: usize, Run { first, count }: Run) -> &[Value] {
        &self.registers[base + usize::from(first)..][..usize::from(count)]
    }

    /// All that the running code holds.
    pub fn roots(&self) -> impl Hash {
        (&self.frames, self.in_use(), self.job_context, &self.held)
    }

    /// All but the top frame's place, which the caller compares.
    pub(super) fn hash_at_safe_point(&self, tracer: &mut crate::Tracer) {
        (&self.frames[..self.frames.len().saturating_sub(1)], self.in_use(), self.job_context, &self.held).hash(tracer);
        self.frames.last().map(|top| (top.closure, top.coroutine, top.this, top.new_target)).hash(tracer);
    }

    /// Of the plain numbers in the top frame's registers. Two states with one identity agree on it.
    pub(super) fn digest_of_numbers(&self) -> u128 {
        let own = &self.in_use()[self.frames.last().map_or(self.end, |top| top.base)..];
        let numbers = own.iter().filter_map(|value| value.as_plain_number()).map(|it| it.to_bits().to_le_bytes());
        xxhash_rust::xxh3::xxh3_128(Vec::from_iter(numbers).as_flattened())
    }

    #[inline]
    pub(super) fn top(&self) -> &Frame {
        self.frames.last().expect("JavaScript is running")
    }

    #[inline]
    pub(super) fn pop(&mut self) -> Frame {
        let frame = self.frames.pop().expect("JavaScript is running");
        self.end = frame.base;
        self.pc = self.frames.last().map_or(0, |caller| caller.pc);
        frame
    }
}

impl Vm {
    #[inline]
    pub(crate) fn code(&self, code: CodeId) -> &Code {
        &self.realm.codes[code.0 as usize]
    }

    pub(super) fn is_strict(&self) -> bool {
        self.code(self.stack.top().code).is_strict
    }

    fn origin(&self) -> Option<(u32, Origin)> {
        let code = self.code(self.stack.frames.last()?.code);
        Some((code.source, self.stack.pc.checked_sub(1).map_or(code.origin, |current| code.origins[current as usize])))
    }

    /// The instruction that is running, and the feature test that it is part of. The host's own code makes none.
    pub(crate) fn running_question(&self) -> Option<(Op, Option<Question>)> {
        let (code, at) = (self.code(self.stack.frames.last()?.code), self.stack.pc.checked_sub(1)? as usize);
        let questions = self.realm.questions.get(&code.source).filter(|_| self.is_program_running());
        let Origin { start, end, .. } = code.origins[at];
        Some((code.ops[at], questions.and_then(|questions| questions.at(start, end))))
    }

    /// Whether the innermost frame is the program's, and not the host's.
    pub(crate) fn is_program_running(&self) -> bool {
        self.stack.frames.last().is_some_and(|top| !self.is_built_in(self.code(top.code).source))
    }

    /// What the frame at this index is evaluating, unless its code is built in.
    pub(super) fn own_origin(&self, index: usize) -> Option<(&Code, Origin)> {
        let frame = &self.stack.frames[index];
        let (code, pc) =
            (self.code(frame.code), if index + 1 == self.stack.depth() { self.stack.pc } else { frame.pc });
        let origin = pc.checked_sub(1).map_or(code.origin, |current| code.origins[current as usize]);
        (!self.is_built_in(code.source)).then_some((code, origin))
    }

    fn site_by(&self, offset: fn(Origin) -> u32) -> Site {
        let (floor, otherwise) = self.stack.stand_in.unwrap_or_default();
        let innermost = (floor..self.stack.depth()).rev().find_map(|index| self.own_origin(index));
        innermost.map_or(otherwise, |(code, origin)| Site { source: code.source, offset: offset(origin) })
    }

    /// The places in the user's own code that are running, the innermost first.
    pub fn callers(&self) -> impl Iterator<Item = Site> {
        let floor = self.stack.stand_in.unwrap_or_default().0;
        let frames = (floor..self.stack.depth()).rev().filter_map(|index| self.own_origin(index));
        frames.map(|(code, origin)| Site { source: code.source, offset: origin.at }).filter(|&it| self.is_users(it))
    }

    pub fn is_users(&self, site: Site) -> bool {
        self.realm.sources.get(site.source as usize).is_some_and(|it| it.is_users_at(site.offset))
    }

    /// Whether nothing will look at what the running built-in returns, also if functions hand it on to their callers.
    pub fn is_result_dropped(&self) -> bool {
        let (frames, floor) = (&self.stack.frames, self.stack.activations.last().map_or(0, |it| it.floor));
        for (index, frame) in frames.iter().enumerate().skip(floor).rev() {
            let (code, mut next) =
                (self.code(frame.code), if index + 1 == frames.len() { self.stack.pc } else { frame.pc });
            let Some(
                Op::GetNamed { dst, .. } | Op::GetComputed { dst, .. } | Op::Probe { dst, .. } | Op::Call { dst, .. },
            ) = next.checked_sub(1).map(|at| code.ops[at as usize])
            else {
                return false;
            };
            if !self.live_before(code, next).any(|it| it == dst) {
                return true;
            }
            if let Op::Jump { to } = code.ops[next as usize] {
                next = to;
            }
            if frame.coroutine.is_some() || !matches!(code.ops[next as usize], Op::Return { src } if src == dst) {
                return false;
            }
        }
        false
    }

    /// Each source of the program: its number, its text and its URL.
    pub fn source_texts(&self) -> impl Iterator<Item = (u32, &std::sync::Arc<str>, &str)> {
        let own = (0..).zip(self.realm.sources.iter()).filter(|(index, _)| !self.is_built_in(*index));
        own.map(|(index, it)| (index, &it.text, &*it.url))
    }

    pub(crate) fn is_in_package(&self) -> bool {
        self.origin().is_some_and(|(source, origin)| !self.is_users(Site { source, offset: origin.at }))
    }

    /// The same, or in a built-in module that a package has called.
    pub(crate) fn works_for_package(&self) -> bool {
        !self.is_users(self.code_site())
    }

    /// Where the running function was called.
    pub(crate) fn calling_site(&self) -> Site {
        let caller = self.stack.depth().checked_sub(2).and_then(|index| self.own_origin(index));
        caller.map(|(code, origin)| Site { source: code.source, offset: origin.at }).unwrap_or_default()
    }

    /// How deep the stack is at the innermost of the user's frames.
    pub(super) fn depth_of_caller(&self) -> Option<usize> {
        let is_users = |(code, origin): (&Code, Origin)| self.is_users(Site { source: code.source, offset: origin.at });
        (0..self.stack.depth()).rfind(|&index| self.own_origin(index).is_some_and(is_users)).map(|index| index + 1)
    }

    pub(crate) fn users_site(&self) -> Option<Site> {
        let otherwise = || self.stack.stand_in.map(|(_, site)| site).filter(|&it| it != Site::default());
        self.callers().next().or_else(|| otherwise().filter(|&it| self.is_users(it)))
    }

    /// The place that a reader is told of: the innermost in the user's own code, or else in a package's.
    pub fn site(&self) -> Site {
        let Some(site) = self.users_site() else { return self.code_site() };
        if let Some(package) = self.running_package() {
            self.stack.packages.borrow_mut().entry(site).or_insert(package);
        }
        site
    }

    /// If a package's code is running: the source by which the user's code has entered it.
    pub(super) fn running_package(&self) -> Option<u32> {
        let floor = self.stack.stand_in.unwrap_or_default().0;
        let frames = (floor..self.stack.depth()).rev().filter_map(|index| self.own_origin(index));
        let sites = frames.map(|(code, origin)| Site { source: code.source, offset: origin.at });
        sites.take_while(|&site| !self.is_users(site)).last().map(|site| site.source)
    }

    /// Each place that [`Vm::site`] has given for a package's code since this was last called, with a source of that package.
    pub fn take_packages(&mut self) -> BTreeMap<Site, u32> {
        self.stack.packages.take()
    }

    /// What a package draws as it loads is its own affair.
    pub(crate) fn note_draw(&mut self) {
        let loads_package = |frame: &Frame| {
            let source = &self.realm.sources[self.code(frame.code).source as usize];
            source.is_installed && source.body == frame.closure
        };
        let is_own = || self.callers().next().is_some() && !self.stack.frames.iter().any(loads_package);
        self.stack.own_numbers.has_drawn = self.stack.own_numbers.has_drawn || is_own();
        self.stack.own_numbers.has_asked |= self.is_users(self.site_by(|origin| origin.at));
    }

    pub(crate) fn note_own_reading(&mut self) {
        self.stack.own_numbers.has_asked = true;
    }

    /// Since this was last called.
    pub fn take_own_numbers(&mut self) -> OwnNumbers {
        std::mem::take(&mut self.stack.own_numbers)
    }

    /// If a package's code is running: the place in the user's that has led there. What it leaves for later keeps that.
    #[inline]
    pub fn client(&self) -> Option<Site> {
        let code = self.code(self.stack.frames.last()?.code);
        let source = self.realm.sources.get(code.source as usize)?;
        if source.is_users_at(code.origin.start) { None } else { self.users_site() }
    }

    /// Calls back a function that was handed over at `site`. A package's or a built-in module's goes on working for that place.
    pub fn call_for(&mut self, site: Site, function: Value, this: Value, arguments: &[Value]) -> JsResult {
        match self.function_site(function).filter(|&own| self.is_users(own)) {
            Some(_) => self.call(function, this, arguments),
            None => self.at_site(site, |vm| vm.call(function, this, arguments)),
        }
    }

    /// The place in the program that is being evaluated. With none of it running, it is the start of the first source.
    pub fn code_site(&self) -> Site {
        self.site_by(|origin| origin.at)
    }

    /// Where the expression at [`Vm::code_site`] begins.
    pub fn expression_site(&self) -> Site {
        self.site_by(|origin| origin.start)
    }

    /// Where the last `throw` statement was.
    pub fn throw_site(&self) -> Site {
        self.stack.thrown_at
    }

    /// The expression that is being evaluated, as V8 quotes it: `a.b(...).c`.
    pub(super) fn quoted(&self) -> String {
        let Some((source, Origin { start, end, .. })) = self.origin() else { return String::new() };
        let (mut quoted, mut depth) = (String::new(), 0);
        for character in self.realm.sources[source as usize].text[start as usize..end as usize].chars() {
            depth -= i32::from(character == ')');
            if depth <= 0 && !character.is_whitespace() {
                let inside = if quoted.is_empty() { "intermediate value" } else { "..." };
                quoted.push(character);
                quoted.push_str(if character == '(' { inside } else { "" });
            }
            depth += i32::from(character == '(');
        }
        match quoted.strip_suffix("\"]").and_then(|rest| rest.rsplit_once("[\"")) {
            Some((object, name)) => format!("{object}.{name}"),
            None => quoted,
        }
    }

    /// Runs native code that may recurse, under the depth limit.
    pub fn nested<T>(&mut self, work: impl FnOnce(&mut Vm) -> JsResult<T>) -> JsResult<T> {
        if self.stack.native_depth >= MAX_NATIVE_DEPTH {
            return Err(self.stack_overflow());
        }
        self.stack.native_depth += 1;
        let result = work(self);
        self.stack.native_depth -= 1;
        result
    }

    #[cold]
    fn check_depth(&mut self) -> JsResult<()> {
        let depth = self.stack.depth();
        if depth >= MAX_FRAMES {
            return Err(self.stack_overflow());
        } else if self.stack.too_deep_at.is_some() {
            return Ok(());
        }
        if depth.abs_diff(self.stack.stubs.0) >= FRAMES_BETWEEN_COUNTS {
            let is_call = |caller: &Frame| {
                let op = caller.pc.checked_sub(1).map(|at| self.code(caller.code).ops[at as usize]);
                matches!(op, Some(Op::Call { .. } | Op::CallWithList { .. }))
            };
            self.stack.stubs = (depth, self.stack.frames[..depth - 1].iter().filter(|it| !is_call(it)).count());
        }
        let Stack { end, native_depth, stubs: (_, stubs), .. } = self.stack;
        let of_frames = BYTES_PER_FRAME * depth + BYTES_PER_REGISTER * end;
        if of_frames + BYTES_PER_NATIVE_CALL * native_depth + BYTES_PER_STUB * stubs > ENGINE_STACK_BYTES {
            self.stack.too_deep_at = Some(self.site());
        }
        Ok(())
    }

    /// Runaway recursion overflows anywhere. One that comes back from near an engine's limit may or may not.
    #[cold]
    fn judge_depth(&mut self, result: JsResult) -> JsResult {
        match (self.stack.too_deep_at.take(), std::mem::take(&mut self.stack.has_overflowed)) {
            (Some(at), false) if !matches!(result, Err(Abrupt::Halt(_))) => {
                let feature = "recursion so deep that only some engines overflow their stack".into();
                Err(crate::Halt::Unsupported { feature, at }.into())
            }
            _ => result,
        }
    }

    fn stack_overflow(&mut self) -> Abrupt {
        self.stack.has_overflowed = self.stack.too_deep_at.is_some();
        self.assume(&format!(
            "The stack overflows at {MAX_FRAMES} frames, or at {MAX_NATIVE_DEPTH} calls through built-ins."
        ));
        self.range_error("Maximum call stack size exceeded")
    }

    /// Pushes a frame whose registers are all undefined. Its `base` must be the end of the registers.
    #[inline]
    pub(super) fn push_frame(&mut self, frame: Frame, registers: u16) -> JsResult<()> {
        if self.stack.frames.len() >= SAFE_FRAMES {
            self.check_depth()?;
        }
        self.spend(1)?;
        let stack = &mut self.stack;
        if let Some(caller) = stack.frames.last_mut() {
            caller.pc = stack.pc;
        }
        stack.pc = frame.pc;
        stack.end = frame.base + usize::from(registers);
        if stack.registers.len() < stack.end + WINDOW {
            stack.registers.resize(stack.end + 2 * WINDOW, Value::Undefined);
        }
        stack.registers[frame.base..stack.end].fill(Value::Undefined);
        stack.frames.push(frame);
        Ok(())
    }

    /// Runs the top frame until it returns or suspends, after throwing `exception` in it if there is one.
    pub(super) fn activate(&mut self, exception: Option<Value>) -> JsResult {
        self.activate_above(self.stack.frames.len() - 1, self.heap.young_count(), exception)
    }

    /// The same for all the frames above `floor`, the first of which began when there were `pinned` young cells.
    pub(super) fn activate_above(&mut self, floor: usize, pinned: usize, exception: Option<Value>) -> JsResult {
        self.stack.count_activation();
        self.stack.activations.push(Activation { serial: self.stack.next_serial, pinned, floor });
        self.heap.pins.note(pinned);
        // Whatever the program itself reads may steer it.
        let hushed = self.heap.drift.hushed.take();
        let mut result = match exception {
            Some(exception) => Err(Abrupt::Throw(exception)),
            None => self.execute(floor),
        };
        while let Err(Abrupt::Throw(exception)) = result
            && self.unwind(exception, floor)
        {
            result = self.execute(floor);
        }
        while self.stack.frames.len() > floor {
            self.stack.pop();
        }
        self.stack.activations.pop();
        self.heap.pins.note(self.stack.activations.last().map_or(0, |outer| outer.pinned));
        self.heap.drift.hushed.set(hushed);
        if floor == 0 && self.stack.too_deep_at.is_some() { self.judge_depth(result) } else { result }
    }

    /// Whether the running function has a handler around this place.
    pub(crate) fn is_in_try(&self) -> bool {
        let handles = |top: &Frame| self.code(top.code).handler(self.stack.pc.saturating_sub(1)).is_some();
        self.stack.frames.last().is_some_and(handles)
    }

    /// Moves to the nearest handler above `floor`, if there is one.
    fn unwind(&mut self, exception: Value, floor: usize) -> bool {
        // A built-in, or a `finally` that has waited, can throw in a turn that has had no `throw` statement.
        if self.stack.thrown_at == Site::default() {
            self.stack.thrown_at = self.site();
        }
        while self.stack.frames.len() > floor {
            let Frame { code, base, .. } = *self.stack.top();
            if let Some(&handler) = self.code(code).handler(self.stack.pc - 1) {
                self.stack.registers[base + usize::from(handler.exception)] = exception;
                self.stack.pc = handler.target;
                return true;
            }
            self.stack.pop();
        }
        false
    }
}

/// What a turn has taken from chance and from the clock for the user's own code.
#[derive(Clone, Copy, Debug, Default)]
pub struct OwnNumbers {
    /// Perhaps through a package, but not just as that loads.
    pub has_drawn: bool,
    /// That code has itself drawn or read the clock.
    pub has_asked: bool,
}
