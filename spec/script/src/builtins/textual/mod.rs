//! Strings, regular expressions, JSON and URIs.

mod json;
pub(crate) mod regexp;
mod string;
mod units;
mod uri;

pub(super) use units::trim_start;

use crate::Vm;

pub(super) fn install(vm: &mut Vm) {
    string::install(vm);
    regexp::install(vm);
    json::install(vm);
    uri::install(vm);
}
