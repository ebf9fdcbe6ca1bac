//! The theorems, and the beliefs that are none.

use std::ops::{BitOr, BitOrAssign};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Property {
    OneTaskPerTurn,
    MicrotasksDrain,
    RunToCompletion,
    SourceFifo,
    MicrotaskFifo,
    TimerOrder,
    FrameSnapshot,
    NoFrameInCheckpoint,
    SchedulerPriority,
    Progress,

    NoStarvation,
    GlobalFifo,
    DeadlineOrder,
    FrameEveryTurn,
}

impl Property {
    pub const THEOREMS: [Self; 10] = [
        Self::OneTaskPerTurn,
        Self::MicrotasksDrain,
        Self::RunToCompletion,
        Self::SourceFifo,
        Self::MicrotaskFifo,
        Self::TimerOrder,
        Self::FrameSnapshot,
        Self::NoFrameInCheckpoint,
        Self::SchedulerPriority,
        Self::Progress,
    ];

    pub const NON_THEOREMS: [Self; 4] =
        [Self::NoStarvation, Self::GlobalFifo, Self::DeadlineOrder, Self::FrameEveryTurn];

    pub fn name(self) -> &'static str {
        match self {
            Self::OneTaskPerTurn => "one-task-per-turn",
            Self::MicrotasksDrain => "microtasks-drain",
            Self::RunToCompletion => "run-to-completion",
            Self::SourceFifo => "source-fifo",
            Self::MicrotaskFifo => "microtask-fifo",
            Self::TimerOrder => "timer-order",
            Self::FrameSnapshot => "frame-snapshot",
            Self::NoFrameInCheckpoint => "no-frame-in-checkpoint",
            Self::SchedulerPriority => "scheduler-priority",
            Self::Progress => "progress",
            Self::NoStarvation => "no-starvation",
            Self::GlobalFifo => "global-fifo",
            Self::DeadlineOrder => "deadline-order",
            Self::FrameEveryTurn => "frame-every-turn",
        }
    }

    pub fn statement(self) -> &'static str {
        match self {
            Self::OneTaskPerTurn => "A turn starts at most one task, and ends only after that task has finished.",
            Self::MicrotasksDrain => "No microtask is waiting when a checkpoint ends, a turn ends or a task starts.",
            Self::RunToCompletion => "No task, microtask or frame callback starts while a script or a microtask runs.",
            Self::SourceFifo => "The tasks of one source, the scheduler aside, start in the order of queueing.",
            Self::MicrotaskFifo => "Microtasks start in the order in which they were queued.",
            Self::TimerOrder => "A timer never runs ahead of one of its group set earlier with no longer a delay.",
            Self::FrameSnapshot => {
                "A frame runs, in order, exactly the uncancelled callbacks requested before that step."
            }
            Self::NoFrameInCheckpoint => "No frame and no frame callback starts during a microtask checkpoint.",
            Self::SchedulerPriority => "A scheduler task starts only if it is the oldest of the highest rank.",
            Self::Progress => {
                "In a fair run whose turns all end, every task outside the scheduler runs or is cancelled."
            }
            Self::NoStarvation => "If every callback returns, every turn ends.",
            Self::GlobalFifo => "Tasks start in the order in which they were queued, whatever their sources.",
            Self::DeadlineOrder => "Timers run in the order in which they fall due.",
            Self::FrameEveryTurn => "A requested frame comes before the next task.",
        }
    }
}

/// A set of properties.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Properties(u16);

impl Properties {
    pub const NONE: Self = Self(0);

    pub fn contains(self, property: Property) -> bool {
        self.0 & Self::from(property).0 != 0
    }

    pub(super) fn when(condition: bool, property: Property) -> Self {
        if condition { property.into() } else { Self::NONE }
    }
}

impl From<Property> for Properties {
    fn from(property: Property) -> Self {
        Self(1 << property as u16)
    }
}

impl FromIterator<Property> for Properties {
    fn from_iter<I: IntoIterator<Item = Property>>(properties: I) -> Self {
        properties.into_iter().fold(Self::NONE, |set, property| set | property.into())
    }
}

impl BitOr for Properties {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Properties {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
