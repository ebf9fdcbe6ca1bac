//! `Event`, and the interfaces that the table of its subclasses describes.
//!
//! <https://dom.spec.whatwg.org/#interface-event>

use std::sync::LazyLock;

use loopcheck_host::settings_of;
use loopcheck_script::{Attributes, Call, Descriptor, JsResult, NativeFn, OnWrite, Ref, Value, Vm, names};

use super::classes::{self, CLASSES, Class, Kind};
use super::hooks::Dialect;
use crate::events::exception;
use crate::idl::{
    define_interface, define_slots, flag, illegal_invocation, interface_object, intrinsic, is_set, keep, member,
    prototype_for_new, prototype_of, require_arguments,
};

/// The class of every event's record.
pub(crate) const CLASS: &str = "Event";

pub const TYPE: usize = 0;
pub(crate) const TARGET: usize = 1;
pub const CURRENT_TARGET: usize = 2;
pub(crate) const PHASE: usize = 3;
pub(crate) const BUBBLES: usize = 4;
pub(crate) const CANCELABLE: usize = 5;
pub(crate) const COMPOSED: usize = 6;
pub(crate) const IS_TRUSTED: usize = 7;
pub(crate) const CANCELED: usize = 8;
pub(crate) const STOPPED: usize = 9;
pub(crate) const STOPPED_IMMEDIATELY: usize = 10;
pub(crate) const IN_PASSIVE_LISTENER: usize = 11;
/// An array of targets while it is being dispatched, and otherwise false.
pub(crate) const PATH: usize = 12;
pub(crate) const IS_UNINITIALIZED: usize = 13;
const TIME_STAMP: usize = 14;
/// Its row in the table of classes.
const INTERFACE: usize = 15;
/// A listener has thrown while a task dispatched it.
pub(crate) const HAS_THROWN: usize = 16;
/// A subclass's members start here.
const MEMBERS: usize = 17;

const FLAGS: [(&str, usize); 3] = [("bubbles", BUBBLES), ("cancelable", CANCELABLE), ("composed", COMPOSED)];
const IS_TRUSTED_GETTER: &str = "get isTrusted";

pub(crate) fn install(vm: &mut Vm) {
    (0..CLASSES.len()).for_each(|index| define_class(vm, index));
    for (class, constants) in classes::CONSTANTS {
        let prototype = prototype_of(vm, class);
        for holder in [interface_object(vm, prototype), prototype] {
            for (number, name) in constants.split(' ').enumerate() {
                vm.put(holder, name, number, Attributes { enumerable: true, ..Attributes::CONSTANT });
            }
        }
    }
    for class in ["KeyboardEvent", "MouseEvent"] {
        vm.define_method(prototype_of(vm, class), "getModifierState", 1, modifier_state);
    }

    // Only an edit of a `contenteditable` element has any.
    vm.define_method(prototype_of(vm, "InputEvent"), "getTargetRanges", 0, |vm, call| {
        match this_event(vm, call).map(|event| is_set(vm, event, IS_TRUSTED))? {
            true => Err(vm.unsupported("`event.getTargetRanges` for the user's edit")),
            false => Ok(vm.new_array(Vec::new()).into()),
        }
    });

    let event = prototype_of(vm, "Event");
    let attributes = [("type", TYPE), ("target", TARGET), ("currentTarget", CURRENT_TARGET), ("eventPhase", PHASE)];
    define_slots(vm, event, CLASS, &[&attributes[..], &FLAGS, &[("defaultPrevented", CANCELED)]].concat());
    let is_trusted: NativeFn = |vm, call| this_event(vm, call).map(|event| vm.slot(event, IS_TRUSTED));
    if settings_of::<Dialect>(vm).inherits_is_trusted {
        vm.define_accessor(event, "isTrusted", is_trusted, None, &[]);
    }
    let getter = vm.new_function(IS_TRUSTED_GETTER, 0, is_trusted, &[]);
    keep(vm, IS_TRUSTED_GETTER, getter);
    vm.define_methods(
        event,
        &[
            ("preventDefault", 0, |vm, call| with_event(vm, call, cancel)),
            ("stopPropagation", 0, |vm, call| with_event(vm, call, stop)),
            ("stopImmediatePropagation", 0, |vm, call| {
                with_event(vm, call, |vm, event| {
                    [STOPPED, STOPPED_IMMEDIATELY].into_iter().for_each(|slot| vm.set_slot(event, slot, true))
                })
            }),
            ("composedPath", 0, |vm, call| {
                let path = this_event(vm, call).and_then(|event| super::path::shown(vm, event))?;
                Ok(vm.new_array(path.into_iter().map(Value::Object).collect()).into())
            }),
        ],
    );
    let accessors: [(&str, NativeFn, Option<NativeFn>); 4] = [
        ("timeStamp", time_stamp, None),
        ("srcElement", |vm, call| this_event(vm, call).map(|event| vm.slot(event, TARGET)), None),
        (
            "returnValue",
            |vm, call| this_event(vm, call).map(|event| (!is_set(vm, event, CANCELED)).into()),
            Some(|vm, call| with_event(vm, call, if vm.to_boolean(call.argument(0)) { |_, _| () } else { cancel })),
        ),
        (
            "cancelBubble",
            |vm, call| this_event(vm, call).map(|event| vm.slot(event, STOPPED)),
            Some(|vm, call| with_event(vm, call, if vm.to_boolean(call.argument(0)) { stop } else { |_, _| () })),
        ),
    ];
    accessors.into_iter().for_each(|(name, get, set)| vm.define_accessor(event, name, get, set, &[]));
}

