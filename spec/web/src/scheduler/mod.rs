//! `scheduler.postTask` and `scheduler.yield`: <https://wicg.github.io/scheduling-apis/>

pub(crate) mod manual;

mod signal;

use loopcheck_event_loop::{Item, Priority, Rank, Rule, Source, TimerGroup};
use loopcheck_host::scheduling::after_timeout;
use loopcheck_host::turn::{call_back, then};
use loopcheck_host::work::{Handle, Steps, Task, object};
use loopcheck_host::{Api, host_of};
use loopcheck_script::intrinsics::{GLOBAL, OBJECT_PROTOTYPE};
use loopcheck_script::{Abrupt, Attributes, Call, JsResult, Ref, Site, Value, Vm, caught};

use crate::events::abort;
use crate::idl::{define_interface, illegal_constructor, member, promised};

/// The slots of a scheduling state, which is the job context of a task's callback.
const ABORT_SOURCE: usize = 0;
/// A `TaskSignal`, or the name of a fixed priority.
const PRIORITY_SOURCE: usize = 1;

/// The slots of a task's handle.
const PROMISE: usize = 0;
/// Undefined for a continuation.
const CALLBACK: usize = 1;
const STATE: usize = 2;
const ABORT_STEPS: usize = 3;

pub const API: Api = Api::new(install).with_manual(&[&manual::SCHED_POST, &manual::SCHED_YIELD]);

fn install(vm: &mut Vm) {
    let prototype = define_interface(vm, "Scheduler", None, illegal_constructor);
    vm.define_methods(
        prototype,
        &[
            ("postTask", 1, |vm, call| promised(vm, |vm, promise| post_task(vm, call, promise))),
            ("yield", 0, |vm, _| promised(vm, post_continuation)),
        ],
    );
    let scheduler = vm.new_record(prototype, "Scheduler", &[]);
    vm.put(GLOBAL, "scheduler", scheduler, Attributes::PLAIN);
    signal::install(vm);
}

fn new_state(vm: &mut Vm, abort_source: Option<Ref>, priority_source: Value) -> Ref {
    let slots = [abort_source.map(Value::Object).unwrap_or_default(), priority_source];
    vm.new_record(OBJECT_PROTOTYPE, "SchedulingState", &slots)
}

/// What `yield` inherits in an idle callback.
pub(super) fn background_context(vm: &mut Vm) -> Ref {
    let priority = signal::name_of(vm, Priority::Background);
    new_state(vm, None, priority)
}

fn post_task(vm: &mut Vm, call: &Call, promise: Ref) -> JsResult<()> {
    let (callback, options) = (call.argument(0), call.argument(1));
    if !vm.is_callable(callback) {
        return Err(
            vm.type_error("Failed to execute 'postTask' on 'Scheduler': parameter 1 is not of type 'Function'.")
        );
    }
    let delay = match member(vm, options, "delay")? {
        Value::Undefined => 0.0,
        delay => vm.to_number(delay)?.trunc(),
    };
    if !(0.0..=9_007_199_254_740_991.0).contains(&delay) {
        return Err(vm.type_error("Failed to execute 'postTask' on 'Scheduler': the delay is out of range."));
    }
    let (priority, signal) = (signal::priority_option(vm, options)?, abort::signal_option(vm, options)?);
    let priority_source = match (priority, signal) {
        (None, Some(signal)) if signal::is_task_signal(vm, signal) => signal.into(),
        _ => signal::name_of(vm, priority.unwrap_or(Priority::UserVisible)),
    };
    let state = new_state(vm, signal, priority_source);
    let (handle, at) = (new_handle(vm, promise, callback, state)?, vm.site());
    if delay == 0.0 {
        return enqueue(vm, handle, at);
    }
    let steps = Steps::new(&[handle.into(), at.source.into(), at.offset.into()], |vm, values| {
        let at = Site { source: vm.to_uint32(values[1])?, offset: vm.to_uint32(values[2])? };
        enqueue(vm, object(values[0]), at)
    });
    let task = Task::new(format!("the end of a task's {delay} ms delay"), Some(at), &manual::SCHED_POST, steps);
    after_timeout(vm, TimerGroup::Scheduler, handle, delay as u32, task)
}

/// `sched-yield`.
fn post_continuation(vm: &mut Vm, promise: Ref) -> JsResult<()> {
    let inherited = vm.job_context().filter(|&context| vm.record_class(context) == Some("SchedulingState"));
    let state = inherited.unwrap_or_else(|| {
        let priority = signal::name_of(vm, Priority::UserVisible);
        new_state(vm, None, priority)
    });
    let handle = new_handle(vm, promise, Value::Undefined, state)?;
    enqueue(vm, handle, vm.site())
}

