//! The common cases of reading and writing variables and properties: those that run no code and cannot throw.
//!
//! Each gives `None` for any other case, and has then changed nothing. Each asks for every cell that its answer depends
//! on, so that a footprint misses none.

use crate::heap::{Cell, Cells};
use crate::object::{Attributes, InlineCache, Kind, Object, Properties, Property, is_plain_array};
use crate::operations::as_uint32;
use crate::realm::intrinsics::{GLOBAL, STRING_PROTOTYPE};
use crate::realm::names;
use crate::{Key, Ref, Value};

/// `*place = *value`. A value has often just been written as a tag and a payload, and a processor stalls if it must read
/// two such stores as one.
#[inline(always)]
pub(super) fn copy(place: &mut Value, value: &Value) {
    // The product and the rotation cost nothing, but are removed too late for the compiler to merge the cases again.
    match *value {
        Value::Number(number) => *place = Value::Number(number * 1.0),
        Value::Object(Ref(address)) => *place = Value::Object(Ref(address.rotate_left(0))),
        _ => *place = *value,
    }
}

#[inline(always)]
pub(super) fn object(heap: &impl Cells, object: Ref) -> Option<&Object> {
    if let Cell::Object(object) = heap.cell(object)? { Some(object) } else { None }
}

#[inline(always)]
pub(super) fn object_mut(heap: &mut impl Cells, object: Ref) -> Option<&mut Object> {
    if let Cell::Object(object) = heap.cell_mut(object)? { Some(object) } else { None }
}

/// A variable's value, once it has one.
#[inline(always)]
pub(super) fn variable(heap: &impl Cells, cell: Ref) -> Option<&Value> {
    match heap.cell(cell)? {
        Cell::Variable(Value::Empty) => None,
        Cell::Variable(value) => Some(value),
        _ => None,
    }
}

#[inline(always)]
pub(super) fn variable_mut(heap: &mut impl Cells, cell: Ref) -> Option<&mut Value> {
    if let Cell::Variable(value) = heap.cell_mut(cell)? { Some(value) } else { None }
}

/// Whether all its properties with names are in its table, leaving aside `length`.
#[inline(always)]
fn is_plain(object: &Object) -> bool {
    !object.is_legacy && !matches!(object.kind, Kind::Proxy(_) | Kind::View(_) | Kind::Namespace)
}

/// A data property, own or inherited. `name` must not be `length`.
#[inline(always)]
pub(super) fn named<'heap>(
    heap: &'heap impl Cells,
    base: &Value,
    name: Ref,
    cache: &InlineCache,
) -> Option<&'heap Value> {
    let Value::Object(holder) = *base else { return of_primitive(heap, base, name, cache) };
    let holder = object(heap, holder)?;
    match holder.properties.cached(cache, Key::Name(name)) {
        Some(value) if matches!(holder.kind, Kind::Ordinary) => Some(value),
        _ => search(heap, holder, name, cache),
    }
}

#[inline(never)]
fn of_primitive<'heap>(heap: &'heap impl Cells, base: &Value, name: Ref, cache: &InlineCache) -> Option<&'heap Value> {
    let prototype = matches!(base, Value::String(_)).then_some(STRING_PROTOTYPE)?;
    search(heap, object(heap, prototype)?, name, cache)
}

#[inline(never)]
fn search<'heap>(
    heap: &'heap impl Cells,
    mut holder: &'heap Object,
    name: Ref,
    cache: &InlineCache,
) -> Option<&'heap Value> {
    while is_plain(holder) {
        if let Some(data) = holder.properties.find(cache, Key::Name(name)) {
            return data;
        }
        holder = object(heap, holder.prototype?)?;
    }
    None
}

/// Assigns an own data property that may be written, or adds one. `key` must not be an index.
#[inline(always)]
pub(super) fn assign(heap: &mut impl Cells, holder: Ref, key: Key, cache: &InlineCache, value: &Value) -> Option<()> {
    if let Some(Cell::Object(Object { kind: Kind::Ordinary, properties, .. })) = heap.own_cell(holder)
        && let Some(place) = properties.cached_mut(cache, key)
    {
        copy(place, value);
        return Some(());
    }
    assign_or_add(heap, holder, key, cache, value)
}

#[inline(never)]
fn assign_or_add(heap: &mut impl Cells, holder: Ref, key: Key, cache: &InlineCache, value: &Value) -> Option<()> {
    let content = object(heap, holder)?;
    match (content.properties.find(cache, key), key) {
        // A write makes a frozen cell part of the state, and what is assigned to a host's object mostly goes to a setter.
        (Some(_), _) if is_plain(content) && content.properties.is_cached_for_writing(cache, key) => {
            object_mut(heap, holder)?.properties.cached_mut(cache, key).map(|place| copy(place, value))
        }
        (None, Key::Name(name)) if holder != GLOBAL => add(heap, holder, name, value),
        _ => None,
    }
}

