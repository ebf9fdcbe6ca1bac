//! The essential internal methods, as ordinary objects have them. Exotic objects branch off to their own files.
//!
//! <https://tc39.es/ecma262/#sec-ordinary-object-internal-methods-and-internal-slots>

use super::{Attributes, Content, Descriptor, Kind, Property};
use crate::realm::{intrinsics, names};
use crate::{JsResult, Key, Ref, Value, Vm};

pub(crate) const KEYS_PER_UNIT_OF_WORK: u64 = 4;

impl Vm {
    pub fn get_prototype_of(&mut self, object: Ref) -> JsResult<Option<Ref>> {
        match self.object(object).kind {
            Kind::Proxy(proxy) => self.proxy_get_prototype_of(proxy),
            _ => Ok(self.object(object).prototype),
        }
    }

    pub fn set_prototype_of(&mut self, object: Ref, prototype: Option<Ref>) -> JsResult<bool> {
        let current = self.object(object);
        if let Kind::Proxy(proxy) = current.kind {
            return self.proxy_set_prototype_of(proxy, prototype);
        }
        if current.prototype == prototype {
            return Ok(true);
        }
        // A proxy's `prototype` field is `None`, so the walk ends there as the standard's does.
        let mut chain = std::iter::successors(prototype, |&link| self.object(link).prototype);
        if !current.extensible || object == intrinsics::OBJECT_PROTOTYPE || chain.any(|link| link == object) {
            return Ok(false);
        }
        self.object_mut(object).prototype = prototype;
        Ok(true)
    }

    pub fn is_extensible(&mut self, object: Ref) -> JsResult<bool> {
        match self.object(object).kind {
            Kind::Proxy(proxy) => self.proxy_is_extensible(proxy),
            _ => Ok(self.object(object).extensible),
        }
    }

    pub fn prevent_extensions(&mut self, object: Ref) -> JsResult<bool> {
        if let Kind::Proxy(proxy) = self.object(object).kind {
            return self.proxy_prevent_extensions(proxy);
        }
        self.object_mut(object).extensible = false;
        Ok(true)
    }

    pub(crate) fn get_own_property(&mut self, object: Ref, key: Key) -> JsResult<Option<Property>> {
        let content = self.object(object);
        match content.kind {
            Kind::Proxy(proxy) => self.proxy_get_own_property(proxy, key),
            Kind::View(view) if self.is_numeric_key(key) => Ok(self.get_view_element(view, key)),
            Kind::Array(_) | Kind::Arguments(_) | Kind::Primitive(_) | Kind::Namespace => {
                self.exotic_property(object, key)
            }
            Kind::Record(..) if content.is_legacy => self.legacy_property(object, key),
            _ => Ok(content.properties.get(key)),
        }
    }

    pub fn define_own_property(&mut self, object: Ref, key: Key, descriptor: Descriptor) -> JsResult<bool> {
        match self.object(object).kind {
            Kind::Proxy(proxy) => self.proxy_define_own_property(proxy, key, descriptor),
            Kind::View(view) if self.is_numeric_key(key) => self.define_view_element(view, key, descriptor),
            Kind::Array(_) if key == names::LENGTH => self.array_set_length(object, descriptor),
            _ => {
                let current = self.get_own_property(object, key)?;
                let extensible = self.object(object).extensible;
                let property = self.validate_descriptor(extensible, descriptor, current);
                Ok(property.is_some_and(|property| self.store_property(object, key, property, current)))
            }
        }
    }

    /// ValidateAndApplyPropertyDescriptor, without the applying: the property that would result, if it is allowed.
    pub(crate) fn validate_descriptor(
        &self,
        extensible: bool,
        new: Descriptor,
        current: Option<Property>,
    ) -> Option<Property> {
        let current = match current {
            None if extensible => Property::data(Value::Undefined, Attributes::CONSTANT),
            None => return None,
            Some(current) if current.attributes.configurable || self.is_harmless(new, current) => current,
            Some(_) => return None,
        };
        let old = Descriptor::from(current);
        let is_accessor = new.is_accessor() || (old.is_accessor() && !new.is_data());
        let content = if is_accessor {
            Content::Accessor { get: new.get.or(old.get).flatten(), set: new.set.or(old.set).flatten() }
        } else {
            Content::Data(new.value.or(old.value).unwrap_or_default())
        };
        let attributes = Attributes {
            writable: !is_accessor && new.writable.unwrap_or(current.attributes.writable),
            enumerable: new.enumerable.unwrap_or(current.attributes.enumerable),
            configurable: new.configurable.unwrap_or(current.attributes.configurable),
        };
        Some(Property { content, attributes })
    }

    /// Whether a property that is not configurable allows this redefinition.
    fn is_harmless(&self, new: Descriptor, current: Property) -> bool {
        let keeps_content = match current.content {
            Content::Accessor { get, set } => {
                !new.is_data() && new.get.is_none_or(|new| new == get) && new.set.is_none_or(|new| new == set)
            }
            Content::Data(_) if new.is_accessor() => false,
            Content::Data(_) if current.attributes.writable => true,
            Content::Data(value) => {
                new.writable != Some(true) && new.value.is_none_or(|new| self.same_value(new, value))
            }
        };
        keeps_content
            && new.configurable != Some(true)
            && new.enumerable.is_none_or(|new| new == current.attributes.enumerable)
    }

