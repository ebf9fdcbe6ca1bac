//! The methods of `%TypedArray%.prototype`.

use super::typed_array::{converted, create, store_each, validate, view_of};
use super::{relative_range, spend_on_bytes};
use crate::builtins::saturated;
use crate::object::{Kind, Raw, View};
use crate::realm::intrinsics::ARRAY_PROTOTYPE;
use crate::realm::names;
use crate::{Attributes, Call, JsResult, NativeFn, Ref, Value, Vm};

/// The methods that the standard defines by the same steps as an array's, with their lengths.
const BORROWED: [(&str, u32); 20] = [
    ("at", 1),
    ("copyWithin", 2),
    ("entries", 0),
    ("every", 1),
    ("find", 1),
    ("findIndex", 1),
    ("findLast", 1),
    ("findLastIndex", 1),
    ("forEach", 1),
    ("includes", 1),
    ("indexOf", 1),
    ("join", 1),
    ("keys", 0),
    ("lastIndexOf", 1),
    ("reduce", 1),
    ("reduceRight", 1),
    ("reverse", 0),
    ("some", 1),
    ("toLocaleString", 0),
    ("values", 0),
];

pub(super) fn install(vm: &mut Vm, prototype: Ref) {
    let of_arrays = |vm: &mut Vm, name: &str| {
        let key = vm.key(name);
        vm.peek_property(ARRAY_PROTOTYPE, key).unwrap_or_default()
    };
    for (name, length) in BORROWED {
        let generic = of_arrays(vm, name);
        let method = vm.new_function(name, length, borrowed, &[generic]);
        vm.put(prototype, name, method, Attributes::HIDDEN);
        if name == "values" {
            vm.put(prototype, names::SYMBOL_ITERATOR, method, Attributes::HIDDEN);
        }
    }
    let generic_sort = of_arrays(vm, "sort");
    for (name, behaviour) in [("sort", sort as NativeFn), ("toSorted", to_sorted)] {
        let method = vm.new_function(name, 1, behaviour, &[generic_sort]);
        vm.put(prototype, name, method, Attributes::HIDDEN);
    }
    let to_string = of_arrays(vm, "toString");
    vm.put(prototype, names::TO_STRING, to_string, Attributes::HIDDEN);
    vm.define_methods(
        prototype,
        &[
            ("fill", 1, fill),
            ("filter", 1, filter),
            ("map", 1, map),
            ("set", 1, set),
            ("slice", 2, slice),
            ("subarray", 2, subarray),
            ("toReversed", 0, to_reversed),
            ("with", 2, with),
        ],
    );
}

/// An array's method reads `length` as a property, where a typed array's would read its slot.
fn borrowed(vm: &mut Vm, call: &Call) -> JsResult {
    let ([generic], view) = (vm.captured(call), validate(vm, call.this)?);
    if vm.get(call.this, names::LENGTH)? != view.count().into() {
        return Err(vm.unsupported("a typed array whose `length` is overridden"));
    }
    vm.call(generic, call.this, call.arguments)
}

fn species(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    let (array, view) = (vm.to_object(call.this)?, view_of(vm, call.this)?);
    vm.species_constructor(array, view.element.class().1)
}

/// Writes `bytes` at the start of a view that is long enough, unless it has been detached.
fn overwrite(vm: &mut Vm, view: View, bytes: &[u8]) {
    vm.viewed_mut(view).iter_mut().zip(bytes).for_each(|(element, byte)| *element = *byte);
}

/// Calls the first argument on one element. Returns that element, and the result.
fn visit(vm: &mut Vm, call: &Call, index: usize) -> JsResult<(Value, Value)> {
    let element = vm.get(call.this, index as u64)?;
    Ok((element, vm.call(call.argument(0), call.argument(1), &[element, index.into(), call.this])?))
}

fn fill(vm: &mut Vm, call: &Call) -> JsResult {
    let view = validate(vm, call.this)?;
    let raw = vm.raw_element(view.element, call.argument(0))?;
    let range = relative_range(vm, [call.argument(1), call.argument(2)], view.count())?;
    validate(vm, call.this)?;
    spend_on_bytes(vm, range.len())?;
    vm.viewed_mut(view.part(range)).chunks_exact_mut(view.element.size()).for_each(|it| raw.write(it));
    Ok(call.this)
}

fn filter(vm: &mut Vm, call: &Call) -> JsResult {
    let view = validate(vm, call.this)?;
    vm.callable(call.argument(0))?;
    let mut kept = Vec::new();
    for index in 0..view.count() {
        let (element, verdict) = visit(vm, call, index)?;
        kept.extend(vm.to_boolean(verdict).then_some(element));
    }
    let (array, target) = species(vm, call).and_then(|species| create(vm, species, kept.len()))?;
    store_each(vm, target, kept.len(), |_, index| Ok(kept[index])).map(|()| array.into())
}

fn map(vm: &mut Vm, call: &Call) -> JsResult {
    let view = validate(vm, call.this)?;
    vm.callable(call.argument(0))?;
    let (array, target) = species(vm, call).and_then(|species| create(vm, species, view.count()))?;
    store_each(vm, target, view.count(), |vm, index| Ok(visit(vm, call, index)?.1)).map(|()| array.into())
}

