//! The entries of a map or a set, in order of insertion, and the index that finds them. Both are cheap to copy.
//!
//! Entries carry serial numbers, so that an iterator survives deletions without tombstones. The numbers are no part
//! of a state's identity: a program that adds and deletes for ever must come back to the same state.

use std::collections::VecDeque;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::Value;
use crate::heap::{CHUNK, Chunk, Piece};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub serial: u64,
    pub key: Value,
    pub value: Value,
}

impl Hash for Entry {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.key, self.value).hash(state);
    }
}

/// `K` is what two keys have in common if they count as the same.
#[derive(Clone, Debug)]
pub(crate) struct Entries<K> {
    /// None is empty.
    chunks: VecDeque<Arc<Chunk<Entry>>>,
    tail: Vec<Entry>,
    len: usize,
    next_serial: u64,
    /// Copies share the older part of the index. It may name entries that are gone, whose serials never come again.
    recent: FxHashMap<K, u64>,
    older: Option<Arc<FxHashMap<K, u64>>>,
}

impl<K> Default for Entries<K> {
    fn default() -> Self {
        let (chunks, tail, len, next_serial, recent, older) = Default::default();
        Entries { chunks, tail, len, next_serial, recent, older }
    }
}

impl<K: Clone + Eq + Hash> Entries<K> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn iter(&self) -> impl Iterator<Item = &Entry> {
        self.chunks.iter().flat_map(|chunk| chunk.items()).chain(&self.tail)
    }

    pub fn pieces(&self) -> impl Iterator<Item = Piece<'_, Entry>> {
        self.chunks.iter().map(|chunk| Piece::Whole(chunk)).chain([Piece::Loose(&self.tail)])
    }

    /// The tail counts as the chunk after the last.
    fn items(&self, chunk: usize) -> &[Entry] {
        self.chunks.get(chunk).map_or(&self.tail, |chunk| chunk.items())
    }

    fn items_mut(&mut self, chunk: usize) -> &mut Vec<Entry> {
        self.chunks.get_mut(chunk).map_or(&mut self.tail, Chunk::items_mut)
    }

    /// The chunk of the first entry from `serial` on, and its place there.
    fn seek(&self, serial: u64) -> (usize, usize) {
        // Serials have no gaps until something is deleted, so a subtraction mostly finds it.
        let offset_in = |chunk| usize::try_from(serial.checked_sub(self.items(chunk).first()?.serial)?).ok();
        if let Some(chunk) = offset_in(0).map(|offset| (offset / CHUNK).min(self.chunks.len()))
            && let Some(place) = offset_in(chunk)
            && self.items(chunk).get(place).is_some_and(|entry| entry.serial == serial)
        {
            return (chunk, place);
        }
        let chunk = self.chunks.partition_point(|chunk| chunk.items().last().is_some_and(|it| it.serial < serial));
        (chunk, self.items(chunk).partition_point(|entry| entry.serial < serial))
    }

    pub fn first_from(&self, serial: u64) -> Option<&Entry> {
        let (chunk, place) = self.seek(serial);
        self.items(chunk).get(place)
    }

    pub fn count_before(&self, serial: u64) -> usize {
        let (chunk, place) = self.seek(serial);
        self.chunks.range(..chunk).map(|chunk| chunk.items().len()).sum::<usize>() + place
    }

    fn find(&self, key: &K) -> Option<(usize, usize)> {
        let serial = *self.recent.get(key).or_else(|| self.older.as_ref()?.get(key))?;
        Some(self.seek(serial))
            .filter(|&(chunk, place)| self.items(chunk).get(place).is_some_and(|it| it.serial == serial))
    }

    pub fn get(&self, key: &K) -> Option<Value> {
        self.find(key).map(|(chunk, place)| self.items(chunk)[place].value)
    }

    pub fn set(&mut self, sameness: K, key: Value, value: Value) {
        if let Some((chunk, place)) = self.find(&sameness) {
            return self.items_mut(chunk)[place].value = value;
        }
        if self.tail.len() == CHUNK {
            self.chunks.push_back(Chunk::new(std::mem::take(&mut self.tail)));
        }
        self.recent.insert(sameness, self.next_serial);
        self.tail.push(Entry { serial: self.next_serial, key, value });
        (self.len, self.next_serial) = (self.len + 1, self.next_serial + 1);
    }

    pub fn remove(&mut self, key: &K) {
        let Some((chunk, place)) = self.find(key) else { return };
        self.recent.remove(key);
        self.len -= 1;
        self.items_mut(chunk).remove(place);
        if self.items(chunk).is_empty() {
            self.chunks.remove(chunk);
        }
    }

    pub fn clear(&mut self) {
        *self = Entries { next_serial: self.next_serial, ..Entries::default() };
    }

    /// Call it before copies are made. Each copies the recent part of the index, and each merge the older, so the two
    /// costs balance at the square root.
    pub fn seal(&mut self) {
        if self.recent.len() < CHUNK / 2 || self.recent.len().pow(2) < self.len {
            return;
        }
        let recent = std::mem::take(&mut self.recent);
        let Some(mut older) = self.older.take() else { return self.older = Some(Arc::new(recent)) };
        let index = Arc::make_mut(&mut older);
        index.extend(recent);
        if index.len() > 2 * self.len {
            index.retain(|_, &mut serial| self.first_from(serial).is_some_and(|it| it.serial == serial));
            index.shrink_to_fit();
        }
        self.older = Some(older);
    }

    pub fn has_chunks(&self) -> bool {
        !self.chunks.is_empty()
    }

    pub fn renew_chunks(&mut self) {
        self.chunks.iter_mut().for_each(Chunk::renew);
    }
}

#[cfg(test)]
mod tests {
    use quickcheck::{Arbitrary, Gen};

    use super::*;

    #[test]
    fn they_behave_as_a_list_of_pairs_and_leave_their_copies_alone() {
        let listed = |entries: &Entries<u32>| entries.iter().map(|it| (it.key, it.value)).collect::<Vec<_>>();
        for seed in 0..30 {
            let random = &mut Gen::from_size_and_seed(usize::MAX, seed);
            let (mut entries, mut plain) = (Entries::default(), Vec::<(Value, Value)>::new());
            for step in 0..400 {
                let (copy, before) = (entries.clone(), plain.clone());
                let (choice, key) = (u32::arbitrary(random) % 200, u32::arbitrary(random) % 30 + step / 8);
                let place = plain.iter().position(|it| it.0 == key.into());
                assert_eq!(entries.get(&key), place.map(|place| plain[place].1), "seed {seed}");
                match (choice, place) {
                    (0, _) => {
                        entries.clear();
                        plain.clear();
                    }
                    (..40, _) => entries.seal(),
                    (..110, _) => {
                        entries.remove(&key);
                        plain.retain(|it| it.0 != key.into());
                    }
                    _ => {
                        entries.set(key, key.into(), step.into());
                        match place {
                            Some(place) => plain[place].1 = step.into(),
                            None => plain.push((key.into(), step.into())),
                        }
                    }
                }
                assert_eq!((listed(&entries), entries.len(), listed(&copy)), (plain.clone(), plain.len(), before));
                assert!(entries.iter().enumerate().all(|(rank, it)| entries.count_before(it.serial) == rank));
            }
        }
    }
}
