//! Operators and functions on symbolic numbers.

use std::cmp::Ordering;

use num_traits::ToPrimitive;

use super::{Form, Tag, Use, is_vague_time};
use crate::operations::{Arithmetic, Hint};
use crate::{JsResult, Origin, Ref, Value, Vm};

/// A longer sum is a total that grows, and would keep ever more variables alive.
const MOST_TERMS: usize = 8;
/// To print a number with no more values than this is to try each.
const FEW_VALUES: f64 = 32.0;
/// With no more values than these, an oracle can try each.
const MOST_STEPS: f64 = 1024.0;
const TWO_TO_THE_31: f64 = 2_147_483_648.0;
/// Tells a built-in from the operators at its place.
pub(crate) const BUILT_IN: u32 = 50;

#[derive(Clone, Copy)]
pub(crate) enum Rounding {
    Down,
    Up,
    Nearest,
    TowardsZero,
}

impl Vm {
    /// The origin for a vague value that this place makes of a form. `None` if the place must ask for a value.
    pub(crate) fn blur(&self, form: &Form, step: u32) -> Option<Origin> {
        self.blur_to(form, step, None)
    }

    /// The same, where the value is a remainder by the `period`.
    fn blur_to(&self, form: &Form, step: u32, period: Option<f64>) -> Option<Origin> {
        let (origin, unknowns) = (Origin::of_unknown(self.code_site(), step), &self.heap.drift.unknowns);
        let (count, is_coarse) = self.ask(|oracle, _| (oracle.count(form), oracle.is_coarse(form)));
        let (is_few, is_drawn) = (count.min(period.unwrap_or(count)) <= FEW_VALUES, form.is_of_draws());
        let is_shown = unknowns.has(origin, Use::Shown);
        if count <= 1.0 || unknowns.has(origin, Use::Steers) || is_shown && is_few {
            return None;
        }
        let origin = if is_drawn { origin.with(Tag::Drawn) } else { origin };
        Some(if is_few && (is_drawn || is_coarse) { origin.with(Tag::Few) } else { origin })
    }

    pub(crate) fn estimate(&self, form: &Form) -> f64 {
        self.ask(|oracle, _| oracle.estimate(form))
    }

    /// A value for the form, which is only an estimate if the result has an origin. It is for `text`, or to compute with.
    pub(crate) fn blurred(&self, form: &Form, is_for_text: bool) -> (f64, Option<Origin>) {
        match self.blur(form, BUILT_IN) {
            Some(origin) => (self.estimate(form), Some(origin)),
            None if is_for_text => (self.ask(|oracle, at| oracle.spell(form, at)), None),
            None => (self.ask(|oracle, at| oracle.value(form, None, at)), None),
        }
    }

    /// The number in a symbolic cell, for code that knows nothing of forms.
    #[cold]
    pub(crate) fn look_at(&self, cell: Ref, is_for_text: bool) -> f64 {
        let form = &self.symbolic(cell).expect("the value says so").form;
        if self.heap.drift.is_hushed() {
            let (number, origin) = self.blurred(form, is_for_text);
            origin.into_iter().for_each(|origin| self.heap.drift.notice(origin));
            return number;
        }
        self.ask(|oracle, at| if is_for_text { oracle.spell(form, at) } else { oracle.value(form, None, at) })
    }

    /// The same for a BigInt, which can only be estimated.
    #[cold]
    pub(crate) fn look_at_big_int(&self, form: &Form) {
        match self.heap.drift.is_hushed().then(|| self.blur(form, BUILT_IN)).flatten() {
            Some(origin) => self.heap.drift.notice(origin),
            None => self.ask(|oracle, at| oracle.give_up(at)),
        }
    }

    pub(crate) fn form_of_big_int(&self, value: Value) -> Option<Form> {
        let Value::BigInt(cell) = value else { return None };
        self.symbolic(cell).map(|it| it.form.clone()).or_else(|| self.big_int(cell).to_f64().map(Form::from))
    }

    pub(crate) fn is_symbolic(&self, value: Value) -> bool {
        matches!(value, Value::Symbolic(cell) | Value::BigInt(cell) if self.symbolic(cell).is_some())
    }

    /// `left - right`, if both are finite numbers or BigInts, and one is symbolic.
    pub(crate) fn difference(&self, left: Value, right: Value) -> Option<Form> {
        let form = |value| self.as_form(value).or_else(|| self.form_of_big_int(value));
        (self.is_symbolic(left) || self.is_symbolic(right)).then(|| Some(form(left)?.plus(-1.0, &form(right)?)))?
    }

