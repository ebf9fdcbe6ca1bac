//! What a state holds besides its heaps: for each agent, and for all together.

use std::collections::VecDeque;

use loopcheck_event_loop::Source;

use crate::by_type::States;
use crate::clock_state::Clock;
use crate::effect::Effect;
use crate::event_loop::Loop;
use crate::ports::Ports;
use crate::variables::Unknowns;
use crate::variables::draws::Count;
use crate::work::{Rejection, Step};
use crate::{Finding, LoopId, Options, Profile};

/// Everything outside the heap that the future depends on.
#[derive(Clone, Debug, Hash)]
pub(crate) struct World {
    pub event_loop: Loop,
    /// The steps that the running task has still to take.
    pub agenda: VecDeque<Step>,
    pub life: Life,

    /// Rejected promises that have just got their first handler.
    pub newly_handled: Vec<Rejection>,
    /// What has been written since the last line break.
    pub open_line: String,
    pub clock: Clock,
    pub draws: Count,
    pub apis: States,
}

impl World {
    /// That of an agent which has done nothing yet.
    pub fn new(profile: &Profile, options: &Options) -> Self {
        World {
            event_loop: Loop::new(profile.event_loop, options),
            agenda: VecDeque::new(),
            life: Life::default(),
            newly_handled: Vec::new(),
            open_line: String::new(),
            clock: Clock::default(),
            draws: Default::default(),
            apis: States::default(),
        }
    }
}

/// An agent's standing among the others.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Life {
    pub seat: Seat,
    pub outbox: VecDeque<Effect>,
    /// It runs no more of the program after this turn.
    pub is_over: bool,
    /// It was ended before its loop ran out of work.
    pub ended_early: bool,
    /// In a thread of Node's: up to so many milliseconds have passed in its last turn.
    pub lingered: u32,
    /// In such a thread: its last turn never ends.
    pub blocked_by: Option<Finding>,
}

/// Where in a browser an agent is. That never changes.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub struct Seat {
    /// From 1, or 0 if there is only one. A new agent is in the tab of the one that has made it.
    pub tab: u8,
    pub is_frame: bool,
    /// The window whose event loop it shares.
    pub loop_of: Option<LoopId>,
}

/// What all loops share. It holds no address.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Commons {
    /// How many loops there have been, besides the main one.
    pub loops: LoopId,
    pub ports: Ports,
    pub apis: States,
    pub engines: crate::Engines,
    pub unknowns: Unknowns,
    /// In a single run: by how many microseconds `Date` and `performance.now()` start later than usual.
    pub later_start: [i64; 2],
}

/// The host's counters, which each hand out 1, 2, 3, ….
#[derive(Clone, Copy, Debug)]
pub enum Counter {
    Timer,
    FrameRequest,
    Frame,
    MutationObserver,
    Idle,
    /// For the tasks that Node's loop runs as immediates.
    Immediate,
}

pub(crate) type Counters = [u32; 6];

/// Engines let the messages of local ports overtake each other, and all other sources are fed in parallel. So only
/// these keep an order among the agents that [share a loop](crate::shared_loops).
pub(crate) const ORDERED: [Source; 2] = [Source::PostedMessage, Source::DomManipulation];

/// How many tasks an agent has in each of those.
pub(crate) type Lengths = [usize; ORDERED.len()];

pub(crate) fn lengths(world: &World) -> Lengths {
    ORDERED.map(|source| world.event_loop.html().map_or(0, |it| it.queued(source).count()))
}
