//! The elements of the window's document by id and by name.
//!
//! A search by walking stops at the first match, and so reads less than an index must. The index is therefore built
//! only when the walks have cost as much as it does. It is a memo, and follows the changes to the tree from then on.

use std::collections::{BTreeSet, HashMap};

use loopcheck_script::{JsResult, Ref, Vm};

use super::attributes;
use super::node::*;

/// The elements that are properties of the window and of the document under their `name`.
pub(super) const NAMED_BY_NAME: &str = "embed form img object";
/// So many nodes may be walked before an index is thought of.
const FREE_VISITS: usize = 256;

#[derive(Default)]
struct Ids {
    /// How many nodes the walks have visited, and how many they had at the last attempt to build the index.
    visited: usize,
    visited_at_attempt: usize,
    index: Option<Index>,
}

/// The keys are in lower case, as quirks mode compares ids.
#[derive(Default)]
struct Index {
    elements: HashMap<String, BTreeSet<Ref>>,
    keys: HashMap<Ref, Vec<String>>,
}

impl Index {
    fn of_document(vm: &Vm, most_nodes: usize) -> Option<Self> {
        let (mut index, mut nodes) = (Index::default(), inclusive_descendants(vm, document(vm)));
        nodes.by_ref().take(most_nodes).for_each(|node| index.add(vm, node));
        nodes.next().is_none().then_some(index)
    }

    fn add(&mut self, vm: &Vm, node: Ref) {
        let name = is_any(vm, node, NAMED_BY_NAME).then(|| attributes::get(vm, node, "name")).flatten();
        for mut key in attributes::get(vm, node, "id").into_iter().chain(name) {
            key.make_ascii_lowercase();
            self.elements.entry(key.clone()).or_default().insert(node);
            self.keys.entry(node).or_default().push(key);
        }
    }

    fn remove(&mut self, node: Ref) {
        for key in self.keys.remove(&node).unwrap_or_default() {
            self.elements.entry(key).or_default().remove(&node);
        }
    }
}

/// The ids in a shadow tree are its own.
fn is_indexed(vm: &Vm, node: Ref) -> bool {
    root(vm, node) == document(vm)
}

/// The only inclusive descendant of `root` that may have this id or name, in any case of its letters, or `Some(None)` if
/// none has. `None` means that the caller must walk, and then [`count_walk`].
pub(super) fn candidate(vm: &mut Vm, root: Ref, key: &str) -> Option<Option<Ref>> {
    let mut found = None;
    vm.update_memo(|ids: &mut Ids, vm| {
        let Some(index) = ids.index.as_ref().filter(|_| is_indexed(vm, root)) else { return };
        let mut elements = index.elements.get(&key.to_ascii_lowercase()).into_iter().flatten().copied();
        let first = elements.next();
        found = elements.next().is_none().then(|| first.filter(|&it| contains(vm, root, it)));
    });
    found
}

/// Says that a search for an id or a name has visited so many nodes.
pub(super) fn count_walk(vm: &mut Vm, visited: usize) -> JsResult<()> {
    vm.with_memo(|ids: &mut Ids, vm| {
        ids.visited += visited;
        if ids.index.is_none() && ids.visited > FREE_VISITS + 2 * ids.visited_at_attempt {
            ids.visited_at_attempt = ids.visited;
            // An id that is vague must stay so unless a search comes across it.
            let (index, vague) = vm.hushed(|vm| Index::of_document(vm, ids.visited / 2));
            ids.index = index.filter(|_| vague.is_none());
        }
    });
    vm.spend_on_state(visited as u64 / 2)
}

/// The first `most` inclusive descendants of `root` that pass a test, which only one with this id or name can.
pub(super) fn search(
    vm: &mut Vm,
    root: Ref,
    (key, most): (&str, usize),
    test: impl Fn(&Vm, Ref) -> bool,
) -> JsResult<Vec<Ref>> {
    if let Some(candidate) = candidate(vm, root, key) {
        return Ok(candidate.into_iter().filter(|&it| test(vm, it)).collect());
    }
    let mut visited = 0;
    let nodes = inclusive_descendants(vm, root).inspect(|_| visited += 1);
    let found = nodes.filter(|&it| test(vm, it)).take(most).collect();
    count_walk(vm, visited).map(|()| found)
}

fn update(vm: &mut Vm, work: impl FnOnce(&mut Index, &Vm)) {
    vm.update_memo(|ids: &mut Ids, vm| {
        if let Some(index) = &mut ids.index
            && vm.hushed(|vm| work(index, vm)).1.is_some()
        {
            ids.index = None;
        }
    });
}

pub(super) fn attached(vm: &mut Vm, node: Ref) {
    update(vm, |index, vm| {
        if is_indexed(vm, node) {
            inclusive_descendants(vm, node).for_each(|it| index.add(vm, it));
        }
    });
}

pub(super) fn detached(vm: &mut Vm, node: Ref) {
    update(vm, |index, vm| inclusive_descendants(vm, node).for_each(|it| index.remove(it)));
}

pub(super) fn attribute_changed(vm: &mut Vm, element: Ref, name: &str) {
    if matches!(name, "id" | "name") {
        update(vm, |index, vm| {
            index.remove(element);
            if is_indexed(vm, element) {
                index.add(vm, element);
            }
        });
    }
}
