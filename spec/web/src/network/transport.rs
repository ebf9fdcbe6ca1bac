//! A client that carries some requests of `fetch` itself, as Node's does over a socket to a server of the same program.
//!
//! It is JavaScript, and bytes pass to it and back as strings of one unit each. The body of its response has a *source*, with
//! the methods `read(index)`, `whole(convert)`, `tee()` and `cancel()`.

use loopcheck_host::host_of;
use loopcheck_host::work::object;
use loopcheck_script::{Call, JsResult, NativeFn, Ref, Value, Vm};

use super::binding::{text, text_slot};
use super::exchange::{Client, Exchange, Reply};
use super::{body, contents, request, response, status};

/// `(url)` gives a function `(method, headers, body, redirect, cache, signal)` if it carries requests for that URL.
#[derive(Clone, Debug, Default, Hash)]
struct Transport(Option<Ref>);

/// `(transport)`.
pub fn set(vm: &mut Vm, call: &Call) -> JsResult {
    host_of(vm).state::<Transport>().0 = call.argument(0).as_object();
    Ok(Value::Undefined)
}

fn transport(vm: &mut Vm) -> Option<Ref> {
    host_of(vm).peek::<Transport>()?.0
}

pub(super) fn is_set(vm: &mut Vm) -> bool {
    transport(vm).is_some()
}

/// The promise of a response, if the transport carries this request. `@respond` comes first.
pub(super) fn fetch(vm: &mut Vm, request: Ref, signal: Option<Ref>) -> JsResult<Option<Value>> {
    let Some(transport) = transport(vm) else { return Ok(None) };
    let url = text_slot(vm, request, body::URL);
    if !Exchange::new(vm, Client::Nobody, "GET", &url).scripted(vm).is_empty() {
        return Ok(None);
    }
    let carry = vm.call(transport.into(), Value::Undefined, &[vm.slot(request, body::URL)])?;
    if carry.is_undefined() {
        return Ok(None);
    }
    let [method, redirect, cache] =
        [request::METHOD, request::REDIRECT, request::CACHE].map(|slot| vm.slot(request, slot));
    let (headers, signal) = (body::header_list(vm, request), signal.map(Value::Object).unwrap_or_default());
    let bytes = body::take(vm, request)?;
    if bytes.is_object() {
        return Err(vm.unsupported("a stream as the body of a request to a server of the same program"));
    }
    let promise = vm.call(carry, Value::Undefined, &[method, headers, bytes, redirect, cache, signal])?;
    if signal.is_object() && vm.promise_state(promise).is_some() {
        let remember: NativeFn = |vm, call| {
            let [signal] = vm.captured(call);
            response::remember_signal(vm, object(call.argument(0)), object(signal));
            Ok(Value::Undefined)
        };
        vm.upon(object(promise), remember, |_, _| Ok(Value::Undefined), &[signal]);
    }
    Ok(Some(promise))
}

/// `(status, statusText, headers, url, isRedirected, source)`: a `Response`. Without a source it has no body.
pub fn response(vm: &mut Vm, call: &Call) -> JsResult {
    let (status, url) = (vm.to_uint32(call.argument(0))? as u16, text(vm, call.argument(3))?);
    let (headers, is_redirected, source) = (call.argument(2), vm.to_boolean(call.argument(4)), call.argument(5));
    let body = if source.is_object() { vm.string("") } else { Value::Null };
    let reply = Reply { kind: "basic", status, url, is_redirected, headers, body, may_fail: false };
    let response = response::fetched(vm, &reply, None)?;
    vm.set_slot(response, response::STATUS_TEXT, call.argument(1));
    if let Value::Object(body) = vm.slot(response, body::BODY) {
        vm.set_slot(body, contents::SOURCE, source);
    }
    Ok(response.into())
}

/// `(url, mayUseDefault)`: the status and the body with which `@respond` or the default answers. It is null for a network
/// error, and undefined if nothing answers.
pub fn scripted_answer(vm: &mut Vm, call: &Call) -> JsResult {
    let url = text(vm, call.argument(0))?;
    let exchange = Exchange::new(vm, Client::Nobody, "GET", &url);
    if !vm.to_boolean(call.argument(1)) && exchange.scripted(vm).is_empty() {
        return Ok(Value::Undefined);
    }
    let Some(answer) = exchange.choose_answer(vm)? else { return Ok(Value::Null) };
    let body = if status::has_null_body(answer.status) { vm.string("") } else { answer.body };
    let may_fail = exchange.scripted(vm).contains(&None);
    Ok(vm.new_array(vec![u32::from(answer.status).into(), body, may_fail.into()]).into())
}
