//! `loopcheck repro`: one file that forces a run in a real engine.
//!
//! It holds the program's files, the plan of the run, and the JavaScript in `runtime/`, which follows that plan.

mod bundle;
mod plan;
mod survey;
mod test;

use std::fmt::Display;
use std::time::{Duration, Instant};

use loopcheck_host::{Ending, Platform};
use loopcheck_script::Allowance;
use loopcheck_web::{Respond, UserAction};
use plan::Planner;
use serde_json::{Value, json};

pub use self::test::repro_of_test;
use crate::load::Program;
use crate::problem::Problem;
use crate::replay::{Detail, End, Replayer, Schedule, WholeRun};
use crate::source::Source;

const COMMON: [&str; 5] = [
    include_str!("runtime/player.js"),
    include_str!("runtime/readings.js"),
    include_str!("runtime/events.js"),
    include_str!("runtime/web.js"),
    include_str!("runtime/network.js"),
];
const IN_NODE: [&str; 3] = [include_str!("runtime/node-host.js"), include_str!("runtime/in-node.js"), "startInNode();"];
const IN_BROWSER: [&str; 3] = [
    include_str!("runtime/user.js"),
    include_str!("runtime/in-browser.js"),
    "addEventListener(\"load\", () => setTimeout(startInBrowser), { once: true });",
];
/// How often a cycle is played.
const ROUNDS: usize = 3;
/// Of a turn that was given up, only the start is compared.
const SAMPLE_WORK: u64 = 1_000_000;
const SAMPLE_TIME: Duration = Duration::from_secs(2);
/// An `Instant` cannot lie much further ahead.
const LONGEST_TIME: Duration = Duration::from_secs(1 << 32);
/// Each is written out, and takes the engine a few tasks.
const MOST_TURNS: usize = 100_000;

/// Where the repro is to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Node,
    Browser,
}

pub struct Repro {
    pub text: String,
    /// What will happen, if the run has no end.
    pub note: Option<String>,
    /// The files that went into it.
    pub inputs: Vec<std::path::PathBuf>,
}

fn cannot(why: impl Display) -> Problem {
    Problem::new(format!("this schedule cannot be forced: {why}"))
}

fn out_of_time() -> Problem {
    cannot("its run was not replayed within the time limit (--max-time)")
}

fn require_fit(program: &Program, target: Target) -> Result<(), Problem> {
    let surroundings = &program.directives.surroundings;
    let needs_page = surroundings.markup.is_some() || !surroundings.user.is_empty();
    match (target, program.model.platform) {
        (Target::Browser, Platform::Node) => {
            Err(Problem::new("a program for Node needs a script after `-o`, not a page"))
        }
        (Target::Node, _) if needs_page => {
            Err(Problem::new("a page, or a program with `@user`, needs a browser: name an .html file after `-o`"))
        }
        _ if surroundings.tabs > 1 => Err(cannot("a repro does not imitate `@tabs`")),
        _ if surroundings.connections.is_some() => Err(cannot("a repro does not imitate `@connections`")),
        _ => Ok(()),
    }
}

fn action(action: &UserAction) -> Value {
    match action {
        UserAction::Click { element } => json!({ "kind": "click", "element": element }),
        UserAction::Input { element, text } => json!({ "kind": "input", "element": element, "text": text }),
        UserAction::Keydown { element, key } => json!({ "kind": "keydown", "element": element, "text": key }),
        UserAction::DoubleClick { element } => json!({ "kind": "dblclick", "element": element }),
        UserAction::Type { element, text } => json!({ "kind": "type", "element": element, "text": text }),
        UserAction::Blur { element: Some(element) } => json!({ "kind": "blur", "element": element }),
        // The directive is one word.
        _ => json!({ "kind": action.to_string() }),
    }
}

/// What to say of a run without an end.
fn endless_note(run: &WholeRun) -> Result<Option<String>, Problem> {
    match (&run.end, run.turns.last().map(|turn| &turn.transcript.ending)) {
        (End::Idle { .. }, _) => Ok(None),
        (End::Cycle { .. }, _) => Ok(Some("The run goes on for ever, and the repro stops early.".into())),
        (End::Stuck | End::OutOfTime, Some(Ending::GivenUp { .. })) => {
            Ok(Some("The last turn was not seen to end, so the engine may hang there until it is stopped.".into()))
        }
        (End::Stuck, Some(Ending::Endless { .. })) => {
            Ok(Some("The last turn does not end, so the engine hangs there until it is stopped.".into()))
        }
        (End::Stuck, _) => Err(cannot("one loop goes on while another's turn never ends")),
        (End::OutOfTurns, _) => Err(cannot("the run neither ends nor repeats within the limits")),
        (End::OutOfTime, _) => Err(out_of_time()),
    }
}

