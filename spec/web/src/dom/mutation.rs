//! `MutationObserver`: `mutation-microtask` and `mutation-notify`.
//!
//! An observer has no list of its nodes, which would keep them from being garbage. Its registrations share a lease
//! instead, which `disconnect` ends.
//!
//! <https://dom.spec.whatwg.org/#mutation-observers>

use loopcheck_event_loop::Quirk;
use loopcheck_host::turn::{note_observed, note_site, run_script};
use loopcheck_host::work::{Microtask, object};
use loopcheck_host::{Counter, errors, host_of};
use loopcheck_script::intrinsics::OBJECT_PROTOTYPE;
use loopcheck_script::{Call, JsResult, Ref, Value, Vm};

use super::binding::Member::*;
use super::binding::*;
use super::node::*;
use super::{collections, fire, manual};
use crate::idl::{define_slots, flag, is_set, member, prototype_for_new, prototype_of};

const OBSERVER: &str = "MutationObserver";
const CALLBACK: usize = 0;
const LEASE: usize = 1;
/// The latest record, which leads to the earlier ones.
const LATEST: usize = 2;
/// A lease of its own for the transient registrations, which each notification ends.
const TRANSIENT_LEASE: usize = 3;
const SERIAL: usize = 4;

/// A lease's one slot, until it ends.
const HOLDER: usize = 0;

/// A registration's slots. The first is its lease.
const CHILD_LIST: usize = 1;
const ATTRIBUTES: usize = 2;
const CHARACTER_DATA: usize = 3;
const SUBTREE: usize = 4;
const ATTRIBUTE_OLD_VALUE: usize = 5;
const DATA_OLD_VALUE: usize = 6;
/// Null, or a list.
const FILTER: usize = 7;
/// The registration that a transient one was copied from.
const SOURCE: usize = 8;

const RECORD: &str = "MutationRecord";
const FIELDS: [&str; 9] = [
    "type",
    "target",
    "addedNodes",
    "removedNodes",
    "previousSibling",
    "nextSibling",
    "attributeName",
    "attributeNamespace",
    "oldValue",
];
const EARLIER: usize = FIELDS.len();

pub(super) const TABLES: &[Table] = &[(
    OBSERVER,
    &[
        Action("observe", 1, observe),
        Action("disconnect", 0, |vm, observer, _| {
            [LEASE, TRANSIENT_LEASE].into_iter().for_each(|slot| end_lease(vm, observer, slot));
            vm.set_slot(observer, LATEST, Value::Undefined);
            Ok(())
        }),
        Method("takeRecords", 0, |vm, observer, _| Ok(take_records(vm, observer))),
    ],
)];

pub(super) fn install(vm: &mut Vm) {
    define_slots(vm, prototype_of(vm, RECORD), RECORD, &FIELDS.into_iter().zip(0..).collect::<Vec<_>>());
}

pub(super) fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let prototype = prototype_for_new(vm, call)?;
    if call.arguments.is_empty() {
        return Err(vm.type_error("Failed to construct 'MutationObserver': 1 argument required, but only 0 present."));
    }
    if !vm.is_callable(call.argument(0)) {
        return Err(vm.type_error("Failed to construct 'MutationObserver': parameter 1 is not of type 'Function'."));
    }
    // A state's identity ignores the order of ids, which is right unless an engine's order of creation is followed.
    let serial = match host_of(vm).next_handle(Counter::MutationObserver).into() {
        Value::Id(id) if host_of(vm).may_have_quirk(Quirk::MutationOrder) => {
            vm.give_up_footprint();
            id.number.into()
        }
        serial => serial,
    };
    let none = Value::Undefined;
    Ok(vm.new_record(prototype, OBSERVER, &[call.argument(0), none, none, none, serial]).into())
}

