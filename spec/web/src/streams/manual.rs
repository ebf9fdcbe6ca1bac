//! The manual's entries for streams.

use loopcheck_event_loop::case;
use loopcheck_event_loop::manual::{Entry, Mark};

pub const STREAM_STEPS: Entry = Entry {
    id: "stream-steps",
    title: "A stream moves in microtasks",
    mark: Mark::Guaranteed,
    guard: "A stream is read or written, and its source or sink is the program's own.",
    effect: "It takes no task. It starts a microtask after it is made. It calls `pull` or `write` again only once the \
        last call's promise has settled, and `pull` only while a read waits or its queue has room.",
    link: "https://streams.spec.whatwg.org/#readable-stream-default-controller-call-pull-if-needed",
    case: case!("stream-steps.js"),
};

pub const STREAM_PIPE: Entry = Entry {
    id: "stream-pipe",
    title: "A pipe reads while its target has room",
    mark: Mark::Assumption,
    guard: "`pipeTo` or `pipeThrough` is called.",
    effect: "Chunks keep their order, and a close or an error follows the writes that have begun. The standard does \
        not say how many microtasks that takes. The machine takes those of the run's engine, and Chromium's for the \
        text.",
    link: "https://streams.spec.whatwg.org/#readable-stream-pipe-to",
    case: case!("stream-pipe.js"),
};
