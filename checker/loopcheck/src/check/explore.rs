//! One search of a program, started again whenever it loses a bet or meets a new module. If its states seem to have
//! no end, a second one leaves out the values that drift.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use loopcheck_host::{Assumption, Options, Speculations, Stop};
use loopcheck_script::{Allowance, Drift, Site};
use loopcheck_search::{Cache, Graph, Incomplete, Limits, Outcomes, Run, explore_while};

use super::budget::{Budget, Spent};
use super::single::Singles;
use super::spelling::Spelling;
use super::system::{Break, Move, Observed, PageSystem};
use super::{Caching, Settings};
use crate::load::{Directives, Program, Property};
use crate::problem::Problem;

pub struct Explored {
    pub graph: Graph<Move, Observed>,
    pub system: PageSystem,
    /// The claims on state, in the order in which labels number them.
    pub on_state: Vec<Property>,
    pub spent: Option<Spent>,
    /// Some run can go on only by turns that take no time, so it is the start of no fair run.
    pub time_stands_still: bool,
    /// If this search left out the values that drift: the one that did not, as far as it got.
    pub exact: Option<Box<Explored>>,
    /// If it is incomplete: the code that makes changing values which steer.
    pub steering: Vec<Site>,
    /// What a [test](super::spelling) has shown.
    pub spelling: Spelling,
}

/// A slip in a selector would leave out every run in which the user acts, and with them their faults.
fn require_user_elements(system: &PageSystem, directives: &Directives) -> Result<(), Problem> {
    let is_lost = |&index: &usize| {
        system.assumptions.contains(&Assumption::UserWaits(index))
            && !system.assumptions.contains(&Assumption::UserFinds(index))
    };
    let Some(index) = (0..directives.user_places.len()).find(is_lost) else { return Ok(()) };
    let message =
        format!("on no schedule does the page have an element for `@user {}`", directives.surroundings.user[index]);
    Err(Problem::at(directives.user_places[index].clone(), message))
}

/// `fair-time`: whether some cycle may go on only because time does not pass, which the graph does not tell.
fn may_wait_for_ever(system: &PageSystem, graph: &Graph<Move, Observed>) -> bool {
    system.page.options().speculations.no_cycle_waits
        && system.assumptions.contains(&Assumption::FairTime)
        && graph.has_cycle()
}

/// An endless program gets deep soon. At this depth, and at each multiple of it, a search without drift is tried.
const FIRST_LOOK: usize = 40;
const NEXT_LOOK: usize = 4;
/// One whose counters record its schedule gets wide long before that. So the first look also comes with this extent.
const WIDE_DEPTH: usize = 16;
const WIDE_STATES: usize = 20_000;
/// Such a try gets a quarter as many states as the exact search has, and at least these.
const LEAST_STATES: usize = 3000;
/// So many states of the task cache cost as much as one whole.
const CACHED_PER_WHOLE: usize = 100;
const LEAST_TIME: Duration = Duration::from_secs(2);
/// Before either of these, an exact search may still end, and would know every printed number.
const PATIENT_DEPTH: usize = 600;
const PATIENT_STATES: usize = 20_000;

const MOST_STARTS: usize = 10_000;

/// How far a search has come.
#[derive(Clone, Copy)]
struct Extent {
    depth: usize,
    states: usize,
    is_cached: bool,
}

/// One search, and what it is to leave out.
struct Search<'a> {
    directives: &'a Directives,
    settings: &'a Settings,
    budget: &'a Budget,
    max_states: usize,
    drift: Option<Drift>,
    /// What steered when anything last did. A counter stops doing so whenever it has passed its bound.
    steering: Vec<Site>,
}

