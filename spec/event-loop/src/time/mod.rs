//! How late a task may run.
//!
//! The standard bounds nothing: a timer is never early, and that is all. The rest is an ASSUMPTION. A small turn takes no
//! time; the network, the user and the next frame take any; and whatever is ready, a due timer or a task queued at
//! once, runs at most `jitter` milliseconds later.

pub(crate) mod bound;
mod chains;
mod clocks;
pub(crate) mod threads;
pub(crate) mod timeline;
pub(crate) mod zone;

use clocks::Clocks;
use timeline::Stamp;

use crate::case;
use crate::manual::{Entry, Mark};
use crate::program::Pace;
use crate::state::Settings;

/// ASSUMPTION: work that waits for nothing outside the machine is done within so many milliseconds.
const LOCAL_WORK: u32 = 50;

/// How long work in parallel may take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Latency {
    /// In milliseconds. `None` is no bound.
    pub outside: Option<u32>,
    /// Whether [`Pace::Local`] has a bound of its own.
    pub bounds_local_work: bool,
}

impl Latency {
    pub(crate) fn of(self, pace: Pace) -> Option<u32> {
        let local = (pace == Pace::Local && self.bounds_local_work).then_some(LOCAL_WORK);
        local.into_iter().chain(self.outside).min()
    }
}

/// When something falls due: `delay` milliseconds after the moment `since`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Deadline {
    /// A clock's name, or under [`Time::Earliest`] the moment itself.
    since: u64,
    pub delay: u32,
    /// Its clock did not start at 0, and so may read more than older ones.
    pub is_backdated: bool,
}

impl Deadline {
    fn new(since: u64, delay: u32) -> Self {
        Deadline { since, delay, is_backdated: false }
    }

    fn backdated(since: u64, delay: u32) -> Self {
        Deadline { since, delay, is_backdated: true }
    }

    pub fn with_delay(self, delay: u32) -> Self {
        Deadline { delay, ..self }
    }
}

#[derive(Clone, Debug, Hash)]
pub(crate) enum Time {
    /// With no jitter, time rules nothing out.
    Unbounded,
    /// The same, for one run that reads the clock. With no upper bounds, the earliest schedule is a plain number.
    Earliest {
        now: u64,
    },
    Bounded(Clocks),
}

impl Time {
    pub fn new(&Settings { jitter, tracks_elapsed, has_stamps, .. }: &Settings) -> Self {
        match jitter {
            None if tracks_elapsed => Self::Earliest { now: 0 },
            None if !has_stamps => Self::Unbounded,
            _ => Self::Bounded(Clocks::new(jitter, tracks_elapsed)),
        }
    }

    /// For a loop with [`Settings::has_stamps`].
    pub fn clocks(&self) -> Option<&Clocks> {
        if let Self::Bounded(clocks) = self { Some(clocks) } else { None }
    }

    pub fn clocks_mut(&mut self) -> &mut Clocks {
        let Self::Bounded(clocks) = self else { unreachable!("only a loop with zones is given stamps") };
        clocks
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
        Deadline::new(since, 0)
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
        Deadline::new(since, delay)
    }

    /// A timer of at least this delay, which falls due at the stamp.
    pub fn add_timer_due_at(&mut self, due: Stamp, delay: u32) -> Deadline {
        Deadline::backdated(self.clocks_mut().add_timer_due_at(due, delay), delay)
    }

    /// The next round of an interval whose round `last` is about to start. It counts from when that was due, from now, or
    /// from any time between.
    pub fn add_round(&mut self, last: Deadline, delay: u32) -> Deadline {
        match self {
            Self::Bounded(clocks) => Deadline::backdated(clocks.add_round(last, delay), delay),
            _ => self.add_timer(delay),
        }
    }

    /// Work in parallel that takes at most so long. `None` if that rules nothing out.
    pub fn add_work(&mut self, delay: u32) -> Option<Deadline> {
        let Self::Bounded(clocks) = self else { return None };
        clocks.add_work(delay).map(|since| Deadline::new(since, delay))
    }

    pub fn remove_work(&mut self, deadline: Option<Deadline>) {
        deadline.into_iter().for_each(|deadline| self.clocks_mut().remove_work(deadline));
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

    /// Keeps the times at which it can start. It still waits.
    pub fn reach_timer(&mut self, deadline: Deadline) {
        match self {
            Self::Unbounded => {}
            Self::Earliest { now } => *now = (*now).max(deadline.since + u64::from(deadline.delay)),
            Self::Bounded(clocks) => clocks.reach_timer(deadline),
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

    /// Up to this much time passes, however late that makes anything.
    pub fn spend_up_to(&mut self, milliseconds: u32) {
        if let Self::Bounded(clocks) = self {
            clocks.spend_up_to(milliseconds);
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

pub const TIME_WORK: Entry = Entry {
    id: "time-work",
    title: "Much work takes time",
    mark: Mark::Assumption,
    guard: "A turn makes thousands of calls and rounds of loops, or under Node a call that is slow the first time, such \
        as the first `console.log`.",
    effect: "Any time may pass up to a bound: 1 ms for each thousand, and 10 ms for that first line. Timers fall due \
        meanwhile. A small turn takes none. An outcome that needs this is marked `long-turn`.",
    link: "https://w3c.github.io/longtasks/#long-task",
    case: case!("time-work.js"),
};
