//! An explanation for a terminal. Under a step stand the parts of the state that it changed, and under a turn all.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use super::{Explanation, List, StateEntry, StepEntry, Thing, TurnEntry};
use crate::explain::foreign;
use crate::source::Place;
use crate::terminal::{BOLD, DIM, printable};

const ACTION_WIDTH: usize = 62;
const MARGIN: &str = "         │ ";
const LABEL_WIDTH: usize = 22;
const MOST_LINES: usize = 20;
/// Turns that were not recorded are told only for their findings, and a fault in a loop has thousands.
const MOST_UNRECORDED_TURNS: usize = 10;
const EMPTY: &str = "empty";

/// The parts of a state that are not empty, by rank and label.
type Panel = BTreeMap<(u8, String), Vec<String>>;

struct Writer<'a, 'b> {
    f: &'a mut Formatter<'b>,
    explanation: &'a Explanation,
    /// The state as the reader last saw it.
    shown: Panel,
    steps: usize,
}

impl Display for Explanation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Writer { f, explanation: self, shown: Panel::new(), steps: 0 }.run()
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn joined(lines: &[String]) -> String {
    let quote = |line: &String| format!("\"{}\"", printable(line));
    let mut shown: Vec<_> = lines.iter().take(MOST_LINES).map(quote).collect();
    if let [_, .., last] = &lines[MOST_LINES.min(lines.len())..] {
        shown.extend([format!("… {} more …", lines.len() - MOST_LINES - 1), quote(last)]);
    } else {
        shown.extend(lines.get(MOST_LINES).map(quote));
    }
    shown.join(" ")
}

impl Writer<'_, '_> {
    fn place(&self, place: &Place) -> String {
        if place.file == self.explanation.file {
            return format!("line {}", place.line);
        }
        format!("{}:{}", printable(&place.label), place.line)
    }

    fn thing(&self, Thing { what, at }: &Thing) -> String {
        printable(what) + &at.as_ref().map(|at| format!(" ({})", self.place(at))).unwrap_or_default()
    }

    fn rows<T>(list: &List<T>, row: impl FnMut(&T) -> String) -> Vec<String> {
        list.items.iter().map(row).chain((list.more > 0).then(|| format!("… {} more", list.more))).collect()
    }

    fn panel(&self, state: &StateEntry) -> Panel {
        let rows = |list| Self::rows(list, |thing| self.thing(thing));
        let stack = Some(rows(&state.stack).join(" › ")).filter(|stack| !stack.is_empty());
        let suspended = Self::rows(&state.suspended, |it| {
            let branch = it.depth.checked_sub(1).map(|above| "  ".repeat(above) + "└ awaits ").unwrap_or_default();
            format!("{branch}{} ({})", printable(&it.function), self.place(&it.at))
        });
        let parts = [
            (0, "stack", Vec::from_iter(stack)),
            (1, "suspended", suspended),
            (2, "microtasks", rows(&state.microtasks)),
            (4, "timers", rows(&state.timers)),
            (5, "requests", rows(&state.requests)),
            (6, "frame callbacks", rows(&state.frame_callbacks)),
        ];
        let queues = state.queues.iter().map(|queue| ((3, format!("{} queue", queue.source)), rows(&queue.tasks)));
        let parts = parts.into_iter().map(|(rank, label, rows)| ((rank, label.to_owned()), rows));
        parts.chain(queues).filter(|(_, rows)| !rows.is_empty()).collect()
    }

    fn state(&mut self, state: &StateEntry, is_whole: bool) -> fmt::Result {
        let panel = self.panel(state);
        let emptied = self.shown.keys().filter(|part| !panel.contains_key(part)).map(|part| (part, None));
        let changed = panel.iter().filter(|(part, rows)| is_whole || self.shown.get(part) != Some(rows));
        let parts: BTreeMap<_, _> = changed.map(|(part, rows)| (part, Some(rows))).chain(emptied).collect();
        for ((_, label), rows) in parts {
            for (index, row) in rows.map_or(&[EMPTY.to_owned()][..], Vec::as_slice).iter().enumerate() {
                let label = if index == 0 { label.as_str() } else { "" };
                writeln!(self.f, "{DIM}{MARGIN}{label:LABEL_WIDTH$} {row}{DIM:#}")?;
            }
        }
        self.shown = panel;
        Ok(())
    }

    fn step(&mut self, step: &StepEntry) -> fmt::Result {
        self.steps += 1;
        let number = self.steps;
        match (&step.prints, &step.action.at) {
            (Some(line), Some(at)) => {
                let at = self.place(at);
                writeln!(self.f, "{number:>5}  print {BOLD}\"{}\"{BOLD:#} ({at})", printable(line))
            }
            _ => {
                let action = self.thing(&step.action);
                writeln!(self.f, "{number:>5}  {action:ACTION_WIDTH$} {DIM}[{}]{DIM:#}", step.rules.join(", "))
            }
        }
    }

