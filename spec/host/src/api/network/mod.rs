//! Requests, and the data that they carry. None leaves the model.

mod binding;
mod blob;
mod body;
mod connections;
mod exchange;
pub(crate) mod fetch;
mod file_reader;
mod form_data;
mod headers;
pub(crate) mod location;
pub(crate) mod manual;
pub(crate) mod object_url;
mod pairs;
mod pause;
mod reader;
mod request;
mod response;
mod search_params;
pub(crate) mod server;
mod status;
mod stream;
pub(crate) mod url;
mod xhr;

pub(crate) use binding::settle_after;
use loopcheck_event_loop::manual::Entry;
use loopcheck_script::{JsResult, OnWrite, Vm, intrinsics};

use self::exchange::Exchange;
use crate::Cause;
use crate::api::browser;
use crate::browser::Scope;
use crate::turn::call_back;

pub(crate) fn install(vm: &mut Vm) {
    binding::install(vm);
    url::install(vm);
    search_params::install(vm);
    headers::install(vm);
    blob::install(vm);
    form_data::install(vm);
    stream::install(vm);
    request::install(vm);
    response::install(vm);
    fetch::install(vm);
    if binding::is_in_browser(vm) {
        location::install(vm);
        xhr::install(vm);
        file_reader::install(vm);
    } else if browser(vm).scope == Scope::Server {
        vm.lacks(intrinsics::GLOBAL, "", "navigator", OnWrite::Define);
    }
    if browser(vm).scope == Scope::Window {
        pause::install(vm);
    }
}

/// Whether each of a path's `@respond` lines is an error or a bad status.
pub(crate) fn surely_fails(vm: &mut Vm, url: &str) -> bool {
    let answers = Exchange::new(vm, exchange::Client::Nobody, "GET", url).scripted(vm);
    !answers.is_empty() && answers.iter().all(|answer| answer.as_ref().is_none_or(|(status, _)| *status >= 400))
}

/// What the future depends on, outside the heap.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct State {
    /// The requests that have no connection yet, by URL.
    waiting: Vec<Exchange>,
    server: server::Link,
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

    pub fn cause(&self) -> Cause {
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

    pub fn rule(&self) -> &'static Entry {
        match self {
            Task::Response(exchange) | Task::Answer(exchange, _) => match exchange.client {
                exchange::Client::Xhr(_) => &manual::XHR_EVENTS,
                _ => &manual::FETCH_RESPONSE,
            },
            Task::Xhr(_) => &manual::XHR_EVENTS,
            Task::Arrival(_) => &manual::NET_SERVER,
            Task::Body(_) => &manual::FETCH_BODY,
        }
    }

    pub fn perform(self, vm: &mut Vm) -> JsResult<()> {
        match self {
            Task::Response(exchange) => exchange.choose_answer(vm).and_then(|answer| exchange.conclude(vm, answer)),
            Task::Answer(exchange, answer) => exchange.conclude(vm, answer),
            Task::Arrival(arrival) => arrival.perform(vm),
            Task::Body(read) => call_back(vm, |vm| read.finish(vm)),
            Task::Xhr(progress) => progress.perform(vm),
        }
    }
}
