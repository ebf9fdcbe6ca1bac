//! Searches of the product of a graph and an automaton that watches its labels (Vardi and Wolper, *An
//! Automata-Theoretic Approach to Automatic Program Verification*, 1986).

use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::fairness::{fair_components, fair_cycle};
use crate::graph::{Graph, Run};
use crate::marks::Marks;
use crate::topology::{Edge, EdgeId, NodeId, ROOT, narrow};

/// A deterministic automaton over labels.
///
/// It must be monotone, never returning to a state that it has left, so that it is constant on
/// every cycle of the product.
#[derive(Clone, Copy)]
pub struct Monitor<F> {
    start: u32,
    step: F,
}

impl<F> Monitor<F> {
    /// `step` gives the state after a label, or `None` to rule the edge out. A search calls it at
    /// most once for each state and distinct label.
    pub fn new<Label>(start: u32, step: F) -> Self
    where
        F: FnMut(u32, &Label) -> Option<u32>,
    {
        Self { start, step }
    }
}

/// A search was stopped before it had an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interrupted;

impl<Move, Label> Graph<Move, Label> {
    /// A shortest run, which need not be whole or fair, that takes `monitor` to a `goal` state.
    pub fn shortest_prefix(
        &self,
        monitor: Monitor<impl FnMut(u32, &Label) -> Option<u32>>,
        goal: impl Fn(u32) -> bool,
        interrupt: &AtomicBool,
    ) -> Result<Option<Run>, Interrupted> {
        Product::new(self, monitor, interrupt).search(|_, _, state| Ok(goal(state).then(Vec::new)))
    }

    /// A whole fair run, to an end or round a fair cycle, that leaves `monitor` for ever in a state
    /// that `goal` accepts together with the run's kind. No such run has a shorter stem.
    pub fn fair_run(
        &self,
        monitor: Monitor<impl FnMut(u32, &Label) -> Option<u32>>,
        goal: impl Fn(u32, u8) -> bool,
        interrupt: &AtomicBool,
    ) -> Result<Option<Run>, Interrupted> {
        Product::new(self, monitor, interrupt).search(|product, node, state| {
            let accepted = || goal(state, self.topology.node(node).kind);
            if self.topology.is_end(node) && accepted() {
                Ok(Some(Vec::new()))
            } else if self.prospects.is_on_fair_cycle(node) && accepted() {
                product.steady_cycle(node, state)
            } else {
                Ok(None)
            }
        })
    }
}

/// A node, and the monitor's state there.
type Pair = (NodeId, u32);

struct Product<'a, Move, Label, F> {
    graph: &'a Graph<Move, Label>,
    monitor: Monitor<F>,
    interrupt: &'a AtomicBool,
    /// The monitor's answers so far, by state and label.
    steps: FxHashMap<(u32, u32), Option<u32>>,
    /// The pairs whose cycles have been judged, each with its fair component if it has one. A
    /// component goes by one of its nodes.
    judged: FxHashMap<Pair, Option<NodeId>>,
}

impl<'a, Move, Label, F: FnMut(u32, &Label) -> Option<u32>> Product<'a, Move, Label, F> {
    fn new(graph: &'a Graph<Move, Label>, monitor: Monitor<F>, interrupt: &'a AtomicBool) -> Self {
        Self { graph, monitor, interrupt, steps: FxHashMap::default(), judged: FxHashMap::default() }
    }

    fn poll(&self) -> Result<(), Interrupted> {
        if self.interrupt.load(Ordering::Relaxed) { Err(Interrupted) } else { Ok(()) }
    }

    fn step(&mut self, state: u32, edge: Edge) -> Option<u32> {
        let ask = || (self.monitor.step)(state, &self.graph.labels[edge.label as usize]);
        *self.steps.entry((state, edge.label)).or_insert_with(ask)
    }

    /// Goes breadth first to the nearest pair at which `finish` gives the run's cycle.
    fn search(
        mut self,
        finish: impl Fn(&mut Self, NodeId, u32) -> Result<Option<Vec<EdgeId>>, Interrupted>,
    ) -> Result<Option<Run>, Interrupted> {
        // Each pair with the place of the one before it, and the edge between. This is the queue too.
        let mut pairs: Vec<(Pair, u32, EdgeId)> = vec![((ROOT, self.monitor.start), 0, EdgeId(0))];
        let nodes = self.graph.states();
        let unmarked = || Marks::new(nodes);
        let mut seen = FxHashMap::from_iter([(self.monitor.start, unmarked())]);
        seen.values_mut().for_each(|marks| _ = marks.mark(ROOT, 0));

        let mut index = 0;
        while let Some(&((node, state), ..)) = pairs.get(index) {
            self.poll()?;
            if let Some(cycle) = finish(&mut self, node, state)? {
                let back = std::iter::successors(Some(index), |&at| Some(pairs[at].1 as usize));
                let mut stem: Vec<EdgeId> = back.take_while(|&at| at > 0).map(|at| pairs[at].2).collect();
                stem.reverse();
                return Ok(Some(Run { stem, cycle }));
            }
            for (id, edge) in self.graph.topology.edges_from(node) {
                if let Some(next) = self.step(state, edge)
                    && seen.entry(next).or_insert_with(unmarked).mark(edge.target, 0)
                {
                    pairs.push(((edge.target, next), narrow(index), id));
                }
            }
            index += 1;
        }
        Ok(None)
    }

    /// A fair cycle from `home` on which the monitor stays in `state`.
    fn steady_cycle(&mut self, home: NodeId, state: u32) -> Result<Option<Vec<EdgeId>>, Interrupted> {
        if !self.judged.contains_key(&(home, state)) {
            self.judge_from(home, state)?;
        }
        Ok(self.judged[&(home, state)].map(|component| {
            fair_cycle(&self.graph.topology, home, Vec::new(), |edge| {
                self.keeps(state, edge) && self.judged.get(&(edge.target, state)) == Some(&Some(component))
            })
        }))
    }

    /// Judges all that `start` reaches inside its component while the monitor stays in `state`.
    /// What was judged before cannot reach `start`, so it shares no cycle with the rest.
    fn judge_from(&mut self, start: NodeId, state: u32) -> Result<(), Interrupted> {
        let Graph { topology, prospects, .. } = self.graph;
        let mut region = vec![start];
        let mut seen = FxHashSet::from_iter([start]);
        let mut index = 0;
        while let Some(&node) = region.get(index) {
            self.poll()?;
            for (_, edge) in topology.edges_from(node) {
                if prospects.stays_with(start, edge)
                    && self.step(state, edge) == Some(state)
                    && !self.judged.contains_key(&(edge.target, state))
                    && seen.insert(edge.target)
                {
                    region.push(edge.target);
                }
            }
            index += 1;
        }

        let fair = fair_components(topology, &region, |edge| self.keeps(state, edge));
        self.judged.extend(region.iter().map(|&node| ((node, state), None)));
        for members in fair {
            self.judged.extend(members.iter().map(|&node| ((node, state), Some(members[0]))));
        }
        Ok(())
    }

    /// Whether `edge` is known to leave the monitor in `state`.
    fn keeps(&self, state: u32, edge: Edge) -> bool {
        self.steps.get(&(state, edge.label)) == Some(&Some(state))
    }
}
