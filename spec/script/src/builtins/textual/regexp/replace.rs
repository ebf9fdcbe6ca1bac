//! What takes the place of one match, be it of a string or of a regular expression.

use crate::builtins::textual::units::{Builder, ascii_at};
use crate::{JsResult, JsString, Value, Vm};

/// One match within `text`.
pub(crate) struct Found<'a> {
    pub text: &'a JsString,
    pub matched: &'a JsString,
    pub position: usize,
    /// For each group, a string or `undefined`.
    pub captures: &'a [Value],
    pub groups: Value,
}

/// The second argument of `replace`.
pub(in crate::builtins::textual) enum Replacer {
    Function(Value),
    Template(JsString),
}

impl Replacer {
    pub fn new(vm: &mut Vm, value: Value) -> JsResult<Self> {
        if vm.is_callable(value) { Ok(Replacer::Function(value)) } else { vm.to_string(value).map(Replacer::Template) }
    }

    pub fn append(&self, vm: &mut Vm, found: &Found, output: &mut Builder) -> JsResult<()> {
        match self {
            Replacer::Template(template) => substitute(vm, template, found, output),
            Replacer::Function(function) => {
                let mut arguments = vec![vm.string(found.matched.clone())];
                arguments.extend(found.captures);
                arguments.extend([found.position.into(), vm.string(found.text.clone())]);
                arguments.extend(Some(found.groups).filter(|groups| !groups.is_undefined()));
                let replacement = vm.call(*function, Value::Undefined, &arguments)?;
                let replacement = vm.to_string(replacement)?;
                output.push(vm, &replacement)
            }
        }
    }
}

/// <https://tc39.es/ecma262/#sec-getsubstitution>
fn substitute(vm: &mut Vm, template: &[u16], found: &Found, output: &mut Builder) -> JsResult<()> {
    let groups = if found.groups.is_undefined() { None } else { Some(vm.to_object(found.groups)?) };
    vm.spend_on_units(template.len())?;
    let mut rest = template;
    while let Some(dollar) = rest.iter().position(|&unit| unit == u16::from(b'$')) {
        output.push(vm, &rest[..dollar])?;
        rest = &rest[dollar..];
        let capture;
        let (length, replacement): (usize, &[u16]) = match (ascii_at(rest, 1), groups) {
            (Some(b'$'), _) => (2, &rest[..1]),
            (Some(b'&'), _) => (2, found.matched),
            (Some(b'`'), _) => (2, &found.text[..found.position]),
            (Some(b'\''), _) => (2, found.text.get(found.position + found.matched.length()..).unwrap_or_default()),
            (Some(b'<'), Some(groups)) if let Some(end) = rest.iter().position(|&unit| unit == u16::from(b'>')) => {
                let value = vm.get(groups, &JsString::from(&rest[2..end]))?;
                capture = vm.to_string_or_empty(value)?;
                (end + 1, &capture)
            }
            _ if let Some((length, number)) = group_number(rest, found.captures.len()) => {
                capture = vm.to_string_or_empty(found.captures[number - 1])?;
                (length, &capture)
            }
            _ => (1, &rest[..1]),
        };
        output.push(vm, replacement)?;
        rest = &rest[length..];
    }
    output.push(vm, rest)
}

/// The length of a leading `$n` or `$nn` that names one of `count` groups, and that group's number.
fn group_number(reference: &[u16], count: usize) -> Option<(usize, usize)> {
    let digit = |index| ascii_at(reference, index).filter(u8::is_ascii_digit).map(|digit| usize::from(digit - b'0'));
    let first = digit(1)?;
    let both = digit(2).map(|second| (3, 10 * first + second));
    both.into_iter().chain([(2, first)]).find(|(_, number)| (1..=count).contains(number))
}
