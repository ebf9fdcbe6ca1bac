//! The methods of `Iterator.prototype` that run an iterator at once.
//!
//! <https://tc39.es/ecma262/#sec-%iterator.prototype%-object>

use super::super::satisfies;
use super::{close_if_abrupt, receiver_and_argument};
use crate::realm::intrinsics::ITERATOR_PROTOTYPE;
use crate::{Call, JsResult, Value, Vm};

pub(super) fn install(vm: &mut Vm) {
    vm.define_methods(
        ITERATOR_PROTOTYPE,
        &[
            ("every", 1, |vm, call| Ok(first_answering(vm, call, false)?.is_none().into())),
            ("find", 1, |vm, call| Ok(first_answering(vm, call, true)?.unwrap_or_default())),
            ("forEach", 1, for_each),
            ("reduce", 1, reduce),
            ("some", 1, |vm, call| Ok(first_answering(vm, call, true)?.is_some().into())),
            ("toArray", 0, to_array),
        ],
    );
}

/// The first value for which the predicate gives `answer`. Finding one closes the iterator.
fn first_answering(vm: &mut Vm, call: &Call, answer: bool) -> JsResult<Option<Value>> {
    let (record, predicate) = receiver_and_argument(vm, call, Vm::callable)?;
    let mut counter = 0u64;
    while let Some(value) = vm.iterator_step_value(record)? {
        let result = satisfies(vm, predicate, Value::Undefined, &[value, counter.into()]);
        if close_if_abrupt(vm, record.iterator, result)? == answer {
            return vm.iterator_close(record.iterator, Ok(Some(value)));
        }
        counter += 1;
    }
    Ok(None)
}

fn for_each(vm: &mut Vm, call: &Call) -> JsResult {
    let (record, procedure) = receiver_and_argument(vm, call, Vm::callable)?;
    let mut counter = 0u64;
    vm.for_each_of(record, |vm, value| {
        vm.call(procedure, Value::Undefined, &[value, counter.into()])?;
        counter += 1;
        Ok(())
    })?;
    Ok(Value::Undefined)
}

fn reduce(vm: &mut Vm, call: &Call) -> JsResult {
    let (record, reducer) = receiver_and_argument(vm, call, Vm::callable)?;
    let mut accumulator = call.arguments.get(1).copied();
    let mut counter = 0u64;
    vm.for_each_of(record, |vm, value| {
        accumulator = Some(match accumulator {
            Some(so_far) => vm.call(reducer, Value::Undefined, &[so_far, value, counter.into()])?,
            None => value,
        });
        counter += 1;
        Ok(())
    })?;
    accumulator.ok_or_else(|| vm.type_error("Reduce of a done iterator with no initial value"))
}

fn to_array(vm: &mut Vm, call: &Call) -> JsResult {
    let (record, _) = receiver_and_argument(vm, call, |_, unused| Ok(unused))?;
    let values = std::iter::from_fn(|| vm.iterator_step_value(record).transpose()).collect::<JsResult<_>>()?;
    Ok(vm.new_array(values).into())
}
