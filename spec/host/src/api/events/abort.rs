//! `AbortController` and `AbortSignal`.
//!
//! A signal keeps no list of abort steps: listeners and requests point at their signal instead. So a signal that
//! outlives an endless series of them does not grow, and the program's states repeat.
//!
//! <https://dom.spec.whatwg.org/#aborting-ongoing-activities>

use loopcheck_script::{Abrupt, Call, JsResult, OnWrite, Ref, Value, Vm};

use crate::api::dispatch::Dispatch;
use crate::api::network::fetch;
use crate::api::{
    browser, define_interface, define_slots, errors, event, illegal_constructor, illegal_invocation, is_set, manual,
    member, prototype_for_new, prototype_of, target,
};

pub(crate) const SIGNAL: &str = "AbortSignal";
const CONTROLLER: &str = "AbortController";

/// A signal's slots, after its listeners.
const ABORTED: usize = 1;
const REASON: usize = 2;
/// A dependent signal is marked as aborted some time before its own steps run.
const STEPS_HAVE_RUN: usize = 3;
/// Arrays of signals, or undefined. Only a signal made by `any` has sources, and it has no dependents.
const SOURCES: usize = 4;
const DEPENDENTS: usize = 5;

pub(crate) fn install(vm: &mut Vm) {
    let controller = define_interface(vm, CONTROLLER, None, |vm, call| {
        let (prototype, signal) = (prototype_for_new(vm, call)?, new_signal(vm));
        Ok(vm.new_record(prototype, CONTROLLER, &[signal.into()]).into())
    });
    define_slots(vm, controller, CONTROLLER, &[("signal", 0)]);
    vm.define_method(controller, "abort", 0, |vm, call| {
        let signal = vm.as_record(call.this, CONTROLLER).and_then(|controller| vm.slot(controller, 0).as_object());
        let signal = signal.ok_or_else(|| illegal_invocation(vm))?;
        signal_abort(vm, signal, call.argument(0)).map(|()| Value::Undefined)
    });

    let signal = target::define_target(vm, SIGNAL, illegal_constructor);
    define_slots(vm, signal, SIGNAL, &[("aborted", ABORTED), ("reason", REASON)]);
    target::define_handler(vm, signal, "abort");
    vm.define_method(signal, "throwIfAborted", 0, |vm, call| {
        let signal = vm.as_record(call.this, SIGNAL).ok_or_else(|| illegal_invocation(vm))?;
        throw_if_aborted(vm, Some(signal)).map(|()| Value::Undefined)
    });
    let class = crate::api::interface_object(vm, signal);
    vm.define_methods(class, &[("abort", 0, |vm, call| aborted_signal(vm, call.argument(0))), ("any", 1, any)]);
    vm.lacks(class, "AbortSignal.", "timeout", OnWrite::Define);
}

fn new_signal(vm: &mut Vm) -> Ref {
    let mut slots = [Value::Undefined; DEPENDENTS + 1];
    slots[ABORTED] = false.into();
    vm.new_record(prototype_of(vm, "AbortSignal"), SIGNAL, &slots)
}

fn aborted_signal(vm: &mut Vm, reason: Value) -> JsResult {
    let signal = new_signal(vm);
    signal_abort(vm, signal, reason).map(|()| signal.into())
}

fn require_signal(vm: &mut Vm, value: Value) -> JsResult<Ref> {
    vm.as_record(value, SIGNAL).ok_or_else(|| vm.type_error("Failed to convert value to 'AbortSignal'."))
}

/// The `signal` of a dictionary of options.
pub(crate) fn signal_option(vm: &mut Vm, options: Value) -> JsResult<Option<Ref>> {
    let signal = member(vm, options, "signal")?;
    (!signal.is_nullish()).then(|| require_signal(vm, signal)).transpose()
}

