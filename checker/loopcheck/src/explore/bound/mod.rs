//! An upper bound on what a program can do: a search on loops that are [`unordered`], in which whatever waits may be next.
//!
//! It has every real run, and some that are not real. But its states have no time in them, and no turn depends on a
//! phase or a deadline, so one [`reduction`] serves every host. None of its runs is ever shown. If the hunts have found a
//! real run for each of its [`sights`], then both have exactly the program's, and the hunts' graph is as good as whole.

mod constants;
#[cfg(test)]
mod programs;
mod reduction;
mod reservations;
mod sights;
#[cfg(test)]
mod tests;
mod unordered;

use std::collections::VecDeque;
use std::sync::Arc;

use loopcheck_host::Options;
use loopcheck_search::hunt::OrdinaryRun;
use loopcheck_search::{Exploration, Extent, Graph, Limits, Move, Next, Supervisor};
use reduction::Reduction;
use sights::Sights;
use unordered::{Setback, Unordered};

use super::system::{Observed, ProgramSystem};
use crate::load::Loaded;

/// The reduction is given up after so many attempts. It is too if, after so many turns, it has spared fewer than one for
/// every so many that it has tried.
const MOST_ATTEMPTS: usize = 200;
const TRIAL_TURNS: usize = 3000;
const TRIED_PER_SPARED: usize = 8;

/// Pauses the search whenever it has grown by a quarter.
#[derive(Default)]
pub struct Milestones {
    next_edges: usize,
    /// With several threads, more than one may be passed before the search has paused.
    pub passed: VecDeque<Extent>,
}

impl Milestones {
    pub fn note(&mut self, extent: Extent) -> Next {
        if extent.edges < self.next_edges {
            return Next::GoOn;
        }
        self.next_edges = extent.edges + extent.edges / 4 + 32;
        self.passed.push_back(extent);
        Next::Pause
    }
}

impl Supervisor<Unordered, Setback> for Milestones {
    fn next(&mut self, extent: Extent) -> Next {
        self.note(extent)
    }

    fn interlude(&mut self, _: &mut Unordered) -> Result<bool, Setback> {
        Ok(false)
    }
}

/// A search that is under way.
pub struct Bounding {
    unordered: Unordered,
    limits: Limits<Observed>,
    exploration: Exploration<Unordered>,
    milestones: Milestones,
    attempts: usize,
    /// The turns of the earlier attempts.
    wasted: usize,
    pub extent: Extent,
}

/// One that has ended.
pub struct Bound {
    system: ProgramSystem,
    sights: Vec<Sights>,
    /// Its states and its transitions.
    pub size: (usize, usize),
}

pub enum Progress {
    UnderWay(Box<Bounding>),
    Found(Box<Bound>),
    GivenUp,
}

impl Bounding {
    /// For the program of `real`. `None` if it has no such bound, or if that would have no end.
    pub fn new(
        loaded: &Loaded,
        real: &ProgramSystem,
        limits: &Limits<Observed>,
        ordinary: OrdinaryRun,
    ) -> Option<Self> {
        let options: Options = real.executable.options().unordered().filter(|_| ordinary != OrdinaryRun::GoesOn)?;
        // On a cycle, the turns that go first might keep the others waiting for ever.
        let reduces = options.drift.is_none() && ordinary != OrdinaryRun::ComesRound;
        let (mut executable, initial) = loaded.start(options);
        executable.set_loader(None);
        let mut system = ProgramSystem::new((executable, initial.into()), real.allowance.clone());
        system.observers.clone_from(&real.observers);

        let reduction = reduces.then(|| Reduction::new(ordinary.most_steps()));
        let unordered = Unordered { system, reduction, has_fault: false };
        let limits =
            Limits { interrupt: Arc::clone(&limits.interrupt), stop_at: None, progress: Arc::default(), ..*limits };
        let (exploration, (milestones, extent)) = (Exploration::new(unordered.initial(), &limits), Default::default());
        Some(Bounding { unordered, limits, exploration, milestones, attempts: 1, wasted: 0, extent })
    }

    /// In turns that it has taken.
    pub fn cost(&self) -> usize {
        self.wasted + self.unordered.reduction.as_ref().map_or(self.extent.edges, |it| it.tried.max(self.extent.edges))
    }

    pub fn has_fault(&self) -> bool {
        self.unordered.has_fault
    }

    /// Goes on to the next milestone.
    pub fn advance(mut self: Box<Self>) -> Progress {
        if self.milestones.passed.is_empty() {
            let threads = if self.unordered.reduction.is_some() { 1 } else { self.limits.threads };
            match self.exploration.run(&mut self.unordered, threads, &mut self.milestones) {
                Ok(true) => return self.finish(),
                Ok(false) => {}
                Err(setback) => return self.start_again(setback),
            }
        }
        self.extent = self.milestones.passed.pop_front().unwrap_or(self.extent);
        match &self.unordered.reduction {
            Some(it) if it.tried > TRIAL_TURNS && it.tried > TRIED_PER_SPARED * it.spared => {
                self.start_again(Setback::Hopeless)
            }
            _ => Progress::UnderWay(self),
        }
    }

    fn start_again(mut self: Box<Self>, setback: Setback) -> Progress {
        (self.wasted, self.attempts) = (self.cost(), self.attempts + 1);
        match (setback, &mut self.unordered.reduction) {
            (Setback::Refuted(class), Some(reduction)) if self.attempts < MOST_ATTEMPTS => reduction.start_again(class),
            (Setback::Refuted(_) | Setback::Hopeless, reduction) => *reduction = None,
            (Setback::Unfit, _) => return Progress::GivenUp,
        }
        self.exploration = Exploration::new(self.unordered.initial(), &self.limits);
        (self.milestones, self.extent) = Default::default();
        Progress::UnderWay(self)
    }

    fn finish(mut self: Box<Self>) -> Progress {
        let unused = Exploration::new(self.unordered.initial(), &self.limits);
        let Ok(graph) = std::mem::replace(&mut self.exploration, unused).finish() else { return Progress::GivenUp };
        let has_reduced = self.unordered.reduction.as_ref().is_some_and(|it| it.spared > 0);
        if has_reduced && graph.is_complete() && graph.has_busy_cycle() {
            return self.start_again(Setback::Hopeless);
        }
        let system = self.unordered.system;
        let is_sampled = system.assumptions.iter().any(|it| it.leaves_runs_out());
        let is_whole = graph.is_complete() && graph.standstill().is_none() && !is_sampled;
        match is_whole.then(|| sights(&graph, &system)).flatten() {
            Some(sights) => {
                Progress::Found(Box::new(Bound { system, sights, size: (graph.states(), graph.transitions()) }))
            }
            None => Progress::GivenUp,
        }
    }
}

fn sights(graph: &Graph<Move, Observed>, system: &ProgramSystem) -> Option<Vec<Sights>> {
    Sights::of(graph, &system.lines, system.executable.options().model.engines(), &system.allowance.interrupt)
}

impl Bound {
    /// Whether a graph of real runs has all that this allows.
    pub fn is_met_by(&self, graph: &Graph<Move, Observed>, real: &ProgramSystem) -> bool {
        sights(graph, real).is_some_and(|sights| sights == self.sights)
    }

    /// The verdicts now rest on whatever any of its runs has assumed, and on no bound on lateness.
    pub fn hand_over(self, real: &mut ProgramSystem) {
        real.assumptions.extend(self.system.assumptions);
        real.executable.join(self.system.executable);
        real.jitter_mattered = false;
    }
}
