//! From a program to its state graph.
//!
//! [`strategy`] lists the searches that are made, and [`search`] makes one. [`system`] and [`components`] present the
//! program to the search crate. What comes of it is an [`Explored`].

mod components;
mod explored;
mod merging;
mod playback;
mod search;
mod settings;
mod strategy;
mod system;

pub use explored::Explored;
pub use playback::MOST_EXPLAINED_TURNS;
pub use settings::{Caching, LIST, MAX_STATES, MAX_WORK, Settings, Speed};
pub use strategy::explore;
pub use system::Observed;
