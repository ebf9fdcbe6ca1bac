//! One attempt at a cached search, and what it does about a cache miss.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use super::lock::SpinRwLock;
use super::machine::{Choice, Machine, Move};
use super::packed::Unpacked;
use super::reader::Reader;
use super::representatives::{Failure, Representatives};
use super::transitions::TransitionCache;
use crate::pool::Shared;
use crate::topology::NodeId;

/// A run of the machine costs a few plain steps. Past its first thousands, it must stand for more than that.
const FREE_RUNS: usize = 3000;
const STEPS_PER_RUN: usize = 5;

/// What the threads of one attempt at the search share.
pub(super) struct Attempt<'a, 'm, M: Machine> {
    pub cache: &'a SpinRwLock<TransitionCache<M::Label>>,
    pub learner: Mutex<(&'m mut M, &'a mut Representatives<M>)>,
    pub waiting: &'a M::Waiting,
    /// How many steps the expanded states have, in all attempts and before reduction.
    pub offered: &'a AtomicUsize,
    pub has_reduced: AtomicBool,
    /// See [`Failure::InferredTooEarly`].
    pub inferred_too_early: AtomicBool,
    pub is_left: AtomicBool,
}

impl<M: Machine> Attempt<'_, '_, M> {
    pub fn label(&self, label: &M::Label, waiting: u64) -> M::Label {
        M::with_waiting(self.waiting, label, waiting)
    }

    pub fn learn(
        &self,
        at: (NodeId, &Unpacked),
        choice: Choice,
        search: &Shared<Move, M::Label>,
    ) -> Result<(), Failure<M::Error>> {
        let (machine, representatives) = &mut *self.learner.lock().unwrap_or_else(PoisonError::into_inner);
        if representatives.runs > FREE_RUNS.max(self.offered.load(Ordering::Relaxed) / STEPS_PER_RUN) {
            return Err(Failure::Unfit);
        }
        // Another thread may have been here meanwhile.
        if self.cache.read().find(at.1, choice.position, &choice.picks, &mut Reader::default()).is_some() {
            return Ok(());
        }
        let parent = |node| search.parent(node).and_then(|(source, choice)| Some((source, Choice::of(&choice)?)));
        representatives.learn((machine, self.cache), at, choice, parent)
    }
}
