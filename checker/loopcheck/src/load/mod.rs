//! From a file to a program that is ready to run: its directives, and the modules that it imports.

mod assets;
mod boundary;
mod built_in;
mod bundler;
mod claim;
mod css_module;
mod directives;
mod disk;
mod files;
mod frames;
mod html;
mod input;
mod loaded;
mod locate;
mod markdown;
mod parts;
mod resolve;
mod source_map;
mod sources;
mod threads;
mod tsconfig;
mod vite;
mod workers;

use std::ops::Range;
use std::path::{Path, PathBuf};

pub use boundary::Boundary;
pub use claim::{Claim, Expression, Label, Property};
pub use directives::{Directives, QUIRKS, finding_name};
pub use input::{programs, read};
use loaded::Library;
pub use loaded::{Beginning, Loaded};
use loopcheck_host::{ByType, Executable, Model, Options, Platform, Quirks, Speculations, State};
use loopcheck_node::profiles;
use loopcheck_script::{File, Goal, Language, Site, Specifier, Uses};
use loopcheck_web::UserAction;
pub use parts::Part;
use sources::{Sources, Unit};

use crate::problem::Problem;
use crate::source::{Place, Source};

/// An entry file, and the modules that it is known to need. Its runs add to those.
pub struct Program {
    pub directives: Directives,
    pub model: Model,
    /// What its searches have learnt of its readings and draws.
    pub uses: Uses,
    /// With this, each run starts there.
    pub beginning: Option<Beginning>,
    entry: Source,
    library: Library,
}

/// The name of the entry of a program that runs tests. There is no such file.
const RUNNER: &str = "(loopcheck).cjs";

/// What to do about code that only another compiler understands.
const BUILD_IT: &str = "build the project with source maps, as by `vite build --sourcemap --minify false`, and check the page \
    that comes out";

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

fn entry_goal(path: &Path) -> Goal {
    resolve::goal_by_name(path).unwrap_or(Goal::Either)
}

/// The comments of an entry file, read in its own language.
fn comments(source @ Source { text, path, .. }: &Source) -> Result<Vec<Range<usize>>, Problem> {
    if html::is_page(path) {
        return html::comments(source);
    }
    let language = resolve::language(path).unwrap_or(Language::JavaScript);
    let transpiler = &tsconfig::transpiler(path, None, None, &Default::default());
    Ok(loopcheck_script::comments(&File { transpiler, ..File::new(text, language, entry_goal(path)) }))
}

impl Program {
    /// A `@host` directive overrules the platform of `model`. The others fill in what it leaves open.
    pub fn new(source: Source, model: Model) -> Result<Self, Problem> {
        let refuse = |kind| Problem::new(format!("{}: {kind} is not supported", source.path.display()));
        let is_page = html::is_page(&source.path);
        let language = match resolve::language(&source.path) {
            _ if is_page => Language::JavaScript,
            Ok(Language::Json) => return Err(refuse("JSON as a program")),
            language => language.map_err(|why| Problem::new(format!("{}: {why}", source.path.display())))?,
        };
        let mut directives = Directives::of(&source)?;
        let (platform, latency) = (directives.platform.unwrap_or(model.platform), model.latency.or(directives.latency));
        let model = Model { platform, latency, ..model };
        let model = directives.quirks.filter(|_| model.quirks == Quirks::All).map_or(model, |it| model.with_quirks(it));
        if is_page && model.platform == Platform::Node {
            return Err(refuse("a page as a program for Node"));
        }
        if let Some(place) = directives.user_places.first().filter(|_| model.platform == Platform::Node) {
            return Err(Problem::at(place.clone(), "`@user` needs a browser, and this program is for Node"));
        }
        if model.platform == Platform::Node && directives.surroundings.server.is_some() {
            return Err(refuse("`@server` under Node"));
        }
        if directives.surroundings.tabs > 1 {
            let around = &directives.surroundings;
            let rivals = [
                (model.platform == Platform::Node, "`@tabs` under Node"),
                (around.connections.is_some(), "`@tabs` with `@connections`"),
                (around.user.contains(&UserAction::Offline), "`@tabs` with `@user offline`"),
            ];
            rivals.into_iter().find(|rival| rival.0).map_or(Ok(()), |(_, kind)| Err(refuse(kind)))?;
        }
        let mut sources = Sources::new(source.clone(), language, model, directives.surroundings);
        if is_page {
            sources.read_entry_page()?;
        }
        directives.surroundings = sources.surroundings.clone();
        let (uses, library) = (Uses::default(), Library::new(sources));
        Ok(Program { directives, model, uses, beginning: None, entry: source, library })
    }

