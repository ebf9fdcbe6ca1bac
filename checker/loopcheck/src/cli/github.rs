//! Annotations under GitHub Actions, which shows each beside its line of a pull request.
//!
//! <https://docs.github.com/actions/reference/workflows-and-actions/workflow-commands>

use std::borrow::Cow;
use std::env;
use std::fmt::{self, Display, Formatter};
use std::path::Path;

use crate::explain::Decisive;
use crate::judge::Standing;
use crate::paths;
use crate::problem::Problem;
use crate::report::{Report, Status};
use crate::source::Place;
use crate::suite::{Tested, Verdict};
use crate::terminal::printable;

pub fn is_in_use() -> bool {
    env::var_os("GITHUB_ACTIONS").is_some_and(|it| it == "true")
}

/// The runner obeys a line that starts with `::`, and `##[` anywhere. A report quotes what programs print.
pub fn without_commands(text: &str) -> Cow<'_, str> {
    if !is_in_use() {
        return text.into();
    }
    let defuse = |line: &str| {
        let is_command = anstream::adapter::strip_str(line).to_string().trim_start().starts_with("::");
        line.replacen("::", "| ::", usize::from(is_command)).replace("##[", "## [")
    };
    text.split_inclusive('\n').map(defuse).collect()
}

pub struct Annotation {
    level: &'static str,
    file: String,
    at: Option<(usize, usize)>,
    title: String,
    message: String,
}

impl Annotation {
    /// It stands on `file` as a whole unless there is a place in a file of the user's.
    fn new(status: Status, (file, at): (&str, Option<&Place>), title: String, message: String) -> Self {
        let at = at.filter(|at| Path::new(&at.file).is_file() && !at.file.contains("node_modules"));
        let level = match status {
            Status::Passes => "notice",
            Status::Undecided => "warning",
            Status::Fails | Status::BadInput => "error",
        };
        let file = at.map_or(file, |at| &at.file).into();
        Annotation { level, file, at: at.map(|at| (at.line, at.column)), title, message }
    }

    pub fn of_problem(file: &str, Problem { message, at }: &Problem) -> Self {
        Annotation::new(Status::BadInput, (file, at.as_deref()), "loopcheck cannot check this".into(), message.clone())
    }
}

/// A fault, with the command that replays it, and a note at each side of its race.
fn of_fault(
    mut fault: Annotation,
    file: &str,
    schedule: Option<&String>,
    decisive: Option<&Decisive>,
) -> Vec<Annotation> {
    let decision = decisive.and_then(Decisive::decision);
    fault.message.extend(decision.map(|it| format!("\n\nThe decisive choice: {}.", it.text)));
    let quoted = file.replace('\'', r"'\''");
    fault
        .message
        .extend(schedule.map(|it| format!("\n\nReplay it: npx loopcheck explain '{quoted}' --schedule '{it}'")));
    let sides = decision
        .into_iter()
        .flat_map(|it| [Some(&it.first), it.second.as_ref()].into_iter().flatten().map(move |task| (it, task)));
    let mut notes: Vec<_> = sides
        .map(|(it, task)| {
            Annotation::new(
                Status::Passes,
                (file, task.at.as_ref()),
                format!("Race behind: {}", fault.title),
                it.text.clone(),
            )
        })
        .filter(|note| note.at.is_some())
        .collect();
    notes.dedup_by_key(|note| (note.file.clone(), note.at));
    [fault].into_iter().chain(notes).collect()
}

pub fn of_tests(Tested { file, report, .. }: &Tested) -> Vec<Annotation> {
    let tests = match report {
        Ok(report) => report.tests.iter().filter(|test| test.verdict.status() != Status::Passes),
        Err(problem) => return vec![Annotation::of_problem(file, problem)],
    };
    let annotate = |test: &crate::suite::Test| {
        let word = if test.verdict == Verdict::Unknown { "undecided" } else { test.verdict.name() };
        let (title, message) = (format!("{word}: {}", test.name.join(" › ")), test.message.clone().unwrap_or_default());
        let fault = Annotation::new(test.verdict.status(), (file, test.at.as_ref()), title, message);
        of_fault(fault, file, test.witness.as_ref().map(|it| &it.schedule), test.decisive.as_ref())
    };
    tests.flat_map(annotate).collect()
}

pub fn of_check(report: &Report) -> Vec<Annotation> {
    let (file, mut all) = (&report.file, Vec::new());
    // `explain` takes no article.
    let replayable = |schedule| Option::filter(schedule, |_| report.line.is_none());
    for claim in report.claims.iter().filter(|it| it.status() != Status::Passes) {
        let title = match (claim.status(), claim.refuted) {
            (Status::Undecided, _) => "the claim is undecided",
            (_, true) => "the claim holds, but @refuted says that it must fail",
            _ => "the claim fails",
        };
        let fault = Annotation::new(claim.status(), (file, claim.at.as_ref()), title.into(), claim.claim.clone());
        all.extend(of_fault(fault, file, replayable(claim.witness.schedule.as_ref()), claim.decisive.as_ref()));
    }
    for finding in report.findings.iter().filter(|it| it.status() != Status::Passes) {
        let place = (file.as_str(), Some(&finding.at));
        let fault = Annotation::new(finding.status(), place, finding.kind.into(), finding.message.clone());
        all.extend(of_fault(fault, file, replayable(Some(&finding.witness.schedule)), finding.decisive.as_ref()));
    }
    let mut add =
        |status, at, title: &str, message| all.push(Annotation::new(status, (file, at), title.into(), message));
    for missing in report.expectations.iter().filter(|it| it.verdict == crate::judge::Verdict::Fails) {
        add(Status::Fails, None, "an expected finding is missing", format!("No schedule has `{}`.", missing.kind));
    }
    if let Some(stated) = report.stated_output.as_ref().filter(|it| it.verdict == Standing::Impossible) {
        add(Status::Fails, Some(&stated.at), "the stated output is wrong", "No schedule prints this.".into());
    }
    if !report.complete {
        add(Status::Undecided, None, "not every schedule was tried", report.undecided.join("\n"));
    }
    all
}

fn escaped(text: &str) -> String {
    Vec::from_iter(text.lines().map(|line| printable(line).replace('%', "%25"))).join("%0A")
}

impl Display for Annotation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let property = |text: &str| escaped(text).replace(':', "%3A").replace(',', "%2C");
        // GitHub counts from the repository's root, and the command may be run below it.
        let real = paths::real(&self.file).ok().filter(|real| real.is_file());
        let root =
            env::var_os("GITHUB_WORKSPACE").and_then(|it| paths::real(it).ok()).unwrap_or_else(paths::working_folder);
        write!(f, "::{} ", self.level)?;
        if let Some(real) = real {
            write!(f, "file={},", property(&paths::for_program(real.strip_prefix(root).unwrap_or(&real))))?;
            self.at.iter().try_for_each(|(line, column)| write!(f, "line={line},col={column},"))?;
        }
        writeln!(f, "title={}::{}", property(&self.title), escaped(&self.message))
    }
}
