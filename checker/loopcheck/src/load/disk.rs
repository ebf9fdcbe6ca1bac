//! The real files that a program reads through `fs`. Each is fetched when a run first needs it, and none is written.
//!
//! Only the program's own project and its packages are read. Of the folders above it only the names are known, so that a
//! path outside is either missing or refused.

use std::fs;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::boundary::Boundary;
use crate::paths;

/// Each state that changes a file holds a copy of it.
const MOST_BYTES: u64 = 16 << 20;

/// As JSON: a file's bytes in base64, or for each entry of a folder its name, whether it is a folder, and a plain file's size.
/// `modules` are the program's sources.
pub fn fetch(path: &Path, modules: &[&Path], boundary: &Boundary) -> Result<String, String> {
    let cannot =
        |why: &dyn std::fmt::Display| format!("using `{}` through `fs` is not supported: {why}", path.display());
    let project = boundary.project;
    // Windows has no such folder. To the program, its drives are in there.
    if cfg!(windows) && path == "/" {
        return Ok(json!([[paths::for_program(project).split('/').nth(1), true, null]]).to_string());
    }
    let real = paths::real(path).map_err(|error| cannot(&error))?;
    let is_own = boundary.contains(&real);
    if !is_own
        && !modules.iter().any(|module| module.starts_with(path))
        && !boundary.packages().any(|it| it.starts_with(path))
    {
        return Err(cannot(&boundary.refusal()));
    }
    let facts = real.metadata().map_err(|error| cannot(&error))?;
    if facts.is_file() && facts.len() <= MOST_BYTES {
        return Ok(json!(BASE64_STANDARD.encode(fs::read(real).map_err(|error| cannot(&error))?)).to_string());
    } else if !facts.is_dir() {
        return Err(cannot(&format!("it is no plain file of at most {} MiB", MOST_BYTES >> 20)));
    }
    let entries: Result<Vec<PathBuf>, _> =
        fs::read_dir(path).and_then(|it| it.map(|entry| Ok(entry?.path())).collect());
    let mut entries = entries.map_err(|error| cannot(&error))?;
    let is_temporary = path == "/tmp" && path != project;
    let packages = Vec::from_iter(is_temporary.then(|| boundary.packages()).into_iter().flatten());
    // The model's `/tmp` starts empty, whatever other programs have left in the real one.
    let is_needed = |entry: &PathBuf| {
        modules.iter().any(|it| it.starts_with(entry)) || packages.iter().any(|it| it.starts_with(entry))
    };
    entries.retain(|entry| !is_temporary || is_needed(entry));
    entries.sort();
    let entry = |path: &PathBuf| {
        let size = path.symlink_metadata().ok().filter(|it| it.is_file() && is_own).map(|it| it.len());
        json!([path.file_name().unwrap_or_default().to_string_lossy(), path.is_dir(), size])
    };
    Ok(serde_json::Value::from_iter(entries.iter().map(entry)).to_string())
}
