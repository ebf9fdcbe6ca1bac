//! libuv's clock, kept symbolic: all the times that its readings may have had, as a zone over their ages (Dill,
//! *Timing Assumptions and Verification of Finite-State Concurrent Systems*, 1989).
//!
//! Every timer reads the clock afresh, so a script may leave a thousand readings, and a matrix over all of them would
//! be too dear. But readings never go back, and of most nothing else is known. So a reading has a variable only while
//! it takes one to say what is known. Any other lies, in its order, anywhere between the nearest two that have one.

use std::hash::{Hash, Hasher};

use crate::time::bound::Bound;
use crate::time::timeline::{Stamp, When};
use crate::time::zone::{ZERO, Zone};

/// The clock that started with the run. It has no upper bound, and no bound at all unless elapsed time is kept.
const ORIGIN: usize = 1;
const PASS: usize = 2;
const BUSY_END: usize = 3;
/// Two moments share this one: the first lasts for a turn, and the second from there to the next.
const FIRST_TIMER_CALL_OR_RESUMED: usize = 4;
/// The stamps come next, and then the readings.
const FIRST_STAMP: usize = 5;

/// Names one reading of the clock. A later one has a greater name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Reading(pub u64);

impl Reading {
    const OF_STAMP: u64 = 1 << 63;

    /// Stands for the start of a timer whose delay is a range. It is no reading, and has no place in their order.
    pub fn due_at(Stamp(name): Stamp) -> Self {
        Reading(Self::OF_STAMP | u64::from(name))
    }

    pub fn stamp(self) -> Option<Stamp> {
        (self.0 >= Self::OF_STAMP).then_some(Stamp(self.0 as u32))
    }
}

/// The moment `delay` milliseconds after a reading. After a stamp it is that very moment, and `delay` only names a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Due {
    pub since: Reading,
    pub delay: u32,
}

impl Due {
    /// Whether it cannot be before the other, whatever the clock has read.
    pub fn follows(self, earlier: Self) -> bool {
        self.since >= earlier.since && self.delay >= earlier.delay && self.since.stamp().is_none()
    }
}

/// A moment that others can be compared with.
#[derive(Clone, Copy, Debug)]
pub(super) enum Moment {
    Present,
    /// The `now` of the running timers pass.
    Pass,
    /// The end of the last turn that made time pass.
    BusyEnd,
    /// The first reading by a timer in the running turn, or the end of a busy stretch after it.
    FirstTimerCall,
    /// When the loop last had control again: at the end of a turn, or of a wait in poll.
    Resumed,
    Due(Due),
}

impl Moment {
    fn delay(self) -> i64 {
        match self {
            Self::Due(due) if due.since.stamp().is_none() => due.delay.into(),
            _ => 0,
        }
    }
}

