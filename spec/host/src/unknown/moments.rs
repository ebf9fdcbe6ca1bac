//! The variables that are times. Each is a stamp on the loop's timeline, which has the bounds. Here is the rest: which
//! differences are whole, and which moments the program waits to have left behind.

use std::collections::HashSet;
use std::hash::Hash;

use loopcheck_event_loop::{Bound, MILLISECOND, Stamp};
use loopcheck_script::{Atom, Form};

use super::{Note, Unknowns};
use crate::clock::Dial;
use crate::{Assumption, Host};

/// When `Date` read the first date, and when `performance.now()` read 0. They are on the timeline only once it matters how
/// long ago they were: that makes states differ which are otherwise the same.
pub(crate) const EPOCH: Stamp = Stamp(0);
pub(crate) const ORIGIN: Stamp = Stamp(1);
/// When the first turn began. Only a run that is being solved has it.
pub(crate) const START: Stamp = Stamp(2);

/// ASSUMPTION: no run lasts longer.
pub(crate) const YEAR: Bound = Bound::milliseconds(366 * 86_400_000);
/// With so many, no more are made by rounding: each costs time that is quadratic in them all.
const MOST_MOMENTS: usize = 128;
/// A run that is being solved keeps so many moments that the program has dropped.
const KEPT: usize = 12;
const KEPT_WITH_DELAYS: usize = 40;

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
pub(super) struct Grid {
    pub base: Stamp,
    pub step: i64,
    pub offset: i64,
}

#[derive(Clone, Debug)]
pub(super) struct Moment {
    pub stamp: Stamp,
    pub kind: Kind,
    pub grids: Vec<Grid>,
    /// `fair-time`: a turn has gone on only because the present was within this of it.
    awaited: Option<Bound>,
    ends_a_wait: bool,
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

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// The same bound, for a difference that is `offset` more than a multiple of `step`.
pub(super) fn on_grid(bound: Bound, grid: Option<(i64, i64)>) -> Bound {
    grid.map_or(bound, |(step, offset)| (bound + Bound::at_most(-offset)).on_grid(step) + Bound::at_most(offset))
}

impl Unknowns {
    pub(super) fn moment(&self, stamp: Stamp) -> Option<&Moment> {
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

    fn grids(&self, stamp: Stamp) -> impl Iterator<Item = Grid> {
        let own = self.moment(stamp).into_iter().flat_map(|moment| moment.grids.iter().copied());
        own.chain([Grid { base: stamp, step: 0, offset: 0 }])
    }

    /// The step and the offset of `a - b`, if it cannot be just any number.
    pub(super) fn grid(&self, a: Stamp, b: Stamp) -> Option<(i64, i64)> {
        let pairs = self.grids(a).flat_map(|own| self.grids(b).map(move |other| (own, other)));
        let shared = pairs.filter(|(own, other)| own.base == other.base);
        shared
            .map(|(own, other)| (gcd(own.step, other.step), own.offset - other.offset))
            .max()
            .filter(|grid| grid.0 > 0)
    }

    pub(super) fn estimate(&self, stamp: Stamp) -> f64 {
        self.moment(stamp).map_or(if stamp == ORIGIN { -30.0 } else { 0.0 }, |moment| moment.estimate)
    }

    /// By how much a moment may lie before the readings that it is made of.
    pub(super) fn rounding(&self, stamp: Stamp) -> i64 {
        let rounded = self.moment(stamp).filter(|moment| matches!(moment.kind, Kind::Rounded { .. }));
        rounded.map_or(0, |moment| moment.grids[0].step)
    }
}

impl Host {
    pub(crate) fn add_named_moment(&mut self, stamp: Stamp, kind: Kind, estimate: f64) {
        let is_whole = kind == Kind::Read(Dial::Date) || stamp == START;
        let grids = Vec::from_iter(is_whole.then_some(Grid { base: EPOCH, step: MILLISECOND, offset: 0 }));
        self.commons.unknowns.moments.push(Moment { stamp, kind, grids, awaited: None, ends_a_wait: false, estimate });
        self.turn.transcript.has_unknowns = true;
        self.timeline().add_stamp(stamp);
    }

