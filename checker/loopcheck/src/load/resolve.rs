//! Which file a specifier names, as Node or a bundler for browsers finds it, and how that file is read.

use std::path::{Path, PathBuf};

use loopcheck_node::built_in;
use loopcheck_script::{ErrorKind, Goal, Language, Specifier, Via};
use oxc_resolver::{ModuleType, Resolution, ResolveError, ResolveOptions, Resolver};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::paths;

/// What to do about code that only another compiler understands.
pub const BUILD_IT: &str = "build the project with source maps, as by `vite build --sourcemap --minify false`, and check the \
    page that comes out";

pub enum Found {
    /// By its real path.
    File(PathBuf, Goal),
    /// A package's `browser` field replaces it with nothing.
    Empty,
    Missing,
    Failing(Failure),
    /// One of Node's own modules, or a part of one.
    BuiltIn(built_in::Embedded),
}

/// Why Node would not load what a specifier names.
pub struct Failure {
    pub kind: ErrorKind,
    pub code: &'static str,
    pub message: String,
    /// The same for the program's author.
    pub advice: String,
}

pub struct Resolvers {
    import: Resolver,
    require: Resolver,
    node_import: Resolver,
    node_require: Resolver,
    /// Node's own rules, for JavaScript. The two above are looser, since TypeScript may be compiled before Node sees it.
    exact_import: Resolver,
    exact_require: Resolver,
}

pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// `Err` says why a kind of file is refused.
pub fn language(path: &Path) -> Result<Language, String> {
    let is_svelte = path.file_stem().is_some_and(|stem| extension(Path::new(stem)) == "svelte") && !is_installed(path);
    let kind = match extension(path).as_str() {
        ending if is_svelte || matches!(ending, "vue" | "svelte" | "astro" | "marko" | "mdx") => {
            return Err(format!("a file that needs its framework's compiler is not supported: {BUILD_IT}"));
        }
        "ts" | "mts" | "cts" | "tsx" => return Ok(Language::TypeScript),
        "json" => return Ok(Language::Json),
        "html" | "htm" => "an HTML page",
        "md" | "markdown" => "Markdown",
        "css" | "scss" | "less" => "a style sheet",
        "svg" | "png" | "jpg" | "jpeg" | "gif" | "webp" => "an image",
        "wasm" => "WebAssembly",
        "node" => "a native addon",
        _ => return Ok(Language::JavaScript),
    };
    Err(format!("{kind} is not supported"))
}

pub fn has_jsx_by_name(path: &Path) -> bool {
    matches!(extension(path).as_str(), "jsx" | "tsx")
}

/// The goal that a file's name alone decides.
pub fn goal_by_name(path: &Path) -> Option<Goal> {
    match extension(path).as_str() {
        "mjs" | "mts" => Some(Goal::Module),
        "cjs" | "cts" => Some(Goal::CommonJs),
        _ => None,
    }
}

pub fn entry_goal(path: &Path) -> Goal {
    goal_by_name(path).unwrap_or(Goal::Either)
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
    let twins = [(".js", ".ts"), (".js", ".tsx"), (".jsx", ".tsx"), (".mjs", ".mts"), (".cjs", ".cts")];
    twins
        .into_iter()
        .filter_map(move |(compiled, source)| Some(format!("{}{source}", specifier.strip_suffix(compiled)?)))
}

