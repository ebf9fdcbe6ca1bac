//! The variables that are times. Each is a stamp on the loop's timeline, which has the bounds. Here is the rest: which
//! differences are whole, and which moments the program waits to have left behind.

use std::hash::Hash;

use loopcheck_event_loop::{Bound, Stamp};
use loopcheck_script::{Atom, Form};

use super::Unknowns;
use crate::readings::Dial;

/// When `Date` read the first date, and when `performance.now()` read 0. They are on the timeline only once it matters how
/// long ago they were: that makes states differ which are otherwise the same.
pub(crate) const EPOCH: Stamp = Stamp(0);
pub(crate) const ORIGIN: Stamp = Stamp(1);
/// When the first turn began. Only a run that is being solved has it.
pub(crate) const START: Stamp = Stamp(2);

/// ASSUMPTION: no run lasts longer.
pub(crate) const YEAR: Bound = Bound::milliseconds(366 * 86_400_000);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Origin,
    Read(Dial),
    /// The last point of its first grid that is not after this moment, or the next that is not before it.
    Rounded {
        of: Option<Stamp>,
        is_up: bool,
    },
    /// When a timer was set, or falls due.
    Due,
    Turn,
    Mark,
}

/// The moment lies `offset` microseconds after `base`, and a whole number of steps. A step of 0 is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Grid {
    pub base: Stamp,
    pub step: i64,
    pub offset: i64,
}

#[derive(Clone, Debug)]
pub(crate) struct Moment {
    pub stamp: Stamp,
    pub kind: Kind,
    pub grids: Vec<Grid>,
    /// `fair-time`: a turn has gone on only because the present was within this of it.
    pub awaited: Option<Bound>,
    pub ends_a_wait: bool,
    /// Milliseconds since the start. Nothing may depend on it.
    pub estimate: f64,
}

impl Moment {
    pub fn identity<Rank: Hash, R: Fn(Stamp) -> Rank>(&self, rank: R) -> impl Hash + use<Rank, R> {
        let (kind, of) = match self.kind {
            Kind::Rounded { of, is_up } => (Kind::Rounded { of: None, is_up }, of.map(&rank)),
            kind => (kind, None),
        };
        let grids: Vec<_> = self.grids.iter().map(|grid| (rank(grid.base), grid.step, grid.offset)).collect();
        (kind, of, grids, self.awaited)
    }
}

pub(crate) fn stamp_of(atom: Atom) -> Stamp {
    Stamp(atom.variable as u32)
}

/// `later - earlier`.
pub(crate) fn span(later: Stamp, earlier: Stamp) -> Form {
    let form = |stamp: Stamp| Form::from(Atom { variable: stamp.0.into(), is_draw: false, floor: None });
    form(later).plus(-1.0, &form(earlier))
}

pub(crate) fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// The same bound, for a difference that is `offset` more than a multiple of `step`.
pub(crate) fn on_grid(bound: Bound, grid: Option<(i64, i64)>) -> Bound {
    grid.map_or(bound, |(step, offset)| (bound + Bound::at_most(-offset)).on_grid(step) + Bound::at_most(offset))
}

impl Unknowns {
    pub fn moment(&self, stamp: Stamp) -> Option<&Moment> {
        self.moments.binary_search_by_key(&stamp, |moment| moment.stamp).ok().map(|rank| &self.moments[rank])
    }

    pub fn read_from(&self, dial: Dial) -> impl Iterator<Item = Stamp> {
        self.moments.iter().filter(move |moment| moment.kind == Kind::Read(dial)).map(|moment| moment.stamp)
    }

    pub fn mark_last_as_end_of_wait(&mut self) {
        if let Some(last) = self.moments.last_mut() {
            last.ends_a_wait = true;
        }
    }

    /// The moments that a fair run does not wait on for ever.
    pub fn awaited(&self) -> impl Iterator<Item = u32> {
        self.moments.iter().filter(|moment| moment.awaited.is_some()).map(|moment| moment.stamp.0)
    }

    pub fn grids(&self, stamp: Stamp) -> impl Iterator<Item = Grid> {
        let own = self.moment(stamp).into_iter().flat_map(|moment| moment.grids.iter().copied());
        own.chain([Grid { base: stamp, step: 0, offset: 0 }])
    }

    /// The step and the offset of `a - b`, if it cannot be just any number.
    pub fn grid(&self, a: Stamp, b: Stamp) -> Option<(i64, i64)> {
        let pairs = self.grids(a).flat_map(|own| self.grids(b).map(move |other| (own, other)));
        let shared = pairs.filter(|(own, other)| own.base == other.base);
        shared
            .map(|(own, other)| (gcd(own.step, other.step), own.offset - other.offset))
            .max()
            .filter(|grid| grid.0 > 0)
    }

    pub fn estimate(&self, stamp: Stamp) -> f64 {
        self.moment(stamp).map_or(if stamp == ORIGIN { -30.0 } else { 0.0 }, |moment| moment.estimate)
    }

    /// By how much a moment may lie before the readings that it is made of.
    pub fn rounding(&self, stamp: Stamp) -> i64 {
        let rounded = self.moment(stamp).filter(|moment| matches!(moment.kind, Kind::Rounded { .. }));
        rounded.map_or(0, |moment| moment.grids[0].step)
    }
}
