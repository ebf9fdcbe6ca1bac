//! A body's stream. The only other `ReadableStream` is one without a source, with which libraries test for support.
//!
//! <https://streams.spec.whatwg.org/#rs-class>

use loopcheck_host::host_of;
use loopcheck_script::{Abrupt, Attributes, Call, JsResult, OnWrite, Ref, Value, Vm, intrinsics, names};

use super::binding::{define_display, likeness};
use super::exchange::Reply;
use super::object_url::is_in_memory;
use crate::idl::{define_interface, define_slots, interface_object, is_set, keep, prototype_for_new, prototype_of};
use crate::network::environment::environment;
use crate::surroundings::conditions::{is_cut_off, may_go_offline};

pub(super) const CLASS: &str = "ReadableStream";
/// What has not been read. It is null if there is no source.
pub(super) const BYTES: usize = 0;
pub(super) const DISTURBED: usize = 1;
pub(super) const LOCKED: usize = 2;
/// The signal of the request that it answers, or undefined.
pub(super) const SIGNAL: usize = 3;
/// Whether it comes over the network, and so may not have arrived.
pub(super) const IS_REMOTE: usize = 4;
/// Its [`ReadCost`].
const COST: usize = 5;
pub(super) const IS_BEING_READ: usize = 6;
/// Whether what is left may be cut again. It is undefined until the first cut.
pub(super) const MAY_CUT_AGAIN: usize = 7;
/// If its connection may be lost: a record that its copies share, which says whether it was, once that is chosen.
/// It is null while only going offline can lose it.
const FATE: usize = 8;
/// If it is still arriving through a [transport](super::transport): that one's source, and how many chunks have been read.
pub(super) const SOURCE: usize = 9;
pub(super) const CHUNKS_READ: usize = 10;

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

pub(super) fn cost(vm: &Vm, stream: Ref) -> ReadCost {
    match vm.slot(stream, COST) {
        Value::Null => ReadCost::OfBlob,
        other => vm.as_number(other).map_or(ReadCost::Task, |hops| ReadCost::Microtasks(hops as u32)),
    }
}

pub(super) fn set_cost(vm: &mut Vm, stream: Ref, cost: ReadCost) {
    let value = match cost {
        ReadCost::Microtasks(hops) => hops.into(),
        ReadCost::OfBlob => Value::Null,
        ReadCost::Task => Value::Undefined,
    };
    vm.set_slot(stream, COST, value);
}

pub(super) fn install(vm: &mut Vm) {
    let stream = define_interface(vm, CLASS, None, |vm, call| {
        if !call.argument(0).is_undefined() {
            return Err(vm.unsupported("a `ReadableStream` with a source of the program's"));
        }
        let (prototype, stream) = (prototype_for_new(vm, call)?, new_stream(vm, Value::Null));
        vm.inherit(stream, prototype);
        Ok(stream.into())
    });
    vm.lacks(interface_object(vm, stream), "ReadableStream.", "from", OnWrite::Define);
    define_slots(vm, stream, CLASS, &[("locked", LOCKED)]);
    define_display(vm, stream, show, &[]);
    vm.lacks(stream, "body.", "pipeThrough pipeTo tee", OnWrite::Define);
    super::reader::install(vm, stream);
}

/// A class that has no global, and returns its prototype.
pub(super) fn define_hidden(vm: &mut Vm, class: &'static str) -> Ref {
    let prototype = vm.new_object();
    let constructor = vm.new_function(class, 0, |vm, _| Err(vm.unsupported("constructing a stream's reader")), &[]);
    vm.put(constructor, names::PROTOTYPE, prototype, Attributes::CONSTANT);
    vm.put(prototype, names::CONSTRUCTOR, constructor, Attributes::HIDDEN);
    vm.define_tag(prototype, class);
    keep(vm, class, prototype);
    prototype
}

pub(super) fn new_stream(vm: &mut Vm, bytes: Value) -> Ref {
    let (no, none) = (Value::Bool(false), Value::Undefined);
    let slots = [bytes, no, no, none, no, USUAL_HOPS.into(), no, none, none, none, none];
    vm.new_record(prototype_of(vm, CLASS), CLASS, &slots)
}

/// A stream of these bytes from the network, or null for none.
pub(super) fn remote(vm: &mut Vm, bytes: Value, signal: Option<Ref>) -> Value {
    if bytes.is_nullish() {
        return Value::Null;
    }
    let stream = new_stream(vm, bytes);
    vm.set_slot(stream, IS_REMOTE, true);
    vm.set_slot(stream, SIGNAL, signal.map(Value::Object).unwrap_or_default());
    stream.into()
}

/// The stream of a response, or null for none.
pub(super) fn fetched(vm: &mut Vm, reply: &Reply, signal: Option<Ref>) -> Value {
    let Value::Object(stream) = remote(vm, reply.body, signal) else { return Value::Null };
    if reply.may_fail || (may_go_offline(vm) && !is_in_memory(&reply.url)) {
        let unchosen = if reply.may_fail { Value::Undefined } else { Value::Null };
        let fate = vm.new_record(intrinsics::OBJECT_PROTOTYPE, "List", &[unchosen]);
        vm.set_slot(stream, FATE, fate);
    } else if is_in_memory(&reply.url) && host_of(vm).is_version_2() {
        vm.set_slot(stream, IS_REMOTE, false);
        if reply.url.starts_with("blob:") {
            set_cost(vm, stream, ReadCost::Task);
        }
    }
    stream.into()
}

/// What [`is_lost`] takes.
pub(super) fn fate(vm: &Vm, stream: Ref) -> Option<Ref> {
    vm.slot(stream, FATE).as_object()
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

/// A second stream with the same contents.
pub(super) fn copy(vm: &mut Vm, stream: Ref) -> Ref {
    let copy = new_stream(vm, vm.slot(stream, BYTES));
    [SIGNAL, IS_REMOTE, COST, FATE, SOURCE, CHUNKS_READ]
        .into_iter()
        .for_each(|slot| vm.set_slot(copy, slot, vm.slot(stream, slot)));
    copy
}

pub(super) fn is_unusable(vm: &Vm, stream: Ref) -> bool {
    is_set(vm, stream, DISTURBED) || is_set(vm, stream, LOCKED)
}

pub(super) fn lacks_source(vm: &Vm, stream: Ref) -> bool {
    vm.slot(stream, BYTES) == Value::Null
}

pub(super) fn require_source(vm: &Vm, stream: Ref) -> JsResult<()> {
    if lacks_source(vm, stream) { Err(vm.unsupported("reading a `ReadableStream` that has no source")) } else { Ok(()) }
}

/// Takes all the bytes, and leaves the stream used up.
pub(super) fn drain(vm: &mut Vm, stream: Ref) -> Value {
    let bytes = vm.slot(stream, BYTES);
    vm.set_slot(stream, BYTES, Value::Undefined);
    [DISTURBED, LOCKED].into_iter().for_each(|slot| vm.set_slot(stream, slot, true));
    bytes
}

fn show(vm: &mut Vm, call: &Call) -> JsResult {
    let Some(stream) = vm.as_record(call.this, CLASS) else { return Ok(call.this) };
    let state = vm.string(if vm.slot(stream, BYTES).is_undefined() { "closed" } else { "readable" });
    let shown = [("locked", vm.slot(stream, LOCKED)), ("state", state), ("supportsBYOB", true.into())];
    Ok(likeness(vm, stream, shown.map(|(name, value)| (name.into(), value)).into()))
}
