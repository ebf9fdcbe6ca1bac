//! Decides which verdicts and outcomes of a report are explained, and shares one budget among them.

use std::time::Duration;

use loopcheck_host::Finding;
use loopcheck_search::Run;

use super::basis::Ordered;
use super::choice::Fault;
use super::needs::{self, Needs, WORK_FOR_NEEDS};
use super::reasons::{Basis, Decisive};
use super::test::Test;
use super::trial::{self, Sandbox, Transition, all_steps, steps};
use super::{inside, shrink};
use crate::explore::{Explored, MOST_EXPLAINED_TURNS, Settings};
use crate::judge::{Judgement, Verdict};
use crate::limits::Instant;
use crate::load::{Program, Property};
use crate::replay::ConcreteRun;

/// So many claims and findings get a decisive choice or a chain.
const MOST_EXPLAINED: usize = 12;
/// The turns that may be tried for one decisive choice, and the work of each.
const TURNS_FOR_A_CHOICE: usize = 1200;
const WORK_FOR_A_CHOICE: u64 = 1_000_000;
const TURNS_FOR_SHRINKING: usize = 4000;
/// So small a graph is asked for a passing run before any is tried.
const FEW_STATES: usize = 2000;
/// So many turns of listed outcomes are looked at.
const TURNS_FOR_NEEDS: usize = 30_000;
/// To rid outcomes of departures that they do not need, so many turns may be tried, and one more for so many edges.
const TURNS_FOR_PLAINER: usize = 100;
const EDGES_FOR_A_TURN: usize = 30;
const CACHED_EDGES_FOR_A_TURN: usize = 10_000;

/// What is left of one report's budget.
pub struct Explainer {
    outcomes_left: usize,
    verdicts_left: usize,
    turns_left: usize,
    time_left: Duration,
    /// For the listed outcomes, once one of them departs from the ordinary.
    needs: Option<(Needs, Sandbox)>,
}

fn printed(steps: &[Transition]) -> Option<Test> {
    let lines = steps.iter().flat_map(|step| &step.taken.transcript.lines);
    let ends = steps.last()?.ends()?;
    Some(Test::Prints(lines.map(|line| line.text.clone()).collect(), ends))
}

impl Explainer {
    pub fn new(&Settings { explained: outcomes, time_to_explain, .. }: &Settings) -> Self {
        Explainer {
            outcomes_left: outcomes.unwrap_or(0),
            verdicts_left: outcomes.map_or(0, |_| MOST_EXPLAINED),
            turns_left: TURNS_FOR_NEEDS,
            time_left: time_to_explain,
            needs: None,
        }
    }

    /// `work` gets its deadline.
    fn timed<T>(&mut self, work: impl FnOnce(&mut Self, Instant) -> Option<T>) -> Option<T> {
        let deadline = Instant::now() + Some(self.time_left).filter(|left| !left.is_zero())?;
        let result = work(self, deadline);
        self.time_left = deadline.saturating_duration_since(Instant::now());
        result
    }

    /// What the next listed outcome needs. `is_only` says that every fair run has it.
    pub fn needs(
        &mut self,
        explored: &mut Explored,
        run: &Run,
        is_only: bool,
        program: &Program,
    ) -> Option<Vec<String>> {
        self.outcomes_left = self.outcomes_left.checked_sub(1)?;
        if is_only {
            return Some(Vec::new());
        }
        self.turns_left = self.turns_left.checked_sub(run.edges().count().min(MOST_EXPLAINED_TURNS))?;
        self.timed(|this, deadline| {
            let mut steps = steps(explored, run)?;
            if needs::is_plain(&steps) {
                return needs::orders(&steps, program);
            }
            let edges = if explored.is_cached() { CACHED_EDGES_FOR_A_TURN } else { EDGES_FOR_A_TURN };
            let turns = TURNS_FOR_PLAINER + explored.graph.transitions() / edges;
            let (needs, sandbox) = this.needs.get_or_insert_with(|| {
                (Needs::default(), Sandbox::new(explored, turns.min(TURNS_FOR_A_CHOICE), WORK_FOR_NEEDS, deadline))
            });
            sandbox.deadline = deadline;
            if let Some(test) = printed(&steps).filter(|_| sandbox.turns_left > 0) {
                steps = needs::plainer(sandbox, steps, &test);
            }
            needs.of(&steps, sandbox, program)
        })
    }

