//! What a request's client is like. Fetch leaves that to the "environment settings object", and a profile picks one.
//!
//! <https://fetch.spec.whatwg.org/#concept-request-client>

use loopcheck_host::settings_of;
use loopcheck_script::Vm;

#[derive(Clone, Copy)]
pub(super) struct Environment {
    /// The interface that messages blame for `fetch`.
    pub global: &'static str,
    /// Only then is a URL relative to anything, a header forbidden, a request cross-origin, or a script fetched.
    pub has_origin: bool,
    /// What is at hand is read in microtasks, as undici does, where the text queues a task.
    pub reads_in_microtasks: bool,
    /// Errors are worded as in Chromium, and not as in undici.
    pub words_as_chromium: bool,
    pub connections: Connections,
    /// It answers the requests for the `@server`.
    pub serves: bool,
    /// A synchronous request may have neither a timeout nor a response type.
    pub restricts_blocking: bool,
}

/// How `@connections` applies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Connections {
    Own,
    /// They are shared with another agent, which is not modelled.
    Shared,
    Unlimited,
}

impl Environment {
    pub const WINDOW: Self = Environment {
        global: "Window",
        has_origin: true,
        reads_in_microtasks: false,
        words_as_chromium: true,
        connections: Connections::Own,
        serves: false,
        restricts_blocking: true,
    };
    pub const WORKER: Self = Environment {
        global: "WorkerGlobalScope",
        connections: Connections::Shared,
        restricts_blocking: false,
        ..Self::WINDOW
    };
    pub const UNDICI: Self =
        Environment { has_origin: false, reads_in_microtasks: true, words_as_chromium: false, ..Self::WINDOW };
    /// The limit is the client's, so the server's own requests have none.
    pub const SERVER: Self = Environment { connections: Connections::Unlimited, serves: true, ..Self::UNDICI };
}

impl Default for Environment {
    fn default() -> Self {
        Self::WINDOW
    }
}

pub(super) fn environment(vm: &Vm) -> Environment {
    settings_of(vm)
}
