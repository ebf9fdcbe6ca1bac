//! What is true of Node's machine, whatever program runs on it. It is judged as [the HTML machine](crate::proof) is:
//! by monitors that see only events, under the most general program, with a bound on what is pending and no jitter.

mod general;
mod monitors;
#[cfg(test)]
mod tests;

pub use general::{DELAYS, Move, Seen, Waiting, Watched};
