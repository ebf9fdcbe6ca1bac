//! The turn: <https://html.spec.whatwg.org/#event-loop-processing-model>

use std::mem;

use super::{Disabled, Observer, require};
use crate::case;
use crate::event::Event;
use crate::manual::{Entry, Mark};
use crate::mutant::Mutant;
use crate::program::{End, Program, Queue, Work};
use crate::state::{Checkpoint, EventLoop, History, Phase, Running, Source, Task};

impl<P: Program> EventLoop<P> {
    /// `loop-turn`, `loop-pick-queue`, `source-fifo`: the oldest task of any one queue.
    pub(super) fn start_task(
        &mut self,
        source: Source,
        observe: &mut impl Observer<P>,
    ) -> Result<Option<Work<P>>, Disabled> {
        require(self.is_between_turns() || self.is_mutant(Mutant::TwoTasksPerTurn) && self.turn_can_end())?;
        let (end, is_next) = self.next_in(source);
        let task = self.tasks_of(source).and_then(|queue| queue.find(end, &is_next)).ok_or(Disabled)?;
        require(self.can_start(task))?;
        let task = self.queue_mut(source).take_from(end, is_next).ok_or(Disabled)?;
        self.channels.retain(|_, queue| !queue.is_empty());

        observe(Event::TaskStarted(source, task.item()));
        self.history.reach(self.usual(&task));
        let (running, work) = match task {
            Task::Program { steps, deadline, .. } => {
                if let Some(deadline) = deadline {
                    self.time.start_task(deadline);
                }
                (Running::Plain, Some(Work::Task(steps)))
            }
            Task::NotifyRejected { promises, deadline, .. } => {
                self.time.start_task(deadline);
                (Running::Plain, Some(Work::NotifyRejected(promises)))
            }
            Task::Timer(timer) => (self.start_timer(&timer, observe), Some(Work::Timer(timer.callback))),
            Task::Parallel(parallel) => {
                self.time.remove_work(parallel.deadline);
                (Running::Plain, Some(Work::Task(parallel.steps)))
            }
            Task::Frame => {
                let steps: Vec<_> =
                    mem::take(&mut self.frame_steps).into_list().into_iter().map(|it| it.steps).collect();
                (Running::FrameBeforeCallbacks, (!steps.is_empty()).then_some(Work::FrameSteps(steps)))
            }
            Task::Idle(request) => (Running::Plain, Some(Work::IdleCallback(request.callback))),
            Task::Posted(posted) => {
                self.start_posted(posted.deadline);
                (Running::Plain, Some(Work::Task(posted.steps)))
            }
        };
        self.phase = Phase::Running(running);
        Ok(work)
    }

    /// `loop-turn`: a checkpoint follows the task. `interval-rearm`: an interval is set again as its task's last step.
    ///
    /// ASSUMPTION (`interval-level-gap`): it keeps its nesting level even if a microtask ran, as in every engine.
    pub(super) fn finish_task(&mut self, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(self.is_in_task_steps() && self.frame_snapshot.is_empty())?;
        require(!matches!(self.phase, Phase::Running(Running::FrameBeforeCallbacks)))?;

        if let Phase::Running(Running::Timer { nesting, carried, interval: Some(interval) }) =
            mem::replace(&mut self.phase, Phase::AfterTask)
        {
            self.arm(interval, true, (nesting, carried), None, observe);
        }
        observe(Event::TaskFinished);
        if !self.is_mutant(Mutant::NoCheckpointAfterTask) {
            self.start_checkpoint(observe);
        }
        Ok(())
    }

    /// `loop-turn`. A small turn takes no time, so time passes here.
    pub(super) fn end_turn(&mut self, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(self.turn_can_end())?;

        self.phase = Phase::BetweenTurns;
        self.offer_idle_period(observe);
        self.let_time_pass();
        observe(Event::TurnEnded);
        Ok(())
    }

    fn turn_can_end(&self) -> bool {
        matches!(self.phase, Phase::AfterTask) && self.checkpoint == Checkpoint::Outside
    }

    /// How to find a source's next task: from which end, and by which test.
    pub(crate) fn next_in(&self, source: Source) -> (End, impl Fn(&Task<P>) -> bool + use<P>) {
        let is_newest_first = match source {
            Source::Scheduler => false,
            Source::Channel(_) if self.is_mutant(Mutant::NewestMessageFirst) => true,
            _ => self.is_mutant(Mutant::NewestTaskFirst),
        };
        let rank = if source == Source::Scheduler { self.highest_rank() } else { None };
        (End::newest_if(is_newest_first), move |task: &Task<P>| rank.is_none() || task.rank() == rank)
    }

    /// `time-jitter`: only a timer can be held back.
    pub(crate) fn can_start(&self, task: &Task<P>) -> bool {
        if let Task::Timer(timer) = task { self.time.timer_can_start(timer.deadline) } else { true }
    }

