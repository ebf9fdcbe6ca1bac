//! The heap, and the one gateway through which every cell is read and written.
//!
//! Built-ins and code are a frozen *base*. A state is its patches to the base plus its young cells, and a
//! [`Snapshot`] shares both with the heap until one is written. Cells never move.

mod access;
mod brood;
mod cell;
mod cluster;
mod collect;
mod cover;
mod footprint;
mod snapshot;
mod tracer;
mod weak;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use access::Cells;
pub(crate) use brood::Brood;
pub use brood::Part;
pub(crate) use cell::{Cell, Symbol, VagueArray};
pub use cluster::{Cluster, Division, Holder};
pub use cover::Flat;
pub use footprint::{Countdown, Footprint, Role};
pub use snapshot::Snapshot;
pub use tracer::Tracer;
pub(crate) use weak::{WEAK_REF, WeakRefs};

use crate::{Drift, JsString, Ref, Site};

/// Its tag and a cell's are bytes of their own, which are quicker to test than spare values of a field.
#[repr(u8)]
enum Slot {
    Free,
    /// Also held by the base or by snapshots, so it is copied before a write.
    Shared(Arc<Cell>),
    Own(Cell),
}

impl Slot {
    #[inline(always)]
    fn content(&self) -> Option<&Cell> {
        if let Slot::Own(content) = self {
            return Some(content);
        }
        // A loop that takes any time soon owns the cells that it works on.
        std::hint::cold_path();
        if let Slot::Shared(content) = self { Some(content) } else { None }
    }
}

#[derive(Default)]
pub(crate) struct Heap {
    slots: Vec<Slot>,
    base: Vec<Option<Arc<Cell>>>,
    /// Listed so that finding the waiting functions costs nothing for the size of the base.
    base_coroutines: Vec<Ref>,
    /// The base cells that may differ from `base`, and a flag for each base cell that says the same.
    patched: Vec<Ref>,
    is_patched: Vec<bool>,
    /// The cells above the base, oldest first.
    young: Vec<Ref>,
    /// No young slot below this one is free.
    cursor: usize,
    names: FxHashMap<JsString, Ref>,
    /// The ids that base cells hold. No walk meets them there, so they cannot be renumbered anywhere else.
    frozen_ids: FxHashSet<i128>,
    /// Where the async functions wait that were collected while suspended, and so can never go on.
    abandoned: BTreeSet<Site>,
    footprint: Option<RefCell<Footprint>>,
    /// Kept from the collector while there is a footprint.
    held: Vec<Ref>,
    trail: Option<RefCell<cover::Trail>>,
    /// Whether there is a footprint or a trail.
    is_watched: bool,
    /// Changes whenever an address may get another meaning, or a footprint or a trail begins. No memo outlasts it.
    pub era: u64,
    pub drift: Drift,
    allocated_bytes: usize,
    surviving_bytes: usize,
    scratch: tracer::Scratch,
}

impl Heap {
    #[inline]
    pub fn read(&self, cell: Ref) -> &Cell {
        if self.is_watched {
            self.note_read(cell);
        }
        self.peek(cell)
    }

    #[inline]
    pub fn write(&mut self, cell: Ref) -> &mut Cell {
        if self.is_watched {
            self.note_write(cell, false);
        }
        if !matches!(self.slots[cell.0 as usize], Slot::Own(_)) {
            self.unshare(cell);
        }
        match &mut self.slots[cell.0 as usize] {
            Slot::Own(content) => content,
            _ => unreachable!("a write to a free cell"),
        }
    }

    pub fn allocate(&mut self, content: Cell) -> Ref {
        self.allocated_bytes += content.weight();
        while self.slots.get(self.cursor).is_some_and(|slot| !matches!(slot, Slot::Free)) {
            self.cursor += 1;
        }
        let cell = Ref(self.cursor as u32);
        match self.slots.get_mut(self.cursor) {
            Some(slot) => *slot = Slot::Own(content),
            None => self.slots.push(Slot::Own(content)),
        }
        self.cursor += 1;
        self.young.push(cell);
        if self.is_watched {
            self.note_write(cell, true);
        }
        cell
    }

