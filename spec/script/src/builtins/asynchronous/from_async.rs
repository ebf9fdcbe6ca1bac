//! `Array.fromAsync`: the standard's async closure, cut into a function for each stretch between two awaits.
//!
//! <https://tc39.es/proposal-array-from-async/#sec-array.fromAsync>

use super::object;
use crate::realm::intrinsics::{ARRAY, OBJECT_PROTOTYPE, PROMISE};
use crate::realm::names;
use crate::{Abrupt, Call, JsResult, NativeFn, Ref, Value, Vm, caught};

/// The slots of a run. `SOURCE` is an iterator with its `NEXT`, or an array-like with its `LENGTH`.
const RESULT: usize = 0;
const TARGET: usize = 1;
const SOURCE: usize = 2;
const NEXT: usize = 3;
const LENGTH: usize = 4;
const INDEX: usize = 5;
const MAPPER: usize = 6;
const THIS: usize = 7;
const REASON: usize = 8;

type Stretch = fn(&mut Vm, Ref, Value) -> JsResult<()>;

pub(super) fn install(vm: &mut Vm) {
    vm.define_method(ARRAY, "fromAsync", 1, |vm, call| {
        let promise = vm.new_promise();
        let run = vm.new_record(OBJECT_PROTOTYPE, "Array.fromAsync", &[Value::Undefined; 9]);
        for (slot, value) in [
            (RESULT, promise.into()),
            (TARGET, call.this),
            (INDEX, 0.into()),
            (MAPPER, call.argument(1)),
            (THIS, call.argument(2)),
        ] {
            vm.set_slot(run, slot, value);
        }
        if let Err(reason) = caught(start(vm, run, call.argument(0)))? {
            vm.reject_promise(promise, reason);
        }
        Ok(promise.into())
    });
}

/// Runs a stretch as a promise's handler. What it throws rejects the result.
fn proceed(vm: &mut Vm, call: &Call, stretch: Stretch) -> JsResult {
    let [run] = vm.captured(call).map(object);
    if let Err(reason) = caught(stretch(vm, run, call.argument(0)))? {
        vm.reject_promise(object(vm.slot(run, RESULT)), reason);
    }
    Ok(Value::Undefined)
}

fn wait(vm: &mut Vm, run: Ref, value: Value, then: NativeFn, otherwise: NativeFn) -> JsResult<()> {
    vm.promise_resolve(PROMISE, value).map(|promise| vm.upon(promise, then, otherwise, &[run.into()]))
}

fn fail(vm: &mut Vm, call: &Call) -> JsResult {
    proceed(vm, call, |_, _, reason| Err(Abrupt::Throw(reason)))
}

fn start(vm: &mut Vm, run: Ref, items: Value) -> JsResult<()> {
    if !vm.slot(run, MAPPER).is_undefined() {
        vm.callable(vm.slot(run, MAPPER))?;
    }
    let iterator = match vm.get_method(items, names::SYMBOL_ASYNC_ITERATOR)? {
        Some(method) => Some((method, true)),
        None => vm.get_method(items, names::SYMBOL_ITERATOR)?.map(|method| (method, false)),
    };
    let mut arguments = Vec::new();
    if iterator.is_none() {
        let source = vm.to_object(items)?;
        arguments.push(vm.length_of_array_like(source)?.into());
        vm.set_slot(run, SOURCE, source);
        vm.set_slot(run, LENGTH, arguments[0]);
    }
    let class = vm.slot(run, TARGET).as_object().filter(|&class| vm.is_constructor(class.into())).unwrap_or(ARRAY);
    let target = vm.construct(class, &arguments, class)?;
    vm.set_slot(run, TARGET, target);
    if let Some((method, is_async)) = iterator {
        let record = vm.get_iterator_from_method(items, method)?;
        let record = if is_async { record } else { vm.async_from_sync_iterator(record)? };
        vm.set_slot(run, SOURCE, record.iterator);
        vm.set_slot(run, NEXT, record.next);
    }
    ask(vm, run)
}

fn ask(vm: &mut Vm, run: Ref) -> JsResult<()> {
    let [source, index, length] = [SOURCE, INDEX, LENGTH].map(|slot| vm.slot(run, slot));
    if length.is_undefined() {
        let result = vm.call(vm.slot(run, NEXT), source, &[])?;
        wait(vm, run, result, |vm, call| proceed(vm, call, unpack), fail)
    } else if index == length {
        finish(vm, run)
    } else {
        let value = vm.to_key(index).and_then(|key| vm.get(source, key))?;
        wait(vm, run, value, |vm, call| proceed(vm, call, map), fail)
    }
}

fn unpack(vm: &mut Vm, run: Ref, result: Value) -> JsResult<()> {
    let result = vm.iterator_result(result)?;
    if vm.iterator_complete(result)? {
        finish(vm, run)
    } else {
        vm.get(result, names::VALUE).and_then(|value| map(vm, run, value))
    }
}

fn map(vm: &mut Vm, run: Ref, value: Value) -> JsResult<()> {
    let [mapper, this, index] = [MAPPER, THIS, INDEX].map(|slot| vm.slot(run, slot));
    if mapper.is_undefined() {
        return store(vm, run, value);
    }
    let waiting = vm.call(mapper, this, &[value, index]).and_then(|mapped| {
        wait(vm, run, mapped, |vm, call| proceed(vm, call, store), |vm, call| proceed(vm, call, close))
    });
    caught(waiting)?.or_else(|reason| close(vm, run, reason))
}

fn store(vm: &mut Vm, run: Ref, value: Value) -> JsResult<()> {
    let index = vm.to_length(vm.slot(run, INDEX))?;
    vm.set_slot(run, INDEX, index + 1);
    match caught(vm.create_data_property(object(vm.slot(run, TARGET)), index, value))? {
        Ok(()) => ask(vm, run),
        Err(reason) => close(vm, run, reason),
    }
}

/// AsyncIteratorClose with a throw completion.
fn close(vm: &mut Vm, run: Ref, reason: Value) -> JsResult<()> {
    let source = vm.slot(run, SOURCE);
    let rethrow: NativeFn = |vm, call| proceed(vm, call, |vm, run, _| Err(Abrupt::Throw(vm.slot(run, REASON))));
    vm.set_slot(run, REASON, reason);
    if vm.slot(run, LENGTH).is_undefined()
        && let Ok(Some(method)) = caught(vm.get_method(source, names::RETURN))?
        && caught(vm.call(method, source, &[]).and_then(|result| wait(vm, run, result, rethrow, rethrow)))?.is_ok()
    {
        return Ok(());
    }
    Err(Abrupt::Throw(reason))
}

fn finish(vm: &mut Vm, run: Ref) -> JsResult<()> {
    let target = vm.slot(run, TARGET);
    vm.set(object(target), names::LENGTH, vm.slot(run, INDEX))?;
    vm.resolve_promise(object(vm.slot(run, RESULT)), target)
}
