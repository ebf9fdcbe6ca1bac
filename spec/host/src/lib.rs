//! The browser's APIs, as effects on the event loop.
//!
//! **Internal to `loopcheck`**: this API may change in any release.
//!
//! This crate joins a JavaScript machine to the formal event loop. It has no scheduler of its own: whenever a script
//! queues something, calls back or returns, it applies one of the loop's rules. An [`Executable`] takes a [`State`] and one
//! [`Turn`], and gives the next state and a [`Transcript`] of what happened.

mod api;
pub mod built_in;
mod clock;
mod components;
mod engines;
mod executable;
mod given;
mod halt;
mod host;
mod jobs;
mod loops;
mod merging;
mod node;
mod observe;
mod options;
mod realm;
mod record;
mod rerun;
mod state;
mod transcript;
mod turn;
mod unknown;
mod view;
mod waits;
mod work;

pub use api::loading::markup::{Markup, inline_code};
pub use api::messaging::worker::CODE_IN_MEMORY;
pub use clock::{DRAW_UNITS, FRAME_TIMES, Supplied, SuppliedKind};
pub use components::{Change, Divided, TakenInComponents};
pub use engines::{ENGINES, Engines};
pub use executable::{Executable, Stop, Taken};
pub use given::{Given, Topic};
pub use host::Scope;
pub use loopcheck_event_loop::node::Turn as InNode;
pub use loopcheck_event_loop::{Engine, Quirk, Source, Turn as InBrowser};
pub use loops::{LoopId, MAIN};
pub use merging::{MergedSteps, Reach};
pub use options::{Model, Options, Platform, Quirks, Respond, Speculations, Surroundings, UserAction};
pub use record::{Act, Recording};
pub use rerun::Rerun;
pub use state::{Start, State, Turn};
pub use transcript::{Assumption, Cause, Ending, Finding, FindingKind, Line, Transcript};
pub use view::{Shown, View};
pub use waits::Timer;

/// The entries of the manual: the machine's, and the host's own.
pub mod manual {
    pub use loopcheck_event_loop::manual::*;

    pub use crate::api::manual::*;
    pub use crate::clock::manual::*;
    pub use crate::halt::{ENDLESS_NOT_STARVING, STARVE_MICROTASK, STARVE_SYNC};
    pub use crate::jobs::*;
    pub use crate::node::manual::*;
}
