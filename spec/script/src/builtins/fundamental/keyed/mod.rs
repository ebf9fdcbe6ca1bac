//! The keyed collections, and what they have in common.
//!
//! <https://tc39.es/ecma262/#sec-keyed-collections>

mod algebra;
mod map;
mod set;
mod weak;

use super::iterator::define_next;
use crate::heap::{Cell, Heap};
use crate::interpret::UNWATCHED_ROUNDS;
use crate::object::{Collection, Cursor, CursorYields, Kind, Object, Sameness};
use crate::realm::intrinsics;
use crate::{Call, JsResult, Ref, Value, Vm};

/// One of the four classes.
#[derive(Clone, Copy)]
struct Class {
    name: &'static str,
    prototype: Ref,
}

/// The class of the iterators over a Map or a Set.
#[derive(Clone, Copy)]
struct IteratorClass {
    name: &'static str,
    prototype: Ref,
    next: Ref,
    over: Class,
}

pub(super) fn install(vm: &mut Vm) {
    map::install(vm);
    set::install(vm);
    algebra::install(vm);
    weak::install(vm);
}

impl Class {
    fn create(self, vm: &mut Vm) -> Ref {
        vm.allocate(Object::new(Some(self.prototype), Kind::Collection(Box::new(Collection::new(self.name)))))
    }

    /// Makes a collection and fills it through its own `set` or `add`, which a subclass may have replaced.
    fn construct(self, vm: &mut Vm, call: &Call, adder: &str) -> JsResult {
        let prototype = vm.prototype_for_new(call, self.name, self.prototype)?;
        let collection = Value::Object(Class { prototype, ..self }.create(vm));
        let iterable = call.argument(0);
        if iterable.is_nullish() {
            return Ok(collection);
        }
        let add = vm.get(collection, adder).and_then(|add| vm.callable(add))?;
        if adder == "set" {
            for_each_entry(vm, iterable, |vm, key, value| vm.call(add, collection, &[key, value]).map(drop))?;
        } else {
            let record = vm.get_iterator(iterable)?;
            vm.for_each_of(record, |vm, value| vm.call(add, collection, &[value]).map(drop))?;
        }
        Ok(collection)
    }

    fn this(self, vm: &mut Vm, call: &Call) -> JsResult<Ref> {
        match (call.this, vm.kind_of(call.this)) {
            (Value::Object(object), Some(Kind::Collection(collection))) if collection.class == self.name => Ok(object),
            _ => Err(vm.incompatible_receiver(call, self.name)),
        }
    }

    fn add(self, vm: &mut Vm, call: &Call, insert: impl FnOnce(&mut Vm, Ref)) -> JsResult {
        vm.growing(
            call.this,
            |_, object| matches!(&object.kind, Kind::Collection(collection) if collection.class == self.name),
            |vm| self.this(vm, call).map(|this| insert(vm, this)).map(|()| call.this),
        )
    }

    fn get(self, vm: &mut Vm, call: &Call) -> JsResult {
        self.this(vm, call).map(|this| vm.collection_get(this, call.argument(0)).unwrap_or_default())
    }

    fn has(self, vm: &mut Vm, call: &Call) -> JsResult {
        self.this(vm, call).map(|this| vm.collection_get(this, call.argument(0)).is_some().into())
    }

