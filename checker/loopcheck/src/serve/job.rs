//! One check for the playground. It runs in a child process, so that no program can take the server with it.
//!
//! The check's own limits end it with an undecided report. At the backstop behind those, the child exits.

use std::io::{self, Read, Write};
use std::process::{self, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use loopcheck_host::{Model, Platform};
use serde::Deserialize;
use serde_json::{Value, json};

use super::http::Refusal;
use crate::cases::CASES;
use crate::explore::Settings;
use crate::limits::{Backstop, Lost};
use crate::load::{Directives, QUIRKS};
use crate::source::Source;
use crate::viewer;

/// The hidden subcommand that calls [`work`].
pub const SUBCOMMAND: &str = "playground-job";
const MAX_MEMORY: usize = 512 << 20;
const MOST_RESIDENT_BYTES: usize = 2 * MAX_MEMORY;
const MOST_ANSWER_BYTES: u64 = 32 << 20;
const MOST_NAME_BYTES: usize = 200;
const POLL: Duration = Duration::from_millis(10);
/// The exit status of a child that has ended itself at a limit.
const OVER_LIMIT: i32 = 4;
const CRASHED: i32 = 5;

#[derive(Deserialize)]
pub struct Order {
    /// Its extension gives the language, and its folder which files of the gallery are beside it.
    name: String,
    text: String,
    #[serde(default)]
    host: Host,
    /// `None` is `--strict`.
    jitter: Option<u32>,
    /// As `--quirks` takes it.
    quirks: Option<String>,
    latency: Option<u32>,
    #[serde(default)]
    faults: u8,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Host {
    #[default]
    Browser,
    Node,
}

impl Order {
    pub fn parse(json: &[u8]) -> Result<Self, Refusal> {
        let order: Order = serde_json::from_slice(json).map_err(|_| Refusal(400, "the settings are not valid"))?;
        if order.name.is_empty() || order.name.len() > MOST_NAME_BYTES {
            Err(Refusal(400, "the file's name is empty or too long"))
        } else if order.jitter.into_iter().chain(order.latency).any(|time| i32::try_from(time).is_err()) {
            Err(Refusal(400, "the jitter or the latency is too large"))
        } else if order.quirks.as_ref().is_some_and(|name| QUIRKS.iter().all(|(known, _)| known != name)) {
            Err(Refusal(400, "the settings are not valid"))
        } else {
            Ok(order)
        }
    }

    fn model(&self) -> Model {
        let platform = match self.host {
            Host::Browser => Platform::Browser,
            Host::Node => Platform::Node,
        };
        let quirks = QUIRKS.into_iter().find(|(name, _)| Some(*name) == self.quirks.as_deref()).map(|it| it.1);
        let Order { jitter, latency, faults, .. } = *self;
        Model { platform, jitter, latency, faults, ..Model::default() }.with_quirks(quirks.unwrap_or_default())
    }
}

/// The server's side: has a child answer the order, and ends it if nobody waits any more.
pub fn supervise(order: &[u8], max_time: Duration, is_abandoned: impl Fn() -> bool) -> Result<Vec<u8>, Refusal> {
    const OVERRUN: Refusal = Refusal(422, "the check was stopped at the playground's limit on time or memory");
    if is_abandoned() {
        return Err(OVERRUN);
    }
    let child = std::env::current_exe().and_then(|binary| {
        let mut command = Command::new(binary);
        command.args([SUBCOMMAND, "--max-time", &max_time.as_secs_f64().to_string()]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()
    });
    let mut child =
        child.map_err(|_| Refusal(500, "cannot start a check; if loopcheck was replaced, start it again"))?;
    let (mut input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
    let (send, receive) = mpsc::channel();
    thread::scope(|scope| {
        scope.spawn(move || {
            let (mut answer, written) = (Vec::new(), input.write_all(order));
            drop(input);
            let read = written.and_then(|()| output.take(MOST_ANSWER_BYTES).read_to_end(&mut answer));
            send.send(read.map(|_| answer))
        });
        let answer = loop {
            match receive.recv_timeout(POLL) {
                Err(RecvTimeoutError::Timeout) if !is_abandoned() => {}
                Ok(Ok(answer)) if (answer.len() as u64) < MOST_ANSWER_BYTES => break Some(answer),
                _ => break None,
            }
        };
        if answer.is_none() {
            _ = child.kill();
        }
        match (answer, child.wait().ok().and_then(|status| status.code())) {
            (Some(answer), Some(0)) => Ok(answer),
            (None, _) | (_, Some(OVER_LIMIT)) => Err(OVERRUN),
            _ => Err(Refusal(500, "the check crashed, which is a fault of loopcheck's")),
        }
    })
}

/// The child's side: reads an order from standard input, and gives what the page shows.
///
/// It is the child that watches the limits, since only it can see its memory on every system, and it may be orphaned.
pub fn work(max_time: Duration) -> Value {
    let backstop = Backstop { resident_bytes: MOST_RESIDENT_BYTES, ..Backstop::behind(max_time, MAX_MEMORY) };
    match backstop.run(move || answer(max_time)) {
        Ok(answer) => answer,
        Err(Lost::Overran(_)) => process::exit(OVER_LIMIT),
        Err(Lost::Panicked | Lost::NoThread(_)) => process::exit(CRASHED),
    }
}

/// The settings that a program makes itself, so that the page's controls can show them.
fn directed(entry: &Source) -> Value {
    let Directives { platform, quirks, latency, .. } = Directives::of(entry).unwrap_or_default();
    let host = platform.map(|it| if it == Platform::Node { "node" } else { "browser" });
    let quirks = QUIRKS.into_iter().find(|it| Some(it.1) == quirks).map(|it| it.0);
    json!({ "host": host, "quirks": quirks, "latency": latency.map(|it| it.to_string()) })
}

fn answer(max_time: Duration) -> Value {
    let order = match Order::parse(io::read_to_string(io::stdin()).unwrap_or_default().as_bytes()) {
        Ok(order) => order,
        Err(Refusal(_, why)) => return json!({ "error": { "message": why, "at": null } }),
    };
    let mut entry = Source::new(&order.name, &order.name, &order.text);
    entry.shelf = Some(CASES);
    let directed = directed(&entry);
    let mut answer = match viewer::survey(
        entry,
        &Settings { model: order.model(), max_time, max_memory: MAX_MEMORY, ..Settings::default() },
        usize::MAX,
    ) {
        Ok((_, _, data)) => data,
        Err(problem) => {
            let at =
                problem.at.map(|at| json!({ "file": at.file, "line": at.line, "column": at.column, "code": at.code }));
            json!({ "error": { "message": problem.message, "at": at } })
        }
    };
    answer["directed"] = directed;
    answer
}
