//! What `check` found. Serialised, it is the JSON report, whose fields are a promise to users.

use serde::Serialize;

use crate::explain::{Basis, Decisive, Margin, NearFinding, TracedTurn, Witness};
use crate::judge::{Standing, Verdict};
use crate::output::SCHEMA;
use crate::replay::Ends;
use crate::source::Place;

#[derive(Debug, Serialize)]
pub struct Report {
    pub schema: u32,
    pub file: String,
    /// Where its code block starts, if it is from an article.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stated_output: Option<StatedOutput>,
    pub complete: bool,
    pub outcomes: Outcomes,
    pub claims: Vec<Claim>,
    pub findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub near_findings: Vec<NearFinding>,
    pub expectations: Vec<Expectation>,
    pub left_waiting: Vec<LeftWaiting>,
    pub assumptions: Vec<String>,
    pub undecided: Vec<String>,
    pub stats: Stats,
}

#[derive(Debug, Serialize)]
pub struct StatedOutput {
    pub at: Place,
    pub verdict: Standing,
}

#[derive(Debug, Serialize)]
pub struct Outcomes {
    pub count: String,
    /// An infinite set as a regular expression over its lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
    pub listed: Vec<Outcome>,
}

#[derive(Debug, Serialize)]
pub struct Outcome {
    pub lines: Vec<String>,
    pub ends: Ends,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeats: Option<Vec<String>>,
    pub schedule: String,
    /// How one run that has it departs from the ordinary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs: Option<Vec<String>>,
    /// What can give it, unless the text with short turns can.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub only: Vec<&'static str>,
}

#[derive(Debug, Serialize)]
pub struct Claim {
    pub claim: String,
    /// Where its directive is, unless a flag gave it.
    #[serde(skip)]
    pub at: Option<Place>,
    /// It must fail.
    pub refuted: bool,
    pub verdict: Verdict,
    pub guaranteed: Option<bool>,
    /// What a claim on state evaluates to where it fails.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What it reads there.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<Operand>,
    #[serde(flatten)]
    pub witness: MaybeWitness,
    /// What can give it, unless the text with short turns can.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub only: Vec<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other: Option<Witness>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decisive: Option<Decisive>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub margin: Option<Margin>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub basis: Option<Basis>,
}

#[derive(Debug, Serialize)]
pub struct Operand {
    pub name: String,
    pub value: String,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub kind: &'static str,
    pub proven: bool,
    pub expected: bool,
    pub message: String,
    pub at: Place,
    #[serde(flatten)]
    pub witness: Witness,
    /// What can give it, unless the text with short turns can.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub only: Vec<&'static str>,
    /// If it needs a slow response: with a bound on latency of fewer milliseconds, there is no such finding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latency: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decisive: Option<Decisive>,
}

/// Whether the finding that an `@expect` names is there.
#[derive(Debug, Serialize)]
pub struct Expectation {
    pub kind: &'static str,
    pub verdict: Verdict,
}

/// An `await` at which some run leaves an async function for ever.
#[derive(Debug, Serialize)]
pub struct LeftWaiting {
    pub at: Place,
    pub schedule: String,
}

#[derive(Debug, Serialize)]
pub struct Stats {
    pub states: usize,
    pub transitions: usize,
}

/// A [`Witness`], or a null schedule and an empty trace.
#[derive(Debug, Default, Serialize)]
pub struct MaybeWitness {
    pub schedule: Option<String>,
    pub trace: Vec<TracedTurn>,
}

impl From<Option<Witness>> for MaybeWitness {
    fn from(witness: Option<Witness>) -> Self {
        witness.map(|Witness { schedule, trace }| MaybeWitness { schedule: Some(schedule), trace }).unwrap_or_default()
    }
}

/// The exit status. Of several, the greatest in this order applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Passes,
    Undecided,
    Fails,
    BadInput,
}

impl Status {
    pub fn code(self) -> u8 {
        match self {
            Status::Passes => 0,
            Status::Fails => 1,
            Status::BadInput => 2,
            Status::Undecided => 3,
        }
    }
}

impl Verdict {
    pub(super) fn status(self, must_fail: bool) -> Status {
        match (self, must_fail) {
            (Verdict::Unknown, _) => Status::Undecided,
            (Verdict::Holds, false) | (Verdict::Fails, true) => Status::Passes,
            _ => Status::Fails,
        }
    }
}

impl StatedOutput {
    pub(super) fn status(&self) -> Status {
        match self.verdict {
            Standing::Only | Standing::OneOfSeveral => Status::Passes,
            Standing::Impossible => Status::Fails,
            Standing::Unknown => Status::Undecided,
        }
    }
}

impl Claim {
    pub fn status(&self) -> Status {
        self.verdict.status(self.refuted)
    }
}

impl Finding {
    pub fn status(&self) -> Status {
        match (self.proven, self.expected) {
            (false, _) => Status::Undecided,
            (true, false) => Status::Fails,
            (true, true) => Status::Passes,
        }
    }
}

impl Report {
    /// For a check that had to be abandoned at the limit that `flag` sets.
    pub fn abandoned(file: &str, flag: &str) -> Self {
        Report {
            schema: SCHEMA,
            file: file.into(),
            line: None,
            stated_output: None,
            complete: false,
            outcomes: Outcomes { count: "0".into(), pattern: None, listed: Vec::new() },
            claims: Vec::new(),
            findings: Vec::new(),
            expectations: Vec::new(),
            near_findings: Vec::new(),
            left_waiting: Vec::new(),
            assumptions: Vec::new(),
            undecided: vec![format!(
                "One step went far past {flag} and could not be interrupted, so nothing was judged."
            )],
            stats: Stats { states: 0, transitions: 0 },
        }
    }

    pub fn status(&self) -> Status {
        let expectations = self.expectations.iter().map(|expectation| expectation.verdict.status(false));
        let parts = self
            .claims
            .iter()
            .map(Claim::status)
            .chain(self.findings.iter().map(Finding::status))
            .chain(expectations)
            .chain(self.stated_output.iter().map(StatedOutput::status));
        parts.fold(if self.complete { Status::Passes } else { Status::Undecided }, Status::max)
    }
}