    /// A test runner in the folder `root`, as reports are to name that. Each run is told which file to load.
    pub fn for_tests(root: &Path, model: Model, has_dom: bool) -> Result<Self, Problem> {
        let source = Source::new("(the test runner)", root.join(RUNNER), &loopcheck_node::built_in::entry_for_tests());
        let program = Program::new(source, Model { platform: Platform::Node, ..model })?;
        program.library.change(|sources| {
            sources.runs_tests = true;
            sources.realms[0].0 = if has_dom { &profiles::NODE_WITH_DOM } else { &profiles::NODE_IN_TESTS };
        });
        Ok(program)
    }

    /// The source that was last made of this file.
    pub fn source_of(&self, real: &Path) -> Option<u32> {
        self.library.read(|it| it.units.iter().rposition(|it| it.is_of_file() && it.real == real)).map(|it| it as u32)
    }

    /// Whether a run has started one of Node's threads.
    pub fn has_threads(&self) -> bool {
        self.library.read(|sources| sources.is_node() && sources.realms.len() > 1)
    }

    pub fn source_count(&self) -> usize {
        self.library.read(|sources| sources.units.len())
    }

    /// Of all that it has loaded so far.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.library.read(|it| it.units.iter().filter(|it| it.is_of_file()).map(|it| it.source.path.clone()).collect())
    }

    pub fn entry(&self) -> &Source {
        &self.entry
    }

    /// The text of the file that a [`Place`] names.
    pub fn text_of(&self, file: &str) -> Option<String> {
        self.library.read(|sources| sources.all().find(|it| it.name == file).map(|it| it.text.clone()))
    }

    /// The name of the installed package that a source is of.
    pub fn package(&self, source: u32) -> Option<String> {
        self.library.read(|sources| sources.package(source))
    }

    /// What the verdicts rest on, of how it was loaded.
    pub fn assumptions(&self) -> Vec<String> {
        self.library.read(Sources::assumptions)
    }

    pub fn place(&self, site: Site) -> Place {
        self.library.read(|sources| sources.place(site))
    }

    /// The same with the name of the package, if that has the source `inside` and the site is outside all packages.
    pub fn place_with_package(&self, site: Site, inside: Option<u32>) -> Place {
        self.library.read(|sources| {
            let package = inside.filter(|_| sources.package(site.source).is_none()).and_then(|it| sources.package(it));
            Place { package, ..sources.place(site) }
        })
    }

    /// Adds an expression to evaluate in the entry's scope.
    pub fn observe(&mut self, expression: &Expression) {
        self.directives.surroundings.has_invariant = true;
        self.library.change(|sources| sources.observe(expression));
    }

    pub fn observer_sources(&self) -> impl Iterator<Item = u32> + use<> {
        self.library.read(|sources| sources.observers.clone()).into_iter()
    }

    /// Those of a single run. The platform is the program's.
    pub fn options(&self, model: Model, speculations: Speculations) -> Options {
        let (model, surroundings) =
            (Model { platform: self.model.platform, ..model }, ByType::of(self.directives.surroundings.clone()));
        Options { model, surroundings, speculations, ..Options::default() }
    }

    /// A copy for a single run.
    pub fn open(&mut self, model: Model, speculations: Speculations) -> Result<(Executable, State), Problem> {
        Ok(self.loaded()?.start(self.options(model, speculations)))
    }

    pub fn loaded(&mut self) -> Result<Loaded, Problem> {
        let Some(beginning) = self.beginning.clone() else { return self.library.loaded() };
        let mut loaded = Loaded::clone(&beginning.compiled);
        loaded.beginning = Some(beginning);
        let is_current = loaded.is_current();
        is_current.then_some(loaded).ok_or_else(|| Problem::new("a new module has changed how the program starts"))
    }

    /// Adds what a run has asked for. What was [loaded](Loaded::is_current) may not be able to take it.
    pub fn resolve(&mut self, referrer: u32, specifier: &Specifier, at: Site) -> Result<(), Problem> {
        self.library.resolve(referrer, specifier, at)
    }
}
