//! What the other schedules of one segment do. It is searched as a program that starts at the segment's gate, and whose runs
//! end at the next.
//!
//! A test is flaky only if one engine gives both a run that fails it and one that does not. The turn in which the last test
//! ends is finished without the next test, so an error that it leaves unhandled shows there. Such a *stray* error counts only
//! if some run has none: where all have it, the ordinary run has shown what the runner makes of it.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use loopcheck_host::{Assumption, Engine, Finding, Model};
use loopcheck_search::{Graph, Incomplete, Monitor, Move, Run};

use super::ordinary::Segment;
use super::schema::{Test, Verdict};
use crate::explain::{Explainer, Places, Witness};
use crate::explore::{Explored, Goal, Observed, Settings, explore};
use crate::judge::{self, Judge, findings, is_endless, spelling};
use crate::limits::Instant;
use crate::load::{Program, Property};
use crate::problem::Problem;
use crate::replay::{Ends, template};
use crate::report::{Quoted, caveats};

const NEVER_FINISHES: &str = "the test never finishes";
const TIME_FOR_LATENESS: Duration = Duration::from_millis(1500);
/// In calls and rounds of loops, for the search that has found the fault. Each bound takes about as much again.
const MOST_WORK_FOR_LATENESS: u64 = 450_000;
const MOST_CALLERS: usize = 4;
/// In calls and rounds of loops. A file has many tests, and each gets this.
const WORK_FOR_SPELLINGS: u64 = 50_000;

/// A test's id. `None` stands for the segment as a whole.
pub type Subject = Option<String>;

#[derive(Default)]
pub struct Searched {
    /// Those that are flaky, or that fail.
    pub faults: Vec<(Subject, Test)>,
    /// Why the rest are not known to pass.
    pub gaps: Vec<String>,
    pub states: usize,
    pub assumptions: BTreeSet<String>,
    /// Whether it matters what time it is.
    pub reads_date: bool,
    /// How many milliseconds after the usual start some failing run begins, if it needs that.
    pub later_date: Option<i64>,
    /// It reached no limit.
    pub has_ended: bool,
    /// It stopped as soon as the test seemed to be flaky.
    pub is_cut_short: bool,
    /// It has cost too much to be made again under other bounds on lateness.
    pub was_dear: bool,
    /// The segment [draws for others](Segment::draws_for_others), and all that is left of those draws is ids.
    pub leaves_no_chance: bool,
}

struct Search<'a> {
    explored: Explored,
    program: &'a Program,
    segment: &'a Segment,
    model: Model,
    explainer: Explainer,
    found: Searched,
}

/// `program` must begin at the segment. With `is_alone`, one run that fails and one that passes settle the matter.
pub fn search(
    program: &mut Program,
    segment: &Segment,
    is_alone: bool,
    settings: &Settings,
) -> Result<Searched, Problem> {
    let started = Instant::now();
    let goal = if is_alone { flakiness(segment, settings.model) } else { Goal::All };
    let found = search_once(program, segment, &Settings { goal, ..settings.clone() })?;
    if !found.is_cut_short || found.faults.iter().any(|(_, test)| test.verdict == Verdict::Flaky) {
        return Ok(found);
    }
    let max_time = settings.max_time.saturating_sub(started.elapsed());
    search_once(program, segment, &Settings { max_time, ..settings.clone() })
}

/// Where the ordinary run is the one that passes, one step is enough. Otherwise the hunts must have both runs.
fn flakiness(segment: &Segment, model: Model) -> Goal {
    let (usual, has_passed) = (usual_engine(model), segment.mishap.is_none() && segment.findings().next().is_none());
    let label = move |it: &Observed| {
        has_passed && it.engines.has(usual) && it.findings.iter().any(|it| it.is_proven && is_fatal(it))
    };
    let runs = move |graph: &Graph<Move, Observed>| {
        let fails = |engine| {
            graph.first_uses().any(|(it, _)| it.engines.has(engine) && it.findings.iter().any(|it| it.is_proven))
        };
        model.engines().iter().any(|engine| fails(engine) && run_without(graph, engine, |_| true, Ends::Exit).is_some())
    };
    Goal::First { label: Arc::new(label), runs: Some(Arc::new(runs)) }
}

