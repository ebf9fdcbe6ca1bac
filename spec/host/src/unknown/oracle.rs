//! The answers to what the JavaScript machine asks of a form.
//!
//! A question about one difference is answered exactly. One about a sum of several may be answered both ways, and nothing
//! is learnt from it: the search then has runs that no numbers make, and says so by [`Assumption::Loose`].

use std::cmp::Ordering;

use loopcheck_event_loop::{Bound, MILLISECOND};
use loopcheck_script::{Atom, Form, Oracle, Site};

use super::parts::{Difference, Part, VALUES_OF_AN_ID, Values, parts_of};
use crate::readings::Note;
use crate::variables::draws::Tie;
use crate::variables::moments::{Grid, span, stamp_of};
use crate::{Assumption, Host};

/// With no more values than these, each is tried. In a sum, a part must have fewer.
const MOST_VALUES: f64 = 1024.0;
const MOST_VALUES_IN_A_SUM: f64 = 64.0;
/// Otherwise those are tried that lie so far through them.
const SAMPLES: [f64; 4] = [0.41, 0.003, 0.997, 0.73];

fn is_integer(number: f64) -> bool {
    (number - number.round()).abs() <= 1e-9 * number.abs().clamp(1.0, 1e5)
}

impl Host {
    /// Leaves the part one value, and gives that.
    fn pin(&mut self, part: Part, at: Site) -> f64 {
        let mut values = self.values(part);
        if values.count() > 1.0 && !self.can_narrow(part) {
            // If that is for want of an origin, the search starts again with one.
            self.narrow_to(part, 0.0);
            self.sample(at);
            return self.estimate_of(part);
        } else if values.count() > MOST_VALUES {
            self.sample(at);
            let fraction = SAMPLES[self.one_of(SAMPLES.len() as u32, at) as usize];
            self.narrow_to(part, fraction);
            return self.values(part).least;
        }
        // Each round halves them, unless rounded times contradict each other.
        for _ in 0..MOST_VALUES.log2() as usize + 2 {
            if values.count() > 1.0 {
                self.is_below(part, values.least + values.step * ((values.count() / 2.0).floor() - 0.5), false, at);
                values = self.values(part);
            }
        }
        values.least
    }

    /// Narrows a new moment by a bound, without a fork. If no zone can say that, the search is not whole.
    pub(crate) fn assume_not_positive(&mut self, form: &Form, at: Site) {
        let bound = Bound::at_most((-form.constant * MILLISECOND as f64).round() as i64);
        match parts_of(form)[..] {
            [Part { of: Difference::Times(a, b), factor: 1.0 }] if self.lead(b, a) + bound >= Bound::ZERO => {
                self.assume_lead(a, b, bound)
            }
            _ => self.sample(at),
        }
    }

    /// A value of the atom that has the right remainder, for one that has too many to try.
    fn remainder(&mut self, atom: Atom, period: u32, at: Site) -> Option<f64> {
        let floor = atom.floor.map(|(a, b)| (a.to_bits(), b.to_bits()))?;
        let remainder = match self.commons.unknowns.draws.tie(atom.variable) {
            Some(Tie::Remainder { floor: own, period: known, remainder }) if own == floor && known % period == 0 => {
                remainder
            }
            _ => {
                self.loosen_tie(atom.variable);
                let remainder = self.one_of(period, at);
                self.commons.unknowns.draws.set_tie(atom.variable, Tie::Remainder { floor, period, remainder });
                remainder
            }
        };
        let least = self.values(Part { of: Difference::Draw(atom), factor: 1.0 }).least;
        Some(least + (f64::from(remainder) - least).rem_euclid(period.into()))
    }

    /// What is left of the part by its steps, if they are whole.
    fn fraction(&mut self, part: Part) -> Option<f64> {
        let values = self.values(part);
        let is_whole = match part.of {
            _ if values.count() == 1.0 => true,
            // No clock is finer than a nanosecond.
            Difference::Times(..) if values.step == 0.0 => {
                return is_integer(part.factor / 1e6).then_some(0.0).filter(|_| part.factor > 0.5);
            }
            _ => values.step >= 0.5 && is_integer(values.step),
        };
        is_whole.then_some(values.least)
    }

