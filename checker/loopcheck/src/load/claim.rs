//! The language of claims.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use loopcheck_script::{Pattern, Rejection};

use crate::source::Place;

/// For one pattern on one line: about a second's work.
const MOST_STEPS: u64 = 100_000_000;
/// What editors put in place of straight quotes.
const CURLY_QUOTES: [char; 8] = ['“', '”', '‘', '’', '„', '‚', '«', '»'];

#[derive(Clone, Debug)]
pub struct Claim {
    /// As it was written.
    pub text: String,
    pub property: Property,
    /// It comes from `@refuted`, and must fail.
    pub is_refuted: bool,
    /// Where its directive is.
    pub at: Option<Place>,
}

#[derive(Clone, Debug)]
pub enum Property {
    AlwaysBefore(Label, Label),
    PossibleBefore(Label, Label),
    Never(Label),
    Possible(Label),
    Eventually(Label),
    Output(Vec<Label>),
    PossibleOutput(Vec<Label>),
    Deterministic,
    Terminates,
    Settles,
    NeverStarves,
    Starves,
    Invariant(Expression),
    Finally(Expression),
}

/// JavaScript in a claim, and where it was written, unless that is the command line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expression {
    pub text: String,
    pub at: Option<Place>,
}

#[derive(Clone, Debug)]
pub enum Label {
    Line(String),
    /// With its source, if it has no flags.
    Pattern(Arc<Matcher>, Option<String>),
}

#[derive(Debug)]
pub struct Matcher {
    pattern: Pattern,
    /// Once one line has been too much for it, it tries no other.
    has_given_up: AtomicBool,
    names_a_tab: bool,
}

impl Label {
    /// `None` if a pattern backtracks for too long.
    pub fn matches(&self, line: &str) -> Option<bool> {
        match self {
            Label::Line(text) => Some(text == line),
            _ if self.has_given_up() => None,
            Label::Pattern(matcher, _) => {
                let answer = matcher.pattern.test_within(line, MOST_STEPS);
                matcher.has_given_up.fetch_or(answer.is_none(), Ordering::Relaxed);
                answer
            }
        }
    }

    fn names_a_tab(&self) -> bool {
        match self {
            Label::Line(text) => loopcheck_host::output::is_of_other_tab(text),
            Label::Pattern(matcher, _) => matcher.names_a_tab,
        }
    }

    fn has_given_up(&self) -> bool {
        matches!(self, Label::Pattern(matcher, _) if matcher.has_given_up.load(Ordering::Relaxed))
    }
}

impl Property {
    /// Whether one of its patterns has left a line unanswered.
    pub fn has_given_up(&self) -> bool {
        self.has_label(Label::has_given_up)
    }

    /// Whether it is about the lines of other tabs too.
    pub fn names_a_tab(&self) -> bool {
        self.has_label(Label::names_a_tab)
    }

    fn has_label(&self, is_it: fn(&Label) -> bool) -> bool {
        match self {
            Property::AlwaysBefore(first, second) | Property::PossibleBefore(first, second) => {
                is_it(first) || is_it(second)
            }
            Property::Never(label) | Property::Possible(label) | Property::Eventually(label) => is_it(label),
            Property::Output(labels) | Property::PossibleOutput(labels) => labels.iter().any(is_it),
            _ => false,
        }
    }

    pub fn expression(&self) -> Option<&Expression> {
        if let Property::Invariant(expression) | Property::Finally(expression) = self { Some(expression) } else { None }
    }

    /// Whether one run shows it, so that allowing more runs cannot break it.
    pub fn is_existential(&self) -> bool {
        matches!(
            self,
            Property::PossibleBefore(..) | Property::Possible(_) | Property::PossibleOutput(_) | Property::Starves
        )
    }
}

/// What is wrong, and at which byte of the claim.
pub type Fault = (String, usize);

impl Claim {
    pub fn parse(text: &str, is_refuted: bool) -> Result<Self, Fault> {
        let mut reader = Reader { text, rest: text.trim_start() };
        let property = reader.property()?;
        if !reader.rest.is_empty() {
            return Err(reader.fault("the end of the claim"));
        }
        Ok(Claim { text: text.trim().to_owned(), property, is_refuted, at: None })
    }
}

struct Reader<'a> {
    text: &'a str,
    rest: &'a str,
}

