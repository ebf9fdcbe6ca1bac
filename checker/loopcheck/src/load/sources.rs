//! The sources that a program is known to need: finding them, numbering them and compiling them.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf, is_separator};

use loopcheck_host::{ByType, Executable, Model, Options, Platform, Profile, Speculations};
use loopcheck_node::built_in::{self, Embedded};
use loopcheck_script::{Dynamic, File, Goal, Language, LoadFault, Site, SourceError, Specifier, Transpiler, Via};
use loopcheck_web::{PAGE_OF_FRAME, Surroundings, set_markup};

use super::boundary::Boundary;
use super::bundler::Build;
use super::files::Files;
use super::html::Page;
use super::resolve::{self, Found};
use super::tsconfig::Tsconfigs;
use super::{Expression, entry_goal};
use crate::paths;
use crate::problem::Problem;
use crate::source::{Place, Source};

/// A program may make new code without end.
const MOST_SOURCES: usize = 20_000;

pub(super) struct Sources {
    pub model: Model,
    pub surroundings: Surroundings,
    /// The first is the entry.
    pub units: Vec<Unit>,
    /// Those that are the expressions of claims.
    pub observers: Vec<u32>,
    /// For each realm, the source at each real path, by which two specifiers are known to name one module.
    numbers: HashMap<(usize, PathBuf), u32>,
    /// The kind of each realm, and the source that it starts with.
    pub realms: Vec<(&'static Profile, u32)>,
    /// The literal `require`s of this many sources have been tried.
    surveyed: usize,
    pub files: Files,
    pub tsconfigs: Tsconfigs,
    pub build: OnceCell<Build>,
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
    fn is_observer(&self) -> bool {
        self.real.as_os_str().is_empty()
    }

    /// Whether it stands for a file or a part of one, and is neither a claim nor made of a string.
    pub fn is_of_file(&self) -> bool {
        !self.is_observer() && !self.is_data && !matches!(self.goal, Goal::Dynamic(_))
    }
}

fn require_json(source: &Source) -> Result<(), Problem> {
    serde_json::from_str::<serde::de::IgnoredAny>(&source.text).map(drop).map_err(|error| {
        let before: usize = source.text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        Problem::at(source.place(before + error.column().saturating_sub(1)), format!("syntax error in JSON: {error}"))
    })
}

fn not_found(specifier: &Specifier) -> String {
    let hint = if specifier.text.starts_with(['.', '/']) { "" } else { ": is its package installed?" };
    format!("cannot find the module `{}`{hint}", specifier.text)
}

impl Sources {
    pub fn new(source: Source, language: Language, model: Model, mut surroundings: Surroundings) -> Self {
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
            runs_tests: false,
            pages: BTreeMap::new(),
        };
        sources.units[0].source = sources.with_map(sources.entry().clone(), &sources.units[0].real);
        sources
    }

