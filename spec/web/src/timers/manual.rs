//! The manual's entries for timers.

use loopcheck_event_loop::case;
use loopcheck_event_loop::manual::{Entry, Mark};

pub const TIMER_CONVERT: Entry = Entry {
    id: "timer-convert",
    title: "A delay is a 32-bit integer",
    mark: Mark::Guaranteed,
    guard: "The delay is not a whole number from 0 to 2³¹ − 1.",
    effect: "It is made a number, loses its fraction and wraps to 32 signed bits. What is then negative, or was not \
        finite, counts as 0. A huge delay may thus fire at once.",
    link: "https://webidl.spec.whatwg.org/#js-long",
    case: case!("timer-convert.js"),
};

pub const TIMER_ID: Entry = Entry {
    id: "timer-id",
    title: "An id is any unused positive integer",
    mark: Mark::Assumption,
    guard: "The program prints a timer's id, or computes with it.",
    effect: "The standard leaves the numbers open. The machine counts 1, 2, 3, for timeouts and intervals together.",
    link: "https://html.spec.whatwg.org/multipage/timers-and-user-prompts.html#timer-initialisation-steps",
    case: case!("timer-id.js"),
};
