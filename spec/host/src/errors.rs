//! Exceptions that nothing has caught.

use loopcheck_script::{JsResult, PromiseState, Ref, Site, Value, Vm, caught, names};

use crate::{FindingKind, Reporting, host_of, output};

pub fn thrown_at(vm: &Vm, exception: Value) -> Site {
    vm.error_site(exception).unwrap_or(vm.throw_site())
}

/// `NAME: MESSAGE` for whatever has a message. Like an engine's console, it runs none of the program's getters.
pub fn summary(vm: &mut Vm, exception: Value) -> JsResult<String> {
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

/// What a rejected promise was rejected with.
pub fn reason_of(vm: &Vm, promise: Ref) -> Value {
    let Some(PromiseState::Rejected(reason)) = vm.promise_state(promise.into()) else {
        unreachable!("a rejection is final")
    };
    reason
}

/// Reports where no checkpoint can fall: under a script, or in a microtask.
pub fn report_exception(vm: &mut Vm, exception: Value, at: Site) -> JsResult<()> {
    (host_of(vm).hooks.report_exception)(vm, exception, at, Reporting::AtOnce)
}

/// Nobody has handled the error: it is a finding, and is printed.
pub fn log_uncaught(vm: &mut Vm, message: String, at: Site) -> JsResult<()> {
    host_of(vm).find(FindingKind::UncaughtError, at, message.clone());
    output::print_at(vm, message, at)
}
