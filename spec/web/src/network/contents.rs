//! What a request or a response has for a body. Its bytes are read whole without a stream, which is made only on demand.
//!
//! <https://fetch.spec.whatwg.org/#concept-body>

use loopcheck_host::host_of;
use loopcheck_host::work::object;
use loopcheck_script::{Abrupt, Attributes, JsResult, Ref, Value, Vm, intrinsics};

use super::bodies::ask;
use super::exchange::Reply;
use super::object_url::is_in_memory;
use crate::idl::is_set;
use crate::network::environment::environment;
use crate::surroundings::conditions::{is_cut_off, may_go_offline};

/// What has not been read, or the [wire](super::wires) on which it comes. It is null if only the stream has it.
pub(super) const BYTES: usize = 0;
/// Whether it was used up before it had a stream.
const IS_USED: usize = 1;
/// Its `ReadableStream`, or undefined.
const STREAM: usize = 2;
/// The signal of the request that it answers, or undefined.
pub(super) const SIGNAL: usize = 3;
/// Whether it comes over the network, and so may not have arrived.
pub(super) const IS_REMOTE: usize = 4;
/// Its [`ReadCost`].
const COST: usize = 5;
/// Whether what is left may be cut again. Until the first cut it is undefined, or null for a blob that comes in parts.
pub(super) const MAY_CUT_AGAIN: usize = 6;
/// If its connection may be lost: a record that its copies share, which says whether it was, once that is chosen.
/// It is null while only going offline can lose it.
const FATE: usize = 7;
/// If it is still arriving through a [transport](super::transport): that one's source.
pub(super) const SOURCE: usize = 8;

/// As measured in Node 26, for bytes that are at hand.
pub(super) const USUAL_HOPS: u32 = 2;

/// What it takes to read all of a body, where what is at hand is read in microtasks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ReadCost {
    /// So many, in Node 26.
    Microtasks(u32),
    /// It was made of a blob. That takes a task, except in Node 20.
    OfBlob,
    Task,
}

pub(super) fn cost(vm: &Vm, body: Ref) -> ReadCost {
    match vm.slot(body, COST) {
        Value::Null => ReadCost::OfBlob,
        other => vm.as_number(other).map_or(ReadCost::Task, |hops| ReadCost::Microtasks(hops as u32)),
    }
}

pub(super) fn set_cost(vm: &mut Vm, body: Ref, cost: ReadCost) {
    let value = match cost {
        ReadCost::Microtasks(hops) => hops.into(),
        ReadCost::OfBlob => Value::Null,
        ReadCost::Task => Value::Undefined,
    };
    vm.set_slot(body, COST, value);
}

pub(super) fn new(vm: &mut Vm, bytes: Value) -> Ref {
    let (no, none) = (Value::Bool(false), Value::Undefined);
    vm.new_record(
        intrinsics::OBJECT_PROTOTYPE,
        "Body",
        &[bytes, no, none, none, no, USUAL_HOPS.into(), none, none, none],
    )
}

/// A member of what the library keeps behind a `ReadableStream`.
fn inner(vm: &mut Vm, stream: Ref, name: &str) -> JsResult {
    vm.get(vm.slot(stream, 0), name)
}

/// The body that this `ReadableStream` is of, which is a new one if that is the program's.
pub(super) fn of_stream(vm: &mut Vm, stream: Ref) -> JsResult<Ref> {
    if let Value::Object(body) = inner(vm, stream, "body")? {
        return Ok(body);
    }
    let body = new(vm, Value::Null);
    vm.set_slot(body, STREAM, stream);
    Ok(body)
}

/// The `ReadableStream` of a body.
pub(super) fn stream(vm: &mut Vm, body: Ref) -> JsResult {
    if vm.slot(body, STREAM).is_undefined() {
        let (about, environment) = (vm.new_object(), environment(vm));
        let is_at_hand = environment.reads_in_microtasks && matches!(cost(vm, body), ReadCost::Microtasks(_));
        let members = [
            ("wire", vm.slot(body, BYTES).as_object().map(Value::Object).unwrap_or_default()),
            ("source", vm.slot(body, SOURCE)),
            ("signal", vm.slot(body, SIGNAL)),
            ("isRemote", vm.slot(body, IS_REMOTE)),
            ("isAtHand", (is_at_hand && !is_set(vm, body, IS_REMOTE)).into()),
            ("isUsed", vm.slot(body, IS_USED)),
        ];
        members.into_iter().for_each(|(name, value)| vm.put(about, name, value, Attributes::PLAIN));
        let stream = ask(vm, "streamOf", &[body.into(), about.into()])?;
        vm.set_slot(body, STREAM, stream);
    }
    Ok(vm.slot(body, STREAM))
}

/// Whether its bytes can be had only through its stream.
pub(super) fn is_streamed(vm: &Vm, body: Ref) -> bool {
    matches!(vm.slot(body, BYTES), Value::Null | Value::Object(_))
}

/// A body of these bytes or this wire from the network, or null for none.
pub(super) fn remote(vm: &mut Vm, bytes: Value, signal: Option<Ref>) -> Value {
    if bytes.is_nullish() {
        return Value::Null;
    }
    let body = new(vm, bytes);
    vm.set_slot(body, IS_REMOTE, true);
    vm.set_slot(body, SIGNAL, signal.map(Value::Object).unwrap_or_default());
    body.into()
}

