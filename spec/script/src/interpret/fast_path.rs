//! The fast path. It runs the common case of the common instructions, and stops in front of anything else: whatever
//! can throw, call a built-in, or concern the watchdog. So it needs only a few parts of the machine, and can keep them
//! in the processor's registers.
//!
//! Up to where it stops, it does to the heap, the frames and the count of work just what the general loop would.

use super::creation;
use super::quickened::{Branch, Quickened, Three, WINDOW};
use super::shortcuts::{self, copy, object, strictly_equal, truth, variable, variable_mut};
use super::stack::{Frame, SAFE_FRAMES, Stack};
use super::watchdog::Watchdog;
use crate::bytecode::{Code, Comparison, Label, Variable};
use crate::heap::{Cell, Cells};
use crate::object::{InlineCache, Kind};
use crate::operations::{Arithmetic, as_uint32};
use crate::realm::Realm;
use crate::realm::intrinsics::{ARRAY_PUSH, GLOBAL, OBJECT_PROTOTYPE};
use crate::{Key, Ref, Value, Vm, names};

type Window = [Value; WINDOW];

/// Most frames have no more registers than this, and to clear so many takes no loop.
const FEW_REGISTERS: usize = 8;
/// And most instances have no more fields than this.
const ROOM_OF_AN_INSTANCE: u8 = 4;

impl Vm {
    /// Runs the frames above `floor` for as long as it can. It leaves the return from the lowest to the caller.
    #[inline]
    pub(super) fn run_fast_path(&mut self, floor: usize) {
        let Vm { heap, realm, watchdog, stack, .. } = self;
        match heap.unwatched() {
            Some(cells) => run_fast_path(cells, realm, watchdog, stack, floor),
            None => run_fast_path(heap, realm, watchdog, stack, floor),
        }
    }
}

