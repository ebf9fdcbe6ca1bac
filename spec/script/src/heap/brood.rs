//! Whether a queue of jobs that keeps growing can ever empty.
//!
//! The state is cut into a common part and, for each job, the cells that only it can reach. A job's *kind* is its
//! digest. Suppose that a job was seen to leave the common part as it was, and to queue jobs that share no cell. It can
//! reach no other job's cells, so any job of its kind will do the same, wherever it stands in the queue. If that is known
//! of each kind in the queue and of all that they queue, no surprise is left; and if one of them has descendants without
//! end, the queue never empties.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use super::tracer::Mode;
use super::{Heap, Tracer};
use crate::Ref;

/// Hashes one part of the host's state.
pub type Part<'host> = Box<dyn Fn(&mut Tracer) + 'host>;

type Kind = u128;

/// The state between two jobs.
struct Census {
    /// Its digest, and its young cells in the order in which kinds number them.
    common: (u128, Vec<Ref>),
    /// The first is the next to run.
    jobs: Vec<Kind>,
}

#[derive(Default)]
pub(crate) struct Brood {
    /// Cells that several jobs reach, and that are therefore taken into the common part. They must not be collected.
    pub shared: Vec<Ref>,
    /// What each kind was seen to queue.
    offspring: FxHashMap<Kind, Vec<Kind>>,
    last: Option<Census>,
    /// How many gaps between jobs are to pass before the next census. If none does, the job in between is observed.
    skip: usize,
    has_skipped: bool,
}

impl Brood {
    /// Call it between any two jobs, and then [`Brood::never_empties`] if it says so.
    pub fn wants_census(&mut self) -> bool {
        let waits = self.skip > 0;
        self.skip -= usize::from(waits);
        self.has_skipped |= waits;
        !waits
    }

    /// `parts` are the host's common part and then its jobs. `cost` grows by the bytes that it looks at.
    pub fn never_empties(&mut self, heap: &mut Heap, parts: &[Part], cost: &mut usize) -> bool {
        let (last, was_observed) = (self.last.take(), !std::mem::take(&mut self.has_skipped));
        let Some(census) = self.census(heap, parts, cost) else { return false };
        match last.filter(|last| last.common == census.common) {
            None => self.offspring.clear(),
            Some(last) if was_observed => self.offspring.extend(offspring(&last.jobs, &census.jobs)),
            Some(_) => {}
        }
        let is_proved = self.is_closed_and_endless(&census.jobs);
        self.skip =
            census.jobs.iter().position(|kind| !self.offspring.contains_key(kind)).unwrap_or(0).saturating_sub(1);
        self.last = Some(census);
        is_proved
    }

    /// `None` if jobs share cells, which are then common from the next census on.
    fn census(&mut self, heap: &mut Heap, parts: &[Part], cost: &mut usize) -> Option<Census> {
        let (common, jobs) = parts.split_first()?;
        heap.patched.sort_unstable();
        let (census, mut shared) = heap.trace(Mode::Parts, |tracer| {
            let mut digest = |tracer: &mut Tracer, part: &Part| {
                part(tracer);
                let (digest, bytes) = tracer.finish_part();
                *cost += bytes;
                digest
            };
            tracer.patches();
            self.shared.hash(tracer);
            let common = (digest(tracer, common), tracer.reached().to_vec());
            let jobs = jobs.iter().map(|job| {
                tracer.foreign = common.1.len() as u32..tracer.reached().len() as u32;
                digest(tracer, job)
            });
            (Census { jobs: jobs.collect(), common }, std::mem::take(&mut tracer.shared))
        });
        shared.sort_unstable();
        shared.dedup();
        self.shared.extend(&shared);
        shared.is_empty().then_some(census)
    }

    fn is_closed_and_endless(&self, jobs: &[Kind]) -> bool {
        let mut kinds: FxHashSet<Kind> = jobs.iter().copied().collect();
        let mut open: Vec<Kind> = kinds.iter().copied().collect();
        while let Some(kind) = open.pop() {
            let Some(offspring) = self.offspring.get(&kind) else { return false };
            open.extend(offspring.iter().filter(|&&child| kinds.insert(child)));
        }
        // What is left after taking away the childless again and again lies on a cycle or leads to one.
        while let Some(&barren) = kinds.iter().find(|kind| !self.offspring[kind].iter().any(|it| kinds.contains(it))) {
            kinds.remove(&barren);
        }
        !kinds.is_empty()
    }
}

/// The job that ran between two censuses, and the kinds that it queued.
fn offspring(before: &[Kind], after: &[Kind]) -> Option<(Kind, Vec<Kind>)> {
    let (ran, waiting) = before.split_first()?;
    let mut surplus = FxHashMap::<Kind, isize>::default();
    after.iter().for_each(|&kind| *surplus.entry(kind).or_default() += 1);
    waiting.iter().for_each(|&kind| *surplus.entry(kind).or_default() -= 1);
    let queued = surplus.iter().filter(|(_, count)| **count > 0).map(|(&kind, _)| kind).collect();
    surplus.values().all(|&count| count >= 0).then_some((*ran, queued))
}
