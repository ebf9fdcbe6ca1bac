//! One check for the playground. It runs in a child process, so that no program can take the server with it.
//!
//! The check's own limits end it with an undecided report. At the backstop behind those, the child exits.

use std::io::{self, Read, Write};
use std::process::{self, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use serde_json::Value;

use super::http::Refusal;
use crate::limits::{Backstop, Lost};
use crate::playground::{MAX_MEMORY, answer};

/// The hidden subcommand that calls [`work`].
pub const SUBCOMMAND: &str = "playground-job";
const MOST_RESIDENT_BYTES: usize = 2 * MAX_MEMORY;
const MOST_ANSWER_BYTES: u64 = 32 << 20;
const POLL: Duration = Duration::from_millis(10);
/// The exit status of a child that has ended itself at a limit.
const OVER_LIMIT: i32 = 4;
const CRASHED: i32 = 5;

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
    match backstop.run(move || answer(io::read_to_string(io::stdin()).unwrap_or_default().as_bytes(), max_time)) {
        Ok(answer) => answer,
        Err(Lost::Overran(_)) => process::exit(OVER_LIMIT),
        Err(Lost::Panicked | Lost::NoThread(_)) => process::exit(CRASHED),
    }
}
