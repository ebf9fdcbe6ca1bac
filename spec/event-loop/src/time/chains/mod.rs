//! Clocks that need no variable in the zones, so that a step costs the square of a few clocks and not of all.
//!
//! A program that leaves a long timer behind in each round has thousands of clocks. Of most, all that is known is how
//! much older each is than the next. Such a clock is *chained*: it keeps those two bounds, and leaves the matrix. Every
//! bound between it and another is the shorter of the paths along its chain, through the clocks at the two ends, which
//! do have variables. Nothing is lost: this is the sparse constraint graph of Larsen, Larsson, Pettersson and Yi
//! (*Efficient Verification of Real-Time Systems: Compact Data Structure and State-Space Reduction*, 1997), kept only
//! for chains.
//!
//! The zones stay closed under the bounds that the chains imply, so whatever is done to their variables alone is exact.
//! A chained clock must also not limit the passing of time. So it has only timers, and a *cover*: a clock nearby whose
//! first timer is sure to fall due no later. It gets its variable back before a constraint names it, or its cover
//! changes.

use std::ops::{Add, Range, Sub};

use super::bound::Bound;
use super::clocks::Clocks;
use super::zone::{Path, ZERO, Zone};

/// Up to so many clocks all have variables. Tests make it small, so that a few clocks have chains.
pub(super) const FEW_CLOCKS: usize = if cfg!(test) { 3 } else { 12 };
/// How many places from a clock its cover may be.
const NEARBY: usize = 6;

/// A sum of bounds, from which some of them can be taken away again.
#[derive(Clone, Copy, Debug, Default)]
struct Sum {
    value: i64,
    strict: i32,
    unbounded: i32,
}

impl Sum {
    fn of(bound: Bound) -> Self {
        let value = bound.value();
        Sum { value: value.unwrap_or(0), strict: bound.is_strict().into(), unbounded: value.is_none().into() }
    }

    fn bound(self) -> Bound {
        match self {
            Sum { unbounded: 1.., .. } => Bound::NONE,
            Sum { strict: 1.., value, .. } => Bound::below(value),
            Sum { value, .. } => Bound::at_most(value),
        }
    }

    fn plus(self, sign: i32, other: Self) -> Self {
        Sum {
            value: self.value + i64::from(sign) * other.value,
            strict: self.strict + sign * other.strict,
            unbounded: self.unbounded + sign * other.unbounded,
        }
    }
}

/// A place along a chain. That of a newer clock less that of an older bounds their difference both ways.
#[derive(Clone, Copy, Debug, Default)]
struct Offset {
    older_less_newer: Sum,
    newer_less_older: Sum,
}

impl Offset {
    fn of(older_less_newer: Bound, newer_less_older: Bound) -> Self {
        Offset { older_less_newer: Sum::of(older_less_newer), newer_less_older: Sum::of(newer_less_older) }
    }

    fn plus(self, sign: i32, other: Self) -> Self {
        Offset {
            older_less_newer: self.older_less_newer.plus(sign, other.older_less_newer),
            newer_less_older: self.newer_less_older.plus(sign, other.newer_less_older),
        }
    }

    /// From the newer clock to the variable of the older.
    fn back_to(self, variable: usize) -> Path {
        Path { variable, to: self.newer_less_older.bound(), from: self.older_less_newer.bound() }
    }

    fn on_to(self, variable: usize) -> Path {
        Path { variable, to: self.older_less_newer.bound(), from: self.newer_less_older.bound() }
    }
}

impl Add for Offset {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.plus(1, other)
    }
}

impl Sub for Offset {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.plus(-1, other)
    }
}

/// What a clock knows of its chains.
#[derive(Clone, Debug, Default)]
pub(super) struct Link {
    /// In the chain that leads to it, and in the one that leads on. They are one chain if it is chained itself.
    arrival: Offset,
    departure: Offset,
    /// The name of its cover, exactly if it is chained.
    cover: Option<u64>,
}

/// A variable or a chained clock.
#[derive(Clone, Copy)]
struct Point {
    paths: [Path; 2],
    /// Its rank, if it is chained.
    rank: Option<usize>,
}

impl Point {
    fn at(variable: usize) -> Self {
        Point { paths: [Path { variable, to: Bound::ZERO, from: Bound::ZERO }; 2], rank: None }
    }
}