pub(crate) fn throw_if_aborted(vm: &Vm, signal: Option<Ref>) -> JsResult<()> {
    signal
        .filter(|&signal| is_set(vm, signal, ABORTED))
        .map_or(Ok(()), |signal| Err(Abrupt::Throw(vm.slot(signal, REASON))))
}

/// Whether the listeners that were added with this signal are gone.
pub(crate) fn has_run_its_steps(vm: &Vm, signal: Value) -> bool {
    signal.as_object().is_some_and(|signal| is_set(vm, signal, STEPS_HAVE_RUN))
}

fn signals(vm: &mut Vm, signal: Ref, slot: usize) -> JsResult<Vec<Value>> {
    if is_set(vm, signal, slot) { vm.list_from_array_like(vm.slot(signal, slot)) } else { Ok(Vec::new()) }
}

fn link(vm: &mut Vm, from: Ref, slot: usize, to: Ref) -> JsResult<()> {
    let mut list = signals(vm, from, slot)?;
    list.extend((!list.contains(&to.into())).then_some(Value::Object(to)));
    let list = vm.new_array(list);
    vm.set_slot(from, slot, list);
    Ok(())
}

/// <https://dom.spec.whatwg.org/#create-a-dependent-abort-signal>
fn any(vm: &mut Vm, call: &Call) -> JsResult {
    let given = vm.iterable_to_list(call.argument(0))?.into_iter().map(|signal| require_signal(vm, signal));
    let given = given.collect::<JsResult<Vec<Ref>>>()?;
    dependent_signal(vm, given).map(Value::Object)
}

pub(crate) fn dependent_signal(vm: &mut Vm, given: Vec<Ref>) -> JsResult<Ref> {
    if let Some(&aborted) = given.iter().find(|&&signal| is_set(vm, signal, ABORTED)) {
        return aborted_signal(vm, vm.slot(aborted, REASON)).map(crate::work::object);
    }
    let dependent = new_signal(vm);
    for signal in given {
        let sources = if is_set(vm, signal, SOURCES) { signals(vm, signal, SOURCES)? } else { vec![signal.into()] };
        for source in sources.into_iter().filter_map(Value::as_object) {
            link(vm, dependent, SOURCES, source)?;
            link(vm, source, DEPENDENTS, dependent)?;
        }
    }
    Ok(dependent)
}

/// `abort-sync`.
pub(crate) fn signal_abort(vm: &mut Vm, signal: Ref, mut reason: Value) -> JsResult<()> {
    if is_set(vm, signal, ABORTED) {
        return Ok(());
    }
    browser(vm).cite(&manual::ABORT_SYNC);
    if reason.is_undefined() {
        reason = errors::new_exception(
            vm,
            prototype_of(vm, "DOMException"),
            "AbortError",
            "signal is aborted without reason",
        );
    }
    let dependents = signals(vm, signal, DEPENDENTS)?.into_iter().filter_map(Value::as_object);
    let aborting: Vec<Ref> =
        [signal].into_iter().chain(dependents).filter(|&each| !is_set(vm, each, ABORTED)).collect();
    for &each in &aborting {
        vm.set_slot(each, ABORTED, true);
        vm.set_slot(each, REASON, reason);
    }
    for (index, &each) in aborting.iter().enumerate() {
        vm.set_slot(each, STEPS_HAVE_RUN, true);
        let fired = event::trusted(vm, prototype_of(vm, "Event"), "abort", false, &[]);
        Dispatch::new(vm, each, fired).run_now(vm)?;
        // A request has a dependent signal of its own, so it comes after the listeners. Its age among the other
        // dependents is not kept, and an order that depends on that is not guessed.
        if fetch::abort_requests(vm, each, reason)? {
            for &later in &aborting[index + 1..] {
                if !target::listeners(vm, later)?.is_empty() || fetch::abort_requests(vm, later, reason)? {
                    return Err(vm.unsupported(
                        "aborting a request together with a signal from `AbortSignal.any` that is in use",
                    ));
                }
            }
        }
    }
    Ok(())
}
