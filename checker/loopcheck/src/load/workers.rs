//! The programs that run on other loops: workers and the server. Each has a realm, and its own copy of every module.

use std::path::{Path, PathBuf};

use loopcheck_host::Profile;
use loopcheck_script::{Goal, Language, Site, Specifier, Via};
use loopcheck_web::CODE_IN_MEMORY;

use super::sources::Sources;
use crate::paths;
use crate::problem::Problem;
use crate::source::Source;

const ORIGIN: &str = "http://localhost/";
/// Files outside the entry's folder have no place under the origin, so their URLs hold their whole paths.
const OUTSIDE: &str = "@fs/";

impl Sources {
    /// The entry's folder is the root of the site.
    pub(super) fn url_of(&self, real: &Path) -> String {
        let (prefix, path) = real.strip_prefix(self.folder()).map_or((OUTSIDE, real), |inside| ("", inside));
        format!("{ORIGIN}{prefix}{}", paths::for_program(path).trim_start_matches('/'))
    }

    fn file_at(&self, url: &str, base: &Path) -> Result<PathBuf, String> {
        self.files.locate(&self.path_at(url, base)?).map_err(|error| format!("cannot read the script `{url}`: {error}"))
    }

    /// The path for a URL, which if it is relative counts from the folder `base`.
    pub(super) fn path_at(&self, url: &str, base: &Path) -> Result<PathBuf, String> {
        let path = url.split(['?', '#']).next().unwrap_or(url);
        let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
        let file = match path.strip_prefix(ORIGIN).or_else(|| path.strip_prefix('/').filter(|it| !it.starts_with('/')))
        {
            Some(rest) => rest
                .strip_prefix(OUTSIDE)
                .map_or_else(|| self.folder().join(rest), |it| paths::from_program(&format!("/{it}"))),
            None if path.starts_with('/') || path.split('/').next().is_some_and(|first| first.contains(':')) => {
                return Err(format!("a script at `{url:.80}` is not supported: put it in a file beside the program"));
            }
            None => base.join(&*path),
        };
        Ok(file)
    }

    /// The source that a loop starts with, or that it imports by `importScripts`.
    pub(super) fn find_script(&mut self, referrer: u32, specifier: &Specifier, at: Site) -> Result<u32, Problem> {
        let own_realm = self.units[referrer as usize].realm;
        let base = self.units[self.realms[own_realm].1 as usize].real.parent().unwrap_or(Path::new(""));
        let code = specifier.text.strip_prefix(CODE_IN_MEMORY);
        let real = match code {
            // No relative import finds anything from there.
            Some(_) => Path::new(CODE_IN_MEMORY).join(self.units.len().to_string()),
            None => self.file_at(&specifier.text, base).map_err(|message| Problem::at(self.place(at), message))?,
        };
        let load = |this: &mut Self, realm, real: PathBuf, goal| {
            let Some(code) = code else { return this.load(realm, real, goal, specifier, at) };
            let source = Source::new(format!("code made at {}", this.place(at)), &real, code);
            Ok(this.add(realm, source, real, Language::JavaScript, goal))
        };
        let (profile, goal) = match specifier.via {
            Via::ImportScripts => return load(self, own_realm, real, Goal::Script),
            Via::Server => (&loopcheck_web::profiles::SERVER, Goal::Module),
            Via::ModuleWorker => (&loopcheck_web::profiles::WORKER, Goal::Module),
            _ => (&loopcheck_web::profiles::WORKER, Goal::Script),
        };
        let is_it = |&&(other, entry): &&(&Profile, u32)| {
            let unit = &self.units[entry as usize];
            (other, &unit.real, unit.goal) == (profile, &real, goal)
        };
        if let Some(&(_, entry)) = self.realms.iter().find(is_it) {
            return Ok(entry);
        }
        let entry = load(self, self.realms.len(), real, goal)?;
        self.realms.push((profile, entry));
        Ok(entry)
    }
}
