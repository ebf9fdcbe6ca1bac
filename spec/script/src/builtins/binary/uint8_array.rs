//! The constructors `Uint8Array` and `%TypedArray%`, and the accessors.
//!
//! <https://tc39.es/ecma262/#sec-typedarray-objects>

use super::{attached_length, detached, methods, spend_on_bytes, zeros};
use crate::object::{Kind, View};
use crate::realm::intrinsics::{UINT8_ARRAY, UINT8_ARRAY_PROTOTYPE};
use crate::realm::names;
use crate::{Attributes, Call, JsResult, OnWrite, Ref, Value, Vm};

const CLASS: &str = "Uint8Array";

pub(super) fn install(vm: &mut Vm) {
    let shared = vm.new_object();
    let abstract_class = vm.new_constructor("TypedArray", 0, |vm, _| {
        Err(vm.type_error("Abstract class TypedArray not directly constructable"))
    });
    vm.put(abstract_class, names::PROTOTYPE, shared, Attributes::CONSTANT);
    vm.put(shared, names::CONSTRUCTOR, abstract_class, Attributes::HIDDEN);
    vm.define_species(abstract_class);
    vm.define_methods(abstract_class, &[("from", 1, from), ("of", 0, of)]);
    vm.define_accessor(shared, "buffer", |vm, call| Ok(view_of(vm, call.this)?.buffer.into()), None, &[]);
    vm.define_accessor(shared, "byteLength", length, None, &[]);
    vm.define_accessor(shared, "byteOffset", byte_offset, None, &[]);
    vm.define_accessor(shared, names::LENGTH, length, None, &[]);
    vm.define_accessor(shared, names::SYMBOL_TO_STRING_TAG, tag, None, &[]);
    methods::install(vm, shared);

    vm.define_intrinsic_class(UINT8_ARRAY, CLASS, 3, construct, UINT8_ARRAY_PROTOTYPE);
    for (holder, parent) in [(UINT8_ARRAY, abstract_class), (UINT8_ARRAY_PROTOTYPE, shared)] {
        vm.inherit(holder, parent);
        vm.put(holder, "BYTES_PER_ELEMENT", 1, Attributes::CONSTANT);
    }
    vm.lacks(UINT8_ARRAY, "Uint8Array.", "fromBase64 fromHex", OnWrite::Define);
    vm.lacks(
        UINT8_ARRAY_PROTOTYPE,
        "Uint8Array.prototype.",
        "setFromBase64 setFromHex toBase64 toHex",
        OnWrite::Define,
    );
}

pub(super) fn view_of(vm: &mut Vm, value: Value) -> JsResult<View> {
    match vm.kind_of(value) {
        Some(&Kind::View(view)) => Ok(view),
        _ => Err(vm.type_error("this is not a typed array.")),
    }
}

/// ValidateTypedArray.
pub(super) fn validate(vm: &mut Vm, value: Value) -> JsResult<View> {
    let view = view_of(vm, value)?;
    if vm.buffer_bytes(view.buffer).is_some() { Ok(view) } else { Err(detached(vm)) }
}

/// TypedArrayCreateFromCtor, for a given length.
pub(super) fn create(vm: &mut Vm, constructor: Ref, length: usize) -> JsResult<(Ref, View)> {
    let array = vm.construct(constructor, &[length.into()], constructor)?;
    let view = validate(vm, array.into())?;
    if view.length < length {
        return Err(vm.type_error("Derived TypedArray constructor created an array which was too small"));
    }
    Ok((array, view))
}

/// Converts and stores `count` values, from the start of `view` on.
pub(super) fn store_each(
    vm: &mut Vm,
    view: View,
    count: usize,
    mut value_at: impl FnMut(&mut Vm, usize) -> JsResult,
) -> JsResult<()> {
    (0..count).try_for_each(|index| {
        vm.spend(1)?;
        let (value, key) = (value_at(vm, index)?, vm.key(index as u64));
        vm.set_view_element(view, key, value)
    })
}

