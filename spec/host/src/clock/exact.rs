//! The readings and draws of a single run. Where its schedule supplies none, the clock reads the earliest time that fits.

use loopcheck_script::Value;

use super::{FIRST_DATE, STARTUP};
use crate::clock_state::Dials;
use crate::engines::ENGINES;
use crate::readings::{DRAW_UNITS, Dial, SuppliedKind};
use crate::variables::draws;
use crate::world::Counter;
use crate::{Engines, Host, Topic};

/// In nanoseconds, as all else here.
const MILLISECOND: i64 = 1_000_000;
const MICROSECOND: i64 = 1000;
const FRAME: i64 = 16 * MILLISECOND;
/// `fair-time`: the clock cannot read the same in more turns than these.
const TURNS_AT_ONE_READING: u32 = 50;

impl Host {
    pub(super) fn supplied(&self, kind: SuppliedKind, index: u32) -> Option<i64> {
        self.turn.dials.supplied.iter().find(|it| (it.kind, it.index) == (kind, index)).map(|it| it.value)
    }

    pub(super) fn take_supplied_start(&mut self) {
        for (place, kind) in [SuppliedKind::LaterDate, SuppliedKind::LaterStartup].into_iter().enumerate() {
            self.commons.later_start[place] = self.supplied(kind, 0).unwrap_or(self.commons.later_start[place]);
        }
        if let Some(&engine) = self.supplied(SuppliedKind::Engine, 0).and_then(|place| ENGINES.get(place as usize)) {
            self.commons.engines = Engines::only(engine);
            self.follow_engine();
        }
    }

    /// Counts the time so far as if the run had started that much later.
    pub(crate) fn start_clocks_again(&mut self) {
        let (elapsed, hands) = (self.node_loop().fix_time() as i64, std::mem::take(&mut self.world.clock.exact));
        let passed = (elapsed * MILLISECOND + hands.shift).max(hands.last);
        let microseconds = (passed + MILLISECOND - 1) / MILLISECOND * 1000;
        self.commons.later_start = self.commons.later_start.map(|later| later + microseconds);
        self.world.clock.is_set = self.world.clock.is_set.map(|is_set| is_set || hands.has_read);
    }

    /// Lets a search from a checkpoint start on any later day, whatever the run has read before.
    pub fn free_date(&mut self) {
        self.world.clock.is_set[0] = false;
    }

    /// Has the run start so many milliseconds later than usual.
    pub fn set_later_date(&mut self, milliseconds: i64) {
        self.commons.later_start[0] = milliseconds * 1000;
    }

    fn startup(&self) -> f64 {
        STARTUP + self.commons.later_start[1] as f64 / 1e3
    }

    pub(super) fn exact_time_origin(&mut self) -> f64 {
        let date = FIRST_DATE + self.commons.later_start[0] as f64 / 1e3;
        self.give(Topic::TimeOrigin, date - self.startup())
    }

    /// Since the start, if the time is being kept. No two runs have met before the first turn ends, so its readings need
    /// no record of it.
    fn exact_time(&self) -> Option<i64> {
        let waited = if self.options.model.is_version_1 { self.waited_in_version_1() } else { self.waited() };
        let elapsed = self.world.event_loop.elapsed().or(self.turn.is_first.then_some(waited.into()))?;
        Some((elapsed as i64).saturating_mul(MILLISECOND).saturating_add(self.world.clock.exact.shift))
    }

    pub(super) fn kept_time(&mut self) -> i64 {
        self.turn.has_read_run_length |= self.exact_time().is_none();
        self.exact_time().unwrap_or_else(|| i64::from(self.turn.dials.calls) * MICROSECOND)
    }

    /// What a dial shows at this time.
    pub(super) fn show(&mut self, dial: Dial, time: i64) -> f64 {
        let since_origin = self.startup() + time as f64 / 1e6;
        self.turn.transcript.time.get_or_insert(time as f64 / 1e6);
        match dial {
            Dial::Date => {
                let later = self.commons.later_start[0].saturating_mul(MICROSECOND).saturating_add(time);
                self.give(Topic::Date, FIRST_DATE + later.div_euclid(MILLISECOND) as f64)
            }
            Dial::Fine => self.give(Topic::Clock, since_origin),
            Dial::Frame => self.give(Topic::FrameTime, since_origin),
            Dial::Event | Dial::Past => since_origin,
        }
    }

