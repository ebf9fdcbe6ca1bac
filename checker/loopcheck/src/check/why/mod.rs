//! What turns a verdict into a fix: the decisive choice, what an outcome needs, a margin, and a chain of rules.
//!
//! None of it can change a verdict: it only reads the graph, and tries its runs on a machine of its own. Each part has
//! a small budget, and is left out if that does not suffice.

mod basis;
mod chain;
mod choice;
mod inside;
mod margin;
mod needs;
mod picks;
mod shared;
mod shrink;
mod test;
mod trial;

use std::time::{Duration, Instant};

use basis::Ordered;
pub use basis::schedules;
use choice::Fault;
use loopcheck_host::{Cause, Finding, InBrowser, InNode, MAIN, Start, Turn};
use loopcheck_search::Run;
pub use margin::{Margins, Promptly, seen};
use needs::Needs;
use test::Test;
pub(super) use trial::MOST_TURNS;
use trial::{Lab, Step, Trial, all_steps, steps};

use super::Explored;
use super::judge::Judgement;
use crate::load::{Program, Property};
use crate::report::why::{Basis, Decisive};
use crate::report::{Verdict, Witness};

/// So many claims and findings get a decisive choice or a chain.
const MOST_EXPLAINED: usize = 12;
/// The turns that may be tried for one decisive choice, and the work of each.
const TURNS_FOR_A_CHOICE: usize = 1200;
const WORK_FOR_A_CHOICE: u64 = 1_000_000;
const TURNS_FOR_SHRINKING: usize = 2000;
/// So small a graph is asked for a passing run before any is tried.
const FEW_STATES: usize = 2000;
/// So many turns of listed outcomes are looked at.
const TURNS_FOR_NEEDS: usize = 30_000;
/// To rid outcomes of departures that they do not need, so many turns may be tried, and one more for so many edges.
const TURNS_FOR_PLAINER: usize = 100;
const EDGES_FOR_A_TURN: usize = 30;
const CACHED_EDGES_FOR_A_TURN: usize = 10_000;
const WORK_FOR_NEEDS: u64 = 100_000;
/// The limits that count are on turns and work, so that a report does not depend on the machine's speed.
const LAST_RESORT: Duration = Duration::from_secs(1);

/// What is left of one report's budget.
pub struct Explainer {
    outcomes_left: usize,
    verdicts_left: usize,
    turns_left: usize,
    time_left: Duration,
    /// For the listed outcomes, once one of them departs from the ordinary.
    needs: Option<(Needs, Lab)>,
}

/// What to call two tasks, so that a reader can tell them apart.
fn names(tasks: [(Turn, &Cause); 2], program: &Program) -> [String; 2] {
    let plain = tasks.map(|(turn, cause)| match cause.what.rsplit_once(", ").filter(|_| turn.on != MAIN) {
        Some((task, on)) => format!("{task} ({on})"),
        None => cause.what.clone(),
    });
    if plain[0] != plain[1] {
        return plain;
    }
    let lines = tasks.map(|(_, cause)| cause.at.map(|at| program.place(at).line));
    let serials = tasks.map(|(turn, _)| match turn.start {
        Start::Browser(InBrowser::Timer(serial) | InBrowser::Parallel(serial))
        | Start::Node(InNode::Timer(serial) | InNode::Io(serial) | InNode::Message(serial)) => serial,
        _ => 0,
    });
    [0, 1].map(|own| match lines[own] {
        Some(line) if lines[0] != lines[1] => format!("{} of line {line}", plain[own]),
        _ if serials[0] == serials[1] => plain[own].clone(),
        _ => format!("{} (the {} one)", plain[own], if serials[own] < serials[1 - own] { "older" } else { "newer" }),
    })
}

fn printed(steps: &[Step]) -> Option<Test> {
    let lines = steps.iter().flat_map(|step| &step.taken.transcript.lines);
    let ends = steps.last()?.ends()?;
    Some(Test::Prints(lines.map(|line| line.text.clone()).collect(), ends))
}

