//! Indexes that keep changing, and the reads by them that do not depend on their value.

use super::{DataAbstraction, Origin};
use crate::heap::Cell;
use crate::object::{Kind, Object};
use crate::{Key, Ref, Value, Vm};

impl DataAbstraction {
    /// Whether an iterator may read the vague arrays of this place without steering. States then keep what it has yet to
    /// read, so what was concluded without that is void. A window therefore lets only one iterator begin.
    fn follow(&mut self, origin: Origin, has_begun: bool) -> bool {
        if self.followed.is_none() && !self.is_permanent {
            self.followed = Some(origin);
            *self.generation.get_mut() += 1;
            return true;
        }
        has_begun && self.followed == Some(origin)
    }
}

impl Vm {
    /// An array iterator's step through a vague array that grows ahead of it: the element at `index`, and the next index.
    /// What lies behind is left out of a state, and so is the index.
    pub(crate) fn step_in_vague_array(&mut self, array: Ref, index: Value) -> Option<(Value, Value)> {
        let origin = self.vague_container(array)?;
        let place = index.estimate()?;
        let element = *unread(self.heap.read(array), place)?.next().filter(|it| !matches!(it, Value::Empty))?;
        let has_begun = matches!(index, Value::Abstract(own, _) if own == origin);
        self.heap.drift.follow(origin, has_begun).then_some((element, Value::Abstract(origin, place + 1.0)))
    }

    /// Call it before elements move up in an array. That brings back what an iterator has left behind.
    pub(crate) fn shift_elements(&self, array: Value) {
        let origin = array.as_object().and_then(|array| self.vague_container(array));
        origin
            .filter(|_| origin == self.heap.drift.followed)
            .into_iter()
            .for_each(|it| self.heap.drift.notice_aloud(it));
    }

    /// Whether `base[counter]` is undefined for every value that the counter may have.
    #[cold]
    pub(crate) fn is_out_of_range(&mut self, base: Value, counter: Value) -> bool {
        let Some((_, _, trend)) = self.on_trend(counter) else { return false };
        let (mut length, mut link) = match base {
            Value::Object(object) => (0, Some(object)),
            Value::String(text) => (self.text(text).length(), Some(crate::intrinsics::STRING_PROTOTYPE)),
            _ => return false,
        };
        while let Some(holder) = link {
            let Object { kind, properties, prototype, .. } = self.object(holder);
            length = length.max(match *kind {
                Kind::Ordinary => 0,
                Kind::Array(ref array) => array.length as usize,
                Kind::Primitive(Value::String(text)) => self.text(text).length(),
                _ => return false,
            });
            // A number that is negative, or too large for an index, is a name.
            let may_be_a_number = |(key, _)| match key {
                Key::Index(_) => true,
                Key::Name(_) => self.key_text(key).starts_with(|first: char| first == '-' || first.is_ascii_digit()),
                Key::Symbol(_) | Key::Private(_) => false,
            };
            if properties.iter().any(may_be_a_number) {
                return false;
            }
            link = *prototype;
        }
        // As with a comparison, a counter that has yet to pass the last element in its way is tried again afterwards.
        let last = if trend.is_rising() { length as f64 - 1.0 } else { 0.0 };
        self.settled_order(counter, last.into()).is_some()
    }
}

/// The elements of a vague array from an index on, if it is dense.
pub(crate) fn unread(array: &Cell, index: f64) -> Option<impl Iterator<Item = &Value>> {
    let Cell::AbstractArray(vague) = array else { return None };
    let Kind::Array(array) = &vague.array.kind else { return None };
    let rest = index as usize..array.elements.len();
    (rest.end == array.length as usize && rest.start <= rest.end)
        .then(|| rest.filter_map(|index| array.elements.get(index)))
}
