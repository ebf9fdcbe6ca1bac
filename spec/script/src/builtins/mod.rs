//! The standard built-in objects, a file or a folder for each.

mod asynchronous;
mod fundamental;
mod native;
mod textual;

pub use native::{Call, NativeFn};
pub(crate) use textual::regexp;

use crate::Vm;

pub(crate) fn install(vm: &mut Vm) {
    fundamental::install(vm);
    textual::install(vm);
    asynchronous::install(vm);
}
