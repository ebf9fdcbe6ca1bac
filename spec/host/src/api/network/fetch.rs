//! `fetch` and `Response`. No request leaves the model: `@respond` says how each may be answered.
//!
//! <https://fetch.spec.whatwg.org/#fetch-method>

use std::sync::LazyLock;

use loopcheck_event_loop::{Item, Rule, Serial, Turn};
use loopcheck_script::{Abrupt, Call, ErrorKind, JsResult, OnWrite, Ref, Site, Value, Vm, caught, intrinsics, names};
use url::Url;

use super::Task;
use crate::Leaning;
use crate::api::{
    abort, browser, define_interface, define_slots, illegal_invocation, is_set, member, prototype_for_new, prototype_of,
};
use crate::work;

/// ASSUMPTION: where the page is.
pub(crate) const ORIGIN: &str = "http://localhost";
static BASE: LazyLock<Url> = LazyLock::new(|| Url::parse(ORIGIN).expect("a valid URL"));

const CLASS: &str = "Response";
const STATUS: usize = 0;
const OK: usize = 1;
const URL: usize = 2;
/// A string, or null.
const BODY: usize = 3;
const BODY_USED: usize = 4;
const SIGNAL: usize = 5;

const NULL_BODY_STATUSES: [u16; 3] = [204, 205, 304];

pub(crate) fn install(vm: &mut Vm) {
    vm.define_method(intrinsics::GLOBAL, "fetch", 1, |vm, call| promised(vm, call, fetch));
    let response = define_interface(vm, CLASS, None, construct);
    define_slots(vm, response, CLASS, &[("status", STATUS), ("ok", OK), ("url", URL), ("bodyUsed", BODY_USED)]);
    vm.define_methods(
        response,
        &[
            ("text", 0, |vm, call| promised(vm, call, |vm, call, promise| consume(vm, call, promise, false))),
            ("json", 0, |vm, call| promised(vm, call, |vm, call, promise| consume(vm, call, promise, true))),
            ("clone", 0, clone),
        ],
    );
    vm.lacks(
        response,
        "response.",
        "headers statusText type redirected body arrayBuffer blob bytes formData",
        OnWrite::Refuse,
    );
    vm.lacks(crate::api::interface_object(vm, response), "Response.", "json error redirect", OnWrite::Define);
}

pub(crate) fn short_url(url: &str) -> &str {
    url.strip_prefix(ORIGIN).filter(|path| path.starts_with('/')).unwrap_or(url)
}

/// An operation that returns a promise rejects it instead of throwing.
fn promised(vm: &mut Vm, call: &Call, steps: fn(&mut Vm, &Call, Ref) -> JsResult<()>) -> JsResult {
    let promise = vm.new_promise();
    if let Err(reason) = caught(steps(vm, call, promise))? {
        vm.reject_promise(promise, reason);
    }
    Ok(promise.into())
}

/// `fetch-response`.
fn fetch(vm: &mut Vm, call: &Call, promise: Ref) -> JsResult<()> {
    /// A request is copied and hashed with every state.
    const REQUEST_WORK: u64 = 200;
    vm.spend(REQUEST_WORK)?;
    crate::api::window::check_call(vm, call, 1)?;
    let (input, init) = (vm.to_text(call.argument(0))?, call.argument(1));
    let (body, method) = (member(vm, init, "body")?, member(vm, init, "method")?);
    let method = if method.is_undefined() { "GET".into() } else { vm.to_text(method)?.to_ascii_uppercase() };
    let signal = abort::signal_option(vm, init)?;
    let Ok(mut url) = BASE.join(&input) else { return Err(vm.type_error(format!("Failed to parse URL from {input}"))) };
    if !body.is_nullish() && (method == "GET" || method == "HEAD") {
        return Err(
            vm.type_error("Failed to execute 'fetch' on 'Window': Request with GET/HEAD method cannot have body.")
        );
    }
    check_options(vm, init, &method)?;
    abort::throw_if_aborted(vm, signal)?;
    let signal = signal.map(|signal| (signal, requests_of(vm, signal).last().map_or(0, |(place, ..)| place + 1)));
    url.set_fragment(None);
    let task = Task::Response { promise, url: url.into(), is_head: method == "HEAD", signal, at: vm.site() };
    browser(vm).apply(Rule::StartParallel(work::Task::Network(task)));
    Ok(())
}

