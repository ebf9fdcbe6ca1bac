//! The most general program: at any moment it tries any rule, and only the guards hold it back.
//!
//! The loop never looks inside a program's values, so a few names can stand for all of them. That is data independence
//! (Wolper, *Expressing Interesting Properties of Programs in Propositional Temporal Logic*, 1986).

use std::collections::VecDeque;
use std::fmt::Debug;
use std::hash::{Hash, Hasher};

use crate::event::Item;
use crate::program::{Program, Queue};
use crate::rules::Rule;
use crate::rules::scheduler::{Priority, Rank};
use crate::rules::timers::TimerGroup;
use crate::state::{EventLoop, Phase, Running, Serial, Source, Task};

/// Two delays below the clamp, the clamp itself, and one above.
pub const DELAYS: [u32; 4] = [0, 1, 4, 5];

/// The rules treat the posted message source, the port source and every channel alike, so one stands for them all. So it
/// is for the other groups of timers, and the rules only compare ranks, so two stand for six.
const OPEN_SOURCES: [Source; 3] = [Source::Port, Source::UserInteraction, Source::DomManipulation];
const PRIORITIES: [Priority; 2] = [Priority::Background, Priority::UserBlocking];

/// All that the most general program leaves with the loop is a name, a new one each time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Id(pub u32);

impl Id {
    /// Stands for every rendering task. They carry nothing, so nothing tells them apart.
    pub const FRAME: Self = Self(0);

    pub fn of<P: Naming>(item: &Item<'_, P>) -> Self {
        match item {
            Item::Task(id) | Item::Timer { callback: id, .. } | Item::FrameCallback(id) | Item::IdleCallback(id) => {
                **id
            }
            Item::NotifyRejected(promises) => promises[0],
            Item::Frame => Self::FRAME,
        }
    }
}

/// As 128 bits, which the machine never writes, so that a hasher can pick names out and renumber them.
impl Hash for Id {
    fn hash<H: Hasher>(&self, state: &mut H) {
        if *self == Self::FRAME { state.write_u8(0) } else { state.write_u128(self.0.into()) }
    }
}

/// A program whose values are all names.
pub trait Naming: Program<Callback = Id, Microtask = Id, Task = Id, Handle = Id, Promise = Id> {}

impl<P: Program<Callback = Id, Microtask = Id, Task = Id, Handle = Id, Promise = Id>> Naming for P {}

/// The most general program, on real queues.
#[derive(Clone, Debug)]
pub struct General;

impl Program for General {
    type Callback = Id;
    type Microtask = Id;
    type Task = Id;
    type Handle = Id;
    type Promise = Id;
    type Queue<T: Clone + Debug> = VecDeque<T>;
}

/// A [`Rule`] without names: it points at things by position, so it means the same in all states of one identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Move {
    StartTask(Source),
    SnapshotFrameCallbacks,
    RunFrameCallback,
    FinishTask,
    RunMicrotask,
    FinishMicrotask,
    EndCheckpoint,
    EndTurn,
    CallBack,
    Return,
    QueueMicrotask,
    QueueTask(Source),
    CancelTask(Source),
    SetTimer { delay: u32, repeats: bool },
    AfterTimeout,
    ClearTimer(usize),
    RequestFrame,
    CancelFrame(usize),
    WantFrame,
    RequestIdle,
    CancelIdle(usize),
    PostTask(Priority),
    SetPriority(usize, Priority),
    CancelPosted(usize),
    StartParallel,
    CancelParallel(usize),
    Reject,
    Handle(usize),
    Busy(u32),
    Pause,
    FireTimer(usize),
    CompleteParallel(usize),
    RenderingOpportunity,
}

impl Move {
    /// Every move that might be enabled, with these delays. It does not ask which step is forced, or a rule that is
    /// enabled too often would go unseen.
    ///
    /// Left out is what changes nothing: cancelling what is not there, and `Busy` and `Pause`, since with no jitter any
    /// time may pass anyway. The random runs of the tests take those two, and check that.
    pub(super) fn all<P: Naming>(machine: &EventLoop<P>, delays: &[u32]) -> Vec<Self> {
        let mut moves = Vec::with_capacity(48);
        moves.extend([Self::RunMicrotask, Self::FinishMicrotask, Self::EndCheckpoint, Self::EndTurn]);
        moves.extend([Self::SnapshotFrameCallbacks, Self::RunFrameCallback, Self::FinishTask]);
        moves.extend(machine.sources().map(Self::StartTask));
        moves.extend([Self::CallBack, Self::Return, Self::QueueMicrotask]);
        moves.extend(OPEN_SOURCES.map(Self::QueueTask));
        moves.extend(OPEN_SOURCES.map(Self::CancelTask));
        for repeats in [false, true] {
            moves.extend(delays.iter().map(|&delay| Self::SetTimer { delay, repeats }));
        }
        moves.extend([Self::RequestFrame, Self::StartParallel, Self::Reject, Self::RenderingOpportunity]);
        moves.extend([Self::AfterTimeout, Self::WantFrame, Self::RequestIdle]);
        moves.extend(PRIORITIES.map(Self::PostTask));
        moves.extend((0..idle_handles(machine).count()).map(Self::CancelIdle));
        for index in 0..machine.queued(Source::Scheduler).count() {
            moves.extend(PRIORITIES.map(|priority| Self::SetPriority(index, priority)));
            moves.push(Self::CancelPosted(index));
        }
        moves.extend((0..machine.timers.iter().count()).map(Self::FireTimer));
        moves.extend((0..machine.parallel.iter().count()).map(Self::CompleteParallel));
        moves.extend((0..timer_handles(machine).count()).map(Self::ClearTimer));
        moves.extend((0..frame_handles(machine).count()).map(Self::CancelFrame));
        moves.extend((0..parallel_serials(machine).count()).map(Self::CancelParallel));
        moves.extend((0..machine.rejected.iter().count()).map(Self::Handle));
        moves
    }

