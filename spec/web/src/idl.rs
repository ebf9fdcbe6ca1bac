//! What all interfaces have in common: their objects, their attributes, and the checks on their arguments.
//!
//! <https://webidl.spec.whatwg.org/#javascript-binding>

use loopcheck_host::work::object;
use loopcheck_host::{Host, host_of};
use loopcheck_script::{Abrupt, Call, JsResult, NativeFn, Ref, Value, Vm, caught};

/// Makes an object one of the host's own intrinsics. It is for use before any program has run.
pub fn keep(vm: &mut Vm, name: &'static str, object: Ref) {
    host_of(vm).intrinsics.insert(name, object);
}

pub fn intrinsic(vm: &Vm, name: &str) -> Ref {
    vm.host::<Host>().intrinsics[name]
}

/// An interface's prototype, whatever the program has done to the global of that name.
pub fn prototype_of(vm: &Vm, interface: &str) -> Ref {
    intrinsic(vm, interface)
}

/// Defines an interface on the global object, and returns its prototype.
pub fn define_interface(vm: &mut Vm, name: &'static str, parent: Option<Ref>, construct: NativeFn) -> Ref {
    let prototype = vm.new_object();
    let constructor = vm.define_class(name, 0, construct, prototype);
    vm.define_tag(prototype, name);
    keep(vm, name, prototype);
    if let Some(parent) = parent {
        vm.inherit(prototype, parent);
        vm.inherit(constructor, interface_object(vm, parent));
    }
    prototype
}

/// The constructor that `define_interface` made for this prototype. It is for use before any program has run.
pub(crate) fn interface_object(vm: &Vm, prototype: Ref) -> Ref {
    vm.peek_property(prototype, loopcheck_script::names::CONSTRUCTOR)
        .and_then(Value::as_object)
        .expect("an interface's prototype")
}

/// The prototype for what an interface's constructor makes.
pub(crate) fn prototype_for_new(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    let own = vm.peek_property(call.callee, loopcheck_script::names::PROTOTYPE).and_then(Value::as_object);
    let name = vm.describe(vm.peek_property(call.callee, loopcheck_script::names::NAME).unwrap_or_default());
    vm.prototype_for_new(call, &name, own.expect("an interface's prototype is constant"))
}

pub fn illegal_constructor(vm: &mut Vm, _: &Call) -> JsResult {
    Err(vm.type_error("Illegal constructor"))
}

/// Defines read-only attributes that give slots of a record of `class`.
pub(crate) fn define_slots(vm: &mut Vm, prototype: Ref, class: &'static str, attributes: &[(&str, usize)]) {
    vm.show_slots(prototype, class, attributes);
    let get: NativeFn = |vm, call| {
        let [class, slot] = vm.captured(call);
        let (class, slot) = (vm.to_text(class)?, vm.to_length(slot)?);
        let record = vm.as_record(call.this, &class).ok_or_else(|| illegal_invocation(vm))?;
        Ok(vm.slot(record, slot as usize))
    };
    let class = vm.string(class);
    for &(name, slot) in attributes {
        vm.define_accessor(prototype, name, get, None, &[class, slot.into()]);
    }
}

pub(crate) fn illegal_invocation(vm: &mut Vm) -> Abrupt {
    vm.type_error("Illegal invocation")
}

pub(crate) fn require_arguments(vm: &mut Vm, call: &Call, interface: &str, required: usize) -> JsResult<()> {
    let given = call.arguments.len();
    if given >= required {
        return Ok(());
    }
    let name = vm.describe(vm.peek_property(call.callee, loopcheck_script::names::NAME).unwrap_or_default());
    let plural = if required == 1 { "" } else { "s" };
    Err(vm.type_error(format!(
        "Failed to execute '{name}' on '{interface}': {required} argument{plural} required, but only {given} present."
    )))
}

/// A member of an optional dictionary.
pub fn member(vm: &mut Vm, dictionary: Value, name: &str) -> JsResult {
    if dictionary.is_object() { vm.get(dictionary, name) } else { Ok(Value::Undefined) }
}

pub(crate) fn flag(vm: &mut Vm, dictionary: Value, name: &str) -> JsResult<bool> {
    member(vm, dictionary, name).map(|value| vm.to_boolean(value))
}

pub fn is_set(vm: &Vm, record: Ref, slot: usize) -> bool {
    vm.to_boolean(vm.slot(record, slot))
}

/// An operation that returns a promise rejects it instead of throwing.
pub(crate) fn promised(vm: &mut Vm, steps: impl FnOnce(&mut Vm, Ref) -> JsResult<()>) -> JsResult {
    let promise = vm.new_promise();
    if let Err(reason) = caught(steps(vm, promise))? {
        vm.reject_promise(promise, reason);
    }
    Ok(promise.into())
}

/// Web IDL's checks on a call of one of the window's operations: its receiver, and that it has the arguments it needs.
pub(crate) fn check_call(vm: &mut Vm, call: &Call, required: usize) -> JsResult<()> {
    if !call.this.is_nullish() && call.this != loopcheck_script::intrinsics::GLOBAL.into() {
        return Err(illegal_invocation(vm));
    }
    require_arguments(vm, call, "Window", required)
}

pub(crate) fn required_callback(vm: &mut Vm, call: &Call, method: &str) -> JsResult {
    check_call(vm, call, 1)?;
    if vm.is_callable(call.argument(0)) {
        return Ok(call.argument(0));
    }
    Err(vm.type_error(format!("Failed to execute '{method}' on 'Window': parameter 1 is not of type 'Function'.")))
}

/// Fulfils or rejects a promise after a chain of so many microtasks.
pub(crate) fn settle_after(vm: &mut Vm, hops: u32, promise: Ref, result: Result<Value, Value>) -> JsResult<()> {
    let hop: NativeFn = |vm, call| {
        let [hops, promise, value, is_ok] = vm.captured(call);
        let (hops, result) = (vm.to_uint32(hops)?, if vm.to_boolean(is_ok) { Ok(value) } else { Err(value) });
        settle_after(vm, hops - 1, object(promise), result).map(|()| Value::Undefined)
    };
    match result {
        Ok(value) | Err(value) if hops > 0 => {
            let settled = vm.new_promise();
            vm.resolve_promise(settled, Value::Undefined)?;
            vm.upon(settled, hop, hop, &[hops.into(), promise.into(), value, result.is_ok().into()]);
        }
        Ok(value) => vm.resolve_promise(promise, value)?,
        Err(reason) => vm.reject_promise(promise, reason),
    }
    Ok(())
}
