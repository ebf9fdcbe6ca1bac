//! The terminal sessions in the docs are real. `UPDATE=1` writes them anew.
//!
//! A code block that opens with `// NAME` is saved as that file, and each `$` line of a `console` block is run. A
//! report is shown up to its assumptions.

mod support;

use std::fs;
use std::path::Path;
use std::process::Command;

use support::{loopcheck_in, root};

fn printed(command: &str, folder: &Path) -> String {
    let words: Vec<_> = command.split_whitespace().collect();
    if words[0] == "node" {
        let output = Command::new("node").args(&words[1..]).current_dir(folder).output().unwrap();
        return String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    }
    let ran = loopcheck_in(folder, &words[1..]);
    ran.stdout.split("\nAssumptions\n").next().unwrap().to_owned() + &ran.stderr
}

fn replay(page: &str, has_node: bool) {
    let (path, folder) = (root().join(page), tempfile::tempdir().unwrap());
    let old = fs::read_to_string(&path).unwrap();
    let blocks = old.split("```").map(|block| {
        if let Some((name, _)) = block.strip_prefix("js\n// ").and_then(|code| code.split_once('\n'))
            && !name.contains(' ')
        {
            fs::write(folder.path().join(name), &block["js\n".len()..]).unwrap();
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
    assert!(new.contains("```console\n$ loopcheck"), "{page} has no session");
    if std::env::var_os("UPDATE").is_some() {
        return fs::write(&path, new).unwrap();
    }
    assert!(new == old, "run `UPDATE=1 cargo test --test transcripts`. {page} should be:\n{new}");
}

#[test]
fn the_docs_show_what_loopcheck_prints() {
    ["docs/tutorial.md", "docs/explanations.md"].into_iter().for_each(|page| replay(page, false));
}

#[test]
#[ignore = "needs Node.js"]
fn the_tutorial_shows_what_node_prints() {
    replay("docs/tutorial.md", true);
}
