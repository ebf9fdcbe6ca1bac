//! Every step that the machine can take. A rule is a guard and an effect; if its guard fails, nothing has changed.
//!
//! This file lists them. Its neighbours have the turn, the checkpoint, and each kind of work that can wait,
//! each followed by its entries in the manual.

pub(crate) mod checkpoint;
pub(crate) mod frames;
pub(crate) mod idle;
pub(crate) mod parallel;
pub(crate) mod scheduler;
pub(crate) mod timers;
pub(crate) mod turn;

use std::fmt;

use self::scheduler::{Priority, Rank};
use self::timers::TimerGroup;
use crate::event::Event;
use crate::program::{Program, Queue, Work};
use crate::state::{Checkpoint, EventLoop, Phase, Running, Serial, Source, Task};

#[derive(Clone, Debug)]
pub enum Rule<P: Program> {
    // The loop's own steps. Only the first is a choice; `EventLoop::forced` gives the others.
    StartTask(Source),
    SnapshotFrameCallbacks,
    RunFrameCallback,
    FinishTask,
    RunMicrotask,
    FinishMicrotask,
    EndCheckpoint,
    EndTurn,

    // What a program does, from a task or a microtask.
    CallBack,
    Return,
    QueueMicrotask(P::Microtask),
    /// Also allowed between turns, which is how the first script arrives.
    QueueTask(Source, P::Task),
    /// Takes back the oldest task of a source, as when its port is transferred.
    CancelTask(Source),
    SetTimer {
        handle: P::Handle,
        delay: u32,
        repeats: bool,
        callback: P::Callback,
    },
    /// A timer of another API, which neither nests nor repeats.
    AfterTimeout {
        group: TimerGroup,
        handle: P::Handle,
        delay: u32,
        callback: P::Callback,
    },
    ClearTimer(P::Handle),
    RequestFrame {
        handle: P::Handle,
        callback: P::Callback,
    },
    CancelFrame(P::Handle),
    /// The next frame is to take these steps before its callbacks.
    WantFrame(P::Task),
    RequestIdle {
        handle: P::Handle,
        callback: P::Callback,
    },
    CancelIdle(P::Handle),
    PostTask {
        handle: P::Handle,
        rank: Rank,
        steps: P::Task,
    },
    SetPriority(P::Handle, Priority),
    CancelPosted(P::Handle),
    /// Also allowed between turns.
    StartParallel(P::Task),
    CancelParallel(Serial),
    /// A promise is rejected while it has no handler.
    Reject(P::Promise),
    /// A rejected promise gets its first handler.
    Handle(P::Promise),
    /// An Indexed Database transaction is created. These steps will deactivate it.
    BeginTransaction(P::Task),
    /// So many milliseconds pass while the program runs.
    Busy(u32),
    /// Up to so many have passed while it worked. Also allowed up to the end of the turn.
    Linger(u32),
    /// Any time passes while the program is blocked.
    Pause,

    // What the world does, at any moment (`parallel-enqueue`).
    FireTimer(Serial),
    CompleteParallel(Serial),
    RenderingOpportunity,
}

/// The rule's guard does not hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Disabled;

impl fmt::Display for Disabled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the event loop cannot take that step now")
    }
}

impl std::error::Error for Disabled {}

pub(crate) fn require(guard: bool) -> Result<(), Disabled> {
    if guard { Ok(()) } else { Err(Disabled) }
}

