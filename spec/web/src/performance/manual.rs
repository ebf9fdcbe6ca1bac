//! The manual's entries for the performance timeline.

use loopcheck_event_loop::case;
use loopcheck_event_loop::manual::{Entry, Mark};

pub const PERFORMANCE_OBSERVER: Entry = Entry {
    id: "performance-observer",
    title: "A performance observer hears in a later task",
    mark: Mark::Guaranteed,
    guard: "A mark or a measure is made, and a `PerformanceObserver` observes its type.",
    effect: "The entry joins the observer's buffer. One later task calls each observer that has entries, with all of \
        them. It races the other tasks, and under Node it is an immediate.",
    link: "https://w3c.github.io/performance-timeline/#queue-the-performanceobserver-task",
    case: case!("performance-observer.js"),
};
