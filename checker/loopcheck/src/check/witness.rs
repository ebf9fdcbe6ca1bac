//! A run of the graph, replayed so that a reader can follow it.

use loopcheck_host::{Cause, Ending, Line, Transcript};
use loopcheck_search::Run;

use super::playback::Played;
use super::starvation::{places, remedy, why};
use super::system::split_lines;
use super::{Explored, schedule, template};
use crate::load::Program;
use crate::report::{Printed, Stuck, Task, TracedTurn, Witness};

pub struct Replayer<'a> {
    pub explored: &'a mut Explored,
    pub program: &'a Program,
}

impl Replayer<'_> {
    /// The same for the runs of the exact search, if there was another.
    pub fn in_search(&mut self, is_exact: bool) -> Replayer<'_> {
        Replayer { explored: self.explored.of_search(is_exact), program: self.program }
    }

    pub fn schedule(&mut self, run: &Run) -> String {
        schedule_of(self.explored, run)
    }

    pub fn witness(&mut self, run: &Run) -> Witness {
        let options = self.explored.system.options();
        let (stem, cycle) = replay(self.explored, run);
        let turns = stem.iter().chain(cycle).enumerate();
        let trace = turns
            .map(|(index, played)| {
                traced(self.program, (&played.cause, &played.taken.transcript), index + 1, index >= stem.len())
            })
            .collect();
        Witness { schedule: schedule::encode(&options, stem, cycle), trace }
    }
}

pub fn schedule_of(explored: &mut Explored, run: &Run) -> String {
    let options = explored.system.options();
    let (stem, cycle) = replay(explored, run);
    schedule::encode(&options, stem, cycle)
}

pub fn replay<'a>(explored: &'a mut Explored, run: &Run) -> (&'a [Played], &'a [Played]) {
    let played = explored.system.replay(run.edges().map(|edge| explored.graph.choice(edge)));
    played.split_at(run.stem.iter().map(|&edge| explored.graph.choice(edge).turns()).sum())
}

pub fn task(program: &Program, cause: &Cause) -> Task {
    Task { task: cause.what.clone(), at: cause.at.map(|at| program.place(at)) }
}

pub fn traced(
    program: &Program,
    (cause, transcript): (&Cause, &Transcript),
    turn: usize,
    in_cycle: bool,
) -> TracedTurn {
    /// A turn that was given up may have printed a million lines, or set as many timers.
    const MOST_LINES: usize = 1000;
    let task = |cause| task(program, cause);
    let printed = |lines: &[Line], repeat: bool| {
        lines
            .iter()
            .take(MOST_LINES)
            .map(|line| Printed {
                text: if repeat { template::shown(line.general()) } else { line.text.clone() },
                at: program.place(line.at),
            })
            .collect()
    };

    let (lines, repeats) = split_lines(transcript);
    let stuck = match &transcript.ending {
        Ending::Finished => None,
        Ending::Endless { cycle, starved, .. } | Ending::GivenUp { cycle, starved, .. } => Some(Stuck {
            proven: matches!(transcript.ending, Ending::Endless { .. }),
            cycle: cycle.iter().map(|&site| program.place(site)).collect(),
            repeats: printed(repeats, true),
            why: why(&transcript.ending, program),
            remedy: remedy(&transcript.ending, program.model.platform),
            steering: match &transcript.ending {
                Ending::GivenUp { steering, .. } => places(steering, program),
                _ => Vec::new(),
            },
            starved: starved.iter().take(MOST_LINES).map(task).collect(),
        }),
    };
    TracedTurn {
        turn,
        task: task(cause),
        lines: printed(lines, false),
        more_lines: lines.len().saturating_sub(MOST_LINES),
        in_cycle,
        stuck,
    }
}
