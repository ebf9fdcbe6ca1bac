//! `Promise` and its prototype.
//!
//! <https://tc39.es/ecma262/#sec-promise-objects>

use super::{combinators, object};
use crate::heap::Heap;
use crate::jobs::{Promise, Reaction};
use crate::realm::intrinsics::{PROMISE, PROMISE_PROTOTYPE};
use crate::realm::names;
use crate::{Abrupt, Attributes, Call, JsResult, NativeFn, Ref, Value, Vm, caught};

pub(super) fn install(vm: &mut Vm) {
    vm.define_intrinsic_class(PROMISE, "Promise", 1, construct, PROMISE_PROTOTYPE);
    vm.define_species(PROMISE);
    combinators::install(vm);
    vm.define_methods(
        PROMISE,
        &[
            ("resolve", 1, |vm, call| {
                let promise = receiver(vm, call).and_then(|class| vm.promise_resolve(class, call.argument(0)))?;
                if call.argument(0) == promise.into() {
                    vm.host.get_mut().cite(crate::Clause::PromiseResolve);
                }
                Ok(promise.into())
            }),
            ("reject", 1, |vm, call| vm.settled(call.this, Err(call.argument(0))).map(Value::Object)),
            ("withResolvers", 0, with_resolvers),
            ("try", 1, attempt),
        ],
    );
    vm.define_leaves(PROMISE, &[("resolve", resolve_as_leaf)]);
    vm.define_methods(
        PROMISE_PROTOTYPE,
        &[
            ("then", 2, then),
            ("catch", 1, |vm, call| vm.invoke(call.this, names::THEN, &[Value::Undefined, call.argument(0)])),
            ("finally", 1, finally),
        ],
    );
    vm.define_tag(PROMISE_PROTOTYPE, "Promise");
}

fn resolve_as_leaf(heap: &mut Heap, this: &Value, arguments: &[Value]) -> Option<Value> {
    let value = arguments.first().copied().unwrap_or_default();
    let is_plain = matches!(this, Value::Object(PROMISE)) && !value.is_object();
    is_plain.then(|| Promise::fulfilled(value).allocate(heap, PROMISE_PROTOTYPE).into())
}

fn receiver(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    call.this.as_object().ok_or_else(|| vm.incompatible_receiver(call, "Promise"))
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let executor = call.argument(0);
    if call.new_target.is_none() {
        return Err(vm.type_error("Promise constructor cannot be invoked without 'new'"));
    }
    if !vm.is_callable(executor) {
        return Err(vm.type_error(format!("Promise resolver {} is not a function", vm.describe(executor))));
    }
    let prototype = vm.prototype_from_constructor(call.new_target, PROMISE_PROTOTYPE)?;
    let promise = vm.new_promise_from(prototype);
    let functions @ [_, reject] = vm.resolving_functions(promise);
    if let Err(reason) = caught(vm.call(executor, Value::Undefined, &functions))? {
        vm.call(reject, Value::Undefined, &[reason])?;
    }
    Ok(promise.into())
}

fn with_resolvers(vm: &mut Vm, call: &Call) -> JsResult {
    let (parts, result) = (vm.new_resolvers(call.this)?, vm.new_object());
    for (name, part) in ["promise", "resolve", "reject"].into_iter().zip(parts) {
        vm.put(result, name, part, Attributes::PLAIN);
    }
    Ok(result.into())
}

/// `job-try`: a promise that the callback returns is not wrapped.
fn attempt(vm: &mut Vm, call: &Call) -> JsResult {
    vm.host.get_mut().cite(crate::Clause::Try);
    let class = receiver(vm, call)?;
    match caught(vm.call(call.argument(0), Value::Undefined, call.rest(1)))? {
        Ok(value) if vm.promise_state(value).is_none() || !vm.host.get_mut().departs(crate::Departure::TryWraps) => {
            vm.promise_resolve(class, value)
        }
        outcome => vm.settled(call.this, outcome),
    }
    .map(Value::Object)
}

fn then(vm: &mut Vm, call: &Call) -> JsResult {
    let promise = receiver(vm, call)?;
    if vm.promise_state(call.this).is_none() {
        return Err(vm.incompatible_receiver(call, "Promise"));
    }
    let class = vm.species_constructor(promise, PROMISE)?;
    let derived = vm.new_capability(class.into())?;
    let [on_fulfilled, on_rejected] =
        [0, 1].map(|index| call.argument(index).as_object().filter(|&handler| vm.is_callable(handler.into())));
    vm.react(promise, Reaction::Then { on_fulfilled, on_rejected, derived: Some(derived) });
    Ok(derived.promise.into())
}

fn finally(vm: &mut Vm, call: &Call) -> JsResult {
    /// Calls the callback, waits for its result, and then lets `pass` hand the original outcome on.
    fn settle_after(vm: &mut Vm, call: &Call, pass: NativeFn) -> JsResult {
        vm.host.get_mut().cite(crate::Clause::Finally);
        let [callback, class] = vm.captured(call);
        let result = vm.call(callback, Value::Undefined, &[])?;
        let promise = vm.promise_resolve(object(class), result)?;
        let pass = vm.new_function("", 0, pass, &[call.argument(0)]);
        vm.invoke(promise, names::THEN, &[pass.into()])
    }
    let on_fulfilled: NativeFn = |vm, call| settle_after(vm, call, |vm, call| Ok(vm.captured::<1>(call)[0]));
    let on_rejected: NativeFn =
        |vm, call| settle_after(vm, call, |vm, call| Err(Abrupt::Throw(vm.captured::<1>(call)[0])));

    let (promise, callback) = (receiver(vm, call)?, call.argument(0));
    let class = vm.species_constructor(promise, PROMISE)?;
    let handlers = if vm.is_callable(callback) {
        [on_fulfilled, on_rejected].map(|handler| vm.new_function("", 1, handler, &[callback, class.into()]).into())
    } else {
        [callback; 2]
    };
    vm.invoke(promise, names::THEN, &handlers)
}
