//! Timers, animation frames and `queueMicrotask`: each converts its arguments and applies one rule.

pub(crate) mod manual;

use loopcheck_event_loop::Rule;
use loopcheck_host::scheduling::TIMER_WORK;
use loopcheck_host::work::{Callback, Handle, Microtask};
use loopcheck_host::{Api, Counter, host_of};
use loopcheck_script::{Call, JsResult, Value, Vm, intrinsics};

use crate::idl::{check_call, required_callback};
use crate::surroundings::conditions::{attention, may_hide};

pub const API: Api = Api::new(install).with_manual(&[&manual::TIMER_CONVERT, &manual::TIMER_ID]);

fn install(vm: &mut Vm) {
    vm.define_methods(
        intrinsics::GLOBAL,
        &[
            ("setTimeout", 1, |vm, call| set_timer(vm, call, false)),
            ("setInterval", 1, |vm, call| set_timer(vm, call, true)),
            ("clearTimeout", 0, clear_timer),
            ("clearInterval", 0, clear_timer),
            ("requestAnimationFrame", 1, request_frame),
            ("cancelAnimationFrame", 1, cancel_frame),
            ("queueMicrotask", 1, queue_microtask),
        ],
    );
}

fn set_timer(vm: &mut Vm, call: &Call, repeats: bool) -> JsResult {
    check_call(vm, call, 1)?;
    vm.spend_on_state(TIMER_WORK)?;
    let function = match call.argument(0) {
        function if vm.is_callable(function) => function,
        // `setTimeout(f(), 0)` is a common slip. Its result is run as code, and these do nothing.
        Value::Undefined
        | Value::Null
        | Value::Bool(_)
        | Value::Number(_)
        | Value::Id(_)
        | Value::Abstract(..)
        | Value::Symbolic(_) => intrinsics::FUNCTION_PROTOTYPE.into(),
        _ => return Err(vm.unsupported("a timer whose handler is not a function, and so is run as a string of code,")),
    };
    // `timer-convert`.
    let given = loopcheck_host::clock::delay::of_next_timer(vm, call.argument(1), repeats)?;
    let delay = vm.to_int32(given.into())?.max(0).cast_unsigned();
    if !call.argument(1).is_undefined()
        && (given != f64::from(delay)
            || matches!(call.argument(1), Value::String(_) | Value::Null | Value::Bool(_) | Value::Object(_)))
    {
        host_of(vm).cite(&manual::TIMER_CONVERT);
    }
    let function = if may_hide(vm) { vm.new_function("", 0, maybe_hidden, &[function]).into() } else { function };
    let callback = Callback::Function { function, arguments: call.rest(2).into(), at: vm.site(), context: None };
    let handle = host_of(vm).next_handle(Counter::Timer);
    if let Handle::Plain(_) = handle {
        host_of(vm).cite(&manual::TIMER_ID);
    }
    host_of(vm).apply_in_html(Rule::SetTimer { handle, delay, repeats, callback });
    Ok(handle.into())
}

fn maybe_hidden(vm: &mut Vm, call: &Call) -> JsResult {
    if attention(vm).is_some_and(|it| it.is_hidden) {
        host_of(vm).note_hidden_timer();
    }
    let [function] = vm.captured(call);
    vm.call(function, call.this, call.arguments)
}

fn request_frame(vm: &mut Vm, call: &Call) -> JsResult {
    vm.spend_on_state(TIMER_WORK)?;
    let mut function = required_callback(vm, call, "requestAnimationFrame")?;
    let handle = host_of(vm).next_handle(Counter::FrameRequest);
    if may_hide(vm) {
        function = vm.new_function("", 1, unless_hidden, &[handle.into(), function]).into();
    }
    let callback = Callback::Function { function, arguments: Box::default(), at: vm.site(), context: None };
    host_of(vm).apply_in_html(Rule::RequestFrame { handle, callback });
    Ok(handle.into())
}

/// A hidden page has no frames, so its callbacks wait until it is shown.
fn unless_hidden(vm: &mut Vm, call: &Call) -> JsResult {
    let [id, function] = vm.captured(call);
    let Some(attention) = attention(vm).filter(|it| it.is_hidden) else {
        return vm.call(function, call.this, call.arguments);
    };
    attention.held_frames.push([id, call.callee.into()]);
    host_of(vm).cannot_be_forced("an animation callback of a hidden page");
    Ok(Value::Undefined)
}

pub(crate) fn resume_frames(vm: &mut Vm) {
    for [id, function] in attention(vm).map(|it| std::mem::take(&mut it.held_frames)).unwrap_or_default() {
        let handle = if let Value::Id(id) = id {
            Handle::Id(id)
        } else {
            Handle::Plain(vm.as_number(id).unwrap_or_default() as u32)
        };
        let callback = Callback::Function { function, arguments: Box::default(), at: vm.site(), context: None };
        host_of(vm).apply_in_html(Rule::RequestFrame { handle, callback });
    }
}

fn cancel_frame(vm: &mut Vm, call: &Call) -> JsResult {
    if let Some(handle) = handle_argument(vm, call, Counter::FrameRequest)? {
        attention(vm).into_iter().for_each(|it| it.held_frames.retain(|&[id, _]| id != handle.into()));
        host_of(vm).apply_in_html(Rule::CancelFrame(handle));
    }
    Ok(Value::Undefined)
}

fn clear_timer(vm: &mut Vm, call: &Call) -> JsResult {
    if let Some(handle) = handle_argument(vm, call, Counter::Timer)? {
        host_of(vm).apply_in_html(Rule::ClearTimer(handle));
    }
    Ok(Value::Undefined)
}

/// What a call that cancels something names, unless that can be no handle.
pub(super) fn handle_argument(vm: &mut Vm, call: &Call, counter: Counter) -> JsResult<Option<Handle>> {
    check_call(vm, call, usize::from(!matches!(counter, Counter::Timer)))?;
    Ok(Some(match call.argument(0) {
        Value::Id(id) if id.counter == counter as u8 => Handle::Id(id),
        other => match u32::try_from(vm.to_int32(other)?) {
            Ok(number @ 1..) => {
                vm.leak_ids();
                Handle::Plain(number)
            }
            _ => return Ok(None),
        },
    }))
}

fn queue_microtask(vm: &mut Vm, call: &Call) -> JsResult {
    let function = required_callback(vm, call, "queueMicrotask")?;
    let microtask = Microtask::of_callback(vm, function);
    host_of(vm).queue_microtask(microtask);
    Ok(Value::Undefined)
}
