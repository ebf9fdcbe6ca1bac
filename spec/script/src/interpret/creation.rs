//! The making of objects, arrays and closures, which needs nothing but the heap.

use super::shortcuts::{copy, object, object_mut};
use crate::bytecode::{Code, CodeId, Role};
use crate::heap::Cells;
use crate::object::{Array, Closure, Kind, Object, Properties, Property};
use crate::realm::{intrinsics, names};
use crate::{Attributes, Ref, Value};

#[inline(never)]
pub(super) fn variable(heap: &mut impl Cells, value: &Value) -> Ref {
    let (cell, place) = heap.new_variable();
    copy(place, value);
    cell
}

#[inline(never)]
pub(super) fn ordinary(heap: &mut impl Cells, prototype: Ref, room: u8) -> Ref {
    let (cell, object) = heap.new_object();
    object.prototype = Some(prototype);
    object.properties.make_room(room.into());
    cell
}

#[inline(never)]
pub(super) fn array(heap: &mut impl Cells, room: u8) -> Ref {
    let elements = Vec::with_capacity(room.into());
    let (cell, object) = heap.new_object();
    object.prototype = Some(intrinsics::ARRAY_PROTOTYPE);
    give_kind(object, Kind::Array(Array::of(elements)));
    cell
}

/// A blank object's kind owns nothing, and a call to drop it would have the new one built elsewhere and copied.
#[inline(always)]
fn give_kind(blank: &mut Object, kind: Kind) {
    std::mem::forget(std::mem::replace(&mut blank.kind, kind));
}

/// Appends to an array that a literal is making.
#[inline(never)]
pub(super) fn push(heap: &mut impl Cells, array: &Value, value: &Value) -> Option<()> {
    object(heap, array.as_object()?)?;
    let Kind::Array(array) = &mut object_mut(heap, array.as_object()?)?.kind else { return None };
    copy(array.elements.push(Value::Undefined), value);
    array.length = array.elements.len() as u32;
    heap.grow_by(size_of::<Value>());
    Some(())
}

/// OrdinaryFunctionCreate, with the properties that the function's kind has.
#[inline(never)]
pub(super) fn closure(heap: &mut impl Cells, (id, code): (CodeId, &Code), captures: Box<[Ref]>) -> Ref {
    let &Code { kind, name, length, .. } = code;
    let (prototype, instances) = match (kind.is_async, kind.is_generator) {
        (false, false) => {
            (intrinsics::FUNCTION_PROTOTYPE, (kind.role == Role::Function).then_some(intrinsics::OBJECT_PROTOTYPE))
        }
        (false, true) => (intrinsics::GENERATOR_FUNCTION_PROTOTYPE, Some(intrinsics::GENERATOR_PROTOTYPE)),
        (true, false) => (intrinsics::ASYNC_FUNCTION_PROTOTYPE, None),
        (true, true) => (intrinsics::ASYNC_GENERATOR_FUNCTION_PROTOTYPE, Some(intrinsics::ASYNC_GENERATOR_PROTOTYPE)),
    };
    let (function, object) = heap.new_object();
    object.prototype = Some(prototype);
    give_kind(object, Kind::Closure(Closure { code: id, captures, home: None, fields: None }));
    object.begin_function(length.into(), name, instances.is_some().into());
    heap.grow_by(2 * Properties::ENTRY_BYTES);
    if let Some(parent) = instances {
        let instances = ordinary(heap, parent, (!kind.is_generator).into());
        let mut link = |from, key, to: Ref, attributes| {
            object_mut(heap, from).expect("it is new").properties.push(key, Property::data(to.into(), attributes));
        };
        if !kind.is_generator {
            link(instances, names::CONSTRUCTOR, function, Attributes::HIDDEN);
        }
        link(function, names::PROTOTYPE, instances, Attributes::PERMANENT);
    }
    function
}
