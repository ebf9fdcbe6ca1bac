//! Node's timers and immediates, with their objects: <https://nodejs.org/api/timers.html>

pub(crate) mod alarms;

use loopcheck_event_loop::node::{Rule, Timeout};
use loopcheck_host::scheduling::TIMER_WORK;
use loopcheck_host::work::{Handle, JavaScript, Microtask};
use loopcheck_host::{Api, Counter, host_of};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Attributes, Call, JsResult, NativeFn, OnWrite, Oracle, Ref, Value, Vm, names};
use loopcheck_web::idl::{is_set, keep, prototype_of};

use crate::internal::{apply, callback, required_function};
use crate::manual;

const TIMEOUT: &str = "Timeout";
const IMMEDIATE: &str = "Immediate";
const LONGEST_DELAY: f64 = i32::MAX as f64;

/// The slots of both. An immediate has only the first two.
const IS_REFERENCED: usize = 0;
/// It has run or been cleared, and has not been refreshed.
const IS_DESTROYED: usize = 1;
/// Undefined once the timer is cleared.
const FUNCTION: usize = 2;
const DELAY: usize = 3;
const REPEATS: usize = 4;
const NUMBER: usize = 5;
/// The job context of its callback, or null for none. It is undefined once the timer is over.
const CONTEXT: usize = 6;
const ARGUMENTS: usize = 7;

#[derive(Clone, Debug, Default, Hash)]
struct Timers {
    /// Those that have been made into numbers, and can be cleared by those.
    numbered: Vec<(Handle, Ref)>,
    /// The warnings that come only once, and have come.
    warned: Vec<&'static str>,
}

pub(crate) const API: Api = Api::new(install);

fn install(vm: &mut Vm) {
    let functions: [(&str, u32, NativeFn); 7] = [
        ("setTimeout", 2, |vm, call| set_timer(vm, call, false)),
        ("setInterval", 2, |vm, call| set_timer(vm, call, true)),
        ("clearTimeout", 1, |vm, call| clear_timer(vm, call.argument(0))),
        ("clearInterval", 1, |vm, call| clear_timer(vm, call.argument(0))),
        ("setImmediate", 1, set_immediate),
        ("clearImmediate", 1, |vm, call| clear_immediate(vm, call.argument(0))),
        ("queueMicrotask", 1, queue_microtask),
    ];
    for (name, length, behaviour) in functions {
        let function = vm.new_function(name, length, behaviour, &[]);
        vm.put(GLOBAL, name, function, Attributes::PLAIN);
    }

    let timeout = define_handle(vm, TIMEOUT, |vm, call| clear_timer(vm, call.this));
    vm.define_methods(
        timeout,
        &[("refresh", 0, refresh), ("close", 0, |vm, call| clear_timer(vm, call.this).and(Ok(call.this)))],
    );
    vm.define_method(timeout, names::SYMBOL_TO_PRIMITIVE, 0, to_number);
    vm.lacks(
        timeout,
        "Timeout's ",
        "_idleTimeout _idleStart _idleNext _idlePrev _onTimeout _repeat _timerArgs",
        OnWrite::Refuse,
    );
    let immediate = define_handle(vm, IMMEDIATE, |vm, call| clear_immediate(vm, call.this));
    vm.lacks(immediate, "Immediate's ", "_idleNext _idlePrev _onImmediate _argv", OnWrite::Refuse);
}

/// The prototype of a class that is no global.
fn define_handle(vm: &mut Vm, class: &'static str, dispose: NativeFn) -> Ref {
    let prototype = vm.new_object();
    keep(vm, class, prototype);
    vm.new_class_of_host(class, 0, |vm, _| Err(vm.unsupported("constructing a timer's object")), prototype);
    vm.define_methods(
        prototype,
        &[
            ("ref", 0, |vm, call| reference(vm, call, true)),
            ("unref", 0, |vm, call| reference(vm, call, false)),
            ("hasRef", 0, |vm, call| this_handle(vm, call).map(|handle| vm.slot(handle, IS_REFERENCED))),
        ],
    );
    let is_destroyed: NativeFn = |vm, call| this_handle(vm, call).map(|handle| vm.slot(handle, IS_DESTROYED));
    vm.define_accessor(prototype, "_destroyed", is_destroyed, None, &[]);
    vm.define_method(prototype, names::SYMBOL_DISPOSE, 0, dispose);
    prototype
}

