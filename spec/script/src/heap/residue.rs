//! Arithmetic modulo the Mersenne prime 2¹²⁷ − 1, in which a state's [identity](super::identity) is a polynomial.

use std::ops::{Add, Mul};

const BITS: u32 = 127;
const PRIME: u128 = (1 << BITS) - 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Residue(u128);

impl Residue {
    pub const ONE: Self = Residue(1);
    /// Where the polynomial is evaluated. Any number without structure will do: these are the first digits of π.
    pub const POINT: Self = Residue(0x243F_6A88_85A3_08D3_1319_8A2E_0370_7344);

    #[inline]
    pub fn of(number: u128) -> Self {
        let folded = (number & PRIME) + (number >> BITS);
        Residue(if folded >= PRIME { folded - PRIME } else { folded })
    }

    pub fn power(self, exponent: usize) -> Self {
        let bits = (0..usize::BITS - exponent.leading_zeros()).rev();
        bits.fold(Self::ONE, |power, bit| if exponent >> bit & 1 == 1 { power * power * self } else { power * power })
    }

    pub fn to_le_bytes(self) -> [u8; 16] {
        self.0.to_le_bytes()
    }
}

impl From<u32> for Residue {
    fn from(number: u32) -> Self {
        Residue(number.into())
    }
}

impl Add for Residue {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self::of(self.0 + other.0)
    }
}

impl Mul for Residue {
    type Output = Self;

    /// Long multiplication in halves. What overflows counts twice, since 2¹²⁸ leaves the remainder 2.
    #[inline]
    fn mul(self, other: Self) -> Self {
        let halves = |Residue(it)| (u128::from((it >> 64) as u64), u128::from(it as u64));
        let ((high, low), (other_high, other_low)) = (halves(self), halves(other));
        let middle = high * other_low + low * other_high;
        let (bottom, carry) = (low * other_low).overflowing_add(middle << 64);
        let top = high * other_high + (middle >> 64) + u128::from(carry);
        Self::of(2 * top + (bottom & PRIME) + (bottom >> BITS))
    }
}

#[cfg(test)]
mod tests {
    use num_bigint::BigUint;

    use super::*;

    #[test]
    fn sums_and_products_are_those_of_big_integers() {
        let numbers = [0, 1, 2, u64::MAX.into(), 1 << 64, 1 << 126, Residue::POINT.0, PRIME - 1, PRIME, u128::MAX];
        for (one, other) in numbers.into_iter().flat_map(|one| numbers.map(|other| (one, other))) {
            let big = BigUint::from;
            assert_eq!(big((Residue::of(one) * Residue::of(other)).0), big(one) * big(other) % big(PRIME));
            assert_eq!(big((Residue::of(one) + Residue::of(other)).0), (big(one) + big(other)) % big(PRIME));
        }
    }
}
