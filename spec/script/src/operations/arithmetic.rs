//! The arithmetic and bitwise operators, on Numbers and BigInts.
//!
//! <https://tc39.es/ecma262/#sec-applystringornumericbinaryoperator>

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero};

use super::{Hint, as_uint32, string_to_big_int, to_int32};
use crate::{Halt, JsResult, JsString, Number, Ref, Value, Vm};

/// Engines allow 2³⁰ bits, but one multiplication of that size would outlast any time limit.
const MAX_BIG_INT_BITS: u64 = 1 << 22;
const ENGINE_BIG_INT_BITS: u64 = 1 << 30;

/// A string is joined, converted and quoted where no limit can be checked. So a long one needs room for a few copies.
pub(crate) const LONG_STRING: usize = 1 << 20;
const ROOM_PER_UNIT: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    And,
    Or,
    Xor,
}

impl Arithmetic {
    #[inline(always)]
    pub fn apply(self, left: Number, right: Number) -> Number {
        if let Some((left, right)) = left.as_integers(right)
            && let Some(result) = self.on_integers(left, right)
        {
            return Number::integer(result);
        }
        std::hint::cold_path();
        match self {
            // To test whether these are whole would cost more than it gains.
            Arithmetic::Add | Arithmetic::Subtract | Arithmetic::Multiply => {
                Number::double(self.on_numbers(left.get(), right.get()))
            }
            _ => self.on_numbers(left.get(), right.get()).into(),
        }
    }

    /// `None` if the result may be no small integer. −0 is none.
    #[inline(always)]
    pub fn on_integers(self, left: i32, right: i32) -> Option<i32> {
        match self {
            Arithmetic::Add => left.checked_add(right),
            Arithmetic::Subtract => left.checked_sub(right),
            Arithmetic::Multiply => match left.checked_mul(right)? {
                0 => {
                    std::hint::cold_path();
                    (left | right >= 0).then_some(0)
                }
                product => Some(product),
            },
            Arithmetic::Remainder if left >= 0 && right > 0 => Some(left % right),
            Arithmetic::Remainder | Arithmetic::Divide | Arithmetic::Power => None,
            Arithmetic::ShiftLeft => Some(left.wrapping_shl(right.cast_unsigned())),
            Arithmetic::ShiftRight => Some(left.wrapping_shr(right.cast_unsigned())),
            Arithmetic::ShiftRightUnsigned => left.cast_unsigned().wrapping_shr(right.cast_unsigned()).try_into().ok(),
            Arithmetic::And => Some(left & right),
            Arithmetic::Or => Some(left | right),
            Arithmetic::Xor => Some(left ^ right),
        }
    }

    #[inline(always)]
    pub fn on_numbers(self, left: f64, right: f64) -> f64 {
        let shift = || to_int32(right).cast_unsigned();
        match self {
            Arithmetic::Add => left + right,
            Arithmetic::Subtract => left - right,
            Arithmetic::Multiply => left * right,
            Arithmetic::Divide => left / right,
            Arithmetic::Remainder => match (as_uint32(left), as_uint32(right)) {
                (Some(left), Some(right @ 1..)) => (left % right).into(),
                _ => remainder(left, right),
            },
            Arithmetic::Power => power(left, right),
            Arithmetic::ShiftLeft => to_int32(left).wrapping_shl(shift()).into(),
            Arithmetic::ShiftRight => to_int32(left).wrapping_shr(shift()).into(),
            Arithmetic::ShiftRightUnsigned => to_int32(left).cast_unsigned().wrapping_shr(shift()).into(),
            Arithmetic::And => (to_int32(left) & to_int32(right)).into(),
            Arithmetic::Or => (to_int32(left) | to_int32(right)).into(),
            Arithmetic::Xor => (to_int32(left) ^ to_int32(right)).into(),
        }
    }
}

/// `fmod` is many times slower than the integer instruction.
#[inline(never)]
fn remainder(left: f64, right: f64) -> f64 {
    match (left as i64, right as i64) {
        (a @ 1.., b @ 1..) if a.max(b) < i64::MAX && a as f64 == left && b as f64 == right => (a % b) as f64,
        _ => left % right,
    }
}

/// Number::exponentiate, which differs from IEEE 754 where the base is ±1.
pub(crate) fn power(base: f64, exponent: f64) -> f64 {
    // A system's `pow` nearly always rounds correctly. Rust's own, for WebAssembly, is off even for `10 ** -5`.
    #[cfg(target_family = "wasm")]
    let pow = pxfm::f_pow;
    #[cfg(not(target_family = "wasm"))]
    let pow = f64::powf;
    if base.abs() == 1.0 && !exponent.is_finite() { f64::NAN } else { pow(base, exponent) }
}

