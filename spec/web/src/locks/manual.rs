//! The manual's entries for locks.

use loopcheck_event_loop::case;
use loopcheck_event_loop::manual::{Entry, Mark};

pub const LOCK_GRANT: Entry = Entry {
    id: "lock-grant",
    title: "A lock is granted in a later task",
    mark: Mark::Guaranteed,
    guard: "`navigator.locks.request` asks for a name that is free, or the oldest request for a name can now have it.",
    effect: "After any delay, a task calls the callback. Such tasks keep their order. The lock is held until what the \
        callback returned has settled.",
    link: "https://w3c.github.io/web-locks/#algorithm-request-lock",
    case: case!("lock-grant.js"),
};
