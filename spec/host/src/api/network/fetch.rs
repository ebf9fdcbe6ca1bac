//! `fetch`: `fetch-response` and `fetch-abort`.
//!
//! <https://fetch.spec.whatwg.org/#fetch-method>

use loopcheck_script::{Abrupt, Call, ErrorKind, JsResult, NativeFn, Ref, Site, Value, Vm, intrinsics};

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
    let signal = signal.map(|source| follow(vm, source, promise).map(|own| (source, own))).transpose()?;

    let [method, url, mode, redirect] =
        [request::METHOD, body::URL, request::MODE, request::REDIRECT].map(|slot| text_slot(vm, request, slot));
    if !is_in_browser(vm) && (url.starts_with("data:") || url.starts_with("blob:")) {
        vm.assume("A `data:` or `blob:` URL is answered as the network is. Node answers sooner, within the same turn.");
    }
    let mut exchange = Exchange::new(vm, Client::Fetch { promise, signal }, &method, &url);
    (exchange.headers, exchange.body) = (body::header_list(vm, request), body::take(vm, request)?);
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

/// `fetch-abort`. The request's own signal gives it its place among all that follow `source`.
fn follow(vm: &mut Vm, source: Ref, promise: Ref) -> JsResult<Ref> {
    let own = abort::dependent_signal(vm, &[source])?;
    let on_abort: NativeFn = |vm, call| {
        let [promise, source, own] = vm.captured(call).map(crate::work::object);
        exchange::abandon(vm, &[Client::Fetch { promise, signal: Some((source, own)) }])?;
        browser(vm).cite(&loopcheck_event_loop::manual::FETCH_ABORT);
        vm.reject_promise(promise, call.argument(0));
        Ok(Value::Undefined)
    };
    abort::add_steps(vm, own, on_abort, &[promise, source, own].map(Value::Object)).map(|_| own)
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
