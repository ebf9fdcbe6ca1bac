//! The sources that a program is known to need, by number.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf, is_separator};
use std::sync::Arc;

use loopcheck_host::{Model, Platform, Profile};
use loopcheck_script::{Goal, Language, LoadFault, Site, Specifier, Transpiler, Via};
use loopcheck_web::{Markup, Surroundings};

use super::boundary::Boundary;
use super::claim::Expression;
use super::files::Files;
use super::resolve::{self, Found, entry_goal};
use super::source_map;
use super::tsconfig::Tsconfigs;
use super::vite::{Evaluator, Vite};
use crate::paths;
use crate::problem::Problem;
use crate::source::{Place, Source};

pub(super) struct Sources {
    pub model: Model,
    pub surroundings: Surroundings,
    /// The first is the entry.
    pub units: Vec<Unit>,
    /// Those that are the expressions of claims.
    pub observers: Vec<u32>,
    /// For each realm, the source at each real path, by which two specifiers are known to name one module.
    pub numbers: HashMap<(usize, PathBuf), u32>,
    /// The kind of each realm, and the source that it starts with.
    pub realms: Vec<(&'static Profile, u32)>,
    /// The literal `require`s of this many sources have been tried.
    pub surveyed: usize,
    pub files: Files,
    pub tsconfigs: Tsconfigs,
    pub build: OnceCell<Build>,
    pub evaluator: Evaluator,
    /// Its entry is a test runner, which loads the rest.
    pub runs_tests: bool,
    /// By realm: the entry if it is a page, and those of frames.
    pub pages: BTreeMap<usize, Page>,
}

/// A source, and how it is read.
pub(super) struct Unit {
    pub source: Source,
    /// What is compiled, if that is only a part of the text.
    pub code: Option<String>,
    /// Whose machine compiles it.
    pub realm: usize,
    /// Absolute, and without links if it is a file.
    pub real: PathBuf,
    pub language: Language,
    pub goal: Goal,
    /// If a test runner has said.
    pub transpiler: Option<Transpiler>,
    /// What each specifier names. `None` is a module that is missing.
    pub resolutions: HashMap<Specifier, Option<u32>>,
    /// Its literal `require`s that could not be loaded ahead.
    pub unresolved: HashSet<Specifier>,
    /// It only stands for a module that Node cannot load.
    pub fault: Option<LoadFault>,
    /// It is no code, but what `fs` has asked for.
    pub is_data: bool,
}

impl Unit {
    pub fn new(realm: usize, source: Source, real: PathBuf, language: Language, goal: Goal) -> Self {
        Unit {
            source,
            code: None,
            realm,
            real,
            language,
            goal,
            transpiler: None,
            resolutions: HashMap::new(),
            unresolved: HashSet::new(),
            fault: None,
            is_data: false,
        }
    }

    /// It is the expression of a claim, which has no path.
    pub fn is_observer(&self) -> bool {
        self.real.as_os_str().is_empty()
    }

    /// Whether it stands for a file or a part of one, and is neither a claim nor made of a string.
    pub fn is_of_file(&self) -> bool {
        !self.is_observer() && !self.is_data && !matches!(self.goal, Goal::Dynamic(_))
    }
}

/// What the windows of a realm show.
pub(super) struct Page {
    pub markup: Arc<Markup>,
    /// What its import maps make of each name.
    pub import_map: BTreeMap<String, String>,
    /// How a run has asked for it, if it is a frame's.
    pub request: String,
}

/// What the project's bundler is set to do.
pub(super) struct Build {
    pub vite: Vite,
    /// They have the configuration's conditions.
    pub files: Option<Files>,
}

fn require_json(source: &Source) -> Result<(), Problem> {
    serde_json::from_str::<serde::de::IgnoredAny>(&source.text).map(drop).map_err(|error| {
        let before: usize = source.text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        Problem::at(source.place(before + error.column().saturating_sub(1)), format!("syntax error in JSON: {error}"))
    })
}

impl Sources {
    pub fn new(
        source: Source,
        language: Language,
        model: Model,
        mut surroundings: Surroundings,
        evaluator: Evaluator,
    ) -> Self {
        let (files, is_node) = (Files::of(&source), model.platform == Platform::Node);
        let real = files.locate_entry(&source.path);
        let (numbers, goal) = (HashMap::from([((0, real.clone()), 0)]), entry_goal(&source.path));
        // Node reads its entry as it would read any file that is required, `package.json` included.
        let itself = Specifier { text: paths::for_program(&real), via: Via::Require };
        let goal = match (is_node && goal == Goal::Either).then(|| files.find(&real, &itself, true)) {
            Some(Ok(Found::File(_, goal))) => goal,
            Some(_) => Goal::CommonJs,
            None => goal,
        };
        surroundings.entry_path = paths::for_program(&real);
        let mut sources = Sources {
            model,
            surroundings,
            units: vec![Unit::new(0, source, real, language, goal)],
            observers: Vec::new(),
            numbers,
            realms: vec![(if is_node { &loopcheck_node::profiles::NODE } else { &loopcheck_web::profiles::WINDOW }, 0)],
            surveyed: 0,
            files,
            tsconfigs: Tsconfigs::default(),
            build: OnceCell::new(),
            evaluator,
            runs_tests: false,
            pages: BTreeMap::new(),
        };
        sources.units[0].source = sources.with_map(sources.entry().clone(), &sources.units[0].real);
        sources
    }

