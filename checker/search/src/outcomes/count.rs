//! Counting the words of a deterministic automaton whose every state leads to an outcome.
//!
//! A cycle with no way out and no choice is a *ring*: all runs that get there print one endless
//! word. Any other cycle can be left, or ended, after any number of rounds, and each number gives
//! another outcome.

use num_bigint::BigUint;

use super::Count;
use super::automaton::{Automaton, Finish, START, StateId};
use crate::topology::components;

/// One kind of run that goes round a ring, and the state of the ring at which it can settle.
pub(super) type RingFinish = (StateId, Finish);

pub(super) struct Census {
    pub count: Count,
    /// For each state, its ring.
    ring_of: Vec<Option<usize>>,
    rings: Vec<Vec<RingFinish>>,
}

impl Census {
    pub fn of(automaton: &Automaton) -> Self {
        let mut census = Self { count: Count::Infinite, ring_of: vec![None; automaton.size()], rings: Vec::new() };
        let mut is_finite = true;
        let mut bottom_up = Vec::with_capacity(automaton.size());

        let edges = automaton.transitions().map(|(source, next)| (source, next.target));
        for members in components(automaton.size(), edges) {
            let transitions = &automaton.state(members[0]).transitions;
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
        self.ring_of[state as usize].map(|ring| self.rings[ring].as_slice())
    }

    fn add_ring(&mut self, automaton: &Automaton, members: &[StateId]) {
        let mut finishes: Vec<RingFinish> = Vec::new();
        for &id in members {
            self.ring_of[id as usize] = Some(self.rings.len());
            for &finish in &automaton.state(id).loops {
                if finishes.iter().all(|(_, known)| known.kind != finish.kind) {
                    finishes.push((id, finish));
                }
            }
        }
        self.rings.push(finishes);
    }

    fn count_paths(&self, automaton: &Automaton, bottom_up: &[StateId]) -> BigUint {
        // A count is dropped after its last use: a deep automaton's would fill the memory.
        let mut uses = vec![0_u32; automaton.size()];
        for (_, transition) in automaton.transitions() {
            uses[transition.target as usize] += 1;
        }
        let mut counts = vec![BigUint::ZERO; automaton.size()];
        for &id in bottom_up {
            let state = automaton.state(id);
            counts[id as usize] = if let Some(ring) = self.ring(id) {
                ring.len().into()
            } else if !state.is_expanded {
                // It leads to at least one outcome, like every state.
                1_u32.into()
            } else {
                let mut count = BigUint::from(state.ends.len());
                for transition in &state.transitions {
                    let target = transition.target as usize;
                    count += &counts[target];
                    uses[target] -= 1;
                    if uses[target] == 0 {
                        counts[target] = BigUint::ZERO;
                    }
                }
                count
            };
        }
        counts.swap_remove(START as usize)
    }
}
