//! A whole program between two turns: each of its loops, and what they share.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use loopcheck_event_loop::{EventLoop, SharedTime, Source, ThreadTime, Turn as InBrowser};
use loopcheck_script::{Ref, Site, Snapshot};

use crate::event_loop::Loop;
use crate::event_loop::REST;
use crate::loop_id::{LoopId, MAIN, OUTBOX, TERMINATION};
use crate::work::JavaScript;
use crate::world::{Commons, Counters, ORDERED, Seat, World};
use crate::{AgentKind, Cause, FindingKind, Start};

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

    /// The only window has none, and nor has Node's main thread.
    fn name(&self, id: LoopId) -> Option<String> {
        let Seat { tab, is_frame, .. } = self.world.life.seat;
        let of_tab = if tab > 0 { format!(" of tab {tab}") } else { String::new() };
        match self.kind {
            AgentKind::Main if is_frame => Some(format!("iframe {id}{of_tab}")),
            AgentKind::Main => (tab > 0).then(|| format!("tab {tab}")),
            AgentKind::Worker => Some(format!("worker {id}{of_tab}")),
            AgentKind::Server => Some("the server".into()),
        }
    }

    fn placed(&self, id: LoopId, Cause { what, at }: Cause) -> Cause {
        let what = match self.name(id) {
            None => what,
            Some(name) if self.kind == AgentKind::Server => format!("{what}, on {name}"),
            Some(name) => format!("{what}, in {name}"),
        };
        Cause { what, at }
    }
}

impl State {
    fn ask<T>(&self, event_loop: &EventLoop<JavaScript>, question: impl FnOnce(&EventLoop<JavaScript>) -> T) -> T {
        let Some(time) = &self.parts.time else { return question(event_loop) };
        let mut event_loop = event_loop.clone();
        event_loop.borrow_time(time.clone());
        question(&event_loop)
    }

    /// Each way that the next turn can start, the most ordinary first.
    pub fn turns(&self) -> Vec<Turn> {
        if self.is_resumed() {
            return vec![Turn { on: MAIN, start: Start::Node(crate::InNode::Main) }];
        }
        let mut turns = Vec::new();
        for (&on, each) in &self.parts.loops {
            match &each.world.event_loop {
                Loop::Html(event_loop) => {
                    let is_in_turn = !each.world.life.outbox.is_empty();
                    let own = self.ask(event_loop, EventLoop::ranked_turns).into_iter();
                    let own = own
                        .filter(|(_, start)| !is_in_turn || matches!(*start, InBrowser::Queued(OUTBOX | TERMINATION)));
                    turns.extend(own.map(|(usually, start)| (usually, Turn { on, start: Start::Browser(start) })));
                }
                Loop::Node(_) if each.has_rest() => turns.push((Default::default(), Turn { on, start: REST })),
                Loop::Node(event_loop) => {
                    let own = event_loop.turns().into_iter();
                    turns.extend(own.map(|start| (Default::default(), Turn { on, start: Start::Node(start) })));
                }
            }
        }
        turns.sort_by_key(|&(usually, _)| usually);
        let mut turns = turns.into_iter().map(|(_, turn)| turn).filter(|&turn| self.parts.admits(turn)).collect();
        if !self.parts.thread_time.is_blank() {
            self.parts.arrange_threads(&mut turns);
        }
        turns
    }

    /// All that waits, in an order that is the same for all states of one identity.
    pub fn pending(&self) -> impl Iterator<Item = Turn> {
        self.parts.loops.iter().flat_map(|(&on, each)| {
            let own = each.world.event_loop.pending().map(|(start, _)| start);
            each.has_rest().then_some(REST).into_iter().chain(own).map(move |start| Turn { on, start })
        })
    }

    /// The same, with a queue's turn once for each of its tasks.
    pub fn waiting(&self) -> impl Iterator<Item = Turn> {
        let length = |turn: Turn| self.parts.loops[&turn.on].world.event_loop.length(turn.start);
        self.pending().flat_map(move |turn| std::iter::repeat_n(turn, length(turn)))
    }

    /// Whether an agent has this cell besides the base.
    pub fn has_cell(&self, on: LoopId, cell: Ref) -> bool {
        self.parts.loops.get(&on).is_some_and(|each| each.heap.has(cell))
    }

    /// Whether fairness owes nothing to this pending turn for now: no idle period can start behind a queued task.
    pub fn is_dormant(&self, turn: Turn) -> bool {
        turn.start == Start::Browser(InBrowser::Queued(Source::Idle))
            && (!self.parts.loops[&turn.on].world.event_loop.html().is_some_and(EventLoop::could_idle)
                || self.parts.idles_too_soon(turn.on))
    }

    /// What a reader would call an agent, as in "tab 2".
    pub fn name_of(&self, id: LoopId) -> Option<String> {
        self.parts.loops.get(&id)?.name(id)
    }

    pub fn cause(&self, turn: Turn) -> Option<Cause> {
        let each = self.parts.loops.get(&turn.on)?;
        let rest = (turn.start == REST && each.has_rest()).then(|| each.cause_of_rest());
        Some(each.placed(turn.on, rest.or_else(|| each.world.event_loop.cause(turn.start))?))
    }

    /// Those of all the pending turns that pass a test. To ask for each would take a scan.
    pub fn causes(&self, passes: impl Fn(Turn) -> bool + Copy) -> impl Iterator<Item = (Turn, Cause)> {
        self.parts.loops.iter().flat_map(move |(&on, each)| {
            let pending = each.world.event_loop.pending().map(move |(start, cause)| (Turn { on, start }, cause));
            let pending = pending.filter(move |(turn, _)| passes(*turn)).map(|(turn, cause)| (turn, cause()));
            let rest = Some(Turn { on, start: REST }).filter(|&turn| each.has_rest() && passes(turn));
            let all = rest.map(|turn| (turn, each.cause_of_rest())).into_iter().chain(pending);
            all.map(move |(turn, cause)| (turn, each.placed(on, cause)))
        })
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

    pub fn jitter_excludes_a_turn(&self) -> bool {
        self.parts.thread_time.excludes_any()
            || self.parts.loops.values().any(|each| match &each.world.event_loop {
                Loop::Html(event_loop) => self.ask(event_loop, EventLoop::jitter_excludes_a_turn),
                other => other.jitter_excludes_a_turn(),
            })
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
