//! The manual's entries for IndexedDB.

use loopcheck_event_loop::case;
use loopcheck_event_loop::manual::{Entry, Mark};

pub const DATABASES: &[&Entry] = &[&IDB_OPEN, &IDB_REQUEST, &IDB_LIFETIME, &IDB_ORDER, &IDB_ABORT, &IDB_UPGRADE];

pub const IDB_OPEN: Entry = Entry {
    id: "idb-open",
    title: "Requests to open a database wait in line",
    mark: Mark::Guaranteed,
    guard: "`indexedDB.open` or `deleteDatabase` is called.",
    effect: "Each is answered by a task, after any delay, once the earlier ones for that name are done. The line is one \
        for all tabs and workers. Those for other names, and `databases()`, may overtake it.",
    link: "https://w3c.github.io/IndexedDB/#connection-queues",
    case: case!("idb-open.js"),
};

pub const IDB_REQUEST: Entry = Entry {
    id: "idb-request",
    title: "A transaction answers its requests in order",
    mark: Mark::Guaranteed,
    guard: "A request is made of a store, an index or a cursor.",
    effect: "Its value is copied at once. Each result is a task of its own, after any delay, so other tasks can come \
        between two. An `error` event goes on to the transaction and the connection.",
    link: "https://w3c.github.io/IndexedDB/#async-execute-request",
    case: case!("idb-request.js"),
};

pub const IDB_LIFETIME: Entry = Entry {
    id: "idb-lifetime",
    title: "A transaction commits when it is left alone",
    mark: Mark::Guaranteed,
    guard: "The checkpoint after the code that made a transaction ends, or an event of one of its requests is over.",
    effect: "It takes no more requests until its next result, and commits if none is due. So it survives an `await` of \
        its own requests or of a settled promise, and of nothing else. `complete` is a later task.",
    link: "https://w3c.github.io/IndexedDB/#transaction-lifecycle",
    case: case!("idb-lifetime.js"),
};

pub const IDB_ORDER: Entry = Entry {
    id: "idb-order",
    title: "Only a writer orders transactions",
    mark: Mark::Choice,
    guard: "Several transactions are live, in any tabs and workers.",
    effect: "If two share a store and one may write, the later one waits until the earlier has finished. The events of \
        any others come in any order. Another tab may go on before this one has had its `complete` event. Unless \
        `--strict` is given, a finished reader's `complete` is overtaken by the transactions of at most two later turns.",
    link: "https://w3c.github.io/IndexedDB/#transaction-scheduling",
    case: case!("idb-order.js"),
};

pub const IDB_ABORT: Entry = Entry {
    id: "idb-abort",
    title: "An abort undoes the whole transaction",
    mark: Mark::Guaranteed,
    guard: "`abort()` is called, a listener of a request throws, or nobody cancels an `error` event. After `commit()`, \
        a failed request is enough.",
    effect: "All its changes are dropped, also those whose `success` has fired. Each request that is left fails in a \
        task of its own, and `abort` follows. Those of a terminated worker or a removed frame are dropped \
        without any event.",
    link: "https://w3c.github.io/IndexedDB/#abort-transaction",
    case: case!("idb-abort.js"),
};

pub const IDB_UPGRADE: Entry = Entry {
    id: "idb-upgrade",
    title: "An upgrade waits until all connections are closed",
    mark: Mark::Guaranteed,
    guard: "A request for a higher version, or to delete a database, has come to the front of its line.",
    effect: "Each open connection gets `versionchange`. If one is still not closed, the request gets `blocked`, unless \
        all have closed before that is noticed. It waits for as long as it takes, and so do the requests behind it.",
    link: "https://w3c.github.io/IndexedDB/#opening",
    case: case!("idb-upgrade.js"),
};
