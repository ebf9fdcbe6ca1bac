//! The fast loop. It runs the common case of the common instructions, and stops in front of anything else: whatever
//! can throw, call a built-in, or concern the watchdog. So it needs only a few parts of the machine, and can keep them
//! in the processor's registers.
//!
//! Up to where it stops, it does to the heap, the frames and the count of work just what the general loop would.

use super::quick::{Branch, Quick, Three, WINDOW};
use super::shortcuts::{self, copy, data, object, strictly_equal, truth, variable, variable_mut};
use super::stack::{Frame, SAFE_FRAMES, Stack};
use super::watchdog::Watchdog;
use crate::bytecode::{Comparison, Label, Variable};
use crate::heap::Cells;
use crate::object::{Guess, Kind};
use crate::operations::{Arithmetic, as_uint32};
use crate::realm::Realm;
use crate::realm::intrinsics::GLOBAL;
use crate::{Key, Ref, Value, Vm};

type Window = [Value; WINDOW];

/// Most frames have no more registers than this, and to clear so many takes no loop.
const FEW_REGISTERS: usize = 8;

impl Vm {
    /// Runs the frames above `floor` for as long as it can. It leaves the return from the lowest to the caller.
    #[inline]
    pub(super) fn sprint(&mut self, floor: usize) {
        let Vm { heap, realm, watchdog, stack, .. } = self;
        match heap.unwatched() {
            Some(cells) => sprint(cells, realm, watchdog, stack, floor),
            None => sprint(heap, realm, watchdog, stack, floor),
        }
    }
}

