//! Timers: <https://html.spec.whatwg.org/#timers>

use super::{Disabled, Observer, require};
use crate::event::Event;
use crate::mutant::Mutant;
use crate::program::{Program, Queue};
use crate::state::{Checkpoint, EventLoop, Phase, Running, Serial, Source, Task, Timer, TimerCall};

/// `timer-clamp`: above this nesting level, a delay is at least [`CLAMPED_DELAY`].
pub(crate) const UNCLAMPED_LEVELS: u8 = 5;
const CLAMPED_DELAY: u32 = 4;

impl<P: Program> EventLoop<P> {
    /// `timer-nesting`: a microtask is itself the running task, so a timer that it sets has caller level 0.
    pub(super) fn set_timer(
        &mut self,
        handle: P::Handle,
        delay: u32,
        repeats: bool,
        callback: P::Callback,
        observe: &mut impl Observer<P>,
    ) -> Result<(), Disabled> {
        require(self.program_has_control())?;

        let caller_level = match (self.checkpoint, &self.phase) {
            (Checkpoint::Outside, Phase::Running(Running::Timer { nesting, .. })) => *nesting,
            _ => 0,
        };
        self.history.timers += 1;
        self.arm(TimerCall { serial: self.history.timers, handle, callback, delay }, repeats, caller_level, observe);
        Ok(())
    }

    /// `timer-clamp`. All levels above the clamp act alike, so the level stops there and a chain's states repeat.
    ///
    /// <https://html.spec.whatwg.org/#timer-initialisation-steps>
    pub(super) fn arm(&mut self, timer: TimerCall<P>, repeats: bool, caller_level: u8, observe: &mut impl Observer<P>) {
        let TimerCall { serial, handle, callback, delay } = timer;
        let delay = if caller_level > UNCLAMPED_LEVELS { delay.max(CLAMPED_DELAY) } else { delay };
        let nesting = caller_level.min(UNCLAMPED_LEVELS) + 1;

        observe(Event::TimerSet { serial, handle: &handle, callback: &callback, delay });
        let (deadline, usual) = (self.time.add_timer(delay), self.history.usually_after(delay));
        self.timers.push(Timer { serial, handle, callback, repeats, nesting, deadline, usual });
    }

    /// `timer-clear`. The standard leaves a queued task in place to find its id gone; nothing can see that empty turn,
    /// so the task goes at once.
    pub(super) fn clear_timer(&mut self, handle: &P::Handle, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(self.program_has_control())?;

        let is_its_task = |task: &Task<P>| matches!(task, Task::Timer(timer) if timer.handle == *handle);
        if let Phase::Running(Running::Timer { interval, .. }) = &mut self.phase
            && interval.take_if(|interval| interval.handle == *handle).is_some()
        {
            observe(Event::TimerCleared(handle));
        } else if let Some(timer) = self.timers.take_where(|timer| timer.handle == *handle) {
            self.time.remove_timer(timer.deadline);
            observe(Event::TimerCleared(handle));
        } else if let Some(Task::Timer(timer)) = self.queue_mut(Source::Timer).take_where(is_its_task) {
            self.time.remove_timer(timer.deadline);
            observe(Event::TaskCancelled(Source::Timer, timer.item()));
            observe(Event::TimerCleared(handle));
        }
        Ok(())
    }

    /// `timer-not-early`, `timer-padding`: <https://html.spec.whatwg.org/#run-steps-after-a-timeout>
    pub(super) fn fire_timer(&mut self, serial: Serial, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        let (index, timer) = self.unblocked_timers().find(|(_, timer)| timer.serial == serial).ok_or(Disabled)?;
        require(self.time.can_be_due(timer.deadline))?;
        let timer = self.timers.take(index).ok_or(Disabled)?;

        self.time.assume_due(timer.deadline);
        self.enqueue(Source::Timer, Task::Timer(timer), observe);
        Ok(())
    }

    /// `timer-order`: a timer waits for each earlier one whose delay is no longer. These wait for none.
    pub(crate) fn unblocked_timers(&self) -> impl Iterator<Item = (usize, &Timer<P>)> {
        let unordered = self.is_mutant(Mutant::UnorderedTimers);
        let mut shortest = u64::MAX;
        self.timers.iter().enumerate().filter(move |(_, timer)| {
            let delay = u64::from(timer.deadline.delay);
            let unblocked = delay < shortest;
            shortest = shortest.min(delay);
            unblocked || unordered
        })
    }
}
