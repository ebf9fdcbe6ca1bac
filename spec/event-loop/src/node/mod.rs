//! Node's event loop: a second set of rules, of the same shape as the first.
//!
//! | File | Holds |
//! | --- | --- |
//! | `state.rs` | the variables of a [`NodeLoop`], and its start |
//! | `rules/` | every [`Rule`], each a guard and an effect |
//! | `phases.rs` | the steps between two callbacks, which no program can watch |
//! | `turns.rs` | what waits, and which [`Turn`] can be next |
//! | `pause.rs` | a turn that is put down, where a test begins |
//! | `threads.rs` | messages from other threads |
//! | `clock.rs` | symbolic time |
//! | `event.rs`, `identity.rs`, `stamps.rs`, `mutant.rs`, `manual.rs`, `proof/` | the same as their namesakes one level up |
//!
//! A program sees callbacks, and neither the phases nor libuv's clock. So a state holds the queues once, and beside
//! them *every* position in the loop that fits the callbacks so far. A turn keeps those that lead to its callback.
//! Empty iterations, and timings that make no difference, thus make no states.
//!
//! ```
//! use loopcheck_event_loop::node::{NodeLoop, Rule, Settings, Timeout, Turn};
//!
//! #[derive(Clone, Debug)]
//! struct Names;
//!
//! impl loopcheck_event_loop::Program for Names {
//!     type Callback = &'static str;
//!     type Microtask = &'static str;
//!     type Task = &'static str;
//!     type Handle = u32;
//!     type Promise = ();
//!     type Queue<T: Clone + std::fmt::Debug> = std::collections::VecDeque<T>;
//! }
//!
//! // setTimeout(t, 0); setImmediate(i)
//! let mut node = NodeLoop::<Names>::new(Settings::default());
//! for rule in [
//!     Rule::Load { steps: "script", is_module: false },
//!     Rule::Start(Turn::Main),
//!     Rule::SetTimer(Timeout { handle: 1, callback: "t", delay: 0, repeats: false, is_referenced: true }),
//!     Rule::SetImmediate { handle: 2, callback: "i" },
//!     Rule::Return,
//!     Rule::EndTurn,
//! ] {
//!     node.apply(rule, &mut |_| {})?;
//! }
//! assert_eq!(node.turns(), [Turn::Immediate, Turn::Timer(1)]);
//! # Ok::<(), loopcheck_event_loop::Disabled>(())
//! ```

mod clock;
mod event;
mod identity;
mod lists;
pub mod manual;
mod mutant;
mod pause;
mod phases;
mod position;
pub mod proof;
mod rules;
mod stamps;
mod state;
mod threads;
mod timers;
mod turns;

pub use event::{Event, Item};
pub use mutant::Mutant;
pub use rules::{Rule, Work};
pub use state::{NodeLoop, Settings, Timeout};
pub use threads::LAST_TURN;
pub use turns::Turn;
