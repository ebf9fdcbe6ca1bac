//! An upper bound on what a program can do: a search on loops that are [`unordered`], in which whatever waits may be next.
//!
//! It has every real run, and some that are not real. But its states have no time in them, and no turn depends on a
//! phase or a deadline, so one [`reduction`] serves every host. None of its runs is ever shown. If the hunts have found a
//! real run for each of its [`sights`], then both have exactly the program's, and the hunts' graph is as good as whole.
//!
//! It starts with full [`Symmetry`], and drops the anonymous values if they do not pay.
//!
//! The end of a test conflicts with all that is pending then, and so do the two ends of a connection with each other. So a
//! test's bound has no reduction, and keeps the phases, which rule out many orders. It drops only the deadlines, by which the
//! exact search tells apart nearly all ways to a state.

mod constants;
#[cfg(test)]
mod mutants;
#[cfg(test)]
mod programs;
mod reduction;
mod reservations;
mod setback;
mod sights;
#[cfg(test)]
mod tests;
mod unordered;

use std::sync::Arc;

use loopcheck_host::{Options, Symmetry};
use loopcheck_search::hunt::OrdinaryRun;
use loopcheck_search::{Exploration, Extent, Graph, Limits, Move, Next, Supervisor, System};
use reduction::Reduction;
use setback::Setback;
use sights::Sights;
use unordered::Unordered;
use xxhash_rust::xxh3::xxh3_64;

use super::milestones::{Milestones, symmetry_pays};
use super::system::{Observed, ProgramSystem};
use crate::load::Loaded;

/// The reduction is given up after so many attempts. It is too if, after so many turns, it has spared fewer than one for
/// every so many that it has tried.
const MOST_ATTEMPTS: usize = 200;
const TRIAL_TURNS: usize = 3000;
const TRIED_PER_SPARED: usize = 8;
/// If it has spared none, it is dropped sooner, and the search goes on where it is.
const BARREN_TURNS: usize = 500;
/// The dives get one in so many of an attempt's turns.
const TURNS_PER_DIVED: usize = 4;

impl Supervisor<Unordered, Setback> for Milestones {
    fn next(&mut self, extent: Extent) -> Next {
        self.note(extent, true)
    }

    fn interlude(&mut self, _: &mut Unordered) -> Result<bool, Setback> {
        Ok(false)
    }
}

/// A search that is under way.
pub struct Bounding {
    loaded: Loaded,
    unordered: Unordered,
    limits: Limits<Observed>,
    exploration: Exploration<Unordered>,
    milestones: Milestones,
    attempts: usize,
    /// The turns that this attempt has tried in dives.
    dived: usize,
    is_symmetry_on_trial: bool,
    /// The turns of the earlier attempts.
    wasted: usize,
    extent: Extent,
}

