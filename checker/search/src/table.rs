//! The visited set: the fingerprint of each state, with its node. The states themselves are not kept (hash compaction:
//! Wolper and Leroy, *Reliable Hashing without Collision Detection*, 1993).

use std::hint::black_box;

use crate::topology::NodeId;

const EMPTY: NodeId = NodeId::MAX;

/// In quarters, so that a slot takes 20 bytes and not 32.
pub(crate) type Fingerprint = [u32; 4];

/// Open addressing, by the top bits of a hash, so that growing reads and writes the slots in order.
pub(crate) struct Table {
    slots: Vec<(Fingerprint, NodeId)>,
    used: usize,
}

impl Default for Table {
    fn default() -> Self {
        Table { slots: vec![(Fingerprint::default(), EMPTY); 16], used: 0 }
    }
}

impl Table {
    fn home(&self, [a, b, c, d]: Fingerprint) -> usize {
        let mixed = (u64::from(a ^ c) << 32 | u64::from(b ^ d)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (mixed >> (u64::BITS - self.slots.len().trailing_zeros())) as usize
    }

    /// Reads where each would be. The processor overlaps these cache misses, which it cannot do for those of `entry`.
    pub fn warm(&self, fingerprints: impl Iterator<Item = Fingerprint>) {
        black_box(fingerprints.fold(0, |sum, fingerprint| sum ^ self.slots[self.home(fingerprint)].1));
    }

    /// The node of a known state, or else the slot for [`Table::fill`].
    pub fn entry(&self, fingerprint: Fingerprint) -> Result<NodeId, usize> {
        let mut index = self.home(fingerprint);
        loop {
            match self.slots[index] {
                (_, EMPTY) => return Err(index),
                (known, node) if known == fingerprint => return Ok(node),
                _ => index = (index + 1) & (self.slots.len() - 1),
            }
        }
    }

    pub fn fill(&mut self, slot: usize, fingerprint: Fingerprint, node: NodeId) {
        self.slots[slot] = (fingerprint, node);
        self.used += 1;
        if 4 * self.used > 3 * self.slots.len() {
            let larger = vec![(Fingerprint::default(), EMPTY); 2 * self.slots.len()];
            for known in std::mem::replace(&mut self.slots, larger).into_iter().filter(|known| known.1 != EMPTY) {
                let slot = self.entry(known.0).expect_err("each fingerprint is there once");
                self.slots[slot] = known;
            }
        }
    }
}
