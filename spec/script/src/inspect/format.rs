//! `util.format`: a format string and its arguments.
//!
//! <https://nodejs.org/api/util.html#utilformatformat-args>

use super::{Options, primitive, prototype_chain};
use crate::object::Kind;
use crate::realm::names;
use crate::{Abrupt, JsResult, Ref, Value, Vm, caught};

impl Vm {
    /// Node's `util.format`: the text that `console.log` prints for these arguments.
    pub fn format(&mut self, mut arguments: &[Value]) -> JsResult<String> {
        let mut words = Vec::new();
        if let [Value::String(template), rest @ ..] = arguments
            && !rest.is_empty()
        {
            arguments = rest;
            words.push(self.interpolate(&self.text(*template).to_string(), &mut arguments)?);
        }
        let mut length = 0;
        for &argument in arguments {
            let word =
                if matches!(argument, Value::String(_)) { self.describe(argument) } else { self.inspect(argument)? };
            length += word.len();
            self.check_string_length(length)?;
            words.push(word);
        }
        let line = words.join(" ");
        self.spend(line.len() as u64 / 16).map(|()| line)
    }

    /// Takes from the front of `arguments` what the template's specifiers ask for.
    fn interpolate(&mut self, template: &str, arguments: &mut &[Value]) -> JsResult<String> {
        let (mut text, mut characters) = (String::new(), template.chars());
        while let Some(character) = characters.next() {
            match if character == '%' { characters.next() } else { None } {
                None | Some('%') => text.push(character),
                Some(specifier)
                    if "sdifoOjc".contains(specifier)
                        && let Some(&argument) = arguments.split_off_first() =>
                {
                    text += &self.convert(specifier, argument)?;
                    self.check_string_length(text.len())?;
                }
                Some(other) => text.extend(['%', other]),
            }
        }
        Ok(text)
    }

    fn convert(&mut self, specifier: char, value: Value) -> JsResult<String> {
        let shown = match (specifier, value) {
            ('c', _) => return Ok(String::new()),
            ('j', _) => return self.format_json(value),
            ('O', _) => return self.inspect(value),
            ('o', _) => return self.inspect_with(value, Options { levels: 5, shows_hidden: true, ..Options::DEFAULT }),
            ('s', Value::Object(object)) if !self.is_callable(value) && !self.has_own_conversion(object) => {
                return self.inspect_to_depth(value, Some(0));
            }
            ('s', Value::Object(_) | Value::String(_)) => return self.to_text(value),
            ('s', _) | ('d' | 'i', Value::BigInt(_)) => value,
            (_, Value::Symbol(_)) => f64::NAN.into(),
            ('d', _) => self.to_number(value)?.into(),
            ('i', _) => self.parse_int(value, Value::Undefined)?.into(),
            _ => self.parse_float(value)?.into(),
        };
        Ok(primitive::show(self, shown))
    }

    /// Whether the program has said how this object becomes a string.
    fn has_own_conversion(&self, object: Ref) -> bool {
        [names::TO_STRING, names::SYMBOL_TO_PRIMITIVE].into_iter().any(|key| {
            let holder = prototype_chain(self, object).find(|&link| self.object(link).properties.get(key).is_some());
            let method = holder.and_then(|holder| self.peek_property(holder, key));
            matches!(method.and_then(|method| self.kind_of(method)), Some(Kind::Closure(_) | Kind::Bound(_)))
        })
    }

    fn format_json(&mut self, value: Value) -> JsResult<String> {
        caught(self.stringify_json(value))?.map(|json| self.describe(json)).or_else(|error| {
            let message = error.as_object().and_then(|error| self.peek_property(error, names::MESSAGE));
            let is_circular = self.describe(message.unwrap_or_default()).starts_with("Converting circular structure");
            if is_circular { Ok("[Circular]".into()) } else { Err(Abrupt::Throw(error)) }
        })
    }
}
