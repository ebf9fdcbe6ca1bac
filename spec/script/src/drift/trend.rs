//! Counters that only rise or only fall, and the tests of them that can be answered without their value.
//!
//! A vague number whose [`Origin`] is *on trend* is a whole number at or beyond its place's bound. Adding a step in the
//! trend's direction keeps that true. So a comparison with a number that lies behind the bound always comes out the
//! same, and steers nothing. If a remainder of the counter steers, states keep that remainder and no more of it.

use std::cmp::Ordering;

use super::{DataAbstraction, Origin, Status};
use crate::operations::Arithmetic;
use crate::{Value, Vm};

/// With these, a counter is exact for more than 2⁴⁰ rounds.
const LARGEST_START: f64 = (1u64 << 50) as f64;
const LARGEST_STEP: f64 = 1024.0;
const LARGEST_MODULUS: u64 = 100_000;
/// How often a counter that steers is tried again, each time once it has passed what it was compared with.
const MOST_TRIES: u8 = 8;

const ASSUMPTION: &str = "A counter of which a remainder is tested never reaches 2⁵³, where it would stop counting.";

#[derive(Clone, Copy, Debug)]
pub(super) struct Trend {
    /// 1 or -1.
    direction: f64,
    bound: f64,
    /// States keep a counter's remainder by this.
    modulus: u32,
    tries: u8,
}

fn is_count(number: f64) -> bool {
    number.fract() == 0.0 && number.abs() < LARGEST_START
}

impl Trend {
    /// Of a place's first values.
    pub fn of(values: &[f64]) -> Option<Self> {
        let (&[bound, second, ..], true) = (values, values.iter().copied().all(is_count)) else { return None };
        let direction = (second - bound).signum();
        let is_steady = values.is_sorted_by(|earlier, later| direction * earlier < direction * later);
        is_steady.then_some(Trend { direction, bound, modulus: 1, tries: 0 })
    }

    pub fn is_rising(self) -> bool {
        self.direction > 0.0
    }

    pub fn covers(self, number: f64) -> bool {
        self.direction * number >= self.direction * self.bound
    }

    pub fn starts_at(self, number: f64) -> bool {
        self.covers(number) && is_count(number)
    }

    /// Whether values before the bound have steered, and must stay exact.
    pub fn is_late(self) -> bool {
        self.tries > 0
    }

    /// The same trend from `number` on, if that is past the `limit` that it was last compared with.
    pub fn after(self, limit: f64, number: f64) -> Option<Self> {
        let later = Trend { bound: number, tries: self.tries + 1, ..self };
        (is_count(number) && !later.covers(limit) && self.tries < MOST_TRIES).then_some(later)
    }
}

impl DataAbstraction {
    fn trend(&self, origin: Origin, number: f64) -> Option<Trend> {
        match self.places.borrow().get(&origin.place()).filter(|_| self.is_on && origin.is_on_trend())? {
            (_, Status::Drifting(trend)) => trend.filter(|trend| trend.covers(number)),
            _ => None,
        }
    }

    /// What a state keeps of a vague number that is on its trend.
    pub(crate) fn remainder(&self, origin: Origin, number: f64) -> Option<u32> {
        self.trend(origin, number).map(|trend| number.rem_euclid(trend.modulus.into()) as u32)
    }

    /// Makes states keep the remainder by `divisor` too, unless that would be too much to keep.
    fn keep_remainder(&mut self, origin: Origin, divisor: u32) -> bool {
        let Some((_, Status::Drifting(Some(trend)))) = self.places.get_mut().get_mut(&origin.place()) else {
            return false;
        };
        let old = u64::from(trend.modulus);
        let mut multiples = (old..=LARGEST_MODULUS).step_by(old as usize);
        let Some(modulus) = multiples.find(|it| it.is_multiple_of(divisor.into())) else { return false };
        trend.modulus = modulus as u32;
        *self.generation.get_mut() += u64::from(modulus != old);
        true
    }
}

impl Vm {
    pub(super) fn on_trend(&self, value: Value) -> Option<(Origin, f64, Trend)> {
        let Value::Abstract(origin, number) = value else { return None };
        self.heap.drift.trend(origin, number).map(|trend| (origin, number, trend))
    }

    fn known_number(&self, value: Value) -> Option<f64> {
        self.peek_number(value).and_then(|(number, origin)| origin.is_none().then_some(number))
    }

    /// How a counter compares with a known number, if that is the same for all values that it may have.
    #[cold]
    pub(crate) fn settled_order(&self, left: Value, right: Value) -> Option<Ordering> {
        let one_way = |counter, other| {
            let ((origin, number, trend), limit) = self.on_trend(counter).zip(self.known_number(other))?;
            if trend.covers(limit) && limit.is_finite() {
                self.heap.drift.steer(origin, Some((trend, limit)));
                return None;
            }
            number.partial_cmp(&limit)
        };
        one_way(left, right).or_else(|| one_way(right, left).map(Ordering::reverse))
    }

    /// A step of a counter along its trend, or a remainder of it. `None` for any other arithmetic.
    pub(super) fn counting(&mut self, operator: Arithmetic, left: Value, right: Value) -> Option<Value> {
        let is_swapped = operator == Arithmetic::Add && self.on_trend(left).is_none();
        let (counter, other) = if is_swapped { (right, left) } else { (left, right) };
        let ((origin, number, trend), other) = self.on_trend(counter).zip(self.known_number(other))?;
        let (result, step) = (operator.on_numbers(number, other), operator.on_numbers(0.0, other));
        match operator {
            _ if other.fract() != 0.0 => None,
            Arithmetic::Add | Arithmetic::Subtract => {
                (0.0..=LARGEST_STEP).contains(&(trend.direction * step)).then_some(Value::Abstract(origin, result))
            }
            // The sign of a remainder is the counter's, so that must be settled.
            Arithmetic::Remainder if (1.0..=LARGEST_MODULUS as f64).contains(&other) && !trend.covers(0.0) => {
                let at = self.code_site();
                if let Some(own) = self.heap.drift.made_anew(at) {
                    return Some(Value::Abstract(own, result));
                } else if self.heap.drift.keep_remainder(origin, other as u32) {
                    self.assume(ASSUMPTION);
                } else {
                    self.heap.drift.notice(origin);
                }
                Some(result.into())
            }
            _ => None,
        }
    }
}