fn define_class(vm: &mut Vm, index: usize) {
    let class = &CLASSES[index];
    let prototype = define_interface(vm, class.name, class.parent.map(|parent| prototype_of(vm, parent)), construct);
    let members = class.all_members();
    let required = 1 + usize::from(members.iter().any(|(_, kind)| kind.is_required()));
    vm.put(interface_object(vm, prototype), names::LENGTH, required, Attributes::READ_ONLY);

    let slots = members.iter().zip(MEMBERS..).skip(members.len() - class.members.len());
    let own: Vec<_> = slots.filter(|((_, kind), _)| *kind != Kind::Modifier).map(|(it, slot)| (it.0, slot)).collect();
    let aliases = class.aliases.iter().filter_map(|&(alias, name)| Some((alias, slot_of(class, name)?)));
    for (name, slot) in own.iter().copied().chain(aliases) {
        vm.define_accessor(prototype, name, get_member, None, &[index.into(), slot.into()]);
    }
    vm.show_slots(prototype, CLASS, &own);
    if class.legacy_init.is_some() {
        let name = format!("init{}", class.name);
        let method = vm.new_function(&name, 1, legacy_init, &[index.into()]);
        vm.put(prototype, name.as_str(), method, Attributes::HIDDEN);
    }
    if class.name == "MouseEvent" {
        for (name, is_origin) in [("fromElement", true), ("toElement", false)] {
            vm.define_accessor(prototype, name, end_of_move, None, &[is_origin.into()]);
        }
    }
    vm.lacks(prototype, "event.", class.missing, OnWrite::Refuse);
}

/// Chromium's names for the element that the pointer comes from, and the one that it goes to.
fn end_of_move(vm: &mut Vm, call: &Call) -> JsResult {
    let Some(event) = vm.as_record(call.this, CLASS) else { return Err(vm.type_error("Illegal invocation")) };
    let leaves = ["mouseout", "mouseleave"].iter().any(|name| has_type(vm, event, name));
    Ok(match vm.captured::<1>(call) {
        _ if is_a(vm, event, "PointerEvent") => Value::Null,
        [is_origin] if is_origin == leaves.into() => vm.slot(event, TARGET),
        _ => detail(vm, event, "relatedTarget"),
    })
}

fn class_at(vm: &Vm, index: Value) -> &'static Class {
    &CLASSES[vm.as_number(index).expect("a row of the table") as usize]
}

fn slot_of(class: &'static Class, name: &str) -> Option<usize> {
    let of_class = || class.all_members().iter().position(|&(member, _)| member == name).map(|place| MEMBERS + place);
    FLAGS.iter().find(|&&(flag, _)| flag == name).map(|&(_, slot)| slot).or_else(of_class)
}

/// Whether the event implements this interface.
pub(crate) fn is_a(vm: &Vm, event: Ref, interface: &str) -> bool {
    class_at(vm, vm.slot(event, INTERFACE)).lineage().any(|class| class.name == interface)
}

pub(crate) fn has_type(vm: &Vm, event: Ref, name: &str) -> bool {
    matches!(vm.slot(event, TYPE), Value::String(text) if *vm.text(text) == name)
}

/// The value of a member, or undefined if the event's class has none of that name.
pub fn detail(vm: &Vm, event: Ref, name: &str) -> Value {
    slot_of(class_at(vm, vm.slot(event, INTERFACE)), name).map_or(Value::Undefined, |slot| vm.slot(event, slot))
}

/// The slot of `relatedTarget` in each class that has one.
fn related_slot(vm: &Vm, event: Ref) -> Option<usize> {
    static SLOTS: LazyLock<Vec<Option<usize>>> =
        LazyLock::new(|| CLASSES.iter().map(|class| slot_of(class, "relatedTarget")).collect());
    SLOTS[vm.as_number(vm.slot(event, INTERFACE))? as usize]
}