impl Reader<'_> {
    fn property(&mut self) -> Result<Property, Fault> {
        Ok(if self.eat("always") {
            let first = self.label()?;
            self.eat("before").then_some(()).ok_or_else(|| self.fault("`before`"))?;
            Property::AlwaysBefore(first, self.label()?)
        } else if self.eat("possible") {
            if self.eat("output") {
                return self.labels().map(Property::PossibleOutput);
            }
            let first = self.label()?;
            if self.eat("before") { Property::PossibleBefore(first, self.label()?) } else { Property::Possible(first) }
        } else if self.eat("never") {
            if self.eat("starves") { Property::NeverStarves } else { Property::Never(self.label()?) }
        } else if self.eat("eventually") {
            Property::Eventually(self.label()?)
        } else if self.eat("output") {
            Property::Output(self.labels()?)
        } else if self.eat("invariant") {
            Property::Invariant(self.expression()?)
        } else if self.eat("finally") {
            Property::Finally(self.expression()?)
        } else {
            let words = [
                ("deterministic", Property::Deterministic),
                ("terminates", Property::Terminates),
                ("settles", Property::Settles),
                ("starves", Property::Starves),
            ];
            let found = words.into_iter().find(|(word, _)| self.eat(word));
            found
                .ok_or_else(|| {
                    self.fault(
                        "always, possible, never, eventually, output, deterministic, terminates, settles, starves, invariant or finally",
                    )
                })?
                .1
        })
    }

    fn offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    fn fault(&self, expected: &str) -> Fault {
        let found = match self.rest.split_whitespace().next() {
            None => "the claim ends there".into(),
            Some(word) if word.starts_with(CURLY_QUOTES) => "found curly quotes: type straight ones".into(),
            Some(word) => format!("found `{word}`"),
        };
        (format!("bad claim: expected {expected}, but {found}"), self.offset())
    }

    fn eat(&mut self, token: &str) -> bool {
        let after =
            self.rest.strip_prefix(token).filter(|after| token == "," || !after.starts_with(char::is_alphanumeric));
        after.map(|after| self.rest = after.trim_start()).is_some()
    }

    fn expression(&mut self) -> Result<Expression, Fault> {
        match std::mem::take(&mut self.rest).trim_end() {
            "" => Err(self.fault("an expression")),
            text => Ok(Expression { text: text.to_owned(), at: None }),
        }
    }

    fn labels(&mut self) -> Result<Vec<Label>, Fault> {
        let mut labels = vec![self.label()?];
        while self.eat(",") {
            labels.push(self.label()?);
        }
        Ok(labels)
    }

    fn label(&mut self) -> Result<Label, Fault> {
        let start = self.offset();
        let Some(quote @ ('"' | '\'' | '/')) = self.rest.chars().next() else {
            return Err(self.fault("a label, such as \"a whole line\" or /a pattern/"));
        };
        let (mut is_escaped, mut in_class) = (false, false);
        let end = self.rest[1..].find(|character| {
            if std::mem::take(&mut is_escaped) {
                return false;
            }
            is_escaped = character == '\\';
            in_class = quote == '/' && (character == '[' || (in_class && character != ']'));
            character == quote && !in_class
        });
        let hint = || if self.rest.contains(CURLY_QUOTES) { ": curly quotes do not close it" } else { "" };
        let end = 1 + end.ok_or_else(|| (format!("bad claim: this label has no closing {quote}{}", hint()), start))?;
        let (body, after) = (&self.rest[1..end], &self.rest[end + 1..]);
        let (flags, after) = after.split_at(if quote == '/' {
            after.len() - after.trim_start_matches(['i', 'm', 's', 'u', 'v']).len()
        } else {
            0
        });
        self.rest = after.trim_start();
        match quote {
            '/' => match Pattern::new(body.into(), &flags.into()) {
                Ok(pattern) => {
                    let is_a_number =
                        |rest: &str| rest.starts_with(|it: char| it.is_ascii_digit() || "\\[.(".contains(it));
                    let names_a_tab = body.to_ascii_lowercase().split("tab ").skip(1).any(is_a_number);
                    let matcher = Arc::new(Matcher { pattern, has_given_up: false.into(), names_a_tab });
                    Ok(Label::Pattern(matcher, flags.is_empty().then(|| body.into())))
                }
                Err(Rejection::Invalid(why)) => Err((format!("bad pattern: {why}"), start)),
                Err(Rejection::TooComplex) => Err(("bad pattern: it is too large".into(), start)),
            },
            _ => unescape(body)
                .map(Label::Line)
                .ok_or_else(|| ("bad claim: this label has a malformed escape".into(), start)),
        }
    }
}

/// The escapes of a JavaScript string, so that a label can be copied from the `console.log` that prints it.
fn unescape(body: &str) -> Option<String> {
    let (mut units, mut rest) = (Vec::new(), body);
    while let Some((before, escape)) = rest.split_once('\\') {
        units.extend(before.encode_utf16());
        let letter = escape.chars().next()?;
        let after = &escape[letter.len_utf8()..];
        let (digits, after) = match letter {
            'u' if after.starts_with('{') => after[1..].split_once('}')?,
            'u' => after.split_at_checked(4)?,
            'x' => after.split_at_checked(2)?,
            _ => ("", after),
        };
        let code = match "ntrbfv0".find(letter) {
            Some(index) => b"\n\t\r\x08\x0C\x0B\0"[index].into(),
            None if matches!(letter, 'u' | 'x') => u32::from_str_radix(digits, 16).ok()?,
            None => letter.into(),
        };
        match u16::try_from(code) {
            Ok(unit) => units.push(unit),
            Err(_) => units.extend_from_slice(char::from_u32(code)?.encode_utf16(&mut [0; 2])),
        }
        rest = after;
    }
    Some(String::from_utf16_lossy(&units) + rest)
}
