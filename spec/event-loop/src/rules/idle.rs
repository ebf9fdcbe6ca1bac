//! Idle periods: <https://w3c.github.io/requestidlecallback/#processing>

use std::mem;

use super::{Disabled, Observer, require};
use crate::case;
use crate::event::Event;
use crate::manual::{Entry, Mark};
use crate::program::{Program, Queue};
use crate::state::{EventLoop, History, Request, Source, Task};

impl<P: Program> EventLoop<P> {
    pub(super) fn request_idle(&mut self, handle: P::Handle, callback: P::Callback) -> Result<(), Disabled> {
        require(self.program_has_control())?;

        self.idle_requests.push(Request { handle, callback, usual: self.history.usually_after(History::USUAL_IDLE) });
        Ok(())
    }

    pub(super) fn cancel_idle(&mut self, handle: &P::Handle, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(self.program_has_control())?;

        let is_its_task = |task: &Task<P>| matches!(task, Task::Idle(request) if request.handle == *handle);
        if self.idle_requests.take_where(|request| request.handle == *handle).is_none()
            && let Some(task) = self.queue_mut(Source::Idle).take_where(is_its_task)
        {
            observe(Event::TaskCancelled(Source::Idle, task.item()));
        }
        Ok(())
    }

    /// `idle-start`, at the end of a turn. `idle-optional` needs no choice here: the tasks have no deadline, so a period
    /// that is declined or cut short is one whose tasks are put off.
    pub(super) fn offer_idle_period(&mut self, observe: &mut impl Observer<P>) {
        if !self.idle_requests.is_empty() && self.could_idle() {
            for request in mem::take(&mut self.idle_requests).into_list() {
                self.enqueue(Source::Idle, Task::Idle(request), observe);
            }
        }
    }

    /// Whether no task is runnable. The user's input is still to come, and by `sched-vs-loop` the scheduler's tasks are
    /// in no task queue.
    pub fn could_idle(&self) -> bool {
        let counts = |source| !matches!(source, Source::UserInteraction | Source::Scheduler | Source::Idle);
        !self.sources().any(|source| counts(source) && self.has_task(source))
    }
}

pub const IDLE_START: Entry = Entry {
    id: "idle-start",
    title: "An idle period needs empty queues",
    mark: Mark::Guaranteed,
    guard: "A turn ends, and no task is queued.",
    effect: "The idle callbacks requested so far may now run. So a message that is already queued goes first, while a \
        timer that is only set does not hold them back.",
    link: "https://w3c.github.io/requestidlecallback/#start-an-idle-period-algorithm",
    case: case!("idle-start.js"),
};

pub const IDLE_OPTIONAL: Entry = Entry {
    id: "idle-optional",
    title: "The browser need not idle",
    mark: Mark::Choice,
    guard: "An idle callback could run.",
    effect: "The browser may put it off for any time, past timers of any length.",
    link: "https://w3c.github.io/requestidlecallback/#start-an-idle-period-algorithm",
    case: case!("idle-optional.js"),
};

pub const IDLE_INVOKE: Entry = Entry {
    id: "idle-invoke",
    title: "Each idle callback is a task",
    mark: Mark::Guaranteed,
    guard: "An idle period has started.",
    effect: "Its callbacks run oldest first, and other tasks may come between them. One that is requested meanwhile \
        waits for a later period. Cancelling works until the call.",
    link: "https://w3c.github.io/requestidlecallback/#invoke-idle-callbacks-algorithm",
    case: case!("idle-invoke.js"),
};
