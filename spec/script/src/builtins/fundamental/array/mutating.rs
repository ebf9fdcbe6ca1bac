//! The methods that change an array in place.

use super::array_like::{ArrayLike, safe_length};
use super::copying::copy_range;
use crate::heap::{Cells, Heap};
use crate::interpret::copy;
use crate::object::{Array, Kind, Object};
use crate::realm::intrinsics::ARRAY_PROTOTYPE;
use crate::{Call, JsResult, Value, Vm};

pub(super) fn install(vm: &mut Vm) {
    vm.define_methods(
        ARRAY_PROTOTYPE,
        &[
            ("copyWithin", 2, copy_within),
            ("fill", 1, fill),
            ("pop", 0, pop),
            ("push", 1, push),
            ("reverse", 0, reverse),
            ("shift", 0, |vm, call| remove_one(vm, call, |_| 0)),
            ("splice", 2, splice),
            ("unshift", 1, unshift),
        ],
    );
    vm.define_leaves(ARRAY_PROTOTYPE, &[("pop", pop_as_leaf), ("push", push_as_leaf)]);
}

fn copy_within(vm: &mut Vm, call: &Call) -> JsResult {
    let this = ArrayLike::this(vm, call)?;
    let (to, from) = (this.start(vm, call.argument(0))?, this.start(vm, call.argument(1))?);
    let count = this.end(vm, call.argument(2))?.saturating_sub(from).min(this.length - to);
    this.copy(vm, from, to, count, from < to && to < from + count)?;
    Ok(this.object.into())
}

fn fill(vm: &mut Vm, call: &Call) -> JsResult {
    let this = ArrayLike::this(vm, call)?;
    for index in this.start(vm, call.argument(1))?..this.end(vm, call.argument(2))? {
        this.set(vm, index, call.argument(0))?;
    }
    Ok(this.object.into())
}

fn reverse(vm: &mut Vm, call: &Call) -> JsResult {
    let this = ArrayLike::this(vm, call)?;
    for lower in 0..this.length / 2 {
        let upper = this.length - 1 - lower;
        let (first, last) = (this.element(vm, lower)?, this.element(vm, upper)?);
        if first.is_some() || last.is_some() {
            this.set_element(vm, lower, last)?;
            this.set_element(vm, upper, first)?;
        }
    }
    Ok(this.object.into())
}

fn remove_one(vm: &mut Vm, call: &Call, position: fn(u64) -> u64) -> JsResult {
    let this = ArrayLike::this(vm, call)?;
    if this.length == 0 {
        return this.set_length(vm, 0).map(|()| Value::Undefined);
    }
    let removed = this.get(vm, position(this.length))?;
    replace_range(vm, this, position(this.length), 1, &[])?;
    Ok(removed)
}

fn pop(vm: &mut Vm, call: &Call) -> JsResult {
    pop_as_leaf(&mut vm.heap, &call.this, &[]).map_or_else(|| remove_one(vm, call, |length| length - 1), Ok)
}

fn push(vm: &mut Vm, call: &Call) -> JsResult {
    insert_arguments(vm, call, |length| length)
}

/// `this`, if it is a plain array that `is_fit`.
#[inline(always)]
fn plain_array<'heap>(
    heap: &'heap mut &mut Heap,
    this: &Value,
    is_fit: impl Fn(&Array) -> bool,
) -> Option<&'heap mut Array> {
    let this = this.as_object()?;
    let read = |link| heap.object(link);
    let object @ Object { kind: Kind::Array(array), .. } = read(this)? else { return None };
    (is_fit(array) && crate::object::is_plain_array(object, read)).then_some(())?;
    if let Kind::Array(array) = &mut heap.object_mut(this)?.kind { Some(array) } else { None }
}

fn push_as_leaf(mut heap: &mut Heap, this: &Value, arguments: &[Value]) -> Option<Value> {
    let ([value], array) = (<&[_; 1]>::try_from(arguments).ok()?, plain_array(&mut heap, this, |_| true)?);
    copy(array.push(Value::Undefined), value);
    let length = array.length;
    heap.charge(size_of::<Value>());
    Some(length.into())
}

