//! The verdicts, for a terminal and as JSON.

use std::fmt::{self, Display, Formatter};

use anstyle::{AnsiColor, Style};
use loopcheck_event_loop::Engine;
use serde_json::{Value, json};

use super::trace::Trace;
use super::{Judgement, Proofs, Verdict};

const GOOD: Style = AnsiColor::Green.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();
const OPEN: Style = AnsiColor::Yellow.on_default().bold();
const REFUTED: Style = AnsiColor::Cyan.on_default().bold();
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

/// Lines up with the name that follows a verdict.
const INDENT: &str = "           ";

impl Proofs {
    /// 1 if a theorem or a check fails; 3 if one is undecided, or a non-theorem was not refuted; otherwise 0. What an
    /// engine breaks is a fact about that engine, and no failure.
    pub fn exit_status(&self) -> u8 {
        let promised = || self.theorems.iter().chain(&self.checks);
        let is_settled = |it: &Judgement| it.holds() && it.engines.iter().all(|(_, own)| own.holds() || own.fails());
        if promised().any(Judgement::fails) {
            1
        } else if promised().all(is_settled) && self.non_theorems.iter().all(Judgement::fails) {
            0
        } else {
            3
        }
    }

    pub fn to_json(&self) -> Value {
        json!({
            "schema": 1,
            "bound": self.bound,
            "mutant": self.mutant.map(|(name, _)| name),
            "theorems": self.theorems.iter().map(Judgement::to_json).collect::<Value>(),
            "checks": self.checks.iter().map(Judgement::to_json).collect::<Value>(),
            "refuted": self.non_theorems.iter().map(Judgement::to_json).collect::<Value>(),
        })
    }

    /// The report for a terminal, with ANSI colours.
    pub fn render(&self) -> String {
        fmt::from_fn(|f| self.write(f)).to_string()
    }

    /// Each theorem that an engine breaks, with all the engines that do.
    fn departures(&self) -> Vec<(&Judgement, Vec<&'static str>)> {
        let open = self.theorems.iter().flat_map(|theorem| &theorem.engines).filter(|(_, own)| own.fails());
        let open: Vec<_> = open.collect();
        let alike = open.chunk_by(|one, other| one.1.property == other.1.property);
        alike.map(|alike| (&alike[0].1, alike.iter().map(|(engine, _)| engine.name()).collect())).collect()
    }

    fn write(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let total = self.theorems.len();
        let failing: Vec<_> =
            self.theorems.iter().filter(|each| each.fails()).map(|each| each.property.name()).collect();
        let undecided = self.theorems.iter().filter(|each| !each.holds()).count();
        let failed_check = self.checks.iter().filter(|check| !check.holds()).min_by_key(|check| !check.fails());
        match (failing.len(), undecided) {
            (0, _) if let Some(check) = failed_check => {
                let (style, words) =
                    if check.fails() { (BAD, "A check fails") } else { (OPEN, "A check is undecided") };
                writeln!(f, "{style}{words}:{style:#} {}", check.property.name())?
            }
            (0, 0) => writeln!(f, "{GOOD}All {total} theorems hold.{GOOD:#}")?,
            (0, _) => writeln!(f, "{OPEN}Undecided: {undecided} of {total} theorems.{OPEN:#}")?,
            (1, _) => writeln!(f, "{BAD}1 of {total} theorems fails:{BAD:#} {}", failing[0])?,
            (count, _) => writeln!(f, "{BAD}{count} of {total} theorems fail:{BAD:#} {}", failing.join(", "))?,
        }
        let departures = self.departures();
        for (theorem, engines) in &departures {
            let verb = if engines.len() == 1 { "departs" } else { "depart" };
            writeln!(f, "{} {verb} from {BOLD}{}{BOLD:#}.", engines.join(" and "), theorem.property.name())?;
        }
        if let Some((name, change)) = self.mutant {
            writeln!(f, "This is the mutant {BOLD}{name}{BOLD:#}: {change}.")?;
        }

        writeln!(f)?;
        let (failing, others): (Vec<_>, Vec<_>) = self.theorems.iter().partition(|each| each.fails());
        for theorem in failing {
            theorem.write(f, (BAD, "fails"))?;
            writeln!(f)?;
        }
        others.into_iter().try_for_each(|theorem| theorem.write(f, (BAD, "fails")))?;

        writeln!(f, "\n{BOLD}What the proofs rest on:{BOLD:#}\n")?;
        self.checks.iter().try_for_each(|check| check.write(f, (BAD, "fails")))?;

        for alike in departures.chunk_by(|one, other| one.1 == other.1) {
            writeln!(f, "\n{BOLD}Not in {}:{BOLD:#}", alike[0].1.join(" or "))?;
            for (theorem, _) in alike {
                writeln!(f)?;
                theorem.write(f, (REFUTED, "broken"))?;
            }
        }

        writeln!(f, "\n{BOLD}Often believed, but not promised:{BOLD:#}")?;
        self.non_theorems.iter().try_for_each(|belief| {
            writeln!(f)?;
            belief.write(f, (REFUTED, "refuted"))
        })
    }
}

