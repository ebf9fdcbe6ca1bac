//! `JSON.parse`, with V8's messages, which programs often print.

use crate::builtins::textual::units::ascii_at;
use crate::{Abrupt, Attributes, Call, Descriptor, ErrorKind, JsResult, JsString, Key, Ref, Value, Vm};

pub(super) fn parse(vm: &mut Vm, call: &Call) -> JsResult {
    let text = vm.to_string(call.argument(0))?;
    let value = vm.parse_json(&text)?;
    if !vm.is_callable(call.argument(1)) {
        return Ok(value);
    }
    let (root, key) = (vm.new_object(), vm.key(""));
    vm.put(root, key, value, Attributes::PLAIN);
    internalize(vm, root, key, call.argument(1))
}

impl Vm {
    /// `JSON.parse` without a reviver.
    pub fn parse_json(&mut self, text: &[u16]) -> JsResult {
        self.spend(text.len() as u64 / 4)?;
        let mut parser = Parser { text, position: 0 };
        let value = parser.value(self)?;
        parser.skip_space();
        if parser.position < text.len() {
            let message = format!("Unexpected non-whitespace character after JSON {}", parser.place());
            return Err(self.throw(ErrorKind::Syntax, message));
        }
        Ok(value)
    }
}

/// InternalizeJSONProperty.
fn internalize(vm: &mut Vm, holder: Ref, key: Key, reviver: Value) -> JsResult {
    let value = vm.get(holder, key)?;
    if let Value::Object(object) = value {
        let revise = |vm: &mut Vm, key| match vm.nested(|vm| internalize(vm, object, key, reviver))? {
            Value::Undefined => vm.delete(object, key),
            revised => vm.define_own_property(object, key, Descriptor::data(revised, Attributes::PLAIN)),
        };
        if vm.is_array(value)? {
            for index in 0..vm.length_of_array_like(object)? {
                let key = vm.key(index);
                revise(vm, key)?;
            }
        } else {
            for key in vm.enumerable_string_keys(object)? {
                revise(vm, key)?;
            }
        }
    }
    let name = vm.key_value(key);
    vm.call(reviver, holder.into(), &[name, value])
}

struct Parser<'text> {
    text: &'text [u16],
    position: usize,
}

/// An array or an object whose end has not been read yet.
enum Open {
    Array(Vec<Value>),
    Object(Ref, Key),
}

