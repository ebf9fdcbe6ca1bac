//! A program: its entry, its directives, and the sources that it shares with its runs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use loopcheck_host::{ByType, Executable, Model, Options, Platform, Quirks, Speculations, State, Stop};
use loopcheck_node::profiles;
use loopcheck_node::suite::{Notice, Orders};
use loopcheck_script::{Allowance, Language, Site, Specifier, Uses};
use loopcheck_web::UserAction;
use serde_json::Value;

use super::claim::Expression;
use super::directives::Directives;
use super::loaded::{Beginning, Library, Loaded};
use super::sources::Sources;
use super::{html, resolve};
use crate::problem::Problem;
use crate::source::{Place, Source};

/// The name of the entry of a program that runs tests. There is no such file.
const RUNNER: &str = "(loopcheck).cjs";

/// For the run of a configuration.
const MOST_TURNS: usize = 10_000;
const MOST_WORK_OF_A_TURN: u64 = 50_000_000;

/// An entry file, and the modules that it is known to need. Its runs add to those.
pub struct Program {
    pub directives: Directives,
    pub model: Model,
    /// What its searches have learnt of its readings and draws.
    pub uses: Uses,
    /// With this, each run starts there.
    pub beginning: Option<Beginning>,
    entry: Source,
    pub(super) library: Library,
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
        let mut sources = Sources::new(source.clone(), language, model, directives.surroundings, run_configuration);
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

/// A project's configuration is a program too. This is the [`Evaluator`](super::vite::Evaluator) that loading is given.
fn run_configuration(root: &Path, job: &Value) -> Result<String, Problem> {
    let mut program = Program::for_tests(root, Model::default(), false)?;
    let speculations = Speculations::of_a_runner();
    let (mut executable, initial) = program.open(program.model, speculations)?;
    let mut state =
        Arc::new(executable.amend_start(&initial, |host| host.state::<Orders>().job = Some(job.to_string())));
    let allowance = Allowance { work: MOST_WORK_OF_A_TURN, ..Allowance::default() };
    for _ in 0..MOST_TURNS {
        let Some(&turn) = state.turns().first() else { break };
        let taken = executable.take(&state, turn, &[], &allowance).map_err(|stop| match stop {
            Stop::Unsupported { feature, at } => Problem::at(program.place(at), format!("{feature} is not supported")),
            Stop::NeedsModule { referrer, specifier, at } => (program.resolve(referrer, &specifier, at).err())
                .unwrap_or_else(|| Problem::new(format!("it cannot load `{}`", specifier.text))),
            _ => Problem::new("a single run cannot take one of its turns"),
        })?;
        for notice in taken.transcript.notices.get::<Vec<Notice>>().into_iter().flatten() {
            match notice {
                Notice::Answer(json) => return Ok(json.clone()),
                Notice::Fault(message, _) => return Err(Problem::new(message)),
                _ => {}
            }
        }
        let Some(next) = taken.next else { break };
        state = next;
    }
    Err(Problem::new("it does not come to an end"))
}
