//! Breadth-first exploration. Only the frontier holds whole states.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::graph::{Graph, Incomplete};
use crate::prospects::Prospects;
use crate::system::{Node, Step, System};
use crate::topology::{DISCHARGED, Edge, EdgeId, Interner, NodeId, Status, Topology, Vertex, narrow};

type LabelTest<Label> = Box<dyn Fn(&Label) -> bool>;

/// When to stop early. The default is never.
pub struct Limits<Label> {
    /// The most states to store. The initial one is always stored.
    pub max_states: usize,
    /// Read before each state is expanded.
    pub interrupt: Arc<AtomicBool>,
    /// Stops the search once it has stored an edge with such a label.
    pub stop_at: Option<LabelTest<Label>>,
}

impl<Label> Default for Limits<Label> {
    fn default() -> Self {
        Self { max_states: usize::MAX, interrupt: Arc::default(), stop_at: None }
    }
}

/// Visits every state that `initial` can reach, or as many as `limits` allow.
///
/// # Panics
///
/// If two states with one fingerprint differ in their number of obligations.
pub fn explore<S: System>(
    system: &mut S,
    initial: Node<S::State>,
    limits: &Limits<S::Label>,
) -> Result<Graph<S::Move, S::Label>, S::Error> {
    explore_while(system, initial, limits, |_, _| true)
}

/// The same, where `goes_on` is given the depth and the number of states whenever all up to a depth are expanded.
pub fn explore_while<S: System>(
    system: &mut S,
    initial: Node<S::State>,
    limits: &Limits<S::Label>,
    mut goes_on: impl FnMut(usize, usize) -> bool,
) -> Result<Graph<S::Move, S::Label>, S::Error> {
    let mut search = Search::<S> {
        limits,
        topology: Topology::default(),
        moves: Interner::default(),
        labels: Interner::default(),
        first_uses: Vec::new(),
        seen: FxHashMap::default(),
        frontier: VecDeque::new(),
    };
    search.store(initial, None);

    let (mut stopped, mut depth, mut next_level) = (None, 0, 1);
    while stopped.is_none()
        && let Some((id, node)) = search.frontier.pop_front()
    {
        let is_deeper = id as usize >= next_level;
        if is_deeper {
            (depth, next_level) = (depth + 1, search.topology.nodes.len());
        }
        stopped = if limits.interrupt.load(Ordering::Relaxed) || is_deeper && !goes_on(depth, next_level) {
            Some(Incomplete::Interrupted)
        } else {
            let steps = system.successors(&node.state)?;
            search.expand(system, id, &node, steps).err()
        };
    }
    Ok(search.finish(stopped))
}

/// A fingerprint in halves, to spare the table a `u128`'s padding, and whether the state was
/// abandoned, which must not go unnoticed because an expanded state looks the same.
type Key = (u64, u64, bool);

fn key<State>(node: &Node<State>) -> Key {
    (node.fingerprint as u64, (node.fingerprint >> 64) as u64, node.is_abandoned)
}

struct Search<'a, S: System> {
    limits: &'a Limits<S::Label>,
    topology: Topology,
    moves: Interner<S::Move>,
    labels: Interner<S::Label>,
    first_uses: Vec<EdgeId>,
    seen: FxHashMap<Key, NodeId>,
    frontier: VecDeque<(NodeId, Node<S::State>)>,
}

impl<S: System> Search<'_, S> {
    /// Stores the steps out of `source`, which stays open if a limit cuts them short.
    fn expand(
        &mut self,
        system: &S,
        source: NodeId,
        node: &Node<S::State>,
        steps: Vec<Step<S>>,
    ) -> Result<(), Incomplete> {
        // Abandoned nodes never reach the frontier, and get their empty ranges here.
        self.topology.offsets.resize(source as usize + 1, narrow(self.topology.edges.len()));

        self.topology.offering.extend(system.offers(&node.state).then_some(source));
        for step in steps {
            let id = EdgeId(narrow(self.topology.edges.len()));
            let meets = system.meets(&node.state, &step);
            let carry = carry_map(&node.pending, step.served, &step.target.pending);
            let target = self.find_or_store(step.target, id)?;
            self.topology.meeting.extend(meets.then_some(id));
            let (label, is_new_label) = self.labels.insert_full(step.label);
            self.topology.edges.push(Edge {
                target,
                choice: narrow(self.moves.insert_full(step.choice).0),
                label: narrow(label),
                carry: narrow(self.topology.carries.insert_full(carry).0),
            });
            if is_new_label {
                self.first_uses.push(id);
                if self.limits.stop_at.as_ref().is_some_and(|stops| stops(&self.labels[label])) {
                    return Err(Incomplete::StoppedAtLabel);
                }
            }
        }
        self.topology.nodes[source as usize].status = Status::Expanded;
        Ok(())
    }

    fn find_or_store(&mut self, node: Node<S::State>, via: EdgeId) -> Result<NodeId, Incomplete> {
        if let Some(&id) = self.seen.get(&key(&node)) {
            assert!(
                node.is_abandoned || self.topology.node(id).obligations as usize == node.pending.len(),
                "states with equal fingerprints must have corresponding obligations"
            );
            Ok(id)
        } else if self.topology.nodes.len() >= self.limits.max_states {
            Err(Incomplete::MaxStates)
        } else {
            Ok(self.store(node, Some(via)))
        }
    }

    fn store(&mut self, node: Node<S::State>, parent: Option<EdgeId>) -> NodeId {
        debug_assert!(
            node.pending.iter().collect::<FxHashSet<_>>().len() == node.pending.len(),
            "the obligations of a state must have distinct ids"
        );
        let id = narrow(self.topology.nodes.len());
        self.seen.insert(key(&node), id);
        self.topology.nodes.push(Vertex {
            parent,
            obligations: narrow(node.pending.len()),
            kind: node.kind,
            status: if node.is_abandoned { Status::Abandoned } else { Status::Open },
        });
        if !node.is_abandoned {
            self.frontier.push_back((id, node));
        }
        id
    }

    fn finish(self, stopped: Option<Incomplete>) -> Graph<S::Move, S::Label> {
        let Self { mut topology, moves, labels, first_uses, seen, frontier, .. } = self;
        // The search may have stopped for lack of memory, and the analysis needs some.
        drop((seen, frontier));
        topology.offsets.resize(topology.nodes.len() + 1, narrow(topology.edges.len()));

        let gave_up = topology.nodes.iter().any(|node| node.status == Status::Abandoned);
        let incomplete = stopped.or(gave_up.then_some(Incomplete::Abandoned));
        let prospects = Prospects::of(&topology);
        Graph { topology, prospects, moves, labels, first_uses, incomplete }
    }
}

/// Where each obligation in `before` stands in `after`. Positions mean the same on every visit to
/// a state, which ids do not.
fn carry_map(before: &[u64], served: Option<u64>, after: &[u64]) -> Box<[u32]> {
    // Steps mostly keep the order, so looking on from the last match makes this linear.
    let mut next = 0;
    let carry = |&id: &u64| {
        if served == Some(id) {
            return DISCHARGED;
        }
        let found = (next..after.len()).chain(0..next).find(|&position| after[position] == id);
        found.map_or(DISCHARGED, |position| {
            next = position + 1;
            narrow(position)
        })
    };
    before.iter().map(carry).collect()
}
