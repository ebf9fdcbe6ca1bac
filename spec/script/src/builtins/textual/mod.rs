//! Strings, regular expressions, numbers, dates and JSON.

pub(crate) mod regexp;

use crate::Vm;

pub(super) fn install(_vm: &mut Vm) {}
