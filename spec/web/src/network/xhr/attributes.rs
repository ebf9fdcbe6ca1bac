//! What an `XMLHttpRequest` shows of its response.
//!
//! <https://xhr.spec.whatwg.org/#xmlhttprequest-response>

use loopcheck_script::{Call, JsResult, JsString, Ref, Value, Vm, caught};

use super::{
    BODY, CLASS, DONE, IS_SYNCHRONOUS, LOADING, OVERRIDE_TYPE, RESPONSE_HEADERS, RESPONSE_OBJECT, RESPONSE_TYPE,
    blocks_a_window, fault, state, transfer,
};
use crate::idl::is_set;
use crate::network::binding::{Blame, decode, set_text, text, text_slot, unpack};
use crate::network::headers::{self, CONTENT_TYPE, Guard};
use crate::network::{blob, exchange};

pub(super) fn install(vm: &mut Vm, prototype: Ref) {
    vm.define_accessor(prototype, "response", response, None, &[]);
    vm.define_accessor(prototype, "responseText", response_text, None, &[]);
    vm.define_methods(
        prototype,
        &[
            ("getResponseHeader", 1, |vm, call| {
                let (list, name) = (header_list(vm, call, 1)?, Blame(call, CLASS).byte_string(vm, call.argument(0))?);
                Ok(headers::get(vm, list, &name)?.map_or(Value::Null, |value| vm.string(value)))
            }),
            ("getAllResponseHeaders", 0, |vm, call| {
                let headers = header_list(vm, call, 0).map(|list| headers::new_headers(vm, list, Guard::None))?;
                let lines = headers::sort_and_combine(vm, headers)?.into_iter();
                Ok(vm.string(lines.map(|(name, value)| format!("{name}: {value}\r\n")).collect::<String>()))
            }),
            ("overrideMimeType", 1, |vm, call| {
                let (request, mime) = (before_loading(vm, call)?, text(vm, call.argument(0))?);
                set_text(vm, request, OVERRIDE_TYPE, &mime);
                Ok(Value::Undefined)
            }),
        ],
    );
}

fn header_list(vm: &mut Vm, call: &Call, required: usize) -> JsResult {
    exchange::assume_headers(vm);
    Blame(call, CLASS).this(vm, required).map(|request| vm.slot(request, RESPONSE_HEADERS))
}

fn before_loading(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    let request = Blame(call, CLASS).this(vm, 1)?;
    if state(vm, request) >= LOADING {
        let message = "The response type cannot be set if the object's state is LOADING or DONE.";
        return Err(fault(vm, call, "InvalidStateError", message));
    }
    Ok(request)
}

pub(super) fn set_response_type(vm: &mut Vm, call: &Call) -> JsResult {
    let kind = text(vm, call.argument(0))?;
    if kind == "document" {
        return Err(vm.unsupported("the `responseType` \"document\""));
    }
    // An attribute ignores what is not in its enumeration.
    if ["", "text", "json", "arraybuffer", "blob"].contains(&kind.as_str()) {
        let request = before_loading(vm, call)?;
        if blocks_a_window(vm, is_set(vm, request, IS_SYNCHRONOUS)) {
            let message = "The response type cannot be changed for synchronous requests made from a document.";
            return Err(fault(vm, call, "InvalidAccessError", message));
        }
        set_text(vm, request, RESPONSE_TYPE, &kind);
    }
    Ok(Value::Undefined)
}

fn final_type(vm: &mut Vm, request: Ref) -> JsResult<String> {
    if is_set(vm, request, OVERRIDE_TYPE) {
        return Ok(text_slot(vm, request, OVERRIDE_TYPE));
    }
    Ok(headers::get(vm, vm.slot(request, RESPONSE_HEADERS), CONTENT_TYPE)?.unwrap_or_default())
}

/// The text of what has been received, less a character that is cut in two.
fn text_so_far(vm: &mut Vm, request: Ref) -> JsResult {
    let mime = final_type(vm, request)?.to_ascii_lowercase();
    let bytes = unpack(vm, vm.slot(request, BODY))?;
    if let Some((_, charset)) = mime.split_once("charset=")
        && !(bytes.is_ascii() && ["us-ascii", "iso-8859-1", "windows-1252"].contains(&charset))
        && !["utf-8", "utf8"].iter().any(|label| charset.trim_start_matches('"').starts_with(label))
    {
        return Err(vm.unsupported(format!("a response in the encoding \"{charset:.40}\"")));
    }
    let mut received = transfer::received(vm, request)? as usize;
    while received > 0 && bytes.get(received).is_some_and(|byte| byte & 0xC0 == 0x80) {
        received -= 1;
    }
    Ok(vm.string(decode(&bytes[..received])))
}

fn response_text(vm: &mut Vm, call: &Call) -> JsResult {
    let request = Blame(call, CLASS).this(vm, 0)?;
    match text_slot(vm, request, RESPONSE_TYPE).as_str() {
        "" | "text" => text_so_far(vm, request),
        kind => {
            let message =
                format!("The value is only accessible if the object's 'responseType' is '' or 'text' (was '{kind}').");
            Err(fault(vm, call, "InvalidStateError", &message))
        }
    }
}

fn response(vm: &mut Vm, call: &Call) -> JsResult {
    let request = Blame(call, CLASS).this(vm, 0)?;
    let kind = text_slot(vm, request, RESPONSE_TYPE);
    if kind.is_empty() || kind == "text" {
        return text_so_far(vm, request);
    }
    if state(vm, request) != DONE || vm.slot(request, BODY).is_undefined() {
        return Ok(Value::Null);
    }
    if vm.slot(request, RESPONSE_OBJECT).is_undefined() {
        let bytes = unpack(vm, vm.slot(request, BODY))?;
        let object = match kind.as_str() {
            "json" => caught(vm.parse_json(&JsString::from(decode(&bytes))))?.unwrap_or(Value::Null),
            "blob" => final_type(vm, request).and_then(|mime| blob::new_blob(vm, &bytes, &mime))?.into(),
            _ => vm.new_array_buffer(bytes).into(),
        };
        vm.set_slot(request, RESPONSE_OBJECT, object);
    }
    Ok(vm.slot(request, RESPONSE_OBJECT))
}
