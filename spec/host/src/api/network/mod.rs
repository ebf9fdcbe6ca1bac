//! Requests, and the data that they carry. None leaves the model.

mod binding;
mod blob;
mod body;
mod connections;
mod exchange;
pub(crate) mod fetch;
mod form_data;
mod headers;
mod location;
pub(crate) mod manual;
mod pairs;
mod pause;
mod request;
mod response;
mod search_params;
pub(crate) mod server;
mod status;
mod stream;
pub(crate) mod url;

use loopcheck_event_loop::manual::Entry;
use loopcheck_script::{JsResult, Vm};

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
    }
    if browser(vm).scope == Scope::Window {
        pause::install(vm);
    }
}

/// What the future depends on, outside the heap.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct State {
    /// The requests that have no connection yet, by URL.
    waiting: Vec<Exchange>,
    server: server::Link,
}

#[derive(Clone, Debug, Hash)]
pub(crate) enum Task {
    /// `@respond` or the default will say what it is.
    Response(Exchange),
    /// The server's response, or a network error.
    Answer(Exchange, Option<exchange::Answer>),
    Arrival(server::Arrival),
    Body(body::Read),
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
        };
        Cause { what, at: Some(at) }
    }

    pub fn rule(&self) -> &'static Entry {
        match self {
            Task::Response(_) | Task::Answer(..) => &manual::FETCH_RESPONSE,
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
        }
    }
}
