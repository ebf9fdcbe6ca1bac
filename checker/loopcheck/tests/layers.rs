//! The direction of the imports in `checker/` and in the kernel, read off the sources.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use walkdir::WalkDir;

/// From the bottom up. A module may import those of its own layer and those below.
const LAYERS: [&str; 9] = [
    "cases limits output paths problem source terminal",
    "load",
    "replay",
    "explore",
    "judge",
    "explain",
    "report",
    "check suite",
    "api cli fuzz lib main manual playground prove refute repro serve viewer",
];

/// The kernel's: plain data, the state, what a turn can do, and whole turns.
const KERNEL: [&str; 4] = [
    "by_type effect engines event_loop jobs lib loop_id manual options ports profile readings recording stop transcript work",
    "clock_state hooks host recorder state touches turn_state variables world",
    "agents channels clock default_hooks delivery dependence embedding errors faults given halt observe output quirks \
     record scheduling shared_loops threads turn unknown view waits",
    "checkpoint components executable footprints merging pending realm rerun solving spares speculation",
];

/// No files of these import each other in a circle.
const ACYCLIC: [&str; 7] = ["cli", "load", "replay", "explore", "judge", "explain", "report"];

/// The segments of a path from the crate's root.
type Name = Vec<String>;

/// Each module that has a file, with all that it names.
struct Crate(BTreeMap<Name, Vec<Name>>);

/// Words, and any other character alone. Comments and the unit tests are left out.
fn tokens(text: &str) -> Vec<&str> {
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
    let mut tokens = Vec::new();
    for mut rest in code.map(str::trim).filter(|line| !line.starts_with("//")) {
        while let Some(first) = rest.chars().next() {
            let word = rest.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(rest.len());
            let (token, after) = rest.split_at(word.max(first.len_utf8()));
            tokens.push(token);
            rest = after.trim_start();
        }
    }
    tokens
}

/// Reads a path, which may branch in braces, from the start of `tokens`.
fn read_paths(tokens: &mut &[&str], mut path: Name, paths: &mut Vec<Name>) {
    while let Some(&token) = tokens.split_off_first() {
        match token {
            "{" => {
                while tokens[0] != "}" {
                    read_paths(tokens, path.clone(), paths);
                    *tokens = &tokens[tokens.iter().position(|it| [",", "}"].contains(it)).unwrap()..];
                    *tokens = tokens.strip_prefix(&[","]).unwrap_or(tokens);
                }
                return *tokens = &tokens[1..];
            }
            "crate" => path.clear(),
            "super" => _ = path.pop(),
            "self" => {}
            segment => path.push(segment.into()),
        }
        let Some(rest) = tokens.strip_prefix(&[":", ":"]) else { break };
        *tokens = rest;
    }
    paths.push(path);
}

impl Crate {
    fn new(files: impl IntoIterator<Item = (PathBuf, String)>) -> Self {
        let modules = files.into_iter().map(|(file, text)| {
            let file = file.with_extension("");
            let segments = file.iter().map(|it| it.to_string_lossy().into_owned());
            let module: Name = segments.filter(|it| it != "mod" && it != "lib").collect();
            let (tokens, mut paths) = (tokens(&text), Vec::new());
            let children: Vec<_> = tokens.windows(2).filter(|pair| pair[0] == "mod").map(|pair| pair[1]).collect();
            let mut rest = &tokens[..];
            while let Some(first) = rest.first() {
                let is_root = ["crate", "super", "self"].contains(first) || children.contains(first);
                if is_root && rest[1..].starts_with(&[":", ":"]) {
                    read_paths(&mut rest, module.clone(), &mut paths);
                } else {
                    // The rest of a path that starts elsewhere is no root.
                    rest = &rest[if rest.starts_with(&[":", ":"]) { 3 } else { 1 }..];
                }
            }
            (module, paths)
        });
        Crate(modules.collect())
    }

