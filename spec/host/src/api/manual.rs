//! The manual's entries for the APIs in this folder.

use loopcheck_event_loop::case;
use loopcheck_event_loop::manual::{Entry, Mark};

pub const TIMER_CONVERT: Entry = Entry {
    id: "timer-convert",
    title: "A delay is a 32-bit integer",
    mark: Mark::Guaranteed,
    guard: "The delay is not a whole number from 0 to 2³¹ − 1.",
    effect: "It is made a number, loses its fraction and wraps to 32 signed bits. What is then negative, or was not \
        finite, counts as 0. A huge delay may thus fire at once.",
    link: "https://webidl.spec.whatwg.org/#js-long",
    case: case!("timer-convert.js"),
};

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

pub const DISPATCH_ORDER: Entry = Entry {
    id: "dispatch-order",
    title: "Listeners are called at once, and in order",
    mark: Mark::Guaranteed,
    guard: "An event is dispatched at a target.",
    effect: "Its capturing listeners are called and then the rest, each group in the order of adding, until one stops \
        the event. The dispatch returns only after them.",
    link: "https://dom.spec.whatwg.org/#concept-event-dispatch",
    case: case!("dispatch-order.js"),
};

pub const ABORT_SYNC: Entry = Entry {
    id: "abort-sync",
    title: "Aborting happens at once",
    mark: Mark::Guaranteed,
    guard: "`abort()` is called for the first time.",
    effect: "Before it returns, the signal's `abort` listeners are called. Then whatever follows the signal is \
        aborted, oldest first: its requests, and signals made from it by `AbortSignal.any`.",
    link: "https://dom.spec.whatwg.org/#abortsignal-signal-abort",
    case: case!("abort-sync.js"),
};

pub const DISPATCH_SNAPSHOT: Entry = Entry {
    id: "dispatch-snapshot",
    title: "An event calls the listeners it finds",
    mark: Mark::Guaranteed,
    guard: "Listeners are added or removed during a dispatch.",
    effect: "Each group is called from a copy of the list. One added to the running group misses this event; one \
        removed is passed over.",
    link: "https://dom.spec.whatwg.org/#concept-event-listener-invoke",
    case: case!("dispatch-snapshot.js"),
};

pub const FETCH_RESPONSE: Entry = Entry {
    id: "fetch-response",
    title: "`fetch` settles on the headers",
    mark: Mark::Guaranteed,
    guard: "`fetch` is called with a valid request.",
    effect: "A networking task will settle its promise. Any status fulfils it, 500 too; only a network error or an \
        abort rejects it.",
    link: "https://fetch.spec.whatwg.org/#dom-global-fetch",
    case: case!("fetch-response.js"),
};

pub const FETCH_BODY: Entry = Entry {
    id: "fetch-body",
    title: "Reading a body takes another task",
    mark: Mark::Guaranteed,
    guard: "`text()` or `json()` is called on a response that has a body.",
    effect: "The result comes in a task of its own, however short the body, and other tasks can run in the gap. An \
        engine may be quicker than the text here. A second read is rejected at once.",
    link: "https://fetch.spec.whatwg.org/#concept-body-consume-body",
    case: case!("fetch-body.js"),
};

pub const ERROR_REPORT: Entry = Entry {
    id: "error-report",
    title: "An uncaught error does not stop the loop",
    mark: Mark::Guaranteed,
    guard: "An exception leaves a script or a callback.",
    effect: "The window gets an `error` event. Unless a listener cancels it the browser may log it, and the machine \
        prints a line. Later listeners, microtasks and tasks run as they would have.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#report-an-exception",
    case: case!("error-report.js"),
};

pub const ERROR_ORDER: Entry = Entry {
    id: "error-order",
    title: "Microtasks can come before the error",
    mark: Mark::Guaranteed,
    guard: "Code queues a microtask and then throws.",
    effect: "A callback that a task made is cleaned up first, so its microtasks run ahead of the report. A classic \
        script's error is reported ahead of its microtasks. Engines differ on callbacks.",
    link: "https://webidl.spec.whatwg.org/#invoke-a-callback-function",
    case: case!("error-order.js"),
};

pub const REJECTION_HANDLED: Entry = Entry {
    id: "rejection-handled",
    title: "A report can be taken back",
    mark: Mark::Guaranteed,
    guard: "A promise gets its first handler after its `unhandledrejection` event is over.",
    effect: "A task is queued that fires `rejectionhandled`.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#the-hostpromiserejectiontracker-implementation",
    case: case!("rejection-handled.js"),
};
