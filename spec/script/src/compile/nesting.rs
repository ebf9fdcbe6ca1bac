//! How deep a source nests, judged before it is parsed.
//!
//! The parser, and every pass after it, recurses as deep as the syntax tree, and oxc sets no limit. So this reads the
//! tokens without recursion and adds up a bound on the tree's height: one for each open bracket, and one for each
//! operator, call and keyword of the statement so far. It tells a regular expression from a division by the token
//! before, which is wrong only in contrived code.

use super::parse::Fault;

/// [`STACK_BYTES`](crate::STACK_BYTES) has room for this many levels of the dearest kind.
const MAX_NESTING: usize = 25_000;

/// What a pair of brackets holds.
#[derive(Default)]
struct Level {
    bracket: Bracket,
    /// The sum of the levels around it.
    floor: usize,
    /// What a comma does not close: the heads of statements, and TypeScript's `<`.
    heads: usize,
    operators: usize,
    /// The height of the tallest closed bracket since the last comma, and of all that came before that comma.
    inner: usize,
    height: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Bracket {
    #[default]
    Plain,
    /// As in `if (…)`, which a statement follows.
    Head,
    /// `${`.
    Substitution,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Last {
    Operand,
    Operator,
    Dot,
    Head,
    Semicolon,
}

impl Level {
    fn reach(&self) -> usize {
        self.heads + self.operators + self.inner
    }

    fn end_item(&mut self) {
        (self.height, self.operators, self.inner) = (self.height.max(self.reach()), 0, 0);
    }

    fn end_statement(&mut self) {
        self.end_item();
        self.heads = 0;
    }
}

struct Scanner<'a> {
    rest: &'a str,
    last: Last,
    level: Level,
    outer: Vec<Level>,
}

pub(super) fn check(text: &str) -> Result<(), Fault> {
    let mut scanner = Scanner { rest: text, last: Last::Operator, level: Level::default(), outer: Vec::new() };
    if text.starts_with("#!") {
        scanner.skip_past("\n");
    }
    // No level is shorter than a byte.
    while text.len() > MAX_NESTING && scanner.skip_blanks() {
        let offset = text.len() - scanner.rest.len();
        scanner.token();
        if scanner.level.floor + scanner.level.reach() > MAX_NESTING {
            let message = format!("code that nests or chains more than {MAX_NESTING} levels deep is not supported");
            return Err((message, offset as u32));
        }
    }
    Ok(())
}

/// The same for the elements of JSX, whose text is no tokens. Whatever looks like a start tag counts.
pub(super) fn check_elements(text: &str) -> Result<(), Fault> {
    const MOST: usize = MAX_NESTING / 5;
    let mut depth = 0_usize;
    for (offset, pair) in text.as_bytes().windows(2).enumerate() {
        match pair {
            b"</" | b"/>" => depth = depth.saturating_sub(1),
            [b'<', next] if *next != b'=' => depth += 1,
            _ => {}
        }
        if depth > MOST {
            return Err((format!("JSX that nests more than {MOST} levels deep is not supported"), offset as u32));
        }
    }
    Ok(())
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || "_$#\\".contains(character) || !(character.is_ascii() || character.is_whitespace())
}

impl Scanner<'_> {
    fn skip_past(&mut self, end: &str) {
        self.rest = self.rest.split_once(end).map_or("", |(_, after)| after);
    }

    /// Whether a token follows.
    fn skip_blanks(&mut self) -> bool {
        loop {
            self.rest = self.rest.trim_start();
            match self.rest.split_at_checked(2) {
                Some(("//", _)) => self.skip_past("\n"),
                Some(("/*", after)) => self.rest = after.split_once("*/").map_or("", |(_, after)| after),
                _ => return !self.rest.is_empty(),
            }
        }
    }

    /// Moves past the first byte that `ends` a literal and is not escaped, which must be ASCII.
    fn skip_literal(&mut self, mut ends: impl FnMut(u8) -> bool) -> Option<u8> {
        let mut is_escaped = false;
        let end = self.rest.bytes().enumerate().find(|&(_, byte)| {
            let was_escaped = is_escaped;
            is_escaped = !was_escaped && byte == b'\\';
            !was_escaped && ends(byte)
        });
        self.rest = end.map_or("", |(index, _)| &self.rest[index + 1..]);
        end.map(|(_, byte)| byte)
    }

