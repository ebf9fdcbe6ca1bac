//! An element's attributes. Each is a node, so that an `Attr` needs no second representation.
//!
//! <https://dom.spec.whatwg.org/#concept-element-attributes-change>

use loopcheck_host::work::object;
use loopcheck_script::{JsResult, JsString, Ref, Value, Vm};

use super::node::*;
use super::{answers, callbacks, ids, mutation, reactions};

pub(super) fn each(vm: &Vm, element: Ref) -> impl Iterator<Item = Ref> {
    items(vm, vm.slot(element, DATA)).iter().copied().map(object)
}

pub(super) fn names_and_values(vm: &Vm, element: Ref) -> Vec<(String, String)> {
    each(vm, element).map(|it| (local_name(vm, it), data(vm, it).to_string())).collect()
}

/// It is empty for any node but an element.
pub(crate) fn list(vm: &Vm, element: Ref) -> Vec<Ref> {
    each(vm, element).collect()
}

/// The empty string stands for no namespace.
pub(super) fn find_in(vm: &Vm, element: Ref, space: &str, name: &str) -> Option<Ref> {
    each(vm, element).find(|&it| spells(vm, vm.slot(it, NAME), name) && string(vm, vm.slot(it, NAMESPACE)) == space)
}

/// The value of the attribute that has this name and no namespace.
pub(crate) fn get(vm: &Vm, element: Ref, name: &str) -> Option<String> {
    find_in(vm, element, "", name).map(|attribute| data(vm, attribute).to_string())
}

pub(crate) fn has(vm: &Vm, element: Ref, name: &str) -> bool {
    find_in(vm, element, "", name).is_some()
}

/// Whether that attribute has exactly this value.
pub(crate) fn equals(vm: &Vm, element: Ref, name: &str, value: &str) -> bool {
    find_in(vm, element, "", name).is_some_and(|attribute| spells(vm, vm.slot(attribute, DATA), value))
}

pub(super) fn create(vm: &mut Vm, owner: Ref, space: &str, prefix: Option<&str>, name: &str, value: Value) -> Ref {
    let attribute = new_node(vm, "Attr", Kind::Attribute, Some(owner));
    name_node(vm, attribute, space, name);
    set_prefix(vm, attribute, prefix);
    vm.set_slot(attribute, DATA, value);
    attribute
}

pub(super) fn set_prefix(vm: &mut Vm, node: Ref, prefix: Option<&str>) {
    let prefix = prefix.map(|prefix| vm.string(prefix)).unwrap_or_default();
    set_rare(vm, node, Rare::Prefix, prefix);
}

/// "Handle attribute changes". An absent value is null.
fn announce(vm: &mut Vm, element: Ref, attribute: Ref, old: Value, new: Value) -> JsResult<()> {
    let name = local_name(vm, attribute);
    ids::attribute_changed(vm, element, &name);
    answers::attribute_changed(vm, element, &name);
    mutation::queue_attribute_record(vm, element, attribute, old)?;
    if vm.slot(attribute, NAMESPACE).is_nullish() {
        reactions::attribute_changed(vm, element, &name, old, new)?;
    }
    callbacks::attribute_changed(vm, element, attribute, [old, new])
}

pub(super) fn change(vm: &mut Vm, attribute: Ref, value: Value) -> JsResult<()> {
    let (value, old) = (vm.to_stored_string(value)?, vm.slot(attribute, DATA));
    vm.set_slot(attribute, DATA, value);
    let element = rare(vm, attribute, Rare::Owner).as_object();
    element.map_or(Ok(()), |element| announce(vm, element, attribute, old, vm.slot(attribute, DATA)))
}

/// Appends, removes or replaces an attribute.
pub(super) fn exchange(vm: &mut Vm, element: Ref, old: Option<Ref>, new: Option<Ref>) -> JsResult<()> {
    let mut list = list(vm, element);
    vm.spend(list.len() as u64)?;
    match list.iter().position(|&it| Some(it) == old) {
        Some(place) => drop(list.splice(place..=place, new)),
        None => list.extend(new),
    }
    let list = new_list(vm, list);
    vm.set_slot(element, DATA, list);
    old.into_iter().for_each(|old| set_rare(vm, old, Rare::Owner, Value::Undefined));
    if let Some(new) = new {
        set_rare(vm, new, Rare::Owner, element);
        vm.set_slot(new, DOCUMENT, node_document(vm, element));
    }
    let [before, after] = [old, new].map(|attribute| attribute.map_or(Value::Null, |it| vm.slot(it, DATA)));
    old.or(new).map_or(Ok(()), |attribute| announce(vm, element, attribute, before, after))
}

/// "Set an attribute value".
pub(super) fn set_in(
    vm: &mut Vm,
    element: Ref,
    (space, prefix, name): (&str, Option<&str>, &str),
    value: Value,
) -> JsResult<()> {
    let value = vm.to_stored_string(value)?;
    if let Some(attribute) = find_in(vm, element, space, name) {
        return change(vm, attribute, value);
    }
    let attribute = create(vm, node_document(vm, element), space, prefix, name, value);
    exchange(vm, element, None, Some(attribute))
}

pub(crate) fn set(vm: &mut Vm, element: Ref, name: &str, value: impl Into<JsString>) -> JsResult<()> {
    let value = vm.string(value);
    set_value(vm, element, name, value)
}

/// The same for what a program gives. A counter that is only shown stays vague.
pub(super) fn set_value(vm: &mut Vm, element: Ref, name: &str, value: Value) -> JsResult<()> {
    set_in(vm, element, ("", None, name), value)
}

pub(crate) fn remove(vm: &mut Vm, element: Ref, name: &str) -> JsResult<()> {
    exchange(vm, element, find_in(vm, element, "", name), None)
}

/// Sets a boolean attribute.
pub(crate) fn switch(vm: &mut Vm, element: Ref, name: &str, is_on: bool) -> JsResult<()> {
    if is_on { set(vm, element, name, "") } else { remove(vm, element, name) }
}
