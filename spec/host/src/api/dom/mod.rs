//! The document: a tree of nodes, without layout.
#![allow(dead_code)]

pub(crate) mod attributes;
mod interfaces;
pub(crate) mod manual;
mod mutation;
pub(crate) mod node;
pub(crate) mod parse;
mod reactions;
pub(crate) mod tree;

use loopcheck_script::intrinsics::{GLOBAL, OBJECT_PROTOTYPE};
use loopcheck_script::{Attributes, JsResult, OnWrite, Ref, Vm};

use self::node::{HTML, Kind};
use crate::api::{browser, event, keep, prototype_of, target};
use crate::browser::Scope;

/// The property names of `document` in Chromium 156, less those that the model has.
const MISSING: &str = include_str!("../missing/document.txt");

/// What the future depends on, outside the heap.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct State {}

pub(crate) fn install(vm: &mut Vm) {
    if browser(vm).scope != Scope::Window {
        return;
    }
    target::admit(vm, node::CLASS);
    interfaces::install(vm);
    let namespace = vm.string(HTML);
    let holder = vm.new_record(OBJECT_PROTOTYPE, "List", &[namespace]);
    keep(vm, "HTML namespace", holder);

    let document = node::new_node(vm, "HTMLDocument", Kind::Document, None);
    keep(vm, "document", document);
    vm.put(GLOBAL, "document", document, Attributes { enumerable: true, ..Attributes::CONSTANT });
    let doctype = node::create_doctype(vm, document, ["html", "", ""]);
    let [html, head, body] = ["html", "head", "body"].map(|name| node::create_element(vm, document, HTML, name));
    for (child, parent) in [(doctype, document), (html, document), (head, html), (body, html)] {
        tree::attach(vm, child, parent, None);
    }
    vm.lacks(prototype_of(vm, "Document"), "document.", MISSING, OnWrite::Refuse);
}

/// "Get the parent" of an event target: where an event goes next as it bubbles.
pub(crate) fn parent_target(vm: &Vm, target: Ref, event: Ref) -> Option<Ref> {
    let target = node::as_node(vm, target.into())?;
    if target == node::document(vm) {
        return (!node::spells(vm, vm.slot(event, event::TYPE), "load")).then_some(GLOBAL);
    }
    node::parent(vm, target)
}

/// Whether a `click` that is a `MouseEvent` makes this target do something.
pub(crate) fn has_activation(_: &Vm, _target: Ref) -> bool {
    false
}

/// The legacy-pre-activation behaviour. What it returns is for [`activate`].
pub(crate) fn before_activation(_: &mut Vm, _target: Ref) -> JsResult {
    Ok(Default::default())
}

/// The activation behaviour, or the undoing of [`before_activation`] if the event was cancelled. With no script on
/// the stack, it puts the events that it fires on the task's agenda.
pub(crate) fn activate(_: &mut Vm, _target: Ref, _event: Ref, _before: loopcheck_script::Value) -> JsResult<()> {
    Ok(())
}

/// Lets the user begin the `@user` actions.
pub(crate) fn release_user(_: &mut Vm) -> JsResult<()> {
    Ok(())
}
