//! A program's own sources, for a command that must carry them elsewhere.

use loopcheck_host::AgentKind;
use loopcheck_script::{Language, Specifier, Via};

use super::program::Program;
use super::resolve;
use super::sources::{Sources, Unit};
use crate::source::Source;

pub struct Part {
    pub number: u32,
    pub source: Source,
    pub realm: usize,
    pub language: Language,
    /// What each specifier names. `None` is a module that is missing.
    pub resolutions: Vec<(Specifier, Option<u32>)>,
}

impl Program {
    /// All its files but Node's built-in modules. The first is the entry.
    pub fn parts(&self) -> impl Iterator<Item = Part> + use<> {
        let parts = self.library.read(|Sources { units, .. }| {
            let part = |(number, unit): (u32, &Unit)| {
                let loaded = |to: Option<u32>| to.filter(|&to| units[to as usize].fault.is_none());
                let of_files =
                    unit.resolutions.iter().filter(|(specifier, _)| !matches!(specifier.via, Via::Dynamic(_)));
                let mut resolutions: Vec<_> =
                    of_files.map(|(specifier, &to)| (specifier.clone(), loaded(to))).collect();
                resolutions.sort_by_key(|(specifier, to)| (*to, specifier.text.clone()));
                Part { number, source: unit.source.clone(), realm: unit.realm, language: unit.language, resolutions }
            };
            let is_own = |unit: &Unit| unit.is_of_file() && !resolve::is_built_in(&unit.real) && unit.fault.is_none();
            (0..).zip(units).filter(|(_, unit)| is_own(unit)).map(part).collect::<Vec<_>>()
        });
        parts.into_iter()
    }

    /// The source that the `@server` starts with.
    pub fn server(&self) -> Option<u32> {
        self.library.read(|it| it.realms.iter().find(|realm| realm.0.kind == AgentKind::Server).map(|realm| realm.1))
    }
}
