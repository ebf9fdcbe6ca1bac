//! `EventTarget`.
//!
//! <https://dom.spec.whatwg.org/#interface-eventtarget>

use loopcheck_host::{host_of, settings_of};
use loopcheck_script::{Call, JsResult, NativeFn, Ref, Value, Vm, intrinsics};

use super::hooks::{Targets, Tree};
pub use super::listeners::{CALLBACK, CAPTURE, IS_HANDLER, ONCE, PASSIVE, TYPE, is_removed};
use super::listeners::{Identity, List};
use crate::events::dispatch::Dispatch;
use crate::events::{abort, event, exception};
use crate::idl::{
    define_interface, flag, illegal_invocation, intrinsic, is_set, keep, member, prototype_for_new, prototype_of,
};

/// Their listeners at the top of the page are passive by default.
const SCROLLING_EVENTS: [&str; 4] = ["touchstart", "touchmove", "wheel", "mousewheel"];

/// The record that stands in for the global object as an event target, since that has no slots.
const WINDOW_TARGET: &str = "global target";

/// The class of a target outside the document whose events go on to another. Its second slot holds that, or null.
pub(crate) const WITH_PARENT: &str = "EventTarget with a parent";

pub(super) fn fixed_parent(vm: &Vm, target: Ref) -> Option<Ref> {
    vm.slot(vm.as_record(target.into(), WITH_PARENT)?, 1).as_object()
}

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
    admit(vm, WITH_PARENT);
}

/// Makes the records of a class event targets. Their first slot must start undefined, and is left to their [`List`].
pub(crate) fn admit(vm: &mut Vm, class: &'static str) {
    host_of(vm).settings_mut::<Targets>().classes.push(class);
}

/// Defines an interface that inherits from `EventTarget`, and whose name is the class of its records.
pub fn define_target(vm: &mut Vm, name: &'static str, construct: NativeFn) -> Ref {
    admit(vm, name);
    define_interface(vm, name, Some(prototype_of(vm, "EventTarget")), construct)
}

pub fn as_target(vm: &mut Vm, value: Value) -> Option<Ref> {
    value.as_object().filter(|&object| {
        object == intrinsics::GLOBAL
            || vm
                .record_class(object)
                .is_some_and(|class| host_of(vm).settings::<Targets>().is_some_and(|it| it.classes.contains(&class)))
    })
}

pub(super) fn this_target(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    if call.this.is_nullish() {
        return Ok(intrinsics::GLOBAL);
    }
    as_target(vm, call.this).ok_or_else(|| illegal_invocation(vm))
}

pub(super) fn list(vm: &Vm, target: Ref) -> List {
    List(if target == intrinsics::GLOBAL { intrinsic(vm, WINDOW_TARGET) } else { target })
}

pub fn listeners(vm: &Vm, target: Ref) -> Vec<Ref> {
    list(vm, target).all(vm)
}

/// The listeners for one type of event that were added after `known`, which is one of them. The newest is first.
pub fn listeners_after(vm: &mut Vm, target: Ref, name: Value, known: Option<Ref>) -> JsResult<Vec<Ref>> {
    let Value::String(name) = name else { return Ok(Vec::new()) };
    let name = vm.text(name).clone();
    list(vm, target).newer_than(vm, &name, known)
}

pub fn listeners_for(vm: &mut Vm, target: Ref, name: Value) -> JsResult<Vec<Ref>> {
    listeners_after(vm, target, name, None).map(|newest_first| newest_first.into_iter().rev().collect())
}

/// Whether the target itself has a listener or a handler for this type of event.
pub(crate) fn listens_for(vm: &mut Vm, target: Ref, name: &str) -> JsResult<bool> {
    let name = vm.string(name);
    listeners_for(vm, target, name).map(|list| !list.is_empty())
}

