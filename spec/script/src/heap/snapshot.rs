//! Saving and restoring the heap, and freezing it into a new base.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Cell, Heap, Slot};
use crate::object::Kind;
use crate::{Ref, Site};

/// How a heap differs from its base. It fits only the base that it was taken over.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    cells: Box<[(Ref, Arc<Cell>)]>,
    abandoned: BTreeSet<Site>,
}

impl Slot {
    fn share(&mut self) -> Option<Arc<Cell>> {
        let content = match std::mem::replace(self, Slot::Free) {
            Slot::Free => return None,
            Slot::Shared(content) => content,
            Slot::Own(content) => Arc::new(content),
        };
        *self = Slot::Shared(Arc::clone(&content));
        Some(content)
    }
}

impl Heap {
    pub fn snapshot(&mut self) -> Snapshot {
        let share = |&cell: &Ref| (cell, self.slots[cell.0 as usize].share().expect("a listed cell is in use"));
        let cells = self.patched.iter().chain(&self.young).map(share).collect();
        Snapshot { cells, abandoned: self.abandoned.clone() }
    }

    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.era += 1;
        while let Some(cell) = self.young.pop() {
            self.free(cell);
        }
        while let Some(Ref(index)) = self.patched.pop() {
            self.slots[index as usize] = self.base[index as usize].clone().map_or(Slot::Free, Slot::Shared);
            self.is_patched[index as usize] = false;
        }
        (self.allocated_bytes, self.surviving_bytes) = (0, 0);
        self.abandoned.clone_from(&snapshot.abandoned);
        self.held.clear();
        for (cell, content) in &snapshot.cells {
            let index = cell.0 as usize;
            if index >= self.slots.len() {
                self.slots.resize_with(index + 1, || Slot::Free);
            }
            self.slots[index] = Slot::Shared(Arc::clone(content));
            if index < self.base.len() {
                self.note_patch(*cell);
            } else {
                self.young.push(*cell);
                if let Cell::Name(name) = &**content {
                    self.names.insert(name.clone(), *cell);
                }
            }
        }
    }

    /// Another heap over the same base, which the same snapshots fit.
    pub fn fork(&mut self) -> Heap {
        self.restore(&Snapshot::default());
        Heap {
            slots: self.base.iter().map(|cell| cell.clone().map_or(Slot::Free, Slot::Shared)).collect(),
            base: self.base.clone(),
            base_coroutines: self.base_coroutines.clone(),
            is_patched: self.is_patched.clone(),
            cursor: self.base.len(),
            names: self.names.clone(),
            frozen_ids: self.frozen_ids.clone(),
            drift: self.drift.clone(),
            ..Heap::default()
        }
    }

    /// Makes the present heap the base. Earlier snapshots no longer fit.
    pub fn freeze(&mut self) {
        self.freeze_ids();
        while matches!(self.slots.last(), Some(Slot::Free)) {
            self.slots.pop();
        }
        for slot in &mut self.slots {
            if let Slot::Own(Cell::Object(object)) = slot {
                object.properties.mark_frozen();
            }
        }
        self.base = self.slots.iter_mut().map(Slot::share).collect();
        let is_coroutine = |cell: &Ref| matches!(self.base[cell.0 as usize].as_deref(), Some(Cell::Coroutine(_)));
        self.base_coroutines = (0..self.base.len() as u32).map(Ref).filter(is_coroutine).collect();
        self.is_patched = vec![false; self.base.len()];
        self.patched.clear();
        self.young.clear();
        self.cursor = self.base.len();
        (self.allocated_bytes, self.surviving_bytes) = (0, 0);

        // A cursor's rank changes with its collection, without a write to the cursor, so each must always be walked.
        for index in 0..self.base.len() {
            if let Some(Cell::Object(object)) = self.base[index].as_deref()
                && matches!(&object.kind, Kind::Cursor(cursor) if cursor.collection.is_some())
            {
                self.note_patch(Ref(index as u32));
            }
        }
    }
}
