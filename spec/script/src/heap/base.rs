//! Bases: the one that a loaded program has, and those that are made of its start-up.
//!
//! A first turn that makes choices ends in several heaps, and each can become the base of all the states after it. A snapshot
//! names its base, and the heap changes over to that when it is restored.

use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::slots::Vacancies;
use super::{Cell, Heap, Snapshot};
use crate::Ref;
use crate::object::Kind;

#[derive(Debug, Default)]
pub(super) struct Base {
    main: Vec<Option<Arc<Cell>>>,
    /// As much of the late area as there was. The rest is as it was loaded.
    late: Vec<Option<Arc<Cell>>>,
    /// Listed so that finding the waiting functions costs nothing for the size of the base.
    pub coroutines: Vec<Ref>,
    /// The ids that its cells hold. No walk meets them there, so they cannot be renumbered anywhere else.
    pub ids: FxHashSet<i128>,
    /// States name its cells by their addresses, so only those with the very same cells at the same addresses share this.
    pub digest: [u8; 16],
}

impl Heap {
    /// Makes the present heap the base that a loaded program has, and that an empty snapshot stands for.
    pub fn freeze(&mut self) {
        self.make_base(Base::default());
        self.loaded = Arc::clone(&self.base);
    }

    /// Makes it the base of the snapshots that follow from it.
    pub fn freeze_start(&mut self) {
        self.dissolve_all();
        let above = (self.main.base.len() as u32..self.main.slots.len() as u32).map(Ref);
        let young: Vec<_> = above.filter(|&cell| self.content(cell).is_some()).collect();
        let (cells, _) = self.digest(|tracer| young.iter().for_each(|&cell| (cell.0, cell).hash(tracer)));
        let mut ids: Vec<_> = self.scratch.ids.iter().map(|(&id, &number)| (number, id.to_le_bytes())).collect();
        ids.sort_unstable();
        let all_ids = self.base.ids.iter().chain(self.scratch.ids.keys()).copied().collect();
        let digest = self.digest_part((cells.to_le_bytes(), ids)).to_le_bytes();
        self.make_base(Base { ids: all_ids, digest, ..Base::default() });
    }

    fn make_base(&mut self, mut base: Base) {
        self.main.freeze(0);
        self.late.freeze(0);
        self.patched.clear();
        self.loose_patches.clear();
        self.young.clear();
        self.vacancies = Vacancies::default();
        (self.allocated_bytes, self.surviving_bytes) = (0, 0);
        for cell in (0..self.main.base.len() as u32).map(Ref) {
            match self.original(cell).map(|it| &**it) {
                Some(Cell::Coroutine(_)) => base.coroutines.push(cell),
                // A cursor's rank changes with its collection, without a write to the cursor, so each must always be walked.
                Some(Cell::Object(it)) if matches!(&it.kind, Kind::Cursor(it) if it.collection.is_some()) => {
                    self.note_patch(cell)
                }
                _ => {}
            }
        }
        self.base = Arc::new(Base { main: self.main.base.clone(), late: self.late.base.clone(), ..base });
    }

    /// Whether it is a cell that a start-up has made and frozen.
    pub fn is_of_start_up(&self, cell: Ref) -> bool {
        (self.loaded.main.len()..self.main.base.len()).contains(&(cell.0 as usize))
    }

    /// The heap must be just its base.
    pub(super) fn change_base(&mut self, base: Arc<Base>) {
        self.main.rebase(base.main.iter());
        self.late.rebase(base.late.iter().chain(&self.loaded_late[base.late.len()..]));
        (self.vacancies, self.base) = (Vacancies::default(), base);
    }

    /// Another heap of the same program, which the same snapshots fit.
    pub fn fork(&self) -> Heap {
        let mut fork = Heap {
            loaded: Arc::clone(&self.loaded),
            loaded_late: self.loaded_late.clone(),
            names: self.names.clone(),
            drift: self.drift.clone(),
            ..Heap::default()
        };
        fork.change_base(Arc::clone(&self.loaded));
        fork
    }

    /// The same, made of an earlier fork that is of no more use. That costs nothing for the size of the base, which stays the
    /// one that it has until a snapshot is restored.
    pub fn fork_reusing(&self, mut spare: Heap) -> Heap {
        spare.restore_base();
        let Heap { mut main, late, base, loaded_late, .. } = spare;
        main.slots.truncate(main.base.len());
        main.notes.truncate(main.base.len());
        let (loaded, names, drift) = (Arc::clone(&self.loaded), self.names.clone(), self.drift.clone());
        let mut fork = Heap { main, late, base, loaded, loaded_late, names, drift, ..Heap::default() };
        fork.catch_up(&self.loaded_late);
        fork
    }

    /// From now on, what is allocated is for the late area. The heap must be just the loaded base.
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
        self.loaded_late.extend_from_slice(&self.late.base[start..]);
        is_kept.then(|| &self.loaded_late[start..])
    }

    /// Takes over what another heap has added to the base. These are all of its late cells.
    pub fn catch_up(&mut self, late: &[Option<Arc<Cell>>]) {
        let new = &late[self.loaded_late.len()..];
        self.loaded_late.extend_from_slice(new);
        self.late.extend_base(new);
        self.names.catch_up();
    }
}
