//! `ArrayBuffer`, of fixed length, and its views: the typed arrays and `DataView`.
//!
//! <https://tc39.es/ecma262/#sec-arraybuffer-objects>

mod data_view;
mod methods;
mod typed_array;

use std::ops::Range;

use crate::object::Kind;
use crate::realm::intrinsics::ARRAY_BUFFER_PROTOTYPE;
use crate::{Abrupt, Call, JsResult, OnWrite, Ref, Value, Vm};

const CLASS: &str = "ArrayBuffer";
/// Engines cannot allocate this much.
const TOO_LONG: u64 = 1 << 40;

pub(super) fn install(vm: &mut Vm) {
    let prototype = ARRAY_BUFFER_PROTOTYPE;
    let constructor = vm.define_class(CLASS, 1, construct, prototype);
    vm.define_species(constructor);
    vm.define_method(constructor, "isView", 1, |vm, call| {
        let value = call.argument(0);
        Ok((matches!(vm.kind_of(value), Some(Kind::View(_))) || vm.data_view(value).is_some()).into())
    });
    vm.define_accessor(prototype, "byteLength", byte_length, None, &[]);
    vm.define_accessor(prototype, "maxByteLength", byte_length, None, &[]);
    vm.define_accessor(prototype, "resizable", |vm, call| this_buffer(vm, call).map(|_| false.into()), None, &[]);
    vm.define_accessor(prototype, "detached", is_detached, None, &[]);
    vm.define_methods(prototype, &[("transfer", 0, transfer), ("transferToFixedLength", 0, transfer)]);
    let slice = vm.new_function("slice", 2, slice, &[constructor.into()]);
    vm.put(prototype, "slice", slice, crate::Attributes::HIDDEN);
    vm.define_tag(prototype, CLASS);
    vm.lacks(prototype, "ArrayBuffer.prototype.", "resize", OnWrite::Define);

    typed_array::install(vm);
    data_view::install(vm);
}

/// CreateByteDataBlock.
fn zeros(vm: &mut Vm, length: u64) -> JsResult<Vec<u8>> {
    if length >= TOO_LONG {
        return Err(vm.range_error("Array buffer allocation failed"));
    }
    vm.reserve(length)?;
    spend_on_bytes(vm, length as usize).map(|()| vec![0; length as usize])
}

fn spend_on_bytes(vm: &mut Vm, count: usize) -> JsResult<()> {
    vm.spend(count as u64 / 32)
}

fn detached(vm: &mut Vm) -> Abrupt {
    vm.type_error("Cannot perform this operation on a detached ArrayBuffer")
}

/// The range between two positions, either of which may count from the end or be left out.
fn relative_range(vm: &mut Vm, [start, end]: [Value; 2], length: usize) -> JsResult<Range<usize>> {
    let start = vm.relative_position(start, length, 0)?;
    Ok(start..vm.relative_position(end, length, length)?.max(start))
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    if call.new_target.is_none() {
        return Err(vm.type_error("Constructor ArrayBuffer requires 'new'"));
    }
    let length = vm.to_index(call.argument(0), "Array buffer allocation failed")?;
    if call.argument(1).is_object() && !vm.get(call.argument(1), "maxByteLength")?.is_undefined() {
        return Err(vm.unsupported("a resizable `ArrayBuffer`"));
    }
    let prototype = vm.prototype_from_constructor(call.new_target, ARRAY_BUFFER_PROTOTYPE)?;
    let buffer = zeros(vm, length).map(|bytes| vm.new_array_buffer(bytes))?;
    vm.inherit(buffer, prototype);
    Ok(buffer.into())
}

fn this_buffer(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    match (call.this, vm.kind_of(call.this)) {
        (Value::Object(buffer), Some(Kind::Buffer(_))) => Ok(buffer),
        _ => Err(vm.incompatible_receiver(call, CLASS)),
    }
}

fn attached_length(vm: &mut Vm, buffer: Ref) -> JsResult<usize> {
    vm.buffer_bytes(buffer).map(<[u8]>::len).ok_or_else(|| detached(vm))
}

fn byte_length(vm: &mut Vm, call: &Call) -> JsResult {
    this_buffer(vm, call).map(|buffer| vm.buffer_bytes(buffer).map_or(0, <[u8]>::len).into())
}

fn is_detached(vm: &mut Vm, call: &Call) -> JsResult {
    this_buffer(vm, call).map(|buffer| vm.buffer_bytes(buffer).is_none().into())
}

fn slice(vm: &mut Vm, call: &Call) -> JsResult {
    let ([default], buffer) = (vm.captured(call), this_buffer(vm, call)?);
    let length = attached_length(vm, buffer)?;
    let range = relative_range(vm, [call.argument(0), call.argument(1)], length)?;
    let default = vm.to_object(default)?;
    let species = vm.species_constructor(buffer, default)?;
    let copy = vm.construct(species, &[range.len().into()], species)?;
    if copy == buffer || vm.buffer_bytes(copy).is_none_or(|bytes| bytes.len() < range.len()) {
        return Err(vm.type_error("ArrayBuffer subclass returned an unsuitable buffer from its species constructor"));
    }
    vm.copy_draws(crate::object::View::of_bytes(buffer, range.start, range.len()));
    let bytes = vm.buffer_bytes(buffer).map(|bytes| bytes[range].to_vec()).ok_or_else(|| detached(vm))?;
    vm.viewed_mut(crate::object::View::of_bytes(copy, 0, bytes.len())).copy_from_slice(&bytes);
    Ok(copy.into())
}

fn transfer(vm: &mut Vm, call: &Call) -> JsResult {
    let buffer = this_buffer(vm, call)?;
    let wanted = match call.argument(0) {
        Value::Undefined => None,
        length => Some(vm.to_index(length, "Invalid array buffer length")?),
    };
    let length = attached_length(vm, buffer)?;
    let mut bytes = zeros(vm, wanted.unwrap_or(length as u64))?;
    bytes.iter_mut().zip(vm.buffer_bytes(buffer).unwrap_or_default()).for_each(|(new, old)| *new = *old);
    vm.detach_buffer(buffer);
    Ok(vm.new_array_buffer(bytes).into())
}
