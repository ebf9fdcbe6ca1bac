//! `DisposableStack`, `AsyncDisposableStack`, and the operations that `using` shares with them.
//!
//! <https://tc39.es/proposal-explicit-resource-management/>

use super::object;
use crate::realm::intrinsics::*;
use crate::realm::names;
use crate::{Abrupt, Attributes, Call, ErrorKind, JsResult, NativeFn, Ref, Value, Vm, caught};

/// A stack's slots: its newest resource, if it has any, and whether it is disposed.
const NEWEST: usize = 0;
const IS_DISPOSED: usize = 1;

/// The slots of a run of `disposeAsync`, which has `NEWEST` too. `ERROR` counts only if `HAS_FAILED`.
const RESULT: usize = 1;
const ERROR: usize = 2;
const HAS_FAILED: usize = 3;
const NEEDS_AWAIT: usize = 4;
const HAS_AWAITED: usize = 5;

/// A resource's slots are the one before it, its method, and then the receiver and any argument of that.
const RESOURCE: &str = "DisposableResource";

const fn class(is_async: bool) -> (&'static str, Ref) {
    if is_async {
        ("AsyncDisposableStack", ASYNC_DISPOSABLE_STACK_PROTOTYPE)
    } else {
        ("DisposableStack", DISPOSABLE_STACK_PROTOTYPE)
    }
}

pub(super) fn install(vm: &mut Vm) {
    define_stack::<false>(vm, "dispose", dispose);
    define_stack::<true>(vm, "disposeAsync", dispose_async);
    vm.define_method(ITERATOR_PROTOTYPE, names::SYMBOL_DISPOSE, 0, |vm, call| {
        close_iterator(vm, call.this).map(|_| Value::Undefined)
    });
    vm.define_method(ASYNC_ITERATOR_PROTOTYPE, names::SYMBOL_ASYNC_DISPOSE, 0, dispose_async_iterator);
}

fn define_stack<const IS_ASYNC: bool>(vm: &mut Vm, disposer: &str, behaviour: NativeFn) {
    let (name, prototype) = class(IS_ASYNC);
    let construct: NativeFn = |vm, call| {
        let (name, default) = class(IS_ASYNC);
        let prototype = vm.prototype_for_new(call, name, default)?;
        Ok(vm.new_record(prototype, name, &[Value::Undefined, false.into()]).into())
    };
    vm.define_class(name, 0, construct, prototype);
    vm.define_methods(
        prototype,
        &[
            ("use", 1, |vm, call| {
                let (stack, value) = (open_stack(vm, call, IS_ASYNC)?, call.argument(0));
                let method = vm.get_disposer(value, IS_ASYNC)?;
                if !method.is_undefined() {
                    push(vm, stack, &[method, value]);
                }
                Ok(value)
            }),
            ("adopt", 2, |vm, call| {
                let (stack, method) = (open_stack(vm, call, IS_ASYNC)?, vm.callable(call.argument(1))?);
                push(vm, stack, &[method, Value::Undefined, call.argument(0)]);
                Ok(call.argument(0))
            }),
            ("defer", 1, |vm, call| {
                let (stack, method) = (open_stack(vm, call, IS_ASYNC)?, vm.callable(call.argument(0))?);
                push(vm, stack, &[method, Value::Undefined]);
                Ok(Value::Undefined)
            }),
            ("move", 0, |vm, call| {
                let ((name, prototype), stack) = (class(IS_ASYNC), open_stack(vm, call, IS_ASYNC)?);
                let newest = empty(vm, stack);
                Ok(vm.new_record(prototype, name, &[newest, false.into()]).into())
            }),
        ],
    );
    let is_disposed: NativeFn = |vm, call| vm.this_record(call, class(IS_ASYNC).0).map(|it| vm.slot(it, IS_DISPOSED));
    vm.define_accessor(prototype, "disposed", is_disposed, None, &[]);
    let disposer = vm.define_method(prototype, disposer, 0, behaviour);
    let symbol = if IS_ASYNC { names::SYMBOL_ASYNC_DISPOSE } else { names::SYMBOL_DISPOSE };
    vm.put(prototype, symbol, disposer, Attributes::HIDDEN);
    vm.define_tag(prototype, name);
}

