//! Which file a specifier names, as Node or a bundler for browsers finds it, and how that file is read.

use std::path::{Path, PathBuf};

use loopcheck_host::built_in;
use loopcheck_script::{Goal, Language, Specifier, Via};
use oxc_resolver::{ModuleType, Resolution, ResolveError, ResolveOptions, Resolver};
use percent_encoding::percent_decode_str;
use url::Url;

use super::extension;

pub enum Found {
    /// By its real path.
    File(PathBuf, Goal),
    /// A package's `browser` field replaces it with nothing.
    Empty,
    Missing,
    /// One of Node's own modules, or a part of one.
    BuiltIn(built_in::Embedded),
}

pub struct Resolvers {
    import: Resolver,
    require: Resolver,
    node_import: Resolver,
    node_require: Resolver,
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

/// Every other source has an absolute path.
pub fn is_built_in(path: &Path) -> bool {
    path.to_string_lossy().starts_with("node:")
}

/// What one built-in source imports from another.
pub fn find_part(text: &str) -> Found {
    built_in::part(text).map_or(Found::Missing, Found::BuiltIn)
}

pub fn find_built_in(text: &str, is_node: bool) -> Result<Found, String> {
    match built_in::module(text.strip_prefix("node:").unwrap_or(text)) {
        Some(module) if is_node => Ok(Found::BuiltIn(module)),
        Some(_) => Err(format!(
            "Node's built-in module `{text}` is not supported in a browser: add `// @host node`, or pass `--host node`"
        )),
        None => Err(format!("Node's built-in module `{text}` is not supported")),
    }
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
pub fn typescript_twins(specifier: &str) -> impl Iterator<Item = String> {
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
        let for_node = |conditions| {
            let options =
                ResolveOptions { builtin_modules: true, alias_fields: Vec::new(), ..options(conditions, "main") };
            import.clone_with_options(options)
        };
        Resolvers {
            require: import.clone_with_options(options("browser require", "browser main")),
            node_import: for_node("node module-sync import"),
            node_require: for_node("node module-sync require"),
            import,
        }
    }
}

impl Resolvers {
    /// What the file at `referrer` means by a specifier.
    pub fn find(&self, referrer: &Path, Specifier { text, via }: &Specifier, is_node: bool) -> Result<Found, String> {
        let folder = referrer.parent().unwrap_or(referrer);
        if is_built_in(referrer) {
            return Ok(find_part(text));
        } else if text.starts_with("node:") {
            return find_built_in(text, is_node);
        }
        let file = Url::parse(text).ok().filter(|url| is_node && *via != Via::Require && url.scheme() == "file");
        let path = file.and_then(|url| url.to_file_path().ok()).map(|path| path.to_string_lossy().into_owned());
        let text = path.as_ref().unwrap_or(text);
        // In a page, a path from the root is a URL on a server whose files are not known.
        let is_url = text.split('/').next().is_some_and(|first| first.contains(':')) || text.starts_with('/');
        if is_url && !((is_node || *via == Via::Require) && Path::new(text).is_absolute()) {
            return Err(format!(
                "importing the URL `{text}` is not supported: use a relative path or a package's name"
            ));
        }
        let resolver = match (is_node, via) {
            (true, Via::Require) => &self.node_require,
            (true, _) => &self.node_import,
            (false, Via::Require) => &self.require,
            (false, _) => &self.import,
        };
        let resolved = resolver.resolve(folder, text).or_else(|error| match error {
            ResolveError::NotFound(_) => {
                // What `import` takes is a URL.
                let decoded = percent_decode_str(text).decode_utf8().ok().filter(|_| *via != Via::Require);
                let mut others = typescript_twins(text).chain(decoded.map(String::from));
                others.find_map(|other| resolver.resolve(folder, &other).ok()).ok_or(error)
            }
            _ => Err(error),
        });
        match resolved {
            Ok(found) if found.query().or(found.fragment()).is_some() => {
                Err(format!("importing `{text}` is not supported, since it has a query or a fragment"))
            }
            Ok(found) => Ok(Found::File(found.path().to_owned(), goal(&found, *via))),
            Err(ResolveError::Builtin { resolved, .. }) => find_built_in(&resolved, is_node),
            Err(ResolveError::Ignored(_)) => Ok(Found::Empty),
            Err(ResolveError::NotFound(_) | ResolveError::MatchedAliasNotFound(..)) => {
                match self.node_require.resolve(folder, text) {
                    Err(ResolveError::Builtin { .. }) => find_built_in(text, is_node),
                    _ => Ok(Found::Missing),
                }
            }
            Err(error) => Err(format!("cannot resolve `{text}`: {error}")),
        }
    }
}
