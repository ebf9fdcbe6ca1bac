//! `EventTarget`, and its list of listeners.
//!
//! <https://dom.spec.whatwg.org/#interface-eventtarget>

use loopcheck_script::{Call, JsResult, NativeFn, Ref, Value, Vm, intrinsics};

pub(crate) use super::handlers::define_handler;
use crate::api::dispatch::Dispatch;
use crate::api::{
    abort, define_interface, dom, errors, event, flag, host_of, illegal_invocation, intrinsic, is_set, keep, member,
    prototype_for_new, prototype_of,
};

/// The first slot of every target: an array of listeners, which is replaced and never changed.
const LISTENERS: usize = 0;

/// A listener's slots.
pub(crate) const TYPE: usize = 0;
pub(crate) const CALLBACK: usize = 1;
pub(crate) const CAPTURE: usize = 2;
pub(crate) const IS_HANDLER: usize = 3;
pub(crate) const ONCE: usize = 4;
pub(crate) const PASSIVE: usize = 5;
const SIGNAL: usize = 6;
const REMOVED: usize = 7;

/// Their listeners at the top of the page are passive by default.
const SCROLLING_EVENTS: [&str; 4] = ["touchstart", "touchmove", "wheel", "mousewheel"];

/// The record that stands in for the global object as an event target, since that has no slots.
const WINDOW_TARGET: &str = "global target";

pub(crate) fn install(vm: &mut Vm) {
    let construct: NativeFn = |vm, call| {
        prototype_for_new(vm, call).map(|prototype| vm.new_record(prototype, "EventTarget", &[Value::Undefined]).into())
    };
    let prototype = define_interface(vm, "EventTarget", None, construct);
    vm.define_methods(
        prototype,
        &[
            ("addEventListener", 2, add),
            ("removeEventListener", 2, remove_matching),
            ("dispatchEvent", 1, dispatch_event),
        ],
    );
    let holder = vm.new_record(prototype, "EventTarget", &[Value::Undefined]);
    keep(vm, WINDOW_TARGET, holder);
    admit(vm, "EventTarget");
}

/// Makes the records of a class event targets. Their first slot must start undefined, and is left to this file.
pub(crate) fn admit(vm: &mut Vm, class: &'static str) {
    host_of(vm).target_classes.push(class);
}

/// Defines an interface that inherits from `EventTarget`, and whose name is the class of its records.
pub(crate) fn define_target(vm: &mut Vm, name: &'static str, construct: NativeFn) -> Ref {
    admit(vm, name);
    define_interface(vm, name, Some(prototype_of(vm, "EventTarget")), construct)
}

pub(crate) fn as_target(vm: &mut Vm, value: Value) -> Option<Ref> {
    value.as_object().filter(|&object| {
        object == intrinsics::GLOBAL
            || vm.record_class(object).is_some_and(|class| host_of(vm).target_classes.contains(&class))
    })
}

pub(super) fn this_target(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    if call.this.is_nullish() {
        return Ok(intrinsics::GLOBAL);
    }
    as_target(vm, call.this).ok_or_else(|| illegal_invocation(vm))
}

fn holder(vm: &Vm, target: Ref) -> Ref {
    if target == intrinsics::GLOBAL { intrinsic(vm, WINDOW_TARGET) } else { target }
}

pub(crate) fn listeners(vm: &mut Vm, target: Ref) -> JsResult<Vec<Ref>> {
    let mut list = super::list(vm, holder(vm, target), LISTENERS)?;
    list.retain(|&listener| !is_removed(vm, listener));
    Ok(list)
}

pub(crate) fn listeners_for(vm: &mut Vm, target: Ref, name: Value) -> JsResult<Vec<Ref>> {
    let mut list = listeners(vm, target)?;
    list.retain(|&listener| vm.strict_equals(vm.slot(listener, TYPE), name));
    Ok(list)
}

/// Whether the target itself has a listener or a handler for this type of event.
pub(crate) fn listens_for(vm: &mut Vm, target: Ref, name: &str) -> JsResult<bool> {
    let name = vm.string(name);
    listeners_for(vm, target, name).map(|list| !list.is_empty())
}

pub(crate) fn is_removed(vm: &Vm, listener: Ref) -> bool {
    is_set(vm, listener, REMOVED) || abort::has_run_its_steps(vm, vm.slot(listener, SIGNAL))
}

fn edit_listeners(vm: &mut Vm, target: Ref, edit: impl FnOnce(&mut Vec<Ref>)) -> JsResult<()> {
    let mut list = listeners(vm, target)?;
    edit(&mut list);
    super::set_list(vm, holder(vm, target), LISTENERS, &list);
    Ok(())
}