    /// What has to be taken from the form to make it whole, if that is the same for all of its values.
    fn excess(&mut self, form: &Form) -> Option<f64> {
        let sum = parts_of(form).into_iter().try_fold(form.constant, |sum, part| Some(sum + self.fraction(part)?))?;
        Some(if is_integer(sum) { 0.0 } else { sum.rem_euclid(1.0) })
    }

    fn floor_of_times(
        &mut self,
        form: &Form,
        (a, b): (loopcheck_event_loop::Stamp, loopcheck_event_loop::Stamp),
        factor: f64,
    ) -> Option<Form> {
        let step = Some(MILLISECOND as f64 / factor).filter(|&step| is_integer(step) && (1.0..1e15).contains(&step))?;
        let (step, shift) = (step.round() as i64, (form.constant * step).round() as i64);
        let rounded = if a > b {
            span(self.rounded(a, Grid { base: b, step, offset: (-shift).rem_euclid(step) }, false)?, b)
        } else {
            span(a, self.rounded(b, Grid { base: a, step, offset: shift.rem_euclid(step) }, true)?)
        };
        Some(rounded.times(factor).shifted(form.constant))
    }
}

impl Oracle for Host {
    fn is_negative(&mut self, form: &Form, or_zero: bool, at: Site) -> bool {
        let is_below = |number: f64| number < 0.0 || or_zero && number == 0.0;
        let mut parts = parts_of(form);
        let mut constant = form.constant;
        while parts.len() != 1 {
            let values: Vec<Values> = parts.iter().map(|&part| self.values(part)).collect();
            let (least, most) = values.iter().fold((constant, constant), |sum, it| (sum.0 + it.least, sum.1 + it.most));
            if is_below(least) == is_below(most) {
                return is_below(most);
            }
            let fewest = (0..parts.len()).min_by(|&a, &b| values[a].count().total_cmp(&values[b].count()));
            match fewest.filter(|&index| values[index].count() <= MOST_VALUES_IN_A_SUM) {
                Some(index) => constant += self.pin(parts.remove(index), at),
                None => {
                    self.turn.transcript.assumptions.insert(Assumption::Loose);
                    form.terms.iter().filter(|term| term.0.is_draw).for_each(|term| self.loosen_tie(term.0.variable));
                    let answer = self.either(-least > most, form.is_of_draws().then_some(-least / (most - least)), at);
                    self.note(|| Note::Negative(form.times(if answer { 1.0 } else { -1.0 })));
                    return answer;
                }
            }
        }
        self.is_below(parts[0], -constant, or_zero, at)
    }

    fn sign(&mut self, form: &Form, at: Site) -> Ordering {
        if self.is_negative(form, false, at) {
            Ordering::Less
        } else if form.is_of_draws() && self.count(form) > VALUES_OF_AN_ID.powi(2) || !self.is_negative(form, true, at)
        {
            Ordering::Greater
        } else {
            Ordering::Equal
        }
    }

    fn is_zero(&mut self, form: &Form, at: Site) -> bool {
        let are_ids = form.is_of_draws() && self.count(form) >= VALUES_OF_AN_ID.powi(2);
        !are_ids && self.sign(form, at) == Ordering::Equal
    }

    fn value(&mut self, form: &Form, period: Option<f64>, at: Site) -> f64 {
        let is_whole = self.is_whole(form);
        if let ([(atom, factor)], Some(period @ 1.0..=MOST_VALUES)) = (&form.terms[..], period)
            && is_whole
            && period.fract() == 0.0
            && self.count(form) > MOST_VALUES
            && self.bounds(form).0 >= 0.0
            && let Some(value) = self.remainder(*atom, period as u32, at)
        {
            return value * factor + form.constant;
        }
        let value = parts_of(form).into_iter().map(|part| self.pin(part, at)).sum::<f64>() + form.constant;
        if is_whole { value.round() + 0.0 } else { value }
    }

