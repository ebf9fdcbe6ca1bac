//! What the interfaces of this folder share: their errors, their byte strings, and how the console shows them.

use std::fmt::Display;

use loopcheck_event_loop::Quirk;
use loopcheck_host::host_of;
use loopcheck_host::work::object;
use loopcheck_script::{Abrupt, Attributes, Call, JsResult, NativeFn, Ref, Value, Vm, names};

use crate::idl::{illegal_invocation, intrinsic, keep, member, settle_after};
use crate::network::environment::environment;

const INSPECT: &str = "nodejs.util.inspect.custom";

pub(super) fn install(vm: &mut Vm) {
    let symbol = vm.new_symbol(Some(INSPECT.into()));
    keep(vm, INSPECT, symbol);
}

/// The call that a message blames, and its interface.
#[derive(Clone, Copy)]
pub(super) struct Blame<'call>(pub &'call Call<'call>, pub &'static str);

impl Blame<'_> {
    /// The words are Chromium's.
    pub fn message(self, vm: &mut Vm, fault: impl Display) -> String {
        let Blame(call, interface) = self;
        let name = vm.describe(vm.peek_property(call.callee, names::NAME).unwrap_or_default());
        match name.split_once(' ') {
            _ if !environment(vm).words_as_chromium => fault.to_string(),
            _ if call.new_target.is_some() => format!("Failed to construct '{interface}': {fault}"),
            Some(("get", name)) => format!("Failed to read the '{name}' property from '{interface}': {fault}"),
            Some((_, name)) => format!("Failed to set the '{name}' property on '{interface}': {fault}"),
            None => format!("Failed to execute '{name}' on '{interface}': {fault}"),
        }
    }

    pub fn error(self, vm: &mut Vm, fault: impl Display) -> Abrupt {
        let message = self.message(vm, fault);
        vm.type_error(message)
    }

    pub fn require(self, vm: &mut Vm, required: usize) -> JsResult<()> {
        let (given, plural) = (self.0.arguments.len(), if required == 1 { "" } else { "s" });
        if given < required {
            return Err(self.error(vm, format!("{required} argument{plural} required, but only {given} present.")));
        }
        Ok(())
    }

    /// The receiver, of a call that has the arguments it needs.
    pub fn this(self, vm: &mut Vm, required: usize) -> JsResult<Ref> {
        let record = vm.as_record(self.0.this, self.1).ok_or_else(|| illegal_invocation(vm))?;
        self.require(vm, required).map(|()| record)
    }

    pub fn dictionary(self, vm: &mut Vm, index: usize, name: &str) -> JsResult {
        let value = self.0.argument(index);
        if value.is_object() || value.is_nullish() {
            return Ok(value);
        }
        Err(self.error(vm, format!("The provided value is not of type '{name}'.")))
    }

    pub fn byte_string(self, vm: &mut Vm, value: Value) -> JsResult<String> {
        let text = text(vm, value)?;
        if text.chars().any(|character| character > '\u{ff}') {
            return Err(self.error(vm, "String contains non ISO-8859-1 code point."));
        }
        Ok(text)
    }
}

/// A `USVString`, paid for by its length.
pub(super) fn text(vm: &mut Vm, value: Value) -> JsResult<String> {
    let text = vm.to_string(value)?;
    vm.spend(1 + text.length() as u64 / 8).map(|()| String::from_utf16_lossy(&text))
}

pub(super) fn optional_text(vm: &mut Vm, value: Value) -> JsResult<Option<String>> {
    (!value.is_undefined()).then(|| text(vm, value)).transpose()
}

pub(super) fn text_member(vm: &mut Vm, dictionary: Value, name: &str) -> JsResult<Option<String>> {
    member(vm, dictionary, name).and_then(|value| optional_text(vm, value))
}

/// A slot that the host filled with a string.
pub(super) fn text_slot(vm: &Vm, record: Ref, slot: usize) -> String {
    match vm.slot(record, slot) {
        Value::String(text) => vm.text(text).to_string(),
        _ => String::new(),
    }
}

pub(super) fn number_slot(vm: &Vm, record: Ref, slot: usize) -> u32 {
    vm.as_number(vm.slot(record, slot)).unwrap_or_default() as u32
}

pub(super) fn set_text(vm: &mut Vm, record: Ref, slot: usize, text: &str) {
    let text = vm.string(text);
    vm.set_slot(record, slot, text);
}