/// The listener whose slots have these values.
pub(super) fn find(vm: &mut Vm, target: Ref, wanted: &[(usize, Value)]) -> JsResult<Option<Ref>> {
    let list = listeners(vm, target)?;
    Ok(list
        .into_iter()
        .find(|&listener| wanted.iter().all(|&(slot, value)| vm.strict_equals(vm.slot(listener, slot), value))))
}

/// `slots[PASSIVE]` is undefined if the program did not say.
pub(super) fn append(vm: &mut Vm, target: Ref, mut slots: [Value; 7]) -> JsResult<()> {
    let name = vm.to_text(slots[TYPE])?;
    if slots[PASSIVE].is_undefined() {
        slots[PASSIVE] = (SCROLLING_EVENTS.contains(&name.as_str()) && is_at_top(vm, target)).into();
    }
    dom::refuse_listener(vm, target, &name)?;
    crate::node::events::count_listeners(vm, target, slots[TYPE])?;
    crate::api::loading::note_listener(vm, target, &name, vm.to_boolean(slots[CAPTURE]))?;
    let listener =
        vm.new_record(intrinsics::OBJECT_PROTOTYPE, "EventListener", &[&slots[..], &[false.into()]].concat());
    edit_listeners(vm, target, |list| list.push(listener))
}

/// Whether it is the window, a document, or its root or body.
fn is_at_top(vm: &Vm, target: Ref) -> bool {
    let tops = dom::node::as_node(vm, target.into()).map(|node| {
        let document = dom::node::node_document(vm, node);
        [Some(document), dom::node::document_element(vm, document), dom::node::section(vm, document, "body")]
    });
    tops.map_or(target == intrinsics::GLOBAL, |tops| tops.contains(&Some(target)))
}

pub(crate) fn remove(vm: &mut Vm, target: Ref, listener: Ref) -> JsResult<()> {
    vm.set_slot(listener, REMOVED, true);
    edit_listeners(vm, target, |list| list.retain(|&other| other != listener))
}

/// What identifies a listener among the arguments of a call.
fn identify(vm: &mut Vm, call: &Call) -> JsResult<[(usize, Value); 4]> {
    crate::api::require_arguments(vm, call, "EventTarget", 2)?;
    let name = vm.to_string(call.argument(0)).map(|name| vm.string(name))?;
    if !call.argument(1).is_object() && !call.argument(1).is_nullish() {
        return Err(vm.type_error(
            "Failed to execute 'addEventListener' on 'EventTarget': parameter 2 is not of type 'Object'.",
        ));
    }
    let options = call.argument(2);
    let capture = if options.is_object() { flag(vm, options, "capture")? } else { vm.to_boolean(options) };
    Ok([(TYPE, name), (CALLBACK, call.argument(1)), (CAPTURE, capture.into()), (IS_HANDLER, false.into())])
}

fn add(vm: &mut Vm, call: &Call) -> JsResult {
    let (target, identity) = (this_target(vm, call)?, identify(vm, call)?);
    let (once, passive) = (flag(vm, call.argument(2), "once")?, member(vm, call.argument(2), "passive")?);
    let passive = if passive.is_undefined() { passive } else { vm.to_boolean(passive).into() };
    let signal = member(vm, call.argument(2), "signal")?;
    let signal = (!signal.is_undefined()).then(|| abort::require_signal(vm, signal)).transpose()?;
    let [name, callback, capture, is_handler] = identity.map(|(_, value)| value);
    if callback.is_object() && abort::throw_if_aborted(vm, signal).is_ok() && find(vm, target, &identity)?.is_none() {
        append(
            vm,
            target,
            [name, callback, capture, is_handler, once.into(), passive, signal.map(Value::Object).unwrap_or_default()],
        )?;
    }
    Ok(Value::Undefined)
}

fn remove_matching(vm: &mut Vm, call: &Call) -> JsResult {
    let (target, identity) = (this_target(vm, call)?, identify(vm, call)?);
    find(vm, target, &identity)?.map_or(Ok(()), |listener| remove(vm, target, listener)).map(|()| Value::Undefined)
}

fn dispatch_event(vm: &mut Vm, call: &Call) -> JsResult {
    let target = this_target(vm, call)?;
    let Some(fired) = vm.as_record(call.argument(0), event::CLASS) else {
        return Err(
            vm.type_error("Failed to execute 'dispatchEvent' on 'EventTarget': parameter 1 is not of type 'Event'.")
        );
    };
    for (slot, fault) in [(event::PATH, "is already being dispatched"), (event::IS_UNINITIALIZED, "is uninitialized")] {
        if is_set(vm, fired, slot) {
            let message = format!("Failed to execute 'dispatchEvent' on 'EventTarget': The event {fault}.");
            return Err(errors::dom_exception(vm, "InvalidStateError", &message));
        }
    }
    vm.set_slot(fired, event::IS_TRUSTED, false);
    Dispatch::new(vm, target, fired).run_now(vm).map(Value::Bool)
}
