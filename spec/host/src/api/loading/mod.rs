//! Loading a page: the parser, its scripts, and the events at the end.

pub(crate) mod manual;

use loopcheck_script::Vm;

/// What the future depends on, outside the heap.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct State {}

pub(crate) fn install(_: &mut Vm) {}
