//! The Web APIs, a folder each, and the names of those that the model lacks.
//!
//! **Internal to `loopcheck`**: this API may change in any release.
//!
//! An API knows the kernel and the APIs that are listed before it here. Where one must call what is built on it, it has
//! hooks among its settings, which that other one sets as it is installed. None asks which host it is on: the
//! [`profiles`] choose the APIs and their settings.

// What all build on.
pub mod idl;
mod mime;
pub mod missing;
pub mod scripted;
pub mod surroundings;

// Events.
pub mod events;

// What needs no more.
pub mod console;
pub mod crypto;
pub mod encoding;
pub mod global;
pub mod history;
pub mod indexed_db;
pub mod media;
pub mod messaging;
pub mod performance;
pub mod scheduler;
mod stores;
pub mod streams;
pub mod timers;

// On those.
pub mod dom;
pub mod idle;
pub mod locks;

// On the tree, for forms.
pub mod network;

// On the network.
pub mod loading;
pub mod workers;

// On loading.
pub mod frames;
pub mod tabs;

// On all.
pub mod libraries;
pub mod manual;
pub mod profiles;

pub use frames::PAGE_OF_FRAME;
pub use loading::markup::inline_code;
pub use loading::set_markup;
pub use surroundings::markup::Markup;
pub use surroundings::{Respond, Surroundings, UserAction};
pub use workers::CODE_IN_MEMORY;
