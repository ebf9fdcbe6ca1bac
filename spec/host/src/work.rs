//! What a JavaScript program leaves with the event loop.

use std::collections::VecDeque;
use std::fmt::Debug;

use loopcheck_event_loop::{Item, Program};
use loopcheck_script::{DynamicImport, Id, Job, Ref, Site, Value};

use crate::Cause;

#[derive(Clone, Debug)]
pub(crate) struct JavaScript;

impl Program for JavaScript {
    type Callback = Callback;
    type Microtask = Microtask;
    type Task = Task;
    type Handle = Handle;
    type Promise = Rejection;
    type Queue<T: Clone + Debug> = VecDeque<T>;
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct Callback {
    pub function: Value,
    pub arguments: Box<[Value]>,
    /// Where it was asked for.
    pub at: Site,
}

#[derive(Clone, Debug, Hash)]
pub(crate) enum Microtask {
    Job(Job),
    Callback(Value),
}

#[derive(Clone, Debug, Hash)]
pub(crate) enum Task {
    Script(u32),
    WindowMessage {
        data: Value,
        at: Site,
    },
    /// Delivers the oldest message whose port has started.
    PortMessage {
        at: Site,
    },
    Response {
        promise: Ref,
        url: String,
        is_head: bool,
        /// Its signal, and its place among that signal's requests, in whose order an abort rejects them.
        signal: Option<(Ref, u32)>,
        at: Site,
    },
    Body {
        promise: Ref,
        url: String,
        text: Value,
        is_json: bool,
        /// The request's signal, and whether it had been aborted when the read began.
        signal: Option<(Ref, bool)>,
        at: Site,
    },
    Import(DynamicImport, Site),
    RejectionHandled(Ref),
}

/// A timer's id or a frame request's handle. A state's identity ignores the number of an `Id`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Handle {
    Id(Id),
    Plain(u32),
}

#[derive(Clone, Copy, Debug, Eq)]
pub(crate) struct Rejection {
    pub promise: Ref,
    pub at: Site,
}

/// The place is only for the report: a promise is rejected once.
impl PartialEq for Rejection {
    fn eq(&self, other: &Self) -> bool {
        self.promise == other.promise
    }
}

impl std::hash::Hash for Rejection {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.promise.hash(state);
    }
}

/// What a reader would call a task, and where the program asked for it.
pub(crate) fn cause(item: &Item<'_, JavaScript>) -> Cause {
    let (what, at) = match item {
        Item::Task(Task::Script(_)) => ("the script".into(), None),
        Item::Task(Task::WindowMessage { at, .. }) => ("a window message".into(), Some(*at)),
        Item::Task(Task::PortMessage { at }) => ("a port message".into(), Some(*at)),
        Item::Task(Task::Response { url, at, .. }) => {
            (format!("the response to {}", crate::api::short_url(url)), Some(*at))
        }
        Item::Task(Task::Body { url, at, .. }) if url.is_empty() => ("a response's body".into(), Some(*at)),
        Item::Task(Task::Body { url, at, .. }) => (format!("the body of {}", crate::api::short_url(url)), Some(*at)),
        Item::Task(Task::Import(_, at)) => ("an imported module".into(), Some(*at)),
        Item::Task(Task::RejectionHandled(_)) => ("the rejectionhandled event".into(), None),
        Item::Timer { callback, delay, repeats, .. } => {
            (format!("the {delay} ms {}", if *repeats { "interval" } else { "timer" }), Some(callback.at))
        }
        Item::FrameCallback(callback) => ("a frame".into(), Some(callback.at)),
        Item::Frame => ("a frame".into(), None),
        Item::NotifyRejected(rejections) => {
            ("the check for unhandled rejections".into(), rejections.first().map(|first| first.at))
        }
    };
    Cause { what, at }
}