    pub fn entry(&self) -> &Source {
        &self.units[0].source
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

    /// Compiles and links everything, reading the modules that it has not met before.
    pub fn compile(&mut self) -> Result<Executable, Problem> {
        let (model, surroundings, speculations) =
            (self.model, ByType::of(self.surroundings.clone()), Speculations::default());
        let mut page =
            Executable::new(Options { model, surroundings, speculations, ..Options::default() }, self.realms[0].0);
        self.realms[1..].iter().for_each(|&(profile, entry)| page.add_realm(profile, entry));
        self.pages.iter().for_each(|(&realm, it)| set_markup(page.vm(realm), it.markup.clone()));
        self.compile_from(0, &mut page)?;
        self.preload_requires(&mut page);
        (0..self.realms.len()).try_for_each(|realm| self.link(realm, 0, &mut page))?;
        (0..self.realms.len()).try_for_each(|realm| self.start_built_ins(realm, &mut page))?;
        page.finish_loading();
        Ok(page)
    }

    /// Adds what [`Sources::resolve`] has found, from the source `first` on, to what was compiled before. Returns whether it
    /// could, which leaves every saved state valid. If not, all must be compiled anew. What has a fault is taken back.
    pub fn extend(
        &mut self,
        page: &mut Executable,
        first: usize,
        (referrer, specifier): (u32, &Specifier),
    ) -> Result<bool, Problem> {
        let Unit { realm, ref resolutions, .. } = self.units[referrer as usize];
        let Some(&module) =
            resolutions.get(specifier).filter(|_| self.units[first..].iter().all(|it| it.realm == realm))
        else {
            return Ok(false);
        };
        page.vm(realm).begin_edition();
        page.vm(realm).resolve_module(referrer, specifier.clone(), module);
        let compiled = self.compile_from(first, page);
        let is_sound = compiled.is_ok() && {
            self.preload_requires(page);
            !self.changes_built_ins(first) && self.link(realm, first, page).is_ok()
        };
        let has_extended = page.vm(realm).end_edition(is_sound);
        if compiled.is_err() {
            self.forget_from(first);
            self.units[referrer as usize].resolutions.remove(specifier);
        }
        compiled.map(|()| has_extended)
    }

    pub fn forget_from(&mut self, first: usize) {
        self.units.truncate(first);
        self.numbers.retain(|_, number| (*number as usize) < first);
    }

    /// Links a realm's sources from `first` on.
    fn link(&self, realm: usize, first: usize, page: &mut Executable) -> Result<(), Problem> {
        let vm = page.vm(realm);
        for (referrer, unit) in (0..).zip(&self.units).skip(first).filter(|(_, unit)| unit.realm == realm) {
            unit.resolutions
                .iter()
                .for_each(|(specifier, &module)| vm.resolve_module(referrer, specifier.clone(), module));
        }
        vm.skip_sources(self.units.len());
        vm.link().map_err(|error| self.source_error(error))
    }

    /// Compiles the sources from `next` on, and all that they import statically.
    fn compile_from(&mut self, mut next: usize, page: &mut Executable) -> Result<(), Problem> {
        while let Some(&Unit { ref source, ref code, realm, ref real, ref language, ref goal, .. }) =
            self.units.get(next)
        {
            // Code in a page has the page's own address, which is the root.
            let named = if self.surroundings.markup.is_some() && code.is_some() && *real == self.units[0].real {
                self.folder()
            } else {
                real
            };
            let (url, vm) = (self.file_url(real).unwrap_or_else(|| self.url_of(named)), page.vm(realm));
            vm.skip_sources(next);
            if self.units[next].is_observer() {
                vm.compile_observer(&source.text, self.observed()).map_err(|error| self.source_error(error))?;
                next += 1;
                continue;
            }
            let observers = self.observers.iter().filter(|_| next == 0).map(|&it| &self.units[it as usize].source);
            let observers: String = observers.flat_map(|it| [&it.text, "\n"]).collect();
            let unit = &self.units[next];
            let transpiler = unit.transpiler.clone().map_or_else(|| self.transpiler_of(unit), Ok)?;
            let file = File {
                transpiler: &transpiler,
                observers: &observers,
                text: code.as_ref().unwrap_or(&source.text),
                url: &url,
                path: &paths::for_program(real),
                language: *language,
                goal: *goal,
            };
            let (compiled, key) = (vm.compile_file(file), (realm, real.clone()));
            let compiled = match compiled {
                Err(error) if self.tolerate(&error) => continue,
                compiled => compiled.map_err(|error| self.source_error(error))?,
            };
            vm.mark_bundled(compiled, self.units[next].source.bundled());
            // A script that is imported is loaded again, as a module.
            if vm.is_script(compiled) && self.numbers.get(&key) == Some(&compiled) {
                self.numbers.remove(&key);
            }
            if let Some(fault) = self.fault_of(compiled, vm.is_module(compiled)) {
                vm.fail_module(compiled, fault);
            }
            for request in vm.requests(compiled) {
                if self.find(compiled, &request.specifier, request.at)?.is_none() {
                    return Err(Problem::at(self.place(request.at), not_found(&request.specifier)));
                }
            }
            next += 1;
        }
        Ok(())
    }

    /// A `require` may never run, so one that cannot be loaded is left unresolved. It is refused if a run gets there.
    fn preload_requires(&mut self, page: &mut Executable) {
        while self.surveyed < self.units.len() {
            let referrer = self.surveyed;
            let realm = self.units[referrer].realm;
            let mut requests = page.vm(realm).requires(referrer as u32).to_vec();
            requests.sort_by_key(|request| request.may_be_missing);
            for request in requests {
                let count = self.units.len();
                let found = self.find(referrer as u32, &request.specifier, request.at);
                match found.and_then(|module| self.compile_from(count, page).map(|()| module)) {
                    Ok(Some(_)) => {}
                    Ok(None) if request.may_be_missing => {}
                    _ => {
                        self.units.drain(count..).for_each(|unit| _ = self.numbers.remove(&(realm, unit.real)));
                        page.vm(realm).forget_sources(count);
                        self.units[referrer].resolutions.remove(&request.specifier);
                        self.units[referrer].unresolved.insert(request.specifier);
                    }
                }
            }
            self.surveyed += 1;
        }
    }

    fn source_error(&self, SourceError { message, at }: SourceError) -> Problem {
        Problem::at(self.place(at), message)
    }

    /// Adds the module that a run has asked for.
    pub fn resolve(&mut self, referrer: u32, specifier: &Specifier, at: Site) -> Result<(), Problem> {
        let unit = &self.units[referrer as usize];
        if unit.is_observer() {
            return Err(Problem::at(self.place(at), "loading a module or code in a claim is not supported"));
        } else if self.units.len() > MOST_SOURCES {
            let message = format!("more than {MOST_SOURCES} modules and strings of code are not supported");
            return Err(Problem::at(self.place(at), message));
        }
        // Nothing shows that the program expects this to fail, and to go on would check a program that never ran.
        let is_needed = unit.unresolved.contains(specifier);
        match self.find(referrer, specifier, at)? {
            None if is_needed => {
                self.units[referrer as usize].resolutions.remove(specifier);
                Err(Problem::at(self.place(at), not_found(specifier)))
            }
            _ => Ok(()),
        }
    }

    /// The source that a specifier names, which is added if it is new.
    pub(super) fn find(&mut self, referrer: u32, specifier: &Specifier, at: Site) -> Result<Option<u32>, Problem> {
        let unit = &self.units[referrer as usize];
        if let Some(&known) = unit.resolutions.get(specifier) {
            return Ok(known);
        }
        if matches!(specifier.via, Via::Worker | Via::ModuleWorker | Via::Server | Via::ImportScripts) {
            let script = Some(match specifier.text.strip_prefix(PAGE_OF_FRAME) {
                _ if self.is_node() => self.find_thread(specifier, at)?,
                Some(request) => self.find_frame(request, at)?,
                None => self.find_script(referrer, specifier, at)?,
            });
            self.units[referrer as usize].resolutions.insert(specifier.clone(), script);
            return Ok(script);
        }
        let (realm, is_in_page) = (unit.realm, self.pages.contains_key(&unit.realm));
        let found = match specifier.via {
            Via::Script | Via::ModuleScript | Via::InlineScript | Via::InlineModule | Via::Handler => {
                Some(self.page_code(realm, specifier, at, false))
            }
            Via::Dynamic(how) => Some(Ok(Some(self.add_dynamic(referrer, &specifier.text, how, at)))),
            Via::Disk => Some(self.add_from_disk(realm, &paths::from_program(&specifier.text), at).map(Some)),
            Via::Lowered(lowering) => Some(self.add_lowered(&specifier.text, lowering, at).map(Some)),
            _ if let Some(module) = self.add_implicit(realm, &specifier.text) => Some(Ok(Some(module))),
            _ if let Some(module) = self.find_asset(referrer, specifier, at)? => Some(Ok(Some(module))),
            Via::Import | Via::ImportJson if is_in_page => self.page_import(realm, specifier, at),
            _ => None,
        };
        if let Some(found) = found.transpose()? {
            self.units[referrer as usize].resolutions.insert(specifier.clone(), found);
            return Ok(found);
        }
        let unit = &self.units[referrer as usize];
        let folder = unit.real.parent().unwrap_or(&unit.real);
        let of_runners = built_in::of_runners(&specifier.text).filter(|_| self.runs_tests);
        let found = (of_runners.or_else(|| built_in::library(&specifier.text)).map(|it| Ok(Found::BuiltIn(it))))
            .unwrap_or_else(|| self.find_file(unit, specifier))
            .map_err(|message| Problem::at(self.place(at), message))?;
        let module = match found {
            Found::Missing => None,
            Found::Failing(failure) => Some(self.add_failing(realm, failure, at)),
            Found::Empty => {
                let real = folder.join(format!("{} (empty)", specifier.text));
                let source = Source::new(&specifier.text, &real, "");
                Some(self.add(realm, source, real, Language::JavaScript, Goal::CommonJs))
            }
            Found::BuiltIn(Embedded { name, text, language, goal }) => {
                Some(self.add(realm, Source::new(&name, &name, &text), name.into(), language, goal))
            }
            Found::File(real, goal) => Some(self.load(realm, real, goal, specifier, at)?),
        };
        self.units[referrer as usize].resolutions.insert(specifier.clone(), module);
        Ok(module)
    }

    /// It imports from where its referrer does.
    fn add_dynamic(&mut self, referrer: u32, text: &str, how: Dynamic, at: Site) -> u32 {
        let Unit { realm, source, real, goal, .. } = &self.units[referrer as usize];
        // Code that makes itself again would otherwise be a new source each time.
        let is_same = |it: &Unit| {
            (it.realm, &it.real, it.goal, it.code.as_deref()) == (*realm, real, Goal::Dynamic(how), Some(text))
        };
        if let Some(known) = matches!(goal, Goal::Dynamic(_)).then(|| self.units.iter().position(is_same)).flatten() {
            return known as u32;
        }
        let source = Source::new(format!("code made at {}", self.place(at)), &source.path, text);
        let unit = Unit::new(*realm, source, real.clone(), Language::JavaScript, Goal::Dynamic(how));
        self.units.push(Unit { code: Some(text.into()), ..unit });
        self.units.len() as u32 - 1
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
