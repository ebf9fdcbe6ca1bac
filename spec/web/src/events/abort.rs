//! `AbortController` and `AbortSignal`.
//!
//! A signal that outlives an endless series of listeners or requests must not grow, or the program's states would
//! never repeat. So a listener points at its signal, and whoever adds steps takes them away when its work is over.
//!
//! <https://dom.spec.whatwg.org/#aborting-ongoing-activities>

use loopcheck_event_loop::TimerGroup;
use loopcheck_host::work::{Steps, Task, object};
use loopcheck_host::{host_of, settings_of};
use loopcheck_script::{Abrupt, Call, JsResult, NativeFn, Ref, Value, Vm};

use super::hooks::Dialect;
use super::manual;
use super::{dispatch, edit_list, list, set_list};
use crate::events::handlers::define_handler;
use crate::events::{exception, target};
use crate::idl::{
    define_interface, define_slots, illegal_constructor, illegal_invocation, interface_object, is_set, member,
    prototype_for_new, prototype_of,
};

/// The classes of the records, for subclasses too. A controller's one slot is its signal.
pub(crate) const SIGNAL: &str = "AbortSignal";
pub(crate) const CONTROLLER: &str = "AbortController";

/// A signal's slots, after its listeners.
const ABORTED: usize = 1;
const REASON: usize = 2;
/// A dependent signal is marked as aborted some time before its own steps run.
const STEPS_HAVE_RUN: usize = 3;
/// A list of the host's functions.
const ALGORITHMS: usize = 4;
/// Lists of signals. Only a dependent signal has sources, and it has no dependents.
const SOURCES: usize = 5;
const DEPENDENTS: usize = 6;
const IS_DEPENDENT: usize = 7;
/// Undefined, or a record with whatever a subclass adds.
pub(crate) const EXTENSION: usize = 8;

pub(crate) fn install(vm: &mut Vm) {
    let controller = define_interface(vm, CONTROLLER, None, |vm, call| {
        let (prototype, signal) = (prototype_for_new(vm, call)?, new_signal(vm));
        Ok(vm.new_record(prototype, CONTROLLER, &[signal.into()]).into())
    });
    define_slots(vm, controller, CONTROLLER, &[("signal", 0)]);
    vm.define_method(controller, "abort", 0, |vm, call| {
        let controller = vm.as_record(call.this, CONTROLLER).ok_or_else(|| illegal_invocation(vm))?;
        signal_abort(vm, object(vm.slot(controller, 0)), call.argument(0)).map(|()| Value::Undefined)
    });

    let signal = target::define_target(vm, SIGNAL, illegal_constructor);
    define_slots(vm, signal, SIGNAL, &[("aborted", ABORTED), ("reason", REASON)]);
    define_handler(vm, signal, "abort");
    vm.define_method(signal, "throwIfAborted", 0, |vm, call| {
        let signal = vm.as_record(call.this, SIGNAL).ok_or_else(|| illegal_invocation(vm))?;
        throw_if_aborted(vm, Some(signal)).map(|()| Value::Undefined)
    });
    let class = interface_object(vm, signal);
    vm.define_methods(class, &[("abort", 0, aborted_signal), ("any", 1, any), ("timeout", 1, timeout)]);
}

/// For a subclass, follow it with [`Vm::inherit`] and fill in [`EXTENSION`].
pub(crate) fn new_signal(vm: &mut Vm) -> Ref {
    let mut slots = [Value::Undefined; EXTENSION + 1];
    slots[ABORTED] = false.into();
    vm.new_record(prototype_of(vm, SIGNAL), SIGNAL, &slots)
}

fn aborted_signal(vm: &mut Vm, call: &Call) -> JsResult {
    let signal = new_signal(vm);
    signal_abort(vm, signal, call.argument(0)).map(|()| signal.into())
}

/// `abort-timeout`.
fn timeout(vm: &mut Vm, call: &Call) -> JsResult {
    const LONGEST: f64 = 9_007_199_254_740_991.0;
    (settings_of::<Dialect>(vm).check_delay)(vm, call.argument(0))?;
    let delay = vm.to_number(call.argument(0))?.trunc();
    if !(0.0..=LONGEST).contains(&delay) {
        let fault = "Value is outside the 'unsigned long long' value range.";
        return Err(vm.type_error(format!("Failed to execute 'timeout' on 'AbortSignal': {fault}")));
    }
    let (signal, delay) = (new_signal(vm), (delay as i32).unsigned_abs());
    let steps = Steps::new(&[signal.into()], |vm, values| {
        let reason = reason_for(vm, "TimeoutError", settings_of::<Dialect>(vm).timed_out);
        signal_abort(vm, object(values[0]), reason)
    });
    let task = Task::new(format!("the {delay} ms abort timeout"), Some(vm.site()), &manual::ABORT_TIMEOUT, steps);
    loopcheck_host::scheduling::after_timeout(vm, TimerGroup::Abort, signal, delay, task.inheriting(vm))
        .map(|()| signal.into())
}

pub(crate) fn require_signal(vm: &mut Vm, value: Value) -> JsResult<Ref> {
    vm.as_record(value, SIGNAL).ok_or_else(|| vm.type_error("Failed to convert value to 'AbortSignal'."))
}

/// The `signal` of a dictionary of options, where it may be null.
pub(crate) fn signal_option(vm: &mut Vm, options: Value) -> JsResult<Option<Ref>> {
    let signal = member(vm, options, "signal")?;
    (!signal.is_nullish()).then(|| require_signal(vm, signal)).transpose()
}

