//! The walk that turns a changed state into its [packed](super::packed) form.

use std::cmp::Ordering;

use xxhash_rust::xxh3::xxh3_128;

use super::numbers::{put, put_below};
use super::packed::{FIRST_TASK, HEADER, Index, Slot, Unpacked};
use super::shapes::{ENDED, ShapeId, Shapes};
use super::tag::Tag;

const UNSEEN: u32 = u32::MAX;

/// The state in a turn that does not end, by its number among such.
pub(super) fn pack_stuck(number: u32, bytes: &mut Vec<u8>) -> u128 {
    let start = bytes.len();
    put(bytes, &[]);
    put(bytes, &[number]);
    xxh3_128(&bytes[start..])
}

#[derive(Clone, Copy)]
pub(super) struct Task {
    pub index: Index,
    /// No part of the fingerprint: it only puts the more ordinary steps first.
    pub age: u32,
    rank: u64,
}

/// Packs states, and remembers how it numbered the last.
#[derive(Default)]
pub(super) struct Packer {
    kept: Vec<Index>,
    pub tasks: Vec<Task>,
    pub abandoned: u64,
    /// For each component, its place in `kept`.
    numbers: Vec<u32>,
    /// The first two lists, and then the third.
    shapes: Vec<ShapeId>,
    links: Vec<u32>,
    /// How much of `kept` and of `links` is filled. A walk is most of a search's time, and pushing would double it.
    extent: (usize, usize),
}

/// What a step adds to the roots of a state whose components it has overwritten.
pub(super) struct Additions<'a, Fixed, Started> {
    pub fixed: Fixed,
    pub started: Started,
    pub abandons: u64,
    pub tags: &'a [Tag],
}

impl Packer {
    /// The components that were kept, in their new order.
    pub fn kept(&self) -> &[Index] {
        &self.kept[..self.extent.0]
    }

    /// Where a component that is still a task stands among the tasks.
    pub fn place_of_task(&self, index: Index) -> usize {
        (self.numbers[index as usize] - self.links[FIRST_TASK]) as usize
    }

    /// Adds the state to `bytes`, and returns its fingerprint.
    pub fn pack(
        &mut self,
        state: &Unpacked,
        new: Additions<impl Iterator<Item = Index>, impl Iterator<Item = Index>>,
        shapes: &Shapes,
        bytes: &mut Vec<u8>,
    ) -> u128 {
        let count = state.slots.len();
        self.numbers.clear();
        self.numbers.resize(count, UNSEEN);
        for (list, length) in [(&mut self.kept, count), (&mut self.shapes, count), (&mut self.links, state.ports.len())]
        {
            if list.len() < length + HEADER {
                list.resize(length + HEADER, 0);
            }
        }

        let mut roots = 1 + state.addresses.len();
        self.kept[..roots].iter_mut().zip(0..).for_each(|(kept, index)| *kept = index);
        for index in new.fixed {
            self.kept[roots] = index;
            roots += 1;
        }
        if roots > 1 + state.addresses.len() {
            self.kept[1..roots].sort_unstable_by_key(|&index| shapes[state.shape(index)].address);
        }
        self.extent = (0, HEADER);
        self.walk(roots, state);

        let (mut tasks, first_task) = (std::mem::take(&mut self.tasks), self.extent.0);
        let (task, mut next_age) = (|index, age| Task { index, age, rank: shapes[state.shape(index)].rank }, 0);
        tasks.clear();
        for (index, &age) in state.tasks.clone().zip(&state.ages).filter(|&(index, _)| state.shape(index) != ENDED) {
            next_age = next_age.max(age + 1);
            tasks.push(task(index, age));
        }
        tasks.extend(new.started.zip(next_age..).map(|(index, age)| task(index, age)));
        tasks.sort_by(|left, right| {
            left.rank.cmp(&right.rank).then_with(|| self.compare(left.index, right.index, state, shapes))
        });
        self.kept[first_task..].iter_mut().zip(&tasks).for_each(|(kept, task)| *kept = task.index);
        self.walk(tasks.len(), state);

        let (kept, links) = self.extent;
        self.links[..HEADER].copy_from_slice(&[roots - 1, first_task, tasks.len()].map(|number| number as u32));
        self.abandoned = state.abandoned | new.abandons;
        if kept < count {
            let dropped = state.waiters.iter().filter(|&&index| self.numbers[index as usize] == UNSEEN);
            self.abandoned |= dropped.fold(0, |set, &index| set | shapes[state.shape(index)].waiting);
        }

        let start = bytes.len();
        put(bytes, &self.shapes[..kept]);
        let has_tags = !new.tags.is_empty() && self.kept().iter().any(|&index| new.tags[index as usize].is_set());
        if self.abandoned != 0 || has_tags {
            self.links.truncate(links);
            self.links.extend([self.abandoned as u32, (self.abandoned >> 32) as u32]);
            if has_tags {
                Tag::pack(self.kept[..kept].iter().map(|&index| new.tags[index as usize]), &mut self.links);
            }
            put(bytes, &self.links);
        } else {
            put_below(bytes, &self.links[..links], kept as u32);
        }
        let fingerprint = xxh3_128(&bytes[start..]);
        self.shapes.iter_mut().zip(&tasks).for_each(|(age, task)| *age = task.age);
        put(bytes, &self.shapes[..tasks.len()]);
        self.tasks = tasks;
        fingerprint
    }

    /// Takes in so many roots, which follow the filled part of `kept`, and all that they lead to.
    fn walk(&mut self, roots: usize, state: &Unpacked) {
        let (slots, ports) = (&state.slots[..], &state.ports[..]);
        let (kept, numbers) = (&mut self.kept[..slots.len()], &mut self.numbers[..slots.len()]);
        let (shapes, links) = (&mut self.shapes[..slots.len()], &mut self.links[..]);
        let (mut next, mut written) = self.extent;
        let mut count = next + roots;
        kept[next..count].iter().zip(next as u32..).for_each(|(&root, number)| numbers[root as usize] = number);
        while next < count {
            let Slot { shape, start, end } = slots[kept[next] as usize];
            shapes[next] = shape;
            next += 1;
            for &target in &ports[start as usize..end as usize] {
                let number = &mut numbers[target as usize];
                if *number == UNSEEN {
                    (*number, kept[count]) = (count as u32, target);
                    count += 1;
                }
                links[written] = *number;
                written += 1;
            }
        }
        self.extent = (count, written);
    }

    /// Tasks of one shape are told apart by what they lead to. Those that still tie keep their order, which may store
    /// one state twice, and loses none.
    fn compare(&self, left: Index, right: Index, state: &Unpacked, shapes: &Shapes) -> Ordering {
        let rank = |index: Index| shapes[state.shape(index)].rank;
        let beyond = |index: Index| state.ports(index).iter().map(|&port| (self.numbers[port as usize], rank(port)));
        beyond(left).cmp(beyond(right))
    }
}
