//! Objects, functions, errors, symbols, arrays, iterators and keyed collections.

mod array;
mod boolean;
mod call_site;
mod dynamic;
mod error;
mod function;
mod global;
mod iterator;
mod keyed;
mod object;
mod proxy;
mod reflect;
mod symbol;

pub(crate) use array::{ARRAY_ITERATOR, new_array_iterator, step_dense_array};
pub(crate) use iterator::step_directly;

use crate::realm::names;
use crate::{Call, JsResult, Ref, Value, Vm};

pub(super) fn install(vm: &mut Vm) {
    function::install(vm);
    global::install(vm);
    object::install(vm);
    boolean::install(vm);
    symbol::install(vm);
    error::install(vm);
    iterator::install(vm);
    array::install(vm);
    keyed::install(vm);
    reflect::install(vm);
    proxy::install(vm);
}

/// The name of the method that was called, for a message.
fn method_name(vm: &Vm, call: &Call) -> String {
    vm.describe(vm.peek_property(call.callee, names::NAME).unwrap_or_default())
}

/// `value`, which the called method of `owner` needs to be an object.
fn require_object(vm: &mut Vm, call: &Call, owner: &str, value: Value) -> JsResult<Ref> {
    value.as_object().ok_or_else(|| vm.type_error(format!("{owner}.{} called on non-object", method_name(vm, call))))
}

/// Calls `predicate` and converts its answer.
fn satisfies(vm: &mut Vm, predicate: Value, this: Value, arguments: &[Value]) -> JsResult<bool> {
    vm.call(predicate, this, arguments).map(|answer| vm.to_boolean(answer))
}