/// The reason, if it has been aborted.
pub(crate) fn reason(vm: &Vm, signal: Ref) -> Option<Value> {
    is_set(vm, signal, ABORTED).then(|| vm.slot(signal, REASON))
}

pub(crate) fn throw_if_aborted(vm: &Vm, signal: Option<Ref>) -> JsResult<()> {
    signal.and_then(|signal| reason(vm, signal)).map_or(Ok(()), |reason| Err(Abrupt::Throw(reason)))
}

/// Whether the listeners that were added with this signal are gone.
pub(crate) fn has_run_its_steps(vm: &Vm, signal: Value) -> bool {
    signal.as_object().is_some_and(|signal| is_set(vm, signal, STEPS_HAVE_RUN))
}

/// Adds abort steps, which run before the signal's event and get the reason as their argument. The result is for
/// [`remove_steps`].
pub(crate) fn add_steps(vm: &mut Vm, signal: Ref, steps: NativeFn, captured: &[Value]) -> JsResult<Ref> {
    let steps = vm.new_function("", 1, steps, captured);
    if !is_set(vm, signal, ABORTED) {
        edit_list(vm, signal, ALGORITHMS, |list| list.push(steps))?;
    }
    Ok(steps)
}

pub(crate) fn remove_steps(vm: &mut Vm, signal: Ref, steps: Ref) -> JsResult<()> {
    edit_list(vm, signal, ALGORITHMS, |list| list.retain(|&other| other != steps))
}

/// `AbortSignal.any`.
pub(crate) fn any(vm: &mut Vm, call: &Call) -> JsResult {
    let given = vm.iterable_to_list(call.argument(0))?.into_iter().map(|signal| require_signal(vm, signal));
    let given = given.collect::<JsResult<Vec<Ref>>>()?;
    dependent_signal(vm, &given).map(Value::Object)
}

/// A signal that follows these. A request has one of its own, and so is aborted after the given signal's listeners.
/// Its sources hold on to it until it is aborted or given to [`detach`].
///
/// <https://dom.spec.whatwg.org/#create-a-dependent-abort-signal>
pub(crate) fn dependent_signal(vm: &mut Vm, given: &[Ref]) -> JsResult<Ref> {
    let dependent = new_signal(vm);
    if let Some(reason) = given.iter().find_map(|&signal| reason(vm, signal)) {
        return signal_abort(vm, dependent, reason).map(|()| dependent);
    }
    let mut sources = Vec::new();
    for &signal in given {
        for source in if is_set(vm, signal, IS_DEPENDENT) { list(vm, signal, SOURCES)? } else { vec![signal] } {
            vm.spend(sources.len() as u64)?;
            if !sources.contains(&source) {
                sources.push(source);
                edit_list(vm, source, DEPENDENTS, |list| list.push(dependent))?;
            }
        }
    }
    vm.set_slot(dependent, IS_DEPENDENT, true);
    set_list(vm, dependent, SOURCES, &sources);
    Ok(dependent)
}

/// Lets go of a dependent signal that nobody can look at any more, or that has been aborted.
pub(crate) fn detach(vm: &mut Vm, dependent: Ref) -> JsResult<()> {
    for source in list(vm, dependent, SOURCES)? {
        edit_list(vm, source, DEPENDENTS, |list| list.retain(|&other| other != dependent))?;
    }
    set_list(vm, dependent, SOURCES, &[]);
    Ok(())
}

/// `abort-sync`. In a task's own steps it must be the last act: see [`dispatch::in_order`].
pub(crate) fn signal_abort(vm: &mut Vm, signal: Ref, mut reason: Value) -> JsResult<()> {
    if is_set(vm, signal, ABORTED) {
        return Ok(());
    }
    host_of(vm).cite(&manual::ABORT_SYNC);
    if reason.is_undefined() {
        reason = reason_for(vm, "AbortError", settings_of::<Dialect>(vm).aborted);
    }
    let aborting = [vec![signal], list(vm, signal, DEPENDENTS)?].concat();
    set_list(vm, signal, DEPENDENTS, &[]);
    for &each in &aborting {
        vm.set_slot(each, ABORTED, true);
        vm.set_slot(each, REASON, reason);
        detach(vm, each)?;
    }
    let steps = aborting
        .into_iter()
        .map(|each| Steps::new(&[each.into()], |vm, values| run_abort_steps(vm, object(values[0]))));
    dispatch::in_order(vm, steps.collect())
}

fn run_abort_steps(vm: &mut Vm, signal: Ref) -> JsResult<()> {
    vm.set_slot(signal, STEPS_HAVE_RUN, true);
    super::listeners::signal_aborted(vm, signal);
    // In a task they are steps of their own, so that one may call back.
    let algorithms = list(vm, signal, ALGORITHMS)?.into_iter().map(|steps| {
        Steps::new(&[signal.into(), steps.into()], |vm, values| {
            let (signal, steps) = (object(values[0]), object(values[1]));
            if !list(vm, signal, ALGORITHMS)?.contains(&steps) {
                return Ok(());
            }
            remove_steps(vm, signal, steps)?;
            vm.call(steps.into(), Value::Undefined, &[vm.slot(signal, REASON)]).map(drop)
        })
    });
    let fire = Steps::new(&[signal.into()], |vm, values| dispatch::fire(vm, object(values[0]), "abort"));
    dispatch::in_order(vm, algorithms.chain([fire]).collect())
}

fn reason_for(vm: &mut Vm, name: &str, message: &str) -> Value {
    exception::new_exception(vm, prototype_of(vm, "DOMException"), name, message)
}
