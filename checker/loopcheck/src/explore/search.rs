//! One breadth-first search of a program.
//!
//! It is optimistic. It starts with the [`Plan`] that tells the fewest states apart, and whenever the program shows
//! that to be too few, it refines the plan and starts again, as in counterexample-guided abstraction refinement
//! (Clarke, Grumberg, Jha, Lu and Veith, 2000). [`Search::run`] lists every reason for a new attempt.

use std::sync::Arc;
use std::time::Duration;

use loopcheck_host::{Assumption, Options, Speculations, Stop, Symmetry};
use loopcheck_script::{Allowance, DataAbstraction, Site, Specifier};
use loopcheck_search::{CachedSearch, Extent, Graph, Incomplete, Limits, Move, Next, Supervisor, explore_with};

use super::explored::Explored;
use super::playback::Playback;
use super::portfolio::{Portfolio, Stage, Trial};
use super::settings::{Caching, Settings};
use super::system::{Abort, Observed, ProgramSystem};
use crate::limits::{Budget, Spent};
use crate::load::{Directives, Loaded, Program, Property};
use crate::problem::Problem;
use crate::replay::{Concretiser, Spelling, unsupported};

const MOST_ATTEMPTS: usize = 10_000;
/// The ordinary run may overrun the time by one part in so many.
const OVERTIME: u32 = 30;
const MOST_SYMMETRIC_ATTEMPTS: usize = 8;

/// How far a search has come.
#[derive(Clone, Copy)]
pub struct Reached {
    pub depth: usize,
    pub states: usize,
    pub is_cached: bool,
    /// It is not deep yet, but its ordinary run is long.
    pub foresees_depth: bool,
}

/// Asked at each new depth whether the search is to go on.
pub type GoesOn<'a> = dyn FnMut(&mut Program, Reached) -> bool + Send + 'a;

/// Data abstraction: values that keep changing, and on which control never depends, are left out of the states.
#[derive(Default)]
pub struct Abstraction {
    /// Which those are. Each search learns more of it.
    known: DataAbstraction,
    /// The changing values on which control depended when it last did on any. It stops depending on a counter whenever
    /// that has passed its bound.
    pub steering: Vec<Site>,
}

impl Abstraction {
    fn refine(&mut self, known: DataAbstraction) {
        if !known.steering().is_empty() {
            self.steering = known.steering();
        }
        self.known = known;
    }
}

pub struct Search<'a> {
    pub directives: &'a Directives,
    pub settings: &'a Settings,
    pub budget: &'a Budget,
    pub max_states: usize,
    /// `None` for an exact search.
    pub abstraction: Option<&'a mut Abstraction>,
}

/// What one attempt takes for granted.
struct Plan {
    caching: Caching,
    merges_steps: bool,
    speculations: Speculations,
    /// Only the transition cache puts like tasks in an order that does not depend on the run.
    symmetry: Option<Symmetry>,
    symmetric_attempts_left: usize,
}

impl Plan {
    /// With `None` it is given up.
    fn try_symmetry(&mut self, symmetry: Option<Symmetry>) {
        self.symmetry = symmetry.filter(|_| self.symmetric_attempts_left > 0);
        self.symmetric_attempts_left = self.symmetry.as_ref().map_or(0, |_| self.symmetric_attempts_left - 1);
    }
}

/// Has the program while the search crate runs an attempt.
struct Loader<'a, 'b> {
    program: &'a mut Program,
    loaded: Loaded,
    /// Asked for twice in a row, it has not helped.
    last_request: Option<(u32, Specifier)>,
    goes_on: &'a mut GoesOn<'b>,
    reached: Reached,
}

impl Loader<'_, '_> {
    fn load(&mut self, error: Abort) -> Result<(), Abort> {
        let Abort::Stop(Stop::NeedsModule { referrer, specifier, at }) = error else { return Err(error) };
        self.program.resolve(referrer, &specifier, at).map_err(Abort::Refused)?;
        let request = Some((referrer, specifier));
        let is_new = std::mem::replace(&mut self.last_request, request.clone()) != request;
        if is_new && self.loaded.is_current() { Ok(()) } else { Err(Abort::Reloaded) }
    }
}

