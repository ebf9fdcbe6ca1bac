//! What the world gave a recorded turn, so that a real engine can be given the same.

use crate::Host;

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
    fn words(self, value: f64) -> Option<String> {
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

impl Host {
    /// Whether anybody takes note of what is given.
    pub fn is_recording(&self) -> bool {
        self.recorder.is_some()
    }

    pub fn give(&mut self, topic: Topic, value: f64) -> f64 {
        if let Some(recorder) = &mut self.recorder {
            let values = &mut recorder.given().values;
            match values.last_mut() {
                Some((last, same, count)) if (*last, *same) == (topic, value) => *count += 1,
                _ => values.push((topic, value, 1)),
            }
        }
        self.label(|| topic.words(value).unwrap_or_default());
        value
    }

    /// Says what the latest choices mean, if that has not been said.
    pub fn label(&mut self, words: impl FnOnce() -> String) {
        let Some(labels) = self.recorder.as_mut().map(|recorder| &mut recorder.given().labels) else { return };
        let unsaid = labels.iter().rposition(|label| !label.is_empty()).map_or(0, |last| last + 1);
        if unsaid < labels.len() {
            labels[unsaid..].fill(words());
        }
    }

    /// One of these ways, each in words. The first is the most ordinary.
    pub fn choose_among(&mut self, ways: &[&str]) -> usize {
        let pick = self.choose(ways.len() as u8);
        self.label(|| ways[pick].into());
        pick
    }

    /// Says which way a fork has gone.
    pub fn tell(&mut self, words: impl FnOnce() -> String) {
        if let Some(recorder) = &mut self.recorder {
            let words = words();
            recorder.given().forks.push(words.clone());
            self.label(|| words);
        }
    }

    /// Has a repro refuse this turn, and name `what` as the reason.
    pub fn cannot_be_forced(&mut self, what: &'static str) {
        if let Some(recorder) = &mut self.recorder {
            recorder.given().unforced.get_or_insert(what);
        }
    }

    /// A choice whose effect the caller gives.
    pub fn choose_openly(&mut self, count: u8) -> usize {
        if let Some(recorder) = &mut self.recorder {
            recorder.given().picks += usize::from(count > 1);
        }
        self.choose(count)
    }

    pub fn choose_on(&mut self, topic: Topic, count: u8) -> usize {
        let pick = self.choose_openly(count);
        self.give(topic, pick as f64);
        pick
    }
}
