//! `window-message`: <https://html.spec.whatwg.org/#window-post-message-steps>

use loopcheck_event_loop::Source;
use loopcheck_host::host_of;
use loopcheck_host::work::{Steps, Task};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{Call, JsResult, Value, Vm};
use url::Url;

use super::{manual, message};
use crate::events::exception;
use crate::idl::{check_call, member};
use crate::surroundings::ORIGIN;

pub(super) fn install(vm: &mut Vm) {
    vm.define_method(GLOBAL, "postMessage", 1, post);
}

fn post(vm: &mut Vm, call: &Call) -> JsResult {
    check_call(vm, call, 1)?;
    let (origin, transfer) = match call.argument(1) {
        options if call.arguments.len() < 3 && (options.is_object() || options.is_nullish()) => {
            let transfer = member(vm, options, "transfer")?;
            let origin = member(vm, options, "targetOrigin")?;
            (if origin.is_undefined() { "/".into() } else { vm.to_text(origin)? }, transfer)
        }
        origin => (vm.to_text(origin)?, call.argument(2)),
    };
    let is_for_this_page = match (origin.as_str(), Url::parse(&origin)) {
        ("*" | "/", _) => true,
        (_, Ok(url)) => {
            vm.assume(&format!("The page's origin is {ORIGIN}."));
            url.origin().ascii_serialization() == ORIGIN
        }
        (_, Err(_)) => {
            let message = format!("Invalid target origin '{origin}' in a call to 'postMessage'.");
            return Err(exception::dom_exception(vm, "SyntaxError", &message));
        }
    };
    let message = message::new(vm, call.argument(0), transfer)?;
    if is_for_this_page {
        let steps = Steps::new(&[message], |vm, values| message::deliver(vm, GLOBAL, values[0], GLOBAL.into(), ORIGIN));
        let task = Task::new("a window message", Some(vm.site()), &manual::WINDOW_MESSAGE, steps);
        host_of(vm).queue_task(Source::PostedMessage, task);
    }
    Ok(Value::Undefined)
}
