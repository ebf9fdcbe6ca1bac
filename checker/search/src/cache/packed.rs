//! A state as a few dozen bytes, which are the same for two states whose components are linked alike.
//!
//! The components are numbered by a breadth-first walk: the loop and the fixed components, what those reach, the tasks
//! in the order of their shapes, and what those reach. So garbage drops out, and names do not matter. This is heap
//! canonicalisation (Iosif, *Exploiting Heap Symmetries in Explicit-State Model Checking of Software*, 2001).
//!
//! There are three lists. The first has each component's shape. The second says where the roots are, then where each
//! port leads, and then anything rare. The third has the tasks' ages. It is no part of the fingerprint, and nor is a
//! fourth, which the search may add for [diamonds](super::diamond).

use std::ops::Range;

use super::numbers::take;
use super::shapes::{ShapeId, Shapes};
use super::tag::Tag;

/// A component's number in one state.
pub(super) type Index = u32;

/// How many fixed components there are, the first task, and how many tasks.
pub(super) const HEADER: usize = 3;
pub(super) const FIRST_TASK: usize = 1;

/// Up to so many, a scan beats a binary search.
const FEW_ADDRESSES: usize = 12;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Slot {
    pub shape: ShapeId,
    pub start: u32,
    pub end: u32,
}

/// A state, unpacked so that steps can be tried on it and taken back.
#[derive(Default)]
pub(super) struct Unpacked {
    pub slots: Vec<Slot>,
    pub ports: Vec<Index>,
    /// Only while it is read.
    shapes: Vec<ShapeId>,
    /// The addresses of the components from 1 on.
    pub addresses: Vec<u32>,
    pub tasks: Range<Index>,
    pub ages: Vec<u32>,
    /// Empty, or for each task how many edges before the one that led here it ran, or 0; and then that edge's position.
    pub corners: Vec<u32>,
    /// The components in which an async function waits, and perhaps some others.
    pub waiters: Vec<Index>,
    pub abandoned: u64,
    /// Empty if no component has one.
    pub tags: Vec<Tag>,
    /// What [`Unpacked::undo`] goes back to.
    extent: (usize, usize, usize),
    overwritten: Vec<(Index, Slot)>,
}

impl Unpacked {
    pub fn initial(shape: ShapeId) -> Self {
        Unpacked { slots: vec![Slot { shape, start: 0, end: 0 }], ..Unpacked::default() }
    }

    /// Returns the number of a stuck state, which has no components.
    pub fn read(&mut self, mut bytes: &[u8], shapes: &Shapes) -> Option<u32> {
        take(&mut bytes, &mut self.shapes);
        take(&mut bytes, &mut self.ports);
        let Some(&[fixed, first_task, tasks]) = self.ports.first_chunk::<HEADER>() else { return Some(self.ports[0]) };
        take(&mut bytes, &mut self.ages);
        match bytes {
            [] => self.corners.clear(),
            _ => take(&mut bytes, &mut self.corners),
        }
        self.tasks = first_task..first_task + tasks;

        let mut end = HEADER as u32;
        self.slots.resize(self.shapes.len(), Slot::default());
        self.waiters.resize(self.shapes.len(), 0);
        let mut waiters = 0;
        for (index, (slot, &shape)) in self.slots.iter_mut().zip(&self.shapes).enumerate() {
            let (start, known) = (end, &shapes[shape]);
            end += known.ports;
            *slot = Slot { shape, start, end };
            self.waiters[waiters] = index as Index;
            waiters += usize::from(known.waiting != 0);
        }
        self.waiters.truncate(waiters);
        self.addresses.clear();
        self.addresses.extend(self.shapes[1..=fixed as usize].iter().map(|&shape| shapes[shape].address));

        self.tags.clear();
        self.abandoned = 0;
        if let [low, high, tags @ ..] = &self.ports[end as usize..] {
            self.abandoned = u64::from(*high) << 32 | u64::from(*low);
            self.tags.extend(Tag::unpack(tags));
        }
        self.extent = (self.slots.len(), end as usize, self.waiters.len());
        self.ports.truncate(end as usize);
        None
    }

    pub fn has_same_components(&self, other: &Unpacked) -> bool {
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
        let position = match &self.addresses[..] {
            few if few.len() <= FEW_ADDRESSES => few.iter().position(|&it| it == address),
            many => many.binary_search(&address).ok(),
        };
        position.map(|position| position as u32 + 1)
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
        self.waiters.truncate(self.extent.2);
    }
}
