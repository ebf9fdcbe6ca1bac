//! What waits, and what can be next. A turn is one callback and its drain.

use super::event::Item;
use super::mutant::Mutant;
use super::position::{Phase, Position};
use super::state::{Job, Lane, NodeLoop, OwedDrain};
use crate::program::{End, Program, Queue};
use crate::state::Serial;

/// One way for a turn to start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Turn {
    Main,
    /// The drain that an exception put off.
    Drain,
    Message(Serial),
    /// With the oldest immediate.
    Immediate,
    Close,
    /// An interval keeps its serial, and a refreshed timer gets a new one.
    Timer(Serial),
    Io(Serial),
    BeforeExit,
    Exit,
    /// No loop offers this. Beside other threads, its host takes a turn apart, and this is the next part.
    Rest,
}

impl<P: Program> NodeLoop<P> {
    /// The callbacks that can start at a position.
    pub(super) fn callbacks_at(&self, position: &Position) -> impl Iterator<Item = Turn> {
        let only = match position.phase {
            Phase::Loading => self.main.is_some().then_some(Turn::Main),
            Phase::List { delay, .. } => self.head(delay).map(|head| Turn::Timer(head.serial)),
            Phase::Waiting => self.first_in(&Lane::BeforePoll),
            Phase::BeforeCheck => self.first_after_poll().or(self.immediates.oldest().map(|_| Turn::Immediate)),
            Phase::Check => self.immediate_batch.oldest().map(|_| Turn::Immediate),
            Phase::BeforeClose => self.closing.oldest().map(|_| Turn::Close),
            Phase::Close => self.closing_batch.oldest().map(|_| Turn::Close),
            Phase::Anywhere => self.all_immediates().next().map(|_| Turn::Immediate),
            Phase::Dead => Some(Turn::BeforeExit),
            Phase::Exiting => Some(Turn::Exit),
            Phase::Starting | Phase::Pass { .. } | Phase::Poll { .. } | Phase::AfterBeforeExit => None,
        };
        let poll = if let Phase::Poll { first_young } = position.phase { Some(first_young) } else { None };
        let others = (position.phase == Phase::Anywhere).then(|| {
            let close = self.closing_batch.oldest().or(self.closing.oldest()).map(|_| Turn::Close);
            let pending = self.first_in(&Lane::BeforePoll).into_iter().chain(self.first_after_poll());
            let timers = self.timers.iter().map(|timer| Turn::Timer(timer.serial));
            timers.chain(close).chain(pending).chain(self.in_poll(Serial::MAX))
        });
        let polled = poll.into_iter().flat_map(|first_young| self.in_poll(first_young));
        only.into_iter().chain(polled).chain(others.into_iter().flatten())
    }

    /// `node-io`: any I/O from an earlier iteration. `node-socket`, `node-port`: of a socket or a port, only the oldest.
    fn in_poll(&self, first_young: Serial) -> impl Iterator<Item = Turn> {
        let io = self.io.iter().filter(move |io| self.can_be_polled(io, first_young));
        let mut ports = Vec::new();
        let messages = self.messages.iter().filter(move |(port, _)| {
            let is_oldest = !ports.contains(port);
            ports.extend(is_oldest.then(|| port.clone()));
            is_oldest
        });
        io.map(|io| Turn::Io(io.serial)).chain(messages.map(|(_, message)| Turn::Message(message.serial)))
    }

    fn can_be_polled(&self, io: &Job<P>, first_young: Serial) -> bool {
        let is_first = io.lane.as_ref().is_none_or(|lane| self.first_in(lane) == Some(Turn::Io(io.serial)));
        is_first && !io.is_pending() && (io.birth < first_young || self.is_mutant(Mutant::EndlessPoll))
    }

    fn is_first_of_its_port(&self, serial: Serial) -> bool {
        let is_it = |(_, job): &(P::Handle, Job<P>)| job.serial == serial;
        self.messages.find(End::Oldest, is_it).is_some_and(|(port, _)| {
            self.is_mutant(Mutant::AnyMessageFirst) || self.messages.ask(|(own, _)| own == port, is_it) == Some(true)
        })
    }