    pub(crate) fn is_negative(&self, form: &Form, or_zero: bool) -> bool {
        match form.as_constant() {
            Some(number) => number < 0.0 || or_zero && number == 0.0,
            None => self.ask(|oracle, at| oracle.is_negative(form, or_zero, at)),
        }
    }

    pub(crate) fn is_zero(&self, form: &Form) -> bool {
        form.as_constant().map_or_else(|| self.ask(|oracle, at| oracle.is_zero(form, at)), |number| number == 0.0)
    }

    /// IsStrictlyEqual, of two numbers or two BigInts of which one is symbolic.
    #[cold]
    pub(crate) fn symbolic_equals(&self, left: Value, right: Value) -> bool {
        let plain =
            |value| if self.is_symbolic(value) { value } else { self.as_number(value).map_or(value, Value::from) };
        self.difference(plain(left), plain(right)).is_some_and(|difference| self.is_zero(&difference))
    }

    /// Two primitives, of which one is symbolic, as they are ordered. `decide` is given `left - right`.
    pub(crate) fn symbolic_order(
        &mut self,
        operands: [Value; 2],
        decide: impl FnOnce(&Vm, &Form) -> Ordering,
    ) -> JsResult<Option<Ordering>> {
        let mut numeric =
            |value| if let Value::BigInt(_) = value { Ok(value) } else { self.to_exact_or_symbolic(value) };
        Ok(match (numeric(operands[0])?, numeric(operands[1])?) {
            (left, right) if let Some(difference) = self.difference(left, right) => Some(decide(self, &difference)),
            // The symbolic one is finite, and the other is not.
            (Value::Number(left), _) => left.get().partial_cmp(&0.0),
            (_, right) => self.as_number(right).and_then(|right| 0.0.partial_cmp(&right)),
        })
    }

    pub(crate) fn sign_of(&self, form: &Form) -> Ordering {
        form.as_constant().map_or_else(|| self.ask(|oracle, at| oracle.sign(form, at)), |it| (it + 0.0).total_cmp(&0.0))
    }

    /// ToNumber, for a caller that can go on with a symbolic or a vague number.
    pub fn to_stored_number(&mut self, value: Value) -> JsResult {
        match self.to_primitive(value, Hint::Number)? {
            number @ (Value::Number(_) | Value::Symbolic(_) | Value::Abstract(..)) => Ok(number),
            text @ Value::String(_) => self.total(|vm| vm.to_number(text)).map(|number| self.parsed(number)),
            other => self.to_number(other).map(Value::from),
        }
    }

    /// The same, except that a vague number is looked at.
    pub fn to_exact_or_symbolic(&mut self, value: Value) -> JsResult {
        self.to_stored_number(value).map(|it| if let Value::Abstract(..) = it { self.exact(it) } else { it })
    }

    /// A number that was read from text may have been [spelt](super::Oracle::spell) for a form.
    pub(crate) fn parsed(&mut self, number: Value) -> Value {
        let (Value::Number(plain), true) = (number, self.heap.drift.unknowns.known().has_time) else { return number };
        self.ask(|oracle, _| oracle.unspell(plain.get())).map_or(number, |form| self.number_of(form))
    }

    /// An operator on two numbers that [`Vm::to_stored_number`] gave, of which one is symbolic or vague.
    #[cold]
    pub(crate) fn unknown_arithmetic(&mut self, operator: Arithmetic, left: Value, right: Value) -> Value {
        let forms = self.as_form(left).zip(self.as_form(right));
        if let Some(form) = forms.and_then(|(left, right)| self.linear(operator, left, right)) {
            return self.number_of(form);
        }
        let result = self.vague_arithmetic(operator, left, right);
        if is_vague_time(result) { self.with_sign(operator, [left, right], result) } else { result }
    }

