//! What happened, as an observer sees it. Theorems and traces are made of these, and never look at the state.

use crate::program::Program;
use crate::rules::scheduler::Rank;
use crate::rules::timers::TimerGroup;
use crate::state::{Serial, Source, Task, Timer};
use crate::time::Deadline;

#[derive(Clone, Debug)]
pub enum Event<'a, P: Program> {
    TaskQueued(Source, Item<'a, P>),
    TaskStarted(Source, Item<'a, P>),
    /// A task that was already queued will not run.
    TaskCancelled(Source, Item<'a, P>),
    TaskFinished,
    TurnEnded,

    ScriptEntered,
    ScriptLeft,

    CheckpointStarted,
    CheckpointEnded,
    MicrotaskQueued(&'a P::Microtask),
    MicrotaskStarted(&'a P::Microtask),
    MicrotaskFinished,

    /// Also when an interval is set again. The delay is the one after the clamp.
    TimerSet {
        serial: Serial,
        handle: &'a P::Handle,
        callback: &'a P::Callback,
        delay: u32,
        group: TimerGroup,
    },
    TimerCleared(&'a P::Handle),

    FrameRequested(&'a P::Handle, &'a P::Callback),
    FrameCancelled(&'a P::Handle),
    /// The rendering task has come to the step that runs the animation frame callbacks.
    FrameCallbacksReached,
    FrameCallbackStarted(&'a P::Handle, &'a P::Callback),

    ParallelStarted(Serial, &'a P::Task),
    ParallelCancelled(Serial),

    TransactionBegan(&'a P::Task),
    TransactionDeactivated(&'a P::Task),

    /// A scheduler task is queued, or is given another priority.
    Ranked(&'a P::Handle, Rank),

    TimePassed(u32),
}

/// A view of something that waits, or that starts.
#[derive(Clone, Debug)]
pub enum Item<'a, P: Program> {
    Task(&'a P::Task),
    /// The delay is the one after the clamp.
    Timer {
        serial: Serial,
        handle: &'a P::Handle,
        callback: &'a P::Callback,
        delay: u32,
        /// If not, the delay is the least of a range.
        is_exact: bool,
        repeats: bool,
    },
    /// A rendering task.
    Frame,
    /// The oldest callback that waits for a frame.
    FrameCallback(&'a P::Callback),
    IdleCallback(&'a P::Callback),
    NotifyRejected(&'a [P::Promise]),
}

impl<P: Program> Task<P> {
    pub(crate) fn deadline(&self) -> Option<Deadline> {
        match self {
            Self::Program { deadline, .. } => *deadline,
            Self::NotifyRejected { deadline, .. } => Some(*deadline),
            Self::Timer(timer) => Some(timer.deadline),
            Self::Posted(posted) => Some(posted.deadline),
            Self::Parallel(_) | Self::Frame | Self::Idle(_) => None,
        }
    }

    pub(crate) fn item(&self) -> Item<'_, P> {
        match self {
            Self::Program { steps, .. } => Item::Task(steps),
            Self::NotifyRejected { promises, .. } => Item::NotifyRejected(promises),
            Self::Timer(timer) => timer.item(),
            Self::Parallel(parallel) => Item::Task(&parallel.steps),
            Self::Frame => Item::Frame,
            Self::Idle(request) => Item::IdleCallback(&request.callback),
            Self::Posted(posted) => Item::Task(&posted.steps),
        }
    }
}

impl<P: Program> Timer<P> {
    pub(crate) fn item(&self) -> Item<'_, P> {
        let Self { serial, handle, callback, repeats, deadline, longest, .. } = self;
        let (delay, is_exact) = (deadline.delay, *longest == deadline.delay);
        Item::Timer { serial: *serial, handle, callback, delay, is_exact, repeats: *repeats }
    }
}
