//! `XMLHttpRequest`: the object and its request. `transfer` has what follows `send`, and `attributes` the response.
//!
//! <https://xhr.spec.whatwg.org/#interface-xmlhttprequest>

mod attributes;
mod transfer;

use loopcheck_script::{Abrupt, Attributes, Call, JsResult, NativeFn, OnWrite, Ref, Value, Vm};
pub(crate) use transfer::Progress;
pub(super) use transfer::receive;

use super::binding::{Blame, number_slot, set_text, text, text_slot};
use super::exchange::{Client, Exchange};
use super::headers::{self, CONTENT_TYPE, Guard};
use super::{body, pairs, request};
use crate::events::handlers::define_handler;
use crate::events::{dispatch, exception, target};
use crate::idl::{
    define_interface, define_slots, illegal_constructor, interface_object, is_set, prototype_for_new, prototype_of,
};
use crate::network::environment::environment;

const CLASS: &str = "XMLHttpRequest";
const UPLOAD_CLASS: &str = "XMLHttpRequestUpload";

/// The slots, after its listeners.
const STATE: usize = 1;
const METHOD: usize = 2;
const URL: usize = 3;
const IS_SYNCHRONOUS: usize = 4;
const REQUEST_HEADERS: usize = 5;
const TIMEOUT: usize = 6;
const WITH_CREDENTIALS: usize = 7;
const UPLOAD: usize = 8;
/// The "send() flag": an object that stands for this one use, so that steps left from an earlier one can tell.
const SENDING: usize = 9;
/// The length of a body whose upload has listeners and is not complete, or undefined.
const UPLOADING: usize = 10;
const RESPONSE_TYPE: usize = 11;
const OVERRIDE_TYPE: usize = 12;
const STATUS: usize = 13;
const STATUS_TEXT: usize = 14;
const RESPONSE_URL: usize = 15;
const RESPONSE_HEADERS: usize = 16;
/// All the bytes that will come, and how many have.
const BODY: usize = 17;
const RECEIVED: usize = 18;
const RESPONSE_OBJECT: usize = 19;
/// Whether the connection may be lost before the body's end.
const MAY_FAIL: usize = 20;
/// Until the program looks, where the first chunk ended is left open. This is then whether it may have been the whole body.
const OPEN_CUT: usize = 21;
/// The program has seen the first chunk, and the rest may come in two.
const MAY_CUT_AGAIN: usize = 22;
const SLOTS: usize = 23;

const UNSENT: u32 = 0;
const OPENED: u32 = 1;
const HEADERS_RECEIVED: u32 = 2;
const LOADING: u32 = 3;
const DONE: u32 = 4;

const PROGRESS_EVENTS: [&str; 7] = ["loadstart", "progress", "abort", "error", "load", "timeout", "loadend"];

