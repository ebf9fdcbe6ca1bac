//! Map, Set, WeakMap and WeakSet: what counts as the same key, and their iterators.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use num_bigint::BigInt;

use super::Kind;
use super::entries::Entries;
use crate::heap::{Cell, Heap};
use crate::{JsString, Ref, Value, Vm};

/// A value as SameValueZero sees it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sameness {
    Constant(u8),
    /// The bytes of a double in reverse. A small integer's low ones are all zero, which the hasher spreads badly.
    Number(u64),
    String(JsString),
    BigInt(Arc<BigInt>),
    Cell(u32),
}

impl Sameness {
    #[inline(always)]
    fn of_number(number: f64) -> Self {
        if number.is_nan() { Sameness::Constant(4) } else { Sameness::Number((number + 0.0).to_bits().swap_bytes()) }
    }

    /// For a key that takes no look at the heap, and of which nothing must be noted.
    #[inline(always)]
    fn of_simple(key: Value) -> Option<Self> {
        Some(match key {
            Value::Undefined | Value::Empty => Sameness::Constant(0),
            Value::Null => Sameness::Constant(1),
            Value::Bool(flag) => Sameness::Constant(2 + u8::from(flag)),
            Value::Number(number) => Sameness::of_number(number.get()),
            Value::Symbol(cell) | Value::Object(cell) => Sameness::Cell(cell.0),
            _ => return None,
        })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Collection {
    /// `"Map"`, `"Set"`, `"WeakMap"` or `"WeakSet"`.
    pub class: &'static str,
    pub entries: Entries<Sameness>,
    /// A number that could be an id, and the counter that it came from if it is one. All such keys must agree on the
    /// counter, or else a lookup depends on how ids are numbered.
    witness: Option<Option<u8>>,
    /// Some key has been symbolic, so a number must be compared with each.
    has_symbolic: bool,
}

impl Collection {
    /// With its share of the index.
    pub const ENTRY_BYTES: usize = 6 * size_of::<Value>();

    pub fn new(class: &'static str) -> Self {
        Collection { class, entries: Entries::default(), witness: None, has_symbolic: false }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The keys and values in order of insertion.
    pub fn entries(&self) -> impl Iterator<Item = (Value, Value)> {
        self.entries.iter().map(|entry| (entry.key, entry.value))
    }

    /// What a key is looked up by, unless that depends on how ids are numbered, or on anything vague or symbolic.
    #[inline(always)]
    pub fn plain_sameness(&self, heap: &Heap, key: Value) -> Option<Sameness> {
        match key {
            Value::Number(_) if self.has_symbolic || matches!(self.witness, Some(Some(_))) => None,
            Value::String(cell) if let Cell::String(text) | Cell::Name(text) = heap.read(cell) => {
                Some(Sameness::String(text.clone()))
            }
            _ => Sameness::of_simple(key),
        }
    }

    /// `key` must not be vague.
    #[inline]
    pub fn set(&mut self, sameness: Sameness, key: Value, value: Value) {
        let key = if key == 0.into() { 0.into() } else { key };
        self.has_symbolic |= matches!(key, Value::Symbolic(_));
        self.witness = self.witness.or_else(|| id_counter(key));
        self.entries.set(sameness, key, value);
    }

    pub fn clear(&mut self) {
        self.entries.clear();
    }
}

impl Hash for Collection {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.class, self.len()).hash(state);
        self.entries().for_each(|entry| entry.hash(state));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum CursorYields {
    Keys,
    Values,
    Entries,
}

/// A live position in a collection: the slots of a Map or Set iterator.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cursor {
    pub class: &'static str,
    /// `None` once it has reached the end.
    pub collection: Option<Ref>,
    pub yields: CursorYields,
    next_serial: u64,
}

impl Cursor {
    pub fn new(class: &'static str, collection: Ref, yields: CursorYields) -> Self {
        Cursor { class, collection: Some(collection), yields, next_serial: 0 }
    }

    /// How many entries lie behind it. This stands for the serial number in a state's identity.
    pub fn rank<'heap>(&self, read: impl FnOnce(Ref) -> &'heap Cell) -> usize {
        let kind = match self.collection.map(read) {
            Some(Cell::Object(object)) => &object.kind,
            Some(Cell::AbstractArray(vague)) => &vague.array.kind,
            _ => return 0,
        };
        if let Kind::Collection(collection) = kind { collection.entries.count_before(self.next_serial) } else { 0 }
    }
}

impl Hash for Cursor {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.class, self.collection, self.yields).hash(state);
    }
}

/// `Some` for a number that could be an id, with its counter if it is one.
fn id_counter(key: Value) -> Option<Option<u8>> {
    match key {
        Value::Id(id) => Some(Some(id.counter)),
        Value::Number(number) if number.get() >= 1.0 && number.get().fract() == 0.0 => Some(None),
        _ => None,
    }
}

/// Each of these takes an object that is known to be a collection.
impl Vm {
    pub(crate) fn collection(&self, object: Ref) -> &Collection {
        match &self.object(object).kind {
            Kind::Collection(collection) => collection,
            _ => unreachable!("the caller checked the class"),
        }
    }

    pub(crate) fn collection_mut(&mut self, object: Ref) -> &mut Collection {
        match &mut self.object_mut(object).kind {
            Kind::Collection(collection) => collection,
            _ => unreachable!("the caller checked the class"),
        }
    }

    pub(crate) fn collection_get(&self, object: Ref, key: Value) -> Option<Value> {
        self.collection(object).entries.get(&self.sameness(object, key))
    }

    pub(crate) fn collection_set(&mut self, object: Ref, key: Value, value: Value) {
        let key = self.unless_vague(key);
        let sameness = self.sameness(object, key);
        self.heap.charge(Collection::ENTRY_BYTES);
        self.collection_mut(object).set(sameness, key, value);
    }

    pub(crate) fn collection_delete(&mut self, object: Ref, key: Value) -> bool {
        let sameness = self.sameness(object, key);
        let is_there = self.collection(object).entries.get(&sameness).is_some();
        if is_there {
            self.collection_mut(object).entries.remove(&sameness);
        }
        is_there
    }

    /// The next key and value, among the entries that are there now.
    pub(crate) fn advance_cursor(&self, cursor: &mut Cursor) -> Option<(Value, Value)> {
        let Some(entry) = self.collection(cursor.collection?).entries.first_from(cursor.next_serial) else {
            (cursor.collection, cursor.next_serial) = (None, 0);
            return None;
        };
        cursor.next_serial = entry.serial + 1;
        Some((entry.key, entry.value))
    }

    fn sameness(&self, object: Ref, key: Value) -> Sameness {
        let (mut key, collection) = (self.unless_vague(key), self.collection(object));
        if matches!(key, Value::Symbolic(_)) || collection.has_symbolic && matches!(key, Value::Number(_)) {
            key =
                collection.entries().map(|entry| entry.0).find(|&known| self.strict_equals(known, key)).unwrap_or(key);
        }
        if collection.witness.zip(id_counter(key)).is_some_and(|(stored, given)| stored != given) {
            self.leak_ids();
        }
        match key {
            Value::Abstract(_, number) => Sameness::of_number(number),
            Value::Id(id) => Sameness::of_number(id.number.into()),
            Value::String(text) => Sameness::String(self.text_as_key(text).clone()),
            Value::BigInt(number) => Sameness::BigInt(Arc::clone(self.big_int(number))),
            Value::Symbolic(cell) => Sameness::Cell(cell.0),
            _ => Sameness::of_simple(key).expect("the others have been dealt with"),
        }
    }
}
