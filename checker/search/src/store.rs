//! The graph as it grows. It takes steps in breadth-first order, whichever thread found them.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use crate::batch::{Batch, Corner, Element, Found, Successors, Target};
use crate::graph::{Graph, Incomplete};
use crate::limits::{Extent, Next, Progress};
use crate::table::Table;
use crate::topology::{EdgeId, NodeId, Status, Topology, Vertex, narrow};
use crate::vocabulary::{StepId, Vocabulary};

/// So many lookups are warmed at once: enough to overlap, and few enough to stay in the first cache.
const WARMED: usize = 64;
/// The supervisor is asked at least once for so many edges.
const EDGES_BETWEEN_QUESTIONS: usize = 128;

pub(crate) struct Store {
    pub topology: Topology,
    table: Table,
    max_states: usize,
    batch_size: usize,
    depth: usize,
    /// The first node of the next depth.
    next_level: usize,
    /// How many edges there were when the supervisor was last asked.
    last_asked: usize,
    parallel_edges: usize,
    effort: u64,
    progress: Arc<Progress>,
}

impl Store {
    /// `initial` has one step, from nowhere to the initial state.
    pub fn new<P: Element>(
        mut initial: Successors<P>,
        max_states: usize,
        batch_size: usize,
        progress: Arc<Progress>,
    ) -> (Self, Vec<Batch<P>>) {
        let (topology, table) = Default::default();
        let mut store = Store {
            topology,
            table,
            max_states,
            batch_size,
            depth: 0,
            next_level: 1,
            last_asked: 0,
            parallel_edges: 0,
            effort: 0,
            progress,
        };
        let (found, mut batches) = (*initial.found[0].target().expect("it has no other side"), Vec::new());
        let slot = store.table.entry(found.fingerprint).expect_err("the table is empty");
        store.add_node(slot, found, EdgeId(0), &mut P::drain(&mut initial.elements), &mut batches);
        (store, batches)
    }

    /// Stores the steps, and adds their new targets to `batches`. A source stays open if a limit cuts its steps short.
    pub fn commit<P: Element>(
        &mut self,
        successors: &mut Successors<P>,
        batches: &mut Vec<Batch<P>>,
        mut close: impl FnMut((NodeId, Corner), &Topology) -> Option<(NodeId, StepId)>,
        ask: &mut impl FnMut(Extent) -> Next,
    ) -> Result<(), Incomplete> {
        let (mut elements, mut next) = (P::drain(&mut successors.elements), 0);
        for source in &successors.origins {
            // Abandoned nodes are never expanded, and get their empty ranges here.
            self.topology.offsets.resize(source.node as usize + 1, narrow(self.topology.edges.len()));
            self.topology.offering.extend(source.offers.then_some(source.node));
            let mut last_target = None;
            for index in std::mem::replace(&mut next, source.end)..source.end {
                if index % WARMED == 0 {
                    let targets = successors.found[index..].iter().take(WARMED).filter_map(Found::target);
                    self.table.warm(targets.map(|found| found.fingerprint));
                }
                let via = EdgeId(narrow(self.topology.edges.len()));
                let (target, step) = match successors.found[index] {
                    Found::Corner(corner) => {
                        close((source.node, corner), &self.topology).ok_or(Incomplete::Interrupted)?
                    }
                    Found::Target(found) => match self.table.entry(found.fingerprint) {
                        Ok(known) => {
                            P::hand_on(&mut elements, found.elements as usize, None);
                            (known, found.step)
                        }
                        Err(_) if self.topology.nodes.len() >= self.max_states => return Err(Incomplete::MaxStates),
                        Err(slot) => (self.add_node(slot, found, via, &mut elements, batches), found.step),
                    },
                };
                self.topology.edges.push((target, step.index));
                self.parallel_edges += usize::from(last_target.replace(target) == Some(target));
                if step.stops {
                    return Err(Incomplete::StoppedAtLabel);
                }
            }
            self.topology.nodes[source.node as usize].status = Status::Expanded;
            self.effort += source.effort;
            if self.extent_after(source.node).is_some_and(|extent| ask(extent) == Next::Stop) {
                return Err(Incomplete::Interrupted);
            }
        }
        self.progress.states.store(self.topology.nodes.len(), Ordering::Relaxed);
        Ok(())
    }

    /// `None` unless the supervisor is to be asked.
    fn extent_after(&mut self, done: NodeId) -> Option<Extent> {
        let (nodes, edges) = (&self.topology.nodes, self.topology.edges.len());
        let next = (done as usize + 1..nodes.len()).find(|&node| nodes[node].status == Status::Open)?;
        let is_new_depth = next >= self.next_level;
        if is_new_depth {
            (self.depth, self.next_level) = (self.depth + 1, nodes.len());
            self.progress.depth.store(self.depth, Ordering::Relaxed);
        }
        (is_new_depth || edges >= self.last_asked + EDGES_BETWEEN_QUESTIONS).then(|| {
            self.last_asked = edges;
            let (depth, states, parallel_edges, effort) = (self.depth, nodes.len(), self.parallel_edges, self.effort);
            Extent { depth, is_new_depth, states, frontier: states - next, edges, parallel_edges, effort }
        })
    }

    fn add_node<P: Element>(
        &mut self,
        slot: usize,
        Target { fingerprint, obligations, kind, is_abandoned, elements: count, .. }: Target,
        parent: EdgeId,
        elements: &mut P::Stream<'_>,
        batches: &mut Vec<Batch<P>>,
    ) -> NodeId {
        let node = narrow(self.topology.nodes.len());
        self.table.fill(slot, fingerprint, node);
        let status = if is_abandoned { Status::Abandoned } else { Status::Open };
        self.topology.nodes.push(Vertex { parent, obligations, kind, status });
        if is_abandoned {
            P::hand_on(elements, count as usize, None);
            return node;
        }
        let batch = match batches.last_mut() {
            Some(last) if last.nodes.len() < self.batch_size => last,
            full => {
                let like = full.map_or(0, |full| full.elements.len());
                batches.push_mut(Batch {
                    expanded: 0,
                    elements: Vec::with_capacity(like + like / 8),
                    nodes: Vec::with_capacity(self.batch_size),
                })
            }
        };
        P::hand_on(elements, count as usize, Some(&mut batch.elements));
        batch.nodes.push((node, narrow(batch.elements.len())));
        node
    }

    pub fn finish<Move, Label>(
        self,
        words: Vocabulary<Move, Label>,
        stopped: Option<Incomplete>,
    ) -> Graph<Move, Label> {
        let Store { mut topology, table, .. } = self;
        // The search may have stopped for lack of memory, and the analysis needs some.
        drop(table);
        topology.offsets.resize(topology.nodes.len() + 1, narrow(topology.edges.len()));
        (topology.steps, topology.carries) = (words.steps.into_iter().collect(), words.carries);
        let gave_up = topology.nodes.iter().any(|node| node.status == Status::Abandoned);
        Graph::new(topology, words.moves, words.labels, stopped.or(gave_up.then_some(Incomplete::Abandoned)))
    }
}
