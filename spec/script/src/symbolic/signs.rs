//! What is known of a vague time without making it exact: its sign. That is all that most tests of a library's own
//! measurements ask, as in `if (0 <= startTime)`.
//!
//! A reading of the fine clock and a duration have a *name*, in the low bits of their estimates. Names grow along a run. A
//! state's identity has none, so only those of the running turn are ever compared.

use super::{Tag, Use};
use crate::bytecode::Comparison;
use crate::operations::Arithmetic;
use crate::{Origin, Value, Vm};

/// Tells the test for a tie from the operators at its place.
const TIE: u32 = 60;

/// But for the last two, each says more than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sign {
    Any,
    NotNegative,
    Positive,
    /// It is just what the fine clock has read.
    Read,
    /// It lies between zero and its estimate, which a state's identity has. So does a count that is reset now and then.
    Capped,
    Negative,
}

impl Sign {
    pub const ALL: [Sign; 6] = [Sign::Any, Sign::NotNegative, Sign::Positive, Sign::Read, Sign::Capped, Sign::Negative];
}

pub(crate) enum Answer {
    Known(bool),
    Open(Origin),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    first_of_turn: Option<u32>,
    /// Whether each of these durations is zero. One that has no name is kept only while it is being tested.
    guesses: Vec<(Option<u32>, bool)>,
}

pub(crate) fn is_vague_time(value: Value) -> bool {
    matches!(value, Value::Abstract(origin, _) if origin.has(Tag::Unknown) && origin.has(Tag::Reading))
}

fn is_negative(value: Value) -> bool {
    matches!(value.as_plain_number(), Some(..0.0))
        || matches!(value, Value::Abstract(origin, _) if origin.sign() == Sign::Negative)
}

/// One of the first four.
fn sign(value: Value) -> Sign {
    match value {
        _ if is_negative(value) => Sign::Any,
        Value::Abstract(origin, _) if origin.sign() == Sign::Capped => Sign::NotNegative,
        Value::Abstract(origin, _) => origin.sign(),
        _ => match value.as_plain_number() {
            Some(0.0) => Sign::NotNegative,
            Some(0.0..f64::INFINITY) => Sign::Positive,
            _ => Sign::Any,
        },
    }
}

/// The most that it can be, if that is known and it is not negative.
fn cap(value: Value) -> Option<f64> {
    match value {
        Value::Abstract(origin, most) if origin.sign() == Sign::Capped => Some(most),
        _ => value.as_plain_number().filter(|number| (0.0..f64::INFINITY).contains(number)),
    }
}

fn is_joined(value: Value) -> bool {
    matches!(value, Value::Abstract(origin, _) if origin.has(Tag::Joined))
}

impl Vm {
    pub(super) fn named(&mut self, origin: Origin, estimate: f64) -> Value {
        let name = self.ask(|oracle, _| oracle.new_name());
        self.heap.drift.unknowns.names.first_of_turn.get_or_insert(name);
        Value::Abstract(origin, f64::from_bits(estimate.to_bits() >> 32 << 32 | u64::from(name)))
    }

    /// Its name, if that is of the running turn.
    fn new_name_of(&self, value: Value) -> Option<u32> {
        let Value::Abstract(origin, estimate) = value else { return None };
        let has_name = matches!(origin.sign(), Sign::Read | Sign::NotNegative) && !origin.has(Tag::Joined);
        let first = self.heap.drift.unknowns.names.first_of_turn.filter(|_| has_name)?;
        Some(estimate.to_bits() as u32).filter(|&name| name >= first)
    }

    /// The `result` of an operator, with what its operands say of its sign.
    pub(super) fn with_sign(&mut self, operator: Arithmetic, [left, right]: [Value; 2], result: Value) -> Value {
        let Value::Abstract(origin, estimate) = result else { return result };
        let (least, most) = (sign(left).min(sign(right)), sign(left).max(sign(right)));
        let sign = match (operator, self.new_name_of(left), self.new_name_of(right)) {
            (Arithmetic::Add, ..) if cap(left).and(cap(right)).is_some() => Sign::Capped,
            (Arithmetic::Add, ..) if least > Sign::Any => most.min(Sign::Positive),
            (Arithmetic::Subtract, Some(later), earlier) if least == Sign::Read && earlier < Some(later) => {
                let ticks = self.ask(|oracle, _| oracle.readings_differ());
                // Between two turns a timer may have made time pass, so a guess of none would often be wrong.
                if ticks { Sign::Positive } else { earlier.map_or(Sign::Any, |_| Sign::NotNegative) }
            }
            _ => Sign::Any,
        };
        let origin = if is_joined(left) || is_joined(right) { origin.with(Tag::Joined) } else { origin };
        match sign {
            Sign::NotNegative => self.named(origin.signed(sign), estimate),
            _ => Value::Abstract(origin.signed(sign), estimate),
        }
    }

