//! How a process ends, and what may prevent that: `node-exit`, `node-uncaught` and `node-rejection`.

use loopcheck_event_loop::Quirk;
use loopcheck_event_loop::node::Rule;
use loopcheck_host::work::{Callback, Handle, Rejection, Steps, Task};
use loopcheck_host::{Api, FindingKind, errors, host_of, output};
use loopcheck_script::{Abrupt, Attributes, ErrorKind, Halt, JsResult, PromiseState, Site, Value, Vm, caught};

use crate::internal::apply;
use crate::manual;
use crate::process::emitter;
use crate::process::state::process;

const UNCAUGHT_STATUS: i32 = 1;
const UNSETTLED_STATUS: i32 = 13;

/// An exception that a Web API reports is uncaught.
pub(crate) const API: Api = Api::new(|vm| {
    host_of(vm).hooks.report_exception = |vm, exception, at, _| {
        throw_from_a_tick(vm, exception, at);
        Ok(())
    };
});

pub(crate) fn before_exit(vm: &mut Vm) -> JsResult<()> {
    let code = process(vm).exit_code().unwrap_or(0);
    emitter::emit(vm, "beforeExit", &[code.into()]).map(drop)
}

/// The `exit` event of a loop that has run out of work.
pub(crate) fn announce_exit(vm: &mut Vm) -> JsResult<()> {
    if process(vm).evaluation.is_some() && process(vm).exit_code.is_none() {
        process(vm).exit_code = Some((UNSETTLED_STATUS, Site::default()));
        if emitter::is_heard(vm, "exit") && host_of(vm).has_quirk(Quirk::LateUnsettledStatus) {
            process(vm).is_exiting = true;
            return emitter::emit(vm, "exit", &[0.into()]).map(drop);
        }
    }
    emit_exit(vm)
}

fn emit_exit(vm: &mut Vm) -> JsResult<()> {
    if std::mem::replace(&mut process(vm).is_exiting, true) {
        return Ok(());
    }
    let code = process(vm).exit_code().unwrap_or(0);
    emitter::emit(vm, "exit", &[code.into()]).map(drop)
}

/// The process has ended. Linux keeps only the lowest byte of its status.
pub(crate) fn judge_status(vm: &mut Vm) {
    let (ended_early, process) = (host_of(vm).has_ended_early(), process(vm));
    let Some((code, at)) = process.exit_code.filter(|&(code, _)| code as u8 != 0 && !process.has_failed) else {
        return;
    };
    let is_unsettled = code == UNSETTLED_STATUS && process.evaluation.is_some() && !ended_early;
    let reason = if is_unsettled { ", since a top-level `await` never settles" } else { "" };
    host_of(vm).find(FindingKind::ExitStatus, at, format!("the process ends with status {}{reason}", code as u8));
}

/// `process.exit`. It returns only the exception of an `exit` listener, or the halt that unwinds the program.
pub(crate) fn exit(vm: &mut Vm) -> Abrupt {
    if !process(vm).is_exiting {
        host_of(vm).end_early();
    }
    emit_exit(vm).err().unwrap_or_else(|| Halt::Exited.into())
}

/// An error ends the process. An `exit` listener cannot prevent that by throwing.
fn die(vm: &mut Vm, error: Value) -> JsResult<()> {
    if host_of(vm).is_worker() {
        return end_worker(vm, error, true);
    }
    let process = process(vm);
    (process.exit_code, process.has_failed) = (Some((UNCAUGHT_STATUS, Site::default())), true);
    host_of(vm).end_early();
    caught(emit_exit(vm)).and(Err(Halt::Exited.into()))
}

/// A worker's error is its parent's to handle, and so is no finding here.
fn end_worker(vm: &mut Vm, error: Value, fires_exit: bool) -> JsResult<()> {
    host_of(vm).end_early();
    if !process(vm).is_exiting {
        process(vm).exit_code = Some((UNCAUGHT_STATUS, Site::default()));
    }
    if fires_exit {
        _ = caught(emit_exit(vm))?;
    }
    process(vm).fatal_error = Some(error);
    Err(Halt::Exited.into())
}

fn log_uncaught(vm: &mut Vm, exception: Value, at: Site) -> JsResult<()> {
    if host_of(vm).is_worker() {
        return Ok(());
    }
    let message = format!("Uncaught {}", errors::summary(vm, exception)?);
    host_of(vm).find(FindingKind::UncaughtError, at, message.clone());
    output::end_line(vm).and_then(|()| output::print_at(vm, message, at))
}

