//! The rules in plain words. Each entry stands beside its code; `docs/semantics.md` and `loopcheck rules` are made
//! from them, and `loopcheck explain` cites them.

use crate::program::{Program, Queue};
use crate::rules::Rule;
pub use crate::rules::checkpoint::*;
pub use crate::rules::frames::*;
pub use crate::rules::idle::*;
pub use crate::rules::parallel::*;
pub use crate::rules::scheduler::{SCHED_PRIORITY, SCHED_VS_LOOP, STARVE_PRIORITY};
pub use crate::rules::timers::*;
pub use crate::rules::turn::*;
use crate::state::{EventLoop, Phase, Running, Source, Timer};
pub use crate::time::{TIME_JITTER, TIME_WORK};
pub use crate::turns::{FAIR_NONE, FAIR_QUEUES, FAIR_TIME, FAIR_WORLD};

/// Its texts are Markdown.
#[derive(Debug, PartialEq, Eq)]
pub struct Entry {
    pub id: &'static str,
    pub title: &'static str,
    pub mark: Mark,
    pub guard: &'static str,
    pub effect: &'static str,
    pub link: &'static str,
    pub case: Case,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// A standard requires it.
    Guaranteed,
    /// A standard leaves it open, so every alternative is explored.
    Choice,
    /// No standard says it.
    Assumption,
}

impl Mark {
    pub fn name(self) -> &'static str {
        match self {
            Self::Guaranteed => "guaranteed",
            Self::Choice => "choice",
            Self::Assumption => "assumption",
        }
    }
}

/// A program that shows a rule.
#[derive(Debug, PartialEq, Eq)]
pub struct Case {
    /// From the root of the repository. Only the binary's crate holds the texts.
    pub path: &'static str,
}

/// The [`Case`] in this file of `cases/rules`.
#[macro_export]
macro_rules! case {
    ($file:literal) => {
        $crate::manual::Case { path: concat!("cases/rules/", $file) }
    };
}

/// One table gives both a list and an exhaustive match, so a rule without an entry does not compile.
macro_rules! steps {
    ($($($rule:ident)|+ => $entry:ident,)+) => {
        /// The name of each variant of [`Rule`], with its entry.
        pub const STEPS: &[(&str, &Entry)] = &[$($((stringify!($rule), &$entry),)+)+];

        impl<P: Program> Rule<P> {
            /// Its row of [`STEPS`].
            pub fn documented(&self) -> (&'static str, &'static Entry) {
                match self {
                    $($(Self::$rule { .. } => (stringify!($rule), &$entry),)+)+
                    // IndexedDB's own entries explain it.
                    Self::BeginTransaction(_) => ("BeginTransaction", &CHECKPOINT_DRAIN),
                }
            }
        }
    };
}

steps! {
    StartTask | FinishTask | EndTurn => LOOP_TURN,
    QueueTask => SOURCE_FIFO,
    CancelTask => PORT_SHIPPED,
    AfterTimeout => TIMER_GROUPS,
    WantFrame => RENDER_STEPS,
    RequestIdle => IDLE_START,
    CancelIdle => IDLE_INVOKE,
    PostTask | SetPriority | CancelPosted => SCHED_PRIORITY,
    CallBack => RUN_TO_COMPLETION,
    Return => CHECKPOINT_AFTER_CALLBACK,
    QueueMicrotask => MICROTASK_FIFO,
    RunMicrotask | FinishMicrotask | EndCheckpoint => CHECKPOINT_DRAIN,
    Reject => REJECTION_NOTIFY,
    Handle => REJECTION_RACE,
    SetTimer => TIMER_NOT_EARLY,
    FireTimer => TIMER_PADDING,
    ClearTimer => TIMER_CLEAR,
    RenderingOpportunity => RENDER_OPPORTUNITY,
    RequestFrame | SnapshotFrameCallbacks | RunFrameCallback => RAF_SNAPSHOT,
    CancelFrame => RAF_CANCEL,
    StartParallel => PARALLEL_ENQUEUE,
    CompleteParallel => NET_ANY_ORDER,
    CancelParallel => FETCH_ABORT,
    Busy => TIME_BUSY,
    Linger => TIME_WORK,
    Pause => PAUSE,
}

impl<P: Program> EventLoop<P> {
    /// The entries that explain taking `rule` now: its own, and then each that makes a difference in this state.
    pub fn grounds(&self, rule: &Rule<P>) -> Vec<&'static Entry> {
        let mut grounds = vec![rule.documented().1];
        let mut cite = |applies: bool, entry| grounds.extend(applies.then_some(entry));
        match *rule {
            Rule::StartTask(source) => {
                cite(self.turns().iter().any(|turn| turn.source() != source), &LOOP_PICK_QUEUE);
                cite(source != Source::Scheduler && self.queue(source).nth(1).is_some(), &SOURCE_FIFO);
                let is_waiting = |other: Source| other.is_open() && self.queue(other).next().is_some();
                cite(is_waiting(source) && self.sources().any(|it| it != source && is_waiting(it)), &SOURCE_MERGE);
                cite(source == Source::Idle, &IDLE_INVOKE);
                cite(source == Source::Idle, &IDLE_OPTIONAL);
                cite(source == Source::Scheduler, &SCHED_VS_LOOP);
                cite(source == Source::Scheduler && self.is_oldest_posted_outranked(), &STARVE_PRIORITY);
                cite(matches!(source, Source::Channel(_)), &PORT_SHIPPED);
                cite(source == Source::Rendering, &RENDER_IS_TASK);
            }
            Rule::FireTimer(serial) => {
                let mut later = self.timers.iter().skip_while(|timer| timer.serial != serial);
                let own = later.next();
                let waits = |timer: &Timer<P>| {
                    own.is_some_and(|own| own.group == timer.group && own.deadline.delay <= timer.deadline.delay)
                };
                cite(later.any(waits), &TIMER_ORDER);
                cite(self.jitter_excludes_a_turn(), &TIME_JITTER);
            }
            Rule::SetTimer { delay, .. } => {
                cite(self.caller_level() > 0, &TIMER_NESTING);
                cite(self.clamped(delay, self.caller_level()) != delay, &TIMER_CLAMP);
            }
            Rule::FinishTask => {
                if let Phase::Running(Running::Timer { nesting, interval: Some(interval), .. }) = &self.phase {
                    cite(true, &INTERVAL_REARM);
                    cite(self.clamped(interval.delay, *nesting) != interval.delay, &TIMER_CLAMP);
                }
            }
            Rule::EndCheckpoint => cite(!self.rejected.is_empty(), &REJECTION_NOTIFY),
            _ => {}
        }
        grounds
    }
}
