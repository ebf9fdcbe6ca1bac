//! The last lines of a terminal's output for several programs: those that need attention, and a count of each kind.

use std::fmt::{self, Display, Formatter};

use super::schema::{Report, Status};
use super::terminal::colour;
use crate::problem::Problem;
use crate::terminal::{BOLD, counted, printable};

/// The worst first.
const WORDS: [(Status, &str); 4] = [
    (Status::BadInput, "refused"),
    (Status::Fails, "failed"),
    (Status::Undecided, "undecided"),
    (Status::Passes, "ok"),
];

/// It displays as nothing unless it has several programs.
#[derive(Default)]
pub struct Summary {
    /// Each program's status, name and gist.
    programs: Vec<(Status, String, String)>,
}

impl Summary {
    pub fn add(&mut self, file: &str, result: &Result<Report, Problem>) {
        self.programs.push(match result {
            Ok(report) => (report.status(), report.name(), report.summary()),
            Err(problem) => (Status::BadInput, file.into(), problem.message.lines().next().unwrap_or_default().into()),
        });
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.programs.len() < 2 {
            return Ok(());
        }
        writeln!(f, "\n\n{BOLD}Summary{BOLD:#}")?;
        let mut counts = Vec::new();
        for (status, word) in WORDS {
            let (programs, style) = (self.programs.iter().filter(|program| program.0 == status), colour(status));
            for (_, name, gist) in programs.clone().filter(|_| status != Status::Passes) {
                writeln!(f, "  {style}{word:9}{style:#}  {}: {}", printable(name), printable(gist))?;
            }
            counts.extend(Some(programs.count()).filter(|&it| it > 0).map(|it| format!("{style}{it} {word}{style:#}")));
        }
        writeln!(f, "{}: {}", counted(self.programs.len(), "program"), counts.join(", "))
    }
}
