//! `Number`, and the global functions that parse and test numbers.
//!
//! <https://tc39.es/ecma262/#sec-number-objects>

use std::ops::RangeInclusive;

use num_bigint::BigUint;
use num_traits::ToPrimitive;

use super::{digits, locale, to_radix, wrong_receiver};
use crate::builtins::textual::trim_start;
use crate::object::{Kind, Object};
use crate::operations::number_to_string;
use crate::realm::intrinsics;
use crate::symbolic::Rounding;
use crate::{Attributes, Call, JsResult, NativeFn, Value, Vm};

pub(super) const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

pub(super) fn install(vm: &mut Vm) {
    let prototype = intrinsics::NUMBER_PROTOTYPE;
    vm.object_mut(prototype).kind = Kind::Primitive(0.into());
    let constructor = vm.define_class("Number", 1, construct, prototype);
    for (name, value) in [
        ("EPSILON", f64::EPSILON),
        ("MAX_SAFE_INTEGER", MAX_SAFE_INTEGER),
        ("MAX_VALUE", f64::MAX),
        ("MIN_SAFE_INTEGER", -MAX_SAFE_INTEGER),
        ("MIN_VALUE", 0f64.next_up()),
        ("NaN", f64::NAN),
        ("NEGATIVE_INFINITY", f64::NEG_INFINITY),
        ("POSITIVE_INFINITY", f64::INFINITY),
    ] {
        vm.put(constructor, name, value, Attributes::CONSTANT);
    }
    vm.define_methods(
        constructor,
        &[
            ("isFinite", 1, |vm, call| is_number_that(vm, call, f64::is_finite)),
            ("isInteger", 1, |vm, call| is_number_that(vm, call, |number| number.fract() == 0.0)),
            ("isNaN", 1, |vm, call| is_number_that(vm, call, f64::is_nan)),
            ("isSafeInteger", 1, |vm, call| {
                is_number_that(vm, call, |number| number.fract() == 0.0 && number.abs() <= MAX_SAFE_INTEGER)
            }),
        ],
    );
    vm.define_methods(
        prototype,
        &[
            ("toExponential", 1, to_exponential),
            ("toFixed", 1, to_fixed_of_any),
            ("toPrecision", 1, |vm, call| spelling(vm, call, to_precision)),
            ("toString", 1, to_string_of_any),
            ("valueOf", 0, this_number_value),
        ],
    );
    locale::define_to_locale_string(vm, prototype);

    vm.define_methods(
        intrinsics::GLOBAL,
        &[
            ("isFinite", 1, |vm, call| converts_to_number_that(vm, call, f64::is_finite)),
            ("isNaN", 1, |vm, call| converts_to_number_that(vm, call, f64::is_nan)),
        ],
    );
    for (name, length, behaviour) in [("parseFloat", 1, parse_float as NativeFn), ("parseInt", 2, parse_int)] {
        let function = vm.define_method(intrinsics::GLOBAL, name, length, behaviour);
        vm.put(constructor, name, function, Attributes::HIDDEN);
    }
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let number = match call.arguments.first() {
        None => 0.into(),
        Some(&number @ (Value::Id(_) | Value::Abstract(..) | Value::Symbolic(_))) => number,
        Some(&value) => match vm.to_stored_numeric(value)? {
            Value::BigInt(integer) if let Some(symbolic) = vm.symbolic(integer) => vm.number_of(symbolic.form.clone()),
            Value::BigInt(integer) => vm.big_int(integer).to_f64().unwrap_or(f64::NAN).into(),
            number => number,
        },
    };
    if call.new_target.is_none() {
        return Ok(number);
    }
    let prototype = vm.prototype_from_constructor(call.new_target, intrinsics::NUMBER_PROTOTYPE)?;
    Ok(vm.allocate(Object::new(Some(prototype), Kind::Primitive(number))).into())
}

/// `holds` must not tell small positive integers apart, so that an id's number need not be read.
fn is_number_that(vm: &Vm, call: &Call, holds: fn(f64) -> bool) -> JsResult {
    // A symbolic number is finite and safe, so all that `holds` can ask is whether it is whole.
    if let Some(form) = vm.form(call.argument(0))
        && (holds(0.5) == holds(1.0) || vm.ask(|oracle, _| oracle.is_whole(form)))
    {
        return Ok(holds(1.0).into());
    }
    Ok(Value::Bool(match vm.exact(call.argument(0)) {
        Value::Number(number) => holds(number.get()),
        Value::Id(_) => holds(1.0),
        _ => false,
    }))
}

