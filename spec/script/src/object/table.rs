//! The ordered table of an object's own properties.
//!
//! Engines keep keys in shapes that objects share, so that one comparison proves an inline cache right (Chambers, Ungar and
//! Lee, *An Efficient Implementation of SELF*, 1989). Here each entry has its key and its attributes in one word, which
//! takes one comparison too, and needs no table of shapes that the threads of a search would share. Only a literal has a
//! [`Shape`], from which its table is filled in one go.

use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU32, Ordering};

use rustc_hash::FxHashMap;

use super::{Attributes, Content, Property};
use crate::{Key, Number, Ref, Value, names};

/// The low half of an entry's head is its key's address or index. The rest are these.
const INDEX: u64 = 1 << 32;
const SYMBOL: u64 = 2 << 32;
const PRIVATE: u64 = 3 << 32;
const KEY: u64 = (1 << 34) - 1;
const ACCESSOR: u64 = 1 << 34;
const READ_ONLY: u64 = 1 << 35;
const ENUMERABLE: u64 = 1 << 36;
const CONFIGURABLE: u64 = 1 << 37;

/// The head of a removed entry. No array index is this large.
const GAP: u64 = INDEX | u32::MAX as u64;

#[inline(always)]
fn bits_of(key: Key) -> u64 {
    match key {
        Key::Name(Ref(address)) => address.into(),
        Key::Index(index) => INDEX | u64::from(index),
        Key::Symbol(Ref(address)) => SYMBOL | u64::from(address),
        Key::Private(Ref(address)) => PRIVATE | u64::from(address),
    }
}

/// In a table's filter. All indices share the lowest.
#[inline(always)]
fn filter_bit(key: u64) -> u64 {
    if key & PRIVATE == INDEX { 1 } else { (1 << (key % 64)).max(2) }
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    head: u64,
    /// For an accessor, a number whose two halves are the addresses of its functions, each plus one.
    value: Value,
}

impl Entry {
    #[inline(always)]
    fn new(key: u64, Property { content, attributes }: Property) -> Self {
        let flag = |is_set: bool, flag: u64| u64::from(is_set) * flag;
        let (kind, value) = match content {
            Content::Data(value) => (0, value),
            Content::Accessor { get, set } => {
                let [get, set] = [get, set].map(|function| function.map_or(0, |Ref(address)| u64::from(address) + 1));
                (ACCESSOR, Value::Number(Number(get << 32 | set)))
            }
        };
        let Attributes { writable, enumerable, configurable } = attributes;
        let flags = flag(!writable, READ_ONLY) | flag(enumerable, ENUMERABLE) | flag(configurable, CONFIGURABLE);
        Entry { head: key | kind | flags, value }
    }

    #[inline]
    fn key(&self) -> Key {
        match (self.head & PRIVATE, self.head as u32) {
            (0, address) => Key::Name(Ref(address)),
            (INDEX, index) => Key::Index(index),
            (SYMBOL, address) => Key::Symbol(Ref(address)),
            (_, address) => Key::Private(Ref(address)),
        }
    }

    #[inline(always)]
    fn property(&self) -> Property {
        let has = |flag: u64| self.head & flag != 0;
        let content = match self.value {
            Value::Number(Number(pair)) if has(ACCESSOR) => {
                let function = |half: u64| (half as u32).checked_sub(1).map(Ref);
                Content::Accessor { get: function(pair >> 32), set: function(pair) }
            }
            value => Content::Data(value),
        };
        let (writable, enumerable, configurable) = (!has(READ_ONLY), has(ENUMERABLE), has(CONFIGURABLE));
        Property { content, attributes: Attributes { writable, enumerable, configurable } }
    }

    #[inline]
    fn guard_bit(&self) -> u64 {
        if self.head & (ACCESSOR | READ_ONLY) == 0 { 0 } else { filter_bit(self.head & KEY) }
    }

    /// Equal strings at two addresses count as different, and so do values that a state's identity may renumber.
    fn is_same(&self, other: &Entry) -> bool {
        self.head == other.head
            && match (self.value, other.value) {
                (Value::Number(one), Value::Number(other)) if self.head & ACCESSOR != 0 => one.0 == other.0,
                (Value::Number(one), Value::Number(other)) => one.is_same(other),
                (Value::Id(_) | Value::Abstract(..) | Value::Symbolic(_), _) => false,
                (one, other) => one == other,
            }
    }
}

