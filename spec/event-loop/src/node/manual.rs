//! Node's rules in plain words, and which of them explains each step.

use super::position::Phase;
use super::rules::Rule;
use super::state::{NodeLoop, Running, TimerCalls};
use super::turns::Turn;
use crate::case;
use crate::manual::{Entry, Mark, TIME_BUSY, TIME_WORK};
use crate::program::{Program, Queue};

/// One table gives both a list and an exhaustive match, so a rule without an entry does not compile. The names have a
/// prefix, since the HTML machine has some of the same.
macro_rules! steps {
    ($($($rule:ident)|+ => $entry:ident,)+) => {
        /// The name of each variant of [`Rule`], with its entry.
        pub const NODE_STEPS: &[(&str, &Entry)] = &[$($((concat!("node::", stringify!($rule)), &$entry),)+)+];

        impl<P: Program> Rule<P> {
            /// Its row of [`NODE_STEPS`].
            pub fn documented(&self) -> (&'static str, &'static Entry) {
                match self {
                    $($(Self::$rule { .. } => (concat!("node::", stringify!($rule)), &$entry),)+)+
                    // None is Node's own: one comes before any run, and the others are assumptions on all hosts.
                    Self::Load { .. } => ("node::Start", &NODE_START),
                    Self::Busy(_) => ("Busy", &TIME_BUSY),
                    Self::Linger(_) => ("Linger", &TIME_WORK),
                }
            }
        }
    };
}

steps! {
    Start | EndTurn | QueueClose => NODE_PHASES,
    Return | NextTick | RunTick | QueueMicrotask | RunMicrotask => NODE_DRAIN,
    Reject | Handle | ReportRejections => NODE_REJECTION,
    SetTimer | ClearTimer => NODE_TIMER_LISTS,
    RefreshTimer => NODE_INTERVAL,
    SetImmediate | ClearImmediate => NODE_IMMEDIATE,
    StartIo | Cancel => NODE_IO,
    Send | LeaveRest | ReadOn => NODE_SOCKET,
    QueuePending => NODE_PENDING,
    PostMessage | Listen => NODE_PORT,
    Reference => NODE_ALIVE,
    Throw => NODE_UNCAUGHT,
    Exit => NODE_EXIT,
}

impl<P: Program> NodeLoop<P> {
    /// The entries that explain taking `rule` now: its own, and then each that makes a difference in this state.
    pub fn grounds(&self, rule: &Rule<P>) -> Vec<&'static Entry> {
        let mut grounds = vec![rule.documented().1];
        let mut cite = |applies: bool, entry| grounds.extend(applies.then_some(entry));
        match *rule {
            Rule::Start(turn) => {
                let turns = self.turns();
                let is_timer = |turn: &Turn| matches!(turn, Turn::Timer(_));
                let is_in_race = turn == Turn::Immediate || is_timer(&turn);
                let is_asleep = self.positions.iter().any(|at| at.is_asleep && at.phase == Phase::BeforeCheck);
                cite(is_timer(&turn), &NODE_TIMER_PASS);
                cite(turn == Turn::Immediate, &NODE_IMMEDIATE);
                cite(
                    is_in_race && turns.contains(&Turn::Immediate) && turns.iter().any(is_timer),
                    &NODE_TIMEOUT_VS_IMMEDIATE,
                );
                cite(turn == Turn::Immediate && is_asleep && turns.iter().any(is_timer), &NODE_TIMER_WAKE);
                let io = self.io.iter().find(|io| turn == Turn::Io(io.serial));
                cite(io.is_some_and(|io| io.lane.is_none()), &NODE_IO);
                cite(io.is_some_and(|io| io.socket().is_some()), &NODE_SOCKET);
                cite(io.is_some_and(|io| io.is_pending()), &NODE_PENDING);
                cite(matches!(turn, Turn::Message(_)), &NODE_PORT);
                cite(turn == Turn::Drain, &NODE_UNCAUGHT);
                cite(turn == Turn::BeforeExit && !(self.timers.is_empty() && self.immediates.is_empty()), &NODE_ALIVE);
                cite(matches!(turn, Turn::BeforeExit | Turn::Exit), &NODE_EXIT);
            }
            Rule::Return if self.is_in_callback() => {
                cite(matches!(self.running, Some(Running::Script | Running::Module)), &NODE_START);
                cite(self.interval().is_some(), &NODE_INTERVAL);
            }
            Rule::SetTimer(_) | Rule::RefreshTimer(_) => {
                cite(self.stopwatch.timer_calls != TimerCalls::None, &NODE_CLOCK)
            }
            _ => {}
        }
        grounds
    }
}