    fn token(&mut self) {
        let (word, after) = self.rest.split_at(self.rest.find(|it| !is_in_word(it)).unwrap_or(self.rest.len()));
        if self.last == Last::Semicolon && !["else", "while"].contains(&word) {
            self.level.end_statement();
        }
        if word.is_empty() {
            let mark = self.rest.as_bytes()[0];
            self.rest = &self.rest[1..];
            self.last = self.punctuator(mark);
        } else {
            self.rest = after;
            self.last = self.word(word);
        }
    }

    fn word(&mut self, word: &str) -> Last {
        let joins = ["else", "while", "catch", "finally", "in", "instanceof", "of", "as", "satisfies", "extends", "is"];
        match self.last {
            Last::Dot => return Last::Operand,
            // A semicolon was left out, or none is needed.
            Last::Operand if !joins.contains(&word) => self.level.end_statement(),
            _ => {}
        }
        match word {
            "if" | "for" | "while" | "with" | "do" => {
                self.level.heads += 1;
                if word == "do" { Last::Operator } else { Last::Head }
            }
            "await" if self.last == Last::Head => Last::Head,
            "else" => {
                self.level.end_item();
                Last::Operator
            }
            "new" | "typeof" | "void" | "delete" | "await" | "yield" | "async" | "function" | "class" | "return"
            | "throw" | "case" | "in" | "instanceof" | "of" | "as" | "satisfies" | "extends" | "is" | "keyof"
            | "readonly" | "unique" | "infer" | "asserts" | "abstract" => {
                self.level.operators += 1;
                Last::Operator
            }
            _ => Last::Operand,
        }
    }

    fn punctuator(&mut self, mark: u8) -> Last {
        let follows_operand = self.last == Last::Operand;
        match mark {
            b'(' | b'[' | b'{' => {
                self.level.operators += usize::from(follows_operand);
                self.open(if self.last == Last::Head { Bracket::Head } else { Bracket::Plain })
            }
            b')' | b']' | b'}' => match self.close() {
                Bracket::Plain => Last::Operand,
                Bracket::Head => Last::Operator,
                Bracket::Substitution => self.template(),
            },
            b'`' => {
                self.level.operators += 1;
                self.template()
            }
            b'"' | b'\'' => {
                self.skip_literal(|byte| byte == mark || byte == b'\n');
                Last::Operand
            }
            b'/' if !follows_operand => self.pattern(),
            b',' | b';' => {
                self.level.end_item();
                if mark == b';' { Last::Semicolon } else { Last::Operator }
            }
            b'+' | b'-' if follows_operand && self.rest.as_bytes().first() == Some(&mark) => {
                self.rest = &self.rest[1..];
                self.level.operators += 1;
                Last::Operand
            }
            b'<' => {
                self.level.heads += 1;
                Last::Operator
            }
            // The rest of an operator such as `===` adds nothing.
            _ => {
                self.level.operators += usize::from(follows_operand || !b"=&|>.*".contains(&mark));
                if mark == b'.' { Last::Dot } else { Last::Operator }
            }
        }
    }

    fn open(&mut self, bracket: Bracket) -> Last {
        let floor = self.level.floor + self.level.heads + self.level.operators + 1;
        self.outer.push(std::mem::replace(&mut self.level, Level { bracket, floor, ..Level::default() }));
        Last::Operator
    }

    fn close(&mut self) -> Bracket {
        let Some(outer) = self.outer.pop() else { return Bracket::Plain };
        let closed = std::mem::replace(&mut self.level, outer);
        self.level.inner = self.level.inner.max(1 + closed.height.max(closed.reach()));
        closed.bracket
    }

    /// The text of a template, up to its end or its next substitution.
    fn template(&mut self) -> Last {
        let mut previous = 0;
        let end = self.skip_literal(|byte| {
            // An escaped `$` is never seen here, and leaves its backslash as the previous byte.
            byte == b'`' || (std::mem::replace(&mut previous, byte), byte) == (b'$', b'{')
        });
        if end == Some(b'{') { self.open(Bracket::Substitution) } else { Last::Operand }
    }

    /// Each group and class of a regular expression counts, as if all were nested.
    fn pattern(&mut self) -> Last {
        let (mut is_in_class, mut brackets) = (false, 0);
        self.skip_literal(|byte| {
            brackets += usize::from(byte == b'(' || byte == b'[');
            is_in_class = byte == b'[' || (is_in_class && byte != b']');
            byte == b'\n' || (byte == b'/' && !is_in_class)
        });
        self.level.inner = self.level.inner.max(brackets);
        self.rest = self.rest.trim_start_matches(is_in_word);
        Last::Operand
    }
}