    /// For a leaf: `this`, and what the first argument is looked up by there.
    #[inline(always)]
    fn plain_sameness<'heap>(
        self,
        heap: &'heap Heap,
        this: &Value,
        arguments: &[Value],
    ) -> Option<(&'heap Collection, Sameness)> {
        let Cell::Object(Object { kind: Kind::Collection(collection), .. }) = heap.read(this.as_object()?) else {
            return None;
        };
        let sameness =
            collection.plain_sameness(heap, *arguments.first()?).filter(|_| collection.class == self.name)?;
        Some((collection, sameness))
    }

    #[inline(always)]
    fn get_as_leaf(self, heap: &Heap, this: &Value, arguments: &[Value]) -> Option<Value> {
        self.plain_sameness(heap, this, arguments).map(|(it, key)| it.entries.get(&key).unwrap_or_default())
    }

    #[inline(always)]
    fn has_as_leaf(self, heap: &Heap, this: &Value, arguments: &[Value]) -> Option<Value> {
        self.plain_sameness(heap, this, arguments).map(|(it, key)| it.entries.get(&key).is_some().into())
    }

    fn delete(self, vm: &mut Vm, call: &Call) -> JsResult {
        self.this(vm, call).map(|this| vm.collection_delete(this, call.argument(0)).into())
    }

    fn size(self, vm: &mut Vm, call: &Call) -> JsResult {
        self.this(vm, call).map(|this| vm.collection(this).len().into())
    }

    fn clear(self, vm: &mut Vm, call: &Call) -> JsResult {
        let this = self.this(vm, call)?;
        vm.collection_mut(this).clear();
        Ok(Value::Undefined)
    }

    fn for_each(self, vm: &mut Vm, call: &Call) -> JsResult {
        let mut cursor = Cursor::new(self.name, self.this(vm, call)?, CursorYields::Entries);
        let callback = vm.callable(call.argument(0))?;
        let visit = |vm: &mut Vm, entry: Option<(Value, Value)>| match entry {
            Some((key, value)) => vm.call(callback, call.argument(1), &[value, key, call.this]).map(|_| true),
            None => Ok(false),
        };
        for _ in 0..UNWATCHED_ROUNDS {
            let entry = vm.advance_cursor(&mut cursor);
            if !visit(vm, entry)? {
                return Ok(Value::Undefined);
            }
        }
        // The callback can add what it deletes, for ever. To see that, states must have the cursor.
        let place = vm.allocate(Object::new(None, Kind::Cursor(cursor)));
        let round = |vm: &mut Vm| {
            let Kind::Cursor(mut cursor) = vm.object(place).kind else { unreachable!("only this loop has it") };
            let entry = vm.advance_cursor(&mut cursor);
            vm.object_mut(place).kind = Kind::Cursor(cursor);
            visit(vm, entry)
        };
        vm.repeat(&[place.into(), callback, call.argument(1), call.this], round).map(|()| Value::Undefined)
    }
}

impl IteratorClass {
    fn install(self, vm: &mut Vm) {
        vm.inherit(self.prototype, intrinsics::ITERATOR_PROTOTYPE);
        define_next(vm, self.prototype, self.next);
        vm.define_tag(self.prototype, self.name);
    }

    fn create(self, vm: &mut Vm, call: &Call, yields: CursorYields) -> JsResult {
        let cursor = Cursor::new(self.name, self.over.this(vm, call)?, yields);
        Ok(vm.allocate(Object::new(Some(self.prototype), Kind::Cursor(cursor))).into())
    }

    fn step(self, vm: &mut Vm, call: &Call) -> JsResult<Option<Value>> {
        let (iterator, mut cursor) = match (call.this, vm.kind_of(call.this)) {
            (Value::Object(iterator), Some(&Kind::Cursor(cursor))) if cursor.class == self.name => (iterator, cursor),
            _ => return Err(vm.incompatible_receiver(call, self.name)),
        };
        let entry = vm.advance_cursor(&mut cursor);
        vm.object_mut(iterator).kind = Kind::Cursor(cursor);
        Ok(entry.map(|(key, value)| match cursor.yields {
            CursorYields::Keys => key,
            CursorYields::Values => value,
            CursorYields::Entries => vm.new_array(vec![key, value]).into(),
        }))
    }
}

pub(super) fn step_map_iterator(vm: &mut Vm, call: &Call) -> JsResult<Option<Value>> {
    map::ITERATOR.step(vm, call)
}

pub(super) fn step_set_iterator(vm: &mut Vm, call: &Call) -> JsResult<Option<Value>> {
    set::ITERATOR.step(vm, call)
}

/// AddEntriesFromIterable.
pub(super) fn for_each_entry(
    vm: &mut Vm,
    iterable: Value,
    mut add: impl FnMut(&mut Vm, Value, Value) -> JsResult<()>,
) -> JsResult<()> {
    let record = vm.get_iterator(iterable)?;
    vm.for_each_of(record, |vm, entry| {
        if !entry.is_object() {
            return Err(vm.type_error(format!("Iterator value {} is not an entry object", vm.describe(entry))));
        }
        let (key, value) = (vm.get(entry, 0)?, vm.get(entry, 1)?);
        add(vm, key, value)
    })
}

/// GroupBy, as a Map from each key to the array of its members.
pub(super) fn group_by(vm: &mut Vm, call: &Call, coerce: fn(&mut Vm, Value) -> JsResult) -> JsResult<Ref> {
    let callback = vm.callable(call.argument(1))?;
    let record = vm.get_iterator(call.argument(0))?;
    let groups = map::MAP.create(vm);
    let mut index = 0u64;
    vm.for_each_of(record, |vm, member| {
        let key = vm.call(callback, Value::Undefined, &[member, index.into()]).and_then(|key| coerce(vm, key))?;
        index += 1;
        let Some(Value::Object(group)) = vm.collection_get(groups, key) else {
            let group = vm.new_array(vec![member]);
            vm.collection_set(groups, key, group.into());
            return Ok(());
        };
        let length = vm.length_of_array_like(group)?;
        vm.create_data_property(group, length, member)
    })?;
    Ok(groups)
}
