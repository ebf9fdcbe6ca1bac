//! A state as a few dozen bytes, which are the same for two states whose pieces are linked alike.
//!
//! The pieces are numbered by a breadth-first walk: the loop and the fixed pieces, what those reach, the tasks in the
//! order of their shapes, and what those reach. So garbage drops out, and names do not matter.

use std::cmp::Ordering;
use std::ops::Range;

use xxhash_rust::xxh3::xxh3_128;

use super::reduce::Tag;
use super::shapes::{ENDED, ShapeId, Shapes};
use crate::topology::narrow;

/// A piece's number in one state.
pub(super) type Index = u32;

const UNSEEN: u32 = u32::MAX;

const IS_STUCK: u32 = 1;
const HAS_ABANDONED: u32 = 2;
const HAS_TAGS: u32 = 4;

/// Two bytes, or four for a large number.
#[inline]
fn put(bytes: &mut Vec<u8>, number: u32) {
    if number < 0x8000 {
        bytes.extend_from_slice(&(number as u16).to_be_bytes());
    } else {
        assert!(number >> 31 == 0, "a number fits in 31 bits");
        bytes.extend_from_slice(&(number | 1 << 31).to_be_bytes());
    }
}

#[inline]
fn take(bytes: &mut &[u8]) -> u32 {
    let mut half = || {
        let (half, rest) = bytes.split_first_chunk().expect("a packed state is whole");
        *bytes = rest;
        u32::from(u16::from_be_bytes(*half))
    };
    let first = half();
    if first < 0x8000 { first } else { (first & 0x7FFF) << 16 | half() }
}

