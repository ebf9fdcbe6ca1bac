//! What the modules share: Node's errors, and its callbacks.

pub(crate) mod primitives;

use loopcheck_event_loop::node::Rule;
use loopcheck_host::host_of;
use loopcheck_host::work::{Callback, JavaScript};
use loopcheck_script::{Abrupt, ErrorKind, JsResult, Value, Vm};
pub(crate) use loopcheck_web::scripted::primitives::{place_of_site, site_of_place};

pub(crate) fn apply(vm: &mut Vm, rule: Rule<JavaScript>) {
    host_of(vm).apply_in_node(rule);
}

pub(crate) fn callback(vm: &Vm, function: Value, arguments: &[Value]) -> Callback {
    Callback::Function { function, arguments: arguments.into(), at: vm.site(), context: vm.job_context() }
}

/// One of Node's errors, which have a `code`.
pub(crate) fn coded_error(vm: &mut Vm, kind: ErrorKind, code: &str, message: &str) -> Value {
    let error = vm.new_error(kind, message);
    vm.give_code(error, code);
    error.into()
}

/// `ERR_INVALID_ARG_TYPE`. `expected` completes "must be".
pub(crate) fn wrong_type(vm: &mut Vm, name: &str, expected: &str, given: Value) -> Abrupt {
    let mut received = || -> JsResult<String> {
        Ok(match given {
            Value::Undefined | Value::Null => vm.describe(given),
            Value::Object(_) => {
                let class = vm.get(given, "constructor")?;
                let class = if class.is_object() { vm.get(class, "name")? } else { vm.string("Object") };
                format!("an instance of {}", vm.to_text(class)?)
            }
            Value::String(text) => format!("type string ('{}')", vm.text(text)),
            Value::Bool(_) => format!("type boolean ({})", vm.describe(given)),
            Value::Number(_) | Value::Id(_) | Value::Abstract(..) | Value::Symbolic(_) => {
                format!("type number ({})", vm.describe(given))
            }
            _ => vm.inspect(given)?,
        })
    };
    match received() {
        Ok(received) => {
            let kind = if name.contains('.') { "property" } else { "argument" };
            let message = format!("The \"{name}\" {kind} must be {expected}. Received {received}");
            Abrupt::Throw(coded_error(vm, ErrorKind::Type, "ERR_INVALID_ARG_TYPE", &message))
        }
        Err(abrupt) => abrupt,
    }
}

pub(crate) fn required_function(vm: &mut Vm, name: &str, given: Value) -> JsResult {
    if vm.is_callable(given) { Ok(given) } else { Err(wrong_type(vm, name, "of type function", given)) }
}
