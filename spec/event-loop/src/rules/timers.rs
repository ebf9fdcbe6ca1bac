//! Timers: <https://html.spec.whatwg.org/#timers>

use super::{Disabled, Observer, Rule, require};
use crate::case;
use crate::event::Event;
use crate::manual::{Entry, Mark};
use crate::mutant::Mutant;
use crate::program::{Program, Queue};
use crate::quirk::Quirk;
use crate::state::{Checkpoint, EventLoop, Phase, Running, Serial, Source, Task, Timer, TimerCall, Usual};
use crate::time::Deadline;

/// `timer-clamp`: above this nesting level, a delay is at least [`CLAMPED_DELAY`].
pub(crate) const UNCLAMPED_LEVELS: u8 = 5;
const CLAMPED_DELAY: u32 = 4;

const UNCLAMPED_LEVELS_IN_FIREFOX: u8 = 3;

/// `timer-groups`: an ordering identifier. Timers wait only for those of their own group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TimerGroup {
    /// `setTimeout` and `setInterval`.
    Timeouts,
    Abort,
    Scheduler,
    Idle,
    /// The `timeout` of an `XMLHttpRequest`.
    Request,
    /// The moments at which CSS transitions and animations have something to tell.
    Animation,
    /// The way from a tab to the lock manager.
    Lock,
    /// The same to its `localStorage`.
    Storage,
}

impl TimerGroup {
    pub(crate) const COUNT: usize = TimerGroup::Storage as usize + 1;
}

impl<P: Program> Timer<P> {
    /// One that fires once, and is not nested.
    pub fn new(call: TimerCall<P>, group: TimerGroup, deadline: Deadline, usual: Usual) -> Self {
        let TimerCall { serial, handle, callback, delay: longest } = call;
        Timer { serial, handle, callback, repeats: false, group, nesting: 0, carried: 0, deadline, longest, usual }
    }

    pub fn may_keep_its_beat(&self) -> bool {
        self.repeats && self.nesting > 1
    }
}

/// A timer nesting level by the text, and as engines carry it through microtasks.
type Levels = (u8, u8);

impl<P: Program> EventLoop<P> {
    /// `timer-nesting`: a microtask is itself the running task, so a timer that it sets has caller level 0.
    fn caller_levels(&self) -> Levels {
        let Phase::Running(Running::Timer { nesting, carried, .. }) = self.phase else { return (0, 0) };
        (if self.checkpoint == Checkpoint::Outside { nesting } else { 0 }, carried)
    }

    pub(crate) fn level(&self, (nesting, carried): Levels) -> u8 {
        if self.has_quirk(Quirk::TimerNesting) { carried } else { nesting }
    }

    pub(crate) fn caller_level(&self) -> u8 {
        self.level(self.caller_levels())
    }

    pub(crate) fn clamped(&self, delay: u32, caller_level: u8) -> u32 {
        let unclamped = if self.has_quirk(Quirk::TimerClamp) { UNCLAMPED_LEVELS_IN_FIREFOX } else { UNCLAMPED_LEVELS };
        if caller_level > unclamped { delay.max(CLAMPED_DELAY) } else { delay }
    }

    /// The least delay that no engine would clamp, for a timer that is set now.
    pub fn least_unclamped_delay(&self) -> u32 {
        let (nesting, carried) = self.caller_levels();
        if nesting.max(carried) > UNCLAMPED_LEVELS_IN_FIREFOX { CLAMPED_DELAY } else { 0 }
    }

    /// The engines' departures from the text that can change what `rule` does now.
    pub fn departures(&self, rule: &Rule<P>) -> Vec<Quirk> {
        let (delay, (nesting, carried), repeats) = match *rule {
            _ if self.settings.is_unordered => return Vec::new(),
            Rule::SetTimer { delay, .. } => (delay, self.caller_levels(), false),
            Rule::StartTask(Source::Timer) => match self.queue(Source::Timer).next() {
                Some(Task::Timer(it)) if it.repeats => (it.deadline.delay, (it.nesting, it.carried), true),
                _ => return Vec::new(),
            },
            _ => return Vec::new(),
        };
        let is_clamped = |level| delay < CLAMPED_DELAY && level > UNCLAMPED_LEVELS;
        let is_clamped_in_firefox = delay < CLAMPED_DELAY && nesting.max(carried) > UNCLAMPED_LEVELS_IN_FIREFOX;
        let matters = [
            (Quirk::IntervalRearm, repeats),
            (Quirk::TimerNesting, is_clamped(carried) && !is_clamped(nesting)),
            (Quirk::TimerClamp, is_clamped_in_firefox && !is_clamped(nesting)),
        ];
        matters.into_iter().filter_map(|(quirk, matters)| matters.then_some(quirk)).collect()
    }

