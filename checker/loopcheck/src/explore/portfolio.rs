//! What runs beside an exhaustive search once that has got large: the [hunts](super::hunts), and an
//! [upper bound](super::bound). A small one ends before either starts. Where states are dear, the hunts do not wait for it
//! to get large.
//!
//! They take turns with it at its milestones. Their shares are counted in turns of the program, so the report does not
//! depend on the machine or the threads. Only when time runs short do the hunts get a share of that.

use std::time::Duration;

use loopcheck_search::hunt::OrdinaryRun;
use loopcheck_search::{Extent, Graph, Limits, Move, Next};

use super::bound::{Bound, Bounding, Progress};
use super::goal::Goal;
use super::hunts::Hunts;
use super::milestones::{Milestones, symmetry_pays};
use super::settings::Settings;
use super::system::{Abort, Observed, ProgramSystem};
use crate::limits::{Budget, Instant};
use crate::load::Loaded;

/// A search is large once so many states wait to be expanded, or once it has so many edges and keeps branching.
const WIDE: usize = 100;
const LONG: usize = 1500;
/// States are dear if an edge takes so much [effort](loopcheck_search::System::effort) on average. The hunts then start once so
/// many wait, and so much has been spent.
const DEAR: u64 = 400;
const WIDE_IF_DEAR: usize = 16;
const EFFORT_BEFORE_HUNTS: u64 = 50_000;
/// Until they find a fault they then get a lead: one turn for so many states that seem to lie ahead, or for so many of the
/// search's turns. But it is at most so many for each of those, and so many times the ordinary run.
const PROSPECT_PER_LEAD: usize = 8;
const TURNS_PER_LEAD: usize = 2;
const MOST_LEAD: usize = 4;
const MOST_LEADING_RUNS: usize = 24;
/// They also keep up with the bound, with one turn for so many of its first so many.
const BOUND_TURNS_PER_HUNTED: usize = 4;
const ESCORTED_TURNS: usize = 4000;
/// After a fault such a search is left, once it has spent so much, if the rest seems to need more than so much for each second
/// of its limit. A core does about four times that.
const PATIENCE: u64 = 600_000;
const EFFORT_IN_REACH: f64 = 300_000.0;
/// With the transition cache it is still small below both of these, which take a few milliseconds.
const CHEAP_TURNS: usize = 150;
const CHEAP_EDGES: usize = 10_000;
/// So many edges of the transition cache cost as much as one turn.
const CACHED_EDGES_PER_TURN: usize = 128;
/// An ordinary run that has not ended after so many turns may well have no end.
const LONG_RUN: usize = 400;
/// The hunts get one turn for so many of the searches', and one for one if a first fault is the goal.
const TURNS_PER_HUNTED: usize = 16;
/// They get one for one too, up to so many, while the search is in the first part in so many of the ordinary run and the
/// bound does not lead.
const EARLY_TURNS: usize = 8000;
const EARLY_PART: usize = 4;
/// The bound gets so many for each of the exact search's, while it is cheaper by one part in so many at the same depth.
const LEADER_SHARE: usize = 24;
const LEAST_LEAD: usize = 6;
/// Once it has so many states, it must also have fewer at the depth that both have reached. Or else it gets one for so many.
const TELLING_STATES: usize = 150;
const TURNS_PER_TRAILING: usize = 8;
/// After this part of the time, and unless a frontier has begun to shrink, the hunts get a part of the rest: a large one
/// for a moment, and then a small one.
const CALM_TIME: f64 = 0.2;
const HUNTING_TIME: [f64; 2] = [0.5, 0.1];
const MOMENT: Duration = Duration::from_millis(700);
/// When the search has reached a limit on states or memory, the hunts go on up to so many turns.
const LAST_TURNS: usize = 50_000;
/// To meet a bound, they get at once so many times the ordinary run.
const RUNS_TO_MEET: usize = 12;

/// A cached search starts again with symmetry when it has so many edges, if the cache has spared half of
/// their turns, and the rest have done no more work than this.
const EDGES_FOR_SYMMETRY: usize = 2000;
const WORK_FOR_SYMMETRY: u64 = 2_000_000;

/// Where a search stands with [symmetry](loopcheck_host::Symmetry).
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trial {
    Ahead,
    UnderWay,
    Over,
}

