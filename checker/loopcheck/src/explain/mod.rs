//! What turns a verdict into a fix: a trace, the decisive choice, what an outcome needs, a margin, and a chain of
//! rules. [`walkthrough`] is the command `loopcheck explain`.
//!
//! None of it can change a verdict: it only reads the graph, and tries its runs on a machine of its own. Each part has
//! a small budget, and is left out if that does not suffice.

mod basis;
mod branching;
mod chain;
mod choice;
mod explainer;
pub mod foreign;
mod guarantee;
mod inside;
mod margin;
mod names;
mod needs;
mod picks;
mod race;
mod reasons;
mod shared;
mod shrink;
pub mod starvation;
mod test;
mod trial;
pub mod walkthrough;
mod witness;

pub use branching::{Branching, branching};
pub use explainer::Explainer;
pub use guarantee::Strict;
pub use margin::{Margins, Promptly};
pub use reasons::{Basis, Callback, Caller, Decision, Decisive, Margin, NearFinding, Promise, Shared, Use, User};
pub use test::Test;
pub use witness::{Places, Printed, Stuck, Task, TracedTurn, Witness, heard};
