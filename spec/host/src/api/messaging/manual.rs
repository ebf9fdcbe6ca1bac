//! The manual's entries for messages and other loops.

use loopcheck_event_loop::case;
pub(super) use loopcheck_event_loop::manual::PORT_SHIPPED;
use loopcheck_event_loop::manual::{Entry, Mark};

pub const MESSAGES: &[&Entry] =
    &[&WINDOW_MESSAGE, &PORT_UNSHIPPED, &PORT_ENABLE, &PORT_CLOSE, &PORT_SHIPPED, &BROADCAST];
pub const WORKERS: &[&Entry] = &[&WORKER_LOOP, &LOOPS_INTERLEAVE, &WORKER_START, &WORKER_END, &WORKER_ERROR];

pub const WINDOW_MESSAGE: Entry = Entry {
    id: "window-message",
    title: "Posting copies and queues at once",
    mark: Mark::Guaranteed,
    guard: "`postMessage` is called on the window.",
    effect: "The data is cloned and the task is queued before the call returns. There is no wait in parallel, and so \
        no clamp.",
    link: "https://html.spec.whatwg.org/multipage/web-messaging.html#window-post-message-steps",
    case: case!("window-message.js"),
};

pub const PORT_UNSHIPPED: Entry = Entry {
    id: "port-unshipped",
    title: "Local ports share one queue",
    mark: Mark::Guaranteed,
    guard: "A message is posted to a started port that was never transferred.",
    effect: "It lines up with the messages of all other such ports, in the order of posting. Not every engine keeps \
        this order across channels.",
    link: "https://html.spec.whatwg.org/multipage/web-messaging.html#unshipped-port-message-queue",
    case: case!("port-unshipped.js"),
};

pub const PORT_ENABLE: Entry = Entry {
    id: "port-enable",
    title: "A port is silent until it is started",
    mark: Mark::Guaranteed,
    guard: "`start()` is called on a port, or its `onmessage` is set.",
    effect: "The messages that it has kept become tasks. A listener added with `addEventListener` is not enough.",
    link: "https://html.spec.whatwg.org/multipage/web-messaging.html#port-message-queue",
    case: case!("port-enable.js"),
};

pub const PORT_CLOSE: Entry = Entry {
    id: "port-close",
    title: "Closing stops later messages",
    mark: Mark::Guaranteed,
    guard: "Either end of a channel is closed.",
    effect: "Posting does nothing from then on, in either direction. What was posted earlier is still delivered, by \
        the text; engines differ.",
    link: "https://html.spec.whatwg.org/multipage/web-messaging.html#dom-messageport-close",
    case: case!("port-close.js"),
};

pub const BROADCAST: Entry = Entry {
    id: "broadcast",
    title: "A broadcast is a task for each listener",
    mark: Mark::Guaranteed,
    guard: "A message is posted to a `BroadcastChannel`.",
    effect: "One task is queued for each other channel object of that name, oldest first, in this loop and in every \
        worker. The sender gets none, and nor does a channel that is closed before its task runs.",
    link: "https://html.spec.whatwg.org/multipage/web-messaging.html#dom-broadcastchannel-postmessage",
    case: case!("broadcast.js"),
};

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

pub const LOOPS_INTERLEAVE: Entry = Entry {
    id: "loops-interleave",
    title: "Loops run at the same time",
    mark: Mark::Choice,
    guard: "A task prints or posts more than once, while another loop runs.",
    effect: "Other loops may act between any two of those, so lines interleave one by one and not only task by task. \
        Only messages, and the time, order one loop against another.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#event-loops",
    case: case!("loops-interleave.js"),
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
