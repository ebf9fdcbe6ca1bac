//! What the caller has to say while a search runs: when to stop, and what to do about an error.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use crate::vocabulary::LabelTest;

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

    pub(crate) fn interruption(&self) -> Box<dyn Fn() -> bool + Send + Sync> {
        let interrupt = Arc::clone(&self.interrupt);
        Box::new(move || interrupt.load(Ordering::Relaxed))
    }
}

/// For another thread to show.
#[derive(Debug, Default)]
pub struct Progress {
    pub states: AtomicUsize,
    pub depth: AtomicUsize,
}

/// How far a search has come.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    /// All states up to this depth are expanded.
    pub depth: usize,
    /// That has only just become true.
    pub is_new_depth: bool,
    pub states: usize,
    /// Those of them that are still to be expanded.
    pub frontier: usize,
    pub edges: usize,
    /// Those of them that have the source and the target of the one before.
    pub parallel_edges: usize,
    /// The [effort](crate::System::effort) of all of them. The transition cache counts none.
    pub effort: u64,
}

/// What a search is to do now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    GoOn,
    /// It stores the steps that it has in hand, and then calls [`Supervisor::interlude`].
    Pause,
    Stop,
}

/// Follows a search of the system `S`. It is called in the same order with any number of threads, and never twice at
/// once.
pub trait Supervisor<S, Error>: Send {
    /// Asked at each new depth, and after every hundred or so edges.
    fn next(&mut self, _: Extent) -> Next {
        Next::GoOn
    }

    /// Does other work with the system, which has no forks meanwhile. Says whether the search is to go on.
    fn interlude(&mut self, _system: &mut S) -> Result<bool, Error> {
        Ok(true)
    }

    /// The expansion of a state has failed, and all states before it are stored. After `Ok` the search expands that
    /// state again and goes on; an `Err` is its result.
    ///
    /// It is called on the thread that started the search, while no other runs and `system` has no forks. The search
    /// keeps its states and steps, so a mend must not change a step that has already succeeded.
    fn mend(&mut self, _system: &mut S, error: Error) -> Result<(), Error> {
        Err(error)
    }
}

/// Never stops a search, and mends nothing.
impl<S, Error> Supervisor<S, Error> for () {}
