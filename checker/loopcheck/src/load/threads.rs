//! The scripts of Node's worker threads. Each has a realm, and its own copy of every module.

use std::path::PathBuf;

use loopcheck_node::profiles::NODE_WORKER;
use loopcheck_script::{Goal, Language, Site, Specifier, Via};
use loopcheck_web::CODE_IN_MEMORY;

use super::resolve::Found;
use super::sources::{Sources, Unit};
use crate::paths;
use crate::problem::Problem;
use crate::source::Source;

/// Node takes code for a classic script, unless it has the syntax of a module. The parser tells that from CommonJS.
fn goal_of_code(code: &str) -> Goal {
    let is_of_module = |statement: &str| {
        let rest = ["import", "export"].iter().find_map(|word| statement.trim_start().strip_prefix(word));
        rest.is_some_and(|rest| rest.starts_with([' ', '{', '*', '"', '\'']))
    };
    if code.split(['\n', ';']).any(is_of_module) { Goal::CommonJs } else { Goal::Script }
}

impl Sources {
    /// The source that a thread starts with. The specifier is an absolute path, or code after [`CODE_IN_MEMORY`].
    pub(super) fn find_thread(&mut self, specifier: &Specifier, at: Site) -> Result<u32, Problem> {
        let (realm, code) = (self.realms.len(), specifier.text.strip_prefix(CODE_IN_MEMORY));
        // A program from a Markdown file or the command line may start itself, and is in no file.
        let is_main = paths::from_program(&specifier.text) == self.units[0].real;
        let (real, goal) = match code {
            Some(code) => (self.folder().join("[worker eval]"), goal_of_code(code)),
            None if is_main => (self.units[0].real.clone(), self.units[0].goal),
            None => self.file_of_thread(&specifier.text).map_err(|message| Problem::at(self.place(at), message))?,
        };
        let is_it = |unit: &Unit| unit.real == real && code.is_none_or(|code| unit.code.as_deref() == Some(code));
        if let Some(&(_, entry)) = self.realms[1..].iter().find(|(_, entry)| is_it(&self.units[*entry as usize])) {
            return Ok(entry);
        }
        let entry = match code {
            None if is_main => {
                let (source, language) = (self.units[0].source.clone(), self.units[0].language);
                let entry = self.add(realm, source, real, language, goal);
                self.units[entry as usize].code = self.units[0].code.clone();
                entry
            }
            None => self.load(realm, real, goal, specifier, at)?,
            Some(code) => {
                let source = Source::new(format!("code made at {}", self.place(at)), &real, code);
                let entry = self.add(realm, source, real, Language::JavaScript, goal);
                self.units[entry as usize].code = Some(code.into());
                entry
            }
        };
        self.realms.push((&NODE_WORKER, entry));
        Ok(entry)
    }

    /// It is found as the entry of a process is.
    fn file_of_thread(&self, path: &str) -> Result<(PathBuf, Goal), String> {
        match self.files.find(&self.units[0].real, &Specifier { text: path.into(), via: Via::Require }, true)? {
            Found::File(real, goal) => Ok((real, goal)),
            _ => Err(format!("cannot find the script of a worker thread, `{path}`")),
        }
    }
}
