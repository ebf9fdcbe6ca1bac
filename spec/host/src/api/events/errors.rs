//! Uncaught exceptions and unhandled rejections, and `DOMException`.

use loopcheck_event_loop::{Rule, Source};
use loopcheck_script::{
    Abrupt, Attributes, Call, JsResult, Key, OnWrite, PromiseState, Ref, Site, Value, Vm, caught, intrinsics, names,
};

use crate::FindingKind;
use crate::api::dispatch::{DefaultAction, Dispatch};
use crate::api::{browser, define_interface, event, intrinsic, keep, prototype_for_new, prototype_of};
use crate::work::{Rejection, Steps, Task, object};

/// The private name that marks a promise whose `unhandledrejection` has been fired.
const OUTSTANDING: &str = "outstanding";

pub(crate) fn install(vm: &mut Vm) {
    let outstanding = vm.new_symbol(None);
    keep(vm, OUTSTANDING, outstanding);
    vm.define_method(intrinsics::GLOBAL, "reportError", 1, |vm, call| {
        report_exception(vm, call.argument(0), vm.site()).map(|()| Value::Undefined)
    });
    let prototype = define_interface(vm, "DOMException", None, construct_exception);
    vm.inherit(prototype, intrinsics::ERROR_PROTOTYPE);
    vm.lacks(prototype, "DOMException's ", "code", OnWrite::Refuse);
}

pub(crate) fn new_exception(vm: &mut Vm, prototype: Ref, name: &str, message: &str) -> Value {
    let exception = vm.new_error_object(prototype);
    for (key, text) in [(names::NAME, name), (names::MESSAGE, message)] {
        let text = vm.string(text);
        vm.put(exception, key, text, Attributes::READ_ONLY);
    }
    exception.into()
}

fn construct_exception(vm: &mut Vm, call: &Call) -> JsResult {
    let prototype = prototype_for_new(vm, call)?;
    let mut text = |index, default: &str| {
        if call.argument(index).is_undefined() { Ok(default.into()) } else { vm.to_text(call.argument(index)) }
    };
    let (message, name) = (text(0, "")?, text(1, "Error")?);
    Ok(new_exception(vm, prototype, &name, &message))
}

pub(crate) fn dom_exception(vm: &mut Vm, name: &str, message: &str) -> Abrupt {
    Abrupt::Throw(new_exception(vm, prototype_of(vm, "DOMException"), name, message))
}

pub(crate) fn thrown_at(vm: &Vm, exception: Value) -> Site {
    vm.error_site(exception).unwrap_or(vm.throw_site())
}

/// `NAME: MESSAGE` for whatever has a message. Like an engine's console, it runs none of the program's getters.
pub(crate) fn summary(vm: &mut Vm, exception: Value) -> JsResult<String> {
    let text = |object: Ref, key| match vm.peek_property(object, key)? {
        Value::String(text) => Some(vm.text(text).to_string()),
        _ => None,
    };
    let parts = exception.as_object().and_then(|error| {
        let class = || {
            text(vm.peek_property(error, names::CONSTRUCTOR)?.as_object()?, names::NAME)
                .filter(|class| class != "Object")
        };
        Some((text(error, names::NAME).or_else(class)?, text(error, names::MESSAGE)?))
    });
    Ok(match parts {
        Some((name, message)) if message.is_empty() => name,
        Some((name, message)) => format!("{name}: {message}"),
        None if exception.is_object() => caught(vm.inspect(exception))?.unwrap_or_else(|_| vm.describe(exception)),
        None => vm.describe(exception),
    })
}

/// `error-report`. There is no event for an exception inside an `error` listener.
pub(crate) fn error_dispatch(vm: &mut Vm, exception: Value, at: Site) -> JsResult<Option<Dispatch>> {
    browser(vm).cite(&crate::api::manual::ERROR_REPORT);
    let message = format!("Uncaught {}", summary(vm, exception)?);
    if std::mem::replace(&mut browser(vm).world.is_reporting_error, true) {
        return log_error(vm, message, at).map(|()| None);
    }
    let details = [exception, vm.string(message.as_str())];
    let fired = event::trusted(vm, prototype_of(vm, "ErrorEvent"), "error", true, &details);
    let mut dispatch = Dispatch::new(vm, intrinsics::GLOBAL, fired);
    dispatch.default_action = Some(DefaultAction::ReportError { message, at });
    Ok(Some(dispatch))
}

/// Reports where no checkpoint can fall: under a script, or in a microtask.
pub(crate) fn report_exception(vm: &mut Vm, exception: Value, at: Site) -> JsResult<()> {
    error_dispatch(vm, exception, at)?.map_or(Ok(()), |dispatch| dispatch.run_now(vm).map(drop))
}

fn log_error(vm: &mut Vm, message: String, at: Site) -> JsResult<()> {
    browser(vm).find(FindingKind::UncaughtError, at, message.clone());
    crate::api::console::print_at(vm, message, at)
}

/// What follows the dispatch of `error` or `unhandledrejection`.
pub(crate) fn conclude(vm: &mut Vm, action: DefaultAction, proceeds: bool) -> JsResult<()> {
    match action {
        DefaultAction::ReportError { message, at } => {
            browser(vm).world.is_reporting_error = false;
            if proceeds {
                log_error(vm, message, at)?;
            }
        }
        DefaultAction::ReportRejection { promise, message, at } => {
            if proceeds {
                browser(vm).find(FindingKind::UnhandledRejection, at, message);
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
    let fired = event::trusted(
        vm,
        prototype_of(vm, "PromiseRejectionEvent"),
        name,
        name == "unhandledrejection",
        &[promise.into(), reason],
    );
    (Dispatch::new(vm, intrinsics::GLOBAL, fired), reason)
}

/// `rejection-notify`, for one promise.
pub(crate) fn notify_rejected(vm: &mut Vm, Rejection { promise, at }: Rejection) -> JsResult<()> {
    if !vm.promise_is_handled(promise) {
        let (mut dispatch, reason) = rejection_dispatch(vm, promise, "unhandledrejection");
        dispatch.default_action = Some(DefaultAction::ReportRejection { promise, message: summary(vm, reason)?, at });
        dispatch.begin_in_task(vm);
    }
    Ok(())
}

/// `rejection-handled`. Waiting until the script returns changes no order: only a checkpoint's end shares this source.
pub(crate) fn announce_late_handlers(vm: &mut Vm) {
    for rejection in std::mem::take(&mut browser(vm).world.newly_handled) {
        if vm.peek_property(rejection.promise, Key::Private(intrinsic(vm, OUTSTANDING))).is_some() {
            let steps = Steps::new(&[rejection.promise.into()], |vm, values| {
                rejection_dispatch(vm, object(values[0]), "rejectionhandled").0.begin_in_task(vm);
                Ok(())
            });
            let task = Task::new("the rejectionhandled event", None, &super::manual::REJECTION_HANDLED, steps);
            browser(vm).apply(Rule::QueueTask(Source::DomManipulation, task));
        }
    }
}
