//! The variables of Node's machine, and its start.

use super::clock::{Due, Reading};
use super::mutant::Mutant;
use super::position::Position;
use super::timers::Timers;
use super::turns::Turn;
use crate::program::{End, Program, Queue};
use crate::state::Serial;
use crate::time::Latency;
use crate::time::timeline::Range;

/// The constants of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// How many milliseconds late a due timer, an immediate or a message may run. `None` is no bound.
    pub jitter: Option<u32>,
    pub mutant: Option<Mutant>,
    pub latency: Latency,
    /// Whether [`NodeLoop::elapsed`] is kept. If so it is part of a state's identity.
    pub tracks_elapsed: bool,
    /// There are no phases and no clock: any callback that waits may be next. With no jitter, that gives a superset of
    /// the runs.
    pub is_unordered: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { jitter: Some(4), mutant: None, latency: Latency::default(), tracks_elapsed: false, is_unordered: false }
    }
}

/// The event loop of one Node.js process.
#[derive(Clone, Debug)]
pub struct NodeLoop<P: Program> {
    pub(super) settings: Settings,

    pub(super) control: Control,
    /// Whose turn this is. `None` between turns.
    pub(super) running: Option<Running<P>>,
    /// An exception has cut the last turn short.
    pub(super) owed_drain: Option<OwedDrain>,

    /// The entry, and whether it is an ES module.
    pub(super) main: Option<(P::Task, bool)>,
    pub(super) ticks: P::Queue<P::Callback>,
    pub(super) microtasks: P::Queue<P::Microtask>,
    pub(super) rejected: P::Queue<P::Promise>,
    /// Promises that got their first handler after they had been reported.
    pub(super) handled_late: P::Queue<P::Promise>,

    pub(super) timers: Timers<P>,
    pub(super) immediates: P::Queue<Immediate<P>>,
    /// What the running check phase has still to call.
    pub(super) immediate_batch: P::Queue<Immediate<P>>,
    /// Only the order among those of one [`Lane`] means anything.
    pub(super) io: P::Queue<Job<P>>,
    /// Each with its port, in the order of posting.
    pub(super) messages: P::Queue<(P::Handle, Job<P>)>,
    pub(super) closing: P::Queue<Job<P>>,
    /// What the running close phase has still to call.
    pub(super) closing_batch: P::Queue<Job<P>>,
    /// The ports and sockets that keep the loop alive.
    pub(super) listening: P::Queue<P::Handle>,
    /// It has an item while other threads may post to the loop. As a queue, it costs the proofs only where a rule reads it.
    pub(super) senders: P::Queue<()>,

    /// Inside a turn, everywhere that the loop may be. Between turns, everywhere that a callback may start.
    pub(super) positions: Vec<Position>,
    /// Where it was when it last had anywhere to be. Only a claim on the final state still asks what time that was.
    pub(super) last_positions: Vec<Position>,
    pub(super) stopwatch: Stopwatch,
    /// There were too many positions to keep, so what can happen next is not known.
    pub(super) is_too_wide: bool,
    pub(super) history: History,
}

/// Where the turn stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Control {
    BetweenTurns,
    InCallback,
    /// A drain that is working off the ticks. It stays with one queue until that is empty.
    AmongTicks,
    InTick,
    AmongMicrotasks,
    InMicrotask,
    /// In the listeners for `rejectionHandled` and `unhandledRejection`.
    InReport,
    /// An exception has ended the callback or the drain. Only the end of the turn remains.
    Interrupted,
    Exited,
}

#[derive(Clone, Debug)]
pub(super) enum Running<P: Program> {
    Script,
    Module,
    /// It holds an interval until that rejoins its list, with the start that was read before the callback.
    Timer(Option<Timer<P>>),
    Immediate,
    /// A callback of the poll phase or a pending one, with how many rounds of those have begun since poll.
    Io(u8),
    /// That of a socket, with the deadline of what it reads.
    Read {
        socket: P::Handle,
        since: Option<Reading>,
        within: u32,
    },
    Exit,
    Other,
}

