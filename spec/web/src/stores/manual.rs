//! The manual's entries for storage that windows share.

use loopcheck_event_loop::case;
use loopcheck_event_loop::manual::{Entry, Mark};

pub const STORAGE_STALE: Entry = Entry {
    id: "storage-stale",
    title: "Storage has no lock",
    mark: Mark::Choice,
    guard: "A tab reads `localStorage` or a cookie, and another tab has just written it.",
    effect: "It gets the old value or the new one. So two tabs that each read and then write can lose an update, even \
        with no `await` in between. All tabs see the writes in one order, and each sees its own at once.",
    link: "https://html.spec.whatwg.org/multipage/webstorage.html#introduction-16",
    case: case!("storage-stale.js"),
};

pub const STORAGE_EVENT: Entry = Entry {
    id: "storage-event",
    title: "Other windows hear of a write",
    mark: Mark::Guaranteed,
    guard: "A window changes `localStorage` or `sessionStorage`.",
    effect: "A task fires `storage` at each other window that shares it, in the order of the writes. The storage may \
        hold a later value by then. Only a tab's own frames share its `sessionStorage`.",
    link: "https://html.spec.whatwg.org/multipage/webstorage.html#concept-storage-broadcast",
    case: case!("storage-event.js"),
};

pub const LOCK_STORAGE: Entry = Entry {
    id: "lock-storage",
    title: "A lock hands over what was written",
    mark: Mark::Assumption,
    guard: "A tab is granted a Web Lock.",
    effect: "Its callback sees all that other tabs had written to storage and cookies by then. No standard says so, and \
        `--strict` drops it. Chromium keeps it only for cookies.",
    link: "https://w3c.github.io/web-locks/#algorithm-process-request",
    case: case!("lock-storage.js"),
};
