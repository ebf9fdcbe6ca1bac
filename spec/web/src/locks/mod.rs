//! `lock-grant`: `navigator.locks`. All tabs and their frames share one manager.
//!
//! <https://w3c.github.io/web-locks/#algorithms>

mod manager;
pub(crate) mod manual;

use std::collections::{BTreeMap, VecDeque};

use loopcheck_event_loop::{Quirk, TimerGroup};
use loopcheck_host::agents::{self, Recipient};
use loopcheck_host::scheduling::after_timeout;
use loopcheck_host::turn::{call_back, then};
use loopcheck_host::work::{Steps, Task, object};
use loopcheck_host::{Api, host_of};
use loopcheck_script::intrinsics::OBJECT_PROTOTYPE;
use loopcheck_script::{Abrupt, Attributes, Call, JsResult, NativeFn, OnWrite, Ref, Usage, Value, Vm, caught};

use self::manager::{Manager, Request, Ticket};
use self::manual::LOCK_GRANT;
use crate::events::{abort, exception};
use crate::idl::{
    define_interface, define_slots, flag, illegal_constructor, is_set, member, promised, prototype_of, settle_after,
};
use crate::stores;
use crate::surroundings::Closing;

const ASSUMPTION: &str = "No other page asks for a lock, and a request settles as soon as in Chromium or in Firefox.";

const AMONG_TABS: &str = "A request for a lock settles as soon as in Chromium or in Firefox.";

/// This window's requests.
#[derive(Clone, Debug, Default, Hash)]
struct Requests {
    /// Those that the manager has, by the numbers on their tickets.
    open: BTreeMap<u32, Ref>,
    /// Those whose callback is still to be called, the oldest first.
    answered: VecDeque<Ref>,
    /// Chromium asks once whether the page may use locks, and heeds no signal until it knows.
    may_use_locks: bool,
}

/// A request's slots. The first two are also those of a `Lock`.
const NAME: usize = 0;
const MODE: usize = 1;
/// Undefined once it has been called.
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
    let manager = vm.new_record(prototype, "LockManager", &[]);
    host_of(vm).settings_mut::<Closing>().0.push(|vm| {
        let own = host_of(vm).id;
        manager_of(vm).remove(|(window, _)| window == own);
        process(vm)
    });
    vm.put(prototype_of(vm, "Navigator"), "locks", manager, Attributes::READ_ONLY);
}

fn requests(vm: &mut Vm) -> &mut Requests {
    host_of(vm).state()
}

fn manager_of(vm: &mut Vm) -> &mut Manager {
    host_of(vm).shared_state()
}

/// Another tab may reach the manager between any two such steps of a turn. In an engine it is in another process, so another
/// tab's later step may come first.
fn at_the_manager(vm: &mut Vm, steps: Steps) -> JsResult<()> {
    if !host_of(vm).has_tabs {
        return steps.take(vm);
    }
    host_of(vm).take_turns_apart();
    if host_of(vm).has_quirk(Quirk::LockLate) {
        let (owner, task) = (vm.new_object(), Task::new("word to the lock manager", None, &LOCK_GRANT, steps));
        return after_timeout(vm, TimerGroup::Lock, owner, 0, task);
    }
    agents::act(vm, steps)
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
    let assumption = if host_of(vm).has_tabs { AMONG_TABS } else { ASSUMPTION };
    vm.assume(assumption);

    vm.note_use(|vm| {
        let (name, writes, deed) = (name.clone(), mode != "shared", "asks for it".into());
        Usage { holder: None, noun: "the lock", name, writes, deed, at: vm.site() }
    });
    let mut slots = [Value::Undefined; IS_GRANTED + 1];
    slots[..SIGNAL].copy_from_slice(&[vm.string(name), vm.string(mode), callback, promise.into()]);
    let request = vm.new_record(OBJECT_PROTOTYPE, "LockRequest", &slots);
    if let Some(signal) = signal {
        let steps = Steps::new(&[request.into(), signal.into()], heed);
        if !requests(vm).may_use_locks && host_of(vm).is_version_2() && host_of(vm).has_quirk(Quirk::LockIgnoresAbort) {
            after_timeout(vm, TimerGroup::Lock, request, 0, Task::new("leave to use locks", None, &LOCK_GRANT, steps))?;
        } else {
            steps.take(vm)?;
        }
    }
    at_the_manager(vm, Steps::new(&[request.into(), steals.into(), if_available.into()], enqueue))
}

/// From now on the request follows its signal, unless it is too late for that.
fn heed(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    let (request, signal) = (object(values[0]), object(values[1]));
    if abort::reason(vm, signal).is_none() && !vm.slot(request, CALLBACK).is_undefined() {
        let steps = abort::add_steps(vm, signal, on_abort, &[request.into()])?;
        [(SIGNAL, signal), (ABORT_STEPS, steps)].into_iter().for_each(|(slot, it)| vm.set_slot(request, slot, it));
    }
    Ok(())
}

