//! Stand-ins for missing functions and objects. A program may keep one, pass it on, bind it and extend it, as libraries
//! do while they load. All else that it does with one refuses the program, by the member's name.
//!
//! A stand-in is a proxy with a handler that no program can reach, so no operation on objects can overlook it.

use super::gaps::{Gap, Nature};
use super::intrinsics::{OBJECT_PROTOTYPE, STAND_INS};
use super::names;
use crate::object::{Kind, Object, Proxy};
use crate::{Abrupt, Attributes, Descriptor, JsResult, Key, Value, Vm};

/// The class of a stand-in's target. Its slots are the full name, and the member's own.
const CLASS: &str = "StandIn";

impl Proxy {
    pub(crate) fn is_stand_in(self) -> bool {
        self.handler == Some(STAND_INS)
    }
}

impl Vm {
    pub(super) fn stand_in_for(&mut self, gap: &Gap) -> JsResult {
        if !gap.has_stand_in() {
            return Err(self.unsupported(format!("`{}`", gap.name)));
        }
        Ok(self.stand_in(&gap.name, &gap.member, gap.nature == Nature::Function))
    }

    /// There is one for each name, so that it is equal to itself.
    fn stand_in(&mut self, name: &str, member: &str, is_callable: bool) -> Value {
        self.assume(
            "Some functions or objects that are not modelled were read, and taken to exist as in Chromium or Node 26. \
            None was used.",
        );
        let key = self.key(name);
        if let Some(known) = self.peek_property(STAND_INS, key) {
            return known;
        }
        let slots = [self.string(name), self.string(member)];
        let target = self.new_record(OBJECT_PROTOTYPE, CLASS, &slots);
        let proxy = Proxy { target, handler: Some(STAND_INS), is_callable, is_constructor: is_callable };
        let stand_in = self.allocate(Object::new(None, Kind::Proxy(proxy)));
        self.put(STAND_INS, key, stand_in, Attributes::PLAIN);
        stand_in.into()
    }

    pub(crate) fn refuse_stand_in(&self, stand_in: Proxy) -> Abrupt {
        self.unsupported(format!("`{}`", self.describe(self.slot(stand_in.target, 0))))
    }

    /// The few members that are known without the real thing.
    pub(crate) fn member_of_stand_in(&mut self, stand_in: Proxy, key: Key, receiver: Value) -> JsResult {
        let [name, member] = [0, 1].map(|slot| self.describe(self.slot(stand_in.target, slot)));
        let is_class = stand_in.is_callable && member.starts_with(char::is_uppercase);
        let wanted = if key.is_string() { self.key_text(key) } else { String::new() };
        let is_promisified = |symbol| self.description(symbol).is_some_and(|it| *it == "nodejs.util.promisify.custom");
        // Such as `WebAssembly`.
        let is_namespace = !stand_in.is_callable && name == member && name.starts_with(char::is_uppercase);
        match wanted.as_str() {
            _ if stand_in.is_callable && matches!(key, Key::Symbol(symbol) if is_promisified(symbol)) => Ok(receiver),
            "then" | "__esModule" => Ok(Value::Undefined),
            _ if is_class && key == names::SYMBOL_TO_STRING_TAG => Ok(Value::Undefined),
            _ if is_namespace && key == names::SYMBOL_TO_STRING_TAG => Ok(self.slot(stand_in.target, 1)),
            "constructor" if is_namespace => self.get(OBJECT_PROTOTYPE, key),
            "name" if stand_in.is_callable => Ok(self.slot(stand_in.target, 1)),
            "prototype" if is_class => Ok(self.stand_in(&format!("{name}.prototype"), &wanted, false)),
            "supportedLocalesOf" if is_class && name.starts_with("Intl.") => {
                Ok(self.stand_in(&format!("{name}.{wanted}"), &wanted, true))
            }
            "bind" if stand_in.is_callable => {
                let bind = self.new_function("bind", 1, |vm, call| Ok(vm.rebound(call.this)), &[]);
                Ok(bind.into())
            }
            _ => Err(self.refuse_stand_in(stand_in)),
        }
    }

    /// Another function that refuses as this one does.
    fn rebound(&mut self, function: Value) -> Value {
        match self.kind_of(function) {
            Some(&Kind::Proxy(proxy)) => self.allocate(Object::new(None, Kind::Proxy(proxy))).into(),
            _ => function,
        }
    }

    /// `[[Set]]`. A subclass in the old style gets its methods by assignment, which passes its parent's prototype.
    pub(crate) fn set_through_stand_in(
        &mut self,
        stand_in: Proxy,
        key: Key,
        value: Value,
        receiver: Value,
    ) -> JsResult<bool> {
        match receiver.as_object().filter(|_| self.is_callable(value)) {
            Some(heir) => self.define_own_property(heir, key, Descriptor::data(value, Attributes::PLAIN)),
            None => Err(self.refuse_stand_in(stand_in)),
        }
    }
}
