//! `Object.prototype`, with its legacy accessor methods.
//!
//! <https://tc39.es/ecma262/#sec-properties-of-the-object-prototype-object>

use super::{get_prototype_of, has_own_property, set_prototype_or_throw};
use crate::object::Kind;
use crate::realm::intrinsics::OBJECT_PROTOTYPE;
use crate::realm::names;
use crate::{Call, Descriptor, JsResult, JsString, Ref, Value, Vm};

/// Picks the getter or the setter of a descriptor.
type Half = fn(&mut Descriptor) -> &mut Option<Option<Ref>>;

pub(super) fn install(vm: &mut Vm) {
    vm.define_methods(
        OBJECT_PROTOTYPE,
        &[
            ("__defineGetter__", 2, |vm, call| define_accessor(vm, call, |descriptor| &mut descriptor.get)),
            ("__defineSetter__", 2, |vm, call| define_accessor(vm, call, |descriptor| &mut descriptor.set)),
            ("__lookupGetter__", 1, |vm, call| look_up_accessor(vm, call, |descriptor| &mut descriptor.get)),
            ("__lookupSetter__", 1, |vm, call| look_up_accessor(vm, call, |descriptor| &mut descriptor.set)),
            ("hasOwnProperty", 1, |vm, call| {
                let (key, object) = (vm.to_key(call.argument(0))?, vm.to_object(call.this)?);
                has_own_property(vm, object, key)
            }),
            ("isPrototypeOf", 1, is_prototype_of),
            ("propertyIsEnumerable", 1, |vm, call| {
                let (key, object) = (vm.to_key(call.argument(0))?, vm.to_object(call.this)?);
                vm.is_enumerable(object, key).map(Value::Bool)
            }),
            ("toLocaleString", 0, |vm, call| vm.invoke(call.this, names::TO_STRING, &[])),
            ("toString", 0, |vm, call| object_to_string(vm, call.this)),
            ("valueOf", 0, |vm, call| vm.to_object(call.this).map(Value::Object)),
        ],
    );
    vm.define_accessor(OBJECT_PROTOTYPE, "__proto__", |vm, call| get_prototype_of(vm, call.this), Some(set_proto), &[]);
}

fn set_proto(vm: &mut Vm, call: &Call) -> JsResult {
    match (call.this, call.argument(0)) {
        (Value::Undefined | Value::Null, _) => {
            return Err(vm.type_error("set Object.prototype.__proto__ called on null or undefined"));
        }
        (Value::Object(object), prototype @ (Value::Object(_) | Value::Null)) => {
            set_prototype_or_throw(vm, object, prototype.as_object())?;
        }
        _ => {}
    }
    Ok(Value::Undefined)
}

fn is_prototype_of(vm: &mut Vm, call: &Call) -> JsResult {
    let Value::Object(mut link) = call.argument(0) else { return Ok(false.into()) };
    let object = vm.to_object(call.this)?;
    while let Some(next) = vm.get_prototype_of(link)? {
        if next == object {
            return Ok(true.into());
        }
        vm.spend(1)?;
        link = next;
    }
    Ok(false.into())
}

/// %Object.prototype.toString%.
pub(in super::super) fn object_to_string(vm: &mut Vm, value: Value) -> JsResult {
    let tag = match value {
        Value::Undefined => "Undefined".into(),
        Value::Null => "Null".into(),
        _ => {
            let object = vm.to_object(value)?;
            let builtin_tag = builtin_tag(vm, object)?;
            match vm.get(object, names::SYMBOL_TO_STRING_TAG)? {
                Value::String(tag) => vm.text(tag).clone(),
                _ => builtin_tag.into(),
            }
        }
    };
    Ok(vm.string(JsString::from("[object ").concat(&tag).concat(&"]".into())))
}

fn builtin_tag(vm: &mut Vm, object: Ref) -> JsResult<&'static str> {
    if vm.is_array(object.into())? {
        return Ok("Array");
    }
    Ok(match vm.object(object).kind {
        _ if vm.is_callable(object.into()) => "Function",
        Kind::Arguments(_) => "Arguments",
        Kind::Error(_) => "Error",
        Kind::Primitive(Value::Bool(_)) => "Boolean",
        Kind::Primitive(Value::Number(_) | Value::Id(_) | Value::Abstract(..) | Value::Symbolic(_)) => "Number",
        Kind::Primitive(Value::String(_)) => "String",
        Kind::Record("Date", _) => "Date",
        Kind::RegExp(_) => "RegExp",
        _ => "Object",
    })
}

fn define_accessor(vm: &mut Vm, call: &Call, half: Half) -> JsResult {
    let object = vm.to_object(call.this)?;
    let mut descriptor = Descriptor { enumerable: Some(true), configurable: Some(true), ..Descriptor::default() };
    *half(&mut descriptor) = Some(vm.callable(call.argument(1))?.as_object());
    let key = vm.to_key(call.argument(0))?;
    vm.define_property_or_throw(object, key, descriptor)?;
    Ok(Value::Undefined)
}

fn look_up_accessor(vm: &mut Vm, call: &Call, half: Half) -> JsResult {
    let mut link = Some(vm.to_object(call.this)?);
    let key = vm.to_key(call.argument(0))?;
    while let Some(holder) = link {
        if let Some(property) = vm.get_own_property(holder, key)? {
            return Ok(half(&mut property.into()).flatten().map_or(Value::Undefined, Value::Object));
        }
        vm.spend(1)?;
        link = vm.get_prototype_of(holder)?;
    }
    Ok(Value::Undefined)
}
