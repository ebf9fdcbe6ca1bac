//! What `refute` found, and if that is nothing, the reason.

use std::fmt::{self, Display, Formatter};

use anstyle::Style;
use loopcheck_event_loop::proof::Property;
use loopcheck_host::{Model, Platform};
use serde::Serialize;
use serde_json::{Value, json};

use super::Counterexample;
use super::word::{Belief, Word};
use crate::judge::Verdict;
use crate::manual;
use crate::output::SCHEMA;
use crate::report::Status;

const BOLD: Style = Style::new().bold();

pub struct Refutation {
    pub(super) belief: Belief,
    pub(super) model: Model,
    pub(super) counterexample: Option<Counterexample>,
    pub(super) searched: Searched,
}

#[derive(Serialize)]
pub struct Searched {
    pub enumerated: usize,
    pub depth: usize,
    pub random: usize,
    pub seed: u64,
    /// The programs on which `check` reached a limit.
    pub undecided: usize,
}

#[derive(Serialize)]
pub(super) struct Reason {
    /// `theorem` or `rule`.
    pub kind: &'static str,
    pub name: &'static str,
    statement: &'static str,
}

impl Refutation {
    pub fn status(&self) -> Status {
        if self.counterexample.is_some() { Status::Fails } else { Status::Undecided }
    }

    /// Why no program was found, if the manual says.
    pub(super) fn reason(&self) -> Option<Reason> {
        let Belief { first, second } = self.belief;
        let name = match (first.is_within_turn() && !second.is_within_turn(), self.model.platform, first, second) {
            _ if self.counterexample.is_some() => return None,
            (true, Platform::Browser, ..) => "microtasks-drain",
            (true, Platform::Node, ..) => "node-drain",
            (_, _, Word::Message, Word::Idle) => "idle-start",
            (_, _, _, Word::Timeout(1..)) if self.model.jitter.is_some() => "time-jitter",
            _ => return None,
        };
        match Property::THEOREMS.into_iter().find(|theorem| theorem.name() == name) {
            Some(theorem) => Some(Reason { kind: "theorem", name, statement: theorem.statement() }),
            None => manual::find(name).ok().map(|entry| Reason { kind: "rule", name, statement: entry.title }),
        }
    }

    /// What `check` must be given to judge the program as it was judged here. The host is in the program.
    fn flags(&self) -> Vec<String> {
        let timing = match self.model.jitter {
            None => vec!["--strict".into()],
            Some(4) => Vec::new(),
            Some(jitter) => vec![format!("--jitter={jitter}")],
        };
        let quirks =
            crate::load::QUIRKS.into_iter().find(|it| it.1 == self.model.quirks).map(|it| format!("--quirks={}", it.0));
        let latency = self.model.latency.map(|latency| format!("--latency={latency}"));
        let faults = (self.model.faults > 0).then(|| format!("--faults={}", self.model.faults));
        timing.into_iter().chain(quirks).chain(latency).chain(faults).collect()
    }

    pub fn to_json(&self) -> Value {
        let mut object = match &self.counterexample {
            Some(Counterexample { candidate, program, report }) => json!({
                "verdict": Verdict::Fails,
                "program": program,
                "claim": self.belief.claim(),
                "module": candidate.is_module,
                "flags": self.flags(),
                "schedule": report.claims[0].witness.schedule,
                "assumptions": report.assumptions,
            }),
            None => json!({ "verdict": Verdict::Unknown, "reason": self.reason() }),
        };
        object["schema"] = SCHEMA.into();
        object["belief"] = self.belief.to_string().into();
        object["searched"] = json!(self.searched);
        object
    }
}

impl Display for Refutation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (belief, Searched { enumerated, depth, random, undecided, .. }) = (self.belief, &self.searched);
        if let Some(Counterexample { candidate, program, report }) = &self.counterexample {
            let ([first, second], file) = (belief.labels(), &report.file);
            let flags: String = self.flags().iter().map(|flag| format!(" {flag}")).collect();
            let schedule = report.claims[0].witness.schedule.as_deref().unwrap_or_default();
            writeln!(f, "{BOLD}fails{BOLD:#}: {belief}")?;
            writeln!(
                f,
                "If both are asked for {}, \"{second}\" can run ahead of \"{first}\":\n\n{program}",
                candidate.place()
            )?;
            writeln!(f, "Save it as {file}. Then:\n  loopcheck check{flags} {file}")?;
            return writeln!(f, "  loopcheck explain {file} --schedule {schedule}");
        }
        writeln!(f, "{BOLD}unknown{BOLD:#}: {belief}")?;
        writeln!(
            f,
            "No counterexample is among {enumerated} programs with both orders of asking, in contexts nested up to \
             {depth} deep,\nor {random} random larger ones."
        )?;
        if *undecided > 0 {
            writeln!(f, "Of these, {undecided} could not be decided.")?;
        }
        match self.reason() {
            Some(Reason { kind: "theorem", name, statement }) => {
                writeln!(f, "The theorem {BOLD}{name}{BOLD:#} explains it (`loopcheck prove`): {statement}")
            }
            Some(Reason { name: name @ "time-jitter", .. }) => {
                writeln!(f, "That rests on the assumption {BOLD}{name}{BOLD:#}, which `--strict` drops.")
            }
            Some(Reason { name, statement, .. }) => {
                writeln!(f, "The rule {BOLD}{name}{BOLD:#} explains it (`loopcheck rules {name}`): {statement}.")
            }
            None => writeln!(f, "No single rule is known to explain it."),
        }
    }
}
