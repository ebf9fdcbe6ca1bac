//! The types of number that typed arrays and `DataView` keep in a buffer.
//!
//! <https://tc39.es/ecma262/#table-the-typedarray-constructors>

use crate::Ref;
use crate::operations::to_int32;
use crate::realm::intrinsics::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ElementType {
    Int8,
    Uint8,
    Uint8Clamped,
    Int16,
    Uint16,
    Int32,
    Uint32,
    Float32,
    Float64,
}

use ElementType::*;

impl ElementType {
    pub const ALL: [Self; 9] = [Int8, Uint8, Uint8Clamped, Int16, Uint16, Int32, Uint32, Float32, Float64];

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
            Float32 => ("Float32Array", FLOAT32_ARRAY, FLOAT32_ARRAY_PROTOTYPE),
            Float64 => ("Float64Array", FLOAT64_ARRAY, FLOAT64_ARRAY_PROTOTYPE),
        }
    }

    pub fn size(self) -> usize {
        match self {
            Int8 | Uint8 | Uint8Clamped => 1,
            Int16 | Uint16 => 2,
            Int32 | Uint32 | Float32 => 4,
            Float64 => 8,
        }
    }

    /// NumericToRawBytes, little-endian, into exactly one element's bytes.
    pub fn write(self, number: f64, bytes: &mut [u8]) {
        let bits = match self {
            Uint8Clamped => u64::from(number.round_ties_even() as u8),
            Float32 => (number as f32).to_bits().into(),
            Float64 => number.to_bits(),
            _ => to_int32(number) as u64,
        };
        bytes.copy_from_slice(&bits.to_le_bytes()[..self.size()]);
    }

    /// RawBytesToNumeric, likewise.
    pub fn read(self, bytes: &[u8]) -> f64 {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let number = match self {
            Int8 => (bits as i8).into(),
            Int16 => (bits as i16).into(),
            Int32 => (bits as i32).into(),
            Float32 => f32::from_bits(bits as u32).into(),
            Float64 => f64::from_bits(bits),
            Uint8 | Uint8Clamped | Uint16 | Uint32 => bits as f64,
        };
        if number.is_nan() { f64::NAN } else { number }
    }
}
