//! `String`: the constructor, the iterator, and the methods that read or cut by position.
//!
//! <https://tc39.es/ecma262/#sec-string-objects>

mod collation;
mod search;
mod transform;

use super::units::{Builder, code_points, push_code_point, width_at};
use crate::object::{Kind, Object};
use crate::realm::{intrinsics, names};
use crate::{Abrupt, Call, JsResult, JsString, OnWrite, Value, Vm};

const ITERATOR: &str = "String Iterator";
const ITERATED: usize = 0;
const NEXT_INDEX: usize = 1;

pub(super) fn install(vm: &mut Vm) {
    let prototype = intrinsics::STRING_PROTOTYPE;
    vm.object_mut(prototype).kind = Kind::Primitive(vm.string(""));
    let constructor = vm.define_class("String", 1, construct, prototype);
    vm.define_methods(
        constructor,
        &[("fromCharCode", 1, from_char_code), ("fromCodePoint", 1, from_code_point), ("raw", 1, raw)],
    );
    vm.define_methods(
        prototype,
        &[
            ("at", 1, at),
            ("charAt", 1, char_at),
            ("charCodeAt", 1, char_code_at),
            ("codePointAt", 1, code_point_at),
            ("localeCompare", 1, collation::locale_compare),
            ("slice", 2, |vm, call| vm.keeping_vague(call, false, slice)),
            ("substr", 2, |vm, call| vm.keeping_vague(call, false, substr)),
            ("substring", 2, |vm, call| vm.keeping_vague(call, false, substring)),
            ("toString", 0, this_string_value),
            ("valueOf", 0, this_string_value),
        ],
    );
    search::install(vm, prototype);
    transform::install(vm, prototype);
    vm.lacks(
        prototype,
        "String.prototype.",
        "anchor big blink bold fixed fontcolor fontsize italics link small strike sub sup",
        OnWrite::Define,
    );

    vm.define_method(prototype, names::SYMBOL_ITERATOR, 0, iterate);
    vm.inherit(intrinsics::STRING_ITERATOR_PROTOTYPE, intrinsics::ITERATOR_PROTOTYPE);
    vm.define_method(intrinsics::STRING_ITERATOR_PROTOTYPE, names::NEXT, 0, next);
    vm.define_tag(intrinsics::STRING_ITERATOR_PROTOTYPE, ITERATOR);
}

/// RequireObjectCoercible on the receiver.
fn require_this(vm: &mut Vm, call: &Call) -> JsResult<()> {
    if !call.this.is_nullish() {
        return Ok(());
    }
    Err(vm.type_error(format!("String.prototype.{} called on null or undefined", method_name(vm, call))))
}

fn method_name(vm: &Vm, call: &Call) -> String {
    vm.describe(vm.peek_property(call.callee, names::NAME).unwrap_or_default())
}

/// The first two steps of nearly every method.
fn this_text(vm: &mut Vm, call: &Call) -> JsResult<JsString> {
    require_this(vm, call)?;
    vm.to_string(call.this).inspect(|text| vm.look_into(text))
}

/// A position clamped to `0..=length`, or `default` for `undefined`.
fn clamped(vm: &mut Vm, position: Value, length: usize, default: usize) -> JsResult<usize> {
    if position.is_undefined() { Ok(default) } else { Ok((vm.to_integer(position)? as usize).min(length)) }
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let text = match call.arguments.first() {
        None => vm.string(""),
        Some(&text @ Value::String(_)) => text,
        Some(&symbol @ Value::Symbol(_)) if call.new_target.is_none() => vm.string(vm.describe(symbol)),
        Some(&value) => vm.to_stored_string(value)?,
    };
    if call.new_target.is_none() {
        return Ok(text);
    }
    let prototype = vm.prototype_from_constructor(call.new_target, intrinsics::STRING_PROTOTYPE)?;
    Ok(vm.allocate(Object::new(Some(prototype), Kind::Primitive(text))).into())
}

fn from_char_code(vm: &mut Vm, call: &Call) -> JsResult {
    if let &[code] = call.arguments
        && let Some(letter) = vm.random_spelling(code, 5.0, |code| vec![code as u16].into())
    {
        return Ok(letter);
    }
    let units =
        call.arguments.iter().map(|&code| Ok(vm.to_uint32(code)? as u16)).collect::<Result<Vec<_>, Abrupt>>()?;
    Ok(vm.string(units))
}

fn from_code_point(vm: &mut Vm, call: &Call) -> JsResult {
    let mut units = Vec::new();
    for &argument in call.arguments {
        let number = vm.to_number(argument)?;
        if number.fract() != 0.0 || !(0.0..=f64::from(u32::from(char::MAX))).contains(&number) {
            return Err(vm.range_error(format!("Invalid code point {}", vm.describe(argument))));
        }
        push_code_point(&mut units, number as u32);
    }
    Ok(vm.string(units))
}

