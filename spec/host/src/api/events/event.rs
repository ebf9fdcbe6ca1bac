//! `Event` and its subclasses.
//!
//! <https://dom.spec.whatwg.org/#interface-event>

use loopcheck_script::{Attributes, Call, JsResult, NativeFn, OnWrite, Ref, Value, Vm};

use crate::api::{define_interface, define_slots, flag, illegal_invocation, is_set, member, prototype_for_new};

pub(crate) const CLASS: &str = "Event";

pub(crate) const TYPE: usize = 0;
pub(crate) const TARGET: usize = 1;
pub(crate) const CURRENT_TARGET: usize = 2;
pub(crate) const PHASE: usize = 3;
pub(crate) const BUBBLES: usize = 4;
pub(crate) const CANCELABLE: usize = 5;
pub(crate) const COMPOSED: usize = 6;
pub(crate) const IS_TRUSTED: usize = 7;
pub(crate) const CANCELED: usize = 8;
pub(crate) const STOPPED: usize = 9;
pub(crate) const STOPPED_IMMEDIATELY: usize = 10;
pub(crate) const IN_PASSIVE_LISTENER: usize = 11;
/// A subclass's own attributes start here.
pub(crate) const DETAILS: usize = 12;
const SLOTS: usize = 15;

/// Each subclass with its attributes, and those that the model lacks.
const SUBCLASSES: [(&str, &[&str], &str); 4] = [
    ("ErrorEvent", &["error", "message"], "filename lineno colno"),
    ("MessageEvent", &["data", "source", "origin"], "lastEventId ports initMessageEvent"),
    ("PromiseRejectionEvent", &["promise", "reason"], ""),
    ("CustomEvent", &["detail"], "initCustomEvent"),
];

pub(crate) fn install(vm: &mut Vm) {
    let event = define_interface(vm, "Event", None, |vm, call| construct(vm, call, &[]));
    let attributes = [
        ("type", TYPE),
        ("target", TARGET),
        ("currentTarget", CURRENT_TARGET),
        ("eventPhase", PHASE),
        ("bubbles", BUBBLES),
        ("cancelable", CANCELABLE),
        ("composed", COMPOSED),
        ("isTrusted", IS_TRUSTED),
        ("defaultPrevented", CANCELED),
    ];
    define_slots(vm, event, CLASS, &attributes);
    vm.define_methods(
        event,
        &[
            ("preventDefault", 0, |vm, call| with_event(vm, call, cancel)),
            ("stopPropagation", 0, |vm, call| with_event(vm, call, |vm, event| vm.set_slot(event, STOPPED, true))),
            ("stopImmediatePropagation", 0, |vm, call| {
                with_event(vm, call, |vm, event| {
                    [STOPPED, STOPPED_IMMEDIATELY].into_iter().for_each(|slot| vm.set_slot(event, slot, true))
                })
            }),
        ],
    );
    let class = crate::api::interface_object(vm, event);
    for (phase, name) in ["NONE", "CAPTURING_PHASE", "AT_TARGET", "BUBBLING_PHASE"].into_iter().enumerate() {
        [class, event].into_iter().for_each(|holder| vm.put(holder, name, phase, Attributes::CONSTANT));
    }
    vm.lacks(event, "event.", "timeStamp composedPath srcElement returnValue cancelBubble initEvent", OnWrite::Refuse);

    let constructors: [NativeFn; 4] = [
        |vm, call| construct(vm, call, SUBCLASSES[0].1),
        |vm, call| construct(vm, call, SUBCLASSES[1].1),
        |vm, call| construct(vm, call, SUBCLASSES[2].1),
        |vm, call| construct(vm, call, SUBCLASSES[3].1),
    ];
    for ((name, attributes, missing), construct) in SUBCLASSES.into_iter().zip(constructors) {
        let prototype = define_interface(vm, name, Some(event), construct);
        define_slots(vm, prototype, CLASS, &attributes.iter().copied().zip(DETAILS..).collect::<Vec<_>>());
        vm.lacks(prototype, "event.", missing, OnWrite::Refuse);
    }
}

fn new_event(vm: &mut Vm, prototype: Ref, name: Value, details: &[Value]) -> Ref {
    let mut slots = [Value::Bool(false); SLOTS];
    slots[..BUBBLES].copy_from_slice(&[name, Value::Null, Value::Null, 0.into()]);
    slots[DETAILS..DETAILS + details.len()].copy_from_slice(details);
    vm.new_record(prototype, CLASS, &slots)
}

/// An event that the browser fires.
pub(crate) fn trusted(vm: &mut Vm, prototype: Ref, name: &str, is_cancelable: bool, details: &[Value]) -> Ref {
    let name = vm.string(name);
    let event = new_event(vm, prototype, name, details);
    vm.set_slot(event, IS_TRUSTED, true);
    vm.set_slot(event, CANCELABLE, is_cancelable);
    event
}

fn construct(vm: &mut Vm, call: &Call, attributes: &[&str]) -> JsResult {
    let prototype = prototype_for_new(vm, call)?;
    if call.arguments.is_empty() {
        return Err(vm.type_error("Failed to construct 'Event': 1 argument required, but only 0 present."));
    }
    let name = vm.to_string(call.argument(0)).map(|name| vm.string(name))?;
    let event = new_event(vm, prototype, name, &[]);
    for (name, slot) in [("bubbles", BUBBLES), ("cancelable", CANCELABLE), ("composed", COMPOSED)] {
        flag(vm, call.argument(1), name).map(|value| vm.set_slot(event, slot, value))?;
    }
    for (&name, slot) in attributes.iter().zip(DETAILS..) {
        let value = match (member(vm, call.argument(1), name)?, name) {
            (Value::Undefined, "message" | "origin") => vm.string(""),
            (Value::Undefined, "data" | "source" | "detail") => Value::Null,
            (value, _) => value,
        };
        vm.set_slot(event, slot, value);
    }
    Ok(event.into())
}

fn with_event(vm: &mut Vm, call: &Call, effect: fn(&mut Vm, Ref)) -> JsResult {
    let event = vm.as_record(call.this, CLASS).ok_or_else(|| illegal_invocation(vm))?;
    effect(vm, event);
    Ok(Value::Undefined)
}

/// "Set the canceled flag".
pub(crate) fn cancel(vm: &mut Vm, event: Ref) {
    if is_set(vm, event, CANCELABLE) && !is_set(vm, event, IN_PASSIVE_LISTENER) {
        vm.set_slot(event, CANCELED, true);
    }
}
