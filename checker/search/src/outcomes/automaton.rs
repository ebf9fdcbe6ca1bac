//! The subset construction (Rabin and Scott), for edges that print any number of letters.
//!
//! A transition reads as many letters as all its runs agree on, up to the first end of an edge, so
//! a long edge costs one state and not one for each letter.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Budget;
use super::language::Language;
use crate::topology::{Edge, Interner, NodeId, ROOT, narrow};

pub(super) type StateId = u32;

pub(super) const START: StateId = 0;

/// Where a run stands after some word: on its way to `target`, with the letters of `label` from
/// `printed` on still to come.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Place {
    pub target: NodeId,
    label: u32,
    printed: u32,
}

impl Place {
    const ARRIVED: u32 = u32::MAX;

    pub fn at(target: NodeId) -> Self {
        Self { target, label: Self::ARRIVED, printed: 0 }
    }

    /// The beginning of an edge, or the end of a silent one.
    pub fn entering(edge: Edge, language: &Language) -> Self {
        Self { target: edge.target, label: edge.label, printed: 0 }.after(0, language)
    }

    pub fn has_arrived(self) -> bool {
        self.label == Self::ARRIVED
    }

    /// The letters that are left of an edge.
    pub fn rest<'a>(self, language: &Language<'a>) -> &'a [u32] {
        &language.word(self.label)[self.printed as usize..]
    }

    pub fn after(self, letters: u32, language: &Language) -> Self {
        if self.rest(language).len() == letters as usize {
            Self::at(self.target)
        } else {
            Self { printed: self.printed + letters, ..self }
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Transition {
    /// The first letter, which no other transition of the state shares.
    pub letter: u32,
    /// Where a run stands that is about to print it.
    pub from: Place,
    pub length: u32,
    pub target: StateId,
}

/// A node at which a run of some kind can finish.
#[derive(Clone, Copy)]
pub(super) struct Finish {
    pub kind: u8,
    pub node: NodeId,
}

#[derive(Default)]
pub(super) struct State {
    /// False if an interrupt came first, and the rest is unknown.
    pub is_expanded: bool,
    /// The most ordinary first.
    pub transitions: Vec<Transition>,
    /// For each kind, a node where the word can end.
    pub ends: Vec<Finish>,
    /// For each kind, a node on a fair cycle that has to print.
    pub loops: Vec<Finish>,
}

/// A deterministic automaton, every state of which leads to some outcome.
pub(super) struct Automaton {
    /// Keyed by their sorted places before any silent edge is taken, so that following those is
    /// paid for once a state and not once a transition.
    states: IndexMap<Box<[Place]>, State, FxBuildHasher>,
}

impl Automaton {
    pub fn determinise(language: &Language, budget: &mut Budget) -> Self {
        let mut automaton = Self { states: IndexMap::default() };
        let mut visited_by = vec![StateId::MAX; language.topology.nodes.len()];
        // Depth first, so that an interrupt leaves whole words behind. The places wait here in
        // their order of priority, which the keys have lost.
        let mut waiting = Vec::new();
        automaton.intern(vec![Place::at(ROOT)], &mut waiting);

        while !budget.is_spent()
            && let Some((id, places)) = waiting.pop()
        {
            let mut state = State { is_expanded: true, ..State::default() };
            let is_new = |node| std::mem::replace(&mut visited_by[node as usize], id) != id;
            let branches = state.follow_silence(language, places, is_new, budget);

            let already_waiting = waiting.len();
            for (letter, places) in branches {
                let length = narrow(common_length(language, &places));
                let next = places.iter().map(|place| place.after(length, language));
                let next = next.collect::<Interner<_>>().into_iter().collect();
                let target = automaton.intern(next, &mut waiting);
                state.transitions.push(Transition { letter, from: places[0], length, target });
            }
            waiting[already_waiting..].reverse();
            automaton.states[id as usize] = state;
        }
        automaton
    }

    fn intern(&mut self, places: Vec<Place>, waiting: &mut Vec<(StateId, Vec<Place>)>) -> StateId {
        let mut key: Box<[Place]> = places.as_slice().into();
        key.sort_unstable();
        let entry = self.states.entry(key);
        let id = narrow(entry.index());
        entry.or_insert_with(|| {
            waiting.push((id, places));
            State::default()
        });
        id
    }

    pub fn is_complete(&self) -> bool {
        self.states.values().all(|state| state.is_expanded)
    }

    pub fn size(&self) -> usize {
        self.states.len()
    }

    pub fn state(&self, id: StateId) -> &State {
        &self.states[id as usize]
    }

    pub fn places(&self, id: StateId) -> &[Place] {
        self.states.get_index(id as usize).expect("the state is one of this automaton's").0
    }

    /// Every transition, with its source.
    pub fn transitions(&self) -> impl Iterator<Item = (StateId, Transition)> {
        self.states
            .values()
            .zip(0..)
            .flat_map(|(state, source)| state.transitions.iter().map(move |&transition| (source, transition)))
    }
}

impl State {
    /// Takes all silent edges from `places`, depth first by priority, and notes where runs can
    /// finish. Returns the places that print next, grouped by their next letter.
    fn follow_silence(
        &mut self,
        language: &Language,
        mut places: Vec<Place>,
        mut is_new: impl FnMut(NodeId) -> bool,
        budget: &mut Budget,
    ) -> IndexMap<u32, Vec<Place>, FxBuildHasher> {
        let mut branches = IndexMap::<u32, Vec<Place>, FxBuildHasher>::default();
        places.reverse();
        while let Some(place) = places.pop() {
            budget.spend(1);
            if !place.has_arrived() {
                branches.entry(place.rest(language)[0]).or_default().push(place);
            } else if is_new(place.target) {
                self.note_finish(language, place.target);
                let edges = language.edges_from(place.target).rev();
                places.extend(edges.map(|(_, edge)| Place::entering(edge, language)));
            }
        }
        branches
    }

    fn note_finish(&mut self, language: &Language, node: NodeId) {
        let finishes = if language.ends_word(node) {
            &mut self.ends
        } else if language.prospects.is_on_fair_cycle(node) {
            &mut self.loops
        } else {
            return;
        };
        let kind = language.topology.node(node).kind;
        if finishes.iter().all(|finish| finish.kind != kind) {
            finishes.push(Finish { kind, node });
        }
    }
}

/// How many letters all of `places` print alike before the first of them arrives.
fn common_length(language: &Language, places: &[Place]) -> usize {
    let rests = places.iter().map(|place| place.rest(language));
    let shortest = rests.clone().min_by_key(|rest| rest.len()).unwrap_or_default();
    rests.fold(shortest.len(), |length, rest| {
        if std::ptr::eq(rest, shortest) {
            return length;
        }
        shortest[..length].iter().zip(rest).take_while(|(left, right)| left == right).count()
    })
}
