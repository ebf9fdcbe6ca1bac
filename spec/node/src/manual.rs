//! The manual's entries for Node: the machine's, and the host's own.

use loopcheck_event_loop::case;
use loopcheck_event_loop::manual::{Entry, Mark};
pub use loopcheck_event_loop::node::manual::*;

/// In the order in which they are taught.
pub const NODE: &[&Entry] = &[
    &NODE_PHASES,
    &NODE_DRAIN,
    &NODE_START,
    &NODE_NO_LISTENER_CHECKPOINT,
    &NODE_TIMER_CONVERT,
    &NODE_TIMER_LISTS,
    &NODE_TIMER_PASS,
    &NODE_CLOCK,
    &NODE_DATE,
    &NODE_TIMER_WAKE,
    &NODE_INTERVAL,
    &NODE_IMMEDIATE,
    &NODE_TIMEOUT_VS_IMMEDIATE,
    &NODE_PROMISES_API,
    &NODE_IO,
    &NODE_SOCKET,
    &NODE_PENDING,
    &NODE_PORT,
    &NODE_ESM_PHASE,
    &NODE_LIBRARY,
    &NODE_ALIVE,
    &NODE_EXIT,
    &NODE_UNCAUGHT,
    &NODE_REJECTION,
    &STARVE_NEXTTICK,
];

pub const NODE_TIMER_CONVERT: Entry = Entry {
    id: "node-timer-convert",
    title: "The shortest delay is 1 ms",
    mark: Mark::Guaranteed,
    guard: "The delay is not a whole number from 1 to 2³¹ − 1.",
    effect: "Outside that range it becomes 1, and inside it loses its fraction. There is no nesting level and no \
        clamp.",
    link: "https://nodejs.org/api/timers.html#settimeoutcallback-delay-args",
    case: case!("node-timer-convert.js"),
};

pub const NODE_NO_LISTENER_CHECKPOINT: Entry = Entry {
    id: "node-no-listener-checkpoint",
    title: "Nothing is drained between listeners",
    mark: Mark::Guaranteed,
    guard: "An event has several listeners.",
    effect: "They are called one after another from one callback, even if Node itself fires the event. This holds for \
        an `EventEmitter` and for an `EventTarget`.",
    link: "https://nodejs.org/api/events.html#asynchronous-vs-synchronous",
    case: case!("node-no-listener-checkpoint.js"),
};

pub const NODE_PROMISES_API: Entry = Entry {
    id: "node-promises-api",
    title: "`timers/promises` sets ordinary timers",
    mark: Mark::Guaranteed,
    guard: "A function of `timers/promises` is called.",
    effect: "It sets a timer or an immediate whose callback resolves the promise, so the phases are those of the \
        callback forms. With a `signal`, the result takes five more microtasks. `scheduler.wait` is the timer, and \
        `scheduler.yield` the immediate.",
    link: "https://nodejs.org/api/timers.html#timers-promises-api",
    case: case!("node-promises-api.mjs"),
};

pub const STARVE_NEXTTICK: Entry = Entry {
    id: "starve-nexttick",
    title: "Endless ticks starve the loop",
    mark: Mark::Guaranteed,
    guard: "Each tick or microtask leaves another.",
    effect: "The drain never ends, so no phase comes again. Endless ticks also hold back the promise jobs, and \
        endless promise jobs the ticks.",
    link: "https://nodejs.org/en/learn/asynchronous-work/event-loop-timers-and-nexttick#processnexttick",
    case: case!("starve-nexttick.js"),
};

pub const NODE_LIBRARY: Entry = Entry {
    id: "node-library",
    title: "Node's modules differ between its versions",
    mark: Mark::Choice,
    guard: "A program uses a part of streams, buffers, `fs` or `node:test` that Node 20 and Node 26 both have, and \
        that they treat differently.",
    effect: "A run follows one version throughout, and each version is searched. For one, a stream of bytes buffers \
        16 KiB in Node 20 and 64 KiB in Node 26.",
    link: "https://nodejs.org/api/stream.html#streamgetdefaulthighwatermarkobjectmode",
    case: case!("node-library.js"),
};
