//! A body as a stream. That is [scripted](crate::scripted), and starts only for a program that has or asks for one.
//! `bodies.ts` and `wires.ts` describe the primitives.

use loopcheck_host::host_of;
use loopcheck_host::turn::call_back;
use loopcheck_host::work::{Steps, Task, object};
use loopcheck_script::{Call, JsResult, Value, Vm};

use super::binding::{pack, text, unpack};
use super::contents::{self, BYTES, IS_REMOTE, MAY_CUT_AGAIN};
use super::manual::FETCH_BODY;
use super::{blob, cuts, wires};
use crate::events::abort;
use crate::idl::is_set;
use crate::scripted::primitives::{place_of_site, site_of_place};
use crate::scripted::{Library, exports, parts};

pub(crate) static LIBRARY: Library = Library {
    name: "bodies",
    parts: parts!("bodies" "bodies-feeds" "wires"),
    globals: "",
    primitives: &[
        ("takeChunk", 1, take_chunk),
        ("isAllTaken", 1, |vm, call| {
            let body = object(call.argument(0));
            let is_empty = super::binding::packed_length(vm, vm.slot(body, BYTES)) == 0;
            Ok((is_empty && contents::fate(vm, body).is_none()).into())
        }),
        ("dropBytes", 1, |vm, call| {
            vm.set_slot(object(call.argument(0)), BYTES, Value::Undefined);
            Ok(Value::Undefined)
        }),
        ("cutChunk", 2, cut_chunk),
        ("inTask", 3, in_task),
        ("replaysVersion1", 0, |vm, _| Ok((!host_of(vm).is_version_2()).into())),
        ("followSignal", 1, |vm, call| abort::dependent_signal(vm, &[object(call.argument(0))]).map(Value::Object)),
        ("leaveSignal", 1, |vm, call| abort::detach(vm, object(call.argument(0))).map(|()| Value::Undefined)),
        ("packBytes", 1, pack_bytes),
        ("unpackBytes", 1, |vm, call| unpack(vm, call.argument(0)).map(|bytes| vm.new_uint8_array(bytes).into())),
        ("inboxOf", 1, |vm, call| Ok(wires::inbox(vm, object(call.argument(0))).into())),
        ("sendOn", 2, |vm, call| done(wires::send(vm, object(call.argument(0)), call.argument(1)))),
        ("listenTo", 2, |vm, call| done(wires::listen(vm, object(call.argument(0)), call.argument(1)))),
        ("hangUp", 2, |vm, call| done(wires::hang_up(vm, object(call.argument(0)), vm.to_boolean(call.argument(1))))),
        ("countInTurn", 2, wires::count_in_turn),
    ],
};

pub(super) fn done(result: JsResult<()>) -> JsResult {
    result.map(|()| Value::Undefined)
}

/// Calls a function that the library exports.
pub(super) fn ask(vm: &mut Vm, name: &str, arguments: &[Value]) -> JsResult {
    let library = exports(vm, &LIBRARY)?;
    vm.invoke(Value::Object(library), name, arguments)
}

fn pack_bytes(vm: &mut Vm, call: &Call) -> JsResult {
    let given = call.argument(0);
    match (vm.as_record(given, blob::CLASS), vm.bytes_of(given)) {
        (Some(given), _) => Ok(vm.slot(given, blob::BYTES)),
        (_, Some(bytes)) => pack(vm, &bytes),
        _ => text(vm, given).and_then(|text| pack(vm, text.as_bytes())),
    }
}

/// `(what, isRemote, steps)`.
fn in_task(vm: &mut Vm, call: &Call) -> JsResult {
    let steps = Steps::new(&[call.argument(2), place_of_site(vm.site())], |vm, values| {
        let at = site_of_place(vm, values[1])?;
        call_back(vm, |vm| vm.at_site(at, |vm| vm.call(values[0], Value::Undefined, &[])))
    });
    let task = Task::new(vm.describe(call.argument(0)), Some(vm.site()), &FETCH_BODY, steps);
    let task = task.paced(vm.to_boolean(call.argument(1))).inheriting(vm);
    host_of(vm).run_in_parallel(task);
    Ok(Value::Undefined)
}

/// `(body)`. A connection that is lost fails any one read, at the latest the one that would have ended the body.
fn take_chunk(vm: &mut Vm, call: &Call) -> JsResult {
    let body = object(call.argument(0));
    let mut chunk = unpack(vm, vm.slot(body, BYTES))?;
    if contents::is_lost(vm, contents::fate(vm, body))
        && (chunk.is_empty()
            || host_of(vm).choose_among(&[
                "the connection is lost before this chunk",
                "a chunk arrives before the connection is lost",
            ]) == 0)
    {
        return Err(contents::loss(vm, "network error"));
    } else if chunk.is_empty() {
        return Ok(Value::Undefined);
    }
    let is_cut = is_set(vm, body, IS_REMOTE) || vm.slot(body, MAY_CUT_AGAIN) == Value::Null;
    let (length, may_cut_again) = match vm.slot(body, MAY_CUT_AGAIN) {
        _ if chunk.len() == 1 => (1, false),
        Value::Bool(true) => (cuts::second(vm, &chunk), false),
        Value::Bool(false) => (chunk.len(), false),
        _ if !is_cut => (chunk.len(), false),
        _ if host_of(vm).is_version_2() => cuts::first(vm, &chunk, true),
        _ => (
            [chunk.len(), chunk.len() / 2]
                [host_of(vm).choose_among(&["the whole body arrives", "half of the body arrives"])],
            false,
        ),
    };
    let rest = pack(vm, &chunk.split_off(length))?;
    vm.set_slot(body, MAY_CUT_AGAIN, may_cut_again);
    vm.set_slot(body, BYTES, rest);
    Ok(vm.new_uint8_array(chunk).into())
}

/// `(bytes, kind)`.
fn cut_chunk(vm: &mut Vm, call: &Call) -> JsResult {
    let bytes = unpack(vm, call.argument(0))?;
    let (length, may_cut_again) = match vm.describe(call.argument(1)).as_str() {
        "second" => (cuts::second(vm, &bytes), false),
        kind => cuts::of_streamed(vm, &bytes, kind == "opening"),
    };
    Ok(vm.new_array(vec![length.into(), may_cut_again.into()]).into())
}
