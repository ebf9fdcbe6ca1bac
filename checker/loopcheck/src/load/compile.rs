//! Compiling and linking the sources, which finds those that they import.

use loopcheck_host::{ByType, Executable, Options, Speculations};
use loopcheck_script::{File, SourceError, Specifier};
use loopcheck_web::set_markup;

use super::find::not_found;
use super::sources::{Sources, Unit};
use crate::paths;
use crate::problem::Problem;

impl Sources {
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
}
