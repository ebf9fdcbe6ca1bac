//! Hunts: searches that take single runs to their ends, and so find what lies too deep for a breadth-first one. They
//! prove nothing.
//!
//! Each is a [`Hunt`], as a scheduler is in Shuttle, and they put all the steps that they take into one [`Sample`].

mod departures;
mod random;
mod sample;

pub use departures::{Departures, OrdinaryRun};
pub use random::RandomRuns;
pub use sample::{Sample, Visit};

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

pub trait Hunt<S: Scheduled> {
    /// Does a little more, and says whether there is any left to do. After an error it can be asked again.
    fn advance(&mut self, system: &mut S, sample: &mut Sample<S>) -> Result<bool, S::Error>;
}

/// The same picks up to `place`, and another there.
fn changed(picks: &Picks, place: usize, other: u8) -> Vec<u8> {
    picks[..place].iter().map(|&(pick, _)| pick).chain([other]).collect()
}
