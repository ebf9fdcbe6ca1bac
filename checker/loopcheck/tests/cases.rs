//! Every case, and every program in the README and the docs, says something true.

mod support;

use serde_json::Value;
use support::loopcheck;

fn reports(paths: &[&str]) -> Vec<Value> {
    let ran = loopcheck(&[&["check", "--json", "--list", "1"], paths].concat());
    if ran.status != 0 {
        let readable = loopcheck(&[&["check"], paths].concat());
        panic!("{}{}", readable.stdout, readable.stderr);
    }
    ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn every_case_makes_a_claim_and_meets_it() {
    for report in reports(&["cases"]) {
        let claims = ["claims", "expectations"].iter().map(|list| report[list].as_array().unwrap().len());
        assert!(claims.sum::<usize>() > 0, "{} claims nothing", report["file"]);
    }
}

#[test]
fn the_programs_in_the_readme_and_the_docs_do_what_they_say() {
    assert!(reports(&["README.md", "docs"]).iter().any(|report| report["stated_output"]["verdict"] == "only"));
}
