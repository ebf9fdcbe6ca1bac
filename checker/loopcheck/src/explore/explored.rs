//! What a search has found, and the way from a path in its graph back to the turns of the program.

use std::sync::atomic::AtomicBool;

use loopcheck_host::Assumption;
use loopcheck_script::Site;
use loopcheck_search::{Graph, Move, Outcomes, Run};

use super::hunts::Coverage;
use super::playback::Playback;
use super::system::{Observed, ProgramSystem};
use crate::limits::Spent;
use crate::load::Property;
use crate::replay::{Concretiser, Played, Schedule, Spelling, SymbolicRun};

pub struct Explored {
    pub graph: Graph<Move, Observed>,
    pub system: ProgramSystem,
    pub concretiser: Concretiser,
    pub(super) playback: Playback,
    /// The claims on state, in the order in which labels number them.
    pub on_state: Vec<Property>,
    pub spent: Option<Spent>,
    /// What the hunts have tried, if there were any.
    pub hunted: Option<Coverage>,
    /// If the graph has only some of the runs, and an [upper bound](super::bound) has shown that the others have nothing
    /// new: how many states and transitions that took.
    pub bound: Option<(usize, usize)>,
    /// It was not taken further, since a claim had failed.
    pub has_stopped_at_claim: bool,
    /// Some run can go on only by turns that take no time, so it is the start of no fair run.
    pub time_stands_still: bool,
    /// If this search abstracted from data: the one that did not, as far as it got.
    pub exact: Option<Box<Explored>>,
    /// If it is incomplete: the code that makes changing values on which control depends.
    pub steering: Vec<Site>,
    /// What a test of other spellings has shown.
    pub spelling: Spelling,
}

impl Explored {
    pub fn stopped_at_claim(self) -> Self {
        Explored { has_stopped_at_claim: true, ..self }
    }

    /// The search whose runs a judgement has.
    pub fn of_search(&mut self, is_exact: bool) -> &mut Explored {
        match (is_exact, self) {
            (true, Explored { exact: Some(exact), .. }) => exact,
            (_, explored) => explored,
        }
    }

    /// Whether the graph came from the transition cache.
    pub fn is_cached(&self) -> bool {
        self.playback.cache.is_some()
    }

    /// Whether a node stands for all states that differ only in which of several like tasks is which.
    pub fn is_symmetric(&self) -> bool {
        self.playback.has_quotient()
    }

    /// Whether the graph leaves out orders of tasks that are independent.
    pub fn is_reduced(&self) -> bool {
        self.bound.is_some() || self.playback.cache.as_ref().is_some_and(|cache| cache.has_reduced())
    }

    /// Whether a shorter or plainer run may show the same.
    pub fn may_shrink(&self, run: &Run) -> bool {
        run.cycle.is_empty() && (self.is_reduced() || self.graph.is_sampled(run))
    }

    /// How many states and transitions were visited.
    pub fn size(&self) -> (usize, usize) {
        let (states, transitions) = self.bound.unwrap_or_default();
        (states + self.graph.states(), transitions + self.graph.transitions())
    }

    /// Whether what is not in the graph cannot happen.
    pub fn is_whole(&self) -> bool {
        self.graph.is_complete()
            && !self.time_stands_still
            && self.system.assumptions.iter().all(|it| !it.leaves_runs_out())
            && self.spelling != Spelling::Steers
    }

    /// Where only some values of a reading or a draw were tried.
    pub fn sampled(&self) -> impl Iterator<Item = Site> {
        self.system
            .assumptions
            .iter()
            .filter_map(|assumption| if let Assumption::Sampled(at) = assumption { Some(*at) } else { None })
    }

    /// Where an `import()` may take other microtasks than the model's.
    pub fn unknown_imports(&self) -> impl Iterator<Item = Site> {
        self.system
            .assumptions
            .iter()
            .filter_map(|it| if let Assumption::UnknownRounds(at) = it { Some(*at) } else { None })
    }

    /// `fair-time`: whether some cycle may go on only because time does not pass, which the graph does not tell.
    pub fn has_doubtful_cycles(&self) -> bool {
        let system = &self.system;
        system.executable.options().speculations.no_cycle_waits
            && system.assumptions.contains(&Assumption::FairTime)
            && self.graph.has_cycle()
    }

    pub fn outcomes(&self, list: usize, interrupt: &AtomicBool) -> Outcomes {
        self.graph.outcomes(|observed| &observed.lines, list, interrupt)
    }

    /// A shortest run whose last turn shows this.
    pub fn first_run(&self, shows: impl Fn(&Observed) -> bool) -> Option<Run> {
        self.graph.first_uses().find(|(observed, _)| shows(observed)).map(|(_, edge)| self.graph.run_ending_with(edge))
    }

    /// How many turns a run has in its stem and one round of its cycle.
    pub fn turns(&self, run: &Run) -> usize {
        run.edges().map(|edge| self.graph.choice(edge).turns()).sum()
    }

    /// Those turns. Inside a merged step, one has a next state only if the run is short and light enough to be
    /// explained.
    pub fn replay(&mut self, run: &Run) -> &[Played] {
        let moves: Vec<_> = run.edges().map(|edge| self.graph.choice(edge)).collect();
        self.playback.replay(&mut self.system, &moves, self.graph.is_sampled(run))
    }

    /// `claim` is the claim on state that is not true at its end.
    pub fn symbolic_run(&mut self, run: &Run, claim: Option<(u32, bool)>) -> SymbolicRun {
        let stem = run.stem.iter().map(|&edge| self.graph.choice(edge).turns()).sum();
        SymbolicRun { turns: self.replay(run).to_vec(), stem, claim }
    }

    pub fn schedule(&mut self, run: &Run) -> Schedule {
        let run = self.symbolic_run(run, None);
        self.concretiser.schedule(&run)
    }
}
