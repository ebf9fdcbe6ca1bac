//! Saving and restoring the heap, and making a base of it.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::segment::{Member, Segment};
use super::slots::Vacancies;
use super::{Cell, Heap};
use crate::object::Kind;
use crate::{Ref, Site};

/// How a heap differs from its base. It fits the base that it was taken over, also after that has been extended.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    loose: Box<[(Ref, Arc<Cell>)]>,
    segments: Box<[Arc<Segment>]>,
    patched: Box<[Ref]>,
    abandoned: BTreeSet<Site>,
    /// How many late names it may refer to.
    names: usize,
    /// The same for the extensions of the base.
    pub(crate) edition: usize,
}

impl Snapshot {
    pub fn cells(&self) -> usize {
        self.loose.len() + self.segments.iter().map(|segment| segment.members.len()).sum::<usize>()
    }
}

impl Heap {
    pub fn snapshot(&mut self, edition: usize) -> Snapshot {
        for index in 0..self.segments.capacity() {
            if self.segments.unchanged(index).is_none() {
                self.dissolve(index);
            }
        }
        let [patches, young] = [&mut self.loose_patches, &mut self.young].map(std::mem::take);
        let share = |&cell: &Ref| (cell, self.slot_mut(cell).share().expect("a listed cell is in use"));
        let loose = patches.iter().chain(&young).map(share).collect();
        (self.loose_patches, self.young) = (patches, young);
        Snapshot {
            loose,
            segments: self.segments.iter().cloned().collect(),
            patched: self.patched[..].into(),
            abandoned: self.abandoned.clone(),
            names: self.names.known.len(),
            edition,
        }
    }

    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.era += 1;
        while let Some(cell) = self.young.pop().or_else(|| self.loose_patches.pop()) {
            self.vacate(cell);
        }
        if !(self.segments.is_empty() && snapshot.segments.is_empty()) {
            self.restore_segments(&snapshot.segments);
        }
        for (cell, content) in &snapshot.loose {
            self.occupy(*cell, content);
            if self.is_base(*cell) { self.loose_patches.push(*cell) } else { self.young.push(*cell) }
        }
        self.patched.clear();
        self.patched.extend_from_slice(&snapshot.patched);
        (self.allocated_bytes, self.surviving_bytes, self.name_bytes) = (0, 0, 0);
        self.abandoned.clone_from(&snapshot.abandoned);
        self.held.clear();
        if snapshot.names > self.names.known.len() {
            self.names.catch_up();
        }
    }

    /// Those that are in the heap already stay, and their cells are not touched.
    fn restore_segments(&mut self, wanted: &[Arc<Segment>]) {
        let (mut stays, mut missing) = (vec![false; self.segments.capacity()], Vec::new());
        for segment in wanted {
            let is_it = |&index: &usize| self.segments.unchanged(index).is_some_and(|it| Arc::ptr_eq(it, segment));
            match self.note(segment.head).segment().filter(is_it) {
                Some(index) => stays[index] = true,
                None => missing.push(segment),
            }
        }
        for index in (0..stays.len()).filter(|&index| !stays[index]) {
            for &Member { cell, .. } in self.segments.remove(index).iter().flat_map(|segment| &segment.members) {
                self.vacate(cell);
                self.note_mut(cell).leave();
            }
        }
        for segment in missing {
            let index = self.segments.next_index();
            for Member { cell, number, content } in &segment.members {
                self.occupy(*cell, content);
                self.note_mut(*cell).join(index, *number);
            }
            self.segments.insert(Arc::clone(segment));
        }
    }

    /// Another heap over the same base, which the same snapshots fit.
    pub fn fork(&mut self) -> Heap {
        self.restore(&Snapshot::default());
        let mut fork = Heap {
            base_coroutines: self.base_coroutines.clone(),
            names: self.names.clone(),
            frozen_ids: self.frozen_ids.clone(),
            drift: self.drift.clone(),
            ..Heap::default()
        };
        fork.main.extend_base(&self.main.base);
        fork.late.extend_base(&self.late.base);
        fork
    }

    /// Makes the present heap the base. Earlier snapshots no longer fit.
    pub fn freeze(&mut self) {
        self.dissolve_all();
        self.freeze_ids();
        self.main.freeze(0);
        self.late.freeze(0);
        self.patched.clear();
        self.loose_patches.clear();
        self.young.clear();
        self.vacancies = Vacancies::default();
        (self.allocated_bytes, self.surviving_bytes) = (0, 0);

        self.base_coroutines.clear();
        for cell in (0..self.main.base.len() as u32).map(Ref) {
            match self.original(cell).map(|it| &**it) {
                Some(Cell::Coroutine(_)) => self.base_coroutines.push(cell),
                // A cursor's rank changes with its collection, without a write to the cursor, so each must always be walked.
                Some(Cell::Object(it)) if matches!(&it.kind, Kind::Cursor(it) if it.collection.is_some()) => {
                    self.note_patch(cell)
                }
                _ => {}
            }
        }
    }

    /// From now on, what is allocated is for the late area. The heap must be just its base.
    pub fn begin_extension(&mut self) {
        self.is_extending = true;
    }

    /// Adds that to the base and returns it, if it is to be kept and the rest of the base is still as it was.
    pub fn end_extension(&mut self, is_kept: bool) -> Option<&[Option<Arc<Cell>>]> {
        let (start, is_kept) = (self.late.base.len(), is_kept && self.patched.is_empty());
        self.is_extending = false;
        self.restore(&Snapshot::default());
        if !is_kept {
            self.late.slots.truncate(start);
        }
        self.late.freeze(start);
        is_kept.then(|| &self.late.base[start..])
    }

    /// Takes over what another heap has added to the base. These are all of its late cells.
    pub fn catch_up(&mut self, late: &[Option<Arc<Cell>>]) {
        self.late.extend_base(&late[self.late.base.len()..]);
        self.names.catch_up();
    }
}
