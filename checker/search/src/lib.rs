//! Exhaustive search of a transition system. Internal to loopcheck: its interface may change in
//! any release.
//!
//! [`explore`] turns a [`System`] into a [`Graph`], which answers three kinds of question:
//!
//! - Can this happen? [`Graph::shortest_prefix`] and [`Graph::first_uses`].
//! - Can a whole fair run go like this? [`Graph::fair_run`].
//! - What can the fair runs print, and in how many ways? [`Graph::outcomes`].
//!
//! Every yes comes with a [`Run`] to replay. A run is *fair* if it reaches a state without
//! successors, or goes on for ever and discharges every obligation that arises on the way.
//!
//! Where the graph is too large, the strategies in [`hunt`] take single runs to their ends.
//!
//! # Limits
//!
//! A run that is found is real even if the graph is incomplete. That none is found proves
//! something only if [`Graph::is_complete`] and there is no [`Graph::standstill`].
//!
//! States are compared by 128-bit fingerprints alone, so a collision would merge two of them
//! unnoticed. With uniform fingerprints, the odds of any collision among `n` states are below
//! `n² / 2¹²⁹`: about 1.5 in 10²¹ for a billion states.
//!
//! Nothing recurses, so depth costs no stack.
//!
//! # Speed
//!
//! [`explore_with`] uses several threads. A system whose states come apart into components can go through a
//! [`CachedSearch`] instead, which runs each step only once for each thing that it can read, and leaves out orders that
//! cannot matter. Under either, a [`Supervisor`] may mend an error, and the search then goes on where it was.

mod batch;
mod cache;
mod explore;
mod fairness;
mod graph;
pub mod hunt;
mod limits;
mod marks;
mod monitor;
mod outcomes;
mod pool;
mod prospects;
mod splice;
mod store;
mod system;
mod table;
mod topology;
mod vocabulary;

pub use cache::*;
pub use explore::{Exploration, Fork, carry_map, explore, explore_with};
pub use graph::{Graph, Incomplete, Run};
pub use limits::{Extent, Limits, Next, Progress, Supervisor};
pub use monitor::{Interrupted, Monitor};
pub use outcomes::{Count, Outcome, Outcomes, Pattern};
pub use system::{Node, Step, System};
pub use topology::EdgeId;
pub use vocabulary::LabelTest;
