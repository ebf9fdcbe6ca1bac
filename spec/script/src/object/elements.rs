//! The dense elements of an array.

use std::hash::{Hash, Hasher};
use std::ops::{Deref, DerefMut, Range};

use crate::Value;

/// A vector that also grows and shrinks at the front in amortised constant time, since programs use arrays as queues.
#[derive(Clone, Debug, Default)]
pub(crate) struct Elements {
    values: Vec<Value>,
    /// The values before this one are spare room. They are no part of a state, and keep nothing alive.
    start: usize,
}

impl Elements {
    #[inline(always)]
    pub fn push(&mut self, value: Value) -> &mut Value {
        self.values.push_mut(value)
    }

    pub fn extend(&mut self, values: &[Value]) {
        self.values.extend(values);
    }

    /// Cuts the end off, or adds holes there.
    pub fn resize(&mut self, length: usize) {
        self.values.resize(self.start + length, Value::Empty);
    }

    /// Puts `items` in the place of `range`, and returns how many other elements had to move.
    pub fn replace(&mut self, range: Range<usize>, items: &[Value]) -> usize {
        if range.start == 0 && range.end < self.len() {
            if items.len() > self.start + range.end {
                self.leave_room(items.len() + self.len() / 2);
            }
            self.start = self.start + range.end - items.len();
            self[..items.len()].copy_from_slice(items);
            if self.start > self.len() {
                self.leave_room(0);
            }
            return 0;
        }
        let moved = if range.len() == items.len() { 0 } else { self.len() - range.end };
        self.values.splice(self.start + range.start..self.start + range.end, items.iter().copied());
        moved
    }

    fn leave_room(&mut self, room: usize) {
        self.values.splice(..self.start, std::iter::repeat_n(Value::Empty, room));
        self.start = room;
    }
}

impl From<Vec<Value>> for Elements {
    fn from(values: Vec<Value>) -> Self {
        Elements { values, start: 0 }
    }
}

impl Deref for Elements {
    type Target = [Value];

    #[inline]
    fn deref(&self) -> &[Value] {
        &self.values[self.start..]
    }
}

impl DerefMut for Elements {
    #[inline]
    fn deref_mut(&mut self) -> &mut [Value] {
        &mut self.values[self.start..]
    }
}

impl Hash for Elements {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}
