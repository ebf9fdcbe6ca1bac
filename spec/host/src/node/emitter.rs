//! `process` as an `EventEmitter`. The host fires its events, so it keeps the listeners itself.

use loopcheck_script::{Abrupt, Call, JsResult, Ref, Value, Vm};

use super::process::PROCESS;
use super::{manual, process, required_function};
use crate::api::{host_of, intrinsic};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Listener {
    event: Value,
    function: Ref,
    is_once: bool,
}

impl std::hash::Hash for Listener {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.event, self.function, self.is_once).hash(state);
    }
}

pub(super) fn install(vm: &mut Vm, holder: Ref) {
    vm.define_methods(
        holder,
        &[
            ("on", 2, |vm, call| add(vm, call, false, false)),
            ("addListener", 2, |vm, call| add(vm, call, false, false)),
            ("once", 2, |vm, call| add(vm, call, true, false)),
            ("prependListener", 2, |vm, call| add(vm, call, false, true)),
            ("prependOnceListener", 2, |vm, call| add(vm, call, true, true)),
            ("off", 2, remove),
            ("removeListener", 2, remove),
            ("removeAllListeners", 1, remove_all),
            ("emit", 1, emit_by_hand),
            ("listenerCount", 1, |vm, call| Ok((listeners(vm, call.argument(0)).len() as u32).into())),
            ("listeners", 1, |vm, call| {
                let functions = listeners(vm, call.argument(0)).iter().map(|it| it.function.into()).collect();
                Ok(vm.new_array(functions).into())
            }),
            // The limit only decides when a warning is written to the standard error.
            ("setMaxListeners", 1, |_, call| Ok(call.this)),
        ],
    );
}

fn listeners(vm: &mut Vm, event: Value) -> Vec<Listener> {
    let mut listeners = process(vm).listeners.clone();
    listeners.retain(|listener| vm.strict_equals(listener.event, event));
    listeners
}

pub(super) fn is_heard(vm: &mut Vm, event: &str) -> bool {
    let event = vm.string(event);
    !listeners(vm, event).is_empty()
}

fn add(vm: &mut Vm, call: &Call, is_once: bool, goes_first: bool) -> JsResult {
    let (event, function) = (call.argument(0), required_function(vm, "listener", call.argument(1))?);
    match vm.describe(event) {
        name if name.starts_with("SIG") => vm.assume("No signal reaches the process."),
        name if name == "newListener" || name == "removeListener" => {
            return Err(vm.unsupported(format!("the `{name}` event of `process`")));
        }
        _ => {}
    }
    let known = listeners(vm, event).len();
    refuse_leak_warning(vm, known)?;
    let listeners = &mut process(vm).listeners;
    let (count, listener) = (listeners.len(), Listener { event, function: crate::work::object(function), is_once });
    listeners.insert(if goes_first { 0 } else { count }, listener);
    vm.spend(count as u64).map(|()| call.this)
}

/// Only an `EventEmitter` keeps its limit and warns of a leak. Elsewhere that matters if the program listens for it.
pub(super) fn refuse_leak_warning(vm: &mut Vm, listeners: usize) -> JsResult<()> {
    const USUAL_LIMIT: usize = 10;
    if listeners == USUAL_LIMIT && is_heard(vm, "warning") {
        return Err(
            vm.unsupported("listening for `warning` while an `EventTarget` or `process` has 11 listeners for an event")
        );
    }
    Ok(())
}

/// Takes out the last that is like it, and says whether there was one.
fn take_out(vm: &mut Vm, listener: Listener) -> bool {
    let listeners = &mut process(vm).listeners;
    listeners.iter().rposition(|other| *other == listener).map(|index| listeners.remove(index)).is_some()
}

fn remove(vm: &mut Vm, call: &Call) -> JsResult {
    let function = required_function(vm, "listener", call.argument(1))?;
    let found = listeners(vm, call.argument(0)).into_iter().rfind(|listener| function == listener.function.into());
    found.into_iter().for_each(|listener| _ = take_out(vm, listener));
    Ok(call.this)
}

fn remove_all(vm: &mut Vm, call: &Call) -> JsResult {
    let unwanted =
        if call.arguments.is_empty() { process(vm).listeners.clone() } else { listeners(vm, call.argument(0)) };
    process(vm).listeners.retain(|listener| !unwanted.contains(listener));
    Ok(call.this)
}

fn emit_by_hand(vm: &mut Vm, call: &Call) -> JsResult {
    let was_heard = call_listeners(vm, call.argument(0), call.rest(1))?;
    if !was_heard && vm.describe(call.argument(0)) == "error" {
        return Err(Abrupt::Throw(call.argument(1)));
    }
    Ok(was_heard.into())
}

/// Says whether the event had listeners.
pub(super) fn emit(vm: &mut Vm, event: &str, arguments: &[Value]) -> JsResult<bool> {
    let event = vm.string(event);
    call_listeners(vm, event, arguments)
}

fn call_listeners(vm: &mut Vm, event: Value, arguments: &[Value]) -> JsResult<bool> {
    let listeners = listeners(vm, event);
    if listeners.len() > 1 {
        host_of(vm).cite(&manual::NODE_NO_LISTENER_CHECKPOINT);
    }
    for &listener in &listeners {
        if listener.is_once {
            take_out(vm, listener);
        }
        vm.call(listener.function.into(), intrinsic(vm, PROCESS).into(), arguments)?;
    }
    Ok(!listeners.is_empty())
}
