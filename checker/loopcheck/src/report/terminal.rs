//! The report for a terminal: the verdict, then claims, findings, outcomes and assumptions.

use std::fmt::{self, Display, Formatter};

use anstyle::{AnsiColor, Style};

use super::reasons::{Beside, When};
use super::schema::{Claim, Finding, Outcome, Report, Status};
use super::trace::{Quoted, Trace};
use crate::explain::{Basis, NearFinding};
use crate::judge::{Standing, Verdict};
use crate::replay::Ends;
use crate::terminal::{BOLD, DIM, counted, printable};

const WIDTH: usize = 100;
const MOST_LINES_OF_AN_OUTCOME: usize = 60;

pub fn colour(status: Status) -> Style {
    match status {
        Status::Passes => AnsiColor::Green,
        Status::Undecided => AnsiColor::Yellow,
        Status::Fails | Status::BadInput => AnsiColor::Red,
    }
    .on_default()
    .bold()
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (status, style) = (self.status(), colour(self.status()));
        let word = match status {
            Status::Passes => "ok",
            Status::Undecided => "UNDECIDED",
            Status::Fails | Status::BadInput => "FAILED",
        };
        let name = printable(&self.name());
        writeln!(f, "{style}{word}{style:#} {BOLD}{name}{BOLD:#}: {}", self.summary())?;
        if let Some(stated) = &self.stated_output {
            let standing = match stated.verdict {
                Standing::Only => "the only one",
                Standing::OneOfSeveral => "one of several",
                Standing::Impossible => "impossible",
                Standing::Unknown => "undecided",
            };
            let style = colour(stated.status());
            writeln!(
                f,
                "\nThe output stated at {}:{} is {style}{standing}{style:#}.",
                printable(&stated.at.file),
                stated.at.line
            )?;
        }
        self.claims.iter().try_for_each(|claim| write!(f, "\n{claim}"))?;
        for missing in self.expectations.iter().filter(|expectation| expectation.verdict != Verdict::Holds) {
            let (style, why) = (
                colour(missing.verdict.status(false)),
                if missing.verdict == Verdict::Fails { "no run has it" } else { "none was proved" },
            );
            writeln!(f, "\n{style}missing{style:#}  @expect {}: {why}", missing.kind)?;
        }
        self.findings.iter().try_for_each(|finding| write!(f, "\n{finding}"))?;
        self.near_findings.iter().try_for_each(|near| write!(f, "\n{near}"))?;
        for waiting in &self.left_waiting {
            writeln!(
                f,
                "\n{BOLD}note{BOLD:#}  an async function can be left waiting here for ever\n    {}",
                Quoted(&waiting.at)
            )?;
        }
        if self.findings.iter().any(|it| it.status() == Status::Fails)
            || self.claims.iter().any(|it| it.status() == Status::Fails && it.witness.schedule.is_some())
        {
            writeln!(
                f,
                "\n{DIM}`loopcheck explain FILE --schedule S` shows each callback and microtask of a run, and `loopcheck repro` forces it.{DIM:#}"
            )?;
        }
        self.write_outcomes(f)?;
        for (title, items) in [("Not decided", &self.undecided), ("Assumptions", &self.assumptions)]
            .into_iter()
            .filter(|(_, items)| !items.is_empty())
        {
            writeln!(f, "\n{BOLD}{title}{BOLD:#}")?;
            items.iter().try_for_each(|item| writeln!(f, "  - {}", printable(item)))?;
        }
        let extent = if self.complete { "Every schedule was explored" } else { "Explored in part" };
        writeln!(
            f,
            "\n{DIM}{extent}: {}, {}.{DIM:#}",
            counted(self.stats.states, "state"),
            counted(self.stats.transitions, "transition")
        )
    }
}

impl Report {
    pub(super) fn name(&self) -> String {
        self.file.clone() + &self.line.map(|line| format!(":{line}")).unwrap_or_default()
    }

