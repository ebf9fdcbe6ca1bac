//! `TaskController` and `TaskSignal`: an abort signal that has a priority too.
//!
//! <https://wicg.github.io/scheduling-apis/#sec-controlling-tasks>

use loopcheck_event_loop::Priority;
use loopcheck_host::work::object;
use loopcheck_script::intrinsics::OBJECT_PROTOTYPE;
use loopcheck_script::{Call, JsResult, Ref, Value, Vm};

use crate::events::dispatch::Dispatch;
use crate::events::handlers::define_handler;
use crate::events::{abort, event, exception};
use crate::idl::{
    define_interface, illegal_constructor, illegal_invocation, interface_object, is_set, member, prototype_for_new,
    prototype_of,
};

const NAMES: [(Priority, &str); 3] = [
    (Priority::Background, "background"),
    (Priority::UserVisible, "user-visible"),
    (Priority::UserBlocking, "user-blocking"),
];

/// The slots that an `AbortSignal` lacks.
const PRIORITY: usize = 0;
const IS_CHANGING: usize = 1;
/// The controller's signal whose priority it follows, which may be itself; or undefined if its priority is fixed.
const ORIGIN: usize = 2;
const FOLLOWERS: usize = 3;

pub(super) fn install(vm: &mut Vm) {
    let controller = define_interface(vm, "TaskController", Some(prototype_of(vm, "AbortController")), |vm, call| {
        let (prototype, priority) = (prototype_for_new(vm, call)?, priority_option(vm, call.argument(0))?);
        let signal = abort::new_signal(vm);
        extend(vm, signal, priority.unwrap_or(Priority::UserVisible), signal.into());
        Ok(vm.new_record(prototype, "AbortController", &[signal.into()]).into())
    });
    vm.define_method(controller, "setPriority", 1, |vm, call| {
        let signal = vm.as_record(call.this, "AbortController").map(|controller| object(vm.slot(controller, 0)));
        let signal = signal.filter(|&signal| is_task_signal(vm, signal)).ok_or_else(|| illegal_invocation(vm))?;
        let priority = parse(vm, call.argument(0))?;
        change(vm, signal, priority).map(|()| Value::Undefined)
    });

    let signal = define_interface(vm, "TaskSignal", Some(prototype_of(vm, "AbortSignal")), illegal_constructor);
    let get = |vm: &mut Vm, call: &Call| {
        let slots = call.this.as_object().and_then(|signal| slots_of(vm, signal));
        slots.map(|slots| vm.slot(slots, PRIORITY)).ok_or_else(|| illegal_invocation(vm))
    };
    vm.define_accessor(signal, "priority", get, None, &[]);
    define_handler(vm, signal, "prioritychange");
    vm.define_method(interface_object(vm, signal), "any", 1, any);
}

fn slots_of(vm: &Vm, signal: Ref) -> Option<Ref> {
    vm.slot(vm.as_record(signal.into(), abort::SIGNAL)?, abort::EXTENSION).as_object()
}

pub(super) fn is_task_signal(vm: &Vm, signal: Ref) -> bool {
    slots_of(vm, signal).is_some()
}

fn extend(vm: &mut Vm, signal: Ref, priority: Priority, origin: Value) {
    let slots = [name_of(vm, priority), false.into(), origin, vm.new_array(Vec::new()).into()];
    let slots = vm.new_record(OBJECT_PROTOTYPE, "TaskSignal", &slots);
    vm.inherit(signal, prototype_of(vm, "TaskSignal"));
    vm.set_slot(signal, abort::EXTENSION, slots);
}

pub(super) fn name_of(vm: &mut Vm, priority: Priority) -> Value {
    vm.string(NAMES[priority as usize].1)
}

fn parse(vm: &mut Vm, value: Value) -> JsResult<Priority> {
    let text = vm.to_text(value)?;
    let found = NAMES.into_iter().find(|(_, name)| *name == text).map(|(priority, _)| priority);
    found.ok_or_else(|| {
        vm.type_error(format!("The provided value '{text}' is not a valid enum value of type TaskPriority."))
    })
}

pub(super) fn priority_option(vm: &mut Vm, options: Value) -> JsResult<Option<Priority>> {
    let priority = member(vm, options, "priority")?;
    (!priority.is_undefined()).then(|| parse(vm, priority)).transpose()
}

/// The priority of a `TaskSignal`, or the one that has this name.
pub(super) fn priority_of(vm: &mut Vm, source: Value) -> JsResult<Priority> {
    let name = source.as_object().and_then(|signal| slots_of(vm, signal)).map_or(source, |it| vm.slot(it, PRIORITY));
    parse(vm, name)
}

fn any(vm: &mut Vm, call: &Call) -> JsResult {
    let signal = object(abort::any(vm, call)?);
    let source = member(vm, call.argument(1), "priority")?;
    let priority = if source.is_undefined() { Priority::UserVisible } else { priority_of(vm, source)? };
    let origin = source.as_object().and_then(|it| slots_of(vm, it)).map(|it| vm.slot(it, ORIGIN)).unwrap_or_default();
    extend(vm, signal, priority, origin);
    if let Some(slots) = origin.as_object().and_then(|origin| slots_of(vm, origin)) {
        let mut followers = vm.list_from_array_like(vm.slot(slots, FOLLOWERS))?;
        followers.push(signal.into());
        let followers = vm.new_array(followers);
        vm.set_slot(slots, FOLLOWERS, followers);
    }
    Ok(signal.into())
}

/// "Signal priority change".
fn change(vm: &mut Vm, signal: Ref, priority: Priority) -> JsResult<()> {
    let slots = slots_of(vm, signal).expect("it is a task signal");
    if is_set(vm, slots, IS_CHANGING) {
        let fault = "Cannot change priority when a prioritychange event is in progress.";
        return Err(exception::dom_exception(vm, "NotAllowedError", fault));
    } else if priority_of(vm, signal.into())? == priority {
        return Ok(());
    }
    let (previous, name) = (vm.slot(slots, PRIORITY), name_of(vm, priority));
    vm.set_slot(slots, IS_CHANGING, true);
    vm.set_slot(slots, PRIORITY, name);
    super::follow(vm, signal, priority);
    let fired = event::trusted(vm, "TaskPriorityChangeEvent", "prioritychange", &[("previousPriority", previous)]);
    Dispatch::new(vm, signal, fired).run_now(vm)?;
    for follower in vm.list_from_array_like(vm.slot(slots, FOLLOWERS))? {
        change(vm, object(follower), priority)?;
    }
    vm.set_slot(slots, IS_CHANGING, false);
    Ok(())
}
