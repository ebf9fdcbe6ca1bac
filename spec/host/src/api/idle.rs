//! `requestIdleCallback`: <https://w3c.github.io/requestidlecallback/>

use loopcheck_event_loop::{Rule, TimerGroup};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Call, JsResult, Quantity, Value, Vm};

use super::timers::{after_timeout, handle_argument, required_callback};
use super::{
    define_interface, define_slots, host_of, illegal_constructor, illegal_invocation, manual, member, prototype_of,
    scheduler,
};
use crate::Assumption;
use crate::host::Counter;
use crate::turn::call_back;
use crate::work::{Callback, Handle, Steps, Task};

const DEADLINE: &str = "IdleDeadline";
const DID_TIMEOUT: usize = 0;
/// How often it has been asked, and how long the period is.
const LOOKS: usize = 1;
const LENGTH: usize = 2;

/// ASSUMPTION: a period has any length up to 50 ms, and each look at it takes a tenth of a millisecond.
const LONGEST_PERIOD: f64 = 50.0;
const LOOK: f64 = 0.1;

pub(super) fn install(vm: &mut Vm) {
    vm.define_methods(GLOBAL, &[("requestIdleCallback", 1, request), ("cancelIdleCallback", 1, cancel)]);
    let deadline = define_interface(vm, DEADLINE, None, illegal_constructor);
    define_slots(vm, deadline, DEADLINE, &[("didTimeout", DID_TIMEOUT)]);
    vm.define_method(deadline, "timeRemaining", 0, time_remaining);
}

fn request(vm: &mut Vm, call: &Call) -> JsResult {
    let callback = required_callback(vm, call, "requestIdleCallback")?;
    let timeout = member(vm, call.argument(1), "timeout").and_then(|timeout| vm.to_uint32(timeout))?;
    let (handle, at) = (host_of(vm).next_handle(Counter::Idle), Some(vm.site()));
    // Its timeout is known by this, since the handle may be a number that a timer has too.
    let owner = vm.new_object();
    let values = [callback, handle.into()];
    let task = Task::new(
        "an idle callback",
        at,
        &crate::manual::IDLE_INVOKE,
        Steps::new(&values, |vm, values| invoke(vm, values, false)),
    );
    host_of(vm).apply(Rule::RequestIdle { handle, callback: Callback::Task(task) });
    if timeout > 0 {
        let steps = Steps::new(&values, |vm, values| invoke(vm, values, true));
        let task = Task::new(format!("the {timeout} ms timeout of an idle callback"), at, &manual::IDLE_TIMEOUT, steps);
        after_timeout(vm, TimerGroup::Idle, owner, timeout, task)?;
        host_of(vm).world.idle_timeouts.push((handle, owner));
    }
    Ok(handle.into())
}

fn forget(vm: &mut Vm, handle: Handle) {
    let host = host_of(vm);
    if let Some(index) = host.world.idle_timeouts.iter().position(|(own, _)| *own == handle) {
        let (_, owner) = host.world.idle_timeouts.remove(index);
        host.apply(Rule::ClearTimer(Handle::Internal(owner)));
    }
}

fn cancel(vm: &mut Vm, call: &Call) -> JsResult {
    if let Some(handle) = handle_argument(vm, call, Counter::Idle)? {
        host_of(vm).apply(Rule::CancelIdle(handle));
        forget(vm, handle);
    }
    Ok(Value::Undefined)
}

fn invoke(vm: &mut Vm, values: &[Value], did_timeout: bool) -> JsResult<()> {
    let handle = match values[1] {
        Value::Id(id) => Handle::Id(id),
        number => Handle::Plain(vm.to_uint32(number)?),
    };
    if did_timeout {
        host_of(vm).apply(Rule::CancelIdle(handle));
    }
    forget(vm, handle);
    let deadline =
        vm.new_record(prototype_of(vm, DEADLINE), DEADLINE, &[did_timeout.into(), 0.into(), Value::Undefined]);
    let context = scheduler::background_context(vm);
    call_back(vm, |vm| {
        vm.with_job_context(Some(context), |vm| vm.call(values[0], Value::Undefined, &[deadline.into()]))
    })
}

fn time_remaining(vm: &mut Vm, call: &Call) -> JsResult {
    let deadline = vm.as_record(call.this, DEADLINE).ok_or_else(|| illegal_invocation(vm))?;
    if vm.to_boolean(vm.slot(deadline, DID_TIMEOUT)) {
        return Ok(0.into());
    } else if !host_of(vm).is_version_2() {
        return crate::clock::version_1::time_remaining(vm, deadline, LOOKS);
    }
    host_of(vm).turn.transcript.assumptions.insert(Assumption::IdleDeadline);
    if vm.slot(deadline, LENGTH).is_undefined() {
        let part = match host_of(vm).draw_as(crate::unknown::draws::Kind::Idle) {
            Quantity::Symbolic(form) => vm.number_of(form),
            Quantity::Exact(number) | Quantity::Hidden(number) => number.into(),
        };
        let length = vm.combine(0.into(), LONGEST_PERIOD + LOOK, part)?;
        vm.set_slot(deadline, LENGTH, length);
    }
    let looks = vm.to_uint32(vm.slot(deadline, LOOKS))? + 1;
    let remaining = vm.combine(vm.slot(deadline, LENGTH), -LOOK, looks.into())?;
    let has_ended = vm.is_less(remaining, 0.into())?;
    vm.set_slot(deadline, LOOKS, looks - u32::from(has_ended));
    let remaining = if has_ended { 0.into() } else { remaining };
    Ok(if let Value::Number(number) = remaining {
        host_of(vm).give(crate::Topic::IdleTime, number).into()
    } else {
        remaining
    })
}
