//! Which file a specifier names, as a bundler for browsers finds it, and how that file is read.

use std::path::{Path, PathBuf};

use loopcheck_script::{Goal, Language, Specifier, Via};
use oxc_resolver::{ModuleType, Resolution, ResolveError, ResolveOptions, Resolver};

use super::extension;

pub enum Found {
    /// By its real path.
    File(PathBuf, Goal),
    /// A package's `browser` field replaces it with nothing.
    Empty,
    Missing,
}

pub struct Resolvers {
    import: Resolver,
    require: Resolver,
    /// Only asked whether a name that no package provides is one of Node's.
    built_ins: Resolver,
}

/// `Err` names a kind of file that is not modelled.
pub fn language(path: &Path) -> Result<Language, &'static str> {
    match extension(path).as_str() {
        "ts" | "mts" | "cts" => Ok(Language::TypeScript),
        "json" => Ok(Language::Json),
        "jsx" | "tsx" => Err("JSX"),
        "html" | "htm" => Err("an HTML page"),
        "md" | "markdown" => Err("Markdown"),
        "css" | "scss" | "less" => Err("a style sheet"),
        "svg" | "png" | "jpg" | "jpeg" | "gif" | "webp" => Err("an image"),
        "vue" | "svelte" => Err("a component file"),
        "wasm" => Err("WebAssembly"),
        "node" => Err("a native addon"),
        _ => Ok(Language::JavaScript),
    }
}

/// The goal that a file's name alone decides.
pub fn goal_by_name(path: &Path) -> Option<Goal> {
    match extension(path).as_str() {
        "mjs" | "mts" => Some(Goal::Module),
        "cjs" | "cts" => Some(Goal::CommonJs),
        _ => None,
    }
}

pub fn is_installed(path: &Path) -> bool {
    path.components().any(|part| part.as_os_str() == "node_modules")
}

fn goal(resolution: &Resolution, via: Via) -> Goal {
    goal_by_name(resolution.path()).unwrap_or(match resolution.module_type() {
        Some(ModuleType::Module) => Goal::Module,
        Some(ModuleType::CommonJs) => Goal::CommonJs,
        _ if via == Via::Require || is_installed(resolution.path()) => Goal::CommonJs,
        _ => Goal::Imported,
    })
}

/// TypeScript names a file by what it will be called once compiled.
fn typescript_twins(specifier: &str) -> impl Iterator<Item = String> {
    let twins = [(".js", ".ts"), (".js", ".tsx"), (".mjs", ".mts"), (".cjs", ".cts")];
    twins
        .into_iter()
        .filter_map(move |(compiled, source)| Some(format!("{}{source}", specifier.strip_suffix(compiled)?)))
}

impl Default for Resolvers {
    fn default() -> Self {
        let list = |words: &str| words.split(' ').map(String::from).collect::<Vec<_>>();
        let options = |conditions, main_fields| ResolveOptions {
            condition_names: list(conditions),
            main_fields: list(main_fields),
            alias_fields: vec![list("browser")],
            extensions: list(".js .ts .mjs .mts .cjs .cts .json .jsx .tsx .node"),
            module_type: true,
            node_path: false,
            ..ResolveOptions::default()
        };
        let import = Resolver::new(options("browser import", "browser module main"));
        Resolvers {
            require: import.clone_with_options(options("browser require", "browser main")),
            built_ins: import.clone_with_options(ResolveOptions { builtin_modules: true, ..options("node", "main") }),
            import,
        }
    }
}

impl Resolvers {
    pub fn find(&self, folder: &Path, Specifier { text, via }: &Specifier) -> Result<Found, String> {
        let built_in = || format!("Node's built-in module `{text}` is not supported");
        if text.starts_with("node:") {
            return Err(built_in());
        }
        // In a page, a path from the root is a URL on a server whose files are not known.
        let is_url = text.split('/').next().is_some_and(|first| first.contains(':')) || text.starts_with('/');
        if is_url && !(*via == Via::Require && Path::new(text).is_absolute()) {
            return Err(format!(
                "importing the URL `{text}` is not supported: use a relative path or a package's name"
            ));
        }
        let resolver = if *via == Via::Require { &self.require } else { &self.import };
        let resolved = resolver.resolve(folder, text).or_else(|error| match error {
            ResolveError::NotFound(_) => {
                typescript_twins(text).find_map(|twin| resolver.resolve(folder, &twin).ok()).ok_or(error)
            }
            _ => Err(error),
        });
        match resolved {
            Ok(found) if found.query().or(found.fragment()).is_some() => {
                Err(format!("importing `{text}` is not supported, since it has a query or a fragment"))
            }
            Ok(found) => Ok(Found::File(found.path().to_owned(), goal(&found, *via))),
            Err(ResolveError::Ignored(_)) => Ok(Found::Empty),
            Err(ResolveError::NotFound(_) | ResolveError::MatchedAliasNotFound(..)) => {
                match self.built_ins.resolve(folder, text) {
                    Err(ResolveError::Builtin { .. }) => Err(built_in()),
                    _ => Ok(Found::Missing),
                }
            }
            Err(error) => Err(format!("cannot resolve `{text}`: {error}")),
        }
    }
}
