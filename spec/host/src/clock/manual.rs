//! The manual's entries for readings and draws.

use loopcheck_event_loop::case;
use loopcheck_event_loop::manual::{Entry, Mark};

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