impl Hash for Entry {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u8((self.head >> KEY.count_ones()) as u8);
        self.key().hash(state);
        match self.property().content {
            Content::Data(value) => value.hash(state),
            Content::Accessor { get, set } => (get, set).hash(state),
        }
    }
}

/// Properties in order of creation. Most objects have so few that a scan beats hashing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Properties {
    entries: Vec<Entry>,
    /// A Bloom filter of the keys that it has ever had. Most looks at an object's own table are for a key that is not
    /// there: a method's, or one about to be added.
    filter: u64,
    /// Only once there are many. A removal then leaves a [`GAP`], so that emptying an object that serves as a
    /// dictionary takes linear time.
    large: Option<Box<Large>>,
}

#[derive(Clone, Debug)]
struct Large {
    places: FxHashMap<u64, usize>,
    /// So many entries are as they were when the heap was frozen. The global object has hundreds, and every walk of a
    /// state would compare them.
    untouched: usize,
    /// A filter of just the keys that have ever been accessors or read-only. The other is too full to tell much.
    guarded: u64,
}

/// The memory of small tables that were collected, by its size. To take one of these is quicker than to allocate.
#[derive(Default)]
pub(crate) struct SpareTables([Vec<Vec<Entry>>; 9]);

impl SpareTables {
    /// As many as there are objects between two collections of a small heap.
    const MOST_OF_A_SIZE: usize = 4096;
}

/// The keys that all the objects of one literal start with, worked out once.
#[derive(Debug)]
pub(crate) struct Shape {
    heads: Box<[u64]>,
    filter: u64,
}

impl Shape {
    /// The keys must differ, and be no more than [`Properties::FEW`].
    pub fn of(keys: &[Key]) -> Self {
        let keys = keys.iter().map(|&key| bits_of(key));
        let filter = keys.clone().fold(0, |filter, key| filter | filter_bit(key));
        Shape { heads: keys.map(|key| key | ENUMERABLE | CONFIGURABLE).collect(), filter }
    }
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
    pub const FEW: usize = 10;
    pub const EMPTY: Self = Properties { entries: Vec::new(), filter: 0, large: None };
    pub const ENTRY_BYTES: usize = size_of::<Entry>();

    /// It must be [`Properties::EMPTY`], which has nothing to drop.
    #[inline(always)]
    pub fn make_room(&mut self, entries: usize, spares: &mut SpareTables) {
        let Some(spare) = spares.0.get_mut(entries).and_then(Vec::pop) else { return self.allocate(entries) };
        std::mem::forget(std::mem::replace(&mut self.entries, spare));
    }

    #[cold]
    fn allocate(&mut self, entries: usize) {
        self.entries.reserve_exact(entries);
    }

    /// Leaves it with nothing to drop, if that takes no call.
    #[inline(always)]
    pub fn release_at_once(&mut self, spares: &mut SpareTables) -> bool {
        let size = self.entries.capacity();
        match spares.0.get_mut(size).filter(|_| self.large.is_none()) {
            Some(_) if size == 0 => {}
            Some(spares) if spares.len() < spares.capacity() => {
                spares.push_mut(std::mem::take(&mut self.entries)).clear()
            }
            _ => return false,
        }
        true
    }

    /// Makes room among the spares for more of its size.
    pub fn expect_more(&self, spares: &mut SpareTables) {
        if let Some(spares) =
            spares.0.get_mut(self.entries.capacity()).filter(|it| it.len() < SpareTables::MOST_OF_A_SIZE)
        {
            spares.reserve(1);
        }
    }

    /// Gives an empty one the two that every function starts with.
    #[inline(always)]
    pub fn begin_function(&mut self, length: u32, name: Value) {
        let keys = [names::LENGTH, names::NAME].map(bits_of);
        let entry = |key, value| Entry::new(key, Property::data(value, Attributes::READ_ONLY));
        self.entries.extend([entry(keys[0], length.into()), entry(keys[1], name)]);
        self.filter = filter_bit(keys[0]) | filter_bit(keys[1]);
    }

