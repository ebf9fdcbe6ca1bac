//! Writing the files that a command line asks for.

use std::io::Write;
use std::path::Path;

/// An old file stays whole unless the new one is.
pub fn replace(target: &Path, bytes: &[u8]) -> std::io::Result<()> {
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
