//! The methods that give each element to a callback.

use super::array_like::ArrayLike;
use super::array_species_create;
use crate::realm::intrinsics::ARRAY_PROTOTYPE;
use crate::{Call, JsResult, Ref, Value, Vm};

#[derive(Clone, Copy)]
enum Order {
    Ascending,
    Descending,
}

pub(super) fn install(vm: &mut Vm) {
    vm.define_methods(
        ARRAY_PROTOTYPE,
        &[
            ("every", 1, |vm, call| Ok((!some_answers(vm, call, false)?).into())),
            ("filter", 1, filter),
            ("find", 1, |vm, call| Ok(find_via_predicate(vm, call, Order::Ascending)?.1)),
            ("findIndex", 1, |vm, call| Ok(find_via_predicate(vm, call, Order::Ascending)?.0)),
            ("findLast", 1, |vm, call| Ok(find_via_predicate(vm, call, Order::Descending)?.1)),
            ("findLastIndex", 1, |vm, call| Ok(find_via_predicate(vm, call, Order::Descending)?.0)),
            ("forEach", 1, for_each),
            ("map", 1, map),
            ("reduce", 1, |vm, call| reduce(vm, call, Order::Ascending)),
            ("reduceRight", 1, |vm, call| reduce(vm, call, Order::Descending)),
            ("some", 1, |vm, call| Ok(some_answers(vm, call, true)?.into())),
        ],
    );
}

#[derive(Clone, Copy)]
struct Visit {
    array: ArrayLike,
    callback: Value,
    this: Value,
    /// How many young cells the method and its callers may hold, besides what it is passing to the callback.
    pinned: usize,
}

impl Visit {
    fn new(vm: &mut Vm, call: &Call) -> JsResult<Self> {
        Ok(Visit {
            array: ArrayLike::this(vm, call)?,
            callback: vm.callable(call.argument(0))?,
            this: call.argument(1),
            pinned: vm.heap.young_count(),
        })
    }

    /// Also makes the array for the result.
    fn with_result(vm: &mut Vm, call: &Call, length: fn(u64) -> u64) -> JsResult<(Self, Ref)> {
        let visit = Visit::new(vm, call)?;
        let result = array_species_create(vm, visit.array.object, length(visit.array.length))?;
        Ok((Visit { pinned: vm.heap.young_count(), ..visit }, result))
    }

    fn indices(self, order: Order) -> impl Iterator<Item = u64> {
        (0..self.array.length).map(move |step| match order {
            Order::Ascending => step,
            Order::Descending => self.array.length - 1 - step,
        })
    }

    #[inline(always)]
    fn call(self, vm: &mut Vm, element: Value, index: u64) -> JsResult {
        vm.collect_between_callbacks(self.pinned, &[element]);
        vm.call(self.callback, self.this, &[element, index.into(), self.array.object.into()])
    }

    /// An element and the callback's answer for it, unless there is a hole.
    #[inline(always)]
    fn at(self, vm: &mut Vm, index: u64) -> JsResult<Option<(Value, Value)>> {
        let Some(element) = self.array.element(vm, index)? else { return Ok(None) };
        Ok(Some((element, self.call(vm, element, index)?)))
    }
}

/// Whether the predicate gives `wanted` for some element.
fn some_answers(vm: &mut Vm, call: &Call, wanted: bool) -> JsResult<bool> {
    let visit = Visit::new(vm, call)?;
    for index in visit.indices(Order::Ascending) {
        if visit.at(vm, index)?.is_some_and(|(_, answer)| vm.to_boolean(answer) == wanted) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn filter(vm: &mut Vm, call: &Call) -> JsResult {
    let (visit, result) = Visit::with_result(vm, call, |_| 0)?;
    let mut length = 0u64;
    for index in visit.indices(Order::Ascending) {
        if let Some((element, selected)) = visit.at(vm, index)?
            && vm.to_boolean(selected)
        {
            vm.create_data_property(result, length, element)?;
            length += 1;
        }
    }
    Ok(result.into())
}

/// The index and the value. Unlike the older methods, it visits holes.
fn find_via_predicate(vm: &mut Vm, call: &Call, order: Order) -> JsResult<(Value, Value)> {
    let visit = Visit::new(vm, call)?;
    for index in visit.indices(order) {
        let element = visit.array.get(vm, index)?;
        if visit.call(vm, element, index).map(|answer| vm.to_boolean(answer))? {
            return Ok((index.into(), element));
        }
    }
    Ok(((-1).into(), Value::Undefined))
}

fn for_each(vm: &mut Vm, call: &Call) -> JsResult {
    let visit = Visit::new(vm, call)?;
    for index in visit.indices(Order::Ascending) {
        visit.at(vm, index)?;
    }
    Ok(Value::Undefined)
}

fn map(vm: &mut Vm, call: &Call) -> JsResult {
    let (visit, result) = Visit::with_result(vm, call, |length| length)?;
    for index in visit.indices(Order::Ascending) {
        if let Some((_, mapped)) = visit.at(vm, index)? {
            vm.create_data_property(result, index, mapped)?;
        }
    }
    Ok(result.into())
}

fn reduce(vm: &mut Vm, call: &Call, order: Order) -> JsResult {
    let visit @ Visit { array, callback, .. } = Visit::new(vm, call)?;
    let mut accumulator = call.arguments.get(1).copied();
    for index in visit.indices(order) {
        let Some(element) = array.element(vm, index)? else { continue };
        accumulator = Some(match accumulator {
            Some(so_far) => {
                vm.collect_between_callbacks(visit.pinned, &[so_far, element]);
                vm.call(callback, Value::Undefined, &[so_far, element, index.into(), array.object.into()])?
            }
            None => element,
        });
    }
    accumulator.ok_or_else(|| vm.type_error("Reduce of empty array with no initial value"))
}
