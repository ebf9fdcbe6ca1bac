//! The two things that a program can read and no standard fixes: the time, and random numbers.

use std::mem;

use loopcheck_event_loop::Rule;
use loopcheck_event_loop::node::manual::NODE_DATE;
use loopcheck_script::{Site, Value, Vm};

use crate::api::browser;
use crate::browser::{Browser, Counter};
use crate::{Leaning, Scope, Topic};

/// ASSUMPTION: starting takes this long. No engine reads 0 in a script, and programs take 0 for "not yet".
const STARTUP: u64 = 30;
/// ASSUMPTION: the program starts at 2026-01-01 12:00 UTC.
pub(crate) const TIME_ORIGIN: f64 = 1_767_268_800_000.0 - STARTUP as f64;
/// ASSUMPTION: reading the clock takes time, or else a busy-wait would never end.
const READS_PER_MILLISECOND: u32 = 100;
/// ASSUMPTION (`fair-time`): nor can it read the same in turn after turn, or else a loop that yields while it waits for
/// a deadline would come back to the same state, and count as endless.
const TURNS_AT_ONE_READING: u32 = 50;
/// Stands for the place that makes the timestamps of frames.
pub const FRAME_TIMES: Site = Site { source: 0, offset: u32::MAX };
const FRAME_MILLISECONDS: u64 = 16;
/// Each sampled draw doubles the runs.
const SAMPLED_DRAWS: u32 = 10;

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Clock {
    pub reads_in_turn: u32,
    /// What frames, other loops and `node-date` have added to the readings. It removes no schedule, so the loop's own time leaves it out.
    frame_milliseconds: u64,
    last_reading: u64,
    /// How many turns in a row have read the clock without its moving by itself.
    stalled_turns: u32,
    /// `Date` has gained its millisecond on every timer that has started.
    date_leads: bool,
}

/// `performance.now()`.
pub(crate) fn now(vm: &mut Vm) -> Value {
    let rough = browser(vm).rough_reading();
    vm.reading(rough, |vm| browser(vm).read_clock())
}

/// The timestamp that this frame's callbacks share.
pub(crate) fn frame_time(vm: &mut Vm) -> Value {
    let rough = browser(vm).rough_reading();
    vm.vague_reading(FRAME_TIMES, rough).unwrap_or_else(|| browser(vm).exact_frame_time())
}

impl Browser {
    /// Milliseconds since the time origin.
    pub fn read_clock(&mut self) -> f64 {
        self.read_with(|this| this.apply(Rule::Busy(1)))
    }

    /// `Date.now()`.
    pub fn read_date(&mut self) -> f64 {
        TIME_ORIGIN + self.read_with(Self::tick_date)
    }

    /// `node-date`: between a timer's start and any later moment, `Date` may tick once more than the timers' clock.
    fn tick_date(&mut self) {
        let may_lead =
            self.scope == Scope::Node && self.options.model.jitter != Some(0) && !self.world.clock.date_leads;
        if may_lead && !mem::replace(&mut self.turn.has_chosen_date, true) {
            self.cite(&NODE_DATE);
            if self.choose_on(Topic::DateLeads, 2) == 1 {
                self.world.clock.date_leads = true;
                // While the time is not kept, the count of readings moves it.
                self.world.clock.frame_milliseconds += u64::from(self.world.elapsed().is_some());
                return;
            }
        }
        self.apply(Rule::Busy(1));
    }

    /// A timer of Node's has read its start, so `Date` may gain on that one too.
    pub fn let_date_lead_again(&mut self) {
        (self.world.clock.date_leads, self.turn.has_chosen_date) = (false, false);
    }

