//! A program's own sources, for a command that must carry them elsewhere.

use loopcheck_script::{Language, Specifier};

use super::{Program, resolve};
use crate::source::Source;

pub struct Part<'a> {
    pub number: u32,
    pub source: &'a Source,
    pub realm: usize,
    pub language: Language,
    /// What each specifier names. `None` is a module that is missing.
    pub resolutions: Vec<(&'a Specifier, Option<u32>)>,
}

impl Program {
    /// All but Node's built-in modules. The first is the entry.
    pub fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        (0..).zip(&self.units).filter(|(_, unit)| !resolve::is_built_in(&unit.real) && unit.fault.is_none()).map(
            |(number, unit)| {
                let loaded = |to: Option<u32>| to.filter(|&to| self.units[to as usize].fault.is_none());
                let mut resolutions: Vec<_> =
                    unit.resolutions.iter().map(|(specifier, &to)| (specifier, loaded(to))).collect();
                resolutions.sort_by_key(|&(specifier, to)| (to, &specifier.text));
                Part { number, source: &unit.source, realm: unit.realm, language: unit.language, resolutions }
            },
        )
    }

    /// The source that the `@server` starts with.
    pub fn server(&self) -> Option<u32> {
        self.realms
            .iter()
            .find(|(profile, _)| profile.kind == loopcheck_host::AgentKind::Server)
            .map(|&(_, entry)| entry)
    }
}
