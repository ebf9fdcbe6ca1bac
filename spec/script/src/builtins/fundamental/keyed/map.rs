//! `Map`.
//!
//! <https://tc39.es/ecma262/#sec-map-objects>

use super::{Class, IteratorClass, group_by};
use crate::heap::{Cells, Heap};
use crate::object::{Collection, CursorYields, Kind};
use crate::realm::{intrinsics, names};
use crate::{Attributes, Call, JsResult, OnWrite, Value, Vm};

pub(super) const MAP: Class = Class { name: "Map", prototype: intrinsics::MAP_PROTOTYPE };
pub(super) const ITERATOR: IteratorClass = IteratorClass {
    name: "Map Iterator",
    prototype: intrinsics::MAP_ITERATOR_PROTOTYPE,
    next: intrinsics::MAP_ITERATOR_NEXT,
    over: MAP,
};

pub(super) fn install(vm: &mut Vm) {
    let constructor = vm.define_class(MAP.name, 0, |vm, call| MAP.construct(vm, call, "set"), MAP.prototype);
    vm.define_method(constructor, "groupBy", 2, |vm, call| group_by(vm, call, |_, key| Ok(key)).map(Value::Object));
    vm.define_species(constructor);
    vm.define_methods(
        MAP.prototype,
        &[
            ("clear", 0, |vm, call| MAP.clear(vm, call)),
            ("delete", 1, |vm, call| MAP.delete(vm, call)),
            ("forEach", 1, |vm, call| MAP.for_each(vm, call)),
            ("get", 1, |vm, call| MAP.get(vm, call)),
            ("has", 1, |vm, call| MAP.has(vm, call)),
            ("keys", 0, |vm, call| ITERATOR.create(vm, call, CursorYields::Keys)),
            ("set", 2, set),
            ("values", 0, |vm, call| ITERATOR.create(vm, call, CursorYields::Values)),
        ],
    );
    vm.define_leaves(
        MAP.prototype,
        &[
            ("get", |heap, this, arguments| MAP.get_as_leaf(heap, this, arguments)),
            ("has", |heap, this, arguments| MAP.has_as_leaf(heap, this, arguments)),
            ("set", set_as_leaf),
        ],
    );
    let entries =
        vm.define_method(MAP.prototype, "entries", 0, |vm, call| ITERATOR.create(vm, call, CursorYields::Entries));
    vm.put(MAP.prototype, names::SYMBOL_ITERATOR, entries, Attributes::HIDDEN);
    vm.define_accessor(MAP.prototype, "size", |vm, call| MAP.size(vm, call), None, &[]);
    vm.define_tag(MAP.prototype, MAP.name);
    vm.lacks(MAP.prototype, "Map.prototype.", "getOrInsert getOrInsertComputed", OnWrite::Define);
    ITERATOR.install(vm);
}

fn set(vm: &mut Vm, call: &Call) -> JsResult {
    MAP.add(vm, call, |vm, map| vm.collection_set(map, call.argument(0), call.argument(1)))
}

fn set_as_leaf(mut heap: &mut Heap, this: &Value, arguments: &[Value]) -> Option<Value> {
    let (map, &[key, value]) = (this.as_object()?, arguments) else { return None };
    let sameness = MAP.plain_sameness(heap, this, arguments)?.1;
    let Kind::Collection(collection) = &mut heap.object_mut(map)?.kind else { return None };
    collection.set(sameness, key, value);
    heap.charge(Collection::ENTRY_BYTES);
    Some(map.into())
}
