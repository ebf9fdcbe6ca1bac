//! The explanations, for a terminal.

use std::fmt::{self, Display, Formatter};

use super::folding::{Part, parts};
use super::schema::Claim;
use super::trace::{Quoted, Trace};
use crate::explain::{Basis, Callback, Caller, Decision, Decisive, Margin, Promise, Shared, TracedTurn, Use, User};
use crate::terminal::{BOLD, DIM, printable};

const COLUMN: usize = 48;
const MOST_ROWS: usize = 14;
const MOST_NEEDS: usize = 4;

/// The decisive choice, with the failing run's turns if the passing run is to stand beside them.
pub struct Beside<'a>(pub &'a Decisive, pub Option<&'a [TracedTurn]>);

/// What a run needs, after this indent.
pub struct When<'a>(pub &'a [String], pub &'a str);

impl Display for When<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let When(needs, indent) = *self;
        if needs.is_empty() {
            return writeln!(f, "{indent}{DIM}needs nothing unusual{DIM:#}");
        }
        for (index, need) in needs.iter().take(MOST_NEEDS).enumerate() {
            writeln!(f, "{indent}{DIM}{} {}{DIM:#}", if index == 0 { "when" } else { " and" }, printable(need))?;
        }
        match needs.len().saturating_sub(MOST_NEEDS) {
            0 => Ok(()),
            more => writeln!(f, "{indent}{DIM} and {more} more (--json has them all){DIM:#}"),
        }
    }
}

/// The turns from one on, each followed by what it prints, cut to fit a column.
fn rows(turns: &[TracedTurn], from: usize) -> Vec<String> {
    let mut rows = Vec::new();
    for part in parts(turns.get(from - 1..).unwrap_or_default(), &[from]) {
        let turn = match part {
            Part::Turn(turn) => turn,
            Part::Again { last, .. } => {
                rows.push(format!("     … and so on, up to turn {last}"));
                continue;
            }
        };
        rows.push(format!("{:>3}. {}{}", turn.turn, if turn.in_cycle { "↻ " } else { "" }, turn.task.name()));
        rows.extend(turn.lines.iter().take(MOST_ROWS).map(|line| format!("       prints {}", line.text)));
        rows.extend(turn.stuck.iter().map(|_| "       never ends".into()));
    }
    if rows.len() > MOST_ROWS {
        rows.splice(MOST_ROWS / 2..rows.len() - MOST_ROWS / 2 + 1, ["     …".into()]);
    }
    let fitted = |row: String| match row.char_indices().nth(COLUMN - 1).filter(|_| row.chars().count() > COLUMN) {
        Some((end, _)) => format!("{}…", &row[..end]),
        None => row,
    };
    rows.iter().map(|row| fitted(printable(row))).collect()
}

/// Why a claim on state fails, with the values that it reads.
pub fn objection<'a>(reason: &str, operands: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let operands: Vec<_> = operands.map(|(name, value)| format!("`{name}` is {value}")).collect();
    if operands.is_empty() { reason.into() } else { format!("{reason}: {}", operands.join(", ")) }
}

impl Claim {
    pub fn objection(&self) -> Option<String> {
        Some(objection(self.reason.as_ref()?, self.values.iter().map(|it| (&*it.name, &*it.value))))
    }
}

impl Use {
    pub fn words(&self) -> String {
        let by: String = match self.by {
            User::First => "the first".into(),
            User::Second if self.is_later => "what follows the second".into(),
            User::Second => "the second".into(),
            User::Turn(turn) => format!("turn {turn}"),
        };
        format!("{by} {}", self.predicate())
    }

    pub fn predicate(&self) -> String {
        match (self.writes, &self.value) {
            _ if let Some(deed) = &self.deed => deed.clone(),
            (_, Some(value)) if self.calls => format!("calls it with {value}"),
            (_, None) if self.calls => "calls it".into(),
            (true, Some(value)) => format!("sets it to {value}"),
            (false, Some(value)) => format!("reads {value}"),
            (true, None) => "changes it".into(),
            (false, None) => "reads it".into(),
        }
    }
}

impl Shared {
    pub fn title(&self) -> String {
        let thing = match &self.kind {
            Some(kind) if *kind == self.name => kind.clone(),
            Some(kind) => format!("{kind} `{}`", self.name),
            None => format!("`{}`", self.name),
        };
        let who = match () {
            _ if self.in_passing_order => "In the other order they share",
            _ if self.is_indirect => "That decides the order of two uses of",
            _ => "They share",
        };
        format!("{who} {thing}")
    }
}

impl Decision {
    pub fn title(&self) -> String {
        format!(
            "{}: {}.",
            if self.only_change { "The decisive choice" } else { "One of several differences" },
            self.text
        )
    }
}

