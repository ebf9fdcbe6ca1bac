//! The transition cache: all rewrites so far, in a decision tree. What a step reads next depends only on what it has
//! read, so a lookup follows the step's own reads.
//!
//! LTSmin caches a transition by the part of the state that it depends on (Blom, van de Pol and Weber, *LTSmin:
//! Distributed and Symbolic Reachability*, 2010). There that part is known from the model's text, and here only from
//! running the step.

use rustc_hash::{FxHashMap, FxHashSet};

use super::machine::{Effect, Location, Stuck};
use super::packed::{Index, Unpacked};
use super::reader::{Links, Read, Reader};
use super::reduction::Reduction;
use super::rewrite::Rewrite;
use super::shapes::Shapes;
use crate::topology::{Interner, narrow};

/// Counts all rewrites that were ever made, so that it names none twice.
pub(super) type RewriteId = u32;

#[derive(Clone, Copy)]
enum Next {
    Branch(u32),
    Rewrite(u32),
}

struct Branch {
    read: Read,
    /// In the order of their shapes and links.
    arms: Vec<Arm>,
}

struct Arm {
    shape: u32,
    next: Next,
    links: Links,
}

/// What a step is before it has read anything.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Opening {
    /// Among the loop's obligations, or `u32::MAX` for any task.
    position: u32,
    /// There is no other task.
    is_alone: bool,
    picks: u32,
}

pub(super) struct TransitionCache<Label> {
    pub shapes: Shapes,
    pub stuck: Interner<Stuck<Label>>,
    pub reduction: Reduction,
    pub rewrites: Vec<Rewrite<Label>>,
    forgotten: RewriteId,
    openings: FxHashMap<Opening, Next>,
    branches: Vec<Branch>,
    picks: Interner<Vec<u8>>,
    /// Where any state has a component. A step reads hundreds of other addresses, which need no test.
    addresses: FxHashSet<u32>,
}

impl<Label> Default for TransitionCache<Label> {
    fn default() -> Self {
        let (shapes, stuck, reduction, rewrites, openings, branches, addresses) = Default::default();
        let picks = Interner::from_iter([Vec::new()]);
        TransitionCache { shapes, stuck, reduction, rewrites, forgotten: 0, openings, branches, picks, addresses }
    }
}

impl<Label: Clone + Eq + std::hash::Hash> TransitionCache<Label> {
    /// The task at a position among the state's obligations, unless that is one of the loop's.
    #[inline]
    pub fn task_at(&self, state: &Unpacked, position: u32) -> Option<Index> {
        Some(state.tasks.start + position.checked_sub(self.shapes.agenda(state.shape(0)).obligations)?)
    }

    #[inline(always)]
    fn opening(&self, state: &Unpacked, position: u32, picks: &[u8]) -> Option<(Opening, Option<Index>)> {
        let task = self.task_at(state, position);
        let picks = if picks.is_empty() { 0 } else { narrow(self.picks.get_index_of(picks)?) };
        let is_alone = state.tasks.len() == usize::from(task.is_some());
        Some((Opening { position: if task.is_some() { u32::MAX } else { position }, is_alone, picks }, task))
    }

    /// The rewrite for a step, if one fits. `reader` is left with its locals.
    #[inline]
    pub fn find(
        &self,
        state: &Unpacked,
        position: u32,
        picks: &[u8],
        reader: &mut Reader,
    ) -> Option<(RewriteId, &Rewrite<Label>)> {
        let (opening, task) = self.opening(state, position, picks)?;
        let mut next = *self.openings.get(&opening)?;
        let mut reading = reader.begin(state, task);
        loop {
            let Branch { read, arms } = match next {
                Next::Branch(index) => &self.branches[index as usize],
                Next::Rewrite(index) => {
                    reader.count = reading.count;
                    return Some((self.forgotten + index, &self.rewrites[index as usize]));
                }
            };
            let (shape, links) = reading.read(*read);
            next = matching(arms, shape, links).ok()?;
        }
    }

    /// Adds the rewrite for an effect. `None` if the machine has broken its promise.
    pub fn learn(
        &mut self,
        effect: &Effect<Label>,
        (state, names): (&Unpacked, &[Location]),
        position: u32,
        picks: &[u8],
    ) -> Option<()> {
        let known = self.addresses.len();
        self.addresses.extend(effect.components.iter().filter_map(|component| match component.location {
            Location::Fixed(address) => Some(address),
            _ => None,
        }));
        // Any rewrite may have read the new address without a test.
        if self.addresses.len() > known {
            self.forgotten += narrow(self.rewrites.len());
            (self.rewrites, self.openings, self.branches) = Default::default();
        }
        self.picks.insert(picks.to_vec());
        let (opening, task) = self.opening(state, position, picks)?;
        let (mut rewrite, observations) = Rewrite::of(effect, (state, names, task), &self.addresses, &mut self.shapes)?;

        // Down the tree as far as it has this step, and then back from the end of what it lacks.
        let (mut next, mut observations, mut fork) =
            (self.openings.get(&opening).copied(), observations.into_iter(), None);
        while let Some(known) = next {
            let (index, observation) = match (known, observations.next()) {
                (Next::Rewrite(_), None) => return Some(()),
                (Next::Branch(index), Some(observation)) if self.branches[index as usize].read == observation.read => {
                    (index, observation)
                }
                _ => return None,
            };
            let found = matching(&self.branches[index as usize].arms, observation.shape, observation.links);
            (next, fork) = (found.ok(), found.err().map(|place| (index, place, observation)));
        }
        let mut next = Next::Rewrite(narrow(self.rewrites.len()));
        for observation in observations.rev() {
            self.branches.push(Branch {
                read: observation.read,
                arms: vec![Arm { shape: observation.shape, next, links: observation.links }],
            });
            next = Next::Branch(narrow(self.branches.len() - 1));
        }
        match fork {
            Some((index, place, observation)) => self.branches[index as usize]
                .arms
                .insert(place, Arm { shape: observation.shape, next, links: observation.links }),
            None => _ = self.openings.insert(opening, next),
        }
        self.stuck.extend(rewrite.stuck.clone());
        self.reduction.admit(&mut rewrite);
        self.rewrites.push(rewrite);
        Some(())
    }
}

/// Where the arm for a observation leads, or else where it belongs.
#[inline(always)]
fn matching(arms: &[Arm], shape: u32, links: Links) -> Result<Next, usize> {
    match arms {
        [only] if (only.shape, only.links) == (shape, links) => Ok(only.next),
        _ => arms.binary_search_by_key(&(shape, links), |arm| (arm.shape, arm.links)).map(|place| arms[place].next),
    }
}
