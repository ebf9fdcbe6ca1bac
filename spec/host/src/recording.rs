//! The account of one turn that a [recorder](crate::record) leaves: its acts, the states between them, and what it was given.

use loopcheck_event_loop::manual::Entry;
use loopcheck_script::{Author, Named, Site, Waiting};

use crate::Cause;

#[derive(Clone, Debug, Default)]
pub struct Recording {
    /// The state in which the turn began, unless no act was wanted.
    pub first_view: Option<View>,
    pub acts: Vec<Act>,
    /// How many acts came after those, and were only counted.
    pub omitted: usize,
    /// The state in which the turn ended or was stopped, unless the last act shows it.
    pub last_view: Option<View>,
    pub given: Given,
}

/// A step of the machine, a rule of the host, or a printed line.
#[derive(Clone, Debug)]
pub struct Act {
    /// The variant of [`Rule`](loopcheck_event_loop::Rule), if it is a step of the machine.
    pub step: Option<&'static str>,
    pub rules: Vec<&'static Entry>,
    pub what: String,
    pub at: Option<Site>,
    pub printed: Option<String>,
    /// The program's listener that is called straight after it.
    pub listener: Option<Named>,
    /// It tells a reader nothing that its neighbours do not.
    pub is_routine: bool,
    /// The state after it. A note has none, since it changes nothing.
    pub view: Option<View>,
    /// A script asked for it, and goes on.
    pub is_asked_for: bool,
    /// Whose code asked for it, or is the microtask that it queues or runs.
    pub author: Option<Author>,
}

pub(crate) fn act(what: impl Into<String>, at: Option<Site>) -> Act {
    Act {
        step: None,
        rules: Vec::new(),
        what: what.into(),
        at,
        printed: None,
        listener: None,
        is_routine: false,
        view: None,
        is_asked_for: false,
        author: None,
    }
}

pub(crate) fn routine(what: &str) -> Act {
    Act { is_routine: true, ..act(what, None) }
}

/// The start of a list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shown<T> {
    pub items: Vec<T>,
    /// How many follow.
    pub more: usize,
}

#[derive(Clone, Debug)]
pub struct View {
    /// Outermost first: the task, the microtask if one is running, and JavaScript's frames.
    pub stack: Shown<Cause>,
    pub suspended: Shown<Waiting>,
    pub microtasks: Shown<Cause>,
    /// The task queues that are not empty, by name.
    pub queues: Vec<(&'static str, Shown<Cause>)>,
    pub timers: Shown<Cause>,
    pub requests: Shown<Cause>,
    pub frame_callbacks: Shown<Cause>,
}

#[derive(Clone, Debug, Default)]
pub struct Given {
    /// In order, each with how many times in a row it was given.
    pub values: Vec<(Topic, f64, usize)>,
    /// How many of the turn's picks these account for.
    pub picks: usize,
    /// In a search: which way each fork went, in words.
    pub forks: Vec<String>,
    /// What each of the picks that a schedule names means, such as "status 500".
    pub labels: Vec<String>,
    /// The first thing in the turn that a repro cannot bring about.
    pub unforced: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    /// Milliseconds since the time origin.
    Clock,
    Date,
    TimeOrigin,
    /// 1 if very many readings of the clock take no time.
    ClockIsQuick,
    FrameTime,
    Random,
    /// Which of a path's `@respond` lines applies.
    Answer,
    /// 1 if a body from the network is read in a task, and 0 if in microtasks.
    BodyTakesTask,
    /// 1 if an abort came too late for a body.
    BodyOutrunsAbort,
    /// 1 if an aborted request never reaches the server.
    RequestIsLost,
    /// 1 if the server learns of an abort only later.
    AbortIsLate,
    /// What `timeRemaining()` gives.
    IdleTime,
    /// What the user does with `confirm` or `prompt`.
    Dialog,
    /// How many elements the page had where a piece ended.
    ElementsAtCut,
    /// 1 if loading goes on in a later task.
    Spins,
    /// An `unhandledrejection` event is fired.
    Rejection,
    /// 1 if the connection is lost after a response's headers.
    BodyFails,
    /// How many bytes a chunk of a body has.
    ChunkLength,
    /// 1 if a script or a module fails to load.
    LoadFails,
    /// 1 if something fails to arrive since the user is offline.
    CutOff,
    /// The user's element is out of reach: 1 as the action starts, and 2 at a later stroke.
    OutOfReach,
}

impl Topic {
    /// What it means that a choice has come out so.
    pub(crate) fn words(self, value: f64) -> Option<String> {
        let texts: &[&str] = match self {
            Topic::BodyTakesTask => &["a body is read without a task", "reading a body takes a task"],
            Topic::BodyOutrunsAbort => &["an abort stops a body", "an abort is too late for a body"],
            Topic::RequestIsLost => &["an aborted request reaches the server", "an aborted request is lost"],
            Topic::AbortIsLate => &["the server knows of an abort", "the server learns of an abort only later"],
            Topic::Dialog => &["the user accepts a dialog", "the user cancels a dialog", "the user types an answer"],
            Topic::ClockIsQuick => &["reading the clock takes time", "very many readings of the clock take no time"],
            Topic::Spins => &["loading goes on at once", "loading goes on in a later task"],
            Topic::BodyFails => &["a body arrives whole", "the connection is lost after the headers"],
            Topic::CutOff => {
                &["a transfer gets through though the user is offline", "being offline cuts off a transfer"]
            }
            Topic::LoadFails => &["a script loads", "a script fails to load"],
            Topic::ElementsAtCut => return Some(format!("the parser pauses when the page has {value} elements")),
            Topic::ChunkLength => return Some(format!("a chunk has {value} bytes")),
            Topic::IdleTime => return Some(format!("the idle period has {value} ms left")),
            Topic::Random => return Some(format!("a draw is {value}")),
            _ => &[],
        };
        texts.get(value as usize).map(|&text| text.into())
    }
}
