//! Properties, descriptors, and the ordered table that holds an object's own properties.

use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU32, Ordering};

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

    /// Equal strings at two addresses count as different.
    fn is_same(&self, other: &Property) -> bool {
        self.attributes == other.attributes
            && match (self.content, other.content) {
                (Content::Data(Value::Number(one)), Content::Data(Value::Number(other))) => {
                    one.to_bits() == other.to_bits()
                }
                (Content::Data(Value::Id(_) | Value::Vague(..) | Value::Symbolic(_)), _) => false,
                (Content::Data(one), Content::Data(other)) => one == other,
                (Content::Accessor { get, set }, Content::Accessor { get: other_get, set: other_set }) => {
                    (get, set) == (other_get, other_set)
                }
                _ => false,
            }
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
#[derive(Clone, Debug, Default)]
pub(crate) struct Properties {
    entries: Vec<(Key, Property)>,
    /// A Bloom filter of the keys that it has ever had. Most looks at an object's own table are for a key that is not
    /// there: a method's, or one about to be added.
    filter: u64,
    /// Only once there are many. A removal then leaves a [`GAP`], so that emptying an object that serves as a
    /// dictionary takes linear time.
    large: Option<Box<Large>>,
}

#[derive(Clone, Debug)]
struct Large {
    places: FxHashMap<Key, usize>,
    /// So many entries are as they were when the heap was frozen. The global object has hundreds, and every walk of a
    /// state would compare them.
    untouched: usize,
}

/// No array index is this large.
const GAP: Key = Key::Index(u32::MAX);

#[inline(always)]
fn bit_of(key: Key) -> u64 {
    let (Key::Index(number) | Key::Name(Ref(number)) | Key::Symbol(Ref(number)) | Key::Private(Ref(number))) = key;
    1 << (number % u64::BITS)
}

/// Where in its table an instruction last found its property. It is checked against the key at each use, so it can be
/// anything, and is no part of a state.
#[derive(Debug, Default)]
pub(crate) struct InlineCache(AtomicU32);

impl InlineCache {
    #[inline(always)]
    fn place(&self) -> usize {
        self.0.load(Ordering::Relaxed) as usize
    }
}

impl Properties {
    const FEW: usize = 10;

    /// The keys must differ.
    #[inline(always)]
    pub fn of<const N: usize>(entries: [(Key, Property); N]) -> Self {
        const { assert!(N <= Self::FEW) };
        let filter = entries.iter().fold(0, |filter, entry| filter | bit_of(entry.0));
        Properties { entries: entries.into(), filter, large: None }
    }

    #[inline(always)]
    pub fn with_capacity(capacity: usize) -> Self {
        Properties { entries: Vec::with_capacity(capacity), ..Properties::default() }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.large.as_ref().map_or(self.entries.len(), |large| large.places.len())
    }

    #[inline(always)]
    fn may_have(&self, key: Key) -> bool {
        self.filter & bit_of(key) != 0
    }

    #[inline(always)]
    fn place(&self, key: Key) -> Option<usize> {
        if self.may_have(key) { self.search(key) } else { None }
    }

    #[inline]
    fn search(&self, key: Key) -> Option<usize> {
        match &self.large {
            None => self.entries.iter().position(|entry| entry.0 == key),
            Some(large) => large.places.get(&key).copied(),
        }
    }

    #[inline]
    pub fn get(&self, key: Key) -> Option<&Property> {
        self.place(key).map(|place| &self.entries[place].1)
    }

    #[inline]
    pub fn get_mut(&mut self, key: Key) -> Option<&mut Property> {
        self.place(key).map(|place| self.touch(place))
    }

    #[inline(always)]
    fn touch(&mut self, place: usize) -> &mut Property {
        if let Some(large) = &mut self.large {
            large.untouched = large.untouched.min(place);
        }
        &mut self.entries[place].1
    }

    /// For another object, of whose base it knows nothing.
    pub fn copy(&self) -> Self {
        let mut copy = self.clone();
        copy.large.iter_mut().for_each(|large| large.untouched = 0);
        copy
    }

    /// Call it when these become the base's.
    pub fn mark_frozen(&mut self) {
        if let Some(large) = &mut self.large {
            large.untouched = self.entries.iter().take_while(|(key, it)| *key != GAP && it.is_same(it)).count();
        }
    }

    /// The property, if it is where `cache` says.
    #[inline(always)]
    pub fn at(&self, cache: &InlineCache, key: Key) -> Option<&Property> {
        self.entries.get(cache.place()).filter(|entry| entry.0 == key).map(|entry| &entry.1)
    }

    #[inline(always)]
    pub fn at_mut(&mut self, cache: &InlineCache, key: Key) -> Option<&mut Property> {
        let place = cache.place();
        (self.entries.get(place)?.0 == key).then(|| self.touch(place))
    }

    /// [`Properties::get`], which tries `cache` first and corrects it.
    #[inline(always)]
    pub fn find(&self, cache: &InlineCache, key: Key) -> Option<&Property> {
        self.at(cache, key).or_else(|| self.may_have(key).then(|| self.refill(cache, key))?)
    }

    #[cold]
    #[inline(never)]
    fn refill(&self, cache: &InlineCache, key: Key) -> Option<&Property> {
        let place = self.place(key)?;
        cache.0.store(place as u32, Ordering::Relaxed);
        Some(&self.entries[place].1)
    }

    pub fn insert(&mut self, key: Key, property: Property) {
        match self.get_mut(key) {
            Some(existing) => *existing = property,
            None => self.push(key, property),
        }
    }

    /// Adds a property that is known to be new.
    #[inline(always)]
    pub fn push(&mut self, key: Key, property: Property) {
        self.filter |= bit_of(key);
        self.entries.push((key, property));
        if self.entries.len() > Self::FEW || self.large.is_some() {
            self.index_last(key);
        }
    }

    #[inline(never)]
    fn index_last(&mut self, key: Key) {
        match &mut self.large {
            Some(large) => _ = large.places.insert(key, self.entries.len() - 1),
            None => self.index(),
        }
    }

    pub fn remove(&mut self, key: Key) {
        let Some(Large { places, untouched }) = self.large.as_deref_mut() else {
            return self.entries.retain(|entry| entry.0 != key);
        };
        let Some(place) = places.remove(&key) else { return };
        *untouched = 0;
        self.entries[place] = (GAP, Property::data(Value::Undefined, Attributes::CONSTANT));
        if self.entries.len() > 2 * places.len() {
            self.entries.retain(|entry| entry.0 != GAP);
            self.index();
        }
    }

    fn index(&mut self) {
        let places = self.entries.iter().map(|entry| entry.0).zip(0..).collect();
        self.large = Some(Box::new(Large { places, untouched: 0 }));
    }

    pub fn iter(&self) -> impl Iterator<Item = (Key, &Property)> {
        self.entries.iter().filter(|entry| entry.0 != GAP).map(|(key, property)| (*key, property))
    }
}

impl Properties {
    /// Hashes the same information as `hash`, given `base`: what is still in its place is left out.
    pub fn hash_changes(&self, base: &Properties, state: &mut impl Hasher) {
        let untouched = self.large.as_ref().map_or(0, |large| large.untouched);
        debug_assert!(self.entries[..untouched].iter().zip(&base.entries).all(|(it, old)| it.1.is_same(&old.1)));
        let is_there = |entry: &&(Key, Property)| entry.0 != GAP;
        let [mut base, entries] = [base, self].map(|it| it.entries[untouched..].iter().filter(is_there));
        for (place, entry) in (untouched + 1..).zip(entries) {
            if !base.next().is_some_and(|old| old.0 == entry.0 && old.1.is_same(&entry.1)) {
                (place, entry).hash(state);
            }
        }
        (0_usize, self.len()).hash(state);
    }
}

impl Hash for Properties {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.len().hash(state);
        self.iter().for_each(|entry| entry.hash(state));
    }
}
