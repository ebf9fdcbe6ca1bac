//! `Response`.
//!
//! <https://fetch.spec.whatwg.org/#response-class>

use loopcheck_script::{Call, JsResult, NativeFn, Ref, Value, Vm};

use super::binding::{Blame, display_attributes, number_slot, set_text, text, text_slot};
use super::body::{self, BODY, HEADERS, URL};
use super::exchange::Reply;
use super::headers::{self, Guard};
use super::{contents, status, url};
use crate::events::abort;
use crate::idl::{define_interface, define_slots, interface_object, member, prototype_for_new, prototype_of};
use crate::network::environment::environment;

pub(super) const CLASS: &str = "Response";

pub(super) const STATUS: usize = 3;
pub(super) const STATUS_TEXT: usize = 4;
const TYPE: usize = 5;
const REDIRECTED: usize = 6;
/// In Node, of one that was fetched and has no body: the signal of its request, or undefined.
const SIGNAL: usize = 7;
const SLOTS: usize = 8;

pub(super) fn install(vm: &mut Vm) {
    let prototype = define_interface(vm, CLASS, None, construct);
    body::define(vm, prototype, CLASS);
    let attributes = [("status", STATUS), ("statusText", STATUS_TEXT), ("type", TYPE), ("redirected", REDIRECTED)];
    define_slots(vm, prototype, CLASS, &attributes);
    let ok: NativeFn = |vm, call| {
        Blame(call, CLASS).this(vm, 0).map(|response| (200..300).contains(&number_slot(vm, response, STATUS)).into())
    };
    vm.define_accessor(prototype, "ok", ok, None, &[]);
    vm.define_accessor(prototype, "headers", get_headers, None, &[]);
    vm.define_method(prototype, "clone", 0, |vm, call| {
        let copy = body::clone(vm, Blame(call, CLASS), SLOTS)?;
        if !is_aborted(vm, copy) {
            vm.set_slot(copy, SIGNAL, Value::Undefined);
        }
        Ok(copy.into())
    });
    display_attributes(vm, prototype, CLASS, "status statusText headers body bodyUsed ok redirected type url");

    let error: NativeFn = |vm, _| Ok(blank(vm, "error", Value::Undefined).into());
    let class = interface_object(vm, prototype);
    vm.define_methods(class, &[("json", 1, json), ("error", 0, error), ("redirect", 1, redirect)]);
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let (prototype, given, blame) = (prototype_for_new(vm, call)?, call.argument(0), Blame(call, CLASS));
    let stream = body::of_stream(vm, blame, given)?;
    let body = (!given.is_nullish() && stream.is_none()).then(|| body::extract(vm, given)).transpose()?;
    let response = initialize(vm, call, prototype, !given.is_nullish())?;
    match (stream, body) {
        (Some(stream), _) => vm.set_slot(response, BODY, stream),
        (_, Some(body)) => body.attach(vm, response)?,
        _ => {}
    }
    Ok(response.into())
}

fn new_response(vm: &mut Vm, prototype: Ref, kind: &str, headers: Ref) -> Ref {
    let (empty, kind, none) = (vm.string(""), vm.string(kind), Value::Undefined);
    vm.new_record(prototype, CLASS, &[headers.into(), Value::Null, empty, 0.into(), empty, kind, false.into(), none])
}

/// A response with status 0, no body, and headers that cannot be changed.
fn blank(vm: &mut Vm, kind: &str, list: Value) -> Ref {
    let headers = headers::new_headers(vm, list, Guard::Immutable);
    new_response(vm, prototype_of(vm, CLASS), kind, headers)
}

/// The response that `fetch` gives.
pub(super) fn fetched(vm: &mut Vm, reply: &Reply, signal: Option<Ref>) -> JsResult<Ref> {
    let response = blank(vm, reply.kind, reply.headers);
    let body = contents::fetched(vm, reply, signal)?;
    vm.set_slot(response, BODY, body);
    vm.set_slot(response, STATUS, u32::from(reply.status));
    vm.set_slot(response, REDIRECTED, reply.is_redirected);
    set_text(vm, response, URL, &reply.url);
    set_text(vm, response, STATUS_TEXT, status::reason(reply.status));
    signal.into_iter().for_each(|signal| remember_signal(vm, response, signal));
    Ok(response)
}