    /// The name with this text, if there is one.
    pub fn interned(&self, text: &str) -> Option<Ref> {
        self.names.get(&crate::string::Digest::of(text)).copied()
    }

    pub fn intern(&mut self, name: &JsString) -> Ref {
        self.names.get(name).copied().unwrap_or_else(|| {
            let cell = self.allocate(Cell::Name(name.clone()));
            self.names.insert(name.clone(), cell);
            cell
        })
    }

    pub fn footprint(&mut self) -> Option<&mut Footprint> {
        self.footprint.as_mut().map(RefCell::get_mut)
    }

    /// Whether the work that has the footprint made this cell.
    pub fn has_made(&self, cell: Ref) -> bool {
        self.footprint.as_ref().is_some_and(|it| it.borrow().has_made(cell))
    }

    /// Tests a cell that may have been collected, without touching it.
    pub fn holds(&self, cell: Ref, test: impl FnOnce(&Cell) -> bool) -> bool {
        self.slots[cell.0 as usize].content().is_some_and(test)
    }

    /// How many cells lie above the base, garbage included.
    pub fn young_count(&self) -> usize {
        self.young.len()
    }

    pub fn patch_count(&self) -> usize {
        self.patched.len()
    }

    /// Every coroutine, garbage included.
    pub fn coroutines(&self) -> impl Iterator<Item = Ref> {
        let cells = self.base_coroutines.iter().chain(&self.young).copied();
        cells.filter(|&cell| matches!(self.peek(cell), Cell::Coroutine(_)))
    }

    pub fn abandoned(&self) -> &BTreeSet<Site> {
        &self.abandoned
    }

    /// Where each async function that has not finished is waiting.
    pub fn suspended(&self) -> BTreeSet<Site> {
        let waiting = self.base_coroutines.iter().chain(&self.young).filter_map(|&cell| match self.peek(cell) {
            Cell::Coroutine(coroutine) => coroutine.awaiting,
            _ => None,
        });
        waiting.chain(self.abandoned.iter().copied()).collect()
    }

    /// A read by the heap's own bookkeeping, which is no part of the program's footprint.
    #[inline(always)]
    fn peek(&self, cell: Ref) -> &Cell {
        self.slots[cell.0 as usize].content().expect("a read of a free cell")
    }

    #[cold]
    fn note_read(&self, cell: Ref) {
        if let Some(footprint) = self.footprint.as_ref().filter(|_| !self.peek(cell).is_primitive()) {
            footprint.borrow_mut().note_touch(cell, false);
        }
        self.trail.iter().for_each(|trail| trail.borrow_mut().note_read(cell));
    }

    #[cold]
    fn note_write(&mut self, cell: Ref, is_new: bool) {
        if let Some(footprint) = self.footprint() {
            if is_new { footprint.note_new(cell) } else { footprint.note_touch(cell, true) }
        }
        self.trail.iter().for_each(|trail| trail.borrow_mut().note_write(cell, (!is_new).then(|| self.peek(cell))));
    }

    #[cold]
    fn unshare(&mut self, cell: Ref) {
        self.slots[cell.0 as usize] = Slot::Own(self.peek(cell).clone());
        self.note_patch(cell);
    }

    fn note_patch(&mut self, cell: Ref) {
        if let Some(flag @ false) = self.is_patched.get_mut(cell.0 as usize) {
            *flag = true;
            self.patched.push(cell);
        }
    }

    fn free(&mut self, cell: Ref) {
        if let Cell::Name(name) = self.peek(cell) {
            let name = name.clone();
            self.names.remove(&name);
        }
        self.slots[cell.0 as usize] = Slot::Free;
        self.cursor = self.cursor.min(cell.0 as usize);
    }
}