    fn read(folder: &str) -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
        let files = WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
        let sources = files.filter(|path| path.extension().is_some_and(|it| it == "rs"));
        Crate::new(sources.map(|path| (path.strip_prefix(&root).unwrap().into(), fs::read_to_string(path).unwrap())))
    }

    /// The module that defines what a path names. It may be one from which another hands that on.
    fn definer(&self, path: &[String]) -> &Name {
        let (module, named) = (0..=path.len()).rev().find_map(|length| self.0.get_key_value(&path[..length])).unwrap();
        let is_handed_on =
            |it: &&Name| it.len() > module.len() + 1 && it.starts_with(module) && it.last() == path.get(module.len());
        named.iter().find(is_handed_on).map_or(module, |origin| self.definer(origin))
    }

    fn imports(&self) -> BTreeSet<(&Name, &Name)> {
        let all = self.0.iter().flat_map(|(module, paths)| paths.iter().map(move |path| (module, self.definer(path))));
        all.filter(|(from, to)| from != to).collect()
    }

    fn upward_imports(&self, layers: &[&str]) -> Vec<String> {
        let layer = |module: &Name| {
            let top = module.first().map_or("lib", String::as_str);
            let has_it = |layer: &&str| layer.split(' ').any(|it| it == top);
            layers.iter().position(has_it).unwrap_or_else(|| panic!("`{top}` is in no layer"))
        };
        // A crate's root hands on the names of all its layers.
        let upward = self.imports().into_iter().filter(|(from, to)| !from.is_empty() && layer(from) < layer(to));
        upward.map(|(from, to)| format!("{} imports {}", from.join("::"), to.join("::"))).collect()
    }

    /// The modules of each circle.
    fn circles(&self) -> Vec<BTreeSet<String>> {
        let modules: Vec<_> = self.0.keys().collect();
        let number = |module| modules.binary_search(&module).unwrap() as u32;
        let graph =
            DiGraph::<(), ()>::from_edges(self.imports().into_iter().map(|(from, to)| (number(from), number(to))));
        let circles = kosaraju_scc(&graph).into_iter().filter(|nodes| nodes.len() > 1);
        circles.map(|nodes| nodes.iter().map(|node| modules[node.index()].join("::")).collect()).collect()
    }
}

#[test]
fn no_import_points_up() {
    assert_eq!(Crate::read("src").upward_imports(&LAYERS), [""; 0]);
    assert_eq!(Crate::read("../../spec/host/src").upward_imports(&KERNEL), [""; 0]);
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let mut circles = Crate::read("src").circles();
    circles.retain(|circle| circle.iter().any(|module| ACYCLIC.contains(&module.split("::").next().unwrap())));
    circles.extend(Crate::read("../search/src").circles());
    assert_eq!(circles, []);
}

/// In WebAssembly, the standard library's `Instant` compiles and then panics.
#[test]
fn what_runs_in_a_browser_takes_its_clock_from_limits() {
    let in_browser =
        LAYERS[1..LAYERS.len() - 1].iter().flat_map(|layer| layer.split(' ')).chain(["playground", "viewer"]);
    let roots = in_browser.flat_map(|module| [format!("src/{module}"), format!("src/{module}.rs")]);
    let files = roots.flat_map(WalkDir::new).flatten().filter(|it| it.file_type().is_file()).map(|it| it.into_path());
    let names_it = |line: &str| line.contains("std::time::") && line.contains("Instant");
    let strays: Vec<_> = files.filter(|path| fs::read_to_string(path).unwrap().lines().any(names_it)).collect();
    assert_eq!(strays, [""; 0].map(PathBuf::from));
}

#[test]
fn an_import_is_seen_however_it_is_spelt() {
    let files = [
        ("lib.rs", "mod judge; mod load; mod report;"),
        ("load/mod.rs", "// crate::report::Report\nuse crate::{judge::{self, Verdict as V}};"),
        ("judge/mod.rs", "mod verdict; pub use verdict::Verdict;"),
        ("judge/verdict.rs", "fn of() { super::super::report::Report::new() }"),
        ("report.rs", "use crate::judge::Verdict;"),
    ];
    let planted = Crate::new(files.map(|(file, text)| (file.into(), text.into())));
    let upward = ["judge::verdict imports report", "load imports judge", "load imports judge::verdict"];
    assert_eq!(planted.upward_imports(&LAYERS), upward);
    assert_eq!(planted.circles(), [["judge::verdict".to_owned(), "report".into()].into()]);
}
