//! The standard's abstract operations.
//!
//! <https://tc39.es/ecma262/#sec-abstract-operations>

mod arithmetic;
mod compare;
mod convert;
mod descriptors;
mod iterate;
mod objects;

pub(crate) use arithmetic::{Arithmetic, LONG_STRING, power};
pub(crate) use convert::{Hint, as_uint32, is_white_space, number_to_string, string_to_big_int, to_int32};
pub use iterate::IteratorRecord;
pub use objects::IntoKey;
