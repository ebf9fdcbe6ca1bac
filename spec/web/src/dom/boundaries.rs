//! The places in a tree that follow its changes: the ends of live ranges, and the references of node iterators.
//!
//! A change must find them, so each stays in a list, and is never garbage. A selection takes out those that it has made and
//! no script has seen.
//!
//! <https://dom.spec.whatwg.org/#concept-live-range>

use std::cmp::Ordering;
use std::ops::Range;

use loopcheck_host::work::object;
use loopcheck_script::intrinsics::OBJECT_PROTOTYPE;
use loopcheck_script::{JsResult, Ref, Value, Vm};

use super::node::*;
use super::traversal;
use crate::idl::{intrinsic, keep};

const FOLLOWERS: &str = "live ranges and iterators";
/// The first of the two slots of each end of a range: its node, and its offset.
pub(super) const START: usize = 0;
pub(super) const END: usize = 2;

/// A "boundary point".
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Point {
    pub node: Ref,
    pub offset: usize,
}

impl Point {
    pub fn of(vm: &Vm, range: Ref, end: usize) -> Self {
        let offset = vm.as_number(vm.slot(range, end + 1)).unwrap_or_default() as usize;
        Point { node: object(vm.slot(range, end)), offset }
    }

    pub fn store(self, vm: &mut Vm, range: Ref, end: usize) {
        vm.set_slot(range, end, self.node);
        vm.set_slot(range, end + 1, self.offset);
    }

    pub fn before(vm: &Vm, child: Ref) -> Option<Self> {
        parent(vm, child).map(|node| Point { node, offset: index(vm, child) })
    }

    pub fn after(vm: &Vm, child: Ref) -> Option<Self> {
        Point::before(vm, child).map(|it| Point { offset: it.offset + 1, ..it })
    }

    pub fn at_ends_of(vm: &Vm, node: Ref) -> [Self; 2] {
        [0, length(vm, node)].map(|offset| Point { node, offset })
    }

    /// The two must have one root. Points are in the order of their paths from it.
    pub fn compare(self, vm: &Vm, other: Point) -> Ordering {
        let path = |point: Point| {
            let mut path: Vec<usize> = inclusive_ancestors(vm, point.node).map(|it| index(vm, it)).collect();
            path.reverse();
            path.push(point.offset);
            path
        };
        if self.node == other.node { self.offset.cmp(&other.offset) } else { path(self).cmp(&path(other)) }
    }
}

/// A node's "length".
pub(super) fn length(vm: &Vm, node: Ref) -> usize {
    if is_character_data(vm, node) { data(vm, node).length() } else { children(vm, node).count() }
}

pub(super) fn install(vm: &mut Vm) {
    let holder = vm.new_record(OBJECT_PROTOTYPE, "List", &[Value::Undefined]);
    keep(vm, FOLLOWERS, holder);
}

fn followers(vm: &Vm) -> Vec<Ref> {
    objects(vm, vm.slot(intrinsic(vm, FOLLOWERS), 0))
}

pub(super) fn set_live(vm: &mut Vm, follower: Ref, is_live: bool) -> JsResult<()> {
    let mut all = followers(vm);
    vm.spend(all.len() as u64 / 4)?;
    all.retain(|&it| it != follower);
    all.extend(is_live.then_some(follower));
    let list = new_list(vm, all);
    vm.set_slot(intrinsic(vm, FOLLOWERS), 0, list);
    Ok(())
}

/// Moves each end of each live range for which `moved` gives a new place.
fn follow(vm: &mut Vm, moved: impl Fn(&Vm, Point) -> Option<Point>) -> JsResult<()> {
    for range in followers(vm) {
        vm.spend(1)?;
        for end in [START, END] {
            if vm.record_class(range) == Some("Range")
                && let Some(point) = moved(vm, Point::of(vm, range, end))
            {
                point.store(vm, range, end);
            }
        }
    }
    Ok(())
}

/// So many nodes are about to go in front of `child`.
pub(super) fn before_insertion(vm: &mut Vm, count: usize, parent: Ref, child: Ref) -> JsResult<()> {
    follow(vm, |vm, it| {
        (it.node == parent && it.offset > index(vm, child)).then_some(Point { offset: it.offset + count, ..it })
    })
}

pub(super) fn before_removal(vm: &mut Vm, node: Ref, parent: Ref) -> JsResult<()> {
    followers(vm).into_iter().for_each(|it| traversal::before_removal(vm, it, node));
    follow(vm, |vm, it| match it.node == parent {
        true => (it.offset > index(vm, node)).then(|| Point { offset: it.offset - 1, ..it }),
        false => contains(vm, node, it.node).then(|| Point::before(vm, node)).flatten(),
    })
}

pub(super) fn data_replaced(vm: &mut Vm, node: Ref, replaced: Range<usize>, added: usize) -> JsResult<()> {
    follow(vm, |_, it| {
        let past_it = it.offset.checked_sub(replaced.end).filter(|&distance| distance > 0);
        let offset = replaced.start + past_it.map_or(0, |distance| added + distance);
        (it.node == node && it.offset > replaced.start).then_some(Point { node, offset })
    })
}

/// What followed the offset is in `rest` now, which has been inserted.
pub(super) fn text_split(vm: &mut Vm, node: Ref, offset: usize, rest: Ref) -> JsResult<()> {
    follow(vm, |vm, it| match it.node == node {
        true => (it.offset > offset).then(|| Point { node: rest, offset: it.offset - offset }),
        false => Point::after(vm, rest).filter(|_| Point::before(vm, rest) == Some(it)),
    })
}

/// The text of `next` has been added to `node`, from this offset on.
pub(super) fn before_merging(vm: &mut Vm, next: Ref, node: Ref, offset: usize) -> JsResult<()> {
    follow(vm, |vm, it| match it.node == next {
        true => Some(Point { node, offset: offset + it.offset }),
        false => (Point::before(vm, next) == Some(it)).then_some(Point { node, offset }),
    })
}
