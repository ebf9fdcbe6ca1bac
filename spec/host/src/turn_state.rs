//! What the kernel remembers until a turn ends. None of it is part of a state.

use loopcheck_event_loop::{Stamp, Window};
use loopcheck_script::Site;

use crate::clock_state::Dials;
use crate::effect::Mail;
use crate::world::Lengths;
use crate::{ByType, Transcript};

#[derive(Default)]
pub(crate) struct TurnState {
    pub transcript: Transcript,
    /// The choices to make, before taking the first of each.
    pub picks: Vec<u8>,
    pub is_first: bool,
    /// A turn of Node's may be several of its loop's.
    pub has_begun: bool,
    pub has_read_run_length: bool,
    pub dials: Dials,
    pub forks: Forks,
    /// The first that this turn has made.
    pub first_moment: Option<Stamp>,
    /// These may refute [speculations](crate::Speculations).
    pub has_read_file_time: bool,
    pub hears_styles: bool,
    pub has_range: bool,
    pub has_tested_delay: bool,
    pub needs_order: Option<Site>,
    pub longest_span: i64,
    /// Those of the clock and of random numbers that were not vague.
    pub exact_readings: u64,
    pub broke_silence: bool,
    pub has_started_parallel: bool,
    /// Whether the next effect on other loops must wait in the outbox.
    pub has_had_effect: bool,
    pub mail: Vec<Mail>,
    /// On a shared loop: places in that list, each with what the agent itself had queued by then.
    pub queued_before_mail: Vec<(usize, Lengths)>,
    pub threads: AmongThreads,
    /// How often the world has had a say in this turn without a value to show for it. A round in which it had one proves
    /// nothing.
    pub questions: usize,
    /// The turn was given up at such a question. That is no sign of a fault.
    pub is_left_open: bool,
    pub apis: ByType,
    /// Node's ticks count too.
    pub microtasks: usize,
    /// The marks that followed the latest tick, and the latest microtask.
    pub last_tick: Option<usize>,
    pub last_microtask: Option<usize>,
    /// The same for the latest change that woke a mutation observer.
    pub last_mutation: Option<usize>,

    /// Counts lines and microtasks, so that a proved loop can say which of them belong to one round.
    pub marks: usize,
    pub line_marks: Vec<usize>,
    /// The code that microtasks ran last, each with its latest mark.
    pub recent_sites: Vec<(Site, usize)>,
}

/// How far the turn has gone both ways at questions about [unknowns](crate::unknown).
#[derive(Default)]
pub(crate) struct Forks {
    pub made: u32,
    pub departures: u32,
    /// Where the last draw was made, and how many forks had been made by then.
    pub last_draw: Option<(Site, u32)>,
    /// The states in which a place has drawn again.
    pub states: Vec<u64>,
    /// The turn has come back to one of those, so another way through it has all that can follow.
    pub is_covered: bool,
    /// What a state's identity has of this turn's looks, while it is being compared with those.
    pub looks: u64,
}

/// The part of a turn's state that concerns Node's [threads](crate::threads).
#[derive(Default)]
pub(crate) struct AmongThreads {
    /// The host is between two turns of the loop, and its effects are one step.
    pub acts_at_once: bool,
    /// The task that is being queued is for something from another thread.
    pub is_remote: bool,
    /// Up to so many milliseconds have passed in work.
    pub lingered: u32,
    /// How long ago its loop's last turn began, by the time that the threads share.
    pub since_last_turn: Option<Window>,
    /// How much of its busy-waiting the outbox knows of.
    pub waited: u32,
    /// It has done what another thread could answer, or has found that none had posted yet.
    pub may_be_overtaken: bool,
}
