//! Which real files a program may read. A report quotes them, so a test suite that could name any file could show it.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::resolve;
use crate::paths;

const MANIFESTS: [&str; 2] = ["package.json", "pnpm-workspace.yaml"];

/// A project and its packages.
pub struct Boundary<'a> {
    pub project: &'a Path,
    /// Packages are looked for from here up.
    start: &'a Path,
}

/// The nearest folder with a `package.json`, or else that of the entry.
pub fn package_of(entry: &Path) -> &Path {
    let mut folders = entry.ancestors().skip(1).filter(|folder| !resolve::is_installed(folder));
    folders.find(|folder| folder.join("package.json").is_file()).or(entry.parent()).unwrap_or(entry)
}

/// A link can lead to somebody's working copy, whose hidden files, such as `.env`, are no part of the package.
fn is_published(real: &Path, package: &Path) -> bool {
    real.strip_prefix(package).is_ok_and(|rest| rest.iter().all(|name| !name.to_string_lossy().starts_with('.')))
}

impl<'a> Boundary<'a> {
    pub fn of_program(entry: &'a Path) -> Self {
        let project = package_of(entry);
        Boundary { project, start: project }
    }

    /// `root` is where the runner starts. A suite's project reaches as far up as the repository, the outermost package or
    /// the working folder does.
    pub fn of_suite(root: &'a Path) -> Self {
        let (above, working) = (|| root.ancestors().filter(|it| it.parent().is_some()), paths::working_folder());
        let repository = above().find(|folder| folder.join(".git").exists());
        let is_top = |it: &&Path| {
            Some(*it) == repository || *it == working || MANIFESTS.iter().any(|name| it.join(name).is_file())
        };
        Boundary { project: above().filter(is_top).last().unwrap_or(root), start: root }
    }

    /// Where `node_modules` and the packages in it really are. `npm link` and a `file:` dependency leave links.
    pub fn packages(&self) -> impl Iterator<Item = PathBuf> {
        let entries =
            self.start.ancestors().flat_map(|it| WalkDir::new(it.join("node_modules")).max_depth(2)).flatten();
        let targets =
            entries.filter(|it| it.depth() == 0 || it.path_is_symlink()).flat_map(|it| paths::real(it.path()));
        targets.filter(|it| {
            resolve::is_installed(it) || it.join("package.json").is_file() && !self.project.starts_with(it)
        })
    }

    pub fn contains(&self, real: &Path) -> bool {
        real.starts_with(self.project)
            || resolve::is_installed(real)
            || self.packages().any(|it| is_published(real, &it))
    }

    pub fn refusal(&self) -> String {
        format!("it is outside the project, `{}`", self.project.display())
    }
}
