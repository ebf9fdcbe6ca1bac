//! Goes on with a run until it ends or closes a fair cycle.
//!
//! It takes the turn that is preferred, except after a state has come round again: it then serves all that waited
//! through that whole round. So the run is a lasso whose cycle is weakly fair.

use std::collections::HashMap;
use std::hash::Hash;

use loopcheck_host::{State, Turn};

/// `Key` is what must come round again: a state's identity, and whatever else the caller tracks.
#[derive(Default)]
pub struct FairScheduler<Key> {
    /// The index of the next turn.
    turns: usize,
    /// For all that is pending, the first turn that passed it over since it was last served.
    waiting_since: HashMap<Turn, usize>,
    first_visits: HashMap<Key, usize>,
    overdue: Vec<Turn>,
}

impl<Key: Default + Eq + Hash> FairScheduler<Key> {
    /// For a run that has had so many turns already.
    pub fn after(turns: usize) -> Self {
        FairScheduler { turns, ..Self::default() }
    }

    /// The run has come to `state`. If that closes a fair cycle, gives the index of the cycle's first turn.
    pub fn arrive(&mut self, key: Key, state: &State) -> Option<usize> {
        let from = Some(*self.first_visits.entry(key).or_insert(self.turns)).filter(|&from| from < self.turns)?;
        self.overdue = self.neglected(state, from).collect();
        self.overdue.is_empty().then_some(from)
    }

    /// Of the turns that can be next, the most preferred first, the position of the one to take.
    pub fn choose(&self, mut turns: impl Iterator<Item = Turn>) -> usize {
        turns.position(|turn| self.overdue.contains(&turn)).unwrap_or(0)
    }

    /// The run takes this turn out of `state`, whoever chose it.
    pub fn leave(&mut self, state: &State, turn: Turn) {
        let passed_over = state.pending().filter(|&other| other != turn && !state.is_dormant(other));
        self.waiting_since = passed_over.map(|it| (it, *self.waiting_since.get(&it).unwrap_or(&self.turns))).collect();
        self.overdue.retain(|&other| other != turn);
        self.turns += 1;
    }

    /// What has waited through every turn from this one on.
    pub fn neglected(&self, state: &State, from: usize) -> impl Iterator<Item = Turn> {
        state.pending().filter(move |turn| self.waiting_since.get(turn).is_some_and(|&since| since <= from))
    }

    pub fn into_visited(self) -> impl Iterator<Item = Key> {
        self.first_visits.into_keys()
    }
}
