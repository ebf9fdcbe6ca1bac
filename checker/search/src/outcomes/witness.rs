//! From a path of the deterministic automaton back to a run of the graph.
//!
//! Every place of a state is reached from some place of the state before it, so a run is found
//! backwards without search. The links are worked out only for the states that a listing visits.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::automaton::{Automaton, Place, StateId, Transition};
use super::language::Language;
use crate::graph::Run;
use crate::topology::{EdgeId, NodeId};

/// A transition, with its source.
pub(super) type Leg = (StateId, Transition);

pub(super) struct Witnesses<'a> {
    language: &'a Language<'a>,
    automaton: &'a Automaton,
    links: FxHashMap<StateId, Links>,
    cycles: FxHashMap<NodeId, Vec<EdgeId>>,
}

/// How the runs get through one state.
#[derive(Default)]
struct Links {
    /// The edge, and its source, by which each place is reached. The state's own places have none.
    within: FxHashMap<Place, Option<(EdgeId, NodeId)>>,
    /// By the first letter of a transition and a place of its target, the place before.
    across: FxHashMap<(u32, Place), Place>,
}

impl<'a> Witnesses<'a> {
    pub fn new(language: &'a Language<'a>, automaton: &'a Automaton) -> Self {
        Self { language, automaton, links: FxHashMap::default(), cycles: FxHashMap::default() }
    }

    /// A fair run that follows a path to `last`, given `backwards`, and finishes there at `node`.
    pub fn run(&mut self, backwards: impl Iterator<Item = Leg>, last: StateId, node: NodeId) -> Run {
        let mut stem = Vec::new();
        let mut place = self.links(last).rewind(Place::at(node), &mut stem);
        for (source, transition) in backwards {
            let links = self.links(source);
            place = links.rewind(links.across[&(transition.letter, place)], &mut stem);
        }
        stem.reverse();
        let cycle = self.cycles.entry(node).or_insert_with(|| self.language.closing_cycle(node));
        Run { stem, cycle: cycle.clone() }
    }

    fn links(&mut self, state: StateId) -> &Links {
        self.links.entry(state).or_insert_with(|| Links::of(self.language, self.automaton, state))
    }
}

impl Links {
    fn of(language: &Language, automaton: &Automaton, state: StateId) -> Self {
        let transitions = automaton.state(state).transitions.iter();
        let lengths: FxHashMap<u32, u32> =
            transitions.map(|transition| (transition.letter, transition.length)).collect();

        // Breadth first, so that a run does not wander through silent edges.
        let mut queue: VecDeque<Place> = automaton.places(state).iter().copied().collect();
        let mut links = Self::default();
        links.within.extend(queue.iter().map(|&place| (place, None)));
        while let Some(place) = queue.pop_front() {
            if !place.has_arrived() {
                let letter = place.rest(language)[0];
                let after = place.after(lengths[&letter], language);
                links.across.entry((letter, after)).or_insert(place);
                continue;
            }
            for (id, edge) in language.edges_from(place.target) {
                let next = Place::entering(edge, language);
                if let Entry::Vacant(entry) = links.within.entry(next) {
                    entry.insert(Some((id, place.target)));
                    queue.push_back(next);
                }
            }
        }
        links
    }

    /// Goes back from `place` to one of the state's own, and adds the edges to `reversed`.
    fn rewind(&self, mut place: Place, reversed: &mut Vec<EdgeId>) -> Place {
        while let Some((id, source)) = self.within[&place] {
            reversed.push(id);
            place = Place::at(source);
        }
        place
    }
}