fn write_callbacks(f: &mut Formatter<'_>, callbacks: &[Callback]) -> fmt::Result {
    let more = if callbacks.is_empty() { "" } else { " The order inside a turn is fixed:" };
    writeln!(f, "\n  {BOLD}This is no race: every schedule has it.{BOLD:#}{more}")?;
    for Callback { turn, by, task, lines } in callbacks {
        match by {
            Caller::Task => writeln!(f, "{turn:>5}. {task}"),
            Caller::Listener => writeln!(f, "       {DIM}listener {DIM:#}  {task}"),
            Caller::Microtask => writeln!(f, "       {DIM}microtask{DIM:#}  {task}"),
            Caller::Tick => writeln!(f, "       {DIM}tick     {DIM:#}  {task}"),
        }?;
        lines
            .iter()
            .take(MOST_NEEDS)
            .try_for_each(|line| writeln!(f, "         prints {BOLD}{}{BOLD:#}", printable(line)))?;
        if lines.len() > MOST_NEEDS {
            writeln!(f, "         {DIM}…{DIM:#}")?;
        }
    }
    Ok(())
}

impl Display for Beside<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let decision = match self.0 {
            Decisive::Order(decision) | Decisive::Pick(decision) => decision,
            Decisive::EveryRunFails { callbacks } => return write_callbacks(f, callbacks),
        };
        let Decision { turn, first, second, only_change, given, shared, passing, .. } = decision;
        given.iter().take(MOST_NEEDS).try_for_each(|it| writeln!(f, "    in which {}", printable(it)))?;
        writeln!(f, "\n  {BOLD}{}{BOLD:#}", printable(&decision.title()))?;
        match second {
            Some(second) => writeln!(f, "    first   {first}\n    second  {second}")?,
            None => writeln!(f, "    in {first}")?,
        }
        for shared in shared {
            writeln!(f, "  {}:", printable(&shared.title()))?;
            let words: Vec<_> = shared.uses.iter().map(|it| printable(&it.words())).collect();
            let width = words.iter().map(|it| it.chars().count()).max().unwrap_or(0);
            for (words, it) in words.iter().zip(&shared.uses) {
                writeln!(f, "    {words:width$}  {}", Quoted(&it.at))?;
                it.caller
                    .iter()
                    .try_for_each(|at| writeln!(f, "    {DIM}{:>width$}{DIM:#}  {}", "called from", Quoted(at)))?;
            }
        }

        let Some(failing) = self.1 else { return Ok(()) };
        let [left, right] = [rows(failing, *turn), rows(&passing.trace, *turn)];
        let heading = format!("Failing, from turn {turn}");
        let width = left.iter().map(|row| row.chars().count()).fold(heading.len(), usize::max);
        let nearest = if *only_change { "The nearest passing run" } else { "A passing run" };
        writeln!(f, "\n  {DIM}{heading:width$} │ {nearest}{DIM:#}")?;
        for row in 0..left.len().max(right.len()) {
            let [left, right] = [&left, &right].map(|rows| rows.get(row).map_or("", String::as_str));
            writeln!(f, "  {left:width$} {DIM}│{DIM:#}{}{right}", if right.is_empty() { "" } else { " " })?;
        }
        writeln!(f, "  {:width$} {DIM}│ schedule {}{DIM:#}", "", passing.schedule)
    }
}

impl Display for Margin {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.jitter {
            Some(jitter) => writeln!(
                f,
                "  It holds up to --jitter {}, and {BOLD}fails with --jitter {jitter}{BOLD:#}:",
                jitter - 1
            )?,
            None => writeln!(f, "  It {BOLD}fails with --strict{BOLD:#}:")?,
        }
        write!(f, "{}", Trace(&self.witness.trace, &self.witness.schedule, None))?;
        self.needs.iter().filter(|needs| !needs.is_empty()).try_for_each(|needs| write!(f, "{}", When(needs, "    ")))
    }
}

impl Basis {
    pub fn remark(&self) -> String {
        let by = match self.by {
            Promise::Standard => "guaranteed by the standard",
            Promise::Node => "guaranteed by the rules of Node's loop",
            Promise::Assumptions => return "however late anything runs, but only under the assumptions below".into(),
        };
        format!("{by}{}", if self.if_fair { ", if all that waits is served at last" } else { "" })
    }
}

impl Display for Basis {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let extent = match self.schedules.as_deref() {
            Some("1") => "on the only schedule".into(),
            Some(count) => format!("on all {count} schedules"),
            None => "on every schedule".into(),
        };
        let Some(schedule) = &self.schedule else {
            return Ok(());
        };
        match self.schedules.as_deref() {
            Some("1") => writeln!(f, "  {DIM}{extent}, because{DIM:#}")?,
            _ => writeln!(f, "  {DIM}{extent}; on {schedule}, because{DIM:#}")?,
        }
        self.chain.iter().try_for_each(|link| writeln!(f, "    {}  {DIM}{}{DIM:#}", printable(&link.text), link.rule))
    }
}
