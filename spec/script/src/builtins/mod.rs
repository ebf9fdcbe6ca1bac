//! The standard built-in objects, a file or a folder for each.

mod asynchronous;
mod binary;
mod clone;
mod fundamental;
mod native;
mod numeric;
mod parcel;
mod textual;

pub use clone::EXCEPTION_PARTS;
pub(crate) use fundamental::{ARRAY_ITERATOR, new_array_iterator, step_dense_array, step_directly};
pub(crate) use native::Leaf;
pub use native::{Call, NativeFn, code_offset};
pub(crate) use numeric::parse_date;
pub(crate) use numeric::{round_to_half_precision, to_big_int};
pub use parcel::Parcel;
pub(crate) use textual::regexp;

use crate::Vm;

pub(crate) fn install(vm: &mut Vm) {
    fundamental::install(vm);
    textual::install(vm);
    numeric::install(vm);
    binary::install(vm);
    asynchronous::install(vm);
}

/// An index or a length, which has 53 bits. In WebAssembly `as usize` would make a small one of 2 ** 32.
fn saturated(index: u64) -> usize {
    usize::try_from(index).unwrap_or(usize::MAX)
}
