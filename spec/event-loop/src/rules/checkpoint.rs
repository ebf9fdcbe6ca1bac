//! Scripts and microtasks: <https://html.spec.whatwg.org/#perform-a-microtask-checkpoint>

use std::mem;

use super::{Disabled, Observer, require};
use crate::case;
use crate::event::Event;
use crate::manual::{Entry, Mark};
use crate::mutant::Mutant;
use crate::program::{End, Program, Queue, Work};
use crate::state::{Checkpoint, EventLoop, Phase, Source, Task};

impl<P: Program> EventLoop<P> {
    /// <https://html.spec.whatwg.org/#prepare-to-run-script>
    pub(super) fn call_back(&mut self, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(self.program_has_control())?;

        self.stack.push(());
        observe(Event::ScriptEntered);
        Ok(())
    }

    /// `checkpoint-after-callback`: <https://html.spec.whatwg.org/#clean-up-after-running-script>
    pub(super) fn return_from_callback(&mut self, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(self.program_has_control() && !self.stack.is_empty())?;

        self.stack.take_next(End::Newest);
        observe(Event::ScriptLeft);
        if self.stack.is_empty() || self.is_mutant(Mutant::CheckpointInScript) {
            self.start_checkpoint(observe);
        }
        Ok(())
    }

    /// `microtask-fifo`: <https://html.spec.whatwg.org/#queue-a-microtask>
    #[inline(always)]
    pub(super) fn queue_microtask(
        &mut self,
        microtask: P::Microtask,
        observe: &mut impl Observer<P>,
    ) -> Result<(), Disabled> {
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
    pub(super) fn start_checkpoint(&mut self, observe: &mut impl Observer<P>) {
        if self.checkpoint == Checkpoint::Outside {
            self.checkpoint = Checkpoint::BetweenMicrotasks;
            observe(Event::CheckpointStarted);
        }
    }

    /// `checkpoint-drain`, step 3.
    pub(super) fn run_microtask(&mut self, observe: &mut impl Observer<P>) -> Result<Work<P>, Disabled> {
        require(self.checkpoint == Checkpoint::BetweenMicrotasks)?;
        let end = End::newest_if(self.is_mutant(Mutant::NewestMicrotaskFirst));
        let microtask = self.microtasks.take_next(end).ok_or(Disabled)?;

        self.checkpoint = Checkpoint::InMicrotask;
        observe(Event::MicrotaskStarted(&microtask));
        Ok(Work::Microtask(microtask))
    }

    pub(super) fn finish_microtask(&mut self, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(self.checkpoint == Checkpoint::InMicrotask && self.stack.is_empty())?;

        self.checkpoint = Checkpoint::BetweenMicrotasks;
        observe(Event::MicrotaskFinished);
        Ok(())
    }

    /// `checkpoint-drain`, from step 4: `rejection-notify`, and then the cleanup of transactions.
    ///
    /// <https://html.spec.whatwg.org/#notify-about-rejected-promises>,
    /// <https://w3c.github.io/IndexedDB/#cleanup-indexed-database-transactions>
    pub(super) fn end_checkpoint(&mut self, observe: &mut impl Observer<P>) -> Result<Option<Work<P>>, Disabled> {
        require(self.checkpoint == Checkpoint::BetweenMicrotasks && self.microtasks.is_empty())?;

        let is_put_off = self.is_mutant(Mutant::LateCleanup) && !matches!(self.phase, Phase::AfterTask);
        let cleans_up = !self.transactions.is_empty() && !is_put_off;
        if !self.rejected.is_empty() {
            let promises = mem::take(&mut self.rejected).into_list();
            let (deadline, usual) = (self.time.add_task(), self.history.usually_after(0));
            self.enqueue(Source::DomManipulation, Task::NotifyRejected { promises, deadline, usual }, observe);
        }
        if self.is_mutant(Mutant::DrainOnce) {
            self.microtasks = mem::take(&mut self.held_microtasks);
        }
        let work = cleans_up.then(|| {
            let transactions = mem::take(&mut self.transactions).into_list();
            transactions.iter().for_each(|steps| observe(Event::TransactionDeactivated(steps)));
            Work::Deactivate(transactions)
        });
        self.checkpoint = Checkpoint::Outside;
        observe(Event::CheckpointEnded);
        Ok(work)
    }

    /// <https://w3c.github.io/IndexedDB/#dom-idbdatabase-transaction>: this loop becomes its cleanup event loop.
    pub(super) fn begin_transaction(&mut self, steps: P::Task, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(self.program_has_control())?;

        observe(Event::TransactionBegan(&steps));
        self.transactions.push(steps);
        Ok(())
    }

    /// <https://html.spec.whatwg.org/#the-hostpromiserejectiontracker-implementation>, "reject".
    pub(super) fn reject(&mut self, promise: P::Promise) -> Result<(), Disabled> {
        require(self.program_has_control())?;

        self.rejected.push(promise);
        Ok(())
    }

    /// `rejection-race`: the same, "handle". A promise that is already in a task stays there.
    pub(super) fn handle(&mut self, promise: &P::Promise) -> Result<(), Disabled> {
        require(self.program_has_control())?;

        self.rejected.take_where(|rejected| rejected == promise);
        Ok(())
    }
}

pub const RUN_TO_COMPLETION: Entry = Entry {
    id: "run-to-completion",
    title: "Running code is never interrupted",
    mark: Mark::Guaranteed,
    guard: "A script or a callback has been entered.",
    effect: "No task and no microtask starts until the stack is empty again. Code can call other code, as \
        `dispatchEvent` does, but the loop cannot cut in.",
    link: "https://tc39.es/ecma262/#sec-jobs",
    case: case!("run-to-completion.js"),
};

pub const MICROTASK_FIFO: Entry = Entry {
    id: "microtask-fifo",
    title: "There is one microtask queue",
    mark: Mark::Guaranteed,
    guard: "A promise job is ready, or `queueMicrotask` is called.",
    effect: "It goes to the back of the same queue either way. Neither kind has priority, and the loop has no choice \
        to make here.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#queue-a-microtask",
    case: case!("microtask-fifo.js"),
};

pub const CHECKPOINT_DRAIN: Entry = Entry {
    id: "checkpoint-drain",
    title: "A checkpoint empties the queue",
    mark: Mark::Guaranteed,
    guard: "A checkpoint is due, and none is under way.",
    effect: "Microtasks run from the front until there are none, counting those that they add. Nothing caps their \
        number.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#perform-a-microtask-checkpoint",
    case: case!("checkpoint-drain.js"),
};

pub const CHECKPOINT_AFTER_CALLBACK: Entry = Entry {
    id: "checkpoint-after-callback",
    title: "Microtasks run whenever the stack empties",
    mark: Mark::Guaranteed,
    guard: "A callback returns or throws, and no JavaScript is beneath it.",
    effect: "A checkpoint is held there and then, in the middle of the task. So the browser's own events have one \
        between listeners, while an event that your code dispatches has none: your code is still on the stack.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#clean-up-after-running-script",
    case: case!("checkpoint-after-callback.js"),
};

pub const REJECTION_NOTIFY: Entry = Entry {
    id: "rejection-notify",
    title: "Unhandled rejections are reported by a task",
    mark: Mark::Guaranteed,
    guard: "A checkpoint ends, and some promise rejected since the last one has no handler.",
    effect: "One task is queued for all such promises. When it runs, each that has still not gained a handler gets an \
        `unhandledrejection` event.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#notify-about-rejected-promises",
    case: case!("rejection-notify.js"),
};

pub const REJECTION_RACE: Entry = Entry {
    id: "rejection-race",
    title: "A late handler races the report",
    mark: Mark::Choice,
    guard: "A rejected promise gets its first handler.",
    effect: "Before the checkpoint ends, that is always in time. From a task of another source, it is in time only if \
        the loop happens to pick that task ahead of the report.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#the-hostpromiserejectiontracker-implementation",
    case: case!("rejection-race.js"),
};
