//! What the commands write to the terminal.

use std::io::Write;

use serde::Serialize;

use super::github;
use crate::problem::Problem;
use crate::report::Status;
use crate::terminal::is_hidden;

/// A reader that has closed the pipe wants no more, and the exit status still says what was found.
pub(super) fn print_as_it_is(text: &str) {
    match anstream::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            std::process::exit(refuse(&Problem::new(format!("cannot write the report: {error}"))).code().into())
        }
        _ => {}
    }
}

pub(super) fn print(text: impl std::fmt::Display) {
    print_as_it_is(&github::without_commands(&text.to_string()));
}

/// GitHub Actions reads them on both streams, and standard output may be for JSON.
pub(super) fn annotate(beside_json: bool, annotations: impl FnOnce() -> Vec<github::Annotation>) {
    if github::is_in_use() {
        let lines = String::from_iter(annotations().iter().map(ToString::to_string));
        if beside_json { _ = write!(anstream::stderr(), "{lines}") } else { print_as_it_is(&lines) }
    }
}

/// JSON itself escapes only C0. Any other such character stands in a string, where an escape means the same.
pub(super) fn print_json(value: &impl Serialize) {
    let json = serde_json::to_string(value).expect("a report is plain data");
    let (mut text, mut copied) = (String::with_capacity(json.len() + 1), 0);
    for (index, hidden) in json.char_indices().filter(|&(_, character)| is_hidden(character)) {
        text.extend([&json[copied..index], &format!("\\u{:04x}", u32::from(hidden))]);
        copied = index + hidden.len_utf8();
    }
    // GitHub Actions would take it for a command.
    print_as_it_is(&(text + &json[copied..] + "\n").replace("##[", "##\\u005b"));
}

pub(super) fn refuse(problem: &Problem) -> Status {
    _ = writeln!(anstream::stderr(), "{}", github::without_commands(&problem.render()));
    Status::BadInput
}
