//! `RegExp`: the constructor and the accessors.
//!
//! <https://tc39.es/ecma262/#sec-regexp-regular-expression-objects>

mod backtrack;
mod class;
mod exec;
mod pattern;
mod program;
mod protocol;
mod replace;

use std::sync::Arc;

use pattern::FLAGS;
pub(crate) use pattern::PatternCache;
pub use pattern::{Pattern, Rejection};
pub(super) use replace::{Found, Replacer};

use super::units::{Builder, code_points};
use crate::object::{Kind, Object};
use crate::operations::is_white_space;
use crate::realm::{intrinsics, names};
use crate::{Attributes, Call, ErrorKind, JsResult, JsString, OnWrite, Ref, Value, Vm};

pub(super) fn install(vm: &mut Vm) {
    let (constructor, prototype) = (intrinsics::REG_EXP, intrinsics::REG_EXP_PROTOTYPE);
    vm.define_intrinsic_class(constructor, "RegExp", 2, construct, prototype);
    vm.define_species(constructor);
    vm.define_method(constructor, "escape", 1, escape);
    vm.define_methods(prototype, &[("exec", 1, exec::exec), ("test", 1, exec::test), ("toString", 0, to_string)]);
    vm.define_accessor(prototype, "source", source, None, &[]);
    vm.define_accessor(prototype, "flags", flags, None, &[]);
    for (flag, name) in FLAGS {
        vm.define_accessor(prototype, name, has_flag, None, &[u32::from(flag).into()]);
    }
    protocol::install(vm, prototype);

    let legacy = "$1 $2 $3 $4 $5 $6 $7 $8 $9 $_ $& $+ $` $' input lastMatch lastParen leftContext rightContext";
    vm.lacks(constructor, "RegExp.", legacy, OnWrite::Refuse);
    vm.lacks(prototype, "RegExp.prototype.", "compile", OnWrite::Define);
}

impl Vm {
    /// RegExpCreate, as a literal does it.
    pub(crate) fn regexp_create(&mut self, source: JsString, flags: JsString) -> JsResult<Ref> {
        let pattern = self.compile_pattern(source, flags)?;
        Ok(self.new_regexp(intrinsics::REG_EXP_PROTOTYPE, pattern))
    }

    pub(crate) fn new_regexp(&mut self, prototype: Ref, pattern: Arc<Pattern>) -> Ref {
        let regexp = self.allocate(Object::new(Some(prototype), Kind::RegExp(pattern)));
        self.put(regexp, names::LAST_INDEX, 0, Attributes::PERMANENT);
        regexp
    }

    fn compile_pattern(&mut self, source: JsString, flags: JsString) -> JsResult<Arc<Pattern>> {
        self.spend(source.length() as u64)?;
        self.patterns.compile(source, flags).map_err(|rejection| match rejection {
            Rejection::Invalid(message) => self.throw(ErrorKind::Syntax, message),
            Rejection::TooComplex => self.unsupported("so complex a regular expression"),
        })
    }

    fn pattern_of(&self, value: Value) -> Option<Arc<Pattern>> {
        match self.kind_of(value)? {
            Kind::RegExp(pattern) => Some(Arc::clone(pattern)),
            _ => None,
        }
    }

    pub(super) fn is_regexp(&mut self, value: Value) -> JsResult<bool> {
        if !value.is_object() {
            return Ok(false);
        }
        Ok(match self.get(value, names::SYMBOL_MATCH)? {
            Value::Undefined => self.pattern_of(value).is_some(),
            matcher => self.to_boolean(matcher),
        })
    }

    /// How RegExpInitialize reads a source or flags.
    #[allow(clippy::wrong_self_convention, reason = "it is named after the standard's ToString")]
    pub(super) fn to_string_or_empty(&mut self, value: Value) -> JsResult<JsString> {
        if value.is_undefined() { Ok("".into()) } else { self.to_string(value) }
    }
}

/// The receiver of a method that works on any object.
fn this_object(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    call.this.as_object().ok_or_else(|| vm.incompatible_receiver(call, "RegExp"))
}

fn get_string(vm: &mut Vm, object: Ref, key: impl crate::operations::IntoKey) -> JsResult<JsString> {
    let value = vm.get(object, key)?;
    vm.to_string(value)
}