    pub(super) fn set_timer(
        &mut self,
        handle: P::Handle,
        delay: u32,
        repeats: bool,
        callback: P::Callback,
        observe: &mut impl Observer<P>,
    ) -> Result<(), Disabled> {
        require(self.program_has_control())?;

        self.history.timers += 1;
        let timer = TimerCall { serial: self.history.timers, handle, callback, delay };
        self.arm(timer, repeats, self.caller_levels(), None, observe);
        Ok(())
    }

    /// `timer-clamp`. All levels above the clamp act alike, so the level stops there and a chain's states repeat. An interval
    /// that keeps its beat names its `last` round.
    ///
    /// <https://html.spec.whatwg.org/#timer-initialisation-steps>
    pub(super) fn arm(
        &mut self,
        call: TimerCall<P>,
        repeats: bool,
        caller: Levels,
        last: Option<Deadline>,
        observe: &mut impl Observer<P>,
    ) {
        // A level tells only how long a delay is.
        let caller = if self.settings.is_unordered { (0, 0) } else { caller };
        let (delay, group) = (self.clamped(call.delay, self.level(caller)), TimerGroup::Timeouts);
        let deeper = |level: u8| level.min(UNCLAMPED_LEVELS) + 1;
        let may_follow_an_engine = self.settings.may_depart || self.settings.quirks.is_some();
        let (nesting, carried) = (deeper(caller.0), if may_follow_an_engine { deeper(caller.1) } else { 0 });

        observe(Event::TimerSet { serial: call.serial, handle: &call.handle, callback: &call.callback, delay, group });
        let (deadline, longest) = match (self.next_range.take(), last) {
            (Some(range), _) => (self.time.add_timer_due_at(range.due, delay), range.longest),
            (None, Some(last)) => (self.time.add_round(last, delay), delay),
            (None, None) => (self.time.add_timer(delay), delay),
        };
        let timer = Timer::new(call, group, deadline, self.history.usually_after(delay));
        self.timers.push(Timer { repeats, nesting, carried, longest, ..timer });
    }

    /// `timer-groups`: <https://html.spec.whatwg.org/#run-steps-after-a-timeout>
    pub(super) fn after_timeout(
        &mut self,
        group: TimerGroup,
        handle: P::Handle,
        delay: u32,
        callback: P::Callback,
        observe: &mut impl Observer<P>,
    ) -> Result<(), Disabled> {
        require(self.program_has_control() && group != TimerGroup::Timeouts)?;

        self.history.timers += 1;
        let (serial, deadline, usual) =
            (self.history.timers, self.time.add_timer(delay), self.history.usually_after(delay));
        observe(Event::TimerSet { serial, handle: &handle, callback: &callback, delay, group });
        self.timers.push(Timer::new(TimerCall { serial, handle, callback, delay }, group, deadline, usual));
        Ok(())
    }

    /// The start of a timer's task.
    pub(super) fn start_timer(&mut self, timer: &Timer<P>, observe: &mut impl Observer<P>) -> Running<P> {
        let &Timer { serial, ref handle, ref callback, repeats, group, nesting, carried, deadline, .. } = timer;
        self.time.reach_timer(deadline);
        let mut interval = repeats.then(|| TimerCall {
            serial,
            handle: handle.clone(),
            callback: callback.clone(),
            delay: deadline.delay,
        });
        if let Some(interval) = interval.take_if(|_| self.has_quirk(Quirk::IntervalRearm)) {
            self.arm(interval, true, (nesting, carried), Some(deadline), observe);
        }
        self.time.remove_timer(deadline);
        if group == TimerGroup::Timeouts { Running::Timer { nesting, carried, interval } } else { Running::Plain }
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
        } else if let Some(timer) = self.timers.take_by_handle(handle) {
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
        let (timer, keeps_beats) = (self.timers.get(serial).ok_or(Disabled)?, self.has_quirk(Quirk::IntervalRearm));
        let can_be_due = |deadline| self.time.can_be_due(deadline);
        require(can_be_due(timer.deadline))?;
        require(self.are_timers_unordered() || self.timers.is_unblocked(timer, keeps_beats, can_be_due))?;
        let timer = self.timers.take(serial).ok_or(Disabled)?;

        self.time.assume_due(timer.deadline);
        self.enqueue(Source::Timer, Task::Timer(timer), observe);
        Ok(())
    }

    fn are_timers_unordered(&self) -> bool {
        self.settings.is_unordered || self.is_mutant(Mutant::UnorderedTimers)
    }

