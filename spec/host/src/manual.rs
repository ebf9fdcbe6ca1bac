//! The entries of the manual: the machine's, and the kernel's own.

use loopcheck_event_loop::case;
pub use loopcheck_event_loop::manual::*;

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

pub const TIME_READING: Entry = Entry {
    id: "time-reading",
    title: "The clock reads any time that fits",
    mark: Mark::Choice,
    guard: "The program reads `Date` or `performance`, or is given a timestamp.",
    effect: "It gets any time that the turns so far allow. After a response, an input or a frame that may be any later \
        time, and a millisecond may end between two readings. What the program learns of it holds for all later turns.",
    link: "https://w3c.github.io/hr-time/#sec-clocks",
    case: case!("time-reading.js"),
};

pub const RANDOM_DRAW: Entry = Entry {
    id: "random-draw",
    title: "A draw falls on each side of each test",
    mark: Mark::Choice,
    guard: "The program calls `Math.random`, or asks `crypto` for random values.",
    effect: "The run goes both ways wherever the program compares the number, and tries each value of an index or a die. \
        A draw that is only stored, or made into an id, adds no run.",
    link: "https://tc39.es/ecma262/#sec-math.random",
    case: case!("random-draw.js"),
};

pub const STARVE_MICROTASK: Entry = Entry {
    id: "starve-microtask",
    title: "Endless microtasks starve the loop",
    mark: Mark::Guaranteed,
    guard: "Each microtask leaves another in the queue.",
    effect: "The checkpoint never ends, so no task or frame ever runs again. `await` yields to other microtasks only, \
        never to the loop.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#perform-a-microtask-checkpoint",
    case: case!("starve-microtask.js"),
};

pub const STARVE_SYNC: Entry = Entry {
    id: "starve-sync",
    title: "An endless loop blocks everything",
    mark: Mark::Guaranteed,
    guard: "A script or a callback never returns.",
    effect: "The stack never empties, so not even a microtask runs. A browser may offer to kill the script; the \
        machine does not.",
    link: "https://tc39.es/ecma262/#sec-jobs",
    case: case!("starve-sync.js"),
};

pub const ENDLESS_NOT_STARVING: Entry = Entry {
    id: "endless-not-starving",
    title: "Endless tasks starve nothing",
    mark: Mark::Guaranteed,
    guard: "Each timer, message, frame or immediate asks for another.",
    effect: "The program never ends, but each of its turns does, so in a fair run all other work is served.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#event-loop-processing-model",
    case: case!("endless-not-starving.js"),
};
