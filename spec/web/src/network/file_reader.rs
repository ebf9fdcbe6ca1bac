//! `FileReader`. Each stage of a read is a task that may take any time.
//!
//! <https://w3c.github.io/FileAPI/#APIASynch>

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use loopcheck_event_loop::{Quirk, Source};
use loopcheck_host::host_of;
use loopcheck_host::work::{Steps, Task, object};
use loopcheck_script::{Attributes, Call, JsResult, OnWrite, Ref, Value, Vm, caught};

use super::binding::{Blame, decode, number_slot, optional_text, packed_length, text_slot, unpack};
use super::blob;
use super::manual::FETCH_BODY;
use crate::events::dispatch::{Dispatch, in_order};
use crate::events::handlers::define_handler;
use crate::events::{event, exception, target};
use crate::idl::{define_slots, interface_object, is_set, prototype_for_new};
use crate::surroundings::simulator::{Simulator, simulator};

const CLASS: &str = "FileReader";
/// The slots after its listeners.
const READY_STATE: usize = 1;
const RESULT: usize = 2;
/// Null, or true after an abort until the program asks for the error.
const ERROR: usize = 3;
/// The read that is under way: a list of its result, its size, and whether all of that has been reported. A task whose
/// read is another does nothing.
const READ: usize = 4;

const STATES: [&str; 3] = ["EMPTY", "LOADING", "DONE"];
const LOADING: u32 = 1;
const DONE: u32 = 2;

pub(super) fn install(vm: &mut Vm) {
    let prototype = target::define_target(vm, CLASS, |vm, call| {
        let slots = [Value::Undefined, 0.into(), Value::Null, Value::Null, Value::Undefined];
        prototype_for_new(vm, call).map(|prototype| vm.new_record(prototype, CLASS, &slots).into())
    });
    define_slots(vm, prototype, CLASS, &[("readyState", READY_STATE), ("result", RESULT)]);
    vm.define_accessor(prototype, "error", error, None, &[]);
    for holder in [prototype, interface_object(vm, prototype)] {
        (0u32..).zip(STATES).for_each(|(number, name)| vm.put(holder, name, number, Attributes::CONSTANT));
    }
    "loadstart progress load abort error loadend".split(' ').for_each(|name| define_handler(vm, prototype, name));
    vm.define_methods(
        prototype,
        &[
            ("readAsText", 1, |vm, call| {
                if optional_text(vm, call.argument(1))?.is_some_and(|label| !label.eq_ignore_ascii_case("utf-8")) {
                    return Err(vm.unsupported("reading a file in an encoding other than UTF-8"));
                }
                start(vm, call, |vm, bytes, _| vm.string(decode(&bytes)))
            }),
            ("readAsArrayBuffer", 1, |vm, call| start(vm, call, |vm, bytes, _| vm.new_array_buffer(bytes).into())),
            ("readAsDataURL", 1, |vm, call| {
                start(vm, call, |vm, bytes, mime| {
                    let mime = if mime.is_empty() { "application/octet-stream" } else { mime };
                    vm.string(format!("data:{mime};base64,{}", STANDARD.encode(bytes)))
                })
            }),
            ("abort", 0, abort),
        ],
    );
    vm.lacks(prototype, "FileReader.", "readAsBinaryString", OnWrite::Define);
}

fn start(vm: &mut Vm, call: &Call, package: fn(&mut Vm, Vec<u8>, &str) -> Value) -> JsResult {
    let blame = Blame(call, CLASS);
    let reader = blame.this(vm, 1)?;
    let blob = vm.as_record(call.argument(0), blob::CLASS);
    let blob = blob.ok_or_else(|| blame.error(vm, "parameter 1 is not of type 'Blob'."))?;
    if number_slot(vm, reader, READY_STATE) == LOADING {
        let message = blame.message(vm, "The object is already busy reading Blobs.");
        return Err(exception::dom_exception(vm, "InvalidStateError", &message));
    }
    let (bytes, size) = (unpack(vm, vm.slot(blob, blob::BYTES))?, packed_length(vm, vm.slot(blob, blob::BYTES)));
    let result = package(vm, bytes, &text_slot(vm, blob, blob::TYPE));
    let read =
        vm.new_record(loopcheck_script::intrinsics::OBJECT_PROTOTYPE, "List", &[result, size.into(), false.into()]);
    for (slot, value) in
        [(READY_STATE, LOADING.into()), (RESULT, Value::Null), (ERROR, Value::Null), (READ, read.into())]
    {
        vm.set_slot(reader, slot, value);
    }
    schedule(vm, reader, read, "loadstart");
    Ok(Value::Undefined)
}

