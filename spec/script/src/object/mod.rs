//! Objects: their storage here, and their internal methods in the sibling files.

mod bytes;
mod captures;
mod collection;
mod element_type;
mod elements;
mod entries;
mod exotic;
mod internal;
mod legacy;
mod properties;
mod proxy;
mod table;

use std::sync::Arc;

pub(crate) use bytes::View;
pub(crate) use captures::Captures;
pub(crate) use collection::{Collection, Cursor, CursorYields, Sameness};
pub(crate) use element_type::{ElementType, Raw};
pub(crate) use elements::Elements;
pub(crate) use internal::KEYS_PER_UNIT_OF_WORK;
pub use legacy::Legacy;
pub use properties::{Attributes, Descriptor};
pub(crate) use properties::{Content, Property};
pub(crate) use table::{InlineCache, Properties, Shape, SpareTables};

use crate::builtins::Leaf;
use crate::builtins::regexp::Pattern;
use crate::bytecode::CodeId;
use crate::jobs::Promise;
use crate::{NativeFn, Ref, Site, Value};

#[derive(Clone, Debug, Hash)]
pub(crate) struct Object {
    pub prototype: Option<Ref>,
    pub extensible: bool,
    /// Real hosts give this object members that the model lacks. The realm lists them.
    pub has_gaps: bool,
    /// It is a record that has the [`Legacy`] hooks of its class.
    pub is_legacy: bool,
    pub properties: Properties,
    pub kind: Kind,
}

/// An object's internal slots. Its tag is a byte of its own, which is quicker to test than spare values of a field.
#[derive(Clone, Debug, Hash)]
#[repr(u8)]
pub(crate) enum Kind {
    Ordinary,
    Array(Array),
    /// For each mapped index, the variable of its parameter.
    Arguments(Box<[Option<Ref>]>),
    /// A Boolean, Number, String, Symbol or BigInt object.
    Primitive(Value),
    Error(Site),
    Closure(Closure),
    Native(Native),
    Bound(Box<Bound>),
    Proxy(Proxy),
    Promise(Promise),
    /// A generator of either kind, by its coroutine.
    Generator(Ref),
    AsyncGenerator(Ref),
    /// A module namespace. Each of its string-keyed properties holds the exported variable, not its value.
    Namespace,
    Collection(Box<Collection>),
    Cursor(Cursor),
    RegExp(Arc<Pattern>),
    /// An ArrayBuffer's bytes, until it is detached.
    Buffer(Option<Box<[u8]>>),
    /// A typed array.
    View(View),
    /// Any other built-in or host class: the class's name, and its slots.
    Record(&'static str, Box<[Value]>),
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct Array {
    /// The leading elements that are plain data, with `Value::Empty` for a hole. All others are in `properties`.
    pub elements: Elements,
    pub length: u32,
    pub length_is_writable: bool,
}

impl Array {
    #[inline(always)]
    pub fn of(elements: Vec<Value>) -> Self {
        Array { length: elements.len() as u32, elements: elements.into(), length_is_writable: true }
    }

    /// Its elements, if it has no holes, accessors or special attributes.
    pub fn dense(&self) -> Option<&Elements> {
        let has_all = self.elements.len() == self.length as usize;
        (has_all && !self.elements.iter().any(|it| matches!(it, Value::Empty))).then_some(&self.elements)
    }

    /// Adds a dense element, and returns its place.
    #[inline(always)]
    pub fn push(&mut self, value: Value) -> &mut Value {
        self.length = self.length.max(self.elements.len() as u32 + 1);
        self.elements.push(value)
    }
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct Closure {
    pub code: CodeId,
    pub captures: Captures,
    /// A method's `[[HomeObject]]`; for a class, the function that defines an instance's fields.
    pub home: Option<Ref>,
    pub fields: Option<Ref>,
}

#[derive(Clone, Debug)]
pub(crate) struct Native {
    pub behaviour: NativeFn,
    pub leaf: Option<Leaf>,
    /// What the standard's abstract closure captures.
    pub captured: Box<[Value]>,
    pub is_constructor: bool,
}

impl Native {
    pub fn new(behaviour: NativeFn, captured: &[Value]) -> Self {
        Native { behaviour, leaf: None, captured: captured.into(), is_constructor: false }
    }
}

impl std::hash::Hash for Native {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        let Native { behaviour, leaf: _, captured, is_constructor } = self;
        (crate::code_offset(*behaviour as *const ()), captured, is_constructor).hash(state);
    }
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct Bound {
    pub target: Ref,
    pub this: Value,
    pub arguments: Vec<Value>,
    pub is_constructor: bool,
}

#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Proxy {
    pub target: Ref,
    /// `None` once revoked.
    pub handler: Option<Ref>,
    pub is_callable: bool,
    pub is_constructor: bool,
}

impl Object {
    pub const BLANK: Self = Object::new(None, Kind::Ordinary);

    #[inline(always)]
    pub const fn new(prototype: Option<Ref>, kind: Kind) -> Self {
        Object { prototype, extensible: true, has_gaps: false, is_legacy: false, properties: Properties::EMPTY, kind }
    }

    /// Readies it to be shared by states, each of which may copy it.
    #[inline]
    pub fn seal(&mut self) {
        match &mut self.kind {
            Kind::Array(array) => array.elements.seal(),
            Kind::Collection(collection) => collection.entries.seal(),
            _ => {}
        }
    }

    pub fn has_chunks(&self) -> bool {
        match &self.kind {
            Kind::Array(array) => array.elements.has_chunks(),
            Kind::Collection(collection) => collection.entries.has_chunks(),
            _ => false,
        }
    }

    /// Call it when it becomes the base's.
    pub fn mark_frozen(&mut self) {
        self.properties.mark_frozen();
        match &mut self.kind {
            Kind::Array(array) => array.elements.renew_chunks(),
            Kind::Collection(collection) => collection.entries.renew_chunks(),
            _ => {}
        }
    }

    #[inline(always)]
    pub fn weight(&self) -> usize {
        let items = match &self.kind {
            Kind::Array(array) => array.elements.len(),
            Kind::Collection(collection) => 6 * collection.len(),
            Kind::Promise(promise) => size_of_val(promise.reactions()) / size_of::<Value>(),
            Kind::Buffer(Some(bytes)) => bytes.len() / size_of::<Value>(),
            _ => 0,
        };
        (2 * self.properties.len() + items) * size_of::<Value>()
    }
}

/// Whether it is an array that can grow, and that stores all its elements densely, with none lent by a prototype.
#[inline(always)]
pub(crate) fn is_plain_array<'heap>(object: &Object, read: impl Fn(Ref) -> Option<&'heap Object>) -> bool {
    matches!(&object.kind, Kind::Array(array) if array.elements.len() == array.length as usize)
        && takes_elements(object, read)
}

/// The same, but it may end in holes that are not stored.
#[inline(always)]
pub(crate) fn takes_elements<'heap>(object: &Object, read: impl Fn(Ref) -> Option<&'heap Object>) -> bool {
    let Kind::Array(array) = &object.kind else { return false };
    let can_grow = object.extensible && array.length_is_writable;
    let (mut is_plain, mut link) = (can_grow && object.properties.has_no_index(), object.prototype);
    while is_plain && let Some(prototype) = link {
        let Some(prototype) = read(prototype) else { return false };
        let has_none_inside = match &prototype.kind {
            Kind::Array(array) => array.length == 0,
            kind => matches!(kind, Kind::Ordinary),
        };
        (is_plain, link) = (has_none_inside && prototype.properties.has_no_index(), prototype.prototype);
    }
    is_plain
}
