//! Single runs of a program: how one is named, and how it is taken.
//!
//! Outside the search itself, every turn is taken by a [`Replayer`]: for a trace, for the decisive choice, for
//! `explain`, for the viewer and for `repro`.

mod concrete;
mod ending;
pub mod lineage;
mod replayer;
pub mod schedule;
mod scheduler;
pub mod template;
mod whole_run;

pub use concrete::{ConcreteRun, Concretiser, Spelling, SymbolicRun};
pub use ending::{Ends, split_lines};
pub use replayer::{Played, Replayer, picks_of, unsupported, with_restarts};
pub use schedule::{SOME_LATENCY, Schedule, Token};
pub use scheduler::FairScheduler;
pub use whole_run::{Detail, End, MOST_FREE_TURNS, Recorded, RunTurn, WholeRun};
