//! `Error`, the native errors, `AggregateError` and `SuppressedError`.
//!
//! <https://tc39.es/ecma262/#sec-error-objects>

use super::require_object;
use crate::realm::intrinsics::ERROR_PROTOTYPE;
use crate::realm::names;
use crate::{Attributes, Call, Descriptor, ErrorKind, JsResult, JsString, Key, Named, NativeFn, Ref, Site, Value, Vm};

const SUBCLASSES: [(&str, ErrorKind, u32, NativeFn); 8] = [
    ("AggregateError", ErrorKind::Aggregate, 2, construct_aggregate),
    ("EvalError", ErrorKind::Eval, 1, |vm, call| construct(vm, call, ErrorKind::Eval)),
    ("RangeError", ErrorKind::Range, 1, |vm, call| construct(vm, call, ErrorKind::Range)),
    ("ReferenceError", ErrorKind::Reference, 1, |vm, call| construct(vm, call, ErrorKind::Reference)),
    ("SuppressedError", ErrorKind::Suppressed, 3, construct_suppressed),
    ("SyntaxError", ErrorKind::Syntax, 1, |vm, call| construct(vm, call, ErrorKind::Syntax)),
    ("TypeError", ErrorKind::Type, 1, |vm, call| construct(vm, call, ErrorKind::Type)),
    ("URIError", ErrorKind::Uri, 1, |vm, call| construct(vm, call, ErrorKind::Uri)),
];

const FRAMES: &str =
    "An error's `stack` lists its callers only while the function that made it runs, and never the host's.";

const USUAL_FRAMES: usize = 10;

pub(super) fn install(vm: &mut Vm) {
    let error = define_error(vm, "Error", ErrorKind::Error, 1, |vm, call| construct(vm, call, ErrorKind::Error));
    vm.define_method(error, "isError", 1, |vm, call| Ok(vm.error_site(call.argument(0)).is_some().into()));
    vm.define_method(error, "captureStackTrace", 2, capture_stack_trace);
    vm.put(error, "stackTraceLimit", USUAL_FRAMES, Attributes::PLAIN);
    vm.define_method(ERROR_PROTOTYPE, names::TO_STRING, 0, to_string);
    vm.define_accessor(ERROR_PROTOTYPE, names::STACK, get_stack, Some(set_stack), &[]);

    for (name, kind, length, behaviour) in SUBCLASSES {
        let subclass = define_error(vm, name, kind, length, behaviour);
        vm.inherit(subclass, error);
        vm.inherit(kind.prototype(), ERROR_PROTOTYPE);
    }
}

fn define_error(vm: &mut Vm, name: &str, kind: ErrorKind, length: u32, behaviour: NativeFn) -> Ref {
    let constructor = vm.define_class(name, length, behaviour, kind.prototype());
    for (key, text) in [(names::NAME, name), (names::MESSAGE, "")] {
        let text = vm.string(text);
        vm.put(kind.prototype(), key, text, Attributes::HIDDEN);
    }
    constructor
}

fn construct(vm: &mut Vm, call: &Call, kind: ErrorKind) -> JsResult {
    create(vm, call, kind, call.argument(0), call.argument(1)).map(Value::Object)
}

fn construct_aggregate(vm: &mut Vm, call: &Call) -> JsResult {
    let error = create(vm, call, ErrorKind::Aggregate, call.argument(1), call.argument(2))?;
    let errors = vm.iterable_to_list(call.argument(0))?;
    let errors = vm.new_array(errors);
    vm.put(error, names::ERRORS, errors, Attributes::HIDDEN);
    Ok(error.into())
}

fn construct_suppressed(vm: &mut Vm, call: &Call) -> JsResult {
    let error = create(vm, call, ErrorKind::Suppressed, call.argument(2), Value::Undefined)?;
    vm.put(error, "error", call.argument(0), Attributes::HIDDEN);
    vm.put(error, "suppressed", call.argument(1), Attributes::HIDDEN);
    Ok(error.into())
}

fn create(vm: &mut Vm, call: &Call, kind: ErrorKind, message: Value, options: Value) -> JsResult<Ref> {
    let prototype = vm.prototype_from_constructor(call.new_target, kind.prototype())?;
    let error = vm.new_error_object(prototype);
    if !message.is_undefined() {
        let message = vm.to_stored_string(message)?;
        vm.put(error, names::MESSAGE, message, Attributes::HIDDEN);
    }
    if let Value::Object(options) = options
        && vm.has_property(options, names::CAUSE)?
    {
        let cause = vm.get(options, names::CAUSE)?;
        vm.put(error, names::CAUSE, cause, Attributes::HIDDEN);
    }
    // Programs set the limit to 0 for a moment, or raise it from there, so what counts is what it is now.
    if frame_limit(vm) == 0 {
        let stack = stack(vm, error, None, None)?;
        vm.put(error, names::STACK, stack, Attributes::HIDDEN);
    }
    Ok(error)
}

fn frame_limit(vm: &mut Vm) -> usize {
    vm.member_of_error_class("stackTraceLimit").and_then(|it| vm.as_number(it)).unwrap_or_default() as usize
}

