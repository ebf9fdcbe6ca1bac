//! What requests and responses share: making a body, and reading it whole (`fetch-body`).
//!
//! <https://fetch.spec.whatwg.org/#body-mixin>

use loopcheck_event_loop::{Pace, Quirk};
use loopcheck_host::host_of;
use loopcheck_host::work::{Task, object};
use loopcheck_script::{Abrupt, Attributes, Call, JsResult, JsString, NativeFn, Ref, Site, Value, Vm, caught, names};

use super::binding::{Blame, decode, pack, settle_after_more_in_node_20, text, text_slot, unpack};
use super::contents::{self, ReadCost, USUAL_HOPS};
use super::manual::FETCH_BODY;
use super::url::short_url;
use super::{blob, bodies, form_data, headers, pairs, request, response, search_params};
use crate::events::abort;
use crate::events::exception::dom_exception;
use crate::idl::{define_slots, is_set, promised, settle_after};
use crate::network::environment::environment;
use crate::streams::READABLE;

/// The first slots of a request and of a response.
pub(super) const HEADERS: usize = 0;
/// Its [`contents`], or null.
pub(super) const BODY: usize = 1;
pub(super) const URL: usize = 2;

/// Microtasks, as measured: what an empty form takes in Node 26, and what a blob takes in Node 20.
const FORM_HOPS: u32 = 6;
const BLOB_HOPS: u32 = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Format {
    Text,
    Json,
    ArrayBuffer,
    Bytes,
    Blob,
    FormData,
}

const METHODS: [(&str, Format); 6] = [
    ("text", Format::Text),
    ("json", Format::Json),
    ("arrayBuffer", Format::ArrayBuffer),
    ("bytes", Format::Bytes),
    ("blob", Format::Blob),
    ("formData", Format::FormData),
];

pub(super) fn define(vm: &mut Vm, prototype: Ref, class: &'static str) {
    define_slots(vm, prototype, class, &[("url", URL)]);
    let is_request = Value::from(class == request::CLASS);
    let used: NativeFn = |vm, call| {
        let owner = blame(vm, call).this(vm, 0)?;
        vm.slot(owner, BODY).as_object().map_or(Ok(false), |body| contents::is_disturbed(vm, body)).map(Value::Bool)
    };
    let stream: NativeFn = |vm, call| {
        let owner = blame(vm, call).this(vm, 0)?;
        vm.slot(owner, BODY).as_object().map_or(Ok(Value::Null), |body| contents::stream(vm, body))
    };
    vm.define_accessor(prototype, "body", stream, None, &[is_request]);
    vm.define_accessor(prototype, "bodyUsed", used, None, &[is_request]);
    let read: NativeFn = |vm, call| promised(vm, |vm, promise| consume(vm, call, promise));
    for (index, (name, _)) in METHODS.into_iter().enumerate() {
        let method = vm.new_function(name, 0, read, &[is_request, index.into()]);
        vm.put(prototype, name, method, Attributes::HIDDEN);
    }
}

fn blame<'call>(vm: &Vm, call: &'call Call) -> Blame<'call> {
    Blame(call, if vm.captured(call) == [true.into()] { request::CLASS } else { response::CLASS })
}

/// A body that the program supplied.
pub(super) struct Extracted {
    pub bytes: Value,
    pub mime: Option<String>,
    cost: ReadCost,
}

/// <https://fetch.spec.whatwg.org/#concept-bodyinit-extract>
pub(super) fn extract(vm: &mut Vm, init: Value) -> JsResult<Extracted> {
    const PLAIN_TEXT: &str = "text/plain;charset=UTF-8";
    let mut hops = USUAL_HOPS;
    if let Value::String(_) = init {
        // What drifts in it steers only once somebody reads the body.
        let (text, origin) = vm.hushed(|vm| text(vm, init));
        let bytes = match (pack(vm, text?.as_bytes())?, origin) {
            (Value::String(bytes), Some(origin)) => vm.vague_string(vm.text(bytes).clone(), origin),
            (bytes, _) => bytes,
        };
        return Ok(Extracted { bytes, mime: Some(PLAIN_TEXT.into()), cost: ReadCost::Microtasks(hops) });
    }
    let (bytes, mime) = match init.as_object().and_then(|record| Some((record, vm.record_class(record)?))) {
        Some((given, blob::CLASS)) => {
            let mime = Some(text_slot(vm, given, blob::TYPE)).filter(|mime| !mime.is_empty());
            return Ok(Extracted { bytes: vm.slot(given, blob::BYTES), mime, cost: ReadCost::OfBlob });
        }
        Some((form, form_data::CLASS)) => {
            // Version 1 counted one less.
            hops = FORM_HOPS - u32::from(host_of(vm).options.model.is_version_1);
            form_data::encode(vm, form).map(|(bytes, mime)| (bytes, Some(mime)))?
        }
        Some((params, search_params::CLASS)) => {
            let mime = "application/x-www-form-urlencoded;charset=UTF-8";
            (search_params::serialize(vm, params)?.into_bytes(), Some(mime.into()))
        }
        _ => match vm.bytes_of(init) {
            Some(bytes) => (bytes, None),
            None => (text(vm, init)?.into_bytes(), Some(PLAIN_TEXT.into())),
        },
    };
    Ok(Extracted { bytes: pack(vm, &bytes)?, mime, cost: ReadCost::Microtasks(hops) })
}

