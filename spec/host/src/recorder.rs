//! What is kept while a turn is [recorded](crate::record), and how many acts there is room for.

use std::collections::BTreeSet;

use loopcheck_event_loop::manual::Entry;
use loopcheck_script::Author;

use crate::Cause;
use crate::event_loop::Loop;
use crate::recording::{Act, Given, Recording, act};
use crate::work::Microtask;

/// The microtasks of packages and of the test runner count for less against the limit, so that the user's are reached.
const FOREIGN_ACTS_FOR_ONE: usize = 10;

#[derive(Default)]
pub(crate) struct Recorder {
    pub recording: Recording,
    pub most_acts: usize,
    pub task: Option<Cause>,
    pub microtask: Option<Cause>,
    pub is_in_task: bool,
    pub checkpoint_ran_any: bool,
    /// Acts whose state has yet to be put into words, each with the loop as it left it, if that has changed since.
    pub unseen: Vec<(usize, Option<Loop>)>,
    /// Whether the latest microtask with an author is not the user's, and how many acts such ones have had.
    is_foreign: bool,
    foreign_acts: usize,
    /// Acts that queued a microtask, which is still in the queue and has yet to be named.
    pub unnamed: Vec<(usize, Microtask)>,
    cited: BTreeSet<&'static str>,
}

impl Recorder {
    pub fn new(most_acts: usize, task: Option<Cause>) -> Self {
        Recorder { most_acts, task, ..Recorder::default() }
    }

    pub fn given(&mut self) -> &mut Given {
        &mut self.recording.given
    }

    /// Whether there is room for one more act. If not, it is counted.
    pub fn admit(&mut self) -> bool {
        let count = self.recording.acts.len() - self.foreign_acts + self.foreign_acts / FOREIGN_ACTS_FOR_ONE;
        let has_room = count < self.most_acts;
        self.recording.omitted += usize::from(!has_room);
        self.foreign_acts += usize::from(has_room && self.is_foreign);
        has_room
    }

    /// Adds an act that has been admitted.
    pub fn push(&mut self, act: Act) {
        self.recording.acts.push(act);
    }

    /// Call it just before a rule that a script has asked for is applied. `note` adds its act, if there is room.
    #[cold]
    pub fn asked_for(&mut self, event_loop: &Loop, note: impl FnOnce(&mut Self)) {
        if let Some((_, kept @ None)) = self.unseen.last_mut() {
            *kept = Some(event_loop.clone());
        }
        let index = self.recording.acts.len();
        note(self);
        self.unseen.extend((self.recording.acts.len() > index).then_some((index, None)));
    }

    /// The latest act runs a microtask or a tick.
    pub fn attribute(&mut self, author: Option<Author>) {
        self.is_foreign = author.map_or(self.is_foreign, |author| author != Author::User);
        let latest = self.recording.acts.last_mut().filter(|_| self.recording.omitted == 0);
        latest.into_iter().for_each(|act| act.author = author);
    }

    /// The next act queues this microtask.
    pub fn name_later(&mut self, microtask: &Microtask) {
        self.unnamed.push((self.recording.acts.len(), microtask.clone()));
    }

    /// Once in a turn is enough to say that a rule applies.
    #[cold]
    pub fn cite(&mut self, entry: &'static Entry) {
        if self.cited.insert(entry.id) && self.admit() {
            self.recording.acts.push(Act { rules: vec![entry], ..act(format!("note: {}", entry.title), None) });
        }
    }
}
