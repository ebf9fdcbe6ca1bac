//! The search of a file as a whole. Each test is searched with the numbers that the ordinary run has drawn or read before it.
//! This tries the others.

use std::time::Duration;

use super::file::{FileRun, OUTSIDE, guarded, search_from};
use super::ordinary::{Ordinary, Segment};
use super::schedule::Start;
use super::schema::{Test, Verdict};
use crate::explore::Settings;
use crate::load::Program;

const SHARED_DRAWS: &str = "It passes with the random numbers and times that were taken before it, as the file loaded or in \
    a hook, and not all others could be tried. Take them inside the tests.";
const SHARED_IDS: &str = "An id or a time that was taken as a file loaded, or in a hook before a block, was tried with only some of its values.";
/// For a file that has taken only ids and times. Tests rarely depend on those.
const TIME_FOR_IDS: Duration = Duration::from_millis(1500);

/// The file from the first draw or reading on that may matter to later tests.
#[derive(Default)]
pub(super) struct Whole {
    segment: Option<Segment>,
    has_ended: bool,
    /// More than ids and times are at stake, so no test passes unless the search ends.
    pub has_chance: bool,
}

impl Whole {
    /// Takes the next segment, which `leaves_chance` if more is left of its draws than ids.
    pub fn extend(&mut self, next: &Segment, leaves_chance: bool) {
        self.has_chance |= leaves_chance;
        match &mut self.segment {
            Some(segment) => self.has_ended = self.has_ended || !segment.join(next),
            None => self.segment = (leaves_chance || next.asks_for_others).then(|| next.clone()),
        }
    }

    /// Corrects the verdicts of the tests in it.
    pub fn judge(&self, file: &mut FileRun, program: &mut Program, run: &Ordinary) {
        let Some(whole) = &self.segment else { return };
        let at = (run, whole, Start { segment: whole.number, is_whole: true, ..Start::default() });
        let max_time = if self.has_chance { file.settings.max_time } else { file.settings.max_time.min(TIME_FOR_IDS) };
        let settings = &Settings { max_time, ..file.settings.clone() };
        let is_faithful = whole.mishap.is_none() && !file.has_skipped;
        let found = is_faithful.then(|| guarded(|| search_from(program, at, usize::MAX, settings)).ok()).flatten();
        let is_complete = found.as_ref().is_some_and(|found| found.gaps.is_empty());
        // A gap that is no limit, and that no single test had, says that the values do matter.
        let do_values_matter = found.as_ref().is_some_and(|found| found.has_ended)
            && whole.started().all(|id| file.tests[id].verdict != Verdict::Unknown);
        file.assumptions.extend(found.iter().flat_map(|found| found.assumptions.clone()));
        for (subject, test) in found.into_iter().flat_map(|found| found.faults) {
            let id = subject.as_deref().unwrap_or(OUTSIDE);
            if test.verdict == Verdict::Flaky {
                // It passes with other numbers.
                if let Some(known) = file.tests.get_mut(id).filter(|it| it.verdict == Verdict::Fails) {
                    known.verdict = Verdict::Passes;
                }
                file.give(id, test);
            }
        }
        if !(is_complete || self.has_chance || do_values_matter) {
            file.assumptions.insert(SHARED_IDS.into());
            return;
        }
        for id in whole.started().filter(|_| !is_complete) {
            if file.tests[id].verdict == Verdict::Passes {
                file.give(id, Test::because(Verdict::Unknown, SHARED_DRAWS));
            }
        }
    }
}
