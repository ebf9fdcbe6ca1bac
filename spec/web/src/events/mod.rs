//! Events: their classes, their targets and their dispatch, and the events that errors and aborts fire.

pub mod abort;
mod classes;
pub mod dispatch;
pub mod event;
pub mod exception;
pub mod handlers;
pub mod hooks;
mod listeners;
pub(crate) mod manual;
mod path;
pub(crate) mod reporting;
pub mod target;

use loopcheck_host::Api;
use loopcheck_script::{JsResult, Ref, Value, Vm};

pub const API: Api = Api::new(install).with_manual(&[
    &manual::DISPATCH_ORDER,
    &manual::DISPATCH_SNAPSHOT,
    &manual::HANDLER_POSITION,
    &manual::ABORT_SYNC,
    &manual::ABORT_TIMEOUT,
    &manual::ERROR_REPORT,
    &manual::REJECTION_HANDLED,
]);

/// Uncaught exceptions and unhandled rejections fire events at the global object.
pub const REPORTING: Api = Api::new(reporting::install);

/// The window's `on…` attributes, and `window.event`.
pub const ON_WINDOW: Api = Api::new(|vm| {
    handlers::install(vm);
    dispatch::define_current_event(vm);
});

fn install(vm: &mut Vm) {
    target::install(vm);
    abort::install(vm);
    event::install(vm);
    exception::install(vm);
}

/// The objects in a slot that holds a list. Its array is replaced and never changed, and an empty list has none.
pub(super) fn list(vm: &mut Vm, record: Ref, slot: usize) -> JsResult<Vec<Ref>> {
    let Value::Object(array) = vm.slot(record, slot) else { return Ok(Vec::new()) };
    Ok(vm.list_from_array_like(array.into())?.into_iter().filter_map(Value::as_object).collect())
}

fn set_list(vm: &mut Vm, record: Ref, slot: usize, list: &[Ref]) {
    let array = (!list.is_empty()).then(|| vm.new_array(list.iter().copied().map(Value::Object).collect()));
    vm.set_slot(record, slot, array.map_or(Value::Undefined, Value::Object));
}

pub(super) fn edit_list(vm: &mut Vm, record: Ref, slot: usize, edit: impl FnOnce(&mut Vec<Ref>)) -> JsResult<()> {
    let mut objects = list(vm, record, slot)?;
    edit(&mut objects);
    set_list(vm, record, slot, &objects);
    Ok(())
}
