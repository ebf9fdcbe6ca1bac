//! Requests, and the data that they carry. None leaves the model.

mod binding;
mod blob;
pub(crate) mod bodies;
mod body;
mod connections;
mod contents;
pub mod cuts;
mod data_url;
mod dialogs;
mod environment;
mod exchange;
pub(crate) mod fetch;
mod file_reader;
mod form_data;
mod headers;
pub(crate) mod location;
pub(crate) mod manual;
pub(crate) mod modules;
pub(crate) mod object_url;
mod pairs;
pub(crate) mod push;
mod request;
mod response;
mod search_params;
pub(crate) mod server;
mod status;
pub mod transport;
mod unread_url;
pub(crate) mod url;
pub(crate) mod wires;
mod xhr;

use loopcheck_event_loop::Pace;
use loopcheck_event_loop::manual::Entry;
use loopcheck_host::turn::call_back;
use loopcheck_host::work::{Algorithm, Describe};
use loopcheck_host::{Api, Cause, host_of};
use loopcheck_script::{JsResult, OnWrite, Vm, intrinsics};

use self::environment::Environment;
use self::exchange::Exchange;
use crate::surroundings::conditions::is_cut_off;
use crate::surroundings::surroundings;

const MANUAL: &[&Entry] = &[
    &manual::FETCH_RESPONSE,
    &manual::FETCH_BODY,
    &manual::XHR_EVENTS,
    &manual::XHR_FAIL,
    &manual::NET_SERVER,
    &manual::NET_STREAM,
    &manual::NET_CONNECTIONS,
];

/// `fetch` and its classes, for each kind of client.
pub const FETCH_OF_WINDOW: Api = Api::new(|vm| install(vm, Environment::WINDOW)).with_manual(MANUAL);
pub const FETCH_OF_WORKER: Api = Api::new(|vm| install(vm, Environment::WORKER)).with_manual(MANUAL);
pub const FETCH_OF_SERVER: Api = Api::new(|vm| install(vm, Environment::SERVER)).with_manual(MANUAL);
pub const FETCH_OF_UNDICI: Api = Api::new(|vm| install(vm, Environment::UNDICI)).with_manual(MANUAL);
/// `WebSocket` and `EventSource`, and the server's end of the first.
pub const PUSH: Api = Api::new(|vm| crate::scripted::declare(vm, &push::LIBRARY))
    .with_manual(&[&manual::WEBSOCKET, &manual::EVENTSOURCE]);
pub const PUSH_OF_SERVER: Api = Api::new(|vm| crate::scripted::declare(vm, &push::WITHOUT_GLOBALS));
/// `location` and `navigator`.
pub const LOCATION: Api = Api::new(|vm| location::install(vm, true));
pub const WORKER_LOCATION: Api = Api::new(|vm| location::install(vm, false));
pub const NO_NAVIGATOR: Api = Api::new(|vm| vm.lacks(intrinsics::GLOBAL, "", "navigator", OnWrite::Define));
pub const XHR: Api = Api::new(xhr::install);
pub const FILE_READER: Api = Api::new(file_reader::install);
pub const DIALOGS: Api = Api::new(dialogs::install);

fn install(vm: &mut Vm, environment: Environment) {
    let host = host_of(vm);
    *host.settings_mut() = environment;
    host.serializable.extend(["Blob", "File"]);
    host.hooks.finish_import = modules::finish_import;
    binding::install(vm);
    url::install(vm);
    search_params::install(vm);
    headers::install(vm);
    blob::install(vm);
    form_data::install(vm);
    crate::scripted::declare(vm, &bodies::LIBRARY);
    host_of(vm).settings_mut::<crate::surroundings::Closing>().0.push(wires::hang_up_all);
    request::install(vm);
    response::install(vm);
    fetch::install(vm);
}

/// What a path's `@respond` lines allow for a script or an image, which any status but 2xx fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Prospect {
    /// It has no such lines.
    Unscripted,
    Loads,
    MayFail,
    Fails,
}

