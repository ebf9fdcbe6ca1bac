//! A compiled regular expression.

use std::fmt::Write;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use oxc_allocator::Allocator;
use oxc_regular_expression::{LiteralParser, Options};
use rustc_hash::FxHashMap;

use super::backtrack::{self, Cost, Groups};
use super::program::{self, Program};
use crate::JsString;

/// Parsing recurses into groups and classes, and cannot be interrupted.
const MOST_BRACKETS: usize = 10_000;
const MOST_UNITS: usize = 1 << 20;

/// Each flag and its accessor, in the order in which `flags` spells them.
pub(super) const FLAGS: [(char, &str); 8] = [
    ('d', "hasIndices"),
    ('g', "global"),
    ('i', "ignoreCase"),
    ('m', "multiline"),
    ('s', "dotAll"),
    ('u', "unicode"),
    ('v', "unicodeSets"),
    ('y', "sticky"),
];

#[derive(Debug)]
pub struct Pattern {
    pub(super) source: JsString,
    /// In canonical order.
    pub(super) flags: String,
    pub(super) program: Program,
}

/// The program follows from the source and the flags.
impl Hash for Pattern {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.source, &self.flags).hash(state);
    }
}

/// Whether these flags make a pattern read code points, not code units.
pub(super) fn is_full_unicode(flags: &str) -> bool {
    flags.contains(['u', 'v'])
}

/// The source for a parser of UTF-8, with each lone surrogate as an escape.
fn well_formed(source: &[u16], is_unicode: bool) -> String {
    let (mut text, mut is_escaped) = (String::new(), false);
    for decoded in char::decode_utf16(source.iter().copied()) {
        let backslash = if is_escaped { "" } else { "\\" };
        is_escaped = !is_escaped && decoded == Ok('\\');
        _ = match decoded.map_err(|lone| lone.unpaired_surrogate()) {
            Ok(character) => text.write_char(character),
            Err(unit) if is_unicode => write!(text, "{backslash}u{{{unit:X}}}"),
            Err(unit) => write!(text, "{backslash}u{unit:X}"),
        };
    }
    text
}

/// V8's words for the parser's most common complaints.
fn reason<'a>(complaint: &'a str, source: &str) -> &'a str {
    let complaint = complaint.trim_start_matches("Invalid regular expression: ");
    match complaint {
        "Unterminated nested class" => "Unterminated character class",
        "Unterminated capturing group" | "Unterminated ignore group" | "Unterminated lookaround assertion" => {
            "Unterminated group"
        }
        _ if source.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1 => "\\ at end of pattern",
        "Could not parse the entire pattern" if source.matches(')').count() > source.matches('(').count() => {
            "Unmatched ')'"
        }
        "Could not parse the entire pattern" | "Invalid braced quantifier" => "Nothing to repeat",
        "Numbers out of order in braced quantifier" => "numbers out of order in {} quantifier",
        "Invalid extended atom escape" => "Invalid escape",
        _ if complaint.starts_with("Lone quantifier") => "Nothing to repeat",
        _ if complaint.ends_with("range out of order") => "Range out of order in character class",
        _ => complaint,
    }
}

/// Why there is no pattern for a source and flags.
pub enum Rejection {
    /// The message of a SyntaxError.
    Invalid(String),
    /// Engines may accept it, but it is beyond the limits here.
    TooComplex,
}

impl Pattern {
    pub fn new(source: JsString, given: &JsString) -> Result<Self, Rejection> {
        let given = given.to_string();
        let flags: String = FLAGS.iter().map(|&(flag, _)| flag).filter(|&flag| given.contains(flag)).collect();
        if flags.len() != given.len() || flags.contains("uv") {
            return Err(Rejection::Invalid(format!("Invalid flags supplied to RegExp constructor '{given}'")));
        }
        let text = (source.length() <= MOST_UNITS).then(|| well_formed(&source, is_full_unicode(&flags)));
        let text =
            text.filter(|text| text.matches(['(', '[']).count() <= MOST_BRACKETS).ok_or(Rejection::TooComplex)?;
        let allocator = Allocator::default();
        let invalid = |why: &str| Rejection::Invalid(format!("Invalid regular expression: /{source}/{flags}: {why}"));
        let parsed = LiteralParser::new(&allocator, &text, Some(&flags), Options::default()).parse();
        let parsed = parsed.map_err(|error| invalid(reason(&error.message, &text)))?;
        let program = program::compile(&parsed, &text, &flags).map_err(|rejection| match rejection {
            Rejection::Invalid(why) => invalid(&why),
            other => other,
        })?;
        Ok(Pattern { source, flags, program })
    }

    pub(super) fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    /// The first match from `start` on, or for a sticky pattern the match at `start`. An error of `pay` stops it.
    pub(super) fn find<E>(
        &self,
        text: &[u16],
        start: usize,
        pay: impl FnMut(Cost) -> Result<(), E>,
    ) -> Result<Option<Groups>, E> {
        backtrack::find(&self.program, text, start, self.has('y'), pay)
    }

    /// Whether it matches anywhere in the text, if that is known within so many steps and bytes.
    pub fn test_within(&self, text: &str, mut limit: u64) -> Option<bool> {
        let pay = |Cost { steps, bytes }| limit.checked_sub(steps + bytes as u64).map(|left| limit = left).ok_or(());
        self.find(&JsString::from(text), 0, pay).ok().map(|found| found.is_some())
    }

    /// EscapeRegExpPattern.
    pub(super) fn escaped_source(&self) -> JsString {
        if self.source.is_empty() {
            return "(?:)".into();
        }
        let (mut escaped, mut in_class, mut after_backslash) = (Vec::new(), false, false);
        for &unit in self.source.iter() {
            let character = char::from_u32(unit.into()).unwrap_or_default();
            let spelling = match character {
                '\n' => "n",
                '\r' => "r",
                '\u{2028}' => "u2028",
                '\u{2029}' => "u2029",
                '/' if !in_class => "/",
                _ => "",
            };
            if spelling.is_empty() {
                escaped.push(unit);
            } else {
                escaped.extend(if after_backslash { "" } else { "\\" }.encode_utf16().chain(spelling.encode_utf16()));
            }
            if !after_backslash && matches!(character, '[' | ']') {
                in_class = character == '[';
            }
            after_backslash = !after_backslash && character == '\\';
        }
        escaped.into()
    }

    /// The pattern as a program would write it.
    pub(crate) fn literal(&self) -> String {
        format!("/{}/{}", self.escaped_source(), self.flags)
    }
}

/// Patterns by source and flags, so that a literal is compiled once and not in every run that evaluates it. No
/// program can observe this, so it is no part of a state.
#[derive(Default)]
pub(crate) struct PatternCache(FxHashMap<(JsString, JsString), Arc<Pattern>>);

impl PatternCache {
    const CAPACITY: usize = 512;

    pub(super) fn compile(&mut self, source: JsString, flags: JsString) -> Result<Arc<Pattern>, Rejection> {
        let key = (source, flags);
        if let Some(pattern) = self.0.get(&key) {
            return Ok(Arc::clone(pattern));
        }
        let pattern = Arc::new(Pattern::new(key.0.clone(), &key.1)?);
        if self.0.len() == Self::CAPACITY {
            self.0.clear();
        }
        self.0.insert(key, Arc::clone(&pattern));
        Ok(pattern)
    }
}