    pub(super) fn read_exactly(&mut self, dial: Dial) -> f64 {
        // A search lets time pass between two readings that steer, and its schedule must fit here too.
        if (self.turn.dials.readings > 0 || self.has_node_loop()) && self.turn.dials.readings < 64 {
            self.timeline().tick();
        }
        let (usual, supplied) = (self.kept_time(), self.supplied(SuppliedKind::Reading, self.turn.dials.readings));
        let (is_first_call, is_node) = (self.turn.dials.calls == 1, self.has_node_loop());
        let Dials { supplied: all, readings, .. } = &self.turn.dials;
        let fineness = all.iter().rfind(|it| it.kind == SuppliedKind::Fineness && it.index <= *readings);
        let always_moves = is_node || fineness.is_some_and(|it| it.value == 1);
        let hands = &mut self.world.clock.exact;
        if is_first_call && dial != Dial::Frame {
            let has_stalled = usual / MILLISECOND <= hands.last / MILLISECOND;
            hands.stalled_turns = if has_stalled { TURNS_AT_ONE_READING.min(hands.stalled_turns + 1) } else { 0 };
        }
        let time = match (supplied.map(|time| time.saturating_mul(MICROSECOND)), dial) {
            (Some(time), Dial::Frame) => time,
            // Under Node, `Date` may lead the other dials by a millisecond.
            (Some(time), _) => time.max(hands.last - MILLISECOND),
            (None, Dial::Frame) => usual + FRAME,
            (None, _) if is_first_call && hands.stalled_turns == TURNS_AT_ONE_READING => usual + MILLISECOND,
            (None, Dial::Fine) if always_moves && hands.has_read && usual <= hands.last => usual + 1,
            (None, _) => usual,
        };
        hands.shift = hands.shift.saturating_add(time - usual);
        (hands.last, hands.has_read) = (hands.last.max(time), true);
        hands.last_date = hands.last_date.max(if dial == Dial::Date { time } else { 0 });
        let time = if dial == Dial::Date { hands.last_date } else { time };
        self.show(dial, time)
    }

    /// Most callbacks never look at their timestamp, so until one does it is an opaque id, and an endless animation comes
    /// back to the same state.
    pub(super) fn opaque_frame_time(&mut self) -> Option<Value> {
        let speculations = self.options.speculations;
        (!self.is_symbolic() && speculations.clock_is_unread && speculations.ids_are_opaque).then(|| {
            self.turn.dials.readings += 1;
            self.next_handle(Counter::Frame).into()
        })
    }

    /// Most events' timestamps are never read either, so this is no reading.
    pub(super) fn exact_event_time(&mut self) -> Value {
        let supplied = self.supplied(SuppliedKind::Reading, self.turn.dials.readings);
        self.turn.dials.readings += 1;
        if let Some(time) = supplied {
            self.world.clock.exact.shift += time.saturating_mul(MICROSECOND) - self.kept_time();
        }
        self.exact_time().map_or(Value::Undefined, |time| (self.startup() + time as f64 / 1e6).into())
    }

    pub(super) fn draw_exactly(&mut self, variable: u64, index: u32) -> f64 {
        self.world.clock.looks += 1;
        self.turn.exact_readings += 1;
        let supplied = self.supplied(SuppliedKind::Draw, index);
        let draw = supplied
            .map_or_else(|| draws::salted(variable, self.options.salt), |units| units as f64 / DRAW_UNITS as f64);
        self.turn.transcript.draws.extend(supplied.map(|_| draw).filter(|_| !draws::is_of_idle(variable)));
        if draws::is_of_idle(variable) { draw } else { self.give(Topic::Random, draw) }
    }

    /// What the clock would read, if the program is known to read it.
    pub(crate) fn reading_if_kept(&self) -> Option<i64> {
        self.world.event_loop.elapsed().and(self.exact_time())
    }

    /// No message arrives before it was sent, whatever frames and busy turns have added to the sender's readings.
    pub(crate) fn catch_up_with(&mut self, sent_at: Option<i64>) {
        if let Some((sent_at, now)) = sent_at.zip(self.reading_if_kept()) {
            let hands = &mut self.world.clock.exact;
            (hands.shift, hands.last) = (hands.shift + (sent_at - now).max(0), hands.last.max(sent_at));
        }
    }

    pub(super) fn add_milliseconds(&mut self, milliseconds: i64) {
        self.world.clock.exact.shift += milliseconds * MILLISECOND;
    }
}
