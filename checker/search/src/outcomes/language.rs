//! The graph read as a nondeterministic automaton, trimmed to the nodes of its fair runs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::word::normalise;
use crate::fairness::{fair_components, fair_cycle, is_fair_cycle};
use crate::graph::Run;
use crate::prospects::Prospects;
use crate::topology::{Edge, EdgeId, Hop, NodeId, ROOT, Topology};

/// The word of a fair run, and its kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// The whole of a finite word, or the shortest prefix after which an endless one repeats.
    pub letters: Vec<u32>,
    /// The shortest period of an endless word. It is empty if the run ends or falls silent.
    pub repeats: Vec<u32>,
    pub kind: u8,
    /// A fair run with this word. Its stem and cycle may divide the word elsewhere.
    pub run: Run,
}

pub(super) struct Language<'a> {
    pub topology: &'a Topology,
    pub prospects: &'a Prospects,
    /// What each label prints.
    words: Vec<&'a [u32]>,
    /// The nodes on fair cycles that print nothing, each with its component of silent edges.
    silent_components: FxHashMap<NodeId, NodeId>,
}

impl<'a> Language<'a> {
    pub fn new(topology: &'a Topology, prospects: &'a Prospects, words: Vec<&'a [u32]>) -> Self {
        let fair: Vec<NodeId> = topology.node_ids().filter(|&node| prospects.is_on_fair_cycle(node)).collect();
        let mut silent_components = FxHashMap::default();
        for members in fair_components(topology, &fair, |edge| words[edge.label as usize].is_empty()) {
            silent_components.extend(members.iter().map(|&node| (node, members[0])));
        }
        Self { topology, prospects, words, silent_components }
    }

    pub fn is_empty(&self) -> bool {
        !self.prospects.is_live(ROOT)
    }

    pub fn word(&self, label: u32) -> &'a [u32] {
        self.words[label as usize]
    }

    pub fn is_silent(&self, edge: Edge) -> bool {
        self.word(edge.label).is_empty()
    }

    /// The edges out of `node` that some fair run takes.
    pub fn edges_from(&self, node: NodeId) -> impl DoubleEndedIterator<Item = (EdgeId, Edge)> {
        self.topology.edges_from(node).filter(|(_, edge)| self.prospects.is_live(edge.target))
    }

    /// Whether a word can end at `node`, because the run does or because it falls silent.
    pub fn ends_word(&self, node: NodeId) -> bool {
        self.topology.is_end(node) || self.silent_components.contains_key(&node)
    }

    /// The cycle that finishes a fair run at `home`: none at an end, and a silent one if possible.
    pub fn closing_cycle(&self, home: NodeId) -> Vec<EdgeId> {
        if self.topology.is_end(home) {
            Vec::new()
        } else if let Some(component) = self.silent_components.get(&home) {
            fair_cycle(self.topology, home, Vec::new(), |edge| {
                self.is_silent(edge) && self.silent_components.get(&edge.target) == Some(component)
            })
        } else {
            self.prospects.cycle(self.topology, home, Vec::new())
        }
    }

    /// The outcome of a fair run. Reading the word off the run keeps the two from disagreeing.
    pub fn outcome(&self, run: Run) -> Outcome {
        let spell = |path: &[EdgeId]| {
            let mut letters = Vec::new();
            for &id in path {
                letters.extend_from_slice(self.word(self.topology.edge(id).label));
            }
            letters
        };
        let (mut letters, mut repeats) = (spell(&run.stem), spell(&run.cycle));
        normalise(&mut letters, &mut repeats);
        let kind = self.topology.node(self.end_of(&run.stem)).kind;
        Outcome { letters, repeats, kind, run }
    }

    fn end_of(&self, stem: &[EdgeId]) -> NodeId {
        stem.last().map_or(ROOT, |&id| self.topology.edge(id).target)
    }

    /// The run that always takes the first move, for as long as that is fair.
    pub fn ordinary_run(&self) -> Run {
        let mut stem = Vec::new();
        let mut depths = FxHashMap::default();
        let mut here = ROOT;
        while let Some((id, edge)) = self.edges_from(here).next() {
            if let Some(depth) = depths.insert(here, stem.len()) {
                let cycle = stem.split_off(depth);
                if is_fair_cycle(self.topology, here, &cycle) {
                    return Run { stem, cycle };
                }
                return self.finish_fairly(stem);
            }
            stem.push(id);
            here = edge.target;
        }
        Run::finite(stem)
    }

    /// Extends `stem` to the nearest end or fair cycle.
    fn finish_fairly(&self, mut stem: Vec<EdgeId>) -> Run {
        let can_finish = |node| self.topology.is_end(node) || self.prospects.is_on_fair_cycle(node);
        let here = self.end_of(&stem);
        if !can_finish(here) {
            let path = self
                .topology
                .find_path((here, ()), |(), edge| if can_finish(edge.target) { Hop::Arrive } else { Hop::Follow(()) });
            stem.extend(path.expect("a live node reaches an end or a fair cycle"));
        }
        Run { cycle: self.closing_cycle(self.end_of(&stem)), stem }
    }

    /// A fair lasso that prints for ever, for each component that has one, nearest first.
    pub fn printing_lassos(&self) -> impl Iterator<Item = Run> {
        let Self { topology, prospects, .. } = *self;
        let mut done = FxHashSet::default();
        let fair = topology.node_ids().filter(|&node| prospects.is_on_fair_cycle(node));
        fair.filter(move |&node| done.insert(prospects.component(node))).filter_map(move |home| {
            let opening = topology.find_path((home, ()), |(), edge| {
                if !prospects.stays_with(home, edge) {
                    Hop::Skip
                } else if self.is_silent(edge) {
                    Hop::Follow(())
                } else {
                    Hop::Arrive
                }
            })?;
            let cycle = prospects.cycle(topology, home, opening);
            Some(Run { stem: topology.path_to(home), cycle })
        })
    }
}
