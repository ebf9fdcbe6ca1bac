//! `refute` finds the smallest program that breaks a belief, or says why there is none.

mod support;

use std::process::Command;

use serde_json::Value;
use support::{loopcheck, strings, with_files};

const NODE: &[&str] = &["--host", "node"];

/// The program, which `check` must confirm.
#[track_caller]
fn counterexample(belief: &str, flags: &[&str]) -> String {
    let found = loopcheck(&[&["refute", "--json", belief], flags].concat()).exits(1).json();
    let program = found["program"].as_str().unwrap();
    let arguments = [&["check", "--json", "found.js"], &strings(&found["flags"])[..]].concat();
    let report = with_files(&[("found.js", program)], &arguments).exits(1).json();
    assert_eq!((&found["schema"], &found["verdict"]), (&1.into(), &"fails".into()));
    assert_eq!((&report["claims"][0]["claim"], &report["claims"][0]["verdict"]), (&found["claim"], &found["verdict"]));
    program.into()
}

#[track_caller]
fn nothing(belief: &str, flags: &[&str]) -> Value {
    let report = loopcheck(&[&["refute", "--json", belief], flags].concat()).exits(3).json();
    let searched = &report["searched"];
    assert_eq!((&report["verdict"], &searched["undecided"]), (&"unknown".into(), &0.into()));
    assert!(searched["enumerated"].as_u64() > Some(100) && searched["random"].as_u64() > Some(0));
    report["reason"]["name"].clone()
}

#[test]
fn a_tick_loses_to_a_promise_inside_a_microtask() {
    let expected = r#"// @host node
// @claim always "nextTick" before "then"
Promise.resolve().then(() => {
  process.nextTick(() => console.log("nextTick"));
  Promise.resolve().then(() => console.log("then"));
});
"#;
    assert_eq!(counterexample("nextTick before then", NODE), expected);
}

#[test]
fn either_order_of_asking_counts() {
    let program = counterexample("then before microtask", &[]);
    assert!(program.find("queueMicrotask").unwrap() < program.find("Promise").unwrap(), "{program}");
    assert!(counterexample("frame before frame", &[]).contains(r#"always "frame A" before "frame B""#));
}

#[test]
fn every_word_makes_a_program_that_check_confirms() {
    for word in ["mutation", "timeout", "timeout(7)", "frame", "idle", "message", "response"] {
        counterexample(&format!("{word} before then"), &[]);
    }
    for word in ["microtask", "timeout", "immediate", "io", "message", "response"] {
        counterexample(&format!("{word} before nextTick"), NODE);
    }
}

#[test]
fn a_long_timer_wins_by_slow_work_or_without_the_jitter() {
    assert!(counterexample("message before timeout(50)", &[]).contains("slow work"));
    assert!(!counterexample("message before timeout(50)", &["--strict"]).contains("slow work"));
    assert!(!counterexample("message before timeout(50)", &["--jitter", "50"]).contains("slow work"));
}

#[test]
fn a_true_belief_is_explained() {
    assert_eq!(nothing("then before timeout", &[]), "microtasks-drain");
    assert_eq!(nothing("message before idle", &[]), "idle-start");
    assert_eq!(nothing("nextTick before immediate", NODE), "node-drain");
}

#[test]
fn a_bad_belief_is_refused() {
    let refused = |belief, part| loopcheck(&["refute", belief]).is_refused_with(&[part]);
    refused("nextTick before then", "add `--host node`");
    refused("then before timout", "try `timeout`");
    refused("then before setImmediate", "`mutation`");
    refused("then before timeout(-1)", "whole milliseconds");
    refused("then before timeout(2147483648)", "whole milliseconds");
    for belief in ["", "then", "before then", "then after frame", "then before frame before idle"] {
        refused(belief, "two words around `before`");
    }
    loopcheck(&["refute", "--host", "node", "frame before io"]).is_refused_with(&["only in a browser"]);
}

#[test]
#[ignore = "needs Node.js"]
fn a_counterexample_runs_in_node_as_it_is() {
    for (first, second) in [("nextTick", "then"), ("io", "microtask"), ("message", "then"), ("response", "nextTick")] {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("found.js");
        std::fs::write(&file, counterexample(&format!("{first} before {second}"), NODE)).unwrap();
        let output = Command::new("node").arg(file).output().unwrap();
        assert_eq!(String::from_utf8(output.stdout).unwrap(), format!("{second}\n{first}\n"));
    }
}
