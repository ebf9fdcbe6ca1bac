//! Chunks: the parts of a long array, map or set that states share, and that are hashed only once.
//!
//! Such a container is one cell, which a write copies and the identity's walk then hashes anew. So most of its items are
//! kept behind shared pointers. A long list of items is hashed as a polynomial, like [the walk](super::identity) itself, and
//! the result does not depend on where its chunks begin and end, or on whether it has any.

use std::hash::Hash;
use std::sync::{Arc, OnceLock};

use super::Tracer;
use super::residue::Residue;
use crate::Ref;

/// How many items a chunk starts with.
pub(crate) const CHUNK: usize = if cfg!(test) { 4 } else { 64 };
/// From this many on, items are hashed as a polynomial.
pub(super) const LONG: usize = 2 * CHUNK;

#[derive(Debug)]
pub(crate) struct Chunk<T> {
    items: Vec<T>,
    summary: OnceLock<Summary>,
}

/// What the tracer makes of some items. It holds while they stay the same, since they keep alive what they refer to; but
/// only over one base, because a young cell is hashed otherwise than a frozen one.
#[derive(Debug)]
struct Summary {
    /// They multiply the hash so far by the first, and add the second.
    form: (Residue, Residue),
    bytes: usize,
    reached: Box<[Ref]>,
    ids: Box<[i128]>,
    may_drift: bool,
}

/// A stretch of a container's items.
pub(crate) enum Piece<'items, T> {
    Whole(&'items Chunk<T>),
    Loose(&'items [T]),
}

impl<T: Clone> Chunk<T> {
    pub fn new(items: Vec<T>) -> Arc<Self> {
        Arc::new(Chunk { items, summary: OnceLock::new() })
    }

    #[inline(always)]
    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn items_mut(self: &mut Arc<Self>) -> &mut Vec<T> {
        let chunk = Arc::make_mut(self);
        chunk.summary.take();
        &mut chunk.items
    }

    /// Leaves it unhashed, for a new base.
    pub fn renew(self: &mut Arc<Self>) {
        *self = Chunk::new(self.items.clone());
    }
}

/// A copy is made to be changed, and so takes no summary along.
impl<T: Clone> Clone for Chunk<T> {
    fn clone(&self) -> Self {
        Chunk { items: self.items.clone(), summary: OnceLock::new() }
    }
}

impl Tracer<'_> {
    /// Only for the identity's walk.
    pub(super) fn long_list<'items, T: Hash + 'items>(&mut self, pieces: impl Iterator<Item = Piece<'items, T>>) {
        let hash = pieces.fold(Residue::ONE, |hash, piece| {
            let (shift, sum) = match piece {
                Piece::Whole(chunk) => self.chunk(chunk),
                Piece::Loose(items) => self.items(items),
            };
            hash * shift + sum
        });
        hash.to_le_bytes().hash(self);
    }

    fn items(&mut self, items: &[impl Hash]) -> (Residue, Residue) {
        let sum =
            items.iter().fold(Residue::default(), |sum, it| sum * Residue::POINT + Residue::of(self.digest_aside(it)));
        (Residue::POINT.power(items.len()), sum)
    }

    fn chunk(&mut self, Chunk { items, summary }: &Chunk<impl Hash>) -> (Residue, Residue) {
        let is_drifting = self.heap().drift.is_on;
        if let Some(known) = summary.get().filter(|known| !(known.may_drift && is_drifting)) {
            self.scratch.reached.extend_from_slice(&known.reached);
            self.scratch.met_ids.extend_from_slice(&known.ids);
            self.bytes_aside += known.bytes;
            self.may_drift |= known.may_drift;
            return known.form;
        }
        let (reached, ids, bytes) = (self.scratch.reached.len(), self.scratch.met_ids.len(), self.bytes_aside);
        let may_have_drifted = std::mem::take(&mut self.may_drift);
        let (form, may_drift) = (self.items(items), self.may_drift);
        if !(may_drift && is_drifting) {
            let (reached, ids) = (self.scratch.reached[reached..].into(), self.scratch.met_ids[ids..].into());
            // Another thread may have been quicker, with the same result.
            _ = summary.set(Summary { form, bytes: self.bytes_aside - bytes, reached, ids, may_drift });
        }
        self.may_drift |= may_have_drifted;
        form
    }
}
