//! A counterexample for a terminal: numbered turns, each with the source line that asked for it.

use std::fmt::{self, Display, Formatter};

use super::folding::{Part, parts};
use crate::explain::{Decisive, Printed, Stuck, Task, TracedTurn};
use crate::source::Place;
use crate::terminal::{BOLD, DIM, printable};

const INDENT: &str = "         ";
/// A longer list is shown by its first and last items.
const MOST_ITEMS: usize = 24;
const MOST_CODE: usize = 80;

/// With its schedule, and the choice whose turns are never left out.
pub struct Trace<'a>(pub &'a [TracedTurn], pub &'a str, pub Option<&'a Decisive>);

/// A place with its line of source.
pub struct Quoted<'a>(pub &'a Place);

fn short(place: &Place) -> String {
    format!("{}:{}", printable(&place.label), place.line)
}

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let code = self.0.code.trim().replace('\t', " ");
        let cut = code.char_indices().nth(MOST_CODE).map_or(code.clone(), |(end, _)| format!("{}…", &code[..end]));
        let package = self.0.package.as_ref().map(|name| format!(" (in {})", printable(name))).unwrap_or_default();
        write!(f, "{DIM}{}{package} │{DIM:#} {}", short(self.0), printable(&cut))
    }
}

fn folded<T>(
    f: &mut Formatter<'_>,
    items: &[T],
    noun: &str,
    mut write: impl FnMut(&mut Formatter<'_>, &T) -> fmt::Result,
) -> fmt::Result {
    let hidden = items.len().saturating_sub(MOST_ITEMS);
    let (head, tail) =
        if hidden > 1 { (&items[..MOST_ITEMS / 2], &items[MOST_ITEMS / 2 + hidden..]) } else { (items, &[][..]) };
    head.iter().try_for_each(|item| write(f, item))?;
    if !tail.is_empty() {
        writeln!(f, "{INDENT}{DIM}… {hidden} more {noun} …{DIM:#}")?;
    }
    tail.iter().try_for_each(|item| write(f, item))
}

fn write_lines(f: &mut Formatter<'_>, lines: &[Printed]) -> fmt::Result {
    folded(f, lines, "lines", |f, line| {
        writeln!(f, "{INDENT}prints {BOLD}{}{BOLD:#}  {DIM}{}{DIM:#}", printable(&line.text), short(&line.at))
    })
}

impl Display for Task {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", printable(&self.name()))?;
        self.at.iter().try_for_each(|at| write!(f, ", from {}", Quoted(at)))
    }
}

impl Display for Stuck {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let title = if self.proven {
            "↻ and then goes round for ever:"
        } else {
            "? and was still running this when it was given up:"
        };
        writeln!(f, "       {BOLD}{title}{BOLD:#}")?;
        self.cycle
            .chunk_by(|a, b| (&a.file, a.line) == (&b.file, b.line))
            .try_for_each(|places| writeln!(f, "{INDENT}{}", Quoted(&places[0])))?;
        write_lines(f, &self.repeats)?;
        if !self.starved.is_empty() {
            writeln!(
                f,
                "       {BOLD}{}{BOLD:#}",
                if self.proven { "so these never run:" } else { "while these waited:" }
            )?;
        }
        folded(f, &self.starved, "tasks", |f, task| writeln!(f, "{INDENT}{task}"))?;
        writeln!(f, "       {}", self.why)?;
        self.steering.iter().try_for_each(|place| writeln!(f, "{INDENT}{}", Quoted(place)))?;
        writeln!(f, "       {}", self.remedy)
    }
}

impl Display for Trace<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Trace(turns, schedule, decisive) = *self;
        let kept = decisive.and_then(Decisive::decision).map_or(Vec::new(), |decision| {
            let uses = decision.shared.iter().flat_map(|it| &it.uses).filter_map(|it| it.turn);
            [decision.turn].into_iter().chain(decision.second_turn).chain(uses).collect()
        });
        // A framework reads the clock in each turn.
        let mut times = turns.iter().filter_map(|turn| turn.time);
        let is_timeless = times.clone().count() > 2 && times.all(|time| time == 0.0);
        let (stem, cycle) = turns.split_at(turns.partition_point(|turn| !turn.in_cycle));
        let write_turn = |f: &mut Formatter<'_>, turn: &TracedTurn| {
            writeln!(f, "{:>5}. {}", turn.turn, turn.task)?;
            if let Some(time) = turn.time.filter(|_| !is_timeless) {
                writeln!(f, "{INDENT}reads the clock at {} ms", (time * 1e3).round() / 1e3)?;
            }
            folded(f, &turn.draws, "draws", |f, draw| writeln!(f, "{INDENT}draws {draw}"))?;
            write_lines(f, &turn.lines)?;
            if turn.more_lines > 0 {
                writeln!(f, "{INDENT}{DIM}… {} more lines{DIM:#}", turn.more_lines)?;
            }
            turn.stuck.iter().try_for_each(|stuck| write!(f, "{stuck}"))
        };
        let write_turns = |f: &mut Formatter<'_>, turns: &[TracedTurn]| {
            let parts = parts(turns, &kept);
            let (middle, mut last) = (MOST_ITEMS / 2..parts.len().saturating_sub(MOST_ITEMS / 2), None);
            for (index, part) in parts.iter().enumerate() {
                let is_shown = middle.len() <= 1 || !middle.contains(&index);
                match *part {
                    Part::Turn(turn) if is_shown || kept.contains(&turn.turn) => {
                        if let Some(hidden @ 1..) = last.replace(turn.turn).map(|last| turn.turn - last - 1) {
                            writeln!(f, "{INDENT}{DIM}… {hidden} more turns …{DIM:#}")?;
                        }
                        write_turn(f, turn)?
                    }
                    Part::Again { round, times, last: end } if last == Some(end - round * times) => {
                        let what = if round == 1 { "that turn".into() } else { format!("those {round} turns") };
                        writeln!(
                            f,
                            "{INDENT}{DIM}… {what} {times} more {}, up to turn {end}{DIM:#}",
                            if times == 1 { "time" } else { "times" }
                        )?;
                        last = Some(end);
                    }
                    _ => {}
                }
            }
            Ok(())
        };
        write_turns(f, stem)?;
        if !cycle.is_empty() {
            writeln!(f, "    {BOLD}↻ and then, again and again for ever:{BOLD:#}")?;
        }
        write_turns(f, cycle)?;
        writeln!(f, "    {DIM}schedule {schedule}{DIM:#}")
    }
}
