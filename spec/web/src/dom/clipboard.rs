//! `navigator.clipboard`, for text: `clipboard-async`.
//!
//! <https://w3c.github.io/clipboard-apis/#async-clipboard-api>

use loopcheck_host::turn::call_back;
use loopcheck_host::work::{Steps, Task, object};
use loopcheck_host::{Api, host_of};
use loopcheck_script::{Attributes, Call, JsResult, OnWrite, Ref, Value, Vm, caught};

use super::manual::CLIPBOARD_ASYNC;
use crate::events::exception::dom_exception;
use crate::events::target;
use crate::idl::{illegal_constructor, illegal_invocation, promised, prototype_of, require_arguments};
use crate::surroundings::simulator::simulator;
use crate::surroundings::surroundings;

const CLASS: &str = "Clipboard";
/// The slot after its listeners.
const TEXT: usize = 1;

/// It comes after `navigator`.
pub const API: Api = Api::new(install).with_manual(&[&CLIPBOARD_ASYNC]);

fn install(vm: &mut Vm) {
    let prototype = target::define_target(vm, CLASS, illegal_constructor);
    vm.define_method(prototype, "readText", 0, |vm, call| {
        answer(vm, call, "reading the clipboard", true, |vm, clipboard| Ok(vm.slot(clipboard, TEXT)))
    });
    vm.define_method(prototype, "writeText", 1, |vm, call| {
        // Every browser lets a page write once the user has acted on it.
        let may_be_denied = surroundings(vm).user.is_empty();
        answer(vm, call, "writing to the clipboard", may_be_denied, |vm, clipboard| {
            let text = require_arguments(vm, call, CLASS, 1).and_then(|()| vm.to_stored_string(call.argument(0)))?;
            vm.set_slot(clipboard, TEXT, text);
            Ok(Value::Undefined)
        })
    });
    vm.lacks(prototype, "navigator.clipboard.", "read write", OnWrite::Define);
    let slots = [Value::Undefined, vm.string("")];
    let clipboard = vm.new_record(prototype, CLASS, &slots);
    // Tests assign one of their own.
    vm.put(prototype_of(vm, "Navigator"), "clipboard", clipboard, Attributes::PLAIN);
}

fn answer(
    vm: &mut Vm,
    call: &Call,
    what: &str,
    may_be_denied: bool,
    work: impl FnOnce(&mut Vm, Ref) -> JsResult,
) -> JsResult {
    vm.assume(
        "The clipboard starts empty, and nothing else writes to it. A page with `@user` actions may write to it.",
    );
    promised(vm, |vm, promise| {
        let clipboard = vm.as_record(call.this, CLASS).ok_or_else(|| illegal_invocation(vm))?;
        // happy-dom's is in memory.
        if simulator(vm).is_some() {
            return work(vm, clipboard).and_then(|result| vm.resolve_promise(promise, result));
        }
        let steps = if may_be_denied
            && host_of(vm).choose_among(&["the clipboard may be used", "the use of the clipboard is denied"]) == 1
        {
            Steps::new(&[promise.into()], |vm, values| {
                call_back(vm, |vm| {
                    let denial = caught::<()>(Err(dom_exception(vm, "NotAllowedError", "Permission denied.")))?;
                    denial.unwrap_or_else(|reason| vm.reject_promise(object(values[0]), reason));
                    Ok(())
                })
            })
        } else {
            Steps::new(&[promise.into(), work(vm, clipboard)?], |vm, values| {
                call_back(vm, |vm| vm.resolve_promise(object(values[0]), values[1]))
            })
        };
        let task = Task::new(what, Some(vm.site()), &CLIPBOARD_ASYNC, steps);
        host_of(vm).cannot_be_forced("the clipboard");
        host_of(vm).run_in_parallel(task);
        Ok(())
    })
}
