//! Mark and sweep over the young cells, inside a turn. Between turns [the identity's walk](super::identity) marks.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::mem::{forget, replace};

use super::slots::Slot;
use super::tracer::Mode;
use super::{Cell, Heap, Tracer};
use crate::Site;
use crate::object::{Captures, Closure, Kind, Object, SpareTables};

/// Below this, a collection costs more than it saves. Above, the garbage no longer fits the processor's cache.
const LEAST_BYTES_BETWEEN_COLLECTIONS: usize = 1 << 19;

/// A collection deep inside native calls must keep the garbage from before them, and would count that as alive. So another
/// follows as soon as most of those cells are released.
#[derive(Default)]
pub(crate) struct Pins {
    at_last_collection: usize,
    are_released: bool,
}

impl Pins {
    /// So many of the oldest young cells are pinned now.
    #[inline]
    pub fn note(&mut self, pinned: usize) {
        self.are_released = 2 * pinned < self.at_last_collection;
    }
}

impl Heap {
    #[inline]
    pub fn collection_is_due(&self) -> bool {
        self.allocated_bytes > LEAST_BYTES_BETWEEN_COLLECTIONS
            && (self.pins.are_released || self.allocated_bytes > self.bytes_between_collections())
    }

    /// Pinned garbage is marked and stays. While most cells are pinned, it is better to wait a while for their release.
    pub fn is_worth_collecting_above(&self, pinned: usize) -> bool {
        self.young_count() > 2 * pinned || self.allocated_bytes > 2 * self.bytes_between_collections()
    }

    /// A collection looks at the whole heap, so it waits until as much again has been allocated.
    #[inline]
    pub(super) fn bytes_between_collections(&self) -> usize {
        (self.surviving_bytes + self.segments.bytes).max(LEAST_BYTES_BETWEEN_COLLECTIONS)
    }

    /// Roughly the bytes that the young cells take, and the names that this turn has made.
    pub fn bytes(&self) -> usize {
        self.surviving_bytes + self.segments.bytes + self.allocated_bytes + self.name_bytes
    }

    /// Counts memory that an existing cell has grown by.
    pub fn charge(&mut self, bytes: usize) {
        self.allocated_bytes += bytes;
    }

    /// Frees the unreachable young cells, except the `pinned` oldest, which native callers may still hold.
    pub fn collect(&mut self, pinned: usize, roots: impl FnOnce(&mut Tracer)) {
        self.footprint().into_iter().for_each(|footprint| footprint.has_collected = true);
        self.dissolve_all();
        self.trace(Mode::Mark, |tracer| {
            let heap = tracer.heap();
            (&heap.young[..pinned], &heap.held).hash(tracer);
            tracer.patches();
            roots(tracer);
            tracer.mark_all();
        });
        self.sweep();
        self.pins = Pins { at_last_collection: pinned, are_released: false };
    }

    /// Frees the loose young cells that the last walk did not reach.
    #[inline(never)]
    pub(super) fn sweep(&mut self) {
        self.era += 1;
        let (mut surviving_bytes, base) = (0, self.main.base.len());
        let Heap { young, main, scratch, abandoned, vacancies, spare_tables, .. } = self;
        let (slots, walk, listed, mut kept) = (&mut main.slots[base..], scratch.walk, &mut young[..], 0);
        let marks = &scratch.marks[..slots.len()];
        for place in 0..listed.len() {
            let index = listed[place].0 as usize - base;
            if marks[index].0 != walk && release(&mut slots[index], abandoned, spare_tables) {
                vacancies.add_while_sweeping(index);
            } else {
                surviving_bytes += slots[index].content().expect("a listed cell is in use").weight();
                listed[kept] = listed[place];
                kept += 1;
            }
        }
        young.truncate(kept);
        vacancies.rewind();
        self.surviving_bytes =
            surviving_bytes + self.loose_patches.iter().map(|&cell| self.peek(cell).weight()).sum::<usize>();
        self.allocated_bytes = 0;
    }
}

/// Frees a cell that is garbage, unless it is a name. The commonest kinds are spared the general way of dropping.
#[inline(always)]
fn release(slot: &mut Slot, abandoned: &mut BTreeSet<Site>, spares: &mut SpareTables) -> bool {
    let owns_nothing = match slot {
        Slot::Own(Cell::Variable(_)) => true,
        Slot::Own(Cell::Object(Object { kind, properties, .. })) => {
            properties.release_at_once(spares)
                && match kind {
                    Kind::Ordinary | Kind::Closure(Closure { captures: Captures::Few(..), .. }) => true,
                    Kind::Promise(promise) => promise.is_settled(),
                    _ => false,
                }
        }
        _ => false,
    };
    if !owns_nothing {
        return release_any(slot, abandoned, spares);
    }
    forget(replace(slot, Slot::Free));
    true
}

#[inline(never)]
fn release_any(slot: &mut Slot, abandoned: &mut BTreeSet<Site>, spares: &mut SpareTables) -> bool {
    match slot.content() {
        Some(Cell::Name(_)) => return false,
        Some(Cell::Coroutine(coroutine)) => abandoned.extend(coroutine.awaiting),
        Some(Cell::Object(object)) => object.properties.expect_more(spares),
        _ => {}
    }
    *slot = Slot::Free;
    true
}