impl Clocks {
    /// The way along a chain, between the clocks of these ranks.
    fn distance(&self, older: usize, newer: usize) -> Offset {
        self.clocks[newer].link.arrival - self.clocks[older].link.departure
    }

    fn point(&self, rank: usize) -> Point {
        match self.in_zones.binary_search(&self.clocks[rank].name) {
            Ok(place) => Point::at(self.first_variable() + place),
            Err(place) => {
                let [older, newer] = [place - 1, place].map(|place| self.rank(self.in_zones[place]));
                let variable = self.first_variable() + place;
                let paths =
                    [self.distance(older, rank).back_to(variable - 1), self.distance(rank, newer).on_to(variable)];
                Point { paths, rank: Some(rank) }
            }
        }
    }

    /// The bound on `a - b`.
    fn between(&self, zone: &Zone, a: Point, b: Point) -> Bound {
        let via = |path: Path| path.to + zone.greatest_to(path.variable, &b.paths);
        let along = match a.rank.zip(b.rank).filter(|_| a.paths[0].variable == b.paths[0].variable) {
            Some((a, b)) if a <= b => self.distance(a, b).older_less_newer.bound(),
            Some((a, b)) => self.distance(b, a).newer_less_older.bound(),
            None => Bound::NONE,
        };
        along.min(via(a.paths[0])).min(via(a.paths[1]))
    }

    /// The same in any of the zones.
    fn greatest(&self, a: Point, b: Point) -> Bound {
        self.zones.iter().map(|zone| self.between(zone, a, b)).max().expect("there is a zone")
    }

    /// The bound on what the clock reads.
    pub(super) fn greatest_reading(&self, name: u64) -> Bound {
        match self.in_zones.binary_search(&name) {
            Ok(place) => self.zones.iter().map(|zone| zone.greatest(self.first_variable() + place, ZERO)).max(),
            Err(_) => Some(self.greatest(self.point(self.rank(name)), Point::at(ZERO))),
        }
        .expect("there is a zone")
    }

    /// A copy of the zones in which the clock has a variable, and that variable. The others keep theirs.
    pub(super) fn zones_with(&self, name: u64) -> (Vec<Zone>, usize) {
        let (mut zones, point) = (self.zones.clone(), self.point(self.rank(name)));
        if point.rank.is_none() {
            return (zones, point.paths[0].variable);
        }
        let variable = self.first_variable() + self.in_zones.len();
        zones.iter_mut().for_each(|zone| zone.insert_linked(variable, &point.paths));
        (zones, variable)
    }

    /// Gives the clock of this rank a variable, if it has none. That changes nothing of what is known.
    pub(super) fn unchain(&mut self, rank: usize) {
        if self.clocks[rank].link.cover.take().is_some() {
            let (name, paths) = (self.clocks[rank].name, self.point(rank).paths);
            self.zones.iter_mut().for_each(|zone| zone.insert_linked(paths[1].variable, &paths));
            self.in_zones.insert(paths[1].variable - self.first_variable(), name);
            self.normalise();
        }
    }

    pub(super) fn unchain_all(&mut self) {
        if self.in_zones.len() < self.clocks.len() {
            (0..self.clocks.len()).for_each(|rank| self.unchain(rank));
        }
    }

    pub(super) fn around(&self, rank: usize, places: usize) -> Range<usize> {
        rank.saturating_sub(places)..self.clocks.len().min(rank + places + 1)
    }

    /// Call it when the first timer of this clock has gone.
    pub(super) fn uncover(&mut self, rank: usize) {
        for other in self.around(rank, NEARBY) {
            if self.clocks[other].link.cover == Some(self.clocks[rank].name) {
                self.unchain(other);
            }
        }
    }

    /// Chains each clock that it can. A stamp is extrapolated against every clock, and so leaves none that could stay
    /// so.
    pub(super) fn chain(&mut self) {
        if self.clocks.len() > FEW_CLOCKS && self.stamps.is_empty() && self.jitter.is_some() {
            for place in (1..self.in_zones.len() - 1).rev() {
                self.try_to_chain(place);
            }
            self.normalise();
        }
    }

