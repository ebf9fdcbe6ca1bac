//! The global object as a window or a worker's scope, and the list of what real windows have and this one lacks.

use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Attributes, Call, JsResult, NativeFn, Nature, OnWrite, Ref, Value, Vm};

use super::target::define_handler;
use super::{define_interface, host_of, illegal_constructor, illegal_invocation, prototype_of};
use crate::host::Scope;

/// The lists are the property names of `window` in Chromium 156, less those that the model has.
const MISSING: &str = include_str!("missing/window.txt");
const MISSING_ATTRIBUTES: &str = include_str!("missing/window-attributes.txt");

const MISSING_IN_WORKER: &str = "caches crossOriginIsolated fonts indexedDB isSecureContext FileReaderSync Lock \
    LockManager Bun Deno";
/// A browser has none of these, but a program that uses one was written for Node, not to get a `ReferenceError`.
const OF_NODE: &str = "process require module exports __dirname __filename global Buffer setImmediate clearImmediate";

pub(crate) fn install(vm: &mut Vm) {
    match host_of(vm).scope {
        Scope::Window => install_window(vm),
        Scope::Worker => install_worker(vm, "DedicatedWorkerGlobalScope"),
        Scope::Server => install_worker(vm, "ServiceWorkerGlobalScope"),
        Scope::Node => {}
    }
}

fn install_window(vm: &mut Vm) {
    let window = define_interface(vm, "Window", Some(prototype_of(vm, "EventTarget")), illegal_constructor);
    vm.inherit(GLOBAL, window);
    let unforgeable = Attributes { enumerable: true, ..Attributes::CONSTANT };
    vm.put(GLOBAL, "window", GLOBAL, unforgeable);
    vm.put(GLOBAL, "top", GLOBAL, unforgeable);
    ["self", "parent"].into_iter().for_each(|name| vm.put(GLOBAL, name, GLOBAL, Attributes::PLAIN));
    ["name", "status"].into_iter().for_each(|name| define_string_attribute(vm, name));
    vm.lacks(GLOBAL, "", MISSING_ATTRIBUTES, OnWrite::Refuse);
    vm.lacks(GLOBAL, "", MISSING, OnWrite::Define);
    vm.lacks_foreign_globals(OF_NODE);
}

/// A worker lacks some of what a window has, so the list refuses a few names that would be a `ReferenceError` there.
fn install_worker(vm: &mut Vm, interface: &'static str) {
    let parent = define_interface(vm, "WorkerGlobalScope", Some(prototype_of(vm, "EventTarget")), illegal_constructor);
    let own = define_interface(vm, interface, Some(parent), illegal_constructor);
    vm.inherit(GLOBAL, own);
    vm.put(GLOBAL, "self", GLOBAL, Attributes::PLAIN);
    let name = vm.string("");
    vm.put(GLOBAL, "name", name, Attributes::PLAIN);
    for name in ["message", "messageerror", "error", "unhandledrejection", "rejectionhandled"] {
        define_handler(vm, GLOBAL, name);
    }

    [MISSING_IN_WORKER, MISSING].into_iter().for_each(|names| vm.declare_nature(Nature::Optional, names));
    vm.lacks(GLOBAL, "", MISSING_IN_WORKER, OnWrite::Define);
    vm.lacks(GLOBAL, "", MISSING, OnWrite::Define);
    vm.lacks_foreign_globals(OF_NODE);
}

/// A script's `var name` is the window's, which holds only strings.
fn define_string_attribute(vm: &mut Vm, name: &str) {
    fn holder(vm: &Vm, call: &Call) -> Ref {
        vm.captured::<1>(call)[0].as_object().expect("a record was captured")
    }
    let set: NativeFn = |vm, call| {
        let text = vm.to_string(call.argument(0)).map(|text| vm.string(text))?;
        vm.set_slot(holder(vm, call), 0, text);
        Ok(Value::Undefined)
    };
    let empty = vm.string("");
    let record = vm.new_record(GLOBAL, "DOMString", &[empty]);
    vm.define_accessor(GLOBAL, name, |vm, call| Ok(vm.slot(holder(vm, call), 0)), Some(set), &[record.into()]);
}

/// Web IDL's checks on a call of one of the window's operations: its receiver, and that it has the arguments it needs.
pub(crate) fn check_call(vm: &mut Vm, call: &Call, required: usize) -> JsResult<()> {
    if !call.this.is_nullish() && call.this != GLOBAL.into() {
        return Err(illegal_invocation(vm));
    }
    super::require_arguments(vm, call, "Window", required)
}
