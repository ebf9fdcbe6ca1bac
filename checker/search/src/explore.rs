//! Breadth-first exploration of a [`System`]. Only the frontier holds whole states.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::FxHashMap;

use crate::batch::{Batch, Successors, Summary};
use crate::crew::{Crew, Expander, Shared};
use crate::graph::Graph;
use crate::store::Progress;
use crate::system::{Node, System};
use crate::topology::{DISCHARGED, narrow};
use crate::vocabulary::{LabelTest, StepId};

/// So many are quicker to scan than to index.
const FEW_OBLIGATIONS: usize = 64;

/// When to stop early. The default is never.
pub struct Limits<Label> {
    /// The most states to store. The initial one is always stored.
    pub max_states: usize,
    /// Read before each state is expanded.
    pub interrupt: Arc<AtomicBool>,
    /// Stops the search once it has stored an edge with such a label.
    pub stop_at: Option<LabelTest<Label>>,
    pub progress: Arc<Progress>,
    /// The most threads to use, and the stack that each needs.
    pub threads: usize,
    pub stack_bytes: usize,
}

impl<Label> Default for Limits<Label> {
    fn default() -> Self {
        let (interrupt, progress) = Default::default();
        Self { max_states: usize::MAX, interrupt, stop_at: None, progress, threads: 1, stack_bytes: 2 << 20 }
    }
}

impl<Label> Limits<Label> {
    pub(crate) fn is_interrupted(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed)
    }
}

type Explored<S> = Result<Graph<<S as System>::Move, <S as System>::Label>, <S as System>::Error>;

/// Visits every state that `initial` can reach, or as many as `limits` allow, on one thread.
pub fn explore<S: System>(system: &mut S, initial: Node<S::State>, limits: &Limits<S::Label>) -> Explored<S> {
    let crew = Crew::new(start(initial), limits, || limits.is_interrupted(), |_, _| true);
    crew.work(&mut Whole::Lent(system), false);
    crew.finish()
}

/// A system that several threads can explore, each with a copy.
pub trait Fork: System<State: Send, Move: Send, Label: Send, Error: Send> + Send {
    fn fork(&mut self) -> Self;
    /// Takes over what a copy has learnt.
    fn join(&mut self, copy: Self);
}

/// As [`explore`], on several threads. `goes_on` is given the depth and the number of states whenever all up to a depth
/// are expanded.
pub fn explore_while<S: Fork>(
    system: &mut S,
    initial: Node<S::State>,
    limits: &Limits<S::Label>,
    goes_on: impl FnMut(usize, usize) -> bool + Send,
) -> Explored<S> {
    let crew = Crew::new(start(initial), limits, || limits.is_interrupted(), goes_on);
    let mut first = Whole::Lent(system);
    let copies = |first: &mut Whole<S>| (1..limits.threads).map(|_| Whole::Copy(first.system().fork())).collect();
    for helper in crew.work_with(&mut first, limits.stack_bytes, copies) {
        if let Whole::Copy(copy) = helper {
            first.system().join(copy);
        }
    }
    crew.finish()
}

fn start<State>(initial: Node<State>) -> Successors<Node<State>> {
    let mut successors = Successors::default();
    add(&mut successors, StepId::default(), initial);
    successors
}

fn add<State>(successors: &mut Successors<Node<State>>, step: StepId, target: Node<State>) {
    let Node { fingerprint, kind, is_abandoned, .. } = target;
    let summary = Summary { fingerprint, obligations: narrow(target.pending.len()), kind, is_abandoned };
    successors.pieces.push(target);
    successors.add(step, summary);
}

/// Expands states that are one piece each.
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
    type Piece = Node<S::State>;
    type Move = S::Move;
    type Label = S::Label;
    type Error = S::Error;
    const BATCH_SIZE: usize = 8;

    fn expand(
        &mut self,
        batch: &Batch<Self::Piece>,
        successors: &mut Successors<Self::Piece>,
        search: &Shared<S::Move, S::Label>,
    ) -> Result<(), S::Error> {
        let system = self.system();
        for (id, pieces) in batch.states().take_while(|_| !(search.is_interrupted)()) {
            let (node, mut stops) = (&pieces[0], false);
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
