//! The internal methods of a proxy: each calls a trap, and then checks the answer against the target.
//!
//! <https://tc39.es/ecma262/#sec-proxy-object-internal-methods-and-internal-slots>

use std::fmt::Display;

use rustc_hash::FxHashSet;

use super::{Content, Descriptor, Property, Proxy};
use crate::{Abrupt, JsResult, Key, Ref, Value, Vm};

/// A handler's method for one operation.
#[derive(Clone, Copy)]
struct Trap {
    name: &'static str,
    function: Value,
    handler: Ref,
    target: Ref,
}

impl Trap {
    /// Every trap takes the target first.
    fn call(self, vm: &mut Vm, arguments: &[Value]) -> JsResult {
        vm.call(self.function, self.handler.into(), &[&[self.target.into()], arguments].concat())
    }

    fn call_with_key(self, vm: &mut Vm, key: Key, arguments: &[Value]) -> JsResult {
        let key = vm.key_value(key);
        self.call(vm, &[&[key], arguments].concat())
    }

    fn violation(self, vm: &mut Vm, message: impl Display) -> Abrupt {
        vm.type_error(format!("'{}' on proxy: {message}", self.name))
    }

    /// The trap's `answer` about a property cannot be true, because of `reason`.
    fn contradiction(self, vm: &mut Vm, answer: &str, key: Key, reason: &str) -> Abrupt {
        let message = format!("trap returned {answer} for property '{}' {reason}", vm.key_text(key));
        self.violation(vm, message)
    }

    /// Checks an `answer` which says that the target has no such property.
    fn confirm_absent(self, vm: &mut Vm, answer: &str, key: Key) -> JsResult<()> {
        let reason = match vm.get_own_property(self.target, key)? {
            Some(property) if !property.attributes.configurable => "which is non-configurable in the proxy target",
            Some(_) if !vm.is_extensible(self.target)? => "which exists in the non-extensible proxy target",
            _ => return Ok(()),
        };
        Err(self.contradiction(vm, answer, key, reason))
    }

    /// Checks an `answer` which says that the target's property, now `actual`, fits `claimed`.
    fn confirm_descriptor(
        self,
        vm: &mut Vm,
        answer: &str,
        key: Key,
        claimed: Descriptor,
        actual: Actual,
    ) -> JsResult<()> {
        let is_permanent = claimed.configurable == Some(false);
        let reason = match actual.property.map(|property| property.attributes) {
            _ if vm.validate_descriptor(actual.extensible, claimed, actual.property).is_none() => {
                "that is incompatible with the proxy target"
            }
            attributes if is_permanent && attributes.is_none_or(|attributes| attributes.configurable) => {
                "which is either non-existent or configurable in the proxy target"
            }
            Some(attributes) if !attributes.configurable && attributes.writable && claimed.writable == Some(false) => {
                "which is non-configurable and writable in the proxy target"
            }
            _ => return Ok(()),
        };
        Err(self.contradiction(vm, answer, key, reason))
    }

    fn actual(self, vm: &mut Vm, key: Key) -> JsResult<Actual> {
        Ok(Actual { property: vm.get_own_property(self.target, key)?, extensible: vm.is_extensible(self.target)? })
    }

    /// The content of the target's property, if that can never change.
    fn fixed_content(self, vm: &mut Vm, key: Key) -> JsResult<Option<Content>> {
        let property = vm.get_own_property(self.target, key)?;
        let is_fixed = |property: &Property| !property.attributes.configurable && !property.attributes.writable;
        Ok(property.filter(is_fixed).map(|property| property.content))
    }
}

/// What the target says about a key.
#[derive(Clone, Copy)]
struct Actual {
    property: Option<Property>,
    extensible: bool,
}

impl Vm {
    /// Runs `trapped` if the handler has this trap, and otherwise `forward` on the target. A target or a handler may
    /// be a proxy too, to any depth.
    fn intercept<T>(
        &mut self,
        proxy: Proxy,
        name: &'static str,
        forward: impl FnOnce(&mut Vm, Ref) -> JsResult<T>,
        trapped: impl FnOnce(&mut Vm, Trap) -> JsResult<T>,
    ) -> JsResult<T> {
        if proxy.is_stand_in() {
            return Err(self.refuse_stand_in(proxy));
        }
        let Some(handler) = proxy.handler else {
            return Err(self.type_error(format!("Cannot perform '{name}' on a proxy that has been revoked")));
        };
        self.nested(|vm| match vm.get_method(handler, name)? {
            Some(function) => trapped(vm, Trap { name, function, handler, target: proxy.target }),
            None => forward(vm, proxy.target),
        })
    }