fn converts_to_number_that(vm: &mut Vm, call: &Call, holds: fn(f64) -> bool) -> JsResult {
    let number = vm.to_stored_number(call.argument(0))?;
    is_number_that(vm, &Call { arguments: &[number], ..*call }, holds)
}

fn this_number_value(vm: &mut Vm, call: &Call) -> JsResult {
    match if let Some(&Kind::Primitive(wrapped)) = vm.kind_of(call.this) { wrapped } else { call.this } {
        number @ (Value::Number(_) | Value::Id(_) | Value::Abstract(..) | Value::Symbolic(_)) => Ok(number),
        _ => Err(wrong_receiver(vm, call, "Number")),
    }
}

fn this_number(vm: &mut Vm, call: &Call) -> JsResult<f64> {
    this_number_value(vm, call).and_then(|number| vm.to_number(number))
}

/// Spells a finite number's magnitude with `spell`, after its sign.
fn signed(vm: &mut Vm, number: f64, spell: impl FnOnce(f64) -> String) -> JsResult {
    let sign = if number < 0.0 { "-" } else { "" };
    Ok(vm.string(if number.is_finite() { format!("{sign}{}", spell(number.abs())) } else { number_to_string(number) }))
}

fn digit_count(vm: &mut Vm, count: f64, allowed: RangeInclusive<f64>, subject: &str) -> JsResult<usize> {
    if allowed.contains(&count) {
        return Ok(count as usize);
    }
    Err(vm.range_error(format!("{subject} argument must be between {} and {}", allowed.start(), allowed.end())))
}

/// Only the argument of such a method decides whether it throws.
fn spelling(vm: &mut Vm, call: &Call, method: NativeFn) -> JsResult {
    if matches!(call.argument(0), Value::Undefined | Value::Number(_)) {
        vm.spelt(|vm| method(vm, call))
    } else {
        method(vm, call)
    }
}

fn is_decimal(radix: Value) -> bool {
    radix.is_undefined() || radix == 10.into()
}

fn to_string_of_any(vm: &mut Vm, call: &Call) -> JsResult {
    let number = this_number_value(vm, call)?;
    match call.argument(0) {
        radix if is_decimal(radix) => vm.to_stored_string(number),
        radix
            if let Some(radix @ 2.0..=36.0) = radix.as_plain_number()
                && !matches!(number, Value::Number(_)) =>
        {
            let spell =
                |it: f64| format!("{}{}", if it < 0.0 { "-" } else { "" }, digits::in_radix(it.abs(), radix as u32));
            if let Some(letters) = vm.random_spelling(number, radix.log2(), |it| spell(it).into()) {
                return Ok(letters);
            }
            let (text, origin) = vm.hushed(|vm| to_string(vm, call));
            text.map(|text| vm.bounded_string(text, origin))
        }
        _ => to_string(vm, call),
    }
}

/// The digits are those of the number that is rounded to them, which may have few values.
fn to_fixed_of_any(vm: &mut Vm, call: &Call) -> JsResult {
    let scale = match call.argument(0) {
        Value::Undefined => 1.0,
        places if let Some(places @ 0.0..=3.0) = places.as_plain_number() => 10f64.powf(places.trunc()),
        places
            if let Some(places @ 4.0..=100.0) = places.as_plain_number()
                && let Some(id) =
                    vm.random_digits(call.this, places.trunc(), |it| digits::fixed(it, places as usize).into()) =>
        {
            return Ok(id);
        }
        _ => return spelling(vm, call, to_fixed),
    };
    let form = this_number_value(vm, call).map(|number| vm.form(number).cloned())?;
    let rounded = form.and_then(|form| vm.rounded(&form.times(scale), Rounding::Nearest));
    let this = match (rounded, call.this) {
        (Some(form), _) => vm.number_of(form.over(scale)),
        (None, Value::Abstract(origin, number)) => Value::Abstract(origin.rounded(), number),
        (None, this) => this,
    };
    spelling(vm, &Call { this, ..*call }, to_fixed)
}

fn to_string(vm: &mut Vm, call: &Call) -> JsResult {
    let number = match this_number_value(vm, call)? {
        Value::Symbolic(cell) => vm.look_at(cell, true),
        number => vm.to_number(number)?,
    };
    match to_radix(vm, call.argument(0))? {
        10 => signed(vm, number, number_to_string),
        radix => signed(vm, number, |magnitude| digits::in_radix(magnitude, radix)),
    }
}

