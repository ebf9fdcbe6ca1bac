//! What waits for the other phases: immediates, I/O, messages and close callbacks.

use std::mem;

use super::{Observer, Work};
use crate::node::clock::Reading;
use crate::node::event::{Event, Item};
use crate::node::mutant::Mutant;
use crate::node::position::Phase;
use crate::node::state::{Immediate, Job, NodeLoop, Running};
use crate::program::{End, Pace, Program, Queue};
use crate::state::Serial;

/// How long I/O takes on an unremarkable day, in milliseconds.
const USUAL_IO: u64 = 2;
/// Longer than any timer.
const NEVER: u64 = 1 << 32;

impl<P: Program> NodeLoop<P> {
    pub(in crate::node) fn set_immediate(
        &mut self,
        handle: P::Handle,
        callback: P::Callback,
        observe: &mut impl Observer<P>,
    ) {
        observe(Event::ImmediateQueued(&handle));
        let immediate = Immediate { handle, callback, is_referenced: true, since: self.ready_since() };
        if self.is_mutant(Mutant::LiveImmediateList) && matches!(self.running, Some(Running::Immediate)) {
            self.immediate_batch.push(immediate);
        } else {
            self.immediates.push(immediate);
        }
    }

    /// `node-immediate`: check runs those that were queued when it began.
    pub(super) fn start_immediate(&mut self, observe: &mut impl Observer<P>) -> Option<Work<P>> {
        if self.immediate_batch.is_empty() {
            self.immediate_batch = mem::take(&mut self.immediates);
            self.move_to(Phase::Check);
            observe(Event::CheckBegan);
        }
        let is_newest_first = self.is_mutant(Mutant::NewestImmediateFirst);
        let Immediate { handle, callback, .. } = self.immediate_batch.take_next(End::newest_if(is_newest_first))?;

        self.running = Some(Running::Immediate);
        observe(Event::CallbackStarted(Item::Immediate(&handle, &callback)));
        Some(Work::Immediate(handle, callback))
    }

    pub(super) fn clear_immediate(&mut self, handle: &P::Handle, observe: &mut impl Observer<P>) {
        let is_it = |immediate: &Immediate<P>| immediate.handle == *handle;
        if self.immediate_batch.take_where(is_it).or_else(|| self.immediates.take_where(is_it)).is_some() {
            observe(Event::Cleared(handle));
        }
    }

    /// `node-alive`.
    pub(super) fn reference(&mut self, handle: &P::Handle, is_referenced: bool, observe: &mut impl Observer<P>) {
        if let Some(Some(interval)) = self.running_interval()
            && interval.timeout.handle == *handle
        {
            interval.timeout.is_referenced = is_referenced;
        }
        self.timers.set_reference(handle, is_referenced);
        for immediates in [&mut self.immediate_batch, &mut self.immediates] {
            immediates.update(|it| it.handle == *handle, |it| it.is_referenced = is_referenced);
        }
        observe(Event::ReferenceChanged(handle, is_referenced));
    }

    /// `node-io`. It takes any time within the latency.
    pub(super) fn start_io(&mut self, steps: P::Task, observe: &mut impl Observer<P>) {
        observe(Event::IoStarted(&steps));
        let job = self.within_latency(steps);
        self.io.push(job);
    }

    pub(super) fn within_latency(&mut self, steps: P::Task) -> Job<P> {
        let within = self.settings.latency.of(P::pace(&steps));
        let since = within.and_then(|_| self.ready_since());
        Job { within: within.unwrap_or(0), ..self.job(steps, since) }
    }

    /// `node-port`.
    pub(super) fn post_message(&mut self, port: P::Handle, steps: P::Task, observe: &mut impl Observer<P>) {
        observe(Event::MessagePosted(&port, &steps));
        let since = self.ready_since();
        let job = self.job(steps, since);
        self.messages.push((port, job));
    }

    pub(super) fn cancel(&mut self, serial: Serial, observe: &mut impl Observer<P>) {
        let message = self.messages.take_where(|(_, job)| job.serial == serial).map(|(_, job)| job);
        if let Some(job) = message.or_else(|| self.io.take_where(|io| io.serial == serial)) {
            observe(Event::Cancelled(&job.steps));
        }
    }

    pub(super) fn listen(&mut self, port: P::Handle, listens: bool) {
        if !listens {
            self.listening.take_where(|known| *known == port);
        } else if !self.listening.any(|known| *known == port) {
            self.listening.push(port);
        }
    }

    pub(super) fn queue_close(&mut self, steps: P::Task, observe: &mut impl Observer<P>) {
        observe(Event::CloseQueued(&steps));
        let since = self.ready_since();
        let job = self.job(steps, since);
        self.closing.push(job);
    }

    /// The moment from which lateness counts, if it has a bound.
    pub(super) fn ready_since(&mut self) -> Option<Reading> {
        self.settings.jitter.map(|_| self.present())
    }

    pub(in crate::node) fn job(&mut self, steps: P::Task, since: Option<Reading>) -> Job<P> {
        self.history.jobs += 1;
        let (serial, takes) = (self.history.jobs, if P::pace(&steps) == Pace::Unbounded { NEVER } else { USUAL_IO });
        let usual = self.history.usual_now + takes;
        Job { serial, steps, is_remote: false, since, within: 0, usual, lane: None, birth: serial }
    }
}
