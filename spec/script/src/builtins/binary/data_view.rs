//! `DataView`. lodash makes one as it loads.
//!
//! <https://tc39.es/ecma262/#sec-dataview-objects>

use super::{attached_length, detached};
use crate::object::{ElementType, Kind, Raw, View};
use crate::{Attributes, Call, JsResult, NativeFn, Value, Vm, names};

const CLASS: &str = "DataView";
const OUTSIDE: &str = "Offset is outside the bounds of the DataView";

pub(super) fn install(vm: &mut Vm) {
    let prototype = vm.new_object();
    vm.define_class(CLASS, 1, construct, prototype);
    vm.define_tag(prototype, CLASS);
    vm.show_slots(prototype, CLASS, &[("byteLength", 2), ("byteOffset", 1), ("buffer", 0)]);
    vm.define_accessor(prototype, "byteLength", |vm, call| attached(vm, call).map(|it| it.length.into()), None, &[]);
    vm.define_accessor(prototype, "byteOffset", |vm, call| attached(vm, call).map(|it| it.offset.into()), None, &[]);
    vm.define_accessor(prototype, "buffer", |vm, call| this_view(vm, call).map(|it| it.buffer.into()), None, &[]);
    for (index, element) in ElementType::ALL.into_iter().enumerate().filter(|it| it.1 != ElementType::Uint8Clamped) {
        for (verb, length, behaviour) in [("get", 1, get as NativeFn), ("set", 2, set)] {
            let name = format!("{verb}{element:?}");
            let method = vm.new_function(&name, length, behaviour, &[index.into()]);
            vm.put(prototype, name.as_str(), method, Attributes::HIDDEN);
        }
    }
}

impl Vm {
    /// What `value` shows, if it is a DataView.
    pub(crate) fn data_view(&self, value: Value) -> Option<View> {
        let record = self.as_record(value, CLASS)?;
        match [0, 1, 2].map(|index| self.slot(record, index)) {
            [Value::Object(buffer), Value::Number(offset), Value::Number(length)] => {
                Some(View::of_bytes(buffer, offset.get() as usize, length.get() as usize))
            }
            _ => None,
        }
    }
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    if call.new_target.is_none() {
        return Err(vm.type_error("Constructor DataView requires 'new'"));
    }
    let (Value::Object(buffer), Some(Kind::Buffer(_))) = (call.argument(0), vm.kind_of(call.argument(0))) else {
        return Err(vm.type_error("First argument to DataView constructor must be an ArrayBuffer"));
    };
    let offset = vm.to_index(call.argument(1), "Start offset is outside the bounds of the buffer")?;
    let Some(room) = (attached_length(vm, buffer)? as u64).checked_sub(offset) else {
        return Err(vm.range_error(format!("Start offset {offset} is outside the bounds of the buffer")));
    };
    let length = match call.argument(2) {
        Value::Undefined => room,
        length => vm.to_index(length, "Invalid DataView length")?,
    };
    if length > room {
        return Err(vm.range_error(format!("Invalid DataView length {length}")));
    }
    let default = vm.get(call.callee, names::PROTOTYPE).and_then(|it| vm.to_object(it))?;
    let prototype = vm.prototype_from_constructor(call.new_target, default)?;
    attached_length(vm, buffer)?;
    Ok(vm.new_record(prototype, CLASS, &[buffer.into(), (offset as f64).into(), (length as f64).into()]).into())
}

fn this_view(vm: &mut Vm, call: &Call) -> JsResult<View> {
    vm.data_view(call.this).ok_or_else(|| vm.incompatible_receiver(call, CLASS))
}

fn attached(vm: &mut Vm, call: &Call) -> JsResult<View> {
    let view = this_view(vm, call)?;
    if vm.buffer_bytes(view.buffer).is_some() { Ok(view) } else { Err(detached(vm)) }
}

/// The called method's type, and the index that it was given.
fn request(vm: &mut Vm, call: &Call) -> JsResult<(ElementType, u64)> {
    this_view(vm, call)?;
    let element = vm.to_length(vm.captured::<1>(call)[0])?;
    Ok((ElementType::ALL[element as usize], vm.to_index(call.argument(0), OUTSIDE)?))
}

fn part(vm: &mut Vm, call: &Call, index: u64, length: usize) -> JsResult<View> {
    let view = attached(vm, call)?;
    if index + length as u64 > view.length as u64 {
        return Err(vm.range_error(OUTSIDE));
    }
    Ok(View { offset: view.offset + index as usize, length, ..view })
}

/// GetViewValue.
fn get(vm: &mut Vm, call: &Call) -> JsResult {
    let (element, index) = request(vm, call)?;
    let (part, is_little_endian) = (part(vm, call, index, element.size())?, vm.to_boolean(call.argument(1)));
    if let Some(drawn) = vm.drawn_element(View { element, ..part }, is_little_endian) {
        return Ok(drawn);
    }
    let mut bytes = vm.viewed(part).to_vec();
    if !is_little_endian {
        bytes.reverse();
    }
    Ok(vm.element_value(element, Raw::read(&bytes)))
}

/// SetViewValue.
fn set(vm: &mut Vm, call: &Call) -> JsResult {
    let (element, index) = request(vm, call)?;
    let (raw, is_little_endian) = (vm.raw_element(element, call.argument(1))?, vm.to_boolean(call.argument(2)));
    let part = part(vm, call, index, element.size())?;
    let bytes = vm.viewed_mut(part);
    raw.write(bytes);
    if !is_little_endian {
        bytes.reverse();
    }
    Ok(Value::Undefined)
}
