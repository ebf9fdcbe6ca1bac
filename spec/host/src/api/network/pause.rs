//! `pause`: calls that block their task until the user or the network answers.
//!
//! <https://html.spec.whatwg.org/#simple-dialogs>

use loopcheck_event_loop::Rule;
use loopcheck_script::{Call, JsResult, Value, Vm, intrinsics};

use super::binding::optional_text;
use crate::Leaning;
use crate::api::browser;
use crate::api::window::check_call;

pub(super) fn install(vm: &mut Vm) {
    vm.define_methods(
        intrinsics::GLOBAL,
        &[
            ("alert", 0, |vm, call| show(vm, call).map(|()| Value::Undefined)),
            ("confirm", 0, confirm),
            ("prompt", 0, prompt),
        ],
    );
}

/// Any time passes, in which nothing else of this loop runs.
pub(super) fn pause(vm: &mut Vm) {
    browser(vm).turn.transcript.leanings.insert(Leaning::Pause);
    browser(vm).apply(Rule::Pause);
}

fn show(vm: &mut Vm, call: &Call) -> JsResult<()> {
    check_call(vm, call, 0)?;
    optional_text(vm, call.argument(0)).map(|_| pause(vm))
}

fn confirm(vm: &mut Vm, call: &Call) -> JsResult {
    show(vm, call)?;
    vm.assume("The user may answer each `confirm` either way.");
    Ok((browser(vm).choose_on(crate::Topic::Dialog, 2) == 0).into())
}

fn prompt(vm: &mut Vm, call: &Call) -> JsResult {
    show(vm, call)?;
    let default = optional_text(vm, call.argument(1))?.unwrap_or_default();
    vm.assume("The user accepts a `prompt`'s default, cancels it, or types \"text\". No other answer was tried.");
    Ok([vm.string(default), Value::Null, vm.string("text")][browser(vm).choose_on(crate::Topic::Dialog, 3)])
}
