//! Operations on iterators.
//!
//! <https://tc39.es/ecma262/#sec-operations-on-iterator-objects>

use crate::builtins::step_directly;
use crate::realm::names;
use crate::{Abrupt, Attributes, JsResult, Ref, Value, Vm, caught};

#[derive(Clone, Copy, Debug, Hash)]
pub struct IteratorRecord {
    pub iterator: Value,
    pub next: Value,
}

impl Vm {
    pub fn get_iterator(&mut self, iterable: Value) -> JsResult<IteratorRecord> {
        let method = if iterable.is_nullish() { Value::Undefined } else { self.get(iterable, names::SYMBOL_ITERATOR)? };
        if !self.is_callable(method) {
            return Err(self.not_iterable(iterable));
        }
        self.get_iterator_from_method(iterable, method)
    }

    pub(crate) fn not_iterable(&mut self, value: Value) -> Abrupt {
        let shown = match value {
            Value::Undefined => "undefined".into(),
            Value::Object(_) => self.type_of(value).into(),
            _ => format!("{} {}", self.type_of(value), self.describe(value)),
        };
        self.type_error(format!("{shown} is not iterable (cannot read property Symbol(Symbol.iterator))"))
    }

    pub(crate) fn get_iterator_from_method(&mut self, iterable: Value, method: Value) -> JsResult<IteratorRecord> {
        let iterator = self.call(method, iterable, &[])?;
        if !iterator.is_object() {
            return Err(self.type_error("Result of the Symbol.iterator method is not an object"));
        }
        Ok(IteratorRecord { iterator, next: self.get(iterator, names::NEXT)? })
    }

    /// `result`, or a TypeError if it is not an object.
    pub(crate) fn iterator_result(&mut self, result: Value) -> JsResult<Ref> {
        result
            .as_object()
            .ok_or_else(|| self.type_error(format!("Iterator result {} is not an object", self.describe(result))))
    }

    pub(crate) fn iterator_complete(&mut self, result: Ref) -> JsResult<bool> {
        self.get(result, names::DONE).map(|done| self.to_boolean(done))
    }

    /// IteratorStep: the next result object, unless the iterator is done.
    pub(crate) fn iterator_step(&mut self, record: IteratorRecord) -> JsResult<Option<Ref>> {
        let result = self.call(record.next, record.iterator, &[])?;
        let result = self.iterator_result(result)?;
        Ok((!self.iterator_complete(result)?).then_some(result))
    }

    pub fn iterator_step_value(&mut self, record: IteratorRecord) -> JsResult<Option<Value>> {
        if let Some(value) = step_directly(self, record) {
            return value;
        }
        self.iterator_step(record)?.map(|result| self.get(result, names::VALUE)).transpose()
    }

    /// IteratorClose. An exception in `completion` wins over whatever closing throws.
    pub fn iterator_close<T>(&mut self, iterator: Value, completion: JsResult<T>) -> JsResult<T> {
        let completion = caught(completion)?;
        let closed = match self.get_method(iterator, names::RETURN) {
            Ok(Some(method)) => {
                self.call(method, iterator, &[]).and_then(|result| self.iterator_result(result)).map(Some)
            }
            other => other.map(|_| None),
        };
        let closed = caught(closed)?;
        completion.and_then(|value| closed.map(|_| value)).map_err(Abrupt::Throw)
    }

    /// Gives each remaining value to `visit`, and closes the iterator if that throws.
    pub fn for_each_of(
        &mut self,
        record: IteratorRecord,
        mut visit: impl FnMut(&mut Vm, Value) -> JsResult<()>,
    ) -> JsResult<()> {
        while let Some(value) = self.iterator_step_value(record)? {
            if let Err(abrupt) = visit(self, value) {
                return self.iterator_close(record.iterator, Err(abrupt));
            }
        }
        Ok(())
    }

    pub fn iterable_to_list(&mut self, iterable: Value) -> JsResult<Vec<Value>> {
        let record = self.get_iterator(iterable)?;
        std::iter::from_fn(|| self.iterator_step_value(record).transpose()).collect()
    }

    /// CreateIteratorResultObject.
    pub fn new_iterator_result(&mut self, value: Value, done: bool) -> Value {
        let result = self.new_object();
        self.put(result, names::VALUE, value, Attributes::PLAIN);
        self.put(result, names::DONE, done, Attributes::PLAIN);
        result.into()
    }
}
