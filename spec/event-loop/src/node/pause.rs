//! A turn that is put down between two microtasks, so that a search can start there. No program can tell: nothing else
//! runs meanwhile, and no time passes.

use std::mem;

use super::rules::Work;
use super::state::{Control, NodeLoop};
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
        self.positions.iter_mut().for_each(|position| position.clock.start_again(other.settings.tracks_elapsed));
        for mut job in mem::take(&mut self.io).into_list() {
            let latency = self.settings.latency.of(P::pace(&job.steps)).filter(|_| !job.is_pending());
            if let Some(within) = self.settings.jitter.and(latency) {
                (job.since, job.within) = (Some(self.present()), within);
            }
            self.io.push(job);
        }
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
