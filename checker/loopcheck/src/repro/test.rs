//! A repro of a test: a file that its real runner loads first, and that forces the schedule while that test runs.
//! `runtime/in-runner.js` is what it does there.

use std::collections::BTreeMap;
use std::path::Path;

use loopcheck_host::{InNode, Start, State, Stop, SuppliedKind, Topic};
use loopcheck_node::suite::Notice;
use loopcheck_script::Allowance;
use serde::Serialize;
use serde_json::json;

use super::{Repro, cannot, embed};
use crate::load::Program;
use crate::problem::Problem;
use crate::replay::{Played, Replayer, Token, with_restarts};
use crate::suite::TestSchedule;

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
#[derive(Default, Serialize)]
struct Forced {
    what: String,
    kind: &'static str,
    /// Which of the test's timers or file operations it is, from 0.
    nth: u32,
    given: BTreeMap<&'static str, Vec<(f64, usize)>>,
}

/// `None` for what the runner and Node do by themselves. `first` has the last serials from before the test.
fn forced(played: &Played, first: (u32, u32)) -> Result<Option<Forced>, Problem> {
    let what = played.cause.what.clone();
    let of_test = |serial: u32, before: u32| {
        serial.checked_sub(before + 1).ok_or_else(|| cannot(format!("it needs {what}, which is from before the test")))
    };
    let (kind, nth) = match played.turn.start {
        Start::Node(InNode::Timer(serial)) => ("timer", of_test(serial, first.0)?),
        Start::Node(InNode::Io(serial)) if what.starts_with("the end of fs.") => ("io", of_test(serial, first.1)?),
        Start::Node(InNode::Immediate) if what == "an immediate" => ("immediate", 0),
        Start::Node(InNode::Immediate) if what == "the test runner's timeout" => ("timeout", 0),
        Start::Node(InNode::Immediate | InNode::Main | InNode::Drain) => return Ok(None),
        _ => return Err(cannot(format!("a repro of a test cannot hold back {what}"))),
    };
    Ok(Some(Forced { what, kind, nth, ..Forced::default() }))
}

fn plan(
    tokens: &[Token],
    mut replayer: Replayer,
    mut state: std::sync::Arc<State>,
) -> Result<Result<Vec<Forced>, Problem>, Stop> {
    let (mut turns, mut first) =
        (vec![Forced { what: "the start of the test".into(), kind: "start", ..Forced::default() }], None);
    for token in tokens {
        if !state.turns().contains(&token.turn) {
            return Ok(Err(Problem::new("the schedule does not fit the test")));
        }
        let (played, recording) = replayer.record(&state, token, 0)?;
        let notices = played.taken.transcript.notices.get::<Vec<Notice>>().into_iter().flatten();
        if first.is_none() && notices.into_iter().any(|notice| matches!(notice, Notice::Started(..))) {
            first = state.last_serials().next().map(|(_, serials)| serials);
        }
        if token.picks.iter().any(|&pick| pick > 0) {
            return Ok(Err(cannot(format!(
                "it needs a choice inside {}, such as the order of system calls",
                played.cause.what
            ))));
        }
        match first.map(|first| forced(&played, first)).transpose() {
            Ok(turn) => turns.extend(turn.flatten()),
            Err(problem) => return Ok(Err(problem)),
        }
        let given = &mut turns.last_mut().expect("there is the start").given;
        for (topic, value, count) in recording.given.values.into_iter().filter(|_| first.is_some()) {
            let names = [(Topic::Date, "date"), (Topic::Clock, "clock"), (Topic::Random, "random")];
            names.iter().filter(|it| it.0 == topic).for_each(|it| given.entry(it.1).or_default().push((value, count)));
        }
        let Some(next) = played.taken.next else { break };
        state = next;
    }
    Ok(Ok(turns))
}

/// `program` begins where the schedule does, at the test with these `titles`.
pub fn repro_of_test(
    mut program: Program,
    schedule: &TestSchedule,
    (runner, titles): (&str, &[String]),
    out: &Path,
    max_work: u64,
) -> Result<Repro, Problem> {
    let &(_, is_module, advice) = RUNNERS.iter().find(|it| it.0 == runner).expect("the plan names a runner");
    let ending = if is_module { "mjs" } else { "cjs" };
    if out.extension().is_none_or(|it| it != ending) {
        return Err(Problem::new(format!("a repro for this runner needs a name that ends in .{ending} after `-o`")));
    }
    let (run, allowance) = (&schedule.schedule, Allowance { work: max_work, ..Allowance::default() });
    let tokens: Vec<_> = run.stem.iter().chain(&run.cycle).cloned().collect();
    let turns = with_restarts(&mut program, run.model, run.speculations, &allowance, |_, replayer, initial| {
        plan(&tokens, replayer, initial)
    })??;
    let is_dated =
        schedule.is_dated() || tokens.iter().flat_map(|it| &*it.numbers).any(|it| it.kind == SuppliedKind::LaterDate);
    let plan = embed(&json!({ "runner": runner, "titles": titles, "turns": turns, "isDated": is_dated }));
    let start = match runner {
        "vitest" => "import { createRequire } from \"node:module\";\nimport * as runner from \"vitest\";\n",
        "ava" => "import { createRequire } from \"node:module\";\nimport runner from \"ava\";\n",
        _ => "",
    };
    let arguments = if is_module { "createRequire(import.meta.url), runner" } else { "require, module.exports" };
    let text = format!(
        "// Made by `loopcheck repro`. It forces one schedule on one test.\n{start}\n{RUNTIME}\nforceInRunner({plan}, {arguments});\n"
    );
    let name = crate::terminal::printable(&Path::new(".").join(out).to_string_lossy());
    Ok(Repro { text, note: Some(advice.replace("{}", &name)), inputs: program.paths() })
}
