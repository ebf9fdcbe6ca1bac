//! The common cases of reading and writing variables and properties: those that run no code and cannot throw.
//!
//! Each gives `None` for any other case, and has then changed nothing. Each asks for every cell that its answer depends
//! on, so that a footprint misses none.

use crate::heap::{Cell, Cells};
use crate::object::{Attributes, Closure, Elements, InlineCache, Kind, Object, Properties, Property, takes_elements};
use crate::operations::{as_uint32, number_to_string};
use crate::realm::intrinsics::{FUNCTION_PROTOTYPE, STRING_PROTOTYPE};
use crate::realm::names;
use crate::{JsString, Key, Ref, Value};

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
pub(crate) fn copy(place: &mut Value, value: &Value) {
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

/// What a search along the prototype chain has come to.
pub(super) enum Found<'heap> {
    Data(&'heap Value),
    /// With its getter.
    Accessor(Option<Ref>),
    Nothing,
}

/// `key` must be neither `length` nor an index.
#[inline(always)]
pub(super) fn find<'heap>(
    heap: &'heap impl Cells,
    base: &Value,
    key: Key,
    cache: &InlineCache,
) -> Option<Found<'heap>> {
    let mut link = match *base {
        Value::Object(holder) => Some(holder),
        Value::String(_) => Some(STRING_PROTOTYPE),
        _ => return None,
    };
    let mut has_passed_gaps = false;
    while let Some(holder) = link {
        let holder = heap.object(holder).filter(|it| is_plain(it))?;
        if let Some(data) = holder.properties.find(cache, key) {
            return Some(data.map_or_else(|| Found::Accessor(holder.properties.getter(key)), Found::Data));
        }
        (link, has_passed_gaps) = (holder.prototype, has_passed_gaps | holder.has_gaps);
    }
    (!has_passed_gaps).then_some(Found::Nothing)
}

/// A data property, own or inherited, or one that is surely absent.
#[inline(never)]
pub(super) fn data<'heap>(
    heap: &'heap impl Cells,
    base: &Value,
    key: Key,
    cache: &InlineCache,
) -> Option<&'heap Value> {
    match find(heap, base, key, cache)? {
        Found::Data(value) => Some(value),
        Found::Accessor(_) => None,
        Found::Nothing => Some(&Value::Undefined),
    }
}

#[inline(always)]
pub(super) fn closure<'heap>(heap: &'heap impl Cells, function: &Value) -> Option<&'heap Closure> {
    if let Kind::Closure(closure) = &heap.object(function.as_object()?)?.kind { Some(closure) } else { None }
}

/// The prototype for the instances of a function, if it is an object.
#[inline(always)]
pub(super) fn prototype_for(heap: &impl Cells, function: Ref, cache: &InlineCache) -> Option<Ref> {
    let function = heap.object(function).filter(|it| matches!(it.kind, Kind::Closure(_) | Kind::Native(_)))?;
    function.properties.find(cache, names::PROTOTYPE)??.as_object()
}

/// `value instanceof class` where the class leaves that to `Function.prototype`, and the work that it takes.
pub(super) fn is_instance(heap: &impl Cells, value: &Value, class: Ref, cache: &InlineCache) -> Option<(bool, u64)> {
    // That one's method can be neither changed nor deleted.
    let mut link = class;
    while link != FUNCTION_PROTOTYPE {
        link =
            heap.object(link).filter(|it| is_plain(it) && !it.properties.has(names::SYMBOL_HAS_INSTANCE))?.prototype?;
    }
    let (prototype, mut link, mut work) = (prototype_for(heap, class, cache)?, value.as_object(), 1);
    while let Some(object) = link {
        link = heap.object(object).filter(|it| !matches!(it.kind, Kind::Proxy(_)))?.prototype;
        if link == Some(prototype) {
            return Some((true, work));
        }
        work += u64::from(link.is_some());
    }
    Some((false, work))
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

/// The elements of an array that has no holes.
pub(super) fn dense<'heap>(heap: &'heap impl Cells, array: &Value) -> Option<&'heap Elements> {
    if let Kind::Array(array) = &heap.object(array.as_object()?)?.kind { array.dense() } else { None }
}

/// The cases of [`append`] that take no allocation, for the array of a literal.
#[inline(always)]
pub(super) fn append_at_once(heap: &mut impl Cells, array: Ref, value: &Value) -> Option<()> {
    let Kind::Array(array) = &mut heap.own_object(array)?.kind else { return None };
    array.elements.has_room().then(|| copy(array.push(Value::Undefined), value))?;
    heap.grow_by(size_of::<Value>());
    Some(())
}

/// Adds to the dense elements of an array, with no check.
#[inline(always)]
pub(super) fn append(heap: &mut impl Cells, array: Ref, value: &Value) -> Option<()> {
    let Kind::Array(array) = &mut heap.object_mut(array)?.kind else { return None };
    copy(array.push(Value::Undefined), value);
    heap.grow_by(size_of::<Value>());
    Some(())
}

#[inline(always)]
pub(super) fn interned(heap: &impl Cells, key: &Value) -> Option<Ref> {
    let Value::String(name) = *key else { return None };
    matches!(heap.cell(name)?, Cell::Name(_)).then_some(name)
}

/// The name that a string is as a key, unless it spells an index or `length`.
pub(super) fn name(heap: &mut impl Cells, key: &Value) -> Option<Ref> {
    let Value::String(cell) = *key else { return None };
    let name = match heap.cell(cell)? {
        Cell::Name(_) => cell,
        Cell::String(text) if text.as_index().is_none() => {
            let text = text.clone();
            heap.whole().intern(&text)
        }
        _ => return None,
    };
    (Key::Name(name) != names::LENGTH).then_some(name)
}

/// ToString of a string or a number that is neither vague nor symbolic.
pub(super) fn text(heap: &impl Cells, value: &Value) -> Option<JsString> {
    match *value {
        Value::String(cell) if let Cell::String(text) | Cell::Name(text) = heap.cell(cell)? => Some(text.clone()),
        Value::Number(number) => Some(number_to_string(number.get()).into()),
        _ => None,
    }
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

/// A dense element.
pub(super) fn element<'heap>(heap: &'heap impl Cells, base: &Value, index: f64) -> Option<&'heap Value> {
    let Kind::Array(array) = &heap.object(base.as_object()?)?.kind else { return None };
    array.elements.get(as_uint32(index)? as usize).filter(|it| !matches!(it, Value::Empty))
}

/// Assigns a dense element, or the one just after those.
pub(super) fn set_element(heap: &mut impl Cells, array: Ref, index: usize, value: &Value) -> Option<()> {
    let object @ Object { kind: Kind::Array(content), .. } = heap.object(array)? else { return None };
    if index == content.elements.len() && takes_elements(object, |link| heap.object(link)) {
        return append(heap, array, value);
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
