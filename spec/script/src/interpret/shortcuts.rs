//! The common cases of reading and writing variables and properties: those that run no code and cannot throw.
//!
//! Each gives `None` for any other case, and has then changed nothing. Each asks for every cell that its answer depends
//! on, so that a footprint misses none.

use crate::heap::{Cell, Cells};
use crate::object::{Attributes, InlineCache, Kind, Object, Properties, Property, is_plain_array, takes_elements};
use crate::operations::as_uint32;
use crate::realm::intrinsics::STRING_PROTOTYPE;
use crate::realm::names;
use crate::{Key, Ref, Value};

/// `place = value`. A value has often just been written as a tag and a payload, and a processor stalls if it must read
/// two such stores as one. It is a macro so that both may be in one slice.
macro_rules! copy_value {
    ($place:expr, $value:expr) => {
        // The rotations cost nothing, but are removed too late for the compiler to merge the cases again.
        match $value {
            Value::Number($crate::Number(word)) => $place = Value::Number($crate::Number(word.rotate_left(0))),
            Value::Object(Ref(address)) => $place = Value::Object(Ref(address.rotate_left(0))),
            _ => $place = $value,
        }
    };
}
pub(super) use copy_value;

#[inline(always)]
pub(super) fn copy(place: &mut Value, value: &Value) {
    copy_value!(*place, *value)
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

/// Assigns a variable that has a value.
pub(super) fn store(heap: &mut impl Cells, cell: Ref, value: &Value) -> Option<()> {
    variable(heap, cell)?;
    heap.variable_mut(cell).map(|place| copy(place, value))
}

/// Whether all its properties with names are in its table, leaving aside `length`.
#[inline(always)]
pub(super) fn is_plain(object: &Object) -> bool {
    !object.is_legacy && !matches!(object.kind, Kind::Proxy(_) | Kind::View(_) | Kind::Namespace)
}

/// A data property, own or inherited, or one that is surely absent. `name` must not be `length`.
pub(super) fn named<'heap>(
    heap: &'heap impl Cells,
    base: &Value,
    name: Ref,
    cache: &InlineCache,
) -> Option<&'heap Value> {
    let mut link = match *base {
        Value::Object(holder) => Some(holder),
        Value::String(_) => Some(STRING_PROTOTYPE),
        _ => return None,
    };
    let mut has_passed_gaps = false;
    while let Some(holder) = link {
        let holder = heap.object(holder).filter(|it| is_plain(it))?;
        if let Some(data) = holder.properties.find(cache, Key::Name(name)) {
            return data;
        }
        (link, has_passed_gaps) = (holder.prototype, has_passed_gaps | holder.has_gaps);
    }
    (!has_passed_gaps).then_some(&Value::Undefined)
}

/// Assigns an own data property that may be written. `key` must not be an index.
pub(super) fn assign(heap: &mut impl Cells, holder: Ref, key: Key, cache: &InlineCache, value: &Value) -> Option<()> {
    // A write makes a frozen cell part of the state, and what is assigned to a host's object mostly goes to a setter.
    let content = heap.object(holder).filter(|it| is_plain(it))?;
    content.properties.find(cache, key)?;
    content.properties.is_cached_for_writing(cache, key).then_some(())?;
    heap.object_mut(holder)?.properties.cached_mut(cache, key).map(|place| copy(place, value))
}

/// The same, but a property that an ordinary object lacks is added, if none of its prototypes has a say.
pub(super) fn assign_or_add(
    heap: &mut impl Cells,
    holder: Ref,
    name: Ref,
    cache: &InlineCache,
    value: &Value,
) -> Option<()> {
    let (key, content) = (Key::Name(name), heap.object(holder)?);
    if content.properties.has(key) {
        return assign(heap, holder, key, cache, value);
    }
    (is_silent(content) && content.extensible).then_some(())?;
    let mut link = content.prototype;
    while let Some(prototype) = link {
        link = heap.object(prototype).filter(|it| is_silent(it) && !it.properties.has(key))?.prototype;
    }
    define(heap, holder, name, value)
}

