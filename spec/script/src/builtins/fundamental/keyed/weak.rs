//! `WeakMap`, `WeakSet` and `WeakRef`.
//!
//! The collections hold their keys strongly, which only a `WeakRef` could tell. For its target, see `heap/weak.rs`.
//!
//! <https://tc39.es/ecma262/#sec-weakmap-objects>

use super::super::symbol::key_for_symbol;
use super::{Class, set};
use crate::heap::{WEAK_REF, WEAK_REF_TO_FROZEN};
use crate::realm::intrinsics::{self, WEAK_REF_PROTOTYPE};
use crate::{Call, JsResult, OnWrite, Value, Vm};

const WEAK_MAP: Class = Class { name: "WeakMap", prototype: intrinsics::WEAK_MAP_PROTOTYPE };
const WEAK_SET: Class = Class { name: "WeakSet", prototype: intrinsics::WEAK_SET_PROTOTYPE };

pub(super) fn install(vm: &mut Vm) {
    vm.define_class(WEAK_MAP.name, 0, |vm, call| WEAK_MAP.construct(vm, call, "set"), WEAK_MAP.prototype);
    vm.define_methods(
        WEAK_MAP.prototype,
        &[
            ("delete", 1, |vm, call| WEAK_MAP.delete(vm, call)),
            ("get", 1, |vm, call| WEAK_MAP.get(vm, call)),
            ("has", 1, |vm, call| WEAK_MAP.has(vm, call)),
            ("set", 2, weak_map_set),
        ],
    );
    vm.define_leaves(
        WEAK_MAP.prototype,
        &[
            ("get", |heap, this, arguments| WEAK_MAP.get_as_leaf(heap, this, arguments)),
            ("has", |heap, this, arguments| WEAK_MAP.has_as_leaf(heap, this, arguments)),
        ],
    );
    vm.define_tag(WEAK_MAP.prototype, WEAK_MAP.name);
    vm.lacks(WEAK_MAP.prototype, "WeakMap.prototype.", "getOrInsert getOrInsertComputed", OnWrite::Define);

    vm.define_class(WEAK_SET.name, 0, |vm, call| WEAK_SET.construct(vm, call, "add"), WEAK_SET.prototype);
    vm.define_methods(
        WEAK_SET.prototype,
        &[
            ("add", 1, weak_set_add),
            ("delete", 1, |vm, call| WEAK_SET.delete(vm, call)),
            ("has", 1, |vm, call| WEAK_SET.has(vm, call)),
        ],
    );
    vm.define_tag(WEAK_SET.prototype, WEAK_SET.name);

    vm.define_class(WEAK_REF, 1, construct_weak_ref, WEAK_REF_PROTOTYPE);
    vm.define_method(WEAK_REF_PROTOTYPE, "deref", 0, |vm, call| {
        vm.assume(
            "The targets that only WeakRefs hold are collected all at once, between any two turns or never. One that a \
            weak collection holds stays.",
        );
        let this = vm.this_record(call, WEAK_REF)?;
        vm.consider_collecting(this);
        Ok(vm.slot(this, 0))
    });
    vm.define_tag(WEAK_REF_PROTOTYPE, WEAK_REF);
}

/// The first argument, if CanBeHeldWeakly.
fn weak_target(vm: &mut Vm, call: &Call, complaint: &str) -> JsResult {
    match call.argument(0) {
        target @ Value::Object(_) => Ok(target),
        target @ Value::Symbol(symbol) if key_for_symbol(vm, symbol).is_none() => Ok(target),
        _ => Err(vm.type_error(complaint)),
    }
}

fn weak_map_set(vm: &mut Vm, call: &Call) -> JsResult {
    let (map, key) = (WEAK_MAP.this(vm, call)?, weak_target(vm, call, "Invalid value used as weak map key")?);
    vm.collection_set(map, key, call.argument(1));
    Ok(call.this)
}

fn weak_set_add(vm: &mut Vm, call: &Call) -> JsResult {
    let (set, element) = (WEAK_SET.this(vm, call)?, weak_target(vm, call, "Invalid value used in weak set")?);
    set::insert(vm, set, element);
    Ok(call.this)
}

fn construct_weak_ref(vm: &mut Vm, call: &Call) -> JsResult {
    let target = weak_target(vm, call, "Invalid WeakRef: target must be an object or non-registered symbol")?;
    if matches!(target, Value::Object(cell) | Value::Symbol(cell) if vm.heap.is_of_start_up(cell)) {
        return Err(vm.unsupported(WEAK_REF_TO_FROZEN));
    }
    let prototype = vm.prototype_for_new(call, WEAK_REF, WEAK_REF_PROTOTYPE)?;
    let weak_ref = vm.new_record(prototype, WEAK_REF, &[target]);
    vm.weak_refs.fresh.push(weak_ref);
    Ok(weak_ref.into())
}
