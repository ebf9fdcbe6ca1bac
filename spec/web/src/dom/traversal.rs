//! `TreeWalker` and `NodeIterator`.
//!
//! <https://dom.spec.whatwg.org/#traversal>

use loopcheck_host::work::object;
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Attributes, Call, JsResult, Ref, Value, Vm};

use super::binding::Member::*;
use super::binding::*;
use super::boundaries;
use super::node::*;
use crate::idl::{illegal_constructor, is_set, prototype_of};

const ITERATOR: &str = "NodeIterator";
const ROOT: usize = 0;
const WHAT_TO_SHOW: usize = 1;
const FILTER: usize = 2;
/// The filter is running.
const IS_ACTIVE: usize = 3;
/// A walker's current node, or an iterator's reference.
const CURRENT: usize = 4;
const IS_BEFORE: usize = 5;

const ACCEPT: u16 = 1;
const REJECT: u16 = 2;
const SKIP: u16 = 3;

/// The links to the first child and to the next sibling, in each direction.
const FORWARDS: [usize; 2] = [FIRST_CHILD, NEXT];
const BACKWARDS: [usize; 2] = [LAST_CHILD, PREVIOUS];

pub(super) const TABLES: &[Table] = &[
    (
        "Document",
        &[
            Method("createTreeWalker", 1, |vm, _, call| create(vm, call, "TreeWalker").map(Value::from)),
            Method("createNodeIterator", 1, |vm, _, call| {
                let iterator = create(vm, call, ITERATOR)?;
                boundaries::set_live(vm, iterator, true).map(|()| iterator.into())
            }),
        ],
    ),
    (
        "TreeWalker NodeIterator",
        &[
            Getter("root", |vm, this, _| Ok(vm.slot(this, ROOT))),
            Getter("whatToShow", |vm, this, _| Ok(vm.slot(this, WHAT_TO_SHOW))),
            Getter("filter", |vm, this, _| Ok(vm.slot(this, FILTER))),
        ],
    ),
    (
        "TreeWalker",
        &[
            Property(
                "currentNode",
                |vm, this, _| Ok(vm.slot(this, CURRENT)),
                |vm, this, call| node_argument(vm, call, 0).map(|node| vm.set_slot(this, CURRENT, node)),
            ),
            Method("parentNode", 0, |vm, this, call| walk(vm, this, call, Walk::parent)),
            Method("firstChild", 0, |vm, this, call| walk(vm, this, call, |it, from| it.child(from, FORWARDS))),
            Method("lastChild", 0, |vm, this, call| walk(vm, this, call, |it, from| it.child(from, BACKWARDS))),
            Method("nextSibling", 0, |vm, this, call| walk(vm, this, call, |it, from| it.sibling(from, FORWARDS))),
            Method("previousSibling", 0, |vm, this, call| walk(vm, this, call, |it, from| it.sibling(from, BACKWARDS))),
            Method("nextNode", 0, |vm, this, call| walk(vm, this, call, Walk::next)),
            Method("previousNode", 0, |vm, this, call| walk(vm, this, call, Walk::previous)),
        ],
    ),
    (
        ITERATOR,
        &[
            Getter("referenceNode", |vm, this, _| Ok(vm.slot(this, CURRENT))),
            Getter("pointerBeforeReferenceNode", |vm, this, _| Ok(vm.slot(this, IS_BEFORE))),
            Method("nextNode", 0, |vm, this, call| walk(vm, this, call, |it, from| it.iterate(from, false))),
            Method("previousNode", 0, |vm, this, call| walk(vm, this, call, |it, from| it.iterate(from, true))),
            Action("detach", 0, |_, _, _| Ok(())),
        ],
    ),
];

pub(super) fn install(vm: &mut Vm) {
    let filter = vm.new_function("NodeFilter", 0, illegal_constructor, &[]);
    vm.put(GLOBAL, "NodeFilter", filter, Attributes::HIDDEN);
    let shown = NODE_TYPES.split(' ').zip(0..).map(|(name, bit)| (format!("SHOW_{name}"), 1 << bit));
    let others = [("FILTER_ACCEPT", 1), ("FILTER_REJECT", 2), ("FILTER_SKIP", 3), ("SHOW_ALL", u32::MAX)];
    for (name, number) in others.map(|(name, number)| (name.into(), number)).into_iter().chain(shown) {
        vm.put(filter, name.as_str(), number, Attributes { enumerable: true, ..Attributes::CONSTANT });
    }
}

fn create(vm: &mut Vm, call: &Call, class: &'static str) -> JsResult<Ref> {
    let root = node_argument(vm, call, 0)?.into();
    let shown = if call.argument(1).is_undefined() { u32::MAX } else { vm.to_uint32(call.argument(1))? };
    let filter = match call.argument(2) {
        given if given.is_nullish() => Value::Null,
        given if given.is_object() => given,
        _ => return Err(fail(vm, call, "TypeError", "parameter 3 is not of type 'Object'.")),
    };
    Ok(vm.new_record(prototype_of(vm, class), class, &[root, shown.into(), filter, false.into(), root, true.into()]))
}

/// One call of a walker or an iterator.
struct Walk<'a> {
    vm: &'a mut Vm,
    call: &'a Call<'a>,
    this: Ref,
    root: Ref,
}

type Found = JsResult<Option<Ref>>;

fn walk<'a>(vm: &'a mut Vm, this: Ref, call: &'a Call, steps: fn(&mut Walk<'a>, Ref) -> Found) -> JsResult {
    let [root, from] = [ROOT, CURRENT].map(|slot| object(vm.slot(this, slot)));
    let mut walk = Walk { vm, call, this, root };
    let found = steps(&mut walk, from)?;
    found.into_iter().for_each(|node| walk.vm.set_slot(this, CURRENT, node));
    Ok(nullable(found))
}

