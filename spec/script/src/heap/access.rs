//! The two ways in which the interpreter's fast loop reaches cells: through the gateway, or, while nothing watches the
//! heap, directly.

use std::sync::Arc;

use super::slots::{LATE, Slot, late_content};
use super::{Cell, Heap};
use crate::Ref;

pub(crate) trait Cells {
    fn cell(&self, cell: Ref) -> Option<&Cell>;
    /// `None` leaves the write to [`Heap::write`].
    fn cell_mut(&mut self, cell: Ref) -> Option<&mut Cell>;
    /// A cell that can be written with no copy made and no note taken.
    fn own_cell(&mut self, cell: Ref) -> Option<&mut Cell>;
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

    fn grow_by(&mut self, bytes: usize) {
        self.charge(bytes);
    }

    #[inline(always)]
    fn wants_collection(&self) -> bool {
        self.collection_is_due()
    }
}

/// A heap that has neither a footprint nor a trail. It cannot get one while this borrows it.
pub(crate) struct Unwatched<'heap> {
    slots: &'heap mut [Slot],
    late: &'heap mut Vec<Slot>,
    names: &'heap Vec<Arc<Cell>>,
    allocated_bytes: &'heap mut usize,
    bytes_until_collection: usize,
}

impl Heap {
    #[inline(always)]
    pub fn unwatched(&mut self) -> Option<Unwatched<'_>> {
        let bytes_until_collection = self.bytes_between_collections();
        let (slots, allocated_bytes) = (&mut self.main.slots[..], &mut self.allocated_bytes);
        let (late, names) = (&mut self.late.slots, &self.names.known);
        (!self.is_watched).then_some(Unwatched { slots, late, names, allocated_bytes, bytes_until_collection })
    }
}

impl Cells for Unwatched<'_> {
    #[inline(always)]
    fn cell(&self, cell: Ref) -> Option<&Cell> {
        match self.slots.get(cell.0 as usize) {
            Some(slot) => slot.content(),
            None => late_content(self.late, self.names, cell),
        }
    }

    /// A shared cell must be copied first.
    #[inline(always)]
    fn cell_mut(&mut self, cell: Ref) -> Option<&mut Cell> {
        let slot = self.slots.get_mut(cell.0 as usize).or_else(|| self.late.get_mut((cell.0 ^ LATE) as usize))?;
        if let Slot::Own(content) = slot { Some(content) } else { None }
    }

    #[inline(always)]
    fn own_cell(&mut self, cell: Ref) -> Option<&mut Cell> {
        self.cell_mut(cell)
    }

    fn grow_by(&mut self, bytes: usize) {
        *self.allocated_bytes += bytes;
    }

    #[inline(always)]
    fn wants_collection(&self) -> bool {
        *self.allocated_bytes > self.bytes_until_collection
    }
}