fn to_string(vm: &mut Vm, call: &Call) -> JsResult {
    let error = require_object(vm, call, "Error.prototype", call.this)?;
    headline(vm, error)
}

/// "Name: message", without either part if it is empty.
fn headline(vm: &mut Vm, error: Ref) -> JsResult {
    let mut part = |key: Key, default: &str| match vm.get(error, key)? {
        Value::Undefined => Ok(JsString::from(default)),
        value => vm.to_string(value),
    };
    let (name, message) = (part(names::NAME, "Error")?, part(names::MESSAGE, "")?);
    let separator = if name.length() == 0 || message.length() == 0 { "" } else { ": " };
    if name.length() + separator.len() + message.length() > JsString::MAX_LENGTH {
        return Err(vm.range_error("Invalid string length"));
    }
    Ok(vm.string(name.concat(&separator.into()).concat(&message)))
}

/// ASSUMPTION: a stack is made when it is read. No standard says what it holds, and to keep an error's frames would
/// tell apart states that have the same future.
fn stack(vm: &mut Vm, error: Ref, made_at: Option<Site>, hidden: Option<Ref>) -> JsResult {
    headline(vm, error).and_then(|line| with_frames(vm, (error, line), made_at, hidden))
}

fn with_frames(vm: &mut Vm, (error, headline): (Ref, Value), made_at: Option<Site>, hidden: Option<Ref>) -> JsResult {
    vm.assume(FRAMES);
    let limit = Some(frame_limit(vm)).filter(|&limit| limit > 0 || made_at.is_none()).unwrap_or(USUAL_FRAMES);
    let frames = vm.stack_frames(made_at, hidden, limit);
    if let Some(prepared) = vm.prepared_stack(error, &frames)? {
        return Ok(prepared);
    }
    let line = |Named { name, at }: &Named| match vm.position(*at) {
        (url, line, column) if name.starts_with('(') => format!("\n    at {url}:{line}:{column}"),
        (url, line, column) => format!("\n    at {name} ({url}:{line}:{column})"),
    };
    let lines: String = frames.iter().map(line).collect();
    vm.spend(lines.len() as u64)?;
    let first = vm.to_string(headline)?;
    Ok(vm.string(first.concat(&lines.into())))
}

impl Vm {
    pub(super) fn member_of_error_class(&mut self, name: &str) -> Option<Value> {
        let key = self.key(name);
        self.peek_property(self.peek_property(ERROR_PROTOTYPE, names::CONSTRUCTOR)?.as_object()?, key)
    }

    /// Makes it one of the errors of Node's JavaScript, which show their code after their name.
    pub fn give_code(&mut self, error: Ref, code: &str) {
        fn with_code(vm: &mut Vm, call: &Call) -> JsResult {
            let (name, message) = (vm.get(call.this, names::NAME)?, vm.get(call.this, names::MESSAGE)?);
            let [name, code, message] = [name, vm.captured::<1>(call)[0], message].map(|part| vm.to_text(part));
            Ok(vm.string(format!("{} [{}]: {}", name?, code?, message?)))
        }
        let code = self.string(code);
        self.put(error, "code", code, Attributes::PLAIN);
        let to_string = self.new_function("toString", 0, with_code, &[code]);
        self.put(error, "toString", to_string, Attributes::HIDDEN);
        let get_stack = |vm: &mut Vm, call: &Call| {
            let error = vm.to_object(call.this)?;
            with_code(vm, call).and_then(|line| with_frames(vm, (error, line), vm.error_site(call.this), None))
        };
        self.define_accessor(error, names::STACK, get_stack, Some(set_stack), &[code]);
    }
}

fn get_stack(vm: &mut Vm, call: &Call) -> JsResult {
    let mut chain = std::iter::successors(call.this.as_object(), |&link| vm.object(link).prototype);
    match chain.find(|&link| vm.error_site(link.into()).is_some()) {
        Some(error) => stack(vm, error, vm.error_site(error.into()), None),
        None => Ok(Value::Undefined),
    }
}

fn set_stack(vm: &mut Vm, call: &Call) -> JsResult {
    if let Value::Object(error) = call.this {
        vm.define_own_property(error, names::STACK, Descriptor::data(call.argument(0), Attributes::HIDDEN))?;
    }
    Ok(Value::Undefined)
}

/// An error keeps its inherited `stack`: subclasses call this in their constructors, before they set a name.
fn capture_stack_trace(vm: &mut Vm, call: &Call) -> JsResult {
    let target = call.argument(0);
    let Value::Object(object) = target else {
        return Err(vm.type_error(format!("Invalid argument {}", vm.describe(target))));
    };
    if vm.error_site(target).is_none() {
        vm.place_imitation(object);
    }
    if vm.error_site(target).is_none()
        || vm.stack_preparer().is_some()
        || vm.get_own_property(object, names::STACK)?.is_some()
    {
        let stack = stack(vm, object, None, call.argument(1).as_object())?;
        vm.define_property_or_throw(object, names::STACK, Descriptor::data(stack, Attributes::HIDDEN))?;
    }
    Ok(Value::Undefined)
}