    fn vague_arithmetic(&mut self, operator: Arithmetic, left: Value, right: Value) -> Value {
        let period = match (operator, right.as_plain_number()) {
            (Arithmetic::Remainder, Some(modulus)) => Some(modulus.abs()),
            (Arithmetic::And, Some(mask @ 0.0..TWO_TO_THE_31)) => Some((mask as u64 + 1).next_power_of_two() as f64),
            _ => None,
        };
        // A vague operand is estimated anyway, and must be learnt of first.
        let is_vague = [left, right]
            .iter()
            .any(|&it| matches!(it, Value::Abstract(origin, _) if self.heap.drift.is_vague(origin)));
        let [(left, first), (right, second)] = [left, right].map(|operand| match self.form(operand) {
            Some(form) if is_vague => (self.estimate(form), None),
            Some(form) => match self.blur_to(form, operator as u32, period) {
                Some(origin) => (self.estimate(form), Some(origin)),
                None => (self.ask(|oracle, at| oracle.value(form, period, at)), None),
            },
            None => self.peek_number(operand).expect("it is a number"),
        });
        let (result, is_fraction) = (operator.on_numbers(left, right), |it: f64| it.abs() < 1.0);
        let is_plain_operand = |(number, origin): (f64, Option<Origin>)| origin.is_none() && !number.is_finite();
        match self.heap.drift.either(first, second) {
            // No finite number could change these. A quotient may not be one.
            Some(origin)
                if !result.is_finite() && [(left, first), (right, second)].into_iter().any(is_plain_operand) =>
            {
                let is_sum = matches!(operator, Arithmetic::Add | Arithmetic::Subtract);
                if is_sum && !origin.has(Tag::Scaled) || left.is_nan() || right.is_nan() {
                    return result.into();
                }
                Value::Abstract(first.or(second).expect("one is vague"), result)
            }
            Some(origin) if origin.has(Tag::Reading) => Value::Abstract(
                match operator {
                    Arithmetic::Divide => origin.with(Tag::Scaled),
                    Arithmetic::Multiply
                        if second.is_none() && is_fraction(right) || first.is_none() && is_fraction(left) =>
                    {
                        origin.with(Tag::Scaled)
                    }
                    Arithmetic::Add | Arithmetic::Subtract | Arithmetic::Multiply => origin,
                    _ => origin.rounded(),
                },
                result,
            ),
            origin => origin.map_or(result.into(), |origin| Value::Abstract(origin, result)),
        }
    }

    fn linear(&self, operator: Arithmetic, left: Form, right: Form) -> Option<Form> {
        let result = match (operator, left.as_constant(), right.as_constant()) {
            (Arithmetic::Add, ..) => left.plus(1.0, &right),
            (Arithmetic::Subtract, ..) => left.plus(-1.0, &right),
            (Arithmetic::Multiply, Some(factor), _) => right.times(factor),
            (Arithmetic::Multiply, _, Some(factor)) => left.times(factor),
            (Arithmetic::Divide, _, Some(divisor)) => left.over(divisor),
            (Arithmetic::Remainder, _, Some(modulus)) if left.terms.iter().all(|term| !term.0.is_draw) => {
                let quotient = self.rounded(&left.clone().over(modulus), Rounding::TowardsZero)?;
                left.plus(-modulus, &quotient)
            }
            (Arithmetic::Or | Arithmetic::Xor | Arithmetic::ShiftLeft, _, Some(0.0)) => self.as_int32(&left, 0.0)?,
            (Arithmetic::ShiftRight | Arithmetic::ShiftRightUnsigned, _, Some(shift @ 0.0..32.0)) => {
                let offset = if operator == Arithmetic::ShiftRight { 0.0 } else { TWO_TO_THE_31 };
                self.rounded(&self.as_int32(&left, offset)?.over(shift.trunc().exp2()), Rounding::Down)?
            }
            _ => return None,
        };
        // Tenths of a die are not exact in binary, and a test can tell. So each value is tried as the engine would compute it.
        let is_inexact =
            |oracle: &mut dyn super::Oracle, _| oracle.count(&result) <= MOST_STEPS && !oracle.is_whole(&result);
        let may_be_inexact = result.is_of_draws() && result.terms.iter().any(|(atom, _)| atom.floor.is_some());
        (result.is_finite() && result.terms.len() <= MOST_TERMS && !(may_be_inexact && self.ask(is_inexact)))
            .then_some(result)
    }

    /// ToInt32, or with the `offset` 2³¹ ToUint32, if it does not wrap.
    pub(crate) fn as_int32(&self, form: &Form, offset: f64) -> Option<Form> {
        let (least, most) = self.ask(|oracle, _| oracle.bounds(form));
        let fits = least - offset >= -TWO_TO_THE_31 && most - offset <= TWO_TO_THE_31;
        fits.then(|| self.rounded(form, Rounding::TowardsZero))?
    }

    pub(crate) fn rounded(&self, form: &Form, rounding: Rounding) -> Option<Form> {
        let floor = |form: &Form| match form.as_constant() {
            Some(number) => Some(number.floor().into()),
            None => form.is_finite().then(|| self.ask(|oracle, _| oracle.floor(form)))?,
        };
        match rounding {
            Rounding::Nearest => floor(&form.clone().shifted(0.5)),
            Rounding::Down => floor(form),
            Rounding::TowardsZero if form.is_finite() && !self.is_negative(form, false) => floor(form),
            Rounding::Up | Rounding::TowardsZero => floor(&form.times(-1.0)).map(|form| form.times(-1.0)),
        }
    }

