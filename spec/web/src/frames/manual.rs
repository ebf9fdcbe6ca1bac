//! The manual's entries for frames.

use loopcheck_event_loop::case;
use loopcheck_event_loop::manual::{Entry, Mark};

pub const IFRAMES: &[&Entry] = &[&IFRAME_NAVIGATE, &IFRAME_LOAD, &IFRAME_MESSAGE];

pub const IFRAME_NAVIGATE: Entry = Entry {
    id: "iframe-navigate",
    title: "A frame's page comes when it likes",
    mark: Mark::Choice,
    guard: "An `iframe` in the document gets a `src` or a `srcdoc`, or one that has it is inserted.",
    effect: "After any delay the new page replaces the old, and is parsed in later tasks. Until then, what is posted to \
        `contentWindow` goes to the old page. Removing the element ends its page, with all its timers.",
    link: "https://html.spec.whatwg.org/multipage/iframe-embed-object.html#process-the-iframe-attributes",
    case: case!("iframe-navigate.html"),
};

pub const IFRAME_LOAD: Entry = Entry {
    id: "iframe-load",
    title: "A frame loads before its parent",
    mark: Mark::Guaranteed,
    guard: "The page of an `iframe` has fired its own `load` event.",
    effect: "A task fires `load` at the element, and the parent's `load` waits for that. An `iframe` without a page gets \
        the event while it is being inserted.",
    link: "https://html.spec.whatwg.org/multipage/document-lifecycle.html#completely-finish-loading",
    case: case!("iframe-load.html"),
};

pub const IFRAME_MESSAGE: Entry = Entry {
    id: "iframe-message",
    title: "Windows of one origin share a loop",
    mark: Mark::Guaranteed,
    guard: "`postMessage` is called on another window.",
    effect: "A task is queued there, unless that has another origin than the call names. Windows of one origin in one \
        tab take turns, and their messages are one queue. A frame of another origin has a loop of its own.",
    link: "https://html.spec.whatwg.org/multipage/web-messaging.html#window-post-message-steps",
    case: case!("iframe-message.html"),
};
