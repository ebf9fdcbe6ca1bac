//! How late a task may run.
//!
//! The standard bounds nothing: a timer is never early, and that is all. The rest is an ASSUMPTION. Scripts take no
//! time; the network, the user and the next frame take any; and whatever is ready, a due timer or a task queued at
//! once, runs at most `jitter` milliseconds later.

mod clocks;
pub(crate) mod zone;

use clocks::Clocks;

use crate::case;
use crate::manual::{Entry, Mark};

/// When something falls due: `delay` milliseconds after the moment `since`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Deadline {
    /// A clock's name, or under [`Time::Earliest`] the moment itself.
    since: u64,
    pub delay: u32,
}

#[derive(Clone, Debug, Hash)]
pub(crate) enum Time {
    /// With no jitter, time rules nothing out.
    Unbounded,
    /// The same, for a program that reads the clock. With no upper bounds, the earliest schedule is a plain number.
    Earliest {
        now: u64,
    },
    Bounded(Clocks),
}

impl Time {
    pub fn new(jitter: Option<u32>, tracks_elapsed: bool) -> Self {
        match jitter {
            Some(jitter) => Self::Bounded(Clocks::new(jitter, tracks_elapsed)),
            None if tracks_elapsed => Self::Earliest { now: 0 },
            None => Self::Unbounded,
        }
    }

    pub fn elapsed(&self) -> Option<u64> {
        match self {
            Self::Unbounded => None,
            Self::Earliest { now } => Some(*now),
            Self::Bounded(clocks) => clocks.elapsed(),
        }
    }

    /// What stands for `since` in a state's identity.
    pub fn identity_of(&self, deadline: Deadline) -> u64 {
        match self {
            Self::Unbounded => 0,
            Self::Earliest { now } => (deadline.since + u64::from(deadline.delay)).saturating_sub(*now),
            Self::Bounded(clocks) => clocks.rank(deadline.since) as u64,
        }
    }

    pub fn add_task(&mut self) -> Deadline {
        let since = if let Self::Bounded(clocks) = self { clocks.add_task() } else { 0 };
        Deadline { since, delay: 0 }
    }

    pub fn start_task(&mut self, deadline: Deadline) {
        if let Self::Bounded(clocks) = self {
            clocks.remove_task(deadline);
        }
    }

    /// Gives a task the deadline of another that is still queued, if that is later.
    pub fn postpone_task(&mut self, deadline: &mut Deadline, later: Deadline) {
        if let Self::Bounded(clocks) = self
            && deadline.since < later.since
        {
            clocks.move_task(*deadline, later);
            *deadline = later;
        }
    }

    pub fn add_timer(&mut self, delay: u32) -> Deadline {
        let since = match self {
            Self::Unbounded => 0,
            Self::Earliest { now } => *now,
            Self::Bounded(clocks) => clocks.add_timer(delay),
        };
        Deadline { since, delay }
    }

    pub fn remove_timer(&mut self, deadline: Deadline) {
        if let Self::Bounded(clocks) = self {
            clocks.remove_timer(deadline);
        }
    }

    pub fn can_be_due(&self, deadline: Deadline) -> bool {
        if let Self::Bounded(clocks) = self { clocks.can_be_due(deadline) } else { true }
    }

    pub fn assume_due(&mut self, deadline: Deadline) {
        if let Self::Bounded(clocks) = self {
            clocks.assume_due(deadline);
        }
    }

    pub fn timer_can_start(&self, deadline: Deadline) -> bool {
        if let Self::Bounded(clocks) = self { clocks.timer_can_start(deadline) } else { true }
    }

    pub fn start_timer(&mut self, deadline: Deadline) {
        match self {
            Self::Unbounded => {}
            Self::Earliest { now } => *now = (*now).max(deadline.since + u64::from(deadline.delay)),
            Self::Bounded(clocks) => clocks.start_timer(deadline),
        }
    }

    /// Any time passes that makes nothing too late.
    pub fn pass(&mut self) {
        if let Self::Bounded(clocks) = self {
            clocks.pass();
        }
    }

    /// Any time passes, however late that makes anything.
    pub fn spend_any(&mut self) {
        if let Self::Bounded(clocks) = self {
            clocks.spend_any();
        }
    }

    /// Exactly this much time passes, however late that makes anything.
    pub fn spend(&mut self, milliseconds: u32) {
        match self {
            Self::Unbounded => {}
            Self::Earliest { now } => *now += u64::from(milliseconds),
            Self::Bounded(clocks) => clocks.spend(milliseconds),
        }
    }
}

pub const TIME_JITTER: Entry = Entry {
    id: "time-jitter",
    title: "Lateness has a bound",
    mark: Mark::Assumption,
    guard: "A timer is due, or the program has queued a task.",
    effect: "It runs within `--jitter` milliseconds, 4 unless you say otherwise. The network, the user and frames \
        have no such bound. No standard promises this: `--strict` removes it, and the claim below then fails.",
    link: "https://html.spec.whatwg.org/multipage/timers-and-user-prompts.html#run-steps-after-a-timeout",
    case: case!("time-jitter.js"),
};
