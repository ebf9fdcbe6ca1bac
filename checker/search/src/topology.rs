//! The bare shape of an explored graph, in which moves and labels are only numbers.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::hash::Hash;

use indexmap::IndexSet;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// Nodes are numbered in breadth-first order: first those of the exhaustive search, and then those of a sample.
pub(crate) type NodeId = u32;

pub(crate) const ROOT: NodeId = 0;

/// In a carry map, the place of an obligation that the edge discharges.
pub(crate) const DISCHARGED: u32 = u32::MAX;

pub(crate) type Interner<T> = IndexSet<T, FxBuildHasher>;

/// One transition of a [`Graph`](crate::Graph).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EdgeId(pub(crate) u32);

#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub target: NodeId,
    pub choice: u32,
    pub label: u32,
    pub carry: u32,
}

/// An edge, less its ends.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct StepKind {
    pub choice: u32,
    pub label: u32,
    pub carry: u32,
    pub meets: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    /// Some of its edges may be missing.
    Open,
    Abandoned,
    Expanded,
}

#[derive(Clone, Copy)]
pub(crate) struct Vertex {
    /// The last edge of a shortest path from the root, whose own means nothing.
    pub parent: EdgeId,
    pub obligations: u32,
    pub kind: u8,
    pub status: Status,
}

#[derive(Default)]
pub(crate) struct Topology {
    pub nodes: Vec<Vertex>,
    /// Each target and step, grouped by source, and within a source the most ordinary first.
    pub edges: Vec<(NodeId, u32)>,
    pub steps: Vec<StepKind>,
    /// Where each node's edges begin, and last where they all end.
    pub offsets: Vec<u32>,
    /// Maps from the positions of a source's obligations to their positions in the target.
    /// No two obligations share a position there.
    pub carries: Interner<Box<[u32]>>,
    /// The nodes that offer the strong obligation, and the edges that meet it.
    pub offering: FxHashSet<NodeId>,
    pub meeting: FxHashSet<EdgeId>,
}

impl Topology {
    #[inline]
    pub fn node(&self, node: NodeId) -> &Vertex {
        &self.nodes[node as usize]
    }

    pub fn node_ids(&self) -> std::ops::Range<NodeId> {
        0..narrow(self.nodes.len())
    }

    #[inline]
    pub fn edge(&self, id: EdgeId) -> Edge {
        let (target, step) = self.edges[id.0 as usize];
        let StepKind { choice, label, carry, .. } = self.steps[step as usize];
        Edge { target, choice, label, carry }
    }

    #[inline]
    pub fn targets_and_steps(&self, node: NodeId) -> &[(NodeId, u32)] {
        &self.edges[self.offsets[node as usize] as usize..self.offsets[node as usize + 1] as usize]
    }

    #[inline]
    pub fn targets(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        self.targets_and_steps(node).iter().map(|&(target, _)| target)
    }

    pub fn edges_from(&self, node: NodeId) -> impl DoubleEndedIterator<Item = (EdgeId, Edge)> {
        let ids = self.offsets[node as usize]..self.offsets[node as usize + 1];
        ids.map(|id| (EdgeId(id), self.edge(EdgeId(id))))
    }

    pub fn source(&self, id: EdgeId) -> NodeId {
        narrow(self.offsets.partition_point(|&offset| offset <= id.0) - 1)
    }

    /// Whether a run really stops here, as opposed to the search.
    #[inline]
    pub fn is_end(&self, node: NodeId) -> bool {
        self.targets(node).next().is_none() && self.node(node).status == Status::Expanded
    }

    /// Where an obligation of the source stands after `edge`, unless that discharges it.
    pub fn carry(&self, edge: Edge, position: u32) -> Option<u32> {
        let carried = self.carries[edge.carry as usize][position as usize];
        (carried != DISCHARGED).then_some(carried)
    }

    /// A shortest path from the root.
    pub fn path_to(&self, mut node: NodeId) -> Vec<EdgeId> {
        let mut path = Vec::new();
        while node != ROOT {
            let parent = self.node(node).parent;
            path.push(parent);
            node = self.source(parent);
        }
        path.reverse();
        path
    }