impl Walk<'_> {
    /// "Filter" a node.
    fn judge(&mut self, node: Ref) -> JsResult<u16> {
        let (vm, this) = (&mut *self.vm, self.this);
        vm.spend(1)?;
        let filter = vm.slot(this, FILTER);
        if is_set(vm, this, IS_ACTIVE) {
            return Err(fail(vm, self.call, "InvalidStateError", "Filter function can't be recursive"));
        } else if vm.to_uint32(vm.slot(this, WHAT_TO_SHOW))? & (1 << (kind(vm, node) as u32 - 1)) == 0 {
            return Ok(SKIP);
        } else if filter == Value::Null {
            return Ok(ACCEPT);
        }
        vm.set_slot(this, IS_ACTIVE, true);
        let answer = match vm.is_callable(filter) {
            true => vm.call(filter, Value::Undefined, &[node.into()]),
            false => vm.invoke(filter, "acceptNode", &[node.into()]),
        };
        let answer = answer.and_then(|it| vm.to_uint32(it));
        vm.set_slot(this, IS_ACTIVE, false);
        answer.map(|it| it as u16)
    }

    fn parent(&mut self, mut node: Ref) -> Found {
        while let Some(parent) = parent(self.vm, node).filter(|_| node != self.root) {
            if self.judge(parent)? == ACCEPT {
                return Ok(Some(parent));
            }
            node = parent;
        }
        Ok(None)
    }

    /// "Traverse children".
    fn child(&mut self, from: Ref, [down, across]: [usize; 2]) -> Found {
        let mut next = link(self.vm, from, down);
        while let Some(node) = next {
            let verdict = self.judge(node)?;
            if verdict == ACCEPT {
                break;
            }
            let vm = &*self.vm;
            let above = along(vm, node, PARENT).take_while(|&it| it != self.root && it != from);
            let beside = || [node].into_iter().chain(above).find_map(|it| link(vm, it, across));
            next = link(vm, node, down).filter(|_| verdict == SKIP).or_else(beside);
        }
        Ok(next)
    }

    /// "Traverse siblings".
    fn sibling(&mut self, mut node: Ref, [down, across]: [usize; 2]) -> Found {
        while node != self.root {
            let mut next = link(self.vm, node, across);
            while let Some(sibling) = next {
                node = sibling;
                next = match self.judge(node)? {
                    ACCEPT => return Ok(Some(node)),
                    REJECT => None,
                    _ => link(self.vm, node, down),
                }
                .or(link(self.vm, node, across));
            }
            match parent(self.vm, node).filter(|&it| it != self.root) {
                Some(parent) if self.judge(parent)? != ACCEPT => node = parent,
                _ => break,
            }
        }
        Ok(None)
    }

    fn next(&mut self, mut node: Ref) -> Found {
        let mut verdict = ACCEPT;
        loop {
            let next =
                if verdict == REJECT { after(self.vm, node, self.root) } else { following(self.vm, node, self.root) };
            let Some(next) = next else { return Ok(None) };
            (node, verdict) = (next, self.judge(next)?);
            if verdict == ACCEPT {
                return Ok(Some(node));
            }
        }
    }

    fn previous(&mut self, mut node: Ref) -> Found {
        while node != self.root {
            let sibling = link(self.vm, node, PREVIOUS);
            let Some(next) = sibling.or(parent(self.vm, node)) else { break };
            let mut verdict = self.judge(next)?;
            node = next;
            while let Some(last) = link(self.vm, node, LAST_CHILD).filter(|_| sibling.is_some() && verdict != REJECT) {
                (node, verdict) = (last, self.judge(last)?);
            }
            if verdict == ACCEPT {
                return Ok(Some(node));
            }
        }
        Ok(None)
    }

    /// An iterator's "traverse".
    fn iterate(&mut self, from: Ref, goes_back: bool) -> Found {
        let root = self.root;
        let step =
            |vm: &Vm, it| if goes_back { preceding(vm, it).filter(|_| it != root) } else { following(vm, it, root) };
        let mut next =
            if is_set(self.vm, self.this, IS_BEFORE) == goes_back { step(self.vm, from) } else { Some(from) };
        while let Some(node) = next {
            if self.judge(node)? == ACCEPT {
                self.vm.set_slot(self.this, IS_BEFORE, goes_back);
                break;
            }
            next = step(self.vm, node);
        }
        Ok(next)
    }
}

/// The first node after all that `node` holds, inside `root`.
pub(super) fn after(vm: &Vm, node: Ref, root: Ref) -> Option<Ref> {
    inclusive_ancestors(vm, node).take_while(|&it| it != root).find_map(|it| link(vm, it, NEXT))
}

/// The node before it in tree order.
fn preceding(vm: &Vm, node: Ref) -> Option<Ref> {
    link(vm, node, PREVIOUS).map(|it| along(vm, it, LAST_CHILD).last().unwrap_or(it)).or(parent(vm, node))
}

/// The "NodeIterator pre-remove steps", if `follower` is an iterator.
pub(super) fn before_removal(vm: &mut Vm, follower: Ref, node: Ref) {
    if vm.record_class(follower) != Some(ITERATOR) {
        return;
    }
    let [root, reference] = [ROOT, CURRENT].map(|slot| object(vm.slot(follower, slot)));
    if contains(vm, node, reference) && !contains(vm, node, root) {
        let next = after(vm, node, root).filter(|_| is_set(vm, follower, IS_BEFORE));
        vm.set_slot(follower, IS_BEFORE, next.is_some());
        vm.set_slot(follower, CURRENT, next.or(preceding(vm, node)).unwrap_or(root));
    }
}
