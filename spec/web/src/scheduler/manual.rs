//! The manual's entries for `scheduler`.

use loopcheck_event_loop::case;
use loopcheck_event_loop::manual::{Entry, Mark};

pub const SCHED_POST: Entry = Entry {
    id: "sched-post",
    title: "A posted task's promise comes last",
    mark: Mark::Guaranteed,
    guard: "The callback of `scheduler.postTask` runs.",
    effect: "Its microtasks run, and only then is the promise resolved with its result. Aborting rejects the promise \
        at once and removes the task. A delayed task takes its place when the delay ends.",
    link: "https://wicg.github.io/scheduling-apis/#sec-scheduling-tasks-processing-model",
    case: case!("sched-post.js"),
};

pub const SCHED_YIELD: Entry = Entry {
    id: "sched-yield",
    title: "`yield` keeps the priority of its task",
    mark: Mark::Guaranteed,
    guard: "`scheduler.yield()` is called.",
    effect: "It queues a task that resolves its promise, with the priority and the signal of the posted task that led \
        here. These are passed on by `then`, `await` and `queueMicrotask`, but not by timers or events.",
    link: "https://wicg.github.io/scheduling-apis/#dom-scheduler-yield",
    case: case!("sched-yield.js"),
};
