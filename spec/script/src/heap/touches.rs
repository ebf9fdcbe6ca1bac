//! A footprint in the detail that tells whether two turns commute: how each cell was used, and which part of it.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use xxhash_rust::xxh3::xxh3_64;

use super::{Cell, Footprint, Heap};
use crate::{Id, Ref, Value, Vm};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mode {
    Read,
    Write,
    /// A change that commutes with all others of its kind, and whose result is not looked at.
    Add,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CellTouch {
    pub cell: Ref,
    /// Stands for one property or element. `None` is all of the cell.
    pub key: Option<u64>,
    pub mode: Mode,
}

#[derive(Clone, Debug, Default)]
pub struct Touches {
    pub all: IndexSet<CellTouch, FxBuildHasher>,
    /// The running instruction's use of this cell has been noted already, and more narrowly.
    pub(crate) narrowed: Option<Ref>,
    pub(super) is_hidden: bool,
    /// The tallies whose last countdown is to leave what follows to a task of its own.
    pub(crate) joins: Vec<Ref>,
}

/// What names a cell or an id in all the states of one identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Standing {
    /// It is in the base, where this stands for it.
    Lasting(u64),
    Numbered(u32),
    Unreachable,
}

impl Heap {
    pub(crate) fn touches(&mut self) -> Option<&mut Touches> {
        self.footprint()?.detail.as_mut()
    }

    /// A read that no footprint sees.
    pub(crate) fn glance(&self, cell: Ref) -> &Cell {
        self.peek(cell)
    }

    pub(crate) fn touch(&mut self, touch: CellTouch) {
        self.footprint().into_iter().for_each(|footprint| footprint.note_in_detail(touch));
    }

    fn standing_of_id(&self, id: Id) -> Standing {
        match self.scratch.ids.get(&id.name()) {
            _ if self.base.ids.contains(&id.name()) => Standing::Lasting(id.name() as u64),
            number => number.map_or(Standing::Unreachable, |&number| Standing::Numbered(number)),
        }
    }
}

impl Vm {
    /// Starts a footprint that has [`Touches`]. Only the general loop runs, until [`Vm::take_touches`].
    pub fn begin_touches(&mut self, joins: Vec<Ref>) {
        let mut footprint = Footprint::default();
        footprint.detail = Some(Touches { joins, ..Touches::default() });
        self.resume_footprint(footprint);
        self.log = Some(Box::default());
    }

    pub fn take_touches(&mut self) -> Footprint {
        self.abandon_sum();
        self.log = None;
        self.take_footprint()
    }

    /// The work depends on this object as if it had changed it.
    pub fn touch(&mut self, cell: Ref) {
        self.heap.touch(CellTouch { cell, key: None, mode: Mode::Write });
    }

    /// Whether touches are being noted.
    pub fn notes_touches(&mut self) -> bool {
        self.heap.touches().is_some_and(|touches| !touches.is_hidden)
    }

    /// The work uses the part of this object that has that name, or all of it.
    pub fn touch_part(&mut self, cell: Ref, part: Option<&str>, mode: Mode) {
        self.heap.touch(CellTouch { cell, key: part.map(|name| xxh3_64(name.as_bytes())), mode });
    }

    /// For work whose caller has told the host what it depends on.
    pub fn hiding_touches<T>(&mut self, work: impl FnOnce(&mut Vm) -> T) -> T {
        self.abandon_sum();
        let before = self.heap.touches().map(|touches| std::mem::replace(&mut touches.is_hidden, true));
        let result = work(self);
        self.abandon_sum();
        self.heap.touches().into_iter().zip(before).for_each(|(touches, before)| touches.is_hidden = before);
        result
    }

    /// Whether the cell has one address in all states.
    pub fn is_lasting(&self, cell: Ref) -> bool {
        self.heap.is_base(cell)
    }

    /// Of objects and ids, by a walk like that of [`Vm::identity`].
    pub fn standings(&mut self, values: &[Value]) -> Vec<Standing> {
        self.heap.digest(|tracer| self.host.borrow().trace(tracer));
        let standing = |value: &Value| match *value {
            Value::Id(id) => self.heap.standing_of_id(id),
            Value::Object(cell) if self.heap.is_base(cell) => Standing::Lasting(cell.0.into()),
            Value::Object(cell) => {
                self.heap.number_in_last_walk(cell).map_or(Standing::Unreachable, Standing::Numbered)
            }
            _ => unreachable!("nothing else has an identity"),
        };
        values.iter().map(standing).collect()
    }

    /// A digest of a cell's own content, less where it refers to.
    pub fn signature(&mut self, cell: Ref) -> u64 {
        let is_in_use = self.heap.content(cell).is_some_and(|content| !content.is_primitive());
        xxh3_64(
            &self.heap.flatten(|tracer| is_in_use.then_some(cell).into_iter().for_each(|it| tracer.content(it))).bytes,
        )
    }
}
