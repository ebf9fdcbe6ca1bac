//! The interpreter.
//!
//! A call from JavaScript to JavaScript pushes a frame and stays in one Rust loop. A call from a native function
//! starts a new *activation* of that loop.
//!
//! `dispatch` gives each instruction its meaning. `fast_path` is a faster way to do the same in the common cases.

mod accesses;
mod backtrace;
mod bindings;
mod call;
mod classes;
mod coroutine;
mod creation;
mod detours;
mod dispatch;
mod fast_calls;
mod fast_frames;
mod fast_path;
mod iteration;
mod joining;
mod members;
mod narrowing;
mod operands;
mod operators;
mod prover;
mod quickened;
mod shortcuts;
mod stack;
mod watchdog;

pub(crate) use accesses::Log;
pub use accesses::{Access, Errand, Reach, Usage};
pub use backtrace::{Author, Named};
pub(crate) use coroutine::{Coroutine, CoroutineState};
pub(crate) use quickened::{Quickened, quicken};
pub(crate) use shortcuts::copy;
pub(crate) use stack::Stack;
pub use stack::{OwnNumbers, STACK_BYTES};
pub use watchdog::Allowance;
pub(crate) use watchdog::{UNWATCHED_ROUNDS, Watchdog};
