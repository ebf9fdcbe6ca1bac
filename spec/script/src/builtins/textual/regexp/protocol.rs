//! The symbol-named methods through which `String.prototype` hands a search over to a regular expression.

use super::exec::{last_index, regexp_exec};
use super::pattern::is_full_unicode;
use super::{Found, Replacer, get_string, this_object};
use crate::builtins::textual::units::{Builder, width_at};
use crate::realm::{intrinsics, names};
use crate::{Call, JsResult, JsString, Key, Ref, Value, Vm};

const ITERATOR: &str = "RegExp String Iterator";
/// `undefined` once the iterator is done.
const MATCHER: usize = 0;
const ITERATED: usize = 1;
const FLAGS: usize = 2;

const WHOLE_MATCH: Key = Key::Index(0);

pub(super) fn install(vm: &mut Vm, prototype: Ref) {
    vm.define_method(prototype, names::SYMBOL_MATCH, 1, match_);
    vm.define_method(prototype, names::SYMBOL_MATCH_ALL, 1, match_all);
    vm.define_method(prototype, names::SYMBOL_REPLACE, 2, replace);
    vm.define_method(prototype, names::SYMBOL_SEARCH, 1, search);
    vm.define_method(prototype, names::SYMBOL_SPLIT, 2, split);

    let iterator = intrinsics::REG_EXP_STRING_ITERATOR_PROTOTYPE;
    vm.inherit(iterator, intrinsics::ITERATOR_PROTOTYPE);
    vm.define_method(iterator, names::NEXT, 0, next);
    vm.define_tag(iterator, ITERATOR);
}

impl Vm {
    /// The most parts that a `split` may return.
    pub(in crate::builtins::textual) fn split_limit(&mut self, limit: Value) -> JsResult<usize> {
        Ok(if limit.is_undefined() { u32::MAX } else { self.to_uint32(limit)? } as usize)
    }
}

fn regexp_and_text(vm: &mut Vm, call: &Call) -> JsResult<(Ref, JsString)> {
    Ok((this_object(vm, call)?, vm.to_string(call.argument(0))?))
}

/// How far AdvanceStringIndex goes.
fn step(text: &JsString, index: usize, flags: &str) -> usize {
    if is_full_unicode(flags) { width_at(text, index) } else { 1 }
}

/// One round of a global search: the result and its text. It steps over an empty match, so as not to find it again.
fn next_of_all(vm: &mut Vm, regexp: Ref, text: &JsString, flags: &str) -> JsResult<Option<(Ref, JsString)>> {
    let Some(result) = regexp_exec(vm, regexp, text)? else { return Ok(None) };
    let matched = get_string(vm, result, WHOLE_MATCH)?;
    if matched.is_empty() {
        let index = last_index(vm, regexp)?;
        vm.set(regexp, names::LAST_INDEX, index + step(text, index.min(text.length() as u64) as usize, flags) as u64)?;
    }
    Ok(Some((result, matched)))
}

fn find_all(vm: &mut Vm, regexp: Ref, text: &JsString, flags: &str) -> JsResult<Vec<(Ref, JsString)>> {
    vm.set(regexp, names::LAST_INDEX, 0)?;
    std::iter::from_fn(|| next_of_all(vm, regexp, text, flags).transpose()).collect()
}

fn match_(vm: &mut Vm, call: &Call) -> JsResult {
    let (regexp, text) = regexp_and_text(vm, call)?;
    let flags = get_string(vm, regexp, "flags")?.to_string();
    if !flags.contains('g') {
        return Ok(regexp_exec(vm, regexp, &text)?.map_or(Value::Null, Value::from));
    }
    let matches: Vec<Value> =
        find_all(vm, regexp, &text, &flags)?.into_iter().map(|(_, text)| vm.string(text)).collect();
    Ok(if matches.is_empty() { Value::Null } else { vm.new_array(matches).into() })
}

fn match_all(vm: &mut Vm, call: &Call) -> JsResult {
    let (regexp, text) = regexp_and_text(vm, call)?;
    let species = vm.species_constructor(regexp, intrinsics::REG_EXP)?;
    let flags = get_string(vm, regexp, "flags").map(|flags| vm.string(flags))?;
    let matcher = vm.construct(species, &[regexp.into(), flags], species)?;
    let index = last_index(vm, regexp)?;
    vm.set(matcher, names::LAST_INDEX, index)?;
    let slots = [matcher.into(), vm.string(text), flags];
    Ok(vm.new_record(intrinsics::REG_EXP_STRING_ITERATOR_PROTOTYPE, ITERATOR, &slots).into())
}

