//! Symbolic numbers that become text, and the ids among them.
//!
//! ASSUMPTION: a text with [`ID_BITS`] random bits is an id. Ids are distinct and their spelling does not matter, so one
//! spelling stands for all. Only their order is tried both ways.

use std::cmp::Ordering;

use super::numbers::BUILT_IN;
use super::uses::ID_BITS;
use super::{Atom, Form, Tag, Use};
use crate::drift::AbstractString;
use crate::heap::Cell;
use crate::object::Kind;
use crate::{Call, JsResult, JsString, Key, NativeFn, Origin, Ref, Value, Vm};

pub(crate) const ASSUMPTION: &str =
    "Random ids are distinct, and their spelling does not matter. That was tested on a few runs.";
/// A list of fewer texts is no alphabet.
const LEAST_LETTERS: f64 = 10.0;
/// An entry of an alphabet may be a byte in hexadecimal.
const LONGEST_LETTER: usize = 2;
/// A shorter part of an id is none.
const SHORTEST_ID: usize = 3;
/// The same for one whose length the program has chosen, and is not by chance so short.
const SHORTEST_CUT: usize = 4;

/// The random part of a text.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Chance {
    pub bits: f64,
    /// Where it starts, and the draw that comes first in it.
    pub start: Option<(usize, u64)>,
}

impl Chance {
    fn of(form: &Form, bits: f64) -> Self {
        Chance { bits, start: form.terms.first().map(|(atom, _)| (0, atom.variable)) }
    }

    pub fn is_id(self) -> bool {
        self.bits >= ID_BITS
    }

    /// That of two texts in a row. The first is so long, and may be vague in another way.
    pub fn joined(first: Option<Self>, (length, is_vague): (usize, bool), second: Option<Self>) -> Option<Self> {
        let later = second.and_then(|it| it.start).filter(|_| !is_vague).map(|(at, draw)| (length + at, draw));
        let bits = first.iter().chain(&second).map(|it| it.bits).sum();
        first.or(second).map(|_| Chance { bits, start: first.map_or(later, |first| first.start) })
    }
}

impl Vm {
    pub(crate) fn vague_text(&self, value: Value) -> Option<&AbstractString> {
        let Value::String(cell) = value else { return None };
        if let Cell::AbstractString(vague) = self.heap.read(cell) { Some(vague) } else { None }
    }

    /// How random the text of a number is, if that is vague.
    pub(crate) fn chance_of(&self, form: &Form) -> Option<Chance> {
        form.is_of_draws().then(|| Chance::of(form, self.ask(|oracle, _| oracle.count(form)).log2().min(53.0)))
    }

    /// The text of a string that is only compared with another, whole. If it holds an id, nothing else in it matters.
    pub fn text_as_key(&self, string: Ref) -> &JsString {
        match self.vague_text(Value::String(string)) {
            Some(vague) if vague.chance.is_some_and(Chance::is_id) && vague.origin.has(Tag::Unknown) => {
                self.heap.drift.notice(vague.origin.with(Tag::Id));
                &vague.text
            }
            _ => self.text(string),
        }
    }

    /// The order of two ids, which goes both ways.
    pub(crate) fn order_of_ids(&self, left: Value, right: Value) -> Option<Ordering> {
        let start = |value| self.vague_text(value)?.chance.filter(|chance| chance.is_id())?.start;
        let ((own_start, own), (other_start, other)) = start(left).zip(start(right))?;
        let (Value::String(left), Value::String(right)) = (left, right) else { return None };
        let (left, right, fixed) = (self.text(left), self.text(right), own_start.min(other_start));
        let draw = |variable| Form::from(Atom { variable, is_draw: true, floor: None });
        let is_open = own != other && left != right && left.get(..fixed) == right.get(..fixed);
        is_open.then(|| self.sign_of(&draw(own).plus(-1.0, &draw(other))))
    }

    /// The origin, the estimate and the form of a number that comes from draws, unless it is to be tried in full.
    pub(super) fn drawn(&self, value: Value) -> Option<(Origin, f64, Option<&Form>)> {
        match value {
            Value::Abstract(origin, number) => origin.has(Tag::Drawn).then_some((origin.untagged(), number, None)),
            _ => {
                let form = self.form(value).filter(|form| form.is_of_draws())?;
                self.blur(form, BUILT_IN).map(|origin| (origin.untagged(), self.estimate(form), Some(form)))
            }
        }
    }

    fn letters(&mut self, text: JsString, origin: Origin, chance: Chance) -> Value {
        self.heap.drift.unknowns.count_letters(origin, chance.bits);
        self.random_string(text, origin.with(Tag::Drawn).with(Tag::Letters), chance)
    }

    /// `alphabet[index]`, where the index is random. `None` unless that may be one letter of an id.
    #[cold]
    pub(crate) fn random_letter(&mut self, alphabet: Value, index: Value) -> Option<Value> {
        let (origin, estimate, form) = self.drawn(index)?;
        let is_letter = |&it: &Value| matches!(it, Value::String(text) if self.vague_text(it).is_none() && (1..=LONGEST_LETTER).contains(&self.text(text).length()));
        let length = match (alphabet, self.kind_of(alphabet)) {
            (Value::String(text), _) => self.text(text).length(),
            (_, Some(Kind::Array(array))) if array.elements.iter().all(is_letter) => array.elements.len(),
            _ => return None,
        } as f64;
        let (count, (least, most)) = match form {
            Some(form) => self.ask(|it, _| it.is_whole(form).then(|| (it.count(form), it.bounds(form))))?,
            None => (length, (estimate, estimate)),
        };
        if count < LEAST_LETTERS || least < 0.0 || most >= length || estimate.fract() != 0.0 {
            return None;
        }
        let chance = form.map_or(Chance { bits: count.log2(), start: None }, |form| Chance::of(form, count.log2()));
        let letter = self.get(alphabet, Key::Index(estimate as u32)).and_then(|it| self.to_string(it)).ok()?;
        Some(self.letters(letter, origin, chance))
    }

