//! `loopcheck prove`: the theorems of the event loop itself, for all programs.
//!
//! The machine, its monitors and the most general program are in [`loopcheck_event_loop::proof`]. This module only
//! searches. A theorem holds if a complete search of a system that has every real run finds nothing; it fails if a
//! counterexample replays on the real machine; anything else is unknown.

mod report;
mod systems;
#[cfg(test)]
mod tests;
mod trace;

use std::ops::RangeInclusive;
use std::sync::atomic::AtomicBool;
use std::thread;

use loopcheck_event_loop::proof::{DELAYS, Move, Properties, Property, Sketch};
use loopcheck_event_loop::{Mutant, Source};
use loopcheck_search::{Monitor, Run};

use systems::{Bounded, BoundedGraph, Fairness, Label, SketchGraph};
use trace::Trace;

/// One item cannot be out of order, and above this no search would end within [`MAX_STATES`].
const BOUNDS: RangeInclusive<usize> = 2..=4;
const MAX_STATES: usize = 8_000_000;
const ANY_LENGTH: &str = "runs of any length, queues of any length, any delays";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// How many items may be pending at once, for the theorems that need a bound.
    pub bound: usize,
    /// The name of a deliberately broken machine to explore instead.
    pub mutant: Option<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self { bound: 3, mutant: None }
    }
}

/// The verdict on each theorem, and on each belief that is none.
#[derive(Debug)]
pub struct Proofs {
    bound: usize,
    mutant: Option<Mutant>,
    theorems: Vec<Judgement>,
    non_theorems: Vec<Judgement>,
}

#[derive(Debug)]
struct Judgement {
    property: Property,
    verdict: Verdict,
    /// Which runs were searched.
    scope: String,
    states: usize,
}

#[derive(Debug)]
enum Verdict {
    Holds,
    Fails(Trace),
    /// With the reason.
    Unknown(&'static str),
}

const OUT_OF_STATES: Verdict = Verdict::Unknown("the search reached its limit of states");

/// Explores the machine under the most general program.
///
/// # Errors
///
/// If the bound is out of range or there is no such mutant. The message is for the user.
pub fn prove(options: &Options) -> Result<Proofs, String> {
    let bound = options.bound;
    if !BOUNDS.contains(&bound) {
        let (least, most) = BOUNDS.into_inner();
        return Err(format!(
            "the bound must be from {least} to {most}, not {bound}: \
             fewer items cannot be out of order, and more have too many states"
        ));
    }
    let mutant = options.mutant.as_deref().map(|name| {
        Mutant::named(name).ok_or_else(|| {
            format!("there is no mutant `{name}`; the mutants are {}", Mutant::ALL.map(Mutant::name).join(", "))
        })
    });
    Ok(Prover { bound, mutant: mutant.transpose()?, max_states: MAX_STATES }.prove_all())
}

#[derive(Clone, Copy)]
struct Prover {
    bound: usize,
    mutant: Option<Mutant>,
    max_states: usize,
}

impl Prover {
    fn prove_all(self) -> Proofs {
        thread::scope(|scope| {
            let sketches = scope.spawn(move || systems::explore_sketches(self.mutant, self.max_states));
            let bounded = self.bounded_theorems();
            let non_theorems = Property::NON_THEOREMS.map(|property| self.refute(property)).into();
            let sketches = sketches.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            let theorems = bounded.into_iter().map(|judgement| lift_bound(judgement, &sketches)).collect();
            Proofs { bound: self.bound, mutant: self.mutant, theorems, non_theorems }
        })
    }

    /// One graph serves all: on a sound machine the monitors' accounts follow from its state, and add no states.
    fn bounded_theorems(self) -> Vec<Judgement> {
        let system = self.system(Property::THEOREMS.into_iter().collect(), Fairness::QueuesAndTurns);
        let graph = system.explore(self.max_states, None);
        let judge = |property| {
            let verdict = match property {
                Property::Progress => progress(system, &graph),
                _ => safety(system, &graph, property),
            };
            Judgement { property, verdict, scope: bounded_scope(system.bound, property), states: graph.states() }
        };
        Property::THEOREMS.map(judge).into()
    }

    fn refute(self, property: Property) -> Judgement {
        let (system, graph, verdict);
        if property == Property::NoStarvation {
            // A lasso needs a whole graph. One pending item is enough for it, and keeps that graph small.
            system = Bounded { bound: 1, ..self.system(Properties::NONE, Fairness::Microtasks) };
            graph = system.explore(self.max_states, None);
            verdict = starvation(system, &graph);
        } else {
            system = self.system(property.into(), Fairness::None);
            graph = system.explore(self.max_states, Some(property));
            verdict = safety(system, &graph, property);
        }
        Judgement { property, verdict, scope: bounded_scope(system.bound, property), states: graph.states() }
    }

