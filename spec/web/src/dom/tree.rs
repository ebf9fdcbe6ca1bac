//! The mutation algorithms: every change to the shape of a tree goes through here.
//!
//! <https://dom.spec.whatwg.org/#mutation-algorithms>

use std::ops::Range;

use loopcheck_host::settings_of;
use loopcheck_script::{JsResult, JsString, Ref, Value, Vm};

use super::callbacks::{self, Callback};
use super::hooks::Loader;
use super::node::*;
use super::{answers, attributes, boundaries, custom, ids, mutation, reactions, rendering, slots};

/// Who changes the tree. The parser runs the scripts that it inserts by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum By {
    Script,
    Parser,
}

/// Makes `previous` and `next` neighbours among the children of `parent`.
fn join(vm: &mut Vm, parent: Ref, previous: Option<Ref>, next: Option<Ref>) {
    let (holder, slot) = previous.map_or((parent, FIRST_CHILD), |previous| (previous, NEXT));
    vm.set_slot(holder, slot, nullable(next));
    let (holder, slot) = next.map_or((parent, LAST_CHILD), |next| (next, PREVIOUS));
    vm.set_slot(holder, slot, nullable(previous));
}

fn before(vm: &Vm, parent: Ref, child: Option<Ref>) -> Option<Ref> {
    child.map_or_else(|| link(vm, parent, LAST_CHILD), |child| link(vm, child, PREVIOUS))
}

/// Links a node that has no parent, and tells nobody.
pub(super) fn attach(vm: &mut Vm, node: Ref, parent: Ref, child: Option<Ref>) {
    join(vm, parent, before(vm, parent, child), Some(node));
    join(vm, parent, Some(node), child);
    vm.set_slot(node, PARENT, parent);
    ids::attached(vm, node);
    answers::attached(vm, node, parent);
}

/// "Remove" some children of `parent`, with observers suppressed.
fn detach(vm: &mut Vm, nodes: &[Ref], parent: Ref) -> JsResult<()> {
    for &node in nodes {
        boundaries::before_removal(vm, node, parent)?;
        join(vm, parent, link(vm, node, PREVIOUS), link(vm, node, NEXT));
        [PARENT, PREVIOUS, NEXT].into_iter().for_each(|slot| vm.set_slot(node, slot, Value::Null));
        ids::detached(vm, node);
        answers::detached(vm, node, parent);
        mutation::add_transients(vm, node, parent)?;
        callbacks::moved(vm, node, parent, Callback::Disconnected)?;
    }
    slots::children_changed(vm, nodes, parent)?;
    reactions::removed(vm, nodes, parent)
}

pub(crate) fn remove(vm: &mut Vm, node: Ref) -> JsResult<()> {
    reactions::before_removal(vm, node)?;
    let Some(parent) = parent(vm, node) else { return Ok(()) };
    let siblings = [link(vm, node, PREVIOUS), link(vm, node, NEXT)];
    detach(vm, &[node], parent)?;
    mutation::queue_tree_record(vm, parent, &[], &[node], siblings)
}

pub(super) fn adopt(vm: &mut Vm, node: Ref, document: Ref) -> JsResult<()> {
    remove(vm, node)?;
    let mut pending = vec![(node, document)];
    while let Some((root, document)) = pending.pop() {
        if node_document(vm, root) == document {
            continue;
        }
        let modes = |it| [Rare::IsQuirky, Rare::IsXml].map(|key| has_flag(vm, it, key));
        if modes(node_document(vm, root)) != modes(document) {
            answers::forget(vm);
        }
        for node in select_deep(vm, root, |_, _| true)? {
            if let Some(definition) = custom::definition_of(vm, node) {
                let documents = [node_document(vm, node).into(), document.into()];
                callbacks::enqueue(vm, node, definition, Callback::Adopted, &documents);
            }
            let moved = attributes::list(vm, node).into_iter().chain([node]);
            moved.for_each(|it| vm.set_slot(it, DOCUMENT, document));
            if let Some(content) = rare(vm, node, Rare::Content).as_object() {
                pending.push((content, inert_document(vm, document)));
            }
        }
    }
    Ok(())
}

