//! Two loops on one time, as `loopcheck check` runs them: with a jitter, and a [`Turn`] at a time.
//!
//! The first loop sends messages to the second. As in the host, a message leaves at once or waits in the sender's
//! outbox, which is one of its task sources. It arrives between two of the receiver's turns.

use super::general::{Move, SOURCES};
use super::monitors::Monitors;
use super::names::{General, Id, spell};
use super::properties::{Properties, Property};
use super::watched::Watched;
use crate::event::Event;
use crate::loops::SharedTime;
use crate::rules::{Disabled, Rule, require};
use crate::state::{EventLoop, Settings, Source};
use crate::time::Latency;
use crate::turns::Turn;

/// With a jitter of 1 ms, each may overtake the one before it, but the last not the first.
pub const PAIR_DELAYS: [u32; 3] = [0, 1, 2];

const OUTBOX: Source = Source::Channel(0);
const PORT: Source = Source::Channel(1);
const SENDER: usize = 0;
const RECEIVER: usize = 1;

#[derive(Clone, Debug)]
pub struct Pair {
    /// Both have given back the time.
    loops: [Watched; 2],
    time: SharedTime,
    /// The messages that have been sent and have not started, oldest first.
    sent: Vec<Id>,
    /// More than one busy turn would make the zones infinite.
    was_busy: bool,
}

/// Each but the last is a step of the loop with this index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PairMove {
    /// The user acts, and that task starts.
    Act(usize),
    /// Among those that [`EventLoop::turns`] offers, in the order of [`Turn`].
    Start(usize, usize),
    Program(usize, Move),
    Send {
        at_once: bool,
    },
    EndTurn(usize),
    Discard(usize),
    /// No step, but the finding that something is wrong with the state.
    Inspect,
}

