//! `BigInt`.
//!
//! <https://tc39.es/ecma262/#sec-bigint-objects>

use std::sync::Arc;

use num_bigint::BigInt;
use num_traits::{FromPrimitive, One, Signed};

use super::{locale, to_radix, wrong_receiver};
use crate::object::Kind;
use crate::operations::Hint;
use crate::realm::intrinsics;
use crate::{Call, ErrorKind, JsResult, Value, Vm};

pub(super) fn install(vm: &mut Vm) {
    let prototype = intrinsics::BIG_INT_PROTOTYPE;
    let constructor = vm.define_class("BigInt", 1, convert, prototype);
    vm.define_methods(
        constructor,
        &[("asIntN", 2, |vm, call| wrap(vm, call, true)), ("asUintN", 2, |vm, call| wrap(vm, call, false))],
    );
    vm.define_methods(
        prototype,
        &[("toString", 0, to_string), ("valueOf", 0, |vm, call| this_big_int(vm, call).map(Value::BigInt))],
    );
    locale::define_to_locale_string(vm, prototype);
    vm.define_tag(prototype, "BigInt");
}

fn convert(vm: &mut Vm, call: &Call) -> JsResult {
    if call.new_target.is_some() {
        return Err(vm.type_error("BigInt is not a constructor"));
    }
    let primitive = vm.to_primitive(call.argument(0), Hint::Number)?;
    let integer = match vm.as_number(primitive) {
        Some(number) => BigInt::from_f64(number).filter(|_| number.fract() == 0.0).ok_or_else(|| {
            let shown = vm.describe(primitive);
            vm.range_error(format!("The number {shown} cannot be converted to a BigInt because it is not an integer"))
        })?,
        None => to_big_int(vm, primitive)?,
    };
    Ok(vm.new_big_int(integer))
}

pub(crate) fn to_big_int(vm: &mut Vm, value: Value) -> JsResult<BigInt> {
    let primitive = vm.to_primitive(value, Hint::Number)?;
    let (integer, error) = match primitive {
        Value::BigInt(integer) => return Ok(BigInt::clone(vm.big_int(integer))),
        Value::Bool(flag) => return Ok(u8::from(flag).into()),
        Value::String(text) => (vm.parse_big_int(text)?, ErrorKind::Syntax),
        _ => (None, ErrorKind::Type),
    };
    integer.ok_or_else(|| vm.throw(error, format!("Cannot convert {} to a BigInt", vm.describe(primitive))))
}

/// `asIntN` and `asUintN`.
fn wrap(vm: &mut Vm, call: &Call, is_signed: bool) -> JsResult {
    let bits = vm.to_index(call.argument(0), "Invalid value: not (convertible to) a safe integer")?;
    let integer = to_big_int(vm, call.argument(1))?;
    if integer.bits() < bits && (is_signed || !integer.is_negative()) {
        return Ok(vm.new_big_int(integer));
    }
    vm.check_big_int_size(bits)?;
    let modulus = BigInt::one() << bits;
    let low = integer & (&modulus - 1u8);
    Ok(vm.new_big_int(if is_signed && bits > 0 && low.bit(bits - 1) { low - modulus } else { low }))
}

fn this_big_int(vm: &mut Vm, call: &Call) -> JsResult<crate::Ref> {
    match (call.this, vm.kind_of(call.this)) {
        (Value::BigInt(integer), _) | (_, Some(&Kind::Primitive(Value::BigInt(integer)))) => Ok(integer),
        _ => Err(wrong_receiver(vm, call, "BigInt")),
    }
}

fn to_string(vm: &mut Vm, call: &Call) -> JsResult {
    let integer = this_big_int(vm, call).map(|integer| Arc::clone(vm.big_int(integer)))?;
    let radix = to_radix(vm, call.argument(0))?;
    vm.spend(integer.bits() / 4)?;
    Ok(vm.string(integer.to_str_radix(radix)))
}
