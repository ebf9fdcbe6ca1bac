//! What waits for the other phases: immediates, I/O, messages and close callbacks.

use std::mem;

use super::{Observer, Work, take_next};
use crate::node::clock::Reading;
use crate::node::event::{Event, Item};
use crate::node::mutant::Mutant;
use crate::node::position::Phase;
use crate::node::state::{Immediate, Job, NodeLoop, Running};
use crate::program::{Program, Queue};
use crate::state::Serial;

/// How long I/O takes on an unremarkable day, in milliseconds.
const USUAL_IO: u64 = 2;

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
        let Immediate { handle, callback, .. } = take_next(&mut self.immediate_batch, is_newest_first)?;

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
        let interval = if let Some(Running::Timer(interval)) = &mut self.running { interval.as_mut() } else { None };
        self.timers.set_reference(handle, is_referenced);
        let timers = interval.into_iter().map(|timer| &mut timer.timeout);
        let immediates = self.immediate_batch.iter_mut().chain(self.immediates.iter_mut());
        (timers.map(|timeout| (&timeout.handle, &mut timeout.is_referenced)))
            .chain(immediates.map(|immediate| (&immediate.handle, &mut immediate.is_referenced)))
            .filter(|(own, _)| *own == handle)
            .for_each(|(_, own)| *own = is_referenced);
        observe(Event::ReferenceChanged(handle, is_referenced));
    }

    /// `node-io`. It takes any time within the latency.
    pub(super) fn start_io(&mut self, steps: P::Task, observe: &mut impl Observer<P>) {
        observe(Event::IoStarted(&steps));
        let within = self.settings.latency.of(P::pace(&steps));
        let since = within.and_then(|_| self.ready_since());
        let job = Job { within: within.unwrap_or(0), ..self.job(steps, since) };
        self.io.push(job);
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
        } else if !self.listening.iter().any(|known| *known == port) {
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
    fn ready_since(&mut self) -> Option<Reading> {
        self.settings.jitter.map(|_| self.present())
    }

    pub(in crate::node) fn job(&mut self, steps: P::Task, since: Option<Reading>) -> Job<P> {
        self.history.jobs += 1;
        Job {
            serial: self.history.jobs,
            steps,
            is_remote: false,
            since,
            within: 0,
            usual: self.history.usual_now + USUAL_IO,
        }
    }
}
