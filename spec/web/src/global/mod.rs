//! The global object as a window or a worker's scope, and the list of what real windows have and this one lacks.

use loopcheck_host::Api;
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Attributes, Call, NativeFn, Nature, OnWrite, Ref, Value, Vm};

use crate::events::handlers::define_handler;
use crate::idl::{define_interface, illegal_constructor, prototype_of};

/// The lists are the property names of `window` in Chromium 156, less those that the model has.
const MISSING: &str = include_str!("window.txt");
const MISSING_ATTRIBUTES: &str = include_str!("window-attributes.txt");

const MISSING_IN_WORKER: &str = "caches crossOriginIsolated fonts isSecureContext FileReaderSync Lock \
    LockManager Bun Deno";
/// A browser has none of these, but a program that uses one was written for Node, not to get a `ReferenceError`.
const OF_NODE: &str = "process require module exports __dirname __filename global Buffer setImmediate clearImmediate";

pub const WINDOW: Api = Api::new(install_window);
/// Makes another host's global object the window too, and leaves its own members and its list of missing ones alone.
pub const BESIDE_ANOTHER: Api = Api::new(|vm| {
    define_window(vm);
    vm.put(GLOBAL, "self", GLOBAL, Attributes::PLAIN);
});
pub const DEDICATED_WORKER: Api = Api::new(|vm| install_worker(vm, "DedicatedWorkerGlobalScope"));
pub const SERVICE_WORKER: Api = Api::new(|vm| {
    install_worker(vm, "ServiceWorkerGlobalScope");
    vm.lacks(GLOBAL, "", "EventSource WebSocket", OnWrite::Define);
});

const UNFORGEABLE: Attributes = Attributes { enumerable: true, ..Attributes::CONSTANT };

fn define_window(vm: &mut Vm) {
    let window = define_interface(vm, "Window", Some(prototype_of(vm, "EventTarget")), illegal_constructor);
    vm.inherit(GLOBAL, window);
    vm.put(GLOBAL, "window", GLOBAL, UNFORGEABLE);
}

fn install_window(vm: &mut Vm) {
    define_window(vm);
    vm.put(GLOBAL, "top", GLOBAL, UNFORGEABLE);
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
