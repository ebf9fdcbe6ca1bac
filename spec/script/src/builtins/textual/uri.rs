//! The URI handling functions.
//!
//! <https://tc39.es/ecma262/#sec-uri-handling-functions>

use super::units::{Builder, ascii_at};
use crate::realm::intrinsics;
use crate::{Abrupt, Call, ErrorKind, JsResult, Vm};

/// The characters that give a whole URI its structure, and that only a component has escaped.
const RESERVED: &str = ";/?:@&=+$,#";
const MARKS: &str = "-_.!~*'()";

pub(super) fn install(vm: &mut Vm) {
    vm.define_methods(
        intrinsics::GLOBAL,
        &[
            ("decodeURI", 1, |vm, call| decode(vm, call, RESERVED)),
            ("decodeURIComponent", 1, |vm, call| decode(vm, call, "")),
            ("encodeURI", 1, |vm, call| encode(vm, call, RESERVED)),
            ("encodeURIComponent", 1, |vm, call| encode(vm, call, "")),
            ("escape", 1, escape),
            ("unescape", 1, unescape),
        ],
    );
}

/// <https://tc39.es/ecma262/#sec-escape-string>
fn escape(vm: &mut Vm, call: &Call) -> JsResult {
    let text = vm.to_string(call.argument(0))?;
    vm.spend(text.length() as u64)?;
    let mut escaped = Builder::default();
    for &unit in text.iter() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii_alphanumeric() || b"@*_+-./".contains(&byte) => escaped.push(vm, &[unit])?,
            Ok(byte) => escaped.push_str(vm, &format!("%{byte:02X}"))?,
            Err(_) => escaped.push_str(vm, &format!("%u{unit:04X}"))?,
        }
    }
    Ok(escaped.finish(vm))
}

fn unescape(vm: &mut Vm, call: &Call) -> JsResult {
    let text = vm.to_string(call.argument(0))?;
    vm.spend(text.length() as u64)?;
    let (mut units, mut index) = (Vec::new(), 0);
    while let Some(&unit) = text.get(index) {
        let digits = if ascii_at(&text, index + 1) == Some(b'u') { index + 2..index + 6 } else { index + 1..index + 3 };
        let add = |sum, at| Some(16 * sum + char::from(ascii_at(&text, at)?).to_digit(16)? as u16);
        let escaped = digits.clone().try_fold(0, add).filter(|_| unit == u16::from(b'%'));
        units.push(escaped.unwrap_or(unit));
        index = if escaped.is_some() { digits.end } else { index + 1 };
    }
    Ok(vm.string(units))
}

fn malformed(vm: &mut Vm) -> Abrupt {
    vm.throw(ErrorKind::Uri, "URI malformed")
}

fn encode(vm: &mut Vm, call: &Call, preserved: &str) -> JsResult {
    let text = vm.to_string(call.argument(0))?;
    vm.spend(text.length() as u64)?;
    let mut encoded = Builder::default();
    for byte in String::from_utf16(&text).map_err(|_| malformed(vm))?.bytes() {
        if byte.is_ascii_alphanumeric() || MARKS.contains(char::from(byte)) || preserved.contains(char::from(byte)) {
            encoded.push(vm, &[byte.into()])?;
        } else {
            encoded.push_str(vm, &format!("%{byte:02X}"))?;
        }
    }
    Ok(encoded.finish(vm))
}

fn decode(vm: &mut Vm, call: &Call, preserved: &str) -> JsResult {
    let text = vm.to_string(call.argument(0))?;
    vm.spend(text.length() as u64)?;
    let (mut decoded, mut rest) = (Vec::new(), &text[..]);
    while let Some(percent) = rest.iter().position(|&unit| unit == u16::from(b'%')) {
        let character = escaped_character(&rest[percent..]).ok_or_else(|| malformed(vm))?;
        let end = percent + 3 * character.len_utf8();
        if preserved.contains(character) {
            decoded.extend_from_slice(&rest[..end]);
        } else {
            decoded.extend_from_slice(&rest[..percent]);
            decoded.extend_from_slice(character.encode_utf16(&mut [0; 2]));
        }
        rest = &rest[end..];
    }
    decoded.extend_from_slice(rest);
    Ok(vm.string(decoded))
}

/// The character whose UTF-8 bytes are escaped at the start of `text`.
fn escaped_character(text: &[u16]) -> Option<char> {
    let digit = |index| char::from(ascii_at(text, index)?).to_digit(16);
    let byte = |count: usize| {
        ascii_at(text, 3 * count).filter(|&mark| mark == b'%')?;
        Some((digit(3 * count + 1)? * 16 + digit(3 * count + 2)?) as u8)
    };
    let length = byte(0)?.leading_ones().max(1) as usize;
    let bytes: Vec<u8> = (0..length).map(byte).collect::<Option<_>>()?;
    str::from_utf8(&bytes).ok()?.chars().next()
}