impl Vm {
    /// GetDisposeMethod. For a nullish value it is undefined, or null if disposing of it must await.
    pub(crate) fn get_disposer(&mut self, value: Value, is_async: bool) -> JsResult {
        if value.is_nullish() {
            return Ok(if is_async { Value::Null } else { Value::Undefined });
        } else if !value.is_object() {
            return Err(self.type_error("An object is expected with `using` declarations"));
        } else if is_async && let Some(method) = self.get_method(value, names::SYMBOL_ASYNC_DISPOSE)? {
            return Ok(method);
        }
        let method = self.get(value, names::SYMBOL_DISPOSE)?;
        if !self.is_callable(method) {
            return Err(self.type_error("Symbol(Symbol.dispose) is not a function"));
        }
        // What a synchronous method returns is not awaited.
        let call_and_settle: NativeFn = |vm, call| {
            let outcome = caught(vm.call(vm.captured::<1>(call)[0], call.this, &[]))?;
            vm.settled(PROMISE.into(), outcome.map(|_| Value::Undefined)).map(Value::Object)
        };
        Ok(if is_async { self.new_function("", 0, call_and_settle, &[method]).into() } else { method })
    }

    /// What is thrown when disposal throws `error` while `suppressed` is on its way out.
    pub(crate) fn suppress(&mut self, error: Value, suppressed: Value) -> Value {
        let both = self.new_error(ErrorKind::Suppressed, "An error was suppressed during disposal");
        self.put(both, "error", error, Attributes::HIDDEN);
        self.put(both, "suppressed", suppressed, Attributes::HIDDEN);
        both.into()
    }
}

fn open_stack(vm: &mut Vm, call: &Call, is_async: bool) -> JsResult<Ref> {
    let name = class(is_async).0;
    let stack = vm.this_record(call, name)?;
    if vm.slot(stack, IS_DISPOSED) == true.into() {
        let method = vm.describe(vm.peek_property(call.callee, names::NAME).unwrap_or_default());
        let message = format!("Cannot call {name}.prototype.{method} on an already-disposed {name}");
        return Err(vm.throw(ErrorKind::Reference, message));
    }
    Ok(stack)
}

fn push(vm: &mut Vm, stack: Ref, disposal: &[Value]) {
    let resource = vm.new_record(OBJECT_PROTOTYPE, RESOURCE, &[&[vm.slot(stack, NEWEST)], disposal].concat());
    vm.set_slot(stack, NEWEST, resource);
}

/// Marks the stack as disposed, and takes its resources.
fn empty(vm: &mut Vm, stack: Ref) -> Value {
    let newest = vm.slot(stack, NEWEST);
    vm.set_slot(stack, NEWEST, Value::Undefined);
    vm.set_slot(stack, IS_DISPOSED, true);
    newest
}

fn release(vm: &mut Vm, resource: Ref) -> JsResult {
    let slots = vm.slots(resource).to_vec();
    vm.call(slots[1], slots[2], &slots[3..])
}

fn dispose(vm: &mut Vm, call: &Call) -> JsResult {
    let stack = vm.this_record(call, class(false).0)?;
    let (mut next, mut failure) = (empty(vm, stack), None);
    while let Value::Object(resource) = next {
        if let Err(error) = caught(release(vm, resource))? {
            failure = Some(failure.map_or(error, |earlier| vm.suppress(error, earlier)));
        }
        next = vm.slot(resource, 0);
    }
    failure.map_or(Ok(Value::Undefined), |error| Err(Abrupt::Throw(error)))
}