    /// Nothing is known of it yet.
    pub(crate) fn add_moment(&mut self, kind: Kind, estimate: f64) -> Stamp {
        self.commons.unknowns.last_name += 1;
        let stamp = Stamp(START.0 + self.commons.unknowns.last_name);
        self.turn.first_moment.get_or_insert(stamp);
        self.add_named_moment(stamp, kind, estimate);
        stamp
    }

    pub(crate) fn stamp_present(&mut self, kind: Kind) -> Stamp {
        let stamp = self.add_moment(kind, 0.0);
        self.timeline().assume(Some(stamp), None, Bound::ZERO);
        self.timeline().assume(None, Some(stamp), Bound::ZERO);
        stamp
    }

    /// The point of the grid that is nearest to a moment, on one side.
    pub(super) fn rounded(&mut self, of: Stamp, grid: Grid, is_up: bool) -> Option<Stamp> {
        let (kind, unknowns) = (Kind::Rounded { of: Some(of), is_up }, &self.commons.unknowns);
        if let Some(known) = unknowns.moments.iter().find(|it| it.kind == kind && it.grids[0] == grid) {
            return Some(known.stamp);
        }
        let inherited = unknowns.grids(grid.base).filter(|it| it.step > 0).map(|it| {
            let step = gcd(grid.step, it.step);
            Grid { base: it.base, step, offset: (grid.offset + it.offset).rem_euclid(step) }
        });
        let grids = [grid].into_iter().chain(inherited).collect();
        let (first, step) = (unknowns.estimate(grid.base) + grid.offset as f64 / 1e3, grid.step as f64 / 1e3);
        let steps = (unknowns.estimate(of) - first) / step;
        let estimate = first + step * if is_up { steps.ceil() } else { steps.floor() };
        if !self.is_tracked(of) || self.commons.unknowns.moments.len() >= MOST_MOMENTS {
            return None;
        }
        let stamp = self.add_moment(kind, estimate);
        self.turn.transcript.assumptions.insert(Assumption::Loose);
        self.commons.unknowns.moments.last_mut()?.grids = grids;
        let (earlier, later) = if is_up { (of, stamp) } else { (stamp, of) };
        self.assume_lead(earlier, later, Bound::ZERO);
        self.assume_lead(later, earlier, Bound::below(grid.step));
        Some(stamp)
    }

    /// Whether this loop's timeline can say more of it.
    pub(super) fn is_tracked(&mut self, stamp: Stamp) -> bool {
        (stamp > ORIGIN || !self.options.speculations.clock_is_unread) && self.timeline().has_stamp(stamp)
    }

    /// The bound on `a - b`. There always is one.
    pub(super) fn lead(&mut self, a: Stamp, b: Stamp) -> Bound {
        let known = match (a, self.is_tracked(a) && self.is_tracked(b)) {
            (_, true) => self.timeline().lead(Some(a), Some(b)),
            (EPOCH | ORIGIN, false) if b > ORIGIN => {
                Bound::at_most(self.commons.unknowns.rounding(b) - if a == ORIGIN { MILLISECOND } else { 0 })
            }
            _ => Bound::NONE,
        };
        let horizon = if a.min(b) <= ORIGIN { YEAR + YEAR } else { YEAR };
        on_grid(known.min(horizon), self.commons.unknowns.grid(a, b))
    }

    pub(super) fn assume_lead(&mut self, a: Stamp, b: Stamp, bound: Bound) {
        let bound = on_grid(bound, self.commons.unknowns.grid(a, b));
        if self.is_tracked(a) && self.is_tracked(b) {
            self.timeline().assume(Some(a), Some(b), bound);
            self.tighten_to_grids();
        } else if a.min(b) <= ORIGIN && self.options.speculations.clock_is_unread {
            self.turn.has_read_run_length = true;
        } else {
            self.turn.transcript.assumptions.insert(Assumption::Loose);
        }
    }

