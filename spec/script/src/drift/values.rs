//! The operations that make vague numbers, and those that pass them on.

use super::{DataAbstraction, Origin};
use crate::operations::Arithmetic;
use crate::symbolic::Tag;
use crate::{JsResult, Value, Vm};

/// Tells a unary operator from the binary ones at its site.
const UNARY: u32 = 100;

impl Vm {
    /// From now on a state's identity leaves out what drifts, starting from what `known` says. It is only right as long
    /// as the [generation](DataAbstraction::generation) stays the same.
    pub fn abstract_drift(&mut self, known: DataAbstraction) {
        let unknowns = std::mem::take(&mut self.heap.drift.unknowns);
        self.heap.drift = DataAbstraction { is_on: true, is_permanent: true, unknowns, ..known };
    }

    pub fn drift(&self) -> &DataAbstraction {
        &self.heap.drift
    }

    /// Runs a built-in whose effects, and whether it throws, cannot depend on the content of a number or a string.
    /// Returns the origin of a vague value that went into its result.
    pub fn hushed<T>(&mut self, work: impl FnOnce(&mut Vm) -> T) -> (T, Option<Origin>) {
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

    /// For work that goes only by roughly how long texts are. That is no look at a vague one, unless it can grow for ever.
    pub fn hushed_unless_growing<T>(&mut self, work: impl FnOnce(&mut Vm) -> T) -> T {
        let outer = std::mem::replace(&mut self.heap.drift.minds_growth, true);
        let (result, _) = self.hushed(work);
        self.heap.drift.minds_growth = outer;
        result
    }

    /// For a built-in that makes a number of its arguments, and takes any number.
    pub(crate) fn total(&mut self, work: impl FnOnce(&mut Vm) -> JsResult<f64>) -> JsResult {
        let (number, read) = self.hushed(work);
        number.map(|number| read.map_or(number.into(), |origin| Value::Abstract(origin.of_number(), number)))
    }

    /// A number's value, and its origin if it is vague. Nothing is noticed, unless it is anonymous.
    pub(crate) fn peek_number(&self, value: Value) -> Option<(f64, Option<Origin>)> {
        match value {
            Value::Number(number) => Some((number.get(), None)),
            Value::Abstract(origin, _) if origin.is_anonymous() => self.as_number(value).map(|it| (it, None)),
            Value::Abstract(origin, number) => Some((number, self.heap.drift.is_vague(origin).then(|| origin.place()))),
            _ => None,
        }
    }

    /// What a place that computes `number` from operands with this origin gives.
    fn computed(&mut self, step: u32, number: f64, operands: Option<Origin>) -> Value {
        let at = self.code_site();
        let origin = operands.or_else(|| self.heap.drift.made(at, step, number));
        origin.map_or(number.into(), |origin| Value::Abstract(origin, number))
    }

    /// An operator, while drift is on.
    #[cold]
    pub(crate) fn drifting_arithmetic(&mut self, operator: Arithmetic, left: Value, right: Value) -> JsResult {
        if [left, right].iter().any(|it| matches!(it, Value::Abstract(origin, _) if origin.has(Tag::Unknown))) {
            return self.arithmetic(operator, left, right);
        } else if let Some(result) = self.counting(operator, left, right) {
            return Ok(result);
        } else if let Some(((left, first), (right, second))) = self.peek_number(left).zip(self.peek_number(right)) {
            return Ok(self.computed(operator as u32, operator.on_numbers(left, right), first.or(second)));
        }
        match (operator == Arithmetic::Add).then(|| self.drifting_concatenation(left, right)).flatten() {
            Some(text) => text,
            None => self.arithmetic(operator, left, right),
        }
    }

    /// The same for a function of one number. `None` if the operand is none.
    #[cold]
    pub(crate) fn drifting_unary(&mut self, value: Value, function: impl FnOnce(f64) -> f64) -> Option<Value> {
        self.peek_number(value).map(|(number, origin)| self.computed(UNARY, function(number), origin))
    }

    /// `value + 1`, for a count that the host keeps.
    pub fn incremented(&mut self, value: Value) -> JsResult {
        let add = if self.heap.drift.is_on { Vm::drifting_arithmetic } else { Vm::arithmetic };
        add(self, Arithmetic::Add, value, 1.into())
    }
}
