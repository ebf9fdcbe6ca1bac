//! Property descriptors as the objects that programs see.
//!
//! <https://tc39.es/ecma262/#sec-property-descriptor-specification-type>

use crate::realm::names;
use crate::{Attributes, Descriptor, JsResult, Key, Ref, Value, Vm};

#[allow(clippy::wrong_self_convention, reason = "these are the standard's names")]
impl Vm {
    pub(crate) fn to_property_descriptor(&mut self, value: Value) -> JsResult<Descriptor> {
        let Value::Object(object) = value else {
            return Err(self.type_error(format!("Property description must be an object: {}", self.describe(value))));
        };
        let descriptor = Descriptor {
            enumerable: self.field(object, names::ENUMERABLE)?.map(|flag| self.to_boolean(flag)),
            configurable: self.field(object, names::CONFIGURABLE)?.map(|flag| self.to_boolean(flag)),
            value: self.field(object, names::VALUE)?,
            writable: self.field(object, names::WRITABLE)?.map(|flag| self.to_boolean(flag)),
            get: self.accessor_field(object, names::GET, "Getter")?,
            set: self.accessor_field(object, names::SET, "Setter")?,
        };
        if descriptor.is_accessor() && descriptor.is_data() {
            let message =
                "Invalid property descriptor. Cannot both specify accessors and a value or writable attribute";
            return Err(self.type_error(message));
        }
        Ok(descriptor)
    }

    fn field(&mut self, object: Ref, key: Key) -> JsResult<Option<Value>> {
        self.has_property(object, key)?.then(|| self.get(object, key)).transpose()
    }

    fn accessor_field(&mut self, object: Ref, key: Key, role: &str) -> JsResult<Option<Option<Ref>>> {
        match self.field(object, key)? {
            Some(function) if !function.is_undefined() && !self.is_callable(function) => {
                Err(self.type_error(format!("{role} must be a function: {}", self.describe(function))))
            }
            function => Ok(function.map(Value::as_object)),
        }
    }

    pub(crate) fn from_property_descriptor(&mut self, descriptor: Descriptor) -> Value {
        let function = |function: Option<Ref>| function.map_or(Value::Undefined, Value::Object);
        let fields = [
            (names::VALUE, descriptor.value),
            (names::WRITABLE, descriptor.writable.map(Value::Bool)),
            (names::GET, descriptor.get.map(function)),
            (names::SET, descriptor.set.map(function)),
            (names::ENUMERABLE, descriptor.enumerable.map(Value::Bool)),
            (names::CONFIGURABLE, descriptor.configurable.map(Value::Bool)),
        ];
        let object = self.new_object();
        for (key, field) in fields {
            if let Some(value) = field {
                self.put(object, key, value, Attributes::PLAIN);
            }
        }
        object.into()
    }

    /// The descriptor of an own property as an object, or `undefined`.
    pub(crate) fn own_property_descriptor(&mut self, object: Ref, key: Key) -> JsResult {
        let property = self.listed_property(object, key)?;
        Ok(property.map_or(Value::Undefined, |property| self.from_property_descriptor(property.into())))
    }
}
