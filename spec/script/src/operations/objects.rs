//! Operations on objects.
//!
//! <https://tc39.es/ecma262/#sec-operations-on-objects>

use smallvec::SmallVec;

use crate::object::{Content, KEYS_PER_UNIT_OF_WORK, Kind, Object, Properties, Property};
use crate::realm::{intrinsics, names};
use crate::{Abrupt, Attributes, Descriptor, JsResult, JsString, Key, Ref, Value, Vm};

/// Whatever names a property: a key, a string or an integer.
pub trait IntoKey {
    fn into_key(self, vm: &mut Vm) -> Key;
}

impl IntoKey for Key {
    fn into_key(self, _: &mut Vm) -> Key {
        self
    }
}

impl IntoKey for &JsString {
    fn into_key(self, vm: &mut Vm) -> Key {
        self.as_index().map_or_else(|| Key::Name(vm.heap.intern(self)), Key::Index)
    }
}

impl IntoKey for &str {
    fn into_key(self, vm: &mut Vm) -> Key {
        vm.heap.interned(self).map_or_else(|| vm.key(&JsString::from(self)), Key::Name)
    }
}

impl IntoKey for u64 {
    fn into_key(self, vm: &mut Vm) -> Key {
        match u32::try_from(self) {
            Ok(index) if index != u32::MAX => Key::Index(index),
            _ => vm.key(self.to_string().as_str()),
        }
    }
}

impl Vm {
    pub fn key(&mut self, name: impl IntoKey) -> Key {
        name.into_key(self)
    }

    /// `{}`.
    pub fn new_object(&mut self) -> Ref {
        self.object_create(Some(intrinsics::OBJECT_PROTOTYPE))
    }

    /// OrdinaryObjectCreate.
    pub fn object_create(&mut self, prototype: Option<Ref>) -> Ref {
        self.allocate(Object::new(prototype, Kind::Ordinary))
    }

    /// Sets an own data property with no checks. It is for an object that is still being made, and not for an array's elements.
    pub fn put(&mut self, object: Ref, key: impl IntoKey, value: impl Into<Value>, attributes: Attributes) {
        let key = self.key(key);
        self.object_mut(object).properties.insert(key, Property::data(value.into(), attributes));
    }

    /// Get, or GetV for a primitive.
    #[inline]
    pub fn get(&mut self, base: impl Into<Value>, key: impl IntoKey) -> JsResult {
        let (base, key) = (base.into(), self.key(key));
        match base {
            Value::Object(object) => self.get_with_receiver(object, key, base),
            _ => self.get_of_primitive(base, key),
        }
    }

    fn get_of_primitive(&mut self, base: Value, key: Key) -> JsResult {
        match (base, key, Self::prototype_of_primitive(base)) {
            (Value::String(text), names::LENGTH, _) => Ok(self.text(text).length().into()),
            (Value::String(text), Key::Index(index), _) if (index as usize) < self.text(text).length() => {
                Ok(self.string(self.text(text).slice(index as usize..index as usize + 1)))
            }
            (_, _, Some(prototype)) => self.get_with_receiver(prototype, key, base),
            (_, _, None) => {
                let message =
                    format!("Cannot read properties of {} (reading '{}')", self.describe(base), self.key_text(key));
                Err(self.type_error(message))
            }
        }
    }

    /// The value of a data property along the prototype chain. It runs no JavaScript, and so is for messages.
    pub fn peek_property(&self, object: Ref, key: Key) -> Option<Value> {
        let chain = std::iter::successors(Some(object), |&link| self.object(link).prototype);
        let mut holders = chain.map(|link| self.object(link)).filter(|holder| !matches!(holder.kind, Kind::Namespace));
        match holders.find_map(|holder| holder.properties.get(key))?.content {
            Content::Data(value) => Some(value),
            // A host may keep an attribute's value under its getter, as a private name.
            Content::Accessor { get, .. } => self.peek_property(object, Key::Private(get?)),
        }
    }