fn pop_as_leaf(mut heap: &mut Heap, this: &Value, _: &[Value]) -> Option<Value> {
    let last = |array: &Array| array.elements.get(array.length.checked_sub(1)? as usize).copied();
    let array = plain_array(&mut heap, this, |array| last(array).is_some_and(|it| !matches!(it, Value::Empty)))?;
    let removed = last(array);
    array.length -= 1;
    array.elements.resize(array.length as usize);
    removed
}

fn unshift(vm: &mut Vm, call: &Call) -> JsResult {
    vm.shift_elements(call.this);
    insert_arguments(vm, call, |_| 0)
}

fn insert_arguments(vm: &mut Vm, call: &Call, position: fn(u64) -> u64) -> JsResult {
    vm.growing(call.this, is_plain_array, |vm| insert_at(vm, call, position))
}

fn insert_at(vm: &mut Vm, call: &Call, position: fn(u64) -> u64) -> JsResult {
    let this = ArrayLike::this(vm, call)?;
    let length = safe_length(vm, this.length + call.arguments.len() as u64)?;
    replace_range(vm, this, position(this.length), 0, call.arguments)?;
    Ok(length.into())
}

fn splice(vm: &mut Vm, call: &Call) -> JsResult {
    let this = ArrayLike::this(vm, call)?;
    let (start, count) = this.splice_range(vm, call)?;
    safe_length(vm, this.length - count + call.rest(2).len() as u64)?;
    let removed = copy_range(vm, this, start, count)?;
    replace_range(vm, this, start, count, call.rest(2))?;
    Ok(removed)
}

/// The writes of `splice`, which are also those of `push`, `pop`, `shift` and `unshift`.
fn replace_range(vm: &mut Vm, this: ArrayLike, start: u64, removed: u64, items: &[Value]) -> JsResult<()> {
    let added = items.len() as u64;
    let (following, length) = (this.length - start - removed, this.length - removed + added);
    if following > 0 {
        store_last_holes(vm, this)?;
    }
    if is_plain(vm, this)
        && let Ok(length) = u32::try_from(length)
    {
        vm.heap.charge(size_of_val(items));
        let Kind::Array(array) = &mut vm.object_mut(this.object).kind else { return Ok(()) };
        array.length = length;
        let moved = array.elements.replace(start as usize..(start + removed) as usize, items);
        return vm.spend((moved + items.len()) as u64 / MOVES_PER_UNIT_OF_FUEL);
    }
    if added != removed {
        this.copy(vm, start + removed, start + added, following, added > removed)?;
    }
    (length..this.length).rev().try_for_each(|index| this.delete(vm, index))?;
    (start..).zip(items).try_for_each(|(index, &item)| this.set(vm, index, item))?;
    this.set_length(vm, length)
}

const MOVES_PER_UNIT_OF_FUEL: u64 = 32;

/// `new Array(n)` stores none of its holes, and then each would have to be moved by the standard's steps.
fn store_last_holes(vm: &mut Vm, this: ArrayLike) -> JsResult<()> {
    const MOST_HOLES: usize = 1 << 20;
    let object = vm.object(this.object);
    let Kind::Array(array) = &object.kind else { return Ok(()) };
    let (length, holes) = (array.length as usize, (array.length as usize).saturating_sub(array.elements.len()));
    if (1..=MOST_HOLES).contains(&holes) {
        vm.reserve((holes * size_of::<Value>()) as u64)?;
        if let Kind::Array(array) = &mut vm.object_mut(this.object).kind {
            array.elements.resize(length);
        }
    }
    Ok(())
}

/// Whether moving the elements in memory is all that the standard's steps would do: every element is dense, and no
/// hole shows an inherited one.
fn is_plain(vm: &Vm, this: ArrayLike) -> bool {
    let object = vm.object(this.object);
    matches!(&object.kind, Kind::Array(array) if u64::from(array.length) == this.length) && is_plain_array(vm, object)
}

fn is_plain_array(vm: &Vm, object: &Object) -> bool {
    crate::object::is_plain_array(object, |link| Some(vm.object(link)))
}