fn this_handle(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    vm.as_record(call.this, IMMEDIATE).map_or_else(|| vm.this_record(call, TIMEOUT), Ok)
}

/// `node-timer-convert`. The loop makes a delay of 0 into 1.
fn whole_delay(vm: &mut Vm, delay: f64) -> JsResult<u32> {
    if delay > LONGEST_DELAY {
        let shown = vm.to_text(delay.into())?;
        let message = format!("{shown} does not fit into a 32-bit signed integer.\nTimeout duration was set to 1.");
        crate::process::warn(vm, "TimeoutOverflowWarning", &message);
    } else if delay.is_nan() || delay < 0.0 {
        let (name, what) = if delay.is_nan() {
            ("TimeoutNaNWarning", "not a number")
        } else {
            ("TimeoutNegativeWarning", "a negative number")
        };
        if !host_of(vm).state::<Timers>().warned.contains(&name) {
            host_of(vm).state::<Timers>().warned.push(name);
            let message = format!("{} is {what}.\nTimeout duration was set to 1.", vm.to_text(delay.into())?);
            crate::process::warn(vm, name, &message);
        }
    }
    let whole = if (1.0..=LONGEST_DELAY).contains(&delay) { delay as u32 } else { 0 };
    if f64::from(whole.max(1)) != delay {
        host_of(vm).cite(&manual::NODE_TIMER_CONVERT);
    }
    Ok(whole)
}

fn set_timer(vm: &mut Vm, call: &Call, repeats: bool) -> JsResult {
    let function = required_function(vm, "callback", call.argument(0))?;
    let delay = if call.argument(1).is_undefined() { 1.into() } else { vm.to_exact_or_symbolic(call.argument(1))? };
    let slots = [true.into(), false.into(), function, delay, repeats.into(), Value::Undefined, Value::Undefined];
    let timer = vm.new_record(prototype_of(vm, TIMEOUT), TIMEOUT, &[&slots, call.rest(2)].concat());
    start(vm, timer, Rule::SetTimer).map(|()| timer.into())
}

fn start(vm: &mut Vm, timer: Ref, rule: fn(Timeout<JavaScript>) -> Rule<JavaScript>) -> JsResult<()> {
    let delay = loopcheck_host::clock::delay::of_next_timer(vm, vm.slot(timer, DELAY), is_set(vm, timer, REPEATS))?;
    let delay = whole_delay(vm, delay)?;
    if vm.form(vm.slot(timer, DELAY)).is_none() {
        vm.set_slot(timer, DELAY, delay.max(1));
    }
    if vm.slot(timer, CONTEXT).is_undefined() {
        vm.set_slot(timer, CONTEXT, vm.job_context().map_or(Value::Null, Value::Object));
    }
    let timeout = Timeout {
        handle: Handle::Internal(timer),
        delay,
        callback: vm.with_job_context(vm.slot(timer, CONTEXT).as_object(), |vm| {
            callback(vm, vm.slot(timer, FUNCTION), &vm.slots(timer)[ARGUMENTS..])
        }),
        repeats: is_set(vm, timer, REPEATS),
        is_referenced: is_set(vm, timer, IS_REFERENCED),
    };
    apply(vm, rule(timeout));
    vm.spend_on_state(TIMER_WORK)
}

/// The least and the most milliseconds that a timer waits, if its delay is a range.
fn range_of_delay(vm: &mut Vm, handle: Handle) -> Option<[u64; 2]> {
    let form = vm.as_record(handle.into(), TIMEOUT).and_then(|timer| vm.form(vm.slot(timer, DELAY)).cloned())?;
    Some(<[f64; 2]>::from(host_of(vm).bounds(&form)).map(|bound| bound.clamp(1.0, LONGEST_DELAY) as u64))
}

/// It also sets again a timer that has run, but not one that was cleared.
fn refresh(vm: &mut Vm, call: &Call) -> JsResult {
    let timer = vm.this_record(call, TIMEOUT)?;
    if is_set(vm, timer, FUNCTION) {
        vm.set_slot(timer, IS_DESTROYED, false);
        start(vm, timer, Rule::RefreshTimer)?;
    }
    Ok(call.this)
}

