//! What one turn did, as far as anyone can observe.

use std::collections::BTreeSet;

use loopcheck_event_loop::Quirk;
use loopcheck_script::Site;

#[derive(Clone, Debug, Default)]
pub struct Transcript {
    pub lines: Vec<Line>,
    pub findings: Vec<Finding>,
    pub ending: Ending,
    /// Each choice made inside the turn: what was picked, and out of how many.
    pub picks: Vec<(u8, u8)>,
    pub leanings: BTreeSet<Leaning>,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub text: String,
    pub at: Site,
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
    /// The turn never ends: it came back to a state that it had been in.
    Endless {
        kind: FindingKind,
        /// The lines from this one on are printed again and again.
        repeats_from: usize,
        /// The code that each round passes.
        cycle: Vec<Site>,
        starved: Vec<Cause>,
    },
    /// It neither ended nor repeated within its allowance.
    GivenUp { cycle: Vec<Site>, starved: Vec<Cause> },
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
