//! Vague strings, and the templates that say what is known of them.

use super::Origin;
use crate::heap::Cell;
use crate::symbolic::{Chance, Tag};
use crate::{JsResult, JsString, Value, Vm};

/// The holes of a template. Unicode keeps these two from ever being characters.
pub const ANY_NUMBER: char = '\u{FDD0}';
pub const ANY_TEXT: char = '\u{FDD1}';

/// A string that gains more than this at once would reach an engine's limit within half a million rounds, and is run
/// until it does.
const LARGEST_GAIN: usize = 1024;

/// It is never empty.
#[derive(Clone, Debug)]
pub(crate) struct AbstractString {
    pub text: JsString,
    pub origin: Origin,
    /// What it looks like for all values of the vague numbers in it. That is known only in the `epoch` in which it was
    /// made, since a later one may stand for a state that had another string here. An anonymous string's is part of the
    /// state.
    pub template: JsString,
    epoch: u64,
    /// Whether it holds a vague string of an earlier epoch. No string may hold two, so that none can double.
    carries_on: bool,
    /// In how many later epochs it has been added to, up to [`GROWING`]. That is part of a state, so that a string which
    /// grows for ever is not taken for the one that it began as.
    pub additions: u8,
    pub chance: Option<Chance>,
}

/// One addition is usual for a string that stays short, such as a label with an id in it.
pub(super) const GROWING: u8 = 2;

/// An operand of a concatenation.
struct Piece {
    text: JsString,
    template: JsString,
    origin: Option<Origin>,
    carries_on: bool,
    additions: u8,
    chance: Option<Chance>,
}

fn hole(mark: char) -> JsString {
    mark.to_string().into()
}

impl Vm {
    /// `None` for what has a conversion that can throw or run code. Nothing is noticed.
    fn piece(&self, value: Value) -> Option<Piece> {
        let exact = |text: JsString| Piece {
            template: text.clone(),
            text,
            origin: None,
            carries_on: false,
            additions: 0,
            chance: None,
        };
        Some(match value {
            Value::String(cell) => match self.heap.read(cell) {
                Cell::AbstractString(it) if it.origin.is_anonymous() => {
                    Piece { template: it.template.clone(), origin: Some(it.origin), ..exact(it.text.clone()) }
                }
                Cell::AbstractString(vague) if self.heap.drift.is_vague(vague.origin) => {
                    let is_old = vague.epoch != self.heap.drift.epoch;
                    let template = if is_old { hole(ANY_TEXT) } else { vague.template.clone() };
                    // One id is as long as another, so it is not what a string could double by.
                    let carries_on = is_old && !vague.origin.has(Tag::Id) || vague.carries_on;
                    Piece {
                        text: vague.text.clone(),
                        template,
                        origin: Some(vague.origin),
                        carries_on,
                        additions: GROWING.min(vague.additions + u8::from(is_old)),
                        chance: vague.chance,
                    }
                }
                _ => exact(self.text(cell).clone()),
            },
            Value::Symbolic(_) if let Some(form) = self.form(value) => match self.blurred(form, true) {
                (number, None) => exact(self.describe(number.into()).into()),
                (number, origin) => {
                    let text = self.describe(number.into()).into();
                    Piece { template: hole(ANY_NUMBER), origin, chance: self.chance_of(form), ..exact(text) }
                }
            },
            Value::BigInt(_) if self.is_symbolic(value) => {
                let outer = self.heap.drift.hushed.replace(Some(None));
                let (text, origin) = (self.describe(value), self.heap.drift.hushed.replace(outer).flatten());
                origin.map_or(exact(text.as_str().into()), |_| Piece {
                    template: hole(ANY_NUMBER),
                    origin,
                    ..exact(text.into())
                })
            }
            Value::Abstract(origin, number) if origin.is_anonymous() => {
                Piece { template: hole(ANY_NUMBER), origin: Some(origin), ..exact(self.describe(number.into()).into()) }
            }
            _ if let Some((number, origin @ Some(_))) = self.peek_number(value) => {
                Piece { template: hole(ANY_NUMBER), origin, ..exact(self.describe(number.into()).into()) }
            }
            Value::Object(_) | Value::Symbol(_) => return None,
            _ => exact(self.describe(value).into()),
        })
    }