/// The state in a turn that does not end, by its number among such.
pub(super) fn pack_stuck(number: u32, bytes: &mut Vec<u8>) -> u128 {
    let start = bytes.len();
    [IS_STUCK, number].into_iter().for_each(|number| put(bytes, number));
    xxh3_128(&bytes[start..])
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Slot {
    pub shape: ShapeId,
    start: u32,
    end: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Task {
    pub index: Index,
    /// No part of the fingerprint: it only puts the more ordinary steps first.
    pub age: u32,
}

/// A state, unpacked so that steps can be tried on it and taken back.
#[derive(Default)]
pub(super) struct Unpacked {
    pub slots: Vec<Slot>,
    ports: Vec<Index>,
    /// The addresses of the pieces from 1 on.
    pub addresses: Vec<u32>,
    pub tasks: Range<Index>,
    pub ages: Vec<u32>,
    pub abandoned: u64,
    /// Empty if no piece has one.
    pub tags: Vec<Tag>,
    /// What [`Unpacked::undo`] goes back to.
    extent: (usize, usize),
    overwritten: Vec<(Index, Slot)>,
}

impl Unpacked {
    pub fn initial(shape: ShapeId) -> Self {
        Unpacked { slots: vec![Slot { shape, start: 0, end: 0 }], ..Unpacked::default() }
    }

    /// Returns the number of a stuck state, which has no pieces.
    pub fn read(&mut self, mut bytes: &[u8], shapes: &Shapes) -> Option<u32> {
        let bytes = &mut bytes;
        let flags = take(bytes);
        if flags == IS_STUCK {
            return Some(take(bytes));
        }
        self.slots.clear();
        self.ports.clear();
        let (fixed, tasks) = (take(bytes), take(bytes));
        self.read_roots(1 + fixed, bytes, shapes);
        self.tasks = narrow(self.slots.len())..narrow(self.slots.len()) + tasks;
        self.read_roots(tasks, bytes, shapes);
        self.addresses.clear();
        self.addresses.extend(self.slots[1..=fixed as usize].iter().map(|slot| shapes[slot.shape].address));
        self.extent = (self.slots.len(), self.ports.len());

        let quarters = if flags & HAS_ABANDONED == 0 { 0 } else { 4 };
        self.abandoned = (0..quarters).fold(0, |set, _| set << 16 | u64::from(take(bytes)));
        self.tags.clear();
        let tagged = if flags & HAS_TAGS == 0 { 0 } else { self.slots.len() };
        self.tags.extend((0..tagged).map(|_| Tag::unpack(|| take(bytes))));
        self.ages.clear();
        self.ages.extend((0..tasks).map(|_| take(bytes)));
        None
    }

    fn read_roots(&mut self, count: u32, bytes: &mut &[u8], shapes: &Shapes) {
        let mut next = self.slots.len();
        self.slots.extend((0..count).map(|_| Slot { shape: take(bytes), start: 0, end: 0 }));
        while let Some(&Slot { shape, .. }) = self.slots.get(next) {
            let start = self.ports.len() as u32;
            for _ in 0..shapes[shape].ports {
                let word = take(bytes);
                self.ports.push(if word & 1 == 0 { word >> 1 } else { self.slots.len() as u32 });
                self.slots.extend((word & 1 == 1).then_some(Slot { shape: word >> 1, start: 0, end: 0 }));
            }
            self.slots[next] = Slot { shape, start, end: self.ports.len() as u32 };
            next += 1;
        }
    }

    pub fn has_same_pieces(&self, other: &Unpacked) -> bool {
        (&self.slots, &self.ports, &self.tasks) == (&other.slots, &other.ports, &other.tasks)
    }

    #[inline]
    pub fn shape(&self, index: Index) -> ShapeId {
        self.slots[index as usize].shape
    }

    #[inline]
    pub fn ports(&self, index: Index) -> &[Index] {
        let Slot { start, end, .. } = self.slots[index as usize];
        &self.ports[start as usize..end as usize]
    }

    #[inline]
    pub fn at_address(&self, address: u32) -> Option<Index> {
        self.addresses.binary_search(&address).ok().map(|position| position as u32 + 1)
    }

    pub fn add(&mut self) -> Index {
        self.slots.push(Slot::default());
        self.slots.len() as u32 - 1
    }

    #[inline]
    pub fn overwrite(&mut self, index: Index, shape: ShapeId, ports: impl Iterator<Item = Index>) {
        let start = self.ports.len() as u32;
        self.ports.extend(ports);
        let slot = Slot { shape, start, end: self.ports.len() as u32 };
        self.overwritten.push((index, std::mem::replace(&mut self.slots[index as usize], slot)));
    }

    /// Takes back all that was added and overwritten.
    pub fn undo(&mut self) {
        self.overwritten.drain(..).for_each(|(index, slot)| self.slots[index as usize] = slot);
        self.slots.truncate(self.extent.0);
        self.ports.truncate(self.extent.1);
    }
}

/// Packs states, and remembers how it numbered the last.
#[derive(Default)]
pub(super) struct Packer {
    /// The pieces that were kept, in their new order.
    pub kept: Vec<Index>,
    pub tasks: Vec<Task>,
    pub abandoned: u64,
    numbers: Vec<u32>,
    fixed: Vec<Index>,
}

/// What a step adds to the roots of a state whose pieces it has overwritten.
pub(super) struct Additions<'a, Fixed, Started> {
    pub fixed: Fixed,
    pub started: Started,
    pub abandons: u64,
    pub tags: &'a [Tag],
}

impl Packer {
    /// Adds the state to `bytes`, and returns its fingerprint.
    pub fn pack(
        &mut self,
        state: &Unpacked,
        new: Additions<impl Iterator<Item = Index>, impl Iterator<Item = Index>>,
        shapes: &Shapes,
        bytes: &mut Vec<u8>,
    ) -> u128 {
        self.kept.clear();
        self.numbers.clear();
        self.numbers.resize(state.slots.len(), UNSEEN);
        let (mut fixed, mut tasks) = (std::mem::take(&mut self.fixed), std::mem::take(&mut self.tasks));
        fixed.clear();
        fixed.extend((0..=state.addresses.len() as u32).chain(new.fixed));
        if fixed.len() > 1 + state.addresses.len() {
            fixed[1..].sort_unstable_by_key(|&index| shapes[state.shape(index)].address);
        }
        tasks.clear();
        let old = state.tasks.clone().zip(state.ages.iter().copied());
        tasks.extend(old.filter(|&(index, _)| state.shape(index) != ENDED).map(|(index, age)| Task { index, age }));
        let next_age = tasks.iter().map(|task| task.age + 1).max().unwrap_or(0);
        tasks.extend(new.started.zip(next_age..).map(|(index, age)| Task { index, age }));

        let start = bytes.len();
        [0, fixed.len() as u32 - 1, tasks.len() as u32].into_iter().for_each(|number| put(bytes, number));
        self.walk(fixed.iter().copied(), state, bytes);
        tasks.sort_by(|left, right| self.compare(left.index, right.index, state, shapes));
        self.walk(tasks.iter().map(|task| task.index), state, bytes);

        let garbage = state.slots.iter().zip(&self.numbers).filter(|&(_, &number)| number == UNSEEN);
        self.abandoned =
            garbage.fold(state.abandoned | new.abandons, |set, (slot, _)| set | shapes[slot.shape].waiting);
        if self.abandoned != 0 {
            bytes[start + 1] |= HAS_ABANDONED as u8;
            [48, 32, 16, 0].into_iter().for_each(|shift| put(bytes, u32::from((self.abandoned >> shift) as u16)));
        }
        if !new.tags.is_empty() && self.kept.iter().any(|&index| new.tags[index as usize].is_set()) {
            bytes[start + 1] |= HAS_TAGS as u8;
            Tag::pack(self.kept.iter().map(|&index| new.tags[index as usize]), |number| put(bytes, number));
        }
        let fingerprint = xxh3_128(&bytes[start..]);
        tasks.iter().for_each(|task| put(bytes, task.age));
        (self.fixed, self.tasks) = (fixed, tasks);
        fingerprint
    }

    fn walk(&mut self, roots: impl Iterator<Item = Index>, state: &Unpacked, bytes: &mut Vec<u8>) {
        let mut next = self.kept.len();
        for root in roots {
            self.keep(root);
            put(bytes, state.shape(root));
        }
        while let Some(&index) = self.kept.get(next) {
            next += 1;
            for &port in state.ports(index) {
                match self.numbers[port as usize] {
                    UNSEEN => {
                        self.keep(port);
                        put(bytes, state.shape(port) << 1 | 1);
                    }
                    number => put(bytes, number << 1),
                }
            }
        }
    }

    #[inline]
    fn keep(&mut self, index: Index) {
        self.numbers[index as usize] = self.kept.len() as u32;
        self.kept.push(index);
    }

    /// Tasks of one shape are told apart by what they lead to. Those that still tie keep their order, which may store one
    /// state twice, and loses none.
    #[inline]
    fn compare(&self, left: Index, right: Index, state: &Unpacked, shapes: &Shapes) -> Ordering {
        let rank = |index: Index| shapes[state.shape(index)].rank;
        let beyond = |index: Index| state.ports(index).iter().map(|&port| (self.numbers[port as usize], rank(port)));
        rank(left).cmp(&rank(right)).then_with(|| beyond(left).cmp(beyond(right)))
    }
}
