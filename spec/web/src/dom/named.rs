//! Elements as properties of the window, of the document and of their form.
//!
//! <https://html.spec.whatwg.org/multipage/nav-history-apis.html#named-access-on-the-window-object>

use loopcheck_host::settings_of;
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{JsResult, Key, Legacy, Ref, Value, Vm};

use super::binding::new_legacy;
use super::hooks::Frames;
use super::ids::{self, NAMED_BY_NAME};
use super::node::*;
use super::queries::Query;
use super::{attributes, collections};
use crate::idl::prototype_of;

const WINDOW_PROPERTIES: &str = "WindowProperties";

const OF_WINDOW: Legacy = Legacy {
    get: |vm, _, key| {
        if let Some(window) = (settings_of::<Frames>(vm).window_for)(vm, key) {
            return Ok(Some(window));
        }
        let name = vm.key_text(key);
        let is_named = |vm: &Vm, it| attributes::equals(vm, it, "id", &name) || is_exposed_as(vm, it, &name);
        let found = ids::search(vm, document(vm), (&name, 2), is_named)?;
        // A member of the real window would hide the element.
        let is_visible = !found.is_empty() && !name.is_empty() && !vm.is_lacking(GLOBAL, key);
        Ok(is_visible.then(|| one_or_all(vm, &found, &name, true)))
    },
    keys: |_, _| Ok(Vec::new()),
    set: |_, _, _, _| Ok(None),
    overrides: false,
    enumerates_names: false,
};

/// For a form and a `select`.
const OF_NODES: Legacy = Legacy { get: of_node, overrides: true, ..OF_WINDOW };
const OF_DOCUMENT: &str = "DocumentProperties";

pub(super) fn install(vm: &mut Vm) {
    vm.define_legacy(CLASS, &OF_NODES);
    vm.define_legacy(WINDOW_PROPERTIES, &OF_WINDOW);
    let properties = new_legacy(vm, "EventTarget", WINDOW_PROPERTIES, &[]);
    vm.inherit(prototype_of(vm, "Window"), properties);

    // As a prototype, it is asked only for what the document has not: no search for each `document.body`.
    const HOOKS: Legacy = Legacy { get: of_document, ..OF_WINDOW };
    vm.define_legacy(OF_DOCUMENT, &HOOKS);
    let properties = new_legacy(vm, "Document", OF_DOCUMENT, &[]);
    vm.inherit(prototype_of(vm, "HTMLDocument"), properties);
}

fn is_exposed_as(vm: &Vm, element: Ref, name: &str) -> bool {
    attributes::equals(vm, element, "name", name) && is_any(vm, element, NAMED_BY_NAME)
}

fn one_or_all(vm: &mut Vm, found: &[Ref], name: &str, counts_ids: bool) -> Value {
    if let [element] = found {
        return (*element).into();
    }
    let mut quoted = String::new();
    cssparser::serialize_string(name, &mut quoted).expect("a string takes every write");
    let by_id = if counts_ids { format!(", [id={quoted}]") } else { String::new() };
    let selector = format!(":is({})[name={quoted}]{by_id}", NAMED_BY_NAME.replace(' ', ", "));
    collections::live(vm, Query::Selector, document(vm), &selector).into()
}

fn of_document(vm: &mut Vm, _: Ref, key: Key) -> JsResult<Option<Value>> {
    let name = vm.key_text(key);
    let found = ids::search(vm, document(vm), (&name, 2), |vm, it| is_exposed_as(vm, it, &name))?;
    Ok((!found.is_empty()).then(|| one_or_all(vm, &found, &name, false)))
}

fn of_node(vm: &mut Vm, element: Ref, key: Key) -> JsResult<Option<Value>> {
    let query = if is(vm, element, "form") { Query::Controls } else { Query::Options };
    match key {
        Key::Index(index) => Ok(collections::look_up(vm, query, element, Some(index as usize))?.1.map(Value::Object)),
        _ if query == Query::Controls => collections::named_control(vm, element, &vm.key_text(key)),
        _ => Ok(None),
    }
}
