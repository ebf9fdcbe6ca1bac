//! A body's stream, with just enough of `ReadableStream` to read it in a loop or to cancel it.
//!
//! <https://streams.spec.whatwg.org/#rs-class>

use loopcheck_event_loop::Rule;
use loopcheck_script::{Abrupt, Call, JsResult, OnWrite, Ref, Value, Vm, names};

use super::binding::{Blame, in_a_microtask, is_in_browser, pack, promised, unpack};
use super::manual::FETCH_BODY;
use crate::api::{abort, browser, define_slots, is_set, keep, prototype_of};
use crate::turn::call_back;
use crate::work::{Steps, Task, object};

pub(super) const CLASS: &str = "ReadableStream";
/// What has not been read.
pub(super) const BYTES: usize = 0;
pub(super) const DISTURBED: usize = 1;
pub(super) const LOCKED: usize = 2;
/// The signal of the request that it answers, or undefined.
pub(super) const SIGNAL: usize = 3;
/// Whether it comes over the network, and so may not have arrived.
pub(super) const IS_REMOTE: usize = 4;
/// How many microtasks Node takes to read it all, or undefined if that takes a task.
pub(super) const HOPS: usize = 5;
const IS_BEING_READ: usize = 6;

/// As measured in Node 26, for bytes that are at hand.
pub(super) const USUAL_HOPS: u32 = 2;

const READER: &str = "ReadableStreamDefaultReader";
/// Undefined once the lock is released.
const STREAM: usize = 0;

/// Neither class is a global, so that a library which tests for streams takes its other path.
pub(super) fn install(vm: &mut Vm) {
    let [stream, reader] = [CLASS, READER].map(|class| {
        let prototype = vm.new_object();
        let constructor = vm.new_function(class, 0, |vm, _| Err(vm.unsupported("`ReadableStream`")), &[]);
        vm.put(constructor, names::PROTOTYPE, prototype, loopcheck_script::Attributes::CONSTANT);
        vm.put(prototype, names::CONSTRUCTOR, constructor, loopcheck_script::Attributes::HIDDEN);
        vm.define_tag(prototype, class);
        keep(vm, class, prototype);
        prototype
    });
    define_slots(vm, stream, CLASS, &[("locked", LOCKED)]);
    super::binding::define_display(vm, stream, show, &[]);
    vm.define_methods(stream, &[("getReader", 0, get_reader), ("cancel", 0, cancel_unlocked)]);
    vm.define_method(stream, names::SYMBOL_ASYNC_ITERATOR, 0, |vm, _| Err(vm.unsupported("`for await` over a body")));
    vm.lacks(stream, "body.", "pipeThrough pipeTo tee values", OnWrite::Define);

    vm.define_methods(
        reader,
        &[
            ("read", 0, |vm, call| promised(vm, |vm, promise| read(vm, call, promise))),
            ("cancel", 0, |vm, call| {
                promised(vm, |vm, promise| stream_of(vm, call).and_then(|stream| cancel(vm, stream, promise)))
            }),
            ("releaseLock", 0, |vm, call| {
                let reader = Blame(call, READER).this(vm, 0)?;
                if is_set(vm, reader, STREAM) {
                    stream_of(vm, call).map(|stream| vm.set_slot(stream, LOCKED, false))?;
                    vm.set_slot(reader, STREAM, Value::Undefined);
                }
                Ok(Value::Undefined)
            }),
        ],
    );
    vm.lacks(reader, "reader.", "closed", OnWrite::Refuse);
}

