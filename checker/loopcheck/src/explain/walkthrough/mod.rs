//! `loopcheck explain`: one run, step by step. Serialised, an [`Explanation`] is the JSON that `docs/loop/explain.md` gives.

mod terminal;

use std::time::Duration;

use loopcheck_host::manual::{ENDLESS_NOT_STARVING, STARVE_MICROTASK, STARVE_SYNC};
use loopcheck_host::{self as host, Cause, Ending, FindingKind, Line};
use loopcheck_node::manual::STARVE_NEXTTICK;
use serde::Serialize;

use super::{foreign, heard};
use crate::load::{Program, finding_name};
use crate::output::SCHEMA;
use crate::problem::Problem;
use crate::replay::{Detail, End, MOST_FREE_TURNS, Recorded, RunTurn, Schedule, WholeRun, schedule, split_lines};
use crate::source::Place;

const FOLDED: Detail = Detail { first_turns: 20, last_turns: 5, acts_per_turn: 100, acts: usize::MAX };
const UNFOLDED: Detail = Detail { first_turns: usize::MAX, last_turns: 0, acts_per_turn: usize::MAX, acts: 50_000 };

#[derive(Serialize)]
pub struct Explanation {
    schema: u32,
    file: String,
    schedule: String,
    lines: Vec<String>,
    repeats: Vec<String>,
    ends: &'static str,
    /// How it ends, in a sentence.
    conclusion: String,
    /// The rule by which the last turn never ends.
    rule: Option<&'static str>,
    /// What never gets to run, or to go on.
    left_waiting: Vec<Thing>,
    turn_count: usize,
    /// Those that were recorded, and those with a finding, and the last.
    turns: Vec<TurnEntry>,
    #[serde(skip)]
    shows_routine: bool,
}

#[derive(Serialize)]
struct TurnEntry {
    turn: usize,
    token: String,
    task: Thing,
    /// The schedule chose it. Otherwise it is the ordinary turn.
    scheduled: bool,
    in_cycle: bool,
    alternatives: List<Alternative>,
    /// Each choice inside the turn: what was picked, from 0, and out of how many.
    choices: Vec<(u8, u8)>,
    /// What those mean.
    labels: Vec<String>,
    /// The events of the user's action that had a listener.
    #[serde(skip_serializing_if = "Option::is_none")]
    events: Option<String>,
    first_state: Option<StateEntry>,
    steps: Vec<StepEntry>,
    /// How many steps follow those, or null if the turn was not recorded.
    more_steps: Option<usize>,
    /// The lines that `steps` leaves out.
    more_lines: Vec<String>,
    last_state: Option<StateEntry>,
    findings: Vec<Finding>,
}

#[derive(Serialize)]
struct Alternative {
    token: String,
    #[serde(flatten)]
    task: Thing,
}

#[derive(Serialize)]
struct StepEntry {
    step: Option<&'static str>,
    rules: Vec<&'static str>,
    #[serde(flatten)]
    action: Thing,
    prints: Option<String>,
    routine: bool,
    /// It is among those of packages or of built-in code, and the name of that.
    foreign: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    author: Option<String>,
    state: Option<StateEntry>,
    #[serde(skip)]
    is_asked_for: bool,
}

#[derive(Serialize)]
struct StateEntry {
    stack: List<Thing>,
    suspended: List<Suspended>,
    microtasks: List<Thing>,
    queues: Vec<Queue>,
    timers: List<Thing>,
    requests: List<Thing>,
    frame_callbacks: List<Thing>,
}

#[derive(Serialize)]
struct Queue {
    source: &'static str,
    tasks: List<Thing>,
}

#[derive(Serialize)]
struct Suspended {
    function: String,
    at: Place,
    depth: usize,
}

#[derive(Serialize)]
struct Finding {
    kind: &'static str,
    proven: bool,
    message: String,
    at: Place,
}

#[derive(Serialize)]
struct Thing {
    what: String,
    at: Option<Place>,
}

#[derive(Serialize)]
struct List<T> {
    items: Vec<T>,
    more: usize,
}

