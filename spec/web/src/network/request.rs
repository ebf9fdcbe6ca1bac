//! `Request`.
//!
//! <https://fetch.spec.whatwg.org/#request-class>

use loopcheck_event_loop::Quirk;
use loopcheck_host::host_of;
use loopcheck_host::work::object;
use loopcheck_script::{Call, JsResult, Ref, Value, Vm};

use super::binding::{Blame, display_attributes, set_length, set_text, text, text_member, text_slot};
use super::body::{self, BODY, HEADERS, URL};
use super::headers::{self, Guard};
use super::{contents, server, url};
use crate::events::abort;
use crate::idl::{define_interface, define_slots, is_set, member, prototype_for_new, prototype_of};
use crate::network::environment::environment;
use crate::surroundings::origin::{Origin, origin};

pub(super) const CLASS: &str = "Request";

pub(super) const METHOD: usize = 3;
/// The signal that it follows, or undefined.
pub(super) const SOURCE_SIGNAL: usize = 4;
/// Its own, which is made only when asked for: a source would have to keep every one.
pub(super) const SIGNAL: usize = 5;
const KEEPALIVE: usize = 6;
/// On the server: whether its client has aborted it.
pub(super) const IS_ABANDONED: usize = 7;
/// On the server: where its client has made it.
pub(super) const PLACE: usize = 8;
/// The slots of `OPTIONS` start here.
pub(super) const MODE: usize = 9;
pub(super) const REDIRECT: usize = 10;
pub(super) const CACHE: usize = 11;
const SLOTS: usize = MODE + OPTIONS.len();

const REFERRER_POLICIES: &str = " no-referrer no-referrer-when-downgrade same-origin origin strict-origin \
    origin-when-cross-origin strict-origin-when-cross-origin unsafe-url";

/// Each option that is a string: its name, its default, and for an enumeration its type and values.
type Setting = (&'static str, &'static str, Option<(&'static str, &'static str)>);
const OPTIONS: [Setting; 7] = [
    ("mode", "cors", Some(("RequestMode", "same-origin no-cors cors navigate"))),
    ("redirect", "follow", Some(("RequestRedirect", "follow error manual"))),
    ("cache", "default", Some(("RequestCache", "default no-store reload no-cache force-cache only-if-cached"))),
    ("credentials", "same-origin", Some(("RequestCredentials", "omit same-origin include"))),
    ("referrerPolicy", "", Some(("ReferrerPolicy", REFERRER_POLICIES))),
    ("referrer", "about:client", None),
    ("integrity", "", None),
];

pub(super) fn install(vm: &mut Vm) {
    let prototype = define_interface(vm, CLASS, None, |vm, call| {
        let prototype = prototype_for_new(vm, call)?;
        construct(vm, Blame(call, CLASS), prototype).map(Value::Object)
    });
    set_length(vm, prototype, 1);
    body::define(vm, prototype, CLASS);
    let mut attributes = vec![("method", METHOD), ("headers", HEADERS), ("keepalive", KEEPALIVE)];
    attributes.extend(OPTIONS.iter().map(|(name, ..)| *name).zip(MODE..));
    define_slots(vm, prototype, CLASS, &attributes);
    let (empty, half) = (vm.string(""), vm.string("half"));
    let constants = [
        ("destination", empty),
        ("duplex", half),
        ("isReloadNavigation", false.into()),
        ("isHistoryNavigation", false.into()),
    ];
    for (name, value) in constants {
        vm.define_accessor(prototype, name, |vm, call| Ok(vm.captured::<1>(call)[0]), None, &[value]);
    }
    vm.define_accessor(prototype, "signal", signal, None, &[]);
    vm.define_method(prototype, "clone", 0, |vm, call| {
        let copy = body::clone(vm, Blame(call, CLASS), SLOTS)?;
        share_signal(vm, object(call.this), copy).map(|()| copy.into())
    });
    let shown = "method url headers destination referrer referrerPolicy mode credentials cache redirect integrity \
        keepalive isReloadNavigation isHistoryNavigation signal";
    display_attributes(vm, prototype, CLASS, shown);
}

fn signal(vm: &mut Vm, call: &Call) -> JsResult {
    Blame(call, CLASS).this(vm, 0).and_then(|request| own_signal(vm, request))
}

