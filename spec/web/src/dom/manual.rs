//! The manual's entries for the document and the user.

use loopcheck_event_loop::case;
use loopcheck_event_loop::manual::{Entry, Mark};

pub const DOCUMENT: &[&Entry] = &[
    &MUTATION_MICROTASK,
    &MUTATION_NOTIFY,
    &SLOT_CHANGE,
    &CUSTOM_REACTIONS,
    &TOGGLE_TASK,
    &SELECTION_CHANGE,
    &CLIPBOARD_ASYNC,
    &USER_EVENT,
];

pub const MUTATION_MICROTASK: Entry = Entry {
    id: "mutation-microtask",
    title: "Mutations share one microtask",
    mark: Mark::Guaranteed,
    guard: "A node changes in a way that a `MutationObserver` watches.",
    effect: "The observer gets a record. The first such change queues a microtask, and later ones add their records \
        to it until it starts. So observers run at the place of the first change.",
    link: "https://dom.spec.whatwg.org/#queue-a-mutation-observer-compound-microtask",
    case: case!("mutation-microtask.js"),
};

pub const MUTATION_NOTIFY: Entry = Entry {
    id: "mutation-notify",
    title: "Observers are called in one go",
    mark: Mark::Guaranteed,
    guard: "The microtask of the mutation observers runs.",
    effect: "Each observer that still has records is called, in the order of getting its first one, and no other \
        microtask comes between. What a callback changes queues a new microtask, but an observer that is still to be \
        called gets that record now. Engines go by the order of creation.",
    link: "https://dom.spec.whatwg.org/#notify-mutation-observers",
    case: case!("mutation-notify.js"),
};

pub const SLOT_CHANGE: Entry = Entry {
    id: "slot-change",
    title: "`slotchange` follows the mutation observers",
    mark: Mark::Guaranteed,
    guard: "The nodes that are assigned to a slot change.",
    effect: "The slot gets one `slotchange` event, in the microtask of the mutation observers and after their \
        callbacks.",
    link: "https://dom.spec.whatwg.org/#signal-a-slot-change",
    case: case!("slot-change.js"),
};

pub const CUSTOM_REACTIONS: Entry = Entry {
    id: "custom-reactions",
    title: "A custom element's callbacks are synchronous",
    mark: Mark::Guaranteed,
    guard: "A custom element is upgraded, connected, disconnected or adopted, or an observed attribute changes.",
    effect: "Its callbacks run just before the call that did this returns. When the page's parser did it, no script \
        is on the stack, so microtasks run after each callback, and the element has no children yet.",
    link: "https://html.spec.whatwg.org/multipage/custom-elements.html#custom-element-reactions",
    case: case!("custom-reactions.js"),
};

pub const TOGGLE_TASK: Entry = Entry {
    id: "toggle-task",
    title: "`toggle` comes in a later task",
    mark: Mark::Guaranteed,
    guard: "A `details` or a `dialog` opens or closes.",
    effect: "A DOM manipulation task is queued to fire `toggle`. It replaces one that is still waiting for the same \
        element, so a run of changes gives one event.",
    link: "https://html.spec.whatwg.org/multipage/interactive-elements.html#queue-a-details-toggle-event-task",
    case: case!("toggle-task.js"),
};

pub const SELECTION_CHANGE: Entry = Entry {
    id: "selection-change",
    title: "A selection is announced in a later task",
    mark: Mark::Guaranteed,
    guard: "A script changes the document's selection, or a field's.",
    effect: "A task is queued to fire `selectionchange`, unless one is still waiting for the same target. A field \
        also gets `select`, in a task or in the next frame.",
    link: "https://w3c.github.io/selection-api/#selectionchange-event",
    case: case!("selection-change.js"),
};

pub const CLIPBOARD_ASYNC: Entry = Entry {
    id: "clipboard-async",
    title: "The clipboard answers in a later task",
    mark: Mark::Choice,
    guard: "A script reads or writes `navigator.clipboard`.",
    effect: "The calls take effect in their order. Each promise is settled in a task of its own, after any delay. \
        Leave to read may be denied, and so may leave to write if the user never acts.",
    link: "https://w3c.github.io/clipboard-apis/#async-clipboard-api",
    case: case!("clipboard-async.js"),
};

pub const USER_EVENT: Entry = Entry {
    id: "user-event",
    title: "The user acts at any moment",
    mark: Mark::Choice,
    guard: "The page has loaded or waits for the network, and a `@user` action is left.",
    effect: "Its events fire in a task that may come before or after any other, however late. Actions keep the order \
        written. No script is on the stack, so microtasks run after each listener.",
    link: "https://html.spec.whatwg.org/multipage/webappapis.html#user-interaction-task-source",
    case: case!("user-event.js"),
};