/// The least share. It falls behind, so that a search which is going to end loses next to nothing.
fn trickle(cost: usize) -> usize {
    3 * cost.isqrt()
}

/// What the search lends to the portfolio for an interlude.
pub trait Stage {
    fn system(&mut self) -> &mut ProgramSystem;
    /// Loads the module that a turn has asked for. Any other error is given back.
    fn mend(&mut self, error: Abort) -> Result<(), Abort>;
    /// The ordinary run is long. Says whether the search is to go on.
    fn foresee(&mut self) -> bool;
}

pub struct Portfolio<'a> {
    settings: &'a Settings,
    budget: &'a Budget,
    limits: &'a Limits<Observed>,
    loaded: Loaded,
    is_cached: bool,
    symmetry: Trial,
    milestones: Milestones,
    /// How many edges the search had when it got large.
    large_from: Option<usize>,
    /// Where it stood at the last milestone.
    last: Extent,
    is_shrinking: bool,
    pub hunts: Option<Hunts>,
    hunting_time: Duration,
    has_foreseen: bool,
    /// `None` until the ordinary run is known.
    bound: Option<Progress>,
    bound_cost: usize,
    /// How many turns the hunts had taken when their graph last fell short of the bound.
    fell_short_at: usize,
    /// Their graph, once it does not.
    pub met: Option<(Graph<Move, Observed>, Box<Bound>)>,
    /// How many edges the search had when it was left for lack of a prospect.
    pub left_after: Option<usize>,
}

impl<'a> Portfolio<'a> {
    pub fn new(
        (settings, budget): (&'a Settings, &'a Budget),
        limits: &'a Limits<Observed>,
        loaded: Loaded,
        (is_cached, symmetry): (bool, Trial),
    ) -> Self {
        Portfolio {
            settings,
            budget,
            limits,
            loaded,
            is_cached,
            symmetry,
            milestones: Milestones::default(),
            large_from: None,
            last: Extent::default(),
            is_shrinking: false,
            hunts: None,
            hunting_time: Duration::ZERO,
            has_foreseen: false,
            bound: (!settings.speed.reduces).then_some(Progress::GivenUp),
            bound_cost: 0,
            fell_short_at: 0,
            met: None,
            left_after: None,
        }
    }

    pub fn note(&mut self, extent: Extent) -> Next {
        let has_races = extent.edges > extent.states + extent.states / 4;
        let is_large = extent.frontier >= WIDE || extent.edges >= LONG && has_races;
        self.large_from = self.large_from.or(is_large.then_some(extent.edges));
        let is_slow = is_dear(extent) && extent.frontier >= WIDE_IF_DEAR && extent.effort >= EFFORT_BEFORE_HUNTS;
        self.milestones.note(extent, is_large || is_slow)
    }

    /// Whether the hunts have found what the goal stops at.
    pub fn has_found(&self) -> bool {
        self.hunts.as_ref().is_some_and(|hunts| hunts.sample.is_stopped())
    }

    /// Says whether the exact search is to go on.
    pub fn interlude(&mut self, stage: &mut impl Stage) -> Result<bool, Abort> {
        while let Some(extent) = self.milestones.passed.pop_front() {
            let turns = if self.is_cached { stage.system().misses } else { extent.edges };
            let cost = turns + if self.is_cached { extent.edges / CACHED_EDGES_PER_TURN } else { 0 };
            if self.is_cached && turns < CHEAP_TURNS && extent.edges < CHEAP_EDGES {
                continue;
            }
            self.review_symmetry(extent, turns, stage.system().work)?;
            self.is_shrinking = is_past_its_peak((extent.frontier, self.milestones.peak()));

            if is_dear(extent) {
                self.give_hunts_a_lead(stage, extent)?;
            }
            if self.large_from.is_some_and(|edges| extent.edges >= edges)
                && !self.share_out(stage, extent, (turns, cost))?
            {
                return Ok(false);
            }
            self.compare(stage.system());
            if self.met.is_some() || self.has_found() {
                return Ok(false);
            } else if self.is_out_of_reach(extent) {
                self.left_after = Some(extent.edges);
                return Ok(false);
            }
            self.last = extent;
        }
        Ok(true)
    }

