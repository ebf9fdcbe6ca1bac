//! From a file to a page that is ready to run: its directives, and the modules that it imports.

mod built_in;
mod claim;
mod directives;
mod disk;
mod files;
mod html;
mod input;
mod markdown;
mod parts;
mod resolve;
mod workers;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

pub use claim::{Claim, Expression, Label, Property};
pub use directives::{Directives, QUIRKS, finding_name};
use files::Files;
pub use input::{programs, read};
use loopcheck_host::{ByType, Executable, Model, Options, Platform, Profile, Quirks, Speculations, State};
use loopcheck_node::built_in::{Disk, Embedded};
use loopcheck_script::{File, Goal, Language, LoadFault, Site, SourceError, Specifier, Uses, Via};
pub use parts::Part;
use resolve::Found;

use crate::problem::Problem;
use crate::source::{Place, Source};

/// More files than this are a library, even outside `node_modules`.
const MOST_OWN_FILES: usize = 8;

/// An entry file, and the modules that it is known to need. The first source is the entry.
pub struct Program {
    pub directives: Directives,
    pub model: Model,
    /// What its searches have learnt of its readings and draws.
    pub uses: Uses,
    /// All of `units` and `observers`, if they have been compiled.
    loaded: Option<Loaded>,
    units: Vec<Unit>,
    /// The expressions of claims. They are numbered after the sources.
    observers: Vec<Source>,
    /// For each realm, the source at each real path, by which two specifiers are known to name one module.
    numbers: HashMap<(usize, PathBuf), u32>,
    /// The kind of each realm, and the source that it starts with.
    realms: Vec<(&'static Profile, u32)>,
    /// The literal `require`s of this many sources have been tried.
    surveyed: usize,
    files: Files,
    disk: Disk,
    /// What a page's import maps make of each name.
    import_map: std::collections::BTreeMap<String, String>,
}

/// A page that is compiled and linked, and of which each search and each run takes a copy.
#[derive(Clone)]
pub struct Loaded(Arc<Mutex<Executable>>);

impl Loaded {
    pub fn start(&self, options: Options) -> (Executable, State) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).start(options)
    }
}

/// A source, and how it is read.
struct Unit {
    source: Source,
    /// What is compiled, if that is only a part of the text.
    code: Option<String>,
    /// Whose machine compiles it.
    realm: usize,
    /// Absolute, and without links if it is a file.
    real: PathBuf,
    language: Language,
    goal: Goal,
    /// What each specifier names. `None` is a module that is missing.
    resolutions: HashMap<Specifier, Option<u32>>,
    /// Its literal `require`s that could not be loaded ahead.
    unresolved: HashSet<Specifier>,
    /// It only stands for a module that Node cannot load.
    fault: Option<LoadFault>,
}

impl Unit {
    fn new(realm: usize, source: Source, real: PathBuf, language: Language, goal: Goal) -> Self {
        Unit {
            source,
            code: None,
            realm,
            real,
            language,
            goal,
            resolutions: HashMap::new(),
            unresolved: HashSet::new(),
            fault: None,
        }
    }
}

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
    Ok(loopcheck_script::comments(&File { text, url: "", path: "", language, goal: entry_goal(path), observers: "" }))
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

impl Program {
    /// A `@host` directive overrules the platform of `model`. The others fill in what it leaves open.
    pub fn new(source: Source, model: Model) -> Result<Self, Problem> {
        let refuse = |kind| Problem::new(format!("{}: {kind} is not supported", source.path.display()));
        let is_page = html::is_page(&source.path);
        let language = match resolve::language(&source.path) {
            _ if is_page => Language::JavaScript,
            Ok(Language::Json) => return Err(refuse("JSON as a program")),
            language => language.map_err(refuse)?,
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
        let is_node = model.platform == Platform::Node;
        if is_node && directives.surroundings.server.is_some() {
            return Err(refuse("`@server` under Node"));
        }
        let files = Files::of(&source);
        let real = files.locate_entry(&source.path);
        let (numbers, goal) = (HashMap::from([((0, real.clone()), 0)]), entry_goal(&source.path));
        // Node reads its entry as it would read any file that is required, `package.json` included.
        let itself = Specifier { text: real.to_string_lossy().into(), via: Via::Require };
        let goal = match (is_node && goal == Goal::Either).then(|| files.find(&real, &itself, true)) {
            Some(Ok(Found::File(_, goal))) => goal,
            Some(_) => Goal::CommonJs,
            None => goal,
        };
        directives.surroundings.entry_path = real.to_string_lossy().into();
        let units = vec![Unit::new(0, source, real, language, goal)];
        let mut program = Program {
            directives,
            model,
            uses: Uses::default(),
            loaded: None,
            units,
            observers: Vec::new(),
            numbers,
            realms: vec![(if is_node { &loopcheck_node::profiles::NODE } else { &loopcheck_web::profiles::WINDOW }, 0)],
            surveyed: 0,
            files,
            disk: Disk::new(),
            import_map: Default::default(),
        };
        if is_page {
            program.read_page()?;
        }
        Ok(program)
    }

    /// Of all that it has loaded so far.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.units.iter().map(|unit| unit.source.path.clone()).collect()
    }

