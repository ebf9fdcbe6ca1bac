//! The graph as it grows. It takes steps in breadth-first order, whichever thread found them.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use crate::batch::{Batch, Corner, Element, Found, Successors, Target};
use crate::graph::{Graph, Incomplete};
use crate::limits::Progress;
use crate::prospects::Prospects;
use crate::table::Table;
use crate::topology::{EdgeId, NodeId, Status, Topology, Vertex, narrow};
use crate::vocabulary::{StepId, Vocabulary};

/// So many lookups are warmed at once: enough to overlap, and few enough to stay in the first cache.
const WARMED: usize = 64;

pub(crate) struct Store {
    pub topology: Topology,
    table: Table,
    max_states: usize,
    batch_size: usize,
    depth: usize,
    /// The first node of the next depth.
    next_level: usize,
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
        let mut store = Store { topology, table, max_states, batch_size, depth: 0, next_level: 1, progress };
        let (found, mut batches) = (*initial.found[0].target().expect("it has no other side"), Vec::new());
        let slot = store.table.entry(found.fingerprint).expect_err("the table is empty");
        store.add_node(slot, found, EdgeId(0), &mut P::drain(&mut initial.elements), &mut batches);
        (store, batches)
    }

    /// Stores the steps, and adds their new targets to `batches`. A source stays open if a limit cuts its steps short.
    /// `goes_on` is given the depth and the number of states whenever all up to a depth are expanded.
    pub fn commit<P: Element>(
        &mut self,
        successors: &mut Successors<P>,
        batches: &mut Vec<Batch<P>>,
        mut close: impl FnMut((NodeId, Corner), &Topology) -> Option<(NodeId, StepId)>,
        goes_on: &mut impl FnMut(usize, usize) -> bool,
    ) -> Result<(), Incomplete> {
        let (mut elements, mut next) = (P::drain(&mut successors.elements), 0);
        for source in &successors.origins {
            // Abandoned nodes are never expanded, and get their empty ranges here.
            self.topology.offsets.resize(source.node as usize + 1, narrow(self.topology.edges.len()));
            self.topology.offering.extend(source.offers.then_some(source.node));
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
                if step.stops {
                    return Err(Incomplete::StoppedAtLabel);
                }
            }
            self.topology.nodes[source.node as usize].status = Status::Expanded;
            self.finish_level(source.node, goes_on)?;
        }
        self.progress.states.store(self.topology.nodes.len(), Ordering::Relaxed);
        Ok(())
    }

    fn finish_level(&mut self, done: NodeId, goes_on: &mut impl FnMut(usize, usize) -> bool) -> Result<(), Incomplete> {
        let nodes = &self.topology.nodes;
        let next = (done as usize + 1..nodes.len()).find(|&node| nodes[node].status == Status::Open);
        if next.is_some_and(|next| next >= self.next_level) {
            (self.depth, self.next_level) = (self.depth + 1, nodes.len());
            self.progress.depth.store(self.depth, Ordering::Relaxed);
            if !goes_on(self.depth, self.next_level) {
                return Err(Incomplete::Interrupted);
            }
        }
        Ok(())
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

        let (mut is_used, mut first_uses) = (vec![false; words.labels.len()], Vec::new());
        for (id, &(_, step)) in (0..).map(EdgeId).zip(&topology.edges) {
            let step = topology.steps[step as usize];
            if !std::mem::replace(&mut is_used[step.label as usize], true) {
                first_uses.push(id);
            }
            if step.meets {
                topology.meeting.insert(id);
            }
        }
        let gave_up = topology.nodes.iter().any(|node| node.status == Status::Abandoned);
        let incomplete = stopped.or(gave_up.then_some(Incomplete::Abandoned));
        let prospects = Prospects::of(&topology);
        Graph { topology, prospects, moves: words.moves, labels: words.labels, first_uses, incomplete }
    }
}