impl Resolvers {
    /// Each also has the `more` conditions.
    pub fn with(more: &[String]) -> Self {
        let list = |words: &str| words.split(' ').map(String::from).collect::<Vec<_>>();
        let options = |conditions, main_fields| ResolveOptions {
            condition_names: [&list(conditions), more].concat(),
            main_fields: list(main_fields),
            alias_fields: vec![list("browser")],
            extensions: list(".js .ts .mjs .mts .cjs .cts .json .jsx .tsx .node"),
            module_type: true,
            node_path: false,
            ..ResolveOptions::default()
        };
        let import = Resolver::new(options("browser import", "browser module main"));
        let for_node = |conditions| ResolveOptions {
            builtin_modules: true,
            alias_fields: Vec::new(),
            ..options(conditions, "main")
        };
        let exact = |conditions, fully_specified| {
            import.clone_with_options(ResolveOptions {
                extensions: list(".js .json .node"),
                fully_specified,
                ..for_node(conditions)
            })
        };
        Resolvers {
            require: import.clone_with_options(options("browser require", "browser main")),
            node_import: import.clone_with_options(for_node("node module-sync import")),
            node_require: import.clone_with_options(for_node("node module-sync require")),
            exact_import: exact("node module-sync import", true),
            exact_require: exact("node module-sync require", false),
            import,
        }
    }

    /// What the file at `referrer` means by a specifier.
    pub fn find(&self, referrer: &Path, Specifier { text, via }: &Specifier, is_node: bool) -> Result<Found, String> {
        let folder = referrer.parent().unwrap_or(referrer);
        if is_built_in(referrer) {
            return Ok(find_part(text));
        } else if text.starts_with("node:") {
            return find_built_in(text, is_node);
        }
        let file =
            Url::parse(text).ok().filter(|_| is_node && *via != Via::Require).and_then(|url| paths::of_url(&url));
        let path = file.or_else(|| {
            (text.starts_with('/') && (is_node || *via == Via::Require)).then(|| paths::from_program(text))
        });
        let is_url = text.split('/').next().is_some_and(|first| first.contains(':')) || text.starts_with('/');
        if is_url && path.is_none() {
            return Err(format!(
                "importing the URL `{text}` is not supported: use a relative path or a package's name"
            ));
        }
        let text = &*path.as_ref().map_or(text.into(), |path| path.to_string_lossy());
        let is_exact = is_node && language(referrer) != Ok(Language::TypeScript);
        let resolver = match (is_node, via) {
            (true, Via::Require) if is_exact => &self.exact_require,
            (true, _) if is_exact => &self.exact_import,
            (true, Via::Require) => &self.node_require,
            (true, _) => &self.node_import,
            (false, Via::Require) => &self.require,
            (false, _) => &self.import,
        };
        let resolved = resolver.resolve(folder, text).or_else(|error| match error {
            ResolveError::NotFound(_) => {
                // What `import` takes is a URL.
                let decoded = percent_decode_str(text).decode_utf8().ok().filter(|_| *via != Via::Require);
                let mut others = typescript_twins(text).filter(|_| !is_exact).chain(decoded.map(String::from));
                others.find_map(|other| resolver.resolve(folder, &other).ok()).ok_or(error)
            }
            _ => Err(error),
        });
        match resolved {
            Ok(found) if found.query().or(found.fragment()).is_some() => {
                Err(format!("importing `{text}` is not supported, since it has a query or a fragment"))
            }
            Ok(found) if is_exact && let Some(failure) = wrong_kind(found.path(), text, *via) => {
                Ok(Found::Failing(failure))
            }
            // Node takes any file for CommonJS unless its name, its package or its syntax says otherwise.
            Ok(found) => {
                Ok(Found::File(found.path().to_owned(), goal(&found, if is_exact { Via::Require } else { *via })))
            }
            Err(ResolveError::Builtin { resolved, .. }) => find_built_in(&resolved, is_node),
            Err(ResolveError::Ignored(_)) => Ok(Found::Empty),
            Err(ResolveError::NotFound(_) | ResolveError::MatchedAliasNotFound(..)) => {
                match self.node_require.resolve(folder, text) {
                    Err(ResolveError::Builtin { .. }) => find_built_in(text, is_node),
                    nearby if is_node && *via != Via::Require => {
                        Ok(Found::Failing(not_found(referrer, text, nearby.ok())))
                    }
                    _ => Ok(Found::Missing),
                }
            }
            Err(error) => {
                let advice = format!("cannot resolve `{text}`: {}", describe(&error));
                let (kind, code) = match error {
                    ResolveError::PackagePathNotExported { .. } if is_node => {
                        (ErrorKind::Error, "ERR_PACKAGE_PATH_NOT_EXPORTED")
                    }
                    ResolveError::PackageImportNotDefined(..) if is_node => {
                        (ErrorKind::Type, "ERR_PACKAGE_IMPORT_NOT_DEFINED")
                    }
                    _ => return Err(advice),
                };
                Ok(Found::Failing(Failure { kind, code, message: error.to_string(), advice }))
            }
        }
    }

