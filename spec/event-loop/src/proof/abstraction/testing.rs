//! What the tests of both abstract systems share.

use std::collections::{HashMap, HashSet};

use super::{AbstractSystem, Abstraction, Explorer, StateOf, marks_in_use};
use crate::proof::Id;

/// The abstract states that a real run may be in.
pub(crate) struct Shadow<A: Abstraction> {
    explorer: Explorer<A>,
    successors: HashMap<StateOf<A>, Vec<StateOf<A>>>,
    pub states: HashSet<StateOf<A>>,
}

impl<A: Abstraction> Shadow<A> {
    pub fn new(explorer: Explorer<A>) -> Self {
        Self { states: HashSet::from([explorer.abstraction.initial()]), explorer, successors: HashMap::new() }
    }

    pub fn abstraction(&self) -> &A {
        &self.explorer.abstraction
    }

    fn successors(&mut self, state: StateOf<A>) -> Vec<StateOf<A>> {
        let next = |state: &_| self.explorer.next_states(state, true).into_iter().map(|(_, next)| next).collect();
        self.successors.entry(state).or_insert_with_key(next).clone()
    }

    /// Adds what one step leads to. A real step may also change nothing that a state keeps.
    pub fn step(&mut self) {
        for state in self.states.clone() {
            let next = self.successors(state);
            self.states.extend(next);
        }
    }

    /// Adds what any number of steps lead to, among the states that pass the test.
    pub fn go_on_while(&mut self, test: impl Fn(&StateOf<A>) -> bool) {
        let mut open: Vec<_> = self.states.iter().filter(|state| test(state)).cloned().collect();
        while let Some(state) = open.pop() {
            open.extend(
                self.successors(state).into_iter().filter(|next| test(next) && self.states.insert(next.clone())),
            );
        }
    }

    /// Keeps those that fit, and that use exactly these marks. Says whether any is left.
    pub fn keep(&mut self, in_use: &[Id], fits: impl Fn(&StateOf<A>) -> bool) -> bool {
        self.states.retain(|state| fits(state) && marks_in_use(state) == in_use);
        !self.states.is_empty()
    }
}

/// Compares the search with one that runs every step, on a sample of its states.
pub(crate) fn footprints_lose_no_step<A: Abstraction>(mut explorer: Explorer<A>) -> bool {
    (0..)
        .map_while(|number| {
            let state = explorer.states.get(number)?.clone();
            explorer.successors(number as u32);
            Some(number % 16 != 0 || explorer.next_states(&state, true) == explorer.next_states(&state, false))
        })
        .all(|is_same| is_same)
}
