//! The manual's entries for idle callbacks.

use loopcheck_event_loop::case;
use loopcheck_event_loop::manual::{Entry, Mark};

pub const IDLE_TIMEOUT: Entry = Entry {
    id: "idle-timeout",
    title: "A timeout does not wait for idleness",
    mark: Mark::Guaranteed,
    guard: "`requestIdleCallback` was given a `timeout` above 0, and that long has gone by.",
    effect: "If the callback has not run, a task runs it with `didTimeout` true, however busy the loop is and ahead \
        of older callbacks.",
    link: "https://w3c.github.io/requestidlecallback/#the-requestidlecallback-method",
    case: case!("idle-timeout.js"),
};
