//! The `Proxy` constructor.
//!
//! <https://tc39.es/ecma262/#sec-proxy-objects>

use crate::object::{Kind, Object, Proxy};
use crate::realm::intrinsics::GLOBAL;
use crate::{Attributes, Call, JsResult, Value, Vm};

pub(super) fn install(vm: &mut Vm) {
    let constructor = vm.new_constructor("Proxy", 2, |vm, call| match call.new_target {
        Some(_) => proxy_create(vm, call),
        None => Err(vm.type_error("Constructor Proxy requires 'new'")),
    });
    vm.define_method(constructor, "revocable", 2, revocable);
    vm.put(GLOBAL, "Proxy", constructor, Attributes::HIDDEN);
}

fn proxy_create(vm: &mut Vm, call: &Call) -> JsResult {
    let (Value::Object(target), Value::Object(handler)) = (call.argument(0), call.argument(1)) else {
        return Err(vm.type_error("Cannot create proxy with a non-object as target or handler"));
    };
    let (is_callable, is_constructor) = (vm.is_callable(target.into()), vm.is_constructor(target.into()));
    let proxy = Proxy { target, handler: Some(handler), is_callable, is_constructor };
    Ok(vm.allocate(Object::new(None, Kind::Proxy(proxy))).into())
}

fn revocable(vm: &mut Vm, call: &Call) -> JsResult {
    let proxy = proxy_create(vm, call)?;
    let revoke = vm.new_function("", 0, revoke, &[proxy]);
    let result = vm.new_object();
    vm.put(result, "proxy", proxy, Attributes::PLAIN);
    vm.put(result, "revoke", revoke, Attributes::PLAIN);
    Ok(result.into())
}

fn revoke(vm: &mut Vm, call: &Call) -> JsResult {
    if let [Value::Object(object)] = vm.captured(call)
        && let Kind::Proxy(proxy) = &mut vm.object_mut(object).kind
    {
        proxy.handler = None;
    }
    Ok(Value::Undefined)
}
