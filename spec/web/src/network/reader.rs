//! Reading a body's stream a chunk at a time, by a reader or by `for await`, and cancelling it.
//!
//! Engines differ in how long each takes, so every count of microtasks that was measured in Chromium 156 and Firefox
//! 153, or in Node 26, is a choice. Firefox takes a task for a read; the others do only for what has not arrived.
//!
//! <https://streams.spec.whatwg.org/#default-reader-class>

use loopcheck_host::host_of;
use loopcheck_host::turn::call_back;
use loopcheck_host::work::{Steps, Task, object};
use loopcheck_script::{Attributes, Call, JsResult, NativeFn, OnWrite, Ref, Site, Value, Vm, intrinsics, names};

use super::binding::{Blame, pack, unpack};
use super::manual::FETCH_BODY;
use super::stream::{self, BYTES, DISTURBED, IS_BEING_READ, IS_REMOTE, LOCKED, MAY_CUT_AGAIN, SIGNAL, define_hidden};
use super::stream::{CHUNKS_READ, SOURCE};
use super::{body, cuts};
use crate::events::abort;
use crate::idl::{flag, is_set, member, promised, prototype_of, settle_after};
use crate::network::environment::environment;

const READER: &str = "ReadableStreamDefaultReader";
const ITERATOR: &str = "ReadableStream AsyncIterator";
/// Undefined once the lock is released.
const STREAM: usize = 0;
const PREVENTS_CANCEL: usize = 1;

/// How many microtasks an operation may take in a browser, and elsewhere.
type Hops = [&'static [u32]; 2];
const READ: Hops = [&[0, 1], &[0]];
const NEXT: Hops = [&[1], &[0, 3]];
const CANCEL: Hops = [&[1, 3], &[1]];
const RETURN: Hops = [&[3, 6], &[1]];

pub(super) fn install(vm: &mut Vm, stream: Ref) {
    vm.define_method(stream, "cancel", 0, |vm, call| {
        promised(vm, |vm, promise| {
            unlocked(vm, call).and_then(|stream| cancel(vm, stream))?;
            resolve_after(vm, CANCEL, promise, Value::Undefined)
        })
    });
    vm.define_method(stream, "getReader", 0, |vm, call| match member(vm, call.argument(0), "mode")? {
        Value::Undefined => lock(vm, call, READER),
        _ => Err(vm.unsupported("a reader's `mode`")),
    });
    let values = vm.define_method(stream, "values", 0, |vm, call| lock(vm, call, ITERATOR));
    vm.put(stream, names::SYMBOL_ASYNC_ITERATOR, values, Attributes::HIDDEN);

    let reader = define_hidden(vm, READER);
    let release_lock: NativeFn = |vm, call| {
        let reader = Blame(call, READER).this(vm, 0)?;
        stream_of(vm, reader).map(|_| release(vm, reader)).map(|()| Value::Undefined)
    };
    let cancel: NativeFn = |vm, call| {
        promised(vm, |vm, promise| {
            held(vm, call).and_then(|(_, stream)| cancel(vm, stream))?;
            resolve_after(vm, CANCEL, promise, Value::Undefined)
        })
    };
    let read: NativeFn = |vm, call| {
        promised(vm, |vm, promise| held(vm, call).and_then(|(reader, stream)| read(vm, reader, stream, READ, promise)))
    };
    vm.define_methods(reader, &[("read", 0, read), ("cancel", 0, cancel), ("releaseLock", 0, release_lock)]);
    vm.lacks(reader, "reader.", "closed", OnWrite::Refuse);

    let iterator = define_hidden(vm, ITERATOR);
    vm.inherit(iterator, intrinsics::ASYNC_ITERATOR_PROTOTYPE);
    vm.define_methods(iterator, &[("next", 0, next), ("return", 1, leave)]);
}

fn measured(vm: &mut Vm, hops: Hops) -> &'static [u32] {
    hops[usize::from(environment(vm).reads_in_microtasks)]
}

fn resolve_after(vm: &mut Vm, hops: Hops, promise: Ref, value: Value) -> JsResult<()> {
    let hops = measured(vm, hops);
    let hops = hops[host_of(vm).choose(hops.len() as u8)];
    settle_after(vm, hops, promise, Ok(value))
}

fn unlocked(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    let blame = Blame(call, stream::CLASS);
    Some(blame.this(vm, 0)?)
        .filter(|&stream| !is_set(vm, stream, LOCKED))
        .ok_or_else(|| blame.error(vm, "The stream is locked to a reader"))
}

fn lock(vm: &mut Vm, call: &Call, class: &'static str) -> JsResult {
    let prevents_cancel = flag(vm, call.argument(0), "preventCancel")?;
    let stream = unlocked(vm, call)?;
    vm.set_slot(stream, LOCKED, true);
    Ok(vm.new_record(prototype_of(vm, class), class, &[stream.into(), prevents_cancel.into()]).into())
}

fn release(vm: &mut Vm, reader: Ref) {
    if let Value::Object(stream) = vm.slot(reader, STREAM) {
        vm.set_slot(stream, LOCKED, false);
        vm.set_slot(reader, STREAM, Value::Undefined);
    }
}

fn stream_of(vm: &mut Vm, reader: Ref) -> JsResult<Option<Ref>> {
    match vm.slot(reader, STREAM).as_object() {
        Some(stream) if is_set(vm, stream, IS_BEING_READ) => {
            Err(vm.unsupported("using a body's reader while one of its reads is pending"))
        }
        stream => Ok(stream),
    }
}

/// The receiver and its stream.
fn held(vm: &mut Vm, call: &Call) -> JsResult<(Ref, Ref)> {
    let blame = Blame(call, READER);
    let reader = blame.this(vm, 0)?;
    Ok((reader, stream_of(vm, reader)?.ok_or_else(|| blame.error(vm, "The reader has been released"))?))
}

