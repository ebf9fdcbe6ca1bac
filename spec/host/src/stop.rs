//! What ends a search early.

use loopcheck_script::{DataAbstraction, Site, Specifier, Uses};

use crate::Speculations;

/// Why the search cannot go on with this executable.
#[derive(Clone, Debug)]
pub enum Stop {
    /// It must start again with these speculations.
    Misspeculated(Speculations),
    /// It must start again with this knowledge of which values drift and which steer.
    Drifted(Box<DataAbstraction>),
    /// It must start again with this knowledge of which readings and draws steer.
    Used(Box<Uses>),
    /// It must start again with these exceptions to its symmetry.
    Asymmetric(Box<crate::Symmetry>),
    /// It must start again with this module loaded.
    NeedsModule {
        referrer: u32,
        specifier: Specifier,
        at: Site,
    },
    Unsupported {
        feature: String,
        at: Site,
    },
}
