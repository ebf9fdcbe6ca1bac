//! An upper bound that may exclude its own value, as in Bengtsson and Yi, *Timed Automata: Semantics,
//! Algorithms and Tools* (2004), section 4.

use std::ops::Add;

/// Zones count in microseconds, since a program can read fractions of a millisecond.
pub const MILLISECOND: i64 = 1000;

/// Twice the value, and one more if that value is included. So the tighter of two is the lesser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bound(i64);

impl Bound {
    pub const NONE: Self = Bound(i64::MAX);
    pub const ZERO: Self = Self::at_most(0);

    pub const fn at_most(value: i64) -> Self {
        Bound(2 * value + 1)
    }

    pub const fn below(value: i64) -> Self {
        Bound(2 * value)
    }

    pub const fn milliseconds(count: i64) -> Self {
        Self::at_most(count * MILLISECOND)
    }

    /// `None` if there is no bound.
    pub fn value(self) -> Option<i64> {
        (self != Self::NONE).then_some(self.0 >> 1)
    }

    pub fn is_strict(self) -> bool {
        self.0 & 1 == 0
    }

    /// The bound on `b - a` that holds exactly where this one on `a - b` does not.
    pub fn complement(self) -> Self {
        Bound(1 - self.0)
    }

    /// The same bound, for a difference that is known to be a multiple of `step`.
    pub fn on_grid(self, step: i64) -> Self {
        self.value().map_or(self, |value| Self::at_most((value - i64::from(self.is_strict())).div_euclid(step) * step))
    }
}

impl Add for Bound {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        if self == Self::NONE || other == Self::NONE {
            return Self::NONE;
        }
        Bound(self.0 + other.0 - ((self.0 | other.0) & 1))
    }
}
