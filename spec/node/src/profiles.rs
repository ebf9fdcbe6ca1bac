//! A Node process, and its worker threads.

use loopcheck_host::{AgentKind, LoopKind, Profile};
use loopcheck_web as web;

use crate::*;

/// All profiles have these APIs, and then those that are given.
macro_rules! process_with {
    ($kind:ident: $($api:expr),*) => {
        Profile {
            kind: AgentKind::$kind,
            event_loop: LoopKind::Node(turn::run),
            apis: &[
                events::API,
                web::events::API,
                web::console::API,
                web::crypto::API,
                web::encoding::API,
                util::API,
                web::messaging::PORTS,
                web::streams::OF_NODE,
                web::network::FETCH_OF_UNDICI,
                web::performance::API,
                web::missing::API,
                built_in::NATURES,
                module::API,
                timers::API,
                process::API,
                perf_hooks::API,
                process::ending::API,
                worker_threads::API,
                worker_threads::broadcast::API,
                buffer::pool::API,
                globals::API,
                $($api),*
            ],
        }
    };
}

pub static NODE: Profile = process_with![Main: globals::ONLY_OF_NODE, buffer::API, globals::MISSING];

pub static NODE_WORKER: Profile =
    process_with![Worker: worker_threads::inside::API, globals::ONLY_OF_NODE, buffer::API, globals::MISSING];

pub static NODE_IN_TESTS: Profile = process_with![Main: globals::ONLY_OF_NODE, buffer::API, globals::MISSING_IN_TESTS];

/// What a test runner's DOM environment gives: a document that loads nothing and is never drawn, on Node's loop.
pub static NODE_WITH_DOM: Profile = process_with![Main:
    events::BESIDE_A_DOM,
    web::events::ON_WINDOW,
    web::global::BESIDE_ANOTHER,
    web::network::LOCATION,
    web::network::XHR,
    web::network::FILE_READER,
    web::history::API,
    web::dom::API,
    web::dom::clipboard::API,
    buffer::API,
    simulator::API,
    globals::MISSING_IN_TESTS
];
