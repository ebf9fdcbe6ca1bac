//! Where arrays, string objects, `arguments` and module namespaces keep their properties.
//!
//! <https://tc39.es/ecma262/#sec-built-in-exotic-object-internal-methods-and-slots>

use super::{Array, Attributes, Content, Descriptor, Elements, Kind, Object, Property};
use crate::realm::{intrinsics, names};
use crate::{ErrorKind, JsResult, Key, Ref, Value, Vm};

/// An element this far past the dense part is stored as a property, so that `a[1e9] = 1` stays small.
const LARGEST_HOLE: usize = 1024;

fn is_hole(element: &Value) -> bool {
    matches!(element, Value::Empty)
}

impl Vm {
    pub fn new_array(&mut self, elements: Vec<Value>) -> Ref {
        self.heap.allocate_object(intrinsics::ARRAY_PROTOTYPE, Kind::Array(Array::of(elements)))
    }

    /// The elements of an array that has no holes, accessors or special attributes.
    pub(crate) fn dense_elements(&self, object: Ref) -> Option<&Elements> {
        if let Kind::Array(array) = &self.object(object).kind { array.dense() } else { None }
    }

    pub(super) fn exotic_property(&mut self, object: Ref, key: Key) -> JsResult<Option<Property>> {
        let content = self.object(object);
        let stored = || content.properties.get(key);
        Ok(match (&content.kind, key) {
            (Kind::Array(array), Key::Index(index)) => match array.elements.get(index as usize) {
                None | Some(Value::Empty) => stored(),
                Some(&element) => Some(Property::data(element, Attributes::PLAIN)),
            },
            (Kind::Array(array), names::LENGTH) => {
                let attributes = Attributes { writable: array.length_is_writable, ..Attributes::CONSTANT };
                Some(Property::data(array.length.into(), attributes))
            }
            (&Kind::Primitive(Value::String(text)), Key::Index(index))
                if (index as usize) < self.text(text).length() =>
            {
                let unit = vec![self.text(text)[index as usize]];
                Some(Property::data(self.string(unit), Attributes { enumerable: true, ..Attributes::CONSTANT }))
            }
            (&Kind::Primitive(Value::String(text)), names::LENGTH) => {
                Some(Property::data(self.text(text).length().into(), Attributes::CONSTANT))
            }
            (Kind::Arguments(mapped), Key::Index(index)) => match mapped.get(index as usize) {
                Some(&Some(variable)) => {
                    stored().map(|stored| Property::data(self.variable(variable), stored.attributes))
                }
                _ => stored(),
            },
            (Kind::Namespace, Key::Name(_) | Key::Index(_)) => match stored() {
                Some(Property { content: Content::Data(Value::Object(variable)), attributes }) => {
                    match self.variable(variable) {
                        Value::Empty => {
                            let message = format!("Cannot access '{}' before initialization", self.key_text(key));
                            return Err(self.throw(ErrorKind::Reference, message));
                        }
                        value => Some(Property::data(value, attributes)),
                    }
                }
                _ => None,
            },
            _ => stored(),
        })
    }

    /// The own keys that are not in the property table.
    pub(super) fn exotic_keys(&self, object: Ref) -> Vec<Key> {
        let indices: Vec<usize> = match &self.object(object).kind {
            Kind::Array(array) => {
                array.elements.iter().enumerate().filter(|(_, it)| !is_hole(it)).map(|(index, _)| index).collect()
            }
            Kind::Primitive(Value::String(text)) => (0..self.text(*text).length()).collect(),
            &Kind::View(view) => return (0..self.element_count(view) as u32).map(Key::Index).collect(),
            _ => return Vec::new(),
        };
        indices.into_iter().map(|index| Key::Index(index as u32)).chain([names::LENGTH]).collect()
    }

