//! What each of Node's [abstract queues](crate::proof::abstraction) can hold, and what is kept of a marked item.

use std::rc::Rc;

use super::general::{DELAYS, SOCKET};
use crate::node::clock::{Due, Moment, Reading};
use crate::node::position::{Phase, Position};
use crate::node::state::{Immediate, Job, Lane, NodeLoop, Timeout, Timer};
use crate::proof::abstraction::{Alphabet, Alphabets, Marked, OTHER, Oracle, Stored, Summary, Transfer, is_marked};
use crate::proof::{Id, Naming};

/// The first two readings are those of the lists' expiries. Nothing is known of this one.
pub(super) const ANY_TIME: Reading = Reading(2);
/// During a timers pass, this one is no older than the pass.
pub(super) const IN_THE_PASS: Reading = Reading(3);

/// The rules only compare ports and sockets, so two stand for all.
pub(super) const PORTS: [Id; 2] = [Id(5), Id(6)];

/// A callback of the poll phase, and the last round of pending callbacks that may follow it.
pub(super) const ROUNDS: [u8; 2] = [0, 8];

/// Which items the program may mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Marking {
    /// One immediate and one timer.
    Rivals,
    Timers,
    /// One of what keeps the loop alive.
    Work,
    Immediates,
    Messages,
    Ticks,
    Microtasks,
}

/// What the theorems depend on, and where the loop is.
pub(super) struct Context<'a> {
    pub marking: Marking,
    pub position: Option<&'a Position>,
}

impl Context<'_> {
    fn keeps_references(&self) -> bool {
        matches!(self.marking, Marking::Rivals | Marking::Work)
    }

    /// Whether a timer that started then is sure not to be due in the running pass.
    fn is_in_the_pass(&self, since: Reading) -> bool {
        let knows = |position: &Position| {
            matches!(position.phase, Phase::Pass { .. } | Phase::List { .. })
                && position.clock.knows(Moment::Pass, 0, Due { since, delay: 0 })
        };
        since >= IN_THE_PASS && self.position.is_some_and(knows)
    }
}

impl<P: Naming> Stored<Context<'_>> for Timer<P> {
    fn summary(&self, context: &Context<'_>) -> Summary {
        let Timeout { handle: name, delay, is_referenced, .. } = self.timeout;
        let class = match context.marking {
            _ if !is_marked(name) => 0,
            Marking::Rivals => context.is_in_the_pass(self.start).into(),
            Marking::Timers => delay,
            _ => is_referenced.into(),
        };
        Summary { name, class }
    }
}

impl<P: Naming> Stored<Context<'_>> for Immediate<P> {
    fn summary(&self, context: &Context<'_>) -> Summary {
        Summary { name: self.handle, class: (self.is_referenced && context.keeps_references()).into() }
    }
}

impl<P: Naming> Stored<Context<'_>> for Job<P> {
    fn summary(&self, _: &Context<'_>) -> Summary {
        Summary { name: self.steps, class: self.socket().is_some().into() }
    }
}

impl<P: Naming> Stored<Context<'_>> for (Id, Job<P>) {
    fn summary(&self, _: &Context<'_>) -> Summary {
        Summary { name: self.1.steps, class: self.0.0 }
    }
}

/// Its serial, as that of every kind, is the number of its name.
pub(super) fn timer(name: Id, delay: u32, repeats: bool, is_referenced: bool, start: Reading) -> Timer<Marked> {
    Timer {
        serial: name.0,
        timeout: Timeout { handle: name, callback: name, delay, repeats, is_referenced },
        start,
        usual: 0,
    }
}

pub(super) fn timers(name: Id) -> impl Iterator<Item = Timer<Marked>> {
    // An unmarked timer that has started at any time can do all that a younger one can.
    let starts = [ANY_TIME, IN_THE_PASS].into_iter().take(1 + usize::from(is_marked(name)));
    let flags = [(false, true), (false, false), (true, true), (true, false)];
    starts.flat_map(move |start| {
        DELAYS.into_iter().flat_map(move |delay| {
            flags.map(|(repeats, is_referenced)| timer(name, delay, repeats, is_referenced, start))
        })
    })
}

fn job(name: Id, lane: Option<Lane<Id>>) -> Job<Marked> {
    Job { serial: name.0, steps: name, is_remote: false, since: None, within: 0, usual: 0, lane, birth: name.0 }
}

pub(super) struct Kinds {
    pub timers: Rc<Alphabet<Timer<Marked>>>,
    names: [Rc<Alphabet<Id>>; 4],
    immediates: [Rc<Alphabet<Immediate<Marked>>>; 2],
    io: Rc<Alphabet<Job<Marked>>>,
    messages: Rc<Alphabet<(Id, Job<Marked>)>>,
    closing: [Rc<Alphabet<Job<Marked>>>; 2],
    listening: Rc<Alphabet<Id>>,
    senders: Rc<Alphabet<()>>,
}

impl Kinds {
    pub fn new(oracle: &Rc<Oracle>) -> Self {
        let mut alphabets = Alphabets::new(oracle);
        let immediates = |name| {
            [true, false].map(|is_referenced| Immediate { handle: name, callback: name, is_referenced, since: None })
        };
        let pending = [Lane::BeforePoll, Lane::AfterPoll(ROUNDS[0] + 1), Lane::AfterPoll(ROUNDS[1])];
        let lanes: Vec<_> =
            [SOCKET, PORTS[0]].map(Lane::Socket).into_iter().chain(pending).map(Some).chain([None]).collect();
        let messages =
            |name| PORTS.map(|port| [false, true].map(|is_remote| (port, Job { is_remote, ..job(name, None) })));
        Self {
            timers: alphabets.add(timers),
            names: std::array::from_fn(|_| alphabets.add(|name| [name])),
            immediates: std::array::from_fn(|_| alphabets.add(immediates)),
            io: alphabets.add(|name| lanes.iter().map(move |lane| job(name, lane.clone()))),
            messages: alphabets.add(|name| messages(name).into_iter().flatten()),
            closing: std::array::from_fn(|_| alphabets.add(|name| [job(name, None)])),
            listening: alphabets.add(|name| [SOCKET, PORTS[0]].into_iter().filter(move |_| name == OTHER)),
            senders: alphabets.add(|name| (name == OTHER).then_some(())),
        }
    }

    pub fn transfer(&self, machine: &mut NodeLoop<Marked>, context: &Context<'_>, mut transfer: Transfer<'_>) {
        // In full, so that a new field cannot be forgotten.
        let NodeLoop {
            settings: _,
            control: _,
            running: _,
            owed_drain: _,
            main: _,
            ticks,
            microtasks,
            rejected,
            handled_late,
            timers,
            immediates,
            immediate_batch,
            io,
            messages,
            closing,
            closing_batch,
            listening,
            senders,
            positions: _,
            last_positions: _,
            stopwatch: _,
            is_too_wide: _,
            history: _,
        } = machine;
        transfer.queue(&self.timers, &mut timers.few, context);
        for (alphabet, queue) in self.names.iter().zip([ticks, microtasks, rejected, handled_late]) {
            transfer.queue(alphabet, queue, context);
        }
        for (alphabet, queue) in self.immediates.iter().zip([immediates, immediate_batch]) {
            transfer.queue(alphabet, queue, context);
        }
        transfer.queue(&self.io, io, context);
        transfer.queue(&self.messages, messages, context);
        for (alphabet, queue) in self.closing.iter().zip([closing, closing_batch]) {
            transfer.queue(alphabet, queue, context);
        }
        transfer.queue(&self.listening, listening, context);
        transfer.queue(&self.senders, senders, context);
    }
}
