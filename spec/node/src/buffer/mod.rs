//! `buffer`: <https://nodejs.org/api/buffer.html>

pub(crate) mod bytes;
pub(crate) mod pool;

use loopcheck_host::Api;
use loopcheck_script::{Attributes, NativeFn, Value, Vm, intrinsics};

pub(crate) const API: Api = Api::new(install);

/// The global `Buffer`, whose module is loaded only if a run reads it.
fn install(vm: &mut Vm) {
    let get: NativeFn =
        |vm, _| vm.require(vm.main_source(), "node:buffer".into()).and_then(|module| vm.get(module, "Buffer"));
    let set: NativeFn = |vm, call| {
        vm.put(intrinsics::GLOBAL, "Buffer", call.argument(0), Attributes::HIDDEN);
        Ok(Value::Undefined)
    };
    vm.define_accessor(intrinsics::GLOBAL, "Buffer", get, Some(set), &[]);
}