    /// `tick` makes a millisecond pass.
    fn read_with(&mut self, tick: fn(&mut Self)) -> f64 {
        self.turn.exact_readings += 1;
        self.world.clock.reads_in_turn += 1;
        let reads = self.world.clock.reads_in_turn;
        if reads == 1 && !self.turn.is_first {
            let (now, clock) = (self.reading() as u64, &mut self.world.clock);
            clock.stalled_turns =
                if now == clock.last_reading { TURNS_AT_ONE_READING.min(clock.stalled_turns + 1) } else { 0 };
        }
        if reads.is_multiple_of(READS_PER_MILLISECOND)
            || (reads == 1 && self.world.clock.stalled_turns == TURNS_AT_ONE_READING)
        {
            self.turn.transcript.leanings.insert(Leaning::BusyWait);
            tick(self);
        }
        let now = self.reading();
        self.world.clock.last_reading = now as u64;
        self.give(Topic::Clock, now)
    }

    /// What the clock would read, if the time is being kept. This is no reading: it leans on nothing and takes no time.
    pub fn peek_clock(&self) -> Option<f64> {
        let clock = &self.world.clock;
        let in_first_turn = self.turn.is_first.then_some((clock.reads_in_turn / READS_PER_MILLISECOND).into());
        self.world.elapsed().or(in_first_turn).map(|elapsed| (STARTUP + elapsed + clock.frame_milliseconds) as f64)
    }

    fn reading(&mut self) -> f64 {
        self.turn.transcript.leanings.insert(Leaning::Clock);
        let clock = &self.world.clock;
        let elapsed = self.world.elapsed().unwrap_or_else(|| {
            // No two runs have met before the first turn ends, so its readings need no record of the time.
            self.turn.lost_clock_bet |= !self.turn.is_first;
            (clock.reads_in_turn / READS_PER_MILLISECOND).into()
        });
        (STARTUP + elapsed + clock.frame_milliseconds) as f64
    }

    /// What the clock would read, if the program is known to read it.
    pub fn reading_if_kept(&self) -> Option<u64> {
        Some(self.world.elapsed()? + self.world.clock.frame_milliseconds)
    }

    /// No message arrives before it was sent, whatever frames and busy turns have added to the sender's readings.
    pub fn catch_up_with(&mut self, sent_at: Option<u64>) {
        if let Some((sent_at, now)) = sent_at.zip(self.reading_if_kept()) {
            self.world.clock.frame_milliseconds += sent_at.saturating_sub(now);
        }
    }

    /// For a reading that steers nothing.
    pub fn rough_reading(&self) -> f64 {
        STARTUP as f64 + self.world.event_loop.usual_time() as f64
    }

    /// Most callbacks never look at their timestamp, so until one does it is an opaque id, and an endless animation comes
    /// back to the same state.
    fn exact_frame_time(&mut self) -> Value {
        if let Some(time) = self.turn.frame_time {
            return time;
        }
        let bets = self.options.bets;
        let time = if bets.clock_is_unread && bets.ids_are_opaque {
            self.next_handle(Counter::Frame).into()
        } else {
            self.world.clock.frame_milliseconds += FRAME_MILLISECONDS;
            let now = self.reading();
            self.give(Topic::FrameTime, now).into()
        };
        *self.turn.frame_time.insert(time)
    }

    /// A number near 0 or near 1, and never the same twice.
    pub fn draw_random(&mut self) -> f64 {
        const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
        let draw = self.world.random_draws;
        self.turn.exact_readings += 1;
        self.world.random_draws = draw.wrapping_add(1);
        let mixed = (u64::from(draw) + 1).wrapping_mul(GOLDEN_RATIO);
        let uniform = ((mixed ^ (mixed >> 29)).wrapping_mul(GOLDEN_RATIO) >> 11) as f64 / (1u64 << 53) as f64;
        self.turn.transcript.leanings.insert(Leaning::Random);
        if draw >= SAMPLED_DRAWS {
            self.turn.transcript.leanings.insert(Leaning::UnsampledRandom);
            return self.give(Topic::Random, uniform);
        }
        // Later draws are a little smaller, so that a later sleep can also end first when two pick the same side.
        let step = f64::from(draw) + uniform / 2.0;
        let samples = [0.009 * (1.0 - step / f64::from(SAMPLED_DRAWS)), 0.9999 - 0.011 * step];
        let pick = self.choose_openly(2);
        self.give(Topic::Random, samples[pick])
    }
}
