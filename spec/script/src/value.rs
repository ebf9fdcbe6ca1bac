//! Values and property keys. Both are `Copy`: whatever has a size lives in the heap, behind a [`Ref`].

use std::hash::{Hash, Hasher};

use crate::{Number, Origin};

/// The address of a heap cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ref(pub(crate) u32);

/// `write_u128` is reserved for addresses, so that the [`Tracer`](crate::Tracer) can follow and renumber them in any
/// type that derives `Hash`.
impl Hash for Ref {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u128(self.0.into());
    }
}

/// A positive integer that a host hands out as a handle, such as a timer's id.
///
/// It behaves as that number in every way. But as long as the program only stores, compares, tests and returns such
/// handles, their numbering cannot matter, and a state's identity ignores it. See [`Vm::ids_leaked`](crate::Vm).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id {
    /// Which of the host's counters it came from.
    pub counter: u8,
    pub number: u32,
}

/// `write_i128` is reserved for ids, as `write_u128` is for addresses.
impl Hash for Id {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u8(self.counter);
        state.write_i128(self.name());
    }
}

impl Id {
    pub(crate) fn name(self) -> i128 {
        i128::from(self.counter) << 32 | i128::from(self.number)
    }
}

/// An ECMAScript language value. The derived `==` compares addresses: use the `Vm`'s comparisons for JavaScript's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
// With a tag of one byte, the other fifteen are copied in overlapping pieces, which stalls a processor.
#[repr(u32)]
pub enum Value {
    #[default]
    Undefined,
    Null,
    Bool(bool),
    Number(Number),
    /// A number too. Read numbers through [`Vm::as_number`](crate::Vm::as_number), which takes all kinds.
    Id(Id),
    /// A number as well, which a state's identity may leave out: see [`DataAbstraction`](crate::DataAbstraction).
    Abstract(Origin, f64),
    /// And one that depends on the clock or on chance: see [`Form`](crate::Form).
    Symbolic(Ref),
    String(Ref),
    Symbol(Ref),
    BigInt(Ref),
    Object(Ref),
    /// An array's hole, or a binding that is not initialised. Programs and built-ins never see it.
    Empty,
}

impl Value {
    pub fn as_object(self) -> Option<Ref> {
        match self {
            Value::Object(object) => Some(object),
            _ => None,
        }
    }

    /// Only a number that is neither an id, nor vague, nor symbolic. So nothing is noted.
    #[inline]
    pub fn as_plain_number(self) -> Option<f64> {
        if let Value::Number(number) = self { Some(number.get()) } else { None }
    }

    /// The same, or the number that a vague one has in this run. Nothing that the program sees may depend on that.
    pub(crate) fn estimate(self) -> Option<f64> {
        if let Value::Abstract(_, number) = self { Some(number) } else { self.as_plain_number() }
    }

    pub fn is_object(self) -> bool {
        matches!(self, Value::Object(_))
    }

    pub fn is_undefined(self) -> bool {
        matches!(self, Value::Undefined)
    }

    pub fn is_nullish(self) -> bool {
        matches!(self, Value::Undefined | Value::Null)
    }
}

/// Marks an address as that of a cell with an identity, which spares the tracer a look at it.
pub(crate) const NO_PRIMITIVE: u128 = 1 << 32;
/// Marks what `write_i128` is given as a vague number, of which the tracer decides how much counts.
pub(crate) const VAGUE: i128 = 1 << 100;

impl Hash for Value {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let identity = |cell: Ref| NO_PRIMITIVE | u128::from(cell.0);
        let (tag, address) = match *self {
            Value::Undefined => return state.write_u8(0),
            Value::Null => return state.write_u8(1),
            Value::Empty => return state.write_u8(2),
            Value::Bool(flag) => return (3_u8, flag).hash(state),
            Value::Number(number) => {
                let number = number.get();
                return (4_u8, if number.is_nan() { f64::NAN } else { number }.to_bits()).hash(state);
            }
            Value::Id(id) => return (5_u8, id).hash(state),
            Value::Abstract(Origin(origin), number) => {
                return state.write_i128(VAGUE | i128::from(origin) << 64 | i128::from(number.to_bits()));
            }
            Value::Symbolic(cell) => (6, cell.0.into()),
            Value::String(cell) => (7, cell.0.into()),
            Value::BigInt(cell) => (8, cell.0.into()),
            Value::Symbol(cell) => (9, identity(cell)),
            Value::Object(cell) => (10, identity(cell)),
        };
        state.write_u8(tag);
        state.write_u128(address);
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Value::Bool(flag)
    }
}

/// The cell must hold an object.
impl From<Ref> for Value {
    fn from(object: Ref) -> Self {
        Value::Object(object)
    }
}

macro_rules! numbers_are_values {
    ($($number:ty),*) => {$(
        impl From<$number> for Value {
            #[inline(always)]
            fn from(number: $number) -> Self {
                Value::Number(number.into())
            }
        }
    )*};
}
numbers_are_values!(Number, f64, i32, i64, u32, u64, usize);

/// A property key. Names are interned, so `==` is JavaScript's equality.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    /// An array index: below 2³² − 1.
    Index(u32),
    /// Any other string.
    Name(Ref),
    Symbol(Ref),
    /// A class's private name. It never reaches a proxy, a prototype or a list of keys.
    Private(Ref),
}

impl Hash for Key {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let (kind, cell) = match *self {
            Key::Index(index) => return state.write_u64(u64::from(index) << 8),
            // A name is never freed, and has the same address in every state.
            Key::Name(name) if !name.is_late_name() => return state.write_u64(u64::from(name.0) << 8 | 1),
            Key::Name(name) => (2, name),
            Key::Symbol(symbol) => (3, symbol),
            Key::Private(name) => (4, name),
        };
        state.write_u8(kind);
        cell.hash(state);
    }
}

impl Key {
    pub fn is_string(self) -> bool {
        matches!(self, Key::Index(_) | Key::Name(_))
    }
}