fn next(vm: &mut Vm, call: &Call) -> JsResult {
    let iterator = vm.this_record(call, ITERATOR)?;
    let Value::Object(matcher) = vm.slot(iterator, MATCHER) else {
        return Ok(vm.new_iterator_result(Value::Undefined, true));
    };
    let (text, flags) = (vm.to_string(vm.slot(iterator, ITERATED))?, vm.to_text(vm.slot(iterator, FLAGS))?);
    let result = match flags.contains('g') {
        true => next_of_all(vm, matcher, &text, &flags)?.map(|(result, _)| result),
        false => regexp_exec(vm, matcher, &text)?,
    };
    if result.is_none() || !flags.contains('g') {
        vm.set_slot(iterator, MATCHER, Value::Undefined);
    }
    Ok(vm.new_iterator_result(result.map_or(Value::Undefined, Value::from), result.is_none()))
}

fn replace(vm: &mut Vm, call: &Call) -> JsResult {
    let (regexp, text) = regexp_and_text(vm, call)?;
    let replacer = Replacer::new(vm, call.argument(1))?;
    let flags = get_string(vm, regexp, "flags")?.to_string();
    let results: Vec<Ref> = match flags.contains('g') {
        true => find_all(vm, regexp, &text, &flags)?.into_iter().map(|(result, _)| result).collect(),
        false => regexp_exec(vm, regexp, &text)?.into_iter().collect(),
    };
    let (mut replaced, mut copied) = (Builder::default(), 0);
    for result in results {
        let length = vm.length_of_array_like(result)?;
        let matched = get_string(vm, result, WHOLE_MATCH)?;
        let position = vm.get(result, names::INDEX)?;
        let position = (vm.to_integer(position)? as usize).min(text.length());
        let captures = (1..length).map(|number| capture(vm, result, number)).collect::<JsResult<Vec<_>>>()?;
        let groups = vm.get(result, names::GROUPS)?;
        let found = Found { text: &text, matched: &matched, position, captures: &captures, groups };
        if position < copied {
            // Only a program's own `exec` can go backwards. The replacement is dropped, but its effects happen.
            replacer.append(vm, &found, &mut Builder::default())?;
            continue;
        }
        replaced.push(vm, &text[copied..position])?;
        replacer.append(vm, &found, &mut replaced)?;
        copied = position + matched.length();
    }
    replaced.finish_with(vm, &text, copied.min(text.length()))
}

/// A group's text, or `undefined`.
fn capture(vm: &mut Vm, result: Ref, number: u64) -> JsResult {
    vm.spend(1)?;
    match vm.get(result, number)? {
        capture @ (Value::Undefined | Value::String(_)) => Ok(capture),
        other => vm.to_string(other).map(|text| vm.string(text)),
    }
}

fn search(vm: &mut Vm, call: &Call) -> JsResult {
    /// Returns what `lastIndex` was.
    fn move_to(vm: &mut Vm, regexp: Ref, index: Value) -> JsResult {
        let previous = vm.get(regexp, names::LAST_INDEX)?;
        if !vm.same_value(previous, index) {
            vm.set(regexp, names::LAST_INDEX, index)?;
        }
        Ok(previous)
    }

    let (regexp, text) = regexp_and_text(vm, call)?;
    let previous = move_to(vm, regexp, 0.into())?;
    let result = regexp_exec(vm, regexp, &text)?;
    move_to(vm, regexp, previous)?;
    result.map_or(Ok((-1).into()), |result| vm.get(result, names::INDEX))
}

fn split(vm: &mut Vm, call: &Call) -> JsResult {
    let (regexp, text) = regexp_and_text(vm, call)?;
    let species = vm.species_constructor(regexp, intrinsics::REG_EXP)?;
    let flags = get_string(vm, regexp, "flags")?.to_string();
    let sticky = vm.string(if flags.contains('y') { flags.clone() } else { format!("{flags}y") });
    let splitter = vm.construct(species, &[regexp.into(), sticky], species)?;
    let limit = vm.split_limit(call.argument(1))?;
    let mut parts = Vec::new();
    if limit == 0 || (text.is_empty() && regexp_exec(vm, splitter, &text)?.is_some()) {
        return Ok(vm.new_array(parts).into());
    }
    let (mut start, mut position) = (0, 0);
    while position < text.length() && parts.len() < limit {
        vm.set(splitter, names::LAST_INDEX, position)?;
        let separator = match regexp_exec(vm, splitter, &text)? {
            Some(result) => Some((result, last_index(vm, splitter)?.min(text.length() as u64) as usize)),
            None => None,
        };
        let Some((result, end)) = separator.filter(|&(_, end)| end != start) else {
            position += step(&text, position, &flags);
            continue;
        };
        parts.push(vm.substring(&text, start..position)?);
        let length = if parts.len() < limit { vm.length_of_array_like(result)? } else { 0 };
        for number in (1..length).take(limit - parts.len()) {
            vm.spend(1)?;
            parts.push(vm.get(result, number)?);
        }
        (start, position) = (end, end);
    }
    if parts.len() < limit {
        parts.push(vm.substring(&text, start..text.length())?);
    }
    Ok(vm.new_array(parts).into())
}
