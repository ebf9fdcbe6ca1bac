//! `lock-grant`: `navigator.locks`, in a window that shares its locks with nobody.
//!
//! <https://w3c.github.io/web-locks/#algorithms>

pub(crate) mod manual;

use loopcheck_host::turn::{call_back, then};
use loopcheck_host::work::{Steps, Task, object};
use loopcheck_host::{Api, host_of};
use loopcheck_script::intrinsics::OBJECT_PROTOTYPE;
use loopcheck_script::{Abrupt, Attributes, Call, JsResult, NativeFn, OnWrite, Ref, Value, Vm, caught};

use self::manual::LOCK_GRANT;
use crate::events::{abort, edit_list, exception, list};
use crate::idl::{
    define_interface, define_slots, flag, illegal_constructor, intrinsic, is_set, keep, member, promised, prototype_of,
    settle_after,
};

const ASSUMPTION: &str = "No other page asks for a lock, and a request settles as soon as in Chromium or in Firefox.";

/// The manager's slots, which are lists of requests, the oldest first.
const WAITING: usize = 0;
const HELD: usize = 1;
/// Those whose callback is still to be called.
const ANSWERED: usize = 2;

/// A request's slots. The first two are also those of a `Lock`.
const NAME: usize = 0;
const MODE: usize = 1;
const CALLBACK: usize = 2;
/// Undefined once it is settled.
const PROMISE: usize = 3;
const SIGNAL: usize = 4;
const ABORT_STEPS: usize = 5;
const IS_GRANTED: usize = 6;

pub const API: Api = Api::new(install).with_manual(&[&manual::LOCK_GRANT]);

fn install(vm: &mut Vm) {
    let lock = define_interface(vm, "Lock", None, illegal_constructor);
    define_slots(vm, lock, "Lock", &[("name", NAME), ("mode", MODE)]);
    let prototype = define_interface(vm, "LockManager", None, illegal_constructor);
    vm.define_method(prototype, "request", 2, |vm, call| promised(vm, |vm, promise| request(vm, call, promise)));
    vm.lacks(prototype, "navigator.locks.", "query", OnWrite::Define);
    let manager = vm.new_record(prototype, "LockManager", &[Value::Undefined; 3]);
    keep(vm, "locks", manager);
    vm.put(prototype_of(vm, "Navigator"), "locks", manager, Attributes::READ_ONLY);
}

fn requests(vm: &mut Vm, slot: usize) -> JsResult<Vec<Ref>> {
    list(vm, intrinsic(vm, "locks"), slot)
}

fn add(vm: &mut Vm, slot: usize, request: Ref) -> JsResult<()> {
    edit_list(vm, intrinsic(vm, "locks"), slot, |all| all.push(request))
}

fn remove(vm: &mut Vm, slot: usize, request: Ref) -> JsResult<()> {
    edit_list(vm, intrinsic(vm, "locks"), slot, |all| all.retain(|&other| other != request))
}

fn request(vm: &mut Vm, call: &Call, promise: Ref) -> JsResult<()> {
    const FAILED: &str = "Failed to execute 'request' on 'LockManager':";
    let name = vm.to_text(call.argument(0))?;
    let (options, callback) = if call.arguments.len() > 2 {
        (call.argument(1), call.argument(2))
    } else {
        (Value::Undefined, call.argument(1))
    };
    let if_available = flag(vm, options, "ifAvailable")?;
    let mode = member(vm, options, "mode")?;
    let mode = if mode.is_undefined() { "exclusive".into() } else { vm.to_text(mode)? };
    let (signal, steals) = (abort::signal_option(vm, options)?, flag(vm, options, "steal")?);
    if !["exclusive", "shared"].contains(&mode.as_str()) {
        return Err(
            vm.type_error(format!("{FAILED} The provided value '{mode}' is not a valid enum value of type LockMode."))
        );
    } else if !vm.is_callable(callback) {
        return Err(vm.type_error(format!("{FAILED} The callback is not of type 'Function'.")));
    }
    let faults = [
        (name.starts_with('-'), "Names cannot start with '-'."),
        (steals && if_available, "The 'steal' and 'ifAvailable' options cannot be used together."),
        (steals && mode == "shared", "The 'steal' option may only be used with 'exclusive' locks."),
        (steals && signal.is_some(), "The 'signal' and 'steal' options cannot be used together."),
        (if_available && signal.is_some(), "The 'signal' and 'ifAvailable' options cannot be used together."),
    ];
    if let Some((_, fault)) = faults.into_iter().find(|fault| fault.0) {
        return Err(exception::dom_exception(vm, "NotSupportedError", &format!("{FAILED} {fault}")));
    }
    abort::throw_if_aborted(vm, signal)?;
    vm.assume(ASSUMPTION);

    let mut slots = [Value::Undefined; IS_GRANTED + 1];
    slots[..SIGNAL].copy_from_slice(&[vm.string(name), vm.string(mode), callback, promise.into()]);
    let request = vm.new_record(OBJECT_PROTOTYPE, "LockRequest", &slots);
    if let Some(signal) = signal {
        let steps = abort::add_steps(vm, signal, on_abort, &[request.into()])?;
        [(SIGNAL, signal), (ABORT_STEPS, steps)].into_iter().for_each(|(slot, it)| vm.set_slot(request, slot, it));
    }
    if steals {
        for victim in namesakes(vm, HELD, request)? {
            remove(vm, HELD, victim)?;
            answer_later(vm, &[victim.into()], "the loss of a lock", lose);
        }
        return grant(vm, request);
    }
    if namesakes(vm, WAITING, request)?.is_empty() && is_free_for(vm, request)? {
        grant(vm, request)
    } else if if_available {
        answer(vm, request)
    } else {
        add(vm, WAITING, request)
    }
}