fn lease(vm: &mut Vm, observer: Ref, slot: usize) -> Value {
    if vm.slot(observer, slot).is_undefined() {
        let lease = vm.new_record(OBJECT_PROTOTYPE, "Lease", &[observer.into()]);
        vm.set_slot(observer, slot, lease);
    }
    vm.slot(observer, slot)
}

fn end_lease(vm: &mut Vm, observer: Ref, slot: usize) {
    if let Some(lease) = link(vm, observer, slot) {
        vm.set_slot(lease, HOLDER, Value::Undefined);
        vm.set_slot(observer, slot, Value::Undefined);
    }
}

/// A node's registrations that are in force, each with its observer.
fn registrations(vm: &Vm, node: Ref) -> impl Iterator<Item = (Ref, Ref)> {
    let holder = move |registration| link(vm, link(vm, registration, 0)?, HOLDER);
    items(vm, rare(vm, node, Rare::Registrations)).iter().filter_map(move |&it| {
        let it = object(it);
        holder(link(vm, it, SOURCE).unwrap_or(it)).and(holder(it)).map(|observer| (it, observer))
    })
}

pub(super) fn may_observe(vm: &Vm, node: Ref) -> bool {
    inclusive_ancestors(vm, node).any(|each| registrations(vm, each).next().is_some())
}

fn edit_registrations(vm: &mut Vm, node: Ref, edit: impl FnOnce(&mut Vec<Ref>)) {
    let mut list = registrations(vm, node).map(|(it, _)| it).collect();
    edit(&mut list);
    let list = new_list(vm, list);
    set_rare(vm, node, Rare::Registrations, list);
}

fn observe(vm: &mut Vm, observer: Ref, call: &Call) -> JsResult<()> {
    let (node, options) = (node_argument(vm, call, 0)?, call.argument(1));
    let filter = match member(vm, options, "attributeFilter")? {
        Value::Undefined => Value::Null,
        names => {
            let names =
                vm.iterable_to_list(names)?.into_iter().map(|name| vm.to_string(name).map(|name| vm.string(name)));
            names.collect::<JsResult<Vec<_>>>().map(|names| new_list(vm, names))?
        }
    };
    let mut given = |name| member(vm, options, name).map(|it| (!it.is_undefined()).then(|| vm.to_boolean(it)));
    let (attribute_old, attributes) = (given("attributeOldValue")?, given("attributes")?);
    let (data, data_old) = (given("characterData")?, given("characterDataOldValue")?);
    let (child_list, subtree) = (flag(vm, options, "childList")?, flag(vm, options, "subtree")?);
    let attributes = attributes.unwrap_or(attribute_old.is_some() || filter != Value::Null);
    let data = data.unwrap_or(data_old.is_some());
    let [attribute_old, data_old] = [attribute_old, data_old].map(|it| it == Some(true));

    let only =
        |option, needed| format!("The options object may only set {option} when '{needed}' is true or not present.");
    let objection = match () {
        _ if attribute_old && !attributes => Some(only("'attributeOldValue' to true", "attributes")),
        _ if filter != Value::Null && !attributes => Some(only("'attributeFilter'", "attributes")),
        _ if data_old && !data => Some(only("'characterDataOldValue' to true", "characterData")),
        _ if child_list || attributes || data => None,
        _ => Some(
            "The options object must set at least one of 'attributes', 'characterData', or 'childList' to true.".into(),
        ),
    };
    if let Some(reason) = objection {
        return Err(fail(vm, call, "TypeError", &reason));
    }
    let flags = [child_list, attributes, data, subtree, attribute_old, data_old].map(Value::Bool);
    let slots = [&[lease(vm, observer, LEASE)], &flags[..], &[filter, Value::Undefined]].concat();
    let new = vm.new_record(OBJECT_PROTOTYPE, "Registration", &slots);
    let old = registrations(vm, node).map(|(it, _)| it).find(|&it| vm.slot(it, 0) == slots[0]);
    edit_registrations(vm, node, |list| match list.iter().position(|&it| Some(it) == old) {
        Some(place) => list[place] = new,
        None => list.push(new),
    });
    // That ends the transient registrations that were copied from it, too.
    old.into_iter().for_each(|old| vm.set_slot(old, 0, Value::Undefined));
    Ok(())
}

