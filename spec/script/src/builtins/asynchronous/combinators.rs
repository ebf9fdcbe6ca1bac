//! `Promise.all`, `allSettled`, `any` and `race`.
//!
//! <https://tc39.es/ecma262/#sec-performpromiseall>

use super::object;
use crate::realm::intrinsics::{OBJECT_PROTOTYPE, PROMISE};
use crate::realm::names;
use crate::{
    Abrupt, Attributes, Call, CellTouch, Countdown, ErrorKind, Footprint, JsResult, Mode, NativeFn, Ref, Site, Value,
    Vm, caught,
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Combinator {
    All,
    AllSettled,
    Any,
    Race,
}

/// The slots of a tally: its elements, how many lack a result, and the function to call with them all.
const ELEMENTS: usize = 0;
const REMAINING: usize = 1;
const FINISH: usize = 2;
/// No script has run inside a `then` or a constructor, so none can have the promise that it returned.
const IS_PRIVATE: usize = 3;
/// If it has these, they are the place of the call, and its list does not say which element is which: see
/// [`Host::forgets_order`](crate::Host::forgets_order).
const PLACE: usize = 4;

/// Each element keeps its own result. The tally then tells only how many are in, and not which.
const RESULT: usize = 0;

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
    vm.host.get_mut().cite(crate::Clause::Combinator);
    let [promise, resolve, reject] = vm.new_resolvers(call.this)?;
    if let Err(reason) = caught(subscribe(vm, call, combinator, resolve, reject))? {
        vm.call(reject, Value::Undefined, &[reason])?;
    }
    Ok(promise)
}

fn subscribe(vm: &mut Vm, call: &Call, combinator: Combinator, resolve: Value, reject: Value) -> JsResult<()> {
    let promise_resolve = vm.get(call.this, names::RESOLVE).and_then(|method| vm.callable(method))?;
    let elements = vm.get_iterator(call.argument(0))?;
    let list = vm.new_array(Vec::new());
    let finish = if combinator == Combinator::Any { reject } else { resolve };
    let is_private = call.this == PROMISE.into();
    let at = vm.site();
    let is_unordered = combinator == Combinator::All && vm.host.get_mut().forgets_order(at);
    let slots = [list.into(), 1.into(), finish, is_private.into(), at.source.into(), at.offset.into()];
    let tally = vm.new_record(OBJECT_PROTOTYPE, "Tally", &slots[..if is_unordered { slots.len() } else { PLACE }]);
    vm.for_each_of(elements, |vm, element| {
        let next = vm.call(promise_resolve, call.this, &[element])?;
        let element = vm.new_record(OBJECT_PROTOTYPE, "Element", &[Value::Empty]).into();
        vm.append(list, &[if is_unordered { Value::Undefined } else { element }]);
        let mut recorder = |behaviour: NativeFn| vm.new_function("", 1, behaviour, &[tally.into(), element]).into();
        let handlers = match combinator {
            Combinator::All => [recorder(|vm, call| record(vm, call, call.argument(0), false)), reject],
            Combinator::Any => [resolve, recorder(|vm, call| record(vm, call, call.argument(0), true))],
            Combinator::Race => [resolve, reject],
            Combinator::AllSettled => [
                recorder(|vm, call| record_status(vm, call, "fulfilled", "value")),
                recorder(|vm, call| record_status(vm, call, "rejected", "reason")),
            ],
        };

        count(vm, tally, 1.0);
        let activations = vm.stack.activations_so_far();
        let subscribed = vm.invoke(next, names::THEN, &handlers);
        if vm.stack.activations_so_far() != activations {
            vm.set_slot(tally, IS_PRIVATE, false);
        }
        subscribed.map(drop)
    })?;
    if is_unordered {
        vm.anonymise_list(at, call.argument(0));
    }
    match combinator {
        Combinator::Race => Ok(()),
        _ if count(vm, tally, -1.0) > 0.0 => Ok(()),
        Combinator::Any => Err(Abrupt::Throw(summary(vm, tally, true))),
        _ => {
            let results = summary(vm, tally, false);
            vm.call(resolve, Value::Undefined, &[results]).map(drop)
        }
    }
}

fn count(vm: &mut Vm, tally: Ref, change: f64) -> f64 {
    let remaining = vm.as_number(vm.slot(tally, REMAINING)).unwrap_or_default() + change;
    vm.set_slot(tally, REMAINING, remaining);
    remaining
}

fn summary(vm: &mut Vm, tally: Ref, are_errors: bool) -> Value {
    let elements = vm.dense_elements(object(vm.slot(tally, ELEMENTS))).expect("the list is only appended to");
    let results = elements.iter().map(|it| it.as_object().map_or(Value::Undefined, |it| vm.slot(it, RESULT))).collect();
    let results = vm.new_array(results).into();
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

/// An element's result counts once. Its empty slot stands for `[[AlreadyCalled]]` being false.
fn record(vm: &mut Vm, call: &Call, result: Value, is_error: bool) -> JsResult {
    let [tally, element] = vm.captured(call).map(object);
    vm.heap.footprint().into_iter().for_each(Footprint::begin_countdown);
    if let [source, offset] = vm.slots(tally)[PLACE..]
        && !result.is_undefined()
    {
        let at = Site { source: vm.to_uint32(source)?, offset: vm.to_uint32(offset)? };
        vm.host.get_mut().needs_order(at);
    }
    let is_first = vm.slot(element, RESULT) == Value::Empty;
    let reaches_zero = is_first && {
        vm.set_slot(element, RESULT, result);
        count(vm, tally, -1.0) == 0.0
    };
    let is_last_act =
        vm.slot(tally, IS_PRIVATE) == true.into() && vm.stack.depth() == 0 && vm.host.borrow().is_in_last_job();
    if let Some(footprint) = vm.heap.footprint() {
        footprint.end_countdown(is_first.then_some(Countdown { tally, reaches_zero, is_last_act }));
    }
    // Countdowns commute, unless it shows which is the last. It does not if what follows may come any time later.
    let is_join = is_last_act && vm.heap.touches().is_some_and(|touches| touches.joins.contains(&tally));
    let commutes = is_first && is_last_act && (is_join || !reaches_zero);
    vm.heap.touch(CellTouch { cell: tally, key: None, mode: if commutes { Mode::Add } else { Mode::Write } });
    if !reaches_zero {
        return Ok(Value::Undefined);
    } else if !is_join {
        return finish(vm, tally, is_error);
    }
    let later: NativeFn = |vm, call| {
        let [tally, is_error] = vm.captured(call);
        finish(vm, object(tally), is_error == true.into())
    };
    let later = vm.new_function("", 0, later, &[tally.into(), is_error.into()]);
    vm.host.get_mut().postpone(later);
    Ok(Value::Undefined)
}

fn finish(vm: &mut Vm, tally: Ref, are_errors: bool) -> JsResult {
    let summary = summary(vm, tally, are_errors);
    vm.call(vm.slot(tally, FINISH), Value::Undefined, &[summary])
}
