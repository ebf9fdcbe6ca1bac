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
use crate::surroundings::origin::{Origin, origin};

pub(super) fn install(vm: &mut Vm) {
    vm.define_method(GLOBAL, "postMessage", 1, post);
}

/// Which origin a message is for.
#[derive(Clone, Debug, Hash)]
pub(crate) enum Target {
    Any,
    /// `None` is an opaque one that no window has.
    Only(Option<Origin>),
}

impl Target {
    pub fn admits(&self, origin: &Origin) -> bool {
        if let Target::Only(wanted) = self { wanted.as_ref() == Some(origin) } else { true }
    }
}

/// Reads the arguments of a window's `postMessage`, and makes the message.
pub(crate) fn prepare(vm: &mut Vm, call: &Call) -> JsResult<(Target, Value)> {
    let (wanted, transfer) = match call.argument(1) {
        options if call.arguments.len() < 3 && (options.is_object() || options.is_nullish()) => {
            let transfer = member(vm, options, "transfer")?;
            let wanted = member(vm, options, "targetOrigin")?;
            (if wanted.is_undefined() { "/".into() } else { vm.to_text(wanted)? }, transfer)
        }
        wanted => (vm.to_text(wanted)?, call.argument(2)),
    };
    let target = match (wanted.as_str(), Url::parse(&wanted)) {
        ("*", _) => Target::Any,
        ("/", _) => Target::Only(Some(origin(vm))),
        (_, Ok(url)) => {
            vm.assume(&format!("The page's origin is {ORIGIN}."));
            Target::Only(Origin::of_url(&url))
        }
        (_, Err(_)) => {
            let message = format!("Invalid target origin '{wanted}' in a call to 'postMessage'.");
            return Err(exception::dom_exception(vm, "SyntaxError", &message));
        }
    };
    Ok((target, message::new(vm, call.argument(0), transfer)?))
}

fn post(vm: &mut Vm, call: &Call) -> JsResult {
    check_call(vm, call, 1)?;
    let (target, message) = prepare(vm, call)?;
    if target.admits(&origin(vm)) {
        let steps = Steps::new(&[message], |vm, values| {
            let own = origin(vm);
            message::deliver(vm, GLOBAL, values[0], GLOBAL.into(), own.serialized())
        });
        let task = Task::new("a window message", Some(vm.site()), &manual::WINDOW_MESSAGE, steps);
        host_of(vm).queue_task(Source::PostedMessage, task);
    }
    Ok(Value::Undefined)
}
