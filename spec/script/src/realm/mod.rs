//! What is the same in every state of a program: its code, its modules, and the list of what the model lacks.

mod environment;
mod gaps;
mod listing;
mod stand_in;
mod well_known;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use gaps::{Nature, OnWrite};
pub(crate) use well_known::reserve;
pub use well_known::{intrinsics, names};

use crate::bytecode::Code;
use crate::modules::{Module, ModuleRequest, Specifier};
use crate::{Key, Ref};

#[derive(Clone)]
pub(crate) struct Source {
    pub text: Arc<str>,
    pub url: Arc<str>,
    /// It is a package's, and not the user's own.
    pub is_installed: bool,
    /// The stretches of the user's own that a bundler has taken from packages, in order.
    pub bundled: Arc<[std::ops::Range<u32>]>,
    /// The function that runs its top level.
    pub body: Ref,
    /// `None` for a script.
    pub module: Option<Module>,
    pub requires: Vec<ModuleRequest>,
    pub top_level: crate::compile::TopLevel,
    /// The source that each of its specifiers names, if there is such a file.
    pub resolutions: FxHashMap<Specifier, Option<u32>>,
}

impl Source {
    /// A script that requires nothing.
    pub fn new(text: &str, url: &str, body: Ref) -> Self {
        let (module, requires, top_level, resolutions, bundled) = Default::default();
        let is_installed = url.contains("/node_modules/");
        Source {
            text: text.into(),
            url: url.into(),
            is_installed,
            bundled,
            body,
            module,
            requires,
            top_level,
            resolutions,
        }
    }

    pub fn is_users_at(&self, offset: u32) -> bool {
        let stretch = self.bundled.get(self.bundled.partition_point(|it| it.end <= offset));
        !self.is_installed && stretch.is_none_or(|it| offset < it.start)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Realm {
    pub codes: Vec<Arc<Code>>,
    pub sources: Vec<Arc<Source>>,
    /// The one that this machine's agents start with.
    pub main: u32,
    /// How many of them are linked.
    pub linked: usize,
    /// Counts what has been added that runs of the sources before it should have known of.
    pub amendments: usize,
    /// The sources that are the host's own.
    pub built_ins: FxHashSet<u32>,
    /// The function that runs the program's CommonJS files, given a path, if the host has one.
    pub commonjs_loader: Option<Ref>,
    pub module_guard: Option<Ref>,
    process: Option<Ref>,
    gaps: FxHashMap<Ref, Arc<Vec<gaps::Gaps>>>,
    natures: Vec<(Nature, &'static str)>,
    /// For each source that has any, its feature tests.
    pub questions: FxHashMap<u32, Arc<crate::compile::Questions>>,
    pub legacy: FxHashMap<&'static str, &'static crate::Legacy>,
    /// For a prototype, the slots that the console shows of its instances.
    pub shown_slots: FxHashMap<Ref, Vec<crate::inspect::ShownSlot>>,
    /// The variables of the top-level `let`, `const` and `class` declarations of scripts.
    pub lexicals: FxHashMap<Key, Vec<crate::compile::Static>>,
    /// The keys of `lexicals`, by the address of each name, but for the late ones.
    pub is_lexical: Vec<bool>,
}

impl Realm {
    pub fn only_adds_to(&self, before: &Realm) -> bool {
        self.amendments == before.amendments
    }

    /// `None` if it is not known yet.
    pub fn resolution(&self, referrer: u32, specifier: &Specifier) -> Option<Option<u32>> {
        self.sources.get(referrer as usize)?.resolutions.get(specifier).copied()
    }

    pub fn add_lexical(&mut self, key: Key, lexical: crate::compile::Static) {
        self.lexicals.entry(key).or_default().push(lexical);
        // Code that has read a global of this name has not looked at whether the script has started.
        self.amendments += 1;
        if let Key::Name(cell @ Ref(name)) = key
            && !cell.is_late_name()
        {
            self.is_lexical.resize(self.is_lexical.len().max(name as usize + 1), false);
            self.is_lexical[name as usize] = true;
        }
    }
}

impl crate::Vm {
    /// The entry, which is 0 unless this machine is a worker's.
    pub fn main_source(&self) -> u32 {
        self.realm.main
    }

    /// Call it before anything is compiled.
    pub fn set_main_source(&mut self, source: u32) {
        Arc::make_mut(&mut self.realm).main = source;
    }

    pub(crate) fn source_mut(&mut self, source: u32) -> &mut Source {
        Arc::make_mut(&mut Arc::make_mut(&mut self.realm).sources[source as usize])
    }
}
