//! `check --html`: the file and its data. `viewer/tests` drives the page itself, in Chromium.

mod support;

use std::fs;

use serde_json::Value;
use support::{loopcheck, loopcheck_in};

/// The page for a program, and the data in it.
fn page(program: &str, flags: &[&str]) -> (String, Value) {
    let folder = tempfile::tempdir().unwrap();
    let ran = loopcheck_in(folder.path(), &[&["check", "-e", program, "--html", "out.html"], flags].concat());
    let page = fs::read_to_string(folder.path().join("out.html")).unwrap_or_else(|_| panic!("{}", ran.stderr));
    let (_, rest) = page.split_once(r#"id="data">"#).unwrap();
    let data = serde_json::from_str(rest.split_once('<').unwrap().0).unwrap();
    (page, data)
}

fn requests(count: usize) -> String {
    format!("for (let id = 0; id < {count}; id++) fetch(`/${{id}}`).then(() => console.log(id))")
}

fn missing_choices(data: &Value) -> usize {
    let junctions = data["atlas"]["junctions"].as_array().unwrap();
    junctions.iter().flat_map(|it| it["choices"].as_array().unwrap()).filter(|it| it["edge"].is_null()).count()
}

#[test]
fn a_small_program_has_every_turn_once_whatever_is_listed() {
    let (_, data) = page(&requests(4), &["--list", "1"]);
    let length = |part: &str| data["atlas"][part].as_array().unwrap().len();
    // The start, and a state for each set of answered requests.
    assert_eq!((length("junctions"), length("edges"), missing_choices(&data)), (1 + 16, 1 + 4 * 8, 0));
}

#[test]
fn a_large_program_has_its_listed_runs_and_stays_small() {
    let (page, data) = page(&requests(11), &[]);
    assert!(page.len() < 2_000_000, "{}", page.len());
    assert!(missing_choices(&data) > 0);
    let outcomes = data["report"]["outcomes"].as_array().unwrap();
    assert_eq!(outcomes.len(), 20);
    for outcome in outcomes {
        let run = &data["atlas"]["runs"][outcome["schedule"].as_str().unwrap()];
        assert_eq!(run["edges"].as_array().unwrap().len(), 12);
    }
}

#[test]
fn many_microtasks_turns_or_lines_are_folded() {
    for program in [
        "for (let i = 0; i < 20000; i++) queueMicrotask(() => console.log(i))",
        "let left = 1000; (function next() { console.log(left); if (left--) setTimeout(next) })()",
        "console.log('x'.repeat(1e6))",
    ] {
        assert!(page(program, &[]).0.len() < 300_000, "{program}");
    }
}

#[test]
fn a_programs_text_cannot_end_its_element() {
    let (page, data) = page("console.log('</script><!--<script>')", &[]);
    assert_eq!(page.matches("</script>").count(), 2);
    assert_eq!(data["report"]["outcomes"][0]["lines"]["first"][0], "</script><!--<script>");
}

#[test]
fn the_page_changes_neither_the_report_nor_the_status() {
    let (folder, check) = (tempfile::tempdir().unwrap(), ["check", "--json", "-e", "console.assert(false)"]);
    let with_page = loopcheck_in(folder.path(), &[&check[..], &["--html", "out.html"]].concat());
    assert_eq!(with_page.exits(1).json()["findings"], loopcheck(&check).json()["findings"]);
}

#[test]
fn no_input_is_overwritten_and_a_failure_leaves_the_old_page() {
    let folder = tempfile::tempdir().unwrap();
    let files = [("a.mjs", "import './b.mjs'"), ("b.mjs", "console.log(1)"), ("bad.js", "("), ("old.html", "old")];
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let write = |program, out| loopcheck_in(folder.path(), &["check", program, "--html", out]);

    write("a.mjs", "./a.mjs").is_refused_with(&["it is the program itself"]);
    write("a.mjs", "b.mjs").is_refused_with(&["the program loads it"]);
    write("a.mjs", "absent/out.html").is_refused_with(&["cannot write absent/out.html"]);
    write("a.mjs", ".").is_refused_with(&["it is a folder"]);
    write("bad.js", "old.html").is_refused_with(&["syntax error"]);
    write(".", "out.html").is_refused_with(&["`--html` draws one program"]);

    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), files.len());
    files.iter().for_each(|(name, text)| assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), *text));
    write("a.mjs", "old.html").exits(0);
    assert!(fs::read_to_string(folder.path().join("old.html")).unwrap().starts_with("<!doctype html>"));
}