fn construct(vm: &mut Vm, call: &Call) -> JsResult {
    let (given, mut flags) = (call.argument(0), call.argument(1));
    let is_regexp = vm.is_regexp(given)?;
    let may_be_reused = call.new_target.is_none() && is_regexp && flags.is_undefined();
    if may_be_reused && vm.get(given, names::CONSTRUCTOR)? == call.callee.into() {
        return Ok(given);
    }
    let mut source = given;
    if let Some(pattern) = vm.pattern_of(given) {
        source = vm.string(pattern.source.clone());
        if flags.is_undefined() {
            flags = vm.string(pattern.flags.as_str());
        }
    } else if is_regexp {
        source = vm.get(given, "source")?;
        if flags.is_undefined() {
            flags = vm.get(given, "flags")?;
        }
    }
    let prototype = vm.prototype_from_constructor(call.new_target, intrinsics::REG_EXP_PROTOTYPE)?;
    let (source, flags) = (vm.to_string_or_empty(source)?, vm.to_string_or_empty(flags)?);
    let pattern = vm.compile_pattern(source, flags)?;
    Ok(vm.new_regexp(prototype, pattern).into())
}

fn escape(vm: &mut Vm, call: &Call) -> JsResult {
    let Value::String(text) = call.argument(0) else {
        return Err(vm.type_error("Input argument must be a string"));
    };
    let (text, mut escaped) = (vm.text(text).clone(), Builder::default());
    for (index, code_point) in code_points(&text).enumerate() {
        let is_space = u16::try_from(code_point).is_ok_and(is_white_space);
        let spelling = match char::from_u32(code_point) {
            Some(first) if index == 0 && first.is_ascii_alphanumeric() => format!("\\x{code_point:02x}"),
            Some(syntax) if "^$\\.*+?()[]{}|/".contains(syntax) => format!("\\{syntax}"),
            Some('\t'..='\r') => format!("\\{}", ['t', 'n', 'v', 'f', 'r'][code_point as usize - 9]),
            Some(plain) if !is_space && !",-=<>#&!%:;@~'`\"".contains(plain) => plain.to_string(),
            _ if code_point <= 0xFF => format!("\\x{code_point:02x}"),
            _ => format!("\\u{code_point:04x}"),
        };
        escaped.push_str(vm, &spelling)?;
    }
    Ok(escaped.finish(vm))
}

/// The receiver's pattern. The accessors also take `RegExp.prototype` itself, which has none.
fn this_pattern(vm: &mut Vm, call: &Call) -> JsResult<Option<Arc<Pattern>>> {
    match vm.pattern_of(call.this) {
        None if call.this != intrinsics::REG_EXP_PROTOTYPE.into() => Err(vm.incompatible_receiver(call, "RegExp")),
        pattern => Ok(pattern),
    }
}

fn source(vm: &mut Vm, call: &Call) -> JsResult {
    let source = this_pattern(vm, call)?.map_or_else(|| "(?:)".into(), |pattern| pattern.escaped_source());
    Ok(vm.string(source))
}

fn has_flag(vm: &mut Vm, call: &Call) -> JsResult {
    let [wanted] = vm.captured(call);
    let has = |pattern: Arc<Pattern>| pattern.flags.chars().any(|flag| wanted == u32::from(flag).into());
    Ok(this_pattern(vm, call)?.map(has).map_or(Value::Undefined, Value::Bool))
}

fn flags(vm: &mut Vm, call: &Call) -> JsResult {
    let regexp = this_object(vm, call)?;
    let mut flags = String::new();
    for (flag, name) in FLAGS {
        let is_set = vm.get(regexp, name)?;
        flags.extend(vm.to_boolean(is_set).then_some(flag));
    }
    Ok(vm.string(flags))
}

fn to_string(vm: &mut Vm, call: &Call) -> JsResult {
    let regexp = this_object(vm, call)?;
    let (source, flags) = (get_string(vm, regexp, "source")?, get_string(vm, regexp, "flags")?);
    vm.check_string_length(source.length() + flags.length() + 2)?;
    let slash = JsString::from("/");
    Ok(vm.string(slash.concat(&source).concat(&slash).concat(&flags)))
}