    /// Gives an empty one the keys of a shape. `copy` gives each its value.
    #[inline(always)]
    pub fn begin_literal(&mut self, shape: &Shape, values: &[Value], copy: impl Fn(&mut Value, &Value)) {
        self.filter = shape.filter;
        for (&head, value) in shape.heads.iter().zip(values) {
            copy(&mut self.entries.push_mut(Entry { head, value: Value::Undefined }).value, value);
        }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.large.as_ref().map_or(self.entries.len(), |large| large.places.len())
    }

    #[inline(always)]
    pub fn has_no_index(&self) -> bool {
        self.filter & filter_bit(INDEX) == 0 || !self.search_for_index()
    }

    #[cold]
    #[inline(never)]
    fn search_for_index(&self) -> bool {
        self.iter().any(|(key, _)| matches!(key, Key::Index(_)))
    }

    #[inline(always)]
    fn place(&self, key: u64) -> Option<usize> {
        if self.filter & filter_bit(key) == 0 { None } else { self.search(key) }
    }

    #[inline(never)]
    fn search(&self, key: u64) -> Option<usize> {
        match &self.large {
            None => self.entries.iter().position(|entry| entry.head & KEY == key),
            Some(large) => large.places.get(&key).copied(),
        }
    }

    #[inline(always)]
    pub fn surely_lacks(&self, key: Key) -> bool {
        self.filter & filter_bit(bits_of(key)) == 0
    }

    /// Whether it surely has no accessor and no read-only property with this key.
    #[inline(always)]
    pub fn surely_allows(&self, key: Key) -> bool {
        self.surely_lacks(key) || self.large.as_ref().is_some_and(|it| it.guarded & filter_bit(bits_of(key)) == 0)
    }

    #[inline(always)]
    pub fn has(&self, key: Key) -> bool {
        self.place(bits_of(key)).is_some()
    }

    #[inline(always)]
    pub fn get(&self, key: Key) -> Option<Property> {
        self.place(bits_of(key)).map(|place| self.entries[place].property())
    }

    #[inline(never)]
    pub fn getter(&self, key: Key) -> Option<Ref> {
        if let Content::Accessor { get, .. } = self.get(key)?.content { get } else { None }
    }

    /// The value of a data property that may be written.
    #[inline]
    pub fn writable(&mut self, key: Key) -> Option<&mut Value> {
        let entry = self.place(bits_of(key)).map(|place| self.touch(place))?;
        (entry.head & (ACCESSOR | READ_ONLY) == 0).then_some(&mut entry.value)
    }

