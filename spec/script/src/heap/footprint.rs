//! The cells that a piece of work found in the heap and touched. It can depend on no others.

use rustc_hash::FxHashMap;

use super::touches::{CellTouch, Mode, Touches};
use crate::Ref;

/// In what part of the work a cell was touched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Plain,
    /// In handing a result to `Promise.all`, `allSettled` or `any`.
    Counting,
    /// After the last of those, and only because of it.
    Joined,
    /// In looking at what the work has left, and the same only because nothing more is to come.
    Watching,
    Final,
}

#[derive(Clone, Copy, Debug)]
pub struct Countdown {
    pub tally: Ref,
    pub reaches_zero: bool,
    /// The turn had nothing else left to do.
    pub is_last_act: bool,
}

const MADE: u8 = u8::MAX;

#[derive(Clone, Debug, Default)]
pub struct Footprint {
    /// In order, and once for each role.
    pub touches: Vec<(Ref, Role)>,
    pub role: Role,
    /// The last one.
    pub countdown: Option<Countdown>,
    /// The host looked at what else is pending.
    pub is_wide: bool,
    /// The work depended on cells that it did not touch.
    pub is_unbounded: bool,
    /// Garbage was collected meanwhile.
    pub has_collected: bool,
    /// If it is kept: each touch since it was last emptied, and whether that was a write.
    pub(crate) journal: Option<Vec<(Ref, bool)>>,
    pub detail: Option<Touches>,
    /// A bit for each role so far, and all of them for a cell that the work made.
    roles: FxHashMap<u32, u8>,
}

impl Footprint {
    pub(crate) fn with_journal() -> Self {
        Footprint { journal: Some(Vec::new()), ..Footprint::default() }
    }

    pub fn has_made(&self, cell: Ref) -> bool {
        self.roles.get(&cell.0) == Some(&MADE)
    }

    pub(super) fn note_in_detail(&mut self, touch: CellTouch) {
        if !self.has_made(touch.cell)
            && let Some(detail) = self.detail.as_mut().filter(|detail| !detail.is_hidden)
        {
            detail.all.insert(touch);
        }
    }

    pub(super) fn note_touch(&mut self, cell: Ref, writes: bool) {
        if let Some(detail) = &self.detail {
            // A countdown is noted as a whole.
            if detail.narrowed != Some(cell) && self.role != Role::Counting {
                self.note_in_detail(CellTouch { cell, key: None, mode: if writes { Mode::Write } else { Mode::Read } });
            }
            return;
        }
        let (roles, bit) = (self.roles.entry(cell.0).or_default(), 1 << self.role as u8);
        if let Some(journal) = &mut self.journal
            && *roles != MADE
        {
            journal.push((cell, writes));
        }
        if *roles & bit == 0 {
            *roles |= bit;
            self.touches.push((cell, self.role));
        }
    }

    pub(super) fn note_new(&mut self, cell: Ref) {
        self.roles.insert(cell.0, MADE);
    }

    /// Only the last countdown is told apart, so what an earlier one set off counts as plain.
    pub(crate) fn begin_countdown(&mut self) {
        let joined = self.touches.iter_mut().filter(|(_, role)| *role == Role::Joined);
        joined.for_each(|(_, role)| *role = Role::Plain);
        (self.role, self.countdown) = (Role::Counting, None);
    }

    pub(crate) fn end_countdown(&mut self, countdown: Option<Countdown>) {
        let joins = countdown.is_some_and(|countdown| countdown.reaches_zero && countdown.is_last_act);
        (self.role, self.countdown) = (if joins { Role::Joined } else { Role::Plain }, countdown);
    }
}