fn namesakes(vm: &mut Vm, slot: usize, request: Ref) -> JsResult<Vec<Ref>> {
    let mut all = requests(vm, slot)?;
    all.retain(|&other| vm.strict_equals(vm.slot(other, NAME), vm.slot(request, NAME)));
    Ok(all)
}

fn is_free_for(vm: &mut Vm, request: Ref) -> JsResult<bool> {
    let holders = namesakes(vm, HELD, request)?;
    Ok(holders.is_empty() || holders.iter().chain([&request]).all(|&it| vm.describe(vm.slot(it, MODE)) == "shared"))
}

fn grant(vm: &mut Vm, request: Ref) -> JsResult<()> {
    vm.set_slot(request, IS_GRANTED, true);
    add(vm, HELD, request).and_then(|()| answer(vm, request))
}

/// Answers take any time but keep their order, so each task gives the oldest.
fn answer(vm: &mut Vm, request: Ref) -> JsResult<()> {
    answer_later(vm, &[], "the answer to a request for a lock", run_callback);
    add(vm, ANSWERED, request)
}

fn answer_later(vm: &mut Vm, values: &[Value], what: &str, steps: fn(&mut Vm, &[Value]) -> JsResult<()>) {
    host_of(vm).run_in_parallel(Task::new(what, None, &LOCK_GRANT, Steps::new(values, steps)));
}

fn lose(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    let message = "Lock broken by another request with the 'steal' option.";
    let reason = exception::new_exception(vm, prototype_of(vm, "DOMException"), "AbortError", message);
    call_back(vm, |vm| settle(vm, object(values[0]), 0, Err(reason)))
}

fn on_abort(vm: &mut Vm, call: &Call) -> JsResult {
    let request = object(vm.captured::<1>(call)[0]);
    remove(vm, WAITING, request)?;
    release(vm, request)?;
    settle(vm, request, 0, Err(call.argument(0))).map(|()| Value::Undefined)
}

fn release(vm: &mut Vm, request: Ref) -> JsResult<()> {
    remove(vm, HELD, request)?;
    for next in namesakes(vm, WAITING, request)? {
        if !is_free_for(vm, next)? {
            break;
        }
        remove(vm, WAITING, next).and_then(|()| grant(vm, next))?;
    }
    Ok(())
}

/// Only the first call for a request counts.
fn settle(vm: &mut Vm, request: Ref, hops: u32, result: Result<Value, Value>) -> JsResult<()> {
    let Value::Object(promise) = vm.slot(request, PROMISE) else { return Ok(()) };
    vm.set_slot(request, PROMISE, Value::Undefined);
    settle_after(vm, hops, promise, result)
}

fn run_callback(vm: &mut Vm, _: &[Value]) -> JsResult<()> {
    let request = requests(vm, ANSWERED)?[0];
    remove(vm, ANSWERED, request)?;
    if let Value::Object(signal) = vm.slot(request, SIGNAL) {
        if abort::reason(vm, signal).is_some() {
            return Ok(());
        }
        abort::remove_steps(vm, signal, object(vm.slot(request, ABORT_STEPS)))?;
    }
    let slots = [NAME, MODE].map(|slot| vm.slot(request, slot));
    let lock = is_set(vm, request, IS_GRANTED).then(|| vm.new_record(prototype_of(vm, "Lock"), "Lock", &slots));
    call_back(vm, |vm| {
        let lock = lock.map_or(Value::Null, Value::Object);
        let result = caught(vm.call(vm.slot(request, CALLBACK), Value::Undefined, &[lock]))?;
        let (Ok(value) | Err(value)) = result;
        then(vm, Steps::new(&[request.into(), value, result.is_ok().into()], hold));
        Ok(())
    })
}

/// After the callback's checkpoint: keeps the lock until what it returned has settled.
fn hold(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    fn end(vm: &mut Vm, call: &Call, result: Result<Value, Value>) -> JsResult {
        let request = object(vm.captured::<1>(call)[0]);
        release(vm, request)?;
        // Firefox takes a microtask more than Chromium.
        let hops = host_of(vm).choose(2) as u32;
        settle(vm, request, hops, result).map(|()| Value::Undefined)
    }
    let [fulfilled, rejected]: [NativeFn; 2] =
        [|vm, call| end(vm, call, Ok(call.argument(0))), |vm, call| end(vm, call, Err(call.argument(0)))];
    call_back(vm, |vm| {
        let waiting = match vm.to_boolean(values[2]) {
            true if vm.promise_state(values[1]).is_some() => values[1],
            true => promised(vm, |vm, promise| vm.resolve_promise(promise, values[1]))?,
            false => promised(vm, |_, _| Err(Abrupt::Throw(values[1])))?,
        };
        vm.upon(object(waiting), fulfilled, rejected, &values[..1]);
        Ok(())
    })
}
