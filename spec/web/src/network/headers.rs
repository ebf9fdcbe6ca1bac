//! `Headers`, and the header lists that requests and responses carry.
//!
//! <https://fetch.spec.whatwg.org/#headers-class>

use std::collections::BTreeMap;

use loopcheck_script::{Call, JsResult, Ref, Value, Vm};

use super::binding::{Blame, define_display, likeness, number_slot, text};
use super::pairs::{self, LIST, Pairs};
use crate::idl::{define_interface, prototype_for_new, prototype_of};
use crate::network::environment::environment;

pub(super) const CLASS: &str = "Headers";
const GUARD: usize = 1;

pub(super) const CONTENT_TYPE: &str = "content-type";
pub(super) const SET_COOKIE: &str = "set-cookie";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Guard {
    None,
    Request,
    RequestNoCors,
    Response,
    Immutable,
}

const GUARDS: [Guard; 5] = [Guard::None, Guard::Request, Guard::RequestNoCors, Guard::Response, Guard::Immutable];

const FORBIDDEN_IN_REQUESTS: &str = "accept-charset accept-encoding access-control-request-headers \
    access-control-request-method connection content-length cookie cookie2 date dnt expect host keep-alive origin \
    referer set-cookie te trailer transfer-encoding upgrade via";
const FORM_TYPES: [&str; 3] = ["application/x-www-form-urlencoded", "multipart/form-data", "text/plain"];

pub(super) fn install(vm: &mut Vm) {
    let prototype = define_interface(vm, CLASS, None, |vm, call| {
        let prototype = prototype_for_new(vm, call)?;
        let headers = vm.new_record(prototype, CLASS, &[Value::Undefined, 0.into()]);
        fill(vm, Blame(call, CLASS), headers, call.argument(0)).map(|()| headers.into())
    });
    pairs::define_iteration(vm, CLASS);
    vm.define_methods(
        prototype,
        &[
            ("append", 2, |vm, call| add(vm, call, |pairs, name, value| pairs.push((name, value)))),
            ("set", 2, |vm, call| {
                add(vm, call, |pairs, name, value| pairs::set(pairs, name, value, str::eq_ignore_ascii_case))
            }),
            ("get", 1, |vm, call| Ok(look_up(vm, call)?.map_or(Value::Null, |value| vm.string(value)))),
            ("has", 1, |vm, call| Ok(look_up(vm, call)?.is_some().into())),
            ("delete", 1, delete),
            ("getSetCookie", 0, |vm, call| {
                let headers = Blame(call, CLASS).this(vm, 0)?;
                let cookies = values(vm, vm.slot(headers, LIST), SET_COOKIE)?;
                Ok(vm.new_array(cookies).into())
            }),
        ],
    );
    define_display(vm, prototype, show, &[]);
}

pub(super) fn new_headers(vm: &mut Vm, list: Value, guard: Guard) -> Ref {
    // Each request and each response has headers, and Node loads all three classes together.
    loopcheck_host::host_of(vm).warm_up(loopcheck_script::Slow::Fetch);
    let guard = if guard == Guard::Immutable || environment(vm).has_origin { guard } else { Guard::None };
    vm.new_record(prototype_of(vm, CLASS), CLASS, &[list, (guard as u32).into()])
}

pub(super) fn copy(vm: &mut Vm, headers: Ref) -> Ref {
    new_headers(vm, vm.slot(headers, LIST), guard(vm, headers))
}

fn guard(vm: &Vm, headers: Ref) -> Guard {
    GUARDS[number_slot(vm, headers, GUARD) as usize]
}

pub(super) fn is_token(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
}

/// A value without the white space around it, unless it is no header's value.
pub(super) fn normalize(value: &str) -> Option<&str> {
    Some(value.trim_matches([' ', '\t', '\r', '\n'])).filter(|value| !value.contains(['\0', '\r', '\n']))
}

pub(super) fn is_forbidden_method(method: &str) -> bool {
    ["CONNECT", "TRACE", "TRACK"].iter().any(|forbidden| forbidden.eq_ignore_ascii_case(method))
}

