//! What a bundler adds to loading: aliases, paths from the site's root, imports of what is no code, and a build's settings.

use std::path::{Path, PathBuf};

use loopcheck_node::built_in;
use loopcheck_script::{DECORATING_MODULE, Goal, Language, Lowering, Site, Specifier, Transpiler, Via};

use super::assets::{self, Asset};
use super::files::Files;
use super::resolve::{self, Found, Resolvers};
use super::sources::{Build, Sources, Unit};
use super::tsconfig::{self, JsxSettings};
use super::vite::Vite;
use crate::paths;
use crate::problem::Problem;
use crate::source::Source;

const PRELUDE: &str = "loopcheck:define";
/// Where the modules seem to be that loopcheck adds, so that they count as a package.
const ADDED: &str = "/node_modules/(the build)";

fn is_bare(specifier: &str) -> bool {
    !specifier.starts_with(['.', '/']) && !specifier.contains(':')
}

impl Sources {
    /// It is read when a module of a browser's first needs it.
    pub(super) fn build(&self) -> &Build {
        self.build.get_or_init(|| {
            let vite =
                if let Files::Disk(_) = self.files { Vite::of(self.folder(), self.evaluator) } else { Vite::default() };
            let files = vite.is_configured.then(|| Files::Disk(Box::new(Resolvers::with(&vite.conditions))));
            Build { vite, files }
        })
    }

    /// What the verdicts rest on, of how the program was loaded.
    pub(super) fn assumptions(&self) -> Vec<String> {
        let Some(Build { vite, .. }) = self.build.get() else { return Vec::new() };
        let is_own = |unit: &&Unit| !resolve::is_installed(&unit.real);
        let reads_environment = self.units.iter().filter(is_own).any(|it| it.source.text.contains("import.meta.env"));
        let environment = reads_environment.then(|| "`import.meta.env` is that of Vite's development server.".into());
        let plugins = vite.odd_plugins.iter().map(|name| format!("Vite's plugin `{name}` does not change the code."));
        environment.into_iter().chain(plugins).collect()
    }

    /// How to compile a unit that no test runner has lowered.
    pub(super) fn transpiler_of(&self, unit: &Unit) -> Result<Transpiler, Problem> {
        let (text, is_node) = (&unit.source.text, self.is_node());
        let may_be_module = !matches!(unit.goal, Goal::Script | Goal::Expression | Goal::Dynamic(_))
            && (text.contains("import") || text.contains("export") || resolve::has_jsx_by_name(&unit.real));
        let vite = (may_be_module && !is_node).then(|| &self.build().vite);
        let environment = vite.map(Vite::environment);
        if resolve::is_built_in(&unit.real)
            || resolve::is_installed(&unit.real) && !resolve::has_jsx_by_name(&unit.real)
        {
            return Ok(Transpiler { environment, ..Transpiler::default() });
        }
        let needs_it = text.contains("import.meta.env") || resolve::has_jsx_by_name(&unit.real);
        if let Some(problem) = vite.and_then(|it| it.problem.clone()).filter(|_| needs_it) {
            return Err(problem);
        }
        let is_built = unit.language == Language::TypeScript || resolve::has_jsx_by_name(&unit.real);
        let is_on_disk = matches!(self.files, Files::Disk(_)) && (is_built || vite.is_some());
        let tsconfig = is_on_disk.then(|| self.tsconfigs.of(&unit.real)).flatten();
        let (lowering, none) = (vite.filter(|it| it.is_configured).map(|_| Lowering::Vite), JsxSettings::default());
        let own = tsconfig::transpiler(&unit.real, tsconfig.as_deref(), lowering, vite.map_or(&none, |it| &it.jsx));
        Ok(Transpiler {
            // Neither Node nor a page's own scripts have it.
            jsx: own.jsx.filter(|_| is_built || vite.is_some() && unit.code.is_none()),
            environment,
            prelude: vite.is_some_and(|it| !it.prelude.is_empty()).then_some(PRELUDE),
            ..own
        })
    }

    /// A module that the compiler has had a file import.
    pub(super) fn add_implicit(&mut self, realm: usize, specifier: &str) -> Option<u32> {
        let (text, language) = match specifier {
            DECORATING_MODULE => (built_in::part("./decorators.ts")?.text, Language::TypeScript),
            PRELUDE => (self.build().vite.prelude.clone(), Language::JavaScript),
            _ => return None,
        };
        let real = Path::new(ADDED).join(specifier);
        Some(self.add(realm, Source::new(specifier, &real, &text), real, language, Goal::Module))
    }

