//! A convex set of clock readings, as a difference-bound matrix (Dill, *Timing Assumptions and Verification of
//! Finite-State Concurrent Systems*, 1989).
//!
//! Every bound is kept as tight as the others imply, so equal sets are equal matrices. Unless it says otherwise, an
//! operation is at most quadratic in the number of clocks.

use super::bound::{Bound, MILLISECOND};

/// The variable that always reads 0, so that a bound on one clock is a difference too.
pub const ZERO: usize = 0;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Zone {
    size: usize,
    /// Row `a`, column `b` bounds `a - b`.
    bounds: Vec<Bound>,
}

/// Ties something that has no variable to one that has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Path {
    pub variable: usize,
    /// The bounds on it less the variable, and on the variable less it.
    pub to: Bound,
    pub from: Bound,
}

impl Zone {
    /// So many variables, [`ZERO`] included, of which nothing is known.
    pub fn unconstrained(size: usize) -> Self {
        let bound = |index| if index % (size + 1) == 0 { Bound::ZERO } else { Bound::NONE };
        Self { size, bounds: (0..size * size).map(bound).collect() }
    }

    pub(crate) fn size(&self) -> usize {
        self.size
    }

    /// The bound on `a - b`.
    pub fn greatest(&self, a: usize, b: usize) -> Bound {
        self.bounds[a * self.size + b]
    }

    /// In whole milliseconds, and 0 if it has no lower bound.
    pub(crate) fn least_reading(&self, clock: usize) -> u64 {
        self.greatest(ZERO, clock).value().map_or(0, |bound| (-bound / MILLISECOND).max(0).unsigned_abs())
    }

    pub(crate) fn includes(&self, other: &Self) -> bool {
        self.bounds.iter().zip(&other.bounds).all(|(own, other)| own >= other)
    }

    /// Whether some reading has `a - b` within the bound.
    pub fn allows(&self, a: usize, b: usize, bound: Bound) -> bool {
        self.greatest(b, a) + bound >= Bound::ZERO
    }

    /// Keeps the readings that have. If there are none, says so and changes nothing.
    #[must_use]
    pub fn constrain(&mut self, a: usize, b: usize, bound: Bound) -> bool {
        if !self.allows(a, b, bound) {
            return false;
        }
        if bound < self.greatest(a, b) {
            for row in 0..self.size {
                self.tighten_row(row, self.greatest(row, a) + bound, b);
            }
        }
        true
    }

    /// Adds every later reading, then keeps those in which no clock is past its limit, which is in milliseconds. If there
    /// are none, says so.
    #[must_use]
    pub(crate) fn wait_within(&mut self, limits: &[(usize, i64)]) -> bool {
        if limits.iter().any(|&(clock, limit)| !self.allows(clock, ZERO, Bound::milliseconds(limit))) {
            return false;
        }
        for row in 1..self.size {
            let latest = limits.iter().map(|&(clock, limit)| self.greatest(row, clock) + Bound::milliseconds(limit));
            let latest = latest.min().unwrap_or(Bound::NONE);
            self.bounds[row * self.size] = Bound::NONE;
            self.tighten_row(row, latest, ZERO);
        }
        true
    }

    /// Draws the consequences of a bound on `row - via` for one row.
    fn tighten_row(&mut self, row: usize, bound: Bound, via: usize) {
        for column in (0..self.size).filter(|_| bound != Bound::NONE) {
            let implied = bound + self.greatest(via, column);
            let own = &mut self.bounds[row * self.size + column];
            *own = implied.min(*own);
        }
    }

    /// Moves every clock on by the same, which is between so many milliseconds.
    pub(crate) fn advance(&mut self, least: i64, most: i64) {
        for clock in 1..self.size {
            self.bounds[clock * self.size] = self.greatest(clock, ZERO) + Bound::milliseconds(most);
            self.bounds[clock] = self.greatest(ZERO, clock) + Bound::milliseconds(-least);
        }
    }

    /// Adds a last clock, which reads 0.
    pub(crate) fn start_clock(&mut self) {
        let mut bounds = Vec::with_capacity((self.size + 1).pow(2));
        for row in self.bounds.chunks(self.size) {
            bounds.extend_from_slice(row);
            bounds.push(row[ZERO]);
        }
        self.size += 1;
        bounds.extend_from_within(..self.size);
        self.bounds = bounds;
    }

    /// Adds a clock at this index, of which it is known only that it reads between its two neighbours. The one before
    /// it must be the older.
    pub(crate) fn insert_between(&mut self, clock: usize) {
        self.grow(|zone, a, b| zone.greatest(a - usize::from(a >= clock), b - usize::from(b > clock)));
    }

    /// Adds a variable at this index, of which nothing is known.
    pub fn insert(&mut self, variable: usize) {
        let old = |index: usize| index - usize::from(index > variable);
        self.grow(
            |zone, a, b| if a == variable || b == variable { Bound::NONE } else { zone.greatest(old(a), old(b)) },
        );
    }

    /// The bound on `a` less what only these paths are known of.
    pub(crate) fn greatest_to(&self, a: usize, [one, other]: &[Path; 2]) -> Bound {
        (self.greatest(a, one.variable) + one.from).min(self.greatest(a, other.variable) + other.from)
    }

