//! Where Node's `EventTarget` and `AbortSignal` depart from the DOM's: <https://nodejs.org/api/events.html#eventtarget-and-event-api>

use std::collections::VecDeque;

use loopcheck_host::work::object;
use loopcheck_host::{Api, errors, host_of};
use loopcheck_script::{Abrupt, Attributes, Call, ErrorKind, JsResult, Key, Ref, Value, Vm};
use loopcheck_web::events::hooks::{Dialect, Targets};
use loopcheck_web::events::{event, target};
use loopcheck_web::idl::{intrinsic, keep};

use crate::internal::{coded_error, wrong_type};
use crate::process::{emitter, ending};

/// The private name that marks a listener which `stopImmediatePropagation()` does not stop.
const UNSTOPPABLE: &str = "unstoppable";

pub(crate) const API: Api = Api::new(install);

/// Beside a simulator, the window, its nodes and `EventTarget` itself are the DOM's. Only the channels are still Node's.
pub(crate) const BESIDE_A_DOM: Api = Api::new(|vm| {
    host_of(vm).settings_mut::<Dialect>().is_own_target =
        |vm, target| matches!(vm.record_class(target), Some("MessagePort" | "BroadcastChannel"));
});

fn install(vm: &mut Vm) {
    let name = vm.new_symbol(None);
    keep(vm, UNSTOPPABLE, name);
    let host = host_of(vm);
    *host.settings_mut() = Dialect {
        is_own_target: |_, _| true,
        look_ahead: Some(look_ahead),
        keep_unstoppable,
        watch_result,
        inherits_is_trusted: true,
        check_delay: require_delay,
        aborted: "This operation was aborted",
        timed_out: "The operation was aborted due to timeout",
    };
    host.settings_mut::<Targets>().before_listener.push(count_listeners);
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
fn keep_unstoppable(vm: &mut Vm, listeners: &mut VecDeque<Ref>) -> bool {
    let name = Key::Private(intrinsic(vm, UNSTOPPABLE));
    listeners.retain(|&listener| vm.peek_property(listener, name).is_some());
    !listeners.is_empty()
}

/// Node takes no snapshot: just before it calls a listener, it looks at what follows that one. So a listener that is
/// added during a dispatch is called, unless the last one added it. `waiting` has the last first.
fn look_ahead(vm: &mut Vm, fired: Ref, listener: Ref, waiting: &mut VecDeque<Ref>) -> JsResult<()> {
    let (target, name) = (object(vm.slot(fired, event::CURRENT_TARGET)), vm.slot(fired, event::TYPE));
    while waiting.pop_front_if(|it| target::is_removed(vm, *it)).is_some() {}
    while waiting.pop_back_if(|it| target::is_removed(vm, *it)).is_some() {}
    let newest = waiting.front().copied().unwrap_or(listener);
    target::listeners_after(vm, target, name, Some(newest))?.into_iter().rev().for_each(|it| waiting.push_front(it));
    Ok(())
}

/// If a listener's promise is rejected, that is an uncaught exception, and no unhandled rejection.
fn watch_result(vm: &mut Vm, result: Value) -> JsResult<()> {
    if !result.is_object() {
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
fn count_listeners(vm: &mut Vm, target: Ref, name: &str, _: bool) -> JsResult<()> {
    if !emitter::is_heard(vm, "warning") {
        return Ok(());
    }
    let name = vm.string(name);
    let count = target::listeners_for(vm, target, name)?.len();
    emitter::refuse_leak_warning(vm, count)
}

/// The delay of `AbortSignal.timeout`, which a browser would round.
fn require_delay(vm: &mut Vm, given: Value) -> JsResult<()> {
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
