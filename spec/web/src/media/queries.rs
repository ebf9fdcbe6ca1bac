//! The conditions of `@media` and `@supports`, and what a run has settled about them.
//!
//! Whether a transition ends may depend on the screen. A run settles each such question when it first matters, and keeps to
//! the answer, so that its sheets and its scripts all see one screen.
//!
//! <https://drafts.csswg.org/mediaqueries-5/#mq-syntax>

use std::collections::BTreeMap;

use cssparser::{ParseError, Parser, Token};
use loopcheck_host::{Host, host_of};
use loopcheck_script::Vm;

use super::FEATURES;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Test {
    /// It holds on every screen.
    Screen,
    ReducesMotion,
    /// The width or the height, in whole pixels.
    AtLeast(&'static str, i64),
    /// Anything else goes by its text.
    Other(String),
}

/// It holds if each test has its answer, or if not all have and it is negated.
#[derive(Default)]
struct Alternative {
    is_negated: bool,
    terms: Vec<(Test, bool)>,
}

/// It holds if any of them does.
pub(crate) struct Query(Vec<Alternative>);

#[derive(Clone, Debug, Default, Hash)]
struct Settled(BTreeMap<Test, bool>);

fn range(feature: &str) -> Option<(Test, bool)> {
    let axis = ["width", "height"].into_iter().find(|&it| feature.contains(it))?;
    let (prefix, rest) = feature.split_once(axis)?;
    let (sign, length) = rest.split_at(rest.find(|it| !":<=>".contains(it))?);
    let units = [("px", 1.0), ("rem", 16.0), ("em", 16.0)];
    let pixels = units.iter().find_map(|(unit, size)| Some(length.strip_suffix(unit)?.parse::<f64>().ok()? * size))?;
    let (from, above) = (pixels.ceil() as i64, (pixels.floor() + 1.0) as i64);
    let (least, is_reached) = match (prefix, sign) {
        ("min-", ":") | ("", ">=") => (from, true),
        ("max-", ":") | ("", "<=") => (above, false),
        ("", ">") => (above, true),
        ("", "<") => (from, false),
        _ => return None,
    };
    Some((Test::AtLeast(axis, least), is_reached))
}

/// What stands in one pair of brackets.
fn term(feature: &str) -> (Test, bool) {
    let feature: String = feature.split_ascii_whitespace().collect();
    let (name, asked) = feature.split_once(':').unwrap_or((&feature, ""));
    match FEATURES.iter().find(|it| it.0 == name) {
        Some(("prefers-reduced-motion", ..)) => (Test::ReducesMotion, asked != "no-preference"),
        Some(&(_, usual, other)) if asked == other => (Test::Other(format!("({name}:{usual})")), false),
        _ => range(&feature).unwrap_or_else(|| (Test::Other(format!("({feature})")), true)),
    }
}

impl Query {
    fn of_one(test: String, answer: bool) -> Self {
        Query(vec![Alternative { is_negated: false, terms: vec![(Test::Other(test), answer)] }])
    }

    pub fn of_support(text: &str) -> Self {
        let (text, is_plain) = text.trim().strip_prefix("not ").map_or((text, true), |rest| (rest, false));
        Query::of_one(format!("@supports {}", text.trim()), is_plain)
    }

    pub fn of_media(text: &str) -> Self {
        let text = text.trim().to_ascii_lowercase();
        let (mut parser, mut all, mut last) = (Parser::new(&text), Vec::new(), Alternative::default());
        while let Ok(token) = parser.next().cloned() {
            match token {
                Token::Comma => all.push(std::mem::take(&mut last)),
                Token::Ident(word) if word == "not" => last.is_negated = true,
                Token::Ident(word) if word == "print" => last.terms.push((Test::Screen, false)),
                Token::Ident(word) if ["all", "and", "only", "screen"].contains(&&*word) => {}
                Token::ParenthesisBlock => {
                    let inside = parser.parse_nested_block(|parser| {
                        let start = parser.position();
                        while parser.next().is_ok() {}
                        Ok::<_, ParseError<()>>(parser.slice_from(start))
                    });
                    last.terms.push(term(inside.unwrap_or_default()));
                }
                _ => return Query::of_one(text.clone(), true),
            }
        }
        all.push(last);
        Query(all)
    }

    pub fn terms(&self) -> impl Iterator<Item = &(Test, bool)> {
        self.0.iter().flat_map(|it| &it.terms)
    }

    /// `None` if that depends on a test without an answer.
    pub fn holds(&self, answer: impl Fn(&Test) -> Option<bool>) -> Option<bool> {
        let each = self.0.iter().map(|it| {
            let known = |test: &Test| if *test == Test::Screen { Some(true) } else { answer(test) };
            all(it.terms.iter().map(|(test, wanted)| Some(known(test)? == *wanted))).map(|holds| holds == it.is_negated)
        });
        all(each).map(|all_fail| !all_fail)
    }
}

/// "And", where `None` is unknown.
pub(crate) fn all(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let answers: Vec<_> = answers.collect();
    if answers.contains(&Some(false)) {
        Some(false)
    } else {
        answers.into_iter().all(|it| it.is_some()).then_some(true)
    }
}

/// What follows from all that the run has settled.
pub(crate) fn answer(vm: &Vm, test: &Test) -> Option<bool> {
    if *test == Test::Screen {
        return Some(true);
    }
    vm.host::<Host>().peek::<Settled>()?.0.iter().find_map(|(known, &holds)| {
        let follows = match (known, test) {
            (Test::AtLeast(one, known), Test::AtLeast(other, asked)) => {
                one == other && if holds { asked <= known } else { asked >= known }
            }
            _ => known == test,
        };
        follows.then_some(holds)
    })
}

pub(super) fn record(vm: &mut Vm, test: Test, holds: bool) {
    host_of(vm).state::<Settled>().0.insert(test, holds);
}

/// Goes both ways, first that of a large screen and a user without preferences.
pub(crate) fn settle(vm: &mut Vm, test: Test) {
    let holds = (host_of(vm).choose(2) == 0) != (test == Test::ReducesMotion);
    host_of(vm).tell(|| match &test {
        Test::ReducesMotion => format!("the user {} reduced motion", if holds { "prefers" } else { "does not prefer" }),
        Test::AtLeast(axis, least) => {
            format!("the window's {axis} is {} {least} pixels", if holds { "at least" } else { "below" })
        }
        Test::Other(text) => format!("`{text:.60}` {}", if holds { "holds" } else { "does not hold" }),
        Test::Screen => unreachable!("it has an answer"),
    });
    record(vm, test, holds);
}

/// The user has resized the window.
pub(crate) fn forget_sizes(vm: &mut Vm) {
    host_of(vm).state::<Settled>().0.retain(|test, _| match test {
        Test::Other(text) => !["width", "height", "orientation", "aspect"].iter().any(|it| text.contains(it)),
        _ => !matches!(test, Test::AtLeast(..)),
    });
}
