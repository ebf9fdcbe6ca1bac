//! Every way in which loading reaches a file, so that a program from the playground can be kept from the disk.

use std::fmt::Display;
use std::fs;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use loopcheck_node::built_in;
use loopcheck_script::{Goal, Specifier, Via};

use super::resolve::{self, Found, Resolvers};
use crate::paths;
use crate::problem::Problem;
use crate::source::{Shelf, Source};

pub enum Files {
    Disk(Box<Resolvers>),
    /// These are all there are. Nothing is asked of the file system, not even whether a file exists.
    Sealed(Shelf),
}

/// Above the biggest bundles. A syntax tree and its code may take fifty times as much as their text.
const MOST_BYTES: usize = 16 << 20;

const SEALED: &str = "the playground reads no files; check this program with `loopcheck check`";

/// The path from the root, without `.` and `..`.
pub fn normalised(path: &Path) -> PathBuf {
    let mut normal = PathBuf::from("/");
    for part in path.components() {
        match part {
            Component::Normal(name) => normal.push(name),
            Component::ParentDir => _ = normal.pop(),
            Component::Prefix(_) | Component::RootDir => normal.push(part),
            Component::CurDir => {}
        }
    }
    normal
}

/// `-` is standard input.
pub fn read(path: &Path) -> Result<Source, Problem> {
    let name = if path == "-" { "<stdin>".into() } else { path.display().to_string() };
    let cannot = |why: &dyn Display| format!("cannot read {name}: {why}");
    let mut bytes = Vec::new();
    let mut take = |from: &mut dyn Read| from.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes);
    if path == "-" { take(&mut io::stdin()) } else { fs::File::open(path).and_then(|mut file| take(&mut file)) }
        .map_err(|error| Problem::new(cannot(&error)))?;
    if bytes.len() > MOST_BYTES {
        return Err(Problem::new(cannot(&format!("it is larger than {} MiB", MOST_BYTES >> 20))));
    }
    match str::from_utf8(&bytes) {
        Ok(text) => Ok(Source::new(name, path, text)),
        Err(error) => {
            let start = Source::new(&name, path, &String::from_utf8_lossy(&bytes[..error.valid_up_to()]));
            Err(Problem::at(
                start.place(start.text.len()),
                cannot(&"it is not UTF-8 text from here on: save it as UTF-8"),
            ))
        }
    }
}

fn on_shelf(shelf: Shelf, real: &Path) -> Option<&'static str> {
    shelf.iter().find(|(path, _)| normalised(Path::new(path)) == real).map(|&(_, text)| text)
}

impl Files {
    pub fn of(entry: &Source) -> Self {
        entry.shelf.map_or_else(|| Files::Disk(Box::new(Resolvers::with(&[]))), Files::Sealed)
    }

    pub fn working_folder(&self) -> Option<PathBuf> {
        match self {
            Files::Disk(_) => Some(paths::working_folder()),
            Files::Sealed(_) => Some("/".into()),
        }
    }

    /// The real path of the entry, which need not be a file.
    pub fn locate_entry(&self, path: &Path) -> PathBuf {
        match self {
            Files::Disk(_) => {
                let path = self.working_folder().unwrap_or_default().join(path);
                let in_folder = || Some(paths::real(path.parent()?).ok()?.join(path.file_name()?));
                paths::real(&path).ok().or_else(in_folder).unwrap_or(path)
            }
            Files::Sealed(_) => normalised(path),
        }
    }

    /// The real path of a file. The error is of the kind `PermissionDenied` only if the program is sealed.
    pub fn locate(&self, path: &Path) -> io::Result<PathBuf> {
        match self {
            Files::Disk(_) => match paths::real(path) {
                Ok(real) if real.is_file() => Ok(real),
                Ok(_) => Err(io::Error::other("it is not a file")),
                Err(error) => Err(io::Error::other(error)),
            },
            Files::Sealed(shelf) => Some(normalised(path))
                .filter(|real| on_shelf(shelf, real).is_some())
                .ok_or_else(|| io::Error::new(io::ErrorKind::PermissionDenied, SEALED)),
        }
    }

    pub fn read(&self, real: &Path) -> Result<Source, Problem> {
        match self {
            Files::Disk(_) => read(real),
            Files::Sealed(shelf) => on_shelf(shelf, real)
                .map(|text| Source::new(real.display().to_string(), real, text))
                .ok_or_else(|| Problem::new(SEALED)),
        }
    }

    /// Whether Node takes this JavaScript for CommonJS whatever its syntax.
    pub fn must_be_commonjs(&self, real: &Path) -> bool {
        matches!(self, Files::Disk(resolvers) if resolvers.must_be_commonjs(real))
    }

    /// What the file at `referrer` means by a specifier.
    pub fn find(&self, referrer: &Path, specifier: &Specifier, is_node: bool) -> Result<Found, String> {
        let Specifier { text, via } = specifier;
        match self {
            Files::Disk(resolvers) => resolvers.find(referrer, specifier, is_node),
            Files::Sealed(_) if resolve::is_built_in(referrer) => Ok(resolve::find_part(text)),
            Files::Sealed(_) if text.starts_with("node:") || built_in::module(text).is_some() => {
                resolve::find_built_in(text, is_node)
            }
            Files::Sealed(_) => {
                let folder = referrer.parent().unwrap_or(referrer);
                let mut names = [text.clone()].into_iter().chain(resolve::typescript_twins(text));
                let real = names.find_map(|name| self.locate(&folder.join(name)).ok());
                let real = real.ok_or_else(|| format!("cannot load `{text}`: {SEALED}"))?;
                let usual = if *via == Via::Require { Goal::CommonJs } else { Goal::Imported };
                let goal = resolve::goal_by_name(&real).unwrap_or(usual);
                Ok(Found::File(real, goal))
            }
        }
    }
}