impl Search<'_> {
    /// `goes_on` is asked at each new depth. Returns `None` if it had to start again too often.
    fn run(
        &mut self,
        program: &mut Program,
        mut goes_on: impl FnMut(&mut Program, Extent) -> bool + Send,
    ) -> Result<Option<Explored>, Problem> {
        let Search { directives, settings, budget, max_states, .. } = *self;
        let allowance = Allowance {
            work: settings.max_work,
            bytes: settings.max_memory / 6,
            interrupt: Arc::clone(&budget.interrupt),
        };
        let limits = Limits {
            max_states,
            interrupt: Arc::clone(&budget.interrupt),
            stop_at: settings.first.then_some(Arc::new(|observed: &Observed| !observed.findings.is_empty()) as Arc<_>),
            progress: if self.drift.is_none() { Arc::clone(&settings.control.progress) } else { Arc::default() },
            // What drifts is learnt on the way, and so in one order.
            threads: if self.drift.is_none() { settings.speed.jobs } else { 1 },
            stack_bytes: loopcheck_script::STACK_BYTES,
        };
        let mut caching = settings.speed.caching;
        let properties = directives.claims.iter().map(|claim| &claim.property);
        let on_state: Vec<_> = properties.filter(|property| property.expression().is_some()).cloned().collect();
        // An invariant is tested after every turn.
        let mut strides = settings.speed.reduces && on_state.iter().all(|it| matches!(it, Property::Finally(_)));
        let mut speculations = Speculations { nothing_drifts: self.drift.is_none(), ..Speculations::default() };
        for _ in 0..MOST_STARTS {
            let (loaded, uses, drift) = (program.loaded()?, Some(program.uses.clone()), self.drift.clone());
            let options = Options { uses, drift, ..program.options(settings.model, speculations) };
            let (page, initial) = loaded.start(options.clone());
            let singles = Singles::new(loaded, options, settings.max_work);
            let mut system = PageSystem::new((page, initial.into()), singles, allowance.clone());
            let only_at_end = on_state.iter().map(|property| matches!(property, Property::Finally(_)));
            system.observers = program.observer_sources().zip(only_at_end).collect();
            let is_cached = caching == Caching::Always && system.page.has_components();
            system.may_widen = caching == Caching::Auto && system.page.has_components();
            system.may_stride = strides && system.page.can_merge_steps();
            let goes_on = |depth, states| goes_on(program, Extent { depth, states, is_cached });
            let result = if is_cached {
                let mut cache = Box::new(Cache::new(&mut system));
                let result = cache.explore(&mut system, &limits, settings.speed.reduces, goes_on);
                system.cache = Some(cache);
                system.singles.note_cache();
                result
            } else {
                let initial = system.initial();
                match explore_while(&mut system, initial, &limits, goes_on) {
                    Ok(graph) => Ok(Some(graph)),
                    Err(Break::Wide) => Ok(None),
                    Err(Break::Stop(stop)) => Err(stop),
                }
            };
            match result {
                Ok(None) => caching = if is_cached { Caching::Never } else { Caching::Always },
                Ok(Some(graph)) if system.has_strided && graph.is_complete() && graph.has_busy_cycle() => {
                    strides = false
                }
                Ok(Some(graph)) if may_wait_for_ever(&system, &graph) && budget.spent().is_none() => {
                    speculations.no_cycle_waits = false
                }
                Ok(Some(graph)) => {
                    if graph.is_complete() {
                        require_user_elements(&system, directives)?;
                    }
                    // Where strides hide what is served, the graph has no cycle or is incomplete anyway.
                    let (time_stands_still, spent) =
                        (graph.standstill().is_some() && !system.has_strided, budget.spent());
                    return Ok(Some(Explored {
                        time_stands_still,
                        spent,
                        graph,
                        system,
                        on_state,
                        exact: None,
                        steering: Vec::new(),
                        spelling: Spelling::Unseen,
                    }));
                }
                Err(Stop::Misspeculated(left)) => speculations = left,
                Err(Stop::Used(uses)) => program.uses.learn_from(&uses),
                Err(Stop::Drifted(known)) => {
                    if !known.steering().is_empty() {
                        self.steering = known.steering();
                    }
                    self.drift = Some(*known);
                }
                Err(Stop::NeedsModule { referrer, specifier, at }) => program.resolve(referrer, &specifier, at)?,
                Err(Stop::Unsupported { feature, at }) => {
                    return Err(Problem::at(program.place(at), format!("{feature} is not supported")));
                }
            }
        }
        Ok(None)
    }

    /// Searches without the values that drift, and keeps what it learns of them for the next try.
    fn decide(&mut self, program: &mut Program, exact_states: usize) -> Option<Explored> {
        self.max_states = self.settings.max_states.min(LEAST_STATES.max(exact_states / 4));
        self.run(program, |_, _| true).ok().flatten().filter(|explored| explored.graph.is_complete())
    }
}

