//! What a reading tells of the loop's time. One that steers becomes a stamp on the loop's timeline.

use loopcheck_event_loop::{Bound, MILLISECOND, Stamp};
use loopcheck_script::{Form, Quantity};

use super::{FIRST_DATE, READS_PER_MILLISECOND, STARTUP};
use crate::Host;
use crate::clock_state::Made;
use crate::readings::{Dial, Note};
use crate::variables::moments::{EPOCH, Kind, ORIGIN, START, YEAR, span};

/// A loop may read the clock a million times. After so many readings, the clock stands still until the turn's work or its
/// waiting moves it.
const STAMPS_FOR_READINGS: usize = 32;
const STAMPS_FOR_A_TURN: usize = 64;
/// ASSUMPTION: a frame is stamped at most so many milliseconds before its callbacks run.
const FRAME_LEAD: i64 = 20;
/// In milliseconds.
const NANOSECOND: f64 = 1e-6;

pub(super) fn time_origin() -> Form {
    span(ORIGIN, EPOCH).shifted(FIRST_DATE)
}

fn form_of(dial: Dial, stamp: Stamp) -> Form {
    if dial == Dial::Date { span(stamp, EPOCH).shifted(FIRST_DATE) } else { span(stamp, ORIGIN) }
}

impl Host {
    /// Milliseconds since the start. It has to move, or a wait whose place is not yet known to steer would not end.
    fn rough_time(&self) -> f64 {
        (self.turn.dials.calls / READS_PER_MILLISECOND).into()
    }

    /// A reading that does not steer.
    pub(super) fn read_in_passing(&mut self, dial: Dial) -> Quantity {
        let index = self.turn.dials.readings;
        if let Some(moment) = self.turn.dials.start.filter(|_| dial != Dial::Event)
            && !std::mem::replace(&mut self.turn.dials.symbolic.is_noted, true)
        {
            self.note(|| Note::Reading { index, dial, moment });
        }
        Quantity::Hidden(self.rough_time() + if dial == Dial::Date { FIRST_DATE } else { STARTUP })
    }

    pub(super) fn read_symbolically(&mut self, dial: Dial) -> Form {
        let (dials, waited) = (&self.turn.dials, self.waited());
        let (made, calls, lingerings) = (&dials.symbolic.made, dials.calls, dials.linger.times);
        let is_spent = |last: &&Made| {
            made.len() >= STAMPS_FOR_READINGS && (last.lingerings == lingerings || made.len() >= STAMPS_FOR_A_TURN)
        };
        if let Some(&last) = made.iter().rfind(|it| it.dial == dial).filter(is_spent) {
            let increases = dial == Dial::Fine && self.has_node_loop();
            // It starts afresh with each millisecond of waiting, or it would add up to a part of the wait.
            let since = if waited > last.waited { calls % READS_PER_MILLISECOND } else { calls - last.calls };
            let creep = if increases { f64::from(since) * NANOSECOND } else { 0.0 };
            let shift = f64::from(waited - last.waited) + creep;
            let microseconds = (shift * 1e3).round() as i64;
            if microseconds > 0 && self.has_node_loop() && dial != Dial::Event {
                let end = Some((last.stamp, microseconds));
                self.turn.dials.symbolic.ends_of_waits[usize::from(dial == Dial::Fine)] = end;
            }
            return form_of(dial, last.stamp).shifted(shift);
        }

        let (index, stamp) = (dials.readings, self.stamp_reading(dial, (waited, lingerings)));
        self.turn.dials.symbolic.made.push(Made { stamp, dial, calls, waited, lingerings });
        self.turn.dials.symbolic.is_noted = true;
        self.note(|| Note::Reading { index, dial, moment: stamp });
        form_of(dial, stamp)
    }

    /// Node's readings may be ahead of its loop's clock, so only a stamp keeps later ones from going back behind a wait.
    pub fn stamp_ends_of_waits(&mut self) {
        let ends = std::mem::take(&mut self.turn.dials.symbolic.ends_of_waits);
        for (dial, end) in [Dial::Date, Dial::Fine].into_iter().zip(ends) {
            let Some((since, waited)) = end else { continue };
            let stamp = self.add_moment(Kind::Read(dial), self.rough_time());
            self.timeline().assume(Some(stamp), Some(since), Bound::at_most(waited));
            self.timeline().assume(Some(since), Some(stamp), Bound::at_most(-waited));
            if dial == Dial::Fine && self.options.model.jitter.is_none() {
                self.timeline().tick();
                self.timeline().assume(Some(stamp), None, Bound::below(MILLISECOND));
            }
            self.commons.unknowns.mark_last_as_end_of_wait();
        }
    }

