//! What a guaranteed claim rests on: how many schedules the search saw, and the rules that order its lines.

use std::sync::atomic::AtomicBool;

use loopcheck_search::Monitor;
use petgraph::algo::toposort;
use petgraph::graph::DiGraph;

use super::chain::{HappensBefore, MOST_TURNS, Print};
use super::reasons::Link;
use super::trial::{Sandbox, Transition, steps};
use crate::explore::{Explored, Observed};
use crate::judge::Sight;
use crate::limits::Instant;
use crate::load::{Program, Property};

/// The graph of a program whose order a few rules explain is small.
const MOST_STATES: usize = 2000;
const MOST_LINES: usize = 9;
const MOST_ACTS: usize = 300;
const WORK: u64 = 20_000;

/// How many whole runs the graph has, if it has them all and they are few enough to count.
pub fn schedules(explored: &Explored) -> Option<u128> {
    let graph = &explored.graph;
    let has_all = explored.is_whole() && explored.exact.is_none() && !explored.is_cached() && explored.bound.is_none();
    if graph.states() > MOST_STATES || !has_all || graph.has_cycle() {
        return None;
    }
    let dag = DiGraph::<(), ()>::from_edges(graph.edges().map(|(from, _, to)| (from as u32, to as u32)));
    let mut runs = vec![0u128; graph.states()];
    for node in toposort(&dag, None).ok()?.into_iter().rev() {
        let mut onwards = dag.neighbors(node).map(|next| runs[next.index()]);
        runs[node.index()] = onwards.try_fold(0, u128::checked_add)?.max(1);
    }
    runs.first().copied()
}

/// A shortest run that prints the lines which a claim puts in order.
pub struct Ordered {
    steps: Vec<Transition>,
    prints: Vec<Print>,
}

impl Ordered {
    pub fn of(property: &Property, explored: &mut Explored) -> Option<Self> {
        let labels: Vec<_> = match property {
            Property::AlwaysBefore(first, second) => vec![first, second],
            Property::Output(labels) if (2..=MOST_LINES).contains(&labels.len()) => labels.iter().collect(),
            _ => return None,
        };
        if explored.graph.states() > MOST_STATES || explored.exact.is_some() {
            return None;
        }
        let sight = Sight::of(property, explored);
        let is_next = |matched: usize, line: &str| {
            sight.sees(line) && labels.get(matched).is_some_and(|label| label.matches(line) == Some(true))
        };
        let monitor = Monitor::new(0, |matched, observed: &Observed| {
            let lines = observed.lines.iter().map(|&line| &explored.system.lines[line as usize]);
            Some(lines.fold(matched, |matched, line| matched + u32::from(is_next(matched as usize, line))))
        });
        let is_goal = |matched| matched as usize == labels.len();
        let run = explored.graph.shortest_prefix(monitor, is_goal, &AtomicBool::new(false)).ok()??;
        let steps = steps(explored, &run).filter(|steps| steps.len() <= MOST_TURNS)?;

        let mut prints = Vec::new();
        for (turn, step) in steps.iter().enumerate() {
            for (place, line) in step.taken.transcript.lines.iter().enumerate() {
                prints.extend(is_next(prints.len(), &line.text).then_some((turn, place)));
            }
        }
        (prints.len() == labels.len()).then_some(Ordered { steps, prints })
    }

    /// The chain, and the schedule that it is about.
    pub fn chain(&self, explored: &mut Explored, deadline: Instant, program: &Program) -> Option<(Vec<Link>, String)> {
        let mut sandbox = Sandbox::new(explored, MOST_TURNS, WORK, deadline);
        let recordings = self.steps.iter().map(|step| sandbox.record_whole(step, MOST_ACTS));
        let chain = HappensBefore::new(&self.steps, recordings.collect(), program).chain(&self.prints)?;
        Some((chain, sandbox.schedule(&self.steps, None)))
    }
}
