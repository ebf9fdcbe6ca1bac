//! The two ways in which the interpreter's fast path reaches cells: through the gateway, or, while nothing watches the
//! heap, directly.

use std::mem::{forget, replace};

use super::slots::{Slot, late_index};
use super::{Cell, Heap};
use crate::object::{Kind, Object, SpareTables};
use crate::{Ref, Value};

pub(crate) trait Cells {
    type Borrowed<'cells>: Cells
    where
        Self: 'cells;
    /// The same cells, to be passed by value.
    fn reborrow(&mut self) -> Self::Borrowed<'_>;

    /// For what is too rare to need a way of its own.
    fn whole(&mut self) -> &mut Heap;

    fn cell(&self, cell: Ref) -> Option<&Cell>;
    /// `None` leaves the write to [`Heap::write`].
    fn cell_mut(&mut self, cell: Ref) -> Option<&mut Cell>;
    /// What `part` takes of a cell, unless it is slow to get at.
    fn near<T>(&self, cell: Ref, part: impl Fn(&Cell) -> Option<&T>) -> Option<&T>;
    /// One that can be written with no copy made and no note taken.
    fn own_object(&mut self, cell: Ref) -> Option<&mut Object>;
    fn own_variable(&mut self, cell: Ref) -> Option<&mut Value>;

    #[inline(always)]
    fn object(&self, cell: Ref) -> Option<&Object> {
        if let Some(object) = self.near_object(cell) {
            return Some(object);
        }
        std::hint::cold_path();
        if let Cell::Object(object) = self.cell(cell)? { Some(object) } else { None }
    }

    #[inline(always)]
    fn near_object(&self, cell: Ref) -> Option<&Object> {
        self.near(cell, |cell| if let Cell::Object(object) = cell { Some(object) } else { None })
    }

    #[inline(always)]
    fn near_variable(&self, cell: Ref) -> Option<&Value> {
        self.near(cell, |cell| if let Cell::Variable(value) = cell { Some(value) } else { None })
    }

    #[inline(always)]
    fn object_mut(&mut self, cell: Ref) -> Option<&mut Object> {
        if let Cell::Object(object) = self.cell_mut(cell)? { Some(object) } else { None }
    }

    #[inline(always)]
    fn variable_mut(&mut self, cell: Ref) -> Option<&mut Value> {
        if let Cell::Variable(value) = self.cell_mut(cell)? { Some(value) } else { None }
    }

    /// A blank cell, to be filled in, with `room` for properties. One that was built elsewhere would be copied just after it
    /// was written, which stalls a processor.
    fn blank_object(&mut self, room: usize) -> (Ref, &mut Object);

    #[inline(always)]
    fn new_object(&mut self, prototype: Ref, kind: Kind, room: usize) -> (Ref, &mut Object) {
        let (cell, object) = self.blank_object(room);
        object.prototype = Some(prototype);
        // A blank's kind owns nothing, and a call to drop it would have the new one built elsewhere.
        forget(replace(&mut object.kind, kind));
        (cell, object)
    }

    fn new_variable(&mut self) -> (Ref, &mut Value);
    fn grow_by(&mut self, bytes: usize);
    fn wants_collection(&self) -> bool;
}

impl Cells for &mut Heap {
    type Borrowed<'cells>
        = &'cells mut Heap
    where
        Self: 'cells;

    #[inline(always)]
    fn reborrow(&mut self) -> &mut Heap {
        self
    }

    #[inline(always)]
    fn whole(&mut self) -> &mut Heap {
        self
    }

    #[inline(always)]
    fn cell(&self, cell: Ref) -> Option<&Cell> {
        Some(self.read(cell))
    }

    #[inline(always)]
    fn cell_mut(&mut self, cell: Ref) -> Option<&mut Cell> {
        Some(self.write(cell))
    }

    #[inline(always)]
    fn near<T>(&self, cell: Ref, part: impl Fn(&Cell) -> Option<&T>) -> Option<&T> {
        part(self.read(cell))
    }

    #[inline(always)]
    fn object(&self, cell: Ref) -> Option<&Object> {
        self.near_object(cell)
    }

    #[inline(always)]
    fn own_object(&mut self, _: Ref) -> Option<&mut Object> {
        None
    }

    #[inline(always)]
    fn own_variable(&mut self, _: Ref) -> Option<&mut Value> {
        None
    }

    #[inline(never)]
    fn blank_object(&mut self, room: usize) -> (Ref, &mut Object) {
        let cell = self.new_slot(0).0;
        let Heap { main, late, spare_tables, .. } = self;
        let slot = main.slots.get_mut(cell.0 as usize).unwrap_or_else(|| &mut late.slots[late_index(cell)]);
        (cell, blank_in(slot, room, spare_tables))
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

/// A heap that has neither a footprint nor a trail. Nothing on the fast path gives it one.
pub(crate) struct Unwatched<'heap>(&'heap mut Heap);

impl Heap {
    #[inline(always)]
    pub fn unwatched(&mut self) -> Option<Unwatched<'_>> {
        (!self.is_watched).then_some(Unwatched(self))
    }
}

impl Cells for Unwatched<'_> {
    type Borrowed<'cells>
        = Unwatched<'cells>
    where
        Self: 'cells;

    #[inline(always)]
    fn reborrow(&mut self) -> Unwatched<'_> {
        Unwatched(self.0)
    }

    #[inline(always)]
    fn whole(&mut self) -> &mut Heap {
        self.0
    }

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
                late.slots.get_mut(late_index(cell))?
            }
        };
        if let Slot::Own(content) = slot { Some(content) } else { None }
    }

    #[inline(always)]
    fn near<T>(&self, cell: Ref, part: impl Fn(&Cell) -> Option<&T>) -> Option<&T> {
        let slot = self.0.main.slots.get(cell.0 as usize)?;
        if let Slot::Own(content) = slot
            && let Some(part) = part(content)
        {
            return Some(part);
        }
        // The compiler would merge the two tests of the slot into a slower one.
        std::hint::cold_path();
        if let Slot::Shared(content) = std::hint::black_box(slot) { part(content) } else { None }
    }

    #[inline(always)]
    fn own_object(&mut self, cell: Ref) -> Option<&mut Object> {
        if let Slot::Own(Cell::Object(object)) = self.0.main.slots.get_mut(cell.0 as usize)? {
            Some(object)
        } else {
            None
        }
    }

    #[inline(always)]
    fn own_variable(&mut self, cell: Ref) -> Option<&mut Value> {
        if let Slot::Own(Cell::Variable(value)) = self.0.main.slots.get_mut(cell.0 as usize)? {
            Some(value)
        } else {
            None
        }
    }

    #[inline(always)]
    fn blank_object(&mut self, room: usize) -> (Ref, &mut Object) {
        let (cell, Heap { main, spare_tables, .. }) = (self.0.take_address(), &mut *self.0);
        (cell, blank_in(&mut main.slots[cell.0 as usize], room, spare_tables))
    }

    #[inline(always)]
    fn new_variable(&mut self) -> (Ref, &mut Value) {
        let (cell, slot) = self.0.take_slot();
        forget(replace(slot, Slot::Own(Cell::Variable(Value::Empty))));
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

/// The slot must be free.
#[inline(always)]
fn blank_in<'slot>(slot: &'slot mut Slot, room: usize, spares: &mut SpareTables) -> &'slot mut Object {
    forget(replace(slot, const { Slot::Own(Cell::Object(Object::BLANK)) }));
    let Slot::Own(Cell::Object(object)) = slot else { unreachable!("it is new") };
    if room > 0 {
        object.properties.make_room(room, spares);
    }
    object
}
