//! The manual's entries for tabs.

use loopcheck_event_loop::case;
use loopcheck_event_loop::manual::{Entry, Mark};

use crate::stores::manual::{LOCK_STORAGE, STORAGE_EVENT, STORAGE_STALE};

pub const TABS: &[&Entry] = &[&TAB_START, &STORAGE_STALE, &STORAGE_EVENT, &LOCK_STORAGE];

pub const TAB_START: Entry = Entry {
    id: "tab-start",
    title: "Tabs start in any order",
    mark: Mark::Choice,
    guard: "`@tabs` says that the page is open several times.",
    effect: "Each tab has a loop of its own, and starts at any time. One that starts late misses what was broadcast \
        before.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#event-loops",
    case: case!("tab-start.js"),
};
