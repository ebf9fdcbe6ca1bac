//! From a path of the deterministic automaton back to a run of the graph.
//!
//! Every cursor of a state is reached from some cursor of the state before it, so a run is found
//! backwards without search. The links are worked out only for the states that a listing visits.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::automaton::{Automaton, Cursor, StateId, Transition};
use super::language::Language;
use crate::graph::Run;
use crate::marks::Marks;
use crate::topology::{EdgeId, NodeId, Topology};

/// A transition, with its source.
pub(super) type Leg = (StateId, Transition);

pub(super) struct Witnesses<'a> {
    language: &'a Language<'a>,
    automaton: &'a Automaton,
    links: FxHashMap<StateId, Links>,
    cycles: FxHashMap<NodeId, Vec<EdgeId>>,
}

/// How the runs get through one state.
struct Links {
    /// The silent edge by which each node is reached.
    within: Marks,
    /// By the first letter of a transition and a cursor of its target, the edge that prints it.
    across: FxHashMap<(u32, Cursor), Crossing>,
}

#[derive(Clone, Copy)]
enum Crossing {
    /// The edge began before this state, where the run stands here.
    Under(Cursor),
    Begins(EdgeId),
}

/// The mark of a node that is one of the state's own cursors.
const OWN: u32 = u32::MAX - 1;

impl<'a> Witnesses<'a> {
    pub fn new(language: &'a Language<'a>, automaton: &'a Automaton) -> Self {
        Self { language, automaton, links: FxHashMap::default(), cycles: FxHashMap::default() }
    }

    /// A fair run that follows a path to `last`, given `backwards`, and finishes there at `node`.
    pub fn run(&mut self, backwards: impl Iterator<Item = Leg>, last: StateId, node: NodeId) -> Run {
        let (language, mut stem) = (self.language, Vec::new());
        let mut cursor = self.links(last).rewind(node, language.topology, &mut stem);
        for (source, transition) in backwards {
            let links = self.links(source);
            cursor = match links.across[&(transition.letters(language)[0], cursor)] {
                Crossing::Under(before) => before,
                Crossing::Begins(id) => {
                    stem.push(id);
                    links.rewind(language.topology.source(id), language.topology, &mut stem)
                }
            };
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
        let transitions = automaton.transitions_from(state).iter();
        let lengths: FxHashMap<u32, u32> = transitions.map(|next| (next.letters(language)[0], next.length)).collect();
        let mut links = Links { within: Marks::new(language.topology.nodes.len()), across: FxHashMap::default() };
        // Breadth first, so that a run does not wander through silent edges.
        let mut queue = VecDeque::new();
        let mut reach = |cursor: Cursor, by: Crossing, queue: &mut VecDeque<NodeId>| {
            if !cursor.has_arrived() {
                let letter = cursor.rest(language)[0];
                links.across.entry((letter, cursor.after(lengths[&letter], language))).or_insert(by);
            } else if links.within.mark(cursor.target, if let Crossing::Begins(id) = by { id.0 } else { OWN }) {
                queue.push_back(cursor.target);
            }
        };
        automaton.cursors(state).iter().for_each(|&cursor| reach(cursor, Crossing::Under(cursor), &mut queue));
        while let Some(node) = queue.pop_front() {
            for (id, edge) in language.edges_from(node) {
                reach(Cursor::entering(edge, language), Crossing::Begins(id), &mut queue);
            }
        }
        links
    }

    /// Goes back from `node` to one of the state's own cursors, and adds the edges to `reversed`.
    fn rewind(&self, mut node: NodeId, topology: &Topology, reversed: &mut Vec<EdgeId>) -> Cursor {
        while let Some(id) = self.within.get(node).filter(|&mark| mark != OWN).map(EdgeId) {
            reversed.push(id);
            node = topology.source(id);
        }
        Cursor::at(node)
    }
}
