//! A search that runs each step only once for each thing that it can read.
//!
//! A state is a graph of components, each known only by a number for its shape ([`packed`]). A step that the
//! [`Machine`] has taken becomes a rewrite of that graph ([`rewrite`]), which is found again by what it reads
//! ([`transitions`]). Only on a miss is a whole state needed ([`representatives`]). The same rewrites tell which orders
//! cannot matter ([`reduction`]).

mod attempt;
mod diamond;
mod expand;
mod lock;
mod machine;
mod numbers;
mod packed;
mod packer;
mod reader;
mod reduction;
mod representatives;
mod rewrite;
mod route;
mod shapes;
mod tag;
mod transitions;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use attempt::Attempt;
use expand::Rewriter;
use lock::SpinRwLock;
pub use machine::{
    Agenda, Component, ComponentId, Countdown, Effect, LOOP, Location, Machine, Move, Role, Shape, Start, Stuck, Taken,
};
use packed::Unpacked;
use representatives::{Failure, Representatives};
pub use route::Leg;
use route::Router;
use transitions::TransitionCache;

use crate::batch::{Successors, Summary};
use crate::graph::{Graph, Incomplete};
use crate::limits::{Extent, Limits, Next, Supervisor};
use crate::pool::WorkerPool;
use crate::vocabulary::StepId;

/// The reduction is given up after so many attempts, or once refuted ones have cost so many states.
const MOST_ATTEMPTS: usize = 200;
const MOST_WASTED_STATES: usize = 200_000;
const MOST_STATES_WHEN_REFUTED: usize = 20_000;
/// It is also given up on a run that is longer than both of these, the second for each step that a state has on
/// average.
const LEAST_DEPTH: usize = 300;
const DEPTH_PER_TASK: usize = 100;

pub struct CachedSearch<M: Machine> {
    cache: SpinRwLock<TransitionCache<M::Label>>,
    representatives: Representatives<M>,
    initial: u128,
    has_reduced: bool,
    /// An interlude has said that the search is not to go on.
    is_left: bool,
    router: Router,
}

impl<M: Machine> CachedSearch<M> {
    pub fn new(machine: &mut M) -> Self {
        let mut cache = SpinRwLock::default();
        let (representatives, initial) = Representatives::new(machine, cache.get_mut());
        CachedSearch { cache, representatives, initial, has_reduced: false, is_left: false, router: Router::default() }
    }

    /// Whether the last graph leaves out orders. It still has every outcome and every label's findings, but its runs
    /// need not be the shortest, and its depth says nothing.
    pub fn has_reduced(&self) -> bool {
        self.has_reduced
    }

    /// As [`explore_with`](crate::explore_with). `None` if the system must be explored without the cache.
    pub fn explore(
        &mut self,
        machine: &mut M,
        limits: &Limits<M::Label>,
        reduces: bool,
        supervisor: &mut impl Supervisor<M, M::Error>,
    ) -> Result<Option<Graph<Move, M::Label>>, M::Error> {
        let (offered, mut reduces, mut wasted) = (AtomicUsize::new(0), reduces, 0);
        for attempts in 1.. {
            let TransitionCache { reduction, rewrites, .. } = self.cache.get_mut();
            reduction.is_on = reduces && attempts < MOST_ATTEMPTS && wasted < MOST_WASTED_STATES;
            reduction.start_again(rewrites);
            let result = self.attempt(machine, limits, &offered, supervisor);
            wasted += limits.progress.states.load(Ordering::Relaxed);

            let reduction = &mut self.cache.get_mut().reduction;
            match result {
                Err(Failure::Machine(error)) => return Err(error),
                Err(Failure::Unfit) => break,
                Err(Failure::InferredTooEarly) => {}
                Err(Failure::Conflict(class)) => _ = reduction.demoted.insert(class),
                // The runs that it has are real, and an incomplete graph proves nothing anyway.
                Ok(mut graph) if self.is_left => {
                    graph.incomplete = Some(Incomplete::Interrupted);
                    return Ok(Some(graph));
                }
                Ok(graph) if !self.has_reduced || limits.is_interrupted() && !graph.is_complete() => {
                    return Ok(Some(graph));
                }
                Ok(_) if reduction.is_refuted || reduction.is_hopeless => {}
                Ok(graph)
                    if graph.is_complete() && !graph.has_busy_cycle()
                        || graph.why_incomplete() == Some(Incomplete::StoppedAtLabel) =>
                {
                    return Ok(Some(graph));
                }
                Ok(_) => reduces = false,
            }
        }
        Ok(None)
    }