/// A stream that has ended is past failing.
fn throw_if_aborted(vm: &Vm, stream: Ref) -> JsResult<()> {
    let is_open = !vm.slot(stream, BYTES).is_undefined();
    abort::throw_if_aborted(vm, vm.slot(stream, SIGNAL).as_object().filter(|_| is_open))
}

fn cancel(vm: &mut Vm, stream: Ref) -> JsResult<()> {
    vm.set_slot(stream, DISTURBED, true);
    if let source @ Value::Object(_) = vm.slot(stream, SOURCE) {
        vm.invoke(source, "cancel", &[])?;
    }
    throw_if_aborted(vm, stream).map(|()| vm.set_slot(stream, BYTES, Value::Undefined))
}

fn next(vm: &mut Vm, call: &Call) -> JsResult {
    promised(vm, |vm, promise| {
        let iterator = Blame(call, ITERATOR).this(vm, 0)?;
        if let Some(stream) = stream_of(vm, iterator)? {
            return read(vm, iterator, stream, NEXT, promise);
        }
        let done = vm.new_iterator_result(Value::Undefined, true);
        resolve_after(vm, NEXT, promise, done)
    })
}

fn leave(vm: &mut Vm, call: &Call) -> JsResult {
    promised(vm, |vm, promise| {
        let iterator = Blame(call, ITERATOR).this(vm, 0)?;
        let stream = stream_of(vm, iterator)?.filter(|_| !is_set(vm, iterator, PREVENTS_CANCEL));
        release(vm, iterator);
        stream.map_or(Ok(()), |stream| cancel(vm, stream))?;
        let done = vm.new_iterator_result(call.argument(0), true);
        resolve_after(vm, RETURN, promise, done)
    })
}

fn read(vm: &mut Vm, reader: Ref, stream: Ref, hops: Hops, promise: Ref) -> JsResult<()> {
    stream::require_source(vm, stream)?;
    let is_remote = is_set(vm, stream, IS_REMOTE);
    vm.set_slot(stream, DISTURBED, true);
    if let source @ Value::Object(_) = vm.slot(stream, SOURCE) {
        let index = vm.slot(stream, CHUNKS_READ);
        let next = vm.to_uint32(index)? + 1;
        vm.set_slot(stream, CHUNKS_READ, next);
        return vm.invoke(source, "read", &[index]).and_then(|result| vm.resolve_promise(promise, result));
    }
    if !is_remote && environment(vm).reads_in_microtasks || host_of(vm).choose(2) == 1 {
        let result = take_chunk(vm, reader)?;
        return resolve_after(vm, hops, promise, result);
    }
    vm.set_slot(stream, IS_BEING_READ, true);
    let steps =
        Steps::new(&[reader.into(), promise.into(), vm.site().source.into(), vm.site().offset.into()], |vm, values| {
            call_back(vm, |vm| {
                let at = Site { source: vm.to_uint32(values[2])?, offset: vm.to_uint32(values[3])? };
                let result = take_chunk(vm, object(values[0]));
                body::settle(vm, object(values[1]), result, at)
            })
        });
    let task = Task::new("a chunk of a body", Some(vm.site()), &FETCH_BODY, steps).paced(is_remote);
    host_of(vm).run_in_parallel(task);
    Ok(())
}

/// The result of a read. An iterator lets go of a stream that has ended or failed.
fn take_chunk(vm: &mut Vm, reader: Ref) -> JsResult {
    let stream = object(vm.slot(reader, STREAM));
    vm.set_slot(stream, IS_BEING_READ, false);
    let mut chunk = unpack(vm, vm.slot(stream, BYTES))?;
    let failure = throw_if_aborted(vm, stream).and_then(|()| throw_if_lost(vm, stream, chunk.is_empty()));
    if (chunk.is_empty() || failure.is_err()) && vm.record_class(reader) == Some(ITERATOR) {
        release(vm, reader);
    }
    failure?;
    if chunk.is_empty() {
        vm.set_slot(stream, BYTES, Value::Undefined);
        return Ok(vm.new_iterator_result(Value::Undefined, true));
    }
    let length = chunk_length(vm, stream, &chunk);
    let rest = pack(vm, &chunk.split_off(length))?;
    vm.set_slot(stream, BYTES, rest);
    let chunk = vm.new_uint8_array(chunk);
    Ok(vm.new_iterator_result(chunk.into(), false))
}

/// A connection that is lost fails any one read, at the latest the one that would have ended the body, and all after it.
fn throw_if_lost(vm: &mut Vm, stream: Ref, is_at_end: bool) -> JsResult<()> {
    let is_open = !vm.slot(stream, BYTES).is_undefined();
    if is_open && stream::is_lost(vm, stream::fate(vm, stream)) && (is_at_end || host_of(vm).choose(2) == 0) {
        let nothing = vm.string("");
        vm.set_slot(stream, BYTES, nothing);
        return Err(stream::loss(vm, "network error"));
    }
    Ok(())
}

fn chunk_length(vm: &mut Vm, stream: Ref, rest: &[u8]) -> usize {
    let (length, may_cut_again) = match vm.slot(stream, MAY_CUT_AGAIN) {
        _ if !is_set(vm, stream, IS_REMOTE) || rest.len() == 1 => (rest.len(), false),
        Value::Undefined if host_of(vm).is_version_2() => cuts::first(vm, rest, true),
        Value::Undefined => ([rest.len(), rest.len() / 2][host_of(vm).choose(2)], false),
        Value::Bool(true) => (cuts::second(vm, rest), false),
        _ => (rest.len(), false),
    };
    vm.set_slot(stream, MAY_CUT_AGAIN, may_cut_again);
    length
}
