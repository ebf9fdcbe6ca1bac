//! What never changes while a program runs: its code, its modules, and the list of what the model lacks.

mod gaps;
mod well_known;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use gaps::OnWrite;
pub use well_known::{intrinsics, names};
pub(crate) use well_known::reserve;

use crate::bytecode::Code;
use crate::modules::Module;
use crate::{Key, Ref};

#[derive(Clone, Default)]
pub(crate) struct Realm {
    pub codes: Vec<Arc<Code>>,
    /// The text of each source, for `Function.prototype.toString`.
    pub texts: Vec<Arc<str>>,
    pub modules: Vec<Module>,
    /// What a specifier means in a source: a module's place in `modules`, or why there is none.
    pub resolutions: FxHashMap<(u32, String), Result<usize, crate::modules::LoadFailure>>,
    gaps: FxHashMap<Ref, Vec<gaps::Gaps>>,
    /// The variables of the top-level `let`, `const` and `class` declarations of scripts.
    pub lexicals: FxHashMap<Key, crate::compile::Static>,
}
