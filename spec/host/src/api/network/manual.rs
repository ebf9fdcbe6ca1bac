//! The manual's entries for requests.

use loopcheck_event_loop::case;
use loopcheck_event_loop::manual::{Entry, FETCH_ABORT, Mark, NET_ANY_ORDER, PARALLEL_ENQUEUE};

pub const NETWORK: &[&Entry] = &[&PARALLEL_ENQUEUE, &NET_ANY_ORDER, &FETCH_RESPONSE, &FETCH_BODY, &FETCH_ABORT];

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