    /// At a milestone of a large search. Says whether that is to go on.
    fn share_out(
        &mut self,
        stage: &mut impl Stage,
        extent: Extent,
        (turns, cost): (usize, usize),
    ) -> Result<bool, Abort> {
        self.hunt(stage, |hunts| hunts.ordinary_run().is_none() && hunts.sample.steps() < LONG_RUN.max(cost))?;
        let is_long = self.ordinary_run().is_none_or(|run| run == OrdinaryRun::GoesOn) && !self.has_found();
        if is_long && !std::mem::replace(&mut self.has_foreseen, true) && !stage.foresee() {
            return Ok(false);
        }
        self.give_bound_its_share(stage, extent, (turns, cost))?;
        let share = trickle(cost) + self.share_of_hunts(extent, (turns, cost));
        self.hunt(stage, |hunts| hunts.sample.steps() < share)?;
        self.hunt_by_the_clock(stage).map(|()| true)
    }

    fn give_hunts_a_lead(&mut self, stage: &mut impl Stage, extent: Extent) -> Result<(), Abort> {
        let most = MOST_LEAD * extent.edges;
        self.hunt(stage, |hunts| hunts.ordinary_run().is_none() && hunts.sample.steps() < most.min(LONG_RUN))?;
        let Some(ordinary) = self.ordinary_run() else { return Ok(()) };
        let lead = (self.prospect(extent) / PROSPECT_PER_LEAD).clamp(extent.edges / TURNS_PER_LEAD, most);
        self.hunt_for_fault(stage, lead.min(MOST_LEADING_RUNS * ordinary.length()))
    }

    /// Until the hunts have one, or have taken so many turns in all.
    fn hunt_for_fault(&mut self, stage: &mut impl Stage, turns: usize) -> Result<(), Abort> {
        let goal = &self.settings.goal;
        self.hunt(stage, |hunts| hunts.sample.steps() < turns && !has_fault_of(goal, hunts))
    }

    /// Roughly how many states lie ahead.
    fn prospect(&self, extent: Extent) -> usize {
        let length = if let Some(OrdinaryRun::Ends(steps)) = self.ordinary_run() { steps } else { 2 * extent.depth };
        self.milestones.prospect(extent, length)
    }

    /// Whether the verdict is known, and the rest of the search would only use up the time.
    fn is_out_of_reach(&self, extent: Extent) -> bool {
        let bound_may_end = matches!(self.bound, Some(Progress::Found(_)))
            || self.bound_cost > 2 * extent.edges && !self.has_bound_had_its_chance(extent);
        // A first rendering may cost as much as hundreds of later turns, so only the latest count.
        let expanded = |extent: Extent| extent.states - extent.frontier;
        let effort_per_state =
            (extent.effort - self.last.effort) as f64 / (expanded(extent) - expanded(self.last)).max(1) as f64;
        (self.has_verdict()
            && is_dear(extent)
            && extent.effort >= PATIENCE
            && self.last.edges > 0
            && !self.is_shrinking
            && !bound_may_end)
            && self.prospect(extent) as f64 * effort_per_state > EFFORT_IN_REACH * self.settings.max_time.as_secs_f64()
    }

    fn has_verdict(&self) -> bool {
        self.hunts.as_ref().is_some_and(|hunts| has_fault_of(&self.settings.goal, hunts))
    }

    /// After a fault, a bound of dear states would only complete the list of outcomes. That is worth a moment.
    fn has_bound_had_its_chance(&self, extent: Extent) -> bool {
        let effort = self.bound_cost as u64 * extent.effort / extent.edges.max(1) as u64;
        is_dear(extent) && effort >= 2 * PATIENCE && !self.is_shrinking && self.has_verdict()
    }