pub const NODE_PHASES: Entry = Entry {
    id: "node-phases",
    title: "The loop goes round its phases",
    mark: Mark::Guaranteed,
    guard: "The entry and its drain are over, and something keeps the loop alive.",
    effect: "There is one timers pass, and then at least one iteration of poll (I/O and messages), check \
        (immediates), close callbacks and timers. Poll waits for I/O or the next timer, unless a referenced \
        immediate is pending.",
    link: "https://docs.libuv.org/en/v1.x/design.html#the-i-o-loop",
    case: case!("node-phases.js"),
};

pub const NODE_DRAIN: Entry = Entry {
    id: "node-drain",
    title: "Ticks and microtasks follow every callback",
    mark: Mark::Guaranteed,
    guard: "A timer, an immediate, an I/O callback or a message returns.",
    effect: "All `nextTick` callbacks run, new ones included, and then all microtasks. That repeats until both queues \
        are empty. A tick that a microtask queues thus waits for the other microtasks.",
    link: "https://github.com/nodejs/node/blob/main/lib/internal/process/task_queues.js",
    case: case!("node-drain.js"),
};

pub const NODE_START: Entry = Entry {
    id: "node-start",
    title: "A module's microtasks come before its ticks",
    mark: Mark::Guaranteed,
    guard: "The entry has run.",
    effect: "After a CommonJS script the drain begins with the ticks, as always. An ES module runs inside a \
        microtask, so there it begins with the other microtasks. In Node 26.15 that is so only if it, or a module that \
        it imports, has a top-level `await`.",
    link: "https://nodejs.org/api/process.html#when-to-use-queuemicrotask-vs-processnexttick",
    case: case!("node-start.mjs"),
};

pub const NODE_ESM_PHASE: Entry = Entry {
    id: "node-esm-phase",
    title: "Versions load modules at different times",
    mark: Mark::Choice,
    guard: "The entry is an ES module, or `import()` names a new file.",
    effect: "Node 26 runs the entry before the first timers pass, and finishes an import within the drain. Node 20 \
        runs it in a poll phase, and an import takes iterations. Both are explored.",
    link: "https://nodejs.org/api/esm.html#import-expressions",
    case: case!("node-esm-phase.mjs"),
};

pub const NODE_TIMER_LISTS: Entry = Entry {
    id: "node-timer-lists",
    title: "Each delay has a list of its own",
    mark: Mark::Guaranteed,
    guard: "A timer is set.",
    effect: "It joins the back of the list for its delay, so equal delays keep their order. A list has an expiry, at \
        first that of its first timer. Clearing a timer leaves the expiry as it is, unless the timer is \
        referenced and the last, which deletes the list.",
    link: "https://github.com/nodejs/node/blob/main/lib/internal/timers.js",
    case: case!("node-timer-lists.js"),
};

pub const NODE_TIMER_PASS: Entry = Entry {
    id: "node-timer-pass",
    title: "A pass finishes one list before the next",
    mark: Mark::Guaranteed,
    guard: "The loop comes to its timers phase.",
    effect: "It reads the clock once, takes the list that expires first, and runs every timer in it that was due at \
        that reading. Only then does it look at another list. So timers do not run in the order in which they \
        fall due, and none runs in the pass that set it.",
    link: "https://github.com/nodejs/node/blob/main/lib/internal/timers.js",
    case: case!("node-timer-pass.js"),
};

