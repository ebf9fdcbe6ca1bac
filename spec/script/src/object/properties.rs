//! Properties, their attributes, and descriptors.

use crate::{Ref, Value};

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

#[derive(Clone, Copy, Debug)]
pub(crate) enum Content {
    Data(Value),
    Accessor { get: Option<Ref>, set: Option<Ref> },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Property {
    pub content: Content,
    pub attributes: Attributes,
}

impl Property {
    #[inline(always)]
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
