//! A run of the graph, replayed so that a reader can follow it.

use std::collections::HashMap;

use loopcheck_host::{Cause, Ending, Line, Transcript};
use loopcheck_script::Site;
use loopcheck_search::Run;
use serde::Serialize;

use super::starvation::{places, remedy, why};
use crate::explore::Explored;
use crate::load::Program;
use crate::replay::lineage::Origin;
use crate::replay::{ConcreteRun, split_lines, template};
use crate::source::Place;

#[derive(Debug, Serialize)]
pub struct Witness {
    pub schedule: String,
    pub trace: Vec<TracedTurn>,
}

#[derive(Debug, Serialize)]
pub struct TracedTurn {
    pub turn: usize,
    #[serde(flatten)]
    pub task: Task,
    pub lines: Vec<Printed>,
    /// How many further lines it printed.
    pub more_lines: usize,
    /// It is one of the turns that repeat for ever.
    pub in_cycle: bool,
    /// When it first reads the clock, in milliseconds since the run began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<f64>,
    /// The random numbers that the run needs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub draws: Vec<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stuck: Option<Stuck>,
}

#[derive(Debug, Serialize)]
pub struct Task {
    pub task: String,
    /// Where the program asked for it.
    pub at: Option<Place>,
    /// The package that asked, on behalf of that place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// What tells it from a like task: the turn that asked for it, or the events of it that had a listener.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub which: Option<String>,
}

impl Task {
    pub fn name(&self) -> String {
        self.which.as_ref().map_or_else(|| self.task.clone(), |which| format!("{} ({which})", self.task))
    }
}

pub(super) fn which(Origin { parent, nth }: Origin) -> String {
    nth.map_or_else(|| format!("of turn {}", parent + 1), |nth| format!("no. {nth} of turn {}", parent + 1))
}

/// One action of the user's may take several turns. These are the events of one that had a listener, unless its name says so.
pub fn heard(cause: &Cause, transcript: &Transcript) -> Option<String> {
    let events = transcript.heard.as_ref()?.join(", ");
    (!events.is_empty() && !cause.what.starts_with(&format!("the user's `{events} "))).then_some(events)
}

#[derive(Debug, Serialize)]
pub struct Printed {
    pub text: String,
    pub at: Place,
}

/// How a turn fails to end.
#[derive(Debug, Serialize)]
pub struct Stuck {
    pub proven: bool,
    pub cycle: Vec<Place>,
    pub repeats: Vec<Printed>,
    pub starved: Vec<Task>,
    /// Why it cannot end, or why that is not known.
    pub why: String,
    /// The code that makes the changing values which an unproved one looks at.
    pub steering: Vec<Place>,
    pub remedy: String,
}

/// The places of one run. Where a package has worked for the user's line, they name it.
pub struct Places<'a> {
    program: &'a Program,
    packages: HashMap<Site, u32>,
}

impl<'a> Places<'a> {
    pub fn of(run: &ConcreteRun, program: &'a Program) -> Self {
        let packages = run.turns.iter().rev().flat_map(|(_, transcript)| transcript.packages.clone());
        Places { program, packages: packages.collect() }
    }

    pub fn at(&self, site: Site) -> Place {
        self.program.place_with_package(site, self.packages.get(&site).copied())
    }
}

impl Witness {
    pub fn of(run: &ConcreteRun, program: &Program) -> Self {
        let places = Places::of(run, program);
        let trace = run.turns.iter().enumerate().map(|(index, (cause, transcript))| {
            let mut turn = traced(&places, (cause, transcript), index + 1, index >= run.schedule.stem.len());
            turn.task.which = heard(cause, transcript).or_else(|| run.origins.get(index)?.map(which));
            turn
        });
        Witness { schedule: run.schedule.to_string(), trace: trace.collect() }
    }

    /// `claim` is the claim on state that is not true at the end of the run.
    pub fn from_graph(
        explored: &mut Explored,
        run: &Run,
        claim: Option<(u32, bool)>,
        program: &Program,
    ) -> (Self, ConcreteRun) {
        let symbolic = explored.symbolic_run(run, claim);
        let concrete = explored.concretiser.concretise(&symbolic);
        (Witness::of(&concrete, program), concrete)
    }
}

pub fn task(program: &Program, cause: &Cause) -> Task {
    Task { task: cause.what.clone(), at: cause.at.map(|at| program.place(at)), package: None, which: None }
}

fn traced(of_run: &Places, (cause, transcript): (&Cause, &Transcript), turn: usize, in_cycle: bool) -> TracedTurn {
    /// A turn that was given up may have printed a million lines, or set as many timers.
    const MOST_LINES: usize = 1000;
    let program = of_run.program;
    let task = |cause: &Cause| {
        let at = cause.at.map(|at| of_run.at(at));
        Task { task: cause.what.clone(), package: at.as_ref().and_then(|at| at.package.clone()), at, which: None }
    };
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