/// The contents of a body that the program gives as a stream, or outside a browser as an async iterable.
pub(super) fn of_stream(vm: &mut Vm, blame: Blame, mut given: Value) -> JsResult<Option<Ref>> {
    let is_foreign = given.as_object().is_some_and(|it| vm.record_class(it).is_none()) && vm.bytes_of(given).is_none();
    if is_foreign && environment(vm).reads_in_microtasks && vm.get(given, names::SYMBOL_ASYNC_ITERATOR)?.is_object() {
        given = bodies::ask(vm, "ofIterable", &[given])?;
    }
    let Some(stream) = vm.as_record(given, READABLE) else { return Ok(None) };
    let body = contents::of_stream(vm, stream)?;
    if contents::is_unusable(vm, body)? {
        return Err(blame.error(vm, "Response body object should not be disturbed or locked"));
    }
    Ok(Some(body))
}

impl Extracted {
    /// Makes it the body of `owner`.
    pub fn attach(self, vm: &mut Vm, owner: Ref) -> JsResult<()> {
        let body = contents::new(vm, self.bytes);
        contents::set_cost(vm, body, self.cost);
        vm.set_slot(owner, BODY, body);
        if let ReadCost::Microtasks(hops) = self.cost
            && environment(vm).reads_in_microtasks
            && host_of(vm).is_version_2()
        {
            start_later(vm, body, hops)?;
        }
        headers::imply_type(vm, object(vm.slot(owner, HEADERS)), self.mime.as_deref())
    }
}

/// Node starts a new stream in a microtask, so a read that comes sooner takes one more.
fn start_later(vm: &mut Vm, body: Ref, hops: u32) -> JsResult<()> {
    let start: NativeFn = |vm, call| {
        let [body, hops] = vm.captured(call);
        let (body, hops) = (object(body), vm.to_uint32(hops)?);
        if contents::cost(vm, body) == ReadCost::Microtasks(hops + 1) {
            contents::set_cost(vm, body, ReadCost::Microtasks(hops));
        }
        Ok(Value::Undefined)
    };
    contents::set_cost(vm, body, ReadCost::Microtasks(hops + 1));
    let started = vm.new_promise();
    vm.upon(started, start, start, &[body.into(), hops.into()]);
    vm.resolve_promise(started, Value::Undefined)
}

pub(super) fn header_list(vm: &Vm, owner: Ref) -> Value {
    vm.slot(object(vm.slot(owner, HEADERS)), pairs::LIST)
}

pub(super) fn is_unusable(vm: &mut Vm, owner: Ref) -> JsResult<bool> {
    vm.slot(owner, BODY).as_object().map_or(Ok(false), |body| contents::is_unusable(vm, body))
}

/// Uses up the body of `owner` to send it. It gives the bytes, or null, or a stream that the caller must read.
pub(super) fn take(vm: &mut Vm, owner: Ref) -> JsResult {
    let Value::Object(body) = vm.slot(owner, BODY) else { return Ok(Value::Null) };
    if contents::is_streamed(vm, body) { contents::stream(vm, body) } else { contents::drain(vm, body) }
}

/// `clone`, for a record of so many slots.
pub(super) fn clone(vm: &mut Vm, blame: Blame, slots: usize) -> JsResult<Ref> {
    let (owner, class) = (blame.this(vm, 0)?, blame.1);
    if is_unusable(vm, owner)? {
        return Err(blame.error(vm, format!("{class} body is already used")));
    }
    let mut slots: Vec<Value> = (0..slots).map(|slot| vm.slot(owner, slot)).collect();
    slots[HEADERS] = headers::copy(vm, object(slots[HEADERS])).into();
    if let Value::Object(body) = slots[BODY] {
        let [kept, given] = contents::tee(vm, body)?;
        vm.set_slot(owner, BODY, kept);
        slots[BODY] = given.into();
    }
    Ok(vm.new_record(crate::idl::prototype_of(vm, class), class, &slots))
}

