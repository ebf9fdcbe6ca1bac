//! Where Node's `EventTarget` and `AbortSignal` depart from the DOM's: <https://nodejs.org/api/events.html#eventtarget-and-event-api>

use std::collections::VecDeque;

use loopcheck_script::{Abrupt, Attributes, Call, ErrorKind, JsResult, Key, Ref, Value, Vm};

use super::{coded_error, emitter, ending, wrong_type};
use crate::Scope;
use crate::api::{errors, event, host_of, intrinsic, keep, target};
use crate::work::object;

/// The private name that marks a listener which `stopImmediatePropagation()` does not stop.
const UNSTOPPABLE: &str = "unstoppable";

pub(super) fn install(vm: &mut Vm) {
    let name = vm.new_symbol(None);
    keep(vm, UNSTOPPABLE, name);
}

/// `(target, type, callback)`: marks that listener, as Node marks those of its own APIs.
pub(crate) fn make_unstoppable(vm: &mut Vm, call: &Call) -> JsResult {
    let Some(target) = target::as_target(vm, call.argument(0)) else { return Ok(Value::Undefined) };
    for listener in target::listeners_for(vm, target, call.argument(1))? {
        if vm.slot(listener, target::CALLBACK) == call.argument(2) {
            vm.put(listener, Key::Private(intrinsic(vm, UNSTOPPABLE)), true, Attributes::HIDDEN);
        }
    }
    Ok(Value::Undefined)
}

/// Leaves the listeners that are still called once the event is stopped, and says whether there are any.
pub(crate) fn keep_unstoppable(vm: &mut Vm, listeners: &mut VecDeque<Ref>) -> bool {
    let name = (host_of(vm).scope == Scope::Node).then(|| Key::Private(intrinsic(vm, UNSTOPPABLE)));
    listeners.retain(|&listener| name.is_some_and(|name| vm.peek_property(listener, name).is_some()));
    !listeners.is_empty()
}

/// Node takes no snapshot: just before it calls a listener, it looks at what follows that one. So a listener that is
/// added during a dispatch is called, unless the last one added it. `waiting` has the last first.
pub(crate) fn look_ahead(vm: &mut Vm, fired: Ref, listener: Ref, waiting: &mut VecDeque<Ref>) -> JsResult<()> {
    if host_of(vm).scope == Scope::Node {
        let (target, name) = (object(vm.slot(fired, event::CURRENT_TARGET)), vm.slot(fired, event::TYPE));
        while waiting.pop_front_if(|it| target::is_removed(vm, *it)).is_some() {}
        while waiting.pop_back_if(|it| target::is_removed(vm, *it)).is_some() {}
        let newest = waiting.front().copied().unwrap_or(listener);
        target::listeners_after(vm, target, name, Some(newest))?
            .into_iter()
            .rev()
            .for_each(|it| waiting.push_front(it));
    }
    Ok(())
}

/// If a listener's promise is rejected, that is an uncaught exception, and no unhandled rejection.
pub(crate) fn watch_result(vm: &mut Vm, result: Value) -> JsResult<()> {
    if host_of(vm).scope != Scope::Node || !result.is_object() {
        return Ok(());
    }
    let then = vm.get(result, "then")?;
    if vm.is_callable(then) {
        let throw = |vm: &mut Vm, call: &Call| {
            ending::throw_from_a_tick(vm, call.argument(0), errors::thrown_at(vm, call.argument(0)));
            Ok(Value::Undefined)
        };
        let throw = vm.new_function("", 1, throw, &[]);
        vm.call(then, result, &[Value::Undefined, throw.into()])?;
    }
    Ok(())
}

/// Call it before a listener is added.
pub(crate) fn count_listeners(vm: &mut Vm, target: Ref, name: Value) -> JsResult<()> {
    if host_of(vm).scope != Scope::Node || !emitter::is_heard(vm, "warning") {
        return Ok(());
    }
    let count = target::listeners_for(vm, target, name)?.len();
    emitter::refuse_leak_warning(vm, count)
}

/// The delay of `AbortSignal.timeout`, which a browser would round.
pub(crate) fn require_delay(vm: &mut Vm, given: Value) -> JsResult<()> {
    if host_of(vm).scope != Scope::Node {
        return Ok(());
    }
    let range = match vm.as_number(given) {
        None => return Err(wrong_type(vm, "delay", "of type number", given)),
        Some(delay) if delay.fract() != 0.0 => "an integer",
        Some(delay) if !(0.0..=u32::MAX.into()).contains(&delay) => ">= 0 && <= 4294967295",
        Some(_) => return Ok(()),
    };
    let message =
        format!("The value of \"delay\" is out of range. It must be {range}. Received {}", vm.describe(given));
    Err(Abrupt::Throw(coded_error(vm, ErrorKind::Range, "ERR_OUT_OF_RANGE", &message)))
}