    /// Of two clocks, only the older may cover the other if they fall due together. So no covers form a circle.
    fn cover_of(&self, rank: usize) -> Option<u64> {
        let (clock, own) = (&self.clocks[rank], self.point(rank));
        let delay = i64::from(clock.first_of_only_timers().filter(|_| self.busy_end != Some(clock.name))?);
        let covers = |&other: &usize| {
            let Some(&first) = self.clocks[other].timers.front() else { return false };
            let (lead, most) = (self.greatest(own, self.point(other)), Bound::milliseconds(delay - i64::from(first)));
            lead < most || lead == most && other < rank
        };
        let Range { start, end } = self.around(rank, NEARBY);
        (start..rank).rev().chain(rank + 1..end).find(covers).map(|other| self.clocks[other].name)
    }

    fn try_to_chain(&mut self, place: usize) {
        let variable = self.first_variable() + place;
        let [older, rank, newer] = [place - 1, place, place + 1].map(|place| self.rank(self.in_zones[place]));
        let way = |ranks: Range<usize>, first: usize| match [first, first + 1].map(Point::at) {
            [a, b] if ranks.len() == 1 => Offset::of(self.greatest(a, b), self.greatest(b, a)),
            _ => self.distance(ranks.start, ranks.end),
        };
        let (before, after) = (way(older..rank, variable - 1), way(rank..newer, variable));
        let paths = [before.back_to(variable - 1), after.on_to(variable + 1)];
        let is_implied = self.zones.iter().all(|zone| zone.is_only_linked(variable, &paths));
        let Some(cover) = is_implied.then(|| self.cover_of(rank)).flatten() else { return };

        // The two chains become one, in the offsets of the longer.
        if rank - older >= newer - rank {
            let (own, old) = (self.clocks[older].link.departure + before, self.clocks[rank].link.departure);
            self.shift(rank + 1..newer, own - old);
            (self.clocks[newer].link.arrival, self.clocks[rank].link.arrival) = (own + after, own);
        } else {
            let (own, old) = (self.clocks[newer].link.arrival - after, self.clocks[rank].link.arrival);
            self.shift(older + 1..rank, own - old);
            (self.clocks[older].link.departure, self.clocks[rank].link.arrival) = (own - before, own);
        }
        let link = &mut self.clocks[rank].link;
        (link.departure, link.cover) = (link.arrival, Some(cover));
        self.zones.iter_mut().for_each(|zone| zone.forget(variable));
        self.in_zones.remove(place);
    }

    fn shift(&mut self, ranks: Range<usize>, by: Offset) {
        for clock in self.clocks.range_mut(ranks) {
            (clock.link.arrival, clock.link.departure) = (clock.link.arrival + by, clock.link.departure + by);
        }
    }

    /// The zone in a form that does not depend on which clocks are chained: the tight bounds between neighbours, and
    /// the matrix of the clocks that those do not imply, which are picked from the oldest on.
    pub(super) fn canonical(&self, zone: &Zone) -> (Vec<Bound>, Vec<usize>) {
        let between = |a, b| self.between(zone, a, b);
        let mut kept: Vec<Point> = (0..=self.first_variable()).map(Point::at).collect();
        let (mut bounds, mut ranks) = (Vec::new(), Vec::new());
        // From the last clock that was kept to the one at hand, and back.
        let (mut own, mut down, mut up) = (self.point(0), Bound::ZERO, Bound::ZERO);
        for rank in 0..self.clocks.len() - 1 {
            let (last, next) = (kept[kept.len() - 1], self.point(rank + 1));
            let (on, back) = (between(own, next), between(next, own));
            // A bound with a newer clock that is chained follows from those with the variables, and with the next clock.
            let newer = self.first_variable() + self.in_zones.partition_point(|&name| name <= self.clocks[rank].name);
            let mut others = kept.iter().copied().chain((newer..zone.size()).map(Point::at));
            let is_implied = |other| {
                between(own, other) == (up + between(last, other)).min(on + between(next, other))
                    && between(other, own) == (between(other, last) + down).min(between(other, next) + back)
            };
            if rank > 0 && !others.all(is_implied) {
                kept.push(own);
                ranks.push(rank);
                (down, up) = (Bound::ZERO, Bound::ZERO);
            }
            bounds.extend([on, back]);
            (own, down, up) = (next, down + on, up + back);
        }
        kept.push(own);
        bounds.extend(kept.iter().flat_map(|&a| kept.iter().map(move |&b| between(a, b))));
        (bounds, ranks)
    }
}

#[cfg(test)]
mod tests;
