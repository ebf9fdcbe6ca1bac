//! Where an ArrayBuffer keeps its bytes, and how a typed array shows them as properties.
//!
//! <https://tc39.es/ecma262/#sec-typedarray-exotic-objects>

use super::{Attributes, Descriptor, ElementType, Kind, Object, Property, Raw};
use crate::operations::number_to_string;
use crate::realm::intrinsics;
use crate::{JsResult, Key, Ref, Value, Vm};

/// The slots of a typed array. No buffer can be resized, so the range lies within it until it is detached.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct View {
    pub buffer: Ref,
    /// Both are in bytes.
    pub offset: usize,
    pub length: usize,
    pub element: ElementType,
}

impl View {
    pub fn of_bytes(buffer: Ref, offset: usize, length: usize) -> Self {
        View { buffer, offset, length, element: ElementType::Uint8 }
    }

    /// How many elements it has until it is detached.
    pub fn count(self) -> usize {
        self.length / self.element.size()
    }

    /// A range of its elements.
    pub fn part(self, range: std::ops::Range<usize>) -> Self {
        let size = self.element.size();
        View { offset: self.offset + range.start * size, length: range.len() * size, ..self }
    }
}

impl Vm {
    pub fn new_array_buffer(&mut self, bytes: Vec<u8>) -> Ref {
        self.allocate(Object::new(Some(intrinsics::ARRAY_BUFFER_PROTOTYPE), Kind::Buffer(Some(bytes.into()))))
    }

    pub fn new_uint8_array(&mut self, bytes: Vec<u8>) -> Ref {
        self.new_typed_array(ElementType::Uint8, bytes)
    }

    pub(crate) fn new_typed_array(&mut self, element: ElementType, bytes: Vec<u8>) -> Ref {
        let view = View { offset: 0, length: bytes.len(), buffer: self.new_array_buffer(bytes), element };
        self.new_view(view)
    }

    pub(crate) fn new_view(&mut self, view: View) -> Ref {
        self.allocate(Object::new(Some(view.element.class().2), Kind::View(view)))
    }

    /// A copy of the bytes of an ArrayBuffer or a view. A detached one has none.
    pub fn bytes_of(&self, value: Value) -> Option<Vec<u8>> {
        let view = match *self.kind_of(value)? {
            Kind::Buffer(ref bytes) => View::of_bytes(value.as_object()?, 0, bytes.as_deref().map_or(0, <[u8]>::len)),
            Kind::View(view) => view,
            _ => self.data_view(value)?,
        };
        self.copy_draws(view);
        Some(self.viewed(view).to_vec())
    }

    /// The bytes of `value`, if it is a Uint8Array.
    pub fn uint8_array_mut(&mut self, value: Value) -> Option<&mut [u8]> {
        let &Kind::View(view) = self.kind_of(value)? else { return None };
        (view.element == ElementType::Uint8).then(|| self.viewed_mut(view))
    }

    /// The same for a typed array of any integers.
    pub fn integer_array_mut(&mut self, value: Value) -> Option<&mut [u8]> {
        let &Kind::View(view) = self.kind_of(value)? else { return None };
        (!view.element.is_float()).then(|| self.viewed_mut(view))
    }

    /// How many elements a typed array has now.
    pub(crate) fn element_count(&self, view: View) -> usize {
        self.viewed(view).len() / view.element.size()
    }

    pub fn is_array_buffer(&self, object: Ref) -> bool {
        matches!(self.object(object).kind, Kind::Buffer(_))
    }

    /// DetachArrayBuffer. Returns whether `buffer` was an ArrayBuffer that still had its bytes.
    pub fn detach_buffer(&mut self, buffer: Ref) -> bool {
        let Kind::Buffer(bytes) = &mut self.object_mut(buffer).kind else { return false };
        bytes.take().is_some()
    }

    /// `None` once the buffer is detached.
    pub(crate) fn buffer_bytes(&self, buffer: Ref) -> Option<&[u8]> {
        match &self.object(buffer).kind {
            Kind::Buffer(bytes) => bytes.as_deref(),
            &Kind::View(place) => Some(self.viewed(place)),
            _ => None,
        }
    }