/// A read of a whole body that has yet to settle its promise.
#[derive(Clone, Debug, Hash)]
pub(crate) struct Read {
    promise: Ref,
    bytes: Value,
    format: Format,
    /// Only for the formats that need it.
    mime: String,
    /// The request's signal, and whether it had been aborted when the read began.
    signal: Option<(Ref, bool)>,
    fate: Option<Ref>,
    pub pace: Pace,
    pub(super) what: String,
    pub(super) at: Site,
}

fn consume(vm: &mut Vm, call: &Call, promise: Ref) -> JsResult<()> {
    let (blame, [_, index]) = (blame(vm, call), vm.captured(call));
    let (owner, (_, format)) = (blame.this(vm, 0)?, METHODS[vm.to_length(index)? as usize]);
    let body = vm.slot(owner, BODY).as_object();
    if let Some(body) = body
        && is_unusable(vm, owner)?
    {
        let fault = match contents::is_disturbed(vm, body)? {
            _ if !environment(vm).words_as_chromium => "Body is unusable: Body has already been read",
            true => "body stream already read",
            false => "body stream is locked",
        };
        return Err(blame.error(vm, fault));
    }
    let mime = match format {
        Format::Blob | Format::FormData => headers::get(vm, header_list(vm, owner), headers::CONTENT_TYPE)?,
        _ => None,
    };
    let what = match text_slot(vm, owner, URL) {
        url if url.is_empty() => "a response's body".into(),
        url => format!("the body of {}", short_url(&url)),
    };
    let (bytes, mime) = (take(vm, owner)?, mime.unwrap_or_default());
    let mut read =
        Read { promise, bytes, format, mime, signal: None, fate: None, pace: Pace::Local, what, at: vm.site() };
    let Some(body) = body else {
        let is_fetched = blame.1 == response::CLASS && is_set(vm, owner, URL);
        if is_fetched && response::is_aborted(vm, owner) && host_of(vm).has_quirk(Quirk::AbortedNullBody) {
            return Err(dom_exception(vm, "AbortError", "The operation was aborted."));
        }
        let quirk = if is_fetched { Quirk::FetchedNullBodyTask } else { Quirk::NullBodyTask };
        let takes_a_task = !environment(vm).reads_in_microtasks && host_of(vm).has_quirk(quirk);
        return match takes_a_task {
            true => read.in_a_task(vm),
            false if !environment(vm).reads_in_microtasks => read.finish(vm),
            false => read.in_microtasks(vm, [0, 2]),
        };
    };
    if bytes.is_object() {
        return read.through_its_stream(vm, index);
    } else if let source @ Value::Object(_) = vm.slot(body, contents::SOURCE) {
        return read.once_it_has_come(vm, source, index);
    }
    let signal = vm.slot(body, contents::SIGNAL).as_object();
    let aborted = abort::throw_if_aborted(vm, signal);
    read.signal = signal.map(|signal| (signal, aborted.is_err()));
    read.fate = contents::fate(vm, body);
    read.pace = if is_set(vm, body, contents::IS_REMOTE) { Pace::Outside } else { Pace::Local };
    if aborted.is_err() && (environment(vm).reads_in_microtasks || host_of(vm).has_quirk(Quirk::AbortedReadAtOnce)) {
        return aborted;
    }
    // What has arrived may be read without a task. What comes over the network need not have.
    match contents::cost(vm, body) {
        ReadCost::Microtasks(hops)
            if environment(vm).reads_in_microtasks
                && (!is_set(vm, body, contents::IS_REMOTE)
                    || host_of(vm).choose_on(loopcheck_host::Topic::BodyTakesTask, 2) == 0) =>
        {
            read.in_microtasks(vm, [hops, if hops >= FORM_HOPS { 7 } else { 4 }])
        }
        ReadCost::OfBlob if host_of(vm).has_quirk(Quirk::SlowBodies) => read.in_microtasks(vm, [BLOB_HOPS, 0]),
        _ => read.in_a_task(vm),
    }
}

