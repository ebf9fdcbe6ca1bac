//! `docs/folklore.md` is made from `cases/folklore`, and from what `check` says of it.
//!
//! A case starts with a comment: `Belief:` and a sentence, and then why. One that refutes a claim shows a false belief.

mod support;

use std::fs;

use serde_json::Value;
use support::{loopcheck, root, strings};

const MOST_OUTCOMES: usize = 4;
const INTRODUCTION: &str = "# Folklore

Common beliefs about the event loop, each decided by a program in [`cases/folklore`](../cases/folklore). A true belief's
claims hold on every schedule of its program. A false one has a claim that is refuted. To see why, step through the case
in the [playground](loop/playground.md), or run `loopcheck check` on it.

This page is generated: `UPDATE=1 cargo test --test folklore` writes it again.
";

struct Belief {
    sentence: String,
    is_true: bool,
    section: String,
}

fn anchor(heading: &str) -> String {
    heading.to_lowercase().replace(|it: char| !it.is_alphanumeric() && !" -".contains(it), "").replace(' ', "-")
}

/// Links each rule that stands alone in brackets, which must be one of the manual's.
fn linked(reason: &str) -> String {
    let Some((before, (id, after))) = reason.split_once("(`").and_then(|it| Some((it.0, it.1.split_once("`)")?)))
    else {
        return reason.into();
    };
    loopcheck(&["rules", id]).exits(0);
    format!("{before}([`{id}`](semantics.md#{id})){}", linked(after))
}

fn outcome(outcome: &Value) -> String {
    let lines: Vec<_> = strings(&outcome["lines"]).iter().map(|line| format!("`{line}`")).collect();
    let ending = match outcome["ends"].as_str().unwrap() {
        "idle" => String::new(),
        "never" => ", and tasks go on for ever".into(),
        ends => format!(" ({ends})"),
    };
    format!("- {}{ending}\n", if lines.is_empty() { "nothing".into() } else { lines.join(" → ") })
}

fn belief(report: &Value) -> Belief {
    let path = report["file"].as_str().unwrap();
    let (text, is_page) = (fs::read_to_string(root().join(path)).unwrap(), path.ends_with(".html"));
    let opening = text.lines().take_while(|line| if is_page { *line != "<script>" } else { !line.starts_with("// @") });
    let opening: Vec<_> = opening.map(|line| line.trim_matches(|it| "/<!-> ".contains(it))).collect();
    let sentence = opening[0].strip_prefix("Belief: ").unwrap_or_else(|| panic!("{path} states no belief"));
    let sentence = sentence.trim_end_matches('.').to_owned();
    let is_claim = |line: &&str| ["@claim", "@refuted", "@expect"].iter().any(|it| line.contains(it));
    let code: Vec<_> = text.lines().skip(opening.len()).filter(|line| !is_claim(line)).collect();

    let claims = report["claims"].as_array().unwrap();
    let is_true = claims.iter().all(|claim| claim["refuted"] == false);
    let rows = claims
        .iter()
        .map(|it| format!("| `{}` | {} |\n", it["claim"].as_str().unwrap(), it["verdict"].as_str().unwrap()));
    let (count, listed) =
        (report["outcomes"]["count"].as_str().unwrap(), report["outcomes"]["listed"].as_array().unwrap());
    let outcomes = match count {
        "1" => "Its only outcome".into(),
        _ if count == listed.len().to_string() => format!("Its {count} outcomes"),
        _ => format!("The first of its {count} outcomes"),
    };
    let section = format!(
        "\n### {sentence}\n\n**{}.** {}\n\n```{}\n{}\n```\n\n| Claim of [the case](../{path}) | Verdict |\n| --- | --- |\n{}\n{outcomes}:\n\n{}",
        if is_true { "True" } else { "False" },
        linked(&opening[1..].join("\n")),
        if is_page { "html" } else { "js" },
        code.join("\n"),
        rows.collect::<String>(),
        listed.iter().map(outcome).collect::<String>(),
    );
    Belief { sentence, is_true, section }
}

#[test]
fn the_page_says_what_the_cases_decide() {
    let ran = loopcheck(&["check", "--json", "--list", &MOST_OUTCOMES.to_string(), "cases/folklore"]);
    let mut beliefs: Vec<_> =
        ran.exits(0).stdout.lines().map(|line| belief(&serde_json::from_str(line).unwrap())).collect();
    beliefs.sort_by_key(|it| (!it.is_true, anchor(&it.sentence)));

    let mut page = format!("{INTRODUCTION}\n| Belief | Is |\n| --- | --- |\n");
    page.extend(
        beliefs.iter().map(|it| format!("| [{}](#{}) | {} |\n", it.sentence, anchor(&it.sentence), it.is_true)),
    );
    for group in beliefs.chunk_by(|one, other| one.is_true == other.is_true) {
        page += if group[0].is_true { "\n## True beliefs\n" } else { "\n## False beliefs\n" };
        page.extend(group.iter().map(|it| it.section.as_str()));
    }

    let path = root().join("docs/folklore.md");
    if std::env::var_os("UPDATE").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == page, "run `UPDATE=1 cargo test --test folklore`");
}
