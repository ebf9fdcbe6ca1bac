//! The lazy methods of `Iterator.prototype`.
//!
//! The standard writes each as a generator. Here each is a function that takes one step, and what the generator
//! would keep in its locals is in the helper's slots.
//!
//! <https://tc39.es/ecma262/#sec-iterator-helper-objects>

use super::{close_if_abrupt, get_iterator_flattenable, receiver_and_argument, step_result};
use crate::operations::IteratorRecord;
use crate::realm::intrinsics::{ITERATOR_HELPER_PROTOTYPE, ITERATOR_PROTOTYPE};
use crate::{Call, JsResult, Ref, Value, Vm};

const CLASS: &str = "Iterator Helper";

/// The helper's place in [`Method::ALL`], or `undefined` once it has finished.
const METHOD: usize = 0;
const IS_RUNNING: usize = 1;
/// The callback, or how many values are left to take or drop.
const ARGUMENT: usize = 2;
/// How many values the callback has seen, or `undefined` before the first step.
const COUNTER: usize = 3;
/// An iterator record takes two slots.
const UNDERLYING: usize = 4;
/// The iterator that `flatMap` is in the middle of.
const INNER: usize = 6;
const SLOTS: usize = 8;

#[derive(Clone, Copy)]
enum Method {
    Drop,
    Filter,
    FlatMap,
    Map,
    Take,
}

impl Method {
    const ALL: [Method; 5] = [Method::Drop, Method::Filter, Method::FlatMap, Method::Map, Method::Take];
}

pub(super) fn install(vm: &mut Vm) {
    vm.define_methods(
        ITERATOR_PROTOTYPE,
        &[
            ("drop", 1, |vm, call| create(vm, call, Method::Drop, limit)),
            ("filter", 1, |vm, call| create(vm, call, Method::Filter, Vm::callable)),
            ("flatMap", 1, |vm, call| create(vm, call, Method::FlatMap, Vm::callable)),
            ("map", 1, |vm, call| create(vm, call, Method::Map, Vm::callable)),
            ("take", 1, |vm, call| create(vm, call, Method::Take, limit)),
        ],
    );
    vm.inherit(ITERATOR_HELPER_PROTOTYPE, ITERATOR_PROTOTYPE);
    vm.define_methods(
        ITERATOR_HELPER_PROTOTYPE,
        &[
            ("next", 0, |vm, call| resume(vm, call, Helper::step)),
            ("return", 0, |vm, call| resume(vm, call, Helper::close)),
        ],
    );
    vm.define_tag(ITERATOR_HELPER_PROTOTYPE, CLASS);
}

fn limit(vm: &mut Vm, value: Value) -> JsResult {
    let limit = vm.to_number(value)?.trunc();
    if limit >= 0.0 {
        Ok(limit.into())
    } else {
        Err(vm.range_error(format!("{} must be positive", vm.describe(value))))
    }
}

fn create(vm: &mut Vm, call: &Call, method: Method, validate: fn(&mut Vm, Value) -> JsResult) -> JsResult {
    let (underlying, argument) = receiver_and_argument(vm, call, validate)?;
    let helper = Helper(vm.new_record(ITERATOR_HELPER_PROTOTYPE, CLASS, &[Value::Undefined; SLOTS]));
    vm.set_slot(helper.0, METHOD, method as u32);
    vm.set_slot(helper.0, IS_RUNNING, false);
    vm.set_slot(helper.0, ARGUMENT, argument);
    helper.set_record(vm, UNDERLYING, Some(underlying));
    Ok(helper.0.into())
}

/// Runs `work` as the generator's body, which finishes unless it yields a value.
fn resume(vm: &mut Vm, call: &Call, work: fn(Helper, &mut Vm, IteratorRecord) -> JsResult<Option<Value>>) -> JsResult {
    let helper = Helper(vm.this_record(call, CLASS)?);
    if vm.slot(helper.0, IS_RUNNING) == Value::Bool(true) {
        return Err(vm.type_error("Generator is already running"));
    }
    let Some(underlying) = helper.record(vm, UNDERLYING) else { return Ok(step_result(vm, None)) };
    vm.set_slot(helper.0, IS_RUNNING, true);
    let result = work(helper, vm, underlying);
    vm.set_slot(helper.0, IS_RUNNING, false);
    if !matches!(result, Ok(Some(_))) {
        helper.finish(vm);
    }
    result.map(|value| step_result(vm, value))
}

