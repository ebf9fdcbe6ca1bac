//! Node's machine under the most general program, with its monitors. A bound on what is pending makes it finite.

use super::general::{Action, Among, DELAYS, Menu, Move, Pointers};
use super::monitors::Monitors;
use crate::node::clock::{Due, Reading};
use crate::node::position::{Phase, Position};
use crate::node::{Event, NodeLoop, Settings, Timeout, Turn};
use crate::proof::{General, Id, Properties, Property, spell};
use crate::quirk::Engine;
use crate::rules::Disabled;

/// A queue whose oldest item must leave it in the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Waiting {
    ReferencedImmediates,
    List(u32),
}

impl Waiting {
    pub const ALL: [Self; 3] = [Self::ReferencedImmediates, Self::List(DELAYS[0]), Self::List(DELAYS[1])];
}

/// What the monitors made of one step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Seen {
    pub broken: Properties,
    /// For each of [`Waiting::ALL`], whether what had waited longest does so no more.
    pub oldest_left: [bool; 3],
    /// Which of the [`duties`](super::duties) it meets.
    pub fired: u64,
}

#[derive(Clone, Debug)]
pub struct Watched {
    pub(super) machine: NodeLoop<General>,
    engine: Option<Engine>,
    monitors: Monitors,
    watched: Properties,
    pub(super) names: u32,
    /// It is as [`blurred`](Self::blurred) left it, but for steps that have nothing to do with the clock.
    is_blurred: bool,
}

impl Pointers<General> for Watched {
    fn fresh(&self) -> Id {
        Id(self.names + 1)
    }

    fn nth(&self, among: Among, index: usize) -> Option<Id> {
        let machine = &self.machine;
        let (timers, immediates) = (self.timeouts().map(|it| it.handle), machine.all_immediates().map(|it| it.handle));
        match among {
            Among::Timers => { timers }.nth(index),
            Among::Immediates => { immediates }.nth(index),
            Among::TimersAndImmediates => timers.chain(immediates).nth(index),
            Among::Rejections => machine.rejected.iter().copied().chain([self.fresh()]).nth(index),
            Among::Ports => machine.messages.iter().map(|&(port, _)| port).chain([self.fresh()]).nth(index),
            Among::SetTimers => machine.timers.iter().nth(index).map(|timer| Id(timer.serial)),
            Among::Io => machine.io.get(index).map(|io| Id(io.serial)),
            Among::Messages => machine.messages.get(index).map(|(_, message)| Id(message.serial)),
            Among::IoAndMessages => machine.polled().nth(index).map(|job| Id(job.serial)),
        }
    }

    fn timeout(&self, index: usize) -> Option<Timeout<General>> {
        self.timeouts().nth(index).cloned()
    }

    fn flag(&self, choice: Move) -> bool {
        match choice {
            Move::ToggleReference(index) => {
                let immediates = self.machine.all_immediates().map(|it| it.is_referenced);
                self.timeouts().map(|it| it.is_referenced).chain(immediates).nth(index) == Some(false)
            }
            Move::ToggleListening => self.machine.listening.is_empty(),
            Move::ToggleOpen => !self.machine.is_open(),
            _ => true,
        }
    }
}

impl Watched {
    pub fn new(settings: Settings, engine: Option<Engine>, watched: Properties) -> Self {
        let mut machine = NodeLoop::new(settings);
        // The first names of readings are kept for `blurred`.
        machine.history.readings = DELAYS.len() as u64;
        Self { machine, engine, monitors: Monitors::default(), watched, names: 0, is_blurred: false }
    }

    pub fn machine(&self) -> &NodeLoop<General> {
        &self.machine
    }

    /// By the account of the events.
    pub fn longest_waiting(&self, queue: Waiting) -> Option<Id> {
        self.monitors.longest_waiting(queue)
    }

    /// Every move that might be enabled, with these delays.
    pub(super) fn moves(&self, delays: &[u32]) -> Vec<Move> {
        let count = |among| (0..).take_while(|&index| self.nth(among, index).is_some()).count();
        Move::all(&Menu { delays, engines: &[self.engine], count: &count })
    }

    /// The timers that are set, and one that is running and will repeat.
    fn timeouts(&self) -> impl Iterator<Item = &Timeout<General>> {
        let is_set = |handle| self.machine.timers.iter().any(|timer| timer.timeout.handle == handle);
        let running = self.machine.interval().filter(|interval| !is_set(interval.timeout.handle));
        self.machine.timers.iter().chain(running).map(|timer| &timer.timeout)
    }

    /// What a move stands for here, unless it points at nothing.
    pub fn action(&self, choice: Move) -> Option<Action<General>> {
        choice.action(self)
    }

    /// Whether it makes something new, which takes a name.
    pub(super) fn creates(&self, choice: Move) -> bool {
        choice.creates() || choice == Move::Handle(self.machine.rejected.len())
    }

