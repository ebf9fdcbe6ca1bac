//! The operations that make vague numbers and arrays, and those that pass them on.

use super::{Drift, Origin};
use crate::heap::Cell;
use crate::object::{Kind, Object};
use crate::operations::Arithmetic;
use crate::realm::names;
use crate::{JsResult, Key, Ref, Site, Value, Vm};

impl Vm {
    /// From now on a state's identity leaves out what drifts, starting from what `known` says. It is only right as long
    /// as the [generation](Drift::generation) stays the same.
    pub fn abstract_drift(&mut self, known: Drift) {
        self.heap.drift = Drift { is_on: true, is_permanent: true, ..known };
    }

    pub fn drift(&self) -> &Drift {
        &self.heap.drift
    }

    /// A reading of something that never stands still, as a vague number near `estimate`. `None` if states are compared
    /// in full, or if what is read at this place steers.
    pub fn vague_reading(&mut self, at: Site, estimate: f64) -> Option<Value> {
        let drift = &mut self.heap.drift;
        drift.is_permanent.then(|| drift.made_anew(at))?.map(|origin| Value::Vague(origin, estimate))
    }

    /// Runs a built-in whose effects, and whether it throws, cannot depend on the content of a number or a string.
    /// Returns the origin of a vague value that went into its result.
    pub fn hushed<T>(&mut self, work: impl FnOnce(&mut Vm) -> T) -> (T, Option<Origin>) {
        if !self.heap.drift.is_on {
            return (work(self), None);
        }
        let (outer, activations) = (self.heap.drift.hushed.replace(Some(None)), self.stack.activations_so_far());
        let result = work(self);
        let read = self.heap.drift.hushed.replace(outer).flatten();
        // It may have decided whether the program's own code ran.
        if let Some(origin) = read.filter(|_| self.stack.activations_so_far() != activations) {
            self.heap.drift.notice(origin);
            return (result, None);
        }
        (result, read)
    }

    /// For a built-in that makes a number of its arguments, and takes any number.
    pub(crate) fn total(&mut self, work: impl FnOnce(&mut Vm) -> JsResult<f64>) -> JsResult {
        let (number, read) = self.hushed(work);
        number.map(|number| read.map_or(number.into(), |origin| Value::Vague(origin, number)))
    }

    /// A number's value, and its origin if it is vague. Nothing is noticed.
    pub(super) fn peek_number(&self, value: Value) -> Option<(f64, Option<Origin>)> {
        match value {
            Value::Number(number) => Some((number, None)),
            Value::Vague(origin, number) => Some((number, self.heap.drift.is_vague(origin).then_some(origin))),
            _ => None,
        }
    }

    /// What a place that computes `number` from operands with this origin gives.
    fn computed(&mut self, number: f64, operands: Option<Origin>) -> Value {
        let at = self.site();
        let origin = operands.or_else(|| self.heap.drift.made(at, number.to_bits()));
        origin.map_or(number.into(), |origin| Value::Vague(origin, number))
    }

    /// An operator, while drift is on.
    #[cold]
    pub(crate) fn drifting_arithmetic(&mut self, operator: Arithmetic, left: Value, right: Value) -> JsResult {
        if let Some(((left, first), (right, second))) = self.peek_number(left).zip(self.peek_number(right)) {
            return Ok(self.computed(operator.on_numbers(left, right), first.or(second)));
        }
        match (operator == Arithmetic::Add).then(|| self.drifting_concatenation(left, right)).flatten() {
            Some(text) => text,
            None => self.arithmetic(operator, left, right),
        }
    }

    /// The same for a function of one number. `None` if the operand is none.
    #[cold]
    pub(crate) fn drifting_unary(&mut self, value: Value, function: impl FnOnce(f64) -> f64) -> Option<Value> {
        self.peek_number(value).map(|(number, origin)| self.computed(function(number), origin))
    }

    /// An array, and its origin if its elements and its length are vague. Nothing is noticed.
    fn peek_array(&self, array: Ref) -> (&Object, Option<Origin>) {
        match self.heap.read(array) {
            Cell::VagueArray(vague) if self.heap.drift.is_vague(vague.origin) => (&vague.array, Some(vague.origin)),
            _ => (self.object(array), None),
        }
    }

    /// `array[key]`, where `array` is or was vague. To find a method or the length reads no element.
    #[cold]
    pub(crate) fn member_of_vague_array(&mut self, array: Ref, key: Key) -> JsResult {
        match (self.peek_array(array), key) {
            ((Object { kind: Kind::Array(content), .. }, Some(origin)), names::LENGTH) => {
                Ok(Value::Vague(origin, content.length.into()))
            }
            ((Object { prototype: Some(prototype), properties, .. }, Some(_)), Key::Name(_))
                if properties.get(key).is_none() =>
            {
                self.get_with_receiver(*prototype, key, array.into())
            }
            _ => self.get(array, key),
        }
    }

    /// `push`, while drift is on: an array that keeps getting longer becomes vague. `None` if it does not.
    #[cold]
    pub(crate) fn drifting_push(
        &mut self,
        this: Value,
        items: &[Value],
        is_plain: fn(&Vm, &Object) -> bool,
    ) -> Option<Value> {
        let (target, at) = (this.as_object()?, self.site());
        let (object @ Object { kind: Kind::Array(array), .. }, origin) = self.peek_array(target) else { return None };
        let length = array.length.checked_add(items.len() as u32).filter(|_| is_plain(self, object))?;
        let origin = origin.or_else(|| self.heap.drift.made(at, length.into()))?;

        self.heap.charge(size_of_val(items));
        let cell = self.heap.write(target);
        let mut array = match std::mem::replace(cell, Cell::Variable(Value::Empty)) {
            Cell::Object(array) => array,
            Cell::VagueArray(vague) => vague.array,
            _ => unreachable!("it is an array"),
        };
        if let Kind::Array(content) = &mut array.kind {
            content.elements.extend(items);
            content.length = length;
        }
        *cell = Cell::VagueArray(Box::new(crate::heap::VagueArray { array, origin }));
        Some(Value::Vague(origin, length.into()))
    }
}
