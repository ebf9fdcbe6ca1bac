//! A model checker for JavaScript's event loop.
//!
//! The stable interface is the `loopcheck` command and its JSON. This library has no public API yet.
//!
//! A file flows one way: `load` reads and compiles it, `check` explores and judges it, and `report` shows the result.

mod cases;
mod check;
#[doc(hidden)]
pub mod cli;
mod explain;
mod load;
mod manual;
mod output;
mod problem;
mod prove;
mod refute;
mod report;
mod repro;
mod serve;
mod source;
mod viewer;