/// An array of an iterable's values, or else `source` itself as an array-like.
fn listed(vm: &mut Vm, source: Value) -> JsResult<(Ref, usize)> {
    let list = match vm.get_method(source, names::SYMBOL_ITERATOR)? {
        Some(method) => {
            let record = vm.get_iterator_from_method(source, method)?;
            let values = std::iter::from_fn(|| vm.iterator_step_value(record).transpose()).collect::<JsResult<_>>()?;
            vm.new_array(values)
        }
        None => vm.to_object(source)?,
    };
    Ok((list, vm.length_of_array_like(list)? as usize))
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let (prototype, source) = (vm.prototype_for_new(call, CLASS, UINT8_ARRAY_PROTOTYPE)?, call.argument(0));
    let array = match (source, vm.kind_of(source)) {
        (Value::Object(buffer), Some(Kind::Buffer(_))) => view_into(vm, buffer, call).map(|view| vm.new_view(view))?,
        (_, Some(Kind::View(_))) => {
            let view = validate(vm, source)?;
            spend_on_bytes(vm, view.length)?;
            vm.new_uint8_array(vm.viewed(view).to_vec())
        }
        (Value::Object(_), _) => {
            let (list, length) = listed(vm, source)?;
            let (array, view) = create(vm, UINT8_ARRAY, length)?;
            store_each(vm, view, length, |vm, index| vm.get(list, index as u64)).map(|()| array)?
        }
        _ => {
            let length = vm.to_index(source, &format!("Invalid typed array length: {}", vm.describe(source)))?;
            zeros(vm, length).map(|bytes| vm.new_uint8_array(bytes))?
        }
    };
    vm.inherit(array, prototype);
    Ok(array.into())
}

/// InitializeTypedArrayFromArrayBuffer.
fn view_into(vm: &mut Vm, buffer: Ref, call: &Call) -> JsResult<View> {
    let offset = vm.to_index(call.argument(1), "Start offset is too large")? as usize;
    let length = match call.argument(2) {
        Value::Undefined => None,
        length => Some(vm.to_index(length, "Invalid typed array length")? as usize),
    };
    match (attached_length(vm, buffer)?.checked_sub(offset), length) {
        (Some(room), _) if length.is_none_or(|length| length <= room) => {
            Ok(View { buffer, offset, length: length.unwrap_or(room) })
        }
        (_, Some(length)) => Err(vm.range_error(format!("Invalid typed array length: {length}"))),
        (_, None) => Err(vm.range_error(format!("Start offset {offset} is outside the bounds of the buffer"))),
    }
}

fn this_constructor(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    let constructor = call.this.as_object().filter(|_| vm.is_constructor(call.this));
    constructor.ok_or_else(|| vm.type_error(format!("{} is not a constructor", vm.describe(call.this))))
}

fn from(vm: &mut Vm, call: &Call) -> JsResult {
    let constructor = this_constructor(vm, call)?;
    let mapper = if call.argument(1).is_undefined() { None } else { Some(vm.callable(call.argument(1))?) };
    let (list, length) = listed(vm, call.argument(0))?;
    let (array, view) = create(vm, constructor, length)?;
    store_each(vm, view, length, |vm, index| {
        let value = vm.get(list, index as u64)?;
        mapper.map_or(Ok(value), |mapper| vm.call(mapper, call.argument(2), &[value, index.into()]))
    })?;
    Ok(array.into())
}

fn of(vm: &mut Vm, call: &Call) -> JsResult {
    let constructor = this_constructor(vm, call)?;
    let (array, view) = create(vm, constructor, call.arguments.len())?;
    store_each(vm, view, call.arguments.len(), |_, index| Ok(call.argument(index))).map(|()| array.into())
}

fn length(vm: &mut Vm, call: &Call) -> JsResult {
    view_of(vm, call.this).map(|view| vm.viewed(view).len().into())
}

fn byte_offset(vm: &mut Vm, call: &Call) -> JsResult {
    view_of(vm, call.this).map(|view| vm.buffer_bytes(view.buffer).map_or(0, |_| view.offset).into())
}

fn tag(vm: &mut Vm, call: &Call) -> JsResult {
    Ok(if matches!(vm.kind_of(call.this), Some(Kind::View(_))) { vm.string(CLASS) } else { Value::Undefined })
}
