//! How a process ends, and what may prevent that: `node-exit`, `node-uncaught` and `node-rejection`.

use loopcheck_event_loop::node::Rule;
use loopcheck_script::{Abrupt, ErrorKind, Halt, JsResult, PromiseState, Site, Value, Vm, caught};

use super::{apply, coded_error, emitter, manual, output, process};
use crate::FindingKind;
use crate::api::{browser, console, errors};
use crate::work::{Callback, Handle, Rejection, Steps, Task};

const UNCAUGHT_STATUS: i32 = 1;
const UNSETTLED_STATUS: i32 = 13;

pub(super) fn before_exit(vm: &mut Vm) -> JsResult<()> {
    let code = process(vm).exit_code.unwrap_or(0);
    emitter::emit(vm, "beforeExit", &[code.into()]).map(drop)
}

/// The `exit` event of a loop that has run out of work.
pub(super) fn announce_exit(vm: &mut Vm) -> JsResult<()> {
    let process = process(vm);
    if process.evaluation.is_some() {
        process.exit_code.get_or_insert(UNSETTLED_STATUS);
    }
    emit_exit(vm)
}

fn emit_exit(vm: &mut Vm) -> JsResult<()> {
    if std::mem::replace(&mut process(vm).is_exiting, true) {
        return Ok(());
    }
    let code = process(vm).exit_code.unwrap_or(0);
    emitter::emit(vm, "exit", &[code.into()]).map(drop)
}

/// `process.exit`. It returns only the exception of an `exit` listener, or the halt that unwinds the program.
pub(super) fn exit(vm: &mut Vm) -> Abrupt {
    let process = process(vm);
    process.ended_early |= !process.is_exiting;
    emit_exit(vm).err().unwrap_or_else(|| Halt::Exited.into())
}

/// An error ends the process. An `exit` listener cannot prevent that by throwing.
fn die(vm: &mut Vm) -> JsResult<()> {
    (process(vm).exit_code, process(vm).ended_early) = (Some(UNCAUGHT_STATUS), true);
    caught(emit_exit(vm)).and(Err(Halt::Exited.into()))
}

fn log_uncaught(vm: &mut Vm, exception: Value, at: Site) -> JsResult<()> {
    let message = format!("Uncaught {}", errors::summary(vm, exception)?);
    browser(vm).find(FindingKind::UncaughtError, at, message.clone());
    output::end_line(vm).and_then(|()| console::print_at(vm, message, at))
}

/// Offers an error to the `uncaughtException` listeners, and says whether there were any. If one throws, the process
/// ends without an `exit` event.
fn offer(vm: &mut Vm, error: Value, origin: &str) -> JsResult<bool> {
    browser(vm).cite(&manual::NODE_UNCAUGHT);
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
        Err(exception) => {
            process(vm).ended_early = true;
            log_uncaught(vm, exception, errors::thrown_at(vm, exception)).and(Err(Halt::Exited.into()))
        }
    }
}

/// It returns only if a listener took the exception.
pub(super) fn uncaught(vm: &mut Vm, exception: Value, at: Site, origin: &str) -> JsResult<()> {
    if offer(vm, exception, origin)? { Ok(()) } else { log_uncaught(vm, exception, at).and_then(|()| die(vm)) }
}

/// What an `EventTarget` does with the exception of a listener.
pub(crate) fn throw_from_a_tick(vm: &mut Vm, exception: Value, at: Site) {
    let steps = Steps::new(&[exception], |_, values| Err(Abrupt::Throw(values[0])));
    let task = Task::new("the exception of a listener", Some(at), &manual::NODE_UNCAUGHT, steps);
    apply(vm, Rule::NextTick(Callback::Task(task.inheriting(vm))));
}

pub(super) fn report_rejections(vm: &mut Vm, handled_late: &[Rejection], unhandled: &[Rejection]) -> JsResult<()> {
    let in_time = std::mem::take(&mut process(vm).handled_unreported);
    for rejection in handled_late.iter().filter(|rejection| !in_time.contains(&rejection.promise)) {
        emitter::emit(vm, "rejectionHandled", &[rejection.promise.into()])?;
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
        let error = if vm.error_site(reason).is_some() { reason } else { stand_in_error(vm, &summary) };
        if !offer(vm, error, "unhandledRejection")? {
            browser(vm).find(FindingKind::UnhandledRejection, at, summary);
            return die(vm);
        }
    }
    Ok(())
}

/// What the `uncaughtException` listeners get for a reason that is no error.
fn stand_in_error(vm: &mut Vm, reason: &str) -> Value {
    vm.assume("The message of `ERR_UNHANDLED_REJECTION` is shorter than Node's.");
    let message = format!("The promise rejected with the reason \"{reason}\".");
    coded_error(vm, ErrorKind::Error, "ERR_UNHANDLED_REJECTION", &message)
}
