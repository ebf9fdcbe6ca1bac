//! Breadth-first exploration of a [`System`]. Only the frontier holds whole states.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

use crate::batch::{Batch, Successors, Summary};
use crate::graph::Graph;
use crate::limits::{Limits, Next, Supervisor};
use crate::pool::{Expander, Shared, WorkerPool};
use crate::system::{Node, System};
use crate::topology::{DISCHARGED, narrow};
use crate::vocabulary::StepId;

/// So many are quicker to scan than to index.
const FEW_OBLIGATIONS: usize = 64;

type Explored<S> = Result<Graph<<S as System>::Move, <S as System>::Label>, <S as System>::Error>;

/// Visits every state that `initial` can reach, or as many as `limits` allow, on one thread.
pub fn explore<S: System>(system: &mut S, initial: Node<S::State>, limits: &Limits<S::Label>) -> Explored<S> {
    let pool = WorkerPool::new(start(initial), limits, limits.interruption());
    pool.work(system, &Mutex::new(|_| Next::GoOn), false);
    pool.finish()
}

/// A system that several threads can explore, each with a copy.
pub trait Fork: System<State: Send, Move: Send, Label: Send, Error: Send> + Send {
    fn fork(&mut self) -> Self;
    /// Takes over what a copy has learnt.
    fn join(&mut self, copy: Self);
}

/// As [`explore`], on several threads and under a supervisor.
pub fn explore_with<S: Fork>(
    system: &mut S,
    initial: Node<S::State>,
    limits: &Limits<S::Label>,
    supervisor: &mut impl Supervisor<S, S::Error>,
) -> Explored<S> {
    let exploration = Exploration::new(initial, limits);
    exploration.run(system, limits.threads, supervisor)?;
    exploration.finish()
}

/// A search that can be left, and taken up again.
pub struct Exploration<S: System> {
    pool: WorkerPool<S>,
    stack_bytes: usize,
}

impl<S: Fork> Exploration<S> {
    pub fn new(initial: Node<S::State>, limits: &Limits<S::Label>) -> Self {
        let pool = WorkerPool::new(start(initial), limits, limits.interruption());
        Exploration { pool, stack_bytes: limits.stack_bytes }
    }

    /// Goes on until it ends, or an interlude says that it is not to. Says whether it has ended.
    pub fn run(
        &self,
        system: &mut S,
        threads: usize,
        supervisor: &mut impl Supervisor<S, S::Error>,
    ) -> Result<bool, S::Error> {
        loop {
            let copies = |first: &mut S| (1..threads).map(|_| first.fork()).collect();
            let helpers = self.pool.work_with(system, |extent| supervisor.next(extent), self.stack_bytes, copies);
            helpers.into_iter().for_each(|copy| system.join(copy));
            if self.pool.take_pause() && !supervisor.interlude(system)? {
                return Ok(false);
            }
            match self.pool.take_error() {
                Some(error) => supervisor.mend(system, error)?,
                None if self.pool.has_ended() => return Ok(true),
                None => {}
            }
        }
    }

    pub fn finish(self) -> Explored<S> {
        // Only a search that was left can still have one, and the error lies beyond that point.
        self.pool.take_error();
        self.pool.finish()
    }
}

fn start<State>(initial: Node<State>) -> Successors<Node<State>> {
    let mut successors = Successors::default();
    add(&mut successors, StepId::default(), initial);
    successors
}

fn add<State>(successors: &mut Successors<Node<State>>, step: StepId, target: Node<State>) {
    let Node { fingerprint, kind, is_abandoned, .. } = target;
    let summary = Summary { fingerprint, obligations: narrow(target.pending.len()), kind, is_abandoned };
    successors.elements.push(target);
    successors.add(step, summary);
}

/// Expands states that are one element each.
impl<S: System> Expander for S {
    type Element = Node<S::State>;
    type Move = S::Move;
    type Label = S::Label;
    type Error = S::Error;
    const BATCH_SIZE: usize = 8;

    fn expand(
        &mut self,
        batch: &Batch<Self::Element>,
        successors: &mut Successors<Self::Element>,
        search: &Shared<S::Move, S::Label>,
    ) -> Result<(), S::Error> {
        for (id, elements) in batch.states().take_while(|_| !(search.is_interrupted)()) {
            let (node, effort, mut stops) = (&elements[0], self.effort(), false);
            for step in self.successors(&node.state)? {
                let meets = self.meets(&node.state, &step);
                let carry = carry_map(&node.pending, step.served, &step.target.pending);
                let name = search.name(step.choice, step.label, carry, meets);
                stops |= name.stops;
                add(successors, name, step.target);
            }
            successors.close_with_effort(id, self.offers(&node.state), self.effort() - effort);
            if stops {
                break;
            }
        }
        Ok(())
    }
}

/// Where each obligation in `before` stands in `after`. Positions mean the same on every visit to
/// a state, which ids do not.
pub fn carry_map(before: &[u64], served: Option<u64>, after: &[u64]) -> Box<[u32]> {
    // Steps mostly keep the order, so each is first looked for after the last match.
    let (mut next, mut positions) = (0, None);
    let carry = |&id: &u64| {
        if served == Some(id) {
            return DISCHARGED;
        }
        let found = match after.get(next) {
            Some(&expected) if expected == id => Some(next),
            _ if after.len() <= FEW_OBLIGATIONS => after.iter().position(|&other| other == id),
            _ => positions.get_or_insert_with(|| FxHashMap::from_iter(after.iter().zip(0..))).get(&id).copied(),
        };
        found.map_or(DISCHARGED, |position| {
            next = position + 1;
            narrow(position)
        })
    };
    before.iter().map(carry).collect()
}
