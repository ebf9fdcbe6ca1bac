//! What can still become of a run at each node.

use crate::fairness::{fair_cycle, fair_parts};
use crate::topology::{Edge, EdgeId, NodeId, Status, Topology, bottom_up, components};

/// The best that can be reached from a node.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outlook {
    /// Only unfair cycles.
    Stuck,
    /// A node whose successors are not all known.
    Unknown,
    /// An end or a fair cycle.
    Live,
    /// The node is itself on a fair cycle.
    Fair,
}

pub(crate) struct Prospects {
    outlooks: Vec<Outlook>,
    /// The strongly connected component of each node, or the fair part of one that it is in.
    component: Vec<u32>,
    /// The nearest node that is stuck.
    pub standstill: Option<NodeId>,
    pub has_cycle: bool,
}

impl Prospects {
    pub fn of(topology: &Topology) -> Self {
        let nodes = topology.nodes.len();
        let edges = topology
            .node_ids()
            .flat_map(|source| topology.edges_from(source).map(move |(_, edge)| (source, edge.target)));
        let mut outlooks = vec![Outlook::Stuck; nodes];
        if let Some(order) = bottom_up(nodes, |node| topology.targets(node)) {
            order.into_iter().for_each(|node| outlooks[node as usize] = outlook_of(topology, &outlooks, node));
            return Self { outlooks, component: topology.node_ids().collect(), standstill: None, has_cycle: false };
        }
        let mut component = vec![u32::MAX; nodes];

        let (mut numbers, mut has_cycle) = (0.., false);
        for members in components(nodes, edges) {
            let number = numbers.next().unwrap_or_default();
            for &member in &members {
                component[member as usize] = number;
            }
            let inside = |edge: Edge| component[edge.target as usize] == number;
            has_cycle |= topology.edges_from(members[0]).any(|(_, edge)| inside(edge));
            let fair = fair_parts(topology, &members, &inside);
            let outlook = if !fair.is_empty() {
                Outlook::Live
            } else {
                let each = members.iter().map(|&member| outlook_of(topology, &outlooks, member));
                each.fold(Outlook::Stuck, Outlook::max)
            };
            for &member in &members {
                outlooks[member as usize] = outlook;
            }
            for (part, number) in fair.into_iter().zip(&mut numbers) {
                for member in part {
                    (outlooks[member as usize], component[member as usize]) = (Outlook::Fair, number);
                }
            }
        }
        let standstill = topology.node_ids().find(|&id| outlooks[id as usize] == Outlook::Stuck);
        Self { outlooks, component, standstill, has_cycle }
    }

    /// Whether some fair run passes through `node`.
    pub fn is_live(&self, node: NodeId) -> bool {
        self.outlooks[node as usize] >= Outlook::Live
    }

    pub fn is_on_fair_cycle(&self, node: NodeId) -> bool {
        self.outlooks[node as usize] == Outlook::Fair
    }

    pub fn component(&self, node: NodeId) -> u32 {
        self.component[node as usize]
    }

    /// Whether `edge` leads into the component of `node`.
    pub fn stays_with(&self, node: NodeId, edge: Edge) -> bool {
        self.component(edge.target) == self.component(node)
    }

    /// A fair cycle from `home`, which must be on one, that begins with `opening`.
    pub fn cycle(&self, topology: &Topology, home: NodeId, opening: Vec<EdgeId>) -> Vec<EdgeId> {
        fair_cycle(topology, home, opening, |edge| self.stays_with(home, edge))
    }
}

/// The outlook of a node on no fair cycle, from those of the components below its own.
fn outlook_of(topology: &Topology, outlooks: &[Outlook], node: NodeId) -> Outlook {
    let own = match topology.node(node).status {
        Status::Expanded if topology.is_end(node) => Outlook::Live,
        Status::Expanded => Outlook::Stuck,
        Status::Open | Status::Abandoned => Outlook::Unknown,
    };
    let below = topology.targets(node).map(|target| outlooks[target as usize]);
    below.fold(own, Outlook::max).min(Outlook::Live)
}
