//! The fast path. It runs the common case of the common instructions, and stops in front of anything else: whatever
//! can throw, concern the watchdog, or call a built-in that is no [leaf](crate::builtins::Leaf). So it needs only a
//! few parts of the machine, and can keep them in the processor's registers.
//!
//! A call here is a call in Rust, and gets [its frame](super::fast_frames) only if the path stops inside it. Up to where it
//! stops, it does to the heap, the frames and the count of work just what the general loop would.
//!
//! Its speed depends on no value but the loop's own being needed after a call of a function. So an instruction that
//! misses its inline cache starts again in a [detour](super::detours), and one that calls reads its `dst` afterwards.

use super::creation;
use super::detours::{Next, closure, detour};
use super::fast_calls::{self, Called};
use super::fast_frames::{Context, Exit, Head, prepare};
use super::quickened::{Branch, Quickened, WINDOW};
use super::shortcuts::{self, copy, copy_value, identical, truth};
use crate::bytecode::{Code, Label, Variable};
use crate::heap::Cells;
use crate::object::{InlineCache, Kind, Native, Object};
use crate::operations::Arithmetic;
use crate::realm::intrinsics::{GLOBAL, OBJECT_PROTOTYPE};
use crate::{Key, Ref, Value};

pub(super) type Window = [Value; WINDOW];

/// Most instances have no more fields than this.
pub(super) const ROOM_OF_AN_INSTANCE: u8 = 4;

pub(super) struct Running<'call> {
    pub code: &'call Code,
    pub head: &'call Head,
}

