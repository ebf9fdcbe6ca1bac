//! What never changes while a program runs: its code, its modules, and the list of what the model lacks.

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
    /// The function that runs its top level.
    pub body: Ref,
    /// `None` for a script.
    pub module: Option<Module>,
    pub requires: Vec<ModuleRequest>,
    pub top_level: crate::compile::TopLevel,
}

#[derive(Clone, Default)]
pub(crate) struct Realm {
    pub codes: Vec<Arc<Code>>,
    pub sources: Vec<Source>,
    /// The source that a specifier names in another, if there is such a file.
    pub resolutions: FxHashMap<(u32, Specifier), Option<u32>>,
    /// The sources that are the host's own.
    pub built_ins: FxHashSet<u32>,
    process: Option<Ref>,
    gaps: FxHashMap<Ref, Vec<gaps::Gaps>>,
    natures: Vec<(Nature, &'static str)>,
    /// For each source that has any, its feature tests.
    pub questions: FxHashMap<u32, Arc<crate::compile::Questions>>,
    pub legacy: FxHashMap<&'static str, &'static crate::Legacy>,
    /// For a prototype, the slots that the console shows of its instances.
    pub shown_slots: FxHashMap<Ref, Vec<crate::inspect::ShownSlot>>,
    /// The variables of the top-level `let`, `const` and `class` declarations of scripts.
    pub lexicals: FxHashMap<Key, Vec<crate::compile::Static>>,
    /// The keys of `lexicals`, by the address of each name.
    is_lexical: Vec<bool>,
}

impl Realm {
    pub fn add_lexical(&mut self, key: Key, lexical: crate::compile::Static) {
        self.lexicals.entry(key).or_default().push(lexical);
        if let Key::Name(Ref(name)) = key {
            self.is_lexical.resize(self.is_lexical.len().max(name as usize + 1), false);
            self.is_lexical[name as usize] = true;
        }
    }

    /// Whether some script has a declaration that would hide the global object's property of this name.
    #[inline]
    pub fn may_be_lexical(&self, name: Ref) -> bool {
        self.is_lexical.get(name.0 as usize) == Some(&true)
    }
}