    pub fn has_property(&mut self, object: Ref, key: Key) -> JsResult<bool> {
        let mut link = Some(object);
        while let Some(holder) = link {
            let found = match self.object(holder).kind {
                Kind::Proxy(proxy) => return self.proxy_has(proxy, key),
                Kind::View(view) if self.is_numeric_key(key) => return Ok(self.view_element(view, key).is_some()),
                Kind::Namespace => self.object(holder).properties.get(key).is_some(),
                _ => self.get_own_property(holder, key)?.is_some(),
            };
            if found {
                return Ok(true);
            }
            link = self.object(holder).prototype;
        }
        Ok(self.test_gap(object, key))
    }

    /// `[[Get]]`.
    pub fn get_with_receiver(&mut self, object: Ref, key: Key, receiver: Value) -> JsResult {
        let mut link = Some(object);
        let mut passed_gaps = false;
        while let Some(holder) = link {
            let content = self.object(holder);
            (link, passed_gaps) = (content.prototype, passed_gaps | content.has_gaps);
            let property = match content.kind {
                Kind::Proxy(proxy) => return self.proxy_get(proxy, key, receiver),
                Kind::View(view) if self.is_numeric_key(key) => {
                    link = None;
                    self.get_view_element(view, key)
                }
                Kind::Array(_) | Kind::Arguments(_) | Kind::Primitive(_) | Kind::Namespace => {
                    self.exotic_property(holder, key)?
                }
                Kind::Record(..) if content.is_legacy => self.legacy_property(holder, key)?,
                // To pass it through `property` would stall the processor on the commonest read of all.
                _ => match content.properties.get(key) {
                    Some(property) => return self.property_value(property, receiver),
                    None => continue,
                },
            };
            if let Some(property) = property {
                return self.property_value(property, receiver);
            }
        }
        if passed_gaps { self.read_gap(object, key) } else { Ok(Value::Undefined) }
    }

    #[inline]
    pub(crate) fn property_value(&mut self, property: Property, receiver: Value) -> JsResult {
        match property.content {
            Content::Data(value) => Ok(value),
            Content::Accessor { get: Some(getter), .. } => self.call(getter.into(), receiver, &[]),
            Content::Accessor { get: None, .. } => Ok(Value::Undefined),
        }
    }

    /// `[[Set]]`.
    pub fn set_with_receiver(&mut self, object: Ref, key: Key, value: Value, receiver: Value) -> JsResult<bool> {
        if receiver == object.into()
            && let Some(is_done) = self.legacy_set(object, key, Some(value))?
        {
            return Ok(is_done);
        }
        let mut link = Some(object);
        let mut found = None;
        let mut passed_gaps = false;
        while let (Some(holder), None) = (link, found) {
            let content = self.object(holder);
            (link, passed_gaps) = (content.prototype, passed_gaps | content.has_gaps);
            found = match content.kind {
                Kind::Proxy(proxy) => return self.proxy_set(proxy, key, value, receiver),
                Kind::View(view) if receiver == holder.into() && self.is_numeric_key(key) => {
                    return self.set_view_element(view, key, value).map(|()| true);
                }
                Kind::Namespace => return Ok(false),
                _ => self.get_own_property(holder, key)?,
            };
        }
        match found {
            Some(Property { content: Content::Accessor { set: Some(setter), .. }, .. }) => {
                return self.call(setter.into(), receiver, &[value]).map(|_| true);
            }
            Some(property) if !property.attributes.writable => return Ok(false),
            None if passed_gaps => self.refuse_gap_write(object, key)?,
            _ => {}
        }
        let Value::Object(receiver) = receiver else { return Ok(false) };
        let descriptor = match self.get_own_property(receiver, key)? {
            Some(existing) if !existing.attributes.writable => return Ok(false),
            Some(_) => Descriptor { value: Some(value), ..Descriptor::default() },
            None => Descriptor::data(value, Attributes::PLAIN),
        };
        self.define_own_property(receiver, key, descriptor)
    }

    /// `[[Delete]]`.
    pub fn delete(&mut self, object: Ref, key: Key) -> JsResult<bool> {
        if let Some(is_done) = self.legacy_set(object, key, None)? {
            return Ok(is_done);
        }
        let existing = match self.object(object).kind {
            Kind::Proxy(proxy) => return self.proxy_delete(proxy, key),
            Kind::View(view) if self.view_element(view, key).is_some() => return Ok(false),
            Kind::Namespace => self.object(object).properties.get(key),
            _ => self.get_own_property(object, key)?,
        };
        if existing.is_none_or(|property| property.attributes.configurable) {
            self.delete_gap(object, key);
        }
        let Some(property) = existing else { return Ok(true) };
        if property.attributes.configurable {
            self.remove_property(object, key);
        }
        Ok(property.attributes.configurable)
    }

    /// `[[OwnPropertyKeys]]`: indices in ascending order, then names, then symbols.
    pub fn own_keys(&mut self, object: Ref) -> JsResult<Vec<Key>> {
        if let Kind::Proxy(proxy) = self.object(object).kind {
            return self.proxy_own_keys(proxy);
        }
        let indices = match self.object(object).kind {
            Kind::Primitive(Value::String(text)) => self.text(text).length(),
            Kind::View(view) => self.element_count(view),
            _ => 0,
        };
        if indices > 0 {
            self.reserve(32 * indices as u64)?;
        }
        let mut keys = if self.object(object).is_legacy { self.legacy_keys(object)? } else { self.exotic_keys(object) };
        keys.extend(
            self.object(object).properties.iter().map(|(key, _)| key).filter(|key| !matches!(key, Key::Private(_))),
        );
        keys.sort_by_key(|key| match key {
            Key::Index(index) => (0, *index),
            Key::Name(_) => (1, 0),
            _ => (2, 0),
        });
        self.spend(keys.len() as u64 / KEYS_PER_UNIT_OF_WORK)?;
        Ok(keys)
    }
}
