//! Objects, functions, errors, symbols, arrays, iterators and keyed collections.

use crate::Vm;

pub(super) fn install(_vm: &mut Vm) {}
