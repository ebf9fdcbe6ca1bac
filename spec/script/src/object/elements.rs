//! The dense elements of an array.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use crate::Value;
use crate::heap::{CHUNK, Chunk, Piece};

/// A vector that is cheap to copy once it is [sealed](Elements::seal). It also grows and shrinks at the front in
/// amortised constant time, since programs use arrays as queues.
#[derive(Clone, Debug, Default)]
pub(crate) struct Elements {
    /// Only a long array has one, and only if it has outlasted a turn or changed at its start.
    front: Option<Box<Front>>,
    tail: Vec<Value>,
}

#[derive(Clone, Debug, Default)]
struct Front {
    /// Each is full.
    chunks: VecDeque<Arc<Chunk<Value>>>,
    /// The values of the first chunk before this one are spare room. They are no part of a state, and keep nothing alive.
    start: usize,
    /// Since it was sealed. A write to a chunk is slow, so after many it is better to have none.
    writes: usize,
}

impl Front {
    #[inline(always)]
    fn len(&self) -> usize {
        self.chunks.len() * CHUNK - self.start
    }

    fn place(&mut self, index: usize) -> &mut Value {
        &mut self.chunks[(self.start + index) / CHUNK].items_mut()[(self.start + index) % CHUNK]
    }

    /// Puts `items` in the place of the first `count`.
    fn replace_first(&mut self, count: usize, items: &[Value]) {
        self.start += count;
        while self.start < items.len() {
            self.chunks.push_front(Chunk::new(vec![Value::Empty; CHUNK]));
            self.start += CHUNK;
        }
        self.start -= items.len();
        self.chunks.drain(..self.start / CHUNK);
        self.start %= CHUNK;
        items.iter().enumerate().for_each(|(index, &item)| *self.place(index) = item);
    }
}

impl Elements {
    #[inline(always)]
    fn sealed(&self) -> usize {
        self.front.as_ref().map_or(0, |front| front.len())
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.sealed() + self.tail.len()
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<&Value> {
        let Some(front) = &self.front else { return self.tail.get(index) };
        std::hint::cold_path();
        match index.checked_sub(front.len()) {
            Some(index) => self.tail.get(index),
            None => front.chunks.get((front.start + index) / CHUNK)?.items().get((front.start + index) % CHUNK),
        }
    }

    /// All of them, or none if some are in chunks.
    #[inline(always)]
    pub fn flat_mut(&mut self) -> &mut [Value] {
        if self.front.is_none() { &mut self.tail } else { &mut [] }
    }

    pub fn get_mut(&mut self, index: usize) -> Option<&mut Value> {
        if self.front.as_ref().is_some_and(|front| front.writes > CHUNK + front.len() / 8) {
            self.unseal_from(0);
        }
        if let Some(index) = index.checked_sub(self.sealed()) {
            return self.tail.get_mut(index);
        }
        let front = self.front.as_mut()?;
        front.writes += 1;
        Some(front.place(index))
    }

    pub fn pieces(&self) -> impl Iterator<Item = Piece<'_, Value>> {
        let front = self.front.iter().flat_map(|front| {
            front.chunks.iter().enumerate().map(|(place, chunk)| match place {
                0 if front.start > 0 => Piece::Loose(&chunk.items()[front.start..]),
                _ => Piece::Whole(chunk),
            })
        });
        front.chain([Piece::Loose(&self.tail)])
    }

    pub fn iter(&self) -> impl Iterator<Item = &Value> {
        let (chunks, start) =
            (self.front.iter().flat_map(|front| &front.chunks), self.front.as_ref().map(|it| it.start));
        chunks.flat_map(|chunk| chunk.items()).skip(start.unwrap_or(0)).chain(&self.tail)
    }

    pub fn to_vec(&self) -> Vec<Value> {
        if self.front.is_none() { self.tail.clone() } else { self.iter().copied().collect() }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, value: Value) -> &mut Value {
        self.tail.push_mut(value)
    }

    /// Cuts the end off, or adds holes there.
    pub fn resize(&mut self, length: usize) {
        self.unseal_from(length);
        self.tail.resize(length - self.sealed(), Value::Empty);
    }