struct Overseer<'a, 'b, 'c>(Loader<'a, 'b>, Portfolio<'c>);

impl Supervisor<ProgramSystem, Abort> for Overseer<'_, '_, '_> {
    fn next(&mut self, extent: Extent) -> Next {
        let Overseer(loader, portfolio) = self;
        loader.reached = Reached { depth: extent.depth, states: extent.states, ..loader.reached };
        let goes_on = !extent.is_new_depth || (loader.goes_on)(loader.program, loader.reached);
        if goes_on { portfolio.note(extent) } else { Next::Stop }
    }

    fn interlude(&mut self, system: &mut ProgramSystem) -> Result<bool, Abort> {
        self.1.interlude(&mut (&mut self.0, system))
    }

    fn mend(&mut self, _: &mut ProgramSystem, error: Abort) -> Result<(), Abort> {
        self.0.load(error)
    }
}

impl Stage for (&mut Loader<'_, '_>, &mut ProgramSystem) {
    fn system(&mut self) -> &mut ProgramSystem {
        self.1
    }

    fn mend(&mut self, error: Abort) -> Result<(), Abort> {
        self.0.load(error)
    }

    fn foresee(&mut self) -> bool {
        (self.0.goes_on)(self.0.program, Reached { foresees_depth: true, ..self.0.reached })
    }
}

