//! Breadth-first exploration of a [`System`]. Only the frontier holds whole states.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

use crate::batch::{Batch, Successors, Summary};
use crate::graph::Graph;
use crate::limits::{Limits, Supervisor};
use crate::pool::{Expander, Shared, WorkerPool};
use crate::system::{Node, System};
use crate::topology::{DISCHARGED, narrow};
use crate::vocabulary::StepId;

/// So many are quicker to scan than to index.
const FEW_OBLIGATIONS: usize = 64;

type Explored<S> = Result<Graph<<S as System>::Move, <S as System>::Label>, <S as System>::Error>;

/// Visits every state that `initial` can reach, or as many as `limits` allow, on one thread.
pub fn explore<S: System>(system: &mut S, initial: Node<S::State>, limits: &Limits<S::Label>) -> Explored<S> {
    let pool = WorkerPool::new(start(initial), limits, || limits.is_interrupted());
    pool.work(&mut Whole::Lent(system), &Mutex::new(|_, _| true), false);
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
    let pool = WorkerPool::new(start(initial), limits, || limits.is_interrupted());
    let mut first = Whole::Lent(system);
    loop {
        let copies = |first: &mut Whole<S>| (1..limits.threads).map(|_| Whole::Copy(first.system().fork())).collect();
        let goes_on = |depth, states| supervisor.goes_on(depth, states);
        for helper in pool.work_with(&mut first, goes_on, limits.stack_bytes, copies) {
            if let Whole::Copy(copy) = helper {
                first.system().join(copy);
            }
        }
        match pool.take_error() {
            Some(error) => supervisor.mend(first.system(), error)?,
            None => return pool.finish(),
        }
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
enum Whole<'a, S> {
    Lent(&'a mut S),
    Copy(S),
}

impl<S> Whole<'_, S> {
    fn system(&mut self) -> &mut S {
        match self {
            Whole::Lent(system) => system,
            Whole::Copy(system) => system,
        }
    }
}

impl<S: System> Expander for Whole<'_, S> {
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
        let system = self.system();
        for (id, elements) in batch.states().take_while(|_| !(search.is_interrupted)()) {
            let (node, mut stops) = (&elements[0], false);
            for step in system.successors(&node.state)? {
                let meets = system.meets(&node.state, &step);
                let carry = carry_map(&node.pending, step.served, &step.target.pending);
                let name = search.name(step.choice, step.label, carry, meets);
                stops |= name.stops;
                add(successors, name, step.target);
            }
            successors.close(id, system.offers(&node.state));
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
