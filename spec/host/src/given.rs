//! What the world gave a recorded turn, so that a real engine can be given the same.

use crate::{Host, Topic};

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