    /// `timer-order`: a timer waits for each earlier one of its group whose delay is no longer. These wait for none.
    ///
    /// Engines count an interval from when it was due, which may be before the earlier timer was set.
    ///
    /// Some may be left out whose deadlines fail `may_be_due`.
    pub(crate) fn unblocked_timers(&self, may_be_due: impl Fn(Deadline) -> bool) -> impl Iterator<Item = &Timer<P>> {
        let unordered = self.are_timers_unordered() || self.is_mutant(Mutant::OfferBlockedTimers);
        let in_order = (!unordered).then(|| self.timers.unblocked(self.has_quirk(Quirk::IntervalRearm), may_be_due));
        in_order.into_iter().flatten().chain(unordered.then(|| self.timers.iter()).into_iter().flatten())
    }
}

pub const TIMER_NOT_EARLY: Entry = Entry {
    id: "timer-not-early",
    title: "A delay is a minimum",
    mark: Mark::Guaranteed,
    guard: "`setTimeout` or `setInterval` is called.",
    effect: "A wait begins outside the loop. No task exists yet, and none will until at least the delay has gone by.",
    link: "https://html.spec.whatwg.org/multipage/timers-and-user-prompts.html#run-steps-after-a-timeout",
    case: case!("timer-not-early.js"),
};

pub const TIMER_PADDING: Entry = Entry {
    id: "timer-padding",
    title: "A timer may be late",
    mark: Mark::Choice,
    guard: "A timer's delay has gone by.",
    effect: "Its task is queued now or at any later moment. A timer with a longer delay that was set first can \
        therefore win, and so can a task of any other source.",
    link: "https://html.spec.whatwg.org/multipage/timers-and-user-prompts.html#run-steps-after-a-timeout",
    case: case!("timer-padding.js"),
};

pub const TIMER_ORDER: Entry = Entry {
    id: "timer-order",
    title: "Earlier and no longer goes first",
    mark: Mark::Guaranteed,
    guard: "One timer was set before another, with the same delay or a shorter one.",
    effect: "The later timer is held back until the earlier has been queued. This compares delays and not due times, \
        and it is the only order between timers that is promised.",
    link: "https://html.spec.whatwg.org/multipage/timers-and-user-prompts.html#run-steps-after-a-timeout",
    case: case!("timer-order.js"),
};

pub const TIMER_GROUPS: Entry = Entry {
    id: "timer-groups",
    title: "Other APIs keep timers of their own",
    mark: Mark::Guaranteed,
    guard: "A delay is given to `AbortSignal.timeout`, `scheduler.postTask` or `requestIdleCallback`.",
    effect: "It is ordered only among that API's delays. So it may overtake a `setTimeout` of the same length that \
        was set first. It never nests, and is never clamped.",
    link: "https://html.spec.whatwg.org/multipage/timers-and-user-prompts.html#run-steps-after-a-timeout",
    case: case!("timer-groups.js"),
};

pub const TIMER_NESTING: Entry = Entry {
    id: "timer-nesting",
    title: "Timers count how deep they are nested",
    mark: Mark::Guaranteed,
    guard: "A timer is set directly from a timer's callback.",
    effect: "Its nesting level is one more than that timer's. Set from anywhere else, a microtask included, \
        the count restarts at 1. Chromium and Firefox carry the level through microtasks.",
    link: "https://html.spec.whatwg.org/multipage/timers-and-user-prompts.html#timer-initialisation-steps",
    case: case!("timer-nesting.js"),
};

pub const TIMER_CLAMP: Entry = Entry {
    id: "timer-clamp",
    title: "Deep timers wait at least 4 ms",
    mark: Mark::Guaranteed,
    guard: "A timer whose level is above 5 sets a timer for less than 4 ms.",
    effect: "The delay becomes 4 ms. A chain of `setTimeout(f, 0)` thus gets six links with no delay before the clamp \
        starts.",
    link: "https://html.spec.whatwg.org/multipage/timers-and-user-prompts.html#timer-initialisation-steps",
    case: case!("timer-clamp.js"),
};

pub const TIMER_CLEAR: Entry = Entry {
    id: "timer-clear",
    title: "Clearing works until the callback starts",
    mark: Mark::Guaranteed,
    guard: "`clearTimeout` or `clearInterval` is given the id of a live timer.",
    effect: "That timer makes no further call, even if it is already due or queued. Either function clears either \
        kind.",
    link: "https://html.spec.whatwg.org/multipage/timers-and-user-prompts.html#dom-cleartimeout",
    case: case!("timer-clear.js"),
};

pub const INTERVAL_REARM: Entry = Entry {
    id: "interval-rearm",
    title: "An interval is set again after each call",
    mark: Mark::Guaranteed,
    guard: "An interval's callback and its microtasks are done, and it was not cleared.",
    effect: "It is set afresh, one level deeper. It has one wait at a time, so missed calls never bunch up, and it \
        queues behind an equal timer that its callback set.",
    link: "https://html.spec.whatwg.org/multipage/timers-and-user-prompts.html#timer-initialisation-steps",
    case: case!("interval-rearm.js"),
};
