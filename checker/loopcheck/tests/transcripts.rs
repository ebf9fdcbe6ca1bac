//! The terminal sessions in the docs are real. `UPDATE=1` writes them anew.
//!
//! A code block that opens with `// NAME` is saved as that file, a `diff` block changes one line of it, and each `$` line of a
//! `console` block is run. A report is shown up to its assumptions, and without the time that it took.

mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use support::{files_in, loopcheck_in, root};

/// Splits at spaces, but not inside single quotes.
fn words(command: &str) -> Vec<&str> {
    let parts = command.trim_start_matches("npx ").split('\'').enumerate();
    parts
        .flat_map(|(index, part)| if index % 2 == 1 { vec![part] } else { part.split_whitespace().collect() })
        .collect()
}

fn without_time(line: &str) -> &str {
    let timed = line.strip_suffix(" s").and_then(|rest| rest.rsplit_once(", "));
    timed.filter(|(_, seconds)| seconds.parse::<f64>().is_ok()).map_or(line, |(start, _)| start)
}

fn printed(command: &str, folder: &Path) -> String {
    let words = words(command);
    if words[0] == "node" {
        let output = Command::new("node").args(&words[1..]).current_dir(folder).output().unwrap();
        return String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    }
    let ran = loopcheck_in(folder, &words[1..]);
    let report = ran.stdout.split("\nAssumptions").next().unwrap();
    report.lines().flat_map(|line| [without_time(line), "\n"]).collect::<String>() + &ran.stderr
}

/// The pages that have this in a session.
fn pages_with(command: &str) -> Vec<PathBuf> {
    let mut pages = [files_in("docs", &["md"]), vec![root().join("README.md")]].concat();
    pages.retain(|page| fs::read_to_string(page).unwrap().contains(command));
    assert!(!pages.is_empty(), "no page has {command:?}");
    pages
}

fn replay(page: &Path, has_node: bool) {
    let (old, folder) = (fs::read_to_string(page).unwrap(), tempfile::tempdir().unwrap());
    let mut saved = PathBuf::new();
    let blocks = old.split("```").map(|block| {
        if let Some((name, _)) = block.strip_prefix("js\n// ").and_then(|code| code.split_once('\n'))
            && !name.contains(' ')
        {
            saved = folder.path().join(name);
            fs::write(&saved, &block["js\n".len()..]).unwrap();
        } else if let Some((removed, added)) = block.strip_prefix("diff\n-").and_then(|it| it.split_once("\n+")) {
            fs::write(&saved, fs::read_to_string(&saved).unwrap().replace(removed, added.trim_end())).unwrap();
        }
        let Some(session) = block.strip_prefix("console\n$ ") else { return block.to_owned() };
        let steps = session.split_inclusive('\n').collect::<Vec<_>>();
        let steps = steps.chunk_by(|_, next| !next.starts_with("$ ")).map(|lines| {
            let command = lines[0].trim_start_matches("$ ");
            let is_run = has_node || !command.starts_with("node ");
            format!("$ {command}{}", if is_run { printed(command, folder.path()) } else { lines[1..].concat() })
        });
        format!("console\n{}", String::from_iter(steps))
    });
    let new = blocks.collect::<Vec<_>>().join("```");
    if std::env::var_os("UPDATE").is_some() {
        return fs::write(page, new).unwrap();
    }
    assert!(new == old, "run `UPDATE=1 cargo test --test transcripts`. {} should be:\n{new}", page.display());
}

#[test]
fn the_docs_show_what_loopcheck_prints() {
    pages_with("```console\n$ ").iter().for_each(|page| replay(page, false));
}

#[test]
#[ignore = "needs Node.js"]
fn the_docs_show_what_node_prints() {
    pages_with("\n$ node ").iter().for_each(|page| replay(page, true));
}