    /// Puts `items` in the place of `range`, and returns how many other elements count as moved. That is the same
    /// however they are stored, since it is charged as work.
    pub fn replace(&mut self, range: Range<usize>, items: &[Value]) -> usize {
        let is_at_start = range.start == 0 && range.end < self.len();
        let moved = if is_at_start || range.len() == items.len() { 0 } else { self.len() - range.end };
        if range.len() == items.len() {
            range.zip(items).for_each(|(index, &item)| *self.get_mut(index).expect("it is in range") = item);
            return moved;
        }
        if is_at_start && range.end >= self.sealed() {
            self.seal();
        }
        match &mut self.front {
            Some(front) if is_at_start && range.end < front.len() => front.replace_first(range.end, items),
            _ => {
                self.unseal_from(range.start);
                let sealed = self.sealed();
                self.tail.splice(range.start - sealed..range.end - sealed, items.iter().copied());
            }
        }
        moved
    }

    /// Moves all but the last few into chunks. Those are left so that a stack does not go back and forth over the edge.
    #[inline]
    pub fn seal(&mut self) {
        self.front.iter_mut().for_each(|front| front.writes = 0);
        if self.tail.len() >= 2 * CHUNK {
            let rest = self.tail.split_off((self.tail.len() - CHUNK / 2) / CHUNK * CHUNK);
            let sealed = std::mem::replace(&mut self.tail, rest);
            self.front.get_or_insert_default().chunks.extend(sealed.chunks(CHUNK).map(|it| Chunk::new(it.to_vec())));
        }
    }

    pub fn has_chunks(&self) -> bool {
        self.front.is_some()
    }

    pub fn renew_chunks(&mut self) {
        self.front.iter_mut().flat_map(|front| &mut front.chunks).for_each(Chunk::renew);
    }

    /// Afterwards the tail has the elements from `index` on, and maybe a few before.
    #[inline]
    fn unseal_from(&mut self, index: usize) {
        let Some(front) = self.front.as_mut().filter(|front| index < front.len()) else { return };
        let kept = (front.start + index) / CHUNK;
        let mut tail = Vec::with_capacity((front.chunks.len() - kept) * CHUNK + self.tail.len());
        front.chunks.drain(kept..).for_each(|chunk| tail.extend_from_slice(chunk.items()));
        if kept == 0 {
            tail.drain(..front.start);
            self.front = None;
        }
        tail.append(&mut self.tail);
        self.tail = tail;
    }
}

impl From<Vec<Value>> for Elements {
    #[inline(always)]
    fn from(tail: Vec<Value>) -> Self {
        Elements { front: None, tail }
    }
}

impl Hash for Elements {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.len().hash(state);
        if self.front.is_none() {
            return self.tail.iter().for_each(|element| element.hash(state));
        }
        self.iter().for_each(|element| element.hash(state));
    }
}

#[cfg(test)]
mod tests {
    use quickcheck::{Arbitrary, Gen};

    use super::*;

    #[test]
    fn they_behave_as_a_vector_and_leave_their_copies_alone() {
        let mut sealed = 0;
        for seed in 0..50 {
            let random = &mut Gen::from_size_and_seed(usize::MAX, seed);
            let mut below = |bound: usize| u32::arbitrary(random) as usize % bound;
            let (mut elements, mut plain) = (Elements::default(), Vec::new());
            for step in 0..200 {
                let (copy, before) = (elements.clone(), plain.clone());
                let items: Vec<_> = (0..below(4 * CHUNK)).map(|index| Value::from(100 * step + index)).collect();
                let start = [0, plain.len(), below(plain.len() + 1)][below(3)];
                match below(6) {
                    0 => elements.seal(),
                    1 => {
                        let length = (plain.len() + CHUNK).saturating_sub(below(3 * CHUNK));
                        elements.resize(length);
                        plain.resize(length, Value::Empty);
                    }
                    2 => (start..plain.len()).zip(items).for_each(|(index, item)| {
                        (*elements.get_mut(index).unwrap(), plain[index]) = (item, item);
                    }),
                    _ => {
                        let range = start..plain.len().min(start + below(3 * CHUNK));
                        elements.replace(range.clone(), &items);
                        plain.splice(range, items);
                    }
                }
                assert_eq!((elements.to_vec(), elements.len(), copy.to_vec()), (plain.clone(), plain.len(), before));
                assert!((0..=plain.len()).all(|index| elements.get(index) == plain.get(index)), "seed {seed}");
                sealed += usize::from(elements.has_chunks());
            }
        }
        assert!(sealed > 2000, "only {sealed} had chunks");
    }
}
