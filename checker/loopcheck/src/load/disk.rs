//! The real files that a program reads through `fs`. Each is fetched when a run first needs it, and none is written.
//!
//! Only the program's own project is read. Of the folders above it only the names are known, so that a path outside
//! is either missing or refused.

use std::fs;
use std::path::{Path, PathBuf};

use loopcheck_node::built_in::{Disk, OnDisk};

use super::resolve;

/// Each state that changes a file holds a copy of it.
const MOST_BYTES: u64 = 16 << 20;

/// The nearest folder with a `package.json`, or else that of the entry.
fn project_of(entry: &Path) -> &Path {
    let mut folders = entry.ancestors().skip(1).filter(|folder| !resolve::is_installed(folder));
    folders.find(|folder| folder.join("package.json").is_file()).or(entry.parent()).unwrap_or(entry)
}

/// Adds the file or the entries of the folder at `path`. `modules` are the program's sources, the entry first.
pub fn fetch(disk: &mut Disk, path: &Path, modules: &[&Path]) -> Result<(), String> {
    let cannot =
        |why: &dyn std::fmt::Display| format!("using `{}` through `fs` is not supported: {why}", path.display());
    let project = project_of(modules[0]);
    let real = path.canonicalize().map_err(|error| cannot(&error))?;
    let holds_a_module = modules.iter().any(|module| module.starts_with(path));
    if !real.starts_with(project) && !holds_a_module {
        return Err(cannot(&format!("it is outside the project, `{}`", project.display())));
    }
    let facts = real.metadata().map_err(|error| cannot(&error))?;
    let entry = if facts.is_dir() {
        // The model's `/tmp` starts empty, whatever other programs have left in the real one.
        if path != "/tmp" || path == project {
            let paths: Result<Vec<PathBuf>, _> =
                fs::read_dir(path).and_then(|it| it.map(|entry| Ok(entry?.path())).collect());
            for path in paths.map_err(|error| cannot(&error))? {
                // With its size, so that a `stat` of each entry does not start the search again.
                let facts = path.symlink_metadata().ok().filter(|it| it.is_file() && real.starts_with(project));
                let size = facts.map(|it| it.len());
                let unread = if path.is_dir() { OnDisk::Folder { is_listed: false } } else { OnDisk::Unread { size } };
                disk.entry(path).or_insert(unread);
            }
        }
        OnDisk::Folder { is_listed: true }
    } else if facts.is_file() && facts.len() <= MOST_BYTES {
        OnDisk::File(fs::read(real).map_err(|error| cannot(&error))?)
    } else {
        return Err(cannot(&format!("it is no plain file of at most {} MiB", MOST_BYTES >> 20)));
    };
    match disk.insert(path.into(), entry) {
        Some(OnDisk::Folder { is_listed: true } | OnDisk::File(_)) => Err(cannot(&"it has changed during the check")),
        _ => Ok(()),
    }
}
