//! The run that a stored schedule of version 1 names. It supplies no numbers, and its choices go by position, so each
//! reading and each draw must be made as it was when the schedule was written.

use std::mem;

use loopcheck_event_loop::node::manual::NODE_DATE;
use loopcheck_event_loop::{Engine, Quirk};
use loopcheck_script::{JsResult, Ref, Value, Vm};
use xxhash_rust::xxh3::xxh3_128;

use super::READS_PER_MILLISECOND;
use crate::readings::Dial;
use crate::{Assumption, Engines, Host, Topic, host_of};

const TURNS_AT_ONE_READING: u32 = 50;
const FRAME_MILLISECONDS: i64 = 16;
const SAMPLED_DRAWS: u64 = 10;
/// In tenths of a millisecond. After the first look, so many more may each find that the period has ended.
const IDLE_PERIOD: u32 = 500;
const SAMPLED_LOOKS: u32 = 3;

impl Host {
    pub(super) fn waited_in_version_1(&self) -> u32 {
        self.turn.dials.calls / READS_PER_MILLISECOND
    }

    pub(super) fn read_in_version_1(&mut self, dial: Dial) -> f64 {
        if dial == Dial::Frame {
            self.add_milliseconds(FRAME_MILLISECONDS);
            let time = self.kept_time();
            return self.show(dial, time);
        }
        self.turn.dials.calls += 1;
        let calls = self.turn.dials.calls;
        if calls == 1 && !self.turn.is_first {
            let (now, hands) = (self.kept_time(), &mut self.world.clock.version_1);
            let has_stalled = now == hands.last_reading;
            hands.stalled_turns = if has_stalled { TURNS_AT_ONE_READING.min(hands.stalled_turns + 1) } else { 0 };
        }
        let is_stalled = calls == 1 && self.world.clock.version_1.stalled_turns == TURNS_AT_ONE_READING;
        if calls.is_multiple_of(READS_PER_MILLISECOND) || is_stalled {
            self.turn.transcript.assumptions.insert(Assumption::BusyWait);
            if dial != Dial::Date || !self.date_takes_the_lead() {
                self.be_busy(1);
            }
        }
        let time = self.kept_time();
        self.world.clock.version_1.last_reading = time;
        self.show(dial, time)
    }

    fn date_takes_the_lead(&mut self) -> bool {
        let may_lead = self.has_node_loop() && self.options.model.jitter != Some(0);
        if !may_lead
            || self.world.clock.version_1.date_leads
            || mem::replace(&mut self.turn.dials.has_chosen_date, true)
        {
            return false;
        }
        self.cite(&NODE_DATE);
        let leads = self.choose_openly(2) == 1;
        self.world.clock.version_1.date_leads = leads;
        // While the time is not kept, the count of readings moves it.
        self.add_milliseconds((leads && self.world.event_loop.elapsed().is_some()).into());
        leads
    }

    /// A timer of Node's has read its start, so `Date` may gain on that one too.
    pub fn let_date_lead_again(&mut self) {
        (self.world.clock.version_1.date_leads, self.turn.dials.has_chosen_date) = (false, false);
    }

    /// A number near 0 or near 1, and never the same twice.
    pub(super) fn draw_in_version_1(&mut self) -> f64 {
        const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
        self.turn.exact_readings += 1;
        let (draw, mixed) = (self.world.draws.0 - 1, self.world.draws.0.wrapping_mul(GOLDEN_RATIO));
        let uniform = ((mixed ^ (mixed >> 29)).wrapping_mul(GOLDEN_RATIO) >> 11) as f64 / (1u64 << 53) as f64;
        let step = draw as f64 + uniform / 2.0;
        let samples = [0.009 * (1.0 - step / SAMPLED_DRAWS as f64), 0.9999 - 0.011 * step];
        let value = if draw < SAMPLED_DRAWS { samples[self.choose_openly(2)] } else { uniform };
        self.give(Topic::Random, value)
    }

    /// Node's version was a choice, which was made once.
    pub(crate) fn has_quirk_in_version_1(&mut self, quirk: Quirk) -> bool {
        if quirk == Quirk::SlowLoader && self.commons.engines == Engines::default() {
            self.commons.engines = Engines::only((self.choose(2) == 1).then_some(Engine::Node20));
        }
        quirk == Quirk::SlowLoader && self.commons.engines.has(Some(Engine::Node20))
    }
}

/// What `crypto` gave: one fixed sequence, in blocks of 16 bytes.
pub fn unique_blocks(host: &mut Host) -> impl Iterator<Item = u128> + use<> {
    host.world.clock.version_1.unique_draws += 1;
    let (id, draw) = (u64::from(host.id), host.world.clock.version_1.unique_draws);
    (0..).map(move |index| xxh3_128([id, draw, index].map(u64::to_le_bytes).as_flattened()))
}

/// `timeRemaining()`, of a deadline that counts its looks in this slot.
pub fn time_remaining(vm: &mut Vm, deadline: Ref, slot: usize) -> JsResult {
    let looks = vm.to_uint32(vm.slot(deadline, slot))?;
    let has_ended = (1..=SAMPLED_LOOKS).contains(&looks) && host_of(vm).choose_openly(2) == 1;
    let looks = if has_ended { IDLE_PERIOD } else { IDLE_PERIOD.min(looks + 1) };
    vm.set_slot(deadline, slot, looks);
    Ok(Value::from(host_of(vm).give(Topic::IdleTime, f64::from(IDLE_PERIOD - looks) / 10.0)))
}
