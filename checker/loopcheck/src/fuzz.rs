//! What `checker/fuzz` calls. Each takes any text, and panics only for a fault in loopcheck.

use crate::load::{Claim, Directives};
use crate::replay::Schedule;
use crate::source::Source;
use crate::suite::TestSchedule;

pub fn claim(text: &str) {
    match Claim::parse(text, false) {
        Ok(claim) => assert!(Claim::parse(&claim.text, false).is_ok()),
        Err((_, offset)) => assert!(text.is_char_boundary(offset)),
    }
}

pub fn directives(text: &str) {
    for name in ["a.js", "a.ts", "a.html"] {
        if let Err(problem) = Directives::of(&Source::new(name, name, text)) {
            problem.render();
        }
    }
}

pub fn schedule(text: &str) {
    _ = text.parse::<TestSchedule>();
    let Ok(spelt) = text.parse::<Schedule>().map(|schedule| schedule.to_string()) else { return };
    assert_eq!(spelt.parse::<Schedule>().map(|schedule| schedule.to_string()), Ok(spelt));
}
