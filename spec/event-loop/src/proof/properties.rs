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
    TimeoutOrder,
    MessageOrder,
    TransactionLifetime,

    // Of the proofs themselves, and of what `loopcheck check` runs beside the rules.
    AbstractQueues,
    EveryRuleFires,
    OfferedTurns,
    SharedTime,

    NoStarvation,
    GlobalFifo,
    DeadlineOrder,
    FrameEveryTurn,

    // Of Node's machine only.
    OneCallbackAtATime,
    QueuesDrain,
    TicksFirst,
    TickFifo,
    ImmediateFifo,
    ImmediateBatch,
    ImmediateBeforeTimer,
    EqualDelays,
    ExitWaits,
    NodeProgress,
    TickBeforePromise,
    TimeoutBeforeImmediate,
    ImmediateBeforeTimeout,
}

impl Property {
    pub const THEOREMS: [Self; 13] = [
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
        Self::TimeoutOrder,
        Self::MessageOrder,
        Self::TransactionLifetime,
    ];

    pub const NON_THEOREMS: [Self; 4] =
        [Self::NoStarvation, Self::GlobalFifo, Self::DeadlineOrder, Self::FrameEveryTurn];

    pub const NODE_THEOREMS: [Self; 12] = [
        Self::OneCallbackAtATime,
        Self::QueuesDrain,
        Self::TicksFirst,
        Self::TickFifo,
        Self::MicrotaskFifo,
        Self::ImmediateFifo,
        Self::ImmediateBatch,
        Self::ImmediateBeforeTimer,
        Self::EqualDelays,
        Self::ExitWaits,
        Self::NodeProgress,
        Self::MessageOrder,
    ];

    pub const NODE_NON_THEOREMS: [Self; 5] = [
        Self::NoStarvation,
        Self::TickBeforePromise,
        Self::DeadlineOrder,
        Self::TimeoutBeforeImmediate,
        Self::ImmediateBeforeTimeout,
    ];

    /// Whether it says that what waits is served in the end.
    pub fn is_progress(self) -> bool {
        matches!(self, Self::Progress | Self::NodeProgress)
    }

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
            Self::TimeoutOrder => "timeout-order",
            Self::MessageOrder => "message-order",
            Self::TransactionLifetime => "transaction-lifetime",
            Self::AbstractQueues => "abstract-queues",
            Self::EveryRuleFires => "every-rule-fires",
            Self::OfferedTurns => "offered-turns",
            Self::SharedTime => "shared-time",
            Self::NoStarvation => "no-starvation",
            Self::GlobalFifo => "global-fifo",
            Self::DeadlineOrder => "deadline-order",
            Self::FrameEveryTurn => "frame-every-turn",
            Self::OneCallbackAtATime => "one-callback-at-a-time",
            Self::QueuesDrain => "queues-drain",
            Self::TicksFirst => "ticks-first",
            Self::TickFifo => "tick-fifo",
            Self::ImmediateFifo => "immediate-fifo",
            Self::ImmediateBatch => "immediate-batch",
            Self::ImmediateBeforeTimer => "immediate-before-timer",
            Self::EqualDelays => "equal-delays",
            Self::ExitWaits => "exit-waits",
            Self::NodeProgress => "progress",
            Self::TickBeforePromise => "tick-before-promise",
            Self::TimeoutBeforeImmediate => "timeout-before-immediate",
            Self::ImmediateBeforeTimeout => "immediate-before-timeout",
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
            Self::TimeoutOrder => {
                "A timeout never runs ahead of a timer of its group set earlier with no longer a delay."
            }
            Self::MessageOrder => "The messages that another loop sends to one port start in the order of sending.",
            Self::TransactionLifetime => {
                "A new transaction is deactivated as the next checkpoint ends, and so commits there unless it has a request."
            }
            Self::AbstractQueues => "Each operation on an abstract queue does all that it does on a real one.",
            Self::EveryRuleFires => "The most general program fires every rule, and starts a task of every source.",
            Self::OfferedTurns => "The turns that `loopcheck check` is offered are exactly those that the rules allow.",
            Self::SharedTime => {
                "Two loops on one time keep their theorems and their messages' order, and a discarded one holds up no other."
            }
            Self::NoStarvation => "If every callback returns, every turn ends.",
            Self::GlobalFifo => "Tasks start in the order in which they were queued, whatever their sources.",
            Self::DeadlineOrder => "Timers run in the order in which they fall due.",
            Self::FrameEveryTurn => "A requested frame comes before the next task.",
            Self::OneCallbackAtATime => "No callback, tick or microtask starts while another runs.",
            Self::QueuesDrain => {
                "No tick or microtask is waiting when a turn ends, unless an exception has cut it short."
            }
            Self::TicksFirst => {
                "A microtask overtakes a tick only straight after another microtask, or after an entry module."
            }
            Self::TickFifo => "Ticks start in the order in which they were queued.",
            Self::ImmediateFifo => "Immediates start in the order in which they were queued.",
            Self::ImmediateBatch => {
                "A check phase runs exactly the uncleared immediates that were queued when it began."
            }
            Self::ImmediateBeforeTimer => {
                "A referenced immediate that a timer or an I/O callback sets precedes any timer that it sets."
            }
            Self::EqualDelays => "Timers of one delay run in the order in which they were set.",
            Self::ExitWaits => {
                "Neither `beforeExit` nor a natural `exit` comes while I/O or a referenced timer or immediate waits."
            }
            Self::NodeProgress => {
                "In a fair run whose turns all end, every timer and referenced immediate runs or is cleared, or the process ends."
            }
            Self::TickBeforePromise => "A waiting tick always runs before a microtask.",
            Self::TimeoutBeforeImmediate => "Of a 1 ms timer and an immediate that the entry sets, the timer is first.",
            Self::ImmediateBeforeTimeout => "Of a timer and an immediate that the entry sets, the immediate is first.",
        }
    }
}

/// A set of properties.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Properties(u64);

impl Properties {
    pub const NONE: Self = Self(0);

    pub fn contains(self, property: Property) -> bool {
        self.0 & Self::from(property).0 != 0
    }

    /// Those that both have.
    pub fn among(self, others: Self) -> Self {
        Self(self.0 & others.0)
    }

    pub(crate) fn when(condition: bool, property: Property) -> Self {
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
