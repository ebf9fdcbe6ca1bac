//! What the generic methods work on: any object with a length.
//!
//! Every access to an element spends fuel, so that no loop over a huge, empty array can outlast the limits.

use super::super::method_name;
use crate::object::Kind;
use crate::realm::names;
use crate::{Call, JsResult, Ref, Value, Vm};

const MAX_LENGTH: u64 = (1 << 53) - 1;

#[derive(Clone, Copy)]
pub(super) struct ArrayLike {
    pub object: Ref,
    /// As it was when the method began.
    pub length: u64,
}

impl ArrayLike {
    pub fn of(vm: &mut Vm, value: Value) -> JsResult<Self> {
        let object = vm.to_object(value)?;
        let length = match &vm.object(object).kind {
            Kind::Array(array) => array.length.into(),
            _ => vm.length_of_array_like(object)?,
        };
        Ok(ArrayLike { object, length })
    }

    pub fn this(vm: &mut Vm, call: &Call) -> JsResult<Self> {
        if call.this.is_nullish() {
            return Err(vm.type_error(format!("Array.prototype.{} called on null or undefined", method_name(vm, call))));
        }
        Self::of(vm, call.this)
    }

    #[inline(always)]
    fn dense(self, vm: &Vm, index: u64) -> Option<Value> {
        let Kind::Array(array) = &vm.object(self.object).kind else { return None };
        array.elements.get(usize::try_from(index).ok()?).copied().filter(|element| !matches!(element, Value::Empty))
    }

    pub fn get(self, vm: &mut Vm, index: u64) -> JsResult {
        vm.spend(1)?;
        self.dense(vm, index).map_or_else(|| vm.get(self.object, index), Ok)
    }

    /// HasProperty and then Get: `None` is a hole.
    #[inline]
    pub fn element(self, vm: &mut Vm, index: u64) -> JsResult<Option<Value>> {
        vm.spend(1)?;
        if let Some(element) = self.dense(vm, index) {
            return Ok(Some(element));
        }
        self.sparse(vm, index)
    }

    #[cold]
    fn sparse(self, vm: &mut Vm, index: u64) -> JsResult<Option<Value>> {
        let key = vm.key(index);
        vm.has_property(self.object, key)?.then(|| vm.get(self.object, key)).transpose()
    }

    pub fn set(self, vm: &mut Vm, index: u64, value: Value) -> JsResult<()> {
        vm.spend(1)?;
        vm.set(self.object, index, value)
    }

    pub fn delete(self, vm: &mut Vm, index: u64) -> JsResult<()> {
        vm.spend(1)?;
        vm.delete_property_or_throw(self.object, index)
    }

    /// Stores what [`ArrayLike::element`] read.
    pub fn set_element(self, vm: &mut Vm, index: u64, element: Option<Value>) -> JsResult<()> {
        match element {
            Some(value) => self.set(vm, index, value),
            None => self.delete(vm, index),
        }
    }

    /// Copies `count` elements and holes, starting from the last if `backwards`.
    pub fn copy(self, vm: &mut Vm, from: u64, to: u64, count: u64, backwards: bool) -> JsResult<()> {
        (0..count).map(|step| if backwards { count - 1 - step } else { step }).try_for_each(|offset| {
            let element = self.element(vm, from + offset)?;
            self.set_element(vm, to + offset, element)
        })
    }

    pub fn set_length(self, vm: &mut Vm, length: u64) -> JsResult<()> {
        vm.set(self.object, names::LENGTH, length)
    }

    /// An index that counts from the end if it is negative, and may be out of range.
    pub fn relative_index(self, vm: &mut Vm, value: Value) -> JsResult<f64> {
        vm.to_integer(value).map(|index| if index < 0.0 { index + self.length as f64 } else { index })
    }

    /// The same, if it is in range.
    pub fn existing_index(self, vm: &mut Vm, value: Value) -> JsResult<Option<u64>> {
        let index = self.relative_index(vm, value)?;
        Ok((0.0..self.length as f64).contains(&index).then_some(index as u64))
    }

    /// The same, clamped, for the start of a range.
    pub fn start(self, vm: &mut Vm, value: Value) -> JsResult<u64> {
        self.relative_index(vm, value).map(|index| (index as u64).min(self.length))
    }

    pub fn end(self, vm: &mut Vm, value: Value) -> JsResult<u64> {
        if value.is_undefined() { Ok(self.length) } else { self.start(vm, value) }
    }

    /// Where `splice` and `toSpliced` start, and how many elements they remove.
    pub fn splice_range(self, vm: &mut Vm, call: &Call) -> JsResult<(u64, u64)> {
        let start = self.start(vm, call.argument(0))?;
        let count = match *call.arguments {
            [] => 0,
            [_] => self.length,
            [_, count, ..] => vm.to_length(count)?,
        };
        Ok((start, count.min(self.length - start)))
    }
}

/// `length`, if an array-like can be that long.
pub(super) fn safe_length(vm: &mut Vm, length: u64) -> JsResult<u64> {
    if length <= MAX_LENGTH { Ok(length) } else { Err(vm.type_error("Invalid array length")) }
}
