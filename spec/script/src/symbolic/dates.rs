//! The text of a date that comes from the clock.
//!
//! While it is vague, so is whatever is cut from it. Once it steers, the oracle [spells](super::Oracle::spell) a made-up date
//! for it. That is right for the text as a whole, and says nothing of its parts.

use super::Tag;
use crate::object::Kind;
use crate::{Call, JsResult, NativeFn, Value, Vm};

/// As in `2026-01-01T12:00:00.000Z`.
const ISO_DATE_LENGTH: usize = 24;

fn is_iso_date(text: &[u16]) -> bool {
    text.len() == ISO_DATE_LENGTH
        && [(4, b'-'), (10, b'T'), (23, b'Z')].iter().all(|&(at, mark)| text[at] == mark.into())
}

impl Vm {
    /// For a method of strings that makes a string, or with `splits` several, and can run no code with plain arguments.
    pub(crate) fn keeping_vague(&mut self, call: &Call, splits: bool, method: NativeFn) -> JsResult {
        let is_plain = |&it: &Value| match (it, self.kind_of(it)) {
            (Value::Number(_) | Value::Undefined, _) => true,
            (Value::String(text), _) if self.vague_text(it).is_none() => {
                // Any digit may be there or not, but the marks between them always are.
                !splits || self.text(text).iter().all(|&unit| !(0x30..0x3A).contains(&unit))
            }
            (_, kind) => !splits && matches!(kind, Some(Kind::RegExp(_))),
        };
        let vague = self.vague_text(call.this).filter(|it| it.origin.has(Tag::Unknown) && it.chance.is_none());
        let vague = vague.filter(|it| call.arguments.iter().all(is_plain) && (!splits || is_iso_date(&it.text)));
        let Some(origin) = vague.map(|it| it.origin) else {
            return if splits { method(self, call) } else { self.keeping_ids(call, method) };
        };
        let made = self.hushed(|vm| method(vm, call)).0?;
        let Some(Kind::Array(array)) = self.kind_of(made) else { return Ok(self.bounded_string(made, Some(origin))) };
        let parts: Vec<_> = array.elements.iter().copied().collect();
        let parts = parts.into_iter().map(|part| self.bounded_string(part, Some(origin))).collect();
        Ok(self.new_array(parts).into())
    }

    /// Call it before a part of this text is looked at.
    #[inline]
    pub(crate) fn look_into(&self, text: &crate::JsString) {
        if text.length() == ISO_DATE_LENGTH && is_iso_date(text) && self.heap.drift.unknowns.known().has_time {
            let time = crate::builtins::parse_date(&String::from_utf16_lossy(text));
            self.ask(|oracle, at| {
                time.and_then(|time| oracle.unspell(time)).into_iter().for_each(|_| oracle.give_up(at))
            });
        }
    }
}
