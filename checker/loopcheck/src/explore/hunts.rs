//! The hunts of one search: first the ordinary run, and then runs with few departures and random runs by turns.

use std::sync::atomic::Ordering;

use loopcheck_search::Limits;
use loopcheck_search::hunt::{Departures, Hunt, OrdinaryRun, RandomRuns, Sample};

use super::goal::RunsTest;
use super::settings::Settings;
use super::system::{Abort, Observed, Point, ProgramSystem};

/// The runs with few departures get so many steps for each that the random ones get.
const SYSTEMATIC_SHARE: usize = 2;

/// How far the ordinary run is followed: in an exact search, and in one that is made because it had no end.
const LONGEST_RUNS: [usize; 2] = [3000, 200];

/// To show the runs to a goal costs as much as they are many, so it is done when they have grown by one part in so many.
const GROWTH_BETWEEN_LOOKS: usize = 8;

/// Which runs have been tried.
#[derive(Clone, Copy)]
pub struct Coverage {
    /// All with up to so many departures from the ordinary one. `None` if not even that has been followed to its end.
    pub departures: Option<u32>,
    pub random_runs: usize,
    /// Of all the hunts.
    pub turns: usize,
    /// If some had not ended after so many turns, and were left.
    pub cut_after: Option<usize>,
}

pub struct Hunts {
    pub sample: Sample<ProgramSystem>,
    departures: Departures<Point>,
    random: Option<RandomRuns<Point>>,
    random_steps: usize,
    seed: u64,
    goal: Option<RunsTest>,
    /// At how many steps it is next asked.
    next_look: usize,
    /// Every run has been followed as far as a hunt follows one.
    is_exhausted: bool,
}

impl Hunts {
    pub fn new(system: &ProgramSystem, limits: &Limits<Observed>, settings: &Settings) -> Self {
        let longest_run = LONGEST_RUNS[usize::from(system.executable.options().drift.is_some())];
        let (sample, departures) = (Sample::new(system, system.initial(), limits), Departures::new(longest_run));
        let (seed, goal) = (settings.seed, settings.goal.runs());
        Hunts { sample, departures, random: None, random_steps: 0, seed, goal, next_look: 0, is_exhausted: false }
    }

    pub fn ordinary_run(&self) -> Option<OrdinaryRun> {
        self.departures.ordinary_run()
    }

    /// After an error it can be asked again.
    pub fn run_while(&mut self, system: &mut ProgramSystem, goes_on: impl Fn(&Self) -> bool) -> Result<(), Abort> {
        let is_over = |this: &Self| this.is_exhausted || this.sample.is_stopped();
        while !is_over(self) && goes_on(self) && !system.allowance.interrupt.load(Ordering::Relaxed) {
            let steps = self.sample.steps();
            match self.ordinary_run().filter(|_| self.random_steps * (SYSTEMATIC_SHARE + 1) < steps) {
                Some(ordinary) => {
                    let random = self.random.get_or_insert_with(|| RandomRuns::new(self.seed, ordinary));
                    self.is_exhausted = !random.advance(system, &mut self.sample)?;
                    self.random_steps += self.sample.steps() - steps;
                }
                None => self.is_exhausted = !self.departures.advance(system, &mut self.sample)?,
            }
            self.ask_goal();
        }
        Ok(())
    }

    fn ask_goal(&mut self) {
        let steps = self.sample.steps();
        if let Some(goal) = self.goal.as_ref().filter(|_| steps >= self.next_look || self.is_exhausted) {
            self.next_look = steps + 1 + steps / GROWTH_BETWEEN_LOOKS;
            if self.sample.labels().any(Observed::has_fault) && goal(&self.sample.graph()) {
                self.sample.stop();
            }
        }
    }

    pub fn coverage(&self) -> Coverage {
        let has_cut = self.departures.has_cut() || self.random.as_ref().is_some_and(RandomRuns::has_cut);
        Coverage {
            departures: self.departures.covered(),
            turns: self.sample.steps(),
            random_runs: self.random.as_ref().map_or(0, RandomRuns::finished),
            cut_after: self.ordinary_run().filter(|_| has_cut).map(OrdinaryRun::most_steps),
        }
    }
}