    fn system(self, watched: Properties, fairness: Fairness) -> Bounded {
        Bounded { bound: self.bound, mutant: self.mutant, watched, fairness }
    }
}

/// What a theorem is proved for, with the default options.
pub fn default_scope(property: Property) -> String {
    if Sketch::THEOREMS.contains(&property) {
        ANY_LENGTH.into()
    } else {
        bounded_scope(Options::default().bound, property)
    }
}

fn bounded_scope(bound: usize, property: Property) -> String {
    let runs = if property == Property::Progress { "fair runs" } else { "runs" };
    let items = if bound == 1 { "item" } else { "items" };
    let delays = DELAYS.map(|delay| delay.to_string()).join(", ");
    format!("{runs} of any length, up to {bound} pending {items}, delays of {delays} ms")
}

/// Takes a theorem from the bound to queues of any length, if it is one that sketches can express. A counterexample
/// among sketches might not be real, so only the bounded search can make a theorem fail.
fn lift_bound(bounded: Judgement, sketches: &SketchGraph) -> Judgement {
    let property = bounded.property;
    if !Sketch::THEOREMS.contains(&property) || matches!(bounded.verdict, Verdict::Fails(_)) {
        return bounded;
    }
    let verdict = if sketches.first_uses().any(|(broken, _)| broken.contains(property)) {
        Verdict::Unknown("the abstract machine breaks it, but no run within the bound was found that does")
    } else if sketches.is_complete() {
        Verdict::Holds
    } else {
        OUT_OF_STATES
    };
    let scope = ANY_LENGTH.to_owned();
    Judgement { property, verdict, scope, states: sketches.states() }
}

/// No step breaks the property.
fn safety(system: Bounded, graph: &BoundedGraph, property: Property) -> Verdict {
    match graph.first_uses().find(|(label, _)| label.breaks(property)) {
        Some((_, edge)) => replay(system, graph, &graph.run_ending_with(edge), property),
        None if graph.is_complete() => Verdict::Holds,
        None => OUT_OF_STATES,
    }
}

/// If some task waits for ever, so does one that is at last the oldest of its source. So look for a fair run that at
/// some point suspects a source, whose oldest task then never leaves.
fn progress(system: Bounded, graph: &BoundedGraph) -> Verdict {
    const NO_SUSPECT: u32 = Source::ALL.len() as u32;
    let monitor = Monitor::new(NO_SUSPECT, |suspect, label: &Label| match *label {
        Label::Suspect(source) => (suspect == NO_SUSPECT).then_some(source.number()),
        Label::Step { seen, .. } => seen.oldest_left.is_none_or(|source| source.number() != suspect).then_some(suspect),
    });
    match graph.fair_run(monitor, |suspect, _| suspect != NO_SUSPECT, &AtomicBool::new(false)) {
        Ok(Some(run)) => replay(system, graph, &run, Property::Progress),
        Ok(None) if graph.standstill().is_some() => {
            Verdict::Unknown("some run has no fair continuation, so the theorem would say nothing of it")
        }
        Ok(None) if graph.is_complete() => Verdict::Holds,
        _ => OUT_OF_STATES,
    }
}

/// Looks for a run that runs microtasks for ever, and never ends a checkpoint.
fn starvation(system: Bounded, graph: &BoundedGraph) -> Verdict {
    let ends_checkpoint = |label: &Label| matches!(label, Label::Step { ends_checkpoint: true, .. });
    let monitor = Monitor::new(0, |state, label: &Label| (!ends_checkpoint(label)).then_some(state));
    match graph.fair_run(monitor, |_, _| true, &AtomicBool::new(false)) {
        Ok(Some(run)) if !run.cycle.is_empty() => replay(system, graph, &run, Property::NoStarvation),
        _ => Verdict::Unknown("no endless first checkpoint was found"),
    }
}

fn replay(system: Bounded, graph: &BoundedGraph, run: &Run, property: Property) -> Verdict {
    let moves = |edges: &[_]| edges.iter().filter_map(|&edge| *graph.choice(edge)).collect::<Vec<Move>>();
    let suspect = run.stem.iter().find_map(|&edge| match graph.label(edge) {
        Label::Suspect(source) => Some(*source),
        Label::Step { .. } => None,
    });
    match Trace::replay(system.start(), property, &moves(&run.stem), &moves(&run.cycle), suspect) {
        Some(trace) => Verdict::Fails(trace),
        None => Verdict::Unknown("the counterexample that was found does not replay with real timer nesting levels"),
    }
}
