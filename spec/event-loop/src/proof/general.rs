//! The most general program: at any moment it tries any rule, and only the guards hold it back.

use super::names::{Id, Naming};
use crate::rules::Rule;
use crate::rules::scheduler::{Priority, Rank};
use crate::rules::timers::TimerGroup;
use crate::state::Source;

/// One table gives both the most general program's moves and an exhaustive match on the rules. So a new rule does not
/// compile until it has moves, and `loopcheck prove` fails unless one of them fires it.
macro_rules! most_general_program {
    ($menu:ident: $($rule:ident => $moves:expr,)+) => {
        /// The name of each variant of [`Rule`].
        const RULES: &[&str] = &[$(stringify!($rule),)+];

        /// Its place in [`RULES`].
        fn number<P: Naming>(rule: &Rule<P>) -> usize {
            enum Row { $($rule,)+ }
            match rule { $(Rule::$rule { .. } => Row::$rule as usize,)+ }
        }

        impl Move {
            /// Every move that might be enabled. It does not ask which step is forced, or a rule that is enabled too
            /// often would go unseen.
            pub(crate) fn all($menu: &Menu<'_>) -> Vec<Self> {
                use Move::*;
                let mut moves = Vec::with_capacity(96);
                $(moves.extend($moves);)+
                moves
            }
        }
    };
}

pub(crate) use most_general_program;

/// The same for the sources.
macro_rules! sources {
    ($($source:ident $(($($number:literal),+))?,)+) => {
        pub const SOURCES: &[Source] = sources!(@list [] $($source $(($($number),+))?,)+);

        const _: fn(Source) = |source| match source { $(Source::$source { .. } => {})+ };
    };
    (@list [$($done:expr,)*]) => { &[$($done,)*] };
    (@list [$($done:expr,)*] $source:ident ($($number:literal),+), $($rest:tt)*) => {
        sources!(@list [$($done,)* $(Source::$source($number),)+] $($rest)*)
    };
    (@list [$($done:expr,)*] $source:ident, $($rest:tt)*) => { sources!(@list [$($done,)* Source::$source,] $($rest)*) };
}

// The rules only compare the numbers of channels, so two stand for all.
sources! {
    Port, UserInteraction, DomManipulation, PostedMessage, Channel(0, 1),
    Timer, Networking, Rendering, Idle, Scheduler,
}

/// The same goes for the groups of timers other than that of `setTimeout`.
pub(super) const OTHER_GROUP: TimerGroup = TimerGroup::Abort;

/// What a move can point at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Among {
    /// Those that are running and will repeat, that are set, or that are queued.
    Timers,
    FrameCallbacks,
    IdleCallbacks,
    PostedTasks,
    Rejections,
    // These go by their serials.
    SetTimers,
    UnfinishedSteps,
    /// The same, and those whose task is queued.
    ParallelSteps,
}

/// The values that moves take.
pub(crate) struct Menu<'a> {
    pub delays: &'a [u32],
    pub ranks: &'a [Rank],
    /// How many there are to point at.
    pub count: &'a dyn Fn(Among) -> usize,
}

impl Menu<'_> {
    fn each(&self, among: Among) -> std::ops::Range<usize> {
        0..(self.count)(among)
    }

    fn delays(&self) -> impl Iterator<Item = u32> {
        self.delays.iter().copied()
    }
}

fn sources() -> impl Iterator<Item = Source> {
    SOURCES.iter().copied()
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
    AfterTimeout(u32),
    ClearTimer(usize),
    RequestFrame,
    CancelFrame(usize),
    WantFrame,
    RequestIdle,
    CancelIdle(usize),
    PostTask(Rank),
    SetPriority(usize, Priority),
    CancelPosted(usize),
    StartParallel,
    CancelParallel(usize),
    Reject,
    Handle(usize),
    BeginTransaction,
    Busy(u32),
    Linger(u32),
    Pause,
    FireTimer(usize),
    CompleteParallel(usize),
    RenderingOpportunity,
}

