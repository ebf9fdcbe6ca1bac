//! Text as bytes: `TextEncoder` and `TextDecoder` for UTF-8, and `atob` and `btoa`.
//!
//! <https://encoding.spec.whatwg.org/#api>, <https://html.spec.whatwg.org/#atob>

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD, STANDARD};
use loopcheck_host::{Api, settings_of};
use loopcheck_script::{Abrupt, Attributes, Call, JsResult, Value, Vm, intrinsics};

use crate::events::exception::dom_exception;
use crate::idl::{define_interface, define_slots, flag, illegal_invocation, is_set, prototype_for_new};

const ENCODER: &str = "TextEncoder";
const DECODER: &str = "TextDecoder";

const ENCODING: usize = 0;
const FATAL: usize = 1;
const IGNORE_BOM: usize = 2;
const BOM_SEEN: usize = 3;
/// The bytes of a character that the last chunk of a stream left unfinished, if any.
const UNFINISHED: usize = 4;

const UTF_8_LABELS: [&str; 6] =
    ["unicode-1-1-utf-8", "unicode11utf8", "unicode20utf8", "utf-8", "utf8", "x-unicode20utf8"];
const FORGIVING_BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, NO_PAD.with_decode_allow_trailing_bits(true));

/// What an implementation does its own way.
#[derive(Clone, Copy)]
pub struct Dialect {
    /// What a fatal decoder throws.
    pub invalid_data: fn(&mut Vm) -> Abrupt,
}

impl Default for Dialect {
    fn default() -> Self {
        Dialect {
            invalid_data: |vm| {
                vm.type_error("Failed to execute 'decode' on 'TextDecoder': The encoded data was not valid.")
            },
        }
    }
}

pub const API: Api = Api::new(install);

fn install(vm: &mut Vm) {
    let encoder = define_interface(vm, ENCODER, None, |vm, call| {
        let (prototype, encoding) = (prototype_for_new(vm, call)?, vm.string("utf-8"));
        Ok(vm.new_record(prototype, ENCODER, &[encoding]).into())
    });
    define_slots(vm, encoder, ENCODER, &[("encoding", ENCODING)]);
    vm.define_methods(encoder, &[("encode", 0, encode), ("encodeInto", 2, encode_into)]);

    let decoder = define_interface(vm, DECODER, None, new_decoder);
    define_slots(vm, decoder, DECODER, &[("encoding", ENCODING), ("fatal", FATAL), ("ignoreBOM", IGNORE_BOM)]);
    vm.define_method(decoder, "decode", 0, decode);

    vm.define_methods(intrinsics::GLOBAL, &[("atob", 1, atob), ("btoa", 1, btoa)]);
}

fn spend_on_bytes(vm: &mut Vm, count: usize) -> JsResult<()> {
    vm.reserve(count as u64)?;
    vm.spend(count as u64 / 8)
}

/// A `USVString`, in which each lone surrogate has become U+FFFD.
fn scalar_values(vm: &mut Vm, value: Value) -> JsResult<String> {
    let text = vm.to_string(value)?;
    spend_on_bytes(vm, text.length()).map(|()| String::from_utf16_lossy(&text))
}

fn encode(vm: &mut Vm, call: &Call) -> JsResult {
    vm.as_record(call.this, ENCODER).ok_or_else(|| illegal_invocation(vm))?;
    let text = if call.argument(0).is_undefined() { String::new() } else { scalar_values(vm, call.argument(0))? };
    Ok(vm.new_uint8_array(text.into_bytes()).into())
}

fn encode_into(vm: &mut Vm, call: &Call) -> JsResult {
    vm.as_record(call.this, ENCODER).ok_or_else(|| illegal_invocation(vm))?;
    let text = scalar_values(vm, call.argument(0))?;
    let Some(destination) = vm.uint8_array_mut(call.argument(1)) else {
        return Err(
            vm.type_error("Failed to execute 'encodeInto' on 'TextEncoder': parameter 2 is not of type 'Uint8Array'.")
        );
    };
    let fitting = &text[..text.floor_char_boundary(destination.len())];
    destination[..fitting.len()].copy_from_slice(fitting.as_bytes());
    let result = vm.new_object();
    vm.put(result, "read", fitting.encode_utf16().count(), Attributes::PLAIN);
    vm.put(result, "written", fitting.len(), Attributes::PLAIN);
    Ok(result.into())
}

