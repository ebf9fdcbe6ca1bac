//! What is true of Node's machine, whatever program runs on it. It is judged as [the HTML machine](crate::proof) is:
//! by monitors that see only events, under the most general program, with no jitter.

mod general;
mod kinds;
mod marked;
mod monitors;
#[cfg(test)]
mod tests;
mod watched;

pub use general::{Action, DELAYS, Move, duties};
pub use marked::{GROUPS, abstract_system};
pub use watched::{Seen, Waiting, Watched};