/// Runs one function from `start`. `registers` are its own, and then all the room that its callees may take.
#[inline(never)]
pub(super) fn run(
    mut heap: impl Cells,
    context: &mut Context,
    registers: &mut [Value],
    code: &Code,
    head: &Head,
    start: Label,
) -> Exit {
    let heap = &mut heap;
    // The instruction that is being tried, and all from that one on.
    let (mut op, mut rest) = from(code, start);
    let mut window: &mut Window = registers.first_chunk_mut().expect("each frame has a window");
    // Few instructions need these. The compiler would load all that they lead to ahead of the loop, and then, for want of
    // registers, save and restore that around each instruction.
    let mut running = Running { code, head };
    std::hint::black_box(&mut running);

    // Each way to the next instruction looks it up, so that the loop has no test of its own.
    'fast: loop {
        'inline: {
            macro_rules! r {
                ($register:expr) => {
                    window[usize::from($register)]
                };
            }
            macro_rules! or {
                ($common_case:expr, $way_out:lifetime) => {
                    match $common_case {
                        Some(it) => it,
                        None => {
                            std::hint::cold_path();
                            break $way_out;
                        }
                    }
                };
            }
            macro_rules! or_stop {
                ($common_case:expr) => {
                    or!($common_case, 'fast)
                };
            }
            macro_rules! or_detour {
                ($common_case:expr) => {
                    or!($common_case, 'inline)
                };
            }
            macro_rules! require {
                ($condition:expr) => {
                    or_stop!(bool::then_some($condition, ()))
                };
            }
            macro_rules! number {
                ($register:expr) => {
                    or_detour!(if let Value::Number(number) = r!($register) { Some(number) } else { None })
                };
            }
            macro_rules! jump {
                ($to:expr) => {{
                    (op, rest) = from(running.code, $to);
                    continue 'fast;
                }};
            }
            // It has done the work of so many instructions.
            macro_rules! done {
                ($count:literal) => {{
                    (op, rest) = (&rest[$count], &rest[$count..]);
                    continue 'fast;
                }};
            }
            macro_rules! operate {
                ($operator:expr, $it:ident) => {
                    r!($it.dst) = Value::Number($operator.apply(number!($it.left), number!($it.right)))
                };
                // Nothing else reads the register in which the first of the two would have left the constant.
                ($operator:expr, $it:ident, $right:expr) => {{
                    r!($it.dst) = Value::Number($operator.apply(number!($it.left), $right));
                    done!(2)
                }};
            }
            macro_rules! branch {
                ($count:literal, $dst:expr, $result:expr, $when:expr, $to:expr) => {{
                    let result = $result;
                    r!($dst) = Value::Bool(result);
                    if result == $when { jump!($to) } else { done!($count) }
                }};
            }
            macro_rules! store {
                ($cell:expr, $src:expr) => {{
                    let cell = $cell;
                    copy(or_detour!(heap.own_variable(cell).filter(|it| !matches!(it, Value::Empty))), &r!($src))
                }};
            }
            macro_rules! pass_loop_head {
                ($at:expr) => {{
                    if !heap.wants_collection() && context.watchdog.pass_unseen() {
                        jump!($at + 1)
                    }
                    std::hint::cold_path();
                    return Exit::Stopped($at);
                }};
            }
            // A frame's own registers, a call's operands among them, and those that are free for the callee.
            macro_rules! divide {
                ($first:expr) => {{
                    let (own, free) = or_stop!(registers.split_at_mut_checked(running.code.registers.into()));
                    require!(free.len() >= WINDOW && own.len() >= usize::from($first) + 2);
                    (own, usize::from($first), free)
                }};
            }

            match *op {
                Quickened::General => break 'fast,
                Quickened::Undefined { dst } => r!(dst) = Value::Undefined,
                Quickened::Number { dst, number } => r!(dst) = Value::Number(number),
                Quickened::Constant { dst, index } => r!(dst) = running.code.constants[index as usize],
                Quickened::Move { dst, src } => copy_value!(r!(dst), r!(src)),
                Quickened::Moves { dst, src, second_dst, second_src } => {
                    copy_value!(r!(dst), r!(src));
                    copy_value!(r!(second_dst), r!(second_src));
                    done!(2)
                }
                Quickened::This { dst } => r!(dst) = or_stop!(running.head[1].as_object()).into(),
                Quickened::LoadStatic { dst, cell } => copy(&mut r!(dst), or_detour!(near_variable(heap, cell))),
                Quickened::LoadCaptured { dst, index } => {
                    let cell = or_detour!(captured(heap, running.head, index));
                    copy(&mut r!(dst), or_detour!(near_variable(heap, cell)));
                }
                Quickened::Load { dst, variable: Variable::Local(src) } => {
                    let cell = or_stop!(r!(src as u8).as_object());
                    copy(&mut r!(dst), or_detour!(near_variable(heap, cell)));
                }
                Quickened::StoreStatic { cell, src } => store!(cell, src),
                Quickened::StoreCaptured { index, src } => store!(or_detour!(captured(heap, running.head, index)), src),
                Quickened::Initialize { variable: Variable::Local(cell), src } => {
                    copy(or_detour!(heap.own_variable(or_stop!(r!(cell as u8).as_object()))), &r!(src))
                }
                Quickened::GetGlobal { dst, name, ref cache } => {
                    copy(&mut r!(dst), or_detour!(global(heap, context, name, cache)))
                }
                Quickened::GlobalCallee { dst, this, name, ref cache } => {
                    let function = or_stop!(or_detour!(global(heap, context, name, cache)).as_object());
                    (r!(dst), r!(this)) = (function.into(), Value::Undefined);
                    done!(2)
                }

                Quickened::Not { dst, src } => r!(dst) = Value::Bool(!or_detour!(truth(&r!(src)))),
                Quickened::Negate { dst, src } => {
                    r!(dst) = Arithmetic::Multiply.apply(number!(src), (-1).into()).into()
                }
                Quickened::ToNumber { dst, src } | Quickened::ToKey { dst, src } => r!(dst) = number!(src).into(),
                Quickened::Offset { dst, src, by } => r!(dst) = Arithmetic::Add.apply(number!(src), by.into()).into(),
                Quickened::Add(it) => operate!(Arithmetic::Add, it),
                Quickened::Subtract(it) => operate!(Arithmetic::Subtract, it),
                Quickened::Multiply(it) => operate!(Arithmetic::Multiply, it),
                Quickened::Divide(it) => operate!(Arithmetic::Divide, it),
                Quickened::AddNumber(it, right) => operate!(Arithmetic::Add, it, right),
                Quickened::SubtractNumber(it, right) => operate!(Arithmetic::Subtract, it, right),
                Quickened::MultiplyNumber(it, right) => operate!(Arithmetic::Multiply, it, right),
                Quickened::Linear { dst, product, src, factor, offset } => {
                    let scaled = Arithmetic::Multiply.apply(number!(src), factor.into());
                    r!(product) = scaled.into();
                    r!(dst) = Arithmetic::Add.apply(scaled, offset.into()).into();
                    done!(4)
                }
                Quickened::SumRemainder(it, dst, divisor) => {
                    let sum = Arithmetic::Add.apply(number!(it.left), number!(it.right));
                    r!(it.dst) = sum.into();
                    if let Some(sum) = sum.as_natural() {
                        r!(dst) = (sum % divisor).cast_signed().into();
                        done!(3)
                    }
                }
                Quickened::Remainder(it) => {
                    let (left, right) = or_detour!(number!(it.left).as_integers(number!(it.right)));
                    r!(it.dst) = or_detour!(Arithmetic::Remainder.on_integers(left, right)).into();
                }
                Quickened::RemainderNumber(it, divisor) => {
                    r!(it.dst) = (or_detour!(number!(it.left).as_natural()) % divisor).cast_signed().into();
                    done!(2)
                }
                Quickened::Arithmetic(ref it, operator) => {
                    let result = operator.apply(number!(it.left), number!(it.right));
                    r!(it.dst) = Value::Number(result);
                }
                Quickened::ArithmeticNumber(ref it, operator, right) => {
                    let result = operator.apply(number!(it.left), right);
                    r!(it.dst) = Value::Number(result);
                    done!(2)
                }

                Quickened::Compare(it, operator) => {
                    r!(it.dst) = Value::Bool(or_detour!(operator.on_numbers(number!(it.left), number!(it.right))))
                }
                Quickened::JumpIfLess(it, Branch { when, to }) => {
                    branch!(2, it.dst, number!(it.left) < number!(it.right), when, to)
                }
                Quickened::JumpIfLessOrEqual(it, Branch { when, to }) => {
                    branch!(2, it.dst, number!(it.left) <= number!(it.right), when, to)
                }
                Quickened::JumpIfEqual(it, if_equal, Branch { when, to }) => {
                    branch!(2, it.dst, or_detour!(identical(&r!(it.left), &r!(it.right))) == if_equal, when, to)
                }
                Quickened::JumpIfBelow(it, to, bound) => branch!(3, it.dst, number!(it.src) < bound, it.when, to),
                Quickened::JumpIfAbove(it, to, bound) => branch!(3, it.dst, number!(it.src) > bound, it.when, to),
                Quickened::JumpIfNumber(it, to, number) => {
                    branch!(3, it.dst, or_stop!(identical(&r!(it.src), &Value::Number(number))), it.when, to)
                }
                Quickened::JumpIfTrue(src, Branch { when, to }) if or_detour!(truth(&r!(src))) == when => jump!(to),
                Quickened::JumpIf(src, test, to) if or_stop!(test.of_identity(&r!(src))) => jump!(to),
                Quickened::JumpIfTrue(..) | Quickened::JumpIf(..) => {}
                Quickened::Jump(to) => jump!(to),
                Quickened::LoopHead => require!(!heap.wants_collection() && context.watchdog.pass_unseen()),
                Quickened::Repeat(to) => pass_loop_head!(to),
                Quickened::CountAndRepeat { counter, to, by } => {
                    r!(counter) = Arithmetic::Add.apply(number!(counter), by.into()).into();
                    pass_loop_head!(to)
                }

                Quickened::GetLength { dst, object } => {
                    let Kind::Array(array) = &or_detour!(near_object(heap, &r!(object))).kind else { break 'inline };
                    r!(dst) = array.length.into();
                }
                Quickened::GetNamed { dst, object, name, ref cache } => {
                    let value = or_detour!(own_member(heap, &r!(object), name, cache));
                    copy(&mut r!(dst), value);
                }
                Quickened::GetMethod { dst, this, object, name, ref cache } => {
                    let holder = or_detour!(r!(object).as_object());
                    let method = or_detour!(or_detour!(method(heap, holder, name, cache)).as_object());
                    r!(dst) = method.into();
                    r!(this) = holder.into();
                    done!(2)
                }
                Quickened::GetKeyed { dst, object, key, name, ref cache } => {
                    let value = or_detour!(own_member(heap, &r!(object), name, cache));
                    r!(key) = Value::String(name);
                    copy(&mut r!(dst), value);
                    done!(2)
                }
                Quickened::StaticMember { dst, object, cell, name, ref cache } => {
                    let holder = or_detour!(or_detour!(heap.near_variable(cell)).as_object());
                    r!(object) = holder.into();
                    copy(&mut r!(dst), or_detour!(own_member(heap, &holder.into(), name, cache)));
                    done!(2)
                }
                Quickened::SetNamed { object, name, src, ref cache } => {
                    or_detour!(shortcuts::assign_at_once(heap, or_stop!(r!(object).as_object()), name, cache, &r!(src)))
                }
                Quickened::GetComputed { dst, object, key } => {
                    let value = or_detour!(element(heap, &r!(object), &r!(key)));
                    copy(&mut r!(dst), value);
                }
                Quickened::SetComputed { object, key, src } => {
                    let (array, index) = (or_stop!(r!(object).as_object()), or_detour!(number!(key).as_natural()));
                    let Some(Object { kind: Kind::Array(array), .. }) = heap.own_object(array) else { break 'inline };
                    let place = array.elements.flat_mut().get_mut(index as usize);
                    copy(or_detour!(place.filter(|it| !matches!(it, Value::Empty))), &r!(src));
                }
                Quickened::InitializeOwnFields { .. } => {
                    let Kind::Closure(closure) = &or_detour!(near_object(heap, &running.head[0])).kind else {
                        break 'fast;
                    };
                    or_detour!(closure.fields.is_none().then_some(()));
                    done!(3)
                }
                Quickened::DefineNamed { object, name, src } => {
                    or_detour!(shortcuts::define_at_once(heap, or_stop!(r!(object).as_object()), name, &r!(src)))
                }
                Quickened::RequireObjectCoercible { src } => require!(!r!(src).is_nullish()),

                Quickened::NewVariable { ref dst, value } => {
                    let variable = creation::variable(heap, &r!(value));
                    r!(*dst) = variable.into();
                }
                Quickened::NewEmptyVariable { ref dst } => {
                    let variable = creation::variable(heap, &Value::Empty);
                    r!(*dst) = variable.into();
                    done!(2)
                }
                Quickened::NewObject { ref dst, room } => {
                    let object = creation::ordinary(heap, OBJECT_PROTOTYPE, room);
                    r!(*dst) = object.into();
                }
                Quickened::NewArray { ref dst, room } => {
                    let array = creation::array(heap, room);
                    r!(*dst) = array.into();
                }
                Quickened::ObjectLiteral { ref dst, shape, first, count } => {
                    let values = &window[first.into()..][..count.into()];
                    let object = creation::object_literal(heap, &running.code.shapes[shape as usize], values);
                    r!(*dst) = object.into();
                }
                Quickened::ArrayLiteral { ref dst, first, count } => {
                    let array = creation::array_literal(heap, &window[first.into()..][..count.into()]);
                    r!(*dst) = array.into();
                }
                Quickened::Push { array, src } => {
                    or_detour!(shortcuts::append_at_once(heap, or_stop!(r!(array).as_object()), &r!(src)));
                }
                Quickened::Closure { ref dst, code } => {
                    let closure =
                        or_stop!(closure(heap, running.head, window, (code, &context.codes[code.0 as usize])));
                    r!(*dst) = closure.into();
                }

                Quickened::Call { ref dst, ref first, ref arguments } => {
                    let function = or_stop!(r!(*first).as_object());
                    let closure = match &or_stop!(heap.object(function)).kind {
                        Kind::Closure(closure) => closure,
                        Kind::Native(Native { leaf: Some(_), .. }) => break 'inline,
                        _ => break 'fast,
                    };
                    let callee = &*context.codes[closure.code.0 as usize];
                    or_detour!(callee.is_quick_to_enter.then_some(()));
                    let (own, first, free) = divide!(*first);
                    require!(context.watchdog.spend_unseen(1));
                    let (head, operands) = own[first..].split_first_chunk().expect("that was checked");
                    prepare(free, callee, operands, (*arguments).into());
                    let exit = run(heap.reborrow(), context, free, callee, head, 0);
                    let size = running.code.registers;
                    match exit {
                        Exit::Returned(src) => {
                            copy_value!(registers[usize::from(*dst)], registers[usize::from(size) + src as usize])
                        }
                        Exit::ReturnedUndefined => registers[usize::from(*dst)] = Value::Undefined,
                        Exit::Stopped(at) => return context.leave_call(heap, (&running, registers), rest, at, None),
                    }
                    window = registers.first_chunk_mut().expect("each frame has a window");
                }
                Quickened::Construct { ref dst, ref first, ref arguments, ref cache } => {
                    let function = or_stop!(r!(*first).as_object());
                    let new_target = or_stop!(r!(first.wrapping_add(1)).as_object());
                    let Kind::Closure(closure) = &or_stop!(heap.object(function)).kind else { break 'fast };
                    let callee = &*context.codes[closure.code.0 as usize];
                    or_detour!(callee.is_quick_to_construct.then_some(()));
                    let prototype = or_stop!(shortcuts::prototype_for(heap, new_target, cache));
                    let (own, first, free) = divide!(*first);
                    require!(context.watchdog.spend_unseen(1));
                    prepare(free, callee, &own[first + 2..], (*arguments).into());
                    let this = creation::ordinary(heap, prototype, ROOM_OF_AN_INSTANCE);
                    let instance = match run(heap.reborrow(), context, free, callee, &[function.into(), this.into()], 0)
                    {
                        Exit::Returned(src) => free[usize::from(src as u8)].as_object().unwrap_or(this),
                        Exit::ReturnedUndefined => this,
                        Exit::Stopped(at) => {
                            return context.leave_call(heap, (&running, registers), rest, at, Some(this));
                        }
                    };
                    window = registers.first_chunk_mut().expect("each frame has a window");
                    r!(*dst) = instance.into();
                }
                Quickened::Return { src } => return Exit::Returned(src.into()),
                Quickened::ReturnUndefined => return Exit::ReturnedUndefined,
                Quickened::Callee { .. }
                | Quickened::NewTarget { .. }
                | Quickened::HomeObject { .. }
                | Quickened::BindThis { .. }
                | Quickened::ToString { .. }
                | Quickened::In(..)
                | Quickened::InstanceOf(..)
                | Quickened::GetIterator { .. }
                | Quickened::IteratorClose { .. }
                | Quickened::CallWithList { .. }
                | Quickened::DerivedResult { .. }
                | Quickened::NewPromise { .. }
                | Quickened::Tail { .. }
                | Quickened::DefinePrivateField { .. }
                | Quickened::PrototypeOf { .. }
                | Quickened::GetSuper { .. }
                | Quickened::Load { .. }
                | Quickened::Store { .. }
                | Quickened::Initialize { .. }
                | Quickened::SetGlobal { .. }
                | Quickened::TypeOf { .. }
                | Quickened::IteratorStep { .. }
                | Quickened::GetPrivate { .. }
                | Quickened::SetPrivate { .. }
                | Quickened::InitializeFields { .. }
                | Quickened::DefineField { .. } => break 'inline,
            }
            done!(1)
        }
        (op, rest) = match detour(heap, context, window, running.head, op) {
            Some(Next::After(count)) => (&rest[usize::from(count)], &rest[usize::from(count)..]),
            Some(Next::At(to)) => from(running.code, to),
            Some(call) => {
                let caller = (&running, &mut *registers);
                let called = match call {
                    Next::Getter(getter) => {
                        fast_calls::get(heap, context, caller, op, getter).map(|()| Called::Returned)
                    }
                    _ => fast_calls::call(heap, context, caller, op),
                };
                let Some(called) = called else { break };
                rest = &rest[1..];
                if let Called::Stopped = called {
                    break;
                }
                window = registers.first_chunk_mut().expect("each frame has a window");
                (&rest[0], rest)
            }
            None => break,
        };
    }
    Exit::Stopped((running.code.quickened.len() - rest.len()) as Label)
}

/// An instruction, and all from that one on.
#[inline(always)]
fn from(code: &Code, label: Label) -> (&Quickened, &[Quickened]) {
    (&code.quickened[label as usize], &code.quickened[label as usize..])
}

#[inline(always)]
fn near_object<'heap>(heap: &'heap impl Cells, value: &Value) -> Option<&'heap Object> {
    heap.near_object(value.as_object()?)
}

/// A variable's value, once it has one.
#[inline(always)]
fn near_variable(heap: &impl Cells, cell: Ref) -> Option<&Value> {
    heap.near_variable(cell).filter(|value| !matches!(value, Value::Empty))
}

#[inline(always)]
fn captured(heap: &impl Cells, [closure, _]: &Head, index: u16) -> Option<Ref> {
    if let Kind::Closure(closure) = &near_object(heap, closure)?.kind { closure.captures.get(index) } else { None }
}

#[inline(always)]
fn own_member<'heap>(heap: &'heap impl Cells, base: &Value, name: Ref, cache: &InlineCache) -> Option<&'heap Value> {
    near_object(heap, base).filter(|it| matches!(it.kind, Kind::Ordinary))?.properties.cached(cache, Key::Name(name))
}

/// It is mostly the object's own, or else in its first prototype.
#[inline(always)]
fn method<'heap>(heap: &'heap impl Cells, holder: Ref, name: Ref, cache: &InlineCache) -> Option<&'heap Value> {
    let mut holder = near_object(heap, &holder.into()).filter(|it| shortcuts::is_plain(it))?;
    if holder.properties.surely_lacks(Key::Name(name)) {
        holder = near_object(heap, &holder.prototype?.into()).filter(|it| shortcuts::is_plain(it))?;
    }
    holder.properties.cached(cache, Key::Name(name))
}

#[inline(always)]
fn element<'heap>(heap: &'heap impl Cells, base: &Value, key: &Value) -> Option<&'heap Value> {
    let (Kind::Array(array), &Value::Number(index)) = (&near_object(heap, base)?.kind, key) else { return None };
    array.elements.get(index.as_natural()? as usize).filter(|it| !matches!(it, Value::Empty))
}

#[inline(always)]
fn global<'heap>(heap: &'heap impl Cells, context: &Context, name: Ref, cache: &InlineCache) -> Option<&'heap Value> {
    if context.may_be_lexical(name) {
        return None;
    }
    near_object(heap, &GLOBAL.into())?.properties.cached(cache, Key::Name(name))
}
