//! Switches that each break one of Node's rules.

/// One table gives each its variant, its name and what it changes.
macro_rules! mutants {
    ($($variant:ident $name:literal $change:literal,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Mutant {
            $($variant,)+
        }

        impl Mutant {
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

mutants! {
    TickInCallback "tick-in-callback" "a tick may start while the callback that queued it is running",
    DrainOnce "drain-once" "a drain does not go back to the ticks after the microtasks",
    DrainPerPhase "drain-per-phase" "no drain falls between the immediates of one batch, as before Node 11",
    MicrotasksFirst "microtasks-first" "a drain begins with the microtasks",
    NewestTickFirst "newest-tick-first" "the tick queue gives its newest tick",
    NewestMicrotaskFirst "newest-microtask-first" "the microtask queue gives its newest microtask",
    NewestImmediateFirst "newest-immediate-first" "a batch of immediates gives its newest",
    LiveImmediateList "live-immediate-list" "an immediate that is queued during the check phase runs in it",
    TimersBeforeCheck "timers-before-check" "the timers phase may follow poll directly",
    PassRereadsClock "pass-rereads-clock" "a timers pass reads the clock again for each list",
    NewestTimerFirst "newest-timer-first" "a list of timers gives its newest",
    TimersDoNotHold "timers-do-not-hold" "a referenced timer does not keep the loop alive",
    EndlessPoll "endless-poll" "I/O may finish in the poll phase in which it began",
}
