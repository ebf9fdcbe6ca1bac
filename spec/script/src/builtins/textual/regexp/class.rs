//! Which characters a class holds. `regress` knows Unicode's properties and case folding, so it is asked.

use std::sync::atomic::{AtomicU8, Ordering};

use regress::{Flags, Regex};

use super::pattern::{Rejection, is_full_unicode};

/// The longest emoji sequence has 15 code units.
const LONGEST_NAMED_STRING: usize = 20;

#[derive(Debug)]
pub(super) struct Class {
    whole: Regex,
    is_unicode: bool,
    /// No string in it has more code units.
    pub longest: usize,
    /// The answers for Latin-1: 0 until one is known, and then 1 more than it.
    answers: Box<[AtomicU8; 256]>,
}

impl Class {
    pub fn new(source: &str, flags: &str) -> Result<Self, Rejection> {
        let is_unicode = is_full_unicode(flags);
        let anchored = format!("^(?:{source})$");
        let characters: Vec<u32> = if is_unicode {
            anchored.chars().map(u32::from).collect()
        } else {
            // Here `\u{2}` is a `u` and then `{2}`, where `regress` would see an escape.
            let pieces: Vec<_> = anchored.split(r"\\").map(|piece| piece.replace(r"\u{", r"\x75{")).collect();
            pieces.join(r"\\").encode_utf16().map(u32::from).collect()
        };
        let whole = Regex::from_unicode(characters.into_iter(), Flags { unicode: is_unicode, ..flags.into() });
        let whole = whole.map_err(|error| match error.text {
            why if why.ends_with("too deeply nested") => Rejection::TooComplex,
            why => Rejection::Invalid(why),
        })?;
        let answers = Box::new([const { AtomicU8::new(0) }; 256]);
        Ok(Class { whole, is_unicode, longest: source.len().max(LONGEST_NAMED_STRING), answers })
    }

    /// Takes one character, or one of the strings of a class with the `v` flag.
    #[inline]
    pub fn holds(&self, units: &[u16]) -> bool {
        let &[unit @ ..256] = units else { return self.ask(units) };
        let answer = &self.answers[usize::from(unit)];
        if answer.load(Ordering::Relaxed) == 0 {
            answer.store(1 + u8::from(self.ask(units)), Ordering::Relaxed);
        }
        answer.load(Ordering::Relaxed) == 2
    }

    fn ask(&self, units: &[u16]) -> bool {
        match self.is_unicode {
            true => self.whole.find_from_utf16(units, 0).next().is_some(),
            false => self.whole.find_from_ucs2(units, 0).next().is_some(),
        }
    }
}