    /// A number that is one or the other, by a question about a reading of this `origin`.
    pub(crate) fn join_numbers(&self, one: Value, other: Value, origin: Origin) -> Option<Value> {
        let is_fit = |it| {
            is_vague_time(it) || matches!(it, Value::Symbolic(_)) || it.as_plain_number().is_some_and(f64::is_finite)
        };
        let estimate = |it: Value| it.estimate().unwrap_or(0.0);
        let is_same = one == other && !matches!(one, Value::Number(_));
        let shared = if is_negative(one) && is_negative(other) {
            Sign::Negative
        } else {
            sign(one).min(sign(other)).min(Sign::Positive)
        };
        let origin = origin.untagged().with(Tag::Reading).with(Tag::Joined).signed(shared);
        match cap(one).zip(cap(other)) {
            _ if is_same => Some(one),
            Some((one, other)) => Some(Value::Abstract(origin.signed(Sign::Capped), one.max(other))),
            None => (is_fit(one) && is_fit(other)).then(|| Value::Abstract(origin, estimate(one))),
        }
    }

    /// The sign of a vague time, with what has been guessed of it. `None` is zero.
    fn guessed_sign(&self, value: Value) -> Option<Sign> {
        let (name, guesses) = (self.new_name_of(value), &self.heap.drift.unknowns.names.guesses);
        match guesses.iter().find(|it| it.0 == name).filter(|_| sign(value) == Sign::NotNegative && !is_joined(value)) {
            Some(&(_, is_zero)) => (!is_zero).then_some(Sign::Positive),
            None => Some(sign(value)),
        }
    }

    /// `None` unless both are numbers, and one is a vague time.
    pub(crate) fn compare_times(&mut self, operator: Comparison, left: Value, right: Value) -> Option<Answer> {
        let (time, other, is_left) = if is_vague_time(left) { (left, right, true) } else { (right, left, false) };
        let Value::Abstract(origin, _) = Some(time).filter(|&it| is_vague_time(it))? else { return None };
        if matches!(operator, Comparison::In | Comparison::InstanceOf) {
            return None;
        }
        // These few stand for all that it may be, as far as a number that is not positive can tell.
        let samples: &[f64] = match (other.as_plain_number(), self.guessed_sign(time)) {
            (Some(_), None) => &[0.0],
            (Some(0.0..), _) if is_negative(time) => &[-1.0],
            (Some(limit), _) if cap(time).is_some_and(|most| most < limit) => &[0.0],
            (Some(..=0.0), Some(Sign::NotNegative)) => &[0.0, 1.0],
            (Some(..=0.0), Some(Sign::Positive | Sign::Read)) => &[1.0],
            _ if matches!(other, Value::Number(_) | Value::Symbolic(_)) || is_vague_time(other) => &[],
            _ => return None,
        };
        let answer = |&sample: &f64| {
            let (left, right) = if is_left { (sample.into(), other) } else { (other, sample.into()) };
            self.comparison(operator, left, right).ok()
        };
        Some(match samples.iter().map(answer).collect::<Option<Vec<_>>>()?[..] {
            [only] => Answer::Known(only),
            [one, other] if one == other => Answer::Known(one),
            _ => Answer::Open(origin),
        })
    }

    /// If a symbolic time may be zero and else has one sign, as when two readings are ordered but may be tied: a vague number
    /// for it where it is not zero. `None` too if this place has been found to need more than the sign.
    pub(crate) fn unless_tied(&self, value: Value) -> Option<Value> {
        let form = self.form(value).filter(|form| form.terms.iter().all(|(atom, _)| !atom.is_draw))?;
        let origin = Origin::of_unknown(self.code_site(), TIE).with(Tag::Reading).with(Tag::Joined);
        match self.ask(|oracle, _| oracle.bounds(form)) {
            _ if self.heap.drift.unknowns.has(origin, Use::Steers) => None,
            (0.0, most) if most > 0.0 => Some(Value::Abstract(origin.signed(Sign::Positive), 1.0)),
            (..0.0, 0.0) => Some(Value::Abstract(origin.signed(Sign::Negative), -1.0)),
            _ => None,
        }
    }

    /// If one is zero and the other a duration, forks the run on whether that is zero too, as a coarse clock allows.
    pub(crate) fn guess_duration(&mut self, left: Value, right: Value) -> bool {
        let (time, other) = if is_vague_time(left) { (left, right) } else { (right, left) };
        let is_duration = is_vague_time(time) && sign(time) == Sign::NotNegative && !is_joined(time);
        if is_duration && other == 0.into() {
            let guess = (self.new_name_of(time), self.ask(|oracle, at| oracle.guess_zero(at)));
            self.heap.drift.unknowns.names.guesses.push(guess);
        }
        is_duration && other == 0.into()
    }

    pub(crate) fn end_guess(&mut self) {
        self.heap.drift.unknowns.names.guesses.retain(|(name, _)| name.is_some());
    }
}
