//! What a hunt needs of a system.

use crate::system::{Step, System};

/// A system whose steps can be taken one at a time.
pub trait Scheduled: System + Sized {
    /// The obligations that a step can serve now, the most ordinary first. A run ends where there is none.
    fn actors(&self, state: &Self::State) -> Vec<u64>;

    /// `picks` decides the first choices inside the step, and the others take their first option.
    fn step(&mut self, state: &Self::State, actor: u64, picks: &[u8]) -> Result<(Step<Self>, Picks), Self::Error>;
}

/// Each choice inside a step: what was picked, and out of how many.
pub type Picks = Vec<(u8, u8)>;

/// The same picks up to `place`, and another there.
pub fn changed(picks: &Picks, place: usize, other: u8) -> Vec<u8> {
    picks[..place].iter().map(|&(pick, _)| pick).chain([other]).collect()
}