    /// The run goes on with `a - b` within the bound. If that says how early it still is, time must pass at last.
    pub(super) fn note_awaited(&mut self, a: Stamp, b: Stamp, bound: Bound) {
        let is_new = |stamp| self.turn.first_moment.is_some_and(|first| stamp >= first);
        if !is_new(a) || is_new(b) || !self.is_tracked(a) {
            return;
        }
        self.turn.transcript.assumptions.insert(Assumption::FairTime);
        let limit = bound + self.timeline().lead(None, Some(a));
        let moment = self.commons.unknowns.moments.iter_mut().find(|moment| moment.stamp == b);
        if let Some(moment) = moment.filter(|_| !self.options.speculations.no_cycle_waits && limit != Bound::NONE) {
            moment.awaited = moment.awaited.max(Some(limit));
        }
    }

    /// `fair-time`: each moment that is awaited may have been left behind by now.
    pub(crate) fn let_awaited_time_pass(&mut self) {
        for rank in 0..self.commons.unknowns.moments.len() {
            let Moment { stamp, awaited: Some(limit), .. } = self.commons.unknowns.moments[rank] else { continue };
            if !self.timeline().has_stamp(stamp) || self.timeline().lead(None, Some(stamp)) <= limit {
                continue;
            }
            let must_have_passed = self.timeline().lead(Some(stamp), None) <= limit.complement();
            if must_have_passed || self.fork(2) == 1 {
                self.timeline().assume(Some(stamp), None, limit.complement());
                self.commons.unknowns.moments[rank].awaited = None;
            }
        }
    }

    /// Those that this loop can forget, the oldest first.
    pub(super) fn dead_moments(&mut self, live: &HashSet<u64>) -> Vec<Stamp> {
        // Under Node the next reading of `Date` is no earlier than the last, which may still be ahead of the loop's clock.
        let (unknowns, is_node) = (&self.commons.unknowns, self.has_node_loop());
        let timeline = self.world.event_loop.timeline();
        let last_date = unknowns.read_from(Dial::Date).filter(|&it| is_node && timeline.has_stamp(it)).last();
        // So may the fine reading that ended a wait.
        let ends_a_wait =
            |it: &&Moment| it.ends_a_wait && it.kind == Kind::Read(Dial::Fine) && timeline.has_stamp(it.stamp);
        let last_wait = unknowns.moments.iter().rfind(ends_a_wait).map(|it| it.stamp);
        let leading = [last_date, last_wait]
            .map(|last| last.filter(|&stamp| self.timeline().lead(Some(stamp), None) > Bound::ZERO));
        let moments = &self.commons.unknowns.moments;
        let is_held = |it: &&Moment| {
            it.kind == Kind::Origin || leading.contains(&Some(it.stamp)) || live.contains(&it.stamp.0.into())
        };
        let bases: Vec<_> = moments.iter().filter(is_held).flat_map(|it| &it.grids).map(|grid| grid.base).collect();
        let mut dead: Vec<_> = moments.iter().filter(|it| !is_held(it) && !bases.contains(&it.stamp)).collect();
        if self.keeps_moments {
            // A timer may be due long after it was set, and a rounded moment is hard to fit in afterwards.
            let is_dear = |it: &Moment| matches!(it.kind, Kind::Due | Kind::Rounded { .. });
            let dear = dead.iter().filter(|it| is_dear(it)).count();
            dead.sort_by_key(|it| is_dear(it));
            dead.truncate(dead.len().saturating_sub((KEPT + dear).min(KEPT_WITH_DELAYS)));
        }
        let mut dead: Vec<_> = dead.into_iter().map(|moment| moment.stamp).collect();
        dead.retain(|&stamp| self.timeline().has_stamp(stamp));
        dead
    }

    pub(super) fn forget_moment(&mut self, stamp: Stamp) {
        if self.keeps_moments {
            let near = self.near(stamp);
            self.note(|| Note::Forgotten { moment: stamp, near });
        }
        self.timeline().forget_stamp(stamp);
        let moments = &mut self.commons.unknowns.moments;
        moments.retain(|moment| moment.stamp != stamp);
        for moment in moments {
            if let Kind::Rounded { of, .. } = &mut moment.kind {
                of.take_if(|of| *of == stamp);
            }
        }
    }
}