    pub fn summary(&self) -> String {
        let claims = |status| self.claims.iter().filter(|claim| claim.status() == status).count();
        let findings = |status| self.findings.iter().filter(|finding| finding.status() == status).count();
        let missing = self.expectations.iter().filter(|expectation| expectation.verdict == Verdict::Fails).count();
        let parts = [
            (claims(Status::Fails), "claim", " not met"),
            (findings(Status::Fails), "finding", ""),
            (missing, "expected finding", " missing"),
            (findings(Status::Undecided), "suspicion", ""),
            (claims(Status::Undecided), "claim", " undecided"),
            (claims(Status::Passes), "claim", " met"),
            (findings(Status::Passes), "expected finding", ""),
        ];
        let outcomes = match (self.outcomes.count.as_str(), self.complete) {
            ("infinite", _) => "infinitely many outcomes".into(),
            ("0", false) => "no outcome reached".into(),
            (count, true) => counted(count, "outcome"),
            (count, false) => format!("at least {}", counted(count, "outcome")),
        };
        let parts =
            parts.into_iter().filter(|(count, ..)| *count > 0).map(|(count, noun, state)| counted(count, noun) + state);
        parts.chain([outcomes]).collect::<Vec<_>>().join(", ")
    }

    fn write_outcomes(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (count, listed) = (&self.outcomes.count, &self.outcomes.listed);
        if listed.is_empty() {
            return Ok(());
        }
        writeln!(
            f,
            "\n{BOLD}{}{BOLD:#}",
            if listed.len() == 1 { "Outcome" } else { "Outcomes, the most ordinary first" }
        )?;
        self.outcomes.pattern.iter().try_for_each(|pattern| writeln!(f, "{DIM} all{DIM:#}  {}", printable(pattern)))?;
        for (number, outcome) in (1..).zip(listed) {
            write!(f, "{DIM}{number:>4}{DIM:#}  {outcome}")?;
            outcome
                .needs
                .iter()
                .filter(|_| count != "1")
                .try_for_each(|needs| write!(f, "{}", When(needs, "        ")))?;
        }
        match count.as_str() {
            "infinite" => writeln!(f, "      … and infinitely many more"),
            _ if *count != listed.len().to_string() => writeln!(f, "      … of {count} (--list shows more)"),
            _ => Ok(()),
        }
    }
}

/// It displays as nothing if the list is empty.
struct Only<'a>(&'a [&'static str]);

impl Display for Only<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() { Ok(()) } else { write!(f, "  [only: {}]", self.0.join(", ")) }
    }
}

impl Display for Outcome {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let shown = |lines: &[String]| {
            let mut shown: Vec<String> =
                lines.iter().map(|line| if line.is_empty() { "\"\"".into() } else { printable(line) }).collect();
            if let Some(hidden @ 2..) = shown.len().checked_sub(MOST_LINES_OF_AN_OUTCOME) {
                let middle = MOST_LINES_OF_AN_OUTCOME / 2;
                shown.splice(middle..middle + hidden, [format!("… {hidden} more lines …")]);
            }
            shown
        };
        let mut parts = shown(&self.lines);
        let repeats = self.repeats.as_deref().filter(|repeats| !repeats.is_empty());
        parts.extend(repeats.map(|repeats| format!("({}) for ever", shown(repeats).join(" → "))));
        if parts.is_empty() {
            parts.push("(prints nothing)".into());
        }
        let fits = parts.iter().map(|part| part.chars().count() + 3).sum::<usize>() <= WIDTH;
        let ending = match self.ends {
            Ends::Idle => "",
            Ends::Exit => "  [exit: the process is ended early]",
            Ends::Never => "  [never ends: tasks go on for ever]",
            Ends::Starved => "  [starved: a microtask checkpoint never ends]",
            Ends::Blocked => "  [blocked: a script never returns]",
        };
        writeln!(
            f,
            "{}{BOLD}{ending}{}{BOLD:#}",
            parts.join(&if fits { format!(" {DIM}→{DIM:#} ") } else { "\n      ".into() }),
            Only(&self.only)
        )
    }
}

