//! The searches with real queues and a bound on what is pending. All counterexamples come from these.

use std::sync::atomic::AtomicBool;

use loopcheck_event_loop::Engine;
use loopcheck_event_loop::proof::{Pair, Properties, Property};
use loopcheck_search::{Monitor, Run};

use super::subject::{Machine, Repertoire, Subject};
use super::systems::{Bounded, BoundedGraph, Fairness, Label};
use super::trace::Trace;
use super::{Browser, Judgement, OUT_OF_STATES, Prover, USUAL_BOUND, Verdict, in_parallel};

/// With exact clocks and nesting levels, the states of a search for an engine's departure need have no end.
const STATES_FOR_A_DEPARTURE: usize = 20_000;

/// What one whole graph says.
#[derive(Clone)]
pub(super) struct Findings {
    pub theorems: Vec<Judgement>,
    pub checks: Vec<Judgement>,
    /// As in [`Effect::fired`](super::subject::Effect::fired), if the graph is complete.
    pub fired: Option<u64>,
}

impl<M: Machine> Prover<M> {
    /// One graph serves all: on a sound machine the monitors' accounts mostly follow from its state.
    pub(super) fn within_the_bound(&self, engine: Option<Engine>, left_out: &[Property]) -> Findings {
        let watched = M::THEOREMS.iter().chain(M::CHECKS).copied().filter(|it| !left_out.contains(it)).collect();
        let mut system = Bounded { engine, ..self.system(watched, Fairness::QueuesAndTurns) };
        let graph = system.explore(self.max_states, None);
        let [theorems, checks] =
            [M::THEOREMS, M::CHECKS].map(|all| all.iter().map(|&it| judge(&system, &graph, it)).collect());
        Findings { theorems, checks, fired: graph.is_complete().then_some(system.fired) }
    }

    pub(super) fn refute(&self, property: Property) -> Judgement {
        let mut system = match property {
            // A lasso needs a whole graph. One pending item is enough for it, and keeps that graph small.
            Property::NoStarvation => Bounded { bound: 1, ..self.system(Properties::NONE, Fairness::Jobs) },
            _ => self.system(property.into(), Fairness::None),
        };
        let graph = system.explore(self.max_states, Some(property));
        judge(&system, &graph, property)
    }

    /// A run in which an engine breaks a theorem, if a short search finds one.
    pub(super) fn departure(&self, property: Property, engine: Engine) -> Option<Judgement> {
        let fairness = if property.is_progress() { Fairness::QueuesAndTurns } else { Fairness::None };
        let (engine, repertoire) = (Some(engine), Repertoire::Timers);
        let mut system =
            Bounded { engine, repertoire, bound: M::ITEMS_TO_DEPART, ..self.system(property.into(), fairness) };
        let graph = system.explore(self.max_states.min(STATES_FOR_A_DEPARTURE), Some(property));
        Some(judge(&system, &graph, property)).filter(Judgement::fails)
    }

    fn system(&self, watched: Properties, fairness: Fairness) -> Bounded<M> {
        Bounded::new(self.bound, self.mutant, watched, fairness)
    }
}

impl Prover<Browser> {
    /// The checks of two loops on one time. Each must pass under the text and under an engine. Engines differ only in the
    /// clamp, which no timer reaches here.
    pub(super) fn check_two_loops(&self) -> [Judgement; 2] {
        let checks = [Property::OfferedTurns, Property::SharedTime];
        let engines = [None].into_iter().chain(self.engines().first().copied().map(Some));
        let each = in_parallel(engines, |engine| {
            let mut system = Bounded {
                engine,
                ..Bounded::<Pair>::new(USUAL_BOUND, self.mutant, checks.into_iter().collect(), Fairness::None)
            };
            // Deadlines that are left behind pile up without end.
            let graph = system.explore(self.max_states, Some(Property::SharedTime));
            checks.map(|property| judge(&system, &graph, property))
        });
        [0, 1].map(|index| {
            let all = || each.iter().map(|checks| &checks[index]);
            let worst = all().find(|check| !check.holds()).unwrap_or(&each[0][index]);
            Judgement { states: all().map(|check| check.states).sum(), ..worst.clone() }
        })
    }
}

fn judge<S: Subject>(system: &Bounded<S>, graph: &BoundedGraph<S>, property: Property) -> Judgement {
    let verdict = match property {
        Property::NoStarvation => starvation(system, graph),
        _ if !system.watched.contains(property) => Verdict::Unknown("the bounded search has not watched it"),
        _ if property.is_progress() => progress(system, graph, property),
        _ => safety(system, graph, property),
    };
    Judgement::new(property, verdict, scope::<S>(system.bound, property), graph.states())
}

fn scope<S: Subject>(bound: usize, property: Property) -> String {
    let runs = if property.is_progress() { "fair runs" } else { "runs" };
    let items = if bound == 1 { "item" } else { "items" };
    let delays = S::DELAYS.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
    format!("{runs} of any length, up to {bound} pending {items}, delays of {delays} ms")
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
