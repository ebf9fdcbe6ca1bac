//! The `Object` constructor and its functions.
//!
//! <https://tc39.es/ecma262/#sec-object-objects>

mod integrity;
mod prototype;

pub(super) use prototype::object_to_string;

use super::keyed::{for_each_entry, group_by};
use super::require_object;
use crate::object::{CursorYields, Kind};
use crate::realm::intrinsics::OBJECT_PROTOTYPE;
use crate::{Attributes, Call, JsResult, Key, Ref, Value, Vm};

pub(super) fn install(vm: &mut Vm) {
    let constructor = vm.define_class("Object", 1, construct, OBJECT_PROTOTYPE);
    vm.define_methods(
        constructor,
        &[
            ("assign", 2, assign),
            ("create", 2, create),
            ("defineProperties", 2, |vm, call| {
                let object = require_object(vm, call, "Object", call.argument(0))?;
                define_properties(vm, object, call.argument(1))
            }),
            ("defineProperty", 3, define_property),
            ("entries", 1, |vm, call| enumerable_own_properties(vm, call, CursorYields::Entries)),
            ("fromEntries", 1, from_entries),
            ("getOwnPropertyDescriptor", 2, |vm, call| {
                let (object, key) = (vm.to_object(call.argument(0))?, vm.to_key(call.argument(1))?);
                vm.own_property_descriptor(object, key)
            }),
            ("getOwnPropertyDescriptors", 1, get_own_property_descriptors),
            ("getOwnPropertyNames", 1, |vm, call| {
                let object = vm.to_object(call.argument(0))?;
                key_array(vm, object, Key::is_string)
            }),
            ("getOwnPropertySymbols", 1, |vm, call| {
                let object = vm.to_object(call.argument(0))?;
                key_array(vm, object, |key| !key.is_string())
            }),
            ("getPrototypeOf", 1, |vm, call| get_prototype_of(vm, call.argument(0))),
            ("groupBy", 2, group),
            ("hasOwn", 2, |vm, call| {
                let (object, key) = (vm.to_object(call.argument(0))?, vm.to_key(call.argument(1))?);
                has_own_property(vm, object, key)
            }),
            ("is", 2, |vm, call| Ok(vm.same_value(call.argument(0), call.argument(1)).into())),
            ("keys", 1, |vm, call| enumerable_own_properties(vm, call, CursorYields::Keys)),
            ("setPrototypeOf", 2, set_prototype_of),
            ("values", 1, |vm, call| enumerable_own_properties(vm, call, CursorYields::Values)),
        ],
    );
    integrity::install(vm, constructor);
    prototype::install(vm);
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let subclass = call.new_target.filter(|&new_target| new_target != call.callee);
    if subclass.is_none() && !call.argument(0).is_nullish() {
        return vm.to_object(call.argument(0)).map(Value::Object);
    }
    let prototype = vm.prototype_from_constructor(subclass, OBJECT_PROTOTYPE)?;
    Ok(vm.object_create(Some(prototype)).into())
}

fn assign(vm: &mut Vm, call: &Call) -> JsResult {
    let target = vm.to_object(call.argument(0))?;
    for &source in call.rest(1).iter().filter(|source| !source.is_nullish()) {
        let source = vm.to_object(source)?;
        for key in vm.listed_keys(source)? {
            if vm.is_enumerable(source, key)? && !vm.copy_missing(source, key, target)? {
                let value = vm.get(source, key)?;
                vm.set(target, key, value)?;
            }
        }
    }
    Ok(target.into())
}

pub(super) fn prototype_argument(vm: &mut Vm, value: Value) -> JsResult<Option<Ref>> {
    match value {
        Value::Object(_) | Value::Null => Ok(value.as_object()),
        _ => Err(vm.type_error(format!("Object prototype may only be an Object or null: {}", vm.describe(value)))),
    }
}

fn create(vm: &mut Vm, call: &Call) -> JsResult {
    let prototype = prototype_argument(vm, call.argument(0))?;
    let object = vm.object_create(prototype);
    match call.argument(1) {
        Value::Undefined => Ok(object.into()),
        properties => define_properties(vm, object, properties),
    }
}

