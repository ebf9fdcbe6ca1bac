//! Uncaught exceptions and unhandled rejections.

use loopcheck_event_loop::{Rule, Source};
use loopcheck_script::{Attributes, JsResult, Key, PromiseState, Ref, Site, Value, Vm, caught, intrinsics, names};

pub(crate) use super::exception::{dom_exception, new_exception};
use crate::FindingKind;
use crate::api::dispatch::{DefaultAction, Dispatch};
use crate::api::{event, host_of, intrinsic, keep, window};
use crate::work::{Rejection, Steps, Task, object};

/// The private name that marks a promise whose `unhandledrejection` has been fired.
const OUTSTANDING: &str = "outstanding";

pub(crate) fn install(vm: &mut Vm) {
    let outstanding = vm.new_symbol(None);
    keep(vm, OUTSTANDING, outstanding);
    vm.define_method(intrinsics::GLOBAL, "reportError", 1, |vm, call| {
        window::check_call(vm, call, 1)?;
        report_exception(vm, call.argument(0), vm.site()).map(|()| Value::Undefined)
    });
}

pub(crate) fn thrown_at(vm: &Vm, exception: Value) -> Site {
    vm.error_site(exception).unwrap_or(vm.throw_site())
}

/// `NAME: MESSAGE` for whatever has a message. Like an engine's console, it runs none of the program's getters.
pub(crate) fn summary(vm: &mut Vm, exception: Value) -> JsResult<String> {
    let string = |object: Ref, key| vm.peek_property(object, key).filter(|it| matches!(it, Value::String(_)));
    let text = |object, key| string(object, key).map(|text| vm.describe(text));
    let parts = exception.as_object().and_then(|error| {
        let class = || {
            text(vm.peek_property(error, names::CONSTRUCTOR)?.as_object()?, names::NAME)
                .filter(|class| class != "Object")
        };
        Some((text(error, names::NAME).or_else(class)?, string(error, names::MESSAGE)?))
    });
    // To report a message is to print it, which does not steer.
    let parts =
        parts.map(|(name, message)| vm.format_with_template(&[message]).map(|line| (name, line.0))).transpose()?;
    Ok(match parts {
        Some((name, message)) if message.is_empty() => name,
        Some((name, message)) => format!("{name}: {message}"),
        None if exception.is_object() => caught(vm.inspect(exception))?.unwrap_or_else(|_| vm.describe(exception)),
        None => vm.describe(exception),
    })
}

/// `error-report`. There is no event for an exception inside an `error` listener.
pub(crate) fn error_dispatch(vm: &mut Vm, exception: Value, at: Site) -> JsResult<Option<Dispatch>> {
    if host_of(vm).scope == crate::Scope::Node {
        crate::node::ending::throw_from_a_tick(vm, exception, at);
        return Ok(None);
    }
    host_of(vm).cite(&crate::api::manual::ERROR_REPORT);
    let message = format!("Uncaught {}", summary(vm, exception)?);
    if host_of(vm).world.is_reporting_error {
        return log_error(vm, message, at).map(|()| None);
    }
    let details = [("cancelable", true.into()), ("error", exception), ("message", vm.string(message.as_str()))];
    let details = [details, place_details(vm, at)].concat();
    let fired = event::trusted(vm, "ErrorEvent", "error", &details);
    Ok(Some(global_dispatch(vm, fired, message, at)))
}

/// The members of an `ErrorEvent` that say where it happened.
pub(crate) fn place_details(vm: &mut Vm, at: Site) -> [(&'static str, Value); 3] {
    let (filename, line, column) = vm.position(at);
    [("filename", vm.string(filename)), ("lineno", line.into()), ("colno", column.into())]
}

/// An `error` event at the global object, which reaches the console unless it is cancelled.
pub(crate) fn global_dispatch(vm: &mut Vm, fired: Ref, message: String, at: Site) -> Dispatch {
    host_of(vm).world.is_reporting_error = true;
    let mut dispatch = Dispatch::new(vm, intrinsics::GLOBAL, fired);
    dispatch.default_action = Some(DefaultAction::ReportError { message, at });
    dispatch
}

/// Reports where no checkpoint can fall: under a script, or in a microtask.
pub(crate) fn report_exception(vm: &mut Vm, exception: Value, at: Site) -> JsResult<()> {
    error_dispatch(vm, exception, at)?.map_or(Ok(()), |dispatch| dispatch.run_now(vm).map(drop))
}

fn log_error(vm: &mut Vm, message: String, at: Site) -> JsResult<()> {
    if host_of(vm).scope == crate::Scope::Worker {
        return crate::api::messaging::worker::report_to_parent(vm, message, at);
    }
    host_of(vm).find(FindingKind::UncaughtError, at, message.clone());
    crate::api::console::print_at(vm, message, at)
}

/// What follows the dispatch of `error` or `unhandledrejection`.
pub(crate) fn conclude(vm: &mut Vm, action: DefaultAction, proceeds: bool) -> JsResult<()> {
    match action {
        DefaultAction::ReportError { message, at } => {
            host_of(vm).world.is_reporting_error = false;
            if proceeds {
                log_error(vm, message, at)?;
            }
        }
        DefaultAction::ReportRejection { promise, message, at } => {
            if proceeds {
                host_of(vm).find(FindingKind::UnhandledRejection, at, message);
            }
            if !vm.promise_is_handled(promise) {
                vm.put(promise, Key::Private(intrinsic(vm, OUTSTANDING)), true, Attributes::CONSTANT);
            }
        }
    }
    Ok(())
}

fn rejection_dispatch(vm: &mut Vm, promise: Ref, name: &str) -> (Dispatch, Value) {
    let Some(PromiseState::Rejected(reason)) = vm.promise_state(promise.into()) else {
        unreachable!("a rejection is final")
    };
    let details =
        [("cancelable", (name == "unhandledrejection").into()), ("promise", promise.into()), ("reason", reason)];
    let fired = event::trusted(vm, "PromiseRejectionEvent", name, &details);
    (Dispatch::new(vm, intrinsics::GLOBAL, fired), reason)
}

/// `rejection-notify`, for one promise.
pub(crate) fn notify_rejected(vm: &mut Vm, Rejection { promise, at }: Rejection) -> JsResult<()> {
    if !vm.promise_is_handled(promise) {
        host_of(vm).give(crate::Topic::Rejection, 1.0);
        let (mut dispatch, reason) = rejection_dispatch(vm, promise, "unhandledrejection");
        dispatch.default_action = Some(DefaultAction::ReportRejection { promise, message: summary(vm, reason)?, at });
        dispatch.begin_in_task(vm);
    }
    Ok(())
}

/// `rejection-handled`. Waiting until the script returns changes no order: only a checkpoint's end shares this source.
pub(crate) fn announce_late_handlers(vm: &mut Vm) {
    for rejection in std::mem::take(&mut host_of(vm).world.newly_handled) {
        if vm.peek_property(rejection.promise, Key::Private(intrinsic(vm, OUTSTANDING))).is_some() {
            let steps = Steps::new(&[rejection.promise.into()], |vm, values| {
                rejection_dispatch(vm, object(values[0]), "rejectionhandled").0.begin_in_task(vm);
                Ok(())
            });
            let task = Task::new("the rejectionhandled event", None, &super::manual::REJECTION_HANDLED, steps);
            host_of(vm).apply(Rule::QueueTask(Source::DomManipulation, task));
        }
    }
}
