//! A counterexample for a terminal: numbered turns, each with the source line that asked for it.

use std::fmt::{self, Display, Formatter};
use std::path::Path;

use crate::explain::{Printed, Stuck, Task, TracedTurn};
use crate::source::Place;
use crate::terminal::{BOLD, DIM, printable};

const INDENT: &str = "         ";
/// A longer list is shown by its first and last items.
const MOST_ITEMS: usize = 24;
const MOST_CODE: usize = 80;

pub struct Trace<'a>(pub &'a [TracedTurn], pub &'a str);

/// A place with its line of source.
pub struct Quoted<'a>(pub &'a Place);

fn short(place: &Place) -> String {
    format!("{}:{}", printable(&Path::new(&place.file).file_name().unwrap_or_default().to_string_lossy()), place.line)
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
        write!(f, "{}", printable(&self.task))?;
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
        let Trace(turns, schedule) = self;
        let (stem, cycle) = turns.split_at(turns.partition_point(|turn| !turn.in_cycle));
        let write_turn = |f: &mut Formatter<'_>, turn: &TracedTurn| {
            writeln!(f, "{:>5}. {}", turn.turn, turn.task)?;
            turn.time
                .iter()
                .try_for_each(|time| writeln!(f, "{INDENT}reads the clock at {} ms", (time * 1e3).round() / 1e3))?;
            folded(f, &turn.draws, "draws", |f, draw| writeln!(f, "{INDENT}draws {draw}"))?;
            write_lines(f, &turn.lines)?;
            if turn.more_lines > 0 {
                writeln!(f, "{INDENT}{DIM}… {} more lines{DIM:#}", turn.more_lines)?;
            }
            turn.stuck.iter().try_for_each(|stuck| write!(f, "{stuck}"))
        };
        folded(f, stem, "turns", write_turn)?;
        if !cycle.is_empty() {
            writeln!(f, "    {BOLD}↻ and then, again and again for ever:{BOLD:#}")?;
        }
        folded(f, cycle, "turns", write_turn)?;
        writeln!(f, "    {DIM}schedule {schedule}{DIM:#}")
    }
}