    /// Whether it makes something new, which takes a name.
    pub(super) fn creates(self) -> bool {
        use Move::*;
        matches!(
            self,
            QueueMicrotask
                | QueueTask(_)
                | SetTimer { .. }
                | RequestFrame
                | StartParallel
                | Reject
                | AfterTimeout
                | WantFrame
                | RequestIdle
                | PostTask(_)
        )
    }

    /// The rule that it stands for, unless it points at nothing. Whatever it creates is called `fresh`.
    pub(super) fn rule<P: Naming>(self, machine: &EventLoop<P>, fresh: Id) -> Option<Rule<P>> {
        Some(match self {
            Self::StartTask(source) => Rule::StartTask(source),
            Self::SnapshotFrameCallbacks => Rule::SnapshotFrameCallbacks,
            Self::RunFrameCallback => Rule::RunFrameCallback,
            Self::FinishTask => Rule::FinishTask,
            Self::RunMicrotask => Rule::RunMicrotask,
            Self::FinishMicrotask => Rule::FinishMicrotask,
            Self::EndCheckpoint => Rule::EndCheckpoint,
            Self::EndTurn => Rule::EndTurn,
            Self::CallBack => Rule::CallBack,
            Self::Return => Rule::Return,
            Self::QueueMicrotask => Rule::QueueMicrotask(fresh),
            Self::QueueTask(source) => Rule::QueueTask(source, fresh),
            Self::SetTimer { delay, repeats } => Rule::SetTimer { handle: fresh, delay, repeats, callback: fresh },
            Self::ClearTimer(index) => Rule::ClearTimer(timer_handles(machine).nth(index)?),
            Self::RequestFrame => Rule::RequestFrame { handle: fresh, callback: fresh },
            Self::CancelFrame(index) => Rule::CancelFrame(frame_handles(machine).nth(index)?),
            Self::CancelTask(source) => Rule::CancelTask(source),
            Self::AfterTimeout => {
                Rule::AfterTimeout { group: TimerGroup::Abort, handle: fresh, delay: 1, callback: fresh }
            }
            Self::WantFrame => Rule::WantFrame(fresh),
            Self::RequestIdle => Rule::RequestIdle { handle: fresh, callback: fresh },
            Self::CancelIdle(index) => Rule::CancelIdle(idle_handles(machine).nth(index)?),
            Self::PostTask(priority) => {
                Rule::PostTask { handle: fresh, rank: Rank { priority, is_continuation: false }, steps: fresh }
            }
            Self::SetPriority(index, priority) => {
                Rule::SetPriority(Id::of(&machine.queued(Source::Scheduler).nth(index)?), priority)
            }
            Self::CancelPosted(index) => Rule::CancelPosted(Id::of(&machine.queued(Source::Scheduler).nth(index)?)),
            Self::StartParallel => Rule::StartParallel(fresh),
            Self::CancelParallel(index) => Rule::CancelParallel(parallel_serials(machine).nth(index)?),
            Self::Reject => Rule::Reject(fresh),
            Self::Handle(index) => Rule::Handle(*machine.rejected.iter().nth(index)?),
            Self::Busy(milliseconds) => Rule::Busy(milliseconds),
            Self::Pause => Rule::Pause,
            Self::FireTimer(index) => Rule::FireTimer(machine.timers.iter().nth(index)?.serial),
            Self::CompleteParallel(index) => Rule::CompleteParallel(machine.parallel.iter().nth(index)?.serial),
            Self::RenderingOpportunity => Rule::RenderingOpportunity,
        })
    }
}

/// The timers that are running and will repeat, that are set, or that are queued.
pub(super) fn timer_handles<P: Naming>(machine: &EventLoop<P>) -> impl Iterator<Item = Id> {
    let running = match &machine.phase {
        Phase::Running(Running::Timer { interval, .. }) => interval.as_ref().map(|interval| interval.handle),
        _ => None,
    };
    let set = machine.timers.iter().map(|timer| timer.handle);
    running.into_iter().chain(set).chain(machine.queued(Source::Timer).map(|item| Id::of(&item)))
}

pub(super) fn frame_handles<P: Naming>(machine: &EventLoop<P>) -> impl Iterator<Item = Id> {
    machine.frame_snapshot.iter().chain(machine.frame_requests.iter()).map(|request| request.handle)
}

fn idle_handles<P: Naming>(machine: &EventLoop<P>) -> impl Iterator<Item = Id> {
    machine
        .queued(Source::Idle)
        .map(|item| Id::of(&item))
        .chain(machine.idle_requests.iter().map(|request| request.handle))
}

fn parallel_serials<P: Naming>(machine: &EventLoop<P>) -> impl Iterator<Item = Serial> {
    let queued = machine.queue(Source::Networking);
    let queued = queued.filter_map(|task| if let Task::Parallel(parallel) = task { Some(parallel) } else { None });
    machine.parallel.iter().chain(queued).map(|parallel| parallel.serial)
}
