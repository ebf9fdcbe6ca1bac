//! The search takes one spelling of each id, and a made-up date for the text of each date. Whether that matters is
//! tested: some of its runs are made again with other random numbers and true dates, and must do the same.

use std::sync::atomic::AtomicBool;

use loopcheck_host::Assumption;

use super::monitors::Judge;
use crate::explore::Explored;
use crate::replay::Spelling;

const MOST_RUNS: usize = 8;
const MOST_TRIES: u64 = 96;
/// For all the tries together, in calls and rounds of loops. A turn that does nothing costs about as much as the
/// second.
const MOST_WORK: u64 = 400_000;
const WORK_OF_A_TURN: u64 = 500;
const MOST_TURNS: usize = 400;

pub fn test(explored: &mut Explored) -> Spelling {
    test_within(explored, MOST_WORK)
}

pub fn test_within(explored: &mut Explored, most_work: u64) -> Spelling {
    let has_ids = explored.system.executable.options().uses.as_ref().is_some_and(|uses| uses.has_ids);
    if !explored.is_whole() || !(has_ids || explored.system.assumptions.contains(&Assumption::SpeltDate)) {
        return Spelling::Unseen;
    }
    // A whole run, and the ways to the last things that were seen.
    let graph = &explored.graph;
    let seen: Vec<_> =
        graph.first_uses().filter(|(observed, _)| !observed.lines.is_empty() || observed.is_idle).collect();
    let ways = seen.into_iter().rev().map(|(_, edge)| graph.run_ending_with(edge));
    let runs: Vec<_> =
        Judge::new(explored, &AtomicBool::new(false)).any_run().into_iter().chain(ways).take(MOST_RUNS).collect();
    let share = most_work / runs.len().max(1) as u64;
    let short = runs.iter().filter(|run| explored.turns(run) <= MOST_TURNS).enumerate();
    // Only the first is tried whatever it costs. To learn the cost of another, it would have to be replayed.
    let runs: Vec<_> =
        short.filter(|&(index, run)| index == 0 || explored.turns(run) as u64 * WORK_OF_A_TURN <= share).collect();
    let tested = runs.into_iter().map(|(index, run)| {
        let run = explored.symbolic_run(run, None);
        let work: u64 = run.transcripts().map(|transcript| WORK_OF_A_TURN + transcript.work).sum();
        explored.concretiser.respell(&run, (share / work.max(1)).clamp((index == 0).into(), MOST_TRIES))
    });
    tested.max().unwrap_or_default()
}
