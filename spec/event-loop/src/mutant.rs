//! Switches that each break one rule. A theorem that no mutant breaks might be true of anything.

/// One table gives each its variant, its name and what it changes.
macro_rules! mutants {
    ($kind:ident: $($variant:ident $name:literal $change:literal,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $kind {
            $($variant,)+
        }

        impl $kind {
            pub const ALL: &[Self] = &[$(Self::$variant,)+];

            pub fn name(self) -> &'static str {
                [$($name,)+][self as usize]
            }

            /// What it changes, as a clause.
            pub fn change(self) -> &'static str {
                [$($change,)+][self as usize]
            }
        }
    };
}

pub(crate) use mutants;

mutants! {
    Mutant:
    TwoTasksPerTurn "two-tasks-per-turn" "a turn may start another task instead of ending",
    DrainOnce "drain-once" "a checkpoint runs only the microtasks that were there at its start",
    NoCheckpointAfterTask "no-checkpoint-after-task" "no checkpoint follows a task, only its callbacks",
    CheckpointInScript "checkpoint-in-script" "a checkpoint follows a callback even if its caller is still on the stack",
    NewestTaskFirst "newest-task-first" "a task queue gives its newest task",
    NewestMicrotaskFirst "newest-microtask-first" "the microtask queue gives its newest microtask",
    UnorderedTimers "unordered-timers" "a timer does not wait for earlier timers that are no longer",
    LiveFrameList "live-frame-list" "a callback requested during a frame's callbacks runs in that frame",
    FrameInCheckpoint "frame-in-checkpoint" "the next frame callback may run before the checkpoint ends",
    IgnorePriority "ignore-priority" "the scheduler gives its oldest task, whatever its priority",
    NewestMessageFirst "newest-message-first" "a port that leads to another loop gives its newest message",
    LateCleanup "late-cleanup" "only the checkpoint after a task deactivates transactions, and not those after its callbacks",
    OfferBlockedTimers "offer-blocked-timers" "the list of next turns has timers that must wait for an earlier one",
    DiscardKeepsClocks "discard-keeps-clocks" "the timers of a discarded loop still hold back the time of the others",
    NoFrames "no-frames" "no rendering opportunity ever comes",
}
