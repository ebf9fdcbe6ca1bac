//! `fetch`: `fetch-response` and `fetch-abort`.
//!
//! <https://fetch.spec.whatwg.org/#fetch-method>

use loopcheck_script::{Abrupt, Call, ErrorKind, JsResult, Ref, Site, Value, Vm, intrinsics};

use super::binding::{Blame, is_in_browser, promised, text_slot};
use super::exchange::{self, Client, Exchange, Mode, Redirect, Reply};
use super::{body, request, response};
use crate::api::{abort, browser, prototype_of};
use crate::browser::Scope;
use crate::turn::call_back;

pub(super) fn install(vm: &mut Vm) {
    vm.define_method(intrinsics::GLOBAL, "fetch", 1, |vm, call| promised(vm, |vm, promise| fetch(vm, call, promise)));
}

fn fetch(vm: &mut Vm, call: &Call, promise: Ref) -> JsResult<()> {
    if is_in_browser(vm) {
        crate::api::window::check_call(vm, call, 0)?;
    }
    let global = if browser(vm).scope == Scope::Worker { "WorkerGlobalScope" } else { "Window" };
    let request = request::construct(vm, Blame(call, global), prototype_of(vm, request::CLASS))?;
    let signal = vm.slot(request, request::SOURCE_SIGNAL).as_object();
    abort::throw_if_aborted(vm, signal)?;
    let signal = signal.map(|signal| (signal, requests_of(vm, signal).last().map_or(0, |(place, _)| place + 1)));

    let [method, url, mode, redirect] =
        [request::METHOD, body::URL, request::MODE, request::REDIRECT].map(|slot| text_slot(vm, request, slot));
    let mut exchange = Exchange::new(vm, Client::Fetch { promise, signal }, &method, &url);
    (exchange.headers, exchange.body) = (body::header_list(vm, request), body::take(vm, request));
    exchange.mode = match mode.as_str() {
        "no-cors" => Mode::NoCors,
        "same-origin" => Mode::SameOrigin,
        _ => Mode::Cors,
    };
    exchange.redirect = match redirect.as_str() {
        "error" => Redirect::Error,
        "manual" => Redirect::Manual,
        _ => Redirect::Follow,
    };
    exchange.start(vm)
}

/// The requests of a signal that have had no response, oldest first, each with its place in that order.
fn requests_of(vm: &mut Vm, wanted: Ref) -> Vec<(u32, Ref)> {
    let mut requests = Vec::from_iter(exchange::clients(vm).into_iter().filter_map(|client| match client {
        Client::Fetch { promise, signal: Some((signal, place)) } if signal == wanted => Some((place, promise)),
        _ => None,
    }));
    requests.sort_unstable();
    requests
}

pub(crate) fn abort_requests(vm: &mut Vm, signal: Ref, reason: Value) -> JsResult<()> {
    let requests = requests_of(vm, signal);
    let clients = requests.iter().map(|&(place, promise)| Client::Fetch { promise, signal: Some((signal, place)) });
    exchange::abandon(vm, &clients.collect::<Vec<_>>())?;
    for &(_, promise) in &requests {
        browser(vm).cite(&loopcheck_event_loop::manual::FETCH_ABORT);
        vm.reject_promise(promise, reason);
    }
    Ok(())
}

pub(super) fn conclude(vm: &mut Vm, promise: Ref, signal: Option<Ref>, reply: Option<Reply>, at: Site) -> JsResult<()> {
    call_back(vm, |vm| {
        let result = match reply {
            Some(reply) => Ok(response::fetched(vm, &reply, signal).into()),
            None => {
                let message = if is_in_browser(vm) { "Failed to fetch" } else { "fetch failed" };
                Err(Abrupt::Throw(vm.new_error(ErrorKind::Type, message).into()))
            }
        };
        body::settle(vm, promise, result, at)
    })
}