    /// The elements of a plain array without holes. It runs no JavaScript.
    pub fn peek_elements(&self, array: Ref) -> Option<Vec<Value>> {
        self.dense_elements(array).map(|elements| elements.to_vec())
    }

    pub fn get_method(&mut self, base: impl Into<Value>, key: impl IntoKey) -> JsResult<Option<Value>> {
        match self.get(base, key)? {
            Value::Undefined | Value::Null => Ok(None),
            method => self.callable(method).map(Some),
        }
    }

    /// `value`, or a TypeError if it is not callable.
    pub fn callable(&mut self, value: Value) -> JsResult {
        if self.is_callable(value) { Ok(value) } else { Err(self.not_callable(value)) }
    }

    pub(crate) fn not_callable(&mut self, value: Value) -> Abrupt {
        self.type_error(format!("{} is not a function", self.describe(value)))
    }

    pub fn invoke(&mut self, base: impl Into<Value>, key: impl IntoKey, arguments: &[Value]) -> JsResult {
        let base = base.into();
        let method = self.get(base, key)?;
        self.call(method, base, arguments)
    }

    /// Set, with `Throw` true.
    pub fn set(&mut self, object: Ref, key: impl IntoKey, value: impl Into<Value>) -> JsResult<()> {
        let key = self.key(key);
        if self.set_with_receiver(object, key, value.into(), object.into())? {
            Ok(())
        } else {
            Err(self.cannot_assign(object, key))
        }
    }

    pub(crate) fn cannot_assign(&mut self, object: Ref, key: Key) -> Abrupt {
        let (name, shown) = (self.key_text(key), self.describe(object.into()));
        let chain = std::iter::successors(Some(object), |&link| self.object(link).prototype);
        let existing =
            chain.filter_map(|link| self.object(link).properties.get(key)).next().map(|property| property.content);
        self.type_error(match (&self.object(object).kind, existing) {
            (Kind::Proxy(_), _) => format!("'set' on proxy: trap returned falsish for property '{name}'"),
            (_, Some(Content::Accessor { .. })) => {
                format!("Cannot set property {name} of {shown} which has only a getter")
            }
            (_, None) if key != names::LENGTH => format!("Cannot add property {name}, object is not extensible"),
            _ => format!("Cannot assign to read only property '{name}' of object '{shown}'"),
        })
    }

    /// CreateDataPropertyOrThrow.
    pub fn create_data_property(&mut self, object: Ref, key: impl IntoKey, value: impl Into<Value>) -> JsResult<()> {
        let (key, value) = (self.key(key), value.into());
        // `map` fills an array that has its length from the start.
        if let Object { kind: Kind::Array(array), extensible: true, properties, .. } = self.object(object)
            && key == Key::Index(array.elements.len() as u32)
            && array.length_is_writable
            && (array.elements.len() == array.length as usize || properties.has_no_index())
        {
            self.append(object, &[value]);
            return Ok(());
        }
        self.define_property_or_throw(object, key, Descriptor::data(value, Attributes::PLAIN))
    }

    pub fn define_property_or_throw(&mut self, object: Ref, key: impl IntoKey, descriptor: Descriptor) -> JsResult<()> {
        let key = self.key(key);
        if self.define_own_property(object, key, descriptor)? {
            return Ok(());
        }
        let (name, content) = (self.key_text(key), self.object(object));
        Err(self.type_error(match content.kind {
            Kind::Proxy(_) => format!("'defineProperty' on proxy: trap returned falsish for property '{name}'"),
            _ if content.extensible || content.properties.get(key).is_some() => {
                format!("Cannot redefine property: {name}")
            }
            _ => format!("Cannot define property {name}, object is not extensible"),
        }))
    }

    pub fn delete_property_or_throw(&mut self, object: Ref, key: impl IntoKey) -> JsResult<()> {
        let key = self.key(key);
        if self.delete(object, key)? {
            return Ok(());
        }
        Err(self.type_error(format!(
            "Cannot delete property '{}' of {}",
            self.key_text(key),
            self.describe(object.into())
        )))
    }

