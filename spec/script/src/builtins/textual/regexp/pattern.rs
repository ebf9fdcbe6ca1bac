//! A compiled regular expression. The `regress` crate does the matching.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use regress::{Match, Regex};
use rustc_hash::FxHashMap;

use super::shared_names::spell_by_number;
use crate::JsString;
use crate::builtins::textual::units::{ascii_at, code_points, width_at};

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
pub(crate) struct Pattern {
    pub(super) source: JsString,
    /// In canonical order.
    pub(super) flags: String,
    matcher: Regex,
    anchored: OnceLock<Option<Regex>>,
}

/// The matchers follow from the source and the flags.
impl Hash for Pattern {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.source, &self.flags).hash(state);
    }
}

/// Whether these flags make a pattern read code points, not code units.
pub(super) fn is_full_unicode(flags: &str) -> bool {
    flags.contains(['u', 'v'])
}

fn compile(source: &[u16], flags: &str) -> Result<Regex, regress::Error> {
    let options = regress::Flags { unicode: is_full_unicode(flags), ..flags.into() };
    let characters = if options.unicode { code_points(source).collect() } else { legacy_characters(source) };
    let as_written = Regex::from_unicode(characters.iter().copied(), options)?;
    spell_by_number(&characters, options)
        .map_or(Ok(as_written), |spelled| Regex::from_unicode(spelled.iter().copied(), options))
}

/// The characters of a pattern that reads code units. Two places need help from here: a group's name is made of code
/// points all the same, and `\u{2}` is a repeated `u`, where `regress` would see an escape.
fn legacy_characters(source: &[u16]) -> Vec<u32> {
    let (mut characters, mut index, mut in_class) = (Vec::new(), 0, false);
    while index < source.len() {
        let length = match [0, 1, 2].map(|ahead| ascii_at(source, index + ahead).unwrap_or_default()) {
            [b'\\', b'u', b'{'] => {
                index += 1;
                1
            }
            [b'(', b'?', b'<'] | [b'\\', b'k', b'<']
                if !in_class && let Some(name) = group_name(&source[index + 3..]) =>
            {
                characters.extend(code_points(&source[index..][..3 + name.len()]));
                index += 3 + name.len();
                0
            }
            [b'\\', ..] => 2,
            [bracket @ (b'[' | b']'), ..] => {
                in_class = bracket == b'[';
                1
            }
            _ => 1,
        };
        characters.extend(source[index..].iter().take(length).map(|&unit| u32::from(unit)));
        index += length;
    }
    characters
}

/// What stands before the next `>`, if that could be a name.
fn group_name(rest: &[u16]) -> Option<&[u16]> {
    let is_in_name = |unit: &&u16| {
        u8::try_from(**unit)
            .map_or(true, |byte| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_$\\{}".contains(&byte))
    };
    let length = rest.iter().take_while(is_in_name).count();
    (ascii_at(rest, length) == Some(b'>')).then(|| &rest[..length])
}

/// Why there is no pattern for a source and flags.
pub(super) enum Rejection {
    /// The message of a SyntaxError.
    Invalid(String),
    /// Engines may accept it, but it is beyond the limits of `regress`.
    TooComplex,
}

impl Pattern {
    fn new(source: JsString, given: &JsString) -> Result<Self, Rejection> {
        let given = given.to_string();
        let flags: String = FLAGS.iter().map(|&(flag, _)| flag).filter(|&flag| given.contains(flag)).collect();
        if flags.len() != given.len() || flags.contains("uv") {
            return Err(Rejection::Invalid(format!("Invalid flags supplied to RegExp constructor '{given}'")));
        }
        let matcher = compile(&source, &flags).map_err(|error| {
            let count = |mark: u8| source.iter().filter(|&&unit| unit == mark.into()).count();
            let reason = match error.text.as_str() {
                "Unbalanced parenthesis" if count(b')') > count(b'(') => "Unmatched ')'",
                "Unbalanced parenthesis" => "Unterminated group",
                "Unbalanced bracket" => "Unterminated character class",
                "Invalid atom character" | "Quantifier not allowed here" => "Nothing to repeat",
                "Incomplete escape" => "\\ at end of pattern",
                other if other.starts_with("Range values reversed") => "Range out of order in character class",
                other if other.ends_with("limit exceeded") || other.ends_with("too deeply nested") => {
                    return Rejection::TooComplex;
                }
                other => other,
            };
            Rejection::Invalid(format!("Invalid regular expression: /{source}/{flags}: {reason}"))
        })?;
        Ok(Pattern { source, flags, matcher, anchored: OnceLock::new() })
    }

    pub(super) fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    /// The first match from `start` on, or for a sticky pattern the match at `start`.
    pub(super) fn find(&self, text: &[u16], mut start: usize) -> Option<Match> {
        let unicode = is_full_unicode(&self.flags);
        if unicode && start > 0 && width_at(text, start - 1) == 2 {
            start -= 1;
        }
        let search = |matcher: &Regex| match unicode {
            true => matcher.find_from_utf16(text, start).next(),
            false => matcher.find_from_ucs2(text, start).next(),
        };
        if !self.has('y') {
            return search(&self.matcher);
        }
        match self.anchored.get_or_init(|| self.compile_anchored()) {
            Some(anchored) => {
                let mut found = search(anchored)?;
                found.captures.pop()?.is_none().then_some(found)
            }
            None => search(&self.matcher).filter(|found| found.start() == start),
        }
    }

    /// `regress` can only search, which would make a tokenizer quadratic. `source|()` always matches where the search
    /// starts, and its last group says whether `source` failed. But one more group could turn an octal escape into a
    /// back-reference, so a source that might have one does without.
    fn compile_anchored(&self) -> Option<Regex> {
        let is_numbered_escape = |index| {
            matches!(
                (ascii_at(&self.source, index), ascii_at(&self.source, index + 1)),
                (Some(b'\\'), Some(b'1'..=b'9'))
            )
        };
        if (0..self.source.length()).any(is_numbered_escape) {
            return None;
        }
        compile(&self.source.concat(&"|()".into()), &self.flags).ok()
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
