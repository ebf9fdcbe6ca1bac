//! The manual's entries for the APIs in this folder.

use loopcheck_event_loop::case;
use loopcheck_event_loop::manual::{Entry, Mark};

pub use super::dom::manual::*;
pub use super::events::manual::*;
pub use super::loading::manual::*;
pub use super::messaging::manual::*;
pub use super::network::manual::*;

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
