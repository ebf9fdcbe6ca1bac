//! The turns that wait in a state: which of them are enabled, and what has caused each.

use loopcheck_event_loop::{EventLoop, Source, Turn as InBrowser};

use crate::event_loop::{Loop, REST};
use crate::loop_id::{LoopId, MAIN, OUTBOX, TERMINATION};
use crate::state::Agent;
use crate::work::JavaScript;
use crate::{AgentKind, Cause, Start, State, Turn};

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

    /// Whether fairness owes nothing to this pending turn for now: no idle period can start behind a queued task.
    pub fn is_dormant(&self, turn: Turn) -> bool {
        turn.start == Start::Browser(InBrowser::Queued(Source::Idle))
            && (!self.parts.loops[&turn.on].world.event_loop.html().is_some_and(EventLoop::could_idle)
                || self.parts.idles_too_soon(turn.on))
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

    pub fn jitter_excludes_a_turn(&self) -> bool {
        self.parts.thread_time.excludes_any()
            || self.parts.loops.values().any(|each| match &each.world.event_loop {
                Loop::Html(event_loop) => self.ask(event_loop, EventLoop::jitter_excludes_a_turn),
                other => other.jitter_excludes_a_turn(),
            })
    }
}

impl Agent {
    fn placed(&self, id: LoopId, Cause { what, at }: Cause) -> Cause {
        let what = match self.name(id) {
            None => what,
            Some(name) if self.kind == AgentKind::Server => format!("{what}, on {name}"),
            Some(name) => format!("{what}, in {name}"),
        };
        Cause { what, at }
    }
}
