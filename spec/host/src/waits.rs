//! What a pending turn waits for, so that a report can say why two come in some order.

use loopcheck_event_loop::{Item, node};

use crate::work::Callback;
use crate::{Start, State, Turn};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timer {
    /// After the clamp.
    pub delay: u32,
    /// It is from `setTimeout` or `setInterval`. Other APIs keep timers of their own, which may overtake these.
    pub is_plain: bool,
}

impl State {
    /// The timer that this turn would fire, if it is one.
    pub fn timer(&self, turn: Turn) -> Option<Timer> {
        let world = &self.parts.loops.get(&turn.on)?.world;
        let timer = |delay, callback: &Callback| Timer { delay, is_plain: callback.function().is_some() };
        match turn.start {
            Start::Browser(start) => match world.event_loop.html()?.pending().find(|(each, _)| *each == start)?.1 {
                Item::Timer { delay, callback, .. } => Some(timer(delay, callback)),
                _ => None,
            },
            Start::Node(start) => match world.event_loop.node()?.pending().find(|(each, _)| *each == start)?.1 {
                node::Item::Timer(timeout) => Some(timer(timeout.exact_delay()?, &timeout.callback)),
                _ => None,
            },
        }
    }
}
