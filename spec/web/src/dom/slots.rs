//! Slots, and the flat tree that they make of a host's children and its shadow tree.
//!
//! A slot keeps its assigned nodes only so that a change to them can be told. They follow from the tree.
//!
//! <https://dom.spec.whatwg.org/#shadow-tree-slots>

use loopcheck_host::Host;
use loopcheck_script::{Call, JsResult, Ref, Value, Vm};

use super::binding::Member::*;
use super::binding::*;
use super::node::*;
use super::{attributes, mutation, shadow};

pub(super) const TABLES: &[Table] = &[
    (
        "Element Text",
        &[Getter("assignedSlot", |vm, this, _| {
            Ok(nullable(parent(vm, this).and_then(|host| shadow::open_root(vm, host)).and(slot_of(vm, this))))
        })],
    ),
    (
        "HTMLSlotElement",
        &[
            Method("assignedNodes", 0, |vm, this, call| listed(vm, this, call, |_, _| true)),
            Method("assignedElements", 0, |vm, this, call| listed(vm, this, call, is_element)),
            Action("assign", 0, assign),
        ],
    ),
];

/// If not, no node has a shadow root, and none need be looked for.
pub(super) fn are_in_use(vm: &Vm) -> bool {
    vm.host::<Host>().peek::<super::State>().is_some_and(|state| state.has_had_shadows)
}

fn is_slottable(vm: &Vm, node: Ref) -> bool {
    matches!(kind(vm, node), Kind::Element | Kind::Text)
}

fn assigned(vm: &Vm, slot: Ref) -> &[Value] {
    items(vm, rare(vm, slot, Rare::Assigned))
}

fn slots_in(vm: &Vm, root: Ref) -> impl Iterator<Item = Ref> {
    inclusive_descendants(vm, root).filter(|&it| is(vm, it, "slot"))
}

/// "Find a slot", among those of a shadow root.
fn choose(vm: &Vm, root: Ref, mut slots: impl Iterator<Item = Ref>, node: Ref) -> Option<Ref> {
    if has_flag(vm, root, Rare::IsManual) {
        return slots.find(|&slot| items(vm, rare(vm, slot, Rare::Given)).contains(&node.into()));
    }
    let name = is_slottable(vm, node).then(|| attributes::get(vm, node, "slot").unwrap_or_default())?;
    slots.find(|&slot| attributes::get(vm, slot, "name").unwrap_or_default() == name)
}

pub(super) fn slot_of(vm: &Vm, node: Ref) -> Option<Ref> {
    let root = shadow_of(vm, parent(vm, node)?)?;
    choose(vm, root, slots_in(vm, root), node)
}

/// "Assign slottables for a tree". In any but a shadow tree, the slots get none.
fn reassign(vm: &mut Vm, root: Ref) -> JsResult<()> {
    let slots = select(vm, root, |vm, it| is(vm, it, "slot"))?;
    let candidates = shadow_host(vm, root).filter(|_| !slots.is_empty()).into_iter().flat_map(|it| children(vm, it));
    let choices: Vec<_> = candidates.map(|node| (node, choose(vm, root, slots.iter().copied(), node))).collect();
    vm.spend((choices.len() * slots.len()) as u64 / 2)?;
    for slot in slots {
        let mut nodes: Vec<Value> = choices.iter().filter(|it| it.1 == Some(slot)).map(|it| it.0.into()).collect();
        let given = items(vm, rare(vm, slot, Rare::Given));
        if has_flag(vm, root, Rare::IsManual) {
            nodes.sort_by_key(|node| given.iter().position(|it| it == node));
        }
        if nodes != assigned(vm, slot) {
            let list = new_list(vm, nodes);
            set_rare(vm, slot, Rare::Assigned, list);
            mutation::signal_slot(vm, slot);
        }
    }
    Ok(())
}

/// These nodes have entered or left `parent`.
pub(super) fn children_changed(vm: &mut Vm, nodes: &[Ref], parent: Ref) -> JsResult<()> {
    if nodes.is_empty() || !are_in_use(vm) {
        return Ok(());
    }
    shadow_of(vm, parent).map_or(Ok(()), |root| reassign(vm, root))?;
    let tree = root(vm, parent);
    if shadow_host(vm, tree).is_none() {
        return Ok(());
    } else if is(vm, parent, "slot") && assigned(vm, parent).is_empty() {
        mutation::signal_slot(vm, parent);
    }
    let with_slots: Vec<Ref> = nodes.iter().copied().filter(|&it| slots_in(vm, it).next().is_some()).collect();
    if !with_slots.is_empty() {
        reassign(vm, tree)?;
    }
    with_slots.into_iter().try_for_each(|it| if root(vm, it) == it { reassign(vm, it) } else { Ok(()) })
}

