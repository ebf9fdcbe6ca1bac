//! The manual's entries for Node's threads.

use loopcheck_event_loop::case;
use loopcheck_event_loop::manual::{Entry, Mark};

pub const THREADS: &[&Entry] = &[
    &NODE_THREAD_START,
    &NODE_THREAD_MESSAGE,
    &NODE_THREAD_OUTPUT,
    &NODE_THREAD_END,
    &NODE_THREAD_TERMINATE,
    &NODE_THREAD_TIME,
];

pub(super) const HOW_THREADS_ARE_TIMED: &str = "A worker thread starts after any delay within the latency, but may always \
    take 100 ms. Once it runs, no thread is held up by more than the jitter and 20 ms.";

pub const NODE_THREAD_START: Entry = Entry {
    id: "node-thread-start",
    title: "A thread's entry runs in a poll phase",
    mark: Mark::Choice,
    guard: "`new Worker` has been called.",
    effect: "After any delay the thread tells its parent that it is `online`, and runs its entry on a loop of its own. \
        That is in a poll phase, so its immediates precede its timers. Messages wait until `parentPort` has a listener.",
    link: "https://nodejs.org/api/worker_threads.html#event-online",
    case: case!("node-thread-start.js"),
};

pub const NODE_THREAD_MESSAGE: Entry = Entry {
    id: "node-thread-message",
    title: "Messages between threads keep only their own port's order",
    mark: Mark::Choice,
    guard: "A thread posts to a port or a `BroadcastChannel` in another.",
    effect: "The message arrives in any later poll phase there. A `Worker` drops those that arrive before its first \
        `message` listener.",
    link: "https://nodejs.org/api/worker_threads.html#portpostmessagevalue-transferlist",
    case: case!("node-thread-message.js"),
};

pub const NODE_THREAD_OUTPUT: Entry = Entry {
    id: "node-thread-output",
    title: "A thread prints through its parent",
    mark: Mark::Choice,
    guard: "A worker writes to the standard output or error.",
    effect: "The parent prints that in a later turn of its own. Each of the two streams keeps its order, but has none \
        with the other or with the worker's messages.",
    link: "https://nodejs.org/api/worker_threads.html#synchronous-blocking-of-stdio",
    case: case!("node-thread-output.js"),
};

pub const NODE_THREAD_END: Entry = Entry {
    id: "node-thread-end",
    title: "`exit` comes last, and may bring the rest with it",
    mark: Mark::Guaranteed,
    guard: "A worker runs out of work, calls `process.exit`, or has an error that it does not handle.",
    effect: "Its ports close and its own workers end. In one callback the parent fires the `message` events that still \
        wait, then `online` and `error` if those do, and then `exit`. No microtask runs in between.",
    link: "https://nodejs.org/api/worker_threads.html#event-exit",
    case: case!("node-thread-end.js"),
};

pub const NODE_THREAD_TERMINATE: Entry = Entry {
    id: "node-thread-terminate",
    title: "`terminate()` strikes anywhere",
    mark: Mark::Choice,
    guard: "The parent calls `terminate()`.",
    effect: "The worker stops at once, even inside a script. What it has posted still arrives, but of each stream only \
        the first write is sure to. Its exit code is 1, or 0 if it had hardly started, unless it had ended by itself.",
    link: "https://nodejs.org/api/worker_threads.html#workerterminate",
    case: case!("node-thread-terminate.js"),
};

pub const NODE_THREAD_TIME: Entry = Entry {
    id: "node-thread-time",
    title: "Threads keep one time, roughly",
    mark: Mark::Choice,
    guard: "Something waits in one thread, and a timer in another.",
    effect: "No timer is early, and whatever is ready in any thread runs within the jitter and 20 ms more. A thread \
        starts within the latency, or within 100 ms if that is less.",
    link: "https://nodejs.org/api/worker_threads.html#class-worker",
    case: case!("node-thread-time.js"),
};
