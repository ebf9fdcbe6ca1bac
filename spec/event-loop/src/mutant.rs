//! Switches that each break one rule. A theorem that no mutant breaks might be true of anything.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mutant {
    TwoTasksPerTurn,
    DrainOnce,
    NoCheckpointAfterTask,
    CheckpointInScript,
    NewestTaskFirst,
    NewestMicrotaskFirst,
    UnorderedTimers,
    LiveFrameList,
    FrameInCheckpoint,
    IgnorePriority,
}

impl Mutant {
    pub const ALL: [Self; 10] = [
        Self::TwoTasksPerTurn,
        Self::DrainOnce,
        Self::NoCheckpointAfterTask,
        Self::CheckpointInScript,
        Self::NewestTaskFirst,
        Self::NewestMicrotaskFirst,
        Self::UnorderedTimers,
        Self::LiveFrameList,
        Self::FrameInCheckpoint,
        Self::IgnorePriority,
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|mutant| mutant.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::TwoTasksPerTurn => "two-tasks-per-turn",
            Self::DrainOnce => "drain-once",
            Self::NoCheckpointAfterTask => "no-checkpoint-after-task",
            Self::CheckpointInScript => "checkpoint-in-script",
            Self::NewestTaskFirst => "newest-task-first",
            Self::NewestMicrotaskFirst => "newest-microtask-first",
            Self::UnorderedTimers => "unordered-timers",
            Self::LiveFrameList => "live-frame-list",
            Self::FrameInCheckpoint => "frame-in-checkpoint",
            Self::IgnorePriority => "ignore-priority",
        }
    }

    /// What it changes, as a clause.
    pub fn change(self) -> &'static str {
        match self {
            Self::TwoTasksPerTurn => "a turn may start another task instead of ending",
            Self::DrainOnce => "a checkpoint runs only the microtasks that were there at its start",
            Self::NoCheckpointAfterTask => "no checkpoint follows a task, only its callbacks",
            Self::CheckpointInScript => "a checkpoint follows a callback even if its caller is still on the stack",
            Self::NewestTaskFirst => "a task queue gives its newest task",
            Self::NewestMicrotaskFirst => "the microtask queue gives its newest microtask",
            Self::UnorderedTimers => "a timer does not wait for earlier timers that are no longer",
            Self::LiveFrameList => "a callback requested during a frame's callbacks runs in that frame",
            Self::FrameInCheckpoint => "the next frame callback may run before the checkpoint ends",
            Self::IgnorePriority => "the scheduler gives its oldest task, whatever its priority",
        }
    }
}
