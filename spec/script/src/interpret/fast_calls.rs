//! The calls that [the fast path](super::fast_path) makes out of line: of derived constructors, of functions that take or
//! are given a list, of a class's fields, and of getters.

use super::creation;
use super::fast_frames::{Context, Exit, prepare};
use super::fast_path::{ROOM_OF_AN_INSTANCE, Running, run};
use super::quickened::{Near, Quickened, WINDOW};
use super::shortcuts::{self, copy};
use super::stack::Frame;
use crate::bytecode::{CodeId, Role};
use crate::heap::Cells;
use crate::object::InlineCache;
use crate::{Ref, Value};

/// To spread more is left to the general loop, which knows the limit.
const MOST_LISTED: usize = 255;
/// Each level of a chain of getters may try the rest again, which must not take quadratic time.
const MOST_NESTED_GETTERS: u8 = 4;

pub(super) enum Called {
    Returned,
    /// The path has stopped inside the callee, which has left its frame.
    Stopped,
}

/// `None` if the path must stop in front of `op`. `registers` are the caller's, and then all the room for its callees.
#[inline(never)]
pub(super) fn call(
    heap: &mut impl Cells,
    context: &mut Context,
    (caller, registers): (&Running, &mut [Value]),
    op: &Quickened,
) -> Option<Called> {
    let (own, free) = divide(caller, registers)?;
    let (list, no_cache) = (&mut Vec::new(), InlineCache::default());
    let operands = |first: Near, count: usize| own.get(usize::from(first)..)?.get(..2 + count)?.split_first_chunk();
    let (dst, [function, second], arguments, cache) = match *op {
        Quickened::Call { dst, first, arguments } => {
            operands(first, arguments.into()).map(|(&head, arguments)| (dst, head, arguments, None))?
        }
        Quickened::Construct { dst, first, arguments, ref cache } => {
            operands(first, arguments.into()).map(|(&head, arguments)| (dst, head, arguments, Some(cache)))?
        }
        Quickened::CallWithList { dst, first, is_new } => {
            let (&head, operands) = operands(first, 1)?;
            *list = shortcuts::dense(heap, &operands[0]).filter(|it| it.len() <= MOST_LISTED)?.to_vec();
            (dst, head, &list[..], is_new.then_some(&no_cache))
        }
        Quickened::InitializeFields { dst, this, constructor } => {
            let initializer = shortcuts::closure(heap, &own[usize::from(constructor)])?.fields?;
            (dst, [initializer.into(), own[usize::from(this)]], &[][..], None)
        }
        _ => return None,
    };
    let (closure, id) = (function.as_object()?, shortcuts::closure(heap, &function)?.code);
    let code = &*context.codes[id.0 as usize];
    let is_fit = if cache.is_some() { code.kind.is_constructor() } else { !code.kind.is_class() };
    let new_target = if cache.is_some() { Some(second.as_object()?) } else { None };
    let prototype = match new_target.zip(cache).filter(|_| code.kind.role != Role::DerivedConstructor) {
        Some((new_target, cache)) => Some(shortcuts::prototype_for(heap, new_target, cache)?),
        None => None,
    };
    (is_fit && usize::from(code.registers) <= WINDOW && context.watchdog.spend_unseen(1)).then_some(())?;

    prepare(free, code, arguments, arguments.len());
    let instance = prototype.map(|prototype| creation::ordinary(heap, prototype, ROOM_OF_AN_INSTANCE));
    if code.wants_list {
        free[usize::from(code.parameters)] = creation::array_of(heap, arguments.to_vec()).into();
    }
    let result = &mut own[usize::from(dst)];
    match run(heap.reborrow(), context, free, code, &[function, instance.map_or(second, Value::Object)], 0) {
        Exit::Returned(src) if instance.is_none() || free[src as usize].is_object() => {
            copy(result, &free[src as usize])
        }
        Exit::Returned(_) | Exit::ReturnedUndefined => *result = instance.map(Value::Object).unwrap_or_default(),
        Exit::Stopped(pc) => {
            let this = instance.map_or(if new_target.is_some() { Value::Empty } else { second }, Value::Object);
            let base = context.base_of(free);
            context.leave(Frame { code: id, closure, base, pc, this, new_target, coroutine: None, result: dst.into() });
            return Some(Called::Stopped);
        }
    }
    Some(Called::Returned)
}

/// Reads a property through a getter whose code [only reads](crate::bytecode::Code::only_reads). The general loop gives a
/// getter an activation of its own, so if the path stops inside this one, it gives up and has changed nothing.
#[inline(never)]
pub(super) fn get(
    heap: &mut impl Cells,
    context: &mut Context,
    (caller, registers): (&Running, &mut [Value]),
    op: &Quickened,
    getter: Ref,
) -> Option<()> {
    let (Quickened::GetNamed { dst, object, .. } | Quickened::GetMethod { dst, object, .. }) = *op else { return None };
    let (own, free) = divide(caller, registers)?;
    let CodeId(id) = shortcuts::closure(heap, &getter.into())?.code;
    let (code, spent) = (&*context.codes[id as usize], context.watchdog.spent());
    // One unit for the call, and one for its frame.
    (code.only_reads && context.getters < MOST_NESTED_GETTERS && context.watchdog.spend_unseen(2)).then_some(())?;
    prepare(free, code, &[], 0);
    context.getters += 1;
    let exit = run(heap.reborrow(), context, free, code, &[getter.into(), own[usize::from(object)]], 0);
    context.getters -= 1;
    match exit {
        Exit::Returned(src) => copy(&mut own[usize::from(dst)], &free[src as usize]),
        Exit::ReturnedUndefined => own[usize::from(dst)] = Value::Undefined,
        Exit::Stopped(_) => {
            context.watchdog.take_back_to(spent);
            return None;
        }
    }
    Some(())
}

/// The caller's own registers, and those that are free for the callee.
#[inline(always)]
fn divide<'stack>(
    caller: &Running,
    registers: &'stack mut [Value],
) -> Option<(&'stack mut [Value], &'stack mut [Value])> {
    registers.split_at_mut_checked(caller.code.registers.into()).filter(|(_, free)| free.len() >= WINDOW)
}
