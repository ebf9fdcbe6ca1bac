//! `loopcheck prove`: the theorems of the event loop itself, for all programs.
//!
//! The machine, its monitors and the most general program are in [`loopcheck_event_loop::proof`], and Node's in
//! [`loopcheck_event_loop::node::proof`]. This module only searches.
//!
//! A theorem holds if a complete search of a system that has every real run finds nothing; it fails if a
//! counterexample replays on the real machine; anything else is unknown.

mod browser;
mod node;
mod report;
mod subject;
mod systems;
#[cfg(test)]
mod tests;
mod trace;

use std::sync::atomic::AtomicBool;
use std::thread;

use loopcheck_event_loop::node::proof::Watched as Node;
use loopcheck_event_loop::proof::{AbstractState, Properties, Property, Watched as Browser};
use loopcheck_host::Platform;
use loopcheck_search::{Monitor, Run};

use subject::Subject;
use systems::{AbstractGraph, Bounded, BoundedGraph, Fairness, Label};
use trace::Trace;

/// Enough for the largest bound.
const MAX_STATES: usize = 16_000_000;
const ANY_LENGTH: &str = "runs of any length, queues of any length, any delays";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub platform: Platform,
    /// How many items may be pending at once, for the theorems that need a bound. Each machine has a default.
    pub bound: Option<usize>,
    /// The name of a deliberately broken machine to explore instead.
    pub mutant: Option<String>,
}

/// The verdict on each theorem, and on each belief that is none.
#[derive(Debug)]
pub struct Proofs {
    bound: usize,
    /// Its name, and what it changes.
    mutant: Option<(&'static str, &'static str)>,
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
    Ok(match options.platform {
        Platform::Browser => Prover::<Browser>::new(options)?.prove_with_abstraction(),
        Platform::Node => Prover::<Node>::new(options)?.prove_all(),
    })
}

struct Prover<S: Subject> {
    bound: usize,
    mutant: Option<S::Mutant>,
    max_states: usize,
}

impl Prover<Browser> {
    fn prove_with_abstraction(&self) -> Proofs {
        thread::scope(|scope| {
            let abstraction = scope.spawn(|| systems::explore_abstraction(self.mutant, self.max_states));
            let bounded = self.prove_all();
            let abstraction = abstraction.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            let theorems = bounded.theorems.into_iter().map(|judgement| lift_bound(judgement, &abstraction)).collect();
            Proofs { theorems, ..bounded }
        })
    }
}

impl<S: Subject> Prover<S> {
    fn new(options: &Options) -> Result<Self, String> {
        let [least, usual, most] = S::BOUNDS;
        let bound = options.bound.unwrap_or(usual);
        if !(least..=most).contains(&bound) {
            return Err(format!(
                "the bound must be from {least} to {most}, not {bound}: \
                 fewer items cannot be out of order, and more have too many states"
            ));
        }
        let names: Vec<_> = S::MUTANTS.iter().map(|&mutant| S::describe(mutant).0).collect();
        let mutant = options.mutant.as_deref().map(|name| match names.iter().position(|known| *known == name) {
            Some(index) => Ok(S::MUTANTS[index]),
            None => Err(format!("there is no mutant `{name}`; the mutants are {}", names.join(", "))),
        });
        Ok(Prover { bound, mutant: mutant.transpose()?, max_states: MAX_STATES })
    }

    fn prove_all(&self) -> Proofs {
        let non_theorems = S::NON_THEOREMS.iter().map(|&property| self.refute(property)).collect();
        Proofs {
            bound: self.bound,
            mutant: self.mutant.map(S::describe),
            theorems: self.bounded_theorems(),
            non_theorems,
        }
    }

    /// One graph serves all: on a sound machine the monitors' accounts mostly follow from its state.
    fn bounded_theorems(&self) -> Vec<Judgement> {
        let mut system = self.system(S::THEOREMS.iter().copied().collect(), Fairness::QueuesAndTurns);
        let graph = system.explore(self.max_states, None);
        let judge = |&property: &Property| {
            let judge = if property.is_progress() { progress } else { safety };
            let (verdict, scope) = (judge(&system, &graph, property), bounded_scope::<S>(system.bound, property));
            Judgement { property, verdict, scope, states: graph.states() }
        };
        S::THEOREMS.iter().map(judge).collect()
    }

    fn refute(&self, property: Property) -> Judgement {
        let (mut system, graph, verdict);
        if property == Property::NoStarvation {
            // A lasso needs a whole graph. One pending item is enough for it, and keeps that graph small.
            system = Bounded { bound: 1, ..self.system(Properties::NONE, Fairness::Jobs) };
            graph = system.explore(self.max_states, None);
            verdict = starvation(&system, &graph);
        } else {
            system = self.system(property.into(), Fairness::None);
            graph = system.explore(self.max_states, Some(property));
            verdict = safety(&system, &graph, property);
        }
        Judgement { property, verdict, scope: bounded_scope::<S>(system.bound, property), states: graph.states() }
    }

