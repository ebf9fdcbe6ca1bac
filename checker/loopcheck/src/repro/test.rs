//! A repro of a test: a file that its real runner loads first, and that forces the schedule while that test runs.
//! `runtime/in-runner.js` is what it does there.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use loopcheck_host::{InNode, Recording, Start, State, Stop, SuppliedKind, Topic};
use loopcheck_node::fs::{Maker, SystemCalls};
use loopcheck_node::suite::Notice;
use loopcheck_script::Allowance;
use serde::Serialize;
use serde_json::json;

use super::{Repro, cannot, embed};
use crate::load::Program;
use crate::problem::Problem;
use crate::replay::{Played, Replayer, with_restarts};
use crate::suite::{Leg, TestSchedule};

const RUNTIME: &str = include_str!("runtime/in-runner.js");

/// For each runner: whether the file is an ES module, and how to load it, with `{}` for its name.
const RUNNERS: [(&str, bool, &str); 6] = [
    ("mocha", false, "Run Mocha with `--require {}`."),
    ("node", false, "Run `node --require {} --test`."),
    ("tape", false, "Run tape with `--require {}`."),
    ("jest", false, "Put {} first in Jest's `setupFilesAfterEnv`, and run Jest."),
    ("vitest", true, "Put {} first in Vitest's `setupFiles`, and run Vitest."),
    ("ava", true, "Put {} first in AVA's `require`, and run AVA."),
];

/// A turn that the runtime brings about, with what the turns from there to the next such read and draw.
#[derive(Clone, Default, Serialize)]
struct Forced {
    what: String,
    kind: &'static str,
    /// Which of the timers or file operations it is, from 0.
    nth: u32,
    /// For the start of a test.
    titles: Vec<String>,
    /// How many immediates the runner takes before it.
    steps: u32,
    given: BTreeMap<&'static str, Vec<(f64, usize)>>,
    /// Each system call: which operation's it is, and whether it is the last of that.
    calls: Vec<(u32, bool)>,
}

enum Obstacle {
    /// The schedule needs this, which was asked for before the first leg.
    Earlier(String),
    Other(Problem),
}

#[derive(Clone, Copy, Default)]
struct Planner {
    /// The last serials of timers and of other work before the first test, once that has started.
    first: Option<(u32, u32)>,
    steps: u32,
}

fn nth(serial: u32, before: u32, what: &str) -> Result<u32, Obstacle> {
    serial.checked_sub(before + 1).ok_or_else(|| Obstacle::Earlier(what.into()))
}

impl Planner {
    /// `None` for what the runner and Node do by themselves.
    fn forced(&mut self, played: &Played, first: (u32, u32)) -> Result<Option<Forced>, Obstacle> {
        let what = played.cause.what.clone();
        let (kind, nth) = match played.turn.start {
            Start::Node(InNode::Timer(serial)) => ("timer", nth(serial, first.0, &what)?),
            Start::Node(InNode::Io(serial)) if what.starts_with("the end of fs.") => {
                ("io", nth(serial, first.1, &what)?)
            }
            Start::Node(InNode::Immediate) if what == "an immediate" => ("immediate", 0),
            Start::Node(InNode::Immediate) if what == "the test runner's timeout" => ("timeout", 0),
            Start::Node(start @ (InNode::Immediate | InNode::Main | InNode::Drain)) => {
                self.steps += u32::from(start == InNode::Immediate);
                return Ok(None);
            }
            _ => return Err(Obstacle::Other(cannot(format!("a repro of a test cannot hold back {what}")))),
        };
        Ok(Some(Forced { what, kind, nth, steps: std::mem::take(&mut self.steps), ..Forced::default() }))
    }

    fn add(&mut self, turns: &mut Vec<Forced>, (played, recording): (&Played, Recording)) -> Result<(), Obstacle> {
        let (transcript, what) = (&played.taken.transcript, &played.cause.what);
        let SystemCalls { made, picks } = transcript.notices.get().cloned().unwrap_or_default();
        // The runtime makes the system calls of a turn as early as it can.
        let mut rest = made.iter().skip_while(|(maker, _)| *maker != Maker::Synchronous);
        let is_followed = picks == transcript.picks.len() && rest.all(|(maker, _)| *maker == Maker::Synchronous);
        if transcript.picks.iter().any(|&(pick, _)| pick > 0) && !(is_followed && self.first.is_some()) {
            return Err(Obstacle::Other(cannot(format!("it needs a choice inside {what} that only Node can make"))));
        }
        let Some(first) = self.first else { return Ok(()) };
        turns.extend(self.forced(played, first)?);
        let turn = turns.last_mut().expect("there is the start");
        for (maker, is_last) in made {
            match maker {
                Maker::Synchronous => {}
                Maker::Own => turn.calls.push((turn.nth, is_last)),
                Maker::Pending(serial) => turn.calls.push((nth(serial, first.1, "a file operation")?, is_last)),
            }
        }
        for (topic, value, count) in recording.given.values {
            let names = [(Topic::Date, "date"), (Topic::Clock, "clock"), (Topic::Random, "random")];
            let name = names.iter().find(|it| it.0 == topic);
            name.inspect(|it| turn.given.entry(it.1).or_default().push((value, count)));
        }
        Ok(())
    }