/// The requests of a signal that have had no response, oldest first, each with its place in that order.
fn requests_of(vm: &mut Vm, wanted: Ref) -> Vec<(u32, Serial, Ref)> {
    let requests = browser(vm).world.event_loop.pending().filter_map(|pending| match pending {
        (
            Turn::Parallel(serial),
            Item::Task(&work::Task::Network(Task::Response { promise, signal: Some((signal, place)), .. })),
        ) if signal == wanted => Some((place, serial, promise)),
        _ => None,
    });
    let mut requests: Vec<_> = requests.collect();
    requests.sort_unstable();
    requests
}

/// `fetch-abort`. Returns whether there was a request to abort.
pub(crate) fn abort_requests(vm: &mut Vm, signal: Ref, reason: Value) -> bool {
    let requests = requests_of(vm, signal);
    for &(_, serial, promise) in &requests {
        browser(vm).apply(Rule::CancelParallel(serial));
        vm.reject_promise(promise, reason);
    }
    !requests.is_empty()
}

/// The checks of the Request constructor that a mistyped option runs into. A valid option changes no schedule.
fn check_options(vm: &mut Vm, init: Value, method: &str) -> JsResult<()> {
    const ENUMERATIONS: [(&str, &str); 4] = [
        ("cache", "default no-store reload no-cache force-cache only-if-cached"),
        ("credentials", "omit same-origin include"),
        ("mode", "same-origin no-cors cors"),
        ("redirect", "follow error manual"),
    ];
    let is_token = |text: &str| {
        !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
    };
    let invalid =
        |vm: &mut Vm, fault: String| Err(vm.type_error(format!("Failed to execute 'fetch' on 'Window': {fault}")));
    if !is_token(method) || ["CONNECT", "TRACE", "TRACK"].contains(&method) {
        return invalid(vm, format!("'{method}' is not a valid HTTP method."));
    }
    for (name, allowed) in ENUMERATIONS {
        let value = member(vm, init, name)?;
        if let Some(value) = (!value.is_undefined()).then(|| vm.to_text(value)).transpose()?
            && !allowed.split(' ').any(|allowed| allowed == value)
        {
            return invalid(vm, format!("'{value}' is not a valid value for '{name}'."));
        }
    }
    let Value::Object(headers) = member(vm, init, "headers")? else { return Ok(()) };
    let names = match vm.get_method(headers, names::SYMBOL_ITERATOR)? {
        Some(_) => vm
            .iterable_to_list(headers.into())?
            .into_iter()
            .map(|pair| vm.get(pair, 0))
            .collect::<JsResult<Vec<_>>>()?,
        None => vm.own_keys(headers)?.into_iter().map(|key| vm.key_value(key)).collect(),
    };
    for name in names {
        if !is_token(&vm.to_text(name)?) {
            return invalid(vm, "Invalid name".into());
        }
    }
    Ok(())
}

fn new_response(vm: &mut Vm, prototype: Ref, status: u16, url: &str, body: Value) -> Ref {
    let slots = [
        u32::from(status).into(),
        (200..300).contains(&status).into(),
        vm.string(url),
        body,
        false.into(),
        Value::Undefined,
    ];
    vm.new_record(prototype, CLASS, &slots)
}