    /// A random number as `spell` writes it, with so many bits to a letter. `None` if it is not random, or steers.
    pub(crate) fn random_spelling(
        &mut self,
        number: Value,
        bits: f64,
        spell: impl FnOnce(f64) -> JsString,
    ) -> Option<Value> {
        let (origin, estimate, form) = self.drawn(number)?;
        let text = spell(estimate);
        let chance = form.and_then(|form| self.chance_of(form));
        let chance = chance.unwrap_or(Chance { bits: bits * text.length() as f64, start: None });
        Some(self.letters(text, origin, chance))
    }

    /// The same for so many `places` of a draw that is not negative, if they are enough for an id. Lit makes one so. In the
    /// user's own code it is as likely to be a price.
    pub(crate) fn random_digits(
        &mut self,
        number: Value,
        places: f64,
        spell: impl FnOnce(f64) -> JsString,
    ) -> Option<Value> {
        self.is_in_package().then_some(())?;
        let (origin, estimate, Some(form)) = self.drawn(number)? else { return None };
        let (least, most) = self.ask(|oracle, _| oracle.bounds(form));
        let chance = self.chance_of(form).filter(|_| least >= 0.0 && most < 1e21)?;
        let chance = Chance { bits: chance.bits.min(((most - least) * 10f64.powf(places)).log2()), ..chance };
        chance.is_id().then(|| self.random_string(spell(estimate), origin.with(Tag::Drawn), chance))
    }

    /// For a method of strings that cuts or respells its receiver by position alone. An id stays one, and stays unread.
    pub(super) fn keeping_ids(&mut self, call: &Call, method: NativeFn) -> JsResult {
        let is_plain = call.arguments.iter().all(|it| matches!(it, Value::Number(_) | Value::Undefined));
        let id = self.vague_text(call.this).filter(|it| is_plain && it.origin.has(Tag::Id));
        let Some((origin, chance, whole)) = id.and_then(|it| Some((it.origin, it.chance?, it.text.clone()))) else {
            return method(self, call);
        };
        let (part, _) = self.hushed(|vm| method(vm, call));
        let part = self.to_string(part?)?;
        let (from, _) = chance.start.unwrap_or_default();
        let cut = whole.windows(part.length().max(1)).position(|it| it == &part[..]).unwrap_or(0);
        if cut + part.length() <= from || part.length() == 0 {
            return Ok(self.string(part));
        } else if part.length() < if call.arguments.len() > 1 { SHORTEST_CUT } else { SHORTEST_ID } {
            return Ok(self.vague_part(part, origin.untagged().with(Tag::Drawn)));
        }
        let start = chance.start.map(|(from, draw)| (from.saturating_sub(cut), draw));
        let part = self.random_string(part, origin, Chance { start, ..chance });
        Ok(self.with_additions(part, self.additions_after(call.this)))
    }

    /// Any other built-in that has read an id may have copied it into its result, which is then no more known than the id.
    #[cold]
    pub(crate) fn after_reading_an_id(&mut self, result: Value) -> Value {
        let Some((id, origin, chance)) = self.heap.drift.unknowns.last_id.get_mut().take() else { return result };
        let Value::String(cell) = result else { return result };
        let Cell::String(text) = self.heap.read(cell) else { return result };
        let find = |whole: &[u16], part: &[u16]| whole.windows(part.len().max(1)).position(|it| it == part);
        let shift = find(text, &id).or_else(|| find(&id, text).filter(|_| text.length() >= SHORTEST_ID).map(|_| 0));
        let start = chance.start.zip(shift).map(|((from, draw), shift)| (from + shift, draw));
        let text = text.clone();
        shift.map_or(result, |_| self.random_string(text, origin, Chance { start, ..chance }))
    }

    /// The id that the running built-in makes. Where more than that matters, only this spelling is tried.
    pub(super) fn id_of(&mut self, text: JsString, chance: Chance) -> Value {
        let origin = Origin::of_unknown(self.code_site(), BUILT_IN).with(Tag::Drawn);
        if !self.heap.drift.unknowns.has(origin, Use::Steers) {
            return self.random_string(text, origin, chance);
        }
        self.ask(|oracle, at| oracle.give_up(at));
        self.string(text)
    }

    /// An id of 128 random bits, as `spell` writes four draws.
    pub fn random_id(&mut self, spell: impl FnOnce([f64; 4]) -> String) -> Value {
        let draws = [(); 4].map(|()| self.random());
        if let Some(chance) = self.form(draws[0]).map(|first| Chance::of(first, 128.0)) {
            let text = spell(draws.map(|draw| self.form(draw).map_or(0.0, |form| self.estimate(form))));
            return self.id_of(text.into(), chance);
        }
        let (text, origin) = self.hushed(|vm| spell(draws.map(|draw| vm.as_number(draw).unwrap_or_default())));
        let text = self.string(text);
        self.bounded_string(text, origin)
    }
}
