//! The variables of the machine, and its start.
//!
//! <https://html.spec.whatwg.org/#definitions-3>

use std::collections::BTreeMap;

use crate::mutant::Mutant;
use crate::program::{Program, Queue};
use crate::quirk::{Engine, Quirk};
use crate::rules::scheduler::Rank;
use crate::rules::timers::TimerGroup;
pub(crate) use crate::source::Source;
use crate::time::timeline::Range;
use crate::time::{Deadline, Latency, Time};
use crate::timers::Timers;

/// The constants of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// How many milliseconds late a due timer or a queued task may run. `None` leaves only what the standard promises.
    pub jitter: Option<u32>,
    pub mutant: Option<Mutant>,
    /// The engine to follow where it departs from the text.
    pub quirks: Option<Engine>,
    /// Whether the run may yet come to [follow](EventLoop::follow) an engine.
    pub may_depart: bool,
    pub latency: Latency,
    /// Whether [`EventLoop::elapsed`] is kept. If so it is part of a state's identity.
    pub tracks_elapsed: bool,
    /// Whether the program uses the loop's [`Timeline`](crate::Timeline).
    pub has_stamps: bool,
    /// Any timer may be next, whatever its delay. No browser is so lax: with no jitter, it gives a superset of the runs.
    pub is_unordered: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            jitter: Some(4),
            mutant: None,
            quirks: None,
            may_depart: false,
            latency: Latency::default(),
            tracks_elapsed: false,
            has_stamps: false,
            is_unordered: false,
        }
    }
}

/// Counts the timers, or the parallel steps, of one run from 1. It is no part of a state's identity.
pub type Serial = u32;

/// The event loop of one window or worker.
#[derive(Clone, Debug)]
pub struct EventLoop<P: Program> {
    pub(crate) settings: Settings,

    pub(crate) phase: Phase<P>,
    pub(crate) checkpoint: Checkpoint,
    /// The JavaScript execution context stack, with an item for each callback.
    pub(crate) stack: P::Queue<()>,

    /// In the order of [`Source::ALL`].
    pub(crate) tasks: [P::Queue<Task<P>>; Source::ALL.len()],
    /// The queues of the other sources. An empty one means nothing.
    pub(crate) channels: BTreeMap<u32, P::Queue<Task<P>>>,
    pub(crate) microtasks: P::Queue<P::Microtask>,
    /// Always empty, except under [`Mutant::DrainOnce`].
    pub(crate) held_microtasks: P::Queue<P::Microtask>,
    /// Set and not yet queued, in the order of setting.
    pub(crate) timers: Timers<P>,
    /// Started and not yet complete. Their order means nothing.
    pub(crate) parallel: P::Queue<Parallel<P>>,
    /// The map of animation frame callbacks, less those that the running frame has claimed.
    pub(crate) frame_requests: P::Queue<Request<P>>,
    /// What the running frame has still to call.
    pub(crate) frame_snapshot: P::Queue<Request<P>>,
    /// What the next frame must do before its callbacks.
    pub(crate) frame_steps: P::Queue<Parallel<P>>,
    /// The list of idle request callbacks, which wait for an idle period.
    pub(crate) idle_requests: P::Queue<Request<P>>,
    /// The about-to-be-notified rejected promises list.
    pub(crate) rejected: P::Queue<P::Promise>,
    /// The Indexed Database transactions whose cleanup event loop this is, each as the steps that deactivate it.
    pub(crate) transactions: P::Queue<P::Task>,

    pub(crate) time: Time,
    /// It lasts only from one step to the next.
    pub(crate) next_range: Option<Range>,
    /// If so, time passes only when all loops have heard what a turn sent them.
    pub(crate) shares_time: bool,
    pub(crate) history: History,
}

/// Where the turn stands.
#[derive(Clone, Debug)]
pub(crate) enum Phase<P: Program> {
    BetweenTurns,
    Running(Running<P>),
    /// The task is over; its checkpoint and the end of the turn remain.
    AfterTask,
}

/// What the loop must remember of the currently running task.
#[derive(Clone, Debug)]
pub(crate) enum Running<P: Program> {
    Plain,
    Timer { nesting: u8, carried: u8, interval: Option<TimerCall<P>> },
    FrameBeforeCallbacks,
    FrameCallbacks,
}

/// The "performing a microtask checkpoint" flag, which is set unless this is `Outside`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Checkpoint {
    Outside,
    BetweenMicrotasks,
    InMicrotask,
}

#[derive(Clone, Debug)]
pub(crate) enum Task<P: Program> {
    Program { steps: P::Task, deadline: Option<Deadline>, usual: Usual },
    NotifyRejected { promises: Vec<P::Promise>, deadline: Deadline, usual: Usual },
    Timer(Timer<P>),
    Parallel(Parallel<P>),
    Frame,
    Idle(Request<P>),
    Posted(Posted<P>),
}

/// A scheduler task.
#[derive(Clone, Debug)]
pub(crate) struct Posted<P: Program> {
    pub handle: P::Handle,
    pub rank: Rank,
    pub steps: P::Task,
    pub deadline: Deadline,
    pub usual: Usual,
}

#[derive(Clone, Debug)]
pub(crate) struct Timer<P: Program> {
    pub serial: Serial,
    pub handle: P::Handle,
    pub callback: P::Callback,
    pub repeats: bool,
    pub group: TimerGroup,
    /// The timer nesting level of its task.
    pub nesting: u8,
    /// The same as engines count it, through microtasks. It is 0 if the run is not to follow one.
    pub carried: u8,
    /// Holds the delay, after the clamp.
    pub deadline: Deadline,
    /// More than that, if the delay is a [`Range`].
    pub longest: u32,
    pub usual: Usual,
}

