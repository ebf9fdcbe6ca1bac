//! The document: a tree of nodes, without layout.
//!
//! `node`, `tree` and `attributes` are the tree and its algorithms, and `reactions` is what HTML adds to them. Most
//! other files are tables of members, which `binding` installs.

mod activation;
mod answers;
pub(crate) mod attributes;
mod away;
mod binding;
mod boundaries;
mod boxes;
pub(crate) mod callbacks;
mod caret;
mod cascade;
pub mod clipboard;
mod collections;
mod computed;
mod cookies;
mod cssom;
pub(crate) mod custom;
mod dates;
mod disclosure;
mod document;
mod edits;
mod element;
mod fields;
mod fire;
mod focus;
pub(crate) mod forms;
mod gestures;
pub(crate) mod hooks;
mod ids;
mod interfaces;
mod keys;
mod lists;
mod longhands;
pub(crate) mod manual;
mod matching;
mod mutation;
mod named;
pub(crate) mod node;
mod node_members;
mod options;
pub(crate) mod parse;
mod properties;
mod queries;
mod range;
mod rare;
mod reactions;
mod reflect;
pub mod rendering;
mod selection;
mod selector;
mod serialize;
mod shadow;
mod sheets;
mod slots;
mod sorted;
mod storage;
mod style;
mod svg;
mod tables;
mod tokens;
mod transfer;
mod traversal;
pub(crate) mod tree;
mod user;
mod validity;
pub(crate) mod visibility;

use loopcheck_host::{Api, host_of};
use loopcheck_script::intrinsics::{GLOBAL, OBJECT_PROTOTYPE};
use loopcheck_script::{Attributes, JsResult, Ref, Vm};
pub(crate) use user::{admit_user, hold_user, release_user};

use crate::events::{handlers, target};
use crate::idl::keep;

const TABLES: &[&[binding::Table]] = &[
    node_members::TABLES,
    edits::TABLES,
    element::TABLES,
    document::TABLES,
    collections::TABLES,
    selector::TABLES,
    serialize::TABLES,
    reflect::TABLES,
    tokens::TABLES,
    style::TABLES,
    tables::TABLES,
    forms::TABLES,
    fields::TABLES,
    options::TABLES,
    validity::TABLES,
    focus::TABLES,
    activation::TABLES,
    disclosure::TABLES,
    mutation::TABLES,
    storage::TABLES,
    cookies::TABLES,
    custom::TABLES,
    shadow::TABLES,
    slots::TABLES,
    traversal::TABLES,
    range::TABLES,
    selection::TABLES,
    caret::TABLES,
    lists::TABLES,
    transfer::TABLES,
    cssom::TABLES,
    computed::TABLES,
    svg::TABLES,
    properties::TABLES,
];

/// What the future depends on, outside the heap.
#[derive(Clone, Debug, Default, Hash)]
struct State {
    /// Both in the order of becoming pending. The microtask that notifies them is queued exactly if there are any.
    pending_observers: Vec<Ref>,
    signal_slots: Vec<Ref>,
    has_had_shadows: bool,
    /// The next frame is to check that the focused element can keep the focus.
    wants_fixup: bool,
    /// A `style` or `link` element has been inserted somewhere, or a sheet made. Without one, no sheet need be looked for.
    has_had_sheets: bool,
    /// The next frame is to fire `scroll` at these.
    scrolled: Vec<Ref>,
    user: user::User,
    callbacks: callbacks::Queues,
    cookies: cookies::Jar,
}

pub const API: Api = Api::new(install).with_manual(&[
    &manual::MUTATION_MICROTASK,
    &manual::MUTATION_NOTIFY,
    &manual::SLOT_CHANGE,
    &manual::SELECTION_CHANGE,
    &manual::CUSTOM_REACTIONS,
    &manual::TOGGLE_TASK,
    &manual::USER_EVENT,
]);

fn install(vm: &mut Vm) {
    hooks::install(vm);
    target::admit(vm, node::CLASS);
    interfaces::install(vm);
    binding::install(vm);
    boundaries::install(vm);
    collections::install(vm);
    lists::install(vm);
    selection::install(vm);
    traversal::install(vm);
    cookies::install(vm);
    custom::install(vm);
    mutation::install(vm);
    named::install(vm);
    reflect::install(vm);
    serialize::install(vm);
    storage::install(vm);
    style::install(vm);
    tokens::install(vm);
    validity::install(vm);

    // All HTML elements share this one string, so that its address tells them from others.
    let namespace = vm.string(node::HTML);
    let holder = vm.new_record(OBJECT_PROTOTYPE, "List", &[namespace]);
    keep(vm, "HTML namespace", holder);
    let document = document::new_html_document(vm);
    keep(vm, "document", document);
    vm.put(GLOBAL, "document", document, Attributes { enumerable: true, ..Attributes::CONSTANT });
    handlers::install_on_nodes(vm);
}

/// Whether the microtask of the mutation observers is queued.
pub(crate) fn has_pending_observers(vm: &mut Vm) -> bool {
    let state = host_of(vm).state::<State>();
    !state.pending_observers.is_empty() || !state.signal_slots.is_empty()
}

/// Call it when a frame is to get a page of this origin. Storage and cookies leave the heap.
pub(crate) fn share_stores(vm: &mut Vm) -> JsResult<()> {
    crate::stores::expect_frame(vm);
    if crate::stores::are_shared(vm) || host_of(vm).seat().is_frame {
        return Ok(());
    }
    crate::stores::join(vm);
    storage::share(vm);
    cookies::share(vm)
}
