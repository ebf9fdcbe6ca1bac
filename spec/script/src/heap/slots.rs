//! Where cells lie, and which addresses are vacant.
//!
//! The main area has the base, and above it the young cells. The late area has only base cells: those of the sources
//! that were compiled while the program ran. So each can grow without disturbing a saved state.

use std::sync::Arc;

use super::names::LATE_NAMES;
use super::{Cell, Heap};
use crate::Ref;
use crate::object::Object;

/// The address of the late area's first cell.
pub(super) const LATE: u32 = 1 << 31;
const WORD: usize = u64::BITS as usize;
const MOST_SPARE_SLOTS: usize = 1 << 20;

/// It shares the byte of a cell's tag, so one comparison finds an own cell of a given kind.
pub(super) enum Slot {
    Free,
    /// Also held by the base or by snapshots, so it is copied before a write.
    Shared(Arc<Cell>),
    Own(Cell),
}

impl Slot {
    #[inline(always)]
    pub fn content(&self) -> Option<&Cell> {
        if let Slot::Own(content) = self {
            return Some(content);
        }
        // A loop that takes any time soon owns the cells that it works on.
        std::hint::cold_path();
        // The compiler would merge the two tests of the slot into a slower one.
        if let Slot::Shared(content) = std::hint::black_box(self) { Some(content) } else { None }
    }

    pub fn share(&mut self) -> Option<Arc<Cell>> {
        if let Slot::Shared(content) = self {
            return Some(Arc::clone(content));
        }
        let Slot::Own(mut content) = std::mem::replace(self, Slot::Free) else { return None };
        content.as_object_mut().into_iter().for_each(Object::seal);
        let content = Arc::new(content);
        *self = Slot::Shared(Arc::clone(&content));
        Some(content)
    }
}

/// What the heap knows of a cell besides its content.
#[derive(Clone, Copy, Default)]
pub(super) struct Note {
    /// One more than the index of its segment, or 0 if it is loose.
    segment: u32,
    /// Its number within that segment.
    pub number: u32,
    /// It is a base cell that may differ from the base.
    pub is_patched: bool,
}

impl Note {
    #[inline]
    pub fn segment(self) -> Option<usize> {
        (self.segment as usize).checked_sub(1)
    }

    pub fn join(&mut self, segment: usize, number: u32) {
        (self.segment, self.number) = (segment as u32 + 1, number);
    }

    pub fn leave(&mut self) {
        self.segment = 0;
    }
}

#[derive(Default)]
pub(super) struct Area {
    pub slots: Vec<Slot>,
    /// One for each slot.
    pub notes: Vec<Note>,
    pub base: Vec<Option<Arc<Cell>>>,
}

impl Area {
    /// To grow copies every slot to fresh pages, and a page costs nothing until it is touched. So it grows far.
    fn make_room(&mut self, length: usize) {
        if length > self.slots.capacity() {
            let spare = (7 * length).min(MOST_SPARE_SLOTS).max(length);
            self.slots.reserve_exact(length + spare - self.slots.len());
        }
    }

    /// Adds to the base. No slot may lie above it.
    pub fn extend_base(&mut self, cells: &[Option<Arc<Cell>>]) {
        self.slots.extend(cells.iter().map(|cell| cell.clone().map_or(Slot::Free, Slot::Shared)));
        self.notes.resize(self.slots.len(), Note::default());
        self.base.extend_from_slice(cells);
    }

    /// Takes another base. Its slots must hold just the one that it has, and those that stay are not touched.
    pub fn rebase<'cells>(&mut self, cells: impl Iterator<Item = &'cells Option<Arc<Cell>>>) {
        self.slots.truncate(self.base.len());
        let (count, _) = cells.size_hint();
        self.make_room(count);
        self.base.reserve(count.saturating_sub(self.base.len()));
        let mut length = 0;
        for cell in cells {
            let address = |it: &Option<Arc<Cell>>| it.as_ref().map(Arc::as_ptr);
            let slot = || cell.clone().map_or(Slot::Free, Slot::Shared);
            match self.base.get_mut(length) {
                Some(old) if address(old) == address(cell) => {}
                Some(old) => (*old, self.slots[length]) = (cell.clone(), slot()),
                None => {
                    self.base.push(cell.clone());
                    self.slots.push(slot());
                }
            }
            length += 1;
        }
        self.base.truncate(length);
        self.slots.truncate(length);
        self.notes.resize(length, Note::default());
    }

    /// Makes all that it has the base.
    pub fn freeze(&mut self, from: usize) {
        while matches!(self.slots.last(), Some(Slot::Free)) {
            self.slots.pop();
        }
        self.base.truncate(from);
        for slot in &mut self.slots[from..] {
            if let Slot::Shared(content) = slot
                && content.as_object().is_some_and(Object::has_chunks)
            {
                *slot = Slot::Own(Cell::clone(content));
            }
            if let Slot::Own(content) = slot {
                content.as_object_mut().into_iter().for_each(Object::mark_frozen);
            }
            self.base.push(slot.share());
        }
        self.notes.truncate(from);
        self.notes.resize(self.slots.len(), Note::default());
    }
}

