//! What one heap address holds.

use std::sync::Arc;

use num_bigint::BigInt;

use crate::drift::AbstractString;
use crate::interpret::Coroutine;
use crate::modules::ModuleState;
use crate::object::Object;
use crate::symbolic::Symbolic;
use crate::{JsString, Origin, Value};

#[derive(Clone, Debug, Hash)]
#[repr(u8)]
pub(crate) enum Cell {
    Object(Object),
    String(JsString),
    /// A string that serves as a property key. The heap has at most one for each text.
    Name(JsString),
    Symbol(Symbol),
    BigInt(Arc<BigInt>),
    /// A binding that outlives a frame: one that a closure captures, or one at the top level.
    Variable(Value),
    Coroutine(Box<Coroutine>),
    Module(Box<ModuleState>),
    /// A string, and an array, a map or a set, that a state's identity may leave out: see [`DataAbstraction`](crate::DataAbstraction).
    AbstractString(Box<AbstractString>),
    AbstractArray(Box<AbstractArray>),
    /// A number or a BigInt.
    Symbolic(Box<Symbolic>),
}

#[derive(Clone, Debug)]
pub(crate) struct AbstractArray {
    pub array: Object,
    pub origin: Origin,
}

/// The tracer decides how much of these counts, and never asks them.
macro_rules! hashed_by_the_tracer {
    ($($name:ty),*) => {$(
        impl std::hash::Hash for $name {
            fn hash<H: std::hash::Hasher>(&self, _: &mut H) {
                unreachable!("the tracer looks inside")
            }
        }
    )*};
}
hashed_by_the_tracer!(AbstractString, AbstractArray, Symbolic);

/// A symbol or a private name.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Symbol {
    pub description: Option<JsString>,
}

impl Cell {
    /// It never changes, and whatever refers to it is hashed with its content.
    #[inline]
    pub(super) fn is_primitive(&self) -> bool {
        matches!(self, Cell::String(_) | Cell::Name(_) | Cell::BigInt(_) | Cell::AbstractString(_) | Cell::Symbolic(_))
    }

    /// Its object, vague or not, for the heap's own bookkeeping.
    pub(super) fn as_object(&self) -> Option<&Object> {
        match self {
            Cell::Object(object) => Some(object),
            Cell::AbstractArray(vague) => Some(&vague.array),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn as_object_mut(&mut self) -> Option<&mut Object> {
        match self {
            Cell::Object(object) => Some(object),
            Cell::AbstractArray(vague) => Some(&mut vague.array),
            _ => None,
        }
    }

    /// A captured variable or a closure: what the jobs that one call has queued tend to share, and seldom change.
    pub fn is_environment(&self) -> bool {
        matches!(self, Cell::Variable(_) | Cell::Object(Object { kind: crate::object::Kind::Closure(_), .. }))
    }

    /// Roughly the bytes that the cell takes, to pace the collector.
    #[inline(always)]
    pub(super) fn weight(&self) -> usize {
        size_of::<Cell>()
            + match self {
                Cell::Object(object) => object.weight(),
                Cell::String(text) | Cell::Name(text) => text.weight(),
                Cell::AbstractString(vague) => 2 * vague.text.weight(),
                Cell::AbstractArray(vague) => vague.array.weight(),
                Cell::BigInt(number) => (number.bits() / 8) as usize,
                _ => 0,
            }
    }
}