fn raw(vm: &mut Vm, call: &Call) -> JsResult {
    let cooked = vm.to_object(call.argument(0))?;
    let literals = vm.get(cooked, names::RAW)?;
    let literals = vm.to_object(literals)?;
    let count = vm.length_of_array_like(literals)?;
    let mut result = Builder::default();
    for index in 0..count {
        vm.spend(1)?;
        let literal = vm.get(literals, index)?;
        let substitution = call.rest(1).get(index as usize).filter(|_| index + 1 < count);
        for &part in std::iter::once(&literal).chain(substitution) {
            let part = vm.to_string(part)?;
            result.push(vm, &part)?;
        }
    }
    Ok(result.finish(vm))
}

fn this_string_value(vm: &mut Vm, call: &Call) -> JsResult {
    match (call.this, vm.kind_of(call.this)) {
        (text @ Value::String(_), _) | (_, Some(&Kind::Primitive(text @ Value::String(_)))) => Ok(text),
        _ => Err(vm.type_error(format!("String.prototype.{} requires that 'this' be a String", method_name(vm, call)))),
    }
}

fn at(vm: &mut Vm, call: &Call) -> JsResult {
    let text = this_text(vm, call)?;
    let position = vm.to_integer(call.argument(0))?;
    let position = if position < 0.0 { position + text.length() as f64 } else { position };
    Ok(index_within(&text, position).map_or(Value::Undefined, |index| vm.string(text.slice(index..index + 1))))
}

fn index_within(text: &JsString, position: f64) -> Option<usize> {
    (0.0..text.length() as f64).contains(&position).then_some(position as usize)
}

/// The receiver's text, and the first argument if it is an index into that.
fn text_and_index(vm: &mut Vm, call: &Call) -> JsResult<(JsString, Option<usize>)> {
    let text = this_text(vm, call)?;
    let index = index_within(&text, vm.to_integer(call.argument(0))?);
    Ok((text, index))
}

fn char_at(vm: &mut Vm, call: &Call) -> JsResult {
    if let Some(letter) =
        matches!(call.this, Value::String(_)).then(|| vm.random_letter(call.this, call.argument(0))).flatten()
    {
        return Ok(letter);
    }
    let (text, index) = text_and_index(vm, call)?;
    Ok(vm.string(text.slice(index.map_or(0..0, |index| index..index + 1))))
}

fn char_code_at(vm: &mut Vm, call: &Call) -> JsResult {
    let (text, index) = text_and_index(vm, call)?;
    Ok(index.map_or(f64::NAN, |index| text.units(index..index + 1)[0].into()).into())
}

fn code_point_at(vm: &mut Vm, call: &Call) -> JsResult {
    let (text, index) = text_and_index(vm, call)?;
    let at = |index| code_points(&text.units(index..text.length().min(index + 2))).next();
    Ok(index.and_then(at).map_or(Value::Undefined, Value::from))
}

fn slice(vm: &mut Vm, call: &Call) -> JsResult {
    let text = this_text(vm, call)?;
    let start = vm.relative_position(call.argument(0), text.length(), 0)?;
    let end = vm.relative_position(call.argument(1), text.length(), text.length())?;
    vm.substring(&text, start..end.max(start))
}

fn substr(vm: &mut Vm, call: &Call) -> JsResult {
    let text = this_text(vm, call)?;
    let start = vm.relative_position(call.argument(0), text.length(), 0)?;
    let length = clamped(vm, call.argument(1), text.length() - start, text.length() - start)?;
    vm.substring(&text, start..start + length)
}

fn substring(vm: &mut Vm, call: &Call) -> JsResult {
    let text = this_text(vm, call)?;
    let start = clamped(vm, call.argument(0), text.length(), 0)?;
    let end = clamped(vm, call.argument(1), text.length(), text.length())?;
    vm.substring(&text, start.min(end)..start.max(end))
}

fn iterate(vm: &mut Vm, call: &Call) -> JsResult {
    let text = this_text(vm, call)?;
    let slots = [vm.string(text), 0.into()];
    Ok(vm.new_record(intrinsics::STRING_ITERATOR_PROTOTYPE, ITERATOR, &slots).into())
}

fn next(vm: &mut Vm, call: &Call) -> JsResult {
    let iterator = vm.this_record(call, ITERATOR)?;
    let (text, start) = match (vm.slot(iterator, ITERATED), vm.slot(iterator, NEXT_INDEX)) {
        (Value::String(text), Value::Number(start)) if (start.get() as usize) < vm.text(text).length() => {
            (vm.text(text).clone(), start.get() as usize)
        }
        _ => return Ok(vm.new_iterator_result(Value::Undefined, true)),
    };
    let end = start + width_at(&text, start);
    vm.set_slot(iterator, NEXT_INDEX, end);
    let character = vm.string(&text[start..end]);
    Ok(vm.new_iterator_result(character, false))
}