pub(super) fn related_target(vm: &Vm, event: Ref) -> Option<Ref> {
    vm.slot(event, related_slot(vm, event)?).as_object()
}

pub(super) fn set_targets(vm: &mut Vm, event: Ref, [target, related]: [Option<Ref>; 2]) {
    for (slot, value) in [(Some(TARGET), target), (related_slot(vm, event), related)] {
        slot.into_iter().for_each(|slot| vm.set_slot(event, slot, value.map_or(Value::Null, Value::Object)));
    }
}

fn new_event(vm: &mut Vm, prototype: Ref, index: usize, name: Value) -> Ref {
    let mut slots = vec![Value::Bool(false); MEMBERS];
    slots[..BUBBLES].copy_from_slice(&[name, Value::Null, Value::Null, 0.into()]);
    slots[TIME_STAMP] = loopcheck_host::clock::event_time(vm);
    slots[INTERFACE] = index.into();
    slots.extend(CLASSES[index].all_members().into_iter().map(|(_, kind)| kind.default(vm)));
    let event = vm.new_record(prototype, CLASS, &slots);
    if !settings_of::<Dialect>(vm).inherits_is_trusted {
        let get = Some(intrinsic(vm, IS_TRUSTED_GETTER).into());
        let unforgeable = Descriptor { get, enumerable: Some(true), ..Descriptor::default() };
        vm.define_property_or_throw(event, "isTrusted", unforgeable).expect("the event is new");
    }
    event
}

/// An event that the browser fires. `details` names members of the interface, and `bubbles`, `cancelable` or
/// `composed`. The rest have their defaults.
pub fn trusted(vm: &mut Vm, interface: &str, name: &str, details: &[(&str, Value)]) -> Ref {
    let (index, name) = (classes::index_of(interface), vm.string(name));
    let event = new_event(vm, prototype_of(vm, interface), index, name);
    vm.set_slot(event, IS_TRUSTED, true);
    for &(member, value) in details {
        vm.set_slot(event, slot_of(&CLASSES[index], member).expect("a member of the interface"), value);
    }
    event
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let prototype = prototype_for_new(vm, call)?;
    let own = vm.peek_property(call.callee, names::PROTOTYPE);
    let index = CLASSES.iter().position(|class| own == Some(prototype_of(vm, class.name).into()));
    let (index, init) = (index.expect("an interface's prototype is constant"), call.argument(1));
    let class = &CLASSES[index];
    let fault = |vm: &mut Vm, fault: &str| Err(vm.type_error(format!("Failed to construct '{}': {fault}", class.name)));
    if call.arguments.is_empty() {
        return fault(vm, "1 argument required, but only 0 present.");
    }
    let name = vm.to_string(call.argument(0)).map(|name| vm.string(name))?;
    if !init.is_object() && !init.is_nullish() {
        return fault(vm, &format!("The provided value is not of type '{}Init'.", class.name));
    }
    let event = new_event(vm, prototype, index, name);
    for (name, slot) in FLAGS {
        flag(vm, init, name).map(|value| vm.set_slot(event, slot, value))?;
    }
    for ((name, kind), slot) in class.all_members().into_iter().zip(MEMBERS..) {
        let value = member(vm, init, name).and_then(|value| kind.convert(vm, name, value))?;
        vm.set_slot(event, slot, value);
    }
    Ok(event.into())
}

/// `document.createEvent`. <https://dom.spec.whatwg.org/#dom-document-createevent>
pub(crate) fn create(vm: &mut Vm, call: &Call) -> JsResult {
    const MADE: &str = "CompositionEvent CustomEvent DragEvent Event FocusEvent HashChangeEvent KeyboardEvent MessageEvent MouseEvent \
        StorageEvent UIEvent";
    const MISSING: &str = "beforeunloadevent devicemotionevent deviceorientationevent textevent touchevent";
    require_arguments(vm, call, "Document", 1)?;
    let given = vm.to_text(call.argument(0))?;
    let lower = given.to_ascii_lowercase();
    let wanted = match lower.as_str() {
        "events" | "htmlevents" | "svgevents" => "event",
        "mouseevents" => "mouseevent",
        "uievents" => "uievent",
        other => other,
    };
    let Some(interface) = MADE.split(' ').find(|name| name.eq_ignore_ascii_case(wanted)) else {
        if MISSING.split(' ').any(|name| name == wanted) {
            return Err(vm.unsupported(format!("`document.createEvent(\"{given}\")`")));
        }
        let message =
            format!("Failed to execute 'createEvent' on 'Document': The provided event type ('{given}') is invalid.");
        return Err(exception::dom_exception(vm, "NotSupportedError", &message));
    };
    let name = vm.string("");
    let event = new_event(vm, prototype_of(vm, interface), classes::index_of(interface), name);
    vm.set_slot(event, IS_UNINITIALIZED, true);
    Ok(event.into())
}