pub fn explain(
    mut program: Program,
    given: &Schedule,
    is_unfolded: bool,
    time: Duration,
    max_work: u64,
) -> Result<Explanation, Problem> {
    let WholeRun { turns, end, speculations } =
        WholeRun::along(given, &mut program, if is_unfolded { UNFOLDED } else { FOLDED }, time, max_work)?;
    let words = Words(&program);

    let cycle_from = if let End::Cycle { from, .. } = end { from } else { turns.len() };
    let (stem, cycle) = turns.split_at(cycle_from);
    let tokens = |turns: &[RunTurn]| turns.iter().map(|turn| turn.token.clone()).collect();
    let printed = |turns: &[RunTurn]| turns.iter().flat_map(|turn| texts(split_lines(&turn.transcript).0)).collect();
    let repeats = match (&end, turns.last()) {
        (End::Stuck, Some(last)) => texts(split_lines(&last.transcript).1),
        _ => printed(cycle),
    };

    let scheduled = given.stem.len() + given.cycle.len();
    let is_told = |&(index, turn): &(usize, &RunTurn)| {
        turn.recording.is_some() || !turn.transcript.findings.is_empty() || index + 1 == turns.len()
    };
    let told = turns.iter().enumerate().filter(is_told);
    let (ends, conclusion, left_waiting) = words.conclude(&end, &turns);
    let starvation = if program.model.platform == host::Platform::Node { STARVE_NEXTTICK } else { STARVE_MICROTASK };
    Ok(Explanation {
        schema: SCHEMA,
        file: program.entry().name.clone(),
        schedule: Schedule { model: program.model, speculations, stem: tokens(stem), cycle: tokens(cycle) }.to_string(),
        lines: printed(stem),
        repeats,
        ends,
        conclusion,
        rule: [("starved", starvation.id), ("blocked", STARVE_SYNC.id), ("never", ENDLESS_NOT_STARVING.id)]
            .into_iter()
            .find_map(|(end, rule)| (end == ends).then_some(rule)),
        left_waiting,
        turn_count: turns.len(),
        turns: told.map(|(index, turn)| words.turn(turn, index, index < scheduled, index >= cycle_from)).collect(),
        shows_routine: is_unfolded,
    })
}

impl Explanation {
    /// The run is one of a test in `file`, whose schedules start with `prefix`.
    pub fn name_for_test(&mut self, file: String, prefix: &str) {
        self.file = file;
        self.schedule.insert_str(0, prefix);
    }

    pub fn is_decided(&self) -> bool {
        self.ends != "undecided"
    }
}

fn texts(lines: &[Line]) -> Vec<String> {
    lines.iter().map(|line| line.text.clone()).collect()
}

/// Turns the host's sites into places.
struct Words<'a>(&'a Program);

