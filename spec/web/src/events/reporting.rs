//! Uncaught exceptions and unhandled rejections.

use loopcheck_event_loop::Source;
use loopcheck_host::errors::{log_uncaught, reason_of, report_exception, summary};
use loopcheck_host::work::{Rejection, Steps, Task, object};
use loopcheck_host::{FindingKind, Reporting, host_of, settings_of};
use loopcheck_script::{Attributes, JsResult, Key, Ref, Site, Value, Vm, intrinsics};

use crate::events::dispatch::{DefaultAction, Dispatch};
use crate::events::event;
use crate::idl::{check_call, intrinsic, keep};

/// The private name that marks a promise whose `unhandledrejection` has been fired.
const OUTSTANDING: &str = "outstanding";

/// An `error` event is being dispatched.
#[derive(Clone, Debug, Default, Hash)]
struct IsReporting(bool);

/// Where an error goes that no listener has cancelled, with its message and its place.
#[derive(Clone, Copy)]
pub(crate) struct Unhandled(pub fn(&mut Vm, String, Site) -> JsResult<()>);

impl Default for Unhandled {
    fn default() -> Self {
        Unhandled(log_uncaught)
    }
}

pub(super) fn install(vm: &mut Vm) {
    let hooks = &mut host_of(vm).hooks;
    (hooks.report_exception, hooks.notify_rejected, hooks.rejection_handled) =
        (report, notify_rejected, announce_handler);
    let outstanding = vm.new_symbol(None);
    keep(vm, OUTSTANDING, outstanding);
    vm.define_method(intrinsics::GLOBAL, "reportError", 1, |vm, call| {
        check_call(vm, call, 1)?;
        report_exception(vm, call.argument(0), vm.site()).map(|()| Value::Undefined)
    });
}

/// `error-report`. There is no event for an exception inside an `error` listener.
fn report(vm: &mut Vm, exception: Value, at: Site, when: Reporting) -> JsResult<()> {
    host_of(vm).cite(&super::manual::ERROR_REPORT);
    let message = format!("Uncaught {}", summary(vm, exception)?);
    if host_of(vm).state::<IsReporting>().0 {
        return settings_of::<Unhandled>(vm).0(vm, message, at);
    }
    let details = [("cancelable", true.into()), ("error", exception), ("message", vm.string(message.as_str()))];
    let details = [details, place_details(vm, at)].concat();
    let fired = event::trusted(vm, "ErrorEvent", "error", &details);
    let dispatch = global_dispatch(vm, fired, message, at);
    match when {
        Reporting::AtOnce => _ = dispatch.run_now(vm)?,
        Reporting::InTask => dispatch.begin_in_task(vm),
    }
    Ok(())
}

/// The members of an `ErrorEvent` that say where it happened.
pub(crate) fn place_details(vm: &mut Vm, at: Site) -> [(&'static str, Value); 3] {
    let (filename, line, column) = vm.position(at);
    [("filename", vm.string(filename)), ("lineno", line.into()), ("colno", column.into())]
}

/// An `error` event at the global object, which reaches the console unless it is cancelled.
pub(crate) fn global_dispatch(vm: &mut Vm, fired: Ref, message: String, at: Site) -> Dispatch {
    host_of(vm).state::<IsReporting>().0 = true;
    let mut dispatch = Dispatch::new(vm, intrinsics::GLOBAL, fired);
    dispatch.default_action = Some(DefaultAction::ReportError { message, at });
    dispatch
}

/// What follows the dispatch of `error` or `unhandledrejection`.
pub(crate) fn conclude(vm: &mut Vm, action: DefaultAction, proceeds: bool) -> JsResult<()> {
    match action {
        DefaultAction::ReportError { message, at } => {
            host_of(vm).state::<IsReporting>().0 = false;
            if proceeds {
                settings_of::<Unhandled>(vm).0(vm, message, at)?;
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
    let reason = reason_of(vm, promise);
    let details =
        [("cancelable", (name == "unhandledrejection").into()), ("promise", promise.into()), ("reason", reason)];
    let fired = event::trusted(vm, "PromiseRejectionEvent", name, &details);
    (Dispatch::new(vm, intrinsics::GLOBAL, fired), reason)
}

/// `rejection-notify`, for one promise.
fn notify_rejected(vm: &mut Vm, Rejection { promise, at }: Rejection) -> JsResult<()> {
    if !vm.promise_is_handled(promise) {
        host_of(vm).give(loopcheck_host::Topic::Rejection, 1.0);
        let (mut dispatch, reason) = rejection_dispatch(vm, promise, "unhandledrejection");
        dispatch.default_action = Some(DefaultAction::ReportRejection { promise, message: summary(vm, reason)?, at });
        dispatch.begin_in_task(vm);
    }
    Ok(())
}

/// `rejection-handled`.
fn announce_handler(vm: &mut Vm, rejection: Rejection) {
    if vm.peek_property(rejection.promise, Key::Private(intrinsic(vm, OUTSTANDING))).is_some() {
        let steps = Steps::new(&[rejection.promise.into()], |vm, values| {
            rejection_dispatch(vm, object(values[0]), "rejectionhandled").0.begin_in_task(vm);
            Ok(())
        });
        let task = Task::new("the rejectionhandled event", None, &super::manual::REJECTION_HANDLED, steps);
        host_of(vm).queue_task(Source::DomManipulation, task);
    }
}
