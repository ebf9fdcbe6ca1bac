//! The methods that combine or compare a Set with any set-like object.
//!
//! <https://tc39.es/ecma262/#sec-set-records>

use super::super::satisfies;
use super::set::{SET, contains, insert};
use crate::object::{Cursor, CursorYields};
use crate::operations::IteratorRecord;
use crate::{Call, JsResult, Ref, Value, Vm};

pub(super) fn install(vm: &mut Vm) {
    vm.define_methods(
        SET.prototype,
        &[
            ("difference", 1, difference),
            ("intersection", 1, intersection),
            ("isDisjointFrom", 1, is_disjoint_from),
            ("isSubsetOf", 1, is_subset_of),
            ("isSupersetOf", 1, is_superset_of),
            ("symmetricDifference", 1, symmetric_difference),
            ("union", 1, union),
        ],
    );
}

#[derive(Clone, Copy)]
struct SetRecord {
    object: Value,
    size: f64,
    has: Value,
    keys: Value,
}

impl SetRecord {
    fn has(self, vm: &mut Vm, element: Value) -> JsResult<bool> {
        satisfies(vm, self.has, self.object, &[element])
    }

    fn keys(self, vm: &mut Vm) -> JsResult<IteratorRecord> {
        vm.get_iterator_from_method(self.object, self.keys)
    }

    /// Whether `has` gives `answer` for some element of `set`.
    fn answers_for_some(self, vm: &mut Vm, set: Ref, answer: bool) -> JsResult<bool> {
        let mut cursor = elements(set);
        while let Some((element, _)) = vm.advance_cursor(&mut cursor) {
            if self.has(vm, element)? == answer {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether some key's membership of `set` is `answer`.
    fn has_key_with_membership(self, vm: &mut Vm, set: Ref, answer: bool) -> JsResult<bool> {
        let keys = self.keys(vm)?;
        while let Some(key) = vm.iterator_step_value(keys)? {
            if contains(vm, set, key) == answer {
                return vm.iterator_close(keys.iterator, Ok(true));
            }
        }
        Ok(false)
    }
}

/// The receiver, and GetSetRecord of the argument.
fn operands(vm: &mut Vm, call: &Call) -> JsResult<(Ref, SetRecord)> {
    let (set, object) = (SET.this(vm, call)?, call.argument(0));
    if !object.is_object() {
        return Err(vm.type_error(format!("{} is not a set-like object", vm.describe(object))));
    }
    let size = vm.get(object, "size").and_then(|size| vm.to_number(size))?.trunc();
    if size.is_nan() {
        return Err(vm.type_error("The .size property is NaN"));
    }
    if size < 0.0 {
        return Err(vm.range_error(format!("'{}' is an invalid size", vm.describe(size.into()))));
    }
    let mut method = |name: &str| vm.get(object, name).and_then(|method| vm.callable(method));
    Ok((set, SetRecord { object, size, has: method("has")?, keys: method("keys")? }))
}

fn size(vm: &Vm, set: Ref) -> f64 {
    vm.collection(set).len() as f64
}

fn elements(set: Ref) -> Cursor {
    Cursor::new(SET.name, set, CursorYields::Keys)
}

fn copy(vm: &mut Vm, set: Ref) -> JsResult<Ref> {
    vm.spend(vm.collection(set).len() as u64)?;
    let (copy, mut cursor) = (SET.create(vm), elements(set));
    while let Some((element, _)) = vm.advance_cursor(&mut cursor) {
        insert(vm, copy, element);
    }
    Ok(copy)
}

fn difference(vm: &mut Vm, call: &Call) -> JsResult {
    let (set, other) = operands(vm, call)?;
    let result = copy(vm, set)?;
    if size(vm, set) <= other.size {
        let mut cursor = elements(result);
        while let Some((element, _)) = vm.advance_cursor(&mut cursor) {
            if other.has(vm, element)? {
                vm.collection_delete(result, element);
            }
        }
    } else {
        let keys = other.keys(vm)?;
        while let Some(key) = vm.iterator_step_value(keys)? {
            vm.collection_delete(result, key);
        }
    }
    Ok(result.into())
}

fn intersection(vm: &mut Vm, call: &Call) -> JsResult {
    let (set, other) = operands(vm, call)?;
    let result = SET.create(vm);
    if size(vm, set) <= other.size {
        let mut cursor = elements(set);
        while let Some((element, _)) = vm.advance_cursor(&mut cursor) {
            if other.has(vm, element)? {
                insert(vm, result, element);
            }
        }
    } else {
        let keys = other.keys(vm)?;
        while let Some(key) = vm.iterator_step_value(keys)? {
            if contains(vm, set, key) {
                insert(vm, result, key);
            }
        }
    }
    Ok(result.into())
}

fn symmetric_difference(vm: &mut Vm, call: &Call) -> JsResult {
    let (set, other) = operands(vm, call)?;
    let keys = other.keys(vm)?;
    let result = copy(vm, set)?;
    while let Some(key) = vm.iterator_step_value(keys)? {
        if contains(vm, set, key) {
            vm.collection_delete(result, key);
        } else {
            insert(vm, result, key);
        }
    }
    Ok(result.into())
}

fn union(vm: &mut Vm, call: &Call) -> JsResult {
    let (set, other) = operands(vm, call)?;
    let keys = other.keys(vm)?;
    let result = copy(vm, set)?;
    while let Some(key) = vm.iterator_step_value(keys)? {
        insert(vm, result, key);
    }
    Ok(result.into())
}

fn is_disjoint_from(vm: &mut Vm, call: &Call) -> JsResult {
    let (set, other) = operands(vm, call)?;
    let overlaps = if size(vm, set) <= other.size {
        other.answers_for_some(vm, set, true)?
    } else {
        other.has_key_with_membership(vm, set, true)?
    };
    Ok((!overlaps).into())
}

fn is_subset_of(vm: &mut Vm, call: &Call) -> JsResult {
    let (set, other) = operands(vm, call)?;
    Ok((size(vm, set) <= other.size && !other.answers_for_some(vm, set, false)?).into())
}

fn is_superset_of(vm: &mut Vm, call: &Call) -> JsResult {
    let (set, other) = operands(vm, call)?;
    Ok((size(vm, set) >= other.size && !other.has_key_with_membership(vm, set, false)?).into())
}