/// `node-uncaught`: when a drain is made up for, unless the same batch has another callback.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum OwedDrain {
    /// Before the loop leaves the timers phase.
    AfterThePass,
    /// After the next immediate, for which the check phase starts over.
    AfterAnImmediate,
    /// Before or after the next callback. Which it is differs between versions and phases.
    AnyTime,
}

/// What a timer is set from.
#[derive(Clone, Debug)]
pub struct Timeout<P: Program> {
    pub handle: P::Handle,
    pub callback: P::Callback,
    pub delay: u32,
    pub repeats: bool,
    pub is_referenced: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Timer<P: Program> {
    pub serial: Serial,
    pub timeout: Timeout<P>,
    pub start: Reading,
    pub usual: u64,
}

impl<P: Program> Timeout<P> {
    /// `None` if it is a [`Range`].
    pub fn exact_delay(&self) -> Option<u32> {
        Some(self.delay).filter(|&delay| delay < super::stamps::OWN)
    }
}

impl<P: Program> Timer<P> {
    pub fn deadline(&self) -> Due {
        Due { since: self.start, delay: self.timeout.delay }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Immediate<P: Program> {
    pub handle: P::Handle,
    pub callback: P::Callback,
    pub is_referenced: bool,
    /// When it was queued, if lateness has a bound.
    pub since: Option<Reading>,
}

/// An I/O callback, a message or a close callback.
#[derive(Clone, Debug)]
pub(super) struct Job<P: Program> {
    pub serial: Serial,
    pub steps: P::Task,
    /// It is a message from another thread.
    pub is_remote: bool,
    /// When it was queued or started, if its lateness has a bound.
    pub since: Option<Reading>,
    /// How many milliseconds after that it is ready at the latest.
    pub within: u32,
    pub usual: u64,
    /// I/O in no lane may end in any order.
    pub lane: Option<Lane<P::Handle>>,
    /// It is too young for a poll phase that woke before this serial was given out.
    pub birth: Serial,
}

/// I/O that keeps its order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Lane<Handle> {
    /// `node-socket`.
    Socket(Handle),
    /// `node-pending`.
    BeforePoll,
    /// With its round, counted from 1.
    AfterPoll(u8),
}

impl<P: Program> Job<P> {
    pub fn socket(&self) -> Option<&P::Handle> {
        if let Some(Lane::Socket(socket)) = &self.lane { Some(socket) } else { None }
    }

