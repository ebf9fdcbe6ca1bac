//! From a program to its state graph.
//!
//! [`strategy`] lists the searches that are made, and [`search`] makes one. Where that gets wide, a [`portfolio`] runs
//! [`hunts`] and an upper [`bound`] beside it, until its [`goal`] is met. [`system`], [`components`] and [`scheduled`] present the program to the
//! search crate. What comes of it is an [`Explored`].

mod bound;
mod components;
mod explored;
mod goal;
mod hunts;
mod merging;
mod milestones;
mod playback;
mod portfolio;
mod recall;
mod scheduled;
mod search;
mod settings;
mod strategy;
mod system;

pub use explored::Explored;
pub use goal::Goal;
pub use hunts::Coverage;
pub use playback::MOST_EXPLAINED_TURNS;
pub use settings::{Caching, LIST, MAX_STATES, MAX_WORK, Settings, Speed};
pub use strategy::explore;
pub use system::Observed;
