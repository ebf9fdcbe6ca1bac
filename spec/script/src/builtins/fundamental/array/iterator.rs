//! Array iterators.
//!
//! <https://tc39.es/ecma262/#sec-array-iterator-objects>

use super::super::iterator::define_next;
use super::array_like::ArrayLike;
use crate::heap::{Cells, Heap};
use crate::object::{CursorYields, Kind};
use crate::realm::intrinsics::{
    ARRAY_ITERATOR_NEXT, ARRAY_ITERATOR_PROTOTYPE, ARRAY_PROTOTYPE, ARRAY_VALUES, ITERATOR_PROTOTYPE,
};
use crate::realm::names;
use crate::{Attributes, Call, JsResult, Ref, Value, Vm};

pub(crate) const CLASS: &str = "Array Iterator";

/// `undefined` once the iterator has reached the end.
const ITERATED: usize = 0;
const NEXT_INDEX: usize = 1;

pub(super) fn install(vm: &mut Vm) {
    vm.define_method(ARRAY_PROTOTYPE, "entries", 0, |vm, call| create(vm, call, CursorYields::Entries));
    vm.define_method(ARRAY_PROTOTYPE, "keys", 0, |vm, call| create(vm, call, CursorYields::Keys));
    let values = vm.new_function("values", 0, |vm, call| create(vm, call, CursorYields::Values), &[]);
    vm.make_intrinsic(ARRAY_VALUES, values);
    vm.put(ARRAY_PROTOTYPE, "values", ARRAY_VALUES, Attributes::HIDDEN);
    vm.put(ARRAY_PROTOTYPE, names::SYMBOL_ITERATOR, ARRAY_VALUES, Attributes::HIDDEN);

    vm.inherit(ARRAY_ITERATOR_PROTOTYPE, ITERATOR_PROTOTYPE);
    define_next(vm, ARRAY_ITERATOR_PROTOTYPE, ARRAY_ITERATOR_NEXT);
    vm.define_tag(ARRAY_ITERATOR_PROTOTYPE, CLASS);
}

fn create(vm: &mut Vm, call: &Call, yields: CursorYields) -> JsResult {
    vm.to_object(call.this).map(|iterated| new_array_iterator(&mut vm.heap, iterated, yields).into())
}

/// CreateArrayIterator.
pub(crate) fn new_array_iterator(heap: &mut Heap, iterated: Ref, yields: CursorYields) -> Ref {
    let slots = Box::new([iterated.into(), 0.into(), (yields as u32).into()]);
    heap.allocate_object(ARRAY_ITERATOR_PROTOTYPE, Kind::Record(CLASS, slots))
}

pub(in super::super) fn step(vm: &mut Vm, call: &Call) -> JsResult<Option<Value>> {
    let iterator = vm.this_record(call, CLASS)?;
    let &[Value::Object(iterated), index, Value::Number(yields)] = vm.slots(iterator) else { return Ok(None) };
    let yields = |kind: CursorYields| yields == (kind as u32).into();
    if yields(CursorYields::Values)
        && let Some((element, next)) = vm.step_in_vague_array(iterated, index)
    {
        vm.set_slot(iterator, NEXT_INDEX, next);
        return Ok(Some(element));
    }
    let (array, index) = (ArrayLike::of(vm, iterated.into())?, vm.to_number(index)? as u64);
    if index >= array.length {
        vm.set_slot(iterator, ITERATED, Value::Undefined);
        vm.set_slot(iterator, NEXT_INDEX, 0);
        return Ok(None);
    }
    vm.set_slot(iterator, NEXT_INDEX, index + 1);
    if yields(CursorYields::Keys) {
        return Ok(Some(index.into()));
    }
    let element = array.get(vm, index)?;
    Ok(Some(if yields(CursorYields::Values) { element } else { vm.new_array(vec![index.into(), element]).into() }))
}

/// A step of `values()` that finds a dense element or an array's end, for the interpreter's fast path. Any other changes
/// nothing.
#[inline(never)]
pub(crate) fn step_dense_array(heap: &mut impl Cells, iterator: Ref) -> Option<Option<&Value>> {
    #[inline(always)]
    fn element(heap: &impl Cells, array: Ref, index: u32) -> Option<Option<&Value>> {
        let Kind::Array(array) = &heap.object(array)?.kind else { return None };
        let element = array.elements.get(index as usize).filter(|it| !matches!(it, Value::Empty));
        (element.is_some() || index >= array.length).then_some(element)
    }
    let Kind::Record(CLASS, slots) = &heap.object(iterator)?.kind else { return None };
    let [Value::Object(array), Value::Number(index), Value::Number(yields)] = **slots else { return None };
    let index = index.as_natural().filter(|_| yields == (CursorYields::Values as u32).into())?;
    let is_done = element(heap, array, index)?.is_none();
    let Kind::Record(_, slots) = &mut heap.object_mut(iterator)?.kind else { return None };
    if is_done {
        (slots[ITERATED], slots[NEXT_INDEX]) = (Value::Undefined, 0.into());
        return Some(None);
    }
    slots[NEXT_INDEX] = (index + 1).into();
    element(heap, array, index)
}
