//! The kernel: agents, each an event loop and a heap, with their tasks, their clock and the channels between them.
//!
//! **Internal to `loopcheck`**: this API may change in any release.
//!
//! This crate joins a JavaScript machine to a formal event loop. It has no scheduler of its own: whenever a script
//! queues something, calls back or returns, it applies one of the loop's rules. An [`Executable`] takes a [`State`] and
//! one [`Turn`], and gives the next state and a [`Transcript`] of what happened.
//!
//! It knows no API. A [`Profile`] gives an agent its loop and its APIs, and those use the public modules and [`Host`]:
//! to [schedule](scheduling) work, to keep [state](Host::state), to choose, and to report findings. Where the kernel
//! needs an algorithm that an API defines, it calls one of its [`Hooks`].

pub mod agents;
mod by_type;
pub mod channels;
mod checkpoint;
pub mod clock;
mod clock_state;
mod components;
mod default_hooks;
mod delivery;
mod dependence;
mod effect;
mod embedding;
mod engines;
pub mod errors;
mod event_loop;
mod executable;
mod faults;
mod footprints;
mod given;
mod halt;
mod hooks;
mod host;
mod jobs;
mod loop_id;
pub mod manual;
mod merging;
mod observe;
mod options;
pub mod output;
mod pending;
mod ports;
mod profile;
mod quirks;
mod readings;
mod realm;
mod record;
mod recorder;
mod recording;
mod rerun;
pub mod scheduling;
mod shared_loops;
mod solving;
mod spares;
mod speculation;
mod state;
mod stop;
pub mod threads;
mod touches;
mod transcript;
pub mod turn;
mod turn_state;
mod unknown;
mod variables;
mod view;
mod waits;
pub mod work;
mod world;

pub use by_type::{ApiState, ByType};
pub use checkpoint::Checkpoint;
pub use clock::FRAME_TIMES;
pub use components::{Change, Divided, TakenInComponents};
pub use engines::{ENGINES, Engines};
pub use event_loop::Start;
pub use executable::{Executable, Taken};
pub use hooks::{Hook, Hooks, Point, Reporting};
pub use host::{Host, host_of, settings_of};
pub use loop_id::{LoopId, MAIN};
pub use loopcheck_event_loop::node::Turn as InNode;
pub use loopcheck_event_loop::{Engine, Quirk, Source, Turn as InBrowser};
pub use merging::{MergeLimit, MergedSteps};
pub use options::{Model, Options, Platform, Quirks, Speculations, Symmetry};
pub use profile::{AgentKind, Api, LoopKind, Profile};
pub use readings::{DRAW_UNITS, Supplied, SuppliedKind};
pub use record::name_listener;
pub use recording::{Act, Given, Recording, Shown, Topic, View};
pub use rerun::Rerun;
pub use state::{State, Turn};
pub use stop::Stop;
pub use touches::{Footprint, Resource, Thing, Touch};
pub use transcript::{Assumption, Cause, Ending, Finding, FindingKind, Line, Transcript};
pub use variables::draws::Kind as DrawKind;
pub use waits::Timer;
pub use world::{Counter, Seat};