/// Its attribute `slot` or `name` has changed.
pub(super) fn renamed(vm: &mut Vm, element: Ref, attribute: &str) -> JsResult<()> {
    let tree = match attribute {
        "slot" => parent(vm, element).and_then(|host| shadow_of(vm, host)),
        _ => is(vm, element, "slot").then(|| root(vm, element)),
    };
    tree.map_or(Ok(()), |tree| reassign(vm, tree))
}

fn assign(vm: &mut Vm, slot: Ref, call: &Call) -> JsResult<()> {
    let mut nodes = Vec::new();
    for index in 0..call.arguments.len() {
        let node = node_argument(vm, call, index)?;
        if !is_slottable(vm, node) {
            return Err(fail(vm, call, "TypeError", "The provided value is not of type '(Element or Text)'."));
        }
        nodes.extend((!nodes.contains(&node)).then_some(node));
    }
    let tree = root(vm, slot);
    for other in select(vm, tree, |vm, it| is(vm, it, "slot"))? {
        let kept = objects(vm, rare(vm, other, Rare::Given)).into_iter().filter(|it| !nodes.contains(it)).collect();
        let list = new_list(vm, if other == slot { nodes.clone() } else { kept });
        set_rare(vm, other, Rare::Given, list);
    }
    reassign(vm, tree)
}

fn listed(vm: &mut Vm, slot: Ref, call: &Call, is_wanted: fn(&Vm, Ref) -> bool) -> JsResult {
    let (flattens, mut found) = (crate::idl::flag(vm, call.argument(0), "flatten")?, Vec::new());
    let mut pending = if flattens { vec![slot] } else { objects(vm, rare(vm, slot, Rare::Assigned)) };
    pending.reverse();
    while let Some(node) = pending.pop() {
        vm.spend(1)?;
        if flattens && is(vm, node, "slot") && shadow::containing_host(vm, node).is_some() {
            pending.extend(flat_children(vm, node).into_iter().rev());
        } else if node != slot && is_slottable(vm, node) && is_wanted(vm, node) {
            found.push(node.into());
        }
    }
    Ok(vm.new_array(found).into())
}

/// A shadow root counts as a node of the flat tree here, between its host and its children.
fn flat_children(vm: &Vm, node: Ref) -> Vec<Ref> {
    match (shadow_of(vm, node), rare(vm, node, Rare::Assigned)) {
        (Some(root), _) => vec![root],
        (None, Value::Undefined) => children(vm, node).collect(),
        (None, assigned) => objects(vm, assigned),
    }
}

/// It is `None` for a child that no slot takes, and for the fallback of a slot that has nodes.
pub(super) fn flat_parent(vm: &Vm, node: Ref) -> Option<Ref> {
    match parent(vm, node) {
        None => shadow_host(vm, node),
        Some(host) if shadow_of(vm, host).is_some() => slot_of(vm, node),
        Some(parent) => assigned(vm, parent).is_empty().then_some(parent),
    }
}

/// The node is the first.
pub(super) fn flat_ancestors(vm: &Vm, node: Ref) -> impl Iterator<Item = Ref> {
    std::iter::successors(Some(node), |&it| flat_parent(vm, it))
}

pub(super) fn flat_contains(vm: &Vm, ancestor: Ref, node: Ref) -> bool {
    flat_ancestors(vm, node).any(|it| it == ancestor)
}

/// In the order in which they are rendered. The root is the first.
pub(super) fn flat_descendants(vm: &mut Vm, root: Ref) -> JsResult<Vec<Ref>> {
    let (mut found, mut pending) = (Vec::new(), vec![root]);
    while let Some(node) = pending.pop() {
        found.push(node);
        pending.extend(flat_children(vm, node).into_iter().rev());
    }
    vm.spend(found.len() as u64 / 2).map(|()| found)
}

/// Where an event goes next as it bubbles, if nothing keeps it in its tree.
pub(super) fn next_on_path(vm: &Vm, node: Ref) -> Option<Ref> {
    slot_of(vm, node).or_else(|| parent(vm, node)).or_else(|| shadow_host(vm, node))
}