    /// One step of the real machine.
    pub fn step(&mut self, choice: Move, observe: &mut impl FnMut(&Event<'_, General>)) -> Result<Seen, Disabled> {
        let (action, creates) = (self.action(choice).ok_or(Disabled)?, self.creates(choice));
        let mut seen = Seen::default();
        seen.fired = action.take(&mut self.machine, &mut |event| {
            let before = Waiting::ALL.map(|queue| self.monitors.longest_waiting(queue));
            seen.broken |= self.monitors.see(self.watched, self.watched, &event);
            for ((left, queue), oldest) in seen.oldest_left.iter_mut().zip(Waiting::ALL).zip(before) {
                // A timer that is refreshed begins a new wait.
                let is_set_anew = matches!(event, Event::TimerSet(timeout) if Some(timeout.handle) == oldest);
                *left |= oldest.is_some() && (is_set_anew || self.monitors.longest_waiting(queue) != oldest);
            }
            observe(&event);
        })?;
        self.names += u32::from(creates);
        self.is_blurred &= choice.leaves_the_clock_alone();
        if self.watched.contains(Property::OfferedTurns) && choice == Move::EndTurn {
            seen.broken |= Properties::when(!self.offers_what_rules_allow(), Property::OfferedTurns);
        }
        Ok(seen)
    }

    fn offers_what_rules_allow(&self) -> bool {
        let machine = &self.machine;
        let own = [Turn::Main, Turn::Drain, Turn::Immediate, Turn::Close, Turn::BeforeExit, Turn::Exit];
        let timers = machine.timers.iter().map(|timer| Turn::Timer(timer.serial));
        let polled = machine.polled().flat_map(|job| [Turn::Io(job.serial), Turn::Message(job.serial)]);
        let is_allowed = |&turn: &Turn| machine.positions.iter().any(|position| machine.can_start_at(position, turn));
        let (allowed, offered) = (own.into_iter().chain(timers).chain(polled).filter(is_allowed), machine.turns());
        allowed.map(|turn| offered.contains(&turn)).eq(offered.iter().map(|_| true))
    }

    /// Every step that `is_wanted` and leaves at most `bound` items pending.
    pub fn successors(&self, bound: usize, is_wanted: impl Fn(Move) -> bool, mut visit: impl FnMut(Move, Seen, Self)) {
        let (is_full, is_empty) = (self.pending_items() >= bound, self.pending_items() == 0);
        // A disabled rule changes nothing, so one copy serves until some rule is enabled.
        let mut spare = None;
        for choice in self.moves(&DELAYS) {
            let is_turned_on = matches!(choice, Move::ToggleListening | Move::ToggleOpen) && self.flag(choice);
            // With no jitter any time may pass anyway, so it is enough to see these fire.
            let is_idle = !is_empty && matches!(choice, Move::Busy(_) | Move::Linger(_));
            if is_idle || is_full && (self.creates(choice) || is_turned_on) || !is_wanted(choice) {
                continue;
            }
            let mut next = spare.take().unwrap_or_else(|| self.clone());
            match next.step(choice, &mut |_| {}) {
                Ok(seen) => visit(choice, seen, next),
                Err(Disabled) => spare = Some(next),
            }
        }
    }

    /// States that together can do all that this one can, and more. Exact times, expiries and sets of positions would
    /// multiply the states. So each of these has one position, a blurred clock, and a list for every delay that may
    /// expire at any time. What holds of them is true, but a counterexample must be replayed with [`Self::step`].
    pub fn blurred(mut self) -> Vec<Self> {
        let machine = &mut self.machine;
        if machine.positions.is_empty() || std::mem::replace(&mut self.is_blurred, true) {
            return vec![self];
        }
        // The longer delay has the earlier reading, so that either list can be first. Both precede all real readings.
        let expiries = [(0, DELAYS[1]), (1, DELAYS[0])].map(|(name, delay)| Due { since: Reading(name), delay });
        machine.stopwatch = Default::default();
        let blur = |position: Position| {
            let lists = expiries.into_iter().filter(|list| position.running_list() != Some(list.delay)).collect();
            let is_in_pass = matches!(position.phase, Phase::Pass { .. } | Phase::List { .. });
            let readings = self.machine.readings(&[]);
            let clock = position.clock.blurred(&expiries.map(|list| list.since), &readings, is_in_pass);
            // With such a clock any pass may find nothing due, which is as good as skipping it.
            Position { lists, clock, is_asleep: false, ..position }
        };
        let mut positions: Vec<_> = self.machine.positions.iter().cloned().map(blur).collect();
        positions.dedup();
        self.machine.positions.clear();
        let alone = |position| {
            let mut alone = self.clone();
            alone.machine.positions.push(position);
            alone
        };
        positions.into_iter().map(alone).collect()
    }

    pub(super) fn pending_items(&self) -> usize {
        let machine = &self.machine;
        (machine.ticks.len() + machine.microtasks.len() + machine.rejected.len() + machine.handled_late.len())
            + (self.timeouts().count() + machine.all_immediates().count() + machine.polled().count())
            + (machine.closing.len() + machine.closing_batch.len() + machine.listening.len())
            + usize::from(machine.is_open())
    }

    /// Bytes that are equal only for states that are the same but for their names.
    pub fn identity(&self) -> Vec<u8> {
        spell((&self.machine, &self.monitors))
    }
}
