//! What the tree adds to events, and what loading adds to the tree.

use loopcheck_host::host_of;
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{JsResult, Key, Ref, Value, Vm};

use super::{activation, forms, node, reactions, shadow, slots};
use crate::events::event;
use crate::events::hooks::{Targets, Tree};
use crate::idl::is_set;

/// What becomes of the scripts, images and style sheets in a document. By default nothing is loaded, and no inline code
/// runs.
#[derive(Clone, Copy)]
pub(crate) struct Loader {
    /// The post-connection steps.
    pub node_connected: fn(&mut Vm, Ref) -> JsResult<()>,
    /// An image or a link has got new ancestors.
    pub resource_inserted: fn(&mut Vm, Ref) -> JsResult<()>,
    pub attribute_changed: fn(&mut Vm, Ref, &str, Value) -> JsResult<()>,
    /// The text of the style sheet at an `href`.
    pub linked_sheet: fn(&Vm, &str) -> Option<String>,
}

impl Default for Loader {
    fn default() -> Self {
        Loader {
            node_connected: |_, _| Ok(()),
            resource_inserted: |_, _| Ok(()),
            attribute_changed: |_, _, _, _| Ok(()),
            linked_sheet: |_, _| None,
        }
    }
}

/// What becomes of the `iframe` elements in the window's document. By default they show nothing.
#[derive(Clone, Copy)]
pub(crate) struct Frames {
    /// The post-connection steps. They may end in firing an event.
    pub connected: fn(&mut Vm, Ref) -> JsResult<()>,
    /// Its `src` or its `srcdoc` was set or removed.
    pub attribute_changed: fn(&mut Vm, Ref, &str) -> JsResult<()>,
    /// Some nodes have left their parent.
    pub after_removal: fn(&mut Vm) -> JsResult<()>,
    /// Whether the document has any.
    pub exist: fn(&mut Vm) -> bool,
    /// A task and its microtasks are over, and may have hidden or shown some.
    pub after_task: fn(&mut Vm),
    /// The window of the frame that has this index or name.
    pub window_for: fn(&mut Vm, Key) -> Option<Value>,
    /// The window's own `load` event is over.
    pub page_loaded: fn(&mut Vm) -> JsResult<()>,
}

impl Default for Frames {
    fn default() -> Self {
        Frames {
            connected: |_, _| Ok(()),
            attribute_changed: |_, _, _| Ok(()),
            after_removal: |_| Ok(()),
            exist: |_| false,
            after_task: |_| {},
            window_for: |_, _| None,
            page_loaded: |_| Ok(()),
        }
    }
}

pub(super) fn install(vm: &mut Vm) {
    let host = host_of(vm);
    *host.settings_mut() = Tree {
        is_node: |vm, target| node::as_node(vm, target.into()).is_some(),
        parent: parent_target,
        is_in_shadow: |vm, it| node::as_node(vm, it.into()).and_then(|it| shadow::containing_host(vm, it)).is_some(),
        retarget: |vm, it, viewer| node::as_node(vm, it.into()).map_or(it, |it| shadow::retarget(vm, it, viewer)),
        is_hidden_from: |vm, it, viewer| {
            node::as_node(vm, it.into()).is_some_and(|it| shadow::is_hidden_from(vm, it, viewer))
        },
        is_at_top,
        is_body: |vm, target| {
            node::as_node(vm, target.into())
                .is_some_and(|it| node::is(vm, it, "body") && node::node_document(vm, it) == node::document(vm))
        },
        scopes: |vm, target| {
            let element = node::as_node(vm, target.into())?;
            Some([Some(element), forms::owner(vm, element), Some(node::node_document(vm, element))])
        },
        has_activation: activation::has_activation,
        before_activation: activation::before_activation,
        activate: activation::activate,
    };
    host.settings_mut::<Targets>()
        .before_listener
        .push(|vm, target, name, _| reactions::refuse_listener(vm, target, name));
}

/// Whether it is the window, a document, or its root or body.
fn is_at_top(vm: &Vm, target: Ref) -> bool {
    let tops = node::as_node(vm, target.into()).map(|node| {
        let document = node::node_document(vm, node);
        [Some(document), node::document_element(vm, document), node::section(vm, document, "body")]
    });
    tops.map_or(target == GLOBAL, |tops| tops.contains(&Some(target)))
}

/// "Get the parent" of an event target: where an event goes next as it bubbles.
fn parent_target(vm: &Vm, target: Ref, event: Ref, origin: Ref) -> Option<Ref> {
    let target = node::as_node(vm, target.into())?;
    if target == node::document(vm) {
        return (!node::spells(vm, vm.slot(event, event::TYPE), "load")).then_some(GLOBAL);
    }
    let is_kept_in = node::shadow_host(vm, target).is_some()
        && !is_set(vm, event, event::COMPOSED)
        && node::root(vm, origin) == target;
    if is_kept_in { None } else { slots::next_on_path(vm, target) }
}
