//! The `Array` constructor. Its prototype's methods are in the sibling files, by what they do.
//!
//! <https://tc39.es/ecma262/#sec-array-objects>

mod array_like;
mod copying;
mod iterator;
mod mutating;
mod reading;
mod sorting;
mod visiting;

pub(super) use iterator::step as step_iterator;
pub(crate) use iterator::{CLASS as ARRAY_ITERATOR, new_array_iterator, step_dense_array};

use crate::object::{Array, Kind, Object};
use crate::realm::intrinsics::{ARRAY, ARRAY_PROTOTYPE};
use crate::realm::names;
use crate::{Attributes, Call, JsResult, Ref, Value, Vm};

const UNSCOPABLES: &str = "at copyWithin entries fill find findIndex findLast findLastIndex flat flatMap includes \
    keys toReversed toSorted toSpliced values";

pub(super) fn install(vm: &mut Vm) {
    vm.object_mut(ARRAY_PROTOTYPE).kind = holes(0);
    vm.define_intrinsic_class(ARRAY, "Array", 1, construct, ARRAY_PROTOTYPE);
    vm.define_methods(
        ARRAY,
        &[("from", 1, from), ("isArray", 1, |vm, call| vm.is_array(call.argument(0)).map(Value::Bool)), ("of", 0, of)],
    );
    vm.define_species(ARRAY);

    copying::install(vm);
    iterator::install(vm);
    mutating::install(vm);
    reading::install(vm);
    sorting::install(vm);
    visiting::install(vm);

    let unscopables = vm.object_create(None);
    UNSCOPABLES.split_ascii_whitespace().for_each(|name| vm.put(unscopables, name, true, Attributes::PLAIN));
    vm.put(ARRAY_PROTOTYPE, names::SYMBOL_UNSCOPABLES, unscopables, Attributes::READ_ONLY);
}

fn holes(length: u32) -> Kind {
    Kind::Array(Array { elements: Default::default(), length, length_is_writable: true })
}

fn valid_length(vm: &mut Vm, length: f64) -> JsResult<u32> {
    if f64::from(length as u32) == length { Ok(length as u32) } else { Err(vm.range_error("Invalid array length")) }
}

fn array_create(vm: &mut Vm, length: u64) -> JsResult<Ref> {
    let length = valid_length(vm, length as f64)?;
    Ok(vm.allocate(Object::new(Some(ARRAY_PROTOTYPE), holes(length))))
}

fn array_species_create(vm: &mut Vm, original: Ref, length: u64) -> JsResult<Ref> {
    if !vm.is_array(original.into())? {
        return array_create(vm, length);
    }
    let mut species = vm.get(original, names::CONSTRUCTOR)?;
    if species.is_object() {
        species =
            Some(vm.get(species, names::SYMBOL_SPECIES)?).filter(|species| !species.is_nullish()).unwrap_or_default();
    }
    match species {
        Value::Undefined | Value::Object(ARRAY) => array_create(vm, length),
        Value::Object(constructor) if vm.is_constructor(species) => {
            vm.construct(constructor, &[length.into()], constructor)
        }
        _ => Err(vm.type_error("object.constructor[Symbol.species] is not a constructor")),
    }
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let prototype = vm.prototype_from_constructor(call.new_target, ARRAY_PROTOTYPE)?;
    let array = match *call.arguments {
        [length @ (Value::Number(_) | Value::Id(_) | Value::Abstract(..) | Value::Symbolic(_))] => {
            let length = vm.to_number(length).and_then(|length| valid_length(vm, length))?;
            array_create(vm, length.into())?
        }
        _ => vm.new_array(call.arguments.to_vec()),
    };
    vm.inherit(array, prototype);
    Ok(array.into())
}

/// What `from` and `of` fill: an instance of the receiver, if that is a constructor.
fn create_from_receiver(vm: &mut Vm, call: &Call, length: Option<u64>) -> JsResult<Ref> {
    match call.this {
        Value::Object(constructor) if vm.is_constructor(call.this) => {
            vm.construct(constructor, length.map(Value::from).as_slice(), constructor)
        }
        _ => array_create(vm, length.unwrap_or(0)),
    }
}

fn from(vm: &mut Vm, call: &Call) -> JsResult {
    let (items, mapper) = (call.argument(0), call.argument(1));
    if !mapper.is_undefined() {
        vm.callable(mapper)?;
    }
    if items.is_nullish() {
        return Err(vm.not_iterable(items));
    }
    let mut count = 0u64;
    let mut append = |vm: &mut Vm, array: Ref, mut value: Value| {
        if !mapper.is_undefined() {
            value = vm.call(mapper, call.argument(2), &[value, count.into()])?;
        }
        count += 1;
        vm.create_data_property(array, count - 1, value)
    };
    let array;
    if let Some(method) = vm.get_method(items, names::SYMBOL_ITERATOR)? {
        array = create_from_receiver(vm, call, None)?;
        let record = vm.get_iterator_from_method(items, method)?;
        vm.for_each_of(record, |vm, value| append(vm, array, value))?;
    } else {
        let source = array_like::ArrayLike::of(vm, items)?;
        array = create_from_receiver(vm, call, Some(source.length))?;
        for index in 0..source.length {
            source.get(vm, index).and_then(|value| append(vm, array, value))?;
        }
    }
    vm.set(array, names::LENGTH, count)?;
    Ok(array.into())
}

fn of(vm: &mut Vm, call: &Call) -> JsResult {
    let array = create_from_receiver(vm, call, Some(call.arguments.len() as u64))?;
    for (index, &item) in (0u64..).zip(call.arguments) {
        vm.create_data_property(array, index, item)?;
    }
    vm.set(array, names::LENGTH, call.arguments.len())?;
    Ok(array.into())
}