fn new_handle(vm: &mut Vm, promise: Ref, callback: Value, state: Ref) -> JsResult<Ref> {
    let signal = vm.slot(state, ABORT_SOURCE).as_object();
    abort::throw_if_aborted(vm, signal)?;
    let handle =
        vm.new_record(OBJECT_PROTOTYPE, "TaskHandle", &[promise.into(), callback, state.into(), Value::Undefined]);
    if let Some(signal) = signal {
        let steps = abort::add_steps(vm, signal, on_abort, &[handle.into()])?;
        vm.set_slot(handle, ABORT_STEPS, steps);
    }
    Ok(handle)
}

fn on_abort(vm: &mut Vm, call: &Call) -> JsResult {
    let handle = object(vm.captured::<1>(call)[0]);
    host_of(vm).clear_timeout(handle);
    host_of(vm).apply_in_html(Rule::CancelPosted(Handle::Internal(handle)));
    settle(vm, handle, Err(Abrupt::Throw(call.argument(0)))).map(|()| Value::Undefined)
}

/// Only the first call for a handle counts.
fn settle(vm: &mut Vm, handle: Ref, result: JsResult) -> JsResult<()> {
    let Value::Object(promise) = vm.slot(handle, PROMISE) else { return Ok(()) };
    vm.set_slot(handle, PROMISE, Value::Undefined);
    if let Value::Object(steps) = vm.slot(handle, ABORT_STEPS) {
        abort::remove_steps(vm, object(vm.slot(object(vm.slot(handle, STATE)), ABORT_SOURCE)), steps)?;
    }
    match caught(result)? {
        Ok(value) => vm.resolve_promise(promise, value)?,
        Err(reason) => vm.reject_promise(promise, reason),
    }
    Ok(())
}

fn priority_source(vm: &Vm, handle: Ref) -> Value {
    vm.slot(object(vm.slot(handle, STATE)), PRIORITY_SOURCE)
}

fn enqueue(vm: &mut Vm, handle: Ref, at: Site) -> JsResult<()> {
    /// Picking a task looks through all of them, and each is copied with every state.
    const TASK_WORK: u64 = 200;
    let is_continuation = vm.slot(handle, CALLBACK).is_undefined();
    let rank = Rank { priority: signal::priority_of(vm, priority_source(vm, handle))?, is_continuation };
    let (what, rule) = if is_continuation {
        ("the task after a yield", &manual::SCHED_YIELD)
    } else {
        ("a posted task", &manual::SCHED_POST)
    };
    let steps = Task::new(what, Some(at), rule, Steps::new(&[handle.into()], run));
    host_of(vm).apply_in_html(Rule::PostTask { handle: Handle::Internal(handle), rank, steps });
    vm.spend_on_state(TASK_WORK)
}

/// `sched-post`.
fn run(vm: &mut Vm, values: &[Value]) -> JsResult<()> {
    let handle = object(values[0]);
    let (callback, state) = (vm.slot(handle, CALLBACK), vm.slot(handle, STATE).as_object());
    if callback.is_undefined() {
        return call_back(vm, |vm| settle(vm, handle, Ok(Value::Undefined)));
    }
    call_back(vm, |vm| {
        let result = caught(vm.with_job_context(state, |vm| vm.call(callback, Value::Undefined, &[])))?;
        let (Ok(value) | Err(value)) = result;
        let conclude = Steps::new(&[handle.into(), value, result.is_ok().into()], |vm, values| {
            let result = if vm.to_boolean(values[2]) { Ok(values[1]) } else { Err(Abrupt::Throw(values[1])) };
            call_back(vm, |vm| settle(vm, object(values[0]), result))
        });
        then(vm, conclude);
        Ok(())
    })
}

/// Gives the waiting tasks that follow a signal its new priority.
fn follow(vm: &mut Vm, signal: Ref, priority: Priority) {
    let handles = host_of(vm).html_loop().queued(Source::Scheduler).filter_map(|item| match item {
        Item::Task(Task::Other(task)) => task.steps.values[0].as_object(),
        _ => None,
    });
    for handle in handles.collect::<Vec<_>>() {
        if priority_source(vm, handle) == signal.into() {
            host_of(vm).apply_in_html(Rule::SetPriority(Handle::Internal(handle), priority));
        }
    }
}
