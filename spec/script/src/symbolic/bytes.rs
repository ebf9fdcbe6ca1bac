//! Typed arrays that hold draws. Bytes cannot be symbolic, so a buffer has estimates, and a record beside them that says
//! which of its elements stand for what.

use super::uses::ID_BYTES;
use super::{Atom, Chance, Form, Quantity, Rounding};
use crate::object::{Content, ElementType, Kind, Raw, View};
use crate::realm::intrinsics;
use crate::{Attributes, JsResult, Key, Ref, Value, Vm};

const DRAWN: Key = Key::Private(intrinsics::ARRAY_BUFFER_PROTOTYPE);
const CLASS: &str = "Draws";
/// The slots of the record. After these comes one for each element: undefined until it is read, and null once it has
/// been overwritten with bytes.
const OFFSET: usize = 0;
const ELEMENT_SIZE: usize = 1;
/// The variables are consecutive. Its name is kept in two halves, as plain numbers.
const FIRST_VARIABLE: [usize; 2] = [2, 3];
const ELEMENTS: usize = 4;

fn span(element: ElementType) -> f64 {
    (8.0 * element.size() as f64).exp2()
}

pub(super) fn holds_draws(buffer: &crate::object::Object) -> bool {
    buffer.properties.get(DRAWN).is_some()
}

impl Vm {
    /// Fills a typed array of integers with one draw for each element.
    pub fn fill_with_draws(&mut self, array: Value) {
        let Some(&Kind::View(view)) = self.kind_of(array) else { return };
        // A draw has fewer bits than a BigInt's element.
        let element = if view.element.is_big() { ElementType::Uint32 } else { view.element };
        let view = View { element, ..self.located(view) };
        let (mut first, mut bytes) = (None, Vec::with_capacity(view.length));
        self.note_draw();
        for _ in 0..self.element_count(view) {
            let fraction = match self.host.get_mut().random() {
                Quantity::Exact(number) | Quantity::Hidden(number) => number,
                Quantity::Symbolic(form) => {
                    first.get_or_insert(form.terms[0].0.variable);
                    self.estimate(&form)
                }
            };
            bytes.extend(&((fraction * span(view.element)) as u64).to_le_bytes()[..view.element.size()]);
        }
        // One record cannot hold two fillings, and what is left of the last is an id from here on.
        self.object_mut(view.buffer).properties.remove(DRAWN);
        self.viewed_mut(view).copy_from_slice(&bytes);
        let Some(first) = first else { return };
        self.heap.drift.unknowns.learn_of_ids();
        let mut slots =
            vec![view.offset.into(), view.element.size().into(), (first >> 32).into(), (first as u32).into()];
        slots.resize(ELEMENTS + view.count(), Value::Undefined);
        let record = self.new_record(intrinsics::OBJECT_PROTOTYPE, CLASS, &slots);
        self.put(view.buffer, DRAWN, record, Attributes::HIDDEN);
    }

    /// The record of the buffer, the size of its elements, and the slots of those that the view touches and that are drawn.
    fn draws_in(&self, view: View) -> Option<(Ref, usize, impl Iterator<Item = usize> + use<'_>)> {
        let view = self.located(view);
        let Content::Data(Value::Object(record)) = self.object(view.buffer).properties.get(DRAWN)?.content else {
            return None;
        };
        let [offset, size] =
            [OFFSET, ELEMENT_SIZE].map(|slot| self.as_number(self.slot(record, slot)).unwrap_or_default() as usize);
        let (start, end) = (
            view.offset.saturating_sub(offset) / size,
            (view.offset + view.length).saturating_sub(offset).div_ceil(size),
        );
        let slots = ELEMENTS + start..self.slots(record).len().min(ELEMENTS + end);
        Some((record, size, slots.filter(move |&slot| self.slot(record, slot) != Value::Null)))
    }

    fn variable_in(&self, record: Ref, slot: usize) -> u64 {
        let [high, low] = FIRST_VARIABLE.map(|slot| self.as_number(self.slot(record, slot)).unwrap_or_default() as u64);
        (high << 32 | low) + (slot - ELEMENTS) as u64
    }

    /// The unsigned number in one slot of a record.
    fn drawn_number(&mut self, record: Ref, slot: usize, size: usize) -> Value {
        if self.slot(record, slot).is_undefined() {
            let (variable, scale) = (self.variable_in(record, slot), (8.0 * size as f64).exp2());
            let number = self.number_of(Atom { variable, is_draw: true, floor: Some((scale, 0.0)) }.into());
            self.set_slot(record, slot, number);
        }
        self.slot(record, slot)
    }