impl Words<'_> {
    fn thing(&self, cause: &Cause) -> Thing {
        Thing { what: cause.what.clone(), at: cause.at.map(|at| self.0.place(at)) }
    }

    fn things(&self, causes: &[Cause]) -> Vec<Thing> {
        causes.iter().map(|cause| self.thing(cause)).collect()
    }

    fn state(&self, view: &host::View) -> StateEntry {
        let list = |shown: &host::Shown<Cause>| List { items: self.things(&shown.items), more: shown.more };
        let suspended = view.suspended.items.iter().map(|waiting| Suspended {
            function: waiting.function.name.clone(),
            at: self.0.place(waiting.function.at),
            depth: waiting.depth,
        });
        StateEntry {
            stack: list(&view.stack),
            suspended: List { items: suspended.collect(), more: view.suspended.more },
            microtasks: list(&view.microtasks),
            queues: view.queues.iter().map(|(source, it)| Queue { source, tasks: list(it) }).collect(),
            timers: list(&view.timers),
            requests: list(&view.requests),
            frame_callbacks: list(&view.frame_callbacks),
        }
    }

    fn step(&self, (act, foreign): (&host::Act, bool)) -> StepEntry {
        StepEntry {
            step: act.step,
            rules: act.rules.iter().map(|entry| entry.id).collect(),
            action: Thing { what: act.what.clone(), at: act.at.map(|at| self.0.place(at)) },
            prints: act.printed.clone(),
            routine: act.is_routine,
            foreign,
            author: foreign::author(act, self.0),
            is_asked_for: act.is_asked_for,
            state: act.view.as_ref().map(|view| self.state(view)),
        }
    }

    fn turn(&self, turn: &RunTurn, index: usize, scheduled: bool, in_cycle: bool) -> TurnEntry {
        let recorded: Option<&Recorded> = turn.recording.as_deref();
        let acts = recorded.map_or(&[][..], |it| &it.recording.acts);
        let steps: Vec<_> = acts.iter().zip(foreign::folded(acts)).map(|act| self.step(act)).collect();
        let shown_lines = steps.iter().filter(|step| step.prints.is_some()).count();
        let alternatives = recorded.iter().flat_map(|it| &it.alternatives);
        let findings = turn.transcript.findings.iter().map(|finding| Finding {
            kind: finding_name(finding.kind),
            proven: finding.is_proven,
            message: finding.message.clone(),
            at: self.0.place(finding.at),
        });
        TurnEntry {
            turn: index + 1,
            token: schedule::name(turn.token.turn),
            task: self.thing(&turn.cause),
            scheduled,
            in_cycle,
            alternatives: List {
                items: (alternatives
                    .map(|(turn, it)| Alternative { token: schedule::name(*turn), task: self.thing(it) }))
                .collect(),
                more: recorded.map_or(0, |it| it.more_alternatives),
            },
            choices: turn.transcript.picks.clone(),
            labels: recorded.map(|it| it.recording.given.labels.clone()).unwrap_or_default(),
            events: heard(&turn.cause, &turn.transcript),
            first_state: recorded.and_then(|it| it.recording.first_view.as_ref()).map(|view| self.state(view)),
            steps,
            more_steps: recorded.map(|it| it.recording.omitted),
            more_lines: texts(split_lines(&turn.transcript).0.get(shown_lines..).unwrap_or_default()),
            last_state: recorded.and_then(|it| it.recording.last_view.as_ref()).map(|view| self.state(view)),
            findings: findings.collect(),
        }
    }

    fn conclude(&self, end: &End, turns: &[RunTurn]) -> (&'static str, String, Vec<Thing>) {
        let last = turns.len();
        let undecided = |why: String| ("undecided", why, Vec::new());
        match (end, turns.last().map(|turn| &turn.transcript.ending)) {
            (End::Idle { left_waiting, has_exited }, _) => {
                let waiting = |&at| Thing { what: "an async function".into(), at: Some(self.0.place(at)) };
                let (ends, text) = match has_exited {
                    true => ("exit", "The process is ended early, and the run with it."),
                    false => ("idle", "No task is left, and the run ends."),
                };
                (ends, text.into(), left_waiting.iter().map(waiting).collect())
            }
            (End::Cycle { from, neglected }, _) => {
                let unfair = if neglected.is_empty() { "" } else { " It is not fair, so it is no outcome." };
                let first = from + 1;
                let text = format!("The state is now as it was before turn {first}, so the run can go round for ever.");
                ("never", text + unfair, self.things(neglected))
            }
            (End::Stuck, Some(Ending::Endless { kind, starved, .. })) => {
                let ends = if *kind == FindingKind::BlockingLoop { "blocked" } else { "starved" };
                (ends, format!("Turn {last} never ends: it keeps doing the same."), self.things(starved))
            }
            (End::Stuck, _) => undecided(format!("Turn {last} neither ended nor repeated a state, and was given up.")),
            (End::OutOfTurns, _) => undecided(format!(
                "The run was stopped: in {MOST_FREE_TURNS} ordinary turns it neither ended nor closed a fair cycle."
            )),
            (End::OutOfTime, _) => {
                undecided(format!("The run was stopped in turn {last}, out of time (--max-time) or of memory."))
            }
        }
    }
}
