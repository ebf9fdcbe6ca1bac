//! What the commands write: the version of their JSON, and the files that a command line asks for.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::problem::Problem;

pub const SCHEMA: u32 = 1;

/// A file that is to be written about a program, and that must not be one of the program's own.
pub struct Output<'a> {
    named: &'a Path,
    /// A link is followed, so that it is not replaced.
    target: PathBuf,
}

impl<'a> Output<'a> {
    /// Refuses what it can before the work is done.
    pub fn new(named: &'a Path, entry: &Path) -> Result<Self, Problem> {
        let output = Output { named, target: named.canonicalize().unwrap_or_else(|_| named.to_owned()) };
        if output.is(entry) {
            Err(output.cannot("it is the program itself"))
        } else if output.target.is_dir() {
            Err(output.cannot("it is a folder"))
        } else {
            Ok(output)
        }
    }

    pub fn write(&self, text: &str, inputs: &[PathBuf]) -> Result<(), Problem> {
        if inputs.iter().any(|input| self.is(input)) {
            return Err(self.cannot("the program loads it"));
        }
        replace(&self.target, text.as_bytes()).map_err(|error| self.cannot(error))
    }

    fn is(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|real| real == self.target)
    }

    fn cannot(&self, why: impl std::fmt::Display) -> Problem {
        Problem::new(format!("cannot write {}: {why}", self.named.display()))
    }
}

/// An old file stays whole unless the new one is.
fn replace(target: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let old = target.metadata().ok();
    // A device or a pipe has no old contents to keep, and must not be renamed over.
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return std::fs::write(target, bytes);
    }
    let folder = target.parent().filter(|folder| folder != &"").unwrap_or(Path::new("."));
    let mut draft = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    old.into_iter().try_for_each(|old| draft.as_file().set_permissions(old.permissions()))?;
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(target).map(drop).map_err(|failure| failure.error)
}
