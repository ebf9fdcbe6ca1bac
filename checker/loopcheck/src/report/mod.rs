//! What `check` found, as data ([`schema`]) and for a terminal. [`Reporter`] fills it in from the layers below.

pub mod caveats;
mod claims;
mod coverage;
pub mod dot;
mod findings;
mod folding;
pub mod listing;
mod reasons;
mod schema;
mod summary;
mod terminal;
mod trace;

pub use findings::{Reporter, expectation, left_waiting};
pub use reasons::{Beside, objection};
pub use schema::{Report, StatedOutput, Stats, Status};
pub use summary::Summary;
pub use terminal::colour;
pub use trace::{Quoted, Trace};