/// A node that leaves an observed subtree is still observed until the next notification.
pub(super) fn add_transients(vm: &mut Vm, node: Ref, parent: Ref) -> JsResult<()> {
    for (source, observer) in around(vm, parent)? {
        if is_set(vm, source, SUBTREE) {
            let mut slots = vm.slots(source).to_vec();
            (slots[0], slots[SOURCE]) =
                (lease(vm, observer, TRANSIENT_LEASE), link(vm, source, SOURCE).unwrap_or(source).into());
            if !registrations(vm, node).any(|(it, _)| vm.slots(it) == slots) {
                let transient = vm.new_record(OBJECT_PROTOTYPE, "Registration", &slots);
                edit_registrations(vm, node, |list| list.push(transient));
            }
            make_pending(vm, observer);
        }
    }
    Ok(())
}

/// The registrations that cover a node, nearest first.
fn around(vm: &mut Vm, target: Ref) -> JsResult<Vec<(Ref, Ref)>> {
    let (mut found, mut depth) = (Vec::new(), 0);
    for node in inclusive_ancestors(vm, target) {
        found.extend(registrations(vm, node).filter(|&(it, _)| node == target || is_set(vm, it, SUBTREE)));
        depth += 1;
    }
    vm.spend(depth / 2 + found.len() as u64).map(|()| found)
}

fn make_pending(vm: &mut Vm, observer: Ref) {
    add_pending(vm, observer, |state| &mut state.pending_observers);
}

/// "Signal a slot change".
pub(super) fn signal_slot(vm: &mut Vm, slot: Ref) {
    add_pending(vm, slot, |state| &mut state.signal_slots);
}

fn add_pending(vm: &mut Vm, item: Ref, list: fn(&mut super::State) -> &mut Vec<Ref>) {
    let is_first = !super::has_pending_observers(vm);
    let pending = list(host_of(vm).state());
    if !pending.contains(&item) {
        pending.push(item);
    }
    if is_first {
        let notify =
            vm.new_function("notify mutation observers", 0, |vm, _| notify(vm).map(|()| Value::Undefined), &[]);
        note_observed(vm);
        host_of(vm).cite(&manual::MUTATION_MICROTASK);
        host_of(vm).queue_microtask(Microtask::Callback(notify.into()));
    }
}

#[derive(Default)]
struct Mutation<'a> {
    added: &'a [Ref],
    removed: &'a [Ref],
    siblings: [Option<Ref>; 2],
    attribute: Option<Ref>,
    old_value: Option<Value>,
}

/// "Queue a mutation record". `wanted` is the option that asks for this kind.
fn queue(vm: &mut Vm, target: Ref, wanted: usize, mutation: Mutation) -> JsResult<()> {
    let (kind, old_value_option) = match wanted {
        ATTRIBUTES => ("attributes", ATTRIBUTE_OLD_VALUE),
        CHARACTER_DATA => ("characterData", DATA_OLD_VALUE),
        _ => ("childList", CHILD_LIST),
    };
    let [name, space] = [NAME, NAMESPACE].map(|slot| mutation.attribute.map_or(Value::Null, |it| vm.slot(it, slot)));
    let mut interested: Vec<(Ref, bool)> = Vec::new();
    for (registration, observer) in around(vm, target)? {
        let filter = vm.slot(registration, FILTER);
        let is_listed = || space == Value::Null && items(vm, filter).iter().any(|&it| vm.strict_equals(it, name));
        if is_set(vm, registration, wanted) && (wanted != ATTRIBUTES || filter == Value::Null || is_listed()) {
            let wants_old_value = is_set(vm, registration, old_value_option);
            match interested.iter_mut().find(|(known, _)| *known == observer) {
                Some((_, known)) => *known |= wants_old_value,
                None => interested.push((observer, wants_old_value)),
            }
        }
    }
    for (observer, wants_old_value) in interested {
        let [added, removed] = [mutation.added, mutation.removed].map(|nodes| collections::fixed(vm, nodes).into());
        let [previous, next] = mutation.siblings.map(nullable);
        let old = mutation.old_value.filter(|_| wants_old_value).unwrap_or(Value::Null);
        let slots = [
            vm.string(kind),
            target.into(),
            added,
            removed,
            previous,
            next,
            name,
            space,
            old,
            vm.slot(observer, LATEST),
        ];
        let record = vm.new_record(prototype_of(vm, RECORD), RECORD, &slots);
        vm.set_slot(observer, LATEST, record);
        make_pending(vm, observer);
    }
    Ok(())
}