pub(super) fn install(vm: &mut Vm) {
    let shared = target::define_target(vm, "XMLHttpRequestEventTarget", illegal_constructor);
    PROGRESS_EVENTS.into_iter().for_each(|name| define_handler(vm, shared, name));
    [CLASS, UPLOAD_CLASS].into_iter().for_each(|class| target::admit(vm, class));
    define_interface(vm, UPLOAD_CLASS, Some(shared), illegal_constructor);

    let prototype = define_interface(vm, CLASS, Some(shared), construct);
    define_handler(vm, prototype, "readystatechange");
    let class = interface_object(vm, prototype);
    for (state, name) in ["UNSENT", "OPENED", "HEADERS_RECEIVED", "LOADING", "DONE"].into_iter().enumerate() {
        [class, prototype].into_iter().for_each(|holder| vm.put(holder, name, state, Attributes::CONSTANT));
    }
    let plain = [("readyState", STATE), ("status", STATUS), ("statusText", STATUS_TEXT), ("responseURL", RESPONSE_URL)];
    define_slots(vm, prototype, CLASS, &plain);
    let get: NativeFn = |vm, call| {
        let (request, [slot]) = (Blame(call, CLASS).this(vm, 0)?, vm.captured(call));
        vm.to_length(slot).map(|slot| vm.slot(request, slot as usize))
    };
    vm.define_accessor(prototype, "upload", get, None, &[UPLOAD.into()]);
    vm.define_accessor(prototype, "timeout", get, Some(set_timeout), &[TIMEOUT.into()]);
    vm.define_accessor(prototype, "withCredentials", get, Some(set_with_credentials), &[WITH_CREDENTIALS.into()]);
    vm.define_accessor(prototype, "responseType", get, Some(attributes::set_response_type), &[RESPONSE_TYPE.into()]);
    vm.define_methods(
        prototype,
        &[
            ("open", 2, open),
            ("setRequestHeader", 2, set_request_header),
            ("send", 0, send),
            ("abort", 0, transfer::abort),
        ],
    );
    attributes::install(vm, prototype);
    vm.lacks(prototype, "xhr.", "responseXML", OnWrite::Refuse);
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let (prototype, mut slots) = (prototype_for_new(vm, call)?, [Value::Undefined; SLOTS]);
    slots[UPLOAD] = vm.new_record(prototype_of(vm, UPLOAD_CLASS), UPLOAD_CLASS, &[Value::Undefined]).into();
    (slots[STATE], slots[TIMEOUT], slots[WITH_CREDENTIALS]) = (UNSENT.into(), 0.into(), false.into());
    slots[RESPONSE_TYPE] = vm.string("");
    let request = vm.new_record(prototype, CLASS, &slots);
    forget_response(vm, request);
    Ok(request.into())
}

/// Sets its response to a network error.
fn forget_response(vm: &mut Vm, request: Ref) {
    [STATUS, RECEIVED].into_iter().for_each(|slot| vm.set_slot(request, slot, 0));
    [STATUS_TEXT, RESPONSE_URL].into_iter().for_each(|slot| set_text(vm, request, slot, ""));
    for slot in [RESPONSE_HEADERS, BODY, RESPONSE_OBJECT, MAY_FAIL, OPEN_CUT, MAY_CUT_AGAIN] {
        vm.set_slot(request, slot, Value::Undefined);
    }
}

fn state(vm: &Vm, request: Ref) -> u32 {
    number_slot(vm, request, STATE)
}

fn fault(vm: &mut Vm, call: &Call, name: &str, fault: &str) -> Abrupt {
    let message = Blame(call, CLASS).message(vm, fault);
    exception::dom_exception(vm, name, &message)
}

/// A window allows a synchronous request neither a timeout nor a response type.
fn blocks_a_window(vm: &mut Vm, is_synchronous: bool) -> bool {
    is_synchronous && environment(vm).restricts_blocking
}

/// The receiver, if it is open and has not been sent.
fn opened(vm: &mut Vm, call: &Call, required: usize) -> JsResult<Ref> {
    let request = Blame(call, CLASS).this(vm, required)?;
    if state(vm, request) != OPENED || is_set(vm, request, SENDING) {
        return Err(fault(vm, call, "InvalidStateError", "The object's state must be OPENED."));
    }
    Ok(request)
}

fn open(vm: &mut Vm, call: &Call) -> JsResult {
    let blame = Blame(call, CLASS);
    let request = blame.this(vm, 2)?;
    let (method, input) = (blame.byte_string(vm, call.argument(0))?, text(vm, call.argument(1))?);
    let method = request::normalize_method(&method).map_err(|message| {
        fault(vm, call, if headers::is_token(&method) { "SecurityError" } else { "SyntaxError" }, &message)
    })?;
    let url = crate::history::base(vm).join(&input).map_err(|_| fault(vm, call, "SyntaxError", "Invalid URL"))?;
    if !call.argument(3).is_nullish() && super::server::is_reachable(vm) {
        return Err(vm.unsupported("a user name given to `xhr.open` under `@server`"));
    }
    let is_synchronous = call.arguments.len() > 2 && !vm.to_boolean(call.argument(2));
    for (slot, what) in [(TIMEOUT, "timeout"), (RESPONSE_TYPE, "response type")] {
        if blocks_a_window(vm, is_synchronous) && is_set(vm, request, slot) {
            return Err(fault(vm, call, "InvalidAccessError", &format!("Synchronous requests must not set a {what}.")));
        }
    }
    transfer::stop(vm, request)?;
    forget_response(vm, request);
    [REQUEST_HEADERS, UPLOADING].into_iter().for_each(|slot| vm.set_slot(request, slot, Value::Undefined));
    vm.set_slot(request, IS_SYNCHRONOUS, is_synchronous);
    set_text(vm, request, METHOD, &method);
    set_text(vm, request, URL, url.as_str());
    if state(vm, request) != OPENED {
        vm.set_slot(request, STATE, OPENED);
        dispatch::fire(vm, request, "readystatechange")?;
    }
    Ok(Value::Undefined)
}