    pub(crate) fn proxy_get_prototype_of(&mut self, proxy: Proxy) -> JsResult<Option<Ref>> {
        self.intercept(proxy, "getPrototypeOf", Vm::get_prototype_of, |vm, trap| {
            let prototype = match trap.call(vm, &[])? {
                answer @ (Value::Object(_) | Value::Null) => answer.as_object(),
                _ => return Err(trap.violation(vm, "trap returned neither object nor null")),
            };
            if !vm.is_extensible(trap.target)? && vm.get_prototype_of(trap.target)? != prototype {
                let message = "proxy target is non-extensible but the trap did not return its actual prototype";
                return Err(trap.violation(vm, message));
            }
            Ok(prototype)
        })
    }

    pub(crate) fn proxy_set_prototype_of(&mut self, proxy: Proxy, prototype: Option<Ref>) -> JsResult<bool> {
        let forward = |vm: &mut Vm, target| vm.set_prototype_of(target, prototype);
        self.intercept(proxy, "setPrototypeOf", forward, |vm, trap| {
            let answer = trap.call(vm, &[prototype.map_or(Value::Null, Value::Object)])?;
            let is_set = vm.to_boolean(answer);
            if is_set && !vm.is_extensible(trap.target)? && vm.get_prototype_of(trap.target)? != prototype {
                let message = "trap returned truish for setting a new prototype on the non-extensible proxy target";
                return Err(trap.violation(vm, message));
            }
            Ok(is_set)
        })
    }

    pub(crate) fn proxy_is_extensible(&mut self, proxy: Proxy) -> JsResult<bool> {
        self.intercept(proxy, "isExtensible", Vm::is_extensible, |vm, trap| {
            let answer = trap.call(vm, &[])?;
            let actual = vm.is_extensible(trap.target)?;
            if vm.to_boolean(answer) != actual {
                let message =
                    format!("trap result does not reflect extensibility of proxy target (which is '{actual}')");
                return Err(trap.violation(vm, message));
            }
            Ok(actual)
        })
    }

    pub(crate) fn proxy_prevent_extensions(&mut self, proxy: Proxy) -> JsResult<bool> {
        self.intercept(proxy, "preventExtensions", Vm::prevent_extensions, |vm, trap| {
            let answer = trap.call(vm, &[])?;
            let is_prevented = vm.to_boolean(answer);
            if is_prevented && vm.is_extensible(trap.target)? {
                return Err(trap.violation(vm, "trap returned truish but the proxy target is extensible"));
            }
            Ok(is_prevented)
        })
    }

    pub(crate) fn proxy_get_own_property(&mut self, proxy: Proxy, key: Key) -> JsResult<Option<Property>> {
        let forward = |vm: &mut Vm, target| vm.get_own_property(target, key);
        self.intercept(proxy, "getOwnPropertyDescriptor", forward, |vm, trap| {
            let answer = match trap.call_with_key(vm, key, &[])? {
                Value::Undefined => return trap.confirm_absent(vm, "undefined", key).map(|()| None),
                answer @ Value::Object(_) => answer,
                _ => return Err(trap.contradiction(vm, "a primitive", key, "instead of an object or undefined")),
            };
            let actual = trap.actual(vm, key)?;
            let descriptor = vm.to_property_descriptor(answer)?;
            // CompletePropertyDescriptor is what defining a new property does.
            let property = vm.validate_descriptor(true, descriptor, None);
            let complete = property.map_or(descriptor, Descriptor::from);
            trap.confirm_descriptor(vm, "a descriptor", key, complete, actual).map(|()| property)
        })
    }

    pub(crate) fn proxy_define_own_property(
        &mut self,
        proxy: Proxy,
        key: Key,
        descriptor: Descriptor,
    ) -> JsResult<bool> {
        let forward = |vm: &mut Vm, target| vm.define_own_property(target, key, descriptor);
        self.intercept(proxy, "defineProperty", forward, |vm, trap| {
            let fields = vm.from_property_descriptor(descriptor);
            let answer = trap.call_with_key(vm, key, &[fields])?;
            if !vm.to_boolean(answer) {
                return Ok(false);
            }
            let actual = trap.actual(vm, key)?;
            trap.confirm_descriptor(vm, "truish", key, descriptor, actual).map(|()| true)
        })
    }

    pub(crate) fn proxy_has(&mut self, proxy: Proxy, key: Key) -> JsResult<bool> {
        let forward = |vm: &mut Vm, target| vm.has_property(target, key);
        self.intercept(proxy, "has", forward, |vm, trap| {
            let answer = trap.call_with_key(vm, key, &[])?;
            if vm.to_boolean(answer) { Ok(true) } else { trap.confirm_absent(vm, "falsish", key).map(|()| false) }
        })
    }