    /// Stores a property that has been validated against `current`, unless the object's kind forbids it.
    pub(super) fn store_property(
        &mut self,
        object: Ref,
        key: Key,
        property: Property,
        current: Option<Property>,
    ) -> bool {
        match (&self.object(object).kind, key) {
            (Kind::Array(array), Key::Index(index)) if index >= array.length && !array.length_is_writable => {
                return false;
            }
            (Kind::Array(_), Key::Index(index)) => {
                self.store_element(object, index, property);
                return true;
            }
            // Its own characters and length are constant, so a valid definition changes nothing.
            (Kind::Primitive(_), _) if current.is_some() && self.object(object).properties.get(key).is_none() => {
                return true;
            }
            (Kind::Namespace, _) => {
                return matches!((property.content, current), (Content::Data(new), Some(Property { content: Content::Data(old), attributes }))
                    if self.same_value(new, old) && attributes == property.attributes);
            }
            (Kind::Arguments(mapped), Key::Index(index)) => {
                if let (Some(&Some(variable)), Content::Data(value)) = (mapped.get(index as usize), property.content) {
                    self.set_variable(variable, value);
                }
                if !property.attributes.writable {
                    self.remove_alias(object, key);
                }
            }
            _ => {}
        }
        self.heap.charge(if current.is_none() { size_of::<(Key, Property)>() } else { 0 });
        self.object_mut(object).properties.insert(key, property);
        true
    }

    fn store_element(&mut self, object: Ref, index: u32, property: Property) {
        self.heap.charge(size_of::<Value>());
        let Object { kind: Kind::Array(array), properties, .. } = self.object_mut(object) else { return };
        array.length = array.length.max(index + 1);
        let position = index as usize;
        match property.content {
            Content::Data(value)
                if property.attributes == Attributes::PLAIN && position <= array.elements.len() + LARGEST_HOLE =>
            {
                if position >= array.elements.len() {
                    array.elements.resize(position + 1);
                }
                *array.elements.get_mut(position).expect("it is that long") = value;
                properties.remove(Key::Index(index));
            }
            _ => {
                if let Some(element) = array.elements.get_mut(position) {
                    *element = Value::Empty;
                }
                properties.insert(Key::Index(index), property);
            }
        }
    }

    pub(super) fn remove_property(&mut self, object: Ref, key: Key) {
        self.remove_alias(object, key);
        self.object_mut(object).properties.remove(key);
    }

    /// Forgets a dense element, or an argument's link to its parameter.
    fn remove_alias(&mut self, object: Ref, key: Key) {
        let Key::Index(index) = key else { return };
        match &mut self.object_mut(object).kind {
            Kind::Array(array) => array.elements.get_mut(index as usize).into_iter().for_each(|it| *it = Value::Empty),
            Kind::Arguments(mapped) if (index as usize) < mapped.len() => mapped[index as usize] = None,
            _ => {}
        }
    }

    /// <https://tc39.es/ecma262/#sec-arraysetlength>
    pub(super) fn array_set_length(&mut self, object: Ref, mut descriptor: Descriptor) -> JsResult<bool> {
        if let Some(value) = descriptor.value {
            let length = self.to_uint32(value)?;
            if f64::from(length) != self.to_number(value)? {
                return Err(self.range_error("Invalid array length"));
            }
            descriptor.value = Some(length.into());
        }
        let current = self.exotic_property(object, names::LENGTH)?;
        let Some(Property { content: Content::Data(Value::Number(wanted)), attributes }) =
            self.validate_descriptor(true, descriptor, current)
        else {
            return Ok(false);
        };
        let Object { kind: Kind::Array(array), properties, .. } = self.object_mut(object) else { return Ok(false) };
        let wanted = wanted.get() as u32;
        // Whichever is shorter is searched: the indices that are cut off, or the property table.
        let cut = wanted..array.length;
        let mut doomed: Vec<u32> = if cut.len() < properties.len() {
            cut.collect()
        } else {
            let index = |(key, _)| if let Key::Index(index) = key { Some(index) } else { None };
            properties.iter().filter_map(index).filter(|index| cut.contains(index)).collect()
        };
        let stays = |&index: &u32| properties.get(Key::Index(index)).is_some_and(|it| !it.attributes.configurable);
        let length = doomed.iter().copied().filter(stays).max().map_or(wanted, |last| last + 1);
        doomed.retain(|&index| index >= length);
        doomed.into_iter().for_each(|index| properties.remove(Key::Index(index)));
        array.elements.resize(array.elements.len().min(length as usize));
        (array.length, array.length_is_writable) = (length, attributes.writable);
        Ok(length == wanted)
    }
}
