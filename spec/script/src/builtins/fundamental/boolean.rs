//! `Boolean`.
//!
//! <https://tc39.es/ecma262/#sec-boolean-objects>

use super::method_name;
use crate::object::{Kind, Object};
use crate::realm::intrinsics::BOOLEAN_PROTOTYPE;
use crate::{Call, JsResult, Value, Vm};

pub(super) fn install(vm: &mut Vm) {
    vm.object_mut(BOOLEAN_PROTOTYPE).kind = Kind::Primitive(false.into());
    vm.define_class("Boolean", 1, construct, BOOLEAN_PROTOTYPE);
    vm.define_methods(
        BOOLEAN_PROTOTYPE,
        &[
            ("toString", 0, |vm, call| this_boolean_value(vm, call).map(|flag| vm.string(flag.to_string()))),
            ("valueOf", 0, |vm, call| this_boolean_value(vm, call).map(Value::Bool)),
        ],
    );
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let flag = Value::Bool(vm.to_boolean(call.argument(0)));
    if call.new_target.is_none() {
        return Ok(flag);
    }
    let prototype = vm.prototype_from_constructor(call.new_target, BOOLEAN_PROTOTYPE)?;
    Ok(vm.allocate(Object::new(Some(prototype), Kind::Primitive(flag))).into())
}

fn this_boolean_value(vm: &mut Vm, call: &Call) -> JsResult<bool> {
    match (call.this, vm.kind_of(call.this)) {
        (Value::Bool(flag), _) | (_, Some(&Kind::Primitive(Value::Bool(flag)))) => Ok(flag),
        _ => {
            Err(vm.type_error(format!("Boolean.prototype.{} requires that 'this' be a Boolean", method_name(vm, call))))
        }
    }
}
