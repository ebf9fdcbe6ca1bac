//! The methods that make a new array out of an old one's elements.

use super::array_like::{ArrayLike, safe_length};
use super::{array_species_create, valid_length};
use crate::realm::intrinsics::ARRAY_PROTOTYPE;
use crate::realm::names;
use crate::{Call, JsResult, Ref, Value, Vm};

pub(super) fn install(vm: &mut Vm) {
    vm.define_methods(
        ARRAY_PROTOTYPE,
        &[
            ("concat", 1, concat),
            ("flat", 0, flat),
            ("flatMap", 1, flat_map),
            ("slice", 2, slice),
            ("toReversed", 0, to_reversed),
            ("toSpliced", 2, to_spliced),
            ("with", 2, with),
        ],
    );
}

fn concat(vm: &mut Vm, call: &Call) -> JsResult {
    // An array that is joined to itself doubles, and so runs into a limit.
    let source = if call.arguments.contains(&call.this) { Value::Undefined } else { call.this };
    vm.copying(source, |vm| concatenation(vm, call)).map(Value::Object)
}

fn concatenation(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    let this = vm.to_object(call.this)?;
    let result = array_species_create(vm, this, 0)?;
    let mut length = 0;
    for &item in [Value::Object(this)].iter().chain(call.arguments) {
        let start = length;
        if is_concat_spreadable(vm, item)? {
            let source = ArrayLike::of(vm, item)?;
            length = safe_length(vm, start + source.length)?;
            if !(takes_elements_at(vm, result, start) && vm.append_dense(result, source.object)?) {
                copy_elements(vm, source, 0..source.length, result, start)?;
            }
        } else {
            length = safe_length(vm, start + 1)?;
            vm.create_data_property(result, start, item)?;
        }
    }
    vm.set(result, names::LENGTH, length).map(|()| result)
}

/// Whether defining elements from `start` on is the same as appending them.
fn takes_elements_at(vm: &Vm, array: Ref, start: u64) -> bool {
    let object = vm.object(array);
    matches!(&object.kind, crate::object::Kind::Array(array) if object.extensible
        && array.length_is_writable
        && [u64::from(array.length), array.elements.len() as u64] == [start; 2])
}

fn is_concat_spreadable(vm: &mut Vm, value: Value) -> JsResult<bool> {
    if !value.is_object() {
        return Ok(false);
    }
    match vm.get(value, names::SYMBOL_IS_CONCAT_SPREADABLE)? {
        Value::Undefined => vm.is_array(value),
        flag => Ok(vm.to_boolean(flag)),
    }
}

fn copy_elements(vm: &mut Vm, source: ArrayLike, range: std::ops::Range<u64>, target: Ref, start: u64) -> JsResult<()> {
    for (from, to) in range.zip(start..) {
        if let Some(value) = source.element(vm, from)? {
            vm.create_data_property(target, to, value)?;
        }
    }
    Ok(())
}

/// A new array of the source's species, with `count` of its elements and holes.
pub(super) fn copy_range(vm: &mut Vm, source: ArrayLike, start: u64, count: u64) -> JsResult {
    let result = array_species_create(vm, source.object, count)?;
    copy_elements(vm, source, start..start + count, result, 0)?;
    vm.set(result, names::LENGTH, count)?;
    Ok(result.into())
}

fn slice(vm: &mut Vm, call: &Call) -> JsResult {
    let this = ArrayLike::this(vm, call)?;
    let (start, end) = (this.start(vm, call.argument(0))?, this.end(vm, call.argument(1))?);
    copy_range(vm, this, start, end.saturating_sub(start))
}

/// The target of FlattenIntoArray, and the next index in it.
struct Flattened {
    array: Ref,
    length: u64,
}

impl Flattened {
    fn add_elements(&mut self, vm: &mut Vm, source: ArrayLike, depth: u64) -> JsResult<()> {
        for index in 0..source.length {
            if let Some(element) = source.element(vm, index)? {
                self.add(vm, element, depth)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, vm: &mut Vm, element: Value, depth: u64) -> JsResult<()> {
        if depth > 0 && vm.is_array(element)? {
            let source = ArrayLike::of(vm, element)?;
            return vm.nested(|vm| self.add_elements(vm, source, depth - 1));
        }
        self.length += 1;
        vm.create_data_property(self.array, self.length - 1, element)
    }
}

fn flat(vm: &mut Vm, call: &Call) -> JsResult {
    let this = ArrayLike::this(vm, call)?;
    let depth = if call.argument(0).is_undefined() { 1 } else { vm.to_length(call.argument(0))? };
    let mut result = Flattened { array: array_species_create(vm, this.object, 0)?, length: 0 };
    result.add_elements(vm, this, depth)?;
    Ok(result.array.into())
}

fn flat_map(vm: &mut Vm, call: &Call) -> JsResult {
    let (this, mapper) = (ArrayLike::this(vm, call)?, vm.callable(call.argument(0))?);
    let mut result = Flattened { array: array_species_create(vm, this.object, 0)?, length: 0 };
    for index in 0..this.length {
        if let Some(element) = this.element(vm, index)? {
            let mapped = vm.call(mapper, call.argument(1), &[element, index.into(), this.object.into()])?;
            result.add(vm, mapped, 1)?;
        }
    }
    Ok(result.array.into())
}

/// The elements of a new array without holes. The length is checked before any of them is read.
pub(super) fn tabulate(
    vm: &mut Vm,
    length: u64,
    mut element: impl FnMut(&mut Vm, u64) -> JsResult,
) -> JsResult<Vec<Value>> {
    valid_length(vm, length as f64)?;
    vm.reserve(length * size_of::<Value>() as u64)?;
    (0..length).map(|index| element(vm, index)).collect()
}

fn to_reversed(vm: &mut Vm, call: &Call) -> JsResult {
    let this = ArrayLike::this(vm, call)?;
    let elements = tabulate(vm, this.length, |vm, index| this.get(vm, this.length - 1 - index))?;
    Ok(vm.new_array(elements).into())
}

fn to_spliced(vm: &mut Vm, call: &Call) -> JsResult {
    let this = ArrayLike::this(vm, call)?;
    let (start, removed) = this.splice_range(vm, call)?;
    let (items, added) = (call.rest(2), call.rest(2).len() as u64);
    let length = safe_length(vm, this.length - removed + added)?;
    let elements = tabulate(vm, length, |vm, index| match index.checked_sub(start) {
        None => this.get(vm, index),
        Some(offset) if offset < added => Ok(items[offset as usize]),
        Some(_) => this.get(vm, index - added + removed),
    })?;
    Ok(vm.new_array(elements).into())
}

fn with(vm: &mut Vm, call: &Call) -> JsResult {
    let this = ArrayLike::this(vm, call)?;
    let Some(replaced) = this.existing_index(vm, call.argument(0))? else {
        return Err(vm.range_error(format!("Invalid index : {}", vm.describe(call.argument(0)))));
    };
    let element = |vm: &mut Vm, index| if index == replaced { Ok(call.argument(1)) } else { this.get(vm, index) };
    let elements = tabulate(vm, this.length, element)?;
    Ok(vm.new_array(elements).into())
}
