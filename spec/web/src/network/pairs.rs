//! The lists of names and values behind `URLSearchParams`, `Headers` and `FormData`, and their iterators.
//!
//! <https://webidl.spec.whatwg.org/#js-iterable>

use loopcheck_host::work::object;
use loopcheck_script::{Attributes, Call, JsResult, NativeFn, Ref, Value, Vm, intrinsics, names};

use super::binding::{Blame, number_slot, text};
use super::{form_data, headers, search_params};
use crate::idl::{illegal_invocation, intrinsic, keep};

pub(super) type Pairs = Vec<(String, Value)>;

/// The first slot of each such record: an array of names and values by turns, which is replaced and never changed.
pub(super) const LIST: usize = 0;

const ITERATOR: &str = "Pair Iterator";
const TARGET: usize = 0;
const YIELDS: usize = 1;
const INDEX: usize = 2;

/// Each class, and the tag of its iterators.
const CLASSES: [(&str, &str); 3] = [
    (search_params::CLASS, "URLSearchParams Iterator"),
    (headers::CLASS, "Headers Iterator"),
    (form_data::CLASS, "FormData Iterator"),
];

pub(super) fn from_list(vm: &mut Vm, list: Value) -> JsResult<Pairs> {
    let items = if list.is_undefined() { Vec::new() } else { vm.list_from_array_like(list)? };
    items.chunks_exact(2).map(|pair| Ok((text(vm, pair[0])?, pair[1]))).collect()
}

pub(super) fn to_list(vm: &mut Vm, pairs: Pairs) -> Value {
    let items: Vec<Value> = pairs.into_iter().flat_map(|(name, value)| [vm.string(name), value]).collect();
    if items.is_empty() { Value::Undefined } else { vm.new_array(items).into() }
}

pub(super) fn read(vm: &mut Vm, record: Ref) -> JsResult<Pairs> {
    from_list(vm, vm.slot(record, LIST))
}

pub(super) fn write(vm: &mut Vm, record: Ref, pairs: Pairs) {
    let list = to_list(vm, pairs);
    vm.set_slot(record, LIST, list);
}

/// Gives the first pair that matches this value and removes the others, or else adds a pair.
pub(super) fn set(pairs: &mut Pairs, name: String, value: Value, matches: fn(&str, &str) -> bool) {
    let Some(first) = pairs.iter().position(|(other, _)| matches(other, &name)) else {
        return pairs.push((name, value));
    };
    let kept = (pairs[first].0.clone(), value);
    pairs.retain(|(other, _)| !matches(other, &name));
    pairs.insert(first, kept);
}

/// Converts a sequence of sequences, or a record. `misfit` is the message for a sequence that is no pair.
pub(super) fn convert(vm: &mut Vm, blame: Blame, init: Ref, misfit: &str) -> JsResult<Vec<[Value; 2]>> {
    let mut pairs = Vec::new();
    if vm.get_method(init, names::SYMBOL_ITERATOR)?.is_none() {
        for key in vm.own_keys(init)? {
            if vm.is_enumerable(init, key)? {
                pairs.push([vm.key_value(key), vm.get(init, key)?]);
            }
        }
        return Ok(pairs);
    }
    for pair in vm.iterable_to_list(init.into())? {
        let pair = sequence(vm, blame, pair)?;
        pairs.push(pair.try_into().map_err(|_| blame.error(vm, misfit))?);
    }
    Ok(pairs)
}

pub(super) fn sequence(vm: &mut Vm, blame: Blame, value: Value) -> JsResult<Vec<Value>> {
    if !value.is_object() {
        return Err(blame.error(vm, "The provided value cannot be converted to a sequence."));
    }
    vm.iterable_to_list(value)
}

/// The receiver of a method that was defined here, with the tag of its iterators.
fn this(vm: &mut Vm, call: &Call, required: usize) -> JsResult<(Ref, &'static str)> {
    let [index] = vm.captured(call);
    let (class, tag) = CLASSES[vm.to_length(index)? as usize];
    Ok((Blame(call, class).this(vm, required)?, tag))
}

