//! The two ways in which the interpreter's fast path reaches cells: through the gateway, or, while nothing watches the
//! heap, directly.

use super::slots::Slot;
use super::{Cell, Heap};
use crate::Ref;

pub(crate) trait Cells {
    fn cell(&self, cell: Ref) -> Option<&Cell>;
    /// `None` leaves the write to [`Heap::write`].
    fn cell_mut(&mut self, cell: Ref) -> Option<&mut Cell>;
    /// A cell that can be written with no copy made and no note taken.
    fn own_cell(&mut self, cell: Ref) -> Option<&mut Cell>;
    fn allocate(&mut self, content: Cell) -> Ref;
    fn grow_by(&mut self, bytes: usize);
    fn wants_collection(&self) -> bool;
}

impl Cells for &mut Heap {
    #[inline(always)]
    fn cell(&self, cell: Ref) -> Option<&Cell> {
        Some(self.read(cell))
    }

    #[inline(always)]
    fn cell_mut(&mut self, cell: Ref) -> Option<&mut Cell> {
        Some(self.write(cell))
    }

    #[inline(always)]
    fn own_cell(&mut self, _: Ref) -> Option<&mut Cell> {
        None
    }

    fn allocate(&mut self, content: Cell) -> Ref {
        Heap::allocate(self, content)
    }

    fn grow_by(&mut self, bytes: usize) {
        self.charge(bytes);
    }

    #[inline(always)]
    fn wants_collection(&self) -> bool {
        self.collection_is_due()
    }
}

/// A heap that has neither a footprint nor a trail. It cannot get one while this borrows it.
pub(crate) struct Unwatched<'heap>(&'heap mut Heap);

impl Heap {
    #[inline(always)]
    pub fn unwatched(&mut self) -> Option<Unwatched<'_>> {
        (!self.is_watched).then_some(Unwatched(self))
    }
}

impl Cells for Unwatched<'_> {
    #[inline(always)]
    fn cell(&self, cell: Ref) -> Option<&Cell> {
        self.0.content(cell)
    }

    /// A shared cell must be copied first.
    #[inline(always)]
    fn cell_mut(&mut self, cell: Ref) -> Option<&mut Cell> {
        let Heap { main, late, .. } = self.0;
        let slot = match main.slots.get_mut(cell.0 as usize) {
            Some(slot) => slot,
            None => {
                std::hint::cold_path();
                late.slots.get_mut(super::slots::late_index(cell))?
            }
        };
        if let Slot::Own(content) = slot { Some(content) } else { None }
    }

    #[inline(always)]
    fn own_cell(&mut self, cell: Ref) -> Option<&mut Cell> {
        if let Slot::Own(content) = self.0.main.slots.get_mut(cell.0 as usize)? { Some(content) } else { None }
    }

    #[inline(always)]
    fn allocate(&mut self, content: Cell) -> Ref {
        self.0.allocate_young(content)
    }

    #[inline(always)]
    fn grow_by(&mut self, bytes: usize) {
        self.0.charge(bytes);
    }

    #[inline(always)]
    fn wants_collection(&self) -> bool {
        self.0.collection_is_due()
    }
}