    fn greatest_from(&self, [one, other]: &[Path; 2], b: usize) -> Bound {
        (one.to + self.greatest(one.variable, b)).min(other.to + self.greatest(other.variable, b))
    }

    /// Adds a variable at this index, of which only the paths are known. They must imply nothing new of the others.
    pub(crate) fn insert_linked(&mut self, variable: usize, paths: &[Path; 2]) {
        let old = |index: usize| index - usize::from(index > variable);
        self.grow(|zone, a, b| match () {
            _ if a == variable => zone.greatest_from(paths, old(b)),
            _ if b == variable => zone.greatest_to(old(a), paths),
            _ => zone.greatest(old(a), old(b)),
        });
    }

    /// Whether [`Zone::insert_linked`] would undo [`Zone::forget`].
    pub(crate) fn is_only_linked(&self, variable: usize, paths: &[Path; 2]) -> bool {
        (0..self.size).filter(|&other| other != variable).all(|other| {
            self.greatest(variable, other) == self.greatest_from(paths, other)
                && self.greatest(other, variable) == self.greatest_to(other, paths)
        })
    }

    fn grow(&mut self, bound: impl Fn(&Self, usize, usize) -> Bound) {
        let size = self.size + 1;
        let pairs = (0..size).flat_map(|a| (0..size).map(move |b| (a, b)));
        *self =
            Self { size, bounds: pairs.map(|(a, b)| if a == b { Bound::ZERO } else { bound(self, a, b) }).collect() };
    }

    /// Whether [`Zone::insert_between`] would undo [`Zone::forget`].
    pub(crate) fn is_only_between(&self, clock: usize) -> bool {
        (0..self.size).filter(|&other| other != clock).all(|other| {
            self.greatest(clock, other) == self.greatest(clock - 1, other)
                && self.greatest(other, clock) == self.greatest(other, clock + 1)
        })
    }

    /// Sets a clock to 0.
    pub(crate) fn reset(&mut self, clock: usize) {
        self.assign(clock, ZERO, 0);
    }

    /// Sets a clock to what another reads, and so many milliseconds more.
    pub(crate) fn assign(&mut self, clock: usize, from: usize, more: i64) {
        for other in (0..self.size).filter(|&other| other != clock) {
            self.bounds[clock * self.size + other] = self.greatest(from, other) + Bound::milliseconds(more);
            self.bounds[other * self.size + clock] = self.greatest(other, from) + Bound::milliseconds(-more);
        }
    }

    /// Drops all that is known of a clock, and keeps its place.
    pub(crate) fn free(&mut self, clock: usize) {
        for other in (0..self.size).filter(|&other| other != clock) {
            self.bounds[clock * self.size + other] = Bound::NONE;
            self.bounds[other * self.size + clock] = Bound::NONE;
        }
    }

    /// The zone of the readings that are in either, if they form one: if all of the hull that breaks a bound of this zone
    /// lies in the other. Two that are a whole millisecond apart count as touching. It is of the fourth power.
    pub(crate) fn union(&self, other: &Self) -> Option<Self> {
        let bounds = self.bounds.iter().zip(&other.bounds).map(|(own, other)| *own.max(other)).collect();
        let hull = Self { size: self.size, bounds };
        let is_exact = (0..self.bounds.len()).filter(|&index| self.bounds[index] < hull.bounds[index]).all(|index| {
            let (own, mut beyond) = (self.bounds[index], hull.clone());
            let is_whole = own.on_grid(MILLISECOND) == own;
            let broken = if is_whole { own.complement().on_grid(MILLISECOND) } else { own.complement() };
            !beyond.constrain(index % self.size, index / self.size, broken) || other.includes(&beyond)
        });
        is_exact.then_some(hull)
    }

    /// Forgets by how much a difference exceeds `limit` milliseconds, for the pairs that `applies` to. That leaves finitely
    /// many zones: it is the extrapolation of Daws and Tripakis (1998). It is cubic.
    pub(crate) fn extrapolate(&mut self, limit: i64, applies: impl Fn(usize, usize) -> bool) {
        let (high, low) = (Bound::milliseconds(limit), Bound::below(-limit * MILLISECOND));
        for (index, bound) in self.bounds.iter_mut().enumerate() {
            if applies(index / self.size, index % self.size) {
                *bound = if *bound > high { Bound::NONE } else { low.max(*bound) };
            }
        }
        for via in 0..self.size {
            (0..self.size).for_each(|row| self.tighten_row(row, self.greatest(row, via), via));
        }
    }

    /// Removes a clock, and keeps all that it implied about the others.
    pub fn forget(&mut self, clock: usize) {
        let mut bounds = Vec::with_capacity((self.size - 1).pow(2));
        for (_, row) in self.bounds.chunks(self.size).enumerate().filter(|&(index, _)| index != clock) {
            bounds.extend_from_slice(&row[..clock]);
            bounds.extend_from_slice(&row[clock + 1..]);
        }
        self.size -= 1;
        self.bounds = bounds;
    }
}