/// The cases of [`assign_or_add`] that take no search.
#[inline(always)]
pub(super) fn assign_at_once(
    heap: &mut impl Cells,
    holder: Ref,
    name: Ref,
    cache: &InlineCache,
    value: &Value,
) -> Option<()> {
    let (key, content) = (Key::Name(name), heap.own_object(holder).filter(|it| matches!(it.kind, Kind::Ordinary))?);
    if let Some(place) = content.properties.cached_mut(cache, key) {
        copy(place, value);
        return Some(());
    }
    let mut link = (!content.has_gaps).then_some(content.prototype)?;
    while let Some(prototype) = link {
        let prototype = heap.near_object(prototype)?;
        link = (is_silent(prototype) && prototype.properties.surely_allows(key)).then_some(prototype.prototype)?;
    }
    define_at_once(heap, holder, name, value)
}

/// Whether it has no say in an assignment, unless it has the property.
#[inline(always)]
fn is_silent(object: &Object) -> bool {
    matches!(object.kind, Kind::Ordinary) && !object.has_gaps
}

/// Defines a field that an ordinary object lacks.
pub(super) fn define(heap: &mut impl Cells, target: Ref, name: Ref, value: &Value) -> Option<()> {
    // The general loop would write to it in any case.
    let target = heap.object_mut(target).filter(|it| takes_fields(it) && !it.properties.has(Key::Name(name)))?;
    copy(target.properties.push(Key::Name(name), Property::data(Value::Undefined, Attributes::PLAIN)), value);
    heap.grow_by(Properties::ENTRY_BYTES);
    Some(())
}

/// The cases of [`define`] that take no search.
#[inline(always)]
pub(super) fn define_at_once(heap: &mut impl Cells, target: Ref, name: Ref, value: &Value) -> Option<()> {
    copy(heap.own_object(target).filter(|it| takes_fields(it))?.properties.add_at_once(Key::Name(name))?, value);
    heap.grow_by(Properties::ENTRY_BYTES);
    Some(())
}

#[inline(always)]
fn takes_fields(object: &Object) -> bool {
    matches!(object.kind, Kind::Ordinary) && object.extensible
}

/// `Array.prototype.push` of one value, on a plain array. Returns the new length.
#[inline(always)]
pub(super) fn push(heap: &mut impl Cells, array: Ref, value: &Value) -> Option<u32> {
    is_plain_array(
        heap.object(array)?,
        #[inline(always)]
        |link| heap.object(link),
    )
    .then_some(())?;
    append(heap, array, value)
}

/// The cases of [`append`] that take no allocation, for the array of a literal.
#[inline(always)]
pub(super) fn append_at_once(heap: &mut impl Cells, array: Ref, value: &Value) -> Option<()> {
    let Kind::Array(array) = &mut heap.own_object(array)?.kind else { return None };
    array.elements.has_room().then(|| copy(array.push(Value::Undefined), value))?;
    heap.grow_by(size_of::<Value>());
    Some(())
}

/// Adds to the dense elements of an array, with no check. Returns its length.
#[inline(always)]
pub(super) fn append(heap: &mut impl Cells, array: Ref, value: &Value) -> Option<u32> {
    let Kind::Array(array) = &mut heap.object_mut(array)?.kind else { return None };
    copy(array.push(Value::Undefined), value);
    let length = array.length;
    heap.grow_by(size_of::<Value>());
    Some(length)
}

#[inline(always)]
pub(super) fn interned(heap: &impl Cells, key: &Value) -> Option<Ref> {
    let Value::String(name) = *key else { return None };
    matches!(heap.cell(name)?, Cell::Name(_)).then_some(name)
}