    fn estimate(&mut self, form: &Form) -> f64 {
        parts_of(form).into_iter().map(|part| self.estimate_of(part)).sum::<f64>() + form.constant
    }

    fn bounds(&mut self, form: &Form) -> (f64, f64) {
        let values = parts_of(form).into_iter().map(|part| self.values(part));
        values.fold((form.constant, form.constant), |sum, it| (sum.0 + it.least, sum.1 + it.most))
    }

    fn count(&mut self, form: &Form) -> f64 {
        let product: f64 = parts_of(form).into_iter().map(|part| self.values(part).count()).product();
        let (least, most) = self.bounds(form);
        if form.terms.len() > 1 && self.is_whole(form) { product.min((most - least).round() + 1.0) } else { product }
    }

    fn is_whole(&mut self, form: &Form) -> bool {
        self.excess(form) == Some(0.0)
    }

    fn is_coarse(&mut self, form: &Form) -> bool {
        let unknowns = &self.commons.unknowns;
        form.terms.iter().any(|&(atom, _)| !atom.is_draw && unknowns.rounding(stamp_of(atom)) > MILLISECOND)
    }

    fn floor(&mut self, form: &Form) -> Option<Form> {
        let (least, most) = self.bounds(form);
        if let Some(excess) = self.excess(form) {
            return Some(form.clone().shifted(-excess));
        } else if least.floor() == most.floor() && !is_integer(most) {
            return Some(least.floor().into());
        }
        let [Part { of, factor }] = parts_of(form)[..] else { return None };
        let floored = |atom, a, b| Form::from(Atom { floor: Some((a, b)), ..atom });
        match of {
            Difference::Times(a, b) => self.floor_of_times(form, (a, b), factor),
            Difference::Draw(atom @ Atom { floor: None, .. }) if factor > 0.0 => {
                Some(floored(atom, factor, form.constant))
            }
            // A draw never makes the number whole, so its ceiling is one more than its floor.
            Difference::Draw(atom @ Atom { floor: None, .. }) => {
                Some(floored(atom, -factor, -form.constant).times(-1.0).shifted(-1.0))
            }
            Difference::Draw(atom @ Atom { floor: Some((a, b)), .. }) => {
                let is_quotient = factor > 0.0 && is_integer(1.0 / factor) && is_integer(form.constant / factor);
                is_quotient.then(|| floored(atom, a * factor, b * factor + form.constant))
            }
            Difference::Draws(..) => None,
        }
    }

    fn spell(&mut self, form: &Form, at: Site) -> f64 {
        let shows_all = self.options.uses.as_ref().is_some_and(|uses| uses.shows_all);
        (!shows_all).then(|| self.spell_date(form, at)).flatten().unwrap_or_else(|| self.value(form, None, at))
    }

    fn unspell(&mut self, number: f64) -> Option<Form> {
        self.commons.unknowns.unspell(number)
    }

    fn send(&mut self, form: &Form) {
        let unknowns = &mut self.commons.unknowns;
        for (atom, _) in &form.terms {
            unknowns.sent.push(atom.variable);
            if atom.is_draw {
                unknowns.draws.share(atom.variable);
            }
        }
    }

    fn may_draw_again(&mut self, at: Site) -> bool {
        self.is_drawing_again(at)
    }

    fn note_state(&mut self, state: u128, variables: &[u64]) {
        self.compare_state(state, variables);
    }

    fn new_name(&mut self) -> u32 {
        self.world.clock.names.0 += 1;
        u32::try_from(self.world.clock.names.0).unwrap_or(u32::MAX)
    }

    fn readings_differ(&mut self) -> bool {
        self.has_node_loop()
    }

    fn guess_zero(&mut self, at: Site) -> bool {
        self.turn.transcript.assumptions.extend([Assumption::Loose, Assumption::Clock]);
        let is_zero = self.either(true, None, at);
        self.note_guess(is_zero);
        self.tell(|| format!("{} time passes between two readings of the clock", if is_zero { "no" } else { "some" }));
        is_zero
    }

    fn give_up(&mut self, at: Site) {
        self.sample(at);
    }
}
