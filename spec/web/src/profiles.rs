//! The agents of a browser, and the `@server`.

use loopcheck_host::{AgentKind, LoopKind, Profile};

use crate::*;

pub static WINDOW: Profile = Profile {
    kind: AgentKind::Main,
    event_loop: LoopKind::Html,
    apis: &[
        events::API,
        events::REPORTING,
        events::ON_WINDOW,
        console::API,
        crypto::API,
        encoding::API,
        messaging::PORTS,
        messaging::BROADCAST_CHANNEL,
        messaging::TO_WINDOW,
        workers::API,
        workers::SERVER_START,
        network::FETCH_OF_WINDOW,
        network::LOCATION,
        network::XHR,
        network::FILE_READER,
        network::DIALOGS,
        timers::API,
        global::WINDOW,
        performance::API,
        performance::observer::API,
        scheduler::API,
        history::API,
        idle::API,
        indexed_db::API,
        locks::API,
        media::API,
        missing::API,
        dom::API,
        dom::clipboard::API,
        loading::API,
    ],
};

pub static WORKER: Profile = Profile {
    kind: AgentKind::Worker,
    event_loop: LoopKind::Html,
    apis: &[
        events::API,
        events::REPORTING,
        console::API,
        crypto::API,
        encoding::API,
        messaging::PORTS,
        messaging::BROADCAST_CHANNEL,
        workers::API,
        workers::INSIDE,
        network::FETCH_OF_WORKER,
        network::WORKER_LOCATION,
        network::XHR,
        network::FILE_READER,
        timers::API,
        global::DEDICATED_WORKER,
        indexed_db::API,
        performance::API,
        performance::observer::API,
        scheduler::API,
        missing::API,
    ],
};

pub static SERVER: Profile = Profile {
    kind: AgentKind::Server,
    event_loop: LoopKind::Html,
    apis: &[
        events::API,
        events::REPORTING,
        console::API,
        crypto::API,
        encoding::API,
        messaging::PORTS,
        network::FETCH_OF_SERVER,
        network::NO_NAVIGATOR,
        timers::API,
        global::SERVICE_WORKER,
        performance::API,
        performance::observer::API,
        missing::API,
    ],
};
