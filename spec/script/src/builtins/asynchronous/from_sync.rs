//! The wrapper that lets `for await` and `yield*` take a synchronous iterator.
//!
//! <https://tc39.es/ecma262/#sec-async-from-sync-iterator-objects>

use super::object;
use crate::bytecode::Resumption;
use crate::jobs::Reaction;
use crate::realm::intrinsics::{ASYNC_FROM_SYNC_ITERATOR_PROTOTYPE, ASYNC_ITERATOR_PROTOTYPE, PROMISE};
use crate::realm::names;
use crate::{Abrupt, Call, IteratorRecord, JsResult, NativeFn, Ref, Value, Vm, caught};

pub(super) fn install(vm: &mut Vm) {
    vm.inherit(ASYNC_FROM_SYNC_ITERATOR_PROTOTYPE, ASYNC_ITERATOR_PROTOTYPE);
    vm.define_methods(
        ASYNC_FROM_SYNC_ITERATOR_PROTOTYPE,
        &[
            ("next", 1, |vm, call| forward(vm, call, Resumption::Next)),
            ("return", 1, |vm, call| forward(vm, call, Resumption::Return)),
            ("throw", 1, |vm, call| forward(vm, call, Resumption::Throw)),
        ],
    );
}

impl Vm {
    /// CreateAsyncFromSyncIterator.
    pub(crate) fn async_from_sync_iterator(&mut self, inner: IteratorRecord) -> JsResult<IteratorRecord> {
        let wrapper = self.new_record(
            ASYNC_FROM_SYNC_ITERATOR_PROTOTYPE,
            "Async-from-Sync Iterator",
            &[inner.iterator, inner.next],
        );
        Ok(IteratorRecord { iterator: wrapper.into(), next: self.get(wrapper, names::NEXT)? })
    }
}

fn forward(vm: &mut Vm, call: &Call, how: Resumption) -> JsResult {
    let promise = vm.new_promise();
    if let Err(reason) = caught(step(vm, call, how, promise))? {
        vm.reject_promise(promise, reason);
    }
    Ok(promise.into())
}

fn step(vm: &mut Vm, call: &Call, how: Resumption, promise: Ref) -> JsResult<()> {
    let [iterator, next] = [0, 1].map(|index| vm.slot(object(call.this), index));
    let method = match how {
        Resumption::Next => Some(next),
        Resumption::Return => vm.get_method(iterator, names::RETURN)?,
        Resumption::Throw => vm.get_method(iterator, names::THROW)?,
    };
    let Some(method) = method else {
        if how == Resumption::Throw {
            vm.iterator_close(iterator, Ok(()))?;
            return Err(vm.type_error("The iterator does not provide a 'throw' method"));
        }
        let result = vm.new_iterator_result(call.argument(0), true);
        return vm.resolve_promise(promise, result);
    };
    let result = vm.call(method, iterator, call.arguments).and_then(|result| vm.iterator_result(result))?;

    // AsyncFromSyncIteratorContinuation.
    let (done, value) = (vm.iterator_complete(result)?, vm.get(result, names::VALUE)?);
    let closes = !done && how != Resumption::Return;
    let wrapper = match vm.promise_resolve(PROMISE, value) {
        failure @ Err(_) if closes => vm.iterator_close(iterator, failure),
        wrapper => wrapper,
    }?;
    let unwrap: NativeFn =
        |vm, call| Ok(vm.new_iterator_result(call.argument(0), vm.captured(call) == [Value::Bool(true)]));
    let close: NativeFn = |vm, call| vm.iterator_close(vm.captured::<1>(call)[0], Err(Abrupt::Throw(call.argument(0))));
    let on_fulfilled = Some(vm.new_function("", 1, unwrap, &[done.into()]));
    let on_rejected = closes.then(|| vm.new_function("", 1, close, &[iterator]));
    vm.react(wrapper, Reaction::Then { on_fulfilled, on_rejected, derived: Some(promise.into()) });
    Ok(())
}
