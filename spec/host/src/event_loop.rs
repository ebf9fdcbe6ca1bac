//! An agent's event loop, of either kind, and what can be asked of both between and within turns.

use std::hash::{Hash, Hasher};

use loopcheck_event_loop::node::{self, NodeLoop};
use loopcheck_event_loop::{EventLoop, Item, Latency, Serial, Settings, Timeline, Turn};

use crate::work::{Callback, JavaScript, Microtask, Task, cause, cause_in_node};
use crate::{Cause, LoopKind, Options};

/// One way for a turn to start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Start {
    Browser(Turn),
    Node(node::Turn),
}

#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "both are large, and a box would cost an allocation for each state")]
pub(crate) enum Loop {
    Html(EventLoop<JavaScript>),
    Node(NodeLoop<JavaScript>),
}

/// Evaluates an expression that is spelt alike for both loops.
macro_rules! on_either {
    ($either:expr, $each:ident => $answer:expr) => {
        match $either {
            Loop::Html($each) => $answer,
            Loop::Node($each) => $answer,
        }
    };
}

/// An agent never changes its kind of loop.
impl Hash for Loop {
    fn hash<H: Hasher>(&self, state: &mut H) {
        on_either!(self, each => each.hash(state));
    }
}

impl Loop {
    /// One that has done nothing yet.
    pub fn new(
        kind: LoopKind,
        options @ &Options { ref model, ref speculations, ref uses, is_unordered, .. }: &Options,
    ) -> Self {
        // A bound only rules runs out, and so a single run needs none.
        let latency = Latency { outside: model.latency, bounds_local_work: true };
        let (jitter, latency) = (model.jitter, if uses.is_some() { latency } else { Latency::default() });
        let (tracks_elapsed, has_stamps) = (uses.is_none() && !speculations.clock_is_unread, options.has_stamps());
        match kind {
            LoopKind::Html => Loop::Html(EventLoop::new(Settings {
                jitter,
                latency,
                tracks_elapsed,
                has_stamps,
                is_unordered,
                ..Settings::default()
            })),
            LoopKind::Node(_) => Loop::Node(NodeLoop::new(node::Settings {
                jitter,
                latency,
                tracks_elapsed,
                is_unordered,
                mutant: None,
            })),
        }
    }

    #[inline]
    pub fn html(&self) -> Option<&EventLoop<JavaScript>> {
        if let Loop::Html(event_loop) = self { Some(event_loop) } else { None }
    }

    #[inline]
    pub fn html_mut(&mut self) -> Option<&mut EventLoop<JavaScript>> {
        if let Loop::Html(event_loop) = self { Some(event_loop) } else { None }
    }

    #[inline]
    pub fn node(&self) -> Option<&NodeLoop<JavaScript>> {
        if let Loop::Node(event_loop) = self { Some(event_loop) } else { None }
    }

    #[inline]
    pub fn expect_html(&mut self) -> &mut EventLoop<JavaScript> {
        self.html_mut().expect("a profile lists this API only with HTML's loop")
    }

    #[inline]
    pub fn expect_node(&mut self) -> &mut NodeLoop<JavaScript> {
        let Loop::Node(event_loop) = self else { panic!("a profile lists this API only with Node's loop") };
        event_loop
    }

    pub fn timeline(&mut self) -> &mut dyn Timeline {
        on_either!(self, each => each)
    }

    /// The earliest time that fits the run so far, if the time is being kept.
    pub fn elapsed(&self) -> Option<u64> {
        on_either!(self, each => each.elapsed())
    }

    pub fn is_idle(&self) -> bool {
        on_either!(self, each => each.is_idle())
    }

    pub fn is_between_turns(&self) -> bool {
        on_either!(self, each => each.is_between_turns())
    }

    pub fn is_time_watched(&self) -> bool {
        on_either!(self, each => each.is_time_watched())
    }

    /// The loop has a step of its own to take only while no script is running.
    pub fn has_control(&self) -> bool {
        on_either!(self, each => each.forced().is_some())
    }

    pub fn has_microtasks(&self) -> bool {
        on_either!(self, each => each.microtasks().next().is_some())
    }