/// Shorthand for the closure that is told each [`Event`].
pub(crate) trait Observer<P: Program>: FnMut(Event<'_, P>) {}

impl<P: Program, F: FnMut(Event<'_, P>)> Observer<P> for F {}

impl<P: Program> EventLoop<P> {
    /// Takes one step, tells `observe` what happened, and gives what the program must now run.
    #[inline(always)]
    pub fn apply(
        &mut self,
        rule: Rule<P>,
        observe: &mut impl FnMut(Event<'_, P>),
    ) -> Result<Option<Work<P>>, Disabled> {
        match rule {
            Rule::StartTask(source) => return self.start_task(source, observe),
            Rule::SnapshotFrameCallbacks => self.snapshot_frame_callbacks(observe),
            Rule::RunFrameCallback => return self.run_frame_callback(observe).map(Some),
            Rule::FinishTask => self.finish_task(observe),
            Rule::RunMicrotask => return self.run_microtask(observe).map(Some),
            Rule::FinishMicrotask => self.finish_microtask(observe),
            Rule::EndCheckpoint => return self.end_checkpoint(observe),
            Rule::EndTurn => self.end_turn(observe),

            Rule::CallBack => self.call_back(observe),
            Rule::Return => self.return_from_callback(observe),
            Rule::QueueMicrotask(microtask) => self.queue_microtask(microtask, observe),
            Rule::QueueTask(source, steps) => self.queue_task(source, steps, observe),
            Rule::SetTimer { handle, delay, repeats, callback } => {
                self.set_timer(handle, delay, repeats, callback, observe)
            }
            Rule::CancelTask(source) => self.cancel_task(source, observe),
            Rule::AfterTimeout { group, handle, delay, callback } => {
                self.after_timeout(group, handle, delay, callback, observe)
            }
            Rule::ClearTimer(handle) => self.clear_timer(&handle, observe),
            Rule::RequestFrame { handle, callback } => self.request_frame(handle, callback, observe),
            Rule::CancelFrame(handle) => self.cancel_frame(&handle, observe),
            Rule::WantFrame(steps) => self.want_frame(steps),
            Rule::RequestIdle { handle, callback } => self.request_idle(handle, callback),
            Rule::CancelIdle(handle) => self.cancel_idle(&handle, observe),
            Rule::PostTask { handle, rank, steps } => self.post_task(handle, rank, steps, observe),
            Rule::SetPriority(handle, priority) => self.set_priority(&handle, priority, observe),
            Rule::CancelPosted(handle) => self.cancel_posted(&handle, observe),
            Rule::StartParallel(steps) => self.start_parallel(steps, observe),
            Rule::CancelParallel(serial) => self.cancel_parallel(serial, observe),
            Rule::Reject(promise) => self.reject(promise),
            Rule::Handle(promise) => self.handle(&promise),
            Rule::BeginTransaction(steps) => self.begin_transaction(steps, observe),
            Rule::Busy(milliseconds) => self.busy(milliseconds, observe),
            Rule::Linger(milliseconds) => self.linger(milliseconds, observe),
            Rule::Pause => self.pause(observe),

            Rule::FireTimer(serial) => self.fire_timer(serial, observe),
            Rule::CompleteParallel(serial) => self.complete_parallel(serial, observe),
            Rule::RenderingOpportunity => self.rendering_opportunity(observe),
        }
        .map(|()| None)
    }

    /// The loop's next step if the program has no more to do where it is. `None` between turns, where there is a
    /// choice, and while a script runs.
    #[inline]
    pub fn forced(&self) -> Option<Rule<P>> {
        Some(match (self.checkpoint, &self.phase) {
            (Checkpoint::BetweenMicrotasks, _) if self.microtasks.is_empty() => Rule::EndCheckpoint,
            (Checkpoint::BetweenMicrotasks, _) => Rule::RunMicrotask,
            _ if !self.stack.is_empty() => return None,
            (Checkpoint::InMicrotask, _) => Rule::FinishMicrotask,
            (_, Phase::BetweenTurns) => return None,
            (_, Phase::Running(Running::FrameBeforeCallbacks)) => Rule::SnapshotFrameCallbacks,
            (_, Phase::Running(_)) if self.frame_snapshot.is_empty() => Rule::FinishTask,
            (_, Phase::Running(_)) => Rule::RunFrameCallback,
            (_, Phase::AfterTask) => Rule::EndTurn,
        })
    }

    pub(crate) fn program_has_control(&self) -> bool {
        match self.checkpoint {
            Checkpoint::Outside => matches!(self.phase, Phase::Running(_)),
            Checkpoint::BetweenMicrotasks => false,
            Checkpoint::InMicrotask => true,
        }
    }

    fn enqueue(&mut self, source: Source, task: Task<P>, observe: &mut impl Observer<P>) {
        observe(Event::TaskQueued(source, task.item()));
        self.queue_mut(source).push(task);
    }
}
