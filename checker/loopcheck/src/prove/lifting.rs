//! The searches that lift theorems from a bound to queues of any length, and the check that they rest on.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::sync::Arc;

use loopcheck_event_loop::Engine;
use loopcheck_event_loop::proof::{AbstractSystem, Evidence, Properties, Property, Setup, check_simulation};
use loopcheck_search::{Limits, Node, Step, System, explore};

use super::subject::Machine;
use super::trace::Trace;
use super::{Judgement, OUT_OF_STATES, Prover, Verdict, in_parallel};

/// Far more than any sound machine has.
const MAX_ABSTRACT_STATES: usize = 500_000;

/// One search of an abstract system.
struct Search {
    group: usize,
    theorems: Properties,
    engines: Vec<Option<Engine>>,
    broken: Properties,
    is_complete: bool,
    states: usize,
    evidence: Evidence,
}

pub(super) struct Lifting {
    /// Within a group, the last that applies to a theorem and an engine counts.
    searches: Vec<Search>,
    /// Whether abstract queues simulate real ones.
    pub check: Judgement,
}

impl Lifting {
    pub fn of<M: Machine>(prover: &Prover<M>, theorems: &[Property]) -> Self {
        let is_needed = |&group: &usize| M::GROUPS[group].iter().any(|theorem| theorems.contains(theorem));
        let groups = in_parallel((0..M::GROUPS.len()).filter(is_needed), |group| searches_of(prover, group));
        let searches: Vec<_> = groups.into_iter().flatten().collect();
        let shapes: BTreeSet<_> = searches.iter().flat_map(|search| &search.evidence.shapes).copied().collect();
        let escape = searches.iter().find_map(|search| search.evidence.escape);
        let (verdict, states) = match check_simulation(&shapes, prover.queue_mutant) {
            Ok(states) => (escape.map_or(Verdict::Holds, Verdict::Unknown), states),
            Err(mismatch) => (Verdict::Fails(Trace::without_steps(mismatch)), 0),
        };
        let scope = format!("real queues of any length, in all {} cases that the proofs meet", shapes.len());
        Self { searches, check: Judgement::new(Property::AbstractQueues, verdict, scope, states) }
    }

    /// The duties that every group's search has met.
    pub fn fired(&self) -> u64 {
        let whole = self.searches.iter().filter(|search| search.is_complete);
        whole.fold(u64::MAX, |fired, search| fired & search.evidence.fired)
    }

    /// What the abstract systems say of a theorem under the text or an engine, and from how many states. A
    /// counterexample there might not be real, so they never make it fail. `None` if they say nothing.
    pub fn verdict(&self, property: Property, engine: Option<Engine>) -> Option<(Verdict, usize)> {
        let applies = |it: &&Search| it.theorems.contains(property) && it.engines.contains(&engine);
        let groups = self.searches.chunk_by(|one, other| one.group == other.group);
        let searches: Vec<_> = groups.filter_map(|group| group.iter().rfind(applies)).collect();
        let verdict = if searches.iter().any(|search| search.broken.contains(property)) {
            Verdict::Unknown("the abstract machine breaks it, but no run within the bound was found that does")
        } else if searches.iter().all(|search| search.is_complete) {
            Verdict::Holds
        } else {
            OUT_OF_STATES
        };
        (self.check.holds() && !searches.is_empty()).then(|| (verdict, searches.iter().map(|it| it.states).sum()))
    }
}

/// One search lets each step follow the text or any engine. Only what that breaks is searched again: under the text with
/// each engine, and under the text alone if all of those break it.
fn searches_of<M: Machine>(prover: &Prover<M>, group: usize) -> Vec<Search> {
    let breaks =
        |engine, theorem: &Property| M::AT_RISK.contains(theorem) && prover.departure(*theorem, engine).is_some();
    let is_open = |&engine: &Engine| !M::GROUPS[group].iter().all(|theorem| breaks(engine, theorem));
    let engines: &[_] = &Vec::from_iter(prover.engines().iter().copied().filter(is_open));
    let with_text = |engines: &[Engine]| [None].into_iter().chain(engines.iter().copied().map(Some)).collect();
    let mut searches = vec![search(prover, group, M::GROUPS[group].iter().copied().collect(), with_text(engines))];
    let broken = searches[0].broken;
    for &theorem in M::GROUPS[group].iter().filter(|&&theorem| broken.contains(theorem) && !engines.is_empty()) {
        let again = |engines| search(prover, group, theorem.into(), with_text(engines));
        let mut each = in_parallel(engines.chunks(1), again);
        each.sort_by_key(|search| !search.broken.contains(theorem));
        let alone = each.iter().all(|search| search.broken.contains(theorem)).then(|| again(&[]));
        searches.extend(each.into_iter().chain(alone));
    }
    searches
}

fn search<M: Machine>(prover: &Prover<M>, group: usize, theorems: Properties, engines: Vec<Option<Engine>>) -> Search {
    let setup = Setup { theorems, engines: engines.clone(), mutant: prover.mutant, queue_mutant: prover.queue_mutant };
    let mut system = Abstract(M::abstract_system(group, setup));
    let mut limits = Limits { max_states: prover.max_states.min(MAX_ABSTRACT_STATES), ..Limits::default() };
    limits.stop_at = Some(Arc::new(move |broken: &Properties| *broken == theorems));
    let Ok(graph) = explore(&mut system, node(0), &limits);
    let broken = graph.first_uses().fold(Properties::NONE, |all, (broken, _)| all | *broken);
    let (is_complete, states, evidence) = (graph.is_complete(), graph.states(), system.0.evidence());
    Search { group, theorems, engines, broken, is_complete, states, evidence }
}

struct Abstract(Box<dyn AbstractSystem>);

/// Its number is its fingerprint, so none can collide.
fn node(state: u32) -> Node<u32> {
    Node { state, fingerprint: state.into(), pending: Vec::new(), kind: 0, is_abandoned: false }
}

impl System for Abstract {
    type State = u32;
    type Move = ();
    type Label = Properties;
    type Error = Infallible;

    fn successors(&mut self, &state: &u32) -> Result<Vec<Step<Self>>, Infallible> {
        let step = |(label, next)| Step { choice: (), label, served: None, target: node(next) };
        Ok(self.0.successors(state).into_iter().map(step).collect())
    }
}
