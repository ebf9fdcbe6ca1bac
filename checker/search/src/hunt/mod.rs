//! Hunts: searches that take single runs to their ends, and so find what lies too deep for a breadth-first one. They
//! prove nothing.
//!
//! Each is a [`Hunt`], as a scheduler is in Shuttle, and they put all the steps that they take into one [`Sample`].

mod departures;
mod random;
mod sample;
mod scheduled;

pub use departures::{Departures, OrdinaryRun};
pub use random::RandomRuns;
pub use sample::{Hunt, Sample, Visit};
pub use scheduled::{Picks, Scheduled};
