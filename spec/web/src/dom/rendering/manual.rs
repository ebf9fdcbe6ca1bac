//! The manual's entries for styles and layout.

use loopcheck_event_loop::case;
use loopcheck_event_loop::manual::{Entry, Mark};

pub const RENDERING: &[&Entry] =
    &[&STYLE_CHANGE, &MOTION_EVENTS, &MOTION_TIME, &RESIZE_LOOP, &INTERSECTION_TASK, &INTERSECTION_VIEW];

pub const STYLE_CHANGE: Entry = Entry {
    id: "style-change",
    title: "A transition needs a style to start from",
    mark: Mark::Choice,
    guard: "A frame has run its animation callbacks, a script reads the layout or a computed style, or a task has ended.",
    effect: "Styles take effect: always in the first two cases, and perhaps in the third. A property whose value differs \
        from the last time may get a transition. An element that was not rendered then gets none, and one that is not \
        rendered now loses those that it has.",
    link: "https://drafts.csswg.org/css-transitions-1/#starting",
    case: case!("style-change.js"),
};

pub const MOTION_EVENTS: Entry = Entry {
    id: "motion-events",
    title: "Transitions and animations fire their events in a frame",
    mark: Mark::Guaranteed,
    guard: "A CSS transition or animation has begun, repeated, ended or been cancelled since the last frame.",
    effect: "The frame fires its events after `scroll` and before the animation callbacks. They bubble, and each property \
        has its own. What is cancelled never fires an end. The text orders them by time and by the tree, and Chromium \
        in ways of its own.",
    link: "https://drafts.csswg.org/web-animations-1/#update-animations-and-send-events",
    case: case!("motion-events.js"),
};

pub const MOTION_TIME: Entry = Entry {
    id: "motion-time",
    title: "A duration counts from the first frame",
    mark: Mark::Assumption,
    guard: "A frame shows a transition or an animation for the first time.",
    effect: "Its delay and its duration start to run. A later frame may find either over from 15 ms before its time, \
        and does from 35 ms after. So the end races a timer of the same length. A transition that turns another back \
        takes any part of its duration.",
    link: "https://drafts.csswg.org/web-animations-1/#waiting-for-the-associated-effect",
    case: case!("motion-time.js"),
};

pub const RESIZE_LOOP: Entry = Entry {
    id: "resize-loop",
    title: "`ResizeObserver` calls back inside the frame",
    mark: Mark::Guaranteed,
    guard: "A frame has run its animation callbacks, and an element is newly observed or has another size.",
    effect: "Its observers are called at once. That repeats for ever deeper elements. A change that is left waits for \
        the next frame, and the window gets an `error` event.",
    link: "https://drafts.csswg.org/resize-observer-1/#html-event-loop",
    case: case!("resize-loop.js"),
};

pub const INTERSECTION_TASK: Entry = Entry {
    id: "intersection-task",
    title: "`IntersectionObserver` calls back in a later task",
    mark: Mark::Guaranteed,
    guard: "At the end of a frame, an element is newly observed or has crossed a threshold.",
    effect: "The observer gets an entry, and one task is queued for all observers on a source of its own. Another frame \
        may come first, so one call can carry several entries for one element, the oldest first.",
    link: "https://w3c.github.io/IntersectionObserver/#queue-intersection-observer-task",
    case: case!("intersection-task.js"),
};

pub const INTERSECTION_VIEW: Entry = Entry {
    id: "intersection-view",
    title: "A shown element may come into view in any frame",
    mark: Mark::Assumption,
    guard: "An element is newly observed or shown, the page is scrolled, or something changes that may move it.",
    effect: "It is in view or not, and if not it may come later. It surely does if too little lies before it to push it \
        out of the window, and the page has not been scrolled. An element that is not rendered is out of view.",
    link: "https://w3c.github.io/IntersectionObserver/#update-intersection-observations-algo",
    case: case!("intersection-view.js"),
};
