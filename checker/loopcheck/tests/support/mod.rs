//! Runs the real binary, so that tests name no internal type.

#![allow(dead_code, reason = "each test file uses its own part")]

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The project's own files below a folder of its root that have one of these extensions.
pub fn files_in(folder: &str, extensions: &[&str]) -> Vec<PathBuf> {
    let is_own = |entry: &walkdir::DirEntry| !["node_modules", "target"].iter().any(|name| entry.file_name() == *name);
    let entries = walkdir::WalkDir::new(root().join(folder)).sort_by_file_name().into_iter().filter_entry(is_own);
    let paths = entries.map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|it| extensions.iter().any(|wanted| it == *wanted))).collect()
}

pub fn loopcheck_in(folder: &Path, arguments: &[&str]) -> Ran {
    loopcheck_under(&[], folder, arguments)
}

pub fn loopcheck_under(environment: &[(&str, &str)], folder: &Path, arguments: &[&str]) -> Ran {
    let mut command = Command::new(env!("CARGO_BIN_EXE_loopcheck"));
    command.env("NO_COLOR", "1").env_remove("GITHUB_ACTIONS").envs(environment.iter().copied());
    let output = command.args(arguments).current_dir(folder).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let status = output.status.code().filter(|code| (0..=3).contains(code) && !stderr.contains("panicked at"));
    Ran { status: status.unwrap_or_else(|| panic!("it crashed: {stderr}")), stdout, stderr }
}

pub fn loopcheck(arguments: &[&str]) -> Ran {
    loopcheck_in(&root(), arguments)
}

pub fn folder_of(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

/// Runs in a new folder that holds these files.
pub fn with_files(files: &[(&str, &str)], arguments: &[&str]) -> Ran {
    loopcheck_in(folder_of(files).path(), arguments)
}

/// `log` is short for `console.log`. It is declared last, so that places are those of `program`.
pub fn check_with(program: &str, flags: &[&str]) -> Ran {
    loopcheck(&[&["check", "--json", "-e", &with_log(program)], flags].concat())
}

pub fn with_log(program: &str) -> String {
    format!("{program}\nfunction log(...values) {{ console.log(...values) }}")
}

/// Replays the passing run of a claim or a finding. It must print what the report says, and not have that finding.
#[track_caller]
pub fn passes(program: &str, fault: &Value) {
    let (passing, each) = (&fault["decisive"]["passing"], |list: &Value| list.as_array().unwrap().clone());
    let schedule = passing["schedule"].as_str().unwrap();
    let run = loopcheck(&["explain", "--json", "-e", &with_log(program), "--schedule", schedule]).exits(0).json();
    let lines =
        each(&passing["trace"]).into_iter().flat_map(|turn| each(&turn["lines"])).map(|line| line["text"].clone());
    assert_eq!(Vec::from_iter(lines), [each(&run["lines"]), each(&run["repeats"])].concat(), "{fault}\n{program}");
    let mut findings = each(&run["turns"]).into_iter().flat_map(|turn| each(&turn["findings"]));
    assert!(findings.all(|it| (&it["kind"], &it["at"]) != (&fault["kind"], &fault["at"])), "{fault}\n{program}");
}

pub fn check(program: &str) -> Ran {
    check_with(program, &[])
}

/// By the standard's text, with short turns.
pub fn check_text(program: &str) -> Ran {
    check_with(program, &["--quirks", "none"])
}

/// What the most ordinary run prints, with real numbers where an outcome has holes.
pub fn ordinary_lines(program: &str, flags: &[&str]) -> Vec<String> {
    let run = loopcheck(&[&["explain", "--json", "-e", &with_log(program)], flags].concat()).exits(0).json();
    strings(&run["lines"]).into_iter().map(String::from).collect()
}

pub fn strings(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|text| text.as_str().unwrap()).collect()
}

/// The tests in a report of `loopcheck test`. The outermost title of each starts with the verdict that it must get.
#[track_caller]
pub fn has_verdicts_of_titles(ran: &Ran, count: usize) -> Vec<Value> {
    let tests = ran.json()["tests"].as_array().unwrap().clone();
    for test in &tests {
        assert!(strings(&test["name"])[0].starts_with(test["verdict"].as_str().unwrap()), "{test}");
    }
    assert_eq!(tests.len(), count, "{}", ran.stdout);
    tests
}

impl Ran {
    #[track_caller]
    pub fn json(&self) -> Value {
        let report: Value = serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no report: {}", self.stderr));
        assert!(report["error"].is_null(), "{}", self.stderr);
        report
    }

    /// The outcomes of a complete search, each with a space between its lines.
    #[track_caller]
    pub fn outcomes(&self) -> BTreeSet<String> {
        let report = self.json();
        let listed = report["outcomes"]["listed"].as_array().unwrap();
        assert_eq!(report["complete"], true, "{report}");
        assert_eq!(report["outcomes"]["count"], listed.len().to_string());
        listed.iter().map(|outcome| strings(&outcome["lines"]).join(" ")).collect()
    }

    #[track_caller]
    pub fn has_exactly(&self, expected: &[&str]) -> &Self {
        assert_eq!(self.outcomes(), expected.iter().map(|&outcome| outcome.to_owned()).collect());
        self
    }

    /// As `has_exactly`, where an outcome beyond the text ends in what gives it: `b a [chromium, firefox]`.
    #[track_caller]
    pub fn has_marked(&self, expected: &[&str]) -> &Self {
        let (report, count) = (self.json(), self.outcomes().len());
        let marked = report["outcomes"]["listed"].as_array().unwrap().iter().map(|outcome| {
            let only = outcome.get("only").map(|only| format!(" [{}]", strings(only).join(", ")));
            strings(&outcome["lines"]).join(" ") + &only.unwrap_or_default()
        });
        assert_eq!(BTreeSet::from_iter(marked), expected.iter().map(|&outcome| outcome.to_owned()).collect());
        assert_eq!(count, expected.len());
        self
    }

    #[track_caller]
    pub fn has_findings(&self, kinds: &[&str]) -> &Self {
        let report = self.json();
        let found: Vec<_> = report["findings"].as_array().unwrap().iter().map(|finding| &finding["kind"]).collect();
        assert_eq!(found, kinds);
        self
    }

    #[track_caller]
    pub fn exits(&self, status: i32) -> &Self {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn is_refused_with(&self, parts: &[&str]) {
        self.exits(2);
        assert!(parts.iter().all(|part| self.stderr.contains(part)), "{}", self.stderr);
    }
}

/// All that a report says, less the runs that show it.
pub fn gist(ran: &Ran) -> Vec<BTreeSet<String>> {
    let report = ran.json();
    let each = |list: &Value, fields: &[&str]| {
        let items = list.as_array().into_iter().flatten();
        items.map(|item| fields.iter().map(|&field| item[field].to_string()).collect()).collect()
    };
    let is_finite = report["outcomes"]["count"] != "infinite";
    vec![
        BTreeSet::from([format!("{} {} {}", ran.status, report["complete"], report["outcomes"]["count"])]),
        each(if is_finite { &report["outcomes"]["listed"] } else { &Value::Null }, &["lines", "ends", "repeats"]),
        each(&report["claims"], &["verdict"]),
        each(&report["findings"], &["kind", "at", "proven"]),
        each(&report["left_waiting"], &["at"]),
    ]
}

pub fn states(ran: &Ran) -> u64 {
    ran.json()["stats"]["states"].as_u64().unwrap()
}