#[inline(always)]
pub(super) fn length(heap: &impl Cells, base: &Value) -> Option<u32> {
    let (Value::Object(cell) | Value::String(cell)) = *base else { return None };
    match heap.cell(cell)? {
        Cell::Object(Object { kind: Kind::Array(array), .. }) => Some(array.length),
        Cell::String(text) | Cell::Name(text) => Some(text.length() as u32),
        _ => None,
    }
}

/// `base[key]`, for a dense element or a name.
pub(super) fn computed<'heap>(heap: &'heap impl Cells, base: &Value, key: &Value) -> Option<&'heap Value> {
    match (&heap.object(base.as_object()?)?.kind, *key) {
        (Kind::Array(array), Value::Number(index)) => {
            array.elements.get(as_uint32(index.get())? as usize).filter(|it| !matches!(it, Value::Empty))
        }
        _ => named(
            heap,
            base,
            interned(heap, key).filter(|&it| Key::Name(it) != names::LENGTH)?,
            &InlineCache::default(),
        ),
    }
}

/// Assigns a dense element, or the one just after those.
pub(super) fn set_element(heap: &mut impl Cells, array: Ref, index: usize, value: &Value) -> Option<()> {
    let object @ Object { kind: Kind::Array(content), .. } = heap.object(array)? else { return None };
    if index == content.elements.len() && takes_elements(object, |link| heap.object(link)) {
        return append(heap, array, value).map(drop);
    }
    let Kind::Array(array) = &mut heap.object_mut(array)?.kind else { return None };
    array.elements.get_mut(index).filter(|it| !matches!(it, Value::Empty)).map(|place| copy(place, value))
}

#[inline(always)]
pub(super) fn truth(value: &Value) -> Option<bool> {
    match *value {
        Value::Bool(flag) => Some(flag),
        Value::Undefined | Value::Null => Some(false),
        Value::Number(number) => Some(number.is_true()),
        Value::Object(_) => Some(true),
        _ => None,
    }
}

/// The name that `typeof` gives.
pub(super) fn type_of(heap: &impl Cells, value: &Value) -> Option<Ref> {
    let name = match *value {
        Value::Undefined => names::UNDEFINED,
        Value::Null => names::OBJECT,
        Value::Bool(_) => names::BOOLEAN,
        Value::Number(_) => names::NUMBER,
        Value::String(_) => names::STRING,
        Value::Object(object) => match heap.object(object)?.kind {
            Kind::Closure(_) | Kind::Native(_) | Kind::Bound(_) => names::FUNCTION,
            Kind::Proxy(_) => return None,
            _ => names::OBJECT,
        },
        _ => return None,
    };
    if let Key::Name(name) = name { Some(name) } else { None }
}

/// `===`, where that takes no look at the heap.
#[inline(always)]
pub(super) fn identical(left: &Value, right: &Value) -> Option<bool> {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => Some(left == right),
        (Value::Object(left), Value::Object(right)) => Some(left == right),
        (Value::Bool(left), Value::Bool(right)) => Some(left == right),
        (Value::Undefined, Value::Undefined) | (Value::Null, Value::Null) => Some(true),
        (Value::Undefined | Value::Null | Value::Bool(_) | Value::Object(_), _)
        | (_, Value::Undefined | Value::Null | Value::Bool(_) | Value::Object(_)) => Some(false),
        _ => None,
    }
}

pub(super) fn strictly_equal(heap: &impl Cells, left: &Value, right: &Value) -> Option<bool> {
    match (left, right) {
        (&Value::String(left), &Value::String(right)) => same_text(heap.cell(left)?, heap.cell(right)?),
        _ => identical(left, right),
    }
}

fn same_text(left: &Cell, right: &Cell) -> Option<bool> {
    match (left, right) {
        (Cell::Name(_), Cell::Name(_)) => Some(std::ptr::eq(left, right)),
        (Cell::Name(left) | Cell::String(left), Cell::Name(right) | Cell::String(right)) => Some(left == right),
        _ => None,
    }
}
