//! Generators and async generators, and the constructors of their functions.
//!
//! <https://tc39.es/ecma262/#sec-generator-objects>

use crate::bytecode::Resumption;
use crate::interpret::CoroutineState;
use crate::jobs::Request;
use crate::object::Kind;
use crate::realm::intrinsics::*;
use crate::realm::names;
use crate::{Abrupt, Attributes, Call, JsResult, NativeFn, Value, Vm, caught};

pub(super) fn install(vm: &mut Vm) {
    let function = vm.peek_property(FUNCTION_PROTOTYPE, names::CONSTRUCTOR).and_then(Value::as_object);
    let constructors: [NativeFn; 3] = [
        |vm, call| vm.create_function(call, "function*", GENERATOR_FUNCTION_PROTOTYPE),
        |vm, call| vm.create_function(call, "async function*", ASYNC_GENERATOR_FUNCTION_PROTOTYPE),
        |vm, call| vm.create_function(call, "async function", ASYNC_FUNCTION_PROTOTYPE),
    ];
    let kinds = [
        ("GeneratorFunction", GENERATOR_FUNCTION_PROTOTYPE, Some((GENERATOR_PROTOTYPE, ITERATOR_PROTOTYPE))),
        (
            "AsyncGeneratorFunction",
            ASYNC_GENERATOR_FUNCTION_PROTOTYPE,
            Some((ASYNC_GENERATOR_PROTOTYPE, ASYNC_ITERATOR_PROTOTYPE)),
        ),
        ("AsyncFunction", ASYNC_FUNCTION_PROTOTYPE, None),
    ];
    for ((name, prototype, instances), construct) in kinds.into_iter().zip(constructors) {
        let constructor = vm.new_constructor(name, 1, construct);
        vm.inherit(constructor, function.unwrap_or(FUNCTION_PROTOTYPE));
        vm.inherit(prototype, FUNCTION_PROTOTYPE);
        vm.put(constructor, names::PROTOTYPE, prototype, Attributes::CONSTANT);
        vm.put(prototype, names::CONSTRUCTOR, constructor, Attributes::READ_ONLY);
        vm.define_tag(prototype, name);
        if let Some((instances, parent)) = instances {
            vm.inherit(instances, parent);
            vm.put(prototype, names::PROTOTYPE, instances, Attributes::READ_ONLY);
            vm.put(instances, names::CONSTRUCTOR, prototype, Attributes::READ_ONLY);
            vm.define_tag(instances, name.trim_end_matches("Function"));
        }
    }
    vm.define_method(ASYNC_ITERATOR_PROTOTYPE, names::SYMBOL_ASYNC_ITERATOR, 0, |_, call| Ok(call.this));
    vm.define_methods(
        GENERATOR_PROTOTYPE,
        &[
            ("next", 1, |vm, call| resume(vm, call, Resumption::Next)),
            ("return", 1, |vm, call| resume(vm, call, Resumption::Return)),
            ("throw", 1, |vm, call| resume(vm, call, Resumption::Throw)),
        ],
    );
    vm.define_methods(
        ASYNC_GENERATOR_PROTOTYPE,
        &[
            ("next", 1, |vm, call| enqueue(vm, call, Resumption::Next)),
            ("return", 1, |vm, call| enqueue(vm, call, Resumption::Return)),
            ("throw", 1, |vm, call| enqueue(vm, call, Resumption::Throw)),
        ],
    );
}

/// GeneratorResume and GeneratorResumeAbrupt.
fn resume(vm: &mut Vm, call: &Call, how: Resumption) -> JsResult {
    let Some(&Kind::Generator(generator)) = vm.kind_of(call.this) else {
        return Err(vm.incompatible_receiver(call, "[Generator]"));
    };
    let value = call.argument(0);
    let result = match (vm.coroutine(generator).state, how) {
        (CoroutineState::Executing, _) => return Err(vm.type_error("Generator is already running")),
        (CoroutineState::SuspendedYield, _) | (CoroutineState::SuspendedStart, Resumption::Next) => {
            let result = vm.resume(generator, how, value);
            if vm.coroutine(generator).state != CoroutineState::Executing {
                return result;
            }
            result
        }
        (_, Resumption::Next) => Ok(Value::Undefined),
        (_, Resumption::Return) => Ok(value),
        (_, Resumption::Throw) => Err(Abrupt::Throw(value)),
    };
    vm.coroutine_mut(generator).close(CoroutineState::Completed);
    result.map(|value| vm.new_iterator_result(value, true))
}

fn enqueue(vm: &mut Vm, call: &Call, resumption: Resumption) -> JsResult {
    let Some(&Kind::AsyncGenerator(generator)) = vm.kind_of(call.this) else {
        let error = caught(Err(vm.incompatible_receiver(call, "[AsyncGenerator]")))?;
        return vm.settled(PROMISE.into(), error).map(Value::Object);
    };
    let promise = vm.new_promise();
    vm.request(generator, Request { resumption, value: call.argument(0), promise })?;
    Ok(promise.into())
}
