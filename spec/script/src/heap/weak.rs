//! The collection of what only a `WeakRef` holds.
//!
//! The heap holds such a target like any other cell. But an engine may have freed it between any two turns, so at a
//! turn's first `deref` the host chooses whether all of them are gone.

use std::hash::Hash;

use super::Cell;
use super::tracer::Mode;
use crate::object::{Kind, Object};
use crate::{Ref, Value, Vm};

pub(crate) const WEAK_REF: &str = "WeakRef";

/// What is refused of a program whose heap was frozen in the hope that it would not come to this.
pub const WEAK_REF_TO_FROZEN: &str = "a `WeakRef` to a part of a large start-up, in which no source names `WeakRef`,";

/// What lasts for one turn.
#[derive(Default)]
pub(crate) struct WeakRefs {
    /// Those made in this turn, whose targets stay until it ends.
    pub fresh: Vec<Ref>,
    has_chosen: bool,
}

impl Vm {
    /// As [`Vm::freeze_start`], but whatever the sources name, as long as no `WeakRef` is alive. Call it when the garbage has
    /// just been collected.
    pub fn freeze_hopefully(&mut self) {
        let older = self.heap.segments.iter().flat_map(|segment| &segment.members).map(|member| &member.cell);
        let is_weak_ref =
            |&cell: &Ref| matches!(self.heap.peek(cell), Cell::Object(Object { kind: Kind::Record(WEAK_REF, _), .. }));
        if !older.chain(&self.heap.young).any(is_weak_ref) {
            self.heap.freeze_start();
        }
    }

    /// Call it before `weak_ref` is read.
    pub(crate) fn consider_collecting(&mut self, weak_ref: Ref) {
        if self.weak_refs.has_chosen || self.weak_refs.fresh.contains(&weak_ref) {
            return;
        }
        self.weak_refs.has_chosen = true;
        // Whether anything else holds a target depends on cells that the turn does not touch.
        self.give_up_footprint();
        let fresh: rustc_hash::FxHashSet<Ref> = self.weak_refs.fresh.iter().copied().collect();
        let with_young_target = |&cell: &Ref| match self.heap.peek(cell) {
            Cell::Object(Object { kind: Kind::Record(WEAK_REF, slots), .. }) if !fresh.contains(&cell) => {
                match slots[0] {
                    Value::Object(target) | Value::Symbol(target) if !self.heap.is_base(target) => {
                        Some((cell, target, slots[0]))
                    }
                    _ => None,
                }
            }
            _ => None,
        };
        let older = self.heap.segments.iter().flat_map(|segment| &segment.members).map(|member| &member.cell);
        let held: Vec<_> = older.chain(&self.heap.young).filter_map(with_young_target).collect();

        held.iter().for_each(|&(cell, ..)| self.set_slot(cell, 0, Value::Undefined));
        self.heap.trace(Mode::Mark, |tracer| {
            tracer.patches();
            self.stack.roots().hash(tracer);
            self.host.borrow().trace(tracer);
            tracer.follow();
        });
        let is_loose =
            |&(cell, target, _): &(Ref, Ref, Value)| self.heap.was_reached(cell) && !self.heap.was_reached(target);
        let collects = held.iter().any(is_loose) && self.host.get_mut().collects();
        for (cell, target, value) in held {
            if !collects || self.heap.was_reached(target) {
                self.set_slot(cell, 0, value);
            }
        }
    }
}