    /// `turns` are those that the exact search has really taken, and `cost` adds its cached edges.
    fn give_bound_its_share(
        &mut self,
        stage: &mut impl Stage,
        extent: Extent,
        (turns, cost): (usize, usize),
    ) -> Result<(), Abort> {
        // Symmetry would start everything again.
        let (is_to_last, exact) = (self.symmetry != Trial::Ahead, self.milestones.clone());
        // What the exact search has paid to get this deep, in states of the bound.
        let price = exact.states_at(extent.depth, extent) * cost / extent.edges.max(cost);
        self.seek_bound(stage, Some(extent), |bounding, may_be_met| {
            let is_less = |own: usize, other: usize| own <= other - other / LEAST_LEAD;
            let depth = bounding.depth().min(extent.depth);
            let (own, other) = (bounding.states_at(depth), exact.states_at(depth, extent));
            let leads =
                (own < TELLING_STATES || is_less(own, other)) && is_less(bounding.states_at(extent.depth), price);
            let share = if leads { LEADER_SHARE * cost } else { trickle(cost) + turns / TURNS_PER_TRAILING };
            bounding.cost() < if is_to_last && may_be_met { share } else { trickle(cost) }
        })
    }

    fn share_of_hunts(&self, extent: Extent, (turns, cost): (usize, usize)) -> usize {
        // A bound that is not met yet may lack only a few runs.
        let to_meet = if matches!(self.bound, Some(Progress::Found(_))) { turns.min(LAST_TURNS / 4) } else { 0 };
        let is_early = self.ordinary_run().is_some_and(|run| extent.depth * EARLY_PART < run.length());
        let early =
            if is_early && !self.is_shrinking && self.bound_cost <= 2 * cost { turns.min(EARLY_TURNS) } else { 0 };
        let seeks_first = matches!(self.settings.goal, Goal::First { .. });
        to_meet + if seeks_first { turns } else { early + (turns + self.bound_cost) / TURNS_PER_HUNTED }
    }

    /// The exact search has reached its limit on states. Unless `hunts_alone`, only a bound is of use.
    pub fn finish(&mut self, stage: &mut impl Stage, hunts_alone: bool) -> Result<(), Abort> {
        if !self.milestones.has_begun() {
            return Ok(());
        }
        let turns = LAST_TURNS.min(self.limits.max_states / 4).max(LONG_RUN);
        self.hunt(stage, |hunts| hunts.ordinary_run().is_none() && hunts.sample.steps() < turns)?;
        self.seek_bound(stage, None, |_, may_be_met| may_be_met)?;
        if hunts_alone || matches!(self.bound, Some(Progress::Found(_))) {
            self.hunt(stage, |hunts| hunts.sample.steps() < turns)?;
            self.compare(stage.system());
        }
        Ok(())
    }

    /// Time has run out. If its states were so dear that it has not got large, the ordinary run is still to be taken.
    pub fn take_ordinary_run(&mut self, stage: &mut impl Stage) -> Result<(), Abort> {
        self.hunt(stage, |hunts| hunts.ordinary_run().is_none())
    }

    /// The exact search starts again on whole states. The hunts and the bound go on.
    pub fn leave_cache(&mut self) {
        (self.is_cached, self.symmetry, self.milestones) = (false, Trial::Over, Milestones::default());
        (self.large_from, self.last) = Default::default();
    }

    /// Frees its memory.
    pub fn give_up_bound(&mut self) {
        self.bound = Some(Progress::GivenUp);
    }

    fn review_symmetry(&mut self, extent: Extent, turns: usize, work: u64) -> Result<(), Abort> {
        match self.symmetry {
            Trial::Ahead if work > WORK_FOR_SYMMETRY || turns > extent.edges.max(EDGES_FOR_SYMMETRY) / 2 => {
                self.symmetry = Trial::Over
            }
            Trial::Ahead if extent.edges >= EDGES_FOR_SYMMETRY => return Err(Abort::MayBeSymmetric),
            Trial::UnderWay if let Some(pays) = symmetry_pays(extent) => {
                self.symmetry = Trial::Over;
                pays.then_some(()).ok_or(Abort::NotSymmetric)?
            }
            _ => {}
        }
        Ok(())
    }

    fn ordinary_run(&self) -> Option<OrdinaryRun> {
        self.hunts.as_ref()?.ordinary_run()
    }

    fn hunt(&mut self, stage: &mut impl Stage, goes_on: impl Fn(&Hunts) -> bool) -> Result<(), Abort> {
        let hunts = self.hunts.get_or_insert_with(|| Hunts::new(stage.system(), self.limits, self.settings));
        let started = Instant::now();
        while let Err(error) = hunts.run_while(stage.system(), |hunts| self.met.is_none() && goes_on(hunts)) {
            stage.mend(error)?;
        }
        self.hunting_time += started.elapsed();
        Ok(())
    }