pub(super) fn queue_tree_record(
    vm: &mut Vm,
    target: Ref,
    added: &[Ref],
    removed: &[Ref],
    siblings: [Option<Ref>; 2],
) -> JsResult<()> {
    if added.is_empty() && removed.is_empty() {
        return Ok(());
    }
    queue(vm, target, CHILD_LIST, Mutation { added, removed, siblings, ..Mutation::default() })
}

/// Call it before the data changes.
pub(super) fn queue_data_record(vm: &mut Vm, node: Ref) -> JsResult<()> {
    queue(vm, node, CHARACTER_DATA, Mutation { old_value: Some(vm.slot(node, DATA)), ..Mutation::default() })
}

pub(super) fn queue_attribute_record(vm: &mut Vm, element: Ref, attribute: Ref, old: Value) -> JsResult<()> {
    queue(vm, element, ATTRIBUTES, Mutation { attribute: Some(attribute), old_value: Some(old), ..Mutation::default() })
}

fn take_records(vm: &mut Vm, observer: Ref) -> Value {
    let records: Vec<Ref> = std::iter::successors(link(vm, observer, LATEST), |&it| link(vm, it, EARLIER)).collect();
    vm.set_slot(observer, LATEST, Value::Undefined);
    records.iter().for_each(|&record| vm.set_slot(record, EARLIER, Value::Undefined));
    vm.new_array(records.into_iter().rev().map(Value::Object).collect()).into()
}

/// "Notify mutation observers".
fn notify(vm: &mut Vm) -> JsResult<()> {
    let mut observers = std::mem::take(&mut host_of(vm).state::<super::State>().pending_observers);
    let slots = std::mem::take(&mut host_of(vm).state::<super::State>().signal_slots);
    let serial = |vm: &Vm, observer| match vm.slot(observer, SERIAL) {
        Value::Id(id) => id.number,
        plain => vm.as_number(plain).unwrap_or_default() as u32,
    };
    host_of(vm).cite(&manual::MUTATION_NOTIFY);
    if !observers.is_sorted_by_key(|&it| serial(vm, it)) && host_of(vm).has_quirk(Quirk::MutationOrder) {
        observers.sort_by_key(|&it| serial(vm, it));
    }
    for observer in observers {
        end_lease(vm, observer, TRANSIENT_LEASE);
        if vm.slot(observer, LATEST).is_undefined() {
            continue;
        }
        let (callback, records) = (vm.slot(observer, CALLBACK), take_records(vm, observer));
        note_site(vm, vm.function_site(callback));
        if let Some((exception, at)) =
            run_script(vm, |vm| vm.call(callback, observer.into(), &[records, observer.into()]))?
        {
            errors::report_exception(vm, exception, at)?;
        }
    }
    slots.into_iter().try_for_each(|slot| {
        host_of(vm).cite(&manual::SLOT_CHANGE);
        fire::now(vm, slot, ("Event", "slotchange"), &[fire::BUBBLES])
    })
}