fn define(vm: &mut Vm, class: &str, name: &str, length: u32, behaviour: NativeFn) -> Ref {
    let index = CLASSES.iter().position(|(known, _)| *known == class).expect("a class of pairs");
    let method = vm.new_function(name, length, behaviour, &[index.into()]);
    vm.put(intrinsic(vm, class), name, method, Attributes::HIDDEN);
    method
}

/// Defines `get` and `getAll`, for a class whose names are compared exactly.
pub(super) fn define_getters(vm: &mut Vm, class: &str) {
    fn values(vm: &mut Vm, call: &Call) -> JsResult<Vec<Value>> {
        let ((record, _), wanted) = (this(vm, call, 1)?, text(vm, call.argument(0))?);
        Ok(read(vm, record)?.into_iter().filter(|(name, _)| *name == wanted).map(|(_, value)| value).collect())
    }
    define(vm, class, "get", 1, |vm, call| Ok(values(vm, call)?.first().copied().unwrap_or(Value::Null)));
    define(vm, class, "getAll", 1, |vm, call| values(vm, call).map(|values| vm.new_array(values).into()));
}

pub(super) fn define_iteration(vm: &mut Vm, class: &str) {
    let (_, tag) = CLASSES.into_iter().find(|(known, _)| *known == class).expect("a class of pairs");
    let iterator = vm.object_create(Some(intrinsics::ITERATOR_PROTOTYPE));
    keep(vm, tag, iterator);
    vm.define_tag(iterator, tag);
    vm.define_method(iterator, "next", 0, next);

    define(vm, class, "keys", 0, |vm, call| iterate(vm, call, 0.into()));
    define(vm, class, "values", 0, |vm, call| iterate(vm, call, 1.into()));
    let entries = define(vm, class, "entries", 0, |vm, call| iterate(vm, call, Value::Undefined));
    vm.put(intrinsic(vm, class), names::SYMBOL_ITERATOR, entries, Attributes::HIDDEN);
    define(vm, class, "forEach", 1, |vm, call| {
        let ((record, _), callback) = (this(vm, call, 1)?, vm.callable(call.argument(0))?);
        let mut index = 0;
        while let Some([name, value]) = pair_at(vm, record, index)? {
            vm.call(callback, call.argument(1), &[value, name, record.into()])?;
            index += 1;
        }
        Ok(Value::Undefined)
    });
}

/// `yields` is the half of each pair that is wanted, or undefined for both.
fn iterate(vm: &mut Vm, call: &Call, yields: Value) -> JsResult {
    let (record, tag) = this(vm, call, 0)?;
    Ok(vm.new_record(intrinsic(vm, tag), ITERATOR, &[record.into(), yields, 0.into()]).into())
}

/// The list is looked at afresh for each step, since the program may change it meanwhile.
fn pair_at(vm: &mut Vm, record: Ref, index: u32) -> JsResult<Option<[Value; 2]>> {
    if vm.record_class(record) == Some(headers::CLASS) {
        let pair = headers::sort_and_combine(vm, record)?.into_iter().nth(index as usize);
        return Ok(pair.map(|(name, value)| [vm.string(name), vm.string(value)]));
    }
    vm.spend(1)?;
    match vm.slot(record, LIST) {
        Value::Object(list) if u64::from(2 * index) < vm.length_of_array_like(list)? => {
            Ok(Some([vm.get(list, u64::from(2 * index))?, vm.get(list, u64::from(2 * index + 1))?]))
        }
        _ => Ok(None),
    }
}

fn next(vm: &mut Vm, call: &Call) -> JsResult {
    let iterator = vm.as_record(call.this, ITERATOR).ok_or_else(|| illegal_invocation(vm))?;
    let index = number_slot(vm, iterator, INDEX);
    let Some(pair) = pair_at(vm, object(vm.slot(iterator, TARGET)), index)? else {
        return Ok(vm.new_iterator_result(Value::Undefined, true));
    };
    vm.set_slot(iterator, INDEX, index + 1);
    let value = match vm.as_number(vm.slot(iterator, YIELDS)) {
        Some(half) => pair[half as usize],
        None => vm.new_array(pair.into()).into(),
    };
    Ok(vm.new_iterator_result(value, false))
}