#[inline(never)]
fn run_fast_path(mut heap: impl Cells, realm: &Realm, watchdog: &mut Watchdog, stack: &mut Stack, floor: usize) {
    let (heap, Stack { registers, end, frames, pc, .. }) = (&mut heap, stack);
    let Some(&Frame { code, mut base, .. }) = frames.last() else { return };
    let (registers, mut code) = (&mut registers[..], &*realm.codes[code.0 as usize]);
    let last_base = registers.len() - WINDOW;
    // It is always just past the instruction that is being tried.
    let mut rest = code.quickened[*pc as usize..].iter();

    'fast: loop {
        let window: &mut Window = (&mut registers[base..base + WINDOW]).try_into().expect("that is its length");
        macro_rules! r {
            ($register:expr) => {
                window[usize::from($register)]
            };
        }
        macro_rules! or_stop {
            ($common_case:expr) => {
                match $common_case {
                    Some(it) => it,
                    None => break 'fast,
                }
            };
        }
        macro_rules! number {
            ($register:expr) => {
                match r!($register) {
                    Value::Number(number) => number,
                    _ => break 'fast,
                }
            };
        }
        // A pair's second instruction. Nothing else reads the register in which the first would have left its operand.
        macro_rules! skip {
            () => {
                rest = rest.as_slice()[1..].iter()
            };
        }
        macro_rules! operate {
            ($operator:expr, $it:ident) => {
                r!($it.dst) = Value::Number($operator.on_numbers(number!($it.left), number!($it.right)))
            };
            ($operator:expr, $it:ident, $right:expr) => {{
                r!($it.dst) = Value::Number($operator.on_numbers(number!($it.left), $right));
                skip!();
            }};
        }
        macro_rules! jump {
            ($to:expr) => {
                rest = code.quickened[$to as usize..].iter()
            };
        }
        macro_rules! branch {
            ($dst:expr, $result:expr, $branch:expr) => {{
                let result = $result;
                r!($dst) = Value::Bool(result);
                if result == $branch.when {
                    jump!($branch.to)
                } else {
                    skip!();
                }
            }};
        }

        macro_rules! callee {
            ($register:expr) => {{
                let closure = or_stop!(r!($register).as_object());
                let Kind::Closure(content) = &or_stop!(object(heap, closure)).kind else { break 'fast };
                (closure, content.code, &*realm.codes[content.code.0 as usize])
            }};
        }
        macro_rules! has_room {
            () => {
                frames.len() < SAFE_FRAMES && *end <= last_base
            };
        }
        macro_rules! enter {
            ($callee:expr, $this:expr, $new_target:expr, $operands:expr) => {{
                let ((closure, id, callee), (dst, first, arguments)): (_, (u8, u8, u8)) = ($callee, $operands);
                let (below, above) = registers.split_at_mut(*end);
                let fresh = above.first_chunk_mut::<WINDOW>().expect("there is room");
                fresh[..FEW_REGISTERS].fill(Value::Undefined);
                if usize::from(callee.registers) > FEW_REGISTERS {
                    fresh[FEW_REGISTERS..callee.registers.into()].fill(Value::Undefined);
                }
                let given = base + usize::from(first) + 2;
                match usize::from(callee.parameters.min(arguments.into()) as u8) {
                    0 => {}
                    1 => copy(&mut fresh[0], &below[given]),
                    count => (0..count).for_each(|index| copy(&mut fresh[index], &below[given + index])),
                }
                if let Some(caller) = frames.last_mut() {
                    caller.pc = (code.quickened.len() - rest.len()) as Label;
                }
                (code, base, rest) = (callee, *end, callee.quickened.iter());
                *end += usize::from(callee.registers);
                let (this, new_target, coroutine, result) = ($this, $new_target, None, dst.into());
                frames.push(Frame { code: id, closure, base, pc: 0, this, new_target, coroutine, result });
                continue 'fast;
            }};
        }

        let returned = loop {
            match *rest.next().expect("code ends in a jump or a return") {
                Quickened::General => break 'fast,
                Quickened::Undefined { dst } => r!(dst) = Value::Undefined,
                Quickened::Number { dst, number } => r!(dst) = Value::Number(number),
                Quickened::Constant { dst, index } => r!(dst) = code.constants[index as usize],
                Quickened::Move { dst, src } => match r!(src) {
                    Value::Number(number) => r!(dst) = Value::Number(number * 1.0),
                    Value::Object(Ref(address)) => r!(dst) = Value::Object(Ref(address.rotate_left(0))),
                    _ => r!(dst) = r!(src),
                },
                Quickened::This { dst } => r!(dst) = or_stop!(frames.last().and_then(|it| it.this.as_object())).into(),
                Quickened::Callee { dst } => r!(dst) = or_stop!(frames.last()).closure.into(),
                Quickened::LoadStatic { dst, cell } => copy(&mut r!(dst), or_stop!(variable(heap, cell))),
                Quickened::Load { dst, variable: it } => {
                    let cell = or_stop!(locate(heap, frames, window, it));
                    copy(&mut r!(dst), or_stop!(variable(heap, cell)));
                }
                Quickened::Store { variable: it, src } => {
                    let cell = or_stop!(locate(heap, frames, window, it));
                    or_stop!(variable(heap, cell));
                    copy(or_stop!(variable_mut(heap, cell)), &r!(src));
                }
                Quickened::Initialize { variable: it, src } => {
                    let cell = or_stop!(locate(heap, frames, window, it));
                    copy(or_stop!(variable_mut(heap, cell)), &r!(src));
                }
                Quickened::GetGlobal { dst, name, ref cache } => {
                    copy(&mut r!(dst), or_stop!(global(heap, realm, name, cache)))
                }
                Quickened::GlobalCallee { dst, name, ref cache } => {
                    let function = or_stop!(global(heap, realm, name, cache).and_then(|it| it.as_object()));
                    (r!(dst), r!(dst.wrapping_add(1))) = (function.into(), Value::Undefined);
                    skip!();
                }
                Quickened::SetGlobal { name, src, ref cache } => {
                    or_stop!((!realm.may_be_lexical(name)).then_some(()));
                    or_stop!(shortcuts::assign(heap, GLOBAL, Key::Name(name), cache, &r!(src)));
                }

                Quickened::Not { dst, src } => r!(dst) = Value::Bool(!or_stop!(truth(&r!(src)))),
                Quickened::Offset { dst, src, by } => r!(dst) = Value::Number(number!(src) + by),
                Quickened::Add(it) => operate!(Arithmetic::Add, it),
                Quickened::Subtract(it) => operate!(Arithmetic::Subtract, it),
                Quickened::Multiply(it) => operate!(Arithmetic::Multiply, it),
                Quickened::Remainder(it) => operate!(Arithmetic::Remainder, it),
                Quickened::Arithmetic(it, operator) => operate!(operator, it),
                Quickened::AddNumber(it, right) => operate!(Arithmetic::Add, it, right),
                Quickened::SubtractNumber(it, right) => operate!(Arithmetic::Subtract, it, right),
                Quickened::MultiplyNumber(it, right) => operate!(Arithmetic::Multiply, it, right),
                Quickened::ArithmeticNumber(it, operator, right) => operate!(operator, it, right),
                Quickened::RemainderNumber(it, divisor, right) => match as_uint32(number!(it.left)) {
                    Some(left) => {
                        r!(it.dst) = (left % divisor).into();
                        skip!();
                    }
                    None => operate!(Arithmetic::Remainder, it, right),
                },
                Quickened::Compare(Three { dst, left, right }, operator) => {
                    r!(dst) = Value::Bool(or_stop!(compare(heap, operator, &r!(left), &r!(right))))
                }

                Quickened::JumpIfLess(it, to) => branch!(it.dst, number!(it.left) < number!(it.right), to),
                Quickened::JumpIfLessOrEqual(it, to) => branch!(it.dst, number!(it.left) <= number!(it.right), to),
                Quickened::JumpIfEqual(it, if_equal, to) => {
                    branch!(it.dst, or_stop!(strictly_equal(heap, &r!(it.left), &r!(it.right))) == if_equal, to)
                }
                Quickened::JumpIfTrue(src, Branch { when, to }) if or_stop!(truth(&r!(src))) == when => {
                    jump!(to);
                }
                Quickened::JumpIf(src, test, to) if or_stop!(test.of_identity(&r!(src))) => {
                    jump!(to);
                }
                Quickened::JumpIfTrue(..) | Quickened::JumpIf(..) => {}
                Quickened::Jump(to) => {
                    jump!(to);
                }
                Quickened::LoopHead => or_stop!(watchdog.pass_unseen(heap.wants_collection())),
                Quickened::Repeat(to) => {
                    jump!(to + 1);
                    or_stop!(watchdog.pass_unseen(heap.wants_collection()));
                }

                Quickened::GetLength { dst, object } => {
                    r!(dst) = Value::Number(or_stop!(shortcuts::length(heap, &r!(object))))
                }
                Quickened::GetNamed { dst, object, name, ref cache } => {
                    let value = or_stop!(shortcuts::named(heap, &r!(object), name, cache));
                    copy(&mut r!(dst), value);
                }
                Quickened::StaticMember { dst, object, cell, name, ref cache } => {
                    let Some(&Cell::Variable(Value::Object(holder))) = heap.cell(cell) else { break 'fast };
                    let value = or_stop!(shortcuts::named(heap, &holder.into(), name, cache));
                    r!(object) = holder.into();
                    copy(&mut r!(dst), value);
                    skip!();
                }
                Quickened::SetNamed { object, name, src, ref cache } => {
                    let holder = or_stop!(r!(object).as_object());
                    or_stop!(shortcuts::assign(heap, holder, Key::Name(name), cache, &r!(src)));
                }
                Quickened::GetComputed { dst, object, key } => {
                    let value = or_stop!(shortcuts::computed(heap, &r!(object), &r!(key)));
                    copy(&mut r!(dst), value);
                }
                Quickened::SetComputed { object, key, src } => {
                    copy(or_stop!(shortcuts::element(heap, &r!(object), &r!(key))), &r!(src))
                }
                Quickened::GetPrivate { dst, object: holder, name, ref cache } => {
                    let (Value::Object(holder), Value::Symbol(name)) = (r!(holder), r!(name)) else {
                        break 'fast;
                    };
                    let property = or_stop!(object(heap, holder)).properties.find(cache, Key::Private(name));
                    copy(&mut r!(dst), or_stop!(property.flatten()));
                }
                Quickened::SetPrivate { object, name, src, ref cache } => {
                    let (Value::Object(holder), Value::Symbol(name)) = (r!(object), r!(name)) else {
                        break 'fast;
                    };
                    or_stop!(shortcuts::assign(heap, holder, Key::Private(name), cache, &r!(src)));
                }
                Quickened::InitializeFields { constructor } => {
                    let constructor = or_stop!(r!(constructor).as_object().and_then(|it| object(heap, it)));
                    or_stop!(matches!(&constructor.kind, Kind::Closure(it) if it.fields.is_none()).then_some(()));
                }
                Quickened::DefineField { object, key, src } => {
                    let name = or_stop!(shortcuts::interned(heap, &r!(key)));
                    or_stop!(shortcuts::define(heap, &r!(object), name, &r!(src)))
                }
                Quickened::DefineNamed { object, name, src } => {
                    or_stop!(shortcuts::define(heap, &r!(object), name, &r!(src)))
                }
                Quickened::RequireObjectCoercible { src } => or_stop!((!r!(src).is_nullish()).then_some(())),

                Quickened::NewVariable { dst, value } => r!(dst) = creation::variable(heap, &r!(value)).into(),
                Quickened::NewObject { dst, room } => r!(dst) = creation::ordinary(heap, OBJECT_PROTOTYPE, room).into(),
                Quickened::NewArray { dst, room } => r!(dst) = creation::array(heap, room).into(),
                Quickened::Push { array, src } => or_stop!(creation::push(heap, &r!(array), &r!(src))),
                Quickened::Closure { dst, code: id } => {
                    let inner = &*realm.codes[id.0 as usize];
                    let captures = or_stop!(capture(heap, frames, window, inner));
                    r!(dst) = creation::closure(heap, (id, inner), captures).into();
                }

                Quickened::Call { dst, first, arguments: 1 } if matches!(r!(first), Value::Object(ARRAY_PUSH)) => {
                    or_stop!(watchdog.can_spend_unseen().then_some(()));
                    let length =
                        or_stop!(shortcuts::push(heap, &r!(first.wrapping_add(1)), &r!(first.wrapping_add(2))));
                    watchdog.spend_unseen();
                    r!(dst) = length.into();
                }
                Quickened::Call { dst, first, arguments } => {
                    let (closure, id, callee) = callee!(first);
                    let this = if callee.reads_this { r!(first.wrapping_add(1)) } else { Value::Undefined };
                    or_stop!((callee.is_quick_to_enter && has_room!() && watchdog.spend_unseen()).then_some(()));
                    enter!((closure, id, callee), this, None, (dst, first, arguments));
                }
                Quickened::Construct { dst, first, arguments, ref cache } => {
                    let (closure, id, callee) = callee!(first);
                    let new_target = r!(first.wrapping_add(1));
                    let prototype = or_stop!(prototype_for(heap, &new_target, cache));
                    or_stop!((callee.is_quick_to_construct && has_room!() && watchdog.spend_unseen()).then_some(()));
                    let this = creation::ordinary(heap, prototype, ROOM_OF_AN_INSTANCE).into();
                    enter!((closure, id, callee), this, new_target.as_object(), (dst, first, arguments));
                }
                Quickened::Return { src } => break Some(src),
                Quickened::ReturnUndefined => break None,
            }
        };

        let Some([.., caller, finished]) = frames.get(floor..) else { break };
        let place = caller.base + usize::from(finished.result);
        match returned.map(|src| &r!(src)) {
            Some(&Value::Object(object)) => registers[place] = object.into(),
            _ if finished.new_target.is_some() => registers[place] = finished.this,
            Some(&Value::Number(number)) => registers[place] = Value::Number(number),
            Some(&other) => registers[place] = other,
            None => registers[place] = Value::Undefined,
        }
        (*end, code, base) = (base, &realm.codes[caller.code.0 as usize], caller.base);
        jump!(caller.pc);
        frames.pop();
    }
    *pc = (code.quickened.len() - rest.len() - 1) as Label;
}

#[inline(always)]
fn locate(heap: &impl Cells, frames: &[Frame], window: &Window, it: Variable) -> Option<Ref> {
    match it {
        Variable::Local(register) => window.get(usize::from(register))?.as_object(),
        Variable::Captured(index) => match &object(heap, frames.last()?.closure)?.kind {
            Kind::Closure(closure) => closure.captures.get(usize::from(index)).copied(),
            _ => None,
        },
        Variable::Static(cell) => Some(cell),
        Variable::Imported(cell) => variable(heap, cell)?.as_object(),
    }
}

#[inline(never)]
fn capture(heap: &impl Cells, frames: &[Frame], window: &Window, code: &Code) -> Option<Box<[Ref]>> {
    let mut captures = Vec::with_capacity(code.captures.len());
    for &variable in &code.captures {
        captures.push(locate(heap, frames, window, variable)?);
    }
    Some(captures.into())
}

#[inline(always)]
fn prototype_for(heap: &impl Cells, new_target: &Value, cache: &InlineCache) -> Option<Ref> {
    let constructor = object(heap, new_target.as_object()?).filter(|it| matches!(it.kind, Kind::Closure(_)))?;
    constructor.properties.find(cache, names::PROTOTYPE)??.as_object()
}

#[inline(always)]
fn global<'heap>(heap: &'heap impl Cells, realm: &Realm, name: Ref, cache: &InlineCache) -> Option<&'heap Value> {
    object(heap, GLOBAL)?.properties.find(cache, Key::Name(name)).filter(|_| !realm.may_be_lexical(name))?
}

#[inline(always)]
fn compare(heap: &impl Cells, operator: Comparison, left: &Value, right: &Value) -> Option<bool> {
    Some(match (operator, left, right) {
        (Comparison::StrictEqual, ..) => strictly_equal(heap, left, right)?,
        (Comparison::StrictNotEqual, ..) => !strictly_equal(heap, left, right)?,
        (Comparison::Equal | Comparison::NotEqual, ..) if left.is_nullish() || right.is_nullish() => {
            (left.is_nullish() && right.is_nullish()) == (operator == Comparison::Equal)
        }
        (Comparison::Equal, Value::Number(left), Value::Number(right)) => left == right,
        (Comparison::NotEqual, Value::Number(left), Value::Number(right)) => left != right,
        (Comparison::Less, Value::Number(left), Value::Number(right)) => left < right,
        (Comparison::LessOrEqual, Value::Number(left), Value::Number(right)) => left <= right,
        (Comparison::Greater, Value::Number(left), Value::Number(right)) => left > right,
        (Comparison::GreaterOrEqual, Value::Number(left), Value::Number(right)) => left >= right,
        _ => return None,
    })
}
