//! Timers and the clock: `lib/internal/timers.js`.

use std::mem;

use super::{Observer, Work};
use crate::node::clock::{Moment, Reading};
use crate::node::event::{Event, Item};
use crate::node::state::{Control, NodeLoop, Running, Timeout, Timer, TimerCalls};
use crate::program::Program;
use crate::rules::{Disabled, require};
use crate::state::Serial;

const LONGEST_DELAY: u32 = i32::MAX.cast_unsigned();

impl<P: Program> NodeLoop<P> {
    /// `node-timer-convert`: a delay that is out of range is 1.
    pub(super) fn set_timer(&mut self, timeout: Timeout<P>, observe: &mut impl Observer<P>) {
        let delay = if (1..=LONGEST_DELAY).contains(&timeout.delay) { timeout.delay } else { 1 };
        self.history.timers += 1;
        let (serial, start, usual) = (self.history.timers, self.read_start(), self.history.usual_now);
        if self.is_in_drain() && matches!(self.running, Some(Running::Timer(_))) {
            self.stopwatch.read_in_drain = Some(start);
        }
        let (start, list) =
            self.stopwatch.next_range.take().map_or((start, delay), |range| self.start_of_range(range.due));
        let usual = usual + u64::from(delay);
        self.insert(Timer { serial, timeout: Timeout { delay: list, ..timeout }, start, usual }, observe);
    }

    /// `node-interval`: it is appended again with a new start. Its list keeps its expiry.
    pub(super) fn refresh_timer(&mut self, timeout: Timeout<P>, observe: &mut impl Observer<P>) {
        self.timers.remove_by_handle(&timeout.handle);
        self.set_timer(timeout, observe);
    }

    /// `node-timer-lists`: `insert`.
    fn insert(&mut self, timer: Timer<P>, observe: &mut impl Observer<P>) {
        let delay = timer.timeout.delay;
        for position in self.positions.iter_mut().filter(|_| !self.settings.is_unordered) {
            if position.running_list() != Some(delay) && !position.lists.has(delay) {
                position.lists.push(timer.deadline());
            }
        }
        observe(Event::TimerSet(&timer.timeout));
        self.timers.push(timer);
    }

    /// `node-timer-lists`: the expiry stays, but a referenced timer that leaves its list empty deletes it.
    pub(super) fn clear_timer(&mut self, handle: &P::Handle, observe: &mut impl Observer<P>) {
        let is_it = |timer: &Timer<P>| timer.timeout.handle == *handle;
        let running = self.running_interval().and_then(|interval| interval.take_if(|timer| is_it(timer)));
        let Some(Timer { timeout, .. }) = self.timers.take_by_handle(handle).or(running) else { return };

        if timeout.is_referenced && !self.settings.is_unordered && self.head(timeout.delay).is_none() {
            self.positions.iter_mut().for_each(|position| position.delete_list(timeout.delay));
        }
        observe(Event::Cleared(handle));
    }

    pub(super) fn running_interval(&mut self) -> Option<&mut Option<Timer<P>>> {
        if let Some(Running::Timer(interval)) = &mut self.running { Some(interval) } else { None }
    }

    /// `node-interval`: its next start is read before its callback.
    pub(super) fn start_timer(&mut self, serial: Serial, observe: &mut impl Observer<P>) -> Option<Work<P>> {
        let timer = self.timers.take(serial)?;
        observe(Event::CallbackStarted(Item::Timer(&timer.timeout)));
        let work = Work::Timer(timer.timeout.handle.clone(), timer.timeout.callback.clone());
        let usual = self.history.usual_now + u64::from(timer.timeout.delay);
        let interval = timer.timeout.repeats.then(|| Timer { start: self.read_start(), usual, ..timer });
        self.running = Some(Running::Timer(interval));
        Some(work)
    }

    /// When a timer's callback ends, and before the drain, an interval rejoins its list and the pass looks at the head.
    pub(super) fn leave_timer(&mut self, observe: &mut impl Observer<P>) {
        let is_in_callback = self.control == Control::InCallback;
        let Some(interval) = self.running_interval().filter(|_| is_in_callback).map(Option::take) else { return };
        if let Some(interval) = interval {
            self.timers.remove_by_handle(&interval.timeout.handle);
            self.insert(interval, observe);
        }
        let positions = mem::take(&mut self.positions);
        self.positions = positions.into_iter().flat_map(|position| self.look_at_the_head(position)).collect();
    }

    /// `node-clock`: the clock may have ticked since the turn's last timer call. With a bound on lateness, it does so
    /// at most once in a turn, and once more after each busy stretch.
    pub(in crate::node) fn let_clock_tick(&mut self) {
        let (jitter, is_first) = (self.settings.jitter, self.stopwatch.timer_calls == TimerCalls::None);
        let one_tick = if jitter.is_some() { &[Moment::FirstTimerCall][..] } else { &[] };
        if jitter != Some(0) {
            for position in &mut self.positions {
                if is_first {
                    one_tick.iter().for_each(|&moment| position.clock.mark(moment));
                } else if !position.is_asleep {
                    assert!(position.clock.wait(1, one_tick), "the clock has ticked at most once");
                }
            }
            self.stopwatch.present.take_if(|_| !is_first);
            self.stopwatch.timer_calls = if is_first { TimerCalls::One } else { TimerCalls::Several };
        }
    }

    fn read_start(&mut self) -> Reading {
        if self.settings.is_unordered {
            return Reading(0);
        }
        self.let_clock_tick();
        self.present()
    }

    /// A reading of the present time.
    pub(in crate::node) fn present(&mut self) -> Reading {
        *self.stopwatch.present.get_or_insert_with(|| {
            self.history.readings += 1;
            let reading = Reading(self.history.readings);
            self.positions.iter_mut().for_each(|position| position.clock.read(reading));
            reading
        })
    }

    pub(super) fn busy(&mut self, milliseconds: u32, observe: &mut impl Observer<P>) {
        if milliseconds > 0 {
            self.spend(milliseconds, milliseconds);
            self.stopwatch.elapsed += if self.settings.tracks_elapsed { milliseconds.into() } else { 0 };
            self.history.usual_now += u64::from(milliseconds);
        }
        observe(Event::TimePassed(milliseconds));
    }

    /// `time-work`. The event tells the least time that has passed.
    pub(super) fn linger(&mut self, milliseconds: u32, observe: &mut impl Observer<P>) -> Result<(), Disabled> {
        require(!self.is_between_turns())?;

        let asleep: Vec<_> = self.positions.iter().filter(|position| position.is_asleep).cloned().collect();
        self.spend(0, milliseconds);
        self.positions.extend(asleep);
        observe(Event::TimePassed(0));
        Ok(())
    }

    fn spend(&mut self, least: u32, most: u32) {
        // A busy turn is no more exact than another: the clock may still tick before its next timer call.
        let may_tick = self.settings.jitter.is_some() && self.stopwatch.timer_calls != TimerCalls::None;
        for position in &mut self.positions {
            position.is_asleep = false;
            position.clock.spend(least, most);
            if may_tick {
                position.clock.mark(Moment::FirstTimerCall);
            }
        }
        (self.stopwatch.present, self.stopwatch.was_busy) = (None, true);
    }
}
