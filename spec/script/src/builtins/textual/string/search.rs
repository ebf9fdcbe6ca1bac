//! The methods that look for a substring, or hand the search over to a regular expression.

use super::{clamped, method_name, require_this, this_text};
use crate::builtins::textual::regexp::{Found, Replacer};
use crate::builtins::textual::units::Builder;
use crate::realm::names;
use crate::{Call, JsResult, JsString, Key, Ref, Value, Vm};

const FIRST_LOOK_BACK: usize = 128;

pub(super) fn install(vm: &mut Vm, prototype: Ref) {
    vm.define_methods(
        prototype,
        &[
            ("endsWith", 1, ends_with),
            ("includes", 1, includes),
            ("indexOf", 1, index_of),
            ("lastIndexOf", 1, last_index_of),
            ("match", 1, |vm, call| search_by_pattern(vm, call, names::SYMBOL_MATCH, "")),
            ("matchAll", 1, match_all),
            ("replace", 2, |vm, call| vm.keeping_vague(call, false, |vm, call| replace(vm, call, 1))),
            ("replaceAll", 2, |vm, call| vm.keeping_vague(call, false, replace_all)),
            ("search", 1, |vm, call| search_by_pattern(vm, call, names::SYMBOL_SEARCH, "")),
            ("split", 2, |vm, call| vm.keeping_vague(call, true, split)),
            ("startsWith", 1, starts_with),
        ],
    );
}

/// The receiver's text and the first argument's, which may not be a regular expression.
fn text_and_wanted(vm: &mut Vm, call: &Call) -> JsResult<(JsString, JsString)> {
    let text = this_text(vm, call)?;
    if vm.is_regexp(call.argument(0))? {
        let method = method_name(vm, call);
        return Err(
            vm.type_error(format!("First argument to String.prototype.{method} must not be a regular expression"))
        );
    }
    let wanted = vm.to_string(call.argument(0))?;
    vm.spend_on_units(wanted.length())?;
    Ok((text, wanted))
}

fn starts_with(vm: &mut Vm, call: &Call) -> JsResult {
    let (text, wanted) = text_and_wanted(vm, call)?;
    let start = clamped(vm, call.argument(1), text.length(), 0)?;
    Ok((*text.units(start..text.length().min(start + wanted.length())) == *wanted).into())
}

fn ends_with(vm: &mut Vm, call: &Call) -> JsResult {
    let (text, wanted) = text_and_wanted(vm, call)?;
    let end = clamped(vm, call.argument(1), text.length(), text.length())?;
    Ok((*text.units(end.saturating_sub(wanted.length())..end) == *wanted).into())
}

fn includes(vm: &mut Vm, call: &Call) -> JsResult {
    let (text, wanted) = text_and_wanted(vm, call)?;
    let from = clamped(vm, call.argument(1), text.length(), 0)?;
    Ok(vm.string_index_of(&text.units(from..text.length()), &wanted, 0)?.is_some().into())
}

fn index_of(vm: &mut Vm, call: &Call) -> JsResult {
    let (text, wanted) = (this_text(vm, call)?, vm.to_string(call.argument(0))?);
    let from = clamped(vm, call.argument(1), text.length(), 0)?;
    let found = vm.string_index_of(&text.units(from..text.length()), &wanted, 0)?;
    Ok(found.map_or((-1).into(), |index| (from + index).into()))
}

fn last_index_of(vm: &mut Vm, call: &Call) -> JsResult {
    let (text, wanted) = (this_text(vm, call)?, vm.to_string(call.argument(0))?);
    let from = vm.to_number(call.argument(1))?;
    let from = if from.is_nan() { usize::MAX } else { from as usize };
    // It looks back ever further, so that a match near the end leaves the rest of the text unread.
    let (end, mut reach) = (text.length().min(from.saturating_add(wanted.length())), wanted.length() + FIRST_LOOK_BACK);
    loop {
        let start = end.saturating_sub(reach);
        match vm.string_last_index_of(&text.units(start..end), &wanted, usize::MAX)? {
            Some(index) => return Ok((start + index).into()),
            None if start == 0 => return Ok((-1).into()),
            None => reach *= 8,
        }
    }
}