/// Node 20 fails a read after an abort even if there is no body, which would otherwise hold the signal.
pub(super) fn remember_signal(vm: &mut Vm, response: Ref, signal: Ref) {
    if vm.slot(response, BODY) == Value::Null && environment(vm).reads_in_microtasks {
        vm.set_slot(response, SIGNAL, signal);
    }
}

pub(super) fn is_aborted(vm: &Vm, response: Ref) -> bool {
    abort::throw_if_aborted(vm, vm.slot(response, SIGNAL).as_object()).is_err()
}

fn get_headers(vm: &mut Vm, call: &Call) -> JsResult {
    let response = Blame(call, CLASS).this(vm, 0)?;
    // A vague string is never empty.
    if !vm.hushed(|vm| text_slot(vm, response, URL).is_empty()).0 && !super::transport::is_set(vm) {
        super::exchange::assume_headers(vm);
    }
    Ok(vm.slot(response, HEADERS))
}

/// "Initialize a response", from the call's second argument.
fn initialize(vm: &mut Vm, call: &Call, prototype: Ref, has_body: bool) -> JsResult<Ref> {
    let blame = Blame(call, CLASS);
    let init = blame.dictionary(vm, 1, "ResponseInit")?;
    let [given, status, reason] = ["headers", "status", "statusText"].map(|name| member(vm, init, name));
    let (given, status, reason) = (given?, status?, reason?);
    let status = if status.is_undefined() { 200 } else { vm.to_uint32(status)? as u16 };
    let reason = if reason.is_undefined() { String::new() } else { blame.byte_string(vm, reason)? };
    if !(200..600).contains(&status) {
        let message = blame.message(vm, format!("The status provided ({status}) is outside the range [200, 599]."));
        return Err(vm.range_error(message));
    }
    if reason.chars().any(|character| character.is_ascii_control() && character != '\t') {
        return Err(blame.error(vm, "Invalid statusText"));
    }
    let headers = headers::new_headers(vm, Value::Undefined, Guard::Response);
    headers::fill(vm, blame, headers, given)?;
    let response = new_response(vm, prototype, "default", headers);
    vm.set_slot(response, STATUS, u32::from(status));
    set_text(vm, response, STATUS_TEXT, &reason);
    if has_body && status::has_null_body(status) {
        return Err(blame.error(vm, "Response with null body status cannot have body"));
    }
    Ok(response)
}

fn json(vm: &mut Vm, call: &Call) -> JsResult {
    Blame(call, CLASS).require(vm, 1)?;
    let json = vm.stringify_json(call.argument(0))?;
    if json.is_undefined() {
        return Err(Blame(call, CLASS).error(vm, "The data is not JSON serializable"));
    }
    let mut body = body::extract(vm, json)?;
    body.mime = Some("application/json".into());
    let response = initialize(vm, call, prototype_of(vm, CLASS), true)?;
    body.attach(vm, response).map(|()| response.into())
}

fn redirect(vm: &mut Vm, call: &Call) -> JsResult {
    let blame = Blame(call, CLASS);
    blame.require(vm, 1)?;
    let input = text(vm, call.argument(0))?;
    let status = if call.argument(1).is_undefined() { 302 } else { vm.to_uint32(call.argument(1))? as u16 };
    let url = url::resolve(vm, &input).ok_or_else(|| blame.error(vm, format!("Failed to parse URL from {input}")))?;
    if !status::is_redirect(status) {
        let message = blame.message(vm, "Invalid status code");
        return Err(vm.range_error(message));
    }
    let list = headers::with_default(vm, Value::Undefined, "location", url.as_str())?;
    let response = blank(vm, "default", list);
    vm.set_slot(response, STATUS, u32::from(status));
    Ok(response.into())
}
