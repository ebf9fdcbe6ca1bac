//! Whether one round of a loop leads to another just like it, however the heap grows meanwhile.
//!
//! A round depends only on the roots and on the cells that it touches; any other cell is a mere name to it. So the next
//! round is the same if there is a one-to-one map from what this round found to what it leaves, which keeps the roots
//! and the content of each touched cell. For that to hold of all later rounds too, a touched cell must map to one whose
//! content this round decided: one that it touched or made. A walk along a list fails there, at the next node.

use std::cell::RefCell;
use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::tracer::{Mode, Name};
use super::{Cell, Heap, Tracer};
use crate::Ref;

/// What a round has done so far. Nothing may be collected while there is one.
#[derive(Default)]
pub(super) struct Trail {
    touched: FxHashSet<Ref>,
    made: FxHashSet<Ref>,
    /// What each written cell held at the start.
    before: FxHashMap<Ref, Cell>,
}

impl Trail {
    pub fn note_read(&mut self, cell: Ref) {
        self.touched.insert(cell);
    }

    /// `content` is `None` for a new cell.
    pub fn note_write(&mut self, cell: Ref, content: Option<&Cell>) {
        self.touched.insert(cell);
        match content {
            None => _ = self.made.insert(cell),
            Some(content) if !self.made.contains(&cell) => {
                _ = self.before.entry(cell).or_insert_with(|| content.clone())
            }
            Some(_) => {}
        }
    }
}

/// Roots or a cell, with the names in them set apart.
#[derive(PartialEq)]
pub struct Flat {
    pub(super) bytes: Vec<u8>,
    pub(super) names: Vec<Name>,
}

impl Flat {
    pub fn size(&self) -> usize {
        self.bytes.len()
    }
}

impl Heap {
    pub fn flatten(&mut self, roots: impl FnOnce(&mut Tracer)) -> Flat {
        self.trace(Mode::Flat, |tracer| {
            roots(tracer);
            tracer.take_flat()
        })
    }

    pub fn start_trail(&mut self) {
        self.era += 1;
        (self.trail, self.is_watched) = (Some(RefCell::default()), true);
    }

    pub fn has_trail(&self) -> bool {
        self.trail.is_some()
    }

    pub fn drop_trail(&mut self) {
        (self.trail, self.is_watched) = (None, self.footprint.is_some());
    }

    /// Whether the round since [`Heap::start_trail`], from the roots `then` to the roots `now`, repeats for ever.
    /// `cost` grows by the bytes that it looks at.
    pub fn round_repeats(&mut self, then: &Flat, now: &Flat, cost: &mut usize) -> bool {
        let Some(trail) = self.trail.take() else { return false };
        let repeats = then.bytes == now.bytes && self.maps(&trail.borrow(), then, now, cost);
        self.trail = Some(trail);
        repeats
    }

    fn maps(&mut self, trail: &Trail, then: &Flat, now: &Flat, cost: &mut usize) -> bool {
        let pairs =
            |then: &Flat, now: &Flat| then.names.iter().copied().zip(now.names.iter().copied()).collect::<Vec<_>>();
        // Code names base cells directly. One that was never written refers to nothing but the base.
        let patches = self.patched.iter().filter(|cell| trail.touched.contains(cell));
        let mut open = pairs(then, now);
        open.extend(patches.map(|cell| (Name::Cell(cell.0), Name::Cell(cell.0))));
        *cost += self.patched.len();

        let (mut images, mut used) = (FxHashMap::default(), FxHashSet::default());
        while let Some((from, to)) = open.pop() {
            match images.entry(from) {
                Entry::Occupied(known) if *known.get() == to => continue,
                Entry::Vacant(free) if used.insert(to) => free.insert(to),
                _ => return false,
            };
            let (from, to) = match (from, to) {
                (Name::Cell(from), Name::Cell(to)) => (Ref(from), Ref(to)),
                (Name::Id(_), Name::Id(_)) => continue,
                _ => return false,
            };
            let is_base = (from.0.min(to.0) as usize) < self.base.len();
            if is_base && from != to {
                return false;
            } else if !trail.touched.contains(&from) || is_base && !self.is_patched[from.0 as usize] {
                continue;
            } else if !trail.touched.contains(&to) {
                return false;
            }
            let found = self.flatten(|tracer| {
                let heap = tracer.heap();
                tracer.version(from, &|cell| trail.before.get(&cell).unwrap_or_else(|| heap.peek(cell)));
            });
            let left = self.flatten(|tracer| tracer.content(to));
            *cost += found.size() + left.size();
            if found.bytes != left.bytes {
                return false;
            }
            open.extend(pairs(&found, &left));
        }
        true
    }
}
