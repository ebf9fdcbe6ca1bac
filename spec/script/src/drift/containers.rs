//! Arrays, maps and sets that keep growing, and that nothing looks into.

use super::Origin;
use crate::heap::{AbstractArray, Cell};
use crate::object::{Kind, Object};
use crate::realm::names;
use crate::{JsResult, Key, Ref, Value, Vm};

impl Vm {
    /// An object, and its origin if its contents are vague. Nothing is noticed.
    fn peek_container(&self, container: Ref) -> (&Object, Option<Origin>) {
        match self.heap.read(container) {
            Cell::AbstractArray(vague) if self.heap.drift.is_vague(vague.origin) => (&vague.array, Some(vague.origin)),
            _ => (self.object(container), None),
        }
    }

    pub(crate) fn vague_container(&self, container: Ref) -> Option<Origin> {
        self.heap.drift.is_on.then(|| self.peek_container(container).1).flatten()
    }

    fn set_vagueness(&mut self, container: Ref, origin: Option<Origin>) {
        let cell = self.heap.write(container);
        let array = match std::mem::replace(cell, Cell::Variable(Value::Empty)) {
            Cell::Object(object) => object,
            Cell::AbstractArray(vague) => vague.array,
            _ => unreachable!("it is an object"),
        };
        *cell = match origin {
            Some(origin) => Cell::AbstractArray(Box::new(AbstractArray { array, origin })),
            None => Cell::Object(array),
        };
    }

    /// Lets `work` look into a container without that being noticed, and leaves it vague.
    pub(crate) fn unnoticed<T>(&mut self, container: Ref, origin: Origin, work: impl FnOnce(&mut Vm) -> T) -> T {
        self.set_vagueness(container, None);
        let result = work(self);
        self.set_vagueness(container, Some(origin));
        result
    }

    /// The container that is about to grow or be copied, and the origin for the result, if that is to be vague.
    fn drifting_container(&mut self, value: Value, is_fit: impl Fn(&Vm, &Object) -> bool) -> Option<(Ref, Origin)> {
        let container = value.as_object().filter(|_| self.heap.drift.is_on)?;
        let (object, origin) = Some(self.peek_container(container)).filter(|(object, _)| is_fit(self, object))?;
        let size = match &object.kind {
            Kind::Array(array) => array.length as usize,
            Kind::Collection(collection) => collection.len(),
            _ => return None,
        };
        let at = self.code_site();
        origin.or_else(|| self.heap.drift.made_of_size(at, size)).map(|origin| (container, origin))
    }

    /// For a built-in that adds to a container, and that for one which `is_fit` runs no code and cannot throw. It returns
    /// the container or its size.
    #[inline]
    pub(crate) fn growing(
        &mut self,
        this: Value,
        is_fit: impl Fn(&Vm, &Object) -> bool,
        add: impl FnOnce(&mut Vm) -> JsResult,
    ) -> JsResult {
        let Some((container, origin)) = self.drifting_container(this, is_fit) else { return add(self) };
        let (result, _) = self.unnoticed(container, origin, |vm| vm.hushed(add));
        result.map(|result| result.as_plain_number().map_or(result, |size| Value::Abstract(origin, size)))
    }

    /// For an operation that copies each element of the array `source` once into a new one, which it returns.
    #[inline]
    pub(crate) fn copying(&mut self, source: Value, copy: impl FnOnce(&mut Vm) -> JsResult<Ref>) -> JsResult<Ref> {
        let is_array = |_: &Vm, object: &Object| matches!(object.kind, Kind::Array(_));
        let Some((source, origin)) = self.drifting_container(source, is_array) else { return copy(self) };
        let activations = self.stack.activations_so_far();
        let result = match self.vague_container(source) {
            Some(_) => self.unnoticed(source, origin, copy),
            None => copy(self),
        };
        match result {
            Ok(made) if activations == self.stack.activations_so_far() && is_array(self, self.object(made)) => {
                self.set_vagueness(made, Some(origin))
            }
            // The program's own code took part, and may have seen anything.
            _ => self.heap.drift.notice_aloud(origin),
        }
        result
    }

    /// `container[key]`, where that is or was vague. To find a method or an array's length reads no element.
    #[cold]
    pub(crate) fn member_of_vague_array(&mut self, container: Ref, key: Key) -> JsResult {
        match (self.peek_container(container), key) {
            ((Object { kind: Kind::Array(content), .. }, Some(origin)), names::LENGTH) => {
                Ok(Value::Abstract(origin, content.length.into()))
            }
            ((Object { prototype: Some(prototype), properties, .. }, Some(_)), Key::Name(_))
                if properties.get(key).is_none() =>
            {
                self.get_with_receiver(*prototype, key, container.into())
            }
            _ => self.get(container, key),
        }
    }
}
