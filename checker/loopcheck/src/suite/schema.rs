//! What `test` found. Serialised, it is the JSON report, whose fields are a promise to users.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::Serialize;

use crate::explain::{Decisive, Witness};
use crate::problem::Problem;
use crate::report::Status;
use crate::source::Place;

pub struct Tested {
    pub file: String,
    pub report: Result<FileReport, Problem>,
    pub time: Duration,
}

#[derive(Serialize)]
pub struct FileReport {
    pub schema: u32,
    pub file: String,
    pub runner: String,
    pub tests: Vec<Test>,
    pub assumptions: BTreeSet<String>,
}

/// Of two that a test gets, the greater stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    #[default]
    Passes,
    Skipped,
    Unknown,
    Refused,
    Flaky,
    Fails,
}

#[derive(Default, Serialize)]
pub struct Test {
    pub name: Vec<String>,
    pub verdict: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// Where it fails or is refused, or else where it is declared.
    pub at: Option<Place>,
    /// A run that fails.
    #[serde(flatten)]
    pub witness: Option<Witness>,
    /// Where that run makes the first draw that it needs, and then the callers of that code.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub drawn_in: Vec<Place>,
    /// For a flaky test, one that passes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passing: Option<Witness>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decisive: Option<Decisive>,
    /// For a flaky test, the least `--jitter` under which it still is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lateness: Option<u32>,
    /// The engines in which it fails, unless Node 26 does.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub only: Vec<&'static str>,
    /// How many states were searched.
    pub states: usize,
    /// Tests that run side by side share theirs.
    #[serde(skip)]
    pub time: Duration,
}

/// Of a test as the runner names it.
pub fn titles(id: &str) -> Vec<String> {
    serde_json::from_str::<(Vec<String>, u32)>(id).map_or_else(|_| vec![id.into()], |(titles, _)| titles)
}

/// The tests that can fail, the likeliest first.
pub fn failing(files: &[Tested]) -> Vec<(&Tested, &Test)> {
    let tests = files.iter().flat_map(|file| file.tests().iter().map(move |test| (file, test)));
    let mut failing: Vec<_> = tests.filter(|(_, test)| test.verdict >= Verdict::Flaky).collect();
    failing.sort_by_key(|(_, test)| {
        (test.verdict != Verdict::Fails, !test.only.is_empty(), test.lateness.unwrap_or(u32::MAX))
    });
    failing
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Passes => "passes",
            Verdict::Skipped => "skipped",
            Verdict::Unknown => "unknown",
            Verdict::Refused => "refused",
            Verdict::Flaky => "flaky",
            Verdict::Fails => "fails",
        }
    }

    pub fn status(self) -> Status {
        match self {
            Verdict::Passes | Verdict::Skipped => Status::Passes,
            Verdict::Unknown => Status::Undecided,
            Verdict::Refused => Status::BadInput,
            Verdict::Flaky | Verdict::Fails => Status::Fails,
        }
    }
}

impl Test {
    /// A verdict with its reason, and without a run. Testing Library colours its messages wherever they go.
    pub fn because(verdict: Verdict, message: impl Into<String>) -> Self {
        Test { verdict, message: Some(anstream::adapter::strip_str(&message.into()).to_string()), ..Test::default() }
    }

    pub fn refused(problem: Problem) -> Self {
        Test { at: problem.at.map(|at| *at), ..Test::because(Verdict::Refused, problem.message) }
    }
}

impl Tested {
    pub fn tests(&self) -> &[Test] {
        self.report.as_ref().map_or(&[], |report| &report.tests)
    }

    pub fn status(&self) -> Status {
        let own = if self.report.is_ok() { Status::Passes } else { Status::BadInput };
        self.tests().iter().map(|test| test.verdict.status()).fold(own, Status::max)
    }
}
