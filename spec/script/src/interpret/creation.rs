//! The making of objects, arrays and closures, which needs nothing but the heap.

use super::shortcuts::copy;
use crate::bytecode::{Code, CodeId, Role};
use crate::heap::Cells;
use crate::object::{Array, Captures, Closure, Kind, Object, Properties, Property};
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
    let (cell, object) = heap.new_object(room.into());
    object.prototype = Some(prototype);
    cell
}

#[inline(never)]
pub(super) fn array(heap: &mut impl Cells, room: u8) -> Ref {
    let (cell, object) = heap.new_object(0);
    object.prototype = Some(intrinsics::ARRAY_PROTOTYPE);
    give_kind(object, Kind::Array(Array::of(Vec::with_capacity(room.into()))));
    cell
}

/// A blank object's kind owns nothing, and a call to drop it would have the new one built elsewhere and copied.
#[inline(always)]
fn give_kind(blank: &mut Object, kind: Kind) {
    std::mem::forget(std::mem::replace(&mut blank.kind, kind));
}

/// OrdinaryFunctionCreate, with the properties that the function's kind has.
#[inline(always)]
pub(super) fn closure(heap: &mut impl Cells, (id, code): (CodeId, &Code), captures: Captures) -> Ref {
    let &Code { kind, name, length, .. } = code;
    let (prototype, instances) = match (kind.is_async, kind.is_generator) {
        (false, false) => {
            (intrinsics::FUNCTION_PROTOTYPE, (kind.role == Role::Function).then_some(intrinsics::OBJECT_PROTOTYPE))
        }
        (false, true) => (intrinsics::GENERATOR_FUNCTION_PROTOTYPE, Some(intrinsics::GENERATOR_PROTOTYPE)),
        (true, false) => (intrinsics::ASYNC_FUNCTION_PROTOTYPE, None),
        (true, true) => (intrinsics::ASYNC_GENERATOR_FUNCTION_PROTOTYPE, Some(intrinsics::ASYNC_GENERATOR_PROTOTYPE)),
    };
    let (function, object) = heap.new_object(2 + usize::from(instances.is_some()));
    object.prototype = Some(prototype);
    give_kind(object, Kind::Closure(Closure { code: id, captures, home: None, fields: None }));
    object.properties.begin_function(length.into(), name);
    heap.grow_by(2 * Properties::ENTRY_BYTES);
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
    function
}
