//! Objects that are not extensible, sealed or frozen.
//!
//! <https://tc39.es/ecma262/#sec-setintegritylevel>

use crate::object::Content;
use crate::{Descriptor, JsResult, Ref, Value, Vm};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    Sealed,
    Frozen,
}

pub(super) fn install(vm: &mut Vm, constructor: Ref) {
    vm.define_methods(
        constructor,
        &[
            ("freeze", 1, |vm, call| set_integrity_level(vm, call.argument(0), Level::Frozen)),
            ("isExtensible", 1, |vm, call| {
                call.argument(0).as_object().map_or(Ok(false), |object| vm.is_extensible(object)).map(Value::Bool)
            }),
            ("isFrozen", 1, |vm, call| test_integrity_level(vm, call.argument(0), Level::Frozen).map(Value::Bool)),
            ("isSealed", 1, |vm, call| test_integrity_level(vm, call.argument(0), Level::Sealed).map(Value::Bool)),
            ("preventExtensions", 1, |vm, call| prevent_extensions(vm, call.argument(0))),
            ("seal", 1, |vm, call| set_integrity_level(vm, call.argument(0), Level::Sealed)),
        ],
    );
}

fn prevent_extensions(vm: &mut Vm, value: Value) -> JsResult {
    match value {
        Value::Object(object) if !vm.prevent_extensions(object)? => {
            Err(vm.type_error("'preventExtensions' on proxy: trap returned falsish"))
        }
        _ => Ok(value),
    }
}

fn set_integrity_level(vm: &mut Vm, value: Value, level: Level) -> JsResult {
    let Value::Object(object) = prevent_extensions(vm, value)? else { return Ok(value) };
    for key in vm.own_keys(object)? {
        let mut descriptor = Descriptor { configurable: Some(false), ..Descriptor::default() };
        if level == Level::Frozen {
            let Some(property) = vm.get_own_property(object, key)? else { continue };
            descriptor.writable = matches!(property.content, Content::Data(_)).then_some(false);
        }
        vm.define_property_or_throw(object, key, descriptor)?;
    }
    Ok(value)
}

fn test_integrity_level(vm: &mut Vm, value: Value, level: Level) -> JsResult<bool> {
    let Value::Object(object) = value else { return Ok(true) };
    if vm.is_extensible(object)? {
        return Ok(false);
    }
    for key in vm.own_keys(object)? {
        if let Some(property) = vm.get_own_property(object, key)?
            && (property.attributes.configurable || (level == Level::Frozen && property.attributes.writable))
        {
            return Ok(false);
        }
    }
    Ok(true)
}
