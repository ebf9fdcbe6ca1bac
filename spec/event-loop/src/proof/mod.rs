//! What is true of the machine, whatever program runs on it.
//!
//! A [`Property`] is judged by a monitor, which sees events and never the state. The most general program may make any
//! [`Move`] at any time. Together with the machine they give two finite transition systems, which `loopcheck prove`
//! explores: [`Watched`], with a bound on what is pending, and [`AbstractState`], with none.
//!
//! Both have no jitter. A jitter only adds guards, so each run with one is also a run without.

mod abstract_state;
mod general;
mod monitors;
mod properties;
#[cfg(test)]
mod tests;
mod watched;

pub use abstract_state::AbstractState;
pub use general::{DELAYS, General, Id, Move};
pub use properties::{Properties, Property};
pub(crate) use watched::spell;
pub use watched::{Seen, Watched};
