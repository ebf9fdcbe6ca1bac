//! The worker pool of one search: the queue of work, the shared table, and the end.
//!
//! Any thread may expand any batch, but the results are committed in the order of the batches, as in a processor's
//! reorder buffer. So the graph, with its numbering, the place where a limit cuts it and the error that is reported,
//! is that of a single thread.
//!
//! An error only pauses the pool, and so may its supervisor. It keeps the states that were not expanded, and goes on with them if it is asked to.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, VecDeque};
use std::hash::Hash;
use std::sync::PoisonError;
#[cfg(not(test))]
use std::sync::{Condvar, Mutex, MutexGuard};

#[cfg(test)]
use loom::sync::{Condvar, Mutex, MutexGuard};

use crate::batch::{Batch, Corner, Element, Successors};
use crate::graph::{Graph, Incomplete};
use crate::limits::{Extent, Limits, Next};
use crate::store::Store;
use crate::topology::{NodeId, ROOT, Topology};
use crate::vocabulary::{StepId, Vocabulary};

/// A search with fewer batches waiting is not worth a second thread.
const BUSY: usize = 4;

/// One thread's means of finding the steps out of states.
pub(crate) trait Expander {
    type Element: Element;
    type Move: Clone + Eq + Hash;
    type Label: Eq + Hash;
    type Error;
    const BATCH_SIZE: usize;
    /// How many batches may be taken while an earlier one is not stored. It bounds the memory of their results.
    const MOST_AHEAD: u64 = 32;

    /// Expands the states in order, until the search is interrupted.
    fn expand(
        &mut self,
        batch: &Batch<Self::Element>,
        successors: &mut Successors<Self::Element>,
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
pub(crate) struct Shared<Move, Label> {
    store: Mutex<Store>,
    vocabulary: Mutex<Vocabulary<Move, Label>>,
    pub is_interrupted: Box<dyn Fn() -> bool + Send + Sync>,
}

/// A panic ends the whole search, and the thread that joins reports it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<Move: Clone + Eq + Hash, Label: Eq + Hash> Shared<Move, Label> {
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

/// A batch that has been taken, and the steps out of the states that it has expanded.
struct Job<Element> {
    batch: Batch<Element>,
    successors: Successors<Element>,
}

/// Why the expansion of a batch has ended.
enum Ended<Element, Error> {
    Done,
    Interrupted,
    /// The batch is kept for another try.
    Failed(Error, Batch<Element>),
}

type Expanded<Element, Error> = (Successors<Element>, Ended<Element, Error>);

/// The callback that stands for the supervisor. It never has two callers at once, so loom need not see its lock.
type Ask<F> = std::sync::Mutex<F>;

struct Queue<Element, Error> {
    waiting: VecDeque<Batch<Element>>,
    /// Batches are numbered as they are taken.
    taken: u64,
    stored: u64,
    expanded: BTreeMap<u64, Expanded<Element, Error>>,
    /// The batches that failed before the last pause, by their numbers.
    retries: BTreeMap<u64, Job<Element>>,
    /// Emptied buffers.
    spare: Vec<Successors<Element>>,
    sleepers: usize,
    is_paused: bool,
    end: Option<Result<Option<Incomplete>, Error>>,
}

impl<Element, Error> Queue<Element, Error> {
    fn next_job(&mut self, most_ahead: u64) -> Option<(u64, Job<Element>)> {
        self.retries.pop_first().or_else(|| {
            let batch = self.waiting.pop_front_if(|_| self.taken - self.stored < most_ahead)?;
            self.taken += 1;
            Some((self.taken - 1, Job { batch, successors: self.spare.pop().unwrap_or_default() }))
        })
    }
}

pub(crate) struct WorkerPool<E: Expander> {
    shared: Shared<E::Move, E::Label>,
    queue: Mutex<Queue<E::Element, E::Error>>,
    changed: Condvar,
}

impl<E: Expander> WorkerPool<E> {
    pub fn new(
        initial: Successors<E::Element>,
        limits: &Limits<E::Label>,
        is_interrupted: impl Fn() -> bool + Send + Sync + 'static,
    ) -> Self {
        let (store, waiting) = Store::new(initial, limits.max_states, E::BATCH_SIZE, limits.progress.clone());
        let (end, (expanded, retries, spare)) = (waiting.is_empty().then_some(Ok(None)), Default::default());
        let vocabulary = Mutex::new(Vocabulary::new(limits.stop_at.clone()));
        let queue = Queue {
            waiting: waiting.into(),
            taken: 0,
            stored: 0,
            expanded,
            retries,
            spare,
            sleepers: 0,
            is_paused: false,
            end,
        };
        WorkerPool {
            shared: Shared { store: Mutex::new(store), vocabulary, is_interrupted: Box::new(is_interrupted) },
            queue: Mutex::new(queue),
            changed: Condvar::new(),
        }
    }

    /// Works until the search ends or pauses, and then returns true. If it `calls_for_help`, it returns false as soon
    /// as there is work for others.
    pub fn work(&self, expander: &mut E, ask: &Ask<impl FnMut(Extent) -> Next>, calls_for_help: bool) -> bool {
        let _unless_it_panics = Abort(&self.queue, &self.changed);
        let mut queue = lock(&self.queue);
        while queue.end.is_none() && !queue.is_paused {
            let next = queue.stored;
            if let Some(expanded) = queue.expanded.remove(&next) {
                queue = self.store(queue, expanded, expander, ask);
            } else if calls_for_help && queue.waiting.len() >= BUSY {
                return false;
            } else if let Some((number, job)) = queue.next_job(E::MOST_AHEAD) {
                drop(queue);
                let expanded = self.expand(job, expander);
                queue = lock(&self.queue);
                queue.expanded.insert(number, expanded);
            } else {
                queue.sleepers += 1;
                queue = self.changed.wait(queue).unwrap_or_else(PoisonError::into_inner);
                queue.sleepers -= 1;
            }
        }
        true
    }

    fn expand(
        &self,
        Job { mut batch, mut successors }: Job<E::Element>,
        expander: &mut E,
    ) -> Expanded<E::Element, E::Error> {
        let before = successors.origins.len();
        let result = expander.expand(&batch, &mut successors, &self.shared);
        batch.expanded += successors.origins.len() - before;
        let ended = match result {
            Ok(()) if batch.expanded == batch.nodes.len() => Ended::Done,
            Ok(()) => Ended::Interrupted,
            Err(error) => {
                successors.undo();
                Ended::Failed(error, batch)
            }
        };
        (successors, ended)
    }

    /// Only one thread is ever here, since `stored` moves on only at the end.
    fn store<'q>(
        &'q self,
        mut queue: MutexGuard<'q, Queue<E::Element, E::Error>>,
        (mut successors, ended): Expanded<E::Element, E::Error>,
        expander: &mut E,
        ask: &Ask<impl FnMut(Extent) -> Next>,
    ) -> MutexGuard<'q, Queue<E::Element, E::Error>> {
        // The last batch is filled up, or batches would dwindle wherever the frontier does.
        let mut batches = Vec::from_iter(queue.waiting.pop_back_if(|last| last.nodes.len() < E::BATCH_SIZE));
        drop(queue);
        let close = |corner, topology: &_| expander.close(corner, topology, &mut lock(&self.shared.vocabulary));
        let (mut ask, mut pauses) = (ask.lock().unwrap_or_else(PoisonError::into_inner), false);
        let mut noting = |extent| {
            let next = ask(extent);
            pauses |= next == Next::Pause;
            next
        };
        let committed = lock(&self.shared.store).commit(&mut successors, &mut batches, close, &mut noting);
        drop(ask);
        successors.clear();

        let mut queue = lock(&self.queue);
        queue.waiting.extend(batches);
        queue.is_paused |= pauses;
        match (committed, ended) {
            (Err(limit), _) => queue.end = Some(Ok(Some(limit))),
            (_, Ended::Interrupted) => queue.end = Some(Ok(Some(Incomplete::Interrupted))),
            (_, Ended::Failed(error, batch)) => {
                let number = queue.stored;
                queue.retries.insert(number, Job { batch, successors });
                queue.end = Some(Err(error));
            }
            (_, Ended::Done) => {
                queue.stored += 1;
                queue.spare.push(successors);
                if queue.waiting.is_empty() && queue.stored == queue.taken {
                    queue.end = Some(Ok(None));
                }
            }
        }
        if queue.sleepers > 0 {
            self.changed.notify_all();
        }
        queue
    }