    #[inline(always)]
    fn touch(&mut self, place: usize) -> &mut Entry {
        if let Some(large) = &mut self.large {
            large.untouched = large.untouched.min(place);
        }
        &mut self.entries[place]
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
            large.untouched = self.entries.iter().take_while(|it| it.head != GAP && it.is_same(it)).count();
        }
    }

    /// The value of a data property, if it is where `cache` says.
    #[inline(always)]
    pub fn cached(&self, cache: &InlineCache, key: Key) -> Option<&Value> {
        let entry = self.entries.get(cache.place())?;
        (entry.head & (KEY | ACCESSOR) == bits_of(key)).then_some(&entry.value)
    }

    /// Whether it is there, and may be written.
    #[inline(always)]
    pub fn is_cached_for_writing(&self, cache: &InlineCache, key: Key) -> bool {
        self.entries.get(cache.place()).is_some_and(|entry| entry.head & (KEY | ACCESSOR | READ_ONLY) == bits_of(key))
    }

    #[inline(always)]
    pub fn cached_mut(&mut self, cache: &InlineCache, key: Key) -> Option<&mut Value> {
        let place = cache.place();
        let head = self.entries.get(place)?.head;
        (head & (KEY | ACCESSOR | READ_ONLY) == bits_of(key)).then(|| &mut self.touch(place).value)
    }

    /// `None` if there is no such property, and `Some(None)` if it is an accessor. It corrects `cache`.
    #[inline(always)]
    pub fn find(&self, cache: &InlineCache, key: Key) -> Option<Option<&Value>> {
        if let Some(value) = self.cached(cache, key) {
            return Some(Some(value));
        }
        let place = self.place(bits_of(key))?;
        cache.0.store(place as u32, Ordering::Relaxed);
        let entry = &self.entries[place];
        Some((entry.head & ACCESSOR == 0).then_some(&entry.value))
    }

    pub fn insert(&mut self, key: Key, property: Property) {
        match self.place(bits_of(key)) {
            Some(place) => {
                let entry = Entry::new(bits_of(key), property);
                self.large.iter_mut().for_each(|large| large.guarded |= entry.guard_bit());
                *self.touch(place) = entry;
            }
            None => _ = self.push(key, property),
        }
    }

    /// Adds a property that is known to be new, and returns the place of its value.
    #[inline(always)]
    pub fn push(&mut self, key: Key, property: Property) -> &mut Value {
        let entry = Entry::new(bits_of(key), property);
        self.filter |= filter_bit(bits_of(key));
        if self.entries.len() >= Self::FEW || self.large.is_some() {
            self.index_next(entry);
        }
        &mut self.entries.push_mut(entry).value
    }

    /// Adds a plain data property if it is new and takes no allocation, and returns the place of its value.
    #[inline(always)]
    pub fn add_at_once(&mut self, key: Key) -> Option<&mut Value> {
        let (count, bit) = (self.entries.len(), filter_bit(bits_of(key)));
        if count == self.entries.capacity() || count >= Self::FEW || self.large.is_some() {
            return None;
        }
        // Two of an object's keys often share a bit.
        if self.filter & bit != 0 {
            std::hint::cold_path();
            if self.entries.iter().any(|entry| entry.head & KEY == bits_of(key)) {
                return None;
            }
        }
        let head = bits_of(key) | ENUMERABLE | CONFIGURABLE;
        let entry = self.entries.push_mut(Entry { head, value: Value::Undefined });
        self.filter |= bit;
        Some(&mut entry.value)
    }

    #[inline(never)]
    fn index_next(&mut self, entry: Entry) {
        if self.large.is_none() {
            self.index();
        }
        if let Some(large) = &mut self.large {
            large.places.insert(entry.head & KEY, self.entries.len());
            large.guarded |= entry.guard_bit();
        }
    }

    pub fn remove(&mut self, key: Key) {
        let key = bits_of(key);
        let Some(Large { places, untouched, .. }) = self.large.as_deref_mut() else {
            return self.entries.retain(|entry| entry.head & KEY != key);
        };
        let Some(place) = places.remove(&key) else { return };
        *untouched = 0;
        self.entries[place] = Entry { head: GAP, value: Value::Undefined };
        if self.entries.len() > 2 * places.len() {
            self.entries.retain(|entry| entry.head != GAP);
            self.index();
        }
    }

    fn index(&mut self) {
        let places = self.entries.iter().map(|entry| entry.head & KEY).zip(0..).collect();
        let guarded = self.entries.iter().fold(0, |filter, entry| filter | entry.guard_bit());
        self.large = Some(Box::new(Large { places, untouched: 0, guarded }));
    }

    fn entries_from(&self, start: usize) -> impl Iterator<Item = &Entry> {
        self.entries[start..].iter().filter(|entry| entry.head != GAP)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Key, Property)> {
        self.entries_from(0).map(|entry| (entry.key(), entry.property()))
    }

    /// Hashes the same information as `hash`, given `base`: what is still in its place is left out.
    pub fn hash_changes(&self, base: &Properties, state: &mut impl Hasher) {
        let untouched = self.large.as_ref().map_or(0, |large| large.untouched);
        debug_assert!(self.entries[..untouched].iter().zip(&base.entries).all(|(it, old)| it.is_same(old)));
        let mut base = base.entries_from(untouched);
        for (place, entry) in (untouched + 1..).zip(self.entries_from(untouched)) {
            if !base.next().is_some_and(|old| old.is_same(entry)) {
                (place, entry).hash(state);
            }
        }
        (0_usize, self.len()).hash(state);
    }
}

impl Hash for Properties {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.len().hash(state);
        self.entries_from(0).for_each(|entry| entry.hash(state));
    }
}
