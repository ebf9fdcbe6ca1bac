//! Type conversion.
//!
//! <https://tc39.es/ecma262/#sec-type-conversion>

#![allow(clippy::wrong_self_convention, reason = "`to_string` and its kin are the standard's names")]

use num_bigint::BigInt;
use num_traits::{ToPrimitive, Zero};

use crate::heap::Cell;
use crate::object::{Kind, Object};
use crate::realm::{intrinsics, names};
use crate::{JsResult, JsString, Key, Ref, Value, Vm};

const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hint {
    Default,
    Number,
    String,
}

impl Vm {
    /// The number that `value` is, without conversion. Reading an id's number is noted.
    #[inline]
    pub fn as_number(&self, value: Value) -> Option<f64> {
        match value {
            Value::Number(number) => Some(number.get()),
            Value::Abstract(origin, number) => {
                self.heap.drift.notice(origin);
                Some(number)
            }
            Value::Symbolic(cell) => Some(self.look_at(cell, false)),
            Value::Id(id) => {
                self.leak_ids();
                Some(id.number.into())
            }
            _ => None,
        }
    }

    /// The value, with a vague or a symbolic number as a plain one. That is a reading of it.
    #[inline]
    pub fn exact(&self, value: Value) -> Value {
        if let Value::Abstract(..) | Value::Symbolic(_) = value {
            self.as_number(value).map_or(value, Value::from)
        } else {
            value
        }
    }

    #[inline]
    pub fn to_boolean(&self, value: Value) -> bool {
        match value {
            Value::Bool(flag) => flag,
            Value::Undefined | Value::Null | Value::Empty => false,
            Value::Number(number) => number.is_true(),
            Value::String(text) => self.vague_text(value).is_some() || self.text(text).length() > 0,
            Value::Symbolic(cell) | Value::BigInt(cell) if let Some(it) = self.symbolic(cell) => {
                !self.is_zero(&it.form)
            }
            Value::Symbolic(_) => unreachable!("its cell is symbolic"),
            Value::BigInt(number) => !self.big_int(number).is_zero(),
            Value::Abstract(..) => self.settled_order(value, 0.into()).is_some() || self.to_boolean(self.exact(value)),
            Value::Id(_) | Value::Symbol(_) | Value::Object(_) => true,
        }
    }

    pub(crate) fn to_primitive(&mut self, value: Value, hint: Hint) -> JsResult {
        let Value::Object(object) = value else { return Ok(value) };
        let Some(exotic) = self.get_method(value, names::SYMBOL_TO_PRIMITIVE)? else {
            return self.ordinary_to_primitive(object, hint);
        };
        let hint = self.string(match hint {
            Hint::Default => "default",
            Hint::Number => "number",
            Hint::String => "string",
        });
        match self.call(exotic, value, &[hint])? {
            Value::Object(_) => Err(self.type_error("Cannot convert object to primitive value")),
            primitive => Ok(primitive),
        }
    }

    pub(crate) fn ordinary_to_primitive(&mut self, object: Ref, hint: Hint) -> JsResult {
        let order = if hint == Hint::String {
            [names::TO_STRING, names::VALUE_OF]
        } else {
            [names::VALUE_OF, names::TO_STRING]
        };
        for name in order {
            let method = self.get(object, name)?;
            if self.is_callable(method) {
                let result = self.call(method, object.into(), &[])?;
                if !result.is_object() {
                    return Ok(result);
                }
            }
        }
        Err(self.type_error("Cannot convert object to primitive value"))
    }

    /// ToNumeric, for a caller that can go on with a symbolic or a vague number.
    #[inline]
    pub(crate) fn to_stored_numeric(&mut self, value: Value) -> JsResult {
        match self.to_primitive(value, Hint::Number)? {
            number @ (Value::Number(_) | Value::BigInt(_)) => Ok(number),
            primitive => self.to_stored_number(primitive),
        }
    }

    /// A `Value::Number` or a `Value::BigInt`.
    pub(crate) fn to_numeric(&mut self, value: Value) -> JsResult {
        match self.to_primitive(value, Hint::Number)? {
            number @ Value::BigInt(_) => Ok(number),
            primitive => self.to_number(primitive).map(Value::from),
        }
    }

