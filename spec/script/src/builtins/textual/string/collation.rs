//! `localeCompare`, as far as it can be had without Unicode's tables: the root collation, on ASCII text.
//!
//! <https://www.unicode.org/reports/tr10/#Multi_Level_Comparison>

use std::cmp::Ordering;

use super::require_this;
use crate::{Call, JsResult, Value, Vm};

/// The ASCII characters by their primary weight. The control characters that are not here are ignored.
const ALPHABET: &[u8] = b"\t\n\x0B\x0C\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz";

pub(super) fn locale_compare(vm: &mut Vm, call: &Call) -> JsResult {
    let left = require_this(vm, call).and_then(|()| vm.to_string(call.this))?;
    let right = vm.to_string(call.argument(0))?;
    require_english(vm, call.argument(1), "localeCompare")?;
    if !call.argument(2).is_undefined() {
        return Err(vm.unsupported("`localeCompare` with options"));
    }
    vm.host.get_mut().warm_up(crate::Slow::Locale);
    vm.spend((left.length() + right.length()) as u64)?;
    let order = match (sort_key(&left), sort_key(&right)) {
        _ if let Some(order) = vm.order_of_ids(call.this, call.argument(0)) => order,
        (Some(left), Some(right)) => left.cmp(&right),
        _ if left == right => Ordering::Equal,
        _ => return Err(vm.unsupported("`localeCompare` on text that is not ASCII")),
    };
    Ok((order as i32).into())
}

/// Refuses a `locales` argument that could tailor the root locale's rules.
pub(super) fn require_english(vm: &Vm, locales: Value, method: &str) -> JsResult<()> {
    match locales {
        Value::Undefined => Ok(()),
        Value::String(tag) if ["en", "en-US", "en-GB"].iter().any(|english| vm.text(tag) == english) => Ok(()),
        _ => Err(vm.unsupported(format!("`{method}` with a locale other than English"))),
    }
}

/// The letters, and then their cases: case only breaks ties, and lower case comes first.
fn sort_key(text: &[u16]) -> Option<(Vec<usize>, Vec<bool>)> {
    let mut key = (Vec::new(), Vec::new());
    for &unit in text {
        let character = u8::try_from(unit).ok().filter(u8::is_ascii)?;
        let weight = ALPHABET.iter().position(|&letter| letter == character.to_ascii_lowercase());
        key.extend(weight.map(|weight| (weight, character.is_ascii_uppercase())));
    }
    Some(key)
}
