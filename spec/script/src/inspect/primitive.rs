//! Primitive values and property names.

use super::{Inspector, counted};
use crate::{Key, Value, Vm};

const MAX_STRING_LENGTH: usize = 10_000;
/// A string no longer than this stays on one line, however far it is indented.
const SHORT_STRING: usize = 16;

pub(super) fn show(vm: &Vm, value: Value) -> String {
    match vm.exact(value) {
        Value::Number(number) if number.is_same((-0.0).into()) => "-0".into(),
        Value::BigInt(_) => format!("{}n", vm.describe(value)),
        Value::String(text) => quote(vm.text(text)),
        _ => vm.describe(value),
    }
}

impl Inspector {
    /// A string that does not fit is shown as the sum of its lines.
    pub(super) fn show_string(&self, text: &[u16]) -> String {
        let (shown, rest) = text.split_at(text.len().min(MAX_STRING_LENGTH));
        let mut result = if shown.len() > SHORT_STRING && shown.len() + self.indentation + 4 > self.options.break_length
        {
            let lines: Vec<String> = shown.split_inclusive(|&unit| unit == u16::from(b'\n')).map(quote).collect();
            self.indent(&lines.join(" +\n  "))
        } else {
            quote(shown)
        };
        if !rest.is_empty() {
            result += &format!("... {}", counted(rest.len(), "more character"));
        }
        result
    }
}

pub(super) fn property_name(vm: &Vm, key: Key, is_enumerable: bool) -> String {
    let name = vm.key_text(key);
    let is_word = !name.starts_with(|first: char| first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    match key {
        _ if name == "__proto__" => "['__proto__']".into(),
        _ if !key.is_string() || !is_enumerable => {
            format!("[{}]", escape(&name.encode_utf16().collect::<Vec<_>>(), '\''))
        }
        Key::Name(text) if !is_word || name.is_empty() => quote(vm.text(text)),
        Key::Index(_) => format!("'{name}'"),
        _ => name,
    }
}

/// Takes the first kind of quotation mark that needs no escaping.
fn quote(text: &[u16]) -> String {
    let has = |part: &str| text.windows(part.len()).any(|window| window.iter().copied().eq(part.encode_utf16()));
    let mark = match () {
        () if !has("'") => '\'',
        () if !has("\"") => '"',
        () if !has("`") && !has("${") => '`',
        () => '\'',
    };
    format!("{mark}{}{mark}", escape(text, mark))
}

fn escape(text: &[u16], mark: char) -> String {
    let mut escaped = String::new();
    for decoded in char::decode_utf16(text.iter().copied()) {
        match decoded {
            Ok('\u{8}') => escaped += "\\b",
            Ok('\t') => escaped += "\\t",
            Ok('\n') => escaped += "\\n",
            Ok('\u{C}') => escaped += "\\f",
            Ok('\r') => escaped += "\\r",
            Ok(special) if special == mark || special == '\\' => escaped.extend(['\\', special]),
            Ok(control) if control.is_control() => escaped += &format!("\\x{:02X}", u32::from(control)),
            Ok(plain) => escaped.push(plain),
            Err(lone) => escaped += &format!("\\u{:04x}", lone.unpaired_surrogate()),
        }
    }
    escaped
}