fn usual_engine(model: Model) -> Option<Engine> {
    model.engines().iter().next().flatten()
}

/// Whether it fails a test, and is no stray error.
fn is_fatal(finding: &Finding) -> bool {
    finding.subject.is_some() || is_endless(finding.kind)
}

/// A run of this engine that `ends` so, and has none of these findings.
fn run_without(
    graph: &Graph<Move, Observed>,
    engine: Option<Engine>,
    is_bad: impl Fn(&Finding) -> bool,
    ends: Ends,
) -> Option<Run> {
    let monitor = Monitor::new(0, |state, observed: &Observed| {
        (observed.engines.has(engine) && !observed.findings.iter().any(&is_bad)).then_some(state)
    });
    graph.fair_run(monitor, |_, kind| kind == ends as u8, &AtomicBool::new(false)).ok()?
}

fn search_once(program: &mut Program, segment: &Segment, settings: &Settings) -> Result<Searched, Problem> {
    let settings = &Settings { ordinary_turns: segment.length(), ..settings.clone() };
    let mut explored = explore(program, &program.directives.clone(), settings)?;
    explored.spelling = match segment.asks_for_others {
        true => spelling::test(&mut explored),
        false => spelling::test_within(&mut explored, WORK_FOR_SPELLINGS),
    };
    let found = Searched {
        gaps: if explored.is_whole() { Vec::new() } else { caveats::gaps(&mut explored, program, false) },
        states: explored.graph.states(),
        assumptions: judge::assumptions(&explored, settings).into_iter().collect(),
        reads_date: !explored.system.executable.options().speculations.clock_is_unread,
        was_dear: explored.system.work > MOST_WORK_FOR_LATENESS,
        has_ended: explored.graph.is_complete(),
        is_cut_short: explored.graph.why_incomplete() == Some(Incomplete::StoppedAtLabel),
        ..Searched::default()
    };
    let explainer = Explainer::new(settings);
    let mut search = Search { explored, program, segment, model: settings.model, explainer, found };
    search.judge_findings();
    search.judge_endings();
    search.found.leaves_no_chance = segment.draws_for_others && search.leaves_no_chance();
    Ok(search.found)
}

/// The least bound on lateness under which this is still flaky, if that can be told soon.
pub fn lateness(program: &mut Program, segment: &Segment, subject: &Subject, settings: &Settings) -> Option<u32> {
    let (started, (mut holds, mut fails)) = (Instant::now(), (None::<u32>, settings.model.jitter?));
    while holds.map_or(0, |holds| holds + 1) < fails {
        let jitter = holds.map_or(0, |holds| holds.midpoint(fails));
        let (model, max_time) = (
            Model { jitter: Some(jitter), ..settings.model },
            settings.max_time.min(TIME_FOR_LATENESS).checked_sub(started.elapsed())?,
        );
        let settings = Settings { model, max_time, explained: None, ..settings.clone() };
        let found = search(program, segment, true, &settings).ok()?;
        if found.faults.iter().any(|(other, test)| other == subject && test.verdict == Verdict::Flaky) {
            fails = jitter;
        } else if found.gaps.is_empty() {
            holds = Some(jitter);
        } else {
            return None;
        }
    }
    Some(fails)
}

/// A test fails by any finding of its own, and each stray error is a matter of its own.
fn is_of(like: &Finding) -> impl Fn(&Finding) -> bool + Copy {
    move |other| if like.subject.is_some() { other.subject == like.subject } else { other.is_same(like) }
}

