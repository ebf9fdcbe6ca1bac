//! `loopcheck test` on the projects in `suites/`, with their runners and libraries as npm installs them.

mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use support::{has_verdicts_of_titles, loopcheck_in, strings};

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() { copy_folder(&from, &to) } else { _ = fs::copy(from, to).unwrap() }
    }
}

/// A copy of a folder of `suites/`, with these packages.
fn installed(suite: &str, copy: &str, packages: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(copy);
    copy_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suites").join(suite), &folder);
    let install = ["install", "--no-save", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
    let mut npm = Command::new("npm");
    assert!(npm.args(install).args(packages.split_whitespace()).current_dir(&folder).status().unwrap().success());
    folder
}

/// Tests a folder of `suites/` with this version of its runner.
fn with_package(runner: &str, version: &str, count: usize) -> PathBuf {
    let folder = installed(runner, &format!("{runner}-{version}"), &format!("{runner}@{version}"));
    has_verdicts_of_titles(loopcheck_in(&folder, &["test", "--json", "--max-time", "60"]).exits(1), count);
    folder
}

#[test]
#[ignore = "needs npm"]
fn vitest_has_mocks_snapshots_and_fake_timers() {
    ["1.6.1", "2.1.9", "3.2.4", "4.1.12"].into_iter().for_each(|version| _ = with_package("vitest", version, 12));
}

#[test]
#[ignore = "needs npm"]
fn jest_has_mocks_snapshots_and_fake_timers() {
    with_package("jest", "29.7.0", 14);
    let folder = with_package("jest", "30.5.2", 14);
    for (late, status) in [("throw new Error()", 1), ("console.log()", 1), ("require('path')", 1), ("", 0)] {
        fs::write(folder.join("late.test.js"), format!("test('a', () => void setTimeout(() => {{ {late} }}, 100))"))
            .unwrap();
        let ran = loopcheck_in(&folder, &["test", "late.test.js"]);
        fs::remove_file(folder.join("late.test.js")).unwrap();
        ran.exits(status);
    }
}

#[test]
#[ignore = "needs npm"]
fn ava_has_snapshots() {
    with_package("ava", "6.4.1", 3);
}

#[test]
#[ignore = "needs npm"]
fn tape_has_plans() {
    with_package("tape", "5.9.0", 4);
}

#[test]
#[ignore = "needs npm"]
fn frameworks_testing_library_and_msw_run_under_jsdom() {
    let packages = "vitest@3.2.4 jsdom@26.1.0 react@19 react-dom@19 preact@10 vue@3 lit@3 msw@2.15 \
        @testing-library/dom@10 @testing-library/react@16 @testing-library/user-event@14 @testing-library/jest-dom@6";
    let folder = installed("dom", "dom", packages);
    let run = |file| loopcheck_in(&folder, &["test", file, "--json", "--max-time", "30", "--allow-undecided"]);
    has_verdicts_of_titles(run("user.test.js").exits(0), 11);
    has_verdicts_of_titles(run("msw.test.js").exits(1), 7);
    let tests = run("frameworks.test.js").exits(0).json()["tests"].as_array().unwrap().clone();
    assert_eq!(tests.len(), 5);
    // React's development build times its own work, in more ways than can be tried.
    for test in tests.iter().filter(|test| test["verdict"] != "passes") {
        assert!(strings(&test["name"])[1].starts_with("React") && test["verdict"] == "unknown", "{test}");
    }
}

#[test]
#[ignore = "needs npm"]
fn each_environment_has_its_own_window() {
    let packages = "vitest@3.2.4 jest@30 jest-environment-jsdom@30 jsdom@26.1.0 @happy-dom/jest-environment@21";
    let folder = installed("window", "window", packages);
    for file in ["vitest-jsdom.test.mjs", "vitest-happy-dom.test.mjs", "jest-jsdom.test.js", "jest-happy-dom.test.js"] {
        let runner = file.split('-').next().unwrap();
        let ran = loopcheck_in(&folder, &["test", file, "--runner", runner, "--json", "--max-time", "60"]);
        has_verdicts_of_titles(ran.exits(0), 8);
    }
}
