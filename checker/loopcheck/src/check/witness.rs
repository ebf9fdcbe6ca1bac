//! A run of the graph, replayed so that a reader can follow it.

use loopcheck_host::{Cause, Ending, Line, Transcript};
use loopcheck_search::Run;

use super::playback::Played;
use super::single::{Found, Single};
use super::starvation::{places, remedy, why};
use super::system::split_lines;
use super::{Explored, template};
use crate::load::Program;
use crate::report::{Printed, Stuck, Task, TracedTurn, Witness};

pub struct Replayer<'a> {
    pub explored: &'a mut Explored,
    pub program: &'a Program,
}

impl Replayer<'_> {
    pub fn schedule(&mut self, run: &Run) -> String {
        let singles = self.explored.system.singles.clone();
        with_found(self.explored, run, None, |found| singles.schedule(found).to_string())
    }

    /// `claim` is the claim on state that is not true at its end.
    pub fn told(&mut self, run: &Run, claim: Option<(u32, bool)>) -> (Witness, Single) {
        let singles = self.explored.system.singles.clone();
        let single = with_found(self.explored, run, claim, |found| singles.single(found));
        (witness(&single, self.program), single)
    }
}

pub fn witness(single: &Single, program: &Program) -> Witness {
    let trace = single.turns.iter().enumerate().map(|(index, (cause, transcript))| {
        traced(program, (cause, transcript), index + 1, index >= single.schedule.stem.len())
    });
    Witness { schedule: single.schedule.to_string(), trace: trace.collect() }
}

pub fn with_found<T>(
    explored: &mut Explored,
    run: &Run,
    claim: Option<(u32, bool)>,
    work: impl FnOnce(&Found) -> T,
) -> T {
    let (stem, cycle) = replay(explored, run);
    let turns = stem.iter().chain(cycle).map(|played| (played.turn, &played.cause, &played.taken.transcript));
    work(&Found { turns: turns.collect(), stem: stem.len(), claim })
}

pub fn replay<'a>(explored: &'a mut Explored, run: &Run) -> (&'a [Played], &'a [Played]) {
    let played = explored.system.replay(run.edges().map(|edge| explored.graph.choice(edge)));
    played.split_at(run.stem.iter().map(|&edge| explored.graph.choice(edge).turns()).sum())
}

pub fn task(program: &Program, cause: &Cause) -> Task {
    Task { task: cause.what.clone(), at: cause.at.map(|at| program.place(at)) }
}

fn traced(program: &Program, (cause, transcript): (&Cause, &Transcript), turn: usize, in_cycle: bool) -> TracedTurn {
    /// A turn that was given up may have printed a million lines, or set as many timers.
    const MOST_LINES: usize = 1000;
    let task = |cause| task(program, cause);
    let printed = |lines: &[Line], repeat: bool| {
        lines
            .iter()
            .take(MOST_LINES)
            .map(|line| Printed {
                text: template::shown(if repeat { line.general() } else { &line.text }),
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
        time: transcript.time,
        draws: transcript.draws.iter().copied().take(MOST_LINES).collect(),
        stuck,
    }
}