impl Vm {
    pub(crate) fn arithmetic(&mut self, operator: Arithmetic, mut left: Value, mut right: Value) -> JsResult {
        if operator == Arithmetic::Add {
            left = self.to_primitive(left, Hint::Default)?;
            right = self.to_primitive(right, Hint::Default)?;
            if matches!(left, Value::String(_)) || matches!(right, Value::String(_)) {
                let is_vague =
                    |it| matches!(it, Value::Abstract(..)) || self.vague_text(it).is_some() || self.is_symbolic(it);
                if let Some(text) =
                    (is_vague(left) || is_vague(right)).then(|| self.drifting_concatenation(left, right)).flatten()
                {
                    return text;
                }
                let (left, right) = (self.to_string(left)?, self.to_string(right)?);
                self.check_concatenation(left.length() + right.length())?;
                return Ok(self.string(left.concat(&right)));
            }
        }
        match (self.to_stored_numeric(left)?, self.to_stored_numeric(right)?) {
            (Value::Number(left), Value::Number(right)) => Ok(operator.apply(left, right).into()),
            (left @ Value::BigInt(_), right @ Value::BigInt(_))
                if (self.is_symbolic(left) || self.is_symbolic(right))
                    && let Some(result) = self.big_int_arithmetic(operator, left, right) =>
            {
                Ok(result)
            }
            (Value::BigInt(left), Value::BigInt(right)) => {
                let (left, right) = (self.big_int(left).clone(), self.big_int(right).clone());
                self.on_big_ints(operator, &left, &right).map(|result| self.new_big_int(result))
            }
            (Value::BigInt(_), _) | (_, Value::BigInt(_)) => {
                Err(self.type_error("Cannot mix BigInt and other types, use explicit conversions"))
            }
            (left, right) => Ok(self.unknown_arithmetic(operator, left, right)),
        }
    }

    /// Throws as engines do for a string that would be too long. Call it before building the string.
    pub(crate) fn check_string_length(&mut self, length: usize) -> JsResult<()> {
        match length {
            ..LONG_STRING => Ok(()),
            LONG_STRING..=JsString::MAX_LENGTH => self.check_allowance(length.saturating_mul(ROOM_PER_UNIT)),
            _ => Err(self.range_error("Invalid string length")),
        }
    }

    /// A concatenation takes no room until it is read. So a program that is ready to catch the RangeError gets to it.
    pub(crate) fn check_concatenation(&mut self, length: usize) -> JsResult<()> {
        let is_free = (LONG_STRING..=JsString::MAX_LENGTH).contains(&length) && self.is_in_try();
        if is_free { Ok(()) } else { self.check_string_length(length) }
    }

    /// Call it before computing a BigInt of about this size.
    pub(crate) fn check_big_int_size(&mut self, bits: u64) -> JsResult<()> {
        match bits {
            ..=MAX_BIG_INT_BITS => self.spend(bits / 64),
            ENGINE_BIG_INT_BITS.. => Err(self.range_error("Maximum BigInt size exceeded")),
            _ => Err(Halt::Exhausted { at: self.site() }.into()),
        }
    }

    /// StringToBigInt, which takes quadratic time.
    pub(crate) fn parse_big_int(&mut self, text: Ref) -> JsResult<Option<BigInt>> {
        let digits = self.text(text).length() as u64;
        self.check_big_int_size(3 * digits.min(MAX_BIG_INT_BITS))?;
        self.spend((digits >> 8).pow(2)).map(|()| string_to_big_int(self.text(text)))
    }

    fn on_big_ints(&mut self, operator: Arithmetic, left: &BigInt, right: &BigInt) -> JsResult<BigInt> {
        let amount = right.magnitude().to_u64().unwrap_or(u64::MAX);
        let is_quadratic = matches!(operator, Arithmetic::Divide | Arithmetic::Remainder);
        self.spend(if is_quadratic { (left.bits() >> 9) * (right.bits() >> 9) } else { 0 } + (left.bits() >> 10))?;
        Ok(match operator {
            Arithmetic::Add => left + right,
            Arithmetic::Subtract => left - right,
            Arithmetic::Multiply => self.check_big_int_size(left.bits() + right.bits()).map(|()| left * right)?,
            Arithmetic::Divide | Arithmetic::Remainder if right.is_zero() => {
                return Err(self.range_error("Division by zero"));
            }
            Arithmetic::Divide => left / right,
            Arithmetic::Remainder => left % right,
            Arithmetic::Power if right.is_negative() => return Err(self.range_error("Exponent must be non-negative")),
            Arithmetic::Power if left.bits() <= 1 && amount > 2 => left.pow(2 - u32::from(right.bit(0))),
            Arithmetic::Power => {
                self.check_big_int_size(left.bits().saturating_sub(1).saturating_mul(amount))?;
                left.pow(amount as u32)
            }
            Arithmetic::ShiftLeft | Arithmetic::ShiftRight => {
                if left.is_zero() || (operator == Arithmetic::ShiftLeft) == right.is_negative() {
                    left >> amount.min(left.bits())
                } else {
                    self.check_big_int_size(left.bits().saturating_add(amount)).map(|()| left << amount)?
                }
            }
            Arithmetic::ShiftRightUnsigned => {
                return Err(self.type_error("BigInts have no unsigned right shift, use >> instead"));
            }
            Arithmetic::And => left & right,
            Arithmetic::Or => left | right,
            Arithmetic::Xor => left ^ right,
        })
    }
}