fn own_signal(vm: &mut Vm, request: Ref) -> JsResult {
    if vm.slot(request, SIGNAL).is_undefined() {
        let signal = abort::dependent_signal(vm, &Vec::from_iter(vm.slot(request, SOURCE_SIGNAL).as_object()))?;
        vm.set_slot(request, SIGNAL, signal);
        if is_set(vm, request, IS_ABANDONED) {
            server::reveal_abort(vm, signal)?;
        }
    }
    Ok(vm.slot(request, SIGNAL))
}

/// Has `copy` follow what `request` follows. On the server that may be the client, for which only its own signal stands.
fn share_signal(vm: &mut Vm, request: Ref, copy: Ref) -> JsResult<()> {
    let source = if environment(vm).serves { own_signal(vm, request)? } else { vm.slot(request, SOURCE_SIGNAL) };
    vm.set_slot(copy, SOURCE_SIGNAL, source);
    [SIGNAL, IS_ABANDONED].into_iter().for_each(|slot| vm.set_slot(copy, slot, Value::Undefined));
    Ok(())
}

fn default_slots(vm: &mut Vm, url: Value) -> [Value; SLOTS] {
    let mut slots = [Value::Undefined; SLOTS];
    (slots[URL], slots[BODY], slots[METHOD], slots[KEEPALIVE]) = (url, Value::Null, vm.string("GET"), false.into());
    OPTIONS.iter().zip(MODE..).for_each(|((_, default, _), slot)| slots[slot] = vm.string(*default));
    slots
}

/// A request as a server gets it.
pub(super) fn incoming(vm: &mut Vm, [method, url, list, bytes]: [Value; 4]) -> Ref {
    let mut slots = default_slots(vm, url);
    slots[HEADERS] = headers::new_headers(vm, list, Guard::None).into();
    (slots[METHOD], slots[BODY]) = (method, contents::remote(vm, bytes, None));
    vm.new_record(prototype_of(vm, CLASS), CLASS, &slots)
}

/// The method as it is sent, or else what is wrong with it.
pub(super) fn normalize_method(method: &str) -> Result<String, String> {
    let upper = method.to_ascii_uppercase();
    match upper.as_str() {
        _ if !headers::is_token(method) => Err(format!("'{method}' is not a valid HTTP method.")),
        _ if headers::is_forbidden_method(method) => Err(format!("'{method}' HTTP method is unsupported.")),
        "DELETE" | "GET" | "HEAD" | "OPTIONS" | "POST" | "PUT" => Ok(upper),
        _ => Ok(method.into()),
    }
}

fn parse_input(vm: &mut Vm, blame: Blame, input: Value) -> JsResult {
    let input = text(vm, input)?;
    let Some(url) = url::resolve(vm, &input) else {
        return Err(blame.error(vm, format!("Failed to parse URL from {input}")));
    };
    if !url.username().is_empty() || url.password().is_some() {
        let fault = format!("Request cannot be constructed from a URL that includes credentials: {input}");
        return Err(blame.error(vm, fault));
    }
    Ok(vm.string(url.as_str()))
}

