//! `postMessage`, `MessageChannel` and `structuredClone`.
//!
//! <https://html.spec.whatwg.org/#web-messaging>

use loopcheck_event_loop::{Rule, Source};
use loopcheck_script::{Call, JsResult, OnWrite, Ref, Site, Value, Vm, intrinsics};

use crate::api::dispatch::Dispatch;
use crate::api::network::fetch;
use crate::api::window::check_call;
use crate::api::{
    browser, define_interface, define_slots, errors, event, illegal_constructor, illegal_invocation, is_set, member,
    prototype_for_new, prototype_of, target,
};
use crate::work::Task;

pub(crate) const PORT: &str = "MessagePort";

/// A port's slots, after its listeners.
const ENTANGLED: usize = 1;
const STARTED: usize = 2;

#[derive(Clone, Debug, Hash)]
pub(crate) struct PortMessage {
    port: Ref,
    data: Value,
    at: Site,
    is_deliverable: bool,
}

pub(crate) fn install(vm: &mut Vm) {
    vm.define_methods(
        intrinsics::GLOBAL,
        &[
            ("postMessage", 1, post_to_window),
            ("structuredClone", 1, |vm, call| {
                check_call(vm, call, 1).and_then(|()| clone(vm, call.argument(0), call.argument(1)))
            }),
        ],
    );
    let channel = define_interface(vm, "MessageChannel", None, new_channel);
    define_slots(vm, channel, "MessageChannel", &[("port1", 0), ("port2", 1)]);
    let port = target::define_target(vm, PORT, illegal_constructor);
    vm.define_methods(
        port,
        &[
            ("postMessage", 1, post_to_port),
            ("close", 0, close),
            ("start", 0, |vm, call| this_port(vm, call).map(|port| start(vm, port)).map(|()| Value::Undefined)),
        ],
    );
    ["message", "messageerror"].into_iter().for_each(|name| target::define_handler(vm, port, name));
    vm.lacks(port, "MessagePort's ", "onclose", OnWrite::Refuse);
}

/// `options` is a transfer list, or a dictionary that may have one.
fn clone(vm: &mut Vm, value: Value, options: Value) -> JsResult {
    let transfer = if vm.is_array(options)? { options } else { member(vm, options, "transfer")? };
    if transfer.is_object() && !vm.iterable_to_list(transfer)?.is_empty() {
        return Err(vm.unsupported("transferring an object"));
    }
    vm.structured_clone(value)?.map_err(|message| errors::dom_exception(vm, "DataCloneError", &message))
}

/// `window-message`.
fn post_to_window(vm: &mut Vm, call: &Call) -> JsResult {
    check_call(vm, call, 1)?;
    let (origin, options) = match call.argument(1) {
        options @ Value::Object(_) => (member(vm, options, "targetOrigin")?, options),
        origin => (origin, call.argument(2)),
    };
    let origin = if origin.is_nullish() { "/".into() } else { vm.to_text(origin)? };
    if !["*", "/", fetch::ORIGIN].contains(&origin.as_str()) {
        return Err(vm.unsupported("`postMessage` to a named origin"));
    }
    let task = Task::WindowMessage { data: clone(vm, call.argument(0), options)?, at: vm.site() };
    browser(vm).apply(Rule::QueueTask(Source::PostedMessage, task));
    Ok(Value::Undefined)
}

fn fire_message(vm: &mut Vm, target: Ref, data: Value, source: Value, origin: &str) {
    let details = [data, source, vm.string(origin)];
    let fired = event::trusted(vm, prototype_of(vm, "MessageEvent"), "message", false, &details);
    Dispatch::new(vm, target, fired).begin_in_task(vm);
}

pub(crate) fn deliver_window_message(vm: &mut Vm, data: Value) {
    fire_message(vm, intrinsics::GLOBAL, data, intrinsics::GLOBAL.into(), fetch::ORIGIN);
}

pub(crate) fn deliver_port_message(vm: &mut Vm) {
    let messages = &mut browser(vm).world.port_messages;
    let oldest = messages.iter().position(|message| message.is_deliverable).and_then(|index| messages.remove(index));
    let PortMessage { port, data, .. } = oldest.expect("one task is queued for each deliverable message");
    fire_message(vm, port, data, Value::Null, "");
}

fn new_channel(vm: &mut Vm, call: &Call) -> JsResult {
    let prototype = prototype_for_new(vm, call)?;
    let [first, second] =
        [(); 2].map(|()| vm.new_record(prototype_of(vm, "MessagePort"), PORT, &[Value::Undefined; 3]));
    vm.set_slot(first, ENTANGLED, second);
    vm.set_slot(second, ENTANGLED, first);
    Ok(vm.new_record(prototype, "MessageChannel", &[first.into(), second.into()]).into())
}

fn this_port(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    vm.as_record(call.this, PORT).ok_or_else(|| illegal_invocation(vm))
}

fn post_to_port(vm: &mut Vm, call: &Call) -> JsResult {
    crate::api::require_arguments(vm, call, PORT, 1)?;
    let (sender, data, at) = (this_port(vm, call)?, clone(vm, call.argument(0), call.argument(1))?, vm.site());
    if let Value::Object(port) = vm.slot(sender, ENTANGLED) {
        let is_deliverable = is_set(vm, port, STARTED);
        browser(vm).world.port_messages.push_back(PortMessage { port, data, at, is_deliverable });
        if is_deliverable {
            browser(vm).apply(Rule::QueueTask(Source::Port, Task::PortMessage { at }));
        }
    }
    Ok(Value::Undefined)
}

/// `port-enable`. The messages that the port held keep their place in the order of posting.
pub(crate) fn start(vm: &mut Vm, port: Ref) {
    vm.set_slot(port, STARTED, true);
    let held = browser(vm).world.port_messages.iter_mut().filter(|message| message.port == port);
    let released: Vec<Site> = held
        .filter_map(|message| (!std::mem::replace(&mut message.is_deliverable, true)).then_some(message.at))
        .collect();
    for at in released {
        browser(vm).cite(&crate::api::manual::PORT_ENABLE);
        browser(vm).apply(Rule::QueueTask(Source::Port, Task::PortMessage { at }));
    }
}

/// `port-close`.
fn close(vm: &mut Vm, call: &Call) -> JsResult {
    let port = this_port(vm, call)?;
    browser(vm).cite(&crate::api::manual::PORT_CLOSE);
    for end in vm.slot(port, ENTANGLED).as_object().into_iter().chain([port]) {
        vm.set_slot(end, ENTANGLED, Value::Undefined);
    }
    Ok(Value::Undefined)
}
