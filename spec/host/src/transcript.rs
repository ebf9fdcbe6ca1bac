//! What one turn did, as far as anyone can observe.

use std::collections::{BTreeMap, BTreeSet};

use loopcheck_event_loop::Quirk;
use loopcheck_script::{OwnNumbers, Proof, Site};

#[derive(Clone, Debug, Default)]
pub struct Transcript {
    pub lines: Vec<Line>,
    pub findings: Vec<Finding>,
    pub ending: Ending,
    /// Each choice made inside the turn: what was picked, and out of how many.
    pub picks: Vec<(u8, u8)>,
    /// Those of the picks that a schedule names. A single run makes no others, since it has one engine and plain numbers.
    pub named_picks: Vec<u8>,
    /// A draw or a reading has gone the less ordinary way.
    pub is_unusual: bool,
    /// Which way it went depended on a draw.
    pub gambles: bool,
    /// In calls and rounds of loops.
    pub work: u64,
    /// Those that the run may follow after this turn.
    pub engines: crate::Engines,
    /// It has read the clock, or drawn.
    pub has_numbers: bool,
    pub own_numbers: OwnNumbers,
    /// Not just any such numbers make it.
    pub has_unknowns: bool,
    /// In a single run: when it first read the clock, in milliseconds since the start, and the draws that it was supplied.
    pub time: Option<f64>,
    pub draws: Vec<f64>,
    /// The callers of the first of those draws, the innermost first.
    pub drawn_in: Vec<Site>,
    /// The user's places that it has given for a package's code, each with a source of that package.
    pub packages: BTreeMap<Site, u32>,
    /// In a turn of the user's: the types of the events that had a listener.
    pub heard: Option<Vec<String>>,
    pub(crate) notes: Vec<crate::readings::Note>,
    pub assumptions: BTreeSet<Assumption>,
    /// What APIs have to tell whoever runs the program. A search does not look at it.
    pub notices: crate::ByType,
    /// A schedule of version 1 would mean another run.
    pub needs_version_2: bool,
    /// It has done what it would not do without a bound on latency.
    pub needs_latency: bool,
}

impl Transcript {
    /// The next choices to try inside the turn, counting as an odometer does.
    pub fn next_picks(&self) -> Option<Vec<u8>> {
        let last = self.picks.iter().rposition(|&(pick, count)| pick + 1 < count)?;
        Some(self.picks[..last].iter().map(|&(pick, _)| pick).chain([self.picks[last].0 + 1]).collect())
    }
}

#[derive(Clone, Debug, Hash)]
pub struct Line {
    pub text: String,
    /// If the text shows a value that drifts: the line with a hole in its place.
    pub template: Option<String>,
    pub at: Site,
}

impl Line {
    pub fn edited(&self, edit: impl Fn(&str) -> String) -> Line {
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
    /// The test that fails, if it is one. Tests that fail at one place are a finding each.
    pub subject: Option<String>,
    pub message: String,
    pub is_proven: bool,
}

impl Finding {
    /// Whether both are one fault, whatever values their messages show.
    pub fn is_same(&self, other: &Finding) -> bool {
        (self.kind, self.at, &self.subject) == (other.kind, other.at, &other.subject)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FindingKind {
    MicrotaskStarvation,
    BlockingLoop,
    Assertion,
    UncaughtError,
    UnhandledRejection,
    ExitStatus,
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
pub enum Assumption {
    /// A reading of the clock steers.
    Clock,
    /// The clock has been read, whether or not that steers.
    Stamps,
    BusyWait,
    /// A call blocked its loop.
    Pause,
    Random,
    /// A reading or a draw has steered here, and only some of its values were tried.
    Sampled(Site),
    /// It may be that no numbers make this turn.
    Loose,
    /// It went on as it did only because little time had passed.
    FairTime,
    /// The program has looked at the text of a date.
    SpeltDate,
    /// Its work has taken time.
    LongTurn,
    DefaultResponse,
    /// A connection was refused at a port on which the program does not listen.
    NobodyListens,
    /// Node 26 finished an `import()` within the drain.
    ImportRounds,
    /// An `import()` here has raced other jobs, and how many it takes is not known.
    UnknownRounds(Site),
    /// A timer ran in a hidden page, where it may be much later than the model lets it be.
    HiddenTimer,
    /// An element that is observed from here has moved more often than the search follows.
    Restless(Site),
    /// So many of Node's timers raced that the turn was given up.
    TooManyTimers,
    /// The `@user` action of this index had to wait for its element.
    UserWaits(usize),
    /// Its element was in the page.
    UserFinds(usize),
    /// A short interval queued a microtask, after which the text would let it forget its nesting level.
    IntervalLevel,
    IdleDeadline,
    /// The grant of a lock has made a tab see the writes of others.
    LockHandsOver,
    /// Several loops ran, and each kept its own time.
    SeparateClocks,
    /// An engine would have departed from the text here.
    Quirk(Quirk),
}

impl Assumption {
    /// Whether a search that has met it lacks some real runs, however far it gets.
    pub fn leaves_runs_out(self) -> bool {
        matches!(
            self,
            Assumption::Sampled(_) | Assumption::UnknownRounds(_) | Assumption::HiddenTimer | Assumption::Restless(_)
        )
    }
}
