//! Linear forms: a sum of scaled atoms, and a constant.

use std::hash::{Hash, Hasher};

use smallvec::SmallVec;

/// What is left of a sum when its terms cancel is rounding, if it is this much smaller than they were.
const ROUNDING: f64 = 1e-14;

/// Marks what `write_i128` is given as a variable, which the tracer renumbers as it does an id.
pub(crate) const VARIABLE: i128 = 1 << 63;

/// A variable, or what one becomes when it is rounded down.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Atom {
    /// It is below 2⁶³, and no part of a state's identity.
    pub variable: u64,
    /// A draw lies in [0, 1). Any other variable is a time in milliseconds.
    pub is_draw: bool,
    /// With `(a, b)` the atom is `floor(a * variable + b)`, and `a` is positive.
    pub floor: Option<(f64, f64)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Form {
    /// No atom comes twice, and no factor is 0.
    pub terms: SmallVec<[(Atom, f64); 2]>,
    pub constant: f64,
}

impl From<f64> for Form {
    fn from(constant: f64) -> Self {
        Form { terms: SmallVec::new(), constant }
    }
}

impl From<Atom> for Form {
    fn from(atom: Atom) -> Self {
        Form { terms: SmallVec::from_slice(&[(atom, 1.0)]), constant: 0.0 }
    }
}

impl Form {
    pub fn as_constant(&self) -> Option<f64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn is_of_draws(&self) -> bool {
        self.terms.iter().all(|(atom, _)| atom.is_draw)
    }

    pub fn is_finite(&self) -> bool {
        self.constant.is_finite() && self.terms.iter().all(|(_, factor)| factor.is_finite())
    }

    /// `self + factor * other`.
    pub fn plus(mut self, factor: f64, other: &Form) -> Form {
        for &(atom, own) in &other.terms {
            match self.terms.iter_mut().find(|term| term.0 == atom) {
                Some((_, sum)) if (*sum + factor * own).abs() <= sum.abs() * ROUNDING => *sum = 0.0,
                Some((_, sum)) => *sum += factor * own,
                None => self.terms.push((atom, factor * own)),
            }
        }
        self.terms.retain(|term| term.1 != 0.0);
        Form { constant: self.constant + factor * other.constant, ..self }
    }

    pub fn shifted(self, by: f64) -> Form {
        Form { constant: self.constant + by, ..self }
    }

    pub fn times(&self, factor: f64) -> Form {
        Form::from(0.0).plus(factor, self)
    }

    /// It keeps more digits than to multiply by the inverse would.
    pub fn over(mut self, divisor: f64) -> Form {
        self.terms.iter_mut().for_each(|term| term.1 /= divisor);
        Form { constant: self.constant / divisor, ..self }
    }
}

pub(crate) fn hash_variable(variable: u64, state: &mut impl Hasher) {
    state.write_i128(VARIABLE | i128::from(variable));
}

impl Hash for Form {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.terms.len(), self.constant.to_bits()).hash(state);
        for (Atom { variable, is_draw, floor }, factor) in &self.terms {
            (is_draw, floor.map(|(a, b)| (a.to_bits(), b.to_bits())), factor.to_bits()).hash(state);
            hash_variable(*variable, state);
        }
    }
}