#[inline(never)]
fn sprint(mut heap: impl Cells, realm: &Realm, watchdog: &mut Watchdog, stack: &mut Stack, floor: usize) {
    let (heap, Stack { registers, end, frames, pc, .. }) = (&mut heap, stack);
    let Some(&Frame { code, mut base, .. }) = frames.last() else { return };
    let (registers, mut code) = (&mut registers[..], &*realm.codes[code.0 as usize]);
    // It is always just past the instruction that is being tried.
    let mut rest = code.quick[*pc as usize..].iter();

    'sprint: loop {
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
                    None => break 'sprint,
                }
            };
        }
        macro_rules! number {
            ($register:expr) => {
                match r!($register) {
                    Value::Number(number) => number,
                    _ => break 'sprint,
                }
            };
        }
        macro_rules! operate {
            ($operator:expr, $it:ident) => {
                r!($it.dst) = Value::Number($operator.on_numbers(number!($it.left), number!($it.right)))
            };
            ($operator:expr, $it:ident, $right:expr) => {{
                r!($it.right) = Value::Number($right);
                rest.next();
                r!($it.dst) = Value::Number($operator.on_numbers(number!($it.left), $right));
            }};
        }
        macro_rules! jump {
            ($to:expr) => {
                rest = code.quick[$to as usize..].iter()
            };
        }
        macro_rules! branch {
            ($dst:expr, $result:expr, $branch:expr) => {{
                let result = $result;
                r!($dst) = Value::Bool(result);
                if result == $branch.when {
                    jump!($branch.to)
                } else {
                    rest.next();
                }
            }};
        }

        let returned = loop {
            match *rest.next().expect("code ends in a jump or a return") {
                Quick::General => break 'sprint,
                Quick::Undefined { dst } => r!(dst) = Value::Undefined,
                Quick::Number { dst, number } => r!(dst) = Value::Number(number),
                Quick::Constant { dst, index } => r!(dst) = code.constants[index as usize],
                Quick::Move { dst, src } => match r!(src) {
                    Value::Number(number) => r!(dst) = Value::Number(number * 1.0),
                    _ => r!(dst) = r!(src),
                },
                Quick::This { dst } => r!(dst) = or_stop!(frames.last().map(|it| it.this).filter(|it| it.is_object())),
                Quick::Callee { dst } => r!(dst) = or_stop!(frames.last()).closure.into(),
                Quick::LoadStatic { dst, cell } => copy(&mut r!(dst), or_stop!(variable(heap, cell))),
                Quick::Load { dst, variable: it } => {
                    let cell = or_stop!(locate(heap, frames, window, it));
                    copy(&mut r!(dst), or_stop!(variable(heap, cell)));
                }
                Quick::Store { variable: it, src } => {
                    let cell = or_stop!(locate(heap, frames, window, it));
                    or_stop!(variable(heap, cell));
                    copy(or_stop!(variable_mut(heap, cell)), &r!(src));
                }
                Quick::Initialize { variable: it, src } => {
                    let cell = or_stop!(locate(heap, frames, window, it));
                    copy(or_stop!(variable_mut(heap, cell)), &r!(src));
                }
                Quick::GetGlobal { dst, name, ref guess } => {
                    copy(&mut r!(dst), or_stop!(global(heap, realm, name, guess)))
                }
                Quick::GlobalCallee { dst, name, ref guess } => {
                    r!(dst.wrapping_add(1)) = Value::Undefined;
                    rest.next();
                    r!(dst) = *or_stop!(global(heap, realm, name, guess));
                }
                Quick::SetGlobal { name, src, ref guess } => {
                    or_stop!((!realm.may_be_lexical(name)).then_some(()));
                    or_stop!(shortcuts::assign(heap, GLOBAL, Key::Name(name), guess, &r!(src)));
                }

                Quick::Not { dst, src } => r!(dst) = Value::Bool(!or_stop!(truth(&r!(src)))),
                Quick::Offset { dst, src, by } => r!(dst) = Value::Number(number!(src) + by),
                Quick::Add(it) => operate!(Arithmetic::Add, it),
                Quick::Subtract(it) => operate!(Arithmetic::Subtract, it),
                Quick::Multiply(it) => operate!(Arithmetic::Multiply, it),
                Quick::Remainder(it) => operate!(Arithmetic::Remainder, it),
                Quick::Arithmetic(it, operator) => operate!(operator, it),
                Quick::AddNumber(it, right) => operate!(Arithmetic::Add, it, right),
                Quick::SubtractNumber(it, right) => operate!(Arithmetic::Subtract, it, right),
                Quick::MultiplyNumber(it, right) => operate!(Arithmetic::Multiply, it, right),
                Quick::ArithmeticNumber(it, operator, right) => operate!(operator, it, right),
                Quick::RemainderNumber(it, divisor, right) => match as_uint32(number!(it.left)) {
                    Some(left) => {
                        (r!(it.right), r!(it.dst)) = (right.into(), (left % divisor).into());
                        rest.next();
                    }
                    None => operate!(Arithmetic::Remainder, it, right),
                },
                Quick::Compare(Three { dst, left, right }, operator) => {
                    r!(dst) = Value::Bool(or_stop!(compare(heap, operator, &r!(left), &r!(right))))
                }

                Quick::JumpIfLess(it, to) => branch!(it.dst, number!(it.left) < number!(it.right), to),
                Quick::JumpIfLessOrEqual(it, to) => branch!(it.dst, number!(it.left) <= number!(it.right), to),
                Quick::JumpIfEqual(it, if_equal, to) => {
                    branch!(it.dst, or_stop!(strictly_equal(heap, &r!(it.left), &r!(it.right))) == if_equal, to)
                }
                Quick::JumpIfTrue(src, Branch { when, to }) if or_stop!(truth(&r!(src))) == when => {
                    jump!(to);
                }
                Quick::JumpIf(src, test, to) if or_stop!(test.of_identity(&r!(src))) => {
                    jump!(to);
                }
                Quick::JumpIfTrue(..) | Quick::JumpIf(..) => {}
                Quick::Jump(to) => {
                    jump!(to);
                }
                Quick::LoopHead => or_stop!(watchdog.pass_unseen(heap.wants_collection())),
                Quick::Repeat(to) => {
                    jump!(to + 1);
                    or_stop!(watchdog.pass_unseen(heap.wants_collection()));
                }

                Quick::GetLength { dst, object } => {
                    r!(dst) = Value::Number(or_stop!(shortcuts::length(heap, &r!(object))))
                }
                Quick::GetNamed { dst, object, name, ref guess } => {
                    let value = or_stop!(shortcuts::named(heap, &r!(object), name, guess));
                    copy(&mut r!(dst), value);
                }
                Quick::StaticMember { dst, object, cell, name, ref guess } => {
                    let holder = or_stop!(variable(heap, cell));
                    r!(object) = *holder;
                    rest.next();
                    copy(&mut r!(dst), or_stop!(shortcuts::named(heap, holder, name, guess)));
                }
                Quick::SetNamed { object, name, src, ref guess } => {
                    let holder = or_stop!(r!(object).as_object());
                    if shortcuts::assign(heap, holder, Key::Name(name), guess, &r!(src)).is_none() {
                        or_stop!(shortcuts::add(heap, holder, name, &r!(src)))
                    }
                }
                Quick::GetComputed { dst, object, key } => {
                    let value = or_stop!(shortcuts::computed(heap, &r!(object), &r!(key)));
                    copy(&mut r!(dst), value);
                }
                Quick::SetComputed { object, key, src } => {
                    copy(or_stop!(shortcuts::element(heap, &r!(object), &r!(key))), &r!(src))
                }
                Quick::GetPrivate { dst, object: holder, name, ref guess } => {
                    let (Value::Object(holder), Value::Symbol(name)) = (r!(holder), r!(name)) else {
                        break 'sprint;
                    };
                    let property = or_stop!(object(heap, holder)).properties.find(guess, Key::Private(name));
                    copy(&mut r!(dst), or_stop!(property.and_then(data)));
                }
                Quick::SetPrivate { object, name, src, ref guess } => {
                    let (Value::Object(holder), Value::Symbol(name)) = (r!(object), r!(name)) else {
                        break 'sprint;
                    };
                    or_stop!(shortcuts::assign(heap, holder, Key::Private(name), guess, &r!(src)));
                }
                Quick::InitializeFields { constructor } => {
                    let constructor = or_stop!(r!(constructor).as_object().and_then(|it| object(heap, it)));
                    or_stop!(matches!(&constructor.kind, Kind::Closure(it) if it.fields.is_none()).then_some(()));
                }
                Quick::DefineField { object, key, src } => {
                    or_stop!(shortcuts::define(heap, &r!(object), &r!(key), &r!(src)))
                }

                Quick::Call { dst, first, arguments } => {
                    let (closure, this) = (or_stop!(r!(first).as_object()), first.wrapping_add(1));
                    let Kind::Closure(content) = &or_stop!(object(heap, closure)).kind else { break 'sprint };
                    let (id, callee) = (content.code, &*realm.codes[content.code.0 as usize]);
                    let this = if callee.reads_this { r!(this) } else { Value::Undefined };
                    let (below, above) = registers.split_at_mut(*end);
                    let fresh = or_stop!(above.first_chunk_mut::<WINDOW>());
                    if !callee.is_quick_to_enter || frames.len() >= SAFE_FRAMES || !watchdog.spend_unseen() {
                        break 'sprint;
                    }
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
                        caller.pc = (code.quick.len() - rest.len()) as Label;
                    }
                    (code, base, rest) = (callee, *end, callee.quick.iter());
                    *end += usize::from(callee.registers);
                    let (new_target, coroutine, result) = (None, None, dst.into());
                    frames.push(Frame { code: id, closure, base, pc: 0, this, new_target, coroutine, result });
                    continue 'sprint;
                }
                Quick::Return { src } => break Some(src),
                Quick::ReturnUndefined => break None,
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
    *pc = (code.quick.len() - rest.len() - 1) as Label;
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

#[inline(always)]
fn global<'heap>(heap: &'heap impl Cells, realm: &Realm, name: Ref, guess: &Guess) -> Option<&'heap Value> {
    object(heap, GLOBAL)?.properties.find(guess, Key::Name(name)).filter(|_| !realm.may_be_lexical(name)).and_then(data)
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