/// A bit for each slot above the base, so that to find the lowest free one takes no look at the cells in use.
#[derive(Default)]
pub(super) struct Vacancies {
    words: Vec<u64>,
    /// No word below this one has a bit.
    cursor: usize,
}

impl Vacancies {
    #[inline]
    pub fn add(&mut self, index: usize) {
        self.add_while_sweeping(index);
        self.cursor = self.cursor.min(index / WORD);
    }

    /// A [`Vacancies::rewind`] must follow.
    #[inline(always)]
    pub fn add_while_sweeping(&mut self, index: usize) {
        self.words[index / WORD] |= 1 << (index % WORD);
    }

    pub fn rewind(&mut self) {
        self.cursor = 0;
    }
}

/// It is out of range for any other address.
#[inline(always)]
pub(super) fn late_index(cell: Ref) -> usize {
    (cell.0 ^ LATE) as usize
}

/// The cell at an address beyond the main area.
#[cold]
#[inline(never)]
pub(super) fn late_content<'heap>(late: &'heap [Slot], names: &'heap [Arc<Cell>], cell: Ref) -> Option<&'heap Cell> {
    match cell.0.checked_sub(LATE_NAMES) {
        Some(name) => names.get(name as usize).map(|it| &**it),
        None => late.get(late_index(cell))?.content(),
    }
}

impl Heap {
    /// Its place above the base, unless it is a base cell or a name.
    #[inline]
    pub(super) fn young_index(&self, cell: Ref) -> Option<usize> {
        (cell.0 as usize).checked_sub(self.main.base.len()).filter(|_| cell.0 < LATE)
    }

    #[inline]
    pub(super) fn is_base(&self, cell: Ref) -> bool {
        self.young_index(cell).is_none()
    }

    /// How many places there are above the base.
    pub(super) fn young_capacity(&self) -> usize {
        self.main.slots.len() - self.main.base.len()
    }

    #[inline]
    fn area(&self, cell: Ref) -> (&Area, usize) {
        (if cell.0 < LATE { &self.main } else { &self.late }, (cell.0 & !LATE) as usize)
    }

    #[inline]
    fn area_mut(&mut self, cell: Ref) -> (&mut Area, usize) {
        (if cell.0 < LATE { &mut self.main } else { &mut self.late }, (cell.0 & !LATE) as usize)
    }

    #[inline]
    pub(super) fn slot(&self, cell: Ref) -> &Slot {
        let (area, index) = self.area(cell);
        &area.slots[index]
    }

    #[inline]
    pub(super) fn slot_mut(&mut self, cell: Ref) -> &mut Slot {
        let (area, index) = self.area_mut(cell);
        &mut area.slots[index]
    }

    #[inline]
    pub(super) fn note(&self, cell: Ref) -> Note {
        let (area, index) = self.area(cell);
        area.notes.get(index).copied().unwrap_or_default()
    }

    #[inline]
    pub(super) fn note_mut(&mut self, cell: Ref) -> &mut Note {
        let (area, index) = self.area_mut(cell);
        &mut area.notes[index]
    }

    /// What the base has at this address.
    #[inline]
    pub(super) fn original(&self, cell: Ref) -> Option<&Arc<Cell>> {
        let (area, index) = self.area(cell);
        area.base.get(index)?.as_ref()
    }

    /// The lowest free address above the base, which is no longer free then.
    #[inline(always)]
    pub(super) fn take_vacancy(&mut self) -> Ref {
        loop {
            let Vacancies { words, cursor } = &mut self.vacancies;
            match words.get_mut(*cursor) {
                Some(0) => *cursor += 1,
                Some(word) => {
                    let index = *cursor * WORD + word.trailing_zeros() as usize;
                    *word &= *word - 1;
                    return Ref((self.main.base.len() + index) as u32);
                }
                None => self.add_vacancies(),
            }
        }
    }

    #[cold]
    fn add_vacancies(&mut self) {
        self.vacancies.words.push(u64::MAX);
        self.main.make_room(self.main.slots.len() + WORD);
        let Area { slots, notes, .. } = &mut self.main;
        slots.resize_with(slots.len() + WORD, || Slot::Free);
        notes.resize(slots.len(), Note::default());
    }

    /// Puts a saved cell back at its address.
    #[inline]
    pub(super) fn occupy(&mut self, cell: Ref, content: &Arc<Cell>) {
        match self.young_index(cell) {
            Some(index) => {
                while index >= self.young_capacity() {
                    self.add_vacancies();
                }
                self.vacancies.words[index / WORD] &= !(1 << (index % WORD));
            }
            None => self.note_mut(cell).is_patched = true,
        }
        *self.slot_mut(cell) = Slot::Shared(Arc::clone(content));
    }

    /// Frees a young cell, or takes back a patch.
    #[inline]
    pub(super) fn vacate(&mut self, cell: Ref) {
        let Some(index) = self.young_index(cell) else {
            *self.slot_mut(cell) = self.original(cell).cloned().map_or(Slot::Free, Slot::Shared);
            self.note_mut(cell).is_patched = false;
            return;
        };
        self.main.slots[cell.0 as usize] = Slot::Free;
        self.vacancies.add(index);
    }
}
