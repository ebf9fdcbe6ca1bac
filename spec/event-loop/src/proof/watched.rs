//! The machine under the most general program, with its monitors. A bound on what is pending makes it finite.

use std::hash::{Hash, Hasher};

use super::general::{DELAYS, General, Id, Move, frame_handles, timer_handles};
use super::monitors::Monitors;
use super::properties::{Properties, Property};
use crate::event::{Event, Item};
use crate::rules::timers::UNCLAMPED_LEVELS;
use crate::rules::{Disabled, Rule};
use crate::state::{EventLoop, Phase, Running, Settings, Source, Task};

#[derive(Clone, Debug)]
pub struct Watched {
    pub(super) machine: EventLoop<General>,
    pub(super) monitors: Monitors,
    watched: Properties,
    names: u32,
}

/// What the monitors made of one step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Seen {
    pub broken: Properties,
    /// The source whose longest-waiting task started or was cancelled.
    pub oldest_left: Option<Source>,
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
        choice.rule(&self.machine, Id(self.names + 1))
    }

    /// One step of the real machine.
    pub fn step(&mut self, choice: Move, observe: &mut impl FnMut(&Event<'_, General>)) -> Result<Seen, Disabled> {
        let rule = self.rule(choice).ok_or(Disabled)?;
        let mut seen = Seen::default();
        self.machine.apply(rule, &mut |event| {
            if let Event::TaskStarted(source, item) | Event::TaskCancelled(source, item) = &event
                && self.monitors.source_fifo.oldest(*source) == Some(Id::of(item))
            {
                seen.oldest_left = Some(*source);
            }
            seen.broken |= self.monitors.see(self.watched, &event);
            observe(&event);
        })?;
        self.names += u32::from(choice.creates());
        Ok(seen)
    }

    /// Every step that leaves at most `bound` items pending, and a few more.
    ///
    /// Six nesting levels for each timer would multiply the states, and all that a level decides is whether its task
    /// clamps. So levels are forgotten, and a timer's task starts both ways. That adds runs and loses none, so what
    /// holds here is true, but a counterexample must be replayed with [`Self::step`].
    pub fn successors(&self, bound: usize, mut visit: impl FnMut(Move, Seen, Self)) {
        let is_full = self.pending_items() >= bound;
        // A disabled rule changes nothing, so one copy serves until some rule is enabled.
        let mut spare = None;
        for choice in Move::all(&self.machine, &DELAYS) {
            if is_full && self.adds_an_item(choice) {
                continue;
            }
            let mut next = spare.take().unwrap_or_else(|| self.clone());
            let Ok(seen) = next.step(choice, &mut |_| {}) else {
                spare = Some(next);
                continue;
            };
            next.forget_levels();
            let clamping = (choice == Move::StartTask(Source::Timer)).then(|| next.clone().clamping());
            visit(choice, seen, next);
            clamping.into_iter().for_each(|next| visit(choice, seen, next));
        }
    }

    /// Tasks, microtasks, timers, frame requests, parallel steps, rejections, and callers that wait for a callback.
    pub(super) fn pending_items(&self) -> usize {
        let machine = &self.machine;
        let tasks = Source::ALL.into_iter().filter(|&source| source != Source::Timer).flat_map(|source| {
            machine
                .queued(source)
                .map(|item| if let Item::NotifyRejected(promises) = item { promises.len() } else { 1 })
        });
        tasks.sum::<usize>()
            + (machine.microtasks.len() + machine.held_microtasks.len())
            + (timer_handles(machine).count() + frame_handles(machine).count())
            + (machine.parallel.len() + machine.rejected.len())
            + (machine.frame_steps.len() + machine.idle_requests.len())
            + machine.stack.saturating_sub(1) as usize
    }

    fn adds_an_item(&self, choice: Move) -> bool {
        choice.creates() || choice == Move::RenderingOpportunity || choice == Move::CallBack && self.machine.stack > 0
    }

    /// Keeps of the levels only whether the running task clamps.
    pub(super) fn forget_levels(&mut self) {
        let machine = &mut self.machine;
        machine.timers.iter_mut().for_each(|timer| timer.nesting = timer.nesting.min(1));
        for task in machine.queue_mut(Source::Timer) {
            if let Task::Timer(timer) = task {
                timer.nesting = timer.nesting.min(1);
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

pub(crate) fn spell(state: impl Hash) -> Vec<u8> {
    let mut spelling = Spelling { bytes: Vec::with_capacity(256), names: Vec::new() };
    state.hash(&mut spelling);
    spelling.bytes
}

/// Records what is hashed, with each name replaced by its rank in the order of first mention.
struct Spelling {
    bytes: Vec<u8>,
    names: Vec<u128>,
}

impl Hasher for Spelling {
    fn write(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    fn write_u8(&mut self, byte: u8) {
        self.bytes.push(byte);
    }

    fn write_u128(&mut self, name: u128) {
        let rank = self.names.iter().position(|&known| known == name).unwrap_or_else(|| {
            self.names.push(name);
            self.names.len() - 1
        });
        self.bytes.push(1);
        self.write_u32(rank as u32);
    }

    fn finish(&self) -> u64 {
        unreachable!("the bytes themselves are the result")
    }
}
