//! `requestIdleCallback`: <https://w3c.github.io/requestidlecallback/>

pub(crate) mod manual;

use loopcheck_event_loop::{Rule, TimerGroup};
use loopcheck_host::scheduling::after_timeout;
use loopcheck_host::turn::call_back;
use loopcheck_host::work::{Callback, Handle, Steps, Task};
use loopcheck_host::{Api, Assumption, Counter, host_of};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Call, JsResult, Quantity, Ref, Value, Vm};

use crate::idl::{
    define_interface, define_slots, illegal_constructor, illegal_invocation, member, prototype_of, required_callback,
};
use crate::scheduler;
use crate::timers::handle_argument;

const DEADLINE: &str = "IdleDeadline";
const DID_TIMEOUT: usize = 0;
/// How often it has been asked, and how long the period is.
const LOOKS: usize = 1;
const LENGTH: usize = 2;

/// ASSUMPTION: a period has any length up to 50 ms, and each look at it takes a tenth of a millisecond.
const LONGEST_PERIOD: f64 = 50.0;
const LOOK: f64 = 0.1;

/// The callbacks that have a timeout, each with the owner of its timer.
#[derive(Clone, Debug, Default, Hash)]
struct Timeouts(Vec<(Handle, Ref)>);

pub const API: Api = Api::new(install).with_manual(&[&manual::IDLE_TIMEOUT]);

fn install(vm: &mut Vm) {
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
        &loopcheck_host::manual::IDLE_INVOKE,
        Steps::new(&values, |vm, values| invoke(vm, values, false)),
    );
    host_of(vm).apply_in_html(Rule::RequestIdle { handle, callback: Callback::Task(task) });
    if timeout > 0 {
        let steps = Steps::new(&values, |vm, values| invoke(vm, values, true));
        let task = Task::new(format!("the {timeout} ms timeout of an idle callback"), at, &manual::IDLE_TIMEOUT, steps);
        after_timeout(vm, TimerGroup::Idle, owner, timeout, task)?;
        host_of(vm).state::<Timeouts>().0.push((handle, owner));
    }
    Ok(handle.into())
}

fn forget(vm: &mut Vm, handle: Handle) {
    let host = host_of(vm);
    if let Some(index) = host.state::<Timeouts>().0.iter().position(|(own, _)| *own == handle) {
        let (_, owner) = host.state::<Timeouts>().0.remove(index);
        host.clear_timeout(owner);
    }
}

fn cancel(vm: &mut Vm, call: &Call) -> JsResult {
    if let Some(handle) = handle_argument(vm, call, Counter::Idle)? {
        host_of(vm).apply_in_html(Rule::CancelIdle(handle));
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
        host_of(vm).apply_in_html(Rule::CancelIdle(handle));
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
        return loopcheck_host::clock::version_1::time_remaining(vm, deadline, LOOKS);
    }
    host_of(vm).rely_on(Assumption::IdleDeadline);
    if vm.slot(deadline, LENGTH).is_undefined() {
        let part = match host_of(vm).draw_as(loopcheck_host::DrawKind::Idle) {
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
    Ok(if let Some(number) = remaining.as_plain_number() {
        host_of(vm).give(loopcheck_host::Topic::IdleTime, number).into()
    } else {
        remaining
    })
}