/// Lets the first argument do the work, if it has a method for `symbol`. That gets the receiver and then `more`.
fn delegate(vm: &mut Vm, call: &Call, symbol: Key, more: Option<Value>) -> JsResult<Option<Value>> {
    require_this(vm, call)?;
    let pattern = call.argument(0);
    let method = if pattern.is_object() { vm.get_method(pattern, symbol)? } else { None };
    let arguments: Vec<Value> = std::iter::once(call.this).chain(more).collect();
    method.map(|method| vm.call(method, pattern, &arguments)).transpose()
}

fn search_by_pattern(vm: &mut Vm, call: &Call, symbol: Key, flags: &str) -> JsResult {
    if let Some(result) = delegate(vm, call, symbol, None)? {
        return Ok(result);
    }
    let text = vm.to_string(call.this).map(|text| vm.string(text))?;
    let source = vm.to_string_or_empty(call.argument(0))?;
    let regexp = vm.regexp_create(source, flags.into())?;
    vm.invoke(regexp, symbol, &[text])
}

/// Throws `complaint` if the first argument is a regular expression without the `g` flag.
fn require_global(vm: &mut Vm, call: &Call, complaint: &str) -> JsResult<()> {
    require_this(vm, call)?;
    if !vm.is_regexp(call.argument(0))? {
        return Ok(());
    }
    let flags = vm.get(call.argument(0), "flags")?;
    if vm.to_text(flags)?.contains('g') { Ok(()) } else { Err(vm.type_error(complaint)) }
}

fn match_all(vm: &mut Vm, call: &Call) -> JsResult {
    require_global(vm, call, "String.prototype.matchAll called with a non-global RegExp argument")?;
    search_by_pattern(vm, call, names::SYMBOL_MATCH_ALL, "g")
}

fn replace_all(vm: &mut Vm, call: &Call) -> JsResult {
    require_global(vm, call, "String.prototype.replaceAll called with a non-global RegExp argument")?;
    replace(vm, call, usize::MAX)
}

fn replace(vm: &mut Vm, call: &Call, at_most: usize) -> JsResult {
    if let Some(result) = delegate(vm, call, names::SYMBOL_REPLACE, Some(call.argument(1)))? {
        return Ok(result);
    }
    let (text, wanted) = (vm.to_string(call.this)?, vm.to_string(call.argument(0))?);
    let replacer = Replacer::new(vm, call.argument(1))?;
    let (mut result, mut copied, mut from) = (Builder::default(), 0, 0);
    for _ in 0..at_most {
        vm.spend(1)?;
        let Some(position) = vm.string_index_of(&text, &wanted, from)? else { break };
        result.push(vm, &text[copied..position])?;
        let found = Found { text: &text, matched: &wanted, position, captures: &[], groups: Value::Undefined };
        replacer.append(vm, &found, &mut result)?;
        (copied, from) = (position + wanted.length(), position + wanted.length().max(1));
    }
    result.finish_with(vm, &text, copied)
}

fn split(vm: &mut Vm, call: &Call) -> JsResult {
    if let Some(result) = delegate(vm, call, names::SYMBOL_SPLIT, Some(call.argument(1)))? {
        return Ok(result);
    }
    let text = vm.to_string(call.this)?;
    let limit = vm.split_limit(call.argument(1))?;
    let separator = vm.to_string(call.argument(0))?;
    let (mut parts, mut start) = (Vec::new(), 0);
    while parts.len() < limit && start <= text.length() {
        vm.spend(1)?;
        let end = match (call.argument(0), separator.length()) {
            (Value::Undefined, _) => text.length(),
            (_, 0) if start == text.length() => break,
            (_, 0) => start + 1,
            _ => vm.string_index_of(&text, &separator, start)?.unwrap_or(text.length()),
        };
        parts.push(vm.substring(&text, start..end)?);
        start = end + separator.length();
    }
    Ok(vm.new_array(parts).into())
}
