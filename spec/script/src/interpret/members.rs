//! Property accesses and definitions, as expressions make them.

use crate::bytecode::Member;
use crate::heap::Cell;
use crate::object::{Content, Kind, Property};
use crate::realm::names;
use crate::{Attributes, Descriptor, JsResult, Key, Ref, Value, Vm};

impl Vm {
    /// The key of `base[key]`. A null base throws before the key's conversion can be observed.
    #[inline]
    pub(super) fn member_key(&mut self, base: Value, key: Value) -> JsResult<Key> {
        if key.is_object() && base.is_nullish() {
            return Err(self.type_error(format!("Cannot read properties of {}", self.describe(base))));
        }
        self.to_key(key)
    }

    #[inline]
    pub(super) fn get_member(&mut self, base: Value, key: Key) -> JsResult {
        if let Value::Object(object) = base {
            let Cell::Object(content) = self.heap.read(object) else { return self.member_of_vague_array(object, key) };
            match (&content.kind, key) {
                (Kind::Ordinary, _) => {
                    if let Some(Property { content: Content::Data(value), .. }) = content.properties.get(key) {
                        return Ok(value);
                    }
                }
                (Kind::Array(array), Key::Index(index)) => {
                    if let Some(&value) =
                        array.elements.get(index as usize).filter(|value| !matches!(value, Value::Empty))
                    {
                        return Ok(value);
                    }
                }
                _ => {}
            }
        }
        self.get(base, key)
    }

    #[inline]
    pub(super) fn set_member(&mut self, base: Value, key: Key, value: Value) -> JsResult<()> {
        if let Value::Object(object) = base
            && matches!(self.object(object).kind, Kind::Ordinary | Kind::Array(_))
        {
            let content = self.object_mut(object);
            let place = match (&mut content.kind, key) {
                (Kind::Array(array), Key::Index(index)) => {
                    array.elements.get_mut(index as usize).filter(|old| !matches!(old, Value::Empty))
                }
                _ => content.properties.writable(key),
            };
            if let Some(place) = place {
                *place = value;
                return Ok(());
            }
        }
        self.put_value(base, key, value, base)
    }

    /// <https://tc39.es/ecma262/#sec-putvalue>, step 3.
    #[inline(never)]
    fn put_value(&mut self, base: Value, key: Key, value: Value, this: Value) -> JsResult<()> {
        if base.is_nullish() {
            return Err(self.type_error(format!(
                "Cannot set properties of {} (setting '{}')",
                self.describe(base),
                self.key_text(key)
            )));
        }
        let object = self.to_object(base)?;
        if self.set_with_receiver(object, key, value, this)? || !self.is_strict() {
            return Ok(());
        }
        Err(if base.is_object() {
            self.cannot_assign(object, key)
        } else {
            self.type_error(format!(
                "Cannot create property '{}' on {} '{}'",
                self.key_text(key),
                self.type_of(base),
                self.describe(base)
            ))
        })
    }

    pub(super) fn require_destructurable(&mut self, value: Value, property: Option<Key>) -> JsResult<()> {
        if !value.is_nullish() {
            return Ok(());
        }
        let shown = self.describe(value);
        let source = Some(self.quoted()).filter(|quoted| !quoted.is_empty()).unwrap_or_else(|| shown.clone());
        let property = property.map(|key| format!("property '{}' of ", self.key_text(key))).unwrap_or_default();
        Err(self.type_error(format!("Cannot destructure {property}'{source}' as it is {shown}.")))
    }

    pub(super) fn probe_member(&mut self, base: Value, key: Value) -> JsResult {
        self.member_key(base, key).and_then(|key| self.get(base, key))
    }

    pub(super) fn delete_member(&mut self, base: Value, key: Value) -> JsResult<bool> {
        let (object, key) = (self.to_object(base)?, self.to_key(key)?);
        if self.is_strict() {
            self.delete_property_or_throw(object, key).map(|()| true)
        } else {
            self.delete(object, key)
        }
    }

    pub(super) fn get_super(&mut self, base: Value, key: Value, this: Value) -> JsResult {
        let (object, key) = (self.to_object(base)?, self.to_key(key)?);
        self.get_with_receiver(object, key, this)
    }

    pub(super) fn set_super(&mut self, base: Value, key: Value, this: Value, value: Value) -> JsResult<()> {
        self.member_key(base, key).and_then(|key| self.put_value(base, key, value, this))
    }

    pub(super) fn define_member(
        &mut self,
        member: Member,
        enumerable: bool,
        object: Ref,
        name: Value,
        value: Value,
    ) -> JsResult<()> {
        let key = self.to_key(name)?;
        let accessor = Descriptor { enumerable: Some(enumerable), configurable: Some(true), ..Descriptor::default() };
        let (descriptor, prefix) = match member {
            Member::Field | Member::Method => {
                (Descriptor::data(value, Attributes { enumerable, ..Attributes::PLAIN }), "")
            }
            Member::Getter => (Descriptor { get: Some(value.as_object()), ..accessor }, "get "),
            Member::Setter => (Descriptor { set: Some(value.as_object()), ..accessor }, "set "),
        };
        if let Some(method) = value.as_object().filter(|_| member != Member::Field) {
            self.closure_mut(method).home = Some(object);
            self.name_function(method, name, prefix)?;
        }
        self.define_property_or_throw(object, key, descriptor)
    }

    /// Names an anonymous function after its key, unless it is a class that has made `name` its own.
    pub(super) fn name_function(&mut self, function: Ref, key: Value, prefix: &str) -> JsResult<()> {
        let key = self.to_key(key)?;
        if self
            .object(function)
            .properties
            .get(names::NAME)
            .is_some_and(|name| matches!(name.content, Content::Data(_)) && !name.attributes.writable)
        {
            let name = self.function_name(key, prefix);
            self.put(function, names::NAME, name, Attributes::READ_ONLY);
        }
        Ok(())
    }
}