fn to_fixed(vm: &mut Vm, call: &Call) -> JsResult {
    let (number, places) = (this_number(vm, call)?, vm.to_integer(call.argument(0))?);
    let places = digit_count(vm, places, 0.0..=100.0, "toFixed() digits")?;
    signed(vm, number, |magnitude| digits::fixed(magnitude, places))
}

fn to_exponential(vm: &mut Vm, call: &Call) -> JsResult {
    let (number, places) = (this_number(vm, call)?, vm.to_integer(call.argument(0))?);
    let places = match number.is_finite() && !call.argument(0).is_undefined() {
        true => Some(digit_count(vm, places, 0.0..=100.0, "toExponential()")?),
        false => None,
    };
    signed(vm, number, |magnitude| digits::exponential(magnitude, places))
}

fn to_precision(vm: &mut Vm, call: &Call) -> JsResult {
    let (number, precision) = (this_number(vm, call)?, vm.to_integer(call.argument(0))?);
    if call.argument(0).is_undefined() || !number.is_finite() {
        return signed(vm, number, number_to_string);
    }
    let precision = digit_count(vm, precision, 1.0..=100.0, "toPrecision()")?;
    signed(vm, number, |magnitude| digits::with_precision(magnitude, precision))
}

fn parse_float(vm: &mut Vm, call: &Call) -> JsResult {
    if let Value::Symbolic(_) = call.argument(0) {
        return Ok(call.argument(0));
    }
    vm.total(|vm| vm.parse_float(call.argument(0))).map(|number| vm.parsed(number))
}

fn parse_int(vm: &mut Vm, call: &Call) -> JsResult {
    if matches!(call.argument(0), Value::Symbolic(_)) && is_decimal(call.argument(1)) {
        return vm.round(call.argument(0), Rounding::TowardsZero, f64::trunc);
    }
    vm.total(|vm| vm.parse_int(call.argument(0), call.argument(1))).map(|number| vm.parsed(number))
}

impl Vm {
    pub(crate) fn parse_float(&mut self, text: Value) -> JsResult<f64> {
        let (sign, text) = self.sign_and_numeral(text)?;
        if text.starts_with("Infinity") {
            return Ok(sign * f64::INFINITY);
        }
        let bytes = text.as_bytes();
        let after_digits =
            |start: usize| start + bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let mut end = after_digits(0);
        if bytes.get(end) == Some(&b'.') {
            end = after_digits(end + 1);
        }
        if let [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = bytes[end..] {
            end = after_digits(end + 2);
        }
        Ok(sign * text[..end].parse().unwrap_or(f64::NAN))
    }

    pub(crate) fn parse_int(&mut self, text: Value, radix: Value) -> JsResult<f64> {
        let (sign, text) = self.sign_and_numeral(text)?;
        let (radix, text) = match (self.to_uint32(radix)?, text.as_bytes()) {
            (0 | 16, [b'0', b'x' | b'X', ..]) => (16, &text[2..]),
            (0, _) => (10, &text[..]),
            (radix @ 2..=36, _) => (radix, &text[..]),
            _ => return Ok(f64::NAN),
        };
        let digits: Vec<u8> = text.chars().map_while(|digit| digit.to_digit(radix)).map(|digit| digit as u8).collect();
        let magnitude = match &digits[digits.iter().take_while(|&&digit| digit == 0).count()..] {
            _ if digits.is_empty() => None,
            significant if significant.len() > f64::MAX_EXP as usize => Some(f64::INFINITY),
            significant => BigUint::from_radix_be(significant, radix).and_then(|integer| integer.to_f64()),
        };
        Ok(sign * magnitude.unwrap_or(f64::NAN))
    }

    /// The sign that follows any white space, and the characters after it that could belong to a number.
    fn sign_and_numeral(&mut self, text: Value) -> JsResult<(f64, String)> {
        let text = self.to_string(text)?;
        let characters = trim_start(&text).iter().map_while(|&unit| char::from_u32(unit.into()));
        let numeral: String =
            characters.take_while(|&next| next.is_ascii_alphanumeric() || "+-.".contains(next)).collect();
        self.spend(numeral.len() as u64 / 4)?;
        let sign = if numeral.starts_with('-') { -1.0 } else { 1.0 };
        Ok((sign, numeral.strip_prefix(['+', '-']).unwrap_or(&numeral).to_owned()))
    }
}