    pub fn entry(&self) -> &Source {
        &self.units[0].source
    }

    pub fn is_node(&self) -> bool {
        self.model.platform == Platform::Node
    }

    pub fn folder(&self) -> &Path {
        self.units[0].real.parent().unwrap_or(Path::new(""))
    }

    pub fn place(&self, site: Site) -> Place {
        let mut place = self.units[site.source as usize].source.place(site.offset as usize);
        let is_namesake = |it: &&Source| it.name.ends_with(&place.label) && it.name != place.file;
        let namesakes =
            self.all().filter(is_namesake).filter(|it| it.package().is_none() || place.label.contains(is_separator));
        let namesakes: Vec<_> = namesakes.map(|it| Path::new(&it.name)).collect();
        while namesakes.iter().any(|it| it.ends_with(&place.label)) && place.label.len() < place.file.len() {
            let folders = &place.file[..place.file.len() - place.label.len() - 1];
            place.label = place.file[folders.rfind(is_separator).map_or(0, |slash| slash + 1)..].into();
        }
        place
    }

    /// With those that source maps name.
    pub fn all(&self) -> impl Iterator<Item = &Source> {
        self.units.iter().flat_map(|unit| unit.source.with_originals())
    }

    pub fn package(&self, source: u32) -> Option<String> {
        self.units[source as usize].source.package()
    }

    /// White space in front gives the expression the place where it was written.
    pub fn observe(&mut self, Expression { text, at }: &Expression) {
        let (name, line, column) = at.as_ref().map_or(("--claim", 1, 1), |at| (&at.file, at.line, at.column));
        let source = Source::new(name, name, &format!("{}{}{text}", "\n".repeat(line - 1), " ".repeat(column - 1)));
        self.surroundings.has_invariant = true;
        self.observers.push(self.units.len() as u32);
        self.units.push(Unit::new(0, source, PathBuf::new(), Language::JavaScript, Goal::Expression));
    }

    pub fn forget_from(&mut self, first: usize) {
        self.units.truncate(first);
        self.numbers.retain(|_, number| (*number as usize) < first);
    }

    pub fn load(
        &mut self,
        realm: usize,
        real: PathBuf,
        goal: Goal,
        specifier: &Specifier,
        at: Site,
    ) -> Result<u32, Problem> {
        let refuse = |message| Problem::at(self.place(at), message);
        let language = resolve::language(&real).map_err(|why| refuse(format!("{}: {why}", specifier.text)))?;
        if specifier.via == Via::ImportJson && language != Language::Json {
            return Err(refuse(format!("`{}` is imported as JSON, but is no `.json` file", specifier.text)));
        }
        if let Some(&known) = self.numbers.get(&(realm, real.clone())).filter(|_| goal != Goal::Script) {
            return Ok(known);
        }
        let source = self.read_module(&real, at)?;
        if language == Language::Json {
            require_json(&source)?;
        }
        Ok(self.add(realm, self.with_map(source, &real), real, language, goal))
    }

    /// A package's places are told by its name, so its maps are not read.
    pub fn with_map(&self, mut source: Source, real: &Path) -> Source {
        let read = || source_map::mapping(&source, real, &self.files, |path| self.shown(path));
        source.mapping = (!resolve::is_installed(real)).then(read).flatten().map(Arc::new);
        source
    }

    pub fn boundary(&self) -> Boundary<'_> {
        if self.runs_tests { Boundary::of_suite(self.folder()) } else { Boundary::of_program(&self.units[0].real) }
    }

    /// A file that the program asks for `at` some place.
    pub fn read_module(&self, real: &Path, at: Site) -> Result<Source, Problem> {
        let refuse = |message| Problem::at(self.place(at), message);
        let is_outside = |real: PathBuf| !resolve::is_installed(&real) && !self.boundary().contains(&real);
        if self.runs_tests && paths::real(real).is_ok_and(is_outside) {
            let (file, why) = (real.display(), self.boundary().refusal());
            return Err(refuse(format!(
                "loading `{file}` is not supported: {why}. Run loopcheck in a folder that holds both"
            )));
        }
        let mut source = self.files.read(real).map_err(|it| if it.at.is_some() { it } else { refuse(it.message) })?;
        source.name = self.shown(real).display().to_string();
        Ok(source)
    }

    pub fn add(&mut self, realm: usize, source: Source, real: PathBuf, language: Language, goal: Goal) -> u32 {
        // A classic script is not the module of the same file.
        if goal == Goal::Script {
            self.units.push(Unit::new(realm, source, real, language, goal));
            return self.units.len() as u32 - 1;
        }
        *self.numbers.entry((realm, real.clone())).or_insert_with(|| {
            self.units.push(Unit::new(realm, source, real, language, goal));
            self.units.len() as u32 - 1
        })
    }

    /// What reports call a file: its path from where the entry was named, or else from the working folder.
    pub fn shown(&self, real: &Path) -> PathBuf {
        let entry = &self.units[0];
        let beside = entry.real.parent().and_then(|folder| real.strip_prefix(folder).ok());
        let relative = || real.strip_prefix(self.files.working_folder()?).ok();
        let beside = beside.filter(|_| !self.runs_tests);
        beside.map_or_else(|| relative().unwrap_or(real).to_owned(), |rest| entry.source.path.with_file_name(rest))
    }
}
