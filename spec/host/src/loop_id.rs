//! The numbers of the agents' loops, and of the task sources that the kernel keeps for itself.

use loopcheck_event_loop::Source;

/// Loops are numbered in the order of their creation.
pub type LoopId = u16;

/// The entry file's.
pub const MAIN: LoopId = 0;

/// If there is one.
pub const SERVER: LoopId = 1;

/// Ports are numbered after these.
pub(crate) const OUTBOX: Source = Source::Channel(0);

pub const TERMINATION: Source = Source::Channel(1);

pub const LATE_BROADCASTS: Source = Source::Channel(2);

/// What a tab hears of the writes of other tabs.
pub const OTHER_TABS: Source = Source::Channel(3);