/// `slots[PASSIVE]` is undefined if the program did not say.
pub(super) fn append(vm: &mut Vm, target: Ref, mut slots: [Value; 7]) -> JsResult<()> {
    let name = vm.to_text(slots[TYPE])?;
    if slots[PASSIVE].is_undefined() {
        slots[PASSIVE] =
            (SCROLLING_EVENTS.contains(&name.as_str()) && (settings_of::<Tree>(vm).is_at_top)(vm, target)).into();
    }
    let captures = vm.to_boolean(slots[CAPTURE]);
    let hooks = host_of(vm).settings::<Targets>().map(|it| it.before_listener.clone());
    hooks.into_iter().flatten().try_for_each(|hook| hook(vm, target, &name, captures))?;
    note_use(vm, target, slots[TYPE], (true, "adds one"));
    list(vm, target).append(vm, slots)
}

/// For the report of a race between an event and its listener.
pub(super) fn note_use(vm: &mut Vm, target: Ref, name: Value, (writes, deed): (bool, &str)) {
    vm.note_use(|vm| {
        let (name, deed, at) = (vm.describe(name), deed.into(), vm.site());
        loopcheck_script::Usage { holder: Some(target), noun: "the listeners for", name, writes, deed, at }
    });
}

pub(crate) fn remove(vm: &mut Vm, target: Ref, listener: Ref) -> JsResult<()> {
    note_use(vm, target, vm.slot(listener, TYPE), (true, "removes one"));
    list(vm, target).remove(vm, listener)
}

/// What identifies a listener among the arguments of a call. It is `None` if the callback is null.
fn identify(vm: &mut Vm, call: &Call) -> JsResult<Option<Identity>> {
    crate::idl::require_arguments(vm, call, "EventTarget", 2)?;
    let name = vm.to_string(call.argument(0))?;
    if !call.argument(1).is_object() && !call.argument(1).is_nullish() {
        return Err(vm.type_error(
            "Failed to execute 'addEventListener' on 'EventTarget': parameter 2 is not of type 'Object'.",
        ));
    }
    let options = call.argument(2);
    let capture = if options.is_object() { flag(vm, options, "capture")? } else { vm.to_boolean(options) };
    Ok(call.argument(1).as_object().map(|callback| Identity { name, callback: Some((callback, capture)) }))
}

fn add(vm: &mut Vm, call: &Call) -> JsResult {
    let (target, identity) = (this_target(vm, call)?, identify(vm, call)?);
    let (once, passive) = (flag(vm, call.argument(2), "once")?, member(vm, call.argument(2), "passive")?);
    let passive = if passive.is_undefined() { passive } else { vm.to_boolean(passive).into() };
    let signal = member(vm, call.argument(2), "signal")?;
    let signal = (!signal.is_undefined()).then(|| abort::require_signal(vm, signal)).transpose()?;
    if let Some(identity @ Identity { name, callback: Some((callback, capture)) }) = &identity
        && abort::throw_if_aborted(vm, signal).is_ok()
        && list(vm, target).find(vm, identity)?.is_none()
    {
        let (name, signal) = (vm.string(name.clone()), signal.map(Value::Object).unwrap_or_default());
        append(vm, target, [name, (*callback).into(), (*capture).into(), false.into(), once.into(), passive, signal])?;
    }
    Ok(Value::Undefined)
}

fn remove_matching(vm: &mut Vm, call: &Call) -> JsResult {
    let (target, identity) = (this_target(vm, call)?, identify(vm, call)?);
    let found = identity.map_or(Ok(None), |identity| list(vm, target).find(vm, &identity))?;
    found.map_or(Ok(()), |listener| remove(vm, target, listener)).map(|()| Value::Undefined)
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
            return Err(exception::dom_exception(vm, "InvalidStateError", &message));
        }
    }
    vm.set_slot(fired, event::IS_TRUSTED, false);
    Dispatch::new(vm, target, fired).run_now(vm).map(Value::Bool)
}
