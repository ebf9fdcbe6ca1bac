//! Readings and draws as they outlast a turn: what a schedule supplies, and the notes from which that is worked out.

use loopcheck_event_loop::{Bound, Stamp};
use loopcheck_script::Form;

/// A supplied draw counts in these.
pub const DRAW_UNITS: i64 = 1_000_000_000_000_000;

/// What is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Dial {
    /// Whole milliseconds since the epoch.
    Date,
    /// Milliseconds since the time origin, with fractions.
    Fine,
    /// The same, as a frame or an event is stamped with.
    Frame,
    Event,
    /// What `Date` would have read at some earlier moment, with its fraction.
    Past,
}

/// A number that a schedule gives one of its turns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Supplied {
    pub kind: SuppliedKind,
    /// Which of the turn's readings or draws it is for, from 0.
    pub index: u32,
    pub value: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SuppliedKind {
    /// Microseconds since the first turn began.
    Reading,
    Draw,
    /// By how many microseconds `Date`, and `performance.now()`, read more than usual at the start.
    LaterDate,
    LaterStartup,
    /// Its place among [`ENGINES`](crate::ENGINES).
    Engine,
    /// 1 if, from this reading to the end of the turn or the next such, no two readings of the fine clock are the same.
    Fineness,
}

/// What a turn has done with its unknowns.
#[derive(Clone, Debug)]
pub(crate) enum Note {
    Reading {
        index: u32,
        dial: Dial,
        moment: Stamp,
    },
    Draw {
        index: u32,
        variable: u64,
    },
    Delay {
        form: Form,
        set: Stamp,
        due: Stamp,
    },
    Given(Supplied),
    /// The run needs this form to be negative, which no zone says.
    Negative(Form),
    Forgotten {
        moment: Stamp,
        near: Vec<Near>,
    },
}

/// What is known of one moment beside another.
#[derive(Clone, Debug)]
pub(crate) struct Near {
    pub other: Stamp,
    /// The bounds on how much later it is, and on how much earlier.
    pub later: Bound,
    pub earlier: Bound,
    pub grid: Option<(i64, i64)>,
}