fn dispose_async(vm: &mut Vm, call: &Call) -> JsResult {
    let stack = match caught(vm.this_record(call, class(true).0))? {
        Ok(stack) => stack,
        Err(error) => return vm.settled(PROMISE.into(), Err(error)).map(Value::Object),
    };
    let (result, no) = (vm.new_promise().into(), false.into());
    let slots = [empty(vm, stack), result, Value::Undefined, no, no, no];
    let run = vm.new_record(OBJECT_PROTOTYPE, "DisposeCapability", &slots);
    go_on(vm, run).map(|_| result)
}

fn is_set(vm: &Vm, run: Ref, slot: usize) -> bool {
    vm.slot(run, slot) == true.into()
}

fn fail(vm: &mut Vm, run: Ref, error: Value) {
    let error = if is_set(vm, run, HAS_FAILED) { vm.suppress(error, vm.slot(run, ERROR)) } else { error };
    vm.set_slot(run, ERROR, error);
    vm.set_slot(run, HAS_FAILED, true);
}

fn wait(vm: &mut Vm, run: Ref, value: Value) -> JsResult {
    let resume: NativeFn = |vm, call| go_on(vm, object(vm.captured::<1>(call)[0]));
    let recover: NativeFn = |vm, call| {
        let [run] = vm.captured(call).map(object);
        fail(vm, run, call.argument(0));
        go_on(vm, run)
    };
    vm.set_slot(run, HAS_AWAITED, true);
    let promise = vm.promise_resolve(PROMISE, value)?;
    vm.upon(promise, resume, recover, &[run.into()]);
    Ok(Value::Undefined)
}

/// DisposeResources, as far as its next await.
fn go_on(vm: &mut Vm, run: Ref) -> JsResult {
    while let Value::Object(resource) = vm.slot(run, NEWEST) {
        vm.set_slot(run, NEWEST, vm.slot(resource, 0));
        if vm.slot(resource, 1).is_nullish() {
            vm.set_slot(run, NEEDS_AWAIT, true);
            continue;
        }
        match caught(release(vm, resource).and_then(|result| wait(vm, run, result)))? {
            Ok(waiting) => return Ok(waiting),
            Err(error) => fail(vm, run, error),
        }
    }
    if is_set(vm, run, NEEDS_AWAIT) && !is_set(vm, run, HAS_AWAITED) {
        return wait(vm, run, Value::Undefined);
    }
    let outcome = if is_set(vm, run, HAS_FAILED) { Err(vm.slot(run, ERROR)) } else { Ok(Value::Undefined) };
    vm.settle(&object(vm.slot(run, RESULT)).into(), outcome).map(|()| Value::Undefined)
}

/// What the iterator's `return` gives, if it has one.
fn close_iterator(vm: &mut Vm, iterator: Value) -> JsResult<Option<Value>> {
    vm.get_method(iterator, names::RETURN)?.map(|method| vm.call(method, iterator, &[])).transpose()
}

fn dispose_async_iterator(vm: &mut Vm, call: &Call) -> JsResult {
    fn settle(vm: &mut Vm, call: &Call, outcome: Result<Value, Value>) -> JsResult {
        let [result] = vm.captured(call).map(object);
        vm.settle(&result.into(), outcome).map(|()| Value::Undefined)
    }
    let closing = close_iterator(vm, call.this)
        .and_then(|closed| closed.map(|closed| vm.promise_resolve(PROMISE, closed)).transpose());
    let closing = match caught(closing)? {
        Ok(Some(closing)) => closing,
        other => return vm.settled(PROMISE.into(), other.map(|_| Value::Undefined)).map(Value::Object),
    };
    let result = vm.new_promise().into();
    let fulfil: NativeFn = |vm, call| settle(vm, call, Ok(Value::Undefined));
    vm.upon(closing, fulfil, |vm, call| settle(vm, call, Err(call.argument(0))), &[result]);
    Ok(result)
}