#[derive(Clone, Copy)]
struct Helper(Ref);

impl Helper {
    fn number(self, vm: &Vm, slot: usize) -> f64 {
        vm.as_number(vm.slot(self.0, slot)).unwrap_or(0.0)
    }

    fn record(self, vm: &Vm, slot: usize) -> Option<IteratorRecord> {
        let iterator = vm.slot(self.0, slot);
        iterator.is_object().then(|| IteratorRecord { iterator, next: vm.slot(self.0, slot + 1) })
    }

    fn set_record(self, vm: &mut Vm, slot: usize, record: Option<IteratorRecord>) {
        vm.set_slot(self.0, slot, record.map_or(Value::Undefined, |record| record.iterator));
        vm.set_slot(self.0, slot + 1, record.map_or(Value::Undefined, |record| record.next));
    }

    fn finish(self, vm: &mut Vm) {
        (0..SLOTS).for_each(|slot| vm.set_slot(self.0, slot, Value::Undefined));
    }

    /// Counts one off the limit, unless it is used up.
    fn count_down(self, vm: &mut Vm) -> bool {
        let remaining = self.number(vm, ARGUMENT);
        vm.set_slot(self.0, ARGUMENT, (remaining - 1.0).max(0.0));
        remaining > 0.0
    }

    fn call_back(self, vm: &mut Vm, underlying: IteratorRecord, value: Value) -> JsResult {
        let counter = self.number(vm, COUNTER);
        vm.set_slot(self.0, COUNTER, counter + 1.0);
        let result = vm.call(vm.slot(self.0, ARGUMENT), Value::Undefined, &[value, counter.into()]);
        close_if_abrupt(vm, underlying.iterator, result)
    }

    fn step(self, vm: &mut Vm, underlying: IteratorRecord) -> JsResult<Option<Value>> {
        vm.set_slot(self.0, COUNTER, self.number(vm, COUNTER));
        match Method::ALL[self.number(vm, METHOD) as usize] {
            Method::Drop => {
                while self.count_down(vm) {
                    if vm.iterator_step(underlying)?.is_none() {
                        return Ok(None);
                    }
                }
                vm.iterator_step_value(underlying)
            }
            Method::Filter => {
                while let Some(value) = vm.iterator_step_value(underlying)? {
                    if self.call_back(vm, underlying, value).map(|selected| vm.to_boolean(selected))? {
                        return Ok(Some(value));
                    }
                }
                Ok(None)
            }
            Method::FlatMap => self.step_flat_map(vm, underlying),
            Method::Map => {
                vm.iterator_step_value(underlying)?.map(|value| self.call_back(vm, underlying, value)).transpose()
            }
            Method::Take if self.count_down(vm) => vm.iterator_step_value(underlying),
            Method::Take => vm.iterator_close(underlying.iterator, Ok(None)),
        }
    }

    fn step_flat_map(self, vm: &mut Vm, underlying: IteratorRecord) -> JsResult<Option<Value>> {
        loop {
            if let Some(inner) = self.record(vm, INNER) {
                let value = vm.iterator_step_value(inner);
                if let Some(value) = close_if_abrupt(vm, underlying.iterator, value)? {
                    return Ok(Some(value));
                }
            }
            let Some(value) = vm.iterator_step_value(underlying)? else { return Ok(None) };
            let inner = match self.call_back(vm, underlying, value)? {
                mapped @ Value::Object(_) => get_iterator_flattenable(vm, mapped),
                _ => Err(vm.type_error("Iterator.prototype.flatMap called on non-object")),
            };
            let inner = close_if_abrupt(vm, underlying.iterator, inner)?;
            self.set_record(vm, INNER, Some(inner));
        }
    }

    fn close(self, vm: &mut Vm, underlying: IteratorRecord) -> JsResult<Option<Value>> {
        // One that has not started counts as finished, not as running, while its iterator closes.
        if vm.slot(self.0, COUNTER).is_undefined() {
            self.finish(vm);
        }
        let completion = self.record(vm, INNER).map_or(Ok(None), |inner| vm.iterator_close(inner.iterator, Ok(None)));
        vm.iterator_close(underlying.iterator, completion)
    }
}
