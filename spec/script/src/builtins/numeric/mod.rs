//! Numbers and dates.
//!
//! <https://tc39.es/ecma262/#sec-numbers-and-dates>

mod big_int;
mod date;
mod digits;
mod list_format;
mod locale;
mod math;
mod number;

pub(crate) use date::text::parse as parse_date;

pub(crate) use big_int::to_big_int;
pub(crate) use math::round_to_half_precision;

use crate::realm::names;
use crate::{Call, JsResult, Value, Vm};

pub(super) fn install(vm: &mut Vm) {
    number::install(vm);
    big_int::install(vm);
    math::install(vm);
    date::install(vm);
    locale::install(vm);
}

fn wrong_receiver(vm: &mut Vm, call: &Call, class: &str) -> crate::Abrupt {
    let method = vm.describe(vm.peek_property(call.callee, names::NAME).unwrap_or_default());
    vm.type_error(format!("{class}.prototype.{method} requires that 'this' be a {class}"))
}

/// The argument of `toString`.
fn to_radix(vm: &mut Vm, radix: Value) -> JsResult<u32> {
    match if radix.is_undefined() { 10.0 } else { vm.to_integer(radix)? } {
        radix @ 2.0..=36.0 => Ok(radix as u32),
        _ => Err(vm.range_error("toString() radix argument must be between 2 and 36")),
    }
}

impl Vm {
    /// A position clamped to `0..=length`, where a negative one counts from the end and `undefined` is `default`.
    pub(super) fn relative_position(&mut self, position: Value, length: usize, default: usize) -> JsResult<usize> {
        if position.is_undefined() {
            return Ok(default);
        }
        let position = self.to_integer(position)?;
        Ok((if position < 0.0 { position + length as f64 } else { position } as usize).min(length))
    }

    /// ToIndex. `complaint` is the message of its RangeError.
    #[allow(clippy::wrong_self_convention, reason = "it is the standard's name")]
    pub(super) fn to_index(&mut self, value: Value, complaint: &str) -> JsResult<u64> {
        match self.to_integer(value)? {
            index @ 0.0..=number::MAX_SAFE_INTEGER => Ok(index as u64),
            _ => Err(self.range_error(complaint)),
        }
    }
}