fn set(vm: &mut Vm, call: &Call) -> JsResult {
    const OUT_OF_BOUNDS: &str = "offset is out of bounds";
    view_of(vm, call.this)?;
    let offset = saturated(vm.to_index(call.argument(1), OUT_OF_BOUNDS)?);
    let (view, source) = (validate(vm, call.this)?, vm.to_object(call.argument(0))?);
    // The bytes are copied first, since the two views may overlap.
    let bytes = match vm.object(source).kind {
        Kind::View(_) => Some(validate(vm, source.into()).and_then(|source| converted(vm, source, view.element))?),
        _ => None,
    };
    let length = match &bytes {
        Some(bytes) => bytes.len() / view.element.size(),
        None => saturated(vm.length_of_array_like(source)?),
    };
    if offset.saturating_add(length) > view.count() {
        return Err(vm.range_error(OUT_OF_BOUNDS));
    }
    let target = view.part(offset..offset + length);
    match bytes {
        Some(bytes) => overwrite(vm, target, &bytes),
        None => store_each(vm, target, length, |vm, index| vm.get(source, index as u64))?,
    }
    Ok(Value::Undefined)
}

fn slice(vm: &mut Vm, call: &Call) -> JsResult {
    let view = validate(vm, call.this)?;
    let range = relative_range(vm, [call.argument(0), call.argument(1)], view.count())?;
    let (array, target) = species(vm, call).and_then(|species| create(vm, species, range.len()))?;
    if !range.is_empty() {
        validate(vm, call.this)?;
        let bytes = converted(vm, view.part(range), target.element)?;
        overwrite(vm, target, &bytes);
    }
    Ok(array.into())
}

fn subarray(vm: &mut Vm, call: &Call) -> JsResult {
    let view = view_of(vm, call.this)?;
    let range = relative_range(vm, [call.argument(0), call.argument(1)], vm.element_count(view))?;
    let species = species(vm, call)?;
    let arguments = [view.buffer.into(), view.part(range.clone()).offset.into(), range.len().into()];
    let array = vm.construct(species, &arguments, species)?.into();
    validate(vm, array).map(|_| array)
}

fn numbers(vm: &mut Vm, view: View) -> JsResult<Vec<Raw>> {
    vm.reserve(8 * view.count() as u64)?;
    vm.read_draws(view);
    Ok(vm.viewed(view).chunks_exact(view.element.size()).map(Raw::read).collect())
}

fn bytes_of(view: View, numbers: &[Raw]) -> Vec<u8> {
    let mut bytes = vec![0; numbers.len() * view.element.size()];
    numbers.iter().zip(bytes.chunks_exact_mut(view.element.size())).for_each(|(&it, bytes)| it.write(bytes));
    bytes
}

fn sorted(vm: &mut Vm, call: &Call) -> JsResult<(View, Vec<u8>)> {
    let view = validate(vm, call.this)?;
    let mut numbers = numbers(vm, view)?;
    if call.argument(0).is_undefined() {
        vm.spend(numbers.len() as u64)?;
        numbers.sort_unstable_by(|&one, &other| view.element.compare(one, other));
    } else {
        let [generic_sort] = vm.captured(call);
        let values = numbers.into_iter().map(|it| vm.element_value(view.element, it)).collect();
        let list = vm.new_array(values).into();
        vm.call(generic_sort, list, call.arguments)?;
        numbers = vm
            .list_from_array_like(list)?
            .into_iter()
            .map(|it| vm.raw_element(view.element, it))
            .collect::<JsResult<_>>()?;
    }
    Ok((view, bytes_of(view, &numbers)))
}

fn sort(vm: &mut Vm, call: &Call) -> JsResult {
    sorted(vm, call).map(|(view, bytes)| overwrite(vm, view, &bytes)).map(|()| call.this)
}

fn to_sorted(vm: &mut Vm, call: &Call) -> JsResult {
    sorted(vm, call).map(|(view, bytes)| vm.new_typed_array(view.element, bytes).into())
}

fn to_reversed(vm: &mut Vm, call: &Call) -> JsResult {
    let view = validate(vm, call.this)?;
    let mut numbers = numbers(vm, view)?;
    numbers.reverse();
    Ok(vm.new_typed_array(view.element, bytes_of(view, &numbers)).into())
}

fn with(vm: &mut Vm, call: &Call) -> JsResult {
    let view = validate(vm, call.this)?;
    let (index, number) = (vm.to_integer(call.argument(0))?, vm.raw_element(view.element, call.argument(1))?);
    let index = if index < 0.0 { index + view.count() as f64 } else { index };
    let mut numbers = numbers(vm, view)?;
    let element = numbers.get_mut(index as usize).filter(|_| index >= 0.0);
    *element.ok_or_else(|| vm.range_error("Invalid typed array index"))? = number;
    Ok(vm.new_typed_array(view.element, bytes_of(view, &numbers)).into())
}