impl Parser<'_> {
    /// It keeps its own stack, since engines parse any depth of nesting.
    fn value(&mut self, vm: &mut Vm) -> JsResult {
        let mut open = Vec::new();
        loop {
            vm.spend(1)?;
            let mut value = if self.eat_token(b'[') {
                if !self.eat_token(b']') {
                    open.push(Open::Array(Vec::new()));
                    continue;
                }
                vm.new_array(Vec::new()).into()
            } else if self.eat_token(b'{') {
                let object = vm.new_object();
                if !self.eat_token(b'}') {
                    open.push(Open::Object(object, self.key(vm, "Expected property name or '}'")?));
                    continue;
                }
                object.into()
            } else {
                self.primitive(vm)?
            };
            loop {
                let Some(mut innermost) = open.pop() else { return Ok(value) };
                match &mut innermost {
                    Open::Array(elements) => elements.push(value),
                    Open::Object(object, key) => vm.create_data_property(*object, *key, value)?,
                }
                if self.eat_token(b',') {
                    if let Open::Object(_, key) = &mut innermost {
                        *key = self.key(vm, "Expected double-quoted property name")?;
                    }
                    open.push(innermost);
                    break;
                }
                value = self.close(vm, innermost)?.into();
            }
        }
    }

    fn close(&mut self, vm: &mut Vm, open: Open) -> JsResult<Ref> {
        match open {
            Open::Array(elements) => {
                self.expect(vm, b']', "Expected ',' or ']' after array element").map(|()| vm.new_array(elements))
            }
            Open::Object(object, _) => {
                self.expect(vm, b'}', "Expected ',' or '}' after property value").map(|()| object)
            }
        }
    }

    fn key(&mut self, vm: &mut Vm, complaint: &str) -> JsResult<Key> {
        self.expect(vm, b'"', complaint)?;
        let name = self.rest_of_string(vm)?;
        self.expect(vm, b':', "Expected ':' after property name")?;
        Ok(vm.key(&name))
    }

    fn primitive(&mut self, vm: &mut Vm) -> JsResult {
        let (word, value) = match self.peek() {
            Some(b'-' | b'0'..=b'9') => return self.number(vm).map(|number| vm.parsed(number)),
            Some(b't') => ("true", true.into()),
            Some(b'f') => ("false", false.into()),
            Some(b'n') => ("null", Value::Null),
            _ if self.eat(b"\"") => return self.rest_of_string(vm).map(|text| vm.string(text)),
            _ => return Err(self.unexpected(vm)),
        };
        if word.bytes().all(|letter| self.eat(&[letter])) { Ok(value) } else { Err(self.unexpected(vm)) }
    }

    fn number(&mut self, vm: &mut Vm) -> JsResult {
        let start = self.position;
        self.eat(b"-");
        if !self.eat(b"0") {
            self.digits(vm, "No number after minus sign")?;
        } else if self.peek().is_some_and(|next| next.is_ascii_digit()) {
            return Err(self.unexpected(vm));
        }
        if self.eat(b".") {
            self.digits(vm, "Unterminated fractional number")?;
        }
        if self.eat(b"eE") {
            self.eat(b"+-");
            self.digits(vm, "Exponent part is missing a number")?;
        }
        Ok(String::from_utf16_lossy(&self.text[start..self.position]).parse().unwrap_or(f64::NAN).into())
    }

    fn digits(&mut self, vm: &mut Vm, complaint: &str) -> JsResult<()> {
        let start = self.position;
        while self.eat(b"0123456789") {}
        if self.position > start { Ok(()) } else { Err(self.error(vm, complaint)) }
    }

    fn rest_of_string(&mut self, vm: &mut Vm) -> JsResult<JsString> {
        let mut units = Vec::new();
        while !self.eat(b"\"") {
            units.push(match self.text.get(self.position) {
                None => return Err(self.error(vm, "Unterminated string")),
                Some(..0x20) => return Err(self.error(vm, "Bad control character in string literal")),
                Some(_) if self.eat(b"\\") => self.escape(vm)?,
                Some(&unit) => unit,
            });
            self.position += 1;
        }
        Ok(units.into())
    }

    /// Reads what follows a backslash, and stops on its last character.
    fn escape(&mut self, vm: &mut Vm) -> JsResult<u16> {
        Ok(match self.peek() {
            Some(itself @ (b'"' | b'\\' | b'/')) => itself.into(),
            Some(b'b') => 0x08,
            Some(b't') => 0x09,
            Some(b'n') => 0x0A,
            Some(b'f') => 0x0C,
            Some(b'r') => 0x0D,
            Some(b'u') => (0..4).try_fold(0, |unit, _| {
                self.position += 1;
                let digit = self.peek().and_then(|digit| char::from(digit).to_digit(16));
                digit.map(|digit| unit << 4 | digit as u16).ok_or_else(|| self.error(vm, "Bad Unicode escape"))
            })?,
            Some(_) => return Err(self.error(vm, "Bad escaped character")),
            None => return Err(self.unexpected(vm)),
        })
    }

    fn peek(&self) -> Option<u8> {
        ascii_at(self.text, self.position)
    }

    fn eat(&mut self, any_of: &[u8]) -> bool {
        let is_there = self.peek().is_some_and(|next| any_of.contains(&next));
        self.position += usize::from(is_there);
        is_there
    }

    fn skip_space(&mut self) {
        while self.eat(b" \t\n\r") {}
    }

    fn eat_token(&mut self, token: u8) -> bool {
        self.skip_space();
        self.eat(&[token])
    }

    fn expect(&mut self, vm: &mut Vm, token: u8, complaint: &str) -> JsResult<()> {
        if self.eat_token(token) { Ok(()) } else { Err(self.error(vm, complaint)) }
    }

    fn error(&self, vm: &mut Vm, complaint: &str) -> Abrupt {
        vm.throw(ErrorKind::Syntax, format!("{complaint} in JSON {}", self.place()))
    }

    fn place(&self) -> String {
        let before = String::from_utf16_lossy(&self.text[..self.position]).replace("\r\n", "\n");
        let lines: Vec<_> = before.split(['\n', '\r']).collect();
        let column = lines[lines.len() - 1].encode_utf16().count() + 1;
        format!("at position {} (line {} column {column})", self.position, lines.len())
    }

    /// The error that quotes a short text whole, and of a long one the part around the fault.
    fn unexpected(&self, vm: &mut Vm) -> Abrupt {
        const CONTEXT: usize = 10;
        let (at, length) = (self.position, self.text.len());
        let quote = |start, end| format!("\"{}\"", String::from_utf16_lossy(&self.text[start..end]));
        let excerpt = match self.peek() {
            _ if at >= length => return vm.throw(ErrorKind::Syntax, "Unexpected end of JSON input"),
            Some(b'-' | b'0'..=b'9') => return self.error(vm, "Unexpected number"),
            Some(b'"') => return self.error(vm, "Unexpected string"),
            _ if length <= 2 * CONTEXT => quote(0, length),
            _ if at < CONTEXT => format!("{}...", quote(0, at + CONTEXT)),
            _ if at < length - CONTEXT => format!("...{}...", quote(at - CONTEXT, at + CONTEXT)),
            _ => format!("...{}", quote(at - CONTEXT, length)),
        };
        let message = match excerpt.trim_matches('"') {
            "undefined" | "NaN" | "Infinity" | "[object Object]" => format!("{excerpt} is not valid JSON"),
            _ => format!("Unexpected token '{}', {excerpt} is not valid JSON", JsString::from(&self.text[at..=at])),
        };
        vm.throw(ErrorKind::Syntax, message)
    }
}
