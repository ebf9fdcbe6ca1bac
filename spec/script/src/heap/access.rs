//! The two ways in which the interpreter's fast path reaches cells: through the gateway, or, while nothing watches the
//! heap, directly.

use std::mem::{forget, replace};

use super::slots::Slot;
use super::{Cell, Heap};
use crate::object::Object;
use crate::{Ref, Value};

pub(crate) trait Cells {
    fn cell(&self, cell: Ref) -> Option<&Cell>;
    /// `None` leaves the write to [`Heap::write`].
    fn cell_mut(&mut self, cell: Ref) -> Option<&mut Cell>;
    /// A cell that can be written with no copy made and no note taken.
    fn own_cell(&mut self, cell: Ref) -> Option<&mut Cell>;
    /// A blank cell, to be filled in. One that was built elsewhere would be copied just after it was written, which
    /// stalls a processor.
    fn new_object(&mut self) -> (Ref, &mut Object);
    fn new_variable(&mut self) -> (Ref, &mut Value);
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

    #[inline(always)]
    fn new_object(&mut self) -> (Ref, &mut Object) {
        let cell = self.allocate(Cell::Object(Object::BLANK));
        let Slot::Own(Cell::Object(object)) = self.slot_mut(cell) else { unreachable!("it is new") };
        (cell, object)
    }

    fn new_variable(&mut self) -> (Ref, &mut Value) {
        let cell = self.allocate(Cell::Variable(Value::Empty));
        let Slot::Own(Cell::Variable(value)) = self.slot_mut(cell) else { unreachable!("it is new") };
        (cell, value)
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
    fn new_object(&mut self) -> (Ref, &mut Object) {
        let (cell, slot) = self.0.take_slot();
        forget(replace(slot, const { Slot::Own(Cell::Object(Object::BLANK)) }));
        let Slot::Own(Cell::Object(object)) = slot else { unreachable!("it is new") };
        (cell, object)
    }

    #[inline(always)]
    fn new_variable(&mut self) -> (Ref, &mut Value) {
        let (cell, slot) = self.0.take_slot();
        forget(replace(slot, const { Slot::Own(Cell::Variable(Value::Empty)) }));
        let Slot::Own(Cell::Variable(value)) = slot else { unreachable!("it is new") };
        (cell, value)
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
