//! Running a regular expression once.
//!
//! <https://tc39.es/ecma262/#sec-regexpbuiltinexec>

use std::ops::Range;

use super::backtrack::{Cost, Groups};
use super::{Pattern, this_object};
use crate::object::Kind;
use crate::realm::names;
use crate::{Attributes, Call, JsResult, JsString, NativeFn, Ref, Value, Vm};

/// How many steps of the matcher take about the time of one unit of work.
const STEPS_PER_UNIT: u64 = 8;

pub(super) fn exec(vm: &mut Vm, call: &Call) -> JsResult {
    let (Value::Object(regexp), Some(pattern)) = (call.this, vm.pattern_of(call.this)) else {
        return Err(vm.incompatible_receiver(call, "RegExp"));
    };
    let text = vm.to_string(call.argument(0))?;
    match advance(vm, regexp, &pattern, &text)? {
        Some(found) => match_array(vm, &pattern, &text, &found).map(Value::from),
        None => Ok(Value::Null),
    }
}

pub(super) fn test(vm: &mut Vm, call: &Call) -> JsResult {
    let regexp = this_object(vm, call)?;
    let text = vm.to_string(call.argument(0))?;
    let method = vm.get(regexp, names::EXEC)?;
    // Nobody would see the array that the built-in `exec` makes.
    if let Some(Kind::Native(native)) = vm.kind_of(method)
        && std::ptr::fn_addr_eq(native.behaviour, exec as NativeFn)
        && let Some(pattern) = vm.pattern_of(call.this)
    {
        return Ok(advance(vm, regexp, &pattern, &text)?.is_some().into());
    }
    Ok(exec_by(vm, regexp, method, &text)?.is_some().into())
}

/// RegExpExec.
pub(super) fn regexp_exec(vm: &mut Vm, regexp: Ref, text: &JsString) -> JsResult<Option<Ref>> {
    let method = vm.get(regexp, names::EXEC)?;
    exec_by(vm, regexp, method, text)
}

fn exec_by(vm: &mut Vm, regexp: Ref, method: Value, text: &JsString) -> JsResult<Option<Ref>> {
    if vm.is_callable(method) {
        let argument = vm.string(text.clone());
        return match vm.call(method, regexp.into(), &[argument])? {
            result @ (Value::Object(_) | Value::Null) => Ok(result.as_object()),
            other => Err(vm.type_error(format!("{} is not an object or null", vm.describe(other)))),
        };
    }
    let pattern = vm.pattern_of(regexp.into()).ok_or_else(|| vm.not_callable(method))?;
    advance(vm, regexp, &pattern, text)?.map(|found| match_array(vm, &pattern, text, &found)).transpose()
}

pub(super) fn last_index(vm: &mut Vm, regexp: Ref) -> JsResult<u64> {
    let index = vm.get(regexp, names::LAST_INDEX)?;
    vm.to_length(index)
}

/// Finds the next match, and moves `lastIndex` if the flags say so.
fn advance(vm: &mut Vm, regexp: Ref, pattern: &Pattern, text: &JsString) -> JsResult<Option<Groups>> {
    let index = last_index(vm, regexp)?;
    let is_stateful = pattern.has('g') || pattern.has('y');
    let start = if is_stateful { index.min(text.length() as u64 + 1) as usize } else { 0 };
    let pay = |Cost { steps, bytes }| match bytes {
        0 => vm.spend(1 + steps / STEPS_PER_UNIT),
        _ => vm.reserve(bytes as u64),
    };
    let found = if start <= text.length() { pattern.find(text, start, pay)? } else { None };
    if is_stateful {
        vm.set(regexp, names::LAST_INDEX, found.as_ref().map_or(0, |found| whole(found).end))?;
    }
    Ok(found)
}

fn whole(found: &Groups) -> Range<usize> {
    found[0].clone().unwrap_or_default()
}

fn match_array(vm: &mut Vm, pattern: &Pattern, text: &JsString, found: &Groups) -> JsResult<Ref> {
    let (array, groups) = describe_groups(vm, pattern, found, |vm, range| vm.substring(text, range))?;
    let input = vm.string(text.clone());
    vm.put(array, names::INDEX, whole(found).start, Attributes::PLAIN);
    vm.put(array, names::INPUT, input, Attributes::PLAIN);
    vm.put(array, names::GROUPS, groups, Attributes::PLAIN);
    if pattern.has('d') {
        let (indices, groups) = describe_groups(vm, pattern, found, |vm, range| {
            Ok(vm.new_array(vec![range.start.into(), range.end.into()]).into())
        })?;
        vm.put(indices, names::GROUPS, groups, Attributes::PLAIN);
        vm.put(array, "indices", indices, Attributes::PLAIN);
    }
    Ok(array)
}

/// A value for each group that took part: in an array by number, and in an object by name if any has a name.
fn describe_groups(
    vm: &mut Vm,
    pattern: &Pattern,
    found: &Groups,
    describe: impl Fn(&mut Vm, Range<usize>) -> JsResult,
) -> JsResult<(Ref, Value)> {
    let values = found.iter().cloned().map(|group| group.map_or(Ok(Value::Undefined), |range| describe(vm, range)));
    let values = values.collect::<JsResult<Vec<_>>>()?;
    let mut groups = None;
    // Of the groups that share a name, the first gives its place, and the one that took part its value.
    let names = &pattern.program.names;
    for (name, number) in names.iter().chain(names.iter().filter(|(_, number)| found[*number].is_some())) {
        let holder = *groups.get_or_insert_with(|| vm.object_create(None));
        vm.put(holder, name.as_str(), values[*number], Attributes::PLAIN);
    }
    Ok((vm.new_array(values), groups.map_or(Value::Undefined, Value::from)))
}
