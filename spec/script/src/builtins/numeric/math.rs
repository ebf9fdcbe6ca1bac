//! `Math`. The transcendental functions come from `libm`: it gives the same digits on every platform, so that an
//! outcome does not depend on where it was found. The standard leaves the last digit open, and V8's may differ.
//!
//! <https://tc39.es/ecma262/#sec-math-object>

use std::f64::consts;

use smallvec::SmallVec;

use crate::operations::power;
use crate::realm::intrinsics;
use crate::symbolic::Rounding;
use crate::{Attributes, Call, JsResult, OnWrite, Value, Vm};

pub(super) fn install(vm: &mut Vm) {
    let math = vm.new_object();
    for (name, value) in [
        ("E", consts::E),
        ("LN10", consts::LN_10),
        ("LN2", consts::LN_2),
        ("LOG10E", consts::LOG10_E),
        ("LOG2E", consts::LOG2_E),
        ("PI", consts::PI),
        ("SQRT1_2", consts::FRAC_1_SQRT_2),
        ("SQRT2", consts::SQRT_2),
    ] {
        vm.put(math, name, value, Attributes::CONSTANT);
    }
    vm.define_methods(
        math,
        &[
            ("abs", 1, abs),
            ("acos", 1, |vm, call| unary(vm, call, libm::acos)),
            ("acosh", 1, |vm, call| unary(vm, call, |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) })),
            ("asin", 1, |vm, call| unary(vm, call, libm::asin)),
            ("asinh", 1, |vm, call| unary(vm, call, libm::asinh)),
            ("atan", 1, |vm, call| unary(vm, call, libm::atan)),
            ("atan2", 2, |vm, call| binary(vm, call, libm::atan2)),
            ("atanh", 1, |vm, call| unary(vm, call, libm::atanh)),
            ("cbrt", 1, |vm, call| unary(vm, call, libm::cbrt)),
            ("ceil", 1, |vm, call| vm.round(call.argument(0), Rounding::Up, f64::ceil)),
            ("clz32", 1, |vm, call| Ok(vm.to_uint32(call.argument(0))?.leading_zeros().into())),
            ("cos", 1, |vm, call| unary(vm, call, libm::cos)),
            ("cosh", 1, |vm, call| unary(vm, call, libm::cosh)),
            ("exp", 1, |vm, call| unary(vm, call, |x| if x == 1.0 { consts::E } else { libm::exp(x) })),
            ("expm1", 1, |vm, call| unary(vm, call, libm::expm1)),
            ("f16round", 1, |vm, call| unary(vm, call, round_to_half_precision)),
            ("floor", 1, |vm, call| vm.round(call.argument(0), Rounding::Down, f64::floor)),
            ("fround", 1, |vm, call| unary(vm, call, |x| f64::from(x as f32))),
            ("hypot", 2, hypot),
            ("imul", 2, imul),
            ("log", 1, |vm, call| unary(vm, call, libm::log)),
            ("log10", 1, |vm, call| unary(vm, call, libm::log10)),
            ("log1p", 1, |vm, call| unary(vm, call, libm::log1p)),
            ("log2", 1, |vm, call| unary(vm, call, libm::log2)),
            ("max", 2, |vm, call| fold(vm, call, f64::NEG_INFINITY, larger)),
            ("min", 2, |vm, call| fold(vm, call, f64::INFINITY, smaller)),
            ("pow", 2, |vm, call| binary(vm, call, power)),
            ("random", 0, |vm, _| Ok(vm.random())),
            ("round", 1, |vm, call| vm.round(call.argument(0), Rounding::Nearest, round)),
            ("sign", 1, |vm, call| unary(vm, call, |x| if x == 0.0 { x } else { x.signum() })),
            ("sin", 1, |vm, call| unary(vm, call, libm::sin)),
            ("sinh", 1, |vm, call| unary(vm, call, libm::sinh)),
            ("sqrt", 1, |vm, call| unary(vm, call, f64::sqrt)),
            ("tan", 1, |vm, call| unary(vm, call, libm::tan)),
            ("tanh", 1, |vm, call| unary(vm, call, libm::tanh)),
            ("trunc", 1, |vm, call| vm.round(call.argument(0), Rounding::TowardsZero, f64::trunc)),
        ],
    );
    vm.define_leaves(
        math,
        &[
            ("abs", |_, _, arguments| of_plain_number(arguments, f64::abs)),
            ("ceil", |_, _, arguments| of_plain_number(arguments, f64::ceil)),
            ("floor", |_, _, arguments| of_plain_number(arguments, f64::floor)),
            ("max", |_, _, arguments| of_plain_numbers(arguments, larger)),
            ("min", |_, _, arguments| of_plain_numbers(arguments, smaller)),
            ("round", |_, _, arguments| of_plain_number(arguments, round)),
            ("sqrt", |_, _, arguments| of_plain_number(arguments, f64::sqrt)),
            ("trunc", |_, _, arguments| of_plain_number(arguments, f64::trunc)),
        ],
    );
    vm.define_tag(math, "Math");
    vm.lacks(math, "Math.", "sumPrecise", OnWrite::Define);
    vm.put(intrinsics::GLOBAL, "Math", math, Attributes::HIDDEN);
}

