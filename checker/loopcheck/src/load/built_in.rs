//! What a program has only under Node: `file:` URLs, the built-in modules, files, and modules that fail to load.

use std::path::Path;

use loopcheck_host::Executable;
use loopcheck_node::built_in;
use loopcheck_script::{Goal, Language, LoadFault, Lowering, Site, SourceError, Transpiler};

use super::files::Files;
use super::resolve::Failure;
use super::sources::{Sources, Unit};
use super::{disk, resolve, tsconfig};
use crate::paths;
use crate::problem::Problem;
use crate::source::Source;

impl Sources {
    pub(super) fn file_url(&self, real: &Path) -> Option<String> {
        paths::url(real).filter(|_| self.is_node()).map(String::from)
    }

    /// Runs the built-in sources that a realm's own have named.
    pub(super) fn start_built_ins(&self, realm: usize, page: &mut Executable) -> Result<(), Problem> {
        let units = (0..).zip(&self.units).filter(|(_, unit)| unit.realm == realm && unit.is_of_file());
        let (built_ins, own): (Vec<_>, Vec<_>) = units.partition(|(_, unit)| resolve::is_built_in(&unit.real));
        let sources: Vec<u32> = built_ins.iter().map(|&(number, _)| number).collect();
        if sources.is_empty() {
            return Ok(());
        } else if !self.is_node() {
            return loopcheck_web::scripted::start(page.vm(realm), &sources, &[]).map_err(Problem::new);
        }
        // Under a test runner only the entry is known at the start, however often the program is compiled.
        let is_known = |number: u32| number == self.realms[realm].1 || !self.runs_tests;
        let own = own.iter().filter(|(number, unit)| unit.real.has_root() && is_known(*number));
        let files: Vec<_> =
            own.map(|&(number, unit)| (number, paths::for_program(&unit.real), &*unit.source.text)).collect();
        built_in::start(page.vm(realm), &sources, &files).map_err(Problem::new)
    }

    /// Whether the sources from `first` on would have made the built-in modules start in another way.
    pub(super) fn changes_built_ins(&self, first: usize) -> bool {
        let (old, new) = self.units.split_at(first);
        // `createRequire` knows the folders of the modules that were there at the start.
        let knows_folders = !self.runs_tests && old.iter().any(|unit| unit.real == Path::new("node:module"));
        let is_in_new_folder = |unit: &Unit| old.iter().all(|it| it.real.parent() != unit.real.parent());
        new.iter().any(|unit| resolve::is_built_in(&unit.real) || knows_folders && is_in_new_folder(unit))
    }

    /// A source with what a run needs of the file system. A sealed program's folders hold only its modules.
    pub(super) fn add_from_disk(&mut self, realm: usize, path: &Path, at: Site) -> Result<u32, Problem> {
        let modules: Vec<_> = self.units.iter().filter(|unit| unit.is_of_file()).map(|unit| &*unit.real).collect();
        let json = match self.files {
            Files::Sealed(_) => "[]".into(),
            Files::Disk(_) => {
                disk::fetch(path, &modules, &self.boundary()).map_err(|message| Problem::at(self.place(at), message))?
            }
        };
        let source = Source::new(path.to_string_lossy(), path, &json);
        self.units
            .push(Unit { is_data: true, ..Unit::new(realm, source, path.into(), Language::Json, Goal::CommonJs) });
        Ok(self.units.len() as u32 - 1)
    }

    /// A file as a test runner's transpiler would leave it. The `request` is its path, a NUL, and the settings for JSX.
    pub(super) fn add_lowered(&mut self, request: &str, lowering: Lowering, at: Site) -> Result<u32, Problem> {
        let refuse = |message| Problem::at(self.place(at), message);
        let (real, settings) = request.split_once('\0').unwrap_or((request, "{}"));
        let settings = serde_json::from_str(settings).map_err(|it| refuse(format!("bad settings for JSX: {it}")))?;
        let real = &paths::from_program(real);
        let language =
            resolve::language(real).map_err(|why| refuse(format!("{}: {why}", self.shown(real).display())))?;
        let source = self.with_map(self.read_module(real, at)?, real);
        let transpiler = Some(match lowering {
            Lowering::Plain => Transpiler::default(),
            _ => {
                let is_read = language == Language::TypeScript && !lowering.is_babel() && !resolve::is_installed(real);
                let tsconfig =
                    if is_read { self.tsconfigs.find(real).map_err(refuse)? } else { self.tsconfigs.of(real) };
                tsconfig::transpiler(real, tsconfig.as_deref(), Some(lowering), &settings)
            }
        });
        self.units.push(Unit { transpiler, ..Unit::new(0, source, real.into(), language, Goal::Lowered(lowering)) });
        Ok(self.units.len() as u32 - 1)
    }

    /// A source that stands for what Node cannot load. It never runs.
    pub(super) fn add_failing(&mut self, realm: usize, failure: Failure, at: Site) -> u32 {
        let Failure { kind, code, message, advice } = failure;
        let name = format!("(not loaded at {}:{}: {message})", at.source, at.offset);
        let source = self.add(realm, Source::new(&name, &name, ""), name.into(), Language::JavaScript, Goal::CommonJs);
        let refusal = SourceError { message: advice, at };
        self.units[source as usize].fault = Some(LoadFault { kind, code: Some(code), message, refusal });
        source
    }

    /// Why Node would not load a source that has just been compiled, if it would not.
    pub(super) fn fault_of(&self, source: u32, is_module: bool) -> Option<LoadFault> {
        let unit = &self.units[source as usize];
        if is_module && self.is_node() && self.files.must_be_commonjs(&unit.real) {
            let message = "Cannot use the syntax of a module in a file that its name or `package.json` makes CommonJS";
            return Some(LoadFault::syntax(message.into(), Site { source, offset: 0 }));
        }
        unit.fault.clone()
    }
}
