//! The manual's entries for workers.

use loopcheck_event_loop::case;
use loopcheck_event_loop::manual::{Entry, Mark};
use loopcheck_host::manual::LOOPS_INTERLEAVE;

pub const WORKERS: &[&Entry] = &[&WORKER_LOOP, &LOOPS_INTERLEAVE, &WORKER_START, &WORKER_END, &WORKER_ERROR];

pub const WORKER_LOOP: Entry = Entry {
    id: "worker-loop",
    title: "A worker has a loop of its own",
    mark: Mark::Guaranteed,
    guard: "A worker takes a turn.",
    effect: "It obeys the same rules with its own queues, timers and microtasks, and has no idle periods. A turn of \
        it that never ends does not hold up the page.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#worker-event-loop",
    case: case!("worker-loop.js"),
};

pub const WORKER_START: Entry = Entry {
    id: "worker-start",
    title: "A worker starts when it likes",
    mark: Mark::Choice,
    guard: "`new Worker` has been called.",
    effect: "Its script runs after any delay. Messages to it are kept until that script and its microtasks are done, \
        and no longer: a handler that is set after a top-level `await` may miss them.",
    link: "https://html.spec.whatwg.org/multipage/workers.html#run-a-worker",
    case: case!("worker-start.js"),
};

pub const WORKER_END: Entry = Entry {
    id: "worker-end",
    title: "Closing is orderly, terminating is not",
    mark: Mark::Guaranteed,
    guard: "A worker calls `close()`, or its parent calls `terminate()`.",
    effect: "After `close()` the running task and its microtasks finish, and can still post. `terminate()` stops the \
        worker at any point, even inside a script, and the parent gets no further message.",
    link: "https://html.spec.whatwg.org/multipage/workers.html#terminate-a-worker",
    case: case!("worker-end.js"),
};

pub const WORKER_ERROR: Entry = Entry {
    id: "worker-error",
    title: "A worker's error goes to its parent",
    mark: Mark::Guaranteed,
    guard: "A worker does not cancel the `error` event of an uncaught exception.",
    effect: "A task in the parent fires `error` at the `Worker`, and unless that is cancelled reports it there. It \
        may overtake the worker's messages.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#report-an-exception",
    case: case!("worker-error.js"),
};
