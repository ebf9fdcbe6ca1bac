//! The entries of the manual: the machine's, and the kernel's own.

use loopcheck_event_loop::case;
pub use loopcheck_event_loop::manual::*;

pub use crate::clock::manual::*;
pub use crate::halt::{ENDLESS_NOT_STARVING, STARVE_MICROTASK, STARVE_SYNC};
pub use crate::jobs::*;

pub const INTERVAL_LEVEL_GAP: Entry = Entry {
    id: "interval-level-gap",
    title: "Microtasks do not spare an interval the clamp",
    mark: Mark::Assumption,
    guard: "An interval under 4 ms has run six times, and its callback has queued a microtask.",
    effect: "Read to the letter, the checkpoint makes the loop forget the nesting level. No browser does, and the \
        machine clamps the interval like any other.",
    link: "https://html.spec.whatwg.org/multipage/timers-and-user-prompts.html#timer-initialisation-steps",
    case: case!("interval-level-gap.js"),
};

pub const ERROR_ORDER: Entry = Entry {
    id: "error-order",
    title: "Microtasks can come before the error",
    mark: Mark::Guaranteed,
    guard: "Code queues a microtask and then throws.",
    effect: "A callback that a task made is cleaned up first, so its microtasks run ahead of the report. A classic \
        script's error is reported ahead of its microtasks. Engines differ on callbacks.",
    link: "https://webidl.spec.whatwg.org/#invoke-a-callback-function",
    case: case!("error-order.js"),
};

pub const LOOPS_INTERLEAVE: Entry = Entry {
    id: "loops-interleave",
    title: "Loops run at the same time",
    mark: Mark::Choice,
    guard: "A task prints or posts more than once, while another loop runs.",
    effect: "Other loops may act between any two of those, so lines interleave one by one and not only task by task. \
        Only messages, and the time, order one loop against another.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#event-loops",
    case: case!("loops-interleave.js"),
};
