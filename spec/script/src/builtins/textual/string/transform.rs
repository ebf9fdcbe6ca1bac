//! The methods that make a longer, a trimmed or a respelled string.

use unicode_normalization::UnicodeNormalization;

use super::collation::require_english;
use super::{method_name, this_text};
use crate::builtins::textual::units::{trim_end, trim_start};
use crate::{ANY_NUMBER, Attributes, Call, JsResult, JsString, Ref, Value, Vm};

pub(super) fn install(vm: &mut Vm, prototype: Ref) {
    vm.define_methods(
        prototype,
        &[
            ("concat", 1, concat),
            ("isWellFormed", 0, is_well_formed),
            ("normalize", 0, normalize),
            ("padEnd", 1, |vm, call| pad(vm, call, |text, padding| [text, padding].concat())),
            ("padStart", 1, |vm, call| pad(vm, call, |text, padding| [padding, text].concat())),
            ("repeat", 1, repeat),
            ("toLocaleLowerCase", 0, |vm, call| map_case_in_locale(vm, call, str::to_lowercase)),
            ("toLocaleUpperCase", 0, |vm, call| map_case_in_locale(vm, call, str::to_uppercase)),
            ("toLowerCase", 0, |vm, call| {
                vm.keeping_vague(call, false, |vm, call| map_case(vm, call, str::to_lowercase))
            }),
            ("toUpperCase", 0, |vm, call| {
                vm.keeping_vague(call, false, |vm, call| map_case(vm, call, str::to_uppercase))
            }),
            ("toWellFormed", 0, to_well_formed),
            ("trim", 0, |vm, call| trim(vm, call, |text| trim_end(trim_start(text)))),
        ],
    );
    let start = vm.define_method(prototype, "trimStart", 0, |vm, call| trim(vm, call, trim_start));
    let end = vm.define_method(prototype, "trimEnd", 0, |vm, call| trim(vm, call, trim_end));
    vm.put(prototype, "trimLeft", start, Attributes::HIDDEN);
    vm.put(prototype, "trimRight", end, Attributes::HIDDEN);
}

fn normalize(vm: &mut Vm, call: &Call) -> JsResult {
    let text = this_text(vm, call)?;
    let form = if call.argument(0).is_undefined() { "NFC".into() } else { vm.to_text(call.argument(0))? };
    let respell: fn(&str) -> String = match form.as_str() {
        "NFC" => |text| text.nfc().collect(),
        "NFD" => |text| text.nfd().collect(),
        "NFKC" => |text| text.nfkc().collect(),
        "NFKD" => |text| text.nfkd().collect(),
        _ => return Err(vm.range_error("The normalization form should be one of NFC, NFD, NFKC, NFKD.")),
    };
    respelled(vm, &text, respell)
}

fn concat(vm: &mut Vm, call: &Call) -> JsResult {
    let mut text = this_text(vm, call)?;
    for &argument in call.arguments {
        let more = vm.to_string(argument)?;
        vm.check_string_length(text.length() + more.length())?;
        text = text.concat(&more);
    }
    Ok(vm.string(text))
}

/// StringPad. `join` takes the text and its padding.
fn pad(vm: &mut Vm, call: &Call, join: fn(&[u16], &[u16]) -> Vec<u16>) -> JsResult {
    // Only the length that is asked for decides whether it throws.
    let is_plain = matches!(call.arguments, [Value::Number(_)] | [Value::Number(_), Value::String(_)]);
    let Some(origin) = vm.bounded_origin(call.this).filter(|_| is_plain) else { return padded(vm, call, join) };
    let is_zero = matches!(call.argument(1), Value::String(filler) if *vm.text(filler) == "0");
    if is_zero
        && !origin.has(crate::symbolic::Tag::Drawn)
        && vm.text_with_numbers(call.this).is_some_and(|(_, template, _)| template.chars().eq([ANY_NUMBER]))
    {
        return vm.spelt(|vm| padded(vm, call, join));
    }
    let text = vm.hushed(|vm| padded(vm, call, join)).0?;
    let text = match vm.vague_text(call.this).and_then(|vague| vague.chance) {
        Some(chance) => vm.to_string(text).map(|text| vm.random_string(text, origin, chance))?,
        None => vm.bounded_string(text, Some(origin)),
    };
    Ok(vm.with_additions(text, vm.additions_after(call.this)))
}