    fn system(&self, watched: Properties, fairness: Fairness) -> Bounded<S> {
        Bounded { bound: self.bound, mutant: self.mutant, watched, fairness }
    }
}

/// What a theorem of the HTML machine is proved for, with the default options.
pub fn default_scope(property: Property) -> String {
    if AbstractState::THEOREMS.contains(&property) {
        ANY_LENGTH.into()
    } else {
        bounded_scope::<Browser>(Browser::BOUNDS[1], property)
    }
}

fn bounded_scope<S: Subject>(bound: usize, property: Property) -> String {
    let runs = if property.is_progress() { "fair runs" } else { "runs" };
    let items = if bound == 1 { "item" } else { "items" };
    let delays = S::DELAYS.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
    format!("{runs} of any length, up to {bound} pending {items}, delays of {delays} ms")
}

/// Takes a theorem from the bound to queues of any length, if it is one that abstract states can express. A
/// counterexample among abstract states might not be real, so only the bounded search can make a theorem fail.
fn lift_bound(bounded: Judgement, abstraction: &AbstractGraph) -> Judgement {
    let property = bounded.property;
    if !AbstractState::THEOREMS.contains(&property) || matches!(bounded.verdict, Verdict::Fails(_)) {
        return bounded;
    }
    let verdict = if abstraction.first_uses().any(|(broken, _)| broken.contains(property)) {
        Verdict::Unknown("the abstract machine breaks it, but no run within the bound was found that does")
    } else if abstraction.is_complete() {
        Verdict::Holds
    } else {
        OUT_OF_STATES
    };
    let scope = ANY_LENGTH.to_owned();
    Judgement { property, verdict, scope, states: abstraction.states() }
}

/// No step breaks the property.
fn safety<S: Subject>(system: &Bounded<S>, graph: &BoundedGraph<S>, property: Property) -> Verdict {
    match graph.first_uses().find(|(label, _)| label.breaks(property)) {
        Some((_, edge)) => replay(system, graph, &graph.run_ending_with(edge), property),
        None if graph.is_complete() => Verdict::Holds,
        None => OUT_OF_STATES,
    }
}

/// If some task waits for ever, so does one that is at last the oldest of its source. So look for a fair run that at
/// some point suspects a source, whose oldest task then never leaves.
fn progress<S: Subject>(system: &Bounded<S>, graph: &BoundedGraph<S>, property: Property) -> Verdict {
    const NO_SUSPECT: u32 = u32::BITS;
    let monitor = Monitor::new(NO_SUSPECT, |suspect, label: &Label| match *label {
        Label::Suspect(queue) => (suspect == NO_SUSPECT).then_some(queue),
        Label::Step { oldest_left, .. } => (oldest_left.unbounded_shr(suspect) & 1 == 0).then_some(suspect),
    });
    match graph.fair_run(monitor, |suspect, _| suspect != NO_SUSPECT, &AtomicBool::new(false)) {
        Ok(Some(run)) => replay(system, graph, &run, property),
        Ok(None) if graph.standstill().is_some() => {
            Verdict::Unknown("some run has no fair continuation, so the theorem would say nothing of it")
        }
        Ok(None) if graph.is_complete() => Verdict::Holds,
        _ => OUT_OF_STATES,
    }
}

/// Looks for a run that runs microtasks for ever, and never ends a checkpoint.
fn starvation<S: Subject>(system: &Bounded<S>, graph: &BoundedGraph<S>) -> Verdict {
    let ends_checkpoint = |label: &Label| matches!(label, Label::Step { ends_jobs: true, .. });
    let monitor = Monitor::new(0, |state, label: &Label| (!ends_checkpoint(label)).then_some(state));
    match graph.fair_run(monitor, |_, _| true, &AtomicBool::new(false)) {
        Ok(Some(run)) if !run.cycle.is_empty() => replay(system, graph, &run, Property::NoStarvation),
        _ => Verdict::Unknown("no endless first checkpoint was found"),
    }
}

fn replay<S: Subject>(system: &Bounded<S>, graph: &BoundedGraph<S>, run: &Run, property: Property) -> Verdict {
    let moves = |edges: &[_]| edges.iter().filter_map(|&edge| *graph.choice(edge)).collect::<Vec<S::Move>>();
    let suspect = run.stem.iter().find_map(|&edge| match graph.label(edge) {
        Label::Suspect(queue) => Some(*queue),
        Label::Step { .. } => None,
    });
    match Trace::replay(system.start(), property, &moves(&run.stem), &moves(&run.cycle), suspect) {
        Some(trace) => Verdict::Fails(trace),
        None => Verdict::Unknown("the counterexample that was found does not replay on the real machine"),
    }
}
