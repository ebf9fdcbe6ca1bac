//! The constructors of typed arrays, `%TypedArray%`, and the accessors.
//!
//! <https://tc39.es/ecma262/#sec-typedarray-objects>

use super::{attached_length, detached, methods, spend_on_bytes, zeros};
use crate::builtins::saturated;
use crate::object::{ElementType, Kind, Raw, View};
use crate::realm::intrinsics::{UINT8_ARRAY, UINT8_ARRAY_PROTOTYPE};
use crate::realm::names;
use crate::{Attributes, Call, JsResult, OnWrite, Ref, Value, Vm};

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
    vm.define_accessor(
        shared,
        "byteLength",
        |vm, call| view_of(vm, call.this).map(|it| vm.viewed(it).len().into()),
        None,
        &[],
    );
    vm.define_accessor(shared, "byteOffset", byte_offset, None, &[]);
    vm.define_accessor(shared, names::LENGTH, length, None, &[]);
    vm.define_accessor(shared, names::SYMBOL_TO_STRING_TAG, tag, None, &[]);
    methods::install(vm, shared);

    for element in ElementType::ALL {
        let (name, constructor, prototype) = element.class();
        vm.define_intrinsic_class(constructor, name, 3, construct, prototype);
        for (holder, parent) in [(constructor, abstract_class), (prototype, shared)] {
            vm.inherit(holder, parent);
            vm.put(holder, "BYTES_PER_ELEMENT", element.size(), Attributes::CONSTANT);
        }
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
        Some(&Kind::View(view)) => Ok(vm.located(view)),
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
    if view.count() < length {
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

/// A copy of a view's elements, as bytes of another type.
pub(super) fn converted(vm: &mut Vm, view: View, element: ElementType) -> JsResult<Vec<u8>> {
    if view.element == element {
        vm.copy_draws(view);
        return spend_on_bytes(vm, view.length).map(|()| vm.viewed(view).to_vec());
    }
    if view.element.is_big() != element.is_big() {
        return Err(vm.type_error("Cannot mix BigInt and other types, use explicit conversions"));
    }
    let mut bytes = zeros(vm, (view.count() * element.size()) as u64)?;
    vm.read_draws(view);
    let pairs = vm.viewed(view).chunks_exact(view.element.size()).zip(bytes.chunks_exact_mut(element.size()));
    let convert = |raw| if element.is_big() { raw } else { element.encode(view.element.decode(raw)) };
    pairs.for_each(|(old, new)| convert(Raw::read(old)).write(new));
    Ok(bytes)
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
    Ok((list, saturated(vm.length_of_array_like(list)?)))
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let element = ElementType::ALL.into_iter().find(|it| it.class().1 == call.callee).expect("it is one of them");
    let (name, constructor, default) = element.class();
    let (prototype, source) = (vm.prototype_for_new(call, name, default)?, call.argument(0));
    let array = match (source, vm.kind_of(source)) {
        (Value::Object(buffer), Some(Kind::Buffer(_))) => {
            view_into(vm, buffer, element, call).map(|view| vm.new_view(view))?
        }
        (_, Some(Kind::View(_))) => {
            let view = validate(vm, source)?;

            converted(vm, view, element).map(|bytes| vm.new_typed_array(element, bytes))?
        }
        (Value::Object(_), _) => {
            let (list, length) = listed(vm, source)?;
            let (array, view) = create(vm, constructor, length)?;
            store_each(vm, view, length, |vm, index| vm.get(list, index as u64)).map(|()| array)?
        }
        _ => {
            let length = vm.to_index(source, &format!("Invalid typed array length: {}", vm.describe(source)))?;
            zeros(vm, length * element.size() as u64).map(|bytes| vm.new_typed_array(element, bytes))?
        }
    };
    vm.inherit(array, prototype);
    Ok(array.into())
}

/// InitializeTypedArrayFromArrayBuffer.
fn view_into(vm: &mut Vm, buffer: Ref, element: ElementType, call: &Call) -> JsResult<View> {
    let size = element.size();
    let uneven =
        |vm: &mut Vm, what| vm.range_error(format!("{what} of {} should be a multiple of {size}", element.class().0));
    let offset = saturated(vm.to_index(call.argument(1), "Start offset is too large")?);
    if !offset.is_multiple_of(size) {
        return Err(uneven(vm, "start offset"));
    }
    let count = match call.argument(2) {
        Value::Undefined => None,
        count => Some(saturated(vm.to_index(count, "Invalid typed array length")?)),
    };
    match (attached_length(vm, buffer)?.checked_sub(offset), count) {
        (Some(room), None) if !room.is_multiple_of(size) => Err(uneven(vm, "byte length")),
        (Some(room), _) if count.is_none_or(|count| count <= room / size) => {
            Ok(View { buffer, offset, length: count.map_or(room, |count| count * size), element })
        }
        (_, Some(count)) => Err(vm.range_error(format!("Invalid typed array length: {count}"))),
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
    view_of(vm, call.this).map(|view| vm.element_count(view).into())
}

fn byte_offset(vm: &mut Vm, call: &Call) -> JsResult {
    view_of(vm, call.this).map(|view| vm.buffer_bytes(view.buffer).map_or(0, |_| view.offset).into())
}

fn tag(vm: &mut Vm, call: &Call) -> JsResult {
    Ok(if let Some(&Kind::View(view)) = vm.kind_of(call.this) {
        vm.string(view.element.class().0)
    } else {
        Value::Undefined
    })
}