/// The body of a response, or null for none.
pub(super) fn fetched(vm: &mut Vm, reply: &Reply, signal: Option<Ref>) -> JsResult {
    let Value::Object(body) = remote(vm, reply.body, signal) else { return Ok(Value::Null) };
    if is_streamed(vm, body) {
        // Its stream must hear of an abort, even if the program never asks for it.
        stream(vm, body)?;
    } else if reply.may_fail || (may_go_offline(vm) && !is_in_memory(&reply.url)) {
        let unchosen = if reply.may_fail { Value::Undefined } else { Value::Null };
        let fate = vm.new_record(intrinsics::OBJECT_PROTOTYPE, "List", &[unchosen]);
        vm.set_slot(body, FATE, fate);
    } else if is_in_memory(&reply.url) && host_of(vm).is_version_2() {
        vm.set_slot(body, IS_REMOTE, false);
        if reply.url.starts_with("blob:") {
            set_cost(vm, body, ReadCost::Task);
        }
    }
    Ok(body.into())
}

/// What [`is_lost`] takes.
pub(super) fn fate(vm: &Vm, body: Ref) -> Option<Ref> {
    vm.slot(body, FATE).as_object()
}

/// Whether the connection is lost before the body's end. It is chosen when a read first needs to know.
pub(super) fn is_lost(vm: &mut Vm, fate: Option<Ref>) -> bool {
    let Some(fate) = fate else { return false };
    if vm.slot(fate, 0).is_undefined() {
        let is_lost = host_of(vm).choose_on(loopcheck_host::Topic::BodyFails, 2) == 1;
        vm.set_slot(fate, 0, is_lost);
    } else if vm.slot(fate, 0) == Value::Null && is_cut_off(vm) {
        vm.set_slot(fate, 0, true);
    }
    is_set(vm, fate, 0)
}

/// What a read of such a body throws. `in_browser` is Chromium's message, which depends on the kind of read.
pub(super) fn loss(vm: &mut Vm, in_browser: &str) -> Abrupt {
    let message = if environment(vm).words_as_chromium { in_browser } else { "terminated" };
    vm.type_error(message)
}

/// A second body with the same bytes.
fn copy(vm: &mut Vm, body: Ref) -> Ref {
    let copy = new(vm, vm.slot(body, BYTES));
    for slot in [SIGNAL, IS_REMOTE, COST, MAY_CUT_AGAIN, FATE, SOURCE] {
        vm.set_slot(copy, slot, vm.slot(body, slot));
    }
    copy
}

/// Two bodies in place of this one. A stream that the program has of it is locked.
pub(super) fn tee(vm: &mut Vm, body: Ref) -> JsResult<[Ref; 2]> {
    if is_streamed(vm, body) {
        let branches = stream(vm, body).and_then(|stream| ask(vm, "tee", &[stream]))?;
        let branches = vm.list_from_array_like(branches)?;
        return Ok([of_stream(vm, object(branches[0]))?, of_stream(vm, object(branches[1]))?]);
    }
    if let source @ Value::Object(_) = vm.slot(body, SOURCE) {
        vm.invoke(source, "tee", &[])?;
    } else if let ReadCost::Microtasks(hops) = cost(vm, body) {
        // Each branch of a tee is slower in Node.
        set_cost(vm, body, ReadCost::Microtasks(hops.max(2 * USUAL_HOPS)));
    }
    let first = if is_set(vm, body, STREAM) { proxy(vm, body)? } else { body };
    Ok([first, copy(vm, first)])
}

/// A body that takes over from this one, which is then used up.
pub(super) fn proxy(vm: &mut Vm, body: Ref) -> JsResult<Ref> {
    if is_streamed(vm, body) {
        let proxy = stream(vm, body).and_then(|stream| ask(vm, "proxy", &[stream]))?;
        return of_stream(vm, object(proxy));
    }
    let proxy = copy(vm, body);
    drain(vm, body).map(|_| proxy)
}

pub(super) fn is_disturbed(vm: &mut Vm, body: Ref) -> JsResult<bool> {
    match vm.slot(body, STREAM) {
        Value::Object(stream) => inner(vm, stream, "isDisturbed").map(|it| vm.to_boolean(it)),
        _ => Ok(is_set(vm, body, IS_USED)),
    }
}

pub(super) fn is_unusable(vm: &mut Vm, body: Ref) -> JsResult<bool> {
    let reader = vm.slot(body, STREAM).as_object().map(|stream| inner(vm, stream, "reader")).transpose()?;
    Ok(reader.is_some_and(Value::is_object) || is_disturbed(vm, body)?)
}

/// Takes all the bytes of one that is not streamed, and leaves it used up.
pub(super) fn drain(vm: &mut Vm, body: Ref) -> JsResult {
    let bytes = vm.slot(body, BYTES);
    vm.set_slot(body, BYTES, Value::Undefined);
    vm.set_slot(body, IS_USED, true);
    if let stream @ Value::Object(_) = vm.slot(body, STREAM) {
        ask(vm, "useUp", &[stream])?;
    }
    Ok(bytes)
}
