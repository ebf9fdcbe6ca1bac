//! One walk over the reachable cells, for both garbage collection and a state's identity.
//!
//! The walk is a [`Hasher`], and every part of a state derives `Hash`. So no field can be forgotten, which would
//! merge two different states. Young cells and ids are numbered in the order of their first visit, which makes the
//! identity independent of addresses.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use super::{Cell, Heap};
use crate::Ref;
use crate::object::Kind;

/// The walk's buffers, kept between walks to spare their allocation.
#[derive(Default)]
pub(super) struct Scratch {
    /// For each young slot, the last walk that reached it and the number that it got then.
    marks: Vec<(u64, u32)>,
    walk: u64,
    reached: Vec<Ref>,
    bytes: Vec<u8>,
    ids: FxHashMap<i128, u32>,
}

/// Takes the roots of a state: pass it to each root's `Hash::hash`.
pub struct Tracer<'heap> {
    heap: &'heap Heap,
    scratch: Scratch,
    /// False when only reachability is wanted.
    hashing: bool,
    followed: usize,
    text_bytes: usize,
}

const BASE: u8 = 0;
const YOUNG: u8 = 1;
const TEXT: u8 = 2;

impl Heap {
    /// Walks from `roots`. Returns a digest of all that was reached, and the size of the walk in bytes.
    pub(super) fn walk(&mut self, hashing: bool, roots: impl FnOnce(&mut Tracer)) -> (u128, usize) {
        let mut scratch = std::mem::take(&mut self.scratch);
        scratch.marks.resize(self.slots.len() - self.base.len(), (0, 0));
        scratch.walk += 1;
        scratch.reached.clear();
        scratch.bytes.clear();
        scratch.ids.clear();

        let mut tracer = Tracer { heap: self, scratch, hashing, followed: 0, text_bytes: 0 };
        roots(&mut tracer);
        tracer.follow();
        let Tracer { scratch, text_bytes, .. } = tracer;
        self.scratch = scratch;
        (xxh3_128(&self.scratch.bytes), self.scratch.bytes.len() + text_bytes)
    }

    /// Notes the ids in the cells that are about to be frozen. The first base is made before any program has run.
    pub(super) fn freeze_ids(&mut self) {
        if !self.base.is_empty() {
            let young = self.young.clone();
            self.digest(|tracer| young.hash(tracer));
            self.frozen_ids.extend(self.scratch.ids.keys());
        }
    }

    /// Whether the last walk reached this young cell.
    pub(super) fn was_reached(&self, cell: Ref) -> bool {
        self.scratch.marks[cell.0 as usize - self.base.len()].0 == self.scratch.walk
    }
}

impl Tracer<'_> {
    /// Adds the patched base cells: nothing tracks whether one is still reachable, so each is a root.
    pub(super) fn patches(&mut self) {
        self.heap.patched.len().hash(self);
        for &cell in &self.heap.patched {
            cell.hash(self);
            self.content(cell);
        }
    }

    fn follow(&mut self) {
        while let Some(&cell) = self.scratch.reached.get(self.followed) {
            self.followed += 1;
            self.content(cell);
        }
    }

    fn content(&mut self, cell: Ref) {
        let content = self.heap.peek(cell);
        content.hash(self);
        if let Cell::Object(object) = content
            && let Kind::Cursor(cursor) = &object.kind
            && self.hashing
        {
            cursor.rank(|collection| self.heap.peek(collection)).hash(self);
        }
    }
}

impl Hasher for Tracer<'_> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        if self.hashing {
            self.scratch.bytes.extend_from_slice(bytes);
        }
    }

    /// An address: see `Hash for Ref`.
    fn write_u128(&mut self, address: u128) {
        let cell = Ref(address as u32);
        let content = self.heap.peek(cell);
        let is_primitive = matches!(content, Cell::String(_) | Cell::Name(_) | Cell::BigInt(_));
        let mut name = (BASE, cell.0);
        if let Some(index) = (cell.0 as usize).checked_sub(self.heap.base.len()) {
            let Scratch { marks, walk, reached, .. } = &mut self.scratch;
            if marks[index].0 != *walk {
                marks[index] = (*walk, reached.len() as u32);
                reached.extend((!is_primitive).then_some(cell));
            }
            name = (YOUNG, marks[index].1);
        }
        match content {
            _ if !self.hashing => {}
            Cell::String(text) | Cell::Name(text) => {
                self.text_bytes += text.undigested_bytes();
                (TEXT, text).hash(self);
            }
            Cell::BigInt(number) => (TEXT, number).hash(self),
            _ => name.hash(self),
        }
    }

    /// An id: see `Hash for Id`.
    fn write_i128(&mut self, id: i128) {
        if self.heap.frozen_ids.contains(&id) {
            (u32::MAX, id as u64).hash(self);
        } else if self.hashing {
            let next = self.scratch.ids.len() as u32;
            let number = *self.scratch.ids.entry(id).or_insert(next);
            self.write_u32(number);
        }
    }

    /// Lengths and discriminants come through here, and nearly all are small.
    #[inline]
    fn write_usize(&mut self, number: usize) {
        match u8::try_from(number) {
            Ok(small) if small < u8::MAX => self.write_u8(small),
            _ => (u8::MAX, number as u64).hash(self),
        }
    }

    fn finish(&self) -> u64 {
        xxh3_128(&self.scratch.bytes) as u64
    }
}
