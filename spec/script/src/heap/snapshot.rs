//! Saving and restoring the heap.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::base::Base;
use super::segment::{Member, Segment};
use super::{Cell, Heap};
use crate::{Ref, Site};

/// How a heap differs from its base. It fits every fork of the heap, also after more code has been loaded.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// `None` is the loaded program's.
    base: Option<Arc<Base>>,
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
    pub fn has(&self, cell: Ref) -> bool {
        let members = self.segments.iter().flat_map(|segment| &segment.members).map(|member| member.cell);
        self.loose.iter().map(|(own, _)| *own).chain(members).any(|own| own == cell)
    }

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
            base: (!Arc::ptr_eq(&self.base, &self.loaded)).then(|| Arc::clone(&self.base)),
            loose,
            segments: self.segments.iter().cloned().collect(),
            patched: self.patched[..].into(),
            abandoned: self.abandoned.clone(),
            names: self.names.known.len(),
            edition,
        }
    }

    /// Leaves just the base that it has.
    pub(super) fn restore_base(&mut self) {
        self.restore(&Snapshot { base: Some(Arc::clone(&self.base)), ..Snapshot::default() });
    }

    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.era += 1;
        while let Some(cell) = self.young.pop().or_else(|| self.loose_patches.pop()) {
            self.vacate(cell);
        }
        let base = snapshot.base.as_ref().unwrap_or(&self.loaded);
        if !Arc::ptr_eq(base, &self.base) {
            let base = Arc::clone(base);
            self.restore_segments(&[]);
            self.change_base(base);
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
}