impl From<Due> for Moment {
    fn from(due: Due) -> Self {
        Self::Due(due)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Clock {
    /// The readings that have variables, in order. The first and the last that are still of use are always among them.
    named: Vec<Reading>,
    stamps: Vec<Stamp>,
    zone: Zone,
}

impl Clock {
    pub fn new(tracks_elapsed: bool) -> Self {
        let mut zone = Zone::unconstrained(FIRST_STAMP);
        assert!(!tracks_elapsed || zone.constrain(ZERO, ORIGIN, Bound::ZERO));
        Self { named: Vec::new(), stamps: Vec::new(), zone }
    }

    pub fn earliest(&self) -> u64 {
        self.zone.least_reading(ORIGIN)
    }

    /// Keeps the times at which no more than `elapsed` has passed. If there are none, says so.
    pub fn fix_at(&mut self, elapsed: u64) -> bool {
        self.zone.constrain(ORIGIN, ZERO, Bound::milliseconds(elapsed.cast_signed()))
    }

    /// Lets the run start now.
    pub fn start_again(&mut self, tracks_elapsed: bool) {
        self.zone.free(ORIGIN);
        assert!(!tracks_elapsed || self.zone.constrain(ZERO, ORIGIN, Bound::ZERO));
    }

    fn first_reading(&self) -> usize {
        FIRST_STAMP + self.stamps.len()
    }

    /// The variables that bound the age of a moment's reading: from above, and from below.
    fn bracket(&self, moment: Moment) -> (usize, usize) {
        let variable = match moment {
            Moment::Present => ZERO,
            Moment::Pass => PASS,
            Moment::BusyEnd => BUSY_END,
            Moment::FirstTimerCall | Moment::Resumed => FIRST_TIMER_CALL_OR_RESUMED,
            Moment::Due(due) if let stamp @ Some(_) = due.since.stamp() => self.age(stamp),
            Moment::Due(due) => match self.named.binary_search(&due.since) {
                Ok(rank) => self.first_reading() + rank,
                Err(rank) => return (self.first_reading() + rank - 1, self.first_reading() + rank),
            },
        };
        (variable, variable)
    }

    fn variable(&mut self, moment: Moment) -> usize {
        if let Moment::Due(due) = moment
            && due.since.stamp().is_none()
        {
            self.name(due.since);
        }
        self.bracket(moment).0
    }

    /// Gives a reading a variable. That changes nothing of what is known.
    pub fn name(&mut self, reading: Reading) {
        if let Err(rank) = self.named.binary_search(&reading) {
            self.zone.insert_between(self.first_reading() + rank);
            self.named.insert(rank, reading);
        }
    }

    /// Whether `a` is certain to be at most `slack` milliseconds after `b`.
    pub fn knows(&self, a: impl Into<Moment>, slack: i64, b: impl Into<Moment>) -> bool {
        let (a, b) = (a.into(), b.into());
        let bound = b.delay() - a.delay() + slack;
        matches!((a, b), (Moment::Due(a), Moment::Due(b)) if a.since <= b.since && b.since.stamp().is_none() && bound >= 0)
            || self.zone.greatest(self.bracket(b).0, self.bracket(a).1) <= Bound::milliseconds(bound)
    }

    /// Keeps the times at which `a` is at most `slack` milliseconds after `b`. If there are none, says so.
    #[must_use]
    pub fn assume(&mut self, a: impl Into<Moment>, slack: i64, b: impl Into<Moment>) -> bool {
        let (a, b) = (a.into(), b.into());
        if self.knows(a, slack, b) {
            return true;
        }
        self.variable(a);
        let (of_b, of_a) = (self.variable(b), self.variable(a));
        self.zone.constrain(of_b, of_a, Bound::milliseconds(b.delay() - a.delay() + slack))
    }

    /// Those of `dues` that may be the first, each with its index. Of two at one moment, the earlier listed is first.
    pub fn front(&self, dues: impl Iterator<Item = (usize, Due)>) -> Vec<(usize, Due)> {
        let mut front: Vec<(usize, Due)> = Vec::new();
        for (index, due) in dues {
            if !front.iter().any(|&(_, other)| self.knows(other, 0, due)) {
                front.retain(|&(_, other)| !self.knows(due, -1, other));
                front.push((index, due));
            }
        }
        front
    }

    /// Any time passes that leaves the present at most `slack` after each limit. If it is later already, says so.
    #[must_use]
    pub fn wait(&mut self, slack: i64, limits: &[Moment]) -> bool {
        limits.iter().for_each(|&limit| _ = self.variable(limit));
        let limits: Vec<_> = limits.iter().map(|&limit| (self.bracket(limit).0, limit.delay() + slack)).collect();
        self.zone.wait_within(&limits)
    }

    pub fn spend(&mut self, least: u32, most: u32) {
        self.zone.advance(least.into(), most.into());
    }

    /// Makes one of the moments that are no [`Due`] the present.
    pub fn mark(&mut self, moment: Moment) {
        self.zone.reset(self.bracket(moment).0);
    }

    pub fn unmark(&mut self, moment: Moment) {
        self.zone.free(self.bracket(moment).0);
    }

    /// Takes a new reading.
    pub fn read(&mut self, reading: Reading) {
        self.zone.start_clock();
        self.named.push(reading);
        if let Some(previous) = self.named.len().checked_sub(2).filter(|&rank| self.is_implied(rank)) {
            self.forget(previous);
        }
    }

    /// A clock with these times and many more: it knows only the order of the readings, and which are no older than the
    /// running pass. It also has the `earlier` readings, which this one need not know.
    pub fn blurred(&self, earlier: &[Reading], readings: &[Reading], is_in_pass: bool) -> Self {
        let mut blurred = Self::new(false);
        for &reading in earlier.iter().chain(readings) {
            let taken = Due { since: reading, delay: 0 };
            blurred.zone.start_clock();
            blurred.named.push(reading);
            assert!(blurred.wait(0, &[]));
            let is_young = is_in_pass && !earlier.contains(&reading) && self.knows(Moment::Pass, 0, taken);
            assert!(!is_young || blurred.assume(Moment::Pass, 0, taken));
        }
        assert!(!is_in_pass || blurred.assume(Moment::Pass, 0, Moment::Present));
        blurred
    }

    pub fn named(&self) -> &[Reading] {
        &self.named
    }

    /// Whether all that is known of this named reading is that it lies between its neighbours.
    pub fn is_implied(&self, rank: usize) -> bool {
        rank > 0 && rank + 1 < self.named.len() && self.zone.is_only_between(self.first_reading() + rank)
    }

    pub fn forget(&mut self, rank: usize) {
        self.zone.forget(self.first_reading() + rank);
        self.named.remove(rank);
    }

    pub fn includes(&self, other: &Self) -> bool {
        if self.named == other.named {
            return self.zone.includes(&other.zone);
        }
        let (mut wide, mut narrow) = (self.clone(), other.clone());
        other.named.iter().for_each(|&reading| wide.name(reading));
        self.named.iter().for_each(|&reading| narrow.name(reading));
        wide.zone.includes(&narrow.zone)
    }

    /// The clock that has the times of both and no others, if there is one. They must name the same readings.
    pub fn union(&self, other: &Self) -> Option<Self> {
        Some(Self { zone: self.zone.union(&other.zone)?, named: self.named.clone(), stamps: self.stamps.clone() })
    }

    pub fn hash_with(&self, rank: impl Fn(Reading) -> usize, state: &mut impl Hasher) {
        self.zone.hash(state);
        self.named.iter().for_each(|&reading| rank(reading).hash(state));
    }
}

/// See [`Timeline`](crate::Timeline). A later moment has the lesser age.
impl Clock {
    pub fn stamps(&self) -> &[Stamp] {
        &self.stamps
    }

    fn age(&self, when: When) -> usize {
        let place = |stamp| self.stamps.iter().rposition(|&known| known == stamp).expect("the stamp was added");
        when.map_or(ZERO, |stamp| FIRST_STAMP + place(stamp))
    }

    /// It is a copy of another, if one is given.
    pub fn add_stamp(&mut self, stamp: Stamp, like: Option<Stamp>) {
        let variable = self.first_reading();
        self.zone.insert(variable);
        like.into_iter().for_each(|like| self.zone.assign(variable, self.age(Some(like)), 0));
        self.stamps.push(stamp);
    }

    pub fn forget_stamp(&mut self, stamp: Stamp) {
        let variable = self.age(Some(stamp));
        self.zone.forget(variable);
        self.stamps.remove(variable - FIRST_STAMP);
    }

    pub fn lead(&self, a: When, b: When) -> Bound {
        self.zone.greatest(self.age(b), self.age(a))
    }

    #[must_use]
    pub fn assume_lead(&mut self, a: When, b: When, bound: Bound) -> bool {
        self.zone.constrain(self.age(b), self.age(a), bound)
    }

    pub fn extrapolate(&mut self, milliseconds: i64) {
        let stamps = FIRST_STAMP..self.first_reading();
        self.zone.extrapolate(milliseconds, |a, b| stamps.contains(&a) || stamps.contains(&b));
    }
}
