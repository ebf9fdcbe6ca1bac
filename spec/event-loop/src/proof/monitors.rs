//! The properties, made exact. Each monitor keeps its own account of what the events have said, and its
//! `is_broken_by` takes in one more event and tells whether that event breaks the property.
//! These are the synchronous observers of Halbwachs, Lagnier and Raymond (*Synchronous Observers and the Verification of
//! Reactive Systems*, 1993): a safety property holds exactly if no reachable step makes its monitor object.
//!
//! `progress` and `no-starvation` are about whole endless runs, so no one event breaks them. They are questions about
//! cycles, which the search answers.

use super::names::{Id, Naming};
use super::properties::{Properties, Property};
use crate::event::{Event, Item};
use crate::rules::scheduler::Rank;
use crate::rules::timers::TimerGroup;
use crate::state::Source;

/// Removes the first match, and tells where it was.
fn remove<T>(list: &mut Vec<T>, matches: impl FnMut(&T) -> bool) -> Option<usize> {
    list.iter().position(matches).inspect(|&index| drop(list.remove(index)))
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct OneTaskPerTurn {
    has_started: bool,
    is_running: bool,
}

impl OneTaskPerTurn {
    fn is_broken_by<P: Naming>(&mut self, event: &Event<'_, P>) -> bool {
        let before = *self;
        match event {
            Event::TaskStarted(..) => *self = Self { has_started: true, is_running: true },
            Event::TaskFinished => self.is_running = false,
            Event::TurnEnded => self.has_started = false,
            _ => {}
        }
        match event {
            Event::TaskStarted(..) => before.has_started || before.is_running,
            Event::TurnEnded => before.is_running,
            _ => false,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct MicrotasksDrain {
    /// Those queued, less those started.
    waiting: i32,
}

impl MicrotasksDrain {
    fn is_broken_by<P: Naming>(&mut self, event: &Event<'_, P>) -> bool {
        match event {
            Event::MicrotaskQueued(_) => self.waiting += 1,
            Event::MicrotaskStarted(_) => self.waiting -= 1,
            Event::CheckpointEnded | Event::TurnEnded | Event::TaskStarted(..) => return self.waiting != 0,
            _ => {}
        }
        false
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct RunToCompletion {
    /// The scripts and microtasks that have begun and not ended.
    pub unfinished: i32,
}

impl RunToCompletion {
    fn is_broken_by<P: Naming>(&mut self, event: &Event<'_, P>) -> bool {
        let is_busy = self.unfinished != 0;
        match event {
            Event::ScriptEntered | Event::MicrotaskStarted(_) => self.unfinished += 1,
            Event::ScriptLeft | Event::MicrotaskFinished => self.unfinished -= 1,
            _ => {}
        }
        is_busy
            && matches!(event, Event::TaskStarted(..) | Event::MicrotaskStarted(_) | Event::FrameCallbackStarted(..))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct SourceFifo {
    /// By source, and then by age.
    pub queued: Vec<(Source, Id)>,
}

impl SourceFifo {
    pub fn oldest(&self, source: Source) -> Option<Id> {
        self.queued.iter().find(|(own, _)| *own == source).map(|&(_, id)| id)
    }

    fn is_broken_by<P: Naming>(&mut self, event: &Event<'_, P>) -> bool {
        match event {
            Event::TaskQueued(Source::Scheduler, _) | Event::TaskStarted(Source::Scheduler, _) => false,
            Event::TaskQueued(source, item) => {
                let end = self.queued.partition_point(|(other, _)| other <= source);
                self.queued.insert(end, (*source, Id::of(item)));
                false
            }
            Event::TaskStarted(source, item) | Event::TaskCancelled(source, item) => {
                let was_oldest = self.oldest(*source) == Some(Id::of(item));
                remove(&mut self.queued, |&task| task == (*source, Id::of(item)));
                !was_oldest && matches!(event, Event::TaskStarted(..))
            }
            _ => false,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct MicrotaskFifo {
    queued: Vec<Id>,
}

impl MicrotaskFifo {
    fn is_broken_by<P: Naming>(&mut self, event: &Event<'_, P>) -> bool {
        match *event {
            Event::MicrotaskQueued(id) => self.queued.push(*id),
            Event::MicrotaskStarted(id) => return remove(&mut self.queued, |other| other == id) != Some(0),
            _ => {}
        }
        false
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct TimerOrder {
    /// Each with its group and its delay, in the order of setting.
    waiting: Vec<(Id, (TimerGroup, u32))>,
}

impl TimerOrder {
    /// With `spares_intervals`, only a timer that does not repeat can break it.
    fn is_broken_by<P: Naming>(&mut self, event: &Event<'_, P>, spares_intervals: bool) -> bool {
        match *event {
            Event::TimerSet { handle, delay, group, .. } => self.waiting.push((*handle, (group, delay))),
            Event::TimerCleared(handle) => self.waiting.retain(|(id, _)| id != handle),
            Event::TaskStarted(_, Item::Timer { handle, repeats, .. }) => {
                let Some(index) = self.waiting.iter().position(|(id, _)| id == handle) else { return true };
                let (_, (group, delay)) = self.waiting.remove(index);
                let is_ahead = |&(_, (other, earlier)): &(Id, _)| other == group && earlier <= delay;
                return self.waiting[..index].iter().any(is_ahead) && !(repeats && spares_intervals);
            }
            _ => {}
        }
        false
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct FrameSnapshot {
    requested: Vec<Id>,
    /// What this frame has still to run.
    owed: Vec<Id>,
}

impl FrameSnapshot {
    fn is_broken_by<P: Naming>(&mut self, event: &Event<'_, P>) -> bool {
        match *event {
            Event::FrameRequested(id, _) => self.requested.push(*id),
            Event::FrameCallbacksReached => self.owed.append(&mut self.requested),
            Event::FrameCancelled(id) | Event::FrameCallbackStarted(id, _) => {
                self.requested.retain(|other| other != id);
                let was_next = remove(&mut self.owed, |other| other == id) == Some(0);
                return !was_next && matches!(event, Event::FrameCallbackStarted(..));
            }
            Event::TaskFinished => return !self.owed.is_empty(),
            _ => {}
        }
        false
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct NoFrameInCheckpoint {
    is_in_checkpoint: bool,
}

impl NoFrameInCheckpoint {
    fn is_broken_by<P: Naming>(&mut self, event: &Event<'_, P>) -> bool {
        match event {
            Event::CheckpointStarted => self.is_in_checkpoint = true,
            Event::CheckpointEnded => self.is_in_checkpoint = false,
            Event::TaskStarted(Source::Rendering, _)
            | Event::FrameCallbacksReached
            | Event::FrameCallbackStarted(..) => {
                return self.is_in_checkpoint;
            }
            _ => {}
        }
        false
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct SchedulerPriority {
    /// Oldest first.
    waiting: Vec<(Id, Rank)>,
}

impl SchedulerPriority {
    fn is_broken_by<P: Naming>(&mut self, event: &Event<'_, P>) -> bool {
        match event {
            &Event::Ranked(&id, rank) => match self.waiting.iter_mut().find(|(other, _)| *other == id) {
                Some(known) => known.1 = rank,
                None => self.waiting.push((id, rank)),
            },
            Event::TaskCancelled(Source::Scheduler, item) => self.waiting.retain(|(id, _)| *id != Id::of(item)),
            Event::TaskStarted(Source::Scheduler, item) => {
                let Some(index) = self.waiting.iter().position(|(id, _)| *id == Id::of(item)) else { return true };
                let (_, rank) = self.waiting.remove(index);
                let (older, younger) = self.waiting.split_at(index);
                return older.iter().any(|&(_, other)| other >= rank) || younger.iter().any(|&(_, other)| other > rank);
            }
            _ => {}
        }
        false
    }
}

/// Each port that leads to another loop has a source of its own.
fn is_of_a_channel<P: Naming>(event: &Event<'_, P>) -> bool {
    use Event::*;
    matches!(event, TaskQueued(source, _) | TaskStarted(source, _) | TaskCancelled(source, _) if matches!(source, Source::Channel(_)))
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct TransactionLifetime {
    active: Vec<Id>,
}

impl TransactionLifetime {
    fn is_broken_by<P: Naming>(&mut self, event: &Event<'_, P>) -> bool {
        match *event {
            Event::TransactionBegan(id) => self.active.push(*id),
            Event::TransactionDeactivated(id) => return remove(&mut self.active, |other| other == id).is_none(),
            Event::CheckpointEnded | Event::TurnEnded => return !self.active.is_empty(),
            _ => {}
        }
        false
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct GlobalFifo {
    queued: Vec<Id>,
}

impl GlobalFifo {
    fn is_broken_by<P: Naming>(&mut self, event: &Event<'_, P>) -> bool {
        match event {
            Event::TaskQueued(_, item) => self.queued.push(Id::of(item)),
            Event::TaskStarted(_, item) | Event::TaskCancelled(_, item) => {
                let was_oldest = remove(&mut self.queued, |&id| id == Id::of(item)) == Some(0);
                return !was_oldest && matches!(event, Event::TaskStarted(..));
            }
            _ => {}
        }
        false
    }
}

/// Compares only timers that were set at one moment, whose order of falling due is certain.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct DeadlineOrder {
    set_together: Vec<(Id, u32)>,
    time_has_passed: bool,
}

impl DeadlineOrder {
    fn is_broken_by<P: Naming>(&mut self, event: &Event<'_, P>) -> bool {
        match *event {
            Event::TurnEnded | Event::TimePassed(_) => self.time_has_passed = true,
            Event::TimerSet { handle, delay, .. } => {
                if std::mem::take(&mut self.time_has_passed) {
                    self.set_together.clear();
                }
                self.set_together.push((*handle, delay));
            }
            Event::TimerCleared(handle) => self.set_together.retain(|(id, _)| id != handle),
            Event::TaskStarted(_, Item::Timer { handle, delay, .. }) => {
                return remove(&mut self.set_together, |(id, _)| id == handle).is_some()
                    && self.set_together.iter().any(|&(_, other)| other < delay);
            }
            _ => {}
        }
        false
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct FrameEveryTurn {
    requests: i32,
}

impl FrameEveryTurn {
    fn is_broken_by<P: Naming>(&mut self, event: &Event<'_, P>) -> bool {
        match event {
            Event::FrameRequested(..) => self.requests += 1,
            Event::FrameCancelled(_) | Event::FrameCallbackStarted(..) => self.requests -= 1,
            Event::TaskStarted(source, _) => return self.requests > 0 && *source != Source::Rendering,
            _ => {}
        }
        false
    }
}

/// All of them. One that is not watched stays as it began, and so adds no states.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Monitors {
    one_task_per_turn: OneTaskPerTurn,
    microtasks_drain: MicrotasksDrain,
    pub run_to_completion: RunToCompletion,
    pub source_fifo: SourceFifo,
    microtask_fifo: MicrotaskFifo,
    timer_order: TimerOrder,
    timeout_order: TimerOrder,
    message_order: SourceFifo,
    transaction_lifetime: TransactionLifetime,
    frame_snapshot: FrameSnapshot,
    no_frame_in_checkpoint: NoFrameInCheckpoint,
    scheduler_priority: SchedulerPriority,
    global_fifo: GlobalFifo,
    deadline_order: DeadlineOrder,
    frame_every_turn: FrameEveryTurn,
}

impl Monitors {
    /// Which of the `watched` properties this event breaks.
    pub fn see<P: Naming>(&mut self, watched: Properties, event: &Event<'_, P>) -> Properties {
        let mut broken = Properties::NONE;
        let mut ask = |property, is_broken: &mut dyn FnMut() -> bool| {
            broken |= Properties::when(watched.contains(property) && is_broken(), property);
        };
        ask(Property::OneTaskPerTurn, &mut || self.one_task_per_turn.is_broken_by(event));
        ask(Property::MicrotasksDrain, &mut || self.microtasks_drain.is_broken_by(event));
        ask(Property::RunToCompletion, &mut || self.run_to_completion.is_broken_by(event));
        ask(Property::SourceFifo, &mut || self.source_fifo.is_broken_by(event));
        ask(Property::MicrotaskFifo, &mut || self.microtask_fifo.is_broken_by(event));
        ask(Property::TimerOrder, &mut || self.timer_order.is_broken_by(event, false));
        ask(Property::TimeoutOrder, &mut || self.timeout_order.is_broken_by(event, true));
        ask(Property::MessageOrder, &mut || is_of_a_channel(event) && self.message_order.is_broken_by(event));
        ask(Property::TransactionLifetime, &mut || self.transaction_lifetime.is_broken_by(event));
        ask(Property::FrameSnapshot, &mut || self.frame_snapshot.is_broken_by(event));
        ask(Property::NoFrameInCheckpoint, &mut || self.no_frame_in_checkpoint.is_broken_by(event));
        ask(Property::SchedulerPriority, &mut || self.scheduler_priority.is_broken_by(event));
        ask(Property::GlobalFifo, &mut || self.global_fifo.is_broken_by(event));
        ask(Property::DeadlineOrder, &mut || self.deadline_order.is_broken_by(event));
        ask(Property::FrameEveryTurn, &mut || self.frame_every_turn.is_broken_by(event));
        broken
    }
}