pub(super) fn new_stream(vm: &mut Vm, bytes: Value) -> Ref {
    let no = Value::Bool(false);
    vm.new_record(prototype_of(vm, CLASS), CLASS, &[bytes, no, no, Value::Undefined, no, USUAL_HOPS.into(), no])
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

/// A second stream with the same contents.
pub(super) fn copy(vm: &mut Vm, stream: Ref) -> Ref {
    let copy = new_stream(vm, vm.slot(stream, BYTES));
    [SIGNAL, IS_REMOTE, HOPS].into_iter().for_each(|slot| vm.set_slot(copy, slot, vm.slot(stream, slot)));
    copy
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
    Ok(super::binding::likeness(vm, stream, shown.map(|(name, value)| (name.into(), value)).into()))
}

fn unlocked(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    let blame = Blame(call, CLASS);
    Some(blame.this(vm, 0)?)
        .filter(|&stream| !is_set(vm, stream, LOCKED))
        .ok_or_else(|| blame.error(vm, "The stream is locked to a reader"))
}

fn get_reader(vm: &mut Vm, call: &Call) -> JsResult {
    if !is_in_browser(vm) {
        return Err(vm.unsupported("`body.getReader` outside a browser"));
    }
    if !crate::api::member(vm, call.argument(0), "mode")?.is_undefined() {
        return Err(vm.unsupported("a reader's `mode`"));
    }
    let stream = unlocked(vm, call)?;
    vm.set_slot(stream, LOCKED, true);
    Ok(vm.new_record(prototype_of(vm, READER), READER, &[stream.into()]).into())
}

fn stream_of(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    let blame = Blame(call, READER);
    let reader = blame.this(vm, 0)?;
    let stream = vm.slot(reader, STREAM).as_object().ok_or_else(|| blame.error(vm, "The reader has been released"))?;
    if is_set(vm, stream, IS_BEING_READ) {
        return Err(vm.unsupported("using a body's reader while one of its reads is pending"));
    }
    Ok(stream)
}

fn cancel_unlocked(vm: &mut Vm, call: &Call) -> JsResult {
    promised(vm, |vm, promise| unlocked(vm, call).and_then(|stream| cancel(vm, stream, promise)))
}

/// A stream that has ended is past failing.
fn throw_if_aborted(vm: &Vm, stream: Ref) -> JsResult<()> {
    let is_open = !vm.slot(stream, BYTES).is_undefined();
    abort::throw_if_aborted(vm, vm.slot(stream, SIGNAL).as_object().filter(|_| is_open))
}

fn cancel(vm: &mut Vm, stream: Ref, promise: Ref) -> JsResult<()> {
    vm.set_slot(stream, DISTURBED, true);
    throw_if_aborted(vm, stream)?;
    vm.set_slot(stream, BYTES, Value::Undefined);
    in_a_microtask(vm, &[promise.into()], |vm, call| {
        let [promise] = vm.captured(call);
        vm.resolve_promise(object(promise), Value::Undefined).map(|()| Value::Undefined)
    })
}

/// Firefox takes a task for each read. Chromium takes one only for what has not arrived, and else none or a microtask.
fn read(vm: &mut Vm, call: &Call, promise: Ref) -> JsResult<()> {
    let stream = stream_of(vm, call)?;
    vm.assume("A reader gets a body from the network in one chunk or in two halves, and any other in one chunk.");
    let is_first = !is_set(vm, stream, DISTURBED);
    [DISTURBED, IS_BEING_READ].into_iter().for_each(|slot| vm.set_slot(stream, slot, true));
    let values = [stream.into(), promise.into(), (is_first && is_set(vm, stream, IS_REMOTE)).into()];
    let ways = if is_set(vm, stream, IS_REMOTE) { 2 } else { 3 };
    match browser(vm).choose(ways) {
        0 => {
            let steps = Steps::new(&values, |vm, values| call_back(vm, |vm| finish_read(vm, values)));
            let task = Task::new("a chunk of a body", Some(vm.site()), &FETCH_BODY, steps);
            browser(vm).apply(Rule::StartParallel(task));
            Ok(())
        }
        1 => finish_read(vm, &values).map(drop),
        _ => in_a_microtask(vm, &values, |vm, call| finish_read(vm, &vm.captured::<3>(call))),
    }
}

fn finish_read(vm: &mut Vm, values: &[Value]) -> JsResult {
    let (stream, promise, may_split) = (object(values[0]), object(values[1]), vm.to_boolean(values[2]));
    vm.set_slot(stream, IS_BEING_READ, false);
    if let Err(Abrupt::Throw(reason)) = throw_if_aborted(vm, stream) {
        vm.reject_promise(promise, reason);
        return Ok(Value::Undefined);
    }
    let mut chunk = unpack(vm, vm.slot(stream, BYTES))?;
    let splits = may_split && chunk.len() > 1 && browser(vm).choose(2) == 1;
    let rest = chunk.split_off(if splits { chunk.len() / 2 } else { chunk.len() });
    let is_done = chunk.is_empty();
    let (chunk, rest) =
        if is_done { Default::default() } else { (Value::Object(vm.new_uint8_array(chunk)), pack(vm, &rest)?) };
    vm.set_slot(stream, BYTES, rest);
    let result = vm.new_iterator_result(chunk, is_done);
    vm.resolve_promise(promise, result).map(|()| Value::Undefined)
}