/// The constructor's steps, on the first two arguments of a call.
pub(super) fn construct(vm: &mut Vm, blame: Blame, prototype: Ref) -> JsResult<Ref> {
    blame.require(vm, 1)?;
    let (input, init) = (vm.as_record(blame.0.argument(0), CLASS), blame.dictionary(vm, 1, "RequestInit")?);
    let slots = match input {
        Some(input) => std::array::from_fn(|slot| vm.slot(input, slot)),
        None => parse_input(vm, blame, blame.0.argument(0)).map(|url| default_slots(vm, url))?,
    };
    let request = vm.new_record(prototype, CLASS, &slots);
    input.map_or(Ok(()), |input| share_signal(vm, input, request))?;
    apply_options(vm, blame, request, init)?;

    let (method, is_no_cors) = (text_slot(vm, request, METHOD), text_slot(vm, request, MODE) == "no-cors");
    if is_no_cors && !["GET", "HEAD", "POST"].contains(&method.as_str()) {
        return Err(blame.error(vm, format!("'{method}' is unsupported in no-cors mode.")));
    }
    let own =
        headers::new_headers(vm, Value::Undefined, if is_no_cors { Guard::RequestNoCors } else { Guard::Request });
    vm.set_slot(request, HEADERS, own);
    let given = member(vm, init, "headers")?;
    headers::fill(vm, blame, own, if given.is_undefined() { slots[HEADERS] } else { given })?;

    let given = member(vm, init, "body")?;
    if (!given.is_nullish() || slots[BODY].is_object()) && (method == "GET" || method == "HEAD") {
        return Err(blame.error(vm, "Request with GET/HEAD method cannot have body."));
    }
    // Firefox sends no streams, and so takes one for a string.
    let is_text = vm.as_record(given, crate::streams::READABLE).is_some()
        && environment(vm).has_origin
        && host_of(vm).is_version_2()
        && host_of(vm).has_quirk(Quirk::StreamsOfFirefox);
    if let Some(stream) = if is_text { None } else { body::of_stream(vm, blame, given)? } {
        if text_member(vm, init, "duplex")?.as_deref() != Some("half") {
            return Err(blame.error(vm, "The `duplex` member must be specified for a request with a streaming body"));
        }
        vm.set_slot(request, BODY, stream);
    } else if !given.is_nullish() {
        body::extract(vm, given)?.attach(vm, request)?;
    } else if let (Some(input), Value::Object(inherited)) = (input, slots[BODY]) {
        if body::is_unusable(vm, input)? {
            return Err(blame.error(vm, "Cannot construct a Request with a Request object that has already been used."));
        }
        let proxy = contents::proxy(vm, inherited)?;
        vm.set_slot(request, BODY, proxy);
    }
    Ok(request)
}

fn enumerated(vm: &mut Vm, blame: Blame, init: Value, (name, _, values): Setting) -> JsResult<Option<String>> {
    let value = text_member(vm, init, name)?;
    if let Some((value, (kind, allowed))) = value.as_ref().zip(values)
        && !allowed.split(' ').any(|allowed| allowed == value)
    {
        let fault = format!(
            "Failed to read the '{name}' property from 'RequestInit': \
             The provided value '{value}' is not a valid enum value of type {kind}."
        );
        return Err(blame.error(vm, fault));
    }
    Ok(value)
}

/// All of `init` but its headers and body.
fn apply_options(vm: &mut Vm, blame: Blame, request: Ref, init: Value) -> JsResult<()> {
    for (setting, slot) in OPTIONS.into_iter().zip(MODE..) {
        let Some(mut value) = enumerated(vm, blame, init, setting)? else { continue };
        if setting.0 == "referrer" && !value.is_empty() {
            let referrer = url::resolve(vm, &value);
            let referrer =
                referrer.ok_or_else(|| blame.error(vm, format!("Referrer '{value}' is not a valid URL.")))?;
            let is_foreign = environment(vm).has_origin && Origin::of_url(&referrer) != Some(origin(vm));
            value = if is_foreign { setting.1.into() } else { referrer.into() };
        }
        set_text(vm, request, slot, &value);
    }
    enumerated(vm, blame, init, ("priority", "auto", Some(("RequestPriority", "high low auto"))))?;
    let mode = text_slot(vm, request, MODE);
    if mode == "navigate" {
        let fault = "Cannot construct a Request with a RequestInit whose mode member is set as 'navigate'.";
        return Err(blame.error(vm, fault));
    }
    if text_slot(vm, request, CACHE) == "only-if-cached" && mode != "same-origin" {
        return Err(blame.error(vm, "'only-if-cached' can be set only with 'same-origin' mode"));
    }
    if let Some(method) = text_member(vm, init, "method")? {
        let method = normalize_method(&method).map_err(|fault| blame.error(vm, fault))?;
        set_text(vm, request, METHOD, &method);
    }
    // Only undici has this member. It takes the request, as a mock or a proxy does.
    if environment(vm).reads_in_microtasks && !member(vm, init, "dispatcher")?.is_nullish() {
        return Err(vm.unsupported("the `dispatcher` of a request"));
    }
    let keepalive = member(vm, init, "keepalive")?;
    if !keepalive.is_undefined() {
        vm.set_slot(request, KEEPALIVE, vm.to_boolean(keepalive));
    }
    if !member(vm, init, "signal")?.is_undefined() {
        let signal = abort::signal_option(vm, init)?;
        vm.set_slot(request, SOURCE_SIGNAL, signal.map(Value::Object).unwrap_or_default());
    }
    Ok(())
}
