//! The document: a tree of nodes, without layout.

pub(crate) mod manual;

use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Attributes, OnWrite, Ref, Vm};

/// The property names of `document` in Chromium 156, less those that the model has.
const MISSING: &str = include_str!("../missing/document.txt");

/// What the future depends on, outside the heap.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct State {}

pub(crate) fn install(vm: &mut Vm) {
    let document = vm.new_object();
    vm.define_tag(document, "HTMLDocument");
    vm.put(GLOBAL, "document", document, Attributes { enumerable: true, ..Attributes::CONSTANT });
    vm.lacks(document, "document.", MISSING, OnWrite::Refuse);
}

/// "Get the parent" of an event target: where an event goes next as it bubbles.
pub(crate) fn parent_target(_: &Vm, _target: Ref, _event: Ref) -> Option<Ref> {
    None
}
