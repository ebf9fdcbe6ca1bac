//! `fetch`: `fetch-response` and `fetch-abort`.
//!
//! <https://fetch.spec.whatwg.org/#fetch-method>

use loopcheck_host::agents::SERVER;
use loopcheck_host::host_of;
use loopcheck_host::turn::call_back;
use loopcheck_script::{Abrupt, Call, ErrorKind, JsResult, NativeFn, Ref, Site, Value, Vm, intrinsics};

use super::binding::{Blame, settle_after_more_in_node_20, text_slot};
use super::exchange::{self, Client, Exchange, Mode, Redirect, Reply};
use super::{bodies, body, request, response, transport, unread_url, wires};
use crate::events::abort;
use crate::idl::{promised, prototype_of, settle_after};
use crate::network::environment::environment;

pub(super) fn install(vm: &mut Vm) {
    vm.define_method(intrinsics::GLOBAL, "fetch", 1, |vm, call| promised(vm, |vm, promise| fetch(vm, call, promise)));
}

fn fetch(vm: &mut Vm, call: &Call, promise: Ref) -> JsResult<()> {
    if environment(vm).words_as_chromium {
        crate::idl::check_call(vm, call, 0)?;
    }
    let global = environment(vm).global;
    let split = if transport::is_set(vm) { None } else { unread_url::split(vm, call.argument(0)) };
    let mut arguments = call.arguments.to_vec();
    split.into_iter().for_each(|(start, _)| arguments[0] = start);
    let call = &Call { arguments: &arguments, ..*call };
    let request = request::construct(vm, Blame(call, global), prototype_of(vm, request::CLASS))?;
    let signal = vm.slot(request, request::SOURCE_SIGNAL).as_object();
    abort::throw_if_aborted(vm, signal)?;
    if let Some(response) = transport::fetch(vm, request, signal)? {
        return vm.resolve_promise(promise, response);
    }
    let sent = body::take(vm, request)?;
    // The program hears of the response to an upload from whoever reads the stream.
    let (promise, upload) = if sent.is_object() { (vm.new_promise(), Some(promise)) } else { (promise, None) };
    let signal = signal.map(|source| follow(vm, source, promise).map(|own| (source, own))).transpose()?;

    let [method, url, mode, redirect] =
        [request::METHOD, body::URL, request::MODE, request::REDIRECT].map(|slot| text_slot(vm, request, slot));
    let mut exchange = Exchange::new(vm, Client::Fetch { promise, signal }, &method, &url);
    exchange.vague_url = split.map(|(_, whole)| whole);
    (exchange.headers, exchange.body) = (body::header_list(vm, request), sent);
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
    if let Some(upload) = upload {
        let what = format!("the upload to {}", super::url::short_url(&url));
        let wire = exchange.is_for_server(vm).then(|| wires::open(vm, SERVER, wires::Use::Body, &what, exchange.at));
        exchange.body = wire.transpose()?.map_or(Value::Null, Value::Object);
        host_of(vm).cannot_be_forced("a stream as the body of a request");
        let response = bodies::ask(vm, "upload", &[sent, exchange.body, promise.into()])?;
        vm.resolve_promise(upload, response)?;
    }
    if environment(vm).reads_in_microtasks && !exchange.uses_http() && host_of(vm).is_version_2() {
        return answer_at_once(vm, exchange, promise, signal);
    }
    exchange.start(vm)
}

/// Outside a browser, what needs no network needs no task.
fn answer_at_once(vm: &mut Vm, mut exchange: Exchange, promise: Ref, signal: Option<(Ref, Ref)>) -> JsResult<()> {
    /// As measured in Node 26.
    const HOPS: u32 = 3;
    exchange.find_blob(vm)?;
    let reply = exchange.choose_answer(vm)?.map(|answer| exchange.filter(vm, answer)).transpose()?;
    let result = match reply {
        Some(reply) => Ok(response::fetched(vm, &reply, signal.map(|it| it.0))?.into()),
        None => Err(network_error(vm)),
    };
    let answered = vm.new_promise();
    let deliver: NativeFn = |vm, call| {
        let [promise, own, value, is_ok] = vm.captured(call);
        // An abort in the meantime has rejected the promise.
        if abort::throw_if_aborted(vm, own.as_object()).is_ok() {
            own.as_object().map_or(Ok(()), |own| abort::detach(vm, own))?;
            let result = if vm.to_boolean(is_ok) { Ok(value) } else { Err(value) };
            settle_after(vm, 0, loopcheck_host::work::object(promise), result)?;
        }
        Ok(Value::Undefined)
    };
    let (Ok(value) | Err(value)) = result;
    let own = signal.map(|it| it.1.into()).unwrap_or_default();
    vm.upon(answered, deliver, deliver, &[promise.into(), own, value, result.is_ok().into()]);
    settle_after_more_in_node_20(vm, [HOPS - 1, 1], answered, Ok(Value::Undefined))
}

fn network_error(vm: &mut Vm) -> Value {
    let message = if environment(vm).words_as_chromium { "Failed to fetch" } else { "fetch failed" };
    vm.new_error(ErrorKind::Type, message).into()
}

/// `fetch-abort`. The request's own signal gives it its place among all that follow `source`.
fn follow(vm: &mut Vm, source: Ref, promise: Ref) -> JsResult<Ref> {
    let own = abort::dependent_signal(vm, &[source])?;
    let on_abort: NativeFn = |vm, call| {
        let [promise, source, own] = vm.captured(call).map(loopcheck_host::work::object);
        exchange::abandon(vm, Client::Fetch { promise, signal: Some((source, own)) })?;
        host_of(vm).cite(&loopcheck_event_loop::manual::FETCH_ABORT);
        vm.reject_promise(promise, call.argument(0));
        Ok(Value::Undefined)
    };
    abort::add_steps(vm, own, on_abort, &[promise, source, own].map(Value::Object)).map(|_| own)
}

pub(super) fn conclude(
    vm: &mut Vm,
    promise: Ref,
    signal: Option<Ref>,
    reply: Option<(Reply, Option<Value>)>,
    at: Site,
) -> JsResult<()> {
    call_back(vm, |vm| {
        let result = match reply {
            Some((reply, vague_url)) => {
                let response = response::fetched(vm, &reply, signal)?;
                if let Some(url) = vague_url.filter(|_| !reply.url.is_empty()) {
                    vm.set_slot(response, body::URL, url);
                }
                Ok(response.into())
            }
            None => Err(Abrupt::Throw(network_error(vm))),
        };
        body::settle(vm, promise, result, at)
    })
}
