//! Graphs that are made of others: a part of one, and two that share their initial state.

use std::hash::Hash;

use crate::graph::{Graph, Incomplete};
use crate::marks::Marks;
use crate::topology::{EdgeId, NodeId, ROOT, Status, StepKind, Topology, Vertex, narrow};

/// Numbers breadth first all that the root reaches among so many `nodes`. `node` gives each with its edges, and says
/// whether it offers the strong obligation.
pub(crate) fn reachable<Edges: Iterator<Item = (NodeId, u32)>>(
    nodes: usize,
    node: impl Fn(NodeId) -> (Vertex, Edges, bool),
) -> Topology {
    let (mut topology, mut numbers, mut queue) = (Topology::default(), Marks::new(nodes), vec![(ROOT, EdgeId(0))]);
    numbers.mark(ROOT, ROOT);
    while let Some(&(old, parent)) = queue.get(topology.nodes.len()) {
        let (vertex, edges, offers) = node(old);
        topology.offering.extend(offers.then_some(narrow(topology.nodes.len())));
        topology.nodes.push(Vertex { parent, ..vertex });
        topology.offsets.push(narrow(topology.edges.len()));
        for (target, step) in edges {
            if numbers.mark(target, narrow(queue.len())) {
                queue.push((target, EdgeId(narrow(topology.edges.len()))));
            }
            topology.edges.push((numbers.get(target).expect("it has just been marked"), step));
        }
    }
    topology.offsets.push(narrow(topology.edges.len()));
    topology
}

impl<Move: Clone + Eq + Hash, Label: Clone + Eq + Hash> Graph<Move, Label> {
    /// The runs whose labels all pass the test.
    pub fn restricted(&self, passes: impl Fn(&Label) -> bool) -> Self {
        let (whole, passes) = (&self.topology, Vec::from_iter(self.labels.iter().map(passes)));
        let is_kept = |&(_, step): &(NodeId, u32)| passes[whole.steps[step as usize].label as usize];
        let part = reachable(whole.nodes.len(), |node| {
            let (mut vertex, edges) = (*whole.node(node), whole.targets_and_steps(node));
            // A run that can go on only in other ways has not ended.
            if !edges.is_empty() && !edges.iter().any(is_kept) {
                vertex.status = Status::Open;
            }
            (vertex, edges.iter().copied().filter(is_kept), whole.offering.contains(&node))
        });
        let part = Topology { steps: whole.steps.clone(), carries: whole.carries.clone(), ..part };
        Graph::new(part, self.moves.clone(), self.labels.clone(), self.incomplete)
    }

    /// What its search had when it had so many edges. Unlike how far it got after that, this does not depend on the threads.
    pub fn left_after(self, edges: usize) -> Self {
        let whole = self.topology;
        let part = reachable(whole.nodes.len(), |node| {
            let (mut vertex, is_kept) = (*whole.node(node), whole.offsets[node as usize] < narrow(edges));
            if !is_kept && vertex.status == Status::Expanded {
                vertex.status = Status::Open;
            }
            let edges = if is_kept { whole.targets_and_steps(node) } else { &[] };
            (vertex, edges.iter().copied(), is_kept && whole.offering.contains(&node))
        });
        let part = Topology { steps: whole.steps, carries: whole.carries, ..part };
        Graph::new(part, self.moves, self.labels, Some(Incomplete::Left))
    }

    /// Adds the runs of a sample of the same system. Only the initial state is shared, so the two need not name their
    /// moves alike: see [`Graph::is_sampled`].
    pub fn graft(self, sample: &Self) -> Self {
        let Graph { mut topology, mut moves, mut labels, incomplete, prospects, .. } = self;
        drop(prospects);
        let (other, first_sampled) = (&sample.topology, topology.nodes.len());
        let (first_step, own_edges) = (narrow(topology.steps.len()), narrow(topology.edges.len()));
        for step in &other.steps {
            topology.steps.push(StepKind {
                choice: narrow(moves.insert_full(sample.moves[step.choice as usize].clone()).0),
                label: narrow(labels.insert_full(sample.labels[step.label as usize].clone()).0),
                carry: narrow(topology.carries.insert_full(other.carries[step.carry as usize].clone()).0),
                meets: step.meets,
            });
        }

        // The root's edges must stay together, so the sample's go in behind its own.
        let (gap, width) = (topology.offsets[1], other.offsets[1]);
        let node = |old: NodeId| if old == ROOT { ROOT } else { narrow(first_sampled) + old - 1 };
        let edge = |&(target, step): &(NodeId, u32)| (node(target), first_step + step);
        let (of_root, later) = other.edges.split_at(width as usize);
        topology.edges.splice(gap as usize..gap as usize, of_root.iter().map(edge));
        topology.edges.extend(later.iter().map(edge));
        topology.offsets[1..].iter_mut().for_each(|offset| *offset += width);
        topology.offsets.extend(other.offsets[2..].iter().map(|offset| own_edges + offset));
        topology.nodes.iter_mut().filter(|it| it.parent.0 >= gap).for_each(|it| it.parent.0 += width);
        topology.nodes.extend(other.nodes[1..].iter().map(|&vertex| {
            let parent = vertex.parent.0 + if vertex.parent.0 < width { gap } else { own_edges };
            Vertex { parent: EdgeId(parent), ..vertex }
        }));
        topology.offering.extend(other.offering.iter().map(|&old| node(old)));
        Graph { first_sampled, ..Graph::new(topology, moves, labels, incomplete.or(Some(Incomplete::Interrupted))) }
    }
}
