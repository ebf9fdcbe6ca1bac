//! The steps that hunts have taken, as a graph. Runs that meet in a state share what follows, and so it has more runs
//! than were taken.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::scheduled::{Picks, Scheduled};
use crate::explore::carry_map;
use crate::graph::{Graph, Incomplete};
use crate::limits::Limits;
use crate::splice::reachable;
use crate::system::Node;
use crate::topology::{EdgeId, NodeId, ROOT, Status, Topology, Vertex, narrow};
use crate::vocabulary::Vocabulary;

pub trait Hunt<S: Scheduled> {
    /// Does a little more, and says whether there is any left to do. After an error it can be asked again.
    fn advance(&mut self, system: &mut S, sample: &mut Sample<S>) -> Result<bool, S::Error>;
}

/// A state that a hunt has come to.
pub struct Visit<State> {
    pub(super) id: NodeId,
    pub(super) node: Node<State>,
    pub(super) actors: Vec<u64>,
}

type Visited<S> = Arc<Visit<<S as crate::System>::State>>;

struct Known {
    vertex: Vertex,
    offers: bool,
    edges: Vec<(NodeId, u32)>,
}

pub struct Sample<S: Scheduled> {
    pub(super) initial: Visited<S>,
    ids: FxHashMap<(u128, bool), NodeId>,
    nodes: Vec<Known>,
    words: Vocabulary<S::Move, S::Label>,
    steps: usize,
    is_stopped: bool,
}

impl<S: Scheduled> Sample<S> {
    /// Of the limits, it heeds only the label to stop at.
    pub fn new(system: &S, initial: Node<S::State>, limits: &Limits<S::Label>) -> Self {
        let initial = Arc::new(Visit { id: ROOT, actors: system.actors(&initial.state), node: initial });
        let (ids, nodes, words) = (FxHashMap::default(), Vec::new(), Vocabulary::new(limits.stop_at.clone()));
        let mut sample = Sample { initial: Arc::clone(&initial), ids, nodes, words, steps: 0, is_stopped: false };
        sample.id(system, &initial.node, &initial.actors);
        sample
    }

    fn id(&mut self, system: &S, node: &Node<S::State>, actors: &[u64]) -> NodeId {
        *self.ids.entry((node.fingerprint, node.is_abandoned)).or_insert_with(|| {
            let status = match actors {
                _ if node.is_abandoned => Status::Abandoned,
                [] => Status::Expanded,
                _ => Status::Open,
            };
            let vertex = Vertex { parent: EdgeId(0), obligations: narrow(node.pending.len()), kind: node.kind, status };
            self.nodes.push(Known { vertex, offers: system.offers(&node.state), edges: Vec::new() });
            narrow(self.nodes.len() - 1)
        })
    }

    pub(super) fn take(
        &mut self,
        system: &mut S,
        from: &Visit<S::State>,
        (actor, picks): (u64, &[u8]),
    ) -> Result<(Visited<S>, Picks), S::Error> {
        let (step, picks) = system.step(&from.node.state, actor, picks)?;
        let meets = system.meets(&from.node.state, &step);
        let carry = carry_map(&from.node.pending, step.served, &step.target.pending);
        let name = self.words.name(step.choice, step.label, carry, meets);
        let actors = if step.target.is_abandoned { Vec::new() } else { system.actors(&step.target.state) };
        let id = self.id(system, &step.target, &actors);

        let edges = &mut self.nodes[from.id as usize].edges;
        if !edges.contains(&(id, name.index)) {
            edges.push((id, name.index));
        }
        self.steps += 1;
        self.is_stopped |= name.stops;
        Ok((Arc::new(Visit { id, node: step.target, actors }), picks))
    }

    /// How many have been taken, each time counted.
    pub fn steps(&self) -> usize {
        self.steps
    }

    /// It has what was looked for, although no one label says so.
    pub fn stop(&mut self) {
        self.is_stopped = true;
    }

    /// Whether it has a label to stop at, or was stopped.
    pub fn is_stopped(&self) -> bool {
        self.is_stopped
    }

    pub fn labels(&self) -> impl Iterator<Item = &S::Label> {
        self.words.labels.iter()
    }

    pub fn graph(&self) -> Graph<S::Move, S::Label> {
        let topology = reachable(self.nodes.len(), |node| {
            let Known { vertex, offers, edges } = &self.nodes[node as usize];
            (*vertex, edges.iter().copied(), *offers)
        });
        let Vocabulary { moves, labels, carries, steps, .. } = &self.words;
        let topology = Topology { steps: steps.iter().copied().collect(), carries: carries.clone(), ..topology };
        let why = if self.is_stopped { Incomplete::StoppedAtLabel } else { Incomplete::Interrupted };
        Graph { first_sampled: 0, ..Graph::new(topology, moves.clone(), labels.clone(), Some(why)) }
    }
}
