//! Requests. None leaves the model.

pub(crate) mod fetch;
pub(crate) mod manual;

use loopcheck_event_loop::manual::Entry;
use loopcheck_script::{JsResult, Ref, Site, Value, Vm};

pub(crate) use fetch::install;

use crate::Cause;
use crate::turn::call_back;

/// What the future depends on, outside the heap.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct State {}

#[derive(Clone, Debug, Hash)]
pub(crate) enum Task {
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
}

impl Task {
    pub fn cause(&self) -> Cause {
        let (what, at) = match self {
            Task::Response { url, at, .. } => (format!("the response to {}", fetch::short_url(url)), at),
            Task::Body { url, at, .. } if url.is_empty() => ("a response's body".into(), at),
            Task::Body { url, at, .. } => (format!("the body of {}", fetch::short_url(url)), at),
        };
        Cause { what, at: Some(*at) }
    }

    pub fn rule(&self) -> &'static Entry {
        match self {
            Task::Response { .. } => &manual::FETCH_RESPONSE,
            Task::Body { .. } => &manual::FETCH_BODY,
        }
    }

    pub fn perform(self, vm: &mut Vm) -> JsResult<()> {
        call_back(vm, |vm| match self {
            Task::Response { promise, url, is_head, signal, at } => {
                fetch::respond(vm, promise, &url, is_head, signal.map(|(signal, _)| signal), at)
            }
            Task::Body { promise, text, is_json, signal, at, .. } => {
                fetch::finish_body(vm, promise, text, is_json, signal, at)
            }
        })
    }
}
