//! `Set`. Each element is stored as both key and value, which is how `entries` and `forEach` show it.
//!
//! <https://tc39.es/ecma262/#sec-set-objects>

use super::{Class, IteratorClass};
use crate::object::CursorYields;
use crate::realm::{intrinsics, names};
use crate::{Attributes, Ref, Value, Vm};

pub(super) const SET: Class = Class { name: "Set", prototype: intrinsics::SET_PROTOTYPE };
pub(super) const ITERATOR: IteratorClass = IteratorClass {
    name: "Set Iterator",
    prototype: intrinsics::SET_ITERATOR_PROTOTYPE,
    next: intrinsics::SET_ITERATOR_NEXT,
    over: SET,
};

pub(super) fn install(vm: &mut Vm) {
    let constructor = vm.define_class(SET.name, 0, |vm, call| SET.construct(vm, call, "add"), SET.prototype);
    vm.define_species(constructor);
    vm.define_methods(
        SET.prototype,
        &[
            ("add", 1, |vm, call| SET.add(vm, call, |vm, set| insert(vm, set, call.argument(0)))),
            ("clear", 0, |vm, call| SET.clear(vm, call)),
            ("delete", 1, |vm, call| SET.delete(vm, call)),
            ("entries", 0, |vm, call| ITERATOR.create(vm, call, CursorYields::Entries)),
            ("forEach", 1, |vm, call| SET.for_each(vm, call)),
            ("has", 1, |vm, call| SET.has(vm, call)),
        ],
    );
    vm.define_leaves(SET.prototype, &[("has", |heap, this, arguments| SET.has_as_leaf(heap, this, arguments))]);
    let values =
        vm.define_method(SET.prototype, "values", 0, |vm, call| ITERATOR.create(vm, call, CursorYields::Values));
    vm.put(SET.prototype, "keys", values, Attributes::HIDDEN);
    vm.put(SET.prototype, names::SYMBOL_ITERATOR, values, Attributes::HIDDEN);
    vm.define_accessor(SET.prototype, "size", |vm, call| SET.size(vm, call), None, &[]);
    vm.define_tag(SET.prototype, SET.name);
    ITERATOR.install(vm);
}

pub(super) fn contains(vm: &Vm, set: Ref, element: Value) -> bool {
    vm.collection_get(set, element).is_some()
}

/// Adding an element again writes nothing, and so conflicts with no other task.
pub(super) fn insert(vm: &mut Vm, set: Ref, element: Value) {
    if !contains(vm, set, element) {
        let element = if vm.unless_vague(element) == 0.into() { 0.into() } else { element };
        vm.collection_set(set, element, element);
    }
}