    pub fn to_number(&mut self, value: Value) -> JsResult<f64> {
        Ok(match value {
            Value::Number(_)
            | Value::Id(_)
            | Value::Abstract(..)
            | Value::Symbolic(_)
            | Value::Undefined
            | Value::Empty => self.as_number(value).unwrap_or(f64::NAN),
            Value::Null => 0.0,
            Value::Bool(flag) => flag.into(),
            Value::String(text) => string_to_number(self.text(text)),
            Value::Symbol(_) => return Err(self.type_error("Cannot convert a Symbol value to a number")),
            Value::BigInt(_) => return Err(self.type_error("Cannot convert a BigInt value to a number")),
            Value::Object(_) => {
                return self.to_primitive(value, Hint::Number).and_then(|primitive| self.to_number(primitive));
            }
        })
    }

    /// ToIntegerOrInfinity.
    pub fn to_integer(&mut self, value: Value) -> JsResult<f64> {
        self.to_number(value).map(|number| if number.is_nan() { 0.0 } else { number.trunc() + 0.0 })
    }

    pub fn to_int32(&mut self, value: Value) -> JsResult<i32> {
        self.to_number(value).map(to_int32)
    }

    pub fn to_uint32(&mut self, value: Value) -> JsResult<u32> {
        self.to_int32(value).map(i32::cast_unsigned)
    }

    pub fn to_length(&mut self, value: Value) -> JsResult<u64> {
        self.to_integer(value).map(|number| number.clamp(0.0, MAX_SAFE_INTEGER) as u64)
    }

    pub fn to_string(&mut self, value: Value) -> JsResult<JsString> {
        Ok(match value {
            Value::String(text) => self.text(text).clone(),
            Value::Symbol(_) => return Err(self.type_error("Cannot convert a Symbol value to a string")),
            Value::Object(_) => {
                return self.to_primitive(value, Hint::String).and_then(|primitive| self.to_string(primitive));
            }
            _ => self.describe(value).into(),
        })
    }

    /// ToString, as Rust text.
    pub fn to_text(&mut self, value: Value) -> JsResult<String> {
        self.to_string(value).map(|text| text.to_string())
    }

    pub fn to_object(&mut self, value: Value) -> JsResult<Ref> {
        match (value, Self::prototype_of_primitive(value)) {
            (Value::Object(object), _) => Ok(object),
            (_, Some(prototype)) => Ok(self.allocate(Object::new(Some(prototype), Kind::Primitive(value)))),
            (_, None) => Err(self.type_error("Cannot convert undefined or null to object")),
        }
    }

    pub(crate) fn prototype_of_primitive(value: Value) -> Option<Ref> {
        match value {
            Value::Bool(_) => Some(intrinsics::BOOLEAN_PROTOTYPE),
            Value::Number(_) | Value::Id(_) | Value::Abstract(..) | Value::Symbolic(_) => {
                Some(intrinsics::NUMBER_PROTOTYPE)
            }
            Value::String(_) => Some(intrinsics::STRING_PROTOTYPE),
            Value::Symbol(_) => Some(intrinsics::SYMBOL_PROTOTYPE),
            Value::BigInt(_) => Some(intrinsics::BIG_INT_PROTOTYPE),
            _ => None,
        }
    }

    /// ToPropertyKey.
    pub fn to_key(&mut self, value: Value) -> JsResult<Key> {
        // Many values make a name, and no index.
        if self.form(value).is_some_and(|form| self.ask(|oracle, _| oracle.count(form)) >= f64::from(1 << 20)) {
            return self.to_stored_string(value).and_then(|text| self.to_key(text));
        }
        match self.exact(value) {
            Value::Number(number) if let Some(index) = as_uint32(number.get()).filter(|&it| it != u32::MAX) => {
                Ok(Key::Index(index))
            }
            Value::String(text) if matches!(self.heap.read(text), Cell::Name(_)) => Ok(Key::Name(text)),
            Value::String(text) => Ok(self.key(&self.text_as_key(text).clone())),
            Value::Symbol(symbol) => Ok(Key::Symbol(symbol)),
            Value::Object(_) => self.to_primitive(value, Hint::String).and_then(|primitive| self.to_key(primitive)),
            _ => self.to_string(value).map(|text| self.key(&text)),
        }
    }

    /// The string or symbol that a key is.
    pub fn key_value(&mut self, key: Key) -> Value {
        match key {
            Key::Index(index) => self.string(index.to_string()),
            Key::Name(name) => Value::String(name),
            Key::Symbol(symbol) | Key::Private(symbol) => Value::Symbol(symbol),
        }
    }

    /// A key as error messages show it.
    pub fn key_text(&self, key: Key) -> String {
        match key {
            Key::Index(index) => index.to_string(),
            Key::Name(name) => self.text(name).to_string(),
            Key::Symbol(symbol) => self.describe(Value::Symbol(symbol)),
            Key::Private(name) => self.description(name).map(JsString::to_string).unwrap_or_default(),
        }
    }