pub(crate) fn prospect(vm: &mut Vm, url: &str) -> Prospect {
    if surroundings(vm).responses.is_empty() || !environment::environment(vm).has_origin {
        return Prospect::Unscripted;
    }
    let url = url::resolve(vm, url).filter(|url| url.scheme().starts_with("http"));
    let answers = url.map(|url| Exchange::new(vm, exchange::Client::Nobody, "GET", url.as_str()).scripted(vm));
    let answers = answers.unwrap_or_default();
    match answers.iter().filter(|answer| answer.as_ref().is_some_and(|(status, _)| *status < 300)).count() {
        _ if answers.is_empty() => Prospect::Unscripted,
        0 => Prospect::Fails,
        good if good < answers.len() => Prospect::MayFail,
        _ => Prospect::Loads,
    }
}

/// Whether the code at this URL fails to load this time.
pub(crate) fn fails_to_load(vm: &mut Vm, url: &str) -> bool {
    if !["blob:", "data:"].iter().any(|scheme| url.starts_with(scheme)) && is_cut_off(vm) {
        return true;
    }
    let prospect = prospect(vm, url);
    let host = host_of(vm);
    if !matches!(prospect, Prospect::MayFail | Prospect::Fails) || !host.is_version_2() {
        return false;
    }
    let fails = prospect == Prospect::Fails || host.choose_on(loopcheck_host::Topic::LoadFails, 2) == 1;
    if fails {
        host.cannot_be_forced("a script that fails to load");
    }
    fails
}

/// What the future depends on, outside the heap.
#[derive(Clone, Debug, Default, Hash)]
struct State {
    /// The requests that have no connection yet, by URL.
    waiting: Vec<Exchange>,
    /// Those that an engine has yet to hand a connection or a place among these, oldest first.
    unranked: Vec<Exchange>,
    cuts: cuts::SoFar,
    object_urls: object_url::Store,
}

#[derive(Clone, Debug, Hash)]
pub(crate) enum Task {
    /// `@respond` or the default will say what it is.
    Response(Exchange),
    /// The server's response, or a network error.
    Answer(Exchange, Option<exchange::Answer>),
    Arrival(server::Arrival),
    Body(body::Read),
    Xhr(xhr::Progress),
}

impl Task {
    /// The request that is in flight until this task.
    fn exchange(&self) -> Option<&Exchange> {
        match self {
            Task::Response(exchange) | Task::Answer(exchange, _) => Some(exchange),
            _ => None,
        }
    }
}

impl Describe for Task {
    fn pace(&self) -> Pace {
        if let Task::Body(read) = self { read.pace } else { Pace::Outside }
    }

    fn cause(&self) -> Cause {
        let (what, at) = match self {
            Task::Arrival(arrival) => (arrival.what.clone(), arrival.at),
            Task::Response(exchange) | Task::Answer(exchange, _) => {
                (format!("the response to {}", url::short_url(&exchange.url)), exchange.at)
            }
            Task::Body(read) => (read.what.clone(), read.at),
            Task::Xhr(progress) => (progress.what.clone(), progress.at),
        };
        Cause { what, at: Some(at) }
    }

    fn rule(&self) -> &'static Entry {
        match self {
            Task::Response(exchange) | Task::Answer(exchange, _) => match exchange.client {
                exchange::Client::Xhr(_) => &manual::XHR_EVENTS,
                exchange::Client::Events(_) => &manual::EVENTSOURCE,
                _ => &manual::FETCH_RESPONSE,
            },
            Task::Xhr(_) => &manual::XHR_EVENTS,
            Task::Arrival(_) => &manual::NET_SERVER,
            Task::Body(_) => &manual::FETCH_BODY,
        }
    }
}

impl Algorithm for Task {
    fn perform(self, vm: &mut Vm) -> JsResult<()> {
        match self {
            Task::Response(exchange) => exchange.choose_answer(vm).and_then(|answer| exchange.conclude(vm, answer)),
            Task::Answer(exchange, answer) => exchange.conclude(vm, answer),
            Task::Arrival(arrival) => arrival.perform(vm),
            Task::Body(read) => call_back(vm, |vm| read.finish(vm)),
            Task::Xhr(progress) => {
                exchange::Client::Xhr(progress.request).touch(vm);
                progress.perform(vm)
            }
        }
    }
}