impl Explored {
    pub fn new(program: &mut Program, directives: &Directives, settings: &Settings) -> Result<Self, Problem> {
        // The rest of the memory is for judging the graph.
        let budget = Budget::under(&settings.control, Duration::ZERO, settings.max_time, settings.max_memory / 2);
        let search = |budget, drift| Search {
            directives,
            settings,
            budget,
            max_states: settings.max_states,
            drift,
            steering: Vec::new(),
        };
        let mut vague_search = search(&budget, Some(Drift::default()));
        let (mut next_look, mut vague, mut has_looked) = (FIRST_LOOK, None, false);
        let mut exact = search(&budget, None)
            .run(program, |program, Extent { depth, states, is_cached }| {
                let is_wide = !has_looked && !is_cached && depth >= WIDE_DEPTH && states >= WIDE_STATES;
                if (depth >= next_look || is_wide) && vague.is_none() {
                    let work = if is_cached { states / CACHED_PER_WHOLE } else { states };
                    next_look = NEXT_LOOK * depth;
                    // With no more states than the last, it would only fail in the same way.
                    if !std::mem::replace(&mut has_looked, true) || work / 4 > LEAST_STATES {
                        vague = vague_search.decide(program, work);
                    }
                }
                let is_patient =
                    |it: &Explored| it.system.has_holes() && depth < PATIENT_DEPTH && states < PATIENT_STATES;
                vague.as_ref().is_none_or(|vague| !vague.graph.has_cycle() || is_patient(vague))
            })?
            .ok_or_else(|| Problem::new(format!("the program loads more than {MOST_STARTS} modules as it runs")))?;

        if !matches!(exact.graph.why_incomplete(), Some(Incomplete::MaxStates | Incomplete::Interrupted)) {
            return Ok(exact);
        }
        let last_chance = Budget::under(
            &settings.control,
            Duration::ZERO,
            settings.max_time.min(LEAST_TIME),
            settings.max_memory / 4,
        );
        let mut vague_search = Search { budget: &last_chance, ..vague_search };
        match vague.or_else(|| vague_search.decide(program, exact.graph.states())) {
            Some(vague) => Ok(Explored { exact: Some(Box::new(exact)), ..vague }),
            None => {
                exact.steering = vague_search.steering;
                Ok(exact)
            }
        }
    }

    /// The search whose runs a judgement has.
    pub fn of_search(&mut self, is_exact: bool) -> &mut Explored {
        match (is_exact, self) {
            (true, Explored { exact: Some(exact), .. }) => exact,
            (_, explored) => explored,
        }
    }

    /// Whether the graph leaves out orders of tasks that are independent.
    pub fn is_reduced(&self) -> bool {
        self.system.cache.as_ref().is_some_and(|cache| cache.has_reduced())
    }

    /// Whether what is not in the graph cannot happen.
    pub fn is_whole(&self) -> bool {
        self.graph.is_complete()
            && !self.time_stands_still
            && self.sampled().next().is_none()
            && self.spelling != Spelling::Steers
    }

    /// Where only some values of a reading or a draw were tried.
    pub fn sampled(&self) -> impl Iterator<Item = Site> {
        self.system
            .assumptions
            .iter()
            .filter_map(|assumption| if let Assumption::Sampled(at) = assumption { Some(*at) } else { None })
    }

    /// Whether a cycle of the graph may be no fair run's.
    pub fn has_doubtful_cycles(&self) -> bool {
        may_wait_for_ever(&self.system, &self.graph)
    }

    pub fn outcomes(&self, list: usize, interrupt: &AtomicBool) -> Outcomes {
        self.graph.outcomes(|observed| &observed.lines, list, interrupt)
    }

    /// A shortest run whose last turn shows this.
    pub fn first_run(&self, shows: impl Fn(&Observed) -> bool) -> Option<Run> {
        self.graph.first_uses().find(|(observed, _)| shows(observed)).map(|(_, edge)| self.graph.run_ending_with(edge))
    }
}
