//! The types of number that typed arrays and `DataView` keep in a buffer.
//!
//! <https://tc39.es/ecma262/#table-the-typedarray-constructors>

use std::cmp::Ordering;

use num_bigint::BigInt;

use crate::operations::to_int32;
use crate::realm::intrinsics::*;
use crate::{JsResult, Ref, Value, Vm};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ElementType {
    Int8,
    Uint8,
    Uint8Clamped,
    Int16,
    Uint16,
    Int32,
    Uint32,
    Float16,
    Float32,
    Float64,
    BigInt64,
    BigUint64,
}

use ElementType::*;

impl ElementType {
    pub const ALL: [Self; 12] =
        [Int8, Uint8, Uint8Clamped, Int16, Uint16, Int32, Uint32, Float16, Float32, Float64, BigInt64, BigUint64];

    /// The name of its typed array, that constructor, and its prototype.
    pub fn class(self) -> (&'static str, Ref, Ref) {
        match self {
            Int8 => ("Int8Array", INT8_ARRAY, INT8_ARRAY_PROTOTYPE),
            Uint8 => ("Uint8Array", UINT8_ARRAY, UINT8_ARRAY_PROTOTYPE),
            Uint8Clamped => ("Uint8ClampedArray", UINT8_CLAMPED_ARRAY, UINT8_CLAMPED_ARRAY_PROTOTYPE),
            Int16 => ("Int16Array", INT16_ARRAY, INT16_ARRAY_PROTOTYPE),
            Uint16 => ("Uint16Array", UINT16_ARRAY, UINT16_ARRAY_PROTOTYPE),
            Int32 => ("Int32Array", INT32_ARRAY, INT32_ARRAY_PROTOTYPE),
            Uint32 => ("Uint32Array", UINT32_ARRAY, UINT32_ARRAY_PROTOTYPE),
            Float16 => ("Float16Array", FLOAT16_ARRAY, FLOAT16_ARRAY_PROTOTYPE),
            BigInt64 => ("BigInt64Array", BIG_INT64_ARRAY, BIG_INT64_ARRAY_PROTOTYPE),
            BigUint64 => ("BigUint64Array", BIG_UINT64_ARRAY, BIG_UINT64_ARRAY_PROTOTYPE),
            Float32 => ("Float32Array", FLOAT32_ARRAY, FLOAT32_ARRAY_PROTOTYPE),
            Float64 => ("Float64Array", FLOAT64_ARRAY, FLOAT64_ARRAY_PROTOTYPE),
        }
    }

    pub fn size(self) -> usize {
        match self {
            Int8 | Uint8 | Uint8Clamped => 1,
            Int16 | Uint16 | Float16 => 2,
            Int32 | Uint32 | Float32 => 4,
            Float64 | BigInt64 | BigUint64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Float16 | Float32 | Float64)
    }

    pub fn is_big(self) -> bool {
        matches!(self, BigInt64 | BigUint64)
    }

    /// NumericToRawBytes, for a type of Numbers.
    pub fn encode(self, number: f64) -> Raw {
        Raw(match self {
            Uint8Clamped => u64::from(number.round_ties_even() as u8),
            Float16 => half::f16::from_f64(crate::builtins::round_to_half_precision(number)).to_bits().into(),
            Float32 => (number as f32).to_bits().into(),
            Float64 => number.to_bits(),
            _ => to_int32(number) as u64,
        })
    }

    /// RawBytesToNumeric, likewise.
    pub fn decode(self, Raw(bits): Raw) -> f64 {
        let number = match self {
            Int8 => (bits as i8).into(),
            Int16 => (bits as i16).into(),
            Int32 => (bits as i32).into(),
            Float16 => half::f16::from_bits(bits as u16).to_f64(),
            Float32 => f32::from_bits(bits as u32).into(),
            Float64 => f64::from_bits(bits),
            _ => bits as f64,
        };
        if number.is_nan() { f64::NAN } else { number }
    }

    /// The order of `sort`.
    pub fn compare(self, one: Raw, other: Raw) -> Ordering {
        match self {
            BigInt64 => one.0.cast_signed().cmp(&other.0.cast_signed()),
            BigUint64 => one.0.cmp(&other.0),
            _ => self.decode(one).total_cmp(&self.decode(other)),
        }
    }
}

/// The bytes of one element, of any type.
#[derive(Clone, Copy)]
pub(crate) struct Raw(u64);

impl Raw {
    /// From exactly one element's bytes, which are little-endian.
    pub fn read(bytes: &[u8]) -> Self {
        Raw(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }

    pub fn write(self, bytes: &mut [u8]) {
        bytes.copy_from_slice(&self.0.to_le_bytes()[..bytes.len()]);
    }
}

impl Vm {
    /// ToBigInt or ToNumber, as the type needs.
    pub(crate) fn raw_element(&mut self, element: ElementType, value: Value) -> JsResult<Raw> {
        if !element.is_big() {
            return self.to_number(value).map(|number| element.encode(number));
        }
        let lowest = crate::builtins::to_big_int(self, value)? & BigInt::from(u64::MAX);
        Ok(Raw(lowest.try_into().expect("it has 64 bits")))
    }

    pub(crate) fn element_value(&mut self, element: ElementType, raw: Raw) -> Value {
        match element {
            BigInt64 => self.new_big_int(raw.0.cast_signed().into()),
            BigUint64 => self.new_big_int(raw.0.into()),
            _ => element.decode(raw).into(),
        }
    }
}
