//! `Iterator`, and the prototype that all built-in iterators share.
//!
//! <https://tc39.es/ecma262/#sec-iterator-objects>

mod consumers;
mod helpers;

use super::{array, keyed, require_object};
use crate::operations::IteratorRecord;
use crate::realm::intrinsics::{self, ITERATOR, ITERATOR_PROTOTYPE, WRAP_FOR_VALID_ITERATOR_PROTOTYPE};
use crate::realm::names;
use crate::{Attributes, Call, JsResult, Key, NativeFn, OnWrite, Ref, Value, Vm};

/// The class of what `Iterator.from` returns. Its slots are the iterator and its `next`.
const WRAPPER: &str = "%WrapForValidIteratorPrototype%";

pub(super) fn install(vm: &mut Vm) {
    vm.define_intrinsic_class(ITERATOR, "Iterator", 0, construct, ITERATOR_PROTOTYPE);
    vm.define_method(ITERATOR, "from", 1, from);
    vm.lacks(ITERATOR, "Iterator.", "concat zip zipKeyed", OnWrite::Define);

    vm.define_method(ITERATOR_PROTOTYPE, names::SYMBOL_ITERATOR, 0, |_, call| Ok(call.this));
    vm.define_accessor(
        ITERATOR_PROTOTYPE,
        names::CONSTRUCTOR,
        |_, _| Ok(ITERATOR.into()),
        Some(|vm, call| set_ignoring_prototype(vm, call, names::CONSTRUCTOR)),
        &[],
    );
    vm.define_accessor(
        ITERATOR_PROTOTYPE,
        names::SYMBOL_TO_STRING_TAG,
        |vm, _| Ok(vm.string("Iterator")),
        Some(|vm, call| set_ignoring_prototype(vm, call, names::SYMBOL_TO_STRING_TAG)),
        &[],
    );
    helpers::install(vm);
    consumers::install(vm);

    vm.inherit(WRAP_FOR_VALID_ITERATOR_PROTOTYPE, ITERATOR_PROTOTYPE);
    vm.define_methods(WRAP_FOR_VALID_ITERATOR_PROTOTYPE, &[("next", 0, wrapper_next), ("return", 0, wrapper_return)]);
}

/// Makes `next` the `next` method of `prototype`. [`step_directly`] must know it.
pub(super) fn define_next(vm: &mut Vm, prototype: Ref, next: Ref) {
    let behaviour: NativeFn = |vm, call| {
        let record = IteratorRecord { iterator: call.this, next: call.callee.into() };
        vm.iterator_step_value(record).map(|value| step_result(vm, value))
    };
    let function = vm.new_function("next", 0, behaviour, &[]);
    vm.make_intrinsic(next, function);
    vm.put(prototype, names::NEXT, next, Attributes::HIDDEN);
}

/// IteratorStepValue for the iterators of arrays, maps and sets, without a result object that nobody would see.
pub(crate) fn step_directly(vm: &mut Vm, record: IteratorRecord) -> Option<JsResult<Option<Value>>> {
    let callee = record.next.as_object()?;
    let step = match callee {
        intrinsics::ARRAY_ITERATOR_NEXT => array::step_iterator,
        intrinsics::MAP_ITERATOR_NEXT => keyed::step_map_iterator,
        intrinsics::SET_ITERATOR_NEXT => keyed::step_set_iterator,
        _ => return None,
    };
    Some(vm.spend(1).and_then(|()| step(vm, &Call { callee, this: record.iterator, arguments: &[], new_target: None })))
}

/// What `next` returns for a value, or for the end.
fn step_result(vm: &mut Vm, value: Option<Value>) -> Value {
    vm.new_iterator_result(value.unwrap_or_default(), value.is_none())
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    if call.new_target == Some(ITERATOR) {
        return Err(vm.type_error("Abstract class Iterator not directly constructable"));
    }
    let prototype = vm.prototype_for_new(call, "Iterator", ITERATOR_PROTOTYPE)?;
    Ok(vm.object_create(Some(prototype)).into())
}

/// SetterThatIgnoresPrototypeProperties.
fn set_ignoring_prototype(vm: &mut Vm, call: &Call, key: Key) -> JsResult {
    let this = require_object(vm, call, "Iterator.prototype", call.this)?;
    if this == ITERATOR_PROTOTYPE {
        let name = vm.key_text(key);
        return Err(vm.type_error(format!("Cannot assign to read only property '{name}' of object 'Iterator'")));
    }
    match vm.get_own_property(this, key)? {
        Some(_) => vm.set(this, key, call.argument(0))?,
        None => vm.create_data_property(this, key, call.argument(0))?,
    }
    Ok(Value::Undefined)
}

fn get_iterator_direct(vm: &mut Vm, iterator: Value) -> JsResult<IteratorRecord> {
    Ok(IteratorRecord { iterator, next: vm.get(iterator, names::NEXT)? })
}

/// GetIteratorFlattenable, once the caller has rejected the primitives that it does not take.
fn get_iterator_flattenable(vm: &mut Vm, value: Value) -> JsResult<IteratorRecord> {
    match vm.get_method(value, names::SYMBOL_ITERATOR)? {
        Some(method) => vm.get_iterator_from_method(value, method),
        None if value.is_object() => get_iterator_direct(vm, value),
        None => Err(vm.type_error(format!("{} is not iterable", vm.describe(value)))),
    }
}

/// IfAbruptCloseIterator.
fn close_if_abrupt<T>(vm: &mut Vm, iterator: Value, result: JsResult<T>) -> JsResult<T> {
    if result.is_ok() { result } else { vm.iterator_close(iterator, result) }
}

/// How each method of the prototype starts: the receiver's record, and the argument as `validate` takes it.
fn receiver_and_argument(
    vm: &mut Vm,
    call: &Call,
    validate: fn(&mut Vm, Value) -> JsResult,
) -> JsResult<(IteratorRecord, Value)> {
    require_object(vm, call, "Iterator.prototype", call.this)?;
    let argument = validate(vm, call.argument(0));
    let argument = close_if_abrupt(vm, call.this, argument)?;
    Ok((get_iterator_direct(vm, call.this)?, argument))
}

fn from(vm: &mut Vm, call: &Call) -> JsResult {
    let source = call.argument(0);
    if !matches!(source, Value::String(_)) {
        require_object(vm, call, "Iterator", source)?;
    }
    let IteratorRecord { iterator, next } = get_iterator_flattenable(vm, source)?;
    if vm.ordinary_has_instance(ITERATOR.into(), iterator)? {
        return Ok(iterator);
    }
    Ok(vm.new_record(WRAP_FOR_VALID_ITERATOR_PROTOTYPE, WRAPPER, &[iterator, next]).into())
}

fn wrapper_next(vm: &mut Vm, call: &Call) -> JsResult {
    let wrapper = vm.this_record(call, WRAPPER)?;
    vm.call(vm.slot(wrapper, 1), vm.slot(wrapper, 0), &[])
}

fn wrapper_return(vm: &mut Vm, call: &Call) -> JsResult {
    let iterator = vm.this_record(call, WRAPPER).map(|wrapper| vm.slot(wrapper, 0))?;
    match vm.get_method(iterator, names::RETURN)? {
        Some(method) => vm.call(method, iterator, &[]),
        None => Ok(step_result(vm, None)),
    }
}
