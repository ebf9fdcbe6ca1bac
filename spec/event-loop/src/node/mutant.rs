//! Switches that each break one of Node's rules.

use crate::mutant::mutants;

mutants! {
    Mutant:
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
    AnyMessageFirst "any-message-first" "a port may deliver any of its messages",
}
