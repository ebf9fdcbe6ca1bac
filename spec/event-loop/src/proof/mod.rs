//! What is true of the machine, whatever program runs on it.
//!
//! A [`Property`] is judged by a monitor, which sees events and never the state. The most general program may make any
//! [`Move`] at any time. Together with the machine they give the finite transition systems that `loopcheck prove`
//! explores:
//!
//! | System | Has | Gives |
//! | --- | --- | --- |
//! | [`abstract_system`] | queues of any length | the proofs |
//! | [`Watched`] | real queues, with a bound on what is pending | counterexamples |
//! | [`Pair`] | two loops with a bound, on one time with a jitter | a check of what `loopcheck check` runs beside the rules |
//!
//! The first two have no jitter. A jitter only adds guards, so each run with one is also a run without.

pub(crate) mod abstraction;
pub(crate) mod general;
mod marked;
mod monitors;
mod names;
mod pair;
mod properties;
#[cfg(test)]
mod tests;
mod watched;

pub use abstraction::{AbstractSystem, Evidence, QueueMutant, Setup, check_simulation};
pub use general::{Move, SOURCES, duties};
pub use marked::{GROUPS, abstract_system};
pub use names::{General, Id};
pub(crate) use names::{Naming, spell};
pub use pair::{PAIR_DELAYS, Pair, PairMove};
pub use properties::{Properties, Property};
pub use watched::{DELAYS, Seen, Watched};
