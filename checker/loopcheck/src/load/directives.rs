//! The `@directives` in a program's comments.

use std::ops::Range;

use loopcheck_host::{Engine, FindingKind, Platform, Quirks};
use loopcheck_web::{Respond, Surroundings, UserAction};

use super::claim::{Claim, Fault, Property};
use super::comments::comments;
use crate::problem::Problem;
use crate::source::{Place, Source};

const DIRECTIVES: [&str; 11] =
    ["host", "claim", "refuted", "expect", "respond", "user", "server", "connections", "quirks", "latency", "tabs"];
/// What `@quirks` and `--quirks` take.
pub const QUIRKS: [(&str, Quirks); 5] = [
    ("none", Quirks::None),
    ("chromium", Quirks::Of(Engine::Chromium)),
    ("firefox", Quirks::Of(Engine::Firefox)),
    ("node-20", Quirks::Of(Engine::Node20)),
    ("node-26.15", Quirks::Of(Engine::Node26_15)),
];
/// Documentation tags that are one letter from a directive.
const LOOKALIKES: [&str; 3] = ["use", "uses", "tags"];
/// A schedule holds a choice in one byte.
const MOST_ANSWERS: usize = u8::MAX as usize;
const MOST_TABS: u8 = 16;

const FINDINGS: [FindingKind; 6] = [
    FindingKind::MicrotaskStarvation,
    FindingKind::BlockingLoop,
    FindingKind::Assertion,
    FindingKind::UncaughtError,
    FindingKind::UnhandledRejection,
    FindingKind::ExitStatus,
];

pub fn finding_name(kind: FindingKind) -> &'static str {
    match kind {
        FindingKind::MicrotaskStarvation => "microtask-starvation",
        FindingKind::BlockingLoop => "blocking-loop",
        FindingKind::Assertion => "assertion",
        FindingKind::UncaughtError => "uncaught-error",
        FindingKind::UnhandledRejection => "unhandled-rejection",
        FindingKind::ExitStatus => "exit-status",
    }
}

#[derive(Clone, Default)]
pub struct Directives {
    pub claims: Vec<Claim>,
    pub expected: Vec<FindingKind>,
    pub platform: Option<Platform>,
    pub quirks: Option<Quirks>,
    pub latency: Option<u32>,
    pub surroundings: Surroundings,
    /// Where each `@user` action is written.
    pub user_places: Vec<Place>,
}

impl Directives {
    /// A directive starts a line of a comment, and runs to the end of that line.
    pub fn of(source: &Source) -> Result<Self, Problem> {
        let mut directives = Directives::default();
        for comment in comments(source)? {
            let mut end = comment.start;
            for line in without_closer(&source.text, comment).split_inclusive('\n') {
                end += line.len();
                let content = without_opener(line);
                if let Some(directive) = content.strip_prefix('@') {
                    let start = end - content.len();
                    directives
                        .add(directive.trim_end())
                        .map_err(|(message, offset)| Problem::at(source.place(start + offset), message))?;
                    directives.user_places.resize_with(directives.surroundings.user.len(), || source.place(start));
                    directives.claims.last_mut().map(|claim| claim.at.get_or_insert_with(|| source.place(start)));
                    if let Some(Claim {
                        property: Property::Invariant(expression) | Property::Finally(expression),
                        ..
                    }) = directives.claims.last_mut()
                    {
                        expression.at.get_or_insert_with(|| {
                            source.place(start + content.trim_end().len() - expression.text.len())
                        });
                    }
                }
            }
        }
        Ok(directives)
    }

    /// A fault's offset counts from the `@`.
    fn add(&mut self, directive: &str) -> Result<(), Fault> {
        let (word, rest) = directive.split_at(
            directive
                .find(|character: char| !character.is_alphanumeric() && character != '-')
                .unwrap_or(directive.len()),
        );
        let argument = rest.trim_start();
        let offset = 1 + directive.len() - argument.len();
        match (word, argument) {
            ("claim" | "refuted", _) => self
                .claims
                .push(Claim::parse(argument, word == "refuted").map_err(|(message, at)| (message, offset + at))?),
            ("expect", _) => match FINDINGS.into_iter().find(|&kind| finding_name(kind) == argument) {
                Some(kind) => self.expected.push(kind),
                None => {
                    return Err((format!("`@expect` takes one of: {}", FINDINGS.map(finding_name).join(", ")), offset));
                }
            },
            ("respond", _) if self.surroundings.responses.len() == MOST_ANSWERS => {
                return Err((format!("more than {MOST_ANSWERS} `@respond` lines are not supported"), 0));
            }
            ("respond", _) => {
                self.surroundings.responses.push(respond(argument).map_err(|message| (message.into(), offset))?)
            }
            ("host", "browser") => self.platform = Some(Platform::Browser),
            ("host", "node") => self.platform = Some(Platform::Node),
            ("host", _) => return Err(("`@host` takes `browser` or `node`".into(), offset)),
            ("quirks", _) => match QUIRKS.into_iter().find(|(name, _)| *name == argument) {
                Some((_, quirks)) => self.quirks = Some(quirks),
                None => return Err((format!("`@quirks` takes one of: {}", QUIRKS.map(|it| it.0).join(", ")), offset)),
            },
            ("latency", _) => match argument.trim_end_matches("ms").trim_end().parse::<i32>() {
                Ok(milliseconds @ 0..) => self.latency = Some(milliseconds.cast_unsigned()),
                _ => return Err(("`@latency` takes a whole number of milliseconds".into(), offset)),
            },
            ("user", _) => {
                let action = user_action(argument).map_err(|message| (message.into(), offset))?;
                action.objection().map_or(Ok(()), |message| Err((message, offset)))?;
                self.surroundings.user.push(action)
            }
            ("server", _) if self.surroundings.server.is_some() => {
                return Err(("there can be only one `@server`".into(), 0));
            }
            ("server", "") => {
                return Err(("`@server` takes the path of a module, such as `./server.mjs`".into(), offset));
            }
            ("server", _) => self.surroundings.server = Some(argument.to_owned()),
            ("tabs", _) => match argument.parse() {
                Ok(count @ 1..=MOST_TABS) => self.surroundings.tabs = count,
                _ => return Err((format!("`@tabs` takes a whole number, from 1 to {MOST_TABS}"), offset)),
            },
            ("connections", _) => match argument.parse() {
                Ok(limit @ 1..) => self.surroundings.connections = Some(limit),
                _ => return Err(("`@connections` takes a whole number, from 1".into(), offset)),
            },
            _ => {
                return near_miss(word)
                    .map_or(Ok(()), |meant| Err((format!("`@{word}` is no directive: did you mean `@{meant}`?"), 0)));
            }
        }
        Ok(())
    }
}