fn reference(vm: &mut Vm, call: &Call, is_referenced: bool) -> JsResult {
    let handle = this_handle(vm, call)?;
    let is_spent = vm.record_class(handle) == Some(IMMEDIATE) && is_set(vm, handle, IS_DESTROYED);
    if !is_spent && is_set(vm, handle, IS_REFERENCED) != is_referenced {
        vm.set_slot(handle, IS_REFERENCED, is_referenced);
        apply(vm, Rule::Reference(Handle::Internal(handle), is_referenced));
    }
    vm.spend_on_state(TIMER_WORK).map(|()| call.this)
}

fn to_number(vm: &mut Vm, call: &Call) -> JsResult {
    let timer = vm.this_record(call, TIMEOUT)?;
    if vm.slot(timer, NUMBER).is_undefined() {
        vm.assume("Timers that are made into numbers count from 1. Node's numbers are others.");
        let number = host_of(vm).next_handle(Counter::Timer);
        vm.set_slot(timer, NUMBER, number);
        if !is_set(vm, timer, IS_DESTROYED) {
            host_of(vm).state::<Timers>().numbered.push((number, timer));
        }
    }
    Ok(vm.slot(timer, NUMBER))
}

fn clear_timer(vm: &mut Vm, given: Value) -> JsResult {
    let number = if matches!(given, Value::String(_)) { vm.to_number(given)?.into() } else { given };
    let numbered = host_of(vm).state::<Timers>().numbered.clone().into_iter();
    let mut numbered = numbered.filter(|&(own, _)| vm.strict_equals(own.into(), number)).map(|(_, timer)| timer);
    if let Some(timer) = vm.as_record(given, TIMEOUT).or_else(|| numbered.next()) {
        vm.set_slot(timer, FUNCTION, Value::Undefined);
        destroy(vm, timer);
        apply(vm, Rule::ClearTimer(Handle::Internal(timer)));
    }
    vm.spend_on_state(TIMER_WORK).map(|()| Value::Undefined)
}

fn set_immediate(vm: &mut Vm, call: &Call) -> JsResult {
    let function = required_function(vm, "callback", call.argument(0))?;
    let immediate = vm.new_record(prototype_of(vm, IMMEDIATE), IMMEDIATE, &[true.into(), false.into()]);
    let callback = callback(vm, function, call.rest(1));
    apply(vm, Rule::SetImmediate { handle: Handle::Internal(immediate), callback });
    vm.spend_on_state(TIMER_WORK).map(|()| immediate.into())
}

fn clear_immediate(vm: &mut Vm, given: Value) -> JsResult {
    if let Some(immediate) = vm.as_record(given, IMMEDIATE) {
        destroy(vm, immediate);
        apply(vm, Rule::ClearImmediate(Handle::Internal(immediate)));
    }
    vm.spend_on_state(TIMER_WORK).map(|()| Value::Undefined)
}

fn destroy(vm: &mut Vm, handle: Ref) {
    vm.set_slot(handle, IS_DESTROYED, true);
    if vm.record_class(handle) == Some(IMMEDIATE) {
        vm.set_slot(handle, IS_REFERENCED, false);
    }
    host_of(vm).state::<Timers>().numbered.retain(|&(_, timer)| timer != handle);
}

/// The loop is about to call this timer or immediate.
pub(crate) fn note_call(vm: &mut Vm, handle: Ref) {
    if vm.record_class(handle) == Some(IMMEDIATE) || !is_set(vm, handle, REPEATS) {
        destroy(vm, handle);
    }
}

/// Only a timer that is refreshed after it is over takes a new job context.
pub(crate) fn note_return(vm: &mut Vm, handle: Ref) {
    if vm.record_class(handle) == Some(TIMEOUT) && is_set(vm, handle, IS_DESTROYED) {
        vm.set_slot(handle, CONTEXT, Value::Undefined);
    }
}

fn queue_microtask(vm: &mut Vm, call: &Call) -> JsResult {
    let function = required_function(vm, "callback", call.argument(0))?;
    let microtask = Microtask::of_callback(vm, function);
    apply(vm, Rule::QueueMicrotask(microtask));
    Ok(Value::Undefined)
}
