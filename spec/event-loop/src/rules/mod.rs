//! Every step that the machine can take. A rule is a guard and an effect; if its guard fails, nothing has changed.
//!
//! This file has the turn and the checkpoint. Its neighbours have the three kinds of work that the world queues.

mod frames;
mod parallel;
pub(crate) mod timers;

use std::{fmt, mem};

use crate::event::Event;
use crate::mutant::Mutant;
use crate::program::{Program, Queue, Work};
use crate::state::{Checkpoint, EventLoop, History, Phase, Running, Serial, Source, Task, Timer, TimerCall};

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
    SetTimer {
        handle: P::Handle,
        delay: u32,
        repeats: bool,
        callback: P::Callback,
    },
    ClearTimer(P::Handle),
    RequestFrame {
        handle: P::Handle,
        callback: P::Callback,
    },
    CancelFrame(P::Handle),
    /// Also allowed between turns.
    StartParallel(P::Task),
    CancelParallel(Serial),
    /// A promise is rejected while it has no handler.
    Reject(P::Promise),
    /// A rejected promise gets its first handler.
    Handle(P::Promise),
    /// So many milliseconds pass while the program runs.
    Busy(u32),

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
    #[inline]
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
            Rule::EndCheckpoint => self.end_checkpoint(observe),
            Rule::EndTurn => self.end_turn(observe),

            Rule::CallBack => self.call_back(observe),
            Rule::Return => self.return_from_callback(observe),
            Rule::QueueMicrotask(microtask) => self.queue_microtask(microtask, observe),
            Rule::QueueTask(source, steps) => self.queue_task(source, steps, observe),
            Rule::SetTimer { handle, delay, repeats, callback } => {
                self.set_timer(handle, delay, repeats, callback, observe)
            }
            Rule::ClearTimer(handle) => self.clear_timer(&handle, observe),
            Rule::RequestFrame { handle, callback } => self.request_frame(handle, callback, observe),
            Rule::CancelFrame(handle) => self.cancel_frame(&handle, observe),
            Rule::StartParallel(steps) => self.start_parallel(steps, observe),
            Rule::CancelParallel(serial) => self.cancel_parallel(serial, observe),
            Rule::Reject(promise) => self.reject(promise),
            Rule::Handle(promise) => self.handle(&promise),
            Rule::Busy(milliseconds) => self.busy(milliseconds, observe),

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
            _ if self.stack > 0 => return None,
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

/// The turn: <https://html.spec.whatwg.org/#event-loop-processing-model>
impl<P: Program> EventLoop<P> {
    /// `loop-turn`, `loop-pick-queue`, `source-fifo`: the oldest task of any one queue.
    fn start_task(&mut self, source: Source, observe: &mut impl Observer<P>) -> Result<Option<Work<P>>, Disabled> {
        require(self.is_between_turns() || self.is_mutant(Mutant::TwoTasksPerTurn) && self.turn_can_end())?;
        let index = self.next_of(self.queue(source), Mutant::NewestTaskFirst);
        if let Some(Task::Timer(timer)) = self.queue(source).iter().nth(index) {
            require(self.time.timer_can_start(timer.deadline))?;
        }
        let task = self.queue_mut(source).take(index).ok_or(Disabled)?;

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
            Task::Timer(Timer { serial, handle, callback, repeats, nesting, deadline, .. }) => {
                self.time.start_timer(deadline);
                let delay = deadline.delay;
                let interval = repeats.then(|| TimerCall { serial, handle, callback: callback.clone(), delay });
                (Running::Timer { nesting, interval }, Some(Work::Timer(callback)))
            }
            Task::Parallel(parallel) => (Running::Plain, Some(Work::Task(parallel.steps))),
            Task::Frame => (Running::FrameBeforeCallbacks, None),
        };
        self.phase = Phase::Running(running);
        Ok(work)
    }

    /// `loop-turn`: a checkpoint follows the task. `interval-rearm`: an interval is set again as its task's last step.
    ///
    /// ASSUMPTION (`interval-level-gap`): it keeps its nesting level even if a microtask ran, as in every engine.
    fn finish_task(&mut self, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(self.is_in_task_steps() && self.frame_snapshot.is_empty())?;
        require(!matches!(self.phase, Phase::Running(Running::FrameBeforeCallbacks)))?;

        if let Phase::Running(Running::Timer { nesting, interval: Some(interval) }) =
            mem::replace(&mut self.phase, Phase::AfterTask)
        {
            self.arm(interval, true, nesting, observe);
        }
        observe(Event::TaskFinished);
        if !self.is_mutant(Mutant::NoCheckpointAfterTask) {
            self.start_checkpoint(observe);
        }
        Ok(())
    }

    /// `loop-turn`. Scripts take no time, so time passes here.
    fn end_turn(&mut self, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(self.turn_can_end())?;

        self.phase = Phase::BetweenTurns;
        self.time.pass();
        observe(Event::TurnEnded);
        Ok(())
    }

    fn turn_can_end(&self) -> bool {
        matches!(self.phase, Phase::AfterTask) && self.checkpoint == Checkpoint::Outside
    }

    /// The index of the oldest item, unless the mutant is on.
    fn next_of<T>(&self, queue: &impl Queue<T>, newest_first: Mutant) -> usize {
        if self.is_mutant(newest_first) { queue.iter().count().saturating_sub(1) } else { 0 }
    }

    /// `window-message` and its like: the task is queued during the call.
    ///
    /// <https://html.spec.whatwg.org/#queue-a-task>
    fn queue_task(&mut self, source: Source, steps: P::Task, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require((self.program_has_control() || self.is_between_turns()) && !source.is_fed_in_parallel())?;

        let (deadline, usual) = match source {
            Source::UserInteraction => (None, self.history.usually_after(History::USUAL_INPUT)),
            _ => (Some(self.time.add_task()), self.history.usually_after(0)),
        };
        self.enqueue(source, Task::Program { steps, deadline, usual }, observe);
        if self.is_between_turns() {
            self.time.pass();
        }
        Ok(())
    }

    fn busy(&mut self, milliseconds: u32, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(self.program_has_control())?;

        self.time.spend(milliseconds);
        self.history.spend(milliseconds);
        observe(Event::TimePassed(milliseconds));
        Ok(())
    }
}

