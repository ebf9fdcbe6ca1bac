//! A search that runs each step only once for each thing that it can read.
//!
//! A state is a graph of pieces, each known only by a number for its shape ([`packed`]). A step that the [`Machine`] has
//! taken becomes a rewrite of that graph ([`rewrite`]), which is found again by what it reads ([`book`]). Only if none
//! fits is a whole state needed ([`witness`]). The same rewrites tell which orders cannot matter ([`reduce`]).

mod book;
mod diamond;
mod expand;
mod lectern;
mod machine;
mod numbers;
mod packed;
mod packer;
mod reader;
mod reduce;
mod rewrite;
mod route;
mod shapes;
mod witness;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use book::Book;
use expand::Rewriter;
use lectern::Lectern;
pub use machine::{
    Agenda, Countdown, Effect, LOOP, Machine, Move, Piece, PieceId, Place, Role, Shape, Start, Stuck, Taken,
};
use packed::Unpacked;
use reader::Reader;
pub use route::Leg;
use witness::Witnesses;

use crate::batch::{Successors, Summary};
use crate::crew::{Crew, Shared};
use crate::explore::Limits;
use crate::graph::{Graph, Incomplete};
use crate::topology::{NodeId, narrow};
use crate::vocabulary::StepId;

/// A run of the machine costs a few plain steps. Past its first thousands, it must stand for more than that.
const FREE_RUNS: usize = 3000;
const STEPS_PER_RUN: usize = 5;
/// The reduction is given up after so many tries, or once lost bets have cost so many states.
const MOST_TRIES: usize = 200;
const MOST_WASTED_STATES: usize = 200_000;
const MOST_STATES_WHEN_LOST: usize = 20_000;
/// It is also given up on a run that is longer than both of these, the second for each step that a state has on average.
const LEAST_DEPTH: usize = 300;
const DEPTH_PER_TASK: usize = 100;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Turn {
    position: u32,
    picks: Vec<u8>,
}

impl Turn {
    fn of(choice: &Move) -> Option<Turn> {
        let Move::Turn { position, picks } = choice else { return None };
        // A machine takes the first option unless it is told otherwise, and is told no more than that.
        let told = picks.iter().rposition(|&pick| pick != 0).map_or(0, |last| last + 1);
        Some(Turn { position: narrow(*position), picks: picks[..told].to_vec() })
    }
}

enum Failure<Error> {
    Machine(Error),
    /// The cache cannot serve this system, or does not pay.
    Unfit,
    /// Steps of this class do not commute with the rest after all.
    Conflict(u32),
    /// Nothing is wrong that the next try would meet again.
    Spoilt,
}

pub struct Cache<M: Machine> {
    book: Lectern<Book<M::Label>>,
    witnesses: Witnesses<M>,
    initial: u128,
    has_reduced: bool,
    /// Routes are asked for depth first, so the next mostly starts as this one does.
    last_route: Vec<route::Waypoint>,
}

/// What the threads of one try at the search share.
struct Try<'a, 'm, M: Machine> {
    book: &'a Lectern<Book<M::Label>>,
    teacher: Mutex<(&'m mut M, &'a mut Witnesses<M>)>,
    waiting: &'a M::Waiting,
    /// How many steps the expanded states have, in all tries and before reduction.
    offered: &'a AtomicUsize,
    has_reduced: AtomicBool,
    /// The first plan of the reduction has taken a side from a diamond.
    is_spoilt: AtomicBool,
}

impl<M: Machine> Try<'_, '_, M> {
    fn label(&self, label: &M::Label, waiting: u64) -> M::Label {
        M::with_waiting(self.waiting, label, waiting)
    }

    fn teach(
        &self,
        at: (NodeId, &Unpacked),
        turn: Turn,
        search: &Shared<Move, M::Label>,
    ) -> Result<(), Failure<M::Error>> {
        let (machine, witnesses) = &mut *self.teacher.lock().unwrap_or_else(PoisonError::into_inner);
        if witnesses.runs > FREE_RUNS.max(self.offered.load(Ordering::Relaxed) / STEPS_PER_RUN) {
            return Err(Failure::Unfit);
        }
        // Another thread may have been here meanwhile.
        if self.book.read().find(at.1, turn.position, &turn.picks, &mut Reader::default()).is_some() {
            return Ok(());
        }
        let parent = |node| search.parent(node).and_then(|(source, choice)| Some((source, Turn::of(&choice)?)));
        witnesses.teach((machine, self.book), at, turn, parent)
    }
}

