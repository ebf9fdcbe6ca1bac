//! Properties, descriptors, and the ordered table that holds an object's own properties.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

use crate::{Key, Ref, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attributes {
    /// Always false for an accessor.
    pub writable: bool,
    pub enumerable: bool,
    pub configurable: bool,
}

impl Attributes {
    /// What an assignment creates.
    pub const PLAIN: Self = Attributes { writable: true, enumerable: true, configurable: true };
    /// A built-in or class method.
    pub const HIDDEN: Self = Attributes { writable: true, enumerable: false, configurable: true };
    /// A function's `name` and `length`, and `Symbol.toStringTag`.
    pub const READ_ONLY: Self = Attributes { writable: false, enumerable: false, configurable: true };
    pub const CONSTANT: Self = Attributes { writable: false, enumerable: false, configurable: false };
    /// A function's `prototype`, an array's `length`.
    pub const PERMANENT: Self = Attributes { writable: true, enumerable: false, configurable: false };
}

#[derive(Clone, Copy, Debug, Hash)]
pub(crate) enum Content {
    Data(Value),
    Accessor { get: Option<Ref>, set: Option<Ref> },
}

#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Property {
    pub content: Content,
    pub attributes: Attributes,
}

impl Property {
    pub fn data(value: Value, attributes: Attributes) -> Self {
        Property { content: Content::Data(value), attributes }
    }
}

/// A Property Descriptor, any of whose fields may be absent. `get: Some(None)` is a getter that is `undefined`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Descriptor {
    pub value: Option<Value>,
    pub get: Option<Option<Ref>>,
    pub set: Option<Option<Ref>>,
    pub writable: Option<bool>,
    pub enumerable: Option<bool>,
    pub configurable: Option<bool>,
}

impl Descriptor {
    pub fn data(value: Value, attributes: Attributes) -> Self {
        Property::data(value, attributes).into()
    }

    pub fn is_accessor(&self) -> bool {
        self.get.is_some() || self.set.is_some()
    }

    pub fn is_data(&self) -> bool {
        self.value.is_some() || self.writable.is_some()
    }
}

impl From<Property> for Descriptor {
    fn from(Property { content, attributes }: Property) -> Self {
        let (enumerable, configurable) = (Some(attributes.enumerable), Some(attributes.configurable));
        let common = Descriptor { enumerable, configurable, ..Descriptor::default() };
        match content {
            Content::Data(value) => Descriptor { value: Some(value), writable: Some(attributes.writable), ..common },
            Content::Accessor { get, set } => Descriptor { get: Some(get), set: Some(set), ..common },
        }
    }
}

/// Properties in order of creation. Most objects have so few that a scan beats hashing.
#[derive(Clone, Debug)]
pub(crate) enum Properties {
    Few(Vec<(Key, Property)>),
    Many(Box<Table>),
}

/// A removal leaves a gap, so that emptying an object that serves as a dictionary takes linear time.
#[derive(Clone, Debug)]
pub(crate) struct Table {
    entries: Vec<Option<(Key, Property)>>,
    places: FxHashMap<Key, usize>,
}

impl Table {
    fn of(entries: impl Iterator<Item = (Key, Property)>) -> Self {
        let mut table = Table { entries: Vec::new(), places: FxHashMap::default() };
        entries.for_each(|entry| table.push(entry));
        table
    }

    fn push(&mut self, entry: (Key, Property)) {
        self.places.insert(entry.0, self.entries.len());
        self.entries.push(Some(entry));
    }

    fn remove(&mut self, key: Key) {
        let Some(place) = self.places.remove(&key) else { return };
        self.entries[place] = None;
        if self.entries.len() > 2 * self.places.len() {
            *self = Table::of(self.entries.drain(..).flatten());
        }
    }
}

impl Default for Properties {
    fn default() -> Self {
        Properties::Few(Vec::new())
    }
}

impl Properties {
    const FEW: usize = 10;

    pub fn len(&self) -> usize {
        match self {
            Properties::Few(list) => list.len(),
            Properties::Many(table) => table.places.len(),
        }
    }

    #[inline]
    pub fn get(&self, key: Key) -> Option<&Property> {
        match self {
            Properties::Few(list) => list.iter().find(|entry| entry.0 == key).map(|entry| &entry.1),
            Properties::Many(table) => table.entries[*table.places.get(&key)?].as_ref().map(|entry| &entry.1),
        }
    }

    #[inline]
    pub fn get_mut(&mut self, key: Key) -> Option<&mut Property> {
        match self {
            Properties::Few(list) => list.iter_mut().find(|entry| entry.0 == key).map(|entry| &mut entry.1),
            Properties::Many(table) => table.entries[*table.places.get(&key)?].as_mut().map(|entry| &mut entry.1),
        }
    }

    pub fn insert(&mut self, key: Key, property: Property) {
        if let Some(existing) = self.get_mut(key) {
            *existing = property;
            return;
        }
        match self {
            Properties::Few(list) if list.len() < Self::FEW => list.push((key, property)),
            Properties::Few(list) => {
                *self = Properties::Many(Box::new(Table::of(list.drain(..).chain([(key, property)]))))
            }
            Properties::Many(table) => table.push((key, property)),
        }
    }

    pub fn remove(&mut self, key: Key) {
        match self {
            Properties::Few(list) => list.retain(|entry| entry.0 != key),
            Properties::Many(table) => table.remove(key),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Key, &Property)> {
        let (few, many) = match self {
            Properties::Few(list) => (&list[..], &[][..]),
            Properties::Many(table) => (&[][..], &table.entries[..]),
        };
        few.iter().chain(many.iter().flatten()).map(|(key, property)| (*key, property))
    }
}

impl Hash for Properties {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.len().hash(state);
        self.iter().for_each(|entry| entry.hash(state));
    }
}