/// A MIME type without its parameters.
pub(super) fn essence(mime: &str) -> String {
    mime.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

impl Guard {
    /// A header that it does not admit is dropped without an error.
    pub fn admits(self, name: &str, value: &str) -> bool {
        let name = name.to_ascii_lowercase();
        match (self, name.as_str()) {
            (Guard::Request, "x-http-method" | "x-http-method-override" | "x-method-override") => {
                !value.split(',').any(|method| is_forbidden_method(method.trim()))
            }
            (Guard::Request, name) => {
                !(name.starts_with("proxy-")
                    || name.starts_with("sec-")
                    || FORBIDDEN_IN_REQUESTS.split(' ').any(|forbidden| forbidden == name))
            }
            (Guard::RequestNoCors, "accept" | "accept-language" | "content-language") => value.len() <= 128,
            (Guard::RequestNoCors, CONTENT_TYPE) => FORM_TYPES.contains(&essence(value).as_str()),
            (Guard::RequestNoCors, _) | (Guard::Response, SET_COOKIE | "set-cookie2") => false,
            _ => true,
        }
    }
}

fn values(vm: &mut Vm, list: Value, wanted: &str) -> JsResult<Vec<Value>> {
    let pairs = pairs::from_list(vm, list)?.into_iter();
    Ok(pairs.filter(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value).collect())
}

/// The values of one name in a header list, combined.
pub(super) fn get(vm: &mut Vm, list: Value, name: &str) -> JsResult<Option<String>> {
    let values = values(vm, list, name)?.into_iter().map(|value| text(vm, value)).collect::<JsResult<Vec<_>>>()?;
    Ok((!values.is_empty()).then(|| values.join(", ")))
}

/// The list, with this header if it has none of that name.
pub(super) fn with_default(vm: &mut Vm, list: Value, name: &str, value: &str) -> JsResult {
    let mut pairs = pairs::from_list(vm, list)?;
    if pairs.iter().any(|(known, _)| known.eq_ignore_ascii_case(name)) {
        return Ok(list);
    }
    pairs.push((name.into(), vm.string(value)));
    Ok(pairs::to_list(vm, pairs))
}

/// Gives `headers` the type of a body, unless they have one.
pub(super) fn imply_type(vm: &mut Vm, headers: Ref, mime: Option<&str>) -> JsResult<()> {
    let Some(mime) = mime.filter(|mime| guard(vm, headers).admits(CONTENT_TYPE, mime)) else { return Ok(()) };
    with_default(vm, vm.slot(headers, LIST), CONTENT_TYPE, mime).map(|list| vm.set_slot(headers, LIST, list))
}

/// <https://fetch.spec.whatwg.org/#concept-header-list-sort-and-combine>
pub(super) fn sort_and_combine(vm: &mut Vm, headers: Ref) -> JsResult<Vec<(String, String)>> {
    let mut by_name = BTreeMap::<String, Vec<String>>::new();
    for (name, value) in pairs::read(vm, headers)? {
        by_name.entry(name.to_ascii_lowercase()).or_default().push(text(vm, value)?);
    }
    let combine = |(name, values): (String, Vec<String>)| {
        let values = if name == SET_COOKIE { values } else { vec![values.join(", ")] };
        values.into_iter().map(move |value| (name.clone(), value))
    };
    Ok(by_name.into_iter().flat_map(combine).collect())
}

fn checked_name(vm: &mut Vm, blame: Blame, name: Value) -> JsResult<String> {
    Some(blame.byte_string(vm, name)?).filter(|name| is_token(name)).ok_or_else(|| blame.error(vm, "Invalid name"))
}

/// "Validate": the header, if `headers` take it.
fn validate(vm: &mut Vm, blame: Blame, headers: Ref, [name, value]: [Value; 2]) -> JsResult<Option<(String, Value)>> {
    let (name, value) = (checked_name(vm, blame, name)?, blame.byte_string(vm, value)?);
    let value = normalize(&value).ok_or_else(|| blame.error(vm, "Invalid value"))?;
    match guard(vm, headers) {
        Guard::Immutable => Err(blame.error(vm, "Headers are immutable")),
        guard => Ok(guard.admits(&name, value).then(|| (name, vm.string(value)))),
    }
}

/// Appends what a `HeadersInit` holds.
pub(super) fn fill(vm: &mut Vm, blame: Blame, headers: Ref, init: Value) -> JsResult<()> {
    const FAULT: &str =
        "The provided value is not of type '(record<ByteString, ByteString> or sequence<sequence<ByteString>>)'.";
    let given = match init {
        Value::Undefined => return Ok(()),
        Value::Object(init) => pairs::convert(vm, blame, init, "Invalid value")?,
        _ => return Err(blame.error(vm, FAULT)),
    };
    let mut pairs = pairs::read(vm, headers)?;
    for pair in given {
        pairs.extend(validate(vm, blame, headers, pair)?);
    }
    pairs::write(vm, headers, pairs);
    Ok(())
}

fn add(vm: &mut Vm, call: &Call, edit: fn(&mut Pairs, String, Value)) -> JsResult {
    let blame = Blame(call, CLASS);
    let headers = blame.this(vm, 2)?;
    if let Some((name, value)) = validate(vm, blame, headers, [call.argument(0), call.argument(1)])? {
        let mut pairs = pairs::read(vm, headers)?;
        edit(&mut pairs, name, value);
        pairs::write(vm, headers, pairs);
    }
    Ok(Value::Undefined)
}

fn this_and_name(vm: &mut Vm, call: &Call) -> JsResult<(Ref, String)> {
    let blame = Blame(call, CLASS);
    Ok((blame.this(vm, 1)?, checked_name(vm, blame, call.argument(0))?))
}

fn look_up(vm: &mut Vm, call: &Call) -> JsResult<Option<String>> {
    let (headers, name) = this_and_name(vm, call)?;
    get(vm, vm.slot(headers, LIST), &name)
}

fn delete(vm: &mut Vm, call: &Call) -> JsResult {
    let (headers, unwanted) = this_and_name(vm, call)?;
    if guard(vm, headers) == Guard::Immutable {
        return Err(Blame(call, CLASS).error(vm, "Headers are immutable"));
    }
    let mut pairs = pairs::read(vm, headers)?;
    pairs.retain(|(name, _)| !name.eq_ignore_ascii_case(&unwanted));
    pairs::write(vm, headers, pairs);
    Ok(Value::Undefined)
}

/// Node shows the names as they were given.
fn show(vm: &mut Vm, call: &Call) -> JsResult {
    let Some(headers) = vm.as_record(call.this, CLASS) else { return Ok(call.this) };
    let mut shown = Pairs::new();
    for (name, _) in pairs::read(vm, headers)? {
        if !shown.iter().any(|(known, _)| known.eq_ignore_ascii_case(&name)) {
            let value = get(vm, vm.slot(headers, LIST), &name)?.unwrap_or_default();
            shown.push((name, vm.string(value)));
        }
    }
    Ok(likeness(vm, headers, shown))
}