fn set_request_header(vm: &mut Vm, call: &Call) -> JsResult {
    let (blame, request) = (Blame(call, CLASS), opened(vm, call, 2)?);
    let (name, given) = (blame.byte_string(vm, call.argument(0))?, blame.byte_string(vm, call.argument(1))?);
    if !headers::is_token(&name) {
        return Err(fault(vm, call, "SyntaxError", &format!("'{name}' is not a valid HTTP header field name.")));
    }
    let Some(value) = headers::normalize(&given) else {
        return Err(fault(vm, call, "SyntaxError", &format!("'{given}' is not a valid HTTP header field value.")));
    };
    if Guard::Request.admits(&name, value) {
        let mut pairs = pairs::from_list(vm, vm.slot(request, REQUEST_HEADERS))?;
        pairs.push((name, vm.string(value)));
        let list = pairs::to_list(vm, pairs);
        vm.set_slot(request, REQUEST_HEADERS, list);
    }
    Ok(Value::Undefined)
}

fn set_timeout(vm: &mut Vm, call: &Call) -> JsResult {
    let (request, timeout) = (Blame(call, CLASS).this(vm, 1)?, vm.to_uint32(call.argument(0))?);
    if blocks_a_window(vm, is_set(vm, request, IS_SYNCHRONOUS)) {
        let message = "Timeouts cannot be set for synchronous requests made from a document.";
        return Err(fault(vm, call, "InvalidAccessError", message));
    }
    let before = number_slot(vm, request, TIMEOUT);
    vm.set_slot(request, TIMEOUT, timeout);
    if timeout != before && transfer::is_in_flight(vm, request) {
        transfer::retime(vm, request)?;
    }
    Ok(Value::Undefined)
}

fn set_with_credentials(vm: &mut Vm, call: &Call) -> JsResult {
    let request = Blame(call, CLASS).this(vm, 1)?;
    if state(vm, request) > OPENED || is_set(vm, request, SENDING) {
        let message = "The value may only be set if the object's state is UNSENT or OPENED.";
        return Err(fault(vm, call, "InvalidStateError", message));
    }
    vm.set_slot(request, WITH_CREDENTIALS, vm.to_boolean(call.argument(0)));
    Ok(Value::Undefined)
}

fn send(vm: &mut Vm, call: &Call) -> JsResult {
    let given = call.argument(0);
    let body = (!given.is_nullish()).then(|| body::extract(vm, given)).transpose()?;
    let request = opened(vm, call, 0)?;
    let (method, url) = (text_slot(vm, request, METHOD), text_slot(vm, request, URL));
    let mut exchange = Exchange::new(vm, Client::Xhr(request), &method, &url);
    exchange.headers = vm.slot(request, REQUEST_HEADERS);
    if let Some(body) = body.filter(|_| method != "GET" && method != "HEAD") {
        exchange.body = body.bytes;
        if let Some(mime) = body.mime {
            exchange.headers = headers::with_default(vm, exchange.headers, CONTENT_TYPE, &mime)?;
        }
    }
    if is_set(vm, request, IS_SYNCHRONOUS) {
        transfer::send_and_wait(vm, call, request, &exchange)?;
    } else {
        transfer::send(vm, request, exchange)?;
    }
    Ok(Value::Undefined)
}
