//! The threads of one search: the queue of work, the shared table, and the end.
//!
//! Any thread may expand any batch, but the results are stored in the order of the batches. So the graph, with its
//! numbering and the place where a limit cuts it, is that of a single thread.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, VecDeque};
use std::hash::Hash;
use std::sync::PoisonError;
#[cfg(not(test))]
use std::sync::{Condvar, Mutex, MutexGuard};

#[cfg(test)]
use loom::sync::{Condvar, Mutex, MutexGuard};

use crate::batch::{Batch, Corner, Piece, Successors};
use crate::explore::Limits;
use crate::graph::{Graph, Incomplete};
use crate::store::Store;
use crate::topology::{NodeId, ROOT, Topology};
use crate::vocabulary::{StepId, Vocabulary};

/// A search with fewer batches waiting is not worth a second thread.
const BUSY: usize = 4;

/// One thread's means of finding the steps out of states.
pub(crate) trait Expander {
    type Piece: Piece;
    type Move: Clone + Eq + Hash;
    type Label: Eq + Hash;
    type Error;
    const BATCH_SIZE: usize;
    /// How many batches may be taken while an earlier one is not stored. It bounds the memory of their results.
    const MOST_AHEAD: u64 = 32;

    /// Expands the states in order, until the search is interrupted.
    fn expand(
        &mut self,
        batch: &Batch<Self::Piece>,
        successors: &mut Successors<Self::Piece>,
        search: &Shared<Self::Move, Self::Label>,
    ) -> Result<(), Self::Error>;

    /// The edge that a corner stands for. `None` ends the search.
    fn close(
        &mut self,
        _corner: (NodeId, Corner),
        _topology: &Topology,
        _words: &mut Vocabulary<Self::Move, Self::Label>,
    ) -> Option<(NodeId, StepId)> {
        None
    }
}

/// What an [`Expander`] may ask of the search.
pub(crate) struct Shared<'a, Move, Label> {
    store: Mutex<Store>,
    vocabulary: Mutex<Vocabulary<Move, Label>>,
    pub is_interrupted: Box<dyn Fn() -> bool + Send + Sync + 'a>,
}

/// A panic ends the whole search, and the thread that joins reports it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<Move: Clone + Eq + Hash, Label: Eq + Hash> Shared<'_, Move, Label> {
    pub fn name(&self, choice: Move, label: Label, carry: Box<[u32]>, meets: bool) -> StepId {
        lock(&self.vocabulary).name(choice, label, carry, meets)
    }

    /// The node from which this one was first reached, and how.
    pub fn parent(&self, node: NodeId) -> Option<(NodeId, Move)> {
        let (source, step) = (node != ROOT).then(|| {
            let topology = &lock(&self.store).topology;
            let edge = topology.node(node).parent;
            (topology.source(edge), topology.edges[edge.0 as usize].1)
        })?;
        let words = lock(&self.vocabulary);
        Some((source, words.moves[words.steps[step as usize].choice as usize].clone()))
    }
}

/// The steps out of a batch, and why they are not all there, if they are not.
type Expanded<Piece, Error> = (Successors<Piece>, Result<Option<Incomplete>, Error>);

struct Queue<Piece, Error> {
    waiting: VecDeque<Batch<Piece>>,
    /// Batches are numbered as they are taken.
    taken: u64,
    stored: u64,
    expanded: BTreeMap<u64, Expanded<Piece, Error>>,
    /// Emptied buffers.
    spare: Vec<Successors<Piece>>,
    sleepers: usize,
    end: Option<Result<Option<Incomplete>, Error>>,
}

pub(crate) struct Crew<'a, E: Expander, GoesOn> {
    shared: Shared<'a, E::Move, E::Label>,
    queue: Mutex<Queue<E::Piece, E::Error>>,
    changed: Condvar,
    goes_on: Mutex<GoesOn>,
}

impl<'a, E: Expander, GoesOn: FnMut(usize, usize) -> bool> Crew<'a, E, GoesOn> {
    pub fn new(
        initial: Successors<E::Piece>,
        limits: &Limits<E::Label>,
        is_interrupted: impl Fn() -> bool + Send + Sync + 'a,
        goes_on: GoesOn,
    ) -> Self {
        let (store, waiting) = Store::new(initial, limits.max_states, E::BATCH_SIZE, limits.progress.clone());
        let (end, (expanded, spare)) = (waiting.is_empty().then_some(Ok(None)), Default::default());
        let vocabulary = Mutex::new(Vocabulary::new(limits.stop_at.clone()));
        Crew {
            shared: Shared { store: Mutex::new(store), vocabulary, is_interrupted: Box::new(is_interrupted) },
            queue: Mutex::new(Queue {
                waiting: waiting.into(),
                taken: 0,
                stored: 0,
                expanded,
                spare,
                sleepers: 0,
                end,
            }),
            changed: Condvar::new(),
            goes_on: Mutex::new(goes_on),
        }
    }

