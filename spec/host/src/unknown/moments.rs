//! Making [moments](crate::variables::moments), learning of them and forgetting them, in step with the loop's timeline.

use std::collections::HashSet;

use loopcheck_event_loop::{Bound, MILLISECOND, Stamp};

use crate::readings::{Dial, Note};
use crate::variables::moments::{EPOCH, Grid, Kind, Moment, ORIGIN, START, YEAR, gcd, on_grid};
use crate::{Assumption, Host};

/// With so many, no more are made by rounding: each costs time that is quadratic in them all.
const MOST_MOMENTS: usize = 128;
/// A run that is being solved keeps so many moments that the program has dropped.
const KEPT: usize = 12;
const KEPT_WITH_DELAYS: usize = 40;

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