/// The task in which a response's headers arrive, or the request fails.
pub(crate) fn respond(
    vm: &mut Vm,
    promise: Ref,
    url: &str,
    is_head: bool,
    signal: Option<Ref>,
    at: Site,
) -> JsResult<()> {
    let path_of = |url: &str| BASE.join(url).map(|url| url.path().to_owned()).unwrap_or_default();
    let (path, browser) = (path_of(url), browser(vm));
    let matching = browser.options.surroundings.responses.iter().filter(|respond| path_of(&respond.path) == path);
    let mut answers: Vec<_> = matching.map(|respond| respond.answer.clone()).collect();
    if answers.is_empty() {
        browser.turn.transcript.leanings.insert(Leaning::DefaultResponse);
        answers.push(Some((200, format!(r#"{{"url":"{}"}}"#, path.replace('\\', r"\\").replace('"', "\\\"")))));
    }
    let Some((status, body)) = answers.swap_remove(browser.choose(answers.len() as u8)) else {
        let error = vm.new_error(ErrorKind::Type, "Failed to fetch");
        return settle(vm, promise, Err(Abrupt::Throw(error.into())), at);
    };
    let body = if is_head || NULL_BODY_STATUSES.contains(&status) { Value::Null } else { vm.string(body) };
    let response = new_response(vm, prototype_of(vm, "Response"), status, url, body);
    vm.set_slot(response, SIGNAL, signal.map(Value::Object).unwrap_or_default());
    vm.resolve_promise(promise, response.into())
}

/// An error that the host makes in a task of its own is placed where the program asked for that task.
fn settle(vm: &mut Vm, promise: Ref, result: JsResult, at: Site) -> JsResult<()> {
    match caught(result)? {
        Ok(value) => vm.resolve_promise(promise, value),
        Err(error) => {
            vm.place_error(error, at);
            vm.reject_promise(promise, error);
            Ok(())
        }
    }
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let prototype = prototype_for_new(vm, call)?;
    let body = match call.argument(0) {
        Value::Undefined | Value::Null => Value::Null,
        Value::Object(_) => return Err(vm.unsupported("a response body that is not a string")),
        text => vm.to_string(text).map(|text| vm.string(text))?,
    };
    let status = member(vm, call.argument(1), "status")?;
    let status = if status.is_undefined() { 200 } else { vm.to_uint32(status)? as u16 };
    if !(200..600).contains(&status) {
        return Err(vm.range_error(format!(
            "Failed to construct 'Response': The status provided ({status}) is outside the range [200, 599]."
        )));
    }
    if body != Value::Null && NULL_BODY_STATUSES.contains(&status) {
        return Err(vm.type_error("Failed to construct 'Response': Response with null body status cannot have body"));
    }
    Ok(new_response(vm, prototype, status, "", body).into())
}

fn unused(vm: &mut Vm, call: &Call, method: &str, fault: &str) -> JsResult<Ref> {
    let response = vm.as_record(call.this, CLASS).ok_or_else(|| illegal_invocation(vm))?;
    if is_set(vm, response, BODY_USED) {
        Err(vm.type_error(format!("Failed to execute '{method}' on 'Response': {fault}")))
    } else {
        Ok(response)
    }
}

fn clone(vm: &mut Vm, call: &Call) -> JsResult {
    let response = unused(vm, call, "clone", "Response body is already used")?;
    let slots = [STATUS, OK, URL, BODY, BODY_USED, SIGNAL].map(|slot| vm.slot(response, slot));
    Ok(vm.new_record(prototype_of(vm, "Response"), CLASS, &slots).into())
}

/// `fetch-body`.
fn consume(vm: &mut Vm, call: &Call, promise: Ref, is_json: bool) -> JsResult<()> {
    let (response, at) =
        (unused(vm, call, if is_json { "json" } else { "text" }, "body stream already read")?, vm.site());
    let text = vm.slot(response, BODY);
    if text == Value::Null {
        let empty = vm.string("");
        return finish_body(vm, promise, empty, is_json, None, at);
    }
    vm.set_slot(response, BODY_USED, true);
    let url = vm.to_text(vm.slot(response, URL))?;
    let signal = vm
        .slot(response, SIGNAL)
        .as_object()
        .map(|signal| (signal, abort::throw_if_aborted(vm, Some(signal)).is_err()));
    browser(vm).apply(Rule::StartParallel(work::Task::Network(Task::Body { promise, url, text, is_json, signal, at })));
    Ok(())
}

pub(crate) fn finish_body(
    vm: &mut Vm,
    promise: Ref,
    text: Value,
    is_json: bool,
    signal: Option<(Ref, bool)>,
    at: Site,
) -> JsResult<()> {
    // An abort during the read comes too late if the last byte had arrived, and this task was queued, by then.
    if let Some((signal, was_aborted)) = signal
        && let Err(Abrupt::Throw(reason)) = abort::throw_if_aborted(vm, Some(signal))
        && (was_aborted || browser(vm).choose(2) == 0)
    {
        vm.reject_promise(promise, reason);
        return Ok(());
    }
    let result = if is_json { vm.to_string(text).and_then(|text| vm.parse_json(&text)) } else { Ok(text) };
    settle(vm, promise, result, at)
}
