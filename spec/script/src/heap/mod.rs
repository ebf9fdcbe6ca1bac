//! The heap, and the one gateway through which every cell is read and written.
//!
//! Built-ins, and what the compiler makes, are a frozen *base*. A state is its *patches* to the base plus its *young*
//! cells, and a [`Snapshot`] shares both with the heap until one is written. Cells never move.

mod access;
mod base;
mod brood;
mod cell;
mod chunk;
mod collect;
mod component;
mod cover;
mod footprint;
mod identity;
mod names;
mod residue;
mod segment;
mod slots;
mod snapshot;
#[cfg(test)]
mod tests;
mod touches;
mod tracer;
mod weak;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

pub(crate) use access::Cells;
pub(crate) use brood::Brood;
pub use brood::Part;
pub(crate) use cell::{AbstractArray, Cell, Symbol};
pub(crate) use chunk::{CHUNK, Chunk, Piece};
pub use component::{Division, HeapComponent, Holder};
pub use cover::Flat;
pub use footprint::{Countdown, Footprint, Role};
pub use snapshot::Snapshot;
pub use touches::{CellTouch, Mode, Standing, Touches};
pub use tracer::Tracer;
pub use weak::WEAK_REF_TO_FROZEN;
pub(crate) use weak::{WEAK_REF, WeakRefs};

use self::slots::{Area, LATE, Note, Slot, late_content};
use crate::object::{Kind, SpareTables};
use crate::{DataAbstraction, Ref, Site};

#[derive(Default)]
pub(crate) struct Heap {
    main: Area,
    late: Area,
    vacancies: slots::Vacancies,
    names: names::Names,
    /// Whether new cells go to the late area.
    is_extending: bool,
    /// The present base, the loaded program's, and the late cells as they were loaded.
    base: Arc<base::Base>,
    loaded: Arc<base::Base>,
    loaded_late: Vec<Option<Arc<Cell>>>,
    /// The base cells that may differ from the base, and those of them that are in no segment.
    patched: Vec<Ref>,
    loose_patches: Vec<Ref>,
    /// The cells above the base that are in no segment, oldest first.
    young: Vec<Ref>,
    segments: segment::Installed,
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
    pub drift: DataAbstraction,
    pub pins: collect::Pins,
    allocated_bytes: usize,
    surviving_bytes: usize,
    name_bytes: usize,
    spare_tables: SpareTables,
    scratch: tracer::Scratch,
    buffers: identity::Buffers,
}

impl Heap {
    #[inline]
    pub fn read(&self, cell: Ref) -> &Cell {
        if self.is_watched {
            self.note_read(cell);
        }
        self.peek(cell)
    }

    #[inline(always)]
    pub fn write(&mut self, cell: Ref) -> &mut Cell {
        let is_own = |heap: &Heap| matches!(heap.main.slots.get(cell.0 as usize), Some(Slot::Own(_)));
        if self.is_watched || !is_own(self) {
            return self.write_with_notes(cell);
        }
        let Slot::Own(content) = &mut self.main.slots[cell.0 as usize] else { unreachable!("that was checked") };
        content
    }

    #[inline(never)]
    fn write_with_notes(&mut self, cell: Ref) -> &mut Cell {
        if self.is_watched {
            self.note_write(cell, false);
        }
        if !matches!(self.slot(cell), Slot::Own(_)) {
            self.unshare(cell);
        }
        match self.slot_mut(cell) {
            Slot::Own(content) => content,
            _ => unreachable!("a write to a free cell"),
        }
    }

    #[inline]
    pub fn allocate(&mut self, content: Cell) -> Ref {
        let (cell, slot) = self.new_slot(content.weight() - size_of::<Cell>());
        std::mem::forget(std::mem::replace(slot, Slot::Own(content)));
        cell
    }

    /// Quicker than [`Heap::allocate`], since it is built in its place.
    #[inline(always)]
    pub fn allocate_object(mut self: &mut Self, prototype: Ref, kind: Kind) -> Ref {
        let (cell, object) = self.new_object(prototype, kind, 0);
        let bytes = object.weight();
        self.charge(bytes);
        cell
    }

    /// A free slot for a cell that holds so many `bytes` elsewhere.
    #[inline(always)]
    fn new_slot(&mut self, bytes: usize) -> (Ref, &mut Slot) {
        if self.is_extending {
            return self.new_late_slot();
        }
        self.allocated_bytes += bytes;
        let cell = self.take_address();
        if self.is_watched {
            self.note_write(cell, true);
        }
        (cell, &mut self.main.slots[cell.0 as usize])
    }

    /// For a new young cell. The slot owns nothing, so its old content is forgotten, which is quicker than to drop it.
    #[inline(always)]
    fn take_slot(&mut self) -> (Ref, &mut Slot) {
        let cell = self.take_address();
        (cell, &mut self.main.slots[cell.0 as usize])
    }

    #[inline(always)]
    fn take_address(&mut self) -> Ref {
        self.allocated_bytes += size_of::<Cell>();
        let cell = self.take_vacancy();
        self.young.push(cell);
        cell
    }

    #[cold]
    fn new_late_slot(&mut self) -> (Ref, &mut Slot) {
        self.late.notes.push(Note::default());
        (Ref(LATE + self.late.slots.len() as u32), self.late.slots.push_mut(Slot::Free))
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
        self.content(cell).is_some_and(test)
    }

    /// How many cells lie above the base, garbage included.
    pub fn young_count(&self) -> usize {
        self.young.len() + self.segments.young
    }

    pub fn patch_count(&self) -> usize {
        self.patched.len()
    }

    /// Every coroutine, garbage included.
    pub fn coroutines(&self) -> impl Iterator<Item = Ref> {
        let older = self.base.coroutines.iter().chain(self.segments.iter().flat_map(|segment| &segment.coroutines));
        older.chain(&self.young).copied().filter(|&cell| matches!(self.peek(cell), Cell::Coroutine(_)))
    }

    pub fn abandoned(&self) -> &BTreeSet<Site> {
        &self.abandoned
    }

    /// Where each async function that has not finished is waiting.
    pub fn suspended(&self) -> BTreeSet<Site> {
        let waiting = self.coroutines().filter_map(|cell| match self.peek(cell) {
            Cell::Coroutine(coroutine) => coroutine.awaiting,
            _ => None,
        });
        waiting.chain(self.abandoned.iter().copied()).collect()
    }

    /// A read by the heap's own bookkeeping, which is no part of the program's footprint.
    #[inline(always)]
    fn peek(&self, cell: Ref) -> &Cell {
        self.content(cell).expect("a read of a free cell")
    }

    #[inline(always)]
    fn content(&self, cell: Ref) -> Option<&Cell> {
        match self.main.slots.get(cell.0 as usize) {
            Some(slot) => slot.content(),
            None => late_content(&self.late.slots, &self.names.known, cell),
        }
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
        *self.slot_mut(cell) = Slot::Own(self.peek(cell).clone());
        match self.note(cell).segment() {
            Some(index) => self.segments.spoil(index),
            None if self.is_base(cell) => self.note_patch(cell),
            None => {}
        }
    }

    fn note_patch(&mut self, cell: Ref) {
        if !std::mem::replace(&mut self.note_mut(cell).is_patched, true) {
            self.patched.push(cell);
            self.loose_patches.push(cell);
        }
    }
}