    /// A plainer run than the graph's, if there may be one, and the decisive choice. `on_state` is the claim's observer.
    pub fn claim(
        &mut self,
        explored: &mut Explored,
        (property, judgement): (&Property, &Judgement),
        on_state: Option<(u32, bool)>,
        program: &Program,
    ) -> (Option<ConcreteRun>, Option<Decisive>) {
        let run = judgement.run.as_ref().filter(|_| judgement.verdict == Verdict::Fails && self.verdicts_left > 0);
        let test = run.and_then(|_| match (property, &judgement.other_run) {
            // To pass is to have the other outcome.
            (Property::Deterministic, other) => printed(&steps(explored, other.as_ref()?)?),
            _ => Test::of(property, explored),
        });
        let Some((run, test)) = run.zip(test) else { return (None, None) };
        let explained = self.fault(explored, (run, test), on_state, program);
        if property.has_given_up() { (None, None) } else { explained }
    }

    /// The same for a finding.
    pub fn finding(
        &mut self,
        explored: &mut Explored,
        (finding, run): (&Finding, &Run),
        program: &Program,
    ) -> (Option<ConcreteRun>, Option<Decisive>) {
        if !finding.is_proven || self.verdicts_left == 0 {
            return (None, None);
        }
        self.fault(explored, (run, Test::Avoids(finding.clone())), None, program)
    }

    fn fault(
        &mut self,
        explored: &mut Explored,
        (run, test): (&Run, Test),
        on_state: Option<(u32, bool)>,
        program: &Program,
    ) -> (Option<ConcreteRun>, Option<Decisive>) {
        let shrunk = self.timed(|_, deadline| {
            // A run that prints something else fails at its first odd line, and is shown to its end.
            let may_shrink = explored.may_shrink(run) && !matches!(test, Test::Prints(..));
            let steps = may_shrink.then(|| all_steps(explored, run))??;
            // The decisive choice is to have some of the time.
            let halfway = deadline - deadline.saturating_duration_since(Instant::now()) / 2;
            let mut sandbox = Sandbox::new(explored, TURNS_FOR_SHRINKING, WORK_FOR_A_CHOICE, halfway);
            let steps = shrink::shrink(&mut sandbox, steps, &test);
            Some((sandbox.concretise(&steps, None, on_state)?, steps))
        });
        let (concrete, failing) = shrunk.unzip();
        let failing = failing.or_else(|| steps(explored, run)).filter(|steps| trial::is_small(steps));
        (concrete, failing.and_then(|failing| self.decide(explored, failing, test, program)))
    }

    fn decide(
        &mut self,
        explored: &mut Explored,
        failing: Vec<Transition>,
        test: Test,
        program: &Program,
    ) -> Option<Decisive> {
        self.verdicts_left = self.verdicts_left.checked_sub(1)?;
        self.timed(|_, deadline| {
            let fault = Fault { failing, test };
            let mut sandbox = Sandbox::new(explored, TURNS_FOR_A_CHOICE, WORK_FOR_A_CHOICE, deadline);
            let mut passing = (explored.graph.states() <= FEW_STATES).then(|| fault.test.in_graph(explored));
            let no_race = |sandbox: &mut Sandbox| Decisive::EveryRunFails {
                callbacks: inside::callbacks(sandbox, &fault.failing, program),
            };
            if passing == Some(Some(None)) || fault.is_forced(&mut sandbox) {
                return Some(no_race(&mut sandbox));
            }
            fault.by_one_change(&mut sandbox, program).or_else(|| {
                match passing.take().unwrap_or_else(|| fault.test.in_graph(explored))? {
                    Some(far) => fault.by_more(&mut sandbox, &steps(explored, &far)?, program),
                    None => Some(no_race(&mut sandbox)),
                }
            })
        })
    }

    /// Adds the rules that force the order which a guaranteed claim is about.
    pub fn chain(&mut self, explored: &mut Explored, property: &Property, basis: &mut Basis, program: &Program) {
        let found = self.timed(|this, deadline| {
            this.verdicts_left = this.verdicts_left.checked_sub(1)?;
            Ordered::of(property, explored)?.chain(explored, deadline, program)
        });
        if let Some((chain, schedule)) = found {
            (basis.chain, basis.schedule) = (chain, Some(schedule));
        }
    }
}
