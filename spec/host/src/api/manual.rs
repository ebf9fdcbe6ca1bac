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

pub const TIMER_ID: Entry = Entry {
    id: "timer-id",
    title: "An id is any unused positive integer",
    mark: Mark::Assumption,
    guard: "The program prints a timer's id, or computes with it.",
    effect: "The standard leaves the numbers open. The machine counts 1, 2, 3, for timeouts and intervals together.",
    link: "https://html.spec.whatwg.org/multipage/timers-and-user-prompts.html#timer-initialisation-steps",
    case: case!("timer-id.js"),
};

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

pub const TASK_RUNNABLE: Entry = Entry {
    id: "task-runnable",
    title: "Tasks outlive a change of the URL",
    mark: Mark::Guaranteed,
    guard: "The page changes its URL by `history` or by a fragment, while tasks wait.",
    effect: "A task can run as long as its document is active, and this one stays so. Leaving the page is refused, so \
        in the machine every queued task can run.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#concept-task-runnable",
    case: case!("task-runnable.js"),
};

pub const HASH_CHANGE: Entry = Entry {
    id: "hash-change",
    title: "`hashchange` comes in a later task",
    mark: Mark::Guaranteed,
    guard: "The page navigates to a fragment, or goes back or forward.",
    effect: "The URL changes and `popstate` fires: at once for `location`, and after any delay for `history.back()`. If \
        the fragment differs, a task is then queued for `hashchange`. `pushState` fires neither.",
    link: "https://html.spec.whatwg.org/multipage/browsing-the-web.html#update-document-for-history-step-application",
    case: case!("hash-change.js"),
};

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
