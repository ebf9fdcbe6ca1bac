//! "Who goes first": every belief about two of a host's words, as a Markdown table.

use loopcheck_host::{Model, Platform};

use super::candidate::Statement;
use super::word::{Belief, Word};
use super::{Effort, refute};

/// Each context alone, which keeps the manual quick to make.
const EFFORT: Effort = Effort { depth: 1, random: 0 };
const LONG_TIMEOUT: Word = Word::Timeout(100);

fn cell(belief: Belief, platform: Platform) -> String {
    if belief.first == belief.second {
        return "–".into();
    }
    let model = Model { platform, jitter: Some(4), ..Model::default() };
    let refutation = refute(belief, model, EFFORT).expect("the words use only what is modelled");
    let Some(found) = &refutation.counterexample else {
        return match refutation.reason() {
            Some(reason) if reason.kind == "rule" => format!("[**yes**](#{})", reason.name),
            Some(_) => "[**yes**](#theorems)".into(),
            None => "none found".into(),
        };
    };
    let candidate = &found.candidate;
    match () {
        _ if candidate.is_slow() => "unless slow",
        _ if candidate.is_module => "not in a module",
        _ if !candidate.contexts.is_empty() => return format!("not {}", candidate.place()),
        _ if candidate.body[0] == Statement::Second => "not if asked second",
        _ => "no",
    }
    .into()
}

pub fn table(platform: Platform) -> String {
    let mut words = Word::all(platform).to_vec();
    words.insert(4, LONG_TIMEOUT);
    let row = |head: String, cells: Vec<String>| format!("| {head} | {} |", cells.join(" | "));
    let mut rows = vec![
        row("A before B".into(), words.iter().map(|word| format!("`{word}`")).collect()),
        row("---".into(), vec!["---".into(); words.len()]),
    ];
    rows.extend(words.iter().map(|&first| {
        row(format!("`{first}`"), words.iter().map(|&second| cell(Belief { first, second }, platform)).collect())
    }));
    rows.join("\n")
}