impl Judgement {
    pub(super) fn holds(&self) -> bool {
        matches!(self.verdict, Verdict::Holds)
    }

    pub(super) fn fails(&self) -> bool {
        matches!(self.verdict, Verdict::Fails(_))
    }

    fn to_json(&self) -> Value {
        let mut json = json!({
            "name": self.property.name(),
            "statement": self.property.statement(),
            "scope": self.scope,
            "states": self.states,
        });
        json["verdict"] = match &self.verdict {
            Verdict::Holds => "holds".into(),
            Verdict::Fails(trace) => {
                let steps = trace.steps.iter();
                json["trace"] = steps
                    .map(|step| json!({ "turn": step.turn, "step": step.text, "repeats": step.repeats }))
                    .collect();
                json["reason"] = trace.conclusion.as_str().into();
                "fails".into()
            }
            Verdict::Unknown(reason) => {
                json["reason"] = (*reason).into();
                "unknown".into()
            }
        };
        if !self.engines.is_empty() {
            let of_engine = |(engine, own): &(Engine, Judgement)| {
                let mut json = own.to_json();
                json["engine"] = engine.name().into();
                json
            };
            json["engines"] = self.engines.iter().map(of_engine).collect();
        }
        json
    }

    fn write(&self, f: &mut Formatter<'_>, if_it_fails: (Style, &str)) -> fmt::Result {
        let (style, word) = match self.verdict {
            Verdict::Holds => (GOOD, "holds"),
            Verdict::Fails(_) => if_it_fails,
            Verdict::Unknown(_) => (OPEN, "unknown"),
        };
        writeln!(f, "  {style}{word:<7}{style:#}  {BOLD}{}{BOLD:#}", self.property.name())?;
        writeln!(f, "{INDENT}{}", self.property.statement())?;
        match &self.verdict {
            Verdict::Holds => writeln!(f, "{INDENT}{DIM}For {} ({} states).{DIM:#}", self.scope, grouped(self.states)),
            Verdict::Fails(trace) => trace.fmt(f),
            Verdict::Unknown(reason) => {
                writeln!(f, "{INDENT}Undecided after {} states: {reason}.", grouped(self.states))
            }
        }?;
        self.engines.iter().try_for_each(|(engine, own)| match own.verdict {
            Verdict::Unknown(reason) => writeln!(f, "{INDENT}{OPEN}Undecided for {}:{OPEN:#} {reason}.", engine.name()),
            _ => Ok(()),
        })
    }
}

impl Display for Trace {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (mut turn, mut repeats) = (None, false);
        for step in &self.steps {
            if step.repeats && !repeats {
                writeln!(f, "{INDENT}  {BOLD}and then, for ever:{BOLD:#}")?;
            }
            let margin = step.turn.filter(|_| step.turn != turn).map(|turn| format!("turn {turn}")).unwrap_or_default();
            let rule = if step.turn.is_some() { '│' } else { '·' };
            writeln!(f, "{INDENT}  {DIM}{margin:<7}{rule}{DIM:#} {}", step.text)?;
            (turn, repeats) = (step.turn, step.repeats);
        }
        writeln!(f, "{INDENT}{}", self.conclusion)
    }
}

/// With commas between the thousands.
fn grouped(number: usize) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}