    fn can_drain_at(&self, phase: Phase) -> bool {
        matches!(phase, Phase::Pass { .. })
            || self.owed_drain.is_some() && phase == Phase::Anywhere
            || self.owed_drain == Some(OwedDrain::AnyTime) && Self::may_drain_at(phase)
    }

    pub(super) fn turns_at(&self, position: &Position) -> impl Iterator<Item = Turn> {
        self.callbacks_at(position).chain(self.can_drain_at(position.phase).then_some(Turn::Drain))
    }

    /// The guard of a turn's start: whether [`turns_at`](Self::turns_at) has it, without listing all that poll has.
    pub(super) fn can_start_at(&self, position: &Position, turn: Turn) -> bool {
        match (position.phase, turn) {
            (phase, Turn::Drain) => self.can_drain_at(phase),
            (Phase::Poll { first_young }, Turn::Io(serial)) => {
                let io = self.io.find(End::Oldest, |io| io.serial == serial);
                io.is_some_and(|io| self.can_be_polled(io, first_young))
            }
            (Phase::Poll { .. }, Turn::Message(serial)) => self.is_first_of_its_port(serial),
            (Phase::Poll { .. }, _) => false,
            _ => self.callbacks_at(position).any(|offered| offered == turn),
        }
    }

    /// Each way that the next turn can start, the most ordinary first. Empty inside a turn, and when the run is over.
    ///
    /// What is ordinary depends on the run so far, so two states of one identity may list their turns in two orders.
    pub fn turns(&self) -> Vec<Turn> {
        if self.is_paused() {
            return vec![Turn::Main];
        }
        let positions = self.positions.iter().filter(|_| self.is_between_turns());
        let mut turns: Vec<_> = positions.flat_map(|position| self.turns_at(position)).collect();
        turns.sort_unstable();
        turns.dedup();
        turns.sort_by_cached_key(|&turn| self.usual(turn));
        turns
    }

    /// When a turn would come on an unremarkable day.
    pub(super) fn usual(&self, turn: Turn) -> u64 {
        let ready = match turn {
            Turn::Timer(serial) => self.timers.get(serial).map(|timer| timer.usual),
            Turn::Io(serial) => self.io.ask(|io| io.serial == serial, |io| io.usual),
            _ => None,
        };
        ready.unwrap_or_default().max(self.history.usual_now)
    }

    /// All that waits for a turn, whether or not it can be next, in the order in which it is hashed. The immediates
    /// appear once, with their oldest, and so do the close callbacks. Empty if no turn will ever come.
    pub fn pending(&self) -> impl Iterator<Item = (Turn, Item<'_, P>)> {
        let can_reach = |phase| self.positions.iter().any(|position| position.phase == phase);
        let own = [
            self.main.as_ref().map(|(steps, _)| (Turn::Main, Item::Main(steps))),
            self.owed_drain.map(|_| (Turn::Drain, Item::Drain)),
            can_reach(Phase::Dead).then_some((Turn::BeforeExit, Item::BeforeExit)),
            can_reach(Phase::Exiting).then_some((Turn::Exit, Item::Exit)),
        ];
        let timers = self.timers.iter().map(|timer| (Turn::Timer(timer.serial), Item::Timer(&timer.timeout)));
        let immediate = self.immediates().next().map(|item| (Turn::Immediate, item));
        let io = self.io.iter().map(|io| (Turn::Io(io.serial), Item::Io(&io.steps)));
        let messages = self.messages.iter().map(|(_, job)| (Turn::Message(job.serial), Item::Message(&job.steps)));
        let close = self.closing_batch.iter().last().or_else(|| self.closing.iter().last());
        let close = close.map(|job| (Turn::Close, Item::Close(&job.steps)));
        let all = own.into_iter().flatten().chain(timers).chain(immediate).chain(io).chain(messages).chain(close);
        all.filter(|_| !self.positions.is_empty())
    }