    /// Where the file may be that a URL's path from the root names.
    pub(super) fn under_roots(&self, path: &str) -> Vec<PathBuf> {
        let page = self.surroundings.markup.as_ref().map(|_| self.folder());
        let roots = page.into_iter().chain(self.build().vite.roots.iter().map(PathBuf::as_path));
        roots.map(|root| root.join(path.trim_start_matches('/'))).collect()
    }

    /// What a unit means by a specifier, which has no query.
    pub(super) fn find_file(&self, unit: &Unit, Specifier { text, via }: &Specifier) -> Result<Found, String> {
        let (is_node, is_own) = (self.is_node(), !resolve::is_installed(&unit.real));
        let build = (!is_node).then(|| self.build());
        if let Some(problem) = build.and_then(|it| it.vite.problem.as_ref()).filter(|_| is_own && is_bare(text)) {
            return Err(problem.message.clone());
        }
        let aliased = build.and_then(|it| it.vite.aliased(text));
        let (files, text) =
            (build.and_then(|it| it.files.as_ref()).unwrap_or(&self.files), aliased.as_ref().unwrap_or(text));
        let from = |referrer: &Path, text: String| files.find(referrer, &Specifier { text, via: *via }, is_node);
        let first_of = |paths: Vec<PathBuf>| {
            paths.iter().find_map(|path| {
                let (beside, name) = (path.with_file_name(unit.real.file_name()?), path.file_name()?.display());
                from(&beside, format!("./{name}")).ok().filter(|it| matches!(it, Found::File(..)))
            })
        };
        let is_from_root = !is_node && text.starts_with('/') && !text.starts_with("//");
        if is_from_root && matches!(files, Files::Disk(_)) && (*via != Via::Require || aliased.is_some()) {
            let absolute = aliased.iter().map(|it| paths::from_program(it));
            return Ok(first_of(absolute.chain(self.under_roots(text)).collect()).unwrap_or(Found::Missing));
        }
        let may_be_mapped = is_own && is_bare(text) && (!is_node || unit.language == Language::TypeScript);
        let mapped = || match self.files {
            Files::Disk(_) if may_be_mapped => first_of(self.tsconfigs.paths_for(&unit.real, text)),
            _ => None,
        };
        // Unless the build is known to follow `paths`, they may only be there to find a package's types.
        if let Some(found) = build.filter(|it| it.vite.reads_tsconfig).and_then(|_| mapped()) {
            return Ok(found);
        }
        match from(&unit.real, text.clone()) {
            missing @ (Err(_) | Ok(Found::Missing | Found::Failing(_))) => mapped().map_or(missing, Ok),
            found => found,
        }
    }

    /// The module that stands for a style sheet, an image or the like, if the specifier names one.
    pub(super) fn find_asset(
        &mut self,
        referrer: u32,
        specifier: &Specifier,
        at: Site,
    ) -> Result<Option<u32>, Problem> {
        let (unit, refuse) = (&self.units[referrer as usize], |message| Problem::at(self.place(at), message));
        let (path, query) = specifier.text.split_once('?').unwrap_or((&specifier.text, ""));
        if self.is_node() || specifier.via == Via::ImportJson {
            return Ok(None);
        }
        let Ok(Found::File(real, _)) = self.find_file(unit, &Specifier { text: path.into(), via: specifier.via })
        else {
            return Ok(None);
        };
        let Some(asset) = Asset::of(&real, query) else { return Ok(None) };
        let (realm, name) = (unit.realm, self.shown(&real).display().to_string());
        let url = self.build().vite.roots.iter().rev().find_map(|root| real.strip_prefix(root).ok());
        let url = url.map_or_else(|| self.url_of(&real), |inside| format!("/{}", paths::for_program(inside)));
        let read = || self.files.read(&real).map(|it| it.text).map_err(|problem| problem.message);
        let code = assets::module(asset, &url, read).map_err(|why| refuse(format!("{name}: {why}")))?;
        let real = Path::new(ADDED).join(format!("{}?{query}", url.trim_start_matches('/')));
        Ok(Some(self.add(realm, Source::new(name, &real, &code), real, Language::JavaScript, Goal::Module)))
    }
}
