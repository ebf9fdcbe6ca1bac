//! Reading, searching and building UTF-16 text, within the machine's limits on time and memory.

use std::ops::Range;

use crate::operations::is_white_space;
use crate::{JsResult, JsString, Value, Vm};

/// How many code units can be copied or scanned in about the time of one instruction.
const UNITS_PER_STEP: usize = 16;

/// The ASCII character at `index`, if there is one.
pub(super) fn ascii_at(text: &[u16], index: usize) -> Option<u8> {
    u8::try_from(*text.get(index)?).ok().filter(u8::is_ascii)
}

/// The code points of `text`, among which a lone surrogate stands for itself.
pub(super) fn code_points(text: &[u16]) -> impl Iterator<Item = u32> + Clone {
    char::decode_utf16(text.iter().copied())
        .map(|decoded| decoded.map_or_else(|lone| lone.unpaired_surrogate().into(), u32::from))
}

/// How many code units the code point at `index` takes. It is one beyond the end, as AdvanceStringIndex wants.
pub(super) fn width_at(text: &[u16], index: usize) -> usize {
    if matches!(text.get(index..), Some([0xD800..=0xDBFF, 0xDC00..=0xDFFF, ..])) { 2 } else { 1 }
}

pub(super) fn push_code_point(text: &mut Vec<u16>, code_point: u32) {
    match char::from_u32(code_point) {
        Some(character) => text.extend_from_slice(character.encode_utf16(&mut [0; 2])),
        None => text.push(code_point as u16),
    }
}

pub(crate) fn trim_start(text: &[u16]) -> &[u16] {
    &text[text.iter().take_while(|&&unit| is_white_space(unit)).count()..]
}

pub(super) fn trim_end(text: &[u16]) -> &[u16] {
    &text[..text.len() - text.iter().rev().take_while(|&&unit| is_white_space(unit)).count()]
}

impl Vm {
    /// Pays for one pass over this many code units.
    pub(super) fn spend_on_units(&mut self, count: usize) -> JsResult<()> {
        self.spend((count / UNITS_PER_STEP) as u64)
    }

    /// Call it before building a string of this length.
    pub(super) fn reserve_string(&mut self, length: usize) -> JsResult<()> {
        self.check_string_length(length)?;
        self.reserve(2 * length as u64)?;
        self.spend_on_units(length)
    }

    pub(super) fn substring(&mut self, text: &JsString, range: Range<usize>) -> JsResult {
        let part = text.slice(range);
        self.spend_on_units(if text.shares_part(part.length()) { 0 } else { part.length() })?;
        Ok(self.string(part))
    }

    /// The first of `positions` at which `text` has `wanted`. Each must leave room for it.
    fn first_occurrence(
        &mut self,
        text: &[u16],
        wanted: &[u16],
        positions: impl Iterator<Item = usize>,
    ) -> JsResult<Option<usize>> {
        let mut scanned = 0;
        for position in positions {
            scanned += 1;
            if wanted.first().is_none_or(|&first| text[position] == first) {
                self.spend_on_units(std::mem::take(&mut scanned) + wanted.len())?;
                if text[position..].starts_with(wanted) {
                    return Ok(Some(position));
                }
            }
        }
        self.spend_on_units(scanned).map(|()| None)
    }

    pub(super) fn string_index_of(&mut self, text: &[u16], wanted: &[u16], from: usize) -> JsResult<Option<usize>> {
        let Some(last) = text.len().checked_sub(wanted.len()) else { return Ok(None) };
        self.first_occurrence(text, wanted, from..=last)
    }

    pub(super) fn string_last_index_of(
        &mut self,
        text: &[u16],
        wanted: &[u16],
        from: usize,
    ) -> JsResult<Option<usize>> {
        let Some(last) = text.len().checked_sub(wanted.len()) else { return Ok(None) };
        self.first_occurrence(text, wanted, (0..=last.min(from)).rev())
    }
}

/// A string under construction whose final length the program controls.
#[derive(Default)]
pub(super) struct Builder(Vec<u16>);

impl Builder {
    pub fn push(&mut self, vm: &mut Vm, units: &[u16]) -> JsResult<()> {
        self.make_room(vm, units.len())?;
        self.0.extend_from_slice(units);
        Ok(())
    }

    pub fn push_str(&mut self, vm: &mut Vm, text: &str) -> JsResult<()> {
        self.make_room(vm, text.len())?;
        self.0.extend(text.encode_utf16());
        Ok(())
    }

    pub fn finish(self, vm: &mut Vm) -> Value {
        vm.string(self.0)
    }

    /// Ends with `text` from `start` on. A scanner that replaces what it has read by nothing then copies nothing.
    pub fn finish_with(mut self, vm: &mut Vm, text: &JsString, start: usize) -> JsResult {
        if self.0.is_empty() {
            return vm.substring(text, start..text.length());
        }
        self.push(vm, &text[start..]).map(|()| self.finish(vm))
    }

    fn make_room(&mut self, vm: &mut Vm, more: usize) -> JsResult<()> {
        let length = self.0.len() + more;
        if length > self.0.capacity() { vm.reserve_string(length) } else { vm.check_string_length(length) }
    }
}
