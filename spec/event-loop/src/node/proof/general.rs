//! The most general program on Node's machine, with its monitors. At any moment it tries any rule.

use super::monitors::Monitors;
use crate::node::clock::{Due, Reading};
use crate::node::position::{Phase, Position};
use crate::node::{Event, NodeLoop, Rule, Settings, Timeout, Turn};
use crate::proof::{General, Id, Properties, spell};
use crate::rules::Disabled;

/// Two lists, whose timers can fall due in either order, or together.
pub const DELAYS: [u32; 2] = [1, 2];

/// A [`Rule`] without names: it points at things by position, so it means the same in all states of one identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Move {
    Load {
        is_module: bool,
    },
    /// A turn that has no serial.
    Start(Turn),
    StartTimer(usize),
    /// Among the I/O and then the messages.
    StartPolled(usize),
    RunTick,
    RunMicrotask,
    ReportRejections,
    EndTurn,
    Return,
    Throw,
    Exit,
    NextTick,
    QueueMicrotask,
    Reject,
    /// One past the end is a promise that has been reported.
    Handle(usize),
    SetTimer {
        delay: u32,
        repeats: bool,
    },
    RefreshTimer(usize),
    ClearTimer(usize),
    SetImmediate,
    ClearImmediate(usize),
    /// Among the timers and then the immediates.
    ToggleReference(usize),
    StartIo,
    /// To the port of this message. One past the end is another port.
    PostMessage(usize),
    /// There is one socket, and it is what listens.
    Send,
    LeaveRest,
    ReadOn,
    QueuePending,
    Cancel(usize),
    ToggleListening,
    QueueClose,
    Busy(u32),
}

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
}

#[derive(Clone, Debug)]
pub struct Watched {
    machine: NodeLoop<General>,
    monitors: Monitors,
    names: u32,
}

impl Watched {
    pub fn new(settings: Settings, watched: Properties) -> Self {
        let mut machine = NodeLoop::new(settings);
        // The first names of readings are kept for `blurred`.
        machine.history.readings = DELAYS.len() as u64;
        Self { machine, monitors: Monitors::new(watched), names: 0 }
    }

    pub fn machine(&self) -> &NodeLoop<General> {
        &self.machine
    }

    /// By the account of the events.
    pub fn longest_waiting(&self, queue: Waiting) -> Option<Id> {
        self.monitors.longest_waiting(queue)
    }

    /// Every move that might be enabled. It does not ask which step is forced, or a rule that is enabled too often
    /// would go unseen. `Busy` is left out, since with no jitter any time may pass anyway.
    pub(super) fn moves(&self, delays: &[u32]) -> Vec<Move> {
        use Move::*;
        let machine = &self.machine;
        let (timers, immediates) = (self.timeouts().count(), machine.all_immediates().count());
        let mut moves = vec![Load { is_module: false }, Load { is_module: true }];
        moves.extend([Turn::Main, Turn::Immediate, Turn::Close, Turn::Drain, Turn::BeforeExit, Turn::Exit].map(Start));
        moves.extend((0..machine.timers.len()).map(StartTimer).chain((0..machine.polled().count()).map(StartPolled)));
        moves.extend([RunTick, RunMicrotask, ReportRejections, EndTurn, Return, NextTick, QueueMicrotask]);
        for repeats in [false, true] {
            moves.extend(delays.iter().map(|&delay| SetTimer { delay, repeats }));
        }
        moves.extend([SetImmediate, StartIo, QueueClose, ToggleListening, Reject, Throw, Exit]);
        moves.extend([Send, LeaveRest, ReadOn, QueuePending]);
        moves.extend((0..=machine.messages.len()).map(PostMessage));
        moves.extend((0..=machine.rejected.len()).map(Handle));
        moves.extend((0..timers).flat_map(|index| [ClearTimer(index), RefreshTimer(index)]));
        moves.extend((0..immediates).map(ClearImmediate));
        moves.extend((0..timers + immediates).map(ToggleReference));
        moves.extend((0..machine.polled().count()).map(Cancel));
        moves
    }

    /// The timers that are set, and one that is running and will repeat.
    fn timeouts(&self) -> impl Iterator<Item = &Timeout<General>> {
        let is_set = |handle| self.machine.timers.iter().any(|timer| timer.timeout.handle == handle);
        let running = self.machine.interval().filter(|interval| !is_set(interval.timeout.handle));
        self.machine.timers.iter().chain(running).map(|timer| &timer.timeout)
    }