pub const NODE_CLOCK: Entry = Entry {
    id: "node-clock",
    title: "The clock may tick between two timer calls",
    mark: Mark::Choice,
    guard: "One turn sets more than one timer.",
    effect: "Each reads its start afresh, in whole milliseconds. The clock may tick once in a turn, and once more \
        after a busy-wait; under `--strict` any time may pass between any two calls, and under `--jitter 0` none.",
    link: "https://github.com/nodejs/node/blob/main/lib/internal/timers.js",
    case: case!("node-clock.js"),
};

pub const NODE_DATE: Entry = Entry {
    id: "node-date",
    title: "A timer can be a millisecond early",
    mark: Mark::Choice,
    guard: "A program reads `Date` or a finer clock.",
    effect: "Timers count whole milliseconds on a clock of their own, which ticks at other moments. So a reading may be \
        up to 1 ms ahead of it: a timer of n ms can fire after n − 1, and may see only n − 1 ms of a busy-wait of n.",
    link: "https://docs.libuv.org/en/v1.x/loop.html#c.uv_now",
    case: case!("node-date.js"),
};

pub const NODE_TIMER_WAKE: Entry = Entry {
    id: "node-timer-wake",
    title: "A due timer may miss iterations",
    mark: Mark::Choice,
    guard: "A timer fell due while a pass was running.",
    effect: "The next wake-up is set at least 1 ms ahead. Until the clock ticks, iterations may go by without a pass.",
    link: "https://github.com/nodejs/node/blob/main/src/env.cc",
    case: case!("node-timer-wake.js"),
};

pub const NODE_INTERVAL: Entry = Entry {
    id: "node-interval",
    title: "An interval rejoins its list before the drain",
    mark: Mark::Guaranteed,
    guard: "An interval's callback returns, or `refresh` is called.",
    effect: "The interval goes to the back of its list, with the start that was read before the callback: behind an \
        equal timer that the callback set, and ahead of one that its microtasks set. `refresh` appends a timer \
        again with a new start.",
    link: "https://github.com/nodejs/node/blob/main/lib/internal/timers.js",
    case: case!("node-interval.js"),
};

pub const NODE_IMMEDIATE: Entry = Entry {
    id: "node-immediate",
    title: "Check runs the immediates that were there",
    mark: Mark::Guaranteed,
    guard: "The loop comes to its check phase.",
    effect: "It runs the immediates that are queued at that moment, oldest first. Those that they queue wait for the \
        next iteration. Clearing works until the call.",
    link: "https://nodejs.org/api/timers.html#setimmediatecallback-args",
    case: case!("node-immediate.js"),
};

pub const NODE_TIMEOUT_VS_IMMEDIATE: Entry = Entry {
    id: "node-timeout-vs-immediate",
    title: "A short timer races an immediate",
    mark: Mark::Choice,
    guard: "`setTimeout(f, 0)` and `setImmediate` are called together.",
    effect: "From the entry, an immediate or a close callback, the timer is first if the clock ticks before the next \
        pass. From a timer or an I/O callback, check comes before any pass that could run the timer.",
    link: "https://nodejs.org/en/learn/asynchronous-work/event-loop-timers-and-nexttick#setimmediate-vs-settimeout",
    case: case!("node-timeout-vs-immediate.js"),
};

pub const NODE_IO: Entry = Entry {
    id: "node-io",
    title: "I/O finishes in any later poll phase",
    mark: Mark::Choice,
    guard: "A file operation or a request has begun.",
    effect: "Its callback runs in the poll phase of any later iteration, in any order with other I/O. How many \
        iterations it takes differs between versions.",
    link: "https://docs.libuv.org/en/v1.x/design.html#the-i-o-loop",
    case: case!("node-io.js"),
};

