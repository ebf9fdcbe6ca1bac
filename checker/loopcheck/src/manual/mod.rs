//! `loopcheck rules`: the entries that stand beside the rules, for a terminal, as JSON, and as `docs/semantics.md`.

mod outline;
mod page;

use std::fmt::Write;

use anstyle::Style;
use loopcheck_host::manual::{Entry, STEPS};
use loopcheck_node::manual::NODE_STEPS;
use outline::chapters;
pub use page::page;
use serde_json::{Value, json};

use crate::cases;
use crate::output::SCHEMA;
use crate::problem::Problem;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const WIDTH: usize = 100;

pub fn entries() -> impl Iterator<Item = &'static Entry> {
    chapters().flat_map(|chapter| chapter.entries).copied()
}

/// The variants of the machine's `Rule` that an entry explains.
fn steps(entry: &Entry) -> Vec<&'static str> {
    STEPS.iter().chain(NODE_STEPS).filter(|(_, own)| own.id == entry.id).map(|&(name, _)| name).collect()
}

pub fn find(id: &str) -> Result<&'static Entry, Problem> {
    entries().find(|entry| entry.id == id).ok_or_else(|| {
        let is_near = |known: &&str| known.contains(id) || strsim::damerau_levenshtein(known, id) <= 2;
        let near: Vec<_> = entries().map(|entry| entry.id).filter(is_near).map(|id| format!("`{id}`")).collect();
        let hint =
            if near.is_empty() { "`loopcheck rules` lists them".into() } else { format!("try {}", near.join(", ")) };
        Problem::new(format!("there is no rule `{id}`; {hint}"))
    })
}

/// Breaks at spaces. Each line starts with `indent` columns, which on the first hold `label`.
fn wrapped(label: &str, text: &str, indent: usize, width: usize) -> String {
    let (mut lines, mut column) = (format!("{label:indent$}"), indent);
    for word in text.split_whitespace() {
        let length = word.chars().count();
        if column > indent && column + 1 + length > width {
            (lines, column) = (lines + "\n" + &" ".repeat(indent), indent);
        } else if column > indent {
            (lines, column) = (lines + " ", column + 1);
        }
        (lines, column) = (lines + word, column + length);
    }
    lines + "\n"
}

pub fn index() -> String {
    let mut text = String::new();
    for chapter in chapters() {
        _ = writeln!(text, "{BOLD}{}{BOLD:#}", chapter.title);
        for Entry { id, mark, title, .. } in chapter.entries {
            _ = writeln!(text, "  {id:26} {DIM}{:11}{DIM:#} {title}", mark.name());
        }
        text.push('\n');
    }
    text + "`loopcheck rules ID` gives a rule in full, with a program that shows it.\n"
}

pub fn article(entry: &Entry) -> String {
    let Entry { id, title, mark, guard, effect, link, case } = entry;
    let mut text = format!("{BOLD}{id}{BOLD:#} ({}): {title}\n\n", mark.name());
    let steps = steps(entry).join(", ");
    for (label, body) in [("  When", *guard), ("  Then", effect), ("  Steps", &steps), ("  Source", link)] {
        text.extend((!body.is_empty()).then(|| wrapped(label, body, 10, WIDTH)));
    }

    _ = writeln!(text, "\n{DIM}{}{DIM:#}", case.path);
    text.extend(cases::text(case.path).lines().map(|line| format!("  {line}\n")));
    text
}

pub fn to_json(entries: impl Iterator<Item = &'static Entry>) -> Value {
    let rules = entries.map(|entry| {
        let Entry { id, title, mark, guard, effect, link, case } = entry;
        let case = json!({ "file": case.path, "text": cases::text(case.path) });
        json!({
            "id": id, "title": title, "mark": mark.name(), "guard": guard, "effect": effect, "link": link,
            "steps": steps(entry), "case": case,
        })
    });
    json!({ "schema": SCHEMA, "rules": rules.collect::<Vec<_>>() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_outline_has_each_step_and_no_rule_twice() {
        for entry in entries().chain(STEPS.iter().chain(NODE_STEPS).map(|&(_, entry)| entry)) {
            assert_eq!(entries().filter(|other| other.id == entry.id).count(), 1, "{}", entry.id);
        }
    }
}
