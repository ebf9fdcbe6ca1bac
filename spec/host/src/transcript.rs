//! What one turn did, as far as anyone can observe.

use std::collections::BTreeSet;

use loopcheck_event_loop::Quirk;
use loopcheck_script::{Proof, Site};

#[derive(Clone, Debug, Default)]
pub struct Transcript {
    pub lines: Vec<Line>,
    pub findings: Vec<Finding>,
    pub ending: Ending,
    /// Each choice made inside the turn: what was picked, and out of how many.
    pub picks: Vec<(u8, u8)>,
    pub leanings: BTreeSet<Leaning>,
    /// A schedule of version 1 would mean another run.
    pub needs_version_2: bool,
}

#[derive(Clone, Debug, Hash)]
pub struct Line {
    pub text: String,
    /// If the text shows a value that drifts: the line with a hole in its place.
    pub template: Option<String>,
    pub at: Site,
}

impl Line {
    pub(crate) fn edited(&self, edit: impl Fn(&str) -> String) -> Line {
        Line { text: edit(&self.text), template: self.template.as_deref().map(edit), at: self.at }
    }

    /// What stands for it where it is printed again and again.
    pub fn general(&self) -> &str {
        self.template.as_ref().unwrap_or(&self.text)
    }
}

/// A task, for a reader.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cause {
    pub what: String,
    pub at: Option<Site>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Finding {
    pub kind: FindingKind,
    pub at: Site,
    pub message: String,
    pub is_proven: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FindingKind {
    MicrotaskStarvation,
    BlockingLoop,
    Assertion,
    UncaughtError,
    UnhandledRejection,
}

#[derive(Clone, Debug, Default)]
pub enum Ending {
    #[default]
    Finished,
    /// The turn never ends.
    Endless {
        kind: FindingKind,
        proof: Proof,
        /// The lines from this one on are printed again and again.
        repeats_from: usize,
        /// The code that each round passes.
        cycle: Vec<Site>,
        /// Whether each round wakes a mutation observer.
        is_observed: bool,
        starved: Vec<Cause>,
    },
    /// It neither ended nor repeated within its allowance.
    GivenUp {
        cycle: Vec<Site>,
        starved: Vec<Cause>,
        /// The code that makes the changing values which it looks at.
        steering: Vec<Site>,
    },
}

/// Something that a turn relied on, and that no standard fixes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Leaning {
    Clock,
    BusyWait,
    /// A call blocked its loop.
    Pause,
    Random,
    /// More random numbers were drawn than are sampled both ways.
    UnsampledRandom,
    DefaultResponse,
    /// Node 26 finished an `import()` within the drain.
    ImportRounds,
    /// So many of Node's timers raced that the turn was given up.
    TooManyTimers,
    /// The `@user` action of this index had to wait for its element.
    UserWaits(usize),
    /// Its element was in the page.
    UserFinds(usize),
    /// A short interval queued a microtask, after which the text would let it forget its nesting level.
    IntervalLevel,
    IdleDeadline,
    /// Several loops ran, and each kept its own time.
    SeparateClocks,
    /// An engine would have departed from the text here.
    Quirk(Quirk),
}
