//! What the [clock](crate::clock) remembers: in a state, and until a turn ends.

use loopcheck_event_loop::Stamp;
use loopcheck_script::{Slow, Value};

use crate::readings::{Dial, Supplied};
use crate::variables::draws::Count;

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Clock {
    /// How often this turn has learnt something new of the time or of a draw. So it cannot seem to repeat.
    pub looks: u64,
    /// How many vague times have been given names.
    pub names: Count,
    pub exact: Hands,
    pub version_1: HandsInVersion1,
    /// What has been slow once, and is not again.
    pub warm: Vec<Slow>,
    /// Whether `Date`, and the fine clock, go on from what they read before a [checkpoint](crate::Checkpoint). If not, a
    /// search may start them at any time.
    pub is_set: [bool; 2],
}

/// Those of a single run, in nanoseconds.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Hands {
    /// What frames, other loops and the schedule have added to the loop's own time.
    pub shift: i64,
    /// The latest of all readings, and of `Date`'s.
    pub last: i64,
    pub last_date: i64,
    pub has_read: bool,
    pub stalled_turns: u32,
}

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct HandsInVersion1 {
    pub last_reading: i64,
    pub stalled_turns: u32,
    /// `Date` has gained its millisecond on every timer that has started.
    pub date_leads: bool,
    /// How many times `crypto` has been asked.
    pub unique_draws: u64,
}

/// What lasts for one turn.
#[derive(Default)]
pub(crate) struct Dials {
    pub supplied: Vec<Supplied>,
    /// Of all dials, and of those that the program reads itself.
    pub readings: u32,
    pub calls: u32,
    /// The readings before the last guess at a duration, and whether that one was for more than zero.
    pub last_guess: (u32, bool),
    /// Which of the two counts of readings that make a wait applies.
    pub patience: usize,
    /// Milliseconds of a busy-wait.
    pub waited: u64,
    pub draws: u32,
    pub frame_time: Option<Value>,
    /// When the turn began, if that is kept.
    pub start: Option<Stamp>,
    pub symbolic: Readings,
    pub linger: Debt,
    /// In version 1: whether `Date` leads has been chosen.
    pub has_chosen_date: bool,
}

/// The stamps of the running turn.
#[derive(Default)]
pub(crate) struct Readings {
    pub made: Vec<Made>,
    /// The first since time last passed by work or by waiting.
    pub since_pause: Option<(Stamp, (u32, u32))>,
    /// The last reading is known to a run that is being solved.
    pub is_noted: bool,
    /// For `Date` and for the fine clock: their last reading, if it has no stamp. It is so many microseconds after one.
    pub ends_of_waits: [Option<(Stamp, i64)>; 2],
}

#[derive(Clone, Copy)]
pub(crate) struct Made {
    pub stamp: Stamp,
    pub dial: Dial,
    /// The turn's calls, its waiting and its lingering until then.
    pub calls: u32,
    pub waited: u32,
    pub lingerings: u32,
}

/// The time that the running turn may have taken, and that the loop has not been told of.
#[derive(Default)]
pub(crate) struct Debt {
    /// The turn's work, when the loop was last told and when it last set a timer.
    pub settled: u64,
    pub at_last_timer: u64,
    pub slow_milliseconds: u64,
    /// How often the loop has been told.
    pub times: u32,
}
