//! The manual's entries for loading a page.

use loopcheck_event_loop::case;
use loopcheck_event_loop::manual::{Entry, Mark};

pub const LOADING: &[&Entry] = &[
    &PARSER_CHUNKS,
    &SPIN,
    &SCRIPT_INLINE,
    &SCRIPT_BLOCKING,
    &SCRIPT_DEFER,
    &SCRIPT_ASYNC,
    &SCRIPT_INSERTED,
    &PAGE_END,
    &crate::history::manual::HASH_CHANGE,
];

const PREPARE: &str = "https://html.spec.whatwg.org/multipage/scripting.html#prepare-the-script-element";
const THE_END: &str = "https://html.spec.whatwg.org/multipage/parsing.html#the-end";

pub const PARSER_CHUNKS: Entry = Entry {
    id: "parser-chunks",
    title: "A page arrives in pieces",
    mark: Mark::Choice,
    guard: "Some of the page has yet to be parsed.",
    effect: "The next piece comes after any delay, in a networking task. So a timer or a frame may run between two \
        inline scripts, and see only part of the page.",
    link: "https://html.spec.whatwg.org/multipage/document-lifecycle.html#read-html",
    case: case!("parser-chunks.html"),
};

pub const SPIN: Entry = Entry {
    id: "spin",
    title: "A parser that waits gives up its task",
    mark: Mark::Guaranteed,
    guard: "The parser has to wait for a script.",
    effect: "Its task ends, and it goes on in a new one. Other tasks run meanwhile, each in a turn of its own.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#spin-the-event-loop",
    case: case!("spin.html"),
};

pub const SCRIPT_INLINE: Entry = Entry {
    id: "script-inline",
    title: "An inline script runs at its end tag",
    mark: Mark::Guaranteed,
    guard: "The parser reaches the `</script>` of an inline classic script.",
    effect: "There is a checkpoint, the script runs, and there is another. So its microtasks come before the next \
        script, and what is further down does not exist yet.",
    link: "https://html.spec.whatwg.org/multipage/parsing.html#scriptEndTag",
    case: case!("script-inline.html"),
};

pub const SCRIPT_BLOCKING: Entry = Entry {
    id: "script-blocking",
    title: "A plain `src` script stops the parser",
    mark: Mark::Guaranteed,
    guard: "The parser reaches a classic script with `src`, and without `async` or `defer`.",
    effect: "Nothing more is parsed until it has arrived and run. Its microtasks follow it, and then its `load` event.",
    link: PREPARE,
    case: case!("script-blocking.html"),
};

pub const SCRIPT_DEFER: Entry = Entry {
    id: "script-defer",
    title: "Deferred scripts and modules share one list",
    mark: Mark::Guaranteed,
    guard: "The page has been parsed.",
    effect: "Scripts with `defer` and `src`, and modules without `async`, run in the order of their tags, each in a \
        task. A top-level `await` does not hold up the next.",
    link: THE_END,
    case: case!("script-defer.html"),
};

pub const SCRIPT_ASYNC: Entry = Entry {
    id: "script-async",
    title: "An `async` script runs when it arrives",
    mark: Mark::Choice,
    guard: "The parser has passed an `async` module, or an `async` script with `src`.",
    effect: "It runs in a networking task at any later time: before or after `DOMContentLoaded`, but before `load`.",
    link: PREPARE,
    case: case!("script-async.html"),
};

pub const SCRIPT_INSERTED: Entry = Entry {
    id: "script-inserted",
    title: "An inserted script is `async`, unless it is inline",
    mark: Mark::Guaranteed,
    guard: "A script puts a `script` element into the document.",
    effect: "Inline classic code runs before the insertion returns. Any other runs when it arrives, or in the order \
        of insertion if its `async` was set to false.",
    link: PREPARE,
    case: case!("script-inserted.html"),
};

pub const PAGE_END: Entry = Entry {
    id: "page-end",
    title: "`DOMContentLoaded`, then `load`",
    mark: Mark::Guaranteed,
    guard: "The parser reaches the end of the page.",
    effect: "The document becomes `interactive`, deferred scripts run, and a task fires `DOMContentLoaded`. Once the \
        `async` scripts have run, another makes it `complete` and fires `load` and `pageshow`. Neither waits for \
        timers or requests.",
    link: THE_END,
    case: case!("page-end.html"),
};
