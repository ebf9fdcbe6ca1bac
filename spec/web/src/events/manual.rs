//! The manual's entries for events and errors.

use loopcheck_event_loop::case;
use loopcheck_event_loop::manual::{Entry, Mark};

pub const EVENTS: &[&Entry] = &[&DISPATCH_ORDER, &DISPATCH_SNAPSHOT, &HANDLER_POSITION, &ABORT_SYNC, &ABORT_TIMEOUT];

pub const DISPATCH_ORDER: Entry = Entry {
    id: "dispatch-order",
    title: "Listeners are called at once, and in order",
    mark: Mark::Guaranteed,
    guard: "An event is dispatched at a target.",
    effect: "Its path to the window is fixed. Capturing listeners are called from the window down, and then the rest \
        from the target up, if it bubbles. Each target's go in the order of adding, until one stops the event. The \
        dispatch returns only after them.",
    link: "https://dom.spec.whatwg.org/#concept-event-dispatch",
    case: case!("dispatch-order.js"),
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

pub const HANDLER_POSITION: Entry = Entry {
    id: "handler-position",
    title: "An `on…` handler keeps its place",
    mark: Mark::Guaranteed,
    guard: "A handler such as `onclick` is assigned.",
    effect: "The first assignment puts it at the end of the listeners. Another function takes over that place, and \
        `null` gives it up.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#activate-an-event-handler",
    case: case!("handler-position.js"),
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

pub const ABORT_TIMEOUT: Entry = Entry {
    id: "abort-timeout",
    title: "A signal's timeout is a timer apart",
    mark: Mark::Guaranteed,
    guard: "The delay of an `AbortSignal.timeout` has passed.",
    effect: "A timer task aborts the signal with a `TimeoutError`. Such timeouts keep their order among themselves, \
        but not with `setTimeout`.",
    link: "https://dom.spec.whatwg.org/#dom-abortsignal-timeout",
    case: case!("abort-timeout.js"),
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

pub const REJECTION_HANDLED: Entry = Entry {
    id: "rejection-handled",
    title: "A report can be taken back",
    mark: Mark::Guaranteed,
    guard: "A promise gets its first handler after its `unhandledrejection` event is over.",
    effect: "A task is queued that fires `rejectionhandled`.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#the-hostpromiserejectiontracker-implementation",
    case: case!("rejection-handled.js"),
};