    pub fn entry(&self) -> &Source {
        &self.units[0].source
    }

    pub fn source(&self, number: u32) -> &Source {
        let number = number as usize;
        self.units.get(number).map_or_else(|| &self.observers[number - self.units.len()], |it| &it.source)
    }

    pub fn place(&self, site: Site) -> Place {
        self.source(site.source).place(site.offset as usize)
    }

    /// Adds an expression to evaluate in the entry's scope. White space in front gives it the place where it was written.
    pub fn observe(&mut self, Expression { text, at }: &Expression) {
        (self.directives.surroundings.has_invariant, self.loaded) = (true, None);
        let (name, line, column) = at.as_ref().map_or(("--claim", 1, 1), |at| (&at.file, at.line, at.column));
        self.observers.push(Source::new(
            name,
            name,
            &format!("{}{}{text}", "\n".repeat(line - 1), " ".repeat(column - 1)),
        ));
    }

    pub fn observer_sources(&self) -> Range<u32> {
        self.units.len() as u32..(self.units.len() + self.observers.len()) as u32
    }

    /// Those of a single run. The platform is the program's.
    pub fn options(&self, model: Model, speculations: Speculations) -> Options {
        let model = Model { platform: self.model.platform, ..model };
        Options {
            model,
            surroundings: ByType::of(self.directives.surroundings.clone()),
            speculations,
            drift: None,
            uses: None,
            salt: 0,
        }
    }

    /// A page for a single run.
    pub fn open(&mut self, model: Model, speculations: Speculations) -> Result<(Executable, State), Problem> {
        Ok(self.loaded()?.start(self.options(model, speculations)))
    }

    pub fn loaded(&mut self) -> Result<Loaded, Problem> {
        let loaded = self.loaded.take().map_or_else(|| self.compile().map(|page| Loaded(Arc::new(page.into()))), Ok)?;
        Ok(self.loaded.insert(loaded).clone())
    }

    /// Compiles and links everything, reading the modules that it has not met before.
    fn compile(&mut self) -> Result<Executable, Problem> {
        let mut page = Executable::new(self.options(self.model, Speculations::default()), self.realms[0].0);
        self.realms[1..].iter().for_each(|&(profile, entry)| page.add_realm(profile, entry));
        self.compile_from(0, &mut page)?;
        self.preload_requires(&mut page);
        for (referrer, unit) in (0..).zip(&self.units) {
            for (specifier, module) in &unit.resolutions {
                page.vm(unit.realm).resolve_module(referrer, specifier.clone(), *module);
            }
        }
        for realm in 0..self.realms.len() {
            page.vm(realm).skip_sources(self.units.len());
            page.vm(realm).link().map_err(|error| self.source_error(error))?;
        }
        for observer in &self.observers {
            page.vm(0).compile_observer(&observer.text, self.observed()).map_err(|error| self.source_error(error))?;
        }
        let built_ins = self.start_built_ins(&mut page)?;
        if self.units.len() - built_ins > MOST_OWN_FILES
            || self.units.iter().any(|unit| resolve::is_installed(&unit.real))
        {
            page.expect_libraries();
        }
        page.finish_loading();
        Ok(page)
    }