    /// A value as V8's error messages show it. It runs no JavaScript, and for a primitive it is `String(value)`.
    pub fn describe(&self, value: Value) -> String {
        match value {
            Value::Undefined | Value::Empty => "undefined".into(),
            Value::Null => "null".into(),
            Value::Bool(flag) => flag.to_string(),
            Value::Symbolic(cell) => number_to_string(self.look_at(cell, true)),
            Value::Number(_) | Value::Id(_) | Value::Abstract(..) => {
                number_to_string(self.as_number(value).unwrap_or(f64::NAN))
            }
            Value::String(text) => self.text(text).to_string(),
            Value::BigInt(number) => self.big_int(number).to_string(),
            Value::Symbol(symbol) => format!("Symbol({})", self.key_text(Key::Private(symbol))),
            Value::Object(object) => match self.object(object).kind {
                Kind::Array(_) => "[object Array]".into(),
                _ if self.is_callable(value) => self.function_text(object),
                _ => {
                    let constructor = self.peek_property(object, names::CONSTRUCTOR).and_then(Value::as_object);
                    match constructor.and_then(|constructor| self.peek_property(constructor, names::NAME)) {
                        Some(Value::String(name)) if self.text(name).length() > 0 => format!("#<{}>", self.text(name)),
                        _ => "[object Object]".into(),
                    }
                }
            },
        }
    }

    pub fn type_of(&self, value: Value) -> &'static str {
        match value {
            Value::Undefined | Value::Empty => "undefined",
            Value::Bool(_) => "boolean",
            Value::Number(_) | Value::Id(_) | Value::Abstract(..) | Value::Symbolic(_) => "number",
            Value::String(_) => "string",
            Value::Symbol(_) => "symbol",
            Value::BigInt(_) => "bigint",
            Value::Object(_) if self.is_callable(value) => "function",
            Value::Object(_) | Value::Null => "object",
        }
    }
}

pub(crate) fn number_to_string(number: f64) -> String {
    as_uint32(number).map_or_else(|| ryu_js::Buffer::new().format(number).to_owned(), |integer| integer.to_string())
}

/// Added to a small integer, it leaves that in the sum's low bits. `as` costs more, since it must saturate.
const ALIGNER: f64 = 6_755_399_441_055_744.0;

/// The integer that `number` is exactly, if it is one of these. −0 is not.
#[inline]
pub(crate) fn as_uint32(number: f64) -> Option<u32> {
    let integer = (number + ALIGNER).to_bits() as u32;
    (f64::from(integer).to_bits() == number.to_bits()).then_some(integer)
}

#[inline]
pub(crate) fn to_int32(number: f64) -> i32 {
    let integer = (number + ALIGNER).to_bits() as i32;
    if f64::from(integer) == number { integer } else { wrap_to_int32(number) }
}

#[inline(never)]
fn wrap_to_int32(number: f64) -> i32 {
    const TWO_TO_THE_32: f64 = 4_294_967_296.0;
    if number.abs() < MAX_SAFE_INTEGER { number as i64 as i32 } else { (number % TWO_TO_THE_32) as i64 as i32 }
}

/// WhiteSpace or LineTerminator.
pub(crate) fn is_white_space(unit: u16) -> bool {
    unit == 0xFEFF || (unit != 0x85 && char::from_u32(unit.into()).is_some_and(char::is_whitespace))
}

fn trimmed(text: &JsString) -> String {
    text.to_string().trim_matches(|character| u16::try_from(character).is_ok_and(is_white_space)).to_owned()
}

fn string_to_number(text: &JsString) -> f64 {
    let digits = trimmed(text);
    let unsigned = digits.strip_prefix(['+', '-']).unwrap_or(&digits);
    // Rust's grammar is JavaScript's, except that it also takes `inf` and `nan`.
    if (unsigned == "Infinity" || unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.'))
        && let Ok(number) = digits.parse()
    {
        return number;
    }
    string_to_big_int(text).and_then(|integer| integer.to_f64()).unwrap_or(f64::NAN)
}

pub(crate) fn string_to_big_int(text: &JsString) -> Option<BigInt> {
    let text = trimmed(text);
    let (radix, digits) = match text.as_bytes() {
        [] => return Some(BigInt::ZERO),
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'o' | b'O', ..] => (8, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        _ => (10, text.strip_prefix(['+', '-']).unwrap_or(&text)),
    };
    let magnitude =
        digits.chars().all(|digit| digit.is_digit(radix)).then(|| BigInt::parse_bytes(digits.as_bytes(), radix))??;
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}
