//! The source that a specifier names, of whichever kind it is.

use loopcheck_node::built_in::{self, Embedded};
use loopcheck_script::{Dynamic, Goal, Language, Site, Specifier, Via};
use loopcheck_web::PAGE_OF_FRAME;

use super::resolve::Found;
use super::sources::{Sources, Unit};
use crate::paths;
use crate::problem::Problem;
use crate::source::Source;

/// A program may make new code without end.
const MOST_SOURCES: usize = 20_000;

pub(super) fn not_found(specifier: &Specifier) -> String {
    let hint = if specifier.text.starts_with(['.', '/']) { "" } else { ": is its package installed?" };
    format!("cannot find the module `{}`{hint}", specifier.text)
}

impl Sources {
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
                _ if self.is_node() => self.start_of_thread(specifier, at)?,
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

    fn start_of_thread(&mut self, specifier: &Specifier, at: Site) -> Result<u32, Problem> {
        let known = self.realms.len();
        let entry = self.find_thread(specifier, at)?;
        if self.realms.len() > known {
            // That module sets a thread up, whether or not the script asks for it.
            self.find(entry, &Specifier { text: "node:worker_threads".into(), via: Via::Require }, at)?;
        }
        Ok(entry)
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
}