    /// Compiles the sources from `next` on, and all that they import statically.
    fn compile_from(&mut self, mut next: usize, page: &mut Executable) -> Result<(), Problem> {
        while let Some(&Unit { ref source, ref code, realm, ref real, ref language, ref goal, .. }) =
            self.units.get(next)
        {
            // Code in a page has the page's own address, which is the root.
            let named = if code.is_some() && *real == self.units[0].real { self.folder() } else { real };
            let (url, vm) = (self.file_url(realm, real).unwrap_or_else(|| self.url_of(named)), page.vm(realm));
            vm.skip_sources(next);
            let observers: String =
                self.observers.iter().filter(|_| next == 0).flat_map(|it| [&it.text, "\n"]).collect();
            let file = File {
                observers: &observers,
                text: code.as_ref().unwrap_or(&source.text),
                url: &url,
                path: &real.to_string_lossy(),
                language: *language,
                goal: *goal,
            };
            let (compiled, key) = (vm.compile_file(file), (realm, real.clone()));
            let compiled = match compiled {
                Err(error) if self.tolerate(&error) => continue,
                compiled => compiled.map_err(|error| self.source_error(error))?,
            };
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
        self.loaded = None;
        let Some(unit) = self.units.get(referrer as usize) else {
            return Err(Problem::at(self.place(at), "loading a module in a claim is not supported"));
        };
        if specifier.via == Via::Disk {
            return self.fetch_from_disk(Path::new(&specifier.text), at);
        }
        // Nothing shows that the program expects this to fail, and to go on would check a program that never ran.
        let is_needed = unit.unresolved.contains(specifier);
        match self.find(referrer, specifier, at)? {
            None if is_needed => Err(Problem::at(self.place(at), not_found(specifier))),
            _ => Ok(()),
        }
    }

    /// The source that a specifier names, which is added if it is new.
    fn find(&mut self, referrer: u32, specifier: &Specifier, at: Site) -> Result<Option<u32>, Problem> {
        let unit = &self.units[referrer as usize];
        if let Some(&known) = unit.resolutions.get(specifier) {
            return Ok(known);
        }
        if matches!(specifier.via, Via::Worker | Via::ModuleWorker | Via::Server | Via::ImportScripts) {
            let script = Some(self.find_script(referrer, specifier, at)?);
            self.units[referrer as usize].resolutions.insert(specifier.clone(), script);
            return Ok(script);
        }
        let is_in_page = unit.realm == 0 && self.directives.surroundings.markup.is_some();
        let found = match specifier.via {
            Via::Script | Via::ModuleScript | Via::InlineScript | Via::InlineModule | Via::Handler => {
                Some(self.page_code(specifier, at, false))
            }
            Via::Import | Via::ImportJson if is_in_page => self.page_import(specifier, at),
            _ => None,
        };
        if let Some(found) = found.transpose()? {
            self.units[referrer as usize].resolutions.insert(specifier.clone(), found);
            return Ok(found);
        }
        let unit = &self.units[referrer as usize];
        let (realm, folder) = (unit.realm, unit.real.parent().unwrap_or(&unit.real));
        let found = self
            .files
            .find(&unit.real, specifier, self.is_node(realm))
            .map_err(|message| Problem::at(self.place(at), message))?;
        let module = match found {
            Found::Missing => None,
            Found::Failing(failure) => Some(self.add_failing(failure, at)),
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

    fn load(
        &mut self,
        realm: usize,
        real: PathBuf,
        goal: Goal,
        specifier: &Specifier,
        at: Site,
    ) -> Result<u32, Problem> {
        let refuse = |message| Problem::at(self.place(at), message);
        let language =
            resolve::language(&real).map_err(|kind| refuse(format!("{}: {kind} is not supported", specifier.text)))?;
        if specifier.via == Via::ImportJson && language != Language::Json {
            return Err(refuse(format!("`{}` is imported as JSON, but is no `.json` file", specifier.text)));
        }
        if let Some(&known) = self.numbers.get(&(realm, real.clone())).filter(|_| goal != Goal::Script) {
            return Ok(known);
        }
        let read = self.files.read(&real);
        let mut source =
            read.map_err(|problem| if problem.at.is_some() { problem } else { refuse(problem.message) })?;
        source.name = self.shown(&real).display().to_string();
        if language == Language::Json {
            require_json(&source)?;
        }
        Ok(self.add(realm, source, real, language, goal))
    }

    fn add(&mut self, realm: usize, source: Source, real: PathBuf, language: Language, goal: Goal) -> u32 {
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
    fn shown(&self, real: &Path) -> PathBuf {
        let entry = &self.units[0];
        let beside = entry.real.parent().and_then(|folder| real.strip_prefix(folder).ok());
        let relative = || real.strip_prefix(self.files.working_folder()?).ok();
        beside.map_or_else(|| relative().unwrap_or(real).to_owned(), |rest| entry.source.path.with_file_name(rest))
    }
}
