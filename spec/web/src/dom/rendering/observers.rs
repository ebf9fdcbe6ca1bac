//! What the two observers of layout have in common.

use loopcheck_host::host_of;
use loopcheck_script::{Call, JsResult, Ref, Value, Vm};

use crate::dom::node::{as_node, is_element};
use crate::idl::{illegal_invocation, require_arguments};

/// The first slot of either.
pub(super) const CALLBACK: usize = 0;

/// Whether a frame is drawn at all, and where, depends on the layout of the page around it.
pub(super) fn refuse_in_frame(vm: &mut Vm, what: &str) -> JsResult<()> {
    if host_of(vm).seat().is_frame { Err(vm.unsupported(format!("{what} in an `iframe`"))) } else { Ok(()) }
}

/// The words are Chromium's.
pub(super) fn callback(vm: &mut Vm, call: &Call, interface: &str) -> JsResult {
    refuse_in_frame(vm, &format!("`{interface}`"))?;
    let fault = match call.arguments.first() {
        Some(&callback) if vm.is_callable(callback) => return Ok(callback),
        Some(_) => "parameter 1 is not of type 'Function'",
        None => "1 argument required, but only 0 present",
    };
    Err(vm.type_error(format!("Failed to construct '{interface}': {fault}.")))
}

pub(super) fn this(vm: &mut Vm, call: &Call, class: &'static str) -> JsResult<Ref> {
    vm.as_record(call.this, class).ok_or_else(|| illegal_invocation(vm))
}

/// The observer and the element of a call of `method`.
pub(super) fn this_and_target(vm: &mut Vm, call: &Call, interface: &'static str, method: &str) -> JsResult<(Ref, Ref)> {
    let observer = this(vm, call, interface)?;
    require_arguments(vm, call, interface, 1)?;
    let target = as_node(vm, call.argument(0)).filter(|&it| is_element(vm, it)).ok_or_else(|| {
        vm.type_error(format!("Failed to execute '{method}' on '{interface}': parameter 1 is not of type 'Element'."))
    })?;
    Ok((observer, target))
}

/// Any number from `least` to just below `most`. The search goes both ways where the program tests it.
pub(super) fn any_between(vm: &mut Vm, least: f64, most: f64) -> JsResult {
    let share = vm.random();
    vm.combine(least.into(), most - least, share)
}

/// A slot that is worked out when it is first read.
pub(super) fn lazily(vm: &mut Vm, record: Ref, slot: usize, make: impl FnOnce(&mut Vm) -> JsResult) -> JsResult {
    if vm.slot(record, slot) == Value::Undefined {
        make(vm).map(|made| vm.set_slot(record, slot, made))?;
    }
    Ok(vm.slot(record, slot))
}