    fn turn(&mut self, turn: &TurnEntry) -> fmt::Result {
        let (task, cycle) = (self.thing(&turn.task), if turn.in_cycle { "  ↻ in the cycle" } else { "" });
        let events = turn.events.as_ref().map(|events| format!(" ({})", printable(events))).unwrap_or_default();
        writeln!(self.f, "\n{BOLD}Turn {}: {task}{events}{BOLD:#}  {DIM}{}{DIM:#}{cycle}", turn.turn, turn.token)?;
        let others = Self::rows(&turn.alternatives, |other| self.thing(&other.task));
        if !others.is_empty() {
            writeln!(self.f, "       it could also have been: {}", others.join("; "))?;
        }
        let mut labels: Vec<_> = turn.labels.iter().filter(|it| !it.is_empty()).map(|it| printable(it)).collect();
        labels.dedup();
        if !labels.is_empty() {
            writeln!(self.f, "       it could go other ways, and here: {}", labels.join("; "))?;
        }
        let shows_all = self.explanation.shows_routine;
        let steps: Vec<_> = turn.steps.iter().filter(|step| shows_all || !step.routine).collect();
        for stretch in steps.chunk_by(|one, other| one.foreign && other.foreign && !shows_all) {
            let step = stretch[stretch.len() - 1];
            if stretch.len() == 1 {
                self.step(step)?;
            } else {
                let authors = stretch.iter().filter_map(|step| step.author.as_deref());
                writeln!(self.f, "       {DIM}… {}{DIM:#}", printable(&foreign::summary(stretch.len(), authors)))?;
            }
            // What a script asks for is said by the step itself.
            let state = step.state.iter().find(|_| !step.is_asked_for);
            state.into_iter().try_for_each(|state| self.state(state, step.step == Some("EndTurn")))?;
        }
        let printing =
            if turn.more_lines.is_empty() { String::new() } else { format!(", printing {}", joined(&turn.more_lines)) };
        match turn.more_steps {
            Some(0) => {}
            Some(more) => writeln!(self.f, "       … {}{printing}", counted(more, "more step"))?,
            None => writeln!(self.f, "       … its steps are folded{printing}")?,
        }
        turn.last_state.iter().try_for_each(|state| self.state(state, true))?;
        for finding in &turn.findings {
            let (doubt, at) = (if finding.proven { "" } else { "suspected " }, self.place(&finding.at));
            writeln!(self.f, "    !  {BOLD}{doubt}{}{BOLD:#} ({at}): {}", finding.kind, printable(&finding.message))?;
        }
        Ok(())
    }

    fn run(mut self) -> fmt::Result {
        let it = self.explanation;
        writeln!(self.f, "{BOLD}{}{BOLD:#}: one run, of {}", printable(&it.file), counted(it.turn_count, "turn"))?;
        let (mut previous, mut unrecorded): (Option<&TurnEntry>, usize) = (None, 0);
        for turn in &it.turns {
            unrecorded += usize::from(turn.more_steps.is_none());
            if turn.more_steps.is_none() && unrecorded > MOST_UNRECORDED_TURNS && turn.turn < it.turn_count {
                continue;
            }
            if previous.is_some_and(|previous| previous.scheduled && !turn.scheduled) {
                writeln!(self.f, "\n{BOLD}The schedule ends here. The run goes on in the most ordinary way.{BOLD:#}")?;
            }
            if let folded @ 1.. = turn.turn - previous.map_or(0, |previous| previous.turn) - 1 {
                writeln!(self.f, "\n{DIM}… {} folded …{DIM:#}", counted(folded, "turn"))?;
                self.shown.clear();
            }
            self.turn(turn)?;
            previous = Some(turn);
        }

        let rule = it.rule.map(|rule| format!(" {DIM}[{rule}]{DIM:#}")).unwrap_or_default();
        writeln!(self.f, "\n{BOLD}{}{BOLD:#}{rule}", it.conclusion)?;
        let waiting: Vec<_> = it.left_waiting.iter().map(|thing| self.thing(thing)).collect();
        for thing in waiting.iter().take(MOST_LINES) {
            writeln!(self.f, "  left waiting  {thing}")?;
        }
        if waiting.len() > MOST_LINES {
            writeln!(self.f, "  left waiting  … {} more", waiting.len() - MOST_LINES)?;
        }
        writeln!(self.f, "  output        {}", if it.lines.is_empty() { "none".into() } else { joined(&it.lines) })?;
        if !it.repeats.is_empty() {
            writeln!(self.f, "  and for ever  {}", joined(&it.repeats))?;
        }
        writeln!(self.f, "  schedule      {}", it.schedule)?;
        let unfold = if it.shows_routine { "" } else { "; --all shows every step" };
        writeln!(self.f, "\n{DIM}`loopcheck rules ID` explains a [rule]{unfold}.{DIM:#}")
    }
}