most_general_program! {
    menu:
    RunMicrotask => [RunMicrotask],
    FinishMicrotask => [FinishMicrotask],
    EndCheckpoint => [EndCheckpoint],
    EndTurn => [EndTurn],
    SnapshotFrameCallbacks => [SnapshotFrameCallbacks],
    RunFrameCallback => [RunFrameCallback],
    FinishTask => [FinishTask],
    StartTask => sources().map(StartTask),
    CallBack => [CallBack],
    Return => [Return],
    QueueMicrotask => [QueueMicrotask],
    QueueTask => sources().map(QueueTask),
    CancelTask => sources().map(CancelTask),
    SetTimer => [false, true].into_iter().flat_map(|repeats| menu.delays().map(move |delay| SetTimer { delay, repeats })),
    RequestFrame => [RequestFrame],
    StartParallel => [StartParallel],
    Reject => [Reject],
    RenderingOpportunity => [RenderingOpportunity],
    AfterTimeout => menu.delays().take(2).map(AfterTimeout),
    WantFrame => [WantFrame],
    RequestIdle => [RequestIdle],
    BeginTransaction => [BeginTransaction],
    PostTask => menu.ranks.iter().copied().map(PostTask),
    CancelIdle => menu.each(Among::IdleCallbacks).map(CancelIdle),
    SetPriority => menu.each(Among::PostedTasks).flat_map(|index| {
        menu.ranks.iter().filter(|rank| !rank.is_continuation).map(move |rank| SetPriority(index, rank.priority))
    }),
    CancelPosted => menu.each(Among::PostedTasks).map(CancelPosted),
    FireTimer => menu.each(Among::SetTimers).map(FireTimer),
    CompleteParallel => menu.each(Among::UnfinishedSteps).map(CompleteParallel),
    ClearTimer => menu.each(Among::Timers).map(ClearTimer),
    CancelFrame => menu.each(Among::FrameCallbacks).map(CancelFrame),
    CancelParallel => menu.each(Among::ParallelSteps).map(CancelParallel),
    Handle => menu.each(Among::Rejections).map(Handle),
    Busy => [Busy(1)],
    Linger => [Linger(1)],
    Pause => [Pause],
}

/// All that the proofs must see happen, in words. A set of these is a number with a bit for each.
pub fn duties() -> Vec<String> {
    let starts = sources().map(|source| format!("StartTask({source:?})"));
    RULES.iter().map(|&rule| rule.to_owned()).chain(starts).collect()
}

/// Those that a rule meets when it fires.
pub(super) fn fired_by<P: Naming>(rule: &Rule<P>) -> u64 {
    let source = sources().position(|source| matches!(*rule, Rule::StartTask(own) if own == source));
    1 << number(rule) | source.map_or(0, |place| 1 << (RULES.len() + place))
}

impl Move {
    /// Whether it makes something new, which takes a name.
    pub(super) fn creates(self) -> bool {
        use Move::*;
        matches!(self, QueueMicrotask | QueueTask(_) | SetTimer { .. } | RequestFrame | StartParallel | Reject)
            || matches!(self, AfterTimeout(_) | WantFrame | RequestIdle | PostTask(_) | BeginTransaction)
    }

    /// The rule that it stands for, unless it points at nothing. Whatever it creates is called `fresh`.
    pub(super) fn rule<P: Naming>(self, fresh: Id, nth: impl Fn(Among, usize) -> Option<Id>) -> Option<Rule<P>> {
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
            Self::ClearTimer(index) => Rule::ClearTimer(nth(Among::Timers, index)?),
            Self::RequestFrame => Rule::RequestFrame { handle: fresh, callback: fresh },
            Self::CancelFrame(index) => Rule::CancelFrame(nth(Among::FrameCallbacks, index)?),
            Self::CancelTask(source) => Rule::CancelTask(source),
            Self::AfterTimeout(delay) => {
                Rule::AfterTimeout { group: OTHER_GROUP, handle: fresh, delay, callback: fresh }
            }
            Self::WantFrame => Rule::WantFrame(fresh),
            Self::RequestIdle => Rule::RequestIdle { handle: fresh, callback: fresh },
            Self::CancelIdle(index) => Rule::CancelIdle(nth(Among::IdleCallbacks, index)?),
            Self::PostTask(rank) => Rule::PostTask { handle: fresh, rank, steps: fresh },
            Self::SetPriority(index, priority) => Rule::SetPriority(nth(Among::PostedTasks, index)?, priority),
            Self::CancelPosted(index) => Rule::CancelPosted(nth(Among::PostedTasks, index)?),
            Self::StartParallel => Rule::StartParallel(fresh),
            Self::CancelParallel(index) => Rule::CancelParallel(nth(Among::ParallelSteps, index)?.0),
            Self::Reject => Rule::Reject(fresh),
            Self::Handle(index) => Rule::Handle(nth(Among::Rejections, index)?),
            Self::BeginTransaction => Rule::BeginTransaction(fresh),
            Self::Busy(milliseconds) => Rule::Busy(milliseconds),
            Self::Linger(milliseconds) => Rule::Linger(milliseconds),
            Self::Pause => Rule::Pause,
            Self::FireTimer(index) => Rule::FireTimer(nth(Among::SetTimers, index)?.0),
            Self::CompleteParallel(index) => Rule::CompleteParallel(nth(Among::UnfinishedSteps, index)?.0),
            Self::RenderingOpportunity => Rule::RenderingOpportunity,
        })
    }
}
