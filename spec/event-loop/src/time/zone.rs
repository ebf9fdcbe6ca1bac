//! A convex set of clock readings, as a difference-bound matrix (Dill, 1989).
//!
//! Every bound is whole and inclusive, and is kept as tight as the others imply, so equal sets are equal matrices. Each
//! operation is at most quadratic in the number of clocks.

/// The variable that always reads 0, so that a bound on one clock is a difference too.
pub(crate) const ZERO: usize = 0;

const UNBOUNDED: i64 = i64::MAX;

fn sum(a: i64, b: i64) -> i64 {
    if a == UNBOUNDED || b == UNBOUNDED { UNBOUNDED } else { a + b }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Zone {
    size: usize,
    /// Row `a`, column `b` is the greatest value of `a - b`.
    bounds: Vec<i64>,
}

impl Zone {
    pub fn without_clocks() -> Self {
        Self { size: 1, bounds: vec![0] }
    }

    /// One clock that reads 0 or more. No operation gives it an upper bound, so zones differ only by its least reading.
    pub fn with_lower_bounded_clock() -> Self {
        Self { size: 2, bounds: vec![0, 0, UNBOUNDED, 0] }
    }

    /// So many variables, [`ZERO`] included, of which nothing is known.
    pub fn unconstrained(size: usize) -> Self {
        Self {
            size,
            bounds: (0..size * size).map(|index| if index % (size + 1) == 0 { 0 } else { UNBOUNDED }).collect(),
        }
    }

    /// The greatest value of `a - b`.
    pub fn greatest(&self, a: usize, b: usize) -> i64 {
        self.bounds[a * self.size + b]
    }

    pub fn least(&self, clock: usize) -> i64 {
        -self.greatest(ZERO, clock)
    }

    pub fn includes(&self, other: &Self) -> bool {
        self.bounds.iter().zip(&other.bounds).all(|(own, other)| own >= other)
    }

    /// Keeps the readings with `a - b <= bound`. If there are none, says so and changes nothing.
    #[must_use]
    pub fn constrain(&mut self, a: usize, b: usize, bound: i64) -> bool {
        if sum(self.greatest(b, a), bound) < 0 {
            return false;
        }
        if bound < self.greatest(a, b) {
            for row in 0..self.size {
                self.tighten_row(row, sum(self.greatest(row, a), bound), b);
            }
        }
        true
    }

    /// Adds every later reading, then keeps those in which no clock is past its limit. If there are none, says so.
    #[must_use]
    pub fn wait_within(&mut self, limits: &[(usize, i64)]) -> bool {
        if limits.iter().any(|&(clock, limit)| self.least(clock) > limit) {
            return false;
        }
        for row in 1..self.size {
            let latest = limits.iter().map(|&(clock, limit)| sum(self.greatest(row, clock), limit)).min();
            self.bounds[row * self.size] = UNBOUNDED;
            self.tighten_row(row, latest.unwrap_or(UNBOUNDED), ZERO);
        }
        true
    }

    /// Draws the consequences of `row - via <= bound` for one row.
    fn tighten_row(&mut self, row: usize, bound: i64, via: usize) {
        for column in 0..self.size {
            let implied = sum(bound, self.greatest(via, column));
            let own = &mut self.bounds[row * self.size + column];
            *own = implied.min(*own);
        }
    }

    /// Moves every clock on by exactly this much.
    pub fn advance(&mut self, milliseconds: i64) {
        for clock in 1..self.size {
            self.bounds[clock * self.size] = sum(self.greatest(clock, ZERO), milliseconds);
            self.bounds[clock] = sum(self.greatest(ZERO, clock), -milliseconds);
        }
    }

    /// Adds a last clock, which reads 0.
    pub fn start_clock(&mut self) {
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
    pub fn insert_between(&mut self, clock: usize) {
        let size = self.size + 1;
        let bound = |a: usize, b: usize| self.greatest(a - usize::from(a >= clock), b - usize::from(b > clock));
        let bounds = (0..size).flat_map(|a| (0..size).map(move |b| if a == b { 0 } else { bound(a, b) })).collect();
        *self = Self { size, bounds };
    }

    /// Whether [`Zone::insert_between`] would undo [`Zone::forget`].
    pub fn is_only_between(&self, clock: usize) -> bool {
        (0..self.size).filter(|&other| other != clock).all(|other| {
            self.greatest(clock, other) == self.greatest(clock - 1, other)
                && self.greatest(other, clock) == self.greatest(other, clock + 1)
        })
    }

    /// Sets a clock to 0.
    pub fn reset(&mut self, clock: usize) {
        self.free(clock);
        for other in (0..self.size).filter(|&other| other != clock) {
            self.bounds[clock * self.size + other] = self.greatest(ZERO, other);
            self.bounds[other * self.size + clock] = self.greatest(other, ZERO);
        }
    }

    /// Drops all that is known of a clock, and keeps its place.
    pub fn free(&mut self, clock: usize) {
        for other in (0..self.size).filter(|&other| other != clock) {
            self.bounds[clock * self.size + other] = UNBOUNDED;
            self.bounds[other * self.size + clock] = UNBOUNDED;
        }
    }

    /// The zone of the whole readings that are in either, if they form one: if all of the hull that breaks a bound of
    /// this zone lies in the other. This alone is of the fourth power.
    pub fn union(&self, other: &Self) -> Option<Self> {
        let bounds = self.bounds.iter().zip(&other.bounds).map(|(own, other)| *own.max(other)).collect();
        let hull = Self { size: self.size, bounds };
        let is_exact = (0..self.bounds.len()).filter(|&index| self.bounds[index] < hull.bounds[index]).all(|index| {
            let mut beyond = hull.clone();
            !beyond.constrain(index % self.size, index / self.size, -self.bounds[index] - 1) || other.includes(&beyond)
        });
        is_exact.then_some(hull)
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
