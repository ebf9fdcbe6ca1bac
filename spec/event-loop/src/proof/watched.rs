//! The machine under the most general program, with its monitors. A bound on what is pending makes it finite.

use super::general::{Among, Menu, Move, fired_by};
use super::monitors::Monitors;
use super::names::{General, Id, spell};
use super::properties::{Properties, Property};
use crate::event::{Event, Item};
use crate::rules::scheduler::{Priority, Rank};
use crate::rules::timers::UNCLAMPED_LEVELS;
use crate::rules::{Disabled, Rule};
use crate::state::{EventLoop, Phase, Running, Settings, Source, Task, Timer};

/// Two delays below the clamp, the clamp itself, and one above.
pub const DELAYS: [u32; 4] = [0, 1, 4, 5];

/// The rules only compare ranks, so two stand for six.
const RANKS: [Rank; 2] = [
    Rank { priority: Priority::Background, is_continuation: false },
    Rank { priority: Priority::UserBlocking, is_continuation: false },
];

#[derive(Clone, Debug)]
pub struct Watched {
    pub(super) machine: EventLoop<General>,
    pub(super) monitors: Monitors,
    watched: Properties,
    pub(super) names: u32,
}

/// What the monitors made of one step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Seen {
    pub broken: Properties,
    /// The source whose longest-waiting task started or was cancelled.
    pub oldest_left: Option<Source>,
    /// Which of the [`duties`](super::duties) it meets.
    pub fired: u64,
}

impl Watched {
    pub fn new(settings: Settings, mut watched: Properties) -> Self {
        // `progress` needs to know which tasks wait, and that monitor keeps the list.
        watched |= Properties::when(watched.contains(Property::Progress), Property::SourceFifo);
        Self { machine: EventLoop::new(settings), monitors: Monitors::default(), watched, names: 0 }
    }

    pub fn machine(&self) -> &EventLoop<General> {
        &self.machine
    }

    /// The task of this source that has waited longest, by the account of the events.
    pub fn longest_waiting(&self, source: Source) -> Option<Id> {
        self.monitors.source_fifo.oldest(source)
    }

    /// The rule that a move stands for here.
    pub fn rule(&self, choice: Move) -> Option<Rule<General>> {
        choice.rule(Id(self.names + 1), |among, index| nth(&self.machine, among, index))
    }

    /// Every move that might be enabled, with these delays. It leaves out cancelling what is not there.
    pub(super) fn moves(&self, delays: &[u32]) -> Vec<Move> {
        Move::all(&Menu { delays, ranks: &RANKS, count: &|among| count(&self.machine, among) })
    }

