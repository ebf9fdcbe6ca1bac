//! A number in one word: a small integer where that is possible, and else a double.
//!
//! Counters, indexes and bit masks then need no conversion, and pass through memory in the processor's integer
//! registers, which is several times quicker. The integers take the place of NaNs that no arithmetic gives (Gudeman,
//! *Representing Type Information in Dynamically Typed Languages*, 1993).
//!
//! The form is only a matter of speed. A whole number may have either, and nothing that a program or a state's identity
//! can see depends on which.

use std::cmp::Ordering;
use std::fmt;

/// A double has these bits flipped, so that the words whose upper half is zero are free for the integers.
const FLIPPED: u64 = 0xFFFF_FFFF << 32;

/// `==` and `<` are those of `f64`.
#[derive(Clone, Copy)]
pub struct Number(pub(crate) u64);

impl Number {
    #[inline(always)]
    pub const fn integer(integer: i32) -> Self {
        Number(integer.cast_unsigned() as u64)
    }

    /// For the result of arithmetic on other `Number`s. Any other NaN may have the bits of an integer.
    #[inline(always)]
    pub(crate) fn double(double: f64) -> Self {
        Number(double.to_bits() ^ FLIPPED)
    }

    /// As a call, it is not worked out for every small integer too.
    #[cold]
    #[inline(never)]
    fn of_large(integer: i128) -> Self {
        Number::double(integer as f64)
    }

    #[inline(always)]
    pub fn get(self) -> f64 {
        self.as_integer().map_or_else(|| f64::from_bits(self.0 ^ FLIPPED), f64::from)
    }

    /// `None` also for a whole number in the form of a double.
    #[inline(always)]
    pub(crate) fn as_integer(self) -> Option<i32> {
        u32::try_from(self.0).ok().map(u32::cast_signed)
    }

    /// The same, if it is not negative.
    #[inline(always)]
    pub(crate) fn as_natural(self) -> Option<u32> {
        i32::try_from(self.0).ok().map(i32::cast_unsigned)
    }

    /// The same for two, with one test.
    #[inline(always)]
    pub(crate) fn as_integers(self, other: Number) -> Option<(i32, i32)> {
        Number(self.0 | other.0).as_integer().map(|_| (self.0 as i32, other.0 as i32))
    }

    /// ToBoolean.
    #[inline(always)]
    pub(crate) fn is_true(self) -> bool {
        self.as_integer().map_or_else(|| self.get().abs() > 0.0, |integer| integer != 0)
    }

    /// Whether they have the same bits as doubles. So the two zeros differ.
    #[inline]
    pub(crate) fn is_same(self, other: Number) -> bool {
        self.0 == other.0 || self.get().to_bits() == other.get().to_bits()
    }
}

impl From<f64> for Number {
    #[inline]
    fn from(number: f64) -> Self {
        let integer = number as i32;
        if f64::from(integer).to_bits() == number.to_bits() {
            Number::integer(integer)
        } else {
            Number::double(if number.is_nan() { f64::NAN } else { number })
        }
    }
}

macro_rules! from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Number {
            #[inline(always)]
            fn from(integer: $integer) -> Self {
                i32::try_from(integer).map_or_else(|_| Number::of_large(integer as i128), Number::integer)
            }
        }
    )*};
}
from_integers!(i32, i64, u32, u64, usize);

macro_rules! comparisons {
    ($($name:ident $operator:tt),*) => {$(
        #[inline(always)]
        fn $name(&self, other: &Number) -> bool {
            match self.as_integers(*other) {
                Some((left, right)) => left $operator right,
                None => self.get() $operator other.get(),
            }
        }
    )*};
}

impl PartialEq for Number {
    comparisons!(eq ==);
}

impl PartialOrd for Number {
    comparisons!(lt <, le <=, gt >, ge >=);

    #[inline]
    fn partial_cmp(&self, other: &Number) -> Option<Ordering> {
        self.get().partial_cmp(&other.get())
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.get().fmt(formatter)
    }
}
