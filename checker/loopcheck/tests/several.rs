//! Several programs in one command, and Ctrl-C.

mod support;

use serde_json::Value;
use support::{Ran, with_files};

/// Each order of the responses leaves another state.
const EXPLOSION: &str = "let order = '';
    for (let id = 0; id < 20; id++) fetch('/' + id).then(() => { order += id; console.assert(id !== 3) })";

fn reports(ran: &Ran) -> Vec<Value> {
    ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn reports_come_in_the_order_of_the_files_for_any_number_of_jobs() {
    let slow = "for (let id = 0; id < 9; id++) fetch('/' + id).then(() => console.log(id))";
    let files = [("a.js", slow), ("b.js", "let let"), ("c.js", "console.assert(false)"), ("d.js", "console.log(1)")];
    let [one, four] =
        ["1", "4"].map(|jobs| with_files(&files, &["check", ".", "--json", "--list", "3", "--jobs", jobs]));
    assert_eq!(one.exits(2).stdout, four.exits(2).stdout);
    let names: Vec<_> = reports(&four).iter().map(|report| report["file"].as_str().unwrap().to_owned()).collect();
    assert!(names.len() == 4 && names.is_sorted(), "{names:?}");
}

#[test]
fn a_program_is_not_blamed_for_the_memory_of_another() {
    let hog = "const all = []; for (let i = 0; i < 1e9; i++) all.push(new Uint8Array(1e7).fill(1))";
    let modest = "let sum = 0; for (let i = 0; i < 3e6; i++) sum += i % 3; console.log(sum)";
    let ran =
        with_files(&[("a.js", modest), ("b.js", hog)], &["check", ".", "--json", "--jobs", "2", "--max-memory", "1G"]);
    let complete: Vec<_> = reports(ran.exits(3)).iter().map(|report| report["complete"] == true).collect();
    assert_eq!(complete, [true, false]);
}

#[cfg(unix)]
#[test]
fn ctrl_c_prints_what_is_known() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("a.js", "console.log(1)"), ("b.js", EXPLOSION), ("c.js", "console.log(2)")] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let mut child = Command::new(env!("CARGO_BIN_EXE_loopcheck"))
        .args(["check", ".", "--json", "--jobs", "1", "--max-time", "100", "--list", "1"])
        .current_dir(folder.path())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.next().unwrap().contains("a.js"));
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());

    let report: Value = serde_json::from_str(&lines.next().unwrap()).unwrap();
    assert_eq!(report["complete"], false);
    assert!(report["undecided"][0].as_str().unwrap().contains("Ctrl-C"), "{report}");
    let output = child.wait_with_output().unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().contains("1 of 3 programs unchecked"));
    assert_eq!(output.status.code(), Some(if report["findings"][0].is_null() { 3 } else { 1 }));
}
