//! The manual's entries for requests.

use loopcheck_event_loop::case;
use loopcheck_event_loop::manual::{Entry, FETCH_ABORT, Mark, NET_ANY_ORDER, PARALLEL_ENQUEUE, PAUSE};

pub const NETWORK: &[&Entry] = &[
    &PARALLEL_ENQUEUE,
    &NET_ANY_ORDER,
    &FETCH_RESPONSE,
    &FETCH_BODY,
    &FETCH_ABORT,
    &XHR_EVENTS,
    &XHR_FAIL,
    &PAUSE,
    &NET_SERVER,
    &NET_STREAM,
    &WEBSOCKET,
    &EVENTSOURCE,
    &NET_CONNECTIONS,
];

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
    guard: "`text()`, `json()` or the like is called on a request or a response that has a body.",
    effect: "The result comes in a task of its own, however short the body, and other tasks can run in the gap. An \
        engine may be quicker than the text here. A second read is rejected at once.",
    link: "https://fetch.spec.whatwg.org/#concept-body-consume-body",
    case: case!("fetch-body.js"),
};

pub const XHR_EVENTS: Entry = Entry {
    id: "xhr-events",
    title: "An XMLHttpRequest reports each stage",
    mark: Mark::Guaranteed,
    guard: "An `XMLHttpRequest` is opened and sent.",
    effect: "State 1 and `loadstart` fire inside those calls. The headers bring state 2 in one task, and each chunk \
        brings state 3 and `progress` in another. A last task fires `progress`, state 4, `load` and `loadend`, with \
        microtasks between them. The machine tries up to three chunks.",
    link: "https://xhr.spec.whatwg.org/#the-send()-method",
    case: case!("xhr-events.js"),
};

pub const XHR_FAIL: Entry = Entry {
    id: "xhr-fail",
    title: "A failed XMLHttpRequest reaches state 4 too",
    mark: Mark::Guaranteed,
    guard: "A request that was sent fails, times out or is aborted.",
    effect: "It fires state 4 with status 0, then `error`, `timeout` or `abort`, then `loadend`. For `abort()` all \
        three come before the call returns.",
    link: "https://xhr.spec.whatwg.org/#request-error-steps",
    case: case!("xhr-fail.js"),
};

pub const NET_SERVER: Entry = Entry {
    id: "net-server",
    title: "A server hears requests in any order",
    mark: Mark::Assumption,
    guard: "The program has a `@server`, and no `@respond` names the request's path.",
    effect: "The request reaches the server's own loop after any delay, even if it is aborted meanwhile. Its body \
        may come later still. The answer takes any time to come back, and a handler that throws gives a network \
        error. A handler that never answers leaves its caller waiting.",
    link: "https://fetch.spec.whatwg.org/#http-network-fetch",
    case: case!("net-server.js"),
};

pub const NET_STREAM: Entry = Entry {
    id: "net-stream",
    title: "A streamed body keeps its bytes, not its chunks",
    mark: Mark::Choice,
    guard: "A `@server` answers with a stream, or a request has one for its body.",
    effect: "The headers leave at once, and each chunk as it is read. The bytes arrive in order after any delay. A read \
        may get one chunk, all that have come, or a part. If the reader cancels, the sender's stream is cancelled \
        some time later.",
    link: "https://fetch.spec.whatwg.org/#http-network-fetch",
    case: case!("net-stream.js"),
};

pub const WEBSOCKET: Entry = Entry {
    id: "websocket",
    title: "A socket keeps its own order, and no other",
    mark: Mark::Guaranteed,
    guard: "A `WebSocket` is made, and the `@server` has a `websocket` handler.",
    effect: "`open`, each `message` and `close` take a task each, in that order and after any delay. No message fires \
        after `close()`. A failure fires `error` and then `close` in one task. Nothing orders two sockets, or a \
        socket and a request.",
    link: "https://websockets.spec.whatwg.org/#feedback-from-the-protocol",
    case: case!("websocket.js"),
};

pub const EVENTSOURCE: Entry = Entry {
    id: "eventsource",
    title: "An event stream reconnects by itself",
    mark: Mark::Guaranteed,
    guard: "An `EventSource` gets status 200 and `text/event-stream`.",
    effect: "`open` and each event take a task each, in order, and none fires after `close()`. When the stream ends or \
        the network fails, `error` fires. After the `retry` time, 3 s at first, it asks again with `Last-Event-ID`. Any \
        other response closes it for good.",
    link: "https://html.spec.whatwg.org/multipage/server-sent-events.html#sse-processing-model",
    case: case!("eventsource.js"),
};

pub const NET_CONNECTIONS: Entry = Entry {
    id: "net-connections",
    title: "Requests wait for a connection",
    mark: Mark::Assumption,
    guard: "As many requests are in flight as `@connections` allows, and the program makes another.",
    effect: "It is not sent until one of them is answered, fails or is aborted. Then any one that waits may go. \
        Over HTTP/1.1, browsers allow six for each host.",
    link: "https://fetch.spec.whatwg.org/#connections",
    case: case!("net-connections.js"),
};
