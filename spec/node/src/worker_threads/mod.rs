//! `worker_threads`: <https://nodejs.org/api/worker_threads.html>
//!
//! | File | Holds |
//! | --- | --- |
//! | `ports.rs`, `broadcast.rs` | `MessagePort` and `BroadcastChannel` |
//! | `children.rs` | a worker as its parent sees it |
//! | `inside.rs` | its start, its output and its end |
//! | `files.rs` | which files the threads have used |
//! | `worker.ts`, `worker-errors.ts`, `worker-threads.ts` | the class `Worker`, its errors, and the module |

pub(crate) mod broadcast;
mod children;
mod files;
pub(crate) mod inside;
pub mod manual;
pub(crate) mod ports;

use loopcheck_event_loop::node::Turn;
use loopcheck_host::{Api, Host, host_of};
use loopcheck_script::{NativeFn, Ref, Vm};
use loopcheck_web::messaging::Dialect;

pub(crate) const API: Api = Api::new(|vm| {
    ports::install(vm);
    host_of(vm).settings_mut::<Dialect>().describe = describe_message;
})
.with_manual(manual::THREADS);

/// `threads.ts` describes them.
pub(crate) const FUNCTIONS: &[(&str, u32, NativeFn)] = &[
    ("startThread", 6, children::start),
    ("holdThread", 2, children::hold),
    ("stopThread", 1, children::stop),
    ("setThreadHooks", 2, inside::set_hooks),
    ("receiveFrom", 1, ports::receive),
    ("usesFiles", 2, files::note),
    ("isWorker", 0, |vm, _| Ok(host_of(vm).is_worker().into())),
];

/// Call it as a turn starts.
pub(crate) fn cite(host: &mut Host, turn: Turn) {
    if host.has_threads() && host.node_loop().is_from_another_thread(turn) {
        host.cite(&manual::NODE_THREAD_MESSAGE);
    } else if matches!(turn, Turn::Timer(_)) && host.is_among_threads() {
        host.cite(&manual::NODE_THREAD_TIME);
    }
}

fn describe_message(vm: &Vm, port: Ref) -> String {
    match children::owner_of(vm, port) {
        Some(id) => format!("a message from worker {id}"),
        None if inside::is_parent_port(vm, port) => "a message from its parent".into(),
        None => "a port message".into(),
    }
}
