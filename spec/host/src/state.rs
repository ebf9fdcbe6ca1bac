//! A whole program between two turns: each of its loops, and what they share.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use loopcheck_event_loop::{SharedTime, ThreadTime, Turn as InBrowser};
use loopcheck_script::{Ref, Site, Snapshot};

use crate::loop_id::{LoopId, MAIN};
use crate::world::{Commons, Counters, ORDERED, Seat, World};
use crate::{AgentKind, FindingKind, Start};

/// One way for a turn to start, on one of the loops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Turn {
    pub on: LoopId,
    pub start: Start,
}

#[derive(Debug)]
pub struct State {
    pub identity: u128,
    /// Where async functions are known to be left waiting for ever.
    pub left_waiting: Vec<Site>,
    /// How many turns have led to it. That is no part of its identity.
    pub age: usize,
    pub(crate) parts: Parts,
    pub(crate) is_initial: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Parts {
    pub loops: BTreeMap<LoopId, Arc<Agent>>,
    pub commons: Commons,
    /// `None` while each loop keeps its own.
    pub time: Option<SharedTime>,
    /// Blank unless the program has Node's threads.
    pub thread_time: ThreadTime<Turn>,
    /// Each by its first agent. There are none in an [unordered](crate::Options::is_unordered) search.
    pub shared_loops: BTreeMap<LoopId, SharedLoop>,
    /// The main loop is in a turn that never ends, while the others go on.
    pub stuck: Option<FindingKind>,
}

/// What the agents that [share an event loop](crate::shared_loops) have in common.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct SharedLoop {
    /// A parent comes before its frames.
    pub members: Vec<LoopId>,
    /// Whose each task is, the oldest first.
    pub queues: [VecDeque<LoopId>; ORDERED.len()],
    /// Those whose part of the running "update the rendering" is still to come.
    pub rendering: VecDeque<LoopId>,
    /// Those whose machine has started an idle period while another had a task.
    pub idle_too_soon: BTreeSet<LoopId>,
}

/// An agent between two of its turns.
#[derive(Debug)]
pub(crate) struct Agent {
    pub identity: u128,
    /// How many bytes went into that.
    pub weight: usize,
    /// Which of the executable's machines runs it.
    pub realm: usize,
    pub kind: AgentKind,
    pub heap: Snapshot,
    pub world: World,
    pub counters: Counters,
    /// Where async functions wait that nothing can resume; and, if the loop is idle, where all others wait.
    pub abandoned: Vec<Site>,
    pub suspended: Vec<Site>,
    /// The readings and draws that it holds, in the order in which its identity numbers them.
    pub variables: Vec<u64>,
}

impl Agent {
    pub fn is_idle(&self) -> bool {
        self.world.event_loop.is_idle() && !self.has_rest()
    }

    /// Whether its next turn is [`InNode::Rest`](crate::InNode::Rest).
    pub fn has_rest(&self) -> bool {
        !self.world.life.outbox.is_empty() && self.world.event_loop.node().is_some()
    }

    /// The only window has none, and nor has Node's main thread.
    pub fn name(&self, id: LoopId) -> Option<String> {
        let Seat { tab, is_frame, .. } = self.world.life.seat;
        let of_tab = if tab > 0 { format!(" of tab {tab}") } else { String::new() };
        match self.kind {
            AgentKind::Main if is_frame => Some(format!("iframe {id}{of_tab}")),
            AgentKind::Main => (tab > 0).then(|| format!("tab {tab}")),
            AgentKind::Worker => Some(format!("worker {id}{of_tab}")),
            AgentKind::Server => Some("the server".into()),
        }
    }
}

impl State {
    /// Whether an agent has this cell besides the base.
    pub fn has_cell(&self, on: LoopId, cell: Ref) -> bool {
        self.parts.loops.get(&on).is_some_and(|each| each.heap.has(cell))
    }

    /// What a reader would call an agent, as in "tab 2".
    pub fn name_of(&self, id: LoopId) -> Option<String> {
        self.parts.loops.get(&id)?.name(id)
    }

    /// The delay of a timer that is pending in a browser.
    pub fn timer_delay(&self, Turn { on, start }: Turn) -> Option<u32> {
        let Start::Browser(InBrowser::Timer(serial)) = start else { return None };
        self.parts.loops[&on].world.event_loop.html()?.timer_delay(serial)
    }

    /// `fair-time`: names for the moments that a fair run leaves behind at last, in an order as that of [`State::pending`].
    pub fn awaited(&self) -> impl Iterator<Item = u32> {
        self.parts.commons.unknowns.awaited()
    }

    /// Why the main loop takes no more turns, if other loops have outlived one that never ends.
    pub fn stuck(&self) -> Option<FindingKind> {
        self.parts.stuck
    }

    /// How many cells of the heap it has besides the base.
    pub fn cells(&self) -> usize {
        self.parts.loops.values().map(|each| each.heap.cells()).sum()
    }

    /// How many bytes a plain walk hashes for its identity: a measure of what it costs to save.
    pub fn weight(&self) -> usize {
        self.parts.loops.values().map(|each| each.weight).sum()
    }

    /// Whether it holds readings or draws, which the transition cache cannot serve.
    pub fn has_unknowns(&self) -> bool {
        !self.parts.commons.unknowns.is_empty()
    }

    /// For each loop, the last serials of timers and of other work. States of one identity may differ in them.
    pub fn last_serials(&self) -> impl Iterator<Item = (LoopId, (u32, u32))> {
        self.parts.loops.iter().map(|(&on, each)| (on, each.world.event_loop.last_serials()))
    }

    /// Whether Node has ended the process before its loop ran out of work.
    pub fn has_exited(&self) -> bool {
        self.parts.loops.get(&MAIN).is_some_and(|main| main.world.life.ended_early)
    }
}

impl Parts {
    /// A request that the server holds is the page's to wait for.
    pub fn left_waiting(&self) -> Vec<Site> {
        let is_idle = self.loops.values().all(|each| each.is_idle());
        let loops = self.loops.values().filter(|each| each.kind != AgentKind::Server);
        loops.flat_map(|each| if is_idle { &each.suspended } else { &each.abandoned }).copied().collect()
    }
}