/// Scripts and microtasks: <https://html.spec.whatwg.org/#perform-a-microtask-checkpoint>
impl<P: Program> EventLoop<P> {
    /// <https://html.spec.whatwg.org/#prepare-to-run-script>
    fn call_back(&mut self, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(self.program_has_control())?;

        self.stack += 1;
        observe(Event::ScriptEntered);
        Ok(())
    }

    /// `checkpoint-after-callback`: <https://html.spec.whatwg.org/#clean-up-after-running-script>
    fn return_from_callback(&mut self, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(self.program_has_control() && self.stack > 0)?;

        self.stack -= 1;
        observe(Event::ScriptLeft);
        if self.stack == 0 || self.is_mutant(Mutant::CheckpointInScript) {
            self.start_checkpoint(observe);
        }
        Ok(())
    }

    /// `microtask-fifo`: <https://html.spec.whatwg.org/#queue-a-microtask>
    fn queue_microtask(&mut self, microtask: P::Microtask, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(self.program_has_control())?;

        observe(Event::MicrotaskQueued(&microtask));
        if self.is_mutant(Mutant::DrainOnce) && self.is_in_checkpoint() {
            self.held_microtasks.push(microtask);
        } else {
            self.microtasks.push(microtask);
        }
        Ok(())
    }

    /// `checkpoint-drain`, steps 1 and 2: the flag keeps a checkpoint from starting inside another.
    fn start_checkpoint(&mut self, observe: &mut impl Observer<P>) {
        if self.checkpoint == Checkpoint::Outside {
            self.checkpoint = Checkpoint::BetweenMicrotasks;
            observe(Event::CheckpointStarted);
        }
    }

    /// `checkpoint-drain`, step 3.
    fn run_microtask(&mut self, observe: &mut impl Observer<P>) -> Result<Work<P>, Disabled> {
        require(self.checkpoint == Checkpoint::BetweenMicrotasks)?;
        let index = self.next_of(&self.microtasks, Mutant::NewestMicrotaskFirst);
        let microtask = self.microtasks.take(index).ok_or(Disabled)?;

        self.checkpoint = Checkpoint::InMicrotask;
        observe(Event::MicrotaskStarted(&microtask));
        Ok(Work::Microtask(microtask))
    }

    fn finish_microtask(&mut self, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(self.checkpoint == Checkpoint::InMicrotask && self.stack == 0)?;

        self.checkpoint = Checkpoint::BetweenMicrotasks;
        observe(Event::MicrotaskFinished);
        Ok(())
    }

    /// `checkpoint-drain`, from step 4, and `rejection-notify`:
    /// <https://html.spec.whatwg.org/#notify-about-rejected-promises>
    fn end_checkpoint(&mut self, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(self.checkpoint == Checkpoint::BetweenMicrotasks && self.microtasks.is_empty())?;

        if !self.rejected.is_empty() {
            let promises = mem::take(&mut self.rejected).iter().cloned().collect();
            let (deadline, usual) = (self.time.add_task(), self.history.usually_after(0));
            self.enqueue(Source::DomManipulation, Task::NotifyRejected { promises, deadline, usual }, observe);
        }
        if self.is_mutant(Mutant::DrainOnce) {
            self.microtasks = mem::take(&mut self.held_microtasks);
        }
        self.checkpoint = Checkpoint::Outside;
        observe(Event::CheckpointEnded);
        Ok(())
    }

    /// <https://html.spec.whatwg.org/#the-hostpromiserejectiontracker-implementation>, "reject".
    fn reject(&mut self, promise: P::Promise) -> Result<(), Disabled> {
        require(self.program_has_control())?;

        self.rejected.push(promise);
        Ok(())
    }

    /// `rejection-race`: the same, "handle". A promise that is already in a task stays there.
    fn handle(&mut self, promise: &P::Promise) -> Result<(), Disabled> {
        require(self.program_has_control())?;

        self.rejected.take_where(|rejected| rejected == promise);
        Ok(())
    }
}