    pub fn is_pending(&self) -> bool {
        matches!(self.lane, Some(Lane::BeforePoll | Lane::AfterPoll(_)))
    }
}

/// What the running turn has done with the clock.
#[derive(Clone, Debug, Default)]
pub(super) struct Stopwatch {
    /// The reading that is certain to be the present time, if there is one.
    pub present: Option<Reading>,
    pub timer_calls: TimerCalls,
    pub was_busy: bool,
    pub elapsed: u64,
    /// The start of the last timer that the drain of a timer's turn has set.
    pub read_in_drain: Option<Reading>,
    /// It lasts only from one step to the next.
    pub next_range: Option<Range>,
}

/// How many timers have read their start since the turn began.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum TimerCalls {
    #[default]
    None,
    One,
    Several,
}

/// What names and ranks the things of one run. Only the order of the names can matter.
#[derive(Clone, Debug, Default)]
pub(super) struct History {
    pub timers: Serial,
    pub jobs: Serial,
    pub readings: u64,
    /// What the clock would say on an unremarkable day.
    pub usual_now: u64,
}

impl<P: Program> NodeLoop<P> {
    /// A process that has yet to load its entry.
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            control: Control::BetweenTurns,
            running: None,
            owed_drain: None,
            main: None,
            ticks: Default::default(),
            microtasks: Default::default(),
            rejected: Default::default(),
            handled_late: Default::default(),
            timers: Default::default(),
            immediates: Default::default(),
            immediate_batch: Default::default(),
            io: Default::default(),
            messages: Default::default(),
            closing: Default::default(),
            closing_batch: Default::default(),
            listening: Default::default(),
            senders: Default::default(),
            positions: vec![Position::first(settings.tracks_elapsed)],
            last_positions: Vec::new(),
            stopwatch: Stopwatch::default(),
            is_too_wide: false,
            history: History::default(),
        }
    }

    /// `node-alive`: `uv__loop_alive`.
    pub fn is_alive(&self) -> bool {
        self.timers.has_referenced() && !self.is_mutant(Mutant::TimersDoNotHold)
            || self.has_immediate(|immediate| immediate.is_referenced)
            || self.io.any(|io| io.socket().is_none())
            || !(self.closing.is_empty() && self.listening.is_empty())
    }

    pub fn is_between_turns(&self) -> bool {
        matches!(self.control, Control::BetweenTurns | Control::Exited)
    }

    /// Whether the turn's own callback is running, and not its drain.
    pub fn is_in_callback(&self) -> bool {
        self.control == Control::InCallback
    }

    pub fn has_microtasks(&self) -> bool {
        !self.microtasks.is_empty()
    }

    /// Whether the running drain has nothing left to do.
    pub fn is_at_end_of_drain(&self) -> bool {
        self.is_in_drain() && self.ticks.is_empty() && self.microtasks.is_empty() && !self.has_rejections()
    }

    pub fn is_in_drain(&self) -> bool {
        !self.is_between_turns() && !matches!(self.control, Control::InCallback | Control::Interrupted)
    }

    /// Whether a callback, a tick, a microtask or a listener for rejections is running.
    pub fn program_has_control(&self) -> bool {
        matches!(self.control, Control::InCallback | Control::InTick | Control::InMicrotask | Control::InReport)
    }

    pub fn has_exited(&self) -> bool {
        self.control == Control::Exited
    }

    /// Whether so many timers race that the machine has given up. It then offers no turn, though there are some.
    pub fn is_too_wide(&self) -> bool {
        self.is_too_wide
    }

    /// The earliest time that fits the run so far, in milliseconds from its start. It never goes back. `None` unless
    /// [`Settings::tracks_elapsed`] is on.
    pub fn elapsed(&self) -> Option<u64> {
        self.settings.tracks_elapsed.then_some(self.stopwatch.elapsed)
    }

    /// The last serial that a timer got, and the last that I/O or a message got.
    pub fn last_serials(&self) -> (Serial, Serial) {
        (self.history.timers, self.history.jobs)
    }

    /// The serial of the message that this port is to get next.
    pub fn oldest_message(&self, port: &P::Handle) -> Option<Serial> {
        self.messages.iter().find(|(own, _)| own == port).map(|(_, message)| message.serial)
    }

    /// The serials of what is on its way to this socket, oldest first.
    pub fn arrivals(&self, socket: &P::Handle) -> impl Iterator<Item = Serial> {
        self.io.iter().filter(move |io| io.socket() == Some(socket)).map(|io| io.serial)
    }

    pub(super) fn first_in(&self, lane: &Lane<P::Handle>) -> Option<Turn> {
        self.io.ask(|io| io.lane.as_ref() == Some(lane), |io| Turn::Io(io.serial))
    }

    pub(super) fn first_after_poll(&self) -> Option<Turn> {
        self.io.ask(|io| matches!(io.lane, Some(Lane::AfterPoll(_))), |io| Turn::Io(io.serial))
    }

    pub(super) fn has_immediate(&self, matches: impl Fn(&Immediate<P>) -> bool) -> bool {
        self.immediate_batch.any(&matches) || self.immediates.any(&matches)
    }

    pub(super) fn all_immediates(&self) -> impl Iterator<Item = &Immediate<P>> {
        self.immediate_batch.iter().chain(self.immediates.iter())
    }

    /// The interval whose callback is running.
    pub(super) fn interval(&self) -> Option<&Timer<P>> {
        if let Some(Running::Timer(interval)) = &self.running { interval.as_ref() } else { None }
    }

    /// The head of this delay's list.
    pub(super) fn head(&self, delay: u32) -> Option<&Timer<P>> {
        if self.is_mutant(Mutant::NewestTimerFirst) {
            return self.timers.few.find(End::Newest, |timer| timer.timeout.delay == delay);
        }
        self.timers.head(delay)
    }

    pub(super) fn is_mutant(&self, mutant: Mutant) -> bool {
        self.settings.mutant == Some(mutant)
    }
}