/// What a timer is set from. A running interval keeps it, to be set again unless it is cleared.
#[derive(Clone, Debug)]
pub(crate) struct TimerCall<P: Program> {
    pub serial: Serial,
    pub handle: P::Handle,
    pub callback: P::Callback,
    pub delay: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Parallel<P: Program> {
    pub serial: Serial,
    pub steps: P::Task,
    /// When they are done at the latest.
    pub deadline: Option<Deadline>,
    pub usual: Usual,
}

/// A callback that waits for a frame or for an idle period.
#[derive(Clone, Debug)]
pub(crate) struct Request<P: Program> {
    pub handle: P::Handle,
    pub callback: P::Callback,
    pub usual: Usual,
}

/// What names and ranks the turns of one run. No guard depends on it.
#[derive(Clone, Debug, Default)]
pub(crate) struct History {
    pub timers: Serial,
    pub parallel: Serial,
    stamps: u64,
    pub usual_now: u64,
}

/// When something would be ready on an unremarkable day, and its age to break ties.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usual {
    pub ready: u64,
    pub age: u64,
}

impl History {
    pub const USUAL_FRAME: u32 = 16;
    pub const USUAL_RESPONSE: u32 = 20;
    pub const USUAL_IDLE: u32 = 17;
    pub const USUAL_INPUT: u32 = 100;

    pub fn usually_after(&mut self, delay: u32) -> Usual {
        self.stamps += 1;
        Usual { ready: self.usual_now + u64::from(delay), age: self.stamps }
    }

    pub fn reach(&mut self, usual: Usual) {
        self.usual_now = self.usual_now.max(usual.ready);
    }

    pub fn spend(&mut self, milliseconds: u32) {
        self.usual_now += u64::from(milliseconds);
    }
}

impl<P: Program> EventLoop<P> {
    /// A loop between turns, with nothing to do. A page's first script comes as a task.
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            phase: Phase::BetweenTurns,
            checkpoint: Checkpoint::Outside,
            stack: Default::default(),
            tasks: Default::default(),
            channels: BTreeMap::new(),
            frame_steps: Default::default(),
            idle_requests: Default::default(),
            microtasks: Default::default(),
            held_microtasks: Default::default(),
            timers: Timers::of(Default::default()),
            parallel: Default::default(),
            frame_requests: Default::default(),
            frame_snapshot: Default::default(),
            rejected: Default::default(),
            transactions: Default::default(),
            time: Time::new(&settings),
            next_range: None,
            history: History::default(),
            shares_time: false,
        }
    }

    pub fn settings(&self) -> Settings {
        self.settings
    }

    /// From here on the loop follows this engine, or the text. No earlier step may have
    /// [depended](EventLoop::departures) on the difference.
    pub fn follow(&mut self, engine: Option<Engine>, may_depart: bool) {
        (self.settings.quirks, self.settings.may_depart) = (engine, may_depart);
    }

    pub fn is_between_turns(&self) -> bool {
        matches!(self.phase, Phase::BetweenTurns)
    }

    /// Whether control is in the task's own steps: no script is running, and no checkpoint. This is where a task
    /// makes its next callback.
    pub fn is_in_task_steps(&self) -> bool {
        matches!(self.phase, Phase::Running(_)) && self.checkpoint == Checkpoint::Outside && self.stack.is_empty()
    }

    /// How many callbacks are running, one inside another.
    pub fn stack_depth(&self) -> u32 {
        self.stack.iter().count() as u32
    }

    pub fn is_in_checkpoint(&self) -> bool {
        self.checkpoint != Checkpoint::Outside
    }

    /// The microtasks that wait, oldest first.
    pub fn microtasks(&self) -> impl Iterator<Item = &P::Microtask> {
        self.microtasks.iter()
    }

    /// The earliest time that fits the run so far, in milliseconds from its start. It never goes back. `None` unless
    /// [`Settings::tracks_elapsed`] is on.
    pub fn elapsed(&self) -> Option<u64> {
        self.time.elapsed()
    }

    /// Every source that may have a task.
    pub fn sources(&self) -> impl Iterator<Item = Source> {
        Source::ALL.into_iter().chain(self.channels.keys().map(|&number| Source::Channel(number)))
    }

    pub(crate) fn tasks_of(&self, source: Source) -> Option<&P::Queue<Task<P>>> {
        match source {
            Source::Channel(number) => self.channels.get(&number),
            _ => Some(&self.tasks[source.number() as usize]),
        }
    }

    /// Its tasks, oldest first.
    pub(crate) fn queue(&self, source: Source) -> impl Iterator<Item = &Task<P>> {
        self.tasks_of(source).into_iter().flat_map(Queue::iter)
    }

    pub(crate) fn has_task(&self, source: Source) -> bool {
        self.tasks_of(source).is_some_and(|queue| !queue.is_empty())
    }

    pub(crate) fn queue_mut(&mut self, source: Source) -> &mut P::Queue<Task<P>> {
        match source {
            Source::Channel(number) => self.channels.entry(number).or_default(),
            _ => &mut self.tasks[source.number() as usize],
        }
    }

    pub(crate) fn has_quirk(&self, quirk: Quirk) -> bool {
        quirk.is_of(self.settings.quirks)
    }

    pub(crate) fn is_mutant(&self, mutant: Mutant) -> bool {
        self.settings.mutant == Some(mutant)
    }
}
