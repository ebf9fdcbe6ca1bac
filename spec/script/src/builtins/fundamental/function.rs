//! `Function` and its prototype.
//!
//! <https://tc39.es/ecma262/#sec-function-objects>

use crate::bytecode::{FunctionKind, Op, Role};
use crate::object::{Bound, Content, Kind, Object, Property};
use crate::realm::intrinsics::{FUNCTION_PROTOTYPE, OBJECT_PROTOTYPE, THROW_TYPE_ERROR};
use crate::realm::names;
use crate::{Attributes, Call, JsResult, JsString, Ref, Value, Vm};

pub(super) fn install(vm: &mut Vm) {
    let prototype = vm.new_function("", 0, |_, _| Ok(Value::Undefined), &[]);
    vm.make_intrinsic(FUNCTION_PROTOTYPE, prototype);
    vm.inherit(FUNCTION_PROTOTYPE, OBJECT_PROTOTYPE);
    restrict_properties(vm);

    vm.define_class(
        "Function",
        1,
        |vm, call| vm.create_function(call, "function", FUNCTION_PROTOTYPE),
        FUNCTION_PROTOTYPE,
    );
    vm.define_methods(
        FUNCTION_PROTOTYPE,
        &[
            ("apply", 2, apply),
            ("bind", 1, bind),
            ("call", 1, |vm, call| vm.call(call.this, call.argument(0), call.rest(1))),
            ("toString", 0, to_string),
        ],
    );
    let has_instance = vm.define_method(FUNCTION_PROTOTYPE, names::SYMBOL_HAS_INSTANCE, 1, |vm, call| {
        vm.ordinary_has_instance(call.this, call.argument(0)).map(Value::Bool)
    });
    vm.put(FUNCTION_PROTOTYPE, names::SYMBOL_HAS_INSTANCE, has_instance, Attributes::CONSTANT);
}

/// %ThrowTypeError%, and AddRestrictedFunctionProperties.
fn restrict_properties(vm: &mut Vm) {
    let thrower = vm.new_function("", 0, throw_type_error, &[]);
    let name = vm.string("");
    vm.put(thrower, names::LENGTH, 0, Attributes::CONSTANT);
    vm.put(thrower, names::NAME, name, Attributes::CONSTANT);
    vm.object_mut(thrower).extensible = false;
    vm.make_intrinsic(THROW_TYPE_ERROR, thrower);

    let content = Content::Accessor { get: Some(THROW_TYPE_ERROR), set: Some(THROW_TYPE_ERROR) };
    for name in ["arguments", "caller"] {
        let key = vm.key(name);
        vm.object_mut(FUNCTION_PROTOTYPE)
            .properties
            .insert(key, Property { content, attributes: Attributes::READ_ONLY });
    }
}

/// In engines a sloppy function's `caller` and `arguments` are `null` unless it is running. One getter serves both.
fn throw_type_error(vm: &mut Vm, call: &Call) -> JsResult {
    const MESSAGE: &str = "'caller', 'callee', and 'arguments' properties may not be accessed on strict mode \
        functions or the arguments objects for calls to them";
    if let Some(Kind::Closure(closure)) = vm.kind_of(call.this)
        && let code = vm.code(closure.code)
        && code.kind == FunctionKind::plain(Role::Function)
        && !code.is_strict
    {
        let (caller, key) = (call.this.as_object().and_then(|function| vm.caller_of(function)), vm.key("caller"));
        return match (caller, vm.running_question()) {
            (Some(caller), Some((Op::GetNamed { key: read, .. }, _))) if read == key => Ok(caller),
            (Some(_), _) if call.arguments.is_empty() => {
                Err(vm.unsupported("the `arguments` property of a running function"))
            }
            _ => Ok(Value::Null),
        };
    }
    Err(vm.type_error(MESSAGE))
}

fn this_function(vm: &mut Vm, call: &Call, complaint: &str) -> JsResult<Ref> {
    call.this.as_object().filter(|_| vm.is_callable(call.this)).ok_or_else(|| vm.type_error(complaint))
}

fn apply(vm: &mut Vm, call: &Call) -> JsResult {
    let function = vm.callable(call.this)?;
    let list = call.argument(1);
    let arguments = if list.is_nullish() { Vec::new() } else { vm.list_from_array_like(list)? };
    vm.call(function, call.argument(0), &arguments)
}

fn bind(vm: &mut Vm, call: &Call) -> JsResult {
    let target = this_function(vm, call, "Bind must be called on a function")?;
    let prototype = vm.get_prototype_of(target)?;
    let (this, arguments) = (call.argument(0), call.rest(1).to_vec());
    let slots = Bound { target, this, arguments, is_constructor: vm.is_constructor(call.this) };
    let bound = vm.allocate(Object::new(prototype, Kind::Bound(Box::new(slots))));

    let mut length = 0.0;
    if vm.get_own_property(target, names::LENGTH)?.is_some()
        && let declared @ (Value::Number(_) | Value::Id(_) | Value::Abstract(..) | Value::Symbolic(_)) =
            vm.get(target, names::LENGTH)?
    {
        length = (vm.to_integer(declared)? - call.rest(1).len() as f64).max(0.0);
    }
    vm.put(bound, names::LENGTH, length, Attributes::READ_ONLY);

    let mut name = JsString::from("bound ");
    if let Value::String(declared) = vm.get(target, names::NAME)? {
        name = name.concat(vm.text(declared));
    }
    let name = vm.string(name);
    vm.put(bound, names::NAME, name, Attributes::READ_ONLY);
    Ok(bound.into())
}

fn to_string(vm: &mut Vm, call: &Call) -> JsResult {
    let function = this_function(vm, call, "Function.prototype.toString requires that 'this' be a Function")?;
    Ok(vm.string(vm.function_text(function)))
}