    fn hunt_by_the_clock(&mut self, stage: &mut impl Stage) -> Result<(), Abort> {
        let (elapsed, time) = self.budget.clock();
        if self.is_shrinking || elapsed.div_duration_f64(time) < CALM_TIME {
            return Ok(());
        }
        // The next milestone may lie a quarter further on, and so past the end.
        let horizon = time.min(elapsed.mul_f64(1.4)) - time.mul_f64(CALM_TIME);
        let share = horizon.mul_f64(HUNTING_TIME[0]).min(MOMENT + horizon.mul_f64(HUNTING_TIME[1]));
        let until = Instant::now() + share.saturating_sub(self.hunting_time);
        self.hunt(stage, |_| Instant::now() < until)
    }

    /// `goes_on` is told whether the bound may still be met: it has no fault, or else the hunts have one too.
    /// `exact` is where that search stands, unless it is over.
    fn seek_bound(
        &mut self,
        stage: &mut impl Stage,
        exact: Option<Extent>,
        goes_on: impl Fn(&Bounding, bool) -> bool,
    ) -> Result<(), Abort> {
        let Some(ordinary) = self.ordinary_run().filter(|_| !self.has_found()) else { return Ok(()) };
        self.bound.get_or_insert_with(|| {
            let bounding = Bounding::new(&self.loaded, stage.system(), self.limits, ordinary);
            bounding.map_or(Progress::GivenUp, |it| Progress::UnderWay(Box::new(it)))
        });
        let has_fault = self.hunts.iter().flat_map(|hunts| hunts.sample.labels()).any(Observed::has_fault);
        let is_due =
            |it: &mut Progress| matches!(it, Progress::UnderWay(it) if goes_on(it, has_fault || !it.has_fault()));
        while !exact.is_some_and(|extent| self.has_bound_had_its_chance(extent))
            && let Some(Progress::UnderWay(bounding)) = self.bound.take_if(is_due)
        {
            match self.bound.insert(bounding.advance()) {
                Progress::UnderWay(bounding) => {
                    self.bound_cost = bounding.cost();
                    self.is_shrinking |= is_past_its_peak(bounding.frontier());
                    if exact.is_some_and(is_dear) {
                        self.hunt_for_fault(stage, self.bound_cost.min(ESCORTED_TURNS) / BOUND_TURNS_PER_HUNTED)?;
                    }
                    self.hunt_by_the_clock(stage)?;
                }
                Progress::Found(_) => self.meet(stage, ordinary)?,
                Progress::GivenUp => {}
            }
        }
        Ok(())
    }

    fn meet(&mut self, stage: &mut impl Stage, ordinary: OrdinaryRun) -> Result<(), Abort> {
        let (start, length) = (self.hunts.as_ref().map_or(0, |hunts| hunts.sample.steps()), ordinary.length());
        for runs in [0, RUNS_TO_MEET / 4, RUNS_TO_MEET] {
            self.hunt(stage, |hunts| hunts.sample.steps() < start + runs * length)?;
            self.compare(stage.system());
        }
        Ok(())
    }

    fn compare(&mut self, system: &ProgramSystem) {
        let (Some(Progress::Found(bound)), Some(Hunts { sample, .. })) = (&self.bound, &self.hunts) else { return };
        if sample.steps() == std::mem::replace(&mut self.fell_short_at, sample.steps()) {
            return;
        }
        let graph = sample.graph();
        if graph.run_to_abandoned().is_none()
            && bound.is_met_by(&graph, system)
            && let Some(Progress::Found(bound)) = self.bound.replace(Progress::GivenUp)
        {
            self.met = Some((graph.vouched_for(), bound));
        }
    }
}

fn is_dear(extent: Extent) -> bool {
    extent.effort >= DEAR * extent.edges.max(1) as u64
}

/// Whether they have the fault after which the goal may leave a search.
fn has_fault_of(goal: &Goal, hunts: &Hunts) -> bool {
    matches!(goal, Goal::AllInReach(is_fault) if hunts.sample.labels().any(|label| is_fault(label)))
}

fn is_past_its_peak((frontier, peak): (usize, usize)) -> bool {
    peak >= WIDE && frontier < peak - peak / 4
}
