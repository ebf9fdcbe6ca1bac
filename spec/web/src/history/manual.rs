//! The manual's entries for the session history.

use loopcheck_event_loop::case;
use loopcheck_event_loop::manual::{Entry, Mark};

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