impl<M: Machine> Cache<M> {
    pub fn new(machine: &mut M) -> Self {
        let mut book = Lectern::default();
        let (witnesses, initial) = Witnesses::new(machine, book.get_mut());
        Cache { book, witnesses, initial, has_reduced: false, last_route: Vec::new() }
    }

    /// Whether the last graph leaves out orders. It still has every outcome and every label's findings, but its runs
    /// need not be the shortest, and its depth says nothing.
    pub fn has_reduced(&self) -> bool {
        self.has_reduced
    }

    /// As [`explore_while`](crate::explore_while). `None` if the system must be explored without the cache.
    pub fn explore(
        &mut self,
        machine: &mut M,
        limits: &Limits<M::Label>,
        reduces: bool,
        mut goes_on: impl FnMut(usize, usize) -> bool + Send,
    ) -> Result<Option<Graph<Move, M::Label>>, M::Error> {
        let (offered, mut reduces, mut wasted) = (AtomicUsize::new(0), reduces, 0);
        for tries in 1.. {
            let Book { bets, rewrites, .. } = self.book.get_mut();
            bets.is_on = reduces && tries < MOST_TRIES && wasted < MOST_WASTED_STATES;
            bets.start_again(rewrites);
            let result = self.try_once(machine, limits, &offered, &mut goes_on);
            wasted += limits.progress.states.load(Ordering::Relaxed);

            let bets = &mut self.book.get_mut().bets;
            match result {
                Err(Failure::Machine(error)) => return Err(error),
                Err(Failure::Unfit) => break,
                Err(Failure::Spoilt) => {}
                Err(Failure::Conflict(class)) => _ = bets.demoted.insert(class),
                // The runs that it has are real, and an incomplete graph proves nothing anyway.
                Ok(graph) if !self.has_reduced || limits.is_interrupted() && !graph.is_complete() => {
                    return Ok(Some(graph));
                }
                Ok(_) if bets.is_lost || bets.is_hopeless => {}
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

    fn try_once(
        &mut self,
        machine: &mut M,
        limits: &Limits<M::Label>,
        offered: &AtomicUsize,
        goes_on: &mut (impl FnMut(usize, usize) -> bool + Send),
    ) -> Result<Graph<Move, M::Label>, Failure<M::Error>> {
        self.witnesses.forget();
        let (mut initial, mut state) = (Successors::default(), Unpacked::default());
        let shapes = &self.book.get_mut().shapes;
        initial.pieces.clone_from(&self.witnesses.initial.packed);
        state.read(&initial.pieces, shapes);
        let obligations = shapes.agenda(state.shape(0)).obligations;
        let summary = Summary { fingerprint: self.initial, obligations, kind: M::KINDS[1], is_abandoned: false };
        initial.add(StepId::default(), summary);

        let waiting = machine.waiting();
        let teacher = Mutex::new((machine, &mut self.witnesses));
        let (has_reduced, is_spoilt) = Default::default();
        let attempt = Try { book: &self.book, teacher, waiting: &waiting, offered, has_reduced, is_spoilt };
        let goes_on = |depth: usize, states: usize| {
            if !attempt.has_reduced.load(Ordering::Relaxed) {
                return goes_on(depth, states);
            }
            // A thread that goes first for ever would keep all the others from being seen.
            let is_endless = depth > LEAST_DEPTH && depth > DEPTH_PER_TASK * offered.load(Ordering::Relaxed) / states;
            let bets = &attempt.book.read().bets;
            !(is_endless || bets.is_hopeless || bets.is_lost && states > MOST_STATES_WHEN_LOST)
        };
        let crew = Crew::new(initial, limits, || limits.is_interrupted(), goes_on);
        let helpers = |_: &mut _| (1..limits.threads).map(|_| Rewriter::new(&attempt)).collect();
        crew.work_with(&mut Rewriter::new(&attempt), limits.stack_bytes, helpers);
        let graph = crew.finish();
        self.has_reduced = attempt.has_reduced.load(Ordering::Relaxed);
        if attempt.is_spoilt.load(Ordering::Relaxed) { Err(Failure::Spoilt) } else { graph }
    }
}
