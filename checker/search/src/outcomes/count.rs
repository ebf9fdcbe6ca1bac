//! Counting the words of a deterministic automaton whose every state leads to an outcome.
//!
//! A cycle with no way out and no choice is a *ring*: all runs that get there print one endless
//! word. Any other cycle can be left, or ended, after any number of rounds, and each number gives
//! another outcome.

use std::fmt;

use num_bigint::BigUint;
use rustc_hash::FxHashMap;

use super::automaton::{Automaton, Finish, START, StateId, Transition};
use crate::topology::{bottom_up, components};

/// How many distinct outcomes there are.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Count {
    Finite(BigUint),
    Infinite,
}

impl fmt::Display for Count {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Finite(count) => count.fmt(formatter),
            Self::Infinite => formatter.pad("infinite"),
        }
    }
}

/// One kind of run that goes round a ring, and the state of the ring at which it can settle.
pub(super) type RingFinish = (StateId, Finish);

pub(super) struct Census {
    pub count: Count,
    /// For each state on a ring, which.
    ring_of: FxHashMap<StateId, usize>,
    rings: Vec<Vec<RingFinish>>,
}

impl Census {
    pub fn of(automaton: &Automaton) -> Self {
        let mut census = Self { count: Count::Infinite, ring_of: FxHashMap::default(), rings: Vec::new() };
        if let Some(order) =
            bottom_up(automaton.size(), |id| automaton.transitions_from(id).iter().map(|next| next.target))
        {
            census.count = Count::Finite(census.count_paths(automaton, &order));
            return census;
        }
        let mut is_finite = true;
        let mut bottom_up = Vec::with_capacity(automaton.size());

        let edges = automaton.transitions().map(|(source, next)| (source, next.target));
        for members in components(automaton.size(), edges) {
            let transitions = automaton.transitions_from(members[0]);
            if members.len() > 1 || transitions.iter().any(|next| next.target == members[0]) {
                let mut states = members.iter().map(|&id| automaton.state(id));
                if states.all(|state| state.transitions.len() == 1 && state.ends.is_empty()) {
                    census.add_ring(automaton, &members);
                } else {
                    is_finite = false;
                }
            }
            bottom_up.extend(members);
        }
        if is_finite {
            census.count = Count::Finite(census.count_paths(automaton, &bottom_up));
        }
        census
    }

    /// The outcomes of the ring that `state` is on, if it is on one.
    pub fn ring(&self, state: StateId) -> Option<&[RingFinish]> {
        self.ring_of.get(&state).map(|&ring| self.rings[ring].as_slice())
    }

    fn add_ring(&mut self, automaton: &Automaton, members: &[StateId]) {
        let mut finishes: Vec<RingFinish> = Vec::new();
        for &id in members {
            self.ring_of.insert(id, self.rings.len());
            for &finish in automaton.state(id).loops {
                if finishes.iter().all(|(_, known)| known.kind != finish.kind) {
                    finishes.push((id, finish));
                }
            }
        }
        self.rings.push(finishes);
    }

    /// The outcomes that end at a state, and the transitions by which others go on.
    fn split<'a>(&self, automaton: &'a Automaton, id: StateId) -> (usize, &'a [Transition]) {
        match (self.ring(id), automaton.state(id)) {
            (Some(ring), _) => (ring.len(), &[]),
            (None, state) if state.is_expanded => (state.ends.len(), state.transitions),
            // It leads to at least one outcome, like every state.
            (None, _) => (1, &[]),
        }
    }

    fn count_paths(&self, automaton: &Automaton, bottom_up: &[StateId]) -> BigUint {
        let mut small = vec![0_u64; automaton.size()];
        let fits = bottom_up.iter().try_for_each(|&id| {
            let (own, onwards) = self.split(automaton, id);
            small[id as usize] =
                onwards.iter().try_fold(own as u64, |sum, next| sum.checked_add(small[next.target as usize]))?;
            Some(())
        });
        if fits.is_some() {
            return small[START as usize].into();
        }
        // A count is dropped after its last use: a deep automaton's would fill the memory.
        let mut uses = vec![0_u32; automaton.size()];
        automaton.transitions().for_each(|(_, next)| uses[next.target as usize] += 1);
        let mut counts = vec![BigUint::ZERO; automaton.size()];
        for &id in bottom_up {
            let (own, onwards) = self.split(automaton, id);
            let mut count = BigUint::from(own);
            for target in onwards.iter().map(|next| next.target as usize) {
                count += &counts[target];
                uses[target] -= 1;
                if uses[target] == 0 {
                    counts[target] = BigUint::ZERO;
                }
            }
            counts[id as usize] = count;
        }
        counts.swap_remove(START as usize)
    }
}
