//! Runs of like turns in a trace, such as the ticks of a loop that polls.

use crate::explain::TracedTurn;

/// A round has at most so many turns.
const LONGEST_ROUND: usize = 4;
/// Fewer turns than these are shown as they are.
const FEWEST_FOLDED: usize = 4;

pub enum Part<'a> {
    Turn(&'a TracedTurn),
    /// The so many turns before this come so many more `times`, up to the turn `last`.
    Again {
        round: usize,
        times: usize,
        last: usize,
    },
}

fn is_like(one: &TracedTurn, other: &TracedTurn) -> bool {
    let is_silent = |it: &TracedTurn| it.lines.is_empty() && it.draws.is_empty() && it.stuck.is_none();
    (&one.task.task, &one.task.at, one.in_cycle) == (&other.task.task, &other.task.at, other.in_cycle)
        && is_silent(other)
}

/// The turns with these numbers, and the last, are always shown.
pub fn parts<'a>(turns: &'a [TracedTurn], kept: &[usize]) -> Vec<Part<'a>> {
    let (mut parts, mut next) = (Vec::new(), 0);
    while next < turns.len() {
        let times = |round: usize| {
            let repeats =
                |&index: &usize| is_like(&turns[index - round], &turns[index]) && !kept.contains(&turns[index].turn);
            (next + round..turns.len() - 1).take_while(repeats).count() / round
        };
        let longest =
            (1..=LONGEST_ROUND).rev().map(|round| (round, times(round))).max_by_key(|(round, times)| round * times);
        let (round, times) = longest.filter(|(round, times)| round * times >= FEWEST_FOLDED).unwrap_or((1, 0));
        parts.extend(turns[next..next + round].iter().map(Part::Turn));
        next += round * (1 + times);
        parts.extend((times > 0).then(|| Part::Again { round, times, last: turns[next - 1].turn }));
    }
    parts
}
