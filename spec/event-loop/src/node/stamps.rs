//! Node's [`Timeline`]. The present is what libuv's clock would read, in whole milliseconds.

use std::mem;

use super::clock::{Clock, Reading};
use super::position::Position;
use super::state::{NodeLoop, TimerCalls};
use crate::program::Program;
use crate::time::bound::Bound;
use crate::time::timeline::{Range, Stamp, Timeline, When};

/// Marks a stamp that is the loop's own. No delay is as long, so it also marks the list of a timer that is due there.
pub(super) const OWN: u32 = 1 << 31;

impl<P: Program> NodeLoop<P> {
    /// Whether anything could tell that a turn has taken time.
    pub fn is_time_watched(&self) -> bool {
        let has_stamps = self.clocks().any(|clock| !clock.stamps().is_empty());
        self.settings.jitter.is_some() && (has_stamps || !self.timers.is_empty() || self.interval().is_some())
    }

    fn clocks(&self) -> impl Iterator<Item = &Clock> {
        self.positions.iter().chain(&self.last_positions).map(|position| &position.clock)
    }

    fn clocks_mut(&mut self) -> impl Iterator<Item = &mut Clock> {
        self.positions.iter_mut().chain(&mut self.last_positions).map(|position| &mut position.clock)
    }

    /// The start of a timer that is due at `due`, and the name of a list that has it alone.
    pub(super) fn start_of_range(&mut self, due: Stamp) -> (Reading, u32) {
        let own = Stamp(OWN | due.0);
        self.clocks_mut().for_each(|clock| clock.add_stamp(own, Some(due)));
        let is_in_use = |list| {
            let has_list = |position: &Position| position.running_list() == Some(list) || position.lists.has(list);
            self.positions.iter().any(has_list)
        };
        (Reading::due_at(own), (OWN..).find(|&list| !is_in_use(list)).expect("lists are few"))
    }

    /// Forgets the loop's own stamps once no list is due at them.
    pub(super) fn forget_spent_stamps(&self, positions: &mut [Position]) {
        let stamps = positions.first().map(|first| first.clock.stamps().to_vec()).unwrap_or_default();
        for stamp in stamps.into_iter().filter(|stamp| stamp.0 >= OWN) {
            let lists = positions.iter().flat_map(|position| position.lists.iter()).map(|list| list.since);
            if !lists.chain(self.timers.iter().map(|timer| timer.start)).any(|start| start.stamp() == Some(stamp)) {
                positions.iter_mut().for_each(|position| position.clock.forget_stamp(stamp));
            }
        }
    }

    /// Between turns, a state's identity needs its positions in one form.
    fn renew(&mut self) {
        if self.is_between_turns() {
            let positions = mem::take(&mut self.positions);
            self.positions = self.tidy(positions);
        }
    }
}

impl<P: Program> Timeline for NodeLoop<P> {
    fn add_stamp(&mut self, stamp: Stamp) {
        self.clocks_mut().for_each(|clock| clock.add_stamp(stamp, None));
    }

    fn forget_stamp(&mut self, stamp: Stamp) {
        self.clocks_mut().for_each(|clock| clock.forget_stamp(stamp));
        self.renew();
    }

    fn has_stamp(&self, stamp: Stamp) -> bool {
        self.clocks().next().is_some_and(|clock| clock.stamps().contains(&stamp))
    }

    fn lead(&self, a: When, b: When) -> Bound {
        self.clocks().map(|clock| clock.lead(a, b)).max().unwrap_or(Bound::NONE)
    }

    fn assume(&mut self, a: When, b: When, bound: Bound) -> bool {
        let is_possible = self.lead(b, a) + bound >= Bound::ZERO;
        for positions in [&mut self.positions, &mut self.last_positions].into_iter().filter(|_| is_possible) {
            positions.retain_mut(|position| position.clock.assume_lead(a, b, bound));
        }
        is_possible
    }

    /// With a bound on lateness, this is the one tick that may follow the turn's first timer call.
    fn tick(&mut self) {
        if self.settings.jitter.is_none() {
            self.stopwatch.present = None;
            self.clocks_mut().for_each(|clock| assert!(clock.wait(0, &[])));
        } else if self.stopwatch.timer_calls != TimerCalls::None {
            self.let_clock_tick();
        }
    }

    fn set_range(&mut self, range: Range) {
        self.stopwatch.next_range = Some(range);
    }

    fn extrapolate(&mut self, milliseconds: i64) {
        let delays = self.timers.iter().map(|timer| timer.timeout.delay).filter(|&delay| delay < OWN);
        let limit = milliseconds + i64::from(delays.max().unwrap_or(0)) + i64::from(self.settings.jitter.unwrap_or(0));
        self.clocks_mut().for_each(|clock| clock.extrapolate(limit));
        self.renew();
    }
}