fn schedule(vm: &mut Vm, reader: Ref, read: Ref, name: &str) {
    let steps = Steps::new(&[reader.into(), read.into(), vm.string(name)], advance);
    let task = Task::new(format!("a file reader's {name}"), None, &FETCH_BODY, steps).paced(false);
    match simulator(vm) {
        // It has the bytes at hand, and takes immediates.
        Some(Simulator::Jsdom(_)) => host_of(vm).queue_task(Source::DomManipulation, task),
        _ => host_of(vm).run_in_parallel(task),
    }
}

fn advance(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    let (reader, read, name) = (object(values[0]), object(values[1]), vm.to_text(values[2])?);
    if vm.slot(reader, READ) != values[1] {
        return Ok(());
    }
    let size = number_slot(vm, read, 1);
    /// A smaller file is read at one go.
    const ONE_READ: u32 = 64 * 1024;
    match name.as_str() {
        "first progress" if host_of(vm).choose_among(&["a file is read at one go", "a file is read in parts"]) == 1 => {
            schedule(vm, reader, read, "progress");
            return fire(vm, reader, "progress", size / 2, size);
        }
        "first progress" => {
            let name = vm.string("progress");
            return advance(vm, &[values[0], values[1], name]);
        }
        "loadstart" if size > ONE_READ && host_of(vm).is_version_2() => schedule(vm, reader, read, "first progress"),
        "load" => return finish(vm, reader, vm.slot(read, 0), "load", size),
        "loadstart" if size > 0 => schedule(vm, reader, read, "progress"),
        _ => schedule(vm, reader, read, "load"),
    }
    vm.set_slot(read, 2, name == "progress");
    fire(vm, reader, &name, if name == "loadstart" { 0 } else { size }, size)
}

fn fire(vm: &mut Vm, reader: Ref, name: &str, loaded: u32, total: u32) -> JsResult<()> {
    let details = [("lengthComputable", true.into()), ("loaded", loaded.into()), ("total", total.into())];
    let fired = event::trusted(vm, "ProgressEvent", name, &details);
    Dispatch::new(vm, reader, fired).run(vm)
}

/// Fires `name`, and then `loadend` unless a listener has started another read.
fn finish(vm: &mut Vm, reader: Ref, result: Value, name: &str, size: u32) -> JsResult<()> {
    for (slot, value) in [(READY_STATE, DONE.into()), (RESULT, result), (READ, Value::Undefined)] {
        vm.set_slot(reader, slot, value);
    }
    let steps = [name, "loadend"].map(|name| {
        Steps::new(&[reader.into(), vm.string(name), size.into()], |vm, values| {
            let (reader, name, size) = (object(values[0]), vm.to_text(values[1])?, vm.to_uint32(values[2])?);
            if number_slot(vm, reader, READY_STATE) != LOADING {
                return fire(vm, reader, &name, size, size);
            }
            let is_fired = target::listens_for(vm, reader, &name)? && host_of(vm).has_quirk(Quirk::FileLoadendAlways);
            if is_fired { fire(vm, reader, &name, 0, size) } else { Ok(()) }
        })
    });
    in_order(vm, steps.into())
}

fn abort(vm: &mut Vm, call: &Call) -> JsResult {
    let reader = Blame(call, CLASS).this(vm, 0)?;
    match vm.slot(reader, READ).as_object() {
        Some(read) if is_set(vm, read, 2) && host_of(vm).has_quirk(Quirk::FileAbortTooLate) => {}
        Some(read) => {
            vm.set_slot(reader, ERROR, true);
            let loaded = if is_set(vm, read, 2) { number_slot(vm, read, 1) } else { 0 };
            finish(vm, reader, Value::Null, "abort", loaded)?
        }
        None if vm.slot(reader, RESULT) != Value::Null && host_of(vm).has_quirk(Quirk::FileAbort) => {}
        None => vm.set_slot(reader, RESULT, Value::Null),
    }
    Ok(Value::Undefined)
}

fn error(vm: &mut Vm, call: &Call) -> JsResult {
    const ABORTED: &str = "An ongoing operation was aborted, typically with a call to abort().";
    let reader = Blame(call, CLASS).this(vm, 0)?;
    if vm.slot(reader, ERROR) == true.into() {
        let error = match host_of(vm).has_quirk(Quirk::FileAbort) {
            true => caught(Err::<(), _>(exception::dom_exception(vm, "AbortError", ABORTED)))?.err(),
            false => None,
        };
        vm.set_slot(reader, ERROR, error.unwrap_or(Value::Null));
    }
    Ok(vm.slot(reader, ERROR))
}