    /// Works with `first`, and once there is enough to do also with `helpers`, each on a thread of its own.
    pub fn work_with(
        &self,
        first: &mut E,
        ask: impl FnMut(Extent) -> Next + Send,
        stack_bytes: usize,
        helpers: impl FnOnce(&mut E) -> Vec<E>,
    ) -> Vec<E>
    where
        Self: Sync,
        E: Send,
    {
        let ask = Ask::new(ask);
        let mut helpers = if self.work(first, &ask, true) { Vec::new() } else { helpers(first) };
        std::thread::scope(|scope| {
            for helper in &mut helpers {
                // Without the thread, the others do its share.
                _ = std::thread::Builder::new()
                    .stack_size(stack_bytes)
                    .spawn_scoped(scope, || self.work(helper, &ask, false));
            }
            self.work(first, &ask, false);
        });
        helpers
    }

    /// Whether the supervisor has paused the pool. It can then work again.
    pub fn take_pause(&self) -> bool {
        std::mem::take(&mut lock(&self.queue).is_paused)
    }

    pub fn has_ended(&self) -> bool {
        lock(&self.queue).end.is_some()
    }

    /// The error that has paused the pool, if one has. It can then work again. No thread may be working now.
    ///
    /// The errors of later batches are dropped, since one thread would have come to those only after this was mended.
    pub fn take_error(&self) -> Option<E::Error> {
        let mut queue = lock(&self.queue);
        let error = queue.end.take_if(|end| end.is_err())?.err();
        for (number, (successors, ended)) in std::mem::take(&mut queue.expanded) {
            match ended {
                Ended::Failed(_, batch) => _ = queue.retries.insert(number, Job { batch, successors }),
                ended => _ = queue.expanded.insert(number, (successors, ended)),
            }
        }
        error
    }

    pub fn finish(self) -> Result<Graph<E::Move, E::Label>, E::Error> {
        fn open<T>(mutex: Mutex<T>) -> T {
            mutex.into_inner().unwrap_or_else(PoisonError::into_inner)
        }
        let stopped = { open(self.queue) }.end.unwrap_or(Ok(Some(Incomplete::Interrupted)))?;
        Ok(open(self.shared.store).finish(open(self.shared.vocabulary), stopped))
    }
}

/// Ends the search if its thread panics, so that the others do not wait for its batch.
struct Abort<'a, Element, Error>(&'a Mutex<Queue<Element, Error>>, &'a Condvar);

impl<Element, Error> Drop for Abort<'_, Element, Error> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            lock(self.0).end = Some(Ok(Some(Incomplete::Interrupted)));
            self.1.notify_all();
        }
    }
}
