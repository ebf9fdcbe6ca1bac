//! `Promise.all`, `allSettled`, `any` and `race`.
//!
//! <https://tc39.es/ecma262/#sec-performpromiseall>

use super::object;
use crate::realm::intrinsics::{OBJECT_PROTOTYPE, PROMISE};
use crate::realm::names;
use crate::{Abrupt, Attributes, Call, ErrorKind, JsResult, NativeFn, Ref, Value, Vm, caught};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Combinator {
    All,
    AllSettled,
    Any,
    Race,
}

/// The slots of a tally: the results so far, how many are missing, and the function to call with them all.
const RESULTS: usize = 0;
const REMAINING: usize = 1;
const FINISH: usize = 2;

pub(super) fn install(vm: &mut Vm) {
    vm.define_methods(
        PROMISE,
        &[
            ("all", 1, |vm, call| combine(vm, call, Combinator::All)),
            ("allSettled", 1, |vm, call| combine(vm, call, Combinator::AllSettled)),
            ("any", 1, |vm, call| combine(vm, call, Combinator::Any)),
            ("race", 1, |vm, call| combine(vm, call, Combinator::Race)),
        ],
    );
}

fn combine(vm: &mut Vm, call: &Call, combinator: Combinator) -> JsResult {
    vm.host.cite(crate::Clause::Combinator);
    let [promise, resolve, reject] = vm.new_resolvers(call.this)?;
    if let Err(reason) = caught(subscribe(vm, call, combinator, resolve, reject))? {
        vm.call(reject, Value::Undefined, &[reason])?;
    }
    Ok(promise)
}

fn subscribe(vm: &mut Vm, call: &Call, combinator: Combinator, resolve: Value, reject: Value) -> JsResult<()> {
    let promise_resolve = vm.get(call.this, names::RESOLVE).and_then(|method| vm.callable(method))?;
    let elements = vm.get_iterator(call.argument(0))?;
    let results = vm.new_array(Vec::new());
    let finish = if combinator == Combinator::Any { reject } else { resolve };
    let tally = vm.new_record(OBJECT_PROTOTYPE, "Tally", &[results.into(), 1.into(), finish]);
    let mut index = 0;
    vm.for_each_of(elements, |vm, element| {
        vm.append(results, &[Value::Empty]);
        let next = vm.call(promise_resolve, call.this, &[element])?;
        let mut recorder =
            |behaviour: NativeFn| vm.new_function("", 1, behaviour, &[tally.into(), index.into()]).into();
        let handlers = match combinator {
            Combinator::All => [recorder(|vm, call| record(vm, call, call.argument(0), false)), reject],
            Combinator::Any => [resolve, recorder(|vm, call| record(vm, call, call.argument(0), true))],
            Combinator::Race => [resolve, reject],
            Combinator::AllSettled => [
                recorder(|vm, call| record_status(vm, call, "fulfilled", "value")),
                recorder(|vm, call| record_status(vm, call, "rejected", "reason")),
            ],
        };
        index += 1;
        count(vm, tally, 1.0);
        vm.invoke(next, names::THEN, &handlers).map(drop)
    })?;
    match combinator {
        Combinator::Race => Ok(()),
        _ if count(vm, tally, -1.0) > 0.0 => Ok(()),
        Combinator::Any => Err(Abrupt::Throw(summary(vm, tally, true))),
        _ => vm.call(resolve, Value::Undefined, &[results.into()]).map(drop),
    }
}

fn count(vm: &mut Vm, tally: Ref, change: f64) -> f64 {
    let remaining = vm.as_number(vm.slot(tally, REMAINING)).unwrap_or_default() + change;
    vm.set_slot(tally, REMAINING, remaining);
    remaining
}

fn summary(vm: &mut Vm, tally: Ref, are_errors: bool) -> Value {
    let results = vm.slot(tally, RESULTS);
    if !are_errors {
        return results;
    }
    let error = vm.new_error(ErrorKind::Aggregate, "All promises were rejected");
    vm.put(error, names::ERRORS, results, Attributes::HIDDEN);
    error.into()
}

fn record_status(vm: &mut Vm, call: &Call, status: &str, field: &str) -> JsResult {
    let (result, status) = (vm.new_object(), vm.string(status));
    vm.put(result, "status", status, Attributes::PLAIN);
    vm.put(result, field, call.argument(0), Attributes::PLAIN);
    record(vm, call, result.into(), false)
}

/// An element's result counts once. Its hole in the list stands for `[[AlreadyCalled]]` being false.
fn record(vm: &mut Vm, call: &Call, result: Value, is_error: bool) -> JsResult {
    let [tally, index] = vm.captured(call);
    let (tally, index) = (object(tally), vm.to_key(index)?);
    let results = object(vm.slot(tally, RESULTS));
    if vm.slot(tally, REMAINING) == 0.into() || vm.get_own_property(results, index)?.is_some() {
        return Ok(Value::Undefined);
    }
    vm.create_data_property(results, index, result)?;
    if count(vm, tally, -1.0) > 0.0 {
        return Ok(Value::Undefined);
    }
    let summary = summary(vm, tally, is_error);
    vm.call(vm.slot(tally, FINISH), Value::Undefined, &[summary])
}
