//! `Symbol`. The global registry is an object that no program can reach, with a property for each symbol.
//!
//! <https://tc39.es/ecma262/#sec-symbol-objects>

use super::method_name;
use crate::object::{Content, Kind};
use crate::realm::intrinsics::{SYMBOL_PROTOTYPE, SYMBOL_REGISTRY};
use crate::realm::names;
use crate::{Attributes, Call, JsResult, JsString, Ref, Value, Vm};

pub(super) fn install(vm: &mut Vm) {
    let constructor = vm.define_class("Symbol", 0, construct, SYMBOL_PROTOTYPE);
    vm.define_methods(constructor, &[("for", 1, symbol_for), ("keyFor", 1, key_for)]);
    for &(name, key) in names::SYMBOLS {
        let symbol = vm.key_value(key);
        vm.put(constructor, name, symbol, Attributes::CONSTANT);
    }

    vm.define_methods(SYMBOL_PROTOTYPE, &[("toString", 0, to_string), ("valueOf", 0, value_of)]);
    vm.define_accessor(SYMBOL_PROTOTYPE, "description", description, None, &[]);
    vm.define_tag(SYMBOL_PROTOTYPE, "Symbol");
    let to_primitive = vm.define_method(SYMBOL_PROTOTYPE, names::SYMBOL_TO_PRIMITIVE, 1, value_of);
    vm.put(SYMBOL_PROTOTYPE, names::SYMBOL_TO_PRIMITIVE, to_primitive, Attributes::READ_ONLY);
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    if call.new_target.is_some() {
        return Err(vm.type_error("Symbol is not a constructor"));
    }
    let description = match call.argument(0) {
        Value::Undefined => None,
        description => Some(vm.to_string(description)?),
    };
    Ok(Value::Symbol(vm.new_symbol(description)))
}

fn registered(vm: &mut Vm, name: &JsString) -> Option<Value> {
    let key = vm.key(name);
    match vm.object(SYMBOL_REGISTRY).properties.get(key)?.content {
        Content::Data(symbol) => Some(symbol),
        Content::Accessor { .. } => None,
    }
}

/// KeyForSymbol.
pub(super) fn key_for_symbol(vm: &mut Vm, symbol: Ref) -> Option<JsString> {
    vm.description(symbol).cloned().filter(|name| registered(vm, name) == Some(Value::Symbol(symbol)))
}

fn symbol_for(vm: &mut Vm, call: &Call) -> JsResult {
    let name = vm.to_string(call.argument(0))?;
    Ok(registered(vm, &name).unwrap_or_else(|| {
        let symbol = Value::Symbol(vm.new_symbol(Some(name.clone())));
        vm.put(SYMBOL_REGISTRY, &name, symbol, Attributes::CONSTANT);
        symbol
    }))
}

fn key_for(vm: &mut Vm, call: &Call) -> JsResult {
    match call.argument(0) {
        Value::Symbol(symbol) => Ok(key_for_symbol(vm, symbol).map_or(Value::Undefined, |name| vm.string(name))),
        other => Err(vm.type_error(format!("{} is not a symbol", vm.describe(other)))),
    }
}

fn this_symbol_value(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    match (call.this, vm.kind_of(call.this)) {
        (Value::Symbol(symbol), _) | (_, Some(&Kind::Primitive(Value::Symbol(symbol)))) => Ok(symbol),
        _ => Err(vm.type_error(format!("Symbol.prototype.{} requires that 'this' be a Symbol", method_name(vm, call)))),
    }
}

fn value_of(vm: &mut Vm, call: &Call) -> JsResult {
    this_symbol_value(vm, call).map(Value::Symbol)
}

fn description(vm: &mut Vm, call: &Call) -> JsResult {
    let symbol = this_symbol_value(vm, call)?;
    Ok(vm.description(symbol).cloned().map_or(Value::Undefined, |text| vm.string(text)))
}

fn to_string(vm: &mut Vm, call: &Call) -> JsResult {
    let symbol = this_symbol_value(vm, call)?;
    let description = vm.description(symbol).cloned().unwrap_or_else(|| "".into());
    Ok(vm.string(JsString::from("Symbol(").concat(&description).concat(&")".into())))
}