/// One that has ended.
pub struct Bound {
    system: ProgramSystem,
    sights: Vec<Sights>,
    /// What a test prints is no part of its verdict.
    heeds_lines: bool,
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
        // The dependence knows nothing of what Node's threads do to each other.
        (!real.executable.has_threads()).then_some(())?;
        let (given, is_test) = (real.executable.options(), loaded.starts_at_a_test());
        let options: Options =
            if is_test { given.model.jitter.and(given.without_deadlines()) } else { given.unordered() }?;
        (ordinary != OrdinaryRun::GoesOn || options.drift.is_some()).then_some(())?;
        // On a cycle, the turns that go first might keep the others waiting for ever.
        let reduces = options.drift.is_none() && ordinary != OrdinaryRun::ComesRound && !is_test;
        Some(Self::with(loaded, real, options, limits, reduces.then(|| Reduction::new(ordinary.most_steps()))))
    }

    fn with(
        loaded: &Loaded,
        real: &ProgramSystem,
        options: Options,
        limits: &Limits<Observed>,
        reduction: Option<Reduction>,
    ) -> Self {
        let unordered = Unordered { system: system_like(real, loaded, options), reduction, has_fault: false };
        let limits =
            Limits { interrupt: Arc::clone(&limits.interrupt), stop_at: None, progress: Arc::default(), ..*limits };
        let (exploration, (milestones, extent)) = (Exploration::new(unordered.initial(), &limits), Default::default());
        Bounding {
            loaded: loaded.clone(),
            unordered,
            limits,
            exploration,
            milestones,
            attempts: 1,
            dived: 0,
            is_symmetry_on_trial: true,
            wasted: 0,
            extent,
        }
    }

    /// In turns that it has taken.
    pub fn cost(&self) -> usize {
        self.wasted + self.unordered.reduction.as_ref().map_or(self.extent.edges, |it| it.tried.max(self.extent.edges))
    }

    pub fn depth(&self) -> usize {
        self.extent.depth
    }

    pub fn states_at(&self, depth: usize) -> usize {
        self.milestones.states_at(depth, self.extent)
    }

    /// Its frontier, and the widest that this has been.
    pub fn frontier(&self) -> (usize, usize) {
        (self.extent.frontier, self.milestones.peak())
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
        if let Some(pays) = symmetry_pays(self.extent).filter(|_| self.is_symmetry_on_trial) {
            self.is_symmetry_on_trial = false;
            if let Some(symmetry) = self.unordered.system.executable.options().symmetry.clone().filter(|_| !pays) {
                return self.start_again(Setback::Asymmetric(Symmetry { revealed: None, ..symmetry }));
            }
        }
        self.unordered.reduction.take_if(|it| it.spared == 0 && it.tried > BARREN_TURNS);
        if let Err(setback) = self.dive() {
            return self.start_again(setback);
        }
        match &self.unordered.reduction {
            Some(it) if it.tried > TRIAL_TURNS && it.tried > TRIED_PER_SPARED * it.spared => {
                self.start_again(Setback::Hopeless)
            }
            _ => Progress::UnderWay(self),
        }
    }

    /// Takes a few random runs to their ends. Breadth first, a speculation that fails late would cost most of a search.
    fn dive(&mut self) -> Result<(), Setback> {
        let tried = |this: &Self| this.unordered.reduction.as_ref().filter(|it| it.spared > 0).map(|it| it.tried);
        while let Some(before) = tried(self).filter(|&tried| self.dived * TURNS_PER_DIVED < tried) {
            let mut node = self.unordered.initial();
            for depth in 0.. {
                let mut steps = self.unordered.successors(&node.state)?;
                let draw = xxh3_64(&[self.attempts, self.dived, depth].map(usize::to_le_bytes).concat()) as usize;
                let Some(place) = draw.checked_rem(steps.len()).filter(|_| !node.pending.is_empty()) else { break };
                node = steps.swap_remove(place).target;
            }
            self.dived += tried(self).map_or(0, |after| after - before).max(1);
        }
        Ok(())
    }

    fn start_again(mut self: Box<Self>, setback: Setback) -> Progress {
        (self.wasted, self.attempts) = (self.cost(), self.attempts + 1);
        match (setback, &mut self.unordered.reduction) {
            (Setback::Asymmetric(left), reduction) => {
                let options = Options { symmetry: Some(left), ..self.unordered.system.executable.options().clone() };
                reduction.iter_mut().for_each(|reduction| reduction.start_again(None));
                self.unordered.system = system_like(&self.unordered.system, &self.loaded, options);
            }
            (Setback::Refuted(class), Some(reduction)) if self.attempts < MOST_ATTEMPTS => reduction.start_again(class),
            (Setback::Refuted(_) | Setback::Hopeless, reduction) => *reduction = None,
            (Setback::Unfit, _) => return Progress::GivenUp,
        }
        self.exploration = Exploration::new(self.unordered.initial(), &self.limits);
        (self.milestones, self.extent, self.dived) = Default::default();
        Progress::UnderWay(self)
    }

    fn finish(mut self: Box<Self>) -> Progress {
        let unused = Exploration::new(self.unordered.initial(), &self.limits);
        let Ok(graph) = std::mem::replace(&mut self.exploration, unused).finish() else { return Progress::GivenUp };
        let has_reduced = self.unordered.reduction.as_ref().is_some_and(|it| it.spared > 0);
        if has_reduced && graph.is_complete() && graph.has_busy_cycle() {
            return self.start_again(Setback::Hopeless);
        }
        // The sights do not say whether some run passes, which tells a flaky test from one that always fails.
        if self.has_fault() && self.loaded.starts_at_a_test() {
            return Progress::GivenUp;
        }
        let system = self.unordered.system;
        let is_sampled = system.assumptions.iter().any(|it| it.leaves_runs_out());
        let is_whole = graph.is_complete() && graph.standstill().is_none() && !is_sampled;
        let (heeds_lines, size) = (!self.loaded.starts_at_a_test(), (graph.states(), graph.transitions()));
        match is_whole.then(|| sights(&graph, &system, heeds_lines)).flatten() {
            Some(sights) => Progress::Found(Box::new(Bound { system, sights, heeds_lines, size })),
            None => Progress::GivenUp,
        }
    }
}

/// It loads no module, since the run that asks for one may not be real.
fn system_like(other: &ProgramSystem, loaded: &Loaded, options: Options) -> ProgramSystem {
    let (mut executable, initial) = loaded.start(options);
    executable.set_loader(None);
    let mut system = ProgramSystem::new((executable, initial.into()), other.allowance.clone());
    system.observers.clone_from(&other.observers);
    system
}

fn sights(graph: &Graph<Move, Observed>, system: &ProgramSystem, heeds_lines: bool) -> Option<Vec<Sights>> {
    Sights::of(
        graph,
        heeds_lines.then_some(&system.lines),
        system.executable.options().model.engines(),
        &system.allowance.interrupt,
    )
}

impl Bound {
    /// Whether a graph of real runs has all that this allows.
    pub fn is_met_by(&self, graph: &Graph<Move, Observed>, real: &ProgramSystem) -> bool {
        sights(graph, real, self.heeds_lines).is_some_and(|sights| sights == self.sights)
    }

    /// The verdicts now rest on whatever any of its runs has assumed, and on no bound on lateness.
    pub fn hand_over(self, real: &mut ProgramSystem) {
        real.assumptions.extend(self.system.assumptions);
        real.executable.join(self.system.executable);
        real.jitter_mattered = false;
    }
}