/// Assigns a property that an ordinary object lacks, if none of its prototypes has a say.
#[inline(always)]
fn add(heap: &mut impl Cells, target: Ref, name: Ref, value: &Value) -> Option<()> {
    let is_silent = |it: &&Object| matches!(it.kind, Kind::Ordinary) && !it.has_gaps;
    let mut link = object(heap, target).filter(is_silent).filter(|it| it.extensible)?.prototype;
    while let Some(holder) = link {
        link = object(heap, holder).filter(is_silent).filter(|it| !it.properties.has(Key::Name(name)))?.prototype;
    }
    append(object_mut(heap, target)?, name, value);
    heap.grow_by(Properties::ENTRY_BYTES);
    Some(())
}

/// Defines a field that an ordinary object lacks.
#[inline(never)]
pub(super) fn define(heap: &mut impl Cells, target: &Value, name: Ref, value: &Value) -> Option<()> {
    // The general loop would write to it in any case.
    let target = object_mut(heap, target.as_object()?)?;
    let is_fit = matches!(target.kind, Kind::Ordinary) && target.extensible && !target.properties.has(Key::Name(name));
    is_fit.then(|| append(target, name, value))?;
    heap.grow_by(Properties::ENTRY_BYTES);
    Some(())
}

#[inline(always)]
fn append(target: &mut Object, name: Ref, value: &Value) {
    copy(target.properties.push(Key::Name(name), Property::data(Value::Undefined, Attributes::PLAIN)), value);
}

/// `Array.prototype.push` of one value, on a plain array. Returns the new length.
#[inline(never)]
pub(super) fn push(heap: &mut impl Cells, array: &Value, value: &Value) -> Option<u32> {
    let array = array.as_object()?;
    is_plain_array(object(heap, array)?, |link| object(heap, link)).then_some(())?;
    let Kind::Array(array) = &mut object_mut(heap, array)?.kind else { return None };
    let length = array.length.checked_add(1)?;
    array.length = length;
    copy(array.elements.push(Value::Undefined), value);
    heap.grow_by(size_of::<Value>());
    Some(length)
}

#[inline(always)]
pub(super) fn interned(heap: &impl Cells, key: &Value) -> Option<Ref> {
    let Value::String(name) = *key else { return None };
    matches!(heap.cell(name)?, Cell::Name(_)).then_some(name)
}

#[inline(always)]
pub(super) fn length(heap: &impl Cells, base: &Value) -> Option<f64> {
    let (Value::Object(cell) | Value::String(cell)) = *base else { return None };
    match heap.cell(cell)? {
        Cell::Object(Object { kind: Kind::Array(array), .. }) => Some(array.length.into()),
        Cell::String(text) | Cell::Name(text) => Some((text.length() as u32).into()),
        _ => None,
    }
}

/// `base[key]`, for a dense element or a name.
#[inline(always)]
pub(super) fn computed<'heap>(heap: &'heap impl Cells, base: &Value, key: &Value) -> Option<&'heap Value> {
    let holder = object(heap, base.as_object()?)?;
    match (&holder.kind, *key) {
        (Kind::Array(array), Value::Number(index)) => {
            array.elements.get(as_uint32(index)? as usize).filter(|it| !matches!(it, Value::Empty))
        }
        _ => search(
            heap,
            holder,
            interned(heap, key).filter(|&it| Key::Name(it) != names::LENGTH)?,
            &InlineCache::default(),
        ),
    }
}

/// The place of a dense element.
#[inline(always)]
pub(super) fn element<'heap>(heap: &'heap mut impl Cells, base: &Value, key: &Value) -> Option<&'heap mut Value> {
    let (&Value::Object(array), &Value::Number(index)) = (base, key) else { return None };
    object(heap, array).filter(|it| matches!(it.kind, Kind::Array(_)))?;
    let Kind::Array(array) = &mut object_mut(heap, array)?.kind else { return None };
    array.elements.get_mut(as_uint32(index)? as usize).filter(|it| !matches!(it, Value::Empty))
}

#[inline(always)]
pub(super) fn truth(value: &Value) -> Option<bool> {
    match *value {
        Value::Bool(flag) => Some(flag),
        Value::Undefined | Value::Null => Some(false),
        Value::Number(number) => Some(number.abs() > 0.0),
        Value::Object(_) => Some(true),
        _ => None,
    }
}

#[inline(always)]
pub(super) fn strictly_equal(heap: &impl Cells, left: &Value, right: &Value) -> Option<bool> {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => Some(left == right),
        (Value::Object(left), Value::Object(right)) => Some(left == right),
        (&Value::String(left), &Value::String(right)) => same_text(heap.cell(left)?, heap.cell(right)?),
        (Value::Undefined | Value::Null | Value::Bool(_), _) | (_, Value::Undefined | Value::Null | Value::Bool(_)) => {
            Some(left == right)
        }
        _ => None,
    }
}

#[inline(never)]
fn same_text(left: &Cell, right: &Cell) -> Option<bool> {
    match (left, right) {
        (Cell::Name(_), Cell::Name(_)) => Some(std::ptr::eq(left, right)),
        (Cell::Name(left) | Cell::String(left), Cell::Name(right) | Cell::String(right)) => Some(left == right),
        _ => None,
    }
}