fn new_decoder(vm: &mut Vm, call: &Call) -> JsResult {
    let prototype = prototype_for_new(vm, call)?;
    let label = if call.argument(0).is_undefined() { "utf-8".into() } else { vm.to_text(call.argument(0))? };
    let (fatal, ignores_bom) = (flag(vm, call.argument(1), "fatal")?, flag(vm, call.argument(1), "ignoreBOM")?);
    if !UTF_8_LABELS.contains(&label.trim_ascii().to_ascii_lowercase().as_str()) {
        return Err(vm.unsupported(format!("the encoding \"{label:.40}\"")));
    }
    let slots = [vm.string("utf-8"), fatal.into(), ignores_bom.into(), false.into(), Value::Undefined];
    Ok(vm.new_record(prototype, DECODER, &slots).into())
}

/// How many bytes at the end are the start of a character that more bytes could finish.
fn unfinished_length(bytes: &[u8]) -> usize {
    let last = bytes.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
    if str::from_utf8(last).is_err_and(|error| error.error_len().is_none()) { last.len() } else { 0 }
}

fn decode(vm: &mut Vm, call: &Call) -> JsResult {
    const FAILED: &str = "Failed to execute 'decode' on 'TextDecoder'";
    let decoder = vm.as_record(call.this, DECODER).ok_or_else(|| illegal_invocation(vm))?;
    let streams = flag(vm, call.argument(1), "stream")?;
    let input = if call.argument(0).is_undefined() { Some(Vec::new()) } else { vm.bytes_of(call.argument(0)) };
    let Some(input) = input else {
        return Err(vm.type_error(format!("{FAILED}: parameter 1 is not of type 'ArrayBuffer'.")));
    };
    spend_on_bytes(vm, input.len())?;

    let bytes = [vm.bytes_of(vm.slot(decoder, UNFINISHED)).unwrap_or_default(), input].concat();
    let (whole, unfinished) = bytes.split_at(bytes.len() - if streams { unfinished_length(&bytes) } else { 0 });
    let kept = if unfinished.is_empty() { Value::Undefined } else { vm.new_array_buffer(unfinished.to_vec()).into() };
    let bom_seen = is_set(vm, decoder, BOM_SEEN);
    // A decoder that does not stream stays as it is, and so the tasks that share one do not conflict.
    for (slot, value) in [(UNFINISHED, kept), (BOM_SEEN, (streams && (bom_seen || !whole.is_empty())).into())] {
        if vm.slot(decoder, slot) != value {
            vm.set_slot(decoder, slot, value);
        }
    }

    if is_set(vm, decoder, FATAL) && str::from_utf8(whole).is_err() {
        return Err((settings_of::<Dialect>(vm).invalid_data)(vm));
    }
    // Rust replaces the same runs of bad bytes as the standard does.
    let text = String::from_utf8_lossy(whole);
    let drops_bom = !bom_seen && !is_set(vm, decoder, IGNORE_BOM);
    Ok(vm.string(text.strip_prefix('\u{feff}').filter(|_| drops_bom).unwrap_or(&text)))
}

fn required_text(vm: &mut Vm, call: &Call, method: &str) -> JsResult<String> {
    let Some(&text) = call.arguments.first() else {
        return Err(vm.type_error(format!(
            "Failed to execute '{method}' on 'Window': 1 argument required, but only 0 present."
        )));
    };
    scalar_values(vm, text)
}

fn btoa(vm: &mut Vm, call: &Call) -> JsResult {
    const FAULT: &str = "Failed to execute 'btoa' on 'Window': \
        The string to be encoded contains characters outside of the Latin1 range.";
    let bytes: Result<Vec<u8>, _> = required_text(vm, call, "btoa")?.chars().map(u8::try_from).collect();
    let bytes = bytes.map_err(|_| dom_exception(vm, "InvalidCharacterError", FAULT))?;
    Ok(vm.string(STANDARD.encode(bytes)))
}

/// <https://infra.spec.whatwg.org/#forgiving-base64-decode>
pub(super) fn from_base64(text: &str) -> Option<Vec<u8>> {
    let text: String = text.split_ascii_whitespace().collect();
    let unpadded = text.strip_suffix("==").or(text.strip_suffix('=')).filter(|_| text.len().is_multiple_of(4));
    FORGIVING_BASE64.decode(unpadded.unwrap_or(&text)).ok()
}

fn atob(vm: &mut Vm, call: &Call) -> JsResult {
    const FAULT: &str = "Failed to execute 'atob' on 'Window': The string to be decoded is not correctly encoded.";
    let bytes = from_base64(&required_text(vm, call, "atob")?);
    let bytes = bytes.ok_or_else(|| dom_exception(vm, "InvalidCharacterError", FAULT))?;
    Ok(vm.string(bytes.into_iter().map(u16::from).collect::<Vec<u16>>()))
}