    /// Moves the bytes of `buffer` to `offset` in `whole`, where its views find them from then on. The program must
    /// not know `buffer`, which becomes a view of that place.
    pub fn move_buffer(&mut self, buffer: Ref, whole: Ref, offset: usize) {
        let bytes = self.buffer_bytes(buffer).unwrap_or_default().to_vec();
        self.read_draws(View::of_bytes(buffer, 0, bytes.len()));
        let place = View::of_bytes(whole, offset, bytes.len());
        self.viewed_mut(place).copy_from_slice(&bytes);
        self.object_mut(buffer).kind = Kind::View(place);
    }

    /// The same view, of the buffer that has its bytes now.
    pub(crate) fn located(&self, view: View) -> View {
        match self.object(view.buffer).kind {
            Kind::View(place) => View { buffer: place.buffer, offset: place.offset + view.offset, ..view },
            _ => view,
        }
    }

    pub(crate) fn viewed(&self, view: View) -> &[u8] {
        self.buffer_bytes(view.buffer).map_or(&[], |bytes| &bytes[view.offset..][..view.length])
    }

    pub(crate) fn viewed_mut(&mut self, view: View) -> &mut [u8] {
        let view = self.located(view);
        self.overwrite_draws(view);
        match &mut self.object_mut(view.buffer).kind {
            Kind::Buffer(Some(bytes)) => &mut bytes[view.offset..][..view.length],
            _ => &mut [],
        }
    }

    /// Whether CanonicalNumericIndexString takes `key`. A view has no such property besides its elements.
    pub(super) fn is_numeric_key(&self, key: Key) -> bool {
        let Key::Name(name) = key else { return matches!(key, Key::Index(_)) };
        let name = self.text(name).to_string();
        name == "-0" || name.parse().is_ok_and(|number| number_to_string(number) == name)
    }

    pub(super) fn view_element(&self, view: View, key: Key) -> Option<Raw> {
        let Key::Index(index) = key else { return None };
        self.viewed(view).chunks_exact(view.element.size()).nth(index as usize).map(Raw::read)
    }

    /// TypedArraySetElement, which ignores an index out of range.
    pub(crate) fn set_view_element(&mut self, view: View, key: Key, value: Value) -> JsResult<()> {
        let part = |vm: &Vm| match key {
            Key::Index(index) if (index as usize) < vm.element_count(view) => {
                Some(view.part(index as usize..index as usize + 1))
            }
            _ => None,
        };
        if matches!(value, Value::Abstract(..) | Value::Symbolic(_))
            && !view.element.is_big()
            && part(self).is_some_and(|it| self.set_drawn_element(it, value))
        {
            return Ok(());
        }
        let value = match value {
            Value::Abstract(..) | Value::Symbolic(_) => self.byte_of_key(view.element, value).unwrap_or(value),
            _ => value,
        };
        let raw = self.raw_element(view.element, value)?;
        part(self).into_iter().for_each(|part| raw.write(self.viewed_mut(part)));
        Ok(())
    }

    /// TypedArrayGetElement.
    pub(super) fn get_view_element(&mut self, view: View, key: Key) -> Option<Property> {
        let (Key::Index(index), plain) = (key, self.view_element(view, key)?) else { return None };
        let drawn = self.drawn_element(view.part(index as usize..index as usize + 1), true);
        Some(Property::data(drawn.unwrap_or_else(|| self.element_value(view.element, plain)), Attributes::PLAIN))
    }

    pub(super) fn define_view_element(&mut self, view: View, key: Key, descriptor: Descriptor) -> JsResult<bool> {
        let restricts = [descriptor.writable, descriptor.enumerable, descriptor.configurable].contains(&Some(false));
        if restricts || descriptor.is_accessor() || self.view_element(view, key).is_none() {
            return Ok(false);
        }
        descriptor.value.map_or(Ok(()), |value| self.set_view_element(view, key, value)).map(|()| true)
    }
}