/// Offers an error to the `uncaughtException` listeners, and says whether there were any. If one throws, the process
/// ends without an `exit` event.
fn offer(vm: &mut Vm, error: Value, origin: &str) -> JsResult<bool> {
    host_of(vm).cite(&manual::NODE_UNCAUGHT);
    let arguments = [error, vm.string(origin)];
    let heard = emitter::emit(vm, "uncaughtExceptionMonitor", &arguments)
        .and_then(|_| emitter::emit(vm, "uncaughtException", &arguments));
    match caught(heard)? {
        Ok(false) => Ok(false),
        Ok(true) => {
            // Node queues an empty immediate, so that a drain which was cut short is sure to be made up for.
            let task = Task::new("Node's own immediate", None, &manual::NODE_UNCAUGHT, Steps::new(&[], |_, _| Ok(())));
            let handle = Handle::Internal(vm.new_object());
            apply(vm, Rule::SetImmediate { handle, callback: Callback::Task(task) });
            Ok(true)
        }
        Err(exception) if host_of(vm).is_worker() => end_worker(vm, exception, false).map(|()| false),
        Err(exception) => {
            process(vm).has_failed = true;
            host_of(vm).end_early();
            log_uncaught(vm, exception, errors::thrown_at(vm, exception)).and(Err(Halt::Exited.into()))
        }
    }
}

/// It returns only if a listener took the exception.
pub(crate) fn uncaught(vm: &mut Vm, exception: Value, at: Site, origin: &str) -> JsResult<()> {
    if offer(vm, exception, origin)? {
        Ok(())
    } else {
        log_uncaught(vm, exception, at).and_then(|()| die(vm, exception))
    }
}

/// What an `EventTarget` does with the exception of a listener.
pub(crate) fn throw_from_a_tick(vm: &mut Vm, exception: Value, at: Site) {
    let steps = Steps::new(&[exception], |_, values| Err(Abrupt::Throw(values[0])));
    let task = Task::new("the exception of a listener", Some(at), &manual::NODE_UNCAUGHT, steps);
    apply(vm, Rule::NextTick(Callback::Task(task.inheriting(vm))));
}

pub(crate) fn report_rejections(vm: &mut Vm, handled_late: &[Rejection], unhandled: &[Rejection]) -> JsResult<()> {
    let in_time = std::mem::take(&mut process(vm).handled_unreported);
    for rejection in handled_late.iter().filter(|rejection| !in_time.contains(&rejection.promise)) {
        if !emitter::emit(vm, "rejectionHandled", &[rejection.promise.into()])? && emitter::is_heard(vm, "warning") {
            super::warn(vm, "PromiseRejectionHandledWarning", "Promise rejection was handled asynchronously");
        }
    }
    for &Rejection { promise, at } in unhandled {
        vm.spend(1)?;
        let Some(PromiseState::Rejected(reason)) = vm.promise_state(promise.into()) else {
            unreachable!("a rejection is final")
        };
        // Node reports it all the same, but owes it no `rejectionHandled`.
        if vm.promise_is_handled(promise) {
            process(vm).handled_unreported.push(promise);
        }
        let emit = |vm: &mut Vm| emitter::emit(vm, "unhandledRejection", &[reason, promise.into()]);
        if vm.with_job_context(vm.rejection_context(promise), emit)? {
            continue;
        }
        let summary = errors::summary(vm, reason)?;
        let error = if is_like_an_error(vm, reason)? { reason } else { stand_in_error(vm, reason) };
        if !vm.with_job_context(vm.rejection_context(promise), |vm| offer(vm, error, "unhandledRejection"))? {
            if !host_of(vm).is_worker() {
                host_of(vm).find(FindingKind::UnhandledRejection, at, summary);
            }
            return die(vm, error);
        }
    }
    Ok(())
}

fn is_like_an_error(vm: &mut Vm, reason: Value) -> JsResult<bool> {
    let Value::Object(object) = reason else { return Ok(false) };
    Ok(vm.error_site(reason).is_some() || vm.own_keys(object)?.contains(&loopcheck_script::names::STACK))
}

/// What the `uncaughtException` listeners get for a reason that is no error.
fn stand_in_error(vm: &mut Vm, reason: Value) -> Value {
    let message = format!(
        "This error originated either by throwing inside of an async function without a catch block, or by rejecting a \
         promise which was not handled with .catch(). The promise rejected with the reason \"{}\".",
        vm.describe(reason)
    );
    let error = vm.new_error(ErrorKind::Error, message);
    for (key, text) in [("code", "ERR_UNHANDLED_REJECTION"), ("name", "UnhandledPromiseRejection")] {
        let text = vm.string(text);
        vm.put(error, key, text, Attributes::PLAIN);
    }
    error.into()
}
