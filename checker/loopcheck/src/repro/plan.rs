//! A run's turns, in terms that the runtime can follow. `runtime/plan.d.ts` has the other side.
//!
//! The runtime knows no serials. It holds things back under a key, such as `timer`, and a turn names the oldest but
//! `nth` of those.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use loopcheck_host::{FindingKind, InBrowser, InNode, MAIN, Source, Start, State, Turn};
use serde::Serialize;

use super::{cannot, out_of_time};
use crate::load::finding_name;
use crate::problem::Problem;
use crate::replay::{Played, Replayer, Token};

/// The tasks whose names are their keys.
const NAMED: [&str; 10] = [
    "the check for unhandled rejections",
    "the rejectionhandled event",
    "a client's abort",
    "more of the page",
    "an inline module",
    "the end of the page",
    "the end of the deferred scripts",
    "the DOMContentLoaded event",
    "the end of loading",
    "the load event",
];
/// The others, by how their names start.
const KEYS: [(&str, &str); 9] = [
    ("the response to ", "response"),
    ("the body of ", "body"),
    ("a response's body", "body"),
    ("a blob's contents", "body"),
    ("the request for ", "request"),
    ("a port message", "port message"),
    ("a window message", "window message"),
    ("the end of fs.", "io"),
    ("Node's own immediate", "nothing"),
];

#[derive(Serialize)]
pub struct Planned {
    what: String,
    side: &'static str,
    key: String,
    #[serde(skip_serializing_if = "is_default")]
    nth: usize,
    #[serde(skip_serializing_if = "is_default")]
    lines: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    findings: BTreeSet<&'static str>,
    #[serde(skip_serializing_if = "is_default")]
    given: BTreeMap<String, Vec<(f64, usize)>>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

pub struct Planner<'a> {
    /// The `src` of each script in the page's markup.
    pub sources: Vec<&'a str>,
    pub max_work: u64,
    /// The same, for the last turn.
    pub last_work: u64,
    pub deadline: Instant,
}

fn name(state: &State, turn: Turn) -> String {
    state.cause(turn).map(|cause| cause.what).unwrap_or_default()
}

/// It rises with the time of asking. What has none is served oldest first.
fn serial(turn: Turn) -> u32 {
    match turn.start {
        Start::Browser(InBrowser::Timer(serial) | InBrowser::Parallel(serial))
        | Start::Node(InNode::Timer(serial) | InNode::Io(serial) | InNode::Message(serial)) => serial,
        _ => 0,
    }
}

/// Whether it is only the rest of its loop's last turn, which the machine takes apart.
fn is_sequel(state: &State, turn: Turn) -> bool {
    matches!(turn.start, Start::Node(InNode::Drain | InNode::Rest))
        || matches!(turn.start, Start::Browser(InBrowser::Queued(_)))
            && name(state, turn).starts_with("the rest of the last task")
}