/// The nodes that inserting `node` adds, each taken from where it was.
fn take(vm: &mut Vm, node: Ref, document: Ref) -> JsResult<Vec<Ref>> {
    let nodes: Vec<Ref> = if kind(vm, node) == Kind::Fragment {
        let nodes: Vec<Ref> = children(vm, node).collect();
        detach(vm, &nodes, node)?;
        mutation::queue_tree_record(vm, node, &[], &nodes, [None, None])?;
        nodes
    } else {
        vec![node]
    };
    nodes.iter().try_for_each(|&node| adopt(vm, node, document)).map(|()| nodes)
}

/// Whether anything lies inside it.
pub(super) fn holds_nodes(vm: &Vm, node: Ref) -> bool {
    link(vm, node, FIRST_CHILD).or_else(|| shadow_of(vm, node)).is_some()
}

/// Puts `nodes` before `child`, and queues one record for that and for the nodes that were `removed` from there.
fn splice(vm: &mut Vm, nodes: &[Ref], parent: Ref, child: Option<Ref>, removed: &[Ref], by: By) -> JsResult<()> {
    // Taking the focus from a node that is moved calls listeners, which can do anything to the tree.
    let is_misplaced =
        |&node: &Ref| super::node::parent(vm, node).is_some() || (holds_nodes(vm, node) && encloses(vm, node, parent));
    if child.is_some_and(|child| super::node::parent(vm, child) != Some(parent)) || nodes.iter().any(is_misplaced) {
        return match by {
            By::Script => Err(vm.unsupported("changing the tree from a `blur` listener while a node is being moved")),
            By::Parser => Ok(()),
        };
    }
    let previous = before(vm, parent, child);
    child.map_or(Ok(()), |child| boundaries::before_insertion(vm, nodes.len(), parent, child))?;
    nodes.iter().for_each(|&node| attach(vm, node, parent, child));
    slots::children_changed(vm, nodes, parent)?;
    mutation::queue_tree_record(vm, parent, nodes, removed, [previous, child])?;
    nodes.iter().try_for_each(|&node| callbacks::moved(vm, node, parent, Callback::Connected))?;
    reactions::inserted(vm, nodes, parent)?;
    if by == By::Parser || nodes.is_empty() || !is_in_page(vm, parent) {
        return Ok(());
    }
    let mut connected = Vec::from_iter(is(vm, parent, "script").then_some(parent));
    for &node in nodes {
        connected.extend(select_deep(vm, node, is_element)?);
    }
    connected
        .into_iter()
        .try_for_each(|it| if is_in_page(vm, it) { (settings_of::<Loader>(vm).node_connected)(vm, it) } else { Ok(()) })
}

/// Inserts `node` before `child`, or last. The caller has made sure that this is valid.
pub(crate) fn insert(vm: &mut Vm, node: Ref, parent: Ref, child: Option<Ref>, by: By) -> JsResult<()> {
    let child = if child == Some(node) { link(vm, node, NEXT) } else { child };
    let nodes = take(vm, node, node_document(vm, parent))?;
    splice(vm, &nodes, parent, child, &[], by)
}

/// "Replace". The caller has made sure that this is valid.
pub(super) fn replace(vm: &mut Vm, child: Ref, node: Ref, parent: Ref) -> JsResult<()> {
    reactions::before_removal(vm, child)?;
    let next = along(vm, child, NEXT).find(|&next| next != node);
    let nodes = take(vm, node, node_document(vm, parent))?;
    let removed = Vec::from_iter((super::node::parent(vm, child) == Some(parent)).then_some(child));
    detach(vm, &removed, parent)?;
    splice(vm, &nodes, parent, next, &removed, By::Script)
}