    fn string_of(&mut self, Piece { text, template, origin, carries_on, additions, chance }: Piece) -> Value {
        let Some(origin) = origin else { return self.string(text) };
        let is_id = origin.has(Tag::Drawn) && chance.is_some_and(Chance::is_id) && !origin.has(Tag::Few);
        let origin = if is_id { origin.with(Tag::Id) } else { origin };
        let vague =
            AbstractString { text, origin, template, epoch: self.heap.drift.epoch, carries_on, additions, chance };
        Value::String(self.heap.allocate(Cell::AbstractString(Box::new(vague))))
    }

    /// A text that is made of draws, and is not empty.
    pub(crate) fn random_string(&mut self, text: JsString, origin: Origin, chance: Chance) -> Value {
        let (template, origin, chance) = (hole(ANY_TEXT), Some(origin), Some(chance));
        self.string_of(Piece { text, template, origin, carries_on: false, additions: 0, chance })
    }

    /// `None` unless it is a concatenation that cannot grow fast.
    pub(crate) fn drifting_concatenation(&mut self, left: Value, right: Value) -> Option<JsResult> {
        let is_string = |value| matches!(value, Value::String(_));
        let (left, right) =
            (is_string(left) || is_string(right)).then(|| self.piece(left).zip(self.piece(right)))??;
        let length = left.text.length() + right.text.length();
        let gain = match (left.carries_on, right.carries_on) {
            (true, true) => return None,
            (true, false) => right.text.length(),
            (false, true) => left.text.length(),
            (false, false) => left.text.length().min(right.text.length()),
        };
        if gain > LARGEST_GAIN || length == 0 || length > JsString::MAX_LENGTH {
            return None;
        }
        let at = self.code_site();
        let origin =
            self.heap.drift.either(left.origin, right.origin).or_else(|| self.heap.drift.made_of_size(at, length));
        let (text, template) = (left.text.concat(&right.text), left.template.concat(&right.template));
        let chance = Chance::joined(left.chance, (left.text.length(), left.origin.is_some()), right.chance);
        let (carries_on, additions) = (left.carries_on || right.carries_on, left.additions.max(right.additions));
        Some(Ok(self.string_of(Piece { text, template, origin, carries_on, additions, chance })))
    }

    /// ToString, for a caller that only stores the result. A vague value stays vague.
    pub fn to_stored_string(&mut self, value: Value) -> JsResult {
        if matches!(value, Value::String(_)) {
            return Ok(value);
        }
        let may_be_vague = matches!(value, Value::Abstract(..) | Value::Symbolic(_) | Value::BigInt(_));
        match may_be_vague.then(|| self.piece(value)).flatten() {
            Some(piece) => Ok(self.string_of(piece)),
            None => self.to_string(value).map(|text| self.string(text)),
        }
    }

    /// A string of which nothing is known, since a built-in has made it from a vague value of this origin.
    pub fn vague_string(&mut self, text: JsString, origin: Origin) -> Value {
        self.opaque_string(text, origin, GROWING)
    }

    /// The same for a part of an id, which cannot grow.
    pub(crate) fn vague_part(&mut self, text: JsString, origin: Origin) -> Value {
        self.opaque_string(text, origin, 0)
    }

    fn opaque_string(&mut self, text: JsString, origin: Origin, additions: u8) -> Value {
        if text.is_empty() {
            self.heap.drift.notice(origin);
        }
        self.string_of(Piece {
            text,
            template: hole(ANY_TEXT),
            origin: Some(origin),
            carries_on: true,
            additions,
            chance: None,
        })
    }

    /// For a built-in that spells a number, and takes any number.
    pub(crate) fn spelt(&mut self, work: impl FnOnce(&mut Vm) -> JsResult) -> JsResult {
        let (result, origin) = self.hushed(work);
        let (text, template) = (self.to_string(result?)?, hole(ANY_NUMBER));
        Ok(self.string_of(Piece { text, template, origin, carries_on: false, additions: 0, chance: None }))
    }