impl Search<'_> {
    fn usual_engine(&self) -> Option<Engine> {
        usual_engine(self.model)
    }

    fn run_without(&self, engine: Option<Engine>, is_bad: impl Fn(&Finding) -> bool, ends: Ends) -> Option<Run> {
        run_without(&self.explored.graph, engine, is_bad, ends)
    }

    /// `None` if no numbers make the run.
    fn witness(&mut self, run: &Run) -> Option<(Witness, crate::replay::ConcreteRun)> {
        let (witness, concrete) = Witness::from_graph(&mut self.explored, run, None, self.program);
        if !concrete.is_real && !self.found.gaps.iter().any(|gap| gap == caveats::NO_NUMBERS) {
            self.found.gaps.push(caveats::NO_NUMBERS.into());
        }
        concrete.is_real.then_some((witness, concrete))
    }

    fn leaves_no_chance(&mut self) -> bool {
        let has_drawn_delay = self.explored.system.assumptions.contains(&Assumption::Loose);
        let is_certain =
            self.explored.is_whole() && !has_drawn_delay && self.explored.first_run(|it| it.gambles).is_none();
        let run = self.run_without(self.usual_engine(), |_| false, Ends::Exit).filter(|_| is_certain);
        let end = run.and_then(|run| self.explored.replay(&run).last()?.taken.next.clone());
        end.is_some_and(|end| !self.explored.system.executable.holds_chance(&end))
    }

    fn ordinary(&self) -> Witness {
        Witness::of(&self.segment.run(self.model), self.program)
    }

    fn judge_findings(&mut self) {
        let of_graph = findings::of_graph(&self.explored).into_iter().map(|(finding, _)| finding);
        let mut seen = Vec::<Finding>::new();
        for finding in self.segment.findings().cloned().chain(of_graph).collect::<Vec<_>>() {
            if finding.is_proven && !seen.iter().any(is_of(&finding)) {
                let test = self.judge(&finding).map(|test| self.unless_timed(test));
                self.found.faults.extend(test.map(|test| (finding.subject.clone(), test)));
                seen.push(finding);
            }
        }
    }

    fn judge(&mut self, like: &Finding) -> Option<Test> {
        let (is_it, usual) = (is_of(like), self.usual_engine());
        let in_ordinary = self.segment.findings().find(|it| is_it(it)).cloned();
        let (mut always_in, is_fatal) = (Vec::new(), is_fatal(like));
        for engine in self.model.engines().iter() {
            let run = self.explored.first_run(|it| it.engines.has(engine) && it.findings.iter().any(is_it));
            let Some(mut test) = run.and_then(|run| self.failure(&run, is_it)) else { continue };
            let has_passed = engine == usual && in_ordinary.is_none() && self.segment.mishap.is_none() && is_fatal;
            test.passing = match has_passed {
                true => Some(self.ordinary()),
                false => self.run_without(engine, is_it, Ends::Exit).and_then(|run| Some(self.witness(&run)?.0)),
            };
            if test.passing.is_some() {
                let only = engine.filter(|_| engine != usual).map(Engine::name).into_iter().collect();
                return Some(Test { verdict: Verdict::Flaky, only, ..test });
            } else if engine == usual && in_ordinary.is_some() {
                return Some(self.unless_meant_for_another(test, is_it));
            }
            always_in.extend(engine.filter(|_| engine != usual && is_fatal).map(Engine::name));
        }
        if !always_in.is_empty() && !self.found.is_cut_short {
            let engines = always_in.join(" and ");
            self.found
                .assumptions
                .insert(format!("A test that fails on each schedule in {engines} is not meant for that."));
        }
        in_ordinary.map(|finding| Test { witness: Some(self.ordinary()), ..self.failing_with(&finding) })
    }

    /// In the ordinary run computing takes no time. A test that measures it fails there, and may pass on any real machine.
    fn unless_timed(&self, test: Test) -> Test {
        let steers = |it: &Assumption| matches!(it, Assumption::Clock | Assumption::Sampled(_));
        let is_open = !self.found.gaps.is_empty() && self.explored.system.assumptions.iter().any(steers);
        if test.verdict != Verdict::Fails || !is_open {
            return test;
        }
        let message = test.message.unwrap_or_default();
        let why = format!("It fails with the times and draws that were tried, which are not all: {message}");
        Test { at: test.at, ..Test::because(Verdict::Unknown, why) }
    }

    /// Which version of Node the project has is not known.
    fn unless_meant_for_another(&self, test: Test, is_it: impl Fn(&Finding) -> bool + Copy) -> Test {
        let mut others = self.model.engines().iter().flatten().filter(|&engine| Some(engine) != self.usual_engine());
        let Some(engine) = others.find(|&engine| self.run_without(Some(engine), is_it, Ends::Exit).is_some()) else {
            return test;
        };
        let (name, message) = (engine.name(), test.message.unwrap_or_default());
        let why =
            format!("It passes in {name}, and in Node 26.10 it fails with: {message}. Choose one with `--quirks`.");
        Test { at: test.at, ..Test::because(Verdict::Unknown, why) }
    }

    fn failing_with(&self, finding: &Finding) -> Test {
        let at = Some(finding.at).filter(|at| at.source != 0).map(|at| self.program.place(at));
        Test { at, ..Test::because(Verdict::Fails, template::shown(&finding.message)) }
    }

    /// The last turn of `run` has the finding.
    fn failure(&mut self, run: &Run, is_it: impl Fn(&Finding) -> bool) -> Option<Test> {
        let found = self.explored.graph.label(*run.stem.last()?).findings.iter().find(|it| is_it(it))?.clone();
        let (shrunk, decisive) = self.explainer.finding(&mut self.explored, (&found, run), self.program);
        let (witness, concrete) =
            shrunk.map(|it| (Witness::of(&it, self.program), it)).or_else(|| self.witness(run))?;
        let first = concrete.schedule.stem.first().into_iter().flat_map(|first| first.numbers.iter());
        let mut later = first.filter(|it| it.kind == loopcheck_host::SuppliedKind::LaterDate).map(|it| it.value / 1000);
        self.found.later_date = self.found.later_date.or(later.next_back());
        let with_numbers = concrete.turns.last().and_then(|(_, last)| last.findings.iter().find(|it| is_it(it)));
        let decisive = decisive.filter(|it| it.decision().is_some());
        let callers = concrete.turns.iter().map(|(_, turn)| &turn.drawn_in).find(|it| !it.is_empty());
        let mut drawn_in: Vec<_> = callers.into_iter().flatten().map(|&site| self.program.place(site)).collect();
        drawn_in.dedup_by_key(|place| Quoted(place).to_string());
        drawn_in.truncate(MOST_CALLERS);
        Some(Test {
            at: (found.at.source != 0).then(|| Places::of(&concrete, self.program).at(found.at)),
            witness: Some(witness),
            decisive,
            drawn_in,
            ..self.failing_with(with_numbers.unwrap_or(&found))
        })
    }

    /// The runs that have no finding, and never come to the next gate.
    fn judge_endings(&mut self) {
        let judgement = Judge::new(&self.explored, &AtomicBool::new(false)).decide(&Property::Terminates);
        let endless = judgement.run.filter(|run| !judgement.is_of_exact_search && !run.cycle.is_empty());
        let has_finding = |run: &Run| run.edges().any(|edge| !self.explored.graph.label(edge).findings.is_empty());
        let idle = self.model.engines().iter().find_map(|engine| self.run_without(engine, |_| true, Ends::Idle));
        let Some(run) = idle.or(endless.filter(|run| !has_finding(run))) else {
            if judgement.verdict != judge::Verdict::Holds && self.found.gaps.is_empty() && self.found.faults.is_empty()
            {
                self.found.gaps.push("Whether the test finishes on every schedule is not known.".into());
            }
            return;
        };
        let Some((witness, _)) = self.witness(&run) else { return };
        let passing = match self.segment.mishap {
            None if self.segment.findings().next().is_none() => Some(self.ordinary()),
            _ => {
                self.run_without(self.usual_engine(), |_| true, Ends::Exit).and_then(|run| Some(self.witness(&run)?.0))
            }
        };
        let verdict = if passing.is_some() { Verdict::Flaky } else { Verdict::Fails };
        self.found
            .faults
            .push((None, Test { witness: Some(witness), passing, ..Test::because(verdict, NEVER_FINISHES) }));
    }
}