/// JSON that is also safe as JavaScript, and inside a `script` element. These characters occur only in its strings.
fn embed(value: &Value) -> String {
    format!("{value:#}").replace('<', "\\u003c").replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029")
}

pub fn repro(
    source: Source,
    schedule: &Schedule,
    target: Target,
    time: Duration,
    max_work: u64,
) -> Result<Repro, Problem> {
    let started = Instant::now();
    let mut program = Program::new(source, schedule.model)?;
    if program.model.platform != schedule.model.platform {
        return Err(Problem::new("the schedule is for another host than the program's `@host`"));
    }
    require_fit(&program, target)?;
    let detail = Detail { first_turns: 0, last_turns: 0, acts_per_turn: 0, acts: 0 };
    let run = WholeRun::along(schedule, &mut program, detail, time, max_work)?;
    let note = endless_note(&run)?;
    let mut tokens: Vec<_> = run.turns.iter().map(|turn| &turn.token).collect();
    let cycle = if let End::Cycle { from, .. } = run.end { tokens.split_off(from) } else { Vec::new() };
    if tokens.len() + cycle.len() > MOST_TURNS {
        return Err(cannot(format!("it has more than {MOST_TURNS} turns")));
    }
    let stem = tokens.len();
    tokens.extend(cycle);

    let (mut executable, initial) = program.open(schedule.model, run.speculations)?;
    let bundle = bundle::bundle(&program, &mut executable, target)?;
    let is_given_up = run.turns.last().is_some_and(|turn| matches!(turn.transcript.ending, Ending::GivenUp { .. }));
    let last_work = if is_given_up { max_work.min(SAMPLE_WORK) } else { max_work };
    // A last turn that was not seen to end has had all the time.
    let deadline = started + time.min(LONGEST_TIME) + if is_given_up { SAMPLE_TIME } else { Duration::ZERO };
    let planner = Planner {
        sources: bundle.scripts.iter().filter_map(|it| it.src.as_deref()).collect(),
        max_work,
        last_work,
        deadline,
    };
    let (turns, cycle_start) =
        planner.plan(Replayer { executable, allowance: Allowance::default() }, initial, &tokens, stem)?;
    // Serials rise from round to round, but the places among what is held stay the same.
    // If a number keeps changing, though, later rounds may print other lines.
    let rounds = if schedule.speculations.nothing_drifts { ROUNDS } else { 1 };
    let turns: Vec<_> = turns.iter().chain((1..rounds).flat_map(|_| &turns[cycle_start..])).collect();

    let surroundings = &program.directives.surroundings;
    let responses =
        surroundings.responses.iter().map(|Respond { path, answer }| json!({ "path": path, "answer": answer }));
    let mut plan = json!({
        "schedule": schedule.to_string(),
        "host": if program.model.platform == Platform::Node { "node" } else { "browser" },
        "followsEngine": !schedule.model.engines().has(None),
        "turns": turns,
        "endless": note.as_ref().map(|note| json!({ "isOneTurn": !matches!(run.end, End::Cycle { .. }), "note": note })),
        "responses": Value::from_iter(responses),
        "user": Value::from_iter(surroundings.user.iter().map(action)),
    });
    if let (Some(plan), Value::Object(files)) = (plan.as_object_mut(), json!(bundle)) {
        plan.extend(files);
    }

    let (own, how) = match target {
        Target::Node => (IN_NODE, "Run it with `node`."),
        Target::Browser => (IN_BROWSER, "Open it in a browser, and watch the console."),
    };
    let script = format!(
        "// Written by `loopcheck repro`, to force one schedule. {how}\n(() => {{\n\"use strict\";\n\nconst plan = {};\n\n{}\n{}\n}})();\n",
        embed(&plan),
        COMMON.join("\n"),
        own.join("\n"),
    );
    let text = match target {
        Target::Node => script,
        Target::Browser => format!("<!doctype html>\n<meta charset=\"utf-8\">\n<script>\n{script}</script>\n"),
    };
    Ok(Repro { text, note, inputs: program.paths() })
}
