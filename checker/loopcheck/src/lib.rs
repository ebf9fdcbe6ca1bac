//! A model checker for JavaScript's event loop.
//!
//! [`Check`] tries every schedule of one program, and gives a [`Report`]: its outcomes, a verdict on each claim, and
//! its findings. The `loopcheck` command does the same, and more.
//!
//! ```
//! use loopcheck::{Check, Verdict};
//!
//! let program = "
//!     fetch('/old').then(() => console.log('old'));
//!     fetch('/new').then(() => console.log('new'));
//! ";
//! let report = Check::source("race.js", program).claim("always 'old' before 'new'").run()?;
//!
//! let outputs: Vec<_> = report.outcomes().iter().map(|outcome| outcome.lines.join(" ")).collect();
//! assert_eq!(outputs, ["old new", "new old"]);
//! assert_eq!(report.claims()[0].verdict, Verdict::Fails);
//! assert!(report.to_string().contains("the response to /new arrived before the response to /old"));
//! # Ok::<(), loopcheck::Error>(())
//! ```

// A browser has only the playground, and so uses a part of each layer.
#![cfg_attr(target_family = "wasm", allow(dead_code, unused_imports))]

// The layers, from the bottom up. Each imports only those before it, which `tests/layers.rs` checks.

mod cases;
mod limits;
mod output;
mod paths;
mod problem;
mod source;
mod terminal;

mod load;

mod replay;

mod explore;

mod judge;

mod explain;

mod report;

mod check;
mod suite;

#[cfg(not(target_family = "wasm"))]
mod api;
#[cfg(not(target_family = "wasm"))]
#[doc(hidden)]
pub mod cli;
#[cfg(any(fuzzing, clippy))]
pub mod fuzz;
#[cfg(not(target_family = "wasm"))]
mod manual;
mod playground;
#[cfg(not(target_family = "wasm"))]
mod prove;
#[cfg(not(target_family = "wasm"))]
mod refute;
#[cfg(not(target_family = "wasm"))]
mod repro;
#[cfg(not(target_family = "wasm"))]
mod serve;
mod viewer;

#[cfg(not(target_family = "wasm"))]
pub use api::{Check, Claim, Error, Finding, Outcome, Report, Verdict};

/// What `checker/site` calls.
#[cfg(target_family = "wasm")]
#[doc(hidden)]
pub mod browser {
    pub use crate::limits::browser::{poll, set_clock};
    pub use crate::playground::{answer, gallery};
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/reference/library.md")]
struct TheManualsExample;