    /// Works until the search ends or, if `calls_for_help`, until there is work for others. Says whether it has ended.
    pub fn work(&self, expander: &mut E, calls_for_help: bool) -> bool {
        let _unless_it_panics = Abort(&self.queue, &self.changed);
        let mut queue = lock(&self.queue);
        while queue.end.is_none() {
            let next = queue.stored;
            if let Some(expanded) = queue.expanded.remove(&next) {
                queue = self.store(queue, expanded, expander);
            } else if calls_for_help && queue.waiting.len() >= BUSY {
                return false;
            } else if queue.taken - next < E::MOST_AHEAD
                && let Some(batch) = queue.waiting.pop_front()
            {
                let (number, mut successors) = (queue.taken, queue.spare.pop().unwrap_or_default());
                queue.taken += 1;
                drop(queue);
                let result = expander.expand(&batch, &mut successors, &self.shared);
                let cut = (successors.sources.len() < batch.nodes.len()).then_some(Incomplete::Interrupted);
                drop(batch);
                queue = lock(&self.queue);
                queue.expanded.insert(number, (successors, result.map(|()| cut)));
            } else {
                queue.sleepers += 1;
                queue = self.changed.wait(queue).unwrap_or_else(PoisonError::into_inner);
                queue.sleepers -= 1;
            }
        }
        true
    }

    /// Only one thread is ever here, since `stored` moves on only at the end.
    fn store<'q>(
        &'q self,
        mut queue: MutexGuard<'q, Queue<E::Piece, E::Error>>,
        (mut successors, result): Expanded<E::Piece, E::Error>,
        expander: &mut E,
    ) -> MutexGuard<'q, Queue<E::Piece, E::Error>> {
        // The last batch is filled up, or batches would dwindle wherever the frontier does.
        let mut batches = Vec::from_iter(queue.waiting.pop_back_if(|last| last.nodes.len() < E::BATCH_SIZE));
        drop(queue);
        let close = |corner, topology: &_| expander.close(corner, topology, &mut lock(&self.shared.vocabulary));
        let stored = lock(&self.shared.store).commit(&mut successors, &mut batches, close, &mut *lock(&self.goes_on));
        successors.clear();

        let mut queue = lock(&self.queue);
        queue.stored += 1;
        queue.waiting.extend(batches);
        queue.spare.push(successors);
        let result = stored.map_or_else(|limit| Ok(Some(limit)), |()| result);
        if !matches!(result, Ok(None)) || queue.waiting.is_empty() && queue.stored == queue.taken {
            queue.end = Some(result);
        }
        if queue.sleepers > 0 {
            self.changed.notify_all();
        }
        queue
    }

    /// Works with `first`, and once there is enough to do also with `helpers`, each on a thread of its own.
    pub fn work_with(&self, first: &mut E, stack_bytes: usize, helpers: impl FnOnce(&mut E) -> Vec<E>) -> Vec<E>
    where
        Self: Sync,
        E: Send,
    {
        let mut helpers = if self.work(first, true) { Vec::new() } else { helpers(first) };
        std::thread::scope(|scope| {
            for helper in &mut helpers {
                // Without the thread, the others do its share.
                _ = std::thread::Builder::new()
                    .stack_size(stack_bytes)
                    .spawn_scoped(scope, || self.work(helper, false));
            }
            self.work(first, false);
        });
        helpers
    }

    pub fn finish(self) -> Result<Graph<E::Move, E::Label>, E::Error> {
        fn open<T>(mutex: Mutex<T>) -> T {
            mutex.into_inner().unwrap_or_else(PoisonError::into_inner)
        }
        let stopped = { open(self.queue) }.end.expect("the work has ended")?;
        Ok(open(self.shared.store).finish(open(self.shared.vocabulary), stopped))
    }
}

/// Ends the search if its thread panics, so that the others do not wait for its batch.
struct Abort<'a, Piece, Error>(&'a Mutex<Queue<Piece, Error>>, &'a Condvar);

impl<Piece, Error> Drop for Abort<'_, Piece, Error> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            lock(self.0).end = Some(Ok(Some(Incomplete::Interrupted)));
            self.1.notify_all();
        }
    }
}
