//! The methods that look an element up, or turn all of them into text.

use super::super::object::object_to_string;
use super::array_like::ArrayLike;
use crate::builtins::saturated;
use crate::object::Kind;
use crate::realm::intrinsics::ARRAY_PROTOTYPE;
use crate::{Call, JsResult, JsString, Value, Vm};

const COMPARISONS_PER_UNIT_OF_FUEL: u64 = 8;

pub(super) fn install(vm: &mut Vm) {
    vm.define_methods(
        ARRAY_PROTOTYPE,
        &[
            ("at", 1, at),
            ("includes", 1, includes),
            ("indexOf", 1, index_of),
            ("join", 1, |vm, call| join(vm, call, call.argument(0), |_, element| Ok(element))),
            ("lastIndexOf", 1, last_index_of),
            ("toLocaleString", 0, |vm, call| {
                join(vm, call, Value::Undefined, |vm, element| vm.invoke(element, "toLocaleString", &[]))
            }),
            ("toString", 0, to_string),
        ],
    );
}

fn at(vm: &mut Vm, call: &Call) -> JsResult {
    let this = ArrayLike::this(vm, call)?;
    this.existing_index(vm, call.argument(0))?.map_or(Ok(Value::Undefined), |index| this.get(vm, index))
}

/// Where a forward search starts: past the dense elements that cannot match. On an empty array the argument is not
/// even converted.
fn search_start(vm: &mut Vm, call: &Call, this: ArrayLike) -> JsResult<u64> {
    let start = if this.length == 0 { 0 } else { this.start(vm, call.argument(1))? };
    let Kind::Array(array) = &vm.object(this.object).kind else { return Ok(start) };
    let differs =
        |&&element: &&Value| !matches!(element, Value::Empty) && !vm.same_value_zero(element, call.argument(0));
    let skipped =
        (saturated(start)..usize::MAX).map_while(|index| array.elements.get(index)).take_while(differs).count() as u64;
    vm.spend(skipped / COMPARISONS_PER_UNIT_OF_FUEL).map(|()| start + skipped)
}

fn includes(vm: &mut Vm, call: &Call) -> JsResult {
    let this = ArrayLike::this(vm, call)?;
    for index in search_start(vm, call, this)?..this.length {
        if this.get(vm, index).map(|element| vm.same_value_zero(element, call.argument(0)))? {
            return Ok(true.into());
        }
    }
    Ok(false.into())
}

fn index_of(vm: &mut Vm, call: &Call) -> JsResult {
    let this = ArrayLike::this(vm, call)?;
    let start = search_start(vm, call, this)?;
    position(vm, this, start..this.length, call.argument(0))
}

fn last_index_of(vm: &mut Vm, call: &Call) -> JsResult {
    let this = ArrayLike::this(vm, call)?;
    let end = match call.arguments.get(1) {
        Some(&last) if this.length > 0 => ((this.relative_index(vm, last)? + 1.0) as u64).min(this.length),
        _ => this.length,
    };
    position(vm, this, (0..end).rev(), call.argument(0))
}

fn position(vm: &mut Vm, this: ArrayLike, indices: impl Iterator<Item = u64>, wanted: Value) -> JsResult {
    for index in indices {
        if this.element(vm, index)?.is_some_and(|element| vm.strict_equals(element, wanted)) {
            return Ok(index.into());
        }
    }
    Ok((-1).into())
}

/// ASSUMPTION: an array inside itself is shown as nothing, as in every engine. The standard recurses for ever.
fn join(vm: &mut Vm, call: &Call, separator: Value, show: fn(&mut Vm, Value) -> JsResult) -> JsResult {
    let this = ArrayLike::this(vm, call)?;
    let separator = if separator.is_undefined() { ",".into() } else { vm.to_string(separator)? };
    if vm.joining.contains(&this.object) {
        return Ok(vm.string(""));
    }
    vm.joining.push(this.object);
    let units = join_elements(vm, this, &separator, show);
    vm.joining.pop();
    units.map(|units| vm.string(units))
}

fn join_elements(
    vm: &mut Vm,
    this: ArrayLike,
    separator: &JsString,
    show: fn(&mut Vm, Value) -> JsResult,
) -> JsResult<Vec<u16>> {
    if this.length.saturating_sub(1).saturating_mul(separator.length() as u64) > JsString::MAX_LENGTH as u64 {
        return Err(vm.range_error("Invalid string length"));
    }
    let mut units = Vec::new();
    for index in 0..this.length {
        if index > 0 {
            append(vm, &mut units, separator)?;
        }
        let element = this.get(vm, index)?;
        if !element.is_nullish() {
            let text = show(vm, element).and_then(|shown| vm.to_string(shown))?;
            append(vm, &mut units, &text)?;
        }
    }
    Ok(units)
}

fn append(vm: &mut Vm, units: &mut Vec<u16>, text: &JsString) -> JsResult<()> {
    let length = units.len() + text.length();
    if length > JsString::MAX_LENGTH {
        return Err(vm.range_error("Invalid string length"));
    }
    if length > units.capacity() {
        vm.reserve(2 * length as u64)?;
    }
    units.extend_from_slice(text);
    Ok(())
}

fn to_string(vm: &mut Vm, call: &Call) -> JsResult {
    let this = Value::Object(vm.to_object(call.this)?);
    let join = vm.get(this, "join")?;
    if vm.is_callable(join) { vm.call(join, this, &[]) } else { object_to_string(vm, this) }
}
