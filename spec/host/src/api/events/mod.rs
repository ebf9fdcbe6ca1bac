//! Events: their classes, their targets and their dispatch, and the events that errors and aborts fire.

pub(crate) mod abort;
pub(crate) mod dispatch;
pub(crate) mod errors;
pub(crate) mod event;
pub(crate) mod manual;
pub(crate) mod target;

use loopcheck_script::Vm;

pub(crate) fn install(vm: &mut Vm) {
    target::install(vm);
    abort::install(vm);
    event::install(vm);
    errors::install(vm);
}
