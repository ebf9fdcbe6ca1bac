//! The manual says what the machine does.

#[path = "manual/apis.rs"]
mod apis;
#[path = "manual/links.rs"]
mod links;
mod support;

use std::collections::BTreeSet;

use serde_json::Value;
use support::{loopcheck, root, strings};

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// The rules and the machine's steps that some outcome of a program sets off.
fn fired_by(file: &str) -> BTreeSet<String> {
    let report = loopcheck(&["check", "--json", "--list", "8", file]).exits(0).json();
    let mut fired = BTreeSet::new();
    for outcome in list(&report["outcomes"]["listed"]) {
        let run = loopcheck(&["explain", "--json", "--schedule", outcome["schedule"].as_str().unwrap(), file]).json();
        fired.extend(run["rule"].as_str().map(String::from));
        for step in list(&run["turns"]).iter().flat_map(|turn| list(&turn["steps"])) {
            fired.extend(strings(&step["rules"]).into_iter().chain(step["step"].as_str()).map(String::from));
        }
    }
    fired
}

/// Fairness is no step of any run. It is at work where the graph has a cycle, and yet every fair run ends.
fn ends_only_by_fairness(file: &str) -> bool {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("graph.dot");
    let ends = loopcheck(&["check", "--claim", "terminates", "--dot", out.to_str().unwrap(), file]).status == 0;
    ends && std::fs::read_to_string(out).unwrap().contains("style=\"dashed\"")
}

#[test]
fn the_page_is_up_to_date() {
    let page = std::fs::read_to_string(root().join("docs/semantics.md")).unwrap().replace("\r\n", "\n");
    assert!(
        page == loopcheck(&["rules", "--markdown"]).stdout.replace("\r\n", "\n"),
        "docs/semantics.md is stale. Regenerate it: cargo run -q -- rules --markdown > docs/semantics.md"
    );
}

#[test]
fn each_rule_is_fired_by_its_case() {
    let manual = loopcheck(&["rules", "--json"]).json();
    let (mut cited, mut listed, mut faults) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    for rule in list(&manual["rules"]) {
        let id = rule["id"].as_str().unwrap();
        let expected: BTreeSet<String> = strings(&rule["steps"]).into_iter().chain([id]).map(String::from).collect();
        match rule["case"]["file"].as_str().unwrap() {
            file if id.starts_with("fair-") => assert!(ends_only_by_fairness(file), "{file} needs no fairness"),
            file => {
                let fired = fired_by(file);
                faults.extend(expected.difference(&fired).map(|missing| format!("{file} does not fire {missing}")));
                cited.extend(fired);
            }
        }
        listed.extend(expected);
    }
    faults.extend(cited.difference(&listed).map(|id| format!("{id} is cited, but is not in the manual's outline")));
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_rule_that_makes_no_difference_is_not_cited() {
    let fired = fired_by("cases/rules/timer-not-early.js");
    for id in ["timer-order", "timer-clamp", "timer-nesting", "timer-convert", "time-jitter", "loop-pick-queue"] {
        assert!(!fired.contains(id), "{id}");
    }
    assert!(!fired_by("cases/rules/timer-nesting.js").contains("timer-clamp"));
    assert!(!ends_only_by_fairness("cases/rules/loop-turn.js"));
}

#[test]
fn the_case_for_the_jitter_fails_without_it() {
    loopcheck(&["check", "--strict", "cases/rules/time-jitter.js"]).exits(1);
}

#[test]
fn a_rule_can_be_looked_up() {
    assert!(loopcheck(&["rules"]).exits(0).stdout.contains("timer-clamp"));
    let article = loopcheck(&["rules", "timer-clamp"]).stdout;
    for part in ["(guaranteed)", "When", "Then", "https://html.spec.whatwg.org/", "// @claim"] {
        assert!(article.contains(part), "{article}");
    }
    loopcheck(&["rules", "timer-clmap"]).is_refused_with(&["no rule `timer-clmap`", "`timer-clamp`"]);
}
