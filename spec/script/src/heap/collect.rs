//! Mark and sweep over the young cells, and the identity that the same walk yields.

use std::hash::Hash;

use super::tracer::Mode;
use super::{Cell, Heap, Tracer};

/// Below this, a collection costs more than the memory is worth.
const LEAST_BYTES_BETWEEN_COLLECTIONS: usize = 1 << 20;

impl Heap {
    #[inline]
    pub fn collection_is_due(&self) -> bool {
        self.allocated_bytes > self.bytes_between_collections()
    }

    #[inline]
    pub(super) fn bytes_between_collections(&self) -> usize {
        self.surviving_bytes.max(LEAST_BYTES_BETWEEN_COLLECTIONS)
    }

    /// Roughly the bytes that the young cells take.
    pub fn bytes(&self) -> usize {
        self.surviving_bytes + self.allocated_bytes
    }

    /// Counts memory that an existing cell has grown by.
    pub fn charge(&mut self, bytes: usize) {
        self.allocated_bytes += bytes;
    }

    /// Frees the unreachable young cells, except the `pinned` oldest, which native callers may still hold.
    pub fn collect(&mut self, pinned: usize, roots: impl FnOnce(&mut Tracer)) {
        let young = std::mem::take(&mut self.young);
        self.walk(Mode::Mark, true, |tracer| {
            (&young[..pinned], &tracer.heap().held).hash(tracer);
            tracer.patches();
            roots(tracer);
        });
        self.young = young;
        self.sweep();
    }

    /// A digest of all that `roots` and the patches reach, and how many bytes went into it.
    pub fn digest(&mut self, roots: impl FnOnce(&mut Tracer)) -> (u128, usize) {
        self.digest_all(false, roots)
    }

    fn digest_all(&mut self, for_sweep: bool, roots: impl FnOnce(&mut Tracer)) -> (u128, usize) {
        self.patched.sort_unstable();
        self.walk(Mode::Hash, for_sweep, |tracer| {
            tracer.patches();
            roots(tracer);
        })
    }

    /// A digest of what `root` reaches among the young cells alone.
    pub fn digest_part(&mut self, root: impl Hash) -> u128 {
        self.walk(Mode::Hash, false, |tracer| root.hash(tracer)).0
    }

    /// Frees all that `roots` do not reach, and returns the identity of what is left, and how many bytes went into it.
    pub fn identity(&mut self, roots: impl FnOnce(&mut Tracer)) -> (u128, usize) {
        let (digest, bytes) = self.digest_all(true, roots);
        self.sweep();
        // A vague array may be all that holds a suspended function.
        let waiting = if self.drift.is_permanent { self.suspended() } else { self.abandoned.clone() };
        (if waiting.is_empty() { digest } else { self.digest_part((digest.to_le_bytes(), waiting)) }, bytes)
    }

    fn sweep(&mut self) {
        self.era += 1;
        let mut young = std::mem::take(&mut self.young);
        let mut surviving_bytes = 0;
        young.retain(|&cell| {
            let reached = self.was_reached(cell);
            if reached {
                surviving_bytes += self.peek(cell).weight();
            } else {
                if let Cell::Coroutine(coroutine) = self.peek(cell) {
                    self.abandoned.extend(coroutine.awaiting);
                }
                self.free(cell);
            }
            reached
        });
        self.young = young;
        self.surviving_bytes =
            surviving_bytes + self.patched.iter().map(|&cell| self.peek(cell).weight()).sum::<usize>();
        self.allocated_bytes = 0;
    }
}