impl Explainer {
    /// `outcomes` is as [`Settings::explained`](super::Settings::explained).
    pub fn new(outcomes: Option<usize>) -> Self {
        Explainer {
            outcomes_left: outcomes.unwrap_or(0),
            verdicts_left: outcomes.map_or(0, |_| MOST_EXPLAINED),
            turns_left: TURNS_FOR_NEEDS,
            time_left: LAST_RESORT,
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
        self.turns_left = self.turns_left.checked_sub(run.edges().count().min(trial::MOST_TURNS))?;
        self.timed(|this, deadline| {
            let mut steps = steps(explored, run)?;
            if needs::is_plain(&steps) {
                return needs::orders(&steps, program);
            }
            let edges = if explored.system.cache.is_some() { CACHED_EDGES_FOR_A_TURN } else { EDGES_FOR_A_TURN };
            let turns = TURNS_FOR_PLAINER + explored.graph.transitions() / edges;
            let (needs, lab) = this.needs.get_or_insert_with(|| {
                (Needs::default(), Lab::new(explored, turns.min(TURNS_FOR_A_CHOICE), WORK_FOR_NEEDS, deadline))
            });
            lab.deadline = deadline;
            if let Some(test) = printed(&steps).filter(|_| lab.turns_left > 0) {
                steps = needs::plainer(lab, steps, &test);
            }
            needs.of(&steps, lab, program)
        })
    }

    pub fn claim(
        &mut self,
        explored: &mut Explored,
        (property, judgement): (&Property, &Judgement),
        program: &Program,
    ) -> Option<Decisive> {
        let run = judgement.run.as_ref().filter(|_| judgement.verdict == Verdict::Fails && self.verdicts_left > 0)?;
        let test = match (property, &judgement.other_run) {
            // To pass is to have the other outcome.
            (Property::Deterministic, other) => printed(&steps(explored, other.as_ref()?)?)?,
            _ => Test::of(property, explored)?,
        };
        let failing = steps(explored, run)?;
        self.decide(explored, failing, test, program).filter(|_| !property.has_given_up())
    }

    /// A shorter run than the graph's, if that is reduced, and the decisive choice.
    pub fn finding(
        &mut self,
        explored: &mut Explored,
        (finding, run): (&Finding, &Run),
        program: &Program,
    ) -> (Option<Witness>, Option<Decisive>) {
        if !finding.is_proven || self.verdicts_left == 0 {
            return (None, None);
        }
        let shrunk = self.timed(|_, deadline| {
            let steps = explored.is_reduced().then(|| all_steps(explored, run))??;
            let mut lab = Lab::new(explored, TURNS_FOR_SHRINKING, WORK_FOR_A_CHOICE, deadline);
            let start = Trial::at(&steps[0].before);
            let trial = Trial { steps: shrink::shrink(&mut lab, steps, finding), ..start };
            Some((lab.witness(&trial, program)?, trial.steps))
        });
        let (witness, failing) = shrunk.unzip();
        let failing = failing.or_else(|| steps(explored, run)).filter(|steps| trial::is_small(steps));
        let test = Test::Avoids(finding.clone());
        (witness, failing.and_then(|failing| self.decide(explored, failing, test, program)))
    }

    fn decide(
        &mut self,
        explored: &mut Explored,
        failing: Vec<Step>,
        test: Test,
        program: &Program,
    ) -> Option<Decisive> {
        self.verdicts_left = self.verdicts_left.checked_sub(1)?;
        self.timed(|_, deadline| {
            let fault = Fault { failing, test };
            let mut lab = Lab::new(explored, TURNS_FOR_A_CHOICE, WORK_FOR_A_CHOICE, deadline);
            let mut passing = (explored.graph.states() <= FEW_STATES).then(|| fault.test.in_graph(explored));
            let no_race =
                |lab: &mut Lab| Decisive::EveryRunFails { callbacks: inside::callbacks(lab, &fault.failing, program) };
            if passing == Some(Some(None)) || fault.is_forced(&mut lab) {
                return Some(no_race(&mut lab));
            }
            fault.by_one_change(&mut lab, program).or_else(|| {
                match passing.take().unwrap_or_else(|| fault.test.in_graph(explored))? {
                    Some(far) => fault.by_more(&mut lab, &steps(explored, &far)?, program),
                    None => Some(no_race(&mut lab)),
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
