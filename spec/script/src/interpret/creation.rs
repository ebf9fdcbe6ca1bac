//! The making of objects, arrays and closures, which needs nothing but the heap.

use super::shortcuts::copy;
use crate::bytecode::{Code, CodeId, FunctionKind, Role};
use crate::heap::Cells;
use crate::object::{Array, Captures, Closure, Kind, Properties, Property, Shape};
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
    let (cell, object) = heap.blank_object(room.into());
    object.prototype = Some(prototype);
    cell
}

#[inline(never)]
pub(super) fn object_literal(heap: &mut impl Cells, shape: &Shape, values: &[Value]) -> Ref {
    let (cell, object) = heap.blank_object(values.len());
    object.prototype = Some(intrinsics::OBJECT_PROTOTYPE);
    object.properties.begin_literal(shape, values, copy);
    heap.grow_by(values.len() * Properties::ENTRY_BYTES);
    cell
}

#[inline(never)]
pub(super) fn array_literal(heap: &mut impl Cells, values: &[Value]) -> Ref {
    let mut elements = vec![Value::Undefined; values.len()];
    elements.iter_mut().zip(values).for_each(|(place, value)| copy(place, value));
    heap.grow_by(size_of_val(values));
    heap.new_object(intrinsics::ARRAY_PROTOTYPE, Kind::Array(Array::of(elements)), 0).0
}

#[inline(never)]
pub(super) fn array(heap: &mut impl Cells, room: u8) -> Ref {
    heap.new_object(intrinsics::ARRAY_PROTOTYPE, Kind::Array(Array::of(Vec::with_capacity(room.into()))), 0).0
}

#[inline(never)]
pub(super) fn array_of(heap: &mut impl Cells, elements: Vec<Value>) -> Ref {
    heap.whole().allocate_object(intrinsics::ARRAY_PROTOTYPE, Kind::Array(Array::of(elements)))
}

/// OrdinaryFunctionCreate, with the properties that the function's kind has.
#[inline(always)]
pub(super) fn closure(heap: &mut impl Cells, (id, code): (CodeId, &Code), captures: Captures) -> Ref {
    let is_plain = !code.kind.is_async && !code.kind.is_generator && code.kind.role != Role::Function;
    let kind = Kind::Closure(Closure { code: id, captures, home: None, fields: None });
    let (function, object) = heap.new_object(intrinsics::FUNCTION_PROTOTYPE, kind, if is_plain { 2 } else { 3 });
    object.properties.begin_function(code.length.into(), code.name);
    heap.grow_by(2 * Properties::ENTRY_BYTES);
    if !is_plain {
        give_prototypes(heap, function, code.kind);
    }
    function
}

/// Its own, and that of its instances, if it has any.
#[inline(never)]
fn give_prototypes(heap: &mut impl Cells, function: Ref, kind: FunctionKind) {
    let (prototype, instances) = match (kind.is_async, kind.is_generator) {
        (false, false) => (intrinsics::FUNCTION_PROTOTYPE, Some(intrinsics::OBJECT_PROTOTYPE)),
        (false, true) => (intrinsics::GENERATOR_FUNCTION_PROTOTYPE, Some(intrinsics::GENERATOR_PROTOTYPE)),
        (true, false) => (intrinsics::ASYNC_FUNCTION_PROTOTYPE, None),
        (true, true) => (intrinsics::ASYNC_GENERATOR_FUNCTION_PROTOTYPE, Some(intrinsics::ASYNC_GENERATOR_PROTOTYPE)),
    };
    heap.object_mut(function).expect("it is new").prototype = Some(prototype);
    if let Some(parent) = instances {
        let instances = ordinary(heap, parent, (!kind.is_generator).into());
        let mut link = |from, key, to: Ref, attributes| {
            heap.object_mut(from).expect("it is new").properties.push(key, Property::data(to.into(), attributes));
        };
        if !kind.is_generator {
            link(instances, names::CONSTRUCTOR, function, Attributes::HIDDEN);
        }
        link(function, names::PROTOTYPE, instances, Attributes::PERMANENT);
    }
}