fn this_event(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    vm.as_record(call.this, CLASS).ok_or_else(|| illegal_invocation(vm))
}

/// The receiver, which must be of the class that the function captured first.
fn this_of_class(vm: &mut Vm, call: &Call) -> JsResult<(Ref, &'static Class)> {
    let (event, class) = (this_event(vm, call)?, class_at(vm, vm.captured::<1>(call)[0]));
    if is_a(vm, event, class.name) { Ok((event, class)) } else { Err(illegal_invocation(vm)) }
}

fn get_member(vm: &mut Vm, call: &Call) -> JsResult {
    let ((event, class), [_, slot]) = (this_of_class(vm, call)?, vm.captured(call));
    let slot = vm.to_length(slot)? as usize;
    let value = vm.slot(event, slot);
    match class.all_members()[slot - MEMBERS] {
        (_, Kind::Ports) => {
            let ports = value.as_object().unwrap_or_else(|| vm.new_array(Vec::new()));
            vm.set_slot(event, slot, ports);
            freeze(vm, ports).map(|()| ports.into())
        }
        ("which", _) if value == 0.into() && is_a(vm, event, "KeyboardEvent") => Ok(detail(vm, event, "keyCode")),
        ("which", _) if value == 0.into() && is_a(vm, event, "MouseEvent") => {
            vm.to_number(detail(vm, event, "button")).map(|button| (button + 1.0).into())
        }
        _ => Ok(value),
    }
}

pub(crate) fn freeze(vm: &mut Vm, array: Ref) -> JsResult<()> {
    for key in vm.own_keys(array)? {
        let frozen = Descriptor { writable: Some(false), configurable: Some(false), ..Descriptor::default() };
        vm.define_own_property(array, key, frozen)?;
    }
    vm.prevent_extensions(array).map(drop)
}

/// `initEvent` and its kin. <https://dom.spec.whatwg.org/#concept-event-initialize>
fn legacy_init(vm: &mut Vm, call: &Call) -> JsResult {
    let (event, class) = this_of_class(vm, call)?;
    require_arguments(vm, call, class.name, 1)?;
    let name = vm.to_string(call.argument(0)).map(|name| vm.string(name))?;
    let mut changes = vec![(TYPE, name), (TARGET, Value::Null)];
    changes.extend([(BUBBLES, 1), (CANCELABLE, 2)].map(|(slot, at)| (slot, vm.to_boolean(call.argument(at)).into())));
    changes.extend([IS_UNINITIALIZED, STOPPED, STOPPED_IMMEDIATELY, CANCELED, IS_TRUSTED].map(|it| (it, false.into())));
    let members = class.all_members();
    for (name, at) in class.legacy_init.unwrap_or_default().split_whitespace().zip(3..) {
        let slot = slot_of(class, name).expect("a member of the class");
        changes.push((slot, members[slot - MEMBERS].1.convert(vm, name, call.argument(at))?));
    }
    if !is_set(vm, event, PATH) {
        changes.into_iter().for_each(|(slot, value)| vm.set_slot(event, slot, value));
    }
    Ok(Value::Undefined)
}

/// If the time was not being kept when the event was made, to read the clock starts the run again.
fn time_stamp(vm: &mut Vm, call: &Call) -> JsResult {
    let stamp = this_event(vm, call).map(|event| vm.slot(event, TIME_STAMP))?;
    Ok(if stamp.is_undefined() { loopcheck_host::clock::now(vm) } else { stamp })
}

fn modifier_state(vm: &mut Vm, call: &Call) -> JsResult {
    let event = this_event(vm, call)?;
    let name = match vm.to_text(call.argument(0))?.as_str() {
        "Control" => "ctrlKey".into(),
        key @ ("Alt" | "Meta" | "Shift") => format!("{}Key", key.to_ascii_lowercase()),
        key => format!("modifier{key}"),
    };
    Ok(vm.to_boolean(detail(vm, event, &name)).into())
}

fn with_event(vm: &mut Vm, call: &Call, effect: fn(&mut Vm, Ref)) -> JsResult {
    this_event(vm, call).map(|event| effect(vm, event)).map(|()| Value::Undefined)
}

fn stop(vm: &mut Vm, event: Ref) {
    vm.set_slot(event, STOPPED, true);
}

/// "Set the canceled flag".
pub(crate) fn cancel(vm: &mut Vm, event: Ref) {
    if is_set(vm, event, CANCELABLE) && !is_set(vm, event, IN_PASSIVE_LISTENER) {
        vm.set_slot(event, CANCELED, true);
    }
}
