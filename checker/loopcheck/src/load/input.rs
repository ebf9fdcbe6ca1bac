//! The files that a command line names.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::files::read;
use super::markdown;
use super::resolve::extension;
use crate::problem::Problem;
use crate::source::Source;

/// What a folder's programs end in. Those that are not supported are refused by name, never passed over.
const PROGRAMS: [&str; 10] = ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx", "html", "htm"];
const ARTICLES: [&str; 2] = ["md", "markdown"];

/// A file, or the programs under a folder in order of name. A name that starts with `_` is only there to be imported.
fn expand(path: &Path) -> Vec<Result<PathBuf, Problem>> {
    if !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with(['_', '.']) || name == "node_modules")
    };
    (WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_wanted))
        .map(|entry| entry.map(DirEntry::into_path).map_err(|error| Problem::new(error.to_string())))
        .filter(|entry| {
            entry.as_ref().map_or(true, |path| {
                // To open a pipe would wait for ever, and a broken link is worth an error.
                path.metadata().map_or(true, |it| it.is_file())
                    && PROGRAMS.iter().chain(&ARTICLES).any(|known| *known == extension(path))
            })
        })
        .collect()
}

/// Each program that a path names, or why it cannot be read, with the name of its file.
pub fn programs(path: &Path) -> Vec<(String, Result<Source, Problem>)> {
    let mut programs = Vec::new();
    for found in expand(path) {
        let name = found.as_deref().unwrap_or(path).display().to_string();
        match found.and_then(|file| read(&file)) {
            Ok(article) if ARTICLES.contains(&extension(&article.path).as_str()) => {
                programs.extend(markdown::programs(&article).into_iter().map(|block| (name.clone(), block)));
            }
            other => programs.push((name, other)),
        }
    }
    if programs.is_empty() {
        let wanted = if path.is_dir() { "program" } else { "`js` block that has claims or an `output` block after it" };
        let name = path.display().to_string();
        programs.push((name.clone(), Err(Problem::new(format!("nothing to check: {name} holds no {wanted}")))));
    }
    programs
}
