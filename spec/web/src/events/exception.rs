//! `DOMException`.
//!
//! It is an error object, which has no slots. So its name and its message are each kept under their getter, as a
//! private name, which is also where [`Vm::peek_property`] looks for them.
//!
//! <https://webidl.spec.whatwg.org/#idl-DOMException>

use loopcheck_script::{
    Abrupt, Attributes, Call, Descriptor, EXCEPTION_PARTS, JsResult, Key, Ref, Value, Vm, intrinsics,
};

use crate::idl::{
    define_interface, illegal_invocation, interface_object, intrinsic, keep, prototype_for_new, prototype_of,
};

const NAME: &str = EXCEPTION_PARTS[0];
const MESSAGE: &str = EXCEPTION_PARTS[1];

/// Each legacy code from 1 on: its constant, and the name that has it.
const CODES: [(&str, Option<&str>); 25] = [
    ("INDEX_SIZE_ERR", Some("IndexSizeError")),
    ("DOMSTRING_SIZE_ERR", None),
    ("HIERARCHY_REQUEST_ERR", Some("HierarchyRequestError")),
    ("WRONG_DOCUMENT_ERR", Some("WrongDocumentError")),
    ("INVALID_CHARACTER_ERR", Some("InvalidCharacterError")),
    ("NO_DATA_ALLOWED_ERR", None),
    ("NO_MODIFICATION_ALLOWED_ERR", Some("NoModificationAllowedError")),
    ("NOT_FOUND_ERR", Some("NotFoundError")),
    ("NOT_SUPPORTED_ERR", Some("NotSupportedError")),
    ("INUSE_ATTRIBUTE_ERR", Some("InUseAttributeError")),
    ("INVALID_STATE_ERR", Some("InvalidStateError")),
    ("SYNTAX_ERR", Some("SyntaxError")),
    ("INVALID_MODIFICATION_ERR", Some("InvalidModificationError")),
    ("NAMESPACE_ERR", Some("NamespaceError")),
    ("INVALID_ACCESS_ERR", Some("InvalidAccessError")),
    ("VALIDATION_ERR", None),
    ("TYPE_MISMATCH_ERR", Some("TypeMismatchError")),
    ("SECURITY_ERR", Some("SecurityError")),
    ("NETWORK_ERR", Some("NetworkError")),
    ("ABORT_ERR", Some("AbortError")),
    ("URL_MISMATCH_ERR", Some("URLMismatchError")),
    ("QUOTA_EXCEEDED_ERR", Some("QuotaExceededError")),
    ("TIMEOUT_ERR", Some("TimeoutError")),
    ("INVALID_NODE_TYPE_ERR", Some("InvalidNodeTypeError")),
    ("DATA_CLONE_ERR", Some("DataCloneError")),
];

pub(super) fn install(vm: &mut Vm) {
    let prototype = define_interface(vm, "DOMException", None, construct);
    vm.inherit(prototype, intrinsics::ERROR_PROTOTYPE);
    for (attribute, kept_as) in [("name", NAME), ("message", MESSAGE)] {
        let getter = vm.new_function(&format!("get {attribute}"), 0, |vm, call| part(vm, call, call.callee), &[]);
        keep(vm, kept_as, getter);
        define_getter(vm, prototype, attribute, getter);
    }
    let getter = vm.new_function("get code", 0, code, &[]);
    define_getter(vm, prototype, "code", getter);
    for holder in [interface_object(vm, prototype), prototype] {
        for ((constant, _), code) in CODES.into_iter().zip(1..) {
            vm.put(holder, constant, code, Attributes { enumerable: true, ..Attributes::CONSTANT });
        }
    }
}

fn define_getter(vm: &mut Vm, prototype: Ref, name: &str, getter: Ref) {
    let (get, on) = (Some(getter.into()), Some(true));
    let descriptor = Descriptor { get, enumerable: on, configurable: on, ..Descriptor::default() };
    vm.define_property_or_throw(prototype, name, descriptor).expect("the prototype is new");
}

fn part(vm: &mut Vm, call: &Call, getter: Ref) -> JsResult {
    let found = call.this.as_object().and_then(|exception| vm.peek_property(exception, Key::Private(getter)));
    found.ok_or_else(|| illegal_invocation(vm))
}

fn code(vm: &mut Vm, call: &Call) -> JsResult {
    let name = part(vm, call, intrinsic(vm, NAME)).and_then(|name| vm.to_text(name))?;
    Ok(CODES.iter().position(|(_, known)| *known == Some(&name)).map_or(0, |index| index + 1).into())
}

fn from_parts(vm: &mut Vm, prototype: Ref, parts: [Value; 2]) -> Value {
    let exception = vm.new_dom_exception(parts, vm.site());
    vm.inherit(exception, prototype);
    exception.into()
}

pub(crate) fn new_exception(vm: &mut Vm, prototype: Ref, name: &str, message: &str) -> Value {
    let parts = [name, message].map(|text| vm.string(text));
    from_parts(vm, prototype, parts)
}

pub fn dom_exception(vm: &mut Vm, name: &str, message: &str) -> Abrupt {
    Abrupt::Throw(new_exception(vm, prototype_of(vm, "DOMException"), name, message))
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let prototype = prototype_for_new(vm, call)?;
    let mut text = |index, default: &str| match call.argument(index) {
        Value::Undefined => Ok(vm.string(default)),
        given => vm.to_string(given).map(|text| vm.string(text)),
    };
    let (message, name) = (text(0, "")?, text(1, "Error")?);
    Ok(from_parts(vm, prototype, [name, message]))
}
