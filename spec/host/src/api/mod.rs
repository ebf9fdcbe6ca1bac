//! The Web APIs that the model has, and the names of those that it lacks.

mod abort;
mod console;
mod dispatch;
mod encoding;
mod errors;
mod event;
mod fetch;
pub(crate) mod manual;
mod messages;
mod target;
mod timers;
mod window;

pub(crate) use console::ConsoleState;
pub(crate) use dispatch::Dispatch;
pub(crate) use errors::{
    announce_late_handlers, error_dispatch, fire_rejection_handled, notify_rejected, report_exception, summary,
    thrown_at,
};
pub(crate) use fetch::{finish_body, respond, short_url};
use loopcheck_script::{Abrupt, Call, JsResult, Key, NativeFn, Ref, Value, Vm};
pub(crate) use messages::{PortMessage, deliver_port_message, deliver_window_message};

use crate::browser::Browser;

/// The host's own intrinsics.
#[derive(Clone, Copy)]
pub(crate) struct Classes {
    /// Stands in for the global object as an event target, since that has no slots.
    window_target: Ref,
    abort_signal: Ref,
    event: Ref,
    error_event: Ref,
    message_event: Ref,
    rejection_event: Ref,
    message_port: Ref,
    response: Ref,
    dom_exception: Ref,
    /// Marks a promise whose `unhandledrejection` has been fired.
    outstanding: Key,
}

pub(crate) fn browser(vm: &mut Vm) -> &mut Browser {
    vm.host_mut()
}

fn classes(vm: &Vm) -> Classes {
    vm.host::<Browser>().classes.expect("the APIs are installed")
}

pub(crate) fn install(vm: &mut Vm) {
    let (event_target, window_target) = target::install(vm);
    let abort_signal = abort::install(vm, event_target);
    let [event, error_event, message_event, rejection_event] = event::install(vm);
    let (message_port, response, dom_exception) =
        (messages::install(vm, event_target), fetch::install(vm), errors::install(vm));
    let outstanding = Key::Private(vm.new_symbol(None));
    browser(vm).classes = Some(Classes {
        window_target,
        abort_signal,
        event,
        error_event,
        message_event,
        rejection_event,
        message_port,
        response,
        dom_exception,
        outstanding,
    });
    console::install(vm);
    encoding::install(vm);
    timers::install(vm);
    window::install(vm, event_target);
}

/// Defines an interface on the global object, and returns its prototype.
fn define_interface(vm: &mut Vm, name: &str, parent: Option<Ref>, construct: NativeFn) -> Ref {
    let prototype = vm.new_object();
    let constructor = vm.define_class(name, 0, construct, prototype);
    vm.define_tag(prototype, name);
    if let Some(parent) = parent {
        vm.inherit(prototype, parent);
        vm.inherit(constructor, interface_object(vm, parent));
    }
    prototype
}

/// The constructor that `define_interface` made for this prototype. It is for use before any program has run.
fn interface_object(vm: &Vm, prototype: Ref) -> Ref {
    vm.peek_property(prototype, loopcheck_script::names::CONSTRUCTOR)
        .and_then(Value::as_object)
        .expect("an interface's prototype")
}

/// The prototype for what an interface's constructor makes.
fn prototype_for_new(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    let own = vm.peek_property(call.callee, loopcheck_script::names::PROTOTYPE).and_then(Value::as_object);
    let name = vm.describe(vm.peek_property(call.callee, loopcheck_script::names::NAME).unwrap_or_default());
    vm.prototype_for_new(call, &name, own.expect("an interface's prototype is constant"))
}

fn illegal_constructor(vm: &mut Vm, _: &Call) -> JsResult {
    Err(vm.type_error("Illegal constructor"))
}

/// Defines read-only attributes that give slots of a record of `class`.
fn define_slots(vm: &mut Vm, prototype: Ref, class: &'static str, attributes: &[(&str, usize)]) {
    vm.show_slots(prototype, class, attributes);
    let get: NativeFn = |vm, call| {
        let [class, slot] = vm.captured(call);
        let (class, slot) = (vm.to_text(class)?, vm.to_length(slot)?);
        let record = vm.as_record(call.this, &class).ok_or_else(|| illegal_invocation(vm))?;
        Ok(vm.slot(record, slot as usize))
    };
    let class = vm.string(class);
    for &(name, slot) in attributes {
        vm.define_accessor(prototype, name, get, None, &[class, slot.into()]);
    }
}

fn illegal_invocation(vm: &mut Vm) -> Abrupt {
    vm.type_error("Illegal invocation")
}

fn require_arguments(vm: &mut Vm, call: &Call, interface: &str, required: usize) -> JsResult<()> {
    let given = call.arguments.len();
    if given >= required {
        return Ok(());
    }
    let name = vm.describe(vm.peek_property(call.callee, loopcheck_script::names::NAME).unwrap_or_default());
    let plural = if required == 1 { "" } else { "s" };
    Err(vm.type_error(format!(
        "Failed to execute '{name}' on '{interface}': {required} argument{plural} required, but only {given} present."
    )))
}

/// A member of an optional dictionary.
fn member(vm: &mut Vm, dictionary: Value, name: &str) -> JsResult {
    if dictionary.is_object() { vm.get(dictionary, name) } else { Ok(Value::Undefined) }
}

fn flag(vm: &mut Vm, dictionary: Value, name: &str) -> JsResult<bool> {
    member(vm, dictionary, name).map(|value| vm.to_boolean(value))
}

fn is_set(vm: &Vm, record: Ref, slot: usize) -> bool {
    vm.to_boolean(vm.slot(record, slot))
}
