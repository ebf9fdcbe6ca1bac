//! The HTML loop's [`Timeline`].

use crate::program::Program;
use crate::state::EventLoop;
use crate::time::Time;
use crate::time::bound::Bound;
use crate::time::timeline::{Range, Stamp, Timeline, When};

impl<P: Program> EventLoop<P> {
    /// Whether anything could tell that a turn has taken time.
    pub fn is_time_watched(&self) -> bool {
        self.time.clocks().is_some_and(|clocks| clocks.is_watched())
    }
}

impl<P: Program> Timeline for EventLoop<P> {
    fn add_stamp(&mut self, stamp: Stamp) {
        self.time.clocks_mut().add_stamp(stamp);
    }

    fn forget_stamp(&mut self, stamp: Stamp) {
        self.time.clocks_mut().forget_stamp(stamp);
    }

    fn has_stamp(&self, stamp: Stamp) -> bool {
        self.time.clocks().is_some_and(|clocks| clocks.has_stamp(stamp))
    }

    fn lead(&self, a: When, b: When) -> Bound {
        self.time.clocks().map_or(Bound::NONE, |clocks| clocks.lead(a, b))
    }

    fn assume(&mut self, a: When, b: When, bound: Bound) -> bool {
        self.time.clocks_mut().assume(a, b, bound)
    }

    fn tick(&mut self) {
        self.time.pass();
    }

    fn set_range(&mut self, range: Range) {
        self.next_range = Some(range);
    }

    fn extrapolate(&mut self, milliseconds: i64) {
        if let Time::Bounded(clocks) = &mut self.time {
            clocks.extrapolate(milliseconds);
        }
    }
}