#[inline(always)]
fn of_plain_number(arguments: &[Value], function: fn(f64) -> f64) -> Option<Value> {
    Some(function(arguments.first()?.as_plain_number()?).into())
}

#[inline(always)]
fn of_plain_numbers(arguments: &[Value], function: fn(f64, f64) -> f64) -> Option<Value> {
    let [first, second] = arguments else { return None };
    Some(function(first.as_plain_number()?, second.as_plain_number()?).into())
}

fn unary(vm: &mut Vm, call: &Call, function: fn(f64) -> f64) -> JsResult {
    vm.total(|vm| Ok(function(vm.to_number(call.argument(0))?)))
}

fn binary(vm: &mut Vm, call: &Call, function: fn(f64, f64) -> f64) -> JsResult {
    vm.total(|vm| Ok(function(vm.to_number(call.argument(0))?, vm.to_number(call.argument(1))?)))
}

fn abs(vm: &mut Vm, call: &Call) -> JsResult {
    let number = vm.to_stored_number(call.argument(0))?;
    if let Value::Symbolic(_) = number
        && let Some(greater) = vm.combine(0.into(), -1.0, number).map(|negated| vm.extreme(&[number, negated], 1.0))?
    {
        return Ok(greater);
    }
    vm.total(|vm| vm.to_number(number).map(f64::abs))
}

fn fold(vm: &mut Vm, call: &Call, start: f64, function: fn(f64, f64) -> f64) -> JsResult {
    let numbers = call.arguments.iter().map(|&it| vm.to_stored_number(it)).collect::<JsResult<SmallVec<[_; 4]>>>()?;
    let has_symbolic = numbers.iter().any(|number| matches!(number, Value::Symbolic(_)));
    if let Some(extreme) = has_symbolic.then(|| vm.extreme(&numbers, -start.signum())).flatten() {
        return Ok(extreme);
    }
    vm.total(|vm| numbers.iter().try_fold(start, |result, &next| Ok(function(result, vm.to_number(next)?))))
}

/// The squares are scaled so that none overflows, and added by Kahan's method, which gives the digits that V8 gives.
fn hypot(vm: &mut Vm, call: &Call) -> JsResult {
    let sides = call.arguments.iter().map(|&side| vm.to_number(side).map(f64::abs)).collect::<JsResult<Vec<_>>>()?;
    let longest = sides.iter().copied().fold(0.0, f64::max);
    if longest.is_infinite() {
        return Ok(longest.into());
    }
    let (mut sum, mut error) = (0.0, 0.0);
    for side in sides.into_iter().filter(|&side| side != 0.0) {
        let term = (side / longest) * (side / longest) - error;
        (sum, error) = (sum + term, (sum + term - sum) - term);
    }
    Ok((f64::sqrt(sum) * longest).into())
}

fn imul(vm: &mut Vm, call: &Call) -> JsResult {
    Ok(vm.to_int32(call.argument(0))?.wrapping_mul(vm.to_int32(call.argument(1))?).into())
}

/// Unlike `f64::max`, it keeps a NaN and puts +0 above −0.
fn larger(x: f64, y: f64) -> f64 {
    if x.is_nan() || y.is_nan() { f64::NAN } else { std::cmp::max_by(x, y, f64::total_cmp) }
}

fn smaller(x: f64, y: f64) -> f64 {
    -larger(-x, -y)
}

/// A tie goes up. To add a half and take the floor would round twice.
fn round(x: f64) -> f64 {
    let floor = x.floor();
    if x - floor >= 0.5 { floor + 1.0 } else { floor }.copysign(x)
}

/// IEEE 754's binary16 has ten bits of fraction, and exponents from −14 to 15.
pub(crate) fn round_to_half_precision(x: f64) -> f64 {
    const LARGEST: f64 = 65504.0;
    let spacing = libm::ldexp(1.0, libm::ilogb(x).clamp(-14, 15) - 10);
    let rounded = (x / spacing).round_ties_even() * spacing;
    if rounded.abs() > LARGEST { f64::INFINITY.copysign(x) } else { rounded }
}
