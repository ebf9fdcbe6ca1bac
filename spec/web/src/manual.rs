//! The entries that the chapters of the manual teach by name.

pub use crate::dom::manual::*;
pub use crate::dom::rendering::manual::*;
pub use crate::events::manual::*;
pub use crate::frames::manual::*;
pub use crate::history::manual::*;
pub use crate::idle::manual::*;
pub use crate::indexed_db::manual::*;
pub use crate::loading::manual::*;
pub use crate::locks::manual::*;
pub use crate::messaging::manual::*;
pub use crate::network::manual::*;
pub use crate::scheduler::manual::*;
pub use crate::streams::manual::*;
pub use crate::tabs::manual::*;
pub use crate::timers::manual::*;
pub use crate::workers::manual::*;
