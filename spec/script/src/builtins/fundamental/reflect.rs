//! `Reflect`: each internal method as a function.
//!
//! <https://tc39.es/ecma262/#sec-reflect-object>

use super::object::{key_array, prototype_argument};
use super::require_object;
use crate::realm::intrinsics::GLOBAL;
use crate::{Attributes, Call, JsResult, Key, Ref, Value, Vm};

pub(super) fn install(vm: &mut Vm) {
    let reflect = vm.new_object();
    vm.put(GLOBAL, "Reflect", reflect, Attributes::HIDDEN);
    vm.define_tag(reflect, "Reflect");
    vm.define_methods(
        reflect,
        &[
            ("apply", 3, apply),
            ("construct", 2, construct),
            ("defineProperty", 3, |vm, call| {
                let (target, key) = target_and_key(vm, call)?;
                let descriptor = vm.to_property_descriptor(call.argument(2))?;
                vm.define_own_property(target, key, descriptor).map(Value::Bool)
            }),
            ("deleteProperty", 2, |vm, call| {
                let (target, key) = target_and_key(vm, call)?;
                vm.delete(target, key).map(Value::Bool)
            }),
            ("get", 2, |vm, call| {
                let (target, key) = target_and_key(vm, call)?;
                vm.get_with_receiver(target, key, argument_or_target(call, 2))
            }),
            ("getOwnPropertyDescriptor", 2, |vm, call| {
                let (target, key) = target_and_key(vm, call)?;
                vm.own_property_descriptor(target, key)
            }),
            ("getPrototypeOf", 1, |vm, call| {
                let target = target(vm, call)?;
                Ok(vm.get_prototype_of(target)?.map_or(Value::Null, Value::Object))
            }),
            ("has", 2, |vm, call| {
                let (target, key) = target_and_key(vm, call)?;
                vm.has_property(target, key).map(Value::Bool)
            }),
            ("isExtensible", 1, |vm, call| {
                let target = target(vm, call)?;
                vm.is_extensible(target).map(Value::Bool)
            }),
            ("ownKeys", 1, |vm, call| {
                let target = target(vm, call)?;
                key_array(vm, target, |_| true)
            }),
            ("preventExtensions", 1, |vm, call| {
                let target = target(vm, call)?;
                vm.prevent_extensions(target).map(Value::Bool)
            }),
            ("set", 3, |vm, call| {
                let (target, key) = target_and_key(vm, call)?;
                vm.set_with_receiver(target, key, call.argument(2), argument_or_target(call, 3)).map(Value::Bool)
            }),
            ("setPrototypeOf", 2, |vm, call| {
                let (target, prototype) = (target(vm, call)?, prototype_argument(vm, call.argument(1))?);
                vm.set_prototype_of(target, prototype).map(Value::Bool)
            }),
        ],
    );
}

fn target(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    require_object(vm, call, "Reflect", call.argument(0))
}

fn target_and_key(vm: &mut Vm, call: &Call) -> JsResult<(Ref, Key)> {
    Ok((target(vm, call)?, vm.to_key(call.argument(1))?))
}

fn argument_or_target(call: &Call, index: usize) -> Value {
    call.arguments.get(index).copied().unwrap_or(call.argument(0))
}

fn apply(vm: &mut Vm, call: &Call) -> JsResult {
    let function = vm.callable(call.argument(0))?;
    let arguments = vm.list_from_array_like(call.argument(2))?;
    vm.call(function, call.argument(1), &arguments)
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let mut constructor = |value: Value| match value {
        Value::Object(object) if vm.is_constructor(value) => Ok(object),
        _ => Err(vm.type_error(format!("{} is not a constructor", vm.describe(value)))),
    };
    let (target, new_target) = (constructor(call.argument(0))?, constructor(argument_or_target(call, 2))?);
    let arguments = vm.list_from_array_like(call.argument(1))?;
    vm.construct(target, &arguments, new_target).map(Value::Object)
}
