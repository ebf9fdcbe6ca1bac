//! Prioritized tasks: <https://wicg.github.io/scheduling-apis/#sec-scheduling-tasks-processing-model>

use super::{Disabled, Observer, require};
use crate::case;
use crate::event::Event;
use crate::manual::{Entry, Mark};
use crate::mutant::Mutant;
use crate::program::{Program, Queue};
use crate::state::{EventLoop, Posted, Source, Task};
use crate::time::Deadline;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Priority {
    Background,
    UserVisible,
    UserBlocking,
}

/// The effective priority: the greater goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rank {
    pub priority: Priority,
    pub is_continuation: bool,
}

impl Rank {
    /// The highest first.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        let ranks = |priority| [true, false].map(|is_continuation| Rank { priority, is_continuation });
        [Priority::UserBlocking, Priority::UserVisible, Priority::Background].into_iter().flat_map(ranks)
    }
}

impl<P: Program> Task<P> {
    pub(crate) fn rank(&self) -> Option<Rank> {
        if let Task::Posted(posted) = self { Some(posted.rank) } else { None }
    }
}

impl<P: Program> EventLoop<P> {
    pub(super) fn post_task(
        &mut self,
        handle: P::Handle,
        rank: Rank,
        steps: P::Task,
        observe: &mut impl Observer<P>,
    ) -> Result<(), Disabled> {
        require(self.program_has_control())?;

        observe(Event::Ranked(&handle, rank));
        let (deadline, usual) = (self.time.add_task(), self.history.usually_after(0));
        self.enqueue(Source::Scheduler, Task::Posted(Posted { handle, rank, steps, deadline, usual }), observe);
        Ok(())
    }

    /// The task keeps its age.
    pub(super) fn set_priority(
        &mut self,
        handle: &P::Handle,
        priority: Priority,
        observe: &mut impl Observer<P>,
    ) -> Result<(), Disabled> {
        require(self.program_has_control())?;

        let is_it = |task: &Task<P>| matches!(task, Task::Posted(posted) if posted.handle == *handle);
        self.queue_mut(Source::Scheduler).update(is_it, |task| {
            if let Task::Posted(posted) = task {
                posted.rank.priority = priority;
                observe(Event::Ranked(handle, posted.rank));
            }
        });
        Ok(())
    }

    pub(super) fn cancel_posted(&mut self, handle: &P::Handle, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(self.program_has_control())?;

        let is_it = |task: &Task<P>| matches!(task, Task::Posted(posted) if posted.handle == *handle);
        if let Some(task @ Task::Posted(Posted { deadline, .. })) = &self.queue_mut(Source::Scheduler).take_where(is_it)
        {
            self.time.start_task(*deadline);
            observe(Event::TaskCancelled(Source::Scheduler, task.item()));
        }
        Ok(())
    }

    /// `sched-priority`: the oldest task of this rank is next.
    pub(crate) fn highest_rank(&self) -> Option<Rank> {
        let queue = self.tasks_of(Source::Scheduler).filter(|_| !self.is_mutant(Mutant::IgnorePriority))?;
        Rank::all().find(|&rank| queue.any(|task| task.rank() == Some(rank)))
    }

    pub(crate) fn is_oldest_posted_outranked(&self) -> bool {
        self.queue(Source::Scheduler).next().is_some_and(|oldest| oldest.rank() < self.highest_rank())
    }

    /// ASSUMPTION: a task that is outranked is not ready, so its lateness counts from when the task that overtakes it
    /// was posted. Otherwise time would stand still while it waits behind an endless chain.
    pub(super) fn start_posted(&mut self, deadline: Deadline) {
        let postpone = |task: &mut Task<P>| {
            if let Task::Posted(overtaken) = task {
                self.time.postpone_task(&mut overtaken.deadline, deadline);
            }
        };
        self.tasks[Source::Scheduler.number() as usize].update(|_| true, postpone);
        self.time.start_task(deadline);
    }
}

pub const SCHED_PRIORITY: Entry = Entry {
    id: "sched-priority",
    title: "The scheduler offers its highest task",
    mark: Mark::Guaranteed,
    guard: "Tasks of `scheduler.postTask` or `scheduler.yield` are waiting.",
    effect: "Only the oldest of the highest priority can be next: `user-blocking`, then `user-visible`, then \
        `background`. Within a priority, what has yielded comes first. A task keeps its age when its priority changes.",
    link: "https://wicg.github.io/scheduling-apis/#sec-scheduler-alg-select-next-task",
    case: case!("sched-priority.js"),
};

pub const STARVE_PRIORITY: Entry = Entry {
    id: "starve-priority",
    title: "Fairness does not reach past a priority",
    mark: Mark::Guaranteed,
    guard: "A scheduler task is overtaken by a higher one.",
    effect: "It waits for as long as higher ones keep coming, for ever if need be, though every turn ends and timers \
        still run. So does an idle callback without a timeout behind an endless chain of messages.",
    link: "https://wicg.github.io/scheduling-apis/#sec-scheduler-alg-select-next-task",
    case: case!("starve-priority.js"),
};

pub const SCHED_VS_LOOP: Entry = Entry {
    id: "sched-vs-loop",
    title: "Priorities say nothing about other tasks",
    mark: Mark::Choice,
    guard: "The scheduler has a task, and so has another source.",
    effect: "Either may go first. A `background` task may beat a timer, and a timer may beat a `user-blocking` task.",
    link: "https://wicg.github.io/scheduling-apis/#sec-patches-html-event-loop-processing",
    case: case!("sched-vs-loop.js"),
};
