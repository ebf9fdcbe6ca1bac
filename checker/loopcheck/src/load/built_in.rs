//! What a program has only under Node: `file:` URLs, the built-in modules, files, and modules that fail to load.

use std::path::Path;

use loopcheck_host::{Executable, Platform};
use loopcheck_node::built_in;
use loopcheck_script::{Goal, Language, LoadFault, Site, SourceError};
use url::Url;

use super::files::Files;
use super::resolve::Failure;
use super::{Sources, Unit, disk, resolve};
use crate::problem::Problem;
use crate::source::Source;

impl Sources {
    /// Workers and the server are never Node's.
    pub(super) fn is_node(&self, realm: usize) -> bool {
        realm == 0 && self.model.platform == Platform::Node
    }

    pub(super) fn file_url(&self, realm: usize, real: &Path) -> Option<String> {
        Url::from_file_path(real).ok().filter(|_| self.is_node(realm)).map(String::from)
    }

    /// Runs the built-in sources that the program has named.
    pub(super) fn start_built_ins(&self, page: &mut Executable) -> Result<(), Problem> {
        let main = (0..).zip(&self.units).filter(|(_, unit)| unit.realm == 0 && unit.is_of_file());
        let (built_ins, own): (Vec<_>, Vec<_>) = main.partition(|(_, unit)| resolve::is_built_in(&unit.real));
        let sources: Vec<u32> = built_ins.iter().map(|&(number, _)| number).collect();
        let own = own.iter().filter(|(_, unit)| unit.real.is_absolute());
        let files: Vec<_> = own.map(|&(number, unit)| (number, &*unit.real, &*unit.source.text)).collect();
        built_in::start(page.vm(0), &sources, &files, &self.disk).map_err(Problem::new)
    }

    /// Whether the sources from `first` on would have made the built-in modules start in another way.
    pub(super) fn changes_built_ins(&self, first: usize) -> bool {
        let (old, new) = self.units.split_at(first);
        // `createRequire` knows the folders of the modules that were there at the start.
        let knows_folders = old.iter().any(|unit| unit.real == Path::new("node:module"));
        let is_in_new_folder = |unit: &Unit| old.iter().all(|it| it.real.parent() != unit.real.parent());
        new.iter().any(|unit| resolve::is_built_in(&unit.real) || knows_folders && is_in_new_folder(unit))
    }

    /// Adds what a run needs of the file system. A sealed program's folders hold only its modules.
    pub(super) fn fetch_from_disk(&mut self, path: &Path, at: Site) -> Result<(), Problem> {
        if matches!(self.files, Files::Sealed(_)) {
            self.disk.insert(path.into(), built_in::OnDisk::Folder { is_listed: true });
            return Ok(());
        }
        let modules: Vec<_> = self.units.iter().filter(|unit| unit.is_of_file()).map(|unit| &*unit.real).collect();
        disk::fetch(&mut self.disk, path, &modules).map_err(|message| Problem::at(self.place(at), message))
    }

    /// A source that stands for what Node cannot load. It never runs.
    pub(super) fn add_failing(&mut self, failure: Failure, at: Site) -> u32 {
        let Failure { kind, code, message, advice } = failure;
        let name = format!("(not loaded at {}:{}: {message})", at.source, at.offset);
        let source = self.add(0, Source::new(&name, &name, ""), name.into(), Language::JavaScript, Goal::CommonJs);
        let refusal = SourceError { message: advice, at };
        self.units[source as usize].fault = Some(LoadFault { kind, code: Some(code), message, refusal });
        source
    }

    /// Why Node would not load a source that has just been compiled, if it would not.
    pub(super) fn fault_of(&self, source: u32, is_module: bool) -> Option<LoadFault> {
        let unit = &self.units[source as usize];
        if is_module && self.is_node(unit.realm) && self.files.must_be_commonjs(&unit.real) {
            let message = "Cannot use the syntax of a module in a file that its name or `package.json` makes CommonJS";
            return Some(LoadFault::syntax(message.into(), Site { source, offset: 0 }));
        }
        unit.fault.clone()
    }
}
