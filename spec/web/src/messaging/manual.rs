//! The manual's entries for messages and other loops.

use loopcheck_event_loop::case;
pub(super) use loopcheck_event_loop::manual::PORT_SHIPPED;
use loopcheck_event_loop::manual::{Entry, Mark};

pub const MESSAGES: &[&Entry] =
    &[&WINDOW_MESSAGE, &PORT_UNSHIPPED, &PORT_ENABLE, &PORT_CLOSE, &PORT_SHIPPED, &BROADCAST];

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
        worker, frame and tab. The sender gets none, and nor does a channel that is closed before its task runs.",
    link: "https://html.spec.whatwg.org/multipage/web-messaging.html#dom-broadcastchannel-postmessage",
    case: case!("broadcast.js"),
};