    /// `pauses` counts the times that time has passed in this turn.
    fn stamp_reading(&mut self, dial: Dial, pauses: (u32, u32)) -> Stamp {
        self.stamp_ends_of_waits();
        let (jitter, is_node) = (self.options.model.jitter, self.has_node_loop());
        let first = self.turn.dials.symbolic.since_pause.filter(|&(_, then)| then == pauses).map(|(stamp, _)| stamp);
        // `time-reading`: a millisecond may end between two readings.
        if !self.turn.dials.symbolic.made.is_empty() {
            let anchor = first.unwrap_or_else(|| self.stamp_present(Kind::Mark));
            self.timeline().tick();
            if jitter.is_some() {
                self.timeline().assume(None, Some(anchor), Bound::milliseconds(1));
            }
        } else if is_node {
            self.timeline().tick();
        }

        let earlier: Vec<_> = self.commons.unknowns.read_from(dial).collect();
        let stamp = self.add_moment(Kind::Read(dial), self.rough_time());
        // `node-date`: libuv's clock counts whole milliseconds, and `Date` ticks at other moments than it does.
        let (before, after) = match dial {
            Dial::Frame => (Bound::milliseconds(FRAME_LEAD), Bound::ZERO),
            Dial::Date if is_node && jitter != Some(0) => (Bound::ZERO, Bound::milliseconds(1)),
            Dial::Fine | Dial::Event if is_node => (Bound::ZERO, Bound::below(MILLISECOND)),
            _ => (Bound::ZERO, Bound::ZERO),
        };
        let order = if dial == Dial::Frame || dial == Dial::Fine && is_node { Bound::below(0) } else { Bound::ZERO };
        let timeline = self.timeline();
        timeline.assume(None, Some(stamp), before);
        timeline.assume(Some(stamp), None, after);
        for earlier in earlier.into_iter().filter(|_| (before, after) != (Bound::ZERO, Bound::ZERO)) {
            _ = timeline.has_stamp(earlier) && timeline.assume(Some(earlier), Some(stamp), order);
        }
        if timeline.has_stamp(ORIGIN) {
            timeline.assume(Some(ORIGIN), Some(stamp), Bound::milliseconds(-1));
        }
        self.turn.dials.symbolic.since_pause = Some((first.unwrap_or(stamp), pauses));
        stamp
    }

    pub(super) fn mark_start_of_turn(&mut self) {
        let has_stamps = self.options.has_stamps();
        // With no bound on lateness, a browser's loop keeps no time unless the program needs it.
        let has_timeline = has_stamps || self.options.model.jitter.is_some() || self.has_node_loop();
        if self.turn.is_first && has_timeline && (self.keeps_moments || !self.options.speculations.clock_is_unread) {
            self.add_origins();
        }
        self.let_awaited_time_pass();
        if self.keeps_moments && has_stamps {
            self.turn.dials.start = Some(self.stamp_present(Kind::Turn));
        }
    }

    /// ASSUMPTION: no engine reads 0 in a script, and programs take 0 for "not yet".
    fn add_origins(&mut self) {
        let starts = [(EPOCH, 0, 0.0), (ORIGIN, 1, -STARTUP), (START, 0, 0.0)];
        for (stamp, least_age, estimate) in starts.into_iter().take(2 + usize::from(self.keeps_moments)) {
            self.add_named_moment(stamp, Kind::Origin, estimate);
            self.timeline().assume(Some(stamp), None, Bound::milliseconds(-least_age));
            self.timeline().assume(None, Some(stamp), if stamp == START { Bound::ZERO } else { YEAR });
        }
        for (index, (stamp, usual_age)) in [(EPOCH, 0), (ORIGIN, STARTUP as i64)].into_iter().enumerate() {
            let (later, is_set) = (self.commons.later_start[index] / 1000, self.world.clock.is_set[index]);
            if is_set || later > 0 {
                self.timeline().assume(Some(stamp), None, Bound::milliseconds(-usual_age - later));
            }
            if is_set {
                self.timeline().assume(None, Some(stamp), Bound::milliseconds(usual_age + later));
            }
        }
    }
}
