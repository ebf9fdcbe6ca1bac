//! Which files a test suite may load as modules. A report quotes them, so a suite that could name any file could show it.

use std::path::Path;

use serde_json::Value;

use super::resolve;
use crate::paths;

/// `root` is the folder in which the runner starts. The project around it reaches as far up as the repository, the outermost
/// package or the working folder does. It has its packages too, also those that are links.
pub fn check(file: &Path, root: &Path) -> Result<(), String> {
    // One that is not there is left for the reader to report.
    let Some(real) = paths::real(file).ok().filter(|real| !real.starts_with(root)) else { return Ok(()) };
    let (above, working) = (|| root.ancestors().filter(|it| it.parent().is_some()), paths::working_folder());
    let repository = above().find(|folder| folder.join(".git").exists());
    let is_top = |it: &&Path| Some(*it) == repository || *it == working || it.join("package.json").is_file();
    let project = above().filter(is_top).last().unwrap_or(root);
    if real.starts_with(project) || resolve::is_installed(&real) || is_in_linked_package(&real, root) {
        return Ok(());
    }
    Err(format!(
        "loading `{}` is not supported: it is outside the project, `{}`. Run loopcheck in a folder that holds both",
        real.display(),
        project.display()
    ))
}

/// As `npm link` or a `file:` dependency leaves it.
fn is_in_linked_package(real: &Path, root: &Path) -> bool {
    real.ancestors().any(|package| {
        let manifest = std::fs::read(package.join("package.json")).unwrap_or_default();
        let manifest: Value = serde_json::from_slice(&manifest).unwrap_or_default();
        let leads_here = |link: &Path| paths::real(link).is_ok_and(|target| target == package);
        let links = |name| root.ancestors().map(move |folder| folder.join("node_modules").join(name));
        manifest["name"]
            .as_str()
            .filter(|it| !it.contains("..") && !Path::new(it).has_root())
            .into_iter()
            .flat_map(links)
            .any(|it| leads_here(&it))
    })
}