    pub fn must_be_commonjs(&self, real: &Path) -> bool {
        let found = || self.exact_require.resolve(real.parent()?, real.to_str()?).ok()?.module_type();
        matches!(extension(real).as_str(), "js" | "cjs") && found() == Some(ModuleType::CommonJs)
    }
}

/// The resolver's own words for some of these are Rust's debug output.
pub fn describe(error: &ResolveError) -> String {
    match error {
        ResolveError::Json(it) => format!("{} is not valid JSON: {}", it.path.display(), it.message),
        ResolveError::TsconfigLoadFailed { source, .. } if matches!(**source, ResolveError::Json(_)) => {
            describe(source)
        }
        ResolveError::TsconfigLoadFailed { path, source } => {
            format!("cannot use {}: {}", path.display(), describe(source))
        }
        ResolveError::TsconfigCircularExtend(_) => "some `tsconfig.json` files extend each other in a circle".into(),
        other => other.to_string(),
    }
}

/// Node's `import` adds no extension and opens no folder. `nearby` is what `require` or a bundler would find.
fn not_found(referrer: &Path, text: &str, nearby: Option<Resolution>) -> Failure {
    let (is_path, from) = (text.starts_with('.') || Path::new(text).has_root(), paths::for_program(referrer));
    let url =
        paths::url(referrer).and_then(|base| base.join(&paths::for_program(Path::new(text))).ok()).filter(|_| is_path);
    let (code, message) = match url.as_ref().and_then(paths::of_url) {
        Some(path) if path.is_dir() => (
            "ERR_UNSUPPORTED_DIR_IMPORT",
            format!("Directory import '{}' is not supported resolving ES modules imported from {from}", path.display()),
        ),
        Some(path) => ("ERR_MODULE_NOT_FOUND", format!("Cannot find module '{}' imported from {from}", path.display())),
        None => ("ERR_MODULE_NOT_FOUND", format!("Cannot find package '{text}' imported from {from}")),
    };
    let hint = match nearby.as_ref().and_then(|found| found.path().file_name()) {
        Some(name) => format!(": Node's `import` needs the whole path of `{}`", name.display()),
        None if is_path => String::new(),
        None => ": is its package installed?".into(),
    };
    Failure { kind: ErrorKind::Error, code, message, advice: format!("cannot find the module `{text}`{hint}") }
}

/// Node's `import` takes JSON only with its attribute, and code only by the extensions that it knows.
fn wrong_kind(path: &Path, text: &str, via: Via) -> Option<Failure> {
    let (url, extension) = (paths::url(path)?, extension(path));
    let (code, message) = match (extension.as_str(), via) {
        (_, Via::Require) | ("json", Via::ImportJson) => return None,
        ("json", _) => {
            ("ERR_IMPORT_ATTRIBUTE_MISSING", format!("Module \"{url}\" needs an import attribute of \"type: json\""))
        }
        (_, Via::ImportJson) => {
            ("ERR_IMPORT_ATTRIBUTE_TYPE_INCOMPATIBLE", format!("Module \"{url}\" is not of type \"json\""))
        }
        ("" | "js" | "mjs" | "cjs" | "ts" | "mts" | "cts" | "wasm" | "node", _) => return None,
        _ => ("ERR_UNKNOWN_FILE_EXTENSION", format!("Unknown file extension \".{extension}\" for {}", path.display())),
    };
    Some(Failure { kind: ErrorKind::Type, code, advice: format!("Node cannot import `{text}`: {message}"), message })
}