    /// One step of the real machine.
    pub fn step(&mut self, choice: Move, observe: &mut impl FnMut(&Event<'_, General>)) -> Result<Seen, Disabled> {
        let seen = self.apply(self.rule(choice).ok_or(Disabled)?, observe)?;
        self.names += u32::from(choice.creates());
        Ok(seen)
    }

    pub(super) fn apply(
        &mut self,
        rule: Rule<General>,
        observe: &mut impl FnMut(&Event<'_, General>),
    ) -> Result<Seen, Disabled> {
        let mut seen = Seen { fired: fired_by(&rule), ..Seen::default() };
        self.machine.apply(rule, &mut |event| {
            if let Event::TaskStarted(source, item) | Event::TaskCancelled(source, item) = &event
                && self.monitors.source_fifo.oldest(*source) == Some(Id::of(item))
            {
                seen.oldest_left = Some(*source);
            }
            seen.broken |= self.monitors.see(self.watched, &event);
            observe(&event);
        })?;
        Ok(seen)
    }

    /// Every step that `is_wanted` and leaves at most `bound` items pending, and a few more.
    ///
    /// Six nesting levels for each timer would multiply the states, and all that a level decides is whether its task
    /// clamps. So levels are forgotten, and a timer's task starts both ways. That adds runs and loses none, so what
    /// holds here is true, but a counterexample must be replayed with [`Self::step`]. An engine's levels are kept.
    pub fn successors(&self, bound: usize, is_wanted: impl Fn(Move) -> bool, mut visit: impl FnMut(Move, Seen, Self)) {
        let (is_full, is_empty) = (self.pending_items() >= bound, self.pending_items() == 0);
        // A disabled rule changes nothing, so one copy serves until some rule is enabled.
        let mut spare = None;
        for choice in self.moves(&DELAYS) {
            // With no jitter any time may pass anyway, so it is enough to see these fire.
            let is_idle = !is_empty && matches!(choice, Move::Busy(_) | Move::Linger(_) | Move::Pause);
            if is_idle || is_full && self.adds_an_item(choice) || !is_wanted(choice) {
                continue;
            }
            let mut next = spare.take().unwrap_or_else(|| self.clone());
            let Ok(seen) = next.step(choice, &mut |_| {}) else {
                spare = Some(next);
                continue;
            };
            if self.machine.settings.quirks.is_some() {
                visit(choice, seen, next);
                continue;
            }
            next.forget_levels();
            let clamping = (choice == Move::StartTask(Source::Timer)).then(|| next.clone().clamping());
            visit(choice, seen, next);
            clamping.into_iter().for_each(|next| visit(choice, seen, next));
        }
    }

    /// Tasks, microtasks, timers, frame requests, parallel steps, rejections, transactions, and callers that wait for a callback.
    pub fn pending_items(&self) -> usize {
        let machine = &self.machine;
        let tasks = machine.sources().filter(|&source| source != Source::Timer).flat_map(|source| {
            machine
                .queued(source)
                .map(|item| if let Item::NotifyRejected(promises) = item { promises.len() } else { 1 })
        });
        tasks.sum::<usize>()
            + (machine.microtasks.len() + machine.held_microtasks.len())
            + (count(machine, Among::Timers) + count(machine, Among::FrameCallbacks))
            + (machine.parallel.len() + machine.rejected.len())
            + (machine.frame_steps.len() + machine.idle_requests.len() + machine.transactions.len())
            + machine.stack.len().saturating_sub(1)
    }

    fn adds_an_item(&self, choice: Move) -> bool {
        choice.creates()
            || choice == Move::RenderingOpportunity
            || choice == Move::CallBack && !self.machine.stack.is_empty()
    }

    /// Keeps of the levels only whether the running task clamps.
    pub(super) fn forget_levels(&mut self) {
        let machine = &mut self.machine;
        // In an engine, an interval above the first level may keep its beat.
        let most = if machine.settings.quirks.is_some() { 2 } else { 1 };
        let forget = |timer: &mut Timer<General>| {
            (timer.nesting, timer.carried) =
                (timer.nesting.min(if timer.repeats { most } else { 1 }), timer.carried.min(1));
        };
        machine.timers.few.iter_mut().for_each(forget);
        for task in machine.queue_mut(Source::Timer) {
            if let Task::Timer(timer) = task {
                forget(timer);
            }
        }
        if let Phase::Running(Running::Timer { nesting: nesting @ ..=UNCLAMPED_LEVELS, .. }) = &mut machine.phase {
            *nesting = 1;
        }
    }

    fn clamping(mut self) -> Self {
        if let Phase::Running(Running::Timer { nesting, .. }) = &mut self.machine.phase {
            *nesting = UNCLAMPED_LEVELS + 1;
        }
        self
    }

    /// Bytes that are equal only for states that are the same but for their names.
    pub fn identity(&self) -> Vec<u8> {
        spell((&self.machine, &self.monitors))
    }
}

/// The name or the serial of one of them.
fn nth(machine: &EventLoop<General>, among: Among, index: usize) -> Option<Id> {
    let tasks = |source| machine.queued(source).map(|item| Id::of(&item));
    let unfinished = machine.parallel.iter().map(|parallel| Id(parallel.serial));
    match among {
        Among::Timers => {
            let running = match &machine.phase {
                Phase::Running(Running::Timer { interval, .. }) => interval.as_ref().map(|interval| interval.handle),
                _ => None,
            };
            running
                .into_iter()
                .chain(machine.timers.iter().map(|timer| timer.handle))
                .chain(tasks(Source::Timer))
                .nth(index)
        }
        Among::FrameCallbacks => machine.frame_callbacks().nth(index).copied(),
        Among::IdleCallbacks => tasks(Source::Idle).chain(machine.idle_requests.iter().map(|it| it.handle)).nth(index),
        Among::PostedTasks => tasks(Source::Scheduler).nth(index),
        Among::Rejections => machine.rejected.get(index).copied(),
        Among::SetTimers => machine.timers.iter().nth(index).map(|timer| Id(timer.serial)),
        Among::UnfinishedSteps => { unfinished }.nth(index),
        Among::ParallelSteps => {
            let serial = |task: &Task<_>| if let Task::Parallel(it) = task { Some(Id(it.serial)) } else { None };
            unfinished.chain(machine.queue(Source::Networking).filter_map(serial)).nth(index)
        }
    }
}

fn count(machine: &EventLoop<General>, among: Among) -> usize {
    (0..).take_while(|&index| nth(machine, among, index).is_some()).count()
}
