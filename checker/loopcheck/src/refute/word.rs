//! The words of a belief, each a way to ask for a callback.

use std::fmt::{self, Display, Formatter};

use loopcheck_host::Platform;

use crate::problem::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    NextTick,
    Then,
    Microtask,
    Mutation,
    Timeout(u32),
    Immediate,
    Io,
    Message,
    Frame,
    Idle,
    Response,
}

impl Word {
    /// A host's words, with a timeout of 0.
    pub fn all(platform: Platform) -> [Word; 8] {
        use Word::*;
        match platform {
            Platform::Browser => [Then, Microtask, Mutation, Timeout(0), Message, Frame, Idle, Response],
            Platform::Node => [NextTick, Then, Microtask, Timeout(0), Immediate, Io, Message, Response],
        }
    }

    /// Whether its callback runs before the turn that asked for it ends.
    pub fn is_within_turn(self) -> bool {
        matches!(self, Word::NextTick | Word::Then | Word::Microtask | Word::Mutation)
    }

    pub fn delay(self) -> u32 {
        if let Word::Timeout(delay) = self { delay } else { 0 }
    }

    fn parse(text: &str, platform: Platform) -> Result<Self, String> {
        if let Some(rest) = text.strip_prefix("timeout(") {
            let digits = rest.strip_suffix(')').map(str::trim).filter(|it| it.bytes().all(|it| it.is_ascii_digit()));
            let delay = digits.and_then(|digits| digits.parse::<i32>().ok());
            return delay.map(|delay| Word::Timeout(delay.cast_unsigned())).ok_or_else(|| {
                format!("`{text}` needs whole milliseconds from 0 to {}, as in `timeout(10)`", i32::MAX)
            });
        }
        let find = |platform| Word::all(platform).into_iter().find(|word| word.to_string() == text);
        let names = Word::all(platform).map(|word| word.to_string());
        let is_near = |name: &&String| strsim::damerau_levenshtein(&name.to_lowercase(), &text.to_lowercase()) <= 2;
        match (find(platform), platform) {
            (Some(word), _) => Ok(word),
            (None, Platform::Browser) if find(Platform::Node).is_some() => {
                Err(format!("`{text}` exists only under Node: add `--host node`"))
            }
            (None, Platform::Node) if find(Platform::Browser).is_some() => {
                Err(format!("`{text}` exists only in a browser: leave out `--host node`"))
            }
            (None, _) => Err(match names.iter().find(is_near) {
                Some(near) => format!("there is no word `{text}`; try `{near}`"),
                None => format!("there is no word `{text}`; this host has `{}` and `timeout(MS)`", names.join("`, `")),
            }),
        }
    }
}

impl Display for Word {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Word::NextTick => "nextTick",
            Word::Then => "then",
            Word::Microtask => "microtask",
            Word::Mutation => "mutation",
            Word::Timeout(0) => "timeout",
            Word::Timeout(delay) => return write!(f, "timeout({delay})"),
            Word::Immediate => "immediate",
            Word::Io => "io",
            Word::Message => "message",
            Word::Frame => "frame",
            Word::Idle => "idle",
            Word::Response => "response",
        })
    }
}

/// Whenever one script or callback asks for both, in either order, `first` runs first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Belief {
    pub first: Word,
    pub second: Word,
}

impl Belief {
    pub fn parse(text: &str, platform: Platform) -> Result<Self, Problem> {
        let parts: Vec<_> = text.split_whitespace().collect();
        let [first @ [_, ..], second @ [_, ..]] = parts.split(|&part| part == "before").collect::<Vec<_>>()[..] else {
            return Err(Problem::new("a belief is two words around `before`, as in 'then before timeout'"));
        };
        let word = |parts: &[&str]| Word::parse(&parts.join(" "), platform).map_err(Problem::new);
        Ok(Belief { first: word(first)?, second: word(second)? })
    }

    /// What the two callbacks print.
    pub fn labels(self) -> [String; 2] {
        let marks = if self.first == self.second { [" A", " B"] } else { ["", ""] };
        [format!("{}{}", self.first, marks[0]), format!("{}{}", self.second, marks[1])]
    }

    pub fn claim(self) -> String {
        let [first, second] = self.labels();
        format!(r#"always "{first}" before "{second}""#)
    }
}

impl Display for Belief {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} before {}", self.first, self.second)
    }
}
