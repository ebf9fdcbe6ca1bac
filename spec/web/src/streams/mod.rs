//! Readable, writable and transform streams. They are [scripted](crate::scripted), and `streams-basics.ts` describes the
//! primitives.
//!
//! <https://streams.spec.whatwg.org/>

pub(crate) mod manual;

use loopcheck_event_loop::Quirk;
use loopcheck_event_loop::manual::Entry;
use loopcheck_host::turn::call_back;
use loopcheck_host::work::object;
use loopcheck_host::{Api, host_of, settings_of};
use loopcheck_script::{Call, JsResult, NativeFn, Ref, Value, Vm};

use crate::events::abort;
use crate::scripted::{Library, declare, parts};

pub(crate) const READABLE: &str = "ReadableStream";

pub(crate) static LIBRARY: Library = Library {
    name: "streams",
    parts: parts!("streams" "streams-basics" "streams-bytes" "streams-faces" "streams-iterate" "streams-pipe"
        "streams-readable" "streams-readable-faces" "streams-tee" "streams-transform" "streams-transform-faces"
        "streams-writable" "streams-writable-faces"),
    globals: "ByteLengthQueuingStrategy CountQueuingStrategy ReadableByteStreamController ReadableStream \
        ReadableStreamBYOBReader ReadableStreamBYOBRequest ReadableStreamDefaultController ReadableStreamDefaultReader \
        TextDecoderStream TextEncoderStream TransformStream TransformStreamDefaultController WritableStream \
        WritableStreamDefaultController WritableStreamDefaultWriter",
    primitives: &[
        ("streamsDialect", 0, |vm, _| Ok(vm.string(settings_of::<Dialect>(vm).0))),
        ("streamsFollow", 1, follows),
        ("citeStreams", 1, |vm, call| {
            let id = vm.describe(call.argument(0));
            MANUAL.iter().filter(|entry| entry.id == id).for_each(|entry| host_of(vm).cite(entry));
            Ok(Value::Undefined)
        }),
        ("newFace", 3, new_face),
        ("innerOf", 2, |vm, call| {
            let face = vm.as_record(call.argument(0), &vm.describe(call.argument(1)));
            Ok(face.map(|face| vm.slot(face, 0)).unwrap_or_default())
        }),
        ("onAbort", 2, |vm, call| on_abort(vm, object(call.argument(0)), call.argument(1))),
        ("abortReason", 1, |vm, call| {
            let reason = abort::reason(vm, object(call.argument(0)));
            Ok(reason.map(|reason| vm.new_array(vec![reason]).into()).unwrap_or_default())
        }),
    ],
};

const MANUAL: &[&Entry] = &[&manual::STREAM_STEPS, &manual::STREAM_PIPE];

/// Whose count of microtasks the streams may have.
#[derive(Clone, Copy, Default)]
struct Dialect(&'static str);

pub const OF_BROWSER: Api = Api::new(|vm| install(vm, "browser")).with_manual(MANUAL);
pub const OF_NODE: Api = Api::new(|vm| install(vm, "node")).with_manual(MANUAL);
/// For an agent that is no engine's.
pub const OF_TEXT: Api = Api::new(|vm| install(vm, "text")).with_manual(MANUAL);

fn install(vm: &mut Vm, dialect: &'static str) {
    *host_of(vm).settings_mut() = Dialect(dialect);
    declare(vm, &LIBRARY);
}

/// The classes, and what else the library has for other built-in sources. The first call has the program compiled anew.
pub fn exports(vm: &mut Vm) -> JsResult {
    crate::scripted::exports(vm, &LIBRARY).map(Value::Object)
}

fn follows(vm: &mut Vm, call: &Call) -> JsResult {
    let quirk = match vm.describe(call.argument(0)).as_str() {
        "chromium" => Quirk::StreamsOfChromium,
        "firefox" => Quirk::StreamsOfFirefox,
        _ => Quirk::StreamsOfNode20,
    };
    Ok((host_of(vm).is_version_2() && host_of(vm).has_quirk(quirk)).into())
}

/// As a record it cannot be cloned, and the host can tell it from a likeness.
fn new_face(vm: &mut Vm, call: &Call) -> JsResult {
    let name = vm.describe(call.argument(1));
    let mut classes = LIBRARY.globals.split_ascii_whitespace().chain(["ReadableStream AsyncIterator"]);
    let class = classes.find(|class| *class == name).expect("the library names one of its classes");
    Ok(vm.new_record(object(call.argument(0)), class, &[call.argument(2)]).into())
}

/// Gives the function that removes the steps again.
fn on_abort(vm: &mut Vm, signal: Ref, steps: Value) -> JsResult {
    let take: NativeFn = |vm, call| {
        let [steps] = vm.captured(call);
        let take = |vm: &mut Vm| vm.call(steps, Value::Undefined, &[call.argument(0)]);
        if host_of(vm).is_in_task_steps() { call_back(vm, take).map(|()| Value::Undefined) } else { take(vm) }
    };
    let remove: NativeFn = |vm, call| {
        let [signal, added] = vm.captured(call).map(object);
        abort::remove_steps(vm, signal, added).map(|()| Value::Undefined)
    };
    let added = abort::add_steps(vm, signal, take, &[steps])?;
    Ok(vm.new_function("", 0, remove, &[signal.into(), added.into()]).into())
}
