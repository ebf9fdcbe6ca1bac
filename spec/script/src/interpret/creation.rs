//! The making of objects, arrays and closures, which needs nothing but the heap.

use super::shortcuts::{object, object_mut};
use crate::bytecode::{Code, CodeId, Role};
use crate::heap::{Cell, Cells};
use crate::object::{Closure, Kind, Object, Properties, Property};
use crate::realm::{intrinsics, names};
use crate::{Attributes, Ref, Value};

#[inline(never)]
pub(super) fn variable(heap: &mut impl Cells, value: Value) -> Ref {
    heap.allocate(Cell::Variable(value))
}

#[inline(never)]
pub(super) fn ordinary(heap: &mut impl Cells, prototype: Ref, room: u8) -> Ref {
    let properties = Properties::with_capacity(room.into());
    heap.allocate(Cell::Object(Object { properties, ..Object::new(Some(prototype), Kind::Ordinary) }))
}

#[inline(never)]
pub(super) fn array(heap: &mut impl Cells, room: u8) -> Ref {
    heap.allocate(Cell::Object(Object::array(Vec::with_capacity(room.into()))))
}

/// Appends to an array that a literal is making.
#[inline(never)]
pub(super) fn push(heap: &mut impl Cells, array: &Value, value: &Value) -> Option<()> {
    object(heap, array.as_object()?)?;
    let Kind::Array(array) = &mut object_mut(heap, array.as_object()?)?.kind else { return None };
    array.elements.push(*value);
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
    let closure = Kind::Closure(Closure { code: id, captures, home: None, fields: None });
    let function = heap.allocate(Cell::Object(Object::function(prototype, closure, length.into(), name)));
    if let Some(parent) = instances {
        let instances = ordinary(heap, parent, (!kind.is_generator).into());
        let mut link = |from, key, to: Ref, attributes| {
            object_mut(heap, from).expect("it is new").properties.push(key, Property::data(to.into(), attributes))
        };
        if !kind.is_generator {
            link(instances, names::CONSTRUCTOR, function, Attributes::HIDDEN);
        }
        link(function, names::PROTOTYPE, instances, Attributes::PERMANENT);
    }
    function
}
