//! Fair cycles: those that put off no obligation for ever.
//!
//! The obligations are weak (Manna and Pnueli's *justice*), so a strongly connected component is
//! judged as a whole. Take any one of its nodes. If each obligation there can be discharged inside
//! the component, a tour that discharges them all and returns is fair: whatever arises on the way
//! is gone by the end of the next round. If one cannot, it is carried to every other node and
//! never discharged, so no cycle in the component is fair.
//!
//! An obligation that can be discharged stays so wherever it is carried. Carry maps are injective,
//! so repeating a round trip either discharges it or brings it back to its first position.
//!
//! The one strong obligation (*compassion*) asks more of a component that offers it: an edge that meets
//! it. If there is none, only cycles that avoid the offering nodes can be fair.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::topology::{Edge, EdgeId, Hop, NodeId, Topology, components, narrow};

/// Whether the component of `node`, whose edges are those `inside`, discharges its weak obligations.
fn is_just(topology: &Topology, node: NodeId, inside: impl Fn(Edge) -> bool) -> bool {
    if !topology.edges_from(node).any(|(_, edge)| inside(edge)) {
        return false;
    }
    // Each place is marked with the search that reached it. All earlier searches succeeded, so
    // meeting one is success too, and no place is visited twice.
    let mut reached_by = FxHashMap::default();
    (0..topology.node(node).obligations).all(|search| {
        let mut stack = vec![(node, search)];
        while let Some((node, position)) = stack.pop() {
            match reached_by.insert((node, position), search) {
                Some(earlier) if earlier == search => continue,
                Some(_) => return true,
                None => {}
            }
            for (_, edge) in topology.edges_from(node).filter(|&(_, edge)| inside(edge)) {
                match topology.carry(edge, position) {
                    Some(position) => stack.push((edge.target, position)),
                    None => return true,
                }
            }
        }
        false
    })
}

/// The fair components of the subgraph made of `nodes` and the `allowed` edges between them.
pub(crate) fn fair_components(
    topology: &Topology,
    nodes: &[NodeId],
    allowed: impl Fn(Edge) -> bool,
) -> Vec<Vec<NodeId>> {
    let local: FxHashMap<NodeId, u32> = nodes.iter().copied().zip(0..).collect();
    let edges = nodes.iter().enumerate().flat_map(|(source, &node)| {
        let (local, allowed) = (&local, &allowed);
        let edges = topology.edges_from(node).filter(move |&(_, edge)| allowed(edge));
        edges.filter_map(move |(_, edge)| Some((narrow(source), *local.get(&edge.target)?)))
    });
    components(nodes.len(), edges)
        .map(|members| members.into_iter().map(|member| nodes[member as usize]).collect::<Vec<_>>())
        .flat_map(|members| {
            let set: FxHashSet<NodeId> = members.iter().copied().collect();
            fair_parts(topology, &members, &|edge| allowed(edge) && set.contains(&edge.target))
        })
        .collect()
}

/// The fair components within one strongly connected component, whose edges are those `inside`.
pub(crate) fn fair_parts(topology: &Topology, members: &[NodeId], inside: &dyn Fn(Edge) -> bool) -> Vec<Vec<NodeId>> {
    if !is_just(topology, members[0], inside) {
        return Vec::new();
    }
    let meets =
        |&node: &NodeId| topology.edges_from(node).any(|(id, edge)| inside(edge) && topology.meeting.contains(&id));
    let quiet: Vec<NodeId> = members.iter().copied().filter(|node| !topology.offering.contains(node)).collect();
    if quiet.len() == members.len() || members.iter().any(meets) {
        vec![members.to_vec()]
    } else {
        fair_components(topology, &quiet, inside)
    }
}

fn is_compassionate(topology: &Topology, cycle: &[EdgeId]) -> bool {
    cycle.iter().any(|id| topology.meeting.contains(id))
        || !cycle.iter().any(|&id| topology.offering.contains(&topology.edge(id).target))
}

/// A fair cycle from `home` that begins with the path `cycle`, which may be empty. The edges
/// `inside` must be those of a fair component that holds both.
pub(crate) fn fair_cycle(
    topology: &Topology,
    home: NodeId,
    mut cycle: Vec<EdgeId>,
    inside: impl Fn(Edge) -> bool,
) -> Vec<EdgeId> {
    let mut here = home;
    let mut owed: Vec<u32> = (0..topology.node(home).obligations).collect();
    let mut walked = 0;
    loop {
        for &id in &cycle[walked..] {
            let edge = topology.edge(id);
            owed = owed.iter().filter_map(|&position| topology.carry(edge, position)).collect();
            here = edge.target;
        }
        walked = cycle.len();
        if owed.is_empty() && here == home && !cycle.is_empty() {
            if is_compassionate(topology, &cycle) {
                return cycle;
            }
            let leg = topology.find_path_by_id((here, ()), |(), id| match inside(topology.edge(id)) {
                true if topology.meeting.contains(&id) => Hop::Arrive,
                true => Hop::Follow(()),
                false => Hop::Skip,
            });
            cycle.extend(leg.expect("a fair component that offers the strong obligation meets it"));
            continue;
        }
        // Each leg discharges one obligation or, once none is left, leads home.
        let leg = topology.find_path((here, owed.first().copied()), |position, edge| {
            match position.map(|position| topology.carry(edge, position)) {
                _ if !inside(edge) => Hop::Skip,
                Some(None) => Hop::Arrive,
                Some(carried) => Hop::Follow(carried),
                None if edge.target == home => Hop::Arrive,
                None => Hop::Follow(None),
            }
        });
        cycle.extend(leg.expect("a fair component is connected and discharges everything"));
    }
}

/// Whether going round `cycle` from `home` again and again is fair.
pub(crate) fn is_fair_cycle(topology: &Topology, home: NodeId, cycle: &[EdgeId]) -> bool {
    let round = |position| cycle.iter().try_fold(position, |position, &id| topology.carry(topology.edge(id), position));
    let rounds: Vec<Option<u32>> = (0..topology.node(home).obligations).map(round).collect();
    // What outlasts as many rounds as there are positions has repeated one, and stays for ever.
    is_compassionate(topology, cycle)
        && (0..narrow(rounds.len()))
            .all(|start| (0..rounds.len()).try_fold(start, |at, _| rounds[at as usize]).is_none())
}
