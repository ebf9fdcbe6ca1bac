//! Reading the layout only to have the styles take effect, as in `element.offsetHeight;`.

use loopcheck_script::{Call, JsResult, Value, Vm};

use super::changes;
use crate::dom::node::{as_node, is_element, is_in_page};
use crate::idl::{illegal_invocation, prototype_of};

const ATTRIBUTES: [(&str, &str); 2] = [
    ("Element", "clientHeight clientLeft clientTop clientWidth scrollHeight scrollLeft scrollTop scrollWidth"),
    ("HTMLElement", "offsetHeight offsetLeft offsetParent offsetTop offsetWidth"),
];

pub(super) fn install(vm: &mut Vm) {
    for (interface, names) in ATTRIBUTES {
        for name in names.split(' ') {
            let captured = [vm.string(format!("{interface}.{name}"))];
            vm.define_accessor(prototype_of(vm, interface), name, read, Some(refuse), &captured);
        }
    }
    for name in ["getBoundingClientRect", "getClientRects"] {
        let captured = [vm.string(format!("Element.{name}"))];
        let method = vm.new_function(name, 0, read, &captured);
        vm.put(prototype_of(vm, "Element"), name, method, loopcheck_script::Attributes::PLAIN);
    }
}

fn refuse(vm: &mut Vm, call: &Call) -> JsResult {
    let [name] = vm.captured(call);
    Err(vm.unsupported(format!("`{}`", vm.describe(name))))
}

fn read(vm: &mut Vm, call: &Call) -> JsResult {
    let element = as_node(vm, call.this).filter(|&it| is_element(vm, it)).ok_or_else(|| illegal_invocation(vm))?;
    if !vm.is_result_dropped() {
        return refuse(vm, call);
    } else if is_in_page(vm, element) {
        changes::apply_all(vm)?;
    }
    Ok(Value::Undefined)
}