pub const NODE_SOCKET: Entry = Entry {
    id: "node-socket",
    title: "A socket's data arrives in order, cut or joined",
    mark: Mark::Choice,
    guard: "Data, its end, a reset or a connection is on its way to a socket that is being read.",
    effect: "It arrives in the poll phase of any later iteration, and overtakes nothing on that socket. One callback \
        may get several writes, or a part of one. A socket has one turn in each poll phase. It keeps the loop alive \
        while it is read, unless it is unreferenced.",
    link: "https://docs.libuv.org/en/v1.x/stream.html#c.uv_read_start",
    case: case!("node-socket.js"),
};

pub const NODE_PENDING: Entry = Entry {
    id: "node-pending",
    title: "Pending callbacks come just before poll, and just after it",
    mark: Mark::Guaranteed,
    guard: "I/O has ended at once, as the shutdown of a socket does.",
    effect: "Its callback runs at the next of those two places, and so before any immediate that is not running yet. \
        After poll there are at most eight rounds of them, and the rest wait for the next iteration.",
    link: "https://docs.libuv.org/en/v1.x/design.html#the-i-o-loop",
    case: case!("node-pending.js"),
};

pub const NODE_PORT: Entry = Entry {
    id: "node-port",
    title: "Messages arrive in poll",
    mark: Mark::Choice,
    guard: "A message is posted to a port that has a listener.",
    effect: "It arrives in the next poll phase, or in this one if it was posted during poll. Each port keeps its \
        order, but two ports keep none between them. A port with a `message` listener keeps the loop alive until \
        it is closed or unreferenced.",
    link: "https://nodejs.org/api/worker_threads.html#class-messageport",
    case: case!("node-port.js"),
};

pub const NODE_ALIVE: Entry = Entry {
    id: "node-alive",
    title: "Only referenced work keeps the loop alive",
    mark: Mark::Guaranteed,
    guard: "An iteration's timers phase is over.",
    effect: "The loop goes on if there is a referenced timer or immediate, I/O, or a listening port. A pending \
        promise does not count, nor does `AbortSignal.timeout`. What is unreferenced runs only if its phase \
        comes anyway.",
    link: "https://docs.libuv.org/en/v1.x/design.html#the-i-o-loop",
    case: case!("node-alive.js"),
};

pub const NODE_EXIT: Entry = Entry {
    id: "node-exit",
    title: "`beforeExit` can revive the loop, and `exit` cannot",
    mark: Mark::Guaranteed,
    guard: "Nothing keeps the loop alive, or `process.exit` is called.",
    effect: "`beforeExit` fires, and fires again later if its listeners find the loop more work. Then `exit` fires; \
        its microtasks run, but no tick, timer or immediate. `process.exit` fires `exit` alone and drops every \
        queue. An entry module that is still awaiting gives the status 13.",
    link: "https://nodejs.org/api/process.html#event-beforeexit",
    case: case!("node-exit.js"),
};

pub const NODE_UNCAUGHT: Entry = Entry {
    id: "node-uncaught",
    title: "An uncaught exception ends the process",
    mark: Mark::Guaranteed,
    guard: "A callback, a tick or a microtask throws.",
    effect: "`exit` fires, and all that waits is dropped. With an `uncaughtException` listener the loop goes on, but \
        the next timer or immediate of the same batch runs before the drain. A module's exception travels as a \
        rejection, and that of an `EventTarget` listener is thrown again from a tick.",
    link: "https://nodejs.org/api/process.html#event-uncaughtexception",
    case: case!("node-uncaught.js"),
};

pub const NODE_REJECTION: Entry = Entry {
    id: "node-rejection",
    title: "Rejections are judged when the drain ends",
    mark: Mark::Guaranteed,
    guard: "No tick and no microtask is left.",
    effect: "`rejectionHandled` fires for late handlers, and then `unhandledRejection` for each promise that still \
        has none. Without a listener that ends the process. There is no race: a handler from this drain is in \
        time, and one from the next callback is not.",
    link: "https://nodejs.org/api/process.html#event-unhandledrejection",
    case: case!("node-rejection.js"),
};
