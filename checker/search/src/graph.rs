//! The result of a search, and the runs through it.

use crate::prospects::Prospects;
use crate::topology::{EdgeId, Interner, Status, Topology};

/// The states and transitions that a search has seen.
pub struct Graph<Move, Label> {
    pub(crate) topology: Topology,
    pub(crate) prospects: Prospects,
    pub(crate) moves: Interner<Move>,
    pub(crate) labels: Interner<Label>,
    /// For each label, the first edge that was found with it.
    pub(crate) first_uses: Vec<EdgeId>,
    pub(crate) incomplete: Option<Incomplete>,
    /// The nodes from this one on are those of a [sample](Graph::graft).
    pub(crate) first_sampled: usize,
}

/// Why a graph may lack some runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Incomplete {
    MaxStates,
    Interrupted,
    StoppedAtLabel,
    /// No limit was reached, but the caller has [seen enough](Graph::left_after).
    Left,
    /// No limit was reached, but the system gave up on a state.
    Abandoned,
}

/// A path from the initial state: `stem` once, and then `cycle`, if there is one, for ever.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Run {
    pub stem: Vec<EdgeId>,
    pub cycle: Vec<EdgeId>,
}

impl Run {
    pub(crate) fn finite(stem: Vec<EdgeId>) -> Self {
        Self { stem, cycle: Vec::new() }
    }

    /// The stem, and one round of the cycle.
    pub fn edges(&self) -> impl Iterator<Item = EdgeId> {
        self.stem.iter().chain(&self.cycle).copied()
    }
}

impl<Move, Label> Graph<Move, Label> {
    pub(crate) fn new(
        mut topology: Topology,
        moves: Interner<Move>,
        labels: Interner<Label>,
        incomplete: Option<Incomplete>,
    ) -> Self {
        let (mut is_used, mut first_uses) = (vec![false; labels.len()], Vec::new());
        topology.meeting.clear();
        for (id, &(_, step)) in (0..).map(EdgeId).zip(&topology.edges) {
            let step = topology.steps[step as usize];
            if !std::mem::replace(&mut is_used[step.label as usize], true) {
                first_uses.push(id);
            }
            if step.meets {
                topology.meeting.insert(id);
            }
        }
        let (prospects, first_sampled) = (Prospects::of(&topology), topology.nodes.len());
        Graph { topology, prospects, moves, labels, first_uses, incomplete, first_sampled }
    }

    pub fn states(&self) -> usize {
        self.topology.nodes.len()
    }

    pub fn transitions(&self) -> usize {
        self.topology.edges.len()
    }

    /// How many steps from the initial state every run has been followed.
    pub fn depth(&self) -> usize {
        let open = self.topology.node_ids().find(|&node| self.topology.node(node).status == Status::Open);
        self.topology.path_to(open.unwrap_or(self.topology.node_ids().end - 1)).len()
    }

    /// Whether some run comes back to a state, fairly or not.
    pub fn has_cycle(&self) -> bool {
        self.prospects.has_cycle
    }

    /// The same, less the cycles of states that have no obligations, and so can put off nothing.
    pub fn has_busy_cycle(&self) -> bool {
        let topology = &self.topology;
        let busy = |node| topology.targets(node).filter(move |_| topology.node(node).obligations > 0);
        self.has_cycle() && crate::topology::bottom_up(topology.nodes.len(), busy).is_none()
    }

    pub fn has_choice(&self) -> bool {
        self.topology.node_ids().any(|node| self.topology.edges_from(node).nth(1).is_some())
    }

    /// Whether every reachable state was expanded.
    pub fn is_complete(&self) -> bool {
        self.incomplete.is_none()
    }

    /// Takes the caller's word that the runs which it lacks show nothing new.
    pub fn vouched_for(self) -> Self {
        Graph { incomplete: None, ..self }
    }

    pub fn why_incomplete(&self) -> Option<Incomplete> {
        self.incomplete
    }

    /// Whether a hunt found this run. If so, it need not be a shortest one.
    pub fn is_sampled(&self, run: &Run) -> bool {
        run.edges().next().is_some_and(|first| self.topology.edge(first).target as usize >= self.first_sampled)
    }

    pub fn choice(&self, edge: EdgeId) -> &Move {
        &self.moves[self.topology.edge(edge).choice as usize]
    }

    pub fn label(&self, edge: EdgeId) -> &Label {
        &self.labels[self.topology.edge(edge).label as usize]
    }

    /// Whether all of this state's transitions are in the graph.
    pub fn is_expanded(&self, state: usize) -> bool {
        self.topology.nodes[state].status == Status::Expanded
    }

    /// Whether a fair run can come back to this state for ever.
    pub fn is_on_fair_cycle(&self, state: usize) -> bool {
        self.prospects.is_on_fair_cycle(crate::topology::narrow(state))
    }

    /// Every transition with the numbers of its source and target. The initial state is 0.
    pub fn edges(&self) -> impl Iterator<Item = (usize, EdgeId, usize)> {
        self.topology.node_ids().flat_map(|source| {
            let edges = self.topology.edges_from(source);
            edges.map(move |(id, edge)| (source as usize, id, edge.target as usize))
        })
    }

    /// Each distinct label with the nearest edge that has it, nearest first. Pass the edge to
    /// [`Self::run_ending_with`] for a shortest run that shows the label.
    pub fn first_uses(&self) -> impl Iterator<Item = (&Label, EdgeId)> {
        self.first_uses.iter().map(|&edge| (self.label(edge), edge))
    }

    /// A shortest run whose last edge is `edge`.
    pub fn run_ending_with(&self, edge: EdgeId) -> Run {
        let mut stem = self.topology.path_to(self.topology.source(edge));
        stem.push(edge);
        Run::finite(stem)
    }

    /// A shortest run to the state that was found last.
    pub fn run_to_last(&self) -> Run {
        Run::finite(self.topology.path_to(self.topology.node_ids().end - 1))
    }

    /// A shortest run to a state that the system gave up on.
    pub fn run_to_abandoned(&self) -> Option<Run> {
        let topology = &self.topology;
        let mut nodes = topology.node_ids();
        let node = nodes.find(|&node| topology.node(node).status == Status::Abandoned)?;
        Some(Run::finite(topology.path_to(node)))
    }

    /// A shortest run to a state from which no end and no fair cycle can be reached, however much
    /// more were explored. Time stands still there: the run is part of no fair run, so a statement
    /// about all fair runs says nothing about it.
    pub fn standstill(&self) -> Option<Run> {
        self.prospects.standstill.map(|node| Run::finite(self.topology.path_to(node)))
    }
}
