//! A turn that is put down between two microtasks, so that a search can start there. No program can tell: nothing else
//! runs meanwhile, and no time passes.

use std::mem;

use super::clock::Reading;
use super::position::{Phase, Position};
use super::rules::Work;
use super::state::{Control, NodeLoop, Stopwatch, Timer};
use crate::program::{Program, Queue};

impl<P: Program> NodeLoop<P> {
    /// Call it between two microtasks. The only turn is then [`Main`](super::Turn::Main), which takes `steps` as the next
    /// microtask and goes on with the drain.
    pub fn pause(&mut self, steps: P::Task) {
        assert!(self.control == Control::AmongMicrotasks, "a microtask has just returned");
        self.main = Some((steps, false));
    }

    pub fn is_paused(&self) -> bool {
        self.main.is_some() && !self.is_between_turns()
    }

    pub(super) fn go_on(&mut self) -> Option<Work<P>> {
        self.control = Control::InMicrotask;
        self.main.take().map(|(steps, _)| Work::Task(steps))
    }

    /// Keeps of a paused loop's times only the earliest that fit the run, and says how many milliseconds that has taken.
    /// The loop must keep [the elapsed time](Self::elapsed).
    pub fn fix_time(&mut self) -> u64 {
        let earliest = self.positions.iter().map(|position| position.clock.earliest()).min().unwrap_or_default();
        self.positions.retain_mut(|position| position.clock.fix_at(earliest));
        earliest
    }

    /// A paused loop takes the settings of `other`, and its elapsed time starts again. I/O that is under way ends within the
    /// new bound, counted from now.
    pub fn go_on_as(&mut self, other: &Self) {
        (self.settings, self.stopwatch.elapsed) = (other.settings, 0);
        if self.settings.is_unordered {
            return self.forget_time();
        }
        self.positions.iter_mut().for_each(|position| position.clock.start_again(other.settings.tracks_elapsed));
        let mut pending = mem::take(&mut self.io);
        while let Some(mut job) = pending.take(0) {
            let latency = self.settings.latency.of(P::pace(&job.steps)).filter(|_| !job.is_pending());
            if let Some(within) = self.settings.jitter.and(latency) {
                (job.since, job.within) = (Some(self.present()), within);
            }
            self.io.push(job);
        }
    }

    /// What an [unordered](super::Settings::is_unordered) loop would have made of the same work.
    fn forget_time(&mut self) {
        (self.positions, self.stopwatch) = (vec![Position::first(false).at(Phase::Anywhere)], Stopwatch::default());
        for timer in mem::take(&mut self.timers).iter() {
            self.timers.push(Timer { start: Reading(0), ..timer.clone() });
        }
        self.immediates.iter_mut().chain(self.immediate_batch.iter_mut()).for_each(|it| it.since = None);
        let closing = self.closing.iter_mut().chain(self.closing_batch.iter_mut());
        let jobs = self.io.iter_mut().chain(self.messages.iter_mut().map(|(_, job)| job)).chain(closing);
        jobs.for_each(|job| job.since = None);
    }

    /// Queues an immediate when no program has control.
    pub fn add_immediate(&mut self, handle: P::Handle, callback: P::Callback) {
        self.set_immediate(handle, callback, &mut |_| {});
    }

    /// Ends the run without a callback or an event.
    pub fn stop(&mut self) {
        self.exit(&mut |_| {});
    }
}
