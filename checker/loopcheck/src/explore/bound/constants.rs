//! What no turn ever changes. Most of what a turn reads is such: code, prototypes, settings. To reserve it would make
//! states remember their past, so it is taken for constant, and that is checked once for the whole search.
//!
//! A thing goes by its signature, which it keeps until its first change. Whatever has a signature under which anything
//! was ever changed is no constant.

use std::collections::HashSet;

use loopcheck_host::Touch;

/// What is changed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Change {
    AnyPart,
    Whole,
    Key(u64),
}

#[derive(Default)]
pub struct Constants {
    seen: HashSet<(u64, Change)>,
    ruled_out: HashSet<(u64, Change)>,
}

/// The changes that would spoil a read. A young cell's signature does not outlast a change to another of its parts.
fn threats(read: &Touch, signature: u64) -> impl Iterator<Item = (u64, Change)> + use<> {
    let key = read.key.filter(|_| read.resource.is_lasting());
    let changes = key.map_or([Change::AnyPart; 2], |key| [Change::Whole, Change::Key(key)]);
    changes.into_iter().map(move |change| (signature, change))
}

impl Constants {
    pub fn is_constant(&self, read: &Touch, signature: u64) -> bool {
        threats(read, signature).all(|threat| !self.seen.contains(&threat))
    }

    pub fn rely_on(&mut self, read: &Touch, signature: u64) {
        self.ruled_out.extend(threats(read, signature));
    }

    /// Says whether all that was relied on still stands.
    pub fn note_change(&mut self, write: &Touch, signature: u64) -> bool {
        let changes = [Change::AnyPart, write.key.map_or(Change::Whole, Change::Key)].map(|it| (signature, it));
        self.seen.extend(changes);
        changes.iter().all(|change| !self.ruled_out.contains(change))
    }

    pub fn start_again(&mut self) {
        self.ruled_out.clear();
    }
}