type Observer<'a> = &'a mut dyn FnMut(usize, &Event<'_, General>);

impl Pair {
    pub fn new(settings: Settings) -> Self {
        let settings =
            Settings { jitter: Some(1), latency: Latency { outside: Some(1), ..settings.latency }, ..settings };
        let of_timers = if settings.quirks.is_some() { Property::TimeoutOrder } else { Property::TimerOrder };
        let watched = [Property::OneTaskPerTurn, Property::SourceFifo, of_timers].into_iter().collect();
        let mut loops = [(); 2].map(|()| Watched::new(settings, watched));
        let [time, _] = loops.each_mut().map(|it| it.machine.give_back_time());
        Self { loops, time, sent: Vec::new(), was_busy: false }
    }

    fn running(&self) -> Option<usize> {
        self.loops.iter().position(|it| !it.machine.is_between_turns())
    }

    pub fn is_between_turns(&self) -> bool {
        self.running().is_none()
    }

    /// One loop, with the time.
    fn borrowed(&self, on: usize) -> EventLoop<General> {
        let mut machine = self.loops[on].machine.clone();
        machine.borrow_time(self.time.clone());
        machine
    }

    fn offered(&self, on: usize) -> Vec<Turn> {
        let mut turns = self.borrowed(on).turns();
        turns.sort_unstable();
        turns
    }

    fn with_time<R>(&mut self, on: usize, steps: impl FnOnce(&mut Watched) -> R) -> R {
        let names = self.loops.iter().map(|it| it.names).max().unwrap_or_default();
        let own = &mut self.loops[on];
        own.names = names;
        own.machine.borrow_time(self.time.clone());
        let result = steps(own);
        self.time = own.machine.give_back_time();
        result
    }

    /// Gives whether a theorem breaks.
    fn apply(&mut self, on: usize, rule: Rule<General>, observe: Observer<'_>) -> Result<bool, Disabled> {
        let (mut arrived, mut left) = (None, None);
        let seen = self.with_time(on, |own| {
            own.apply(rule, &mut |event| {
                match event {
                    Event::TaskStarted(OUTBOX, item) => left = Some(Id::of(item)),
                    Event::TaskStarted(PORT, item) => arrived = Some(Id::of(item)),
                    _ => {}
                }
                observe(on, event);
            })
        })?;
        let is_out_of_order = arrived.is_some_and(|message| self.sent.first() != Some(&message));
        self.sent.retain(|&message| Some(message) != arrived);
        let breaks_there =
            left.map(|message| self.apply(RECEIVER, Rule::QueueTask(PORT, message), observe)).transpose()?;
        Ok(seen.broken != Properties::NONE || is_out_of_order || breaks_there == Some(true))
    }

    fn fresh(&mut self, on: usize) -> Id {
        self.with_time(on, |own| {
            own.names += 1;
            Id(own.names)
        })
    }

    /// One step of the real machines. It gives the checks that fail. If it is disabled, the state is spoilt.
    pub fn step(&mut self, choice: PairMove, observe: Observer<'_>) -> Result<Properties, Disabled> {
        let is_broken = match choice {
            PairMove::Inspect => return Ok(self.faults()),
            PairMove::Act(on) => {
                let input = self.fresh(on);
                self.apply(on, Rule::QueueTask(Source::UserInteraction, input), observe)?
                    | self.apply(on, Rule::StartTask(Source::UserInteraction), observe)?
            }
            PairMove::Start(on, index) => {
                let turn = *self.offered(on).get(index).ok_or(Disabled)?;
                let mut rules = turn.arrival().into_iter().chain([Rule::StartTask(turn.source())]);
                rules.try_fold(false, |is_broken, rule| Ok(is_broken | self.apply(on, rule, observe)?))?
            }
            PairMove::Program(on, choice) => {
                let rule = self.with_time(on, |own| own.rule(choice)).ok_or(Disabled)?;
                self.loops[on].names += u32::from(choice.creates());
                self.was_busy |= matches!(choice, Move::Busy(_));
                self.apply(on, rule, observe)?
            }
            PairMove::Send { at_once } => {
                require(!at_once || !self.loops[SENDER].machine.has_task(OUTBOX))?;
                let (message, (on, source)) =
                    (self.fresh(SENDER), if at_once { (RECEIVER, PORT) } else { (SENDER, OUTBOX) });
                self.sent.push(message);
                self.apply(on, Rule::QueueTask(source, message), observe)?
            }
            PairMove::EndTurn(on) => {
                let mut is_broken = false;
                while let Some(rule) = self.loops[on].machine.forced() {
                    is_broken |= self.apply(on, rule, observe)?;
                }
                self.time.pass();
                is_broken
            }
            PairMove::Discard(on) => {
                self.discard(on);
                false
            }
        };
        Ok(Properties::when(is_broken, Property::SharedTime))
    }

    fn discard(&mut self, on: usize) {
        let lost: Vec<_> =
            [OUTBOX, PORT].iter().flat_map(|&it| self.loops[on].machine.queued(it)).map(|it| Id::of(&it)).collect();
        self.sent.retain(|message| !lost.contains(message));
        self.with_time(on, |own| {
            own.machine.discard_everything();
            own.monitors = Monitors::default();
        });
        self.time.pass();
    }

    /// What is wrong with a state between turns.
    fn faults(&self) -> Properties {
        let offered = [SENDER, RECEIVER].map(|on| self.offered(on));
        let offers_what_rules_allow = |on: usize| {
            let machine = self.borrowed(on);
            let timers = machine.timers.iter().map(|timer| Turn::Timer(timer.serial));
            let parallel = machine.parallel.iter().map(|parallel| Turn::Parallel(parallel.serial));
            // A frame that nothing wants runs no code.
            let frame = machine.wanted_frame().map(|_| Turn::Frame);
            let queued = SOURCES.iter().copied().filter(|&source| machine.has_task(source)).map(Turn::Queued);
            let candidates: Vec<_> = queued.chain(timers).chain(parallel).chain(frame).collect();
            let agrees = |&turn: &Turn| {
                let mut by_rules = machine.clone();
                let mut rules = turn.arrival().into_iter().chain([Rule::StartTask(turn.source())]);
                let is_allowed = rules.all(|rule| by_rules.apply(rule, &mut |_| {}).is_ok());
                let starts = machine.clone().start(turn, &mut |_| {}).is_ok();
                offered[on].contains(&turn) == is_allowed && starts == is_allowed
            };
            candidates.iter().all(agrees) && offered[on].iter().all(|turn| candidates.contains(turn))
        };
        let is_stuck = offered.iter().all(Vec::is_empty) && self.pending_items() > 0;
        let mut emptied = self.clone();
        [SENDER, RECEIVER].into_iter().for_each(|on| emptied.discard(on));
        Properties::when(![SENDER, RECEIVER].into_iter().all(offers_what_rules_allow), Property::OfferedTurns)
            | Properties::when(is_stuck || emptied.time.has_clocks(), Property::SharedTime)
    }

    fn pending_items(&self) -> usize {
        self.loops.iter().map(Watched::pending_items).sum()
    }

    fn moves(&self, bound: usize) -> Vec<PairMove> {
        let Some(on) = self.running() else {
            let starts = |on| (0..self.offered(on).len()).map(move |index| PairMove::Start(on, index));
            let of_loop = |on| starts(on).chain([PairMove::Act(on), PairMove::Discard(on)]);
            let inspect = (self.faults() != Properties::NONE).then_some(PairMove::Inspect);
            return inspect.into_iter().chain([SENDER, RECEIVER].into_iter().flat_map(of_loop)).collect();
        };
        let has_room = self.pending_items() < bound;
        // One move for each way in which an item can wait, with or without a deadline.
        let is_wanted = |choice: &Move| match *choice {
            Move::SetTimer { delay, repeats } => {
                has_room && (!repeats || delay == PAIR_DELAYS[1] && on == RECEIVER && !self.was_busy)
            }
            Move::StartParallel | Move::RequestFrame => has_room && on == RECEIVER,
            Move::ClearTimer(_) => true,
            _ => false,
        };
        let own = self.loops[on].moves(&PAIR_DELAYS).into_iter().filter(is_wanted);
        let has_no_interval = self.loops.iter().all(|it| it.machine.timers.iter().all(|timer| !timer.repeats));
        let busy = (!self.was_busy && on == RECEIVER && has_no_interval).then_some(Move::Busy(PAIR_DELAYS[2]));
        let sends =
            [true, false].map(|at_once| PairMove::Send { at_once }).into_iter().filter(|_| has_room && on == SENDER);
        let ends = [PairMove::EndTurn(on), PairMove::Discard(on)];
        ends.into_iter().chain(own.chain(busy).map(|choice| PairMove::Program(on, choice))).chain(sends).collect()
    }

    /// Every step that leaves at most `bound` items pending in both loops together.
    pub fn successors(&self, bound: usize, mut visit: impl FnMut(PairMove, Properties, Self)) {
        for choice in self.moves(bound) {
            let mut next = self.clone();
            if let Ok(broken) = next.step(choice, &mut |_, _| {}) {
                // So no timer is clamped. The clamp only makes a delay longer.
                next.loops.iter_mut().for_each(Watched::forget_levels);
                visit(choice, broken, next);
            }
        }
    }

    /// Bytes that are equal only for states that are the same but for their names.
    pub fn identity(&self) -> Vec<u8> {
        let loops = self.loops.each_ref().map(|it| (&it.machine, &it.monitors, it.machine.deadlines(&self.time)));
        spell((loops, &self.time, &self.sent, self.was_busy))
    }
}