pub(super) fn read_blob(vm: &mut Vm, promise: Ref, bytes: Value, format: Format) -> JsResult<()> {
    let what = "a blob's contents".into();
    let read = Read {
        promise,
        bytes,
        format,
        mime: String::new(),
        signal: None,
        fate: None,
        pace: Pace::Local,
        what,
        at: vm.site(),
    };
    match format {
        _ if !environment(vm).reads_in_microtasks => read.in_a_task(vm),
        Format::ArrayBuffer => read.in_microtasks(vm, [1, 0]),
        _ => read.in_microtasks(vm, [USUAL_HOPS, 0]),
    }
}

impl Read {
    /// A function from bytes to the result. `method` is its index among the methods.
    fn converter(&self, vm: &mut Vm, method: Value) -> Value {
        let convert: NativeFn = |vm, call| {
            let [method, mime] = vm.captured(call);
            let (format, mime) = (METHODS[vm.to_length(method)? as usize].1, text(vm, mime)?);
            converted(vm, call.argument(0), format, &mime)
        };
        let mime = vm.string(self.mime.as_str());
        vm.new_function("", 1, convert, &[method, mime]).into()
    }

    /// Asks a [transport](super::transport)'s source for the whole.
    fn once_it_has_come(self, vm: &mut Vm, source: Value, method: Value) -> JsResult<()> {
        let convert = self.converter(vm, method);
        let whole = vm.invoke(source, "whole", &[convert])?;
        vm.resolve_promise(self.promise, whole)
    }

    fn through_its_stream(self, vm: &mut Vm, method: Value) -> JsResult<()> {
        let conclude: NativeFn = |vm, call| {
            let ([promise], value) = (vm.captured(call), call.argument(1));
            let result = if vm.to_boolean(call.argument(0)) { Ok(value) } else { Err(value) };
            settle_after(vm, 0, object(promise), result).map(|()| Value::Undefined)
        };
        let conclude = vm.new_function("", 2, conclude, &[self.promise.into()]);
        let arguments = [self.bytes, self.converter(vm, method), conclude.into(), vm.string(self.what)];
        bodies::ask(vm, "readAll", &arguments).map(drop)
    }

    fn in_a_task(self, vm: &mut Vm) -> JsResult<()> {
        host_of(vm).run_in_parallel(Task::typed(super::Task::Body(self)));
        Ok(())
    }

    /// So many in Node 26, and so many more in Node 20.
    fn in_microtasks(self, vm: &mut Vm, hops: [u32; 2]) -> JsResult<()> {
        host_of(vm).cite(&FETCH_BODY);
        caught(self.convert(vm)).and_then(|result| settle_after_more_in_node_20(vm, hops, self.promise, result))
    }

    pub(super) fn finish(self, vm: &mut Vm) -> JsResult<()> {
        // An abort during the read comes too late if the last byte had arrived, and this task was queued, by then.
        if let Some((signal, was_aborted)) = self.signal
            && let Err(Abrupt::Throw(reason)) = abort::throw_if_aborted(vm, Some(signal))
            && (was_aborted || host_of(vm).choose_on(loopcheck_host::Topic::BodyOutrunsAbort, 2) == 0)
        {
            vm.reject_promise(self.promise, reason);
            return Ok(());
        }
        let result = self.convert(vm);
        settle(vm, self.promise, result, self.at)
    }

    fn convert(&self, vm: &mut Vm) -> JsResult {
        if contents::is_lost(vm, self.fate) {
            return Err(contents::loss(vm, "Failed to fetch"));
        }
        converted(vm, self.bytes, self.format, &self.mime)
    }
}

fn converted(vm: &mut Vm, packed: Value, format: Format, mime: &str) -> JsResult {
    let bytes = unpack(vm, packed)?;
    Ok(match format {
        Format::Text => vm.string(decode(&bytes)),
        Format::Json => vm.parse_json(&JsString::from(decode(&bytes)))?,
        Format::ArrayBuffer => vm.new_array_buffer(bytes).into(),
        Format::Bytes => vm.new_uint8_array(bytes).into(),
        Format::Blob => blob::new_blob(vm, &bytes, &mime.replace("; ", ";"))?.into(),
        Format::FormData => {
            form_data::decode(vm, &bytes, mime)?.ok_or_else(|| vm.type_error("Failed to fetch"))?.into()
        }
    })
}

/// An error that the host makes in a task of its own is placed where the program asked for that task.
pub(super) fn settle(vm: &mut Vm, promise: Ref, result: JsResult, at: Site) -> JsResult<()> {
    match caught(result)? {
        Ok(value) => vm.resolve_promise(promise, value),
        Err(error) => {
            vm.place_error(error, at);
            vm.reject_promise(promise, error);
            Ok(())
        }
    }
}
