//! `sort` and `toSorted`.
//!
//! The library's sorts may panic when a comparator is inconsistent, and cannot stop when it throws. This one is a
//! stable merge sort that ends whatever the answers are.
//!
//! ASSUMPTION: the standard leaves the order of comparisons open. A short array is sorted as Timsort does it, so that
//! a comparator which prints, or which returns a Boolean, behaves as it does in V8.

use super::array_like::ArrayLike;
use super::copying::tabulate;
use crate::realm::intrinsics::ARRAY_PROTOTYPE;
use crate::{Call, JsResult, Value, Vm};

const SHORTEST_MERGED: usize = 64;

pub(super) fn install(vm: &mut Vm) {
    vm.define_methods(ARRAY_PROTOTYPE, &[("sort", 1, sort), ("toSorted", 1, to_sorted)]);
}

fn comparator(vm: &mut Vm, call: &Call) -> JsResult<Option<Value>> {
    match call.argument(0) {
        Value::Undefined => Ok(None),
        comparator if vm.is_callable(comparator) => Ok(Some(comparator)),
        _ => Err(vm.type_error("The comparison function must be either a function or undefined")),
    }
}

fn sort(vm: &mut Vm, call: &Call) -> JsResult {
    let (comparator, this) = (comparator(vm, call)?, ArrayLike::this(vm, call)?);
    let values = (0..this.length).filter_map(|index| this.element(vm, index).transpose()).collect::<JsResult<_>>()?;
    let mut sorted = sort_values(vm, values, comparator)?.into_iter();
    (0..this.length).try_for_each(|index| this.set_element(vm, index, sorted.next()))?;
    Ok(this.object.into())
}

fn to_sorted(vm: &mut Vm, call: &Call) -> JsResult {
    let (comparator, this) = (comparator(vm, call)?, ArrayLike::this(vm, call)?);
    let values = tabulate(vm, this.length, |vm, index| this.get(vm, index))?;
    sort_values(vm, values, comparator).map(|sorted| vm.new_array(sorted).into())
}

/// Sorts by CompareArrayElements, which puts `undefined` last without asking the comparator.
fn sort_values(vm: &mut Vm, mut values: Vec<Value>, comparator: Option<Value>) -> JsResult<Vec<Value>> {
    let length = values.len();
    values.retain(|value| !value.is_undefined());
    if let Some(comparator) = comparator {
        merge_sort(&mut values, &mut |left, right| {
            let order = vm.call(comparator, Value::Undefined, &[left, right])?;
            vm.to_stored_number(order).and_then(|order| vm.is_less(order, 0.into()))
        })?;
    } else if values.iter().any(|&value| vm.vague_text(value).is_some_and(|text| text.chance.is_some())) {
        merge_sort(&mut values, &mut |left, right| {
            let (left, right) = (vm.to_stored_string(left)?, vm.to_stored_string(right)?);
            vm.is_less(left, right)
        })?;
    } else if values.len() > 1 {
        let mut keyed = values.iter().map(|&value| Ok((vm.to_string(value)?, value))).collect::<JsResult<Vec<_>>>()?;
        keyed.sort_by(|(left, _), (right, _)| left[..].cmp(right));
        values = keyed.into_iter().map(|(_, value)| value).collect();
    }
    values.resize(length, Value::Undefined);
    Ok(values)
}

fn merge_sort(values: &mut [Value], precedes: &mut impl FnMut(Value, Value) -> JsResult<bool>) -> JsResult<()> {
    if values.len() < SHORTEST_MERGED {
        return insertion_sort(values, precedes);
    }
    let middle = values.len() / 2;
    merge_sort(&mut values[..middle], precedes)?;
    merge_sort(&mut values[middle..], precedes)?;

    let (first_half, mut next, mut right) = (values[..middle].to_vec(), 0, middle);
    for left in first_half {
        while right < values.len() && precedes(values[right], left)? {
            values[next] = values[right];
            (next, right) = (next + 1, right + 1);
        }
        values[next] = left;
        next += 1;
    }
    Ok(())
}

/// Keeps the leading run, turned round if it descends, and inserts the rest by binary search.
fn insertion_sort(values: &mut [Value], precedes: &mut impl FnMut(Value, Value) -> JsResult<bool>) -> JsResult<()> {
    let [first, second, ..] = *values else { return Ok(()) };
    let descends = precedes(second, first)?;
    let mut run = 2;
    while run < values.len() && precedes(values[run], values[run - 1])? == descends {
        run += 1;
    }
    if descends {
        values[..run].reverse();
    }
    for next in run..values.len() {
        let (mut low, mut high) = (0, next);
        while low < high {
            let middle = low.midpoint(high);
            if precedes(values[next], values[middle])? {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        values[low..=next].rotate_right(1);
    }
    Ok(())
}