    /// The rule that a move stands for here, unless it points at nothing.
    pub fn rule(&self, choice: Move) -> Option<Rule<General>> {
        let (machine, fresh) = (&self.machine, Id(self.names + 1));
        Some(match choice {
            Move::Load { is_module } => Rule::Load { steps: Id::FRAME, is_module },
            Move::Start(turn) => Rule::Start(turn),
            Move::StartTimer(index) => Rule::Start(Turn::Timer(machine.timers.iter().nth(index)?.serial)),
            Move::StartPolled(index) => {
                let kind = if index < machine.io.len() { Turn::Io } else { Turn::Message };
                Rule::Start(kind(machine.polled().nth(index)?.serial))
            }
            Move::RunTick => Rule::RunTick,
            Move::RunMicrotask => Rule::RunMicrotask,
            Move::ReportRejections => Rule::ReportRejections,
            Move::EndTurn => Rule::EndTurn,
            Move::Return => Rule::Return,
            Move::Throw => Rule::Throw,
            Move::Exit => Rule::Exit,
            Move::NextTick => Rule::NextTick(fresh),
            Move::QueueMicrotask => Rule::QueueMicrotask(fresh),
            Move::Reject => Rule::Reject(fresh),
            Move::Handle(index) => Rule::Handle(machine.rejected.get(index).copied().unwrap_or(fresh)),
            Move::SetTimer { delay, repeats } => {
                Rule::SetTimer(Timeout { handle: fresh, callback: fresh, delay, repeats, is_referenced: true })
            }
            Move::RefreshTimer(index) => Rule::RefreshTimer(self.timeouts().nth(index)?.clone()),
            Move::ClearTimer(index) => Rule::ClearTimer(self.timeouts().nth(index)?.handle),
            Move::SetImmediate => Rule::SetImmediate { handle: fresh, callback: fresh },
            Move::ClearImmediate(index) => Rule::ClearImmediate(machine.all_immediates().nth(index)?.handle),
            Move::ToggleReference(index) => {
                let timers = self.timeouts().map(|timeout| (timeout.handle, timeout.is_referenced));
                let immediates = machine.all_immediates().map(|immediate| (immediate.handle, immediate.is_referenced));
                let (handle, is_referenced) = timers.chain(immediates).nth(index)?;
                Rule::Reference(handle, !is_referenced)
            }
            Move::StartIo => Rule::StartIo(fresh),
            Move::PostMessage(index) => {
                Rule::PostMessage { port: machine.messages.get(index).map_or(fresh, |&(port, _)| port), steps: fresh }
            }
            Move::Send => Rule::Send { socket: Id::FRAME, steps: fresh },
            Move::LeaveRest => Rule::LeaveRest(fresh),
            Move::ReadOn => Rule::ReadOn(fresh),
            Move::QueuePending => Rule::QueuePending(fresh),
            Move::Cancel(index) => Rule::Cancel(machine.polled().nth(index)?.serial),
            Move::ToggleListening => Rule::Listen(Id::FRAME, machine.listening.is_empty()),
            Move::QueueClose => Rule::QueueClose(fresh),
            Move::Busy(milliseconds) => Rule::Busy(milliseconds),
        })
    }

    /// Whether it makes something new, which takes a name.
    pub(super) fn creates(&self, choice: Move) -> bool {
        use Move::*;
        matches!(choice, NextTick | QueueMicrotask | Reject | SetTimer { .. } | SetImmediate)
            || matches!(choice, StartIo | PostMessage(_) | QueueClose | Send | LeaveRest | ReadOn | QueuePending)
            || choice == Handle(self.machine.rejected.len())
    }

    /// One step of the real machine.
    pub fn step(&mut self, choice: Move, observe: &mut impl FnMut(&Event<'_, General>)) -> Result<Seen, Disabled> {
        let (rule, creates) = (self.rule(choice).ok_or(Disabled)?, self.creates(choice));
        let mut seen = Seen::default();
        self.machine.apply(rule, &mut |event| {
            let before = Waiting::ALL.map(|queue| self.monitors.longest_waiting(queue));
            seen.broken |= self.monitors.see(&event);
            for ((left, queue), oldest) in seen.oldest_left.iter_mut().zip(Waiting::ALL).zip(before) {
                // A timer that is refreshed begins a new wait.
                let is_set_anew = matches!(event, Event::TimerSet(timeout) if Some(timeout.handle) == oldest);
                *left |= oldest.is_some() && (is_set_anew || self.monitors.longest_waiting(queue) != oldest);
            }
            observe(&event);
        })?;
        self.names += u32::from(creates);
        Ok(seen)
    }

    /// Every step that leaves at most `bound` items pending.
    pub fn successors(&self, bound: usize, mut visit: impl FnMut(Move, Seen, Self)) {
        let (is_full, is_listening) = (self.pending_items() >= bound, !self.machine.listening.is_empty());
        // A disabled rule changes nothing, so one copy serves until some rule is enabled.
        let mut spare = None;
        for choice in self.moves(&DELAYS) {
            if is_full && (self.creates(choice) || choice == Move::ToggleListening && !is_listening) {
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
        if machine.positions.is_empty() {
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
    }

    /// Bytes that are equal only for states that are the same but for their names.
    pub fn identity(&self) -> Vec<u8> {
        spell((&self.machine, &self.monitors))
    }
}
