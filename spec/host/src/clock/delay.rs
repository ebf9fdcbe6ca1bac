//! Timers whose delay comes from a draw or a reading. If it may be many numbers in a row, the deadline is a range.

use loopcheck_event_loop::{Bound, MILLISECOND, Range};
use loopcheck_script::{Form, JsResult, Oracle, Site, Value, Vm};

use crate::readings::Note;
use crate::variables::moments::{Kind, stamp_of};
use crate::{Assumption, Host, host_of};

const LONGEST_DELAY: f64 = i32::MAX as f64;
/// With no more delays than these, each is tried.
const FEW_DELAYS: f64 = 4.0;

/// What the timer that is about to be set is given as its delay, as a plain number. If that is only its least, the loop
/// has been told the rest.
pub fn of_next_timer(vm: &mut Vm, given: Value, repeats: bool) -> JsResult<f64> {
    let (delay, at, work) = (vm.to_exact_or_symbolic(given)?, vm.site(), vm.time_of_turn());
    host_of(vm).linger_at_timer(work);
    match vm.form(delay).cloned() {
        Some(form) => Ok(host_of(vm).unknown_delay(&form, repeats, at)),
        None => vm.to_number(delay),
    }
}

impl Host {
    fn unknown_delay(&mut self, form: &Form, repeats: bool, at: Site) -> f64 {
        if self.is_negative(form, false, at) {
            return -1.0;
        }
        let unclamped =
            f64::from(self.world.event_loop.html().map_or(0, |event_loop| event_loop.least_unclamped_delay()));
        let is_plain = !self.is_negative(&form.clone().shifted(-unclamped), false, at)
            && self.is_negative(&form.clone().shifted(-LONGEST_DELAY - 1.0), false, at);
        let (least, most) = self.bounds(form);
        let (least, most) = (least.max(unclamped).floor(), most.min(LONGEST_DELAY).floor());
        let has_no_gaps = self.count(form) > most - least;
        let may_range =
            self.options.speculations.delays_are_untested || !form.terms.iter().any(|(atom, _)| atom.is_draw);
        if repeats || !is_plain || !has_no_gaps || most - least < FEW_DELAYS || !may_range {
            let whole = self.floor(form).unwrap_or_else(|| form.clone());
            return whole.as_constant().unwrap_or_else(|| self.value(&whole, None, at));
        }
        // Node makes 1 of 0.
        let least = if self.has_node_loop() { least.max(1.0) } else { least };
        if !self.options.is_unordered {
            self.set_range(form, least, most);
        }
        least
    }

    fn set_range(&mut self, form: &Form, least: f64, most: f64) {
        self.turn.has_range = true;
        self.turn.transcript.assumptions.insert(Assumption::Loose);
        self.turn.transcript.has_unknowns = true;
        if self.options.speculations.delays_are_exact {
            return;
        }
        let (set, due) = (self.stamp_present(Kind::Due), self.add_moment(Kind::Due, least));
        self.timeline().assume(None, Some(due), Bound::milliseconds(-least as i64));
        self.timeline().assume(Some(due), None, Bound::milliseconds(most as i64));
        // As in `deadline - Date.now()`: it is due as long after the deadline as the reading lies in the past.
        if let [(one, factor @ (1.0 | -1.0)), (other, _)] = form.terms[..]
            && !one.is_draw
            && !other.is_draw
        {
            let [deadline, reading] = (if factor > 0.0 { [one, other] } else { [other, one] }).map(stamp_of);
            let cut = if self.is_whole(form) { Bound::ZERO } else { Bound::below(MILLISECOND) };
            let (timeline, constant) = (self.timeline(), (form.constant * 1e3).round() as i64);
            if timeline.has_stamp(deadline)
                && timeline.has_stamp(reading)
                && constant.abs() < i64::from(i32::MAX) * MILLISECOND
            {
                let (past, future) = (timeline.lead(None, Some(reading)), timeline.lead(Some(reading), None));
                // A delay of 0 has become 1 under Node.
                let raised = Bound::milliseconds((least == 1.0).into());
                timeline.assume(Some(due), Some(deadline), past + Bound::at_most(constant) + raised);
                timeline.assume(Some(deadline), Some(due), future + Bound::at_most(-constant) + cut);
            }
        }
        self.tie_to_delay(form);
        self.timeline().set_range(Range { due, longest: most as u32 });
        self.note(|| Note::Delay { form: form.clone(), set, due });
    }
}