/// ObjectDefineProperties. It reads every descriptor before it applies the first.
fn define_properties(vm: &mut Vm, object: Ref, properties: Value) -> JsResult {
    let properties = vm.to_object(properties)?;
    let mut descriptors = Vec::new();
    for key in vm.own_keys(properties)? {
        if vm.is_enumerable(properties, key)? {
            let fields = vm.get(properties, key)?;
            descriptors.push((key, vm.to_property_descriptor(fields)?));
        }
    }
    for (key, descriptor) in descriptors {
        vm.define_property_or_throw(object, key, descriptor)?;
    }
    Ok(object.into())
}

fn define_property(vm: &mut Vm, call: &Call) -> JsResult {
    let object = require_object(vm, call, "Object", call.argument(0))?;
    let key = vm.to_key(call.argument(1))?;
    let descriptor = vm.to_property_descriptor(call.argument(2))?;
    vm.define_property_or_throw(object, key, descriptor)?;
    Ok(object.into())
}

fn enumerable_own_properties(vm: &mut Vm, call: &Call, yields: CursorYields) -> JsResult {
    let object = vm.to_object(call.argument(0))?;
    let mut results = Vec::new();
    for key in vm.listed_keys(object)? {
        if key.is_string() && vm.is_enumerable(object, key)? {
            results.push(match yields {
                CursorYields::Keys => vm.key_value(key),
                CursorYields::Values => vm.get(object, key)?,
                CursorYields::Entries => {
                    let entry = vec![vm.key_value(key), vm.get(object, key)?];
                    vm.new_array(entry).into()
                }
            });
        }
    }
    Ok(vm.new_array(results).into())
}

fn from_entries(vm: &mut Vm, call: &Call) -> JsResult {
    let object = vm.new_object();
    for_each_entry(vm, call.argument(0), |vm, key, value| {
        let key = vm.to_key(key)?;
        vm.create_data_property(object, key, value)
    })?;
    Ok(object.into())
}

fn get_own_property_descriptors(vm: &mut Vm, call: &Call) -> JsResult {
    let object = vm.to_object(call.argument(0))?;
    let descriptors = vm.new_object();
    for key in vm.listed_keys(object)? {
        let descriptor = vm.own_property_descriptor(object, key)?;
        if !descriptor.is_undefined() {
            vm.create_data_property(descriptors, key, descriptor)?;
        }
    }
    Ok(descriptors.into())
}

/// An array of the own keys that are `wanted`.
pub(super) fn key_array(vm: &mut Vm, object: Ref, wanted: fn(Key) -> bool) -> JsResult {
    let keys = vm.listed_keys(object)?.into_iter().filter(|&key| wanted(key)).map(|key| vm.key_value(key)).collect();
    Ok(vm.new_array(keys).into())
}

fn group(vm: &mut Vm, call: &Call) -> JsResult {
    let groups = group_by(vm, call, |vm, key| vm.to_key(key).map(|key| vm.key_value(key)))?;
    let object = vm.object_create(None);
    for (key, members) in vm.collection(groups).entries().collect::<Vec<_>>() {
        let key = vm.to_key(key)?;
        vm.put(object, key, members, Attributes::PLAIN);
    }
    Ok(object.into())
}

fn has_own_property(vm: &mut Vm, object: Ref, key: Key) -> JsResult {
    Ok(vm.listed_property(object, key)?.is_some().into())
}

fn get_prototype_of(vm: &mut Vm, value: Value) -> JsResult {
    let object = vm.to_object(value)?;
    Ok(vm.get_prototype_of(object)?.map_or(Value::Null, Value::Object))
}

fn set_prototype_of(vm: &mut Vm, call: &Call) -> JsResult {
    let target = call.argument(0);
    if target.is_nullish() {
        return Err(vm.type_error("Object.setPrototypeOf called on null or undefined"));
    }
    let prototype = prototype_argument(vm, call.argument(1))?;
    if let Value::Object(object) = target {
        set_prototype_or_throw(vm, object, prototype)?;
    }
    Ok(target)
}

fn set_prototype_or_throw(vm: &mut Vm, object: Ref, prototype: Option<Ref>) -> JsResult<()> {
    if vm.set_prototype_of(object, prototype)? {
        return Ok(());
    }
    let content = vm.object(object);
    Err(vm.type_error(match content.kind {
        Kind::Proxy(_) => "'setPrototypeOf' on proxy: trap returned falsish".into(),
        _ if !content.extensible => format!("{} is not extensible", vm.describe(object.into())),
        _ if object == OBJECT_PROTOTYPE => {
            "Immutable prototype object 'Object.prototype' cannot have their prototype set".into()
        }
        _ => String::from("Cyclic __proto__ value"),
    }))
}