    /// The origin of a vague number, or of a vague string that holds none from an earlier round and so cannot grow.
    pub(crate) fn bounded_origin(&self, value: Value) -> Option<Origin> {
        if let Some(form) = self.form(value) {
            return self.blur(form, crate::symbolic::BUILT_IN);
        }
        let may_be_vague = matches!(value, Value::Abstract(..)) || self.vague_text(value).is_some();
        may_be_vague.then(|| self.piece(value)).flatten().filter(|piece| !piece.carries_on)?.origin
    }

    /// A string that was made from such values, and is not empty. Anything else is left as it is.
    pub fn bounded_string(&mut self, made: Value, origin: Option<Origin>) -> Value {
        let (Value::String(text), Some(_)) = (made, origin) else { return made };
        let text = self.text(text).clone();
        self.string_of(Piece { text, template: hole(ANY_TEXT), origin, carries_on: false, additions: 0, chance: None })
    }

    /// The [additions](AbstractString::additions) that a string has which is made of `source` now.
    pub(crate) fn additions_after(&self, source: Value) -> u8 {
        self.vague_text(source).and_then(|_| self.piece(source)).map_or(0, |piece| piece.additions)
    }

    /// For what a built-in has made of a vague string. To respell one in each round must not hide that it grows.
    pub(crate) fn with_additions(&mut self, made: Value, additions: u8) -> Value {
        let Some(vague) = self.vague_text(made).filter(|it| it.additions < additions) else { return made };
        let vague = AbstractString { additions, ..vague.clone() };
        Value::String(self.heap.allocate(Cell::AbstractString(Box::new(vague))))
    }

    /// A vague string's text and its template, if all of its holes are numbers. Nothing is noticed.
    pub fn text_with_numbers(&self, value: Value) -> Option<(String, String, Origin)> {
        let Piece { text, template, origin, .. } = self.bounded_origin(value).and_then(|_| self.piece(value))?;
        let template = Some(template.to_string()).filter(|template| !template.contains(ANY_TEXT))?;
        Some((text.to_string(), template, origin?))
    }

    /// [`Vm::format`], and if the line holds something vague, what it looks like for all values of that. Of an unknown
    /// there is only an estimate, so the line itself then has the holes.
    pub fn format_with_template(&mut self, arguments: &[Value]) -> JsResult<(String, Option<String>)> {
        let outer = self.heap.drift.unknowns.is_printing.replace(true);
        let formatted = self.formatted(arguments);
        self.heap.drift.unknowns.is_printing.set(outer);
        formatted.map(|(line, vague)| match vague {
            Some((template, origin)) if origin.has(Tag::Unknown) => (template.clone(), Some(template)),
            vague => (line, vague.map(|(template, _)| template)),
        })
    }

    fn formatted(&mut self, arguments: &[Value]) -> JsResult<(String, Option<(String, Origin)>)> {
        // Whether a format string has a `%s` decides whether an object's own conversion runs.
        if let [Value::String(format), rest @ ..] = arguments
            && rest.iter().any(|argument| argument.is_object())
        {
            self.text(*format);
        }
        let (line, read) = self.hushed(|vm| vm.format(arguments));
        let line = line?;
        let Some(read) = read else { return Ok((line, None)) };
        // A specifier may cut a number short or make one of a string, and an unknown text may hold specifiers.
        let has_specifiers = |text: &JsString| text.iter().any(|&unit| unit == b'%'.into() || unit == ANY_TEXT as u16);
        let pieces: Vec<_> = arguments.iter().map(|&argument| self.piece(argument)).collect();
        if arguments.len() > 1 && pieces[0].as_ref().is_some_and(|first| has_specifiers(&first.template)) {
            return Ok((line, Some((ANY_TEXT.into(), read))));
        }
        let mut words = Vec::new();
        for (&argument, piece) in arguments.iter().zip(pieces) {
            let (word, read) = self.hushed(|vm| vm.format(&[argument]));
            words.push(match (piece, read) {
                (_, None) => word?,
                (Some(piece), _) => piece.template.to_string(),
                (None, _) => ANY_TEXT.into(),
            });
        }
        Ok((line, Some((words.join(" "), read))))
    }
}