    /// What [`pending`](Self::pending) lists for this turn.
    pub fn item(&self, turn: Turn) -> Option<Item<'_, P>> {
        match turn {
            Turn::Timer(serial) if !self.positions.is_empty() => Some(Item::Timer(&self.timers.get(serial)?.timeout)),
            _ => self.pending().find(|(pending, _)| *pending == turn).map(|(_, item)| item),
        }
    }

    /// Every immediate that waits, oldest first.
    pub fn immediates(&self) -> impl Iterator<Item = Item<'_, P>> {
        self.all_immediates().map(|immediate| Item::Immediate(&immediate.handle, &immediate.callback))
    }

    pub fn take_jobs(&mut self) -> (P::Queue<P::Callback>, P::Queue<P::Microtask>) {
        (std::mem::take(&mut self.ticks), std::mem::take(&mut self.microtasks))
    }

    pub fn ticks(&self) -> impl Iterator<Item = &P::Callback> {
        self.ticks.iter()
    }

    pub fn microtasks(&self) -> impl Iterator<Item = &P::Microtask> {
        self.microtasks.iter()
    }

    /// Whether the process has exited, or waits for a message that cannot come.
    pub fn is_idle(&self) -> bool {
        self.is_between_turns() && (self.positions.is_empty() || self.is_open() && self.pending().next().is_none())
    }

    /// Whether the bound on lateness may have left a run out. If that is so in no state, it made no difference: time
    /// decides nothing but a timer's place among other things.
    pub fn jitter_may_exclude_a_turn(&self) -> bool {
        self.settings.jitter.is_some() && !self.timers.is_empty() && self.pending().nth(1).is_some()
    }

    /// Whether the process is sure not to run out of work while this waits.
    pub fn is_held_by(&self, turn: Turn) -> bool {
        match turn {
            Turn::Timer(serial) => self.timers.get(serial).is_some_and(|timer| timer.timeout.is_referenced),
            Turn::Immediate => self.all_immediates().next().is_some_and(|oldest| oldest.is_referenced),
            Turn::Message(_) | Turn::Io(_) => {
                self.port_of(turn).is_none_or(|port| self.listening.iter().any(|it| it == port))
            }
            _ => false,
        }
    }

    pub fn is_pending_callback(&self, turn: Turn) -> bool {
        self.io.iter().any(|io| turn == Turn::Io(io.serial) && io.is_pending())
    }

    /// The port or the socket that this turn is for, if any.
    pub fn port_of(&self, turn: Turn) -> Option<&P::Handle> {
        let port = self.messages.iter().find(|(_, job)| turn == Turn::Message(job.serial)).map(|(port, _)| port);
        port.or_else(|| self.io.iter().find(|io| turn == Turn::Io(io.serial))?.socket())
    }

    /// As [`sort_io`](Self::sort_io), for timers that are [unordered](super::Settings::is_unordered).
    pub fn sort_timers(&mut self, mut key: impl FnMut(&P::Callback) -> u128) {
        if self.settings.is_unordered && self.timers.len() > 1 {
            let mut sorted: Vec<_> =
                self.timers.iter().map(|timer| (key(&timer.timeout.callback), timer.serial)).collect();
            sorted.sort_unstable();
            for (_, serial) in sorted {
                self.timers.take(serial).into_iter().for_each(|timer| self.timers.push(timer));
            }
        }
    }

    /// Puts the I/O in the order of `key`, so that states that differ only in that order are one. A lane moves as a whole.
    pub fn sort_io(&mut self, mut key: impl FnMut(&P::Task) -> u128) {
        if self.io.iter().nth(1).is_some() {
            let mut sorted: Vec<(u128, Job<P>)> = Vec::new();
            for io in std::mem::take(&mut self.io).into_list() {
                let first = io.lane.as_ref().and_then(|_| sorted.iter().find(|(_, other)| other.lane == io.lane));
                sorted.push((first.map_or_else(|| key(&io.steps), |&(key, _)| key), io));
            }
            sorted.sort_by_key(|&(key, _)| key);
            sorted.into_iter().for_each(|(_, io)| self.io.push(io));
        }
    }
}