    pub(crate) fn proxy_get(&mut self, proxy: Proxy, key: Key, receiver: Value) -> JsResult {
        if proxy.is_stand_in() {
            return self.member_of_stand_in(proxy, key, receiver);
        }
        let forward = |vm: &mut Vm, target| vm.get_with_receiver(target, key, receiver);
        self.intercept(proxy, "get", forward, |vm, trap| {
            let value = trap.call_with_key(vm, key, &[receiver])?;
            let reason = match trap.fixed_content(vm, key)? {
                Some(Content::Data(actual)) if !vm.same_value(value, actual) => READ_ONLY,
                Some(Content::Accessor { get: None, .. }) if !value.is_undefined() => {
                    "which is a non-configurable accessor without a getter in the proxy target"
                }
                _ => return Ok(value),
            };
            Err(trap.contradiction(vm, &format!("'{}'", vm.describe(value)), key, reason))
        })
    }

    pub(crate) fn proxy_set(&mut self, proxy: Proxy, key: Key, value: Value, receiver: Value) -> JsResult<bool> {
        if proxy.is_stand_in() {
            return self.set_through_stand_in(proxy, key, value, receiver);
        }
        let forward = |vm: &mut Vm, target| vm.set_with_receiver(target, key, value, receiver);
        self.intercept(proxy, "set", forward, |vm, trap| {
            let answer = trap.call_with_key(vm, key, &[value, receiver])?;
            if !vm.to_boolean(answer) {
                return Ok(false);
            }
            let reason = match trap.fixed_content(vm, key)? {
                Some(Content::Data(actual)) if !vm.same_value(value, actual) => READ_ONLY,
                Some(Content::Accessor { set: None, .. }) => {
                    "which is a non-configurable accessor without a setter in the proxy target"
                }
                _ => return Ok(true),
            };
            Err(trap.contradiction(vm, "truish", key, reason))
        })
    }

    pub(crate) fn proxy_delete(&mut self, proxy: Proxy, key: Key) -> JsResult<bool> {
        let forward = |vm: &mut Vm, target| vm.delete(target, key);
        self.intercept(proxy, "deleteProperty", forward, |vm, trap| {
            let answer = trap.call_with_key(vm, key, &[])?;
            if vm.to_boolean(answer) { trap.confirm_absent(vm, "truish", key).map(|()| true) } else { Ok(false) }
        })
    }

    pub(crate) fn proxy_own_keys(&mut self, proxy: Proxy) -> JsResult<Vec<Key>> {
        self.intercept(proxy, "ownKeys", Vm::own_keys, |vm, trap| {
            let answer = trap.call(vm, &[])?;
            let keys = vm.keys_from_array_like(answer)?;
            let mut unmatched = FxHashSet::default();
            if let Some(&key) = keys.iter().find(|&&key| !unmatched.insert(key)) {
                return Err(trap.violation(vm, format!("trap returned duplicate entries: '{}'", vm.key_text(key))));
            }
            let extensible = vm.is_extensible(trap.target)?;
            let mut missing = None;
            for key in vm.own_keys(trap.target)? {
                let property = vm.get_own_property(trap.target, key)?;
                let is_required = !extensible || property.is_some_and(|property| !property.attributes.configurable);
                if !unmatched.remove(&key) && is_required {
                    missing = missing.or(Some(key));
                }
            }
            if let Some(key) = missing {
                return Err(trap.violation(vm, format!("trap result did not include '{}'", vm.key_text(key))));
            }
            if !extensible && !unmatched.is_empty() {
                return Err(trap.violation(vm, "trap returned extra keys but proxy target is non-extensible"));
            }
            Ok(keys)
        })
    }

    /// CreateListFromArrayLike, for property keys.
    fn keys_from_array_like(&mut self, list: Value) -> JsResult<Vec<Key>> {
        let Value::Object(list) = list else {
            return Err(self.type_error("CreateListFromArrayLike called on non-object"));
        };
        let length = self.length_of_array_like(list)?;
        let key = |index| match self.spend(1).and_then(|()| self.get(list, index))? {
            key @ (Value::String(_) | Value::Symbol(_)) => self.to_key(key),
            other => Err(self.type_error(format!("{} is not a valid property name", self.describe(other)))),
        };
        (0..length).map(key).collect()
    }

    pub(crate) fn proxy_call(&mut self, proxy: Proxy, this: Value, arguments: &[Value]) -> JsResult {
        let forward = |vm: &mut Vm, target: Ref| vm.call(target.into(), this, arguments);
        self.intercept(proxy, "apply", forward, |vm, trap| {
            let arguments = vm.new_array(arguments.to_vec());
            trap.call(vm, &[this, arguments.into()])
        })
    }

    pub(crate) fn proxy_construct(&mut self, proxy: Proxy, arguments: &[Value], new_target: Ref) -> JsResult<Ref> {
        let forward = |vm: &mut Vm, target| vm.construct(target, arguments, new_target);
        self.intercept(proxy, "construct", forward, |vm, trap| {
            let arguments = vm.new_array(arguments.to_vec());
            let answer = trap.call(vm, &[arguments.into(), new_target.into()])?;
            answer.as_object().ok_or_else(|| vm.type_error("proxy [[Construct]] must return an object"))
        })
    }
}

const READ_ONLY: &str = "which is read-only and non-configurable in the proxy target, with a different value";