    /// Adds a leg's turns to those before it.
    fn plan(
        mut self,
        (leg, mut turns): (&Leg, Vec<Forced>),
        mut replayer: Replayer,
        mut state: Arc<State>,
    ) -> Result<Result<(Self, Vec<Forced>), Obstacle>, Stop> {
        let mut titles = Some(leg.titles.clone());
        for token in leg.schedule.stem.iter().chain(&leg.schedule.cycle) {
            if !state.turns().contains(&token.turn) {
                return Ok(Err(Obstacle::Other(Problem::new("the schedule does not fit the test"))));
            }
            let (played, recording) = replayer.record(&state, token, 0)?;
            let mut notices = played.taken.transcript.notices.get::<Vec<Notice>>().into_iter().flatten();
            if let Some(titles) = titles.take_if(|_| notices.any(|notice| matches!(notice, Notice::Started(..)))) {
                self = Planner { first: self.first.or(state.last_serials().next().map(|it| it.1)), steps: 0 };
                turns.push(Forced { what: "the start of a test".into(), kind: "start", titles, ..Forced::default() });
            }
            if let Err(obstacle) = self.add(&mut turns, (&played, recording)) {
                return Ok(Err(obstacle));
            }
            let Some(next) = played.taken.next else { break };
            state = next;
        }
        Ok(Ok((self, turns)))
    }
}

fn plan(program: &mut Program, legs: &[Leg], max_work: u64) -> Result<Vec<Forced>, Obstacle> {
    let (mut planner, mut turns) = Default::default();
    for leg in legs {
        program.beginning = Some(leg.beginning.clone());
        let (run, allowance) = (&leg.schedule, Allowance { work: max_work, ..Allowance::default() });
        let planned = with_restarts(program, run.model, run.speculations, &allowance, |_, replayer, initial| {
            Planner::plan(planner, (leg, Vec::clone(&turns)), replayer, initial)
        });
        (planner, turns) = planned.map_err(Obstacle::Other)??;
    }
    Ok(turns)
}

/// It starts as late as it can: at the test itself, or at the earlier one that has left work which the schedule needs.
fn shortest_plan(program: &mut Program, legs: &[Leg], max_work: u64) -> Result<Vec<Forced>, Problem> {
    let mut from = legs.len() - 1;
    loop {
        match plan(program, &legs[from..], max_work) {
            Ok(turns) if turns.is_empty() => return Err(cannot("it fails before any test has started")),
            Ok(turns) => return Ok(turns),
            Err(Obstacle::Earlier(_)) if from > 0 => from -= 1,
            Err(Obstacle::Earlier(what)) => {
                return Err(cannot(format!("it needs {what}, which is from before the tests")));
            }
            Err(Obstacle::Other(problem)) => return Err(problem),
        }
    }
}

/// The last of the `legs` is the schedule's own.
pub fn repro_of_test(
    mut program: Program,
    schedule: &TestSchedule,
    (runner, legs): (&str, &[Leg]),
    out: &Path,
    max_work: u64,
) -> Result<Repro, Problem> {
    let &(_, is_module, advice) = RUNNERS.iter().find(|it| it.0 == runner).expect("the plan names a runner");
    let ending = if is_module { "mjs" } else { "cjs" };
    if out.extension().is_none_or(|it| it != ending) {
        return Err(Problem::new(format!("a repro for this runner needs a name that ends in .{ending} after `-o`")));
    }
    if schedule.is_of_whole_file() {
        return Err(super::cannot("it needs a random number that is drawn while the file loads"));
    }
    let turns = shortest_plan(&mut program, legs, max_work)?;
    let mut numbers = schedule.schedule.stem.iter().flat_map(|it| &*it.numbers);
    let is_dated = schedule.is_dated() || numbers.any(|it| it.kind == SuppliedKind::LaterDate);
    let plan = embed(&json!({ "runner": runner, "turns": turns, "isDated": is_dated }));
    let start = match runner {
        "vitest" => "import { createRequire } from \"node:module\";\nimport * as runner from \"vitest\";\n",
        "ava" => {
            "import { createRequire } from \"node:module\";\n\
            const { default: runner } = await import(new URL(\"../lib/runner.js\", import.meta.resolve(\"ava\")));\n"
        }
        _ => "",
    };
    let arguments = if is_module { "createRequire(import.meta.url), runner" } else { "require, module.exports" };
    let text = format!(
        "// Made by `loopcheck repro`. It forces one schedule on one test.\n{start}\n{RUNTIME}\nforceInRunner({plan}, {arguments});\n"
    );
    let name = crate::terminal::printable(&Path::new(".").join(out).to_string_lossy());
    let has_earlier = turns.iter().filter(|it| it.kind == "start").count() > 1;
    let also =
        if has_earlier { " Run the whole file, since the test needs what an earlier one leaves pending." } else { "" };
    Ok(Repro { text, note: Some(advice.replace("{}", &name) + also), inputs: program.paths() })
}