/// The values are the request, whether it steals, and whether it is only for a lock that is available.
fn enqueue(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    let request = object(values[0]);
    let (name, is_shared) = (vm.to_text(vm.slot(request, NAME))?, vm.describe(vm.slot(request, MODE)) == "shared");
    let number = (0..u32::MAX).find(|number| !requests(vm).open.contains_key(number)).expect("not all are in use");
    let asked = Request { ticket: (host_of(vm).id, number), is_shared };
    if vm.to_boolean(values[2]) && !manager_of(vm).is_grantable(&name, &asked) {
        answer(vm, request);
        return Ok(());
    }
    requests(vm).open.insert(number, request);
    if vm.to_boolean(values[1]) {
        manager_of(vm).steal(name, asked).into_iter().try_for_each(|victim| tell(vm, victim, false))?;
    } else {
        manager_of(vm).enqueue(name, asked);
    }
    process(vm)
}

fn process(vm: &mut Vm) -> JsResult<()> {
    manager_of(vm).process().into_iter().try_for_each(|ticket| tell(vm, ticket, true))
}

/// Tells a window that one of its requests has got its lock, or else has lost it.
fn tell(vm: &mut Vm, (window, number): Ticket, has_it: bool) -> JsResult<()> {
    let hear: agents::Arrive = if has_it { hear_of_grant } else { hear_of_loss };
    if window == host_of(vm).id {
        return hear(vm, window, number.into());
    }
    agents::send_at_once(vm, Recipient::Loop(window), number.into(), hear)
}

fn hear_of_grant(vm: &mut Vm, _: agents::LoopId, number: Value) -> JsResult<()> {
    let number = vm.to_uint32(number)?;
    if let Some(&request) = requests(vm).open.get(&number) {
        vm.set_slot(request, IS_GRANTED, true);
        stores::note_grant(vm);
        answer(vm, request);
    }
    Ok(())
}

fn hear_of_loss(vm: &mut Vm, _: agents::LoopId, number: Value) -> JsResult<()> {
    let number = vm.to_uint32(number)?;
    if let Some(victim) = requests(vm).open.remove(&number) {
        answer_later(vm, &[victim.into()], "the loss of a lock", lose);
    }
    Ok(())
}

/// Answers take any time but keep their order, so each task gives the oldest.
fn answer(vm: &mut Vm, request: Ref) {
    answer_later(vm, &[], "the answer to a request for a lock", run_callback);
    requests(vm).answered.push_back(request);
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
    release(vm, request)?;
    settle(vm, request, 0, Err(call.argument(0))).map(|()| Value::Undefined)
}

/// It also withdraws a request that waits.
fn release(vm: &mut Vm, request: Ref) -> JsResult<()> {
    let steps = Steps::new(&[request.into()], |vm, values| {
        let (own, open) = (host_of(vm).id, &mut requests(vm).open);
        let Some((&number, _)) = open.iter().find(|(_, it)| **it == object(values[0])) else { return Ok(()) };
        open.remove(&number);
        manager_of(vm).remove(|ticket| ticket == (own, number));
        process(vm)
    });
    at_the_manager(vm, steps)
}

/// Only the first call for a request counts.
fn settle(vm: &mut Vm, request: Ref, hops: u32, result: Result<Value, Value>) -> JsResult<()> {
    let Value::Object(promise) = vm.slot(request, PROMISE) else { return Ok(()) };
    vm.set_slot(request, PROMISE, Value::Undefined);
    settle_after(vm, hops, promise, result)
}

fn run_callback(vm: &mut Vm, _: &[Value]) -> JsResult<()> {
    let request = requests(vm).answered.pop_front().expect("a task is started for each answer");
    requests(vm).may_use_locks = true;
    stores::catch_up(vm);
    if let Value::Object(signal) = vm.slot(request, SIGNAL) {
        if abort::reason(vm, signal).is_some() {
            return Ok(());
        }
        abort::remove_steps(vm, signal, object(vm.slot(request, ABORT_STEPS)))?;
    }
    let slots = [NAME, MODE].map(|slot| vm.slot(request, slot));
    let lock = is_set(vm, request, IS_GRANTED).then(|| vm.new_record(prototype_of(vm, "Lock"), "Lock", &slots));
    let callback = vm.slot(request, CALLBACK);
    vm.set_slot(request, CALLBACK, Value::Undefined);
    call_back(vm, |vm| {
        let lock = lock.map_or(Value::Null, Value::Object);
        let result = caught(vm.call(callback, Value::Undefined, &[lock]))?;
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
        let hops = host_of(vm)
            .choose_among(&["a lock's request settles at once", "a lock's request settles a microtask later"])
            as u32;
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