/// Bytes that never change are kept as a string of one unit for each, which states share and hash only once.
pub(super) fn pack(vm: &mut Vm, bytes: &[u8]) -> JsResult {
    vm.reserve(2 * bytes.len() as u64)?;
    vm.spend(bytes.len() as u64 / 8)?;
    Ok(vm.string(bytes.iter().copied().map(u16::from).collect::<Vec<u16>>()))
}

/// What is not a string holds no bytes.
pub(super) fn unpack(vm: &mut Vm, packed: Value) -> JsResult<Vec<u8>> {
    let Value::String(packed) = packed else { return Ok(Vec::new()) };
    vm.spend(vm.text(packed).length() as u64 / 8)?;
    Ok(vm.text(packed).iter().map(|&unit| unit as u8).collect())
}

pub(super) fn packed_length(vm: &Vm, packed: Value) -> usize {
    if let Value::String(packed) = packed { vm.text(packed).length() } else { 0 }
}

/// "UTF-8 decode", which drops a byte order mark.
pub(super) fn decode(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes)).into_owned()
}

/// The same, where Node 20 takes `more`. Only a microtask that races with the chain can tell, so only then does the search
/// go both ways.
pub(super) fn settle_after_more_in_node_20(
    vm: &mut Vm,
    [hops, more]: [u32; 2],
    promise: Ref,
    result: Result<Value, Value>,
) -> JsResult<()> {
    if hops == 0 || more == 0 {
        let is_slow = more > 0 && host_of(vm).has_quirk(Quirk::SlowBodies);
        return settle_after(vm, if is_slow { more } else { hops }, promise, result);
    }
    let last_hop: NativeFn = |vm, call| {
        let [more, promise, value, is_ok] = vm.captured(call);
        let (more, result) = (vm.to_uint32(more)?, if vm.to_boolean(is_ok) { Ok(value) } else { Err(value) });
        let host = host_of(vm);
        let is_raced = host.has_microtasks();
        let is_slow = is_raced && host.has_quirk(Quirk::SlowBodies);
        settle_after(vm, if is_slow { more } else { 0 }, object(promise), result).map(|()| Value::Undefined)
    };
    let (nearly, Ok(value) | Err(value)) = (vm.new_promise(), result);
    vm.upon(nearly, last_hop, last_hop, &[more.into(), promise.into(), value, result.is_ok().into()]);
    settle_after(vm, hops - 1, nearly, Ok(Value::Undefined))
}

/// Says how many arguments an interface's constructor needs.
pub(super) fn set_length(vm: &mut Vm, prototype: Ref, length: u32) {
    vm.put(crate::idl::interface_object(vm, prototype), names::LENGTH, length, Attributes::READ_ONLY);
}

/// Has the console show what `show` returns in place of each instance.
pub(super) fn define_display(vm: &mut Vm, prototype: Ref, show: NativeFn, captured: &[Value]) {
    let show = vm.new_function("inspect", 2, show, captured);
    vm.put(prototype, loopcheck_script::Key::Symbol(intrinsic(vm, INSPECT)), show, Attributes::HIDDEN);
}

/// Has the console show these attributes, separated by spaces, of each record of `class`.
pub(super) fn display_attributes(vm: &mut Vm, prototype: Ref, class: &str, attributes: &str) {
    let show: NativeFn = |vm, call| {
        let [class, attributes] = vm.captured(call).map(|text| vm.describe(text));
        let Some(record) = vm.as_record(call.this, &class) else { return Ok(call.this) };
        let shown = attributes.split(' ').map(|name| Ok((name.to_owned(), vm.get(record, name)?)));
        let shown = shown.collect::<JsResult<_>>()?;
        Ok(likeness(vm, record, shown))
    };
    let captured = [vm.string(class), vm.string(attributes)];
    define_display(vm, prototype, show, &captured);
}

/// A plain object with these properties, which the console names after the class of `record`.
pub(super) fn likeness(vm: &mut Vm, record: Ref, properties: Vec<(String, Value)>) -> Value {
    let class = vm.peek_property(record, names::CONSTRUCTOR).and_then(Value::as_object);
    let name = vm.describe(class.and_then(|class| vm.peek_property(class, names::NAME)).unwrap_or_default());
    let (class, prototype) = (vm.new_function(&name, 0, |_, call| Ok(call.this), &[]), vm.new_object());
    vm.put(class, names::PROTOTYPE, prototype, Attributes::HIDDEN);
    vm.put(prototype, names::CONSTRUCTOR, class, Attributes::HIDDEN);
    let object = vm.object_create(Some(prototype));
    properties.into_iter().for_each(|(name, value)| vm.put(object, name.as_str(), value, Attributes::PLAIN));
    object.into()
}