    /// The number that a view of one element shows, if it is drawn. Its bytes are in that order, or else reversed.
    pub(crate) fn drawn_element(&mut self, view: View, is_little_endian: bool) -> Option<Value> {
        let (record, size, slots) = self.draws_in(view)?;
        let mut slots: Vec<_> = slots.collect();
        let is_integer = !view.element.is_float() && !view.element.is_big();
        if slots.is_empty() {
            return None;
        } else if !is_integer || slots.len() * size != view.length || size > 1 && !is_little_endian {
            self.ask(|oracle, at| oracle.give_up(at));
            return None;
        } else if is_little_endian {
            slots.reverse();
        }
        let mut sum = self.drawn_number(record, slots[0], size);
        for &slot in &slots[1..] {
            let next = self.drawn_number(record, slot, size);
            sum = self.combine(next, (8.0 * size as f64).exp2(), sum).ok()?;
        }
        let span = span(view.element);
        let is_signed = view.element.decode(Raw::read(&[0xFF; 4][..view.element.size()])) < 0.0;
        let wraps = is_signed && !self.is_less(sum, (span / 2.0).into()).ok()?;
        if wraps { self.combine(sum, -1.0, span.into()).ok() } else { Some(sum) }
    }

    /// Stores a number that comes from draws in a view of one drawn element, as when a few bits of an id are set. Says
    /// whether it did.
    pub(crate) fn set_drawn_element(&mut self, view: View, value: Value) -> bool {
        let place = self.draws_in(view).and_then(|(record, size, mut slots)| Some((record, size, slots.next()?)));
        let Some((record, _, slot)) = place.filter(|&(_, size, _)| size == view.length) else { return false };
        let fits = |form: &Form| {
            let (least, most) = self.ask(|oracle, _| oracle.bounds(form));
            least >= 0.0 && most < span(view.element) && self.rounded(form, Rounding::Down).as_ref() == Some(form)
        };
        let estimate = match (value, self.form(value)) {
            (Value::Abstract(origin, number), _) if origin.has(super::Tag::Drawn) => number,
            (_, Some(form)) if fits(form) => self.estimate(form),
            _ => return false,
        };
        view.element.encode(estimate).write(self.viewed_mut(view));
        let stored = if let Value::Abstract(origin, _) = value {
            Value::Abstract(origin, estimate.rem_euclid(span(view.element)).trunc())
        } else {
            value
        };
        self.set_slot(record, slot, stored);
        true
    }

    /// One value for a random byte that a package stores. With enough others in its turn it makes an id, as the mask of a
    /// WebSocket's frame does, and each value of that would be a run of its own. With fewer, the place steers.
    pub(crate) fn byte_of_key(&self, element: ElementType, value: Value) -> Option<Value> {
        (element == ElementType::Uint8 && self.works_for_package()).then_some(())?;
        let (origin, estimate, form) = self.drawn(value)?;
        let has_many_values = match value {
            Value::Abstract(origin, _) => !origin.has(super::Tag::Few),
            _ => self.ask(|oracle, _| form.is_some_and(|form| oracle.count(form) >= span(element) / 2.0)),
        };
        has_many_values.then(|| self.heap.drift.unknowns.count_byte_of_key(origin)).map(|()| estimate.into())
    }

    /// Calls `decode` on a view, to make a text of it. If the view holds enough random bytes, that is an id.
    pub fn decode_draws(&mut self, array: Value, decode: Value) -> JsResult {
        let drawn = self.kind_of(array).and_then(|kind| if let &Kind::View(view) = kind { Some(view) } else { None });
        let drawn = drawn.and_then(|view| {
            let (record, size, slots) = self.draws_in(view)?;
            let slots: Vec<_> = slots.collect();
            (slots.len() * size >= ID_BYTES).then(|| (self.variable_in(record, slots[0]), slots.len() * size))
        });
        let Some(((variable, count), bytes)) = drawn.and_then(|drawn| Some((drawn, self.bytes_of(array)?.to_vec())))
        else {
            return self.call(decode, Value::Undefined, &[array]);
        };
        let copy = self.new_uint8_array(bytes).into();
        let text = self.call(decode, Value::Undefined, &[copy]).and_then(|text| self.to_string(text))?;
        Ok(self.id_of(text, Chance { bits: 8.0 * count as f64, start: Some((0, variable)) }))
    }

    /// Call it before the bytes of a view are copied. Many make an id; of a few, only one value is tried.
    pub(crate) fn copy_draws(&self, view: View) {
        let count = self.draws_in(view).map_or(0, |(_, size, slots)| size * slots.take(ID_BYTES).count());
        if (1..ID_BYTES).contains(&count) {
            self.ask(|oracle, at| oracle.give_up(at));
        }
    }

    /// Call it before all elements of a view are read as plain numbers.
    pub(crate) fn read_draws(&self, view: View) {
        if self.draws_in(view).is_some_and(|(_, _, mut slots)| slots.next().is_some()) {
            self.ask(|oracle, at| oracle.give_up(at));
        }
    }

    /// Call it before the bytes of a view are overwritten.
    pub(crate) fn overwrite_draws(&mut self, view: View) {
        if let Some((record, slots)) = self.draws_in(view).map(|(record, _, slots)| (record, slots.collect::<Vec<_>>()))
        {
            slots.into_iter().for_each(|slot| self.set_slot(record, slot, Value::Null));
        }
    }
}