impl Search<'_> {
    pub fn run(mut self, program: &mut Program, goes_on: &mut GoesOn) -> Result<Explored, Problem> {
        let speed = self.settings.speed;
        let mut plan = Plan {
            caching: speed.caching,
            // An invariant is tested after every turn.
            merges_steps: speed.reduces && self.claims_on_state().all(|it| matches!(it, Property::Finally(_))),
            speculations: Speculations { nothing_drifts: self.abstraction.is_none(), ..Speculations::default() },
            symmetry: None,
            symmetric_attempts_left: if speed.reduces { MOST_SYMMETRIC_ATTEMPTS } else { 0 },
        };
        if speed.caching == Caching::Always {
            plan.try_symmetry(Some(Symmetry::full()));
        }
        for _ in 0..MOST_ATTEMPTS {
            match self.attempt(program, &mut plan, goes_on) {
                // The other way to store states would be better.
                Err(Abort::Wide) => plan.caching = Caching::Always,
                Err(Abort::MayBeSymmetric) => plan.try_symmetry(Some(Symmetry::full())),
                Err(Abort::NotSymmetric) => plan.try_symmetry(None),

                // The program depends on something that the states left out.
                Err(Abort::Stop(Stop::Misspeculated(left))) => plan.speculations = left,
                Err(Abort::Stop(Stop::Used(uses))) => program.uses.learn_from(&uses),
                Err(Abort::Stop(Stop::Drifted(known))) => {
                    self.abstraction.as_mut().expect("an exact search abstracts no data").refine(*known)
                }
                Err(Abort::Stop(Stop::Asymmetric(left))) => plan.try_symmetry(Some(*left)),
                Err(Abort::Reloaded) => {}

                // The graph has a cycle, and does not tell whether that is fair.
                Ok(it) if it.system.has_merged && it.graph.is_complete() && it.graph.has_busy_cycle() => {
                    plan.merges_steps = false
                }
                // It may come back to a state only with the tasks exchanged, and no schedule can say that.
                Ok(it) if it.is_symmetric() && it.spent.is_none() && it.graph.has_busy_cycle() => {
                    plan.try_symmetry(None)
                }
                Ok(it) if it.has_doubtful_cycles() && it.spent.is_none() => plan.speculations.no_cycle_waits = false,

                Ok(explored) => return require_user_elements(&explored, self.directives).map(|()| explored),
                Err(Abort::Refused(problem)) => return Err(problem),
                Err(Abort::Stop(Stop::Unsupported { feature, at })) => return Err(unsupported(program, &feature, at)),
                Err(Abort::Stop(Stop::NeedsModule { .. })) => unreachable!("`Loader::mend` has dealt with it"),
            }
        }
        Err(Problem::new(format!("what the program loads has started the search again {MOST_ATTEMPTS} times")))
    }

    fn claims_on_state(&self) -> impl Iterator<Item = &Property> {
        self.directives.claims.iter().map(|claim| &claim.property).filter(|property| property.expression().is_some())
    }

    fn limits(&self) -> Limits<Observed> {
        let (settings, is_exact) = (self.settings, self.abstraction.is_none());
        Limits {
            max_states: self.max_states,
            interrupt: Arc::clone(&self.budget.interrupt),
            stop_at: settings.goal.label(),
            progress: if is_exact { Arc::clone(&settings.control.progress) } else { Arc::default() },
            // The abstraction is learnt on the way, and so in one order.
            threads: if is_exact { settings.speed.jobs } else { 1 },
            stack_bytes: loopcheck_script::STACK_BYTES,
        }
    }

    fn attempt(&self, program: &mut Program, plan: &mut Plan, goes_on: &mut GoesOn) -> Result<Explored, Abort> {
        let (settings, loaded) = (self.settings, program.loaded().map_err(Abort::Refused)?);
        let (uses, drift) = (Some(program.uses.clone()), self.abstraction.as_ref().map(|it| it.known.clone()));
        let options = Options { uses, drift, ..program.options(settings.model, plan.speculations) };
        let (mut executable, mut initial) = loaded.start(options.clone());
        let is_cached = plan.caching == Caching::Always && executable.has_components();
        let symmetry = plan.symmetry.clone().filter(|_| is_cached);
        let trial = match symmetry {
            Some(_) => Trial::UnderWay,
            None if is_cached && plan.symmetric_attempts_left > 0 => Trial::Ahead,
            None => Trial::Over,
        };
        if symmetry.is_some() {
            (executable, initial) = loaded.start(Options { symmetry, ..options.clone() });
        }
        let mut concretiser = Concretiser::new(loaded.clone(), options.clone(), settings.max_work);

        let interrupt = Arc::clone(&self.budget.interrupt);
        let allowance = Allowance { work: settings.max_work, bytes: settings.max_memory / 6, interrupt };
        let mut system = ProgramSystem::new((executable, initial.into()), allowance);
        let only_at_end = self.claims_on_state().map(|property| matches!(property, Property::Finally(_)));
        system.observers = program.observer_sources().zip(only_at_end).collect();
        system.may_widen = plan.caching == Caching::Auto && system.executable.has_components();
        system.may_merge = plan.merges_steps && system.executable.can_merge_steps();

        let mut cache = is_cached.then(|| Box::new(CachedSearch::new(&mut system)));
        let (limits, reached) = (self.limits(), Reached { depth: 0, states: 0, is_cached, foresees_depth: false });
        let portfolio = Portfolio::new((settings, self.budget), &limits, loaded.clone(), (is_cached, trial));
        let mut overseer = Overseer(Loader { program, loaded, last_request: None, goes_on, reached }, portfolio);
        let cached = cache.as_mut().map(|it| it.explore(&mut system, &limits, settings.speed.reduces, &mut overseer));
        let graph = match cached.transpose()? {
            Some(Some(graph)) => graph,
            Some(None) if trial == Trial::UnderWay => return Err(Abort::NotSymmetric),
            _ => {
                // The cache cannot serve the program, or does not pay.
                if cache.take().is_some() {
                    (plan.caching, overseer.0.reached.is_cached) = (Caching::Never, false);
                    overseer.1.leave_cache();
                }
                let initial = system.initial();
                explore_with(&mut system, initial, &limits, &mut overseer)?
            }
        };
        let graph = overseer.1.left_after.into_iter().fold(graph, Graph::left_after);
        let spent = self.budget.spent();
        self.go_on_without(&graph, &mut overseer, &mut system)?;

        // Where merged steps hide what is served, the graph has no cycle or is incomplete anyway.
        let time_stands_still = graph.standstill().is_some() && !system.has_merged;
        let (has_found, Overseer(Loader { loaded, .. }, Portfolio { hunts, met, .. })) =
            (overseer.1.has_found(), overseer);
        let was_left = graph.why_incomplete() == Some(Incomplete::Left);
        let hunts = hunts.filter(|_| met.is_some() || has_found || was_left || is_cut_short(&graph));
        cache.take_if(|_| met.is_some() || has_found);
        cache.iter().for_each(|_| concretiser.note_cache());
        // How far the exhaustive search had got beside them depends on the threads, so a hunt that settles it stands alone.
        let (graph, bound) = match (met, &hunts) {
            (Some((graph, bound)), _) => (graph, Some(bound)),
            (None, Some(hunts)) if has_found => (hunts.sample.graph(), None),
            (None, Some(hunts)) => (graph.graft(&hunts.sample.graph()), None),
            (None, None) => (graph, None),
        };
        let size = bound.as_ref().map(|bound| bound.size);
        bound.into_iter().for_each(|bound| bound.hand_over(&mut system));
        let mut playback = Playback::new(cache, settings.max_work);
        if trial == Trial::UnderWay {
            playback.leave_quotient(&mut system, loaded.start(options));
        }
        Ok(Explored {
            time_stands_still,
            spent: spent.filter(|_| size.is_none()),
            hunted: hunts.map(|hunts| hunts.coverage()),
            bound: size,
            has_stopped_at_claim: false,
            graph,
            system,
            concretiser,
            playback,
            on_state: self.claims_on_state().cloned().collect(),
            exact: None,
            steering: Vec::new(),
            spelling: Spelling::Unseen,
        })
    }

    /// If the graph has reached a limit, the portfolio has the time that is left.
    fn go_on_without(
        &self,
        graph: &Graph<Move, Observed>,
        Overseer(loader, portfolio): &mut Overseer,
        system: &mut ProgramSystem,
    ) -> Result<(), Abort> {
        let (settings, (elapsed, time), is_exact) = (self.settings, self.budget.clock(), self.abstraction.is_none());
        match (graph.why_incomplete(), self.budget.spent()) {
            (Some(Incomplete::MaxStates), None) => portfolio.finish(&mut (loader, system), is_exact),
            (Some(_), Some(Spent::Memory)) if is_exact => {
                let rest = Budget::under(
                    &settings.control,
                    Duration::ZERO,
                    time.saturating_sub(elapsed),
                    settings.max_memory / 8,
                );
                system.allowance.interrupt = Arc::clone(&rest.interrupt);
                portfolio.give_up_bound();
                portfolio.finish(&mut (loader, system), true)
            }
            (Some(_), Some(Spent::Time)) if is_exact && portfolio.hunts.is_none() && graph.has_choice() => {
                let rest = Budget::under(&settings.control, Duration::ZERO, time / OVERTIME, settings.max_memory / 8);
                system.allowance.interrupt = Arc::clone(&rest.interrupt);
                portfolio.take_ordinary_run(&mut (loader, system))
            }
            _ => Ok(()),
        }
    }
}

pub fn is_cut_short(graph: &Graph<Move, Observed>) -> bool {
    matches!(graph.why_incomplete(), Some(Incomplete::MaxStates | Incomplete::Interrupted))
}

/// A slip in a selector would leave out every run in which the user acts, and with them their faults.
fn require_user_elements(Explored { system, graph, .. }: &Explored, directives: &Directives) -> Result<(), Problem> {
    let is_lost = |&index: &usize| {
        system.assumptions.contains(&Assumption::UserWaits(index))
            && !system.assumptions.contains(&Assumption::UserFinds(index))
    };
    let Some(index) = (0..directives.user_places.len()).find(is_lost).filter(|_| graph.is_complete()) else {
        return Ok(());
    };
    let message =
        format!("on no schedule does the page have an element for `@user {}`", directives.surroundings.user[index]);
    Err(Problem::at(directives.user_places[index].clone(), message))
}