impl Display for Claim {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let promise = self.basis.as_ref().map(Basis::remark);
        let (word, remark) = match (self.verdict, self.refuted, self.guaranteed) {
            (Verdict::Holds, true, _) => ("holds", "but @refuted says that it must fail"),
            (Verdict::Holds, _, Some(true)) => ("holds", promise.as_deref().unwrap_or("a run shows it")),
            (Verdict::Holds, ..) if self.margin.is_some() => ("holds", "but only while nothing runs late"),
            (Verdict::Holds, _, Some(false)) => {
                ("holds", "but only while nothing runs late: --strict shows how it breaks")
            }
            (Verdict::Holds, _, None) => ("holds", promise.as_deref().unwrap_or("under the assumptions below")),
            (Verdict::Fails, true, _) => ("refuted", "as expected"),
            (Verdict::Fails, ..) if self.witness.trace.is_empty() => {
                ("fails", "no run does this, under the assumptions below")
            }
            (Verdict::Fails, ..) => ("fails", "on this schedule:"),
            (Verdict::Vacuous, ..) if self.claim.starts_with("finally") => {
                ("vacuous", "no run ends idle, so it is never tested: is an interval left running?")
            }
            (Verdict::Vacuous, ..) => ("vacuous", "no run prints the second label: is it misspelt?"),
            (Verdict::Unknown, ..) => ("unknown", "not decided within the limits"),
        };
        let style = colour(self.status());
        writeln!(f, "{style}{word}{style:#}  {}{}  {DIM}{remark}{DIM:#}", printable(&self.claim), Only(&self.only))?;
        if let Some(schedule) =
            self.witness.schedule.as_ref().filter(|_| self.verdict == Verdict::Fails || self.refuted)
        {
            write!(f, "{}", Trace(&self.witness.trace, schedule, self.decisive.as_ref()))?;
        }
        self.objection().iter().try_for_each(|it| writeln!(f, "  and then {BOLD}{}{BOLD:#}", printable(it)))?;
        self.other.iter().try_for_each(|other| {
            write!(f, "  while this one prints something else:\n{}", Trace(&other.trace, &other.schedule, None))
        })?;
        let failing = self.other.is_none().then_some(&self.witness.trace[..]);
        self.decisive.iter().try_for_each(|decisive| write!(f, "{}", Beside(decisive, failing)))?;
        self.margin.iter().try_for_each(|margin| write!(f, "{margin}"))?;
        self.basis.iter().try_for_each(|basis| write!(f, "{basis}"))
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let style = colour(self.status());
        let standing = match self.status() {
            Status::Undecided => " (suspected, not proved)",
            Status::Passes => " (expected)",
            _ => "",
        };
        writeln!(
            f,
            "{style}{}{standing}{style:#}  {}{}\n    {}",
            self.kind,
            printable(&self.message),
            Only(&self.only),
            Quoted(&self.at)
        )?;
        if let Some(latency) = self.latency {
            writeln!(f, "  It {BOLD}needs a slow response{BOLD:#}: there is none with --latency {}.", latency - 1)?;
        }
        write!(
            f,
            "  {DIM}on this schedule:{DIM:#}\n{}",
            Trace(&self.witness.trace, &self.witness.schedule, self.decisive.as_ref())
        )?;
        self.decisive.iter().try_for_each(|decisive| write!(f, "{}", Beside(decisive, Some(&self.witness.trace))))
    }
}

impl Display for NearFinding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let when = match self.margin.jitter {
            Some(jitter) => format!("none up to {} ms late; one at {jitter} (--jitter {jitter})", jitter - 1),
            None => "none unless something runs late (--strict)".into(),
        };
        writeln!(
            f,
            "{BOLD}note{BOLD:#}  {}: {when}: {}\n    {}",
            self.kind,
            printable(&self.message),
            Quoted(&self.at)
        )?;
        write!(f, "{}", Trace(&self.margin.witness.trace, &self.margin.witness.schedule, None))
    }
}
