//! `time-work`: a turn that does much work may take time, and so may a call that is slow the first time.
//!
//! The rates are those of cold engines, with room to spare. `docs/reference/time.md` has the measurements.

use loopcheck_event_loop::Rule;
use loopcheck_script::Slow;

use crate::{Assumption, Host};

const WORK_PER_MILLISECOND: u64 = 1000;
/// A turn that takes less takes none.
const LEAST_MILLISECONDS: u64 = 2;
/// One round of a wait for the clock. Its time is counted by its readings, and not as work.
const WORK_OF_A_READING: u64 = 10;

fn milliseconds_of(slow: Slow) -> u64 {
    match slow {
        Slow::Printing | Slow::Module | Slow::BuiltIn(_) => 10,
        Slow::Crypto => 30,
        Slow::Fetch | Slow::Locale => 80,
    }
}

impl Host {
    fn has_long_turns(&self) -> bool {
        let model = self.options.model;
        !(model.has_short_turns || model.is_version_1 || model.jitter.is_none())
    }

    /// This takes time once, if it starts cold.
    pub fn warm_up(&mut self, slow: Slow) {
        if !(self.hooks.starts_cold)(slow) || !self.has_long_turns() {
            return;
        }
        // A module runs once anyway, so no state has to remember it.
        let warm = &mut self.world.clock.warm;
        if let Err(place) = warm.binary_search(&slow) {
            warm.splice(place..place, (slow != Slow::Module).then_some(slow));
            self.turn.dials.linger.slow_milliseconds += milliseconds_of(slow);
        }
    }

    /// Lets the time pass that the turn's `work` so far may have taken.
    pub fn linger(&mut self, work: u64) {
        let has_long_turns = self.has_long_turns();
        let debt = &mut self.turn.dials.linger;
        let milliseconds = work.saturating_sub(debt.settled) / WORK_PER_MILLISECOND + debt.slow_milliseconds;
        if milliseconds < LEAST_MILLISECONDS || !has_long_turns {
            return;
        }
        (debt.settled, debt.slow_milliseconds) = (work, 0);
        let lingered = &mut self.turn.threads.lingered;
        *lingered = lingered.saturating_add(milliseconds.try_into().unwrap_or(u32::MAX));
        let is_watched = self.world.event_loop.is_time_watched();
        if is_watched || self.options.uses.as_ref().is_some_and(|uses| uses.has_time) {
            self.turn.dials.linger.times += 1;
            self.turn.transcript.assumptions.insert(Assumption::LongTurn);
            self.may_take(milliseconds.try_into().unwrap_or(u32::MAX));
        }
    }

    /// Any time passes, in which nothing else of this loop runs.
    pub fn pause(&mut self, work: u64) {
        let debt = &mut self.turn.dials.linger;
        (debt.settled, debt.times) = (work, debt.times + 1);
        self.turn.transcript.assumptions.insert(Assumption::Pause);
        self.apply_in_html(Rule::Pause);
    }

    pub(super) fn linger_at_reading(&mut self, work: u64) {
        let debt = &mut self.turn.dials.linger;
        debt.settled = work.min(debt.settled + WORK_OF_A_READING);
        self.linger(work);
    }

    /// A loop that sets thousands of timers has no long stretch between any two, so its time is left for later.
    pub(crate) fn linger_at_timer(&mut self, work: u64) {
        let debt = &mut self.turn.dials.linger;
        let stretch = work.saturating_sub(std::mem::replace(&mut debt.at_last_timer, work));
        if stretch / WORK_PER_MILLISECOND + debt.slow_milliseconds >= LEAST_MILLISECONDS {
            self.linger(work);
        }
    }
}