    /// How each move of a run in the last graph starts, as far as the run has turns.
    pub fn route(&mut self, machine: &mut M, moves: &[&Move]) -> Vec<Leg> {
        self.router.route(machine, &mut self.cache, &mut self.representatives, moves)
    }

    fn attempt(
        &mut self,
        machine: &mut M,
        limits: &Limits<M::Label>,
        offered: &AtomicUsize,
        supervisor: &mut impl Supervisor<M, M::Error>,
    ) -> Result<Graph<Move, M::Label>, Failure<M::Error>> {
        self.representatives.forget();
        let (mut initial, mut state) = (Successors::default(), Unpacked::default());
        let shapes = &self.cache.get_mut().shapes;
        initial.elements.clone_from(&self.representatives.initial.packed);
        state.read(&initial.elements, shapes);
        let obligations = shapes.agenda(state.shape(0)).obligations;
        let summary = Summary { fingerprint: self.initial, obligations, kind: M::KINDS[1], is_abandoned: false };
        initial.add(StepId::default(), summary);

        let waiting = machine.waiting();
        let learner = Mutex::new((machine, &mut self.representatives));
        let (has_reduced, inferred_too_early, is_left) = Default::default();
        let attempt = Attempt {
            cache: &self.cache,
            learner,
            waiting: &waiting,
            offered,
            has_reduced,
            inferred_too_early,
            is_left,
        };
        let graph = run(&attempt, initial, limits, supervisor);
        self.has_reduced = attempt.has_reduced.load(Ordering::Relaxed);
        self.is_left = attempt.is_left.load(Ordering::Relaxed);
        if attempt.inferred_too_early.load(Ordering::Relaxed) && !self.is_left {
            Err(Failure::InferredTooEarly)
        } else {
            graph
        }
    }
}

fn run<'a, M: Machine>(
    attempt: &'a Attempt<'a, '_, M>,
    initial: Successors<u8>,
    limits: &Limits<M::Label>,
    supervisor: &mut impl Supervisor<M, M::Error>,
) -> Result<Graph<Move, M::Label>, Failure<M::Error>> {
    let pool = WorkerPool::new(initial, limits, limits.interruption());
    let mut first = Rewriter::new(attempt);
    loop {
        let ask = |extent: Extent| match attempt.has_reduced.load(Ordering::Relaxed) {
            true if extent.is_new_depth && !reduction_may_pay(attempt, extent.depth, extent.states) => Next::Stop,
            // The depth of a reduced graph says nothing.
            true => supervisor.next(Extent { is_new_depth: false, ..extent }),
            false => supervisor.next(extent),
        };
        let helpers = |_: &mut _| (1..limits.threads).map(|_| Rewriter::new(attempt)).collect();
        pool.work_with(&mut first, ask, limits.stack_bytes, helpers);
        let (machine, _) = &mut *attempt.learner.lock().unwrap_or_else(PoisonError::into_inner);
        if pool.take_pause() && !supervisor.interlude(machine).map_err(Failure::Machine)? {
            pool.take_error();
            attempt.is_left.store(true, Ordering::Relaxed);
            return pool.finish();
        }
        match pool.take_error() {
            Some(Failure::Machine(error)) => supervisor.mend(machine, error).map_err(Failure::Machine)?,
            Some(failure) => return Err(failure),
            None if pool.has_ended() => return pool.finish(),
            None => {}
        }
    }
}

fn reduction_may_pay<M: Machine>(attempt: &Attempt<M>, depth: usize, states: usize) -> bool {
    // A thread that goes first for ever would keep all the others from being seen.
    let is_endless = depth > LEAST_DEPTH && depth > DEPTH_PER_TASK * attempt.offered.load(Ordering::Relaxed) / states;
    let reduction = &attempt.cache.read().reduction;
    !(is_endless || reduction.is_hopeless || reduction.is_refuted && states > MOST_STATES_WHEN_REFUTED)
}
