//! Mark and sweep over the young cells, inside a turn. Between turns [the identity's walk](super::identity) marks.

use std::hash::Hash;

use super::slots::Slot;
use super::tracer::Mode;
use super::{Cell, Heap, Tracer};
use crate::Ref;

/// Below this, a collection costs more than it saves. Above, the garbage no longer fits the processor's cache.
const LEAST_BYTES_BETWEEN_COLLECTIONS: usize = 1 << 18;

impl Heap {
    #[inline]
    pub fn collection_is_due(&self) -> bool {
        self.allocated_bytes > self.bytes_between_collections()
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
            tracer.follow();
        });
        self.sweep();
    }

    /// Frees the loose young cells that the last walk did not reach.
    pub(super) fn sweep(&mut self) {
        self.era += 1;
        let (mut surviving_bytes, base) = (0, self.main.base.len());
        let Heap { young, main, scratch, abandoned, vacancies, .. } = self;
        young.retain(|&Ref(address)| {
            let (slot, index) = (&mut main.slots[address as usize], address as usize - base);
            match slot.content().expect("a listed cell is in use") {
                content if scratch.marks[index].0 == scratch.walk || matches!(content, Cell::Name(_)) => {
                    surviving_bytes += content.weight();
                    return true;
                }
                Cell::Coroutine(coroutine) => abandoned.extend(coroutine.awaiting),
                _ => {}
            }
            *slot = Slot::Free;
            vacancies.add(index);
            false
        });
        self.surviving_bytes =
            surviving_bytes + self.loose_patches.iter().map(|&cell| self.peek(cell).weight()).sum::<usize>();
        self.allocated_bytes = 0;
    }
}
