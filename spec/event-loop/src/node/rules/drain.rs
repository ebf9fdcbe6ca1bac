//! Ticks, microtasks and rejections: `processTicksAndRejections`.

use std::mem;

use super::{Observer, Work};
use crate::node::event::Event;
use crate::node::mutant::Mutant;
use crate::node::state::{Control, NodeLoop, Running};
use crate::program::{End, Program, Queue};
use crate::rules::{Disabled, require};

impl<P: Program> NodeLoop<P> {
    /// `node-exit`: once the process is exiting, a tick is dropped.
    pub(super) fn next_tick(&mut self, callback: P::Callback, observe: &mut impl Observer<P>) {
        if !matches!(self.running, Some(Running::Exit)) {
            observe(Event::TickQueued(&callback));
            self.ticks.push(callback);
        }
    }

    pub(super) fn queue_microtask(&mut self, microtask: P::Microtask, observe: &mut impl Observer<P>) {
        observe(Event::MicrotaskQueued(&microtask));
        self.microtasks.push(microtask);
    }

    /// `node-drain`: a tick waits for the microtasks only if it is their time.
    pub(super) fn run_tick(&mut self, observe: &mut impl Observer<P>) -> Result<Work<P>, Disabled> {
        require(match self.control {
            Control::AmongTicks => true,
            Control::AmongMicrotasks => self.microtasks.is_empty() && !self.is_mutant(Mutant::DrainOnce),
            Control::InCallback => self.is_mutant(Mutant::TickInCallback),
            _ => false,
        })?;
        let is_newest_first = self.is_mutant(Mutant::NewestTickFirst);
        let callback = self.ticks.take_next(End::newest_if(is_newest_first)).ok_or(Disabled)?;

        self.control = Control::InTick;
        observe(Event::TickStarted(&callback));
        Ok(Work::Tick(callback))
    }

    /// `node-drain`: and the reverse.
    pub(super) fn run_microtask(&mut self, observe: &mut impl Observer<P>) -> Result<Work<P>, Disabled> {
        require(
            self.control == Control::AmongMicrotasks || self.control == Control::AmongTicks && self.ticks.is_empty(),
        )?;
        let is_newest_first = self.is_mutant(Mutant::NewestMicrotaskFirst);
        let microtask = self.microtasks.take_next(End::newest_if(is_newest_first)).ok_or(Disabled)?;

        self.control = Control::InMicrotask;
        observe(Event::MicrotaskStarted(&microtask));
        Ok(Work::Microtask(microtask))
    }

    /// `node-rejection`: all are reported together, with no drain between them.
    pub(super) fn report_rejections(&mut self, observe: &mut impl Observer<P>) -> Result<Work<P>, Disabled> {
        require(self.queues_are_drained() && self.has_rejections())?;

        self.control = Control::InReport;
        observe(Event::ReportStarted);
        let [handled_late, unhandled] =
            [&mut self.handled_late, &mut self.rejected].map(|queue| mem::take(queue).into_list());
        Ok(Work::Report { handled_late, unhandled })
    }

    /// `node-rejection`: a handler is in time until the report.
    pub(super) fn handle(&mut self, promise: P::Promise) {
        if self.rejected.take_where(|rejected| *rejected == promise).is_none() {
            self.handled_late.push(promise);
        }
    }

    pub(super) fn queues_are_drained(&self) -> bool {
        let skips_ticks = self.control == Control::AmongMicrotasks && self.is_mutant(Mutant::DrainOnce);
        matches!(self.control, Control::AmongTicks | Control::AmongMicrotasks)
            && (self.ticks.is_empty() || skips_ticks)
            && self.microtasks.is_empty()
    }

    pub(in crate::node) fn has_rejections(&self) -> bool {
        !(self.rejected.is_empty() && self.handled_late.is_empty())
    }
}