pub(crate) fn replace_all(vm: &mut Vm, node: Option<Ref>, parent: Ref) -> JsResult<()> {
    let nodes = match node {
        Some(node) if super::node::parent(vm, node) != Some(parent) => take(vm, node, node_document(vm, parent))?,
        // A child leaves with the others.
        _ => Vec::from_iter(node),
    };
    reactions::before_emptying(vm, parent)?;
    let removed: Vec<Ref> = children(vm, parent).collect();
    detach(vm, &removed, parent)?;
    splice(vm, &nodes, parent, None, &removed, By::Script)
}

/// "String replace all".
pub(super) fn replace_with_text(vm: &mut Vm, text: JsString, parent: Ref) -> JsResult<()> {
    let node = (text.length() > 0).then(|| create_data(vm, node_document(vm, parent), Kind::Text, text));
    replace_all(vm, node, parent)
}

/// The same for what a program gives. A counter that is only shown stays vague.
pub(super) fn replace_with_value(vm: &mut Vm, value: Value, parent: Ref) -> JsResult<()> {
    let stored = vm.to_stored_string(value)?;
    let (text, origin) = vm.hushed(|vm| vm.to_string(stored));
    if origin.is_none() {
        return replace_with_text(vm, text?, parent);
    }
    let node = create_data(vm, node_document(vm, parent), Kind::Text, "");
    vm.set_slot(node, DATA, stored);
    replace_all(vm, Some(node), parent)
}

/// "Replace data".
pub(super) fn replace_data(vm: &mut Vm, node: Ref, replaced: Range<usize>, added: &[u16]) -> JsResult<()> {
    let old = data(vm, node);
    mutation::queue_data_record(vm, node)?;
    set_text(vm, node, DATA, [&old[..replaced.start], added, &old[replaced.end..]].concat());
    rendering::text_changed(vm, node)?;
    boundaries::data_replaced(vm, node, replaced, added.len())
}

pub(super) fn append_data(vm: &mut Vm, node: Ref, added: &[u16]) -> JsResult<()> {
    let end = data(vm, node).length();
    replace_data(vm, node, end..end, added)
}

/// Replaces all of it, and reads neither the old nor the new.
pub(super) fn set_data_to_value(vm: &mut Vm, node: Ref, value: Value) -> JsResult<()> {
    let data = if value == Value::Null { vm.string("") } else { vm.to_stored_string(value)? };
    mutation::queue_data_record(vm, node).map(|()| vm.set_slot(node, DATA, data))?;
    rendering::text_changed(vm, node)?;
    boundaries::data_replaced(vm, node, 0..usize::MAX, 0)
}

/// "Split a Text node". Like the engines, it shortens the node before it inserts the rest.
pub(super) fn split_text(vm: &mut Vm, node: Ref, offset: usize) -> JsResult<Ref> {
    let old = data(vm, node);
    let rest = create_data(vm, node_document(vm, node), Kind::Text, &old[offset..]);
    let Some(parent) = parent(vm, node) else {
        return replace_data(vm, node, offset..old.length(), &[]).map(|()| rest);
    };
    mutation::queue_data_record(vm, node)?;
    set_text(vm, node, DATA, &old[..offset]);
    insert(vm, rest, parent, link(vm, node, NEXT), By::Script)?;
    boundaries::text_split(vm, node, offset, rest).map(|()| rest)
}

/// The parser's "insert a character": the text joins a text node that is just before its place.
pub(crate) fn insert_text(vm: &mut Vm, text: &str, parent: Ref, child: Option<Ref>) -> JsResult<()> {
    match before(vm, parent, child).filter(|&previous| kind(vm, previous) == Kind::Text) {
        Some(previous) => append_data(vm, previous, &JsString::from(text)),
        None => {
            let node = create_data(vm, node_document(vm, parent), Kind::Text, text);
            insert(vm, node, parent, child, By::Parser)
        }
    }
}