/// A comment's text, less the further stars or dashes of a long closer such as `**/`.
fn without_closer(text: &str, comment: Range<usize>) -> &str {
    let (inside, after) = (&text[comment.clone()], &text[comment.end..]);
    match inside.trim_end().strip_suffix("-->") {
        // JavaScript takes `<!--` for the start of a line comment, of which `-->` is then a part.
        Some(inside) if text[..comment.start].trim_end_matches('-').ends_with("<!") => inside.trim_end_matches('-'),
        _ if after.starts_with("*/") => inside.trim_end_matches('*'),
        _ if after.starts_with("-->") => inside.trim_end_matches('-'),
        _ => inside,
    }
}

/// A line of a comment, less its decoration. Only a claim counts as an item of a list, where other `@words` are prose.
fn without_opener(line: &str) -> &str {
    let is_decoration = |it: char| it.is_whitespace() || "*/!\u{200B}\u{200E}\u{200F}\u{2060}\u{FEFF}".contains(it);
    let content = line.trim_start_matches('-').trim_start_matches(is_decoration);
    let item = content.trim_start_matches(['-', '#']).trim_start();
    if ["@claim ", "@refuted "].iter().any(|directive| item.starts_with(directive)) { item } else { content }
}

/// To pass over a misspelt claim would report success without checking it.
fn near_miss(word: &str) -> Option<&'static str> {
    let word = word.to_lowercase();
    let is_near = |directive: &&str| {
        strsim::osa_distance(&word, directive) <= 1 + directive.len() / 7 && word.starts_with(&directive[..1])
    };
    let is_inflected =
        |directive: &&str| word.strip_prefix(*directive).is_some_and(|ending| ["ed", "ing"].contains(&ending));
    DIRECTIVES
        .into_iter()
        .find(|directive| is_near(directive) || is_inflected(directive))
        .filter(|_| !LOOKALIKES.contains(&word.as_str()))
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

fn user_action(argument: &str) -> Result<UserAction, &'static str> {
    let (action, rest) = first_word(argument);
    let (element, text) = first_word(rest);
    Ok(match (action, element, text) {
        ("scroll", "", _) => UserAction::Scroll,
        ("resize", "", _) => UserAction::Resize,
        ("click", ..) if !rest.is_empty() => UserAction::Click { element: rest.into() },
        ("input", ..) if !element.is_empty() => UserAction::Input { element: element.into(), text: text.into() },
        ("keydown", ..) if !text.is_empty() => UserAction::Keydown { element: element.into(), key: text.into() },
        ("dblclick", ..) if !rest.is_empty() => UserAction::DoubleClick { element: rest.into() },
        ("type", ..) if !text.is_empty() => UserAction::Type { element: element.into(), text: text.into() },
        ("blur", ..) => UserAction::Blur { element: (!rest.is_empty()).then(|| rest.into()) },
        ("offline", "", _) => UserAction::Offline,
        ("online", "", _) => UserAction::Online,
        ("hide", "", _) => UserAction::Hide,
        ("show", "", _) => UserAction::Show,
        _ => {
            return Err(
                "`@user` takes `click #id`, `dblclick #id`, `input #id TEXT`, `type #id TEXT`, `keydown #id KEY`, \
                `blur #id`, `blur`, `scroll`, `resize`, `offline`, `online`, `hide` or `show`",
            );
        }
    })
}

fn respond(argument: &str) -> Result<Respond, &'static str> {
    let (path, rest) = first_word(argument);
    let answer = match first_word(rest) {
        _ if !path.starts_with('/') || path.starts_with("//") || path.contains(['?', '#']) => {
            return Err("`@respond` takes a path that starts with `/`, without a host or a query");
        }
        ("error", "") => None,
        (status, body) => match status.parse() {
            Ok(status @ 200..=599) => Some((status, body.to_owned())),
            _ => return Err("`@respond` takes a path, and then a status from 200 to 599 with a body, or `error`"),
        },
    };
    Ok(Respond { path: path.to_owned(), answer })
}
