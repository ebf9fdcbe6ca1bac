//! The global object's own values, and the parts of the standard library that the model lacks.
//!
//! <https://tc39.es/ecma262/#sec-global-object>

use crate::realm::intrinsics::GLOBAL;
use crate::{Attributes, Nature, OnWrite, Value, Vm};

const LACKING: &str = "Atomics FinalizationRegistry SharedArrayBuffer Temporal WebAssembly";
const NOT_IN_EVERY_ENGINE: &str = "SharedArrayBuffer Temporal Date.prototype.toTemporalInstant Math.sumPrecise \
    Iterator.zip Iterator.zipKeyed";

pub(super) fn install(vm: &mut Vm) {
    vm.put(GLOBAL, "globalThis", GLOBAL, Attributes::HIDDEN);
    vm.put(GLOBAL, "undefined", Value::Undefined, Attributes::CONSTANT);
    vm.put(GLOBAL, "NaN", f64::NAN, Attributes::CONSTANT);
    vm.put(GLOBAL, "Infinity", f64::INFINITY, Attributes::CONSTANT);
    super::dynamic::install(vm);
    vm.lacks(GLOBAL, "", LACKING, OnWrite::Define);
    vm.declare_nature(Nature::Object, "Atomics WebAssembly");
    vm.declare_nature(Nature::Optional, NOT_IN_EVERY_ENGINE);
}
