//! What `for…of`, `for…in` and spreading need at run time.

use rustc_hash::FxHashSet;

use super::dispatch::address;
use super::watchdog::UNWATCHED_ROUNDS;
use crate::object::{Elements, Kind};
use crate::realm::{intrinsics, names};
use crate::{IteratorRecord, JsResult, Ref, Value, Vm};

/// The slots of a `for…in` enumerator: the object, and the keys that are left, last first.
const OBJECT: usize = 0;
const KEYS: usize = 1;

impl Vm {
    pub(super) fn begin_iteration(&mut self, iterable: Value, is_async: bool) -> JsResult<IteratorRecord> {
        if is_async {
            self.host.get_mut().cite(crate::Clause::ForAwait);
        }
        let mut method = |key| if iterable.is_nullish() { Ok(None) } else { self.get_method(iterable, key) };
        let asynchronous = if is_async { method(names::SYMBOL_ASYNC_ITERATOR)? } else { None };
        let Some(method) = asynchronous.map_or_else(|| method(names::SYMBOL_ITERATOR), |found| Ok(Some(found)))? else {
            return Err(match self.quoted() {
                quoted if quoted.is_empty() => self.not_iterable(iterable),
                quoted => {
                    let kind = if is_async { "async iterable" } else { "iterable" };
                    self.type_error(match quoted.strip_suffix("(...)") {
                        Some(callee) => format!("{callee} is not a function or its return value is not {kind}"),
                        None => format!("{quoted} is not {kind}"),
                    })
                }
            });
        };
        let record = self.get_iterator_from_method(iterable, method)?;
        if is_async && asynchronous.is_none() { self.async_from_sync_iterator(record) } else { Ok(record) }
    }

    /// Adds to the dense elements of a plain array. `Value::Empty` makes a hole.
    pub(crate) fn append(&mut self, array: Ref, values: &[Value]) {
        if let Some(origin) = self.vague_container(array) {
            return self.unnoticed(array, origin, |vm| vm.append(array, values));
        }
        self.heap.charge(size_of_val(values));
        if let Kind::Array(array) = &mut self.object_mut(array).kind {
            values.iter().for_each(|&value| _ = array.push(value));
        }
    }

    /// Appends all of `source` at once to an array that is dense and plain, if `source` is dense too.
    pub(crate) fn append_dense(&mut self, array: Ref, source: Ref) -> JsResult<bool> {
        let Some(elements) = self.dense_elements(source).map(Elements::to_vec) else { return Ok(false) };
        self.reserve(size_of_val(&elements[..]) as u64)?;
        self.append(array, &elements);
        Ok(true)
    }

    pub(super) fn spread(&mut self, array: Ref, iterable: Value) -> JsResult<()> {
        // An array may hold only one that is vague, so that none can double.
        let source = if self.vague_container(array).is_some() { Value::Undefined } else { iterable };
        let copy = |vm: &mut Vm| {
            let method = iterable.as_object().and_then(|it| vm.peek_property(it, names::SYMBOL_ITERATOR));
            let record = vm.begin_iteration(iterable, false)?;
            if (method, record.next) == (Some(intrinsics::ARRAY_VALUES.into()), intrinsics::ARRAY_ITERATOR_NEXT.into())
                && vm.append_dense(array, address(iterable))?
            {
                return Ok(array);
            }
            let (activations, mut rounds) = (vm.stack.activations_so_far(), 0);
            while let Some(value) = vm.iterator_step_value(record)? {
                vm.append(array, &[value]);
                rounds += 1;
                if rounds >= UNWATCHED_ROUNDS && vm.stack.activations_so_far() != activations {
                    return vm.spread_watched(array, record).map(|()| array);
                }
            }
            Ok(array)
        };
        self.copying(source, copy).map(drop)
    }

    /// The rest of a long spread of the program's own iterator. While a proof is tried, the array may become vague.
    fn spread_watched(&mut self, array: Ref, record: IteratorRecord) -> JsResult<()> {
        self.repeat(&[array.into(), record.iterator, record.next], |vm| {
            let Some(value) = vm.iterator_step_value(record)? else { return Ok(false) };
            let append = |vm: &mut Vm| {
                vm.append(array, &[value]);
                Ok(Value::Undefined)
            };
            vm.growing(array.into(), |vm, _| !vm.heap.drift.is_permanent, append).map(|_| true)
        })
    }

    /// <https://tc39.es/ecma262/#sec-enumerate-object-properties>
    pub(super) fn enumerate(&mut self, subject: Value) -> JsResult<Ref> {
        let object = if subject.is_nullish() { self.object_create(None) } else { self.to_object(subject)? };
        let (mut seen, mut keys, mut link) = (FxHashSet::default(), Vec::new(), Some(object));
        while let Some(holder) = link {
            for key in self.listed_keys(holder)? {
                if key.is_string() && seen.insert(key) && self.is_enumerable(holder, key)? {
                    keys.push(self.key_value(key));
                }
            }
            link = self.get_prototype_of(holder)?;
        }
        keys.reverse();
        let keys = self.new_array(keys);
        Ok(self.new_record(intrinsics::OBJECT_PROTOTYPE, "For-In Iterator", &[object.into(), keys.into()]))
    }

    pub(super) fn next_key(&mut self, enumerator: Ref) -> JsResult {
        let (object, keys) = (address(self.slot(enumerator, OBJECT)), address(self.slot(enumerator, KEYS)));
        while let Some(remaining) = self.length_of_array_like(keys)?.checked_sub(1) {
            let name = self.get(keys, remaining)?;
            self.set(keys, names::LENGTH, remaining)?;
            let key = self.to_key(name)?;
            if matches!(self.object(object).kind, Kind::Proxy(_)) || self.has_property(object, key)? {
                return Ok(name);
            }
        }
        Ok(Value::Undefined)
    }
}
