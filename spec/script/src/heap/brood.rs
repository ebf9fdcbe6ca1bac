//! Whether a queue of jobs that keeps growing can ever empty.
//!
//! The state is cut into a common part and, for each job, the cells that only it can reach. A job's *kind* is its
//! digest. Suppose that a job was seen to leave the common part as it was, and to queue jobs that share no cell. It can
//! reach no other job's cells, so any job of its kind will do the same, wherever it stands in the queue. If that is known
//! of each kind in the queue and of all that they queue, no surprise is left; and if one of them has descendants without
//! end, the queue never empties.
//!
//! Jobs may share variables and closures after all, as long as no kind changes one: each then has as good as a copy.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use super::tracer::Mode;
use super::{Flat, Heap, Tracer};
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
    /// The variables and closures of that one, with their contents.
    environment: Vec<(Ref, Flat)>,
}

#[derive(Default)]
pub(crate) struct Brood {
    /// Cells that several jobs reach, and that are therefore taken into the common part. They must not be collected.
    shared: Vec<Ref>,
    /// Whether jobs have been seen to share an environment, and to change one. After both, they may share none.
    shares_environments: bool,
    changes_environments: bool,
    /// What each kind was seen to queue.
    offspring: FxHashMap<Kind, Vec<Kind>>,
    last: Option<Census>,
    /// How many gaps between jobs are to pass before the next census. If none does, the job in between is observed.
    skip: usize,
    has_skipped: bool,
}

impl Brood {
    pub fn held_cells(&self) -> Vec<Ref> {
        let watched = self.last.iter().flat_map(|census| &census.environment);
        watched.map(|&(cell, _)| cell).chain(self.shared.iter().copied()).collect()
    }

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
        let mut watched = last.iter().filter(|_| was_observed).flat_map(|last| &last.environment);
        self.changes_environments |= watched.any(|(cell, before)| content(heap, *cell) != *before);
        if self.changes_environments && std::mem::take(&mut self.shares_environments) {
            self.offspring.clear();
            return false;
        }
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
        let mut of_first = Vec::new();
        let (mut census, mut shared) = heap.trace(Mode::Parts, |tracer| {
            tracer.copies_environments = (!self.changes_environments).then_some(false);
            let mut digest = |tracer: &mut Tracer, part: &Part| {
                part(tracer);
                let (digest, bytes) = tracer.finish_part();
                *cost += bytes;
                digest
            };
            tracer.patches();
            self.shared.hash(tracer);
            let common = (digest(tracer, common), tracer.reached().to_vec());
            let jobs = jobs.iter().enumerate().map(|(place, job)| {
                tracer.foreign = common.1.len() as u32..tracer.reached().len() as u32;
                let kind = digest(tracer, job);
                if place == 0 {
                    of_first = tracer.reached()[common.1.len()..].to_vec();
                }
                kind
            });
            let census = Census { jobs: jobs.collect(), common, environment: Vec::new() };
            self.shares_environments |= tracer.copies_environments == Some(true);
            (census, std::mem::take(&mut tracer.shared))
        });
        of_first.retain(|&cell| heap.peek(cell).is_environment());
        census.environment = of_first.into_iter().map(|cell| (cell, content(heap, cell))).collect();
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

fn content(heap: &mut Heap, cell: Ref) -> Flat {
    heap.flatten(|tracer| tracer.content(cell))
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