    /// Whether `key` is an own, enumerable property.
    pub fn is_enumerable(&mut self, object: Ref, key: Key) -> JsResult<bool> {
        Ok(self.listed_property(object, key)?.is_some_and(|property| property.attributes.enumerable))
    }

    pub fn length_of_array_like(&mut self, object: Ref) -> JsResult<u64> {
        let length = self.get(object, names::LENGTH)?;
        self.to_length(length)
    }

    pub fn list_from_array_like(&mut self, value: Value) -> JsResult<Vec<Value>> {
        let Value::Object(object) = value else {
            return Err(self.type_error("CreateListFromArrayLike called on non-object"));
        };
        if let Some(elements) = self.dense_elements(object) {
            return Ok(elements.to_vec());
        }
        let length = self.length_of_array_like(object)?;
        self.reserve(length.saturating_mul(size_of::<Value>() as u64))?;
        (0..length).map(|index| self.get(object, index)).collect()
    }

    pub(crate) fn species_constructor(&mut self, object: Ref, default: Ref) -> JsResult<Ref> {
        let species = match self.get(object, names::CONSTRUCTOR)? {
            Value::Undefined => return Ok(default),
            constructor @ Value::Object(_) => self.get(constructor, names::SYMBOL_SPECIES)?,
            _ => return Err(self.type_error("The .constructor property is not an object")),
        };
        match species {
            Value::Undefined | Value::Null => Ok(default),
            Value::Object(constructor) if self.is_constructor(species) => Ok(constructor),
            _ => Err(self.type_error("object.constructor[Symbol.species] is not a constructor")),
        }
    }

    /// GetPrototypeFromConstructor. Without a `new.target` it is `default`.
    pub fn prototype_from_constructor(&mut self, new_target: Option<Ref>, default: Ref) -> JsResult<Ref> {
        let Some(constructor) = new_target else { return Ok(default) };
        match self.get(constructor, names::PROTOTYPE)? {
            Value::Object(prototype) => Ok(prototype),
            _ => self.get_function_realm(constructor).map(|()| default),
        }
    }

    /// There is only one realm, so all that is left of this is its refusal of a revoked proxy.
    fn get_function_realm(&mut self, mut function: Ref) -> JsResult<()> {
        loop {
            function = match &self.object(function).kind {
                Kind::Bound(bound) => bound.target,
                Kind::Proxy(proxy) if proxy.handler.is_some() => proxy.target,
                Kind::Proxy(_) => {
                    return Err(self.type_error("Cannot perform 'construct' on a proxy that has been revoked"));
                }
                _ => return Ok(()),
            };
        }
    }

    /// All the properties of an ordinary object, if they are enumerable data with names.
    fn plain_fields(&self, object: Ref) -> Option<SmallVec<[(Key, Value); 8]>> {
        let object = Some(self.object(object)).filter(|it| matches!(it.kind, Kind::Ordinary) && !it.has_gaps)?;
        let fields = object.properties.iter().map(|(key, Property { content, attributes })| match (key, content) {
            (Key::Name(_), Content::Data(value)) if attributes.enumerable => Some((key, value)),
            _ => None,
        });
        fields.collect()
    }

    /// `target` is an ordinary object that is still being made.
    pub(crate) fn copy_data_properties(&mut self, target: Ref, source: Value, excluded: &[Key]) -> JsResult<()> {
        if source.is_nullish() {
            return Ok(());
        }
        let source = self.to_object(source)?;
        if let Some(fields) = self.plain_fields(source) {
            self.spend(fields.len() as u64 / KEYS_PER_UNIT_OF_WORK)?;
            for (key, value) in fields.into_iter().filter(|(key, _)| !excluded.contains(key)) {
                self.heap.charge(Properties::ENTRY_BYTES);
                self.put(target, key, value, Attributes::PLAIN);
            }
            return Ok(());
        }
        for key in self.listed_keys(source)? {
            if !excluded.contains(&key)
                && self.is_enumerable(source, key)?
                && !self.copy_missing(source, key, target)?
            {
                let value = self.get(source, key)?;
                self.create_data_property(target, key, value)?;
            }
        }
        Ok(())
    }
}