    /// `Math.floor` and its kin.
    pub(crate) fn round(&mut self, value: Value, rounding: Rounding, function: fn(f64) -> f64) -> JsResult {
        let number = self.to_stored_number(value)?;
        if let Some((form, whole)) = self.form(number).and_then(|form| Some((form, self.rounded(form, rounding)?))) {
            // A negative number that is rounded up to zero is −0, which no form can say.
            let (least, most) = self.ask(|oracle, _| oracle.bounds(form));
            let may_keep_sign = form.is_of_draws() && !matches!(rounding, Rounding::Down) && least < 0.0 && most > -1.0;
            return Ok(match may_keep_sign.then(|| self.blur(&whole, BUILT_IN)) {
                Some(Some(origin)) => Value::Abstract(origin, self.estimate(&whole)),
                Some(None) if self.is_negative(form, false) && self.is_zero(&whole) => (-0.0).into(),
                _ => self.number_of(whole),
            });
        }
        self.total(|vm| vm.to_number(number).map(function)).map(|result| match result {
            Value::Abstract(origin, number) => Value::Abstract(origin.rounded(), number),
            exact => exact,
        })
    }

    /// The greatest of these numbers, or with the `sign` −1 the least. `None` unless it is worth knowing which it is.
    pub(crate) fn extreme(&mut self, numbers: &[Value], sign: f64) -> Option<Value> {
        let is_outdone = |&&number: &&Value| number == Value::from(-sign * f64::INFINITY);
        let forms =
            numbers.iter().filter(|it| !is_outdone(it)).map(|&it| self.as_form(it).map(|form| form.times(sign)));
        let mut forms =
            forms.collect::<Option<Vec<_>>>().filter(|all| all.iter().any(|it| it.as_constant().is_none()))?;
        let mut greatest = forms.pop()?;
        for rival in forms {
            let lead = rival.clone().plus(-1.0, &greatest);
            let (least, most) = lead.as_constant().map_or_else(|| self.ask(|it, _| it.bounds(&lead)), |it| (it, it));
            let steers = self.heap.drift.unknowns.has(Origin::of_unknown(self.code_site(), BUILT_IN), Use::Steers);
            if least < 0.0 && most > 0.0 && !steers && self.blur(&lead, BUILT_IN).is_some() {
                return None;
            } else if least >= 0.0 || !self.is_negative(&lead, true) {
                greatest = rival;
            }
        }
        Some(self.number_of(greatest.times(sign)))
    }

    /// An operator on two BigInts, of which one is symbolic.
    pub(crate) fn big_int_arithmetic(&mut self, operator: Arithmetic, left: Value, right: Value) -> Option<Value> {
        let (left, right) = self.form_of_big_int(left).zip(self.form_of_big_int(right))?;
        let is_plain = matches!(operator, Arithmetic::Add | Arithmetic::Subtract | Arithmetic::Multiply);
        let form = match operator {
            Arithmetic::Divide => self.rounded(&self.linear(operator, left, right)?, Rounding::TowardsZero)?,
            _ if is_plain || operator == Arithmetic::Remainder => self.linear(operator, left, right)?,
            _ => return None,
        };
        Some(self.big_int_of(form))
    }

    /// `left + factor * right`, for a host that computes with readings.
    pub fn combine(&mut self, left: Value, factor: f64, right: Value) -> JsResult {
        let scaled = self.arithmetic(Arithmetic::Multiply, right, factor.into())?;
        self.arithmetic(Arithmetic::Add, left, scaled)
    }

    /// `left + right`, for the same.
    pub fn joined(&mut self, left: Value, right: Value) -> JsResult {
        self.arithmetic(Arithmetic::Add, left, right)
    }

    /// `Math.floor(value / divisor)`, for the same.
    pub fn quotient(&mut self, value: Value, divisor: f64) -> JsResult {
        let scaled = self.arithmetic(Arithmetic::Divide, value, divisor.into())?;
        self.round(scaled, Rounding::Down, f64::floor)
    }

    /// `left < right`, for the same.
    pub fn is_less(&mut self, left: Value, right: Value) -> JsResult<bool> {
        self.comparison(crate::bytecode::Comparison::Less, left, right)
    }
}
