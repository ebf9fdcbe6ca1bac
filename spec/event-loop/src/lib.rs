//! The HTML event loop as a pure state machine. Internal to loopcheck.
//!
//! It reads in this order:
//!
//! | File | Holds |
//! | --- | --- |
//! | `program.rs` | what the machine is generic over: a [`Program`] |
//! | `queue.rs` | all that a rule can do with a [`Queue`] |
//! | `source.rs` | the task [`Source`]s |
//! | `state.rs` | the variables of an [`EventLoop`], and its start |
//! | `rules/` | every [`Rule`], each a guard and an effect |
//! | `manual.rs` | which [entry](manual::Entry) of the manual explains each rule |
//! | `event.rs` | what an observer sees of a rule: an [`Event`] |
//! | `turns.rs` | the same rules a [`Turn`] at a time, for checking one program |
//! | `identity.rs` | when two states are the same |
//! | `time/` | symbolic time: how late a task may run |
//! | `stamps.rs` | what a program can learn of time |
//! | `loops.rs` | how several loops keep one time |
//! | `mutant.rs` | switches that each break one rule |
//! | `quirk.rs` | switches that each follow an engine where it departs from the text |
//! | `proof/` | the theorems, and the most general program that they are [proved](proof) of |
//!
//! ```
//! use loopcheck_event_loop::{EventLoop, Program, Rule, Settings, Source, Turn};
//!
//! #[derive(Clone, Debug)]
//! struct Names;
//!
//! impl Program for Names {
//!     type Callback = &'static str;
//!     type Microtask = &'static str;
//!     type Task = &'static str;
//!     type Handle = u32;
//!     type Promise = ();
//!     type Queue<T: Clone + std::fmt::Debug> = std::collections::VecDeque<T>;
//! }
//!
//! // setTimeout(a, 4); setTimeout(b, 0)
//! let mut page = EventLoop::<Names>::new(Settings::default());
//! page.apply(Rule::QueueTask(Source::DomManipulation, "script"), &mut |_| {})?;
//! page.start(Turn::Queued(Source::DomManipulation), &mut |_| {})?;
//! page.apply(Rule::SetTimer { handle: 1, delay: 4, repeats: false, callback: "a" }, &mut |_| {})?;
//! page.apply(Rule::SetTimer { handle: 2, delay: 0, repeats: false, callback: "b" }, &mut |_| {})?;
//! while let Some(rule) = page.forced() {
//!     page.apply(rule, &mut |_| {})?;
//! }
//!
//! // `b` is due first, but may be 4 ms late.
//! assert_eq!(page.turns(), [Turn::Timer(2), Turn::Timer(1)]);
//! # Ok::<(), loopcheck_event_loop::Disabled>(())
//! ```

mod event;
mod identity;
mod loops;
pub mod manual;
mod mutant;
pub mod node;
mod program;
pub mod proof;
mod queue;
mod quirk;
mod rules;
mod source;
mod stamps;
mod state;
mod time;
mod timers;
mod turns;

pub use event::{Event, Item};
pub use loops::SharedTime;
pub use mutant::Mutant;
pub use program::{Pace, Program, Work};
pub use queue::{End, Queue};
pub use quirk::{Engine, Quirk};
pub use rules::scheduler::{Priority, Rank};
pub use rules::timers::TimerGroup;
pub use rules::{Disabled, Rule};
pub use source::Source;
pub use state::{EventLoop, Serial, Settings};
pub use time::Latency;
pub use time::bound::{Bound, MILLISECOND};
pub use time::threads::{ThreadTime, Waiting, Window};
pub use time::timeline::{Range, Stamp, Timeline, When};
pub use time::zone::{ZERO, Zone};
pub use turns::Turn;
