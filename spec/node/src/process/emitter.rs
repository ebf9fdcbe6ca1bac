//! `process` as an `EventEmitter`. The class is that of the `events` module, which is loaded only if a run uses one of
//! its members here. Until then `process` inherits from an object that stands in for the class's prototype.

use loopcheck_host::host_of;
use loopcheck_script::{Attributes, Call, JsResult, NativeFn, Ref, Value, Vm};
use loopcheck_web::idl::{intrinsic, keep};

use super::PROCESS;
use crate::manual;

const METHODS: &str = "addListener emit eventNames getMaxListeners listenerCount listeners off on once prependListener \
    prependOnceListener rawListeners removeAllListeners removeListener setMaxListeners";
const OWN_WARNING_LISTENER: &str = "onWarning";

pub(super) fn install(vm: &mut Vm, process: Ref) {
    let (prototype, stand_in) = (vm.new_object(), vm.new_object());
    vm.inherit(process, prototype);
    vm.inherit(prototype, stand_in);
    let get: NativeFn = |vm, call| load(vm, call).and_then(|name| vm.get(call.this, name.as_str()));
    let set: NativeFn = |vm, call| {
        let (name, this) = (load(vm, call)?, vm.to_object(call.this)?);
        vm.set(this, name.as_str(), call.argument(0)).map(|()| Value::Undefined)
    };
    for name in METHODS.split_ascii_whitespace() {
        let captured = [vm.string(name), stand_in.into()];
        vm.define_accessor(stand_in, name, get, Some(set), &captured);
    }

    // Node's own listeners. It writes a warning to the standard error, which is no line of an outcome.
    let watch_signal: NativeFn = |vm, call| {
        if vm.describe(call.argument(0)).starts_with("SIG") {
            vm.assume("No signal reaches the process.");
        }
        Ok(Value::Undefined)
    };
    let ignore: NativeFn = |_, _| Ok(Value::Undefined);
    let on_warning = vm.new_function(OWN_WARNING_LISTENER, 1, ignore, &[]);
    keep(vm, OWN_WARNING_LISTENER, on_warning);
    let listeners = [
        ("newListener", vm.new_function("startListeningIfSignal", 1, watch_signal, &[])),
        ("removeListener", vm.new_function("stopListeningIfSignal", 1, ignore, &[])),
        ("warning", on_warning),
    ];
    let events = vm.object_create(None);
    listeners.into_iter().for_each(|(event, listener)| vm.put(events, event, listener, Attributes::PLAIN));
    vm.put(process, "_events", events, Attributes::PLAIN);
    vm.put(process, "_eventsCount", listeners.len(), Attributes::PLAIN);
}

/// Loads the class, and returns the name of the member that was asked for.
fn load(vm: &mut Vm, call: &Call) -> JsResult<String> {
    let ([name, stand_in], class) = (vm.captured(call), vm.require(vm.main_source(), "node:events".into())?);
    let (name, stand_in) = (vm.to_text(name)?, vm.to_object(stand_in)?);
    // Whatever else has come to inherit from the stand-in finds the member there from now on.
    let member = vm.get(class, "prototype").and_then(|prototype| vm.get(prototype, name.as_str()))?;
    vm.put(stand_in, name.as_str(), member, Attributes::PLAIN);
    Ok(name)
}

fn peek(vm: &mut Vm, holder: Ref, name: &str) -> Option<Value> {
    let key = vm.key(name);
    vm.peek_property(holder, key).filter(|value| value.is_object())
}

/// A function, or an array of several. It is `None` if the program has no listener for the event.
fn listeners(vm: &mut Vm, event: &str) -> Option<Value> {
    let events = peek(vm, intrinsic(vm, PROCESS), "_events")?.as_object()?;
    peek(vm, events, event).filter(|&it| it != intrinsic(vm, OWN_WARNING_LISTENER).into())
}

pub(crate) fn is_heard(vm: &mut Vm, event: &str) -> bool {
    listeners(vm, event).is_some()
}

/// An `EventTarget` keeps no limit and does not warn of a leak. That matters only if the program listens for it.
pub(crate) fn refuse_leak_warning(vm: &mut Vm, listeners: usize) -> JsResult<()> {
    const USUAL_LIMIT: usize = 10;
    if listeners == USUAL_LIMIT && is_heard(vm, "warning") {
        return Err(vm.unsupported("listening for `warning` while an `EventTarget` has 11 listeners for an event"));
    }
    Ok(())
}

/// Calls `process.emit`, which the program may have replaced. Says whether the event had listeners.
pub(crate) fn emit(vm: &mut Vm, event: &str, arguments: &[Value]) -> JsResult<bool> {
    let (process, listeners) = (intrinsic(vm, PROCESS), listeners(vm, event));
    if listeners.is_none() && peek(vm, process, "emit").is_none() {
        return Ok(false);
    } else if listeners.is_some_and(|it| !vm.is_callable(it)) {
        host_of(vm).cite(&manual::NODE_NO_LISTENER_CHECKPOINT);
    }
    let arguments = [&[vm.string(event)], arguments].concat();
    vm.invoke(process, "emit", &arguments).map(|was_heard| vm.to_boolean(was_heard))
}