fn padded(vm: &mut Vm, call: &Call, join: fn(&[u16], &[u16]) -> Vec<u16>) -> JsResult {
    let text = this_text(vm, call)?;
    let length = usize::try_from(vm.to_length(call.argument(0))?).unwrap_or(usize::MAX);
    if length <= text.length() {
        return Ok(vm.string(text));
    }
    let filler = if call.argument(1).is_undefined() { " ".into() } else { vm.to_string(call.argument(1))? };
    if filler.is_empty() {
        return Ok(vm.string(text));
    }
    vm.reserve_string(length)?;
    let padding: Vec<u16> = filler.iter().copied().cycle().take(length - text.length()).collect();
    Ok(vm.string(join(&text, &padding)))
}

fn repeat(vm: &mut Vm, call: &Call) -> JsResult {
    let text = this_text(vm, call)?;
    let count = vm.to_integer(call.argument(0))?;
    if count < 0.0 || count.is_infinite() {
        return Err(vm.range_error(format!("Invalid count value: {}", vm.describe(call.argument(0)))));
    }
    vm.reserve_string(text.length().saturating_mul(count as usize))?;
    Ok(vm.string(text.repeat(count as usize)))
}

fn trim(vm: &mut Vm, call: &Call, keep: fn(&[u16]) -> &[u16]) -> JsResult {
    let text = this_text(vm, call)?;
    let kept = keep(&text);
    let start = kept.first().map_or(0, |first| text.iter().position(|unit| std::ptr::eq(unit, first)).unwrap_or(0));
    vm.spend_on_units(text.length() - kept.len())?;
    vm.substring(&text, start..start + kept.len())
}

/// Maps whole runs between lone surrogates, because a Greek sigma's lower case depends on its neighbours.
fn map_case(vm: &mut Vm, call: &Call, map: fn(&str) -> String) -> JsResult {
    this_text(vm, call).and_then(|text| respelled(vm, &text, map))
}

/// Applies `map` to each stretch between lone surrogates.
fn respelled(vm: &mut Vm, text: &JsString, map: fn(&str) -> String) -> JsResult {
    vm.reserve_string(text.length())?;
    let (mut mapped, mut run) = (Vec::with_capacity(text.length()), String::new());
    for decoded in char::decode_utf16(text.iter().copied()) {
        match decoded {
            Ok(character) => run.push(character),
            Err(lone) => {
                mapped.extend(map(&std::mem::take(&mut run)).encode_utf16().chain([lone.unpaired_surrogate()]))
            }
        }
    }
    mapped.extend(map(&run).encode_utf16());
    vm.check_string_length(mapped.len())?;
    Ok(vm.string(mapped))
}

fn map_case_in_locale(vm: &mut Vm, call: &Call, map: fn(&str) -> String) -> JsResult {
    require_english(vm, call.argument(0), &method_name(vm, call))?;
    map_case(vm, call, map)
}

fn is_well_formed(vm: &mut Vm, call: &Call) -> JsResult {
    let text = this_text(vm, call)?;
    vm.spend_on_units(text.length())?;
    Ok(char::decode_utf16(text.iter().copied()).all(|decoded| decoded.is_ok()).into())
}

fn to_well_formed(vm: &mut Vm, call: &Call) -> JsResult {
    let text = this_text(vm, call)?;
    vm.reserve_string(text.length())?;
    Ok(vm.string(String::from_utf16_lossy(&text)))
}