    /// A shortest non-empty path from `start`, steered by `hop`, which carries a mark along.
    pub fn find_path<Mark: Copy + Eq + Hash>(
        &self,
        start: (NodeId, Mark),
        hop: impl Fn(Mark, Edge) -> Hop<Mark>,
    ) -> Option<Vec<EdgeId>> {
        self.find_path_by_id(start, |mark, id| hop(mark, self.edge(id)))
    }

    pub fn find_path_by_id<Mark: Copy + Eq + Hash>(
        &self,
        start: (NodeId, Mark),
        hop: impl Fn(Mark, EdgeId) -> Hop<Mark>,
    ) -> Option<Vec<EdgeId>> {
        let mut parents = FxHashMap::from_iter([(start, None)]);
        let mut queue = VecDeque::from([start]);
        while let Some(mut here) = queue.pop_front() {
            for (id, edge) in self.edges_from(here.0) {
                match hop(here.1, id) {
                    Hop::Skip => {}
                    Hop::Follow(mark) => {
                        if let Entry::Vacant(entry) = parents.entry((edge.target, mark)) {
                            entry.insert(Some((here, id)));
                            queue.push_back((edge.target, mark));
                        }
                    }
                    Hop::Arrive => {
                        let mut path = vec![id];
                        while let Some((before, id)) = parents[&here] {
                            path.push(id);
                            here = before;
                        }
                        path.reverse();
                        return Some(path);
                    }
                }
            }
        }
        None
    }
}

/// What [`Topology::find_path`] does with an edge.
pub(crate) enum Hop<Mark> {
    Skip,
    Follow(Mark),
    Arrive,
}

/// The strongly connected components of a graph, each after all those that it can reach.
pub(crate) fn components(nodes: usize, edges: impl Iterator<Item = (u32, u32)>) -> impl Iterator<Item = Vec<u32>> {
    let mut graph = DiGraph::<(), ()>::with_capacity(nodes, 0);
    for _ in 0..nodes {
        graph.add_node(());
    }
    graph.extend_with_edges(edges);
    // Tarjan's algorithm would save a pass, but petgraph's recurses.
    let narrowed = |node: NodeIndex| narrow(node.index());
    kosaraju_scc(&graph).into_iter().map(move |members| members.into_iter().map(narrowed).collect())
}

/// All nodes, each after those that it can reach, unless there is a cycle. This is the postorder of a depth-first walk,
/// which reads each edge once and needs no copy of the graph, as petgraph's components do.
pub(crate) fn bottom_up<I: Iterator<Item = u32>>(nodes: usize, targets: impl Fn(u32) -> I) -> Option<Vec<u32>> {
    /// A byte, so that those of a large graph stay in the processor's cache.
    #[derive(Clone, Copy, PartialEq)]
    enum Mark {
        Unseen,
        OnPath,
        Done,
    }
    let ids = 0..narrow(nodes);
    if ids.clone().all(|node| targets(node).all(|target| target > node)) {
        return Some(ids.rev().collect());
    }
    let (mut marks, mut order, mut path) = (vec![Mark::Unseen; nodes], Vec::with_capacity(nodes), Vec::new());
    for root in ids {
        let mut next = (marks[root as usize] == Mark::Unseen).then_some(root);
        loop {
            if let Some(node) = next {
                if std::mem::replace(&mut marks[node as usize], Mark::OnPath) == Mark::OnPath {
                    return None;
                }
                path.push((node, targets(node)));
            }
            let Some((node, onwards)) = path.last_mut() else { break };
            next = onwards.find(|&target| marks[target as usize] != Mark::Done);
            if next.is_none() {
                marks[*node as usize] = Mark::Done;
                order.push(*node);
                path.pop();
            }
        }
    }
    Some(order)
}

/// Indices take 32 bits, which halves the graph. Memory runs out long before they do.
pub(crate) fn narrow(index: usize) -> u32 {
    u32::try_from(index).expect("an index fits in 32 bits")
}