    pub fn microtasks(&self) -> impl Iterator<Item = &Microtask> {
        let of_html = self.html().into_iter().flat_map(EventLoop::microtasks);
        of_html.chain(self.node().into_iter().flat_map(NodeLoop::microtasks))
    }

    /// How many tasks wait for this way of starting a turn, which is pending.
    pub fn length(&self, start: Start) -> usize {
        match (self, start) {
            (Loop::Html(event_loop), Start::Browser(Turn::Queued(source))) => event_loop.queued(source).count().max(1),
            (Loop::Node(event_loop), Start::Node(node::Turn::Immediate)) => event_loop.immediates().count(),
            _ => 1,
        }
    }

    pub fn count_microtasks(&self) -> usize {
        on_either!(self, each => each.microtasks().count())
    }

    pub fn last_serials(&self) -> (Serial, Serial) {
        on_either!(self, each => each.last_serials())
    }

    /// Whether it is running microtasks, or Node's ticks.
    pub fn is_among_jobs(&self) -> bool {
        match self {
            Loop::Html(event_loop) => event_loop.is_in_checkpoint(),
            Loop::Node(event_loop) => event_loop.is_in_drain(),
        }
    }

    /// All that waits for a turn, in an order that is the same for all states of one identity.
    pub fn pending(&self) -> impl Iterator<Item = (Start, impl FnOnce() -> Cause)> {
        let of_html = self.html().into_iter().flat_map(EventLoop::pending);
        let of_node = self.node().into_iter().flat_map(NodeLoop::pending);
        let all = (of_html.map(|(turn, item)| (Start::Browser(turn), Ok(item))))
            .chain(of_node.map(|(turn, item)| (Start::Node(turn), Err(item))));
        all.map(|(start, item)| (start, move || item.map_or_else(|it| cause_in_node(&it), |it| cause(&it))))
    }

    pub fn cause(&self, start: Start) -> Option<Cause> {
        match start {
            Start::Browser(turn) => self.html()?.item(turn).map(|item| cause(&item)),
            Start::Node(turn) => self.node()?.item(turn).map(|item| cause_in_node(&item)),
        }
    }

    /// The tasks that steps in parallel will end in.
    pub fn in_parallel(&self) -> impl Iterator<Item = (Serial, &Task)> {
        let of_html = self.html().into_iter().flat_map(EventLoop::pending).filter_map(|pending| match pending {
            (Turn::Parallel(serial), Item::Task(task)) => Some((serial, task)),
            _ => None,
        });
        of_html.chain(self.node().into_iter().flat_map(NodeLoop::pending).filter_map(|pending| match pending {
            (node::Turn::Io(serial), node::Item::Io(task)) => Some((serial, task)),
            _ => None,
        }))
    }

    pub fn sort_parallel(&mut self, key: impl FnMut(&Task) -> u128) {
        match self {
            Loop::Html(event_loop) => event_loop.sort_parallel(key),
            Loop::Node(event_loop) => event_loop.sort_io(key),
        }
    }

    pub fn sort_timers(&mut self, key: impl FnMut(&Callback) -> u128) {
        on_either!(self, each => each.sort_timers(key));
    }

    /// Starts a turn and forgets its work. The loop is then good only for hashing.
    pub fn take_out(&mut self, start: Start) {
        match start {
            Start::Browser(turn) => _ = self.expect_html().start(turn, &mut |_| {}),
            Start::Node(turn) => _ = self.expect_node().apply(node::Rule::Start(turn), &mut |_| {}),
        }
    }

    /// The next turn, if no other could start. The loop must keep its own time.
    pub fn only_turn(&self) -> Option<Start> {
        match self {
            Loop::Html(event_loop) => <[_; 1]>::try_from(event_loop.turns()).ok().map(|[turn]| Start::Browser(turn)),
            Loop::Node(event_loop) => <[_; 1]>::try_from(event_loop.turns()).ok().map(|[turn]| Start::Node(turn)),
        }
    }

    pub fn jitter_excludes_a_turn(&self) -> bool {
        match self {
            Loop::Html(event_loop) => event_loop.jitter_excludes_a_turn(),
            Loop::Node(event_loop) => event_loop.jitter_may_exclude_a_turn(),
        }
    }
}

pub(crate) const REST: Start = Start::Node(loopcheck_event_loop::node::Turn::Rest);
