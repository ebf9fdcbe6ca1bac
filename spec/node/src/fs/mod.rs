//! What a recorded turn tells of its system calls, for a reader and for a repro.

use loopcheck_event_loop::Serial;
use loopcheck_event_loop::node::{Item, Turn};
use loopcheck_host::host_of;
use loopcheck_host::work::Task;
use loopcheck_script::{Call, JsResult, Value, Vm};

use crate::internal::site_of_place;

/// One of a turn's [notices](loopcheck_host::Transcript::notices).
#[derive(Clone, Debug, Default)]
pub struct SystemCalls {
    /// In order. Each says whether it is the last of its operation.
    pub made: Vec<(Maker, bool)>,
    /// How many of the turn's picks chose their order.
    pub picks: usize,
}

/// The operation that a system call is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Maker {
    Synchronous,
    /// The one whose end this turn is.
    Own,
    Pending(Serial),
}

/// `(count, ...ways)`. Without words for the ways, the system call that follows says what was chosen.
pub(crate) fn choose(vm: &mut Vm, call: &Call) -> JsResult {
    let count = u8::try_from(vm.to_uint32(call.argument(0))?);
    let count = count.map_err(|_| vm.unsupported("a race between more than 254 file operations"))?;
    if count > 1 && host_of(vm).is_recording() {
        host_of(vm).notices::<SystemCalls>().picks += 1;
    }
    let pick = host_of(vm).choose(count);
    if let Some(&way) = call.rest(1).get(pick) {
        let words = vm.describe(way);
        host_of(vm).label(|| words);
    }
    Ok(pick.into())
}

/// `(usual, count, ...bounds)`. So many of the bounds are lower ones.
pub(crate) fn time_between(vm: &mut Vm, call: &Call) -> JsResult {
    let count = vm.to_uint32(call.argument(1))? as usize;
    let (earliest, latest) = call.rest(2).split_at(count);
    Ok(loopcheck_host::clock::past::time_between(vm, call.argument(0), [earliest, latest]))
}

/// `(what, place, callback, isLast)`.
pub(crate) fn note_call(vm: &mut Vm, call: &Call) -> JsResult {
    if !host_of(vm).is_recording() {
        return Ok(Value::Undefined);
    }
    let (callback, is_last) = (call.argument(2), vm.to_boolean(call.argument(3)));
    let pending = host_of(vm).node_loop().pending().find_map(|pending| match pending {
        (Turn::Io(serial), Item::Io(Task::Other(task))) if task.steps.values.starts_with(&[callback]) => Some(serial),
        _ => None,
    });
    let maker = if callback.is_undefined() { Maker::Synchronous } else { pending.map_or(Maker::Own, Maker::Pending) };
    host_of(vm).notices::<SystemCalls>().made.push((maker, is_last));

    let (at, what) = (site_of_place(vm, call.argument(1))?, vm.describe(call.argument(0)));
    let ((_, line, _), how) = (vm.position(at), if is_last { "takes effect" } else { "makes a system call" });
    let whose = if maker == Maker::Own { "that operation".into() } else { format!("the {what} of line {line}") };
    host_of(vm).tell(|| format!("{whose} {how} first"));
    Ok(Value::Undefined)
}