impl Planner<'_> {
    fn key(&self, turn: Turn, name: &str) -> Option<String> {
        let name = if turn.on == MAIN { name } else { name.strip_suffix(", on the server")? };
        let is_in_markup = name.strip_prefix("the script ").is_some_and(|src| self.sources.contains(&src.trim()));
        let listed = KEYS.iter().find(|(start, _)| name.starts_with(start)).map(|&(_, key)| key);
        let key = match turn.start {
            Start::Browser(InBrowser::Timer(_)) | Start::Node(InNode::Timer(_)) => "timer",
            Start::Browser(InBrowser::Frame) => "frame",
            Start::Browser(InBrowser::Queued(Source::Idle)) => "idle",
            Start::Browser(InBrowser::Queued(Source::UserInteraction)) => "user",
            Start::Browser(InBrowser::Queued(Source::Channel(_))) => return None,
            Start::Node(InNode::Main) => "script",
            Start::Node(InNode::Immediate) => listed.unwrap_or("immediate"),
            Start::Node(InNode::BeforeExit) => "beforeExit",
            Start::Node(InNode::Exit) => "exit",
            // Node fires these itself, as soon as it can. The lines show whether that was in time.
            Start::Node(_) if ["a port's close event", "the closing of the other port"].contains(&name) => "close",
            _ if name == "the script" || name == "the module" => "script",
            _ if is_in_markup || NAMED.contains(&name) => name,
            _ => listed?,
        };
        Some(key.into())
    }

    fn begin(&self, state: &State, turn: Turn) -> Result<Planned, String> {
        let what = name(state, turn);
        if what.contains(", in worker ") {
            return Err("a worker has a thread of its own, which a script cannot hold back".into());
        }
        if is_sequel(state, turn) || state.pending().any(|other| is_sequel(state, other)) {
            return Err("it falls in the middle of another task, where only the engine could put it".into());
        }
        let key = self.key(turn, &what).ok_or("a repro does not hold back that kind of task")?;
        let is_older = |other: Turn| other.on == turn.on && serial(other) < serial(turn);
        let nth =
            state.causes(is_older).filter(|(it, cause)| self.key(*it, &cause.what).as_ref() == Some(&key)).count();
        let side = if turn.on == MAIN { "program" } else { "server" };
        Ok(Planned { what, side, key, nth, lines: Vec::new(), findings: BTreeSet::new(), given: BTreeMap::new() })
    }

    /// The tokens must have been replayed, so that they fit and nothing is left to load. It also says how many
    /// of the planned turns stand for the first `stem` tokens.
    pub fn plan(
        &self,
        mut replayer: Replayer,
        initial: State,
        tokens: &[&Token],
        stem: usize,
    ) -> Result<(Vec<Planned>, usize), Problem> {
        let mut in_stem = 0;
        let (mut state, mut turns) = (Arc::new(initial), Vec::<Planned>::new());
        for (index, token @ &Token { turn, .. }) in tokens.iter().copied().enumerate() {
            replayer.allowance.work = if index + 1 == tokens.len() { self.last_work } else { self.max_work };
            if Instant::now() > self.deadline {
                return Err(out_of_time());
            }
            let refuse = |why: &str| cannot(format!("turn {} is {}, and {why}", index + 1, name(&state, turn)));
            let goes_on = index > 0 && tokens[index - 1].turn.on == turn.on && is_sequel(&state, turn);
            if !replayer.executable.options().speculations.file_times_are_unread {
                return Err(cannot("a repro does not set the times of files"));
            }
            let begun = (!goes_on).then(|| self.begin(&state, turn)).transpose().map_err(|why| refuse(&why))?;
            let (Played { taken, .. }, recording) =
                replayer.record(&state, token, 0).map_err(|_| refuse("it differs from one replay to the next"))?;
            if let Some(what) = recording.given.unforced {
                return Err(refuse(&format!("a repro does not imitate {what}")));
            }
            if recording.given.picks < taken.transcript.picks.len() {
                return Err(refuse("it has a choice that only the engine can make"));
            }
            match begun {
                Some(Planned { key, .. }) if key == "close" && !taken.transcript.lines.is_empty() => {
                    return Err(refuse("Node decides when a port's `close` listeners run"));
                }
                // The runtime lets the process end, which fires `exit`, within the last turn.
                Some(Planned { key, .. }) if key == "close" || key == "exit" => {}
                begun => turns.extend(begun),
            }
            in_stem = if index < stem { turns.len() } else { in_stem };
            let planned = turns.last_mut().expect("the first turn is the script");
            planned.lines.extend(taken.transcript.lines.iter().map(|line| line.text.clone()));
            // The other kinds show in the lines, or in a turn that never ends.
            let kinds = taken.transcript.findings.iter().map(|finding| finding.kind);
            let unseen = kinds.filter(|kind| matches!(kind, FindingKind::Assertion | FindingKind::UnhandledRejection));
            planned.findings.extend(unseen.map(finding_name));
            for (topic, value, count) in recording.given.values {
                planned.given.entry(format!("{topic:?}")).or_default().push((value, count));
            }
            let Some(next) = taken.next else { break };
            state = next;
        }
        Ok((turns, in_stem))
    }
}
