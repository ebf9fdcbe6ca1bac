//! `EventTarget`: its list of listeners, and the `on…` handlers that take a place in it.
//!
//! <https://dom.spec.whatwg.org/#interface-eventtarget>

use loopcheck_script::{Call, JsResult, NativeFn, Ref, Value, Vm, intrinsics};

use crate::api::dispatch::Dispatch;
use crate::api::messaging::ports;
use crate::api::{
    abort, browser, define_interface, errors, event, flag, illegal_invocation, intrinsic, is_set, keep,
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

/// A real window fires these by itself, so a listener that was never called would give a wrong outcome.
const PAGE_EVENTS: [&str; 5] = ["load", "DOMContentLoaded", "pageshow", "pagereveal", "readystatechange"];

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
    browser(vm).target_classes.push(class);
}

/// Defines an interface that inherits from `EventTarget`, and whose name is the class of its records.
pub(crate) fn define_target(vm: &mut Vm, name: &'static str, construct: NativeFn) -> Ref {
    admit(vm, name);
    define_interface(vm, name, Some(prototype_of(vm, "EventTarget")), construct)
}

fn this_target(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    match call.this {
        Value::Undefined | Value::Null | Value::Object(intrinsics::GLOBAL) => Ok(intrinsics::GLOBAL),
        Value::Object(target)
            if vm.record_class(target).is_some_and(|class| browser(vm).target_classes.contains(&class)) =>
        {
            Ok(target)
        }
        _ => Err(illegal_invocation(vm)),
    }
}

fn holder(vm: &Vm, target: Ref) -> Ref {
    if target == intrinsics::GLOBAL { intrinsic(vm, WINDOW_TARGET) } else { target }
}

pub(crate) fn listeners(vm: &mut Vm, target: Ref) -> JsResult<Vec<Ref>> {
    match vm.slot(holder(vm, target), LISTENERS) {
        Value::Undefined => Ok(Vec::new()),
        list => Ok(vm
            .list_from_array_like(list)?
            .into_iter()
            .filter_map(Value::as_object)
            .filter(|&listener| !is_removed(vm, listener))
            .collect()),
    }
}

pub(crate) fn is_removed(vm: &Vm, listener: Ref) -> bool {
    is_set(vm, listener, REMOVED) || abort::has_run_its_steps(vm, vm.slot(listener, SIGNAL))
}

fn edit_listeners(vm: &mut Vm, target: Ref, edit: impl FnOnce(&mut Vec<Ref>)) -> JsResult<()> {
    let mut list = listeners(vm, target)?;
    edit(&mut list);
    let list = if list.is_empty() {
        Value::Undefined
    } else {
        vm.new_array(list.into_iter().map(Value::Object).collect()).into()
    };
    vm.set_slot(holder(vm, target), LISTENERS, list);
    Ok(())
}

/// The listener whose slots have these values.
fn find(vm: &mut Vm, target: Ref, wanted: &[(usize, Value)]) -> JsResult<Option<Ref>> {
    let list = listeners(vm, target)?;
    Ok(list
        .into_iter()
        .find(|&listener| wanted.iter().all(|&(slot, value)| vm.strict_equals(vm.slot(listener, slot), value))))
}

fn append(vm: &mut Vm, target: Ref, slots: [Value; 7]) -> JsResult<()> {
    let name = vm.to_text(slots[TYPE])?;
    if target == intrinsics::GLOBAL && PAGE_EVENTS.contains(&name.as_str()) {
        return Err(vm.unsupported(format!("the `{name}` event")));
    }
    let listener =
        vm.new_record(intrinsics::OBJECT_PROTOTYPE, "EventListener", &[&slots[..], &[false.into()]].concat());
    edit_listeners(vm, target, |list| list.push(listener))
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
    let (once, passive) = (flag(vm, call.argument(2), "once")?, flag(vm, call.argument(2), "passive")?);
    let signal = abort::signal_option(vm, call.argument(2))?;
    let [name, callback, capture, is_handler] = identity.map(|(_, value)| value);
    if callback.is_object() && abort::throw_if_aborted(vm, signal).is_ok() && find(vm, target, &identity)?.is_none() {
        append(
            vm,
            target,
            [
                name,
                callback,
                capture,
                is_handler,
                once.into(),
                passive.into(),
                signal.map(Value::Object).unwrap_or_default(),
            ],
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
    if is_set(vm, fired, event::PHASE) {
        let message = "Failed to execute 'dispatchEvent' on 'EventTarget': The event is already being dispatched.";
        return Err(errors::dom_exception(vm, "InvalidStateError", message));
    }
    vm.set_slot(fired, event::IS_TRUSTED, false);
    Dispatch::new(vm, target, fired).run_now(vm).map(Value::Bool)
}

/// Defines `on` + `name`, by `handler-position`.
pub(crate) fn define_handler(vm: &mut Vm, holder: Ref, name: &str) {
    fn current(vm: &mut Vm, call: &Call) -> JsResult<(Ref, Value, Option<Ref>)> {
        let (target, [name]) = (this_target(vm, call)?, vm.captured(call));
        Ok((target, name, find(vm, target, &[(TYPE, name), (IS_HANDLER, true.into())])?))
    }
    let get: NativeFn = |vm, call| {
        current(vm, call).map(|(.., listener)| listener.map_or(Value::Null, |listener| vm.slot(listener, CALLBACK)))
    };
    let set: NativeFn = |vm, call| {
        let ((target, name, listener), handler) = (current(vm, call)?, call.argument(0));
        match (listener, handler.is_object()) {
            (Some(listener), true) => vm.set_slot(listener, CALLBACK, handler),
            (Some(listener), false) => remove(vm, target, listener)?,
            (None, true) => append(
                vm,
                target,
                [name, handler, false.into(), true.into(), false.into(), false.into(), Value::Undefined],
            )?,
            (None, false) => {}
        }
        if vm.record_class(target) == Some(ports::PORT) && vm.to_text(name)? == "message" {
            ports::start(vm, target);
        }
        Ok(Value::Undefined)
    };
    let captured = vm.string(name);
    vm.define_accessor(holder, format!("on{name}").as_str(), get, Some(set), &[captured]);
}