    /// `window-message` and its like: the task is queued during the call.
    ///
    /// <https://html.spec.whatwg.org/#queue-a-task>
    pub(super) fn queue_task(
        &mut self,
        source: Source,
        steps: P::Task,
        observe: &mut impl Observer<P>,
    ) -> Result<(), Disabled> {
        require((self.program_has_control() || self.is_between_turns()) && source.is_open())?;

        let (deadline, usual) = match source {
            Source::UserInteraction => (None, self.history.usually_after(History::USUAL_INPUT)),
            _ => (Some(self.time.add_task()), self.history.usually_after(0)),
        };
        self.enqueue(source, Task::Program { steps, deadline, usual }, observe);
        if self.is_between_turns() {
            self.let_time_pass();
        }
        Ok(())
    }

    /// `port-shipped`: a port's messages leave with it.
    pub(super) fn cancel_task(&mut self, source: Source, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(self.program_has_control() && source.is_open() && self.has_task(source))?;
        let task = self.queue_mut(source).take_next(End::Oldest).ok_or(Disabled)?;

        if let Some(deadline) = task.deadline() {
            self.time.start_task(deadline);
        }
        observe(Event::TaskCancelled(source, task.item()));
        Ok(())
    }

    pub(super) fn busy(&mut self, milliseconds: u32, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(self.program_has_control())?;

        self.time.spend(milliseconds);
        self.history.spend(milliseconds);
        observe(Event::TimePassed(milliseconds));
        Ok(())
    }

    /// `time-work`. The event tells the least time that has passed.
    pub(super) fn linger(&mut self, milliseconds: u32, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(!self.is_between_turns())?;

        self.time.spend_up_to(milliseconds);
        observe(Event::TimePassed(0));
        Ok(())
    }

    /// `pause`. The event tells the least time that has passed.
    pub(super) fn pause(&mut self, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(self.program_has_control())?;

        self.time.spend_any();
        observe(Event::TimePassed(0));
        Ok(())
    }
}

pub const LOOP_TURN: Entry = Entry {
    id: "loop-turn",
    title: "A turn is one task and then its microtasks",
    mark: Mark::Guaranteed,
    guard: "The last turn is over and a task is waiting.",
    effect: "The loop takes one task, runs it to its end, and holds a microtask checkpoint. Only then may another \
        task start. Your script is the first task.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#event-loop-processing-model",
    case: case!("loop-turn.js"),
};

pub const LOOP_PICK_QUEUE: Entry = Entry {
    id: "loop-pick-queue",
    title: "Any queue may go next",
    mark: Mark::Choice,
    guard: "More than one task source has work.",
    effect: "The browser serves whichever it likes. Having waited longest gives a task no right to go first, and no \
        kind of task outranks another.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#event-loop-processing-model",
    case: case!("loop-pick-queue.js"),
};

pub const SOURCE_FIFO: Entry = Entry {
    id: "source-fifo",
    title: "One source keeps its order",
    mark: Mark::Guaranteed,
    guard: "A task is queued.",
    effect: "It joins the back of the queue for its source, and the loop takes only from the front. A browser may let \
        sources share a queue; that allows fewer orders, so the machine keeps them apart.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#task-source",
    case: case!("source-fifo.js"),
};

pub const PORT_SHIPPED: Entry = Entry {
    id: "port-shipped",
    title: "A transferred port is a source of its own",
    mark: Mark::Choice,
    guard: "A port is transferred, or leads to a worker.",
    effect: "Both of its ends leave the queue that local ports share, and take their messages along. Each keeps its \
        own order, but may overtake any other port.",
    link: "https://html.spec.whatwg.org/multipage/web-messaging.html#has-been-shipped",
    case: case!("port-shipped.js"),
};

pub const TIME_BUSY: Entry = Entry {
    id: "time-busy",
    title: "Watching the clock takes time",
    mark: Mark::Assumption,
    guard: "A script has read the clock 10,000 times in one turn, or by choice 200,000 times, and reads it 100 times more.",
    effect: "One millisecond passes, so that waiting for a deadline ends. Timers that fall due meanwhile still wait for \
        the turn to end.",
    link: "https://w3c.github.io/hr-time/#now-method",
    case: case!("time-busy.js"),
};

pub const PAUSE: Entry = Entry {
    id: "pause",
    title: "A blocking call stops the whole loop",
    mark: Mark::Guaranteed,
    guard: "`alert`, `confirm` or `prompt` is called, or a synchronous `XMLHttpRequest` is sent.",
    effect: "Any time passes inside the call, and no task or microtask runs. Timers fall due meanwhile, so a long \
        one may come before a short one that is set afterwards.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#pause",
    case: case!("pause.js"),
};

pub const SOURCE_MERGE: Entry = Entry {
    id: "source-merge",
    title: "Sources may share a queue",
    mark: Mark::Choice,
    guard: "Tasks of two sources were queued at once, one after the other.",
    effect: "A browser that keeps both in one queue always runs them in that order. Sharing only removes orders, so the \
        machine gives each source its own queue, and finds the orders of every browser.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#task-source",
    case: case!("source-merge.js"),
};
