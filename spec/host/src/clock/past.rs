//! A time that something outside the program has noted, as the kernel does when a file changes. It is a reading too, but one
//! that lies between others and not at the present.

use loopcheck_script::{Form, Quantity, Value, Vm};

use super::FIRST_DATE;
use crate::readings::{Dial, Note, SuppliedKind};
use crate::variables::moments::{EPOCH, Kind, span};
use crate::{Assumption, Host, host_of};

/// A time of `Date`'s, with a fraction, that is before none of `earliest` and after none of `latest`. In a single run that is
/// given no other, it is as near to `usual` as that allows.
pub fn time_between(vm: &mut Vm, usual: Value, [earliest, latest]: [&[Value]; 2]) -> Value {
    vm.reading(vm.code_site(), |vm, steers| {
        let host = host_of(vm);
        let (index, is_symbolic) = (host.turn.dials.readings, host.is_symbolic());
        host.turn.dials.readings += 1;
        host.turn.transcript.has_numbers = true;
        if is_symbolic && !steers {
            return Quantity::Hidden(FIRST_DATE);
        }
        host.turn.transcript.assumptions.insert(Assumption::Clock);
        // To look at a vague bound makes its own place steer.
        let form = |value| vm.form(value).cloned().unwrap_or_else(|| vm.as_number(value).unwrap_or(FIRST_DATE).into());
        let [earliest, latest] = [earliest, latest].map(|all| all.iter().copied().map(form).collect::<Vec<_>>());
        if is_symbolic {
            let at = vm.code_site();
            return Quantity::Symbolic(host_of(vm).stamp_between(index, &earliest, &latest, at));
        }
        let usual = earliest.iter().fold(form(usual).constant, |time, it| time.max(it.constant));
        let usual = latest.iter().fold(usual, |time, it| time.min(it.constant));
        Quantity::Exact(host_of(vm).supplied_date(index).unwrap_or(usual))
    })
}

impl Host {
    fn supplied_date(&mut self, index: u32) -> Option<f64> {
        let microseconds = self.supplied(SuppliedKind::Reading, index)?.saturating_add(self.commons.later_start[0]);
        self.cannot_be_forced("the time of a file");
        Some(FIRST_DATE + microseconds as f64 / 1e3)
    }

    fn stamp_between(&mut self, index: u32, earliest: &[Form], latest: &[Form], at: loopcheck_script::Site) -> Form {
        let moment = self.add_moment(Kind::Mark, 0.0);
        self.note(|| Note::Reading { index, dial: Dial::Past, moment });
        let time = span(moment, EPOCH).shifted(FIRST_DATE);
        latest.iter().for_each(|bound| self.assume_not_positive(&time.clone().plus(-1.0, bound), at));
        earliest.iter().for_each(|bound| self.assume_not_positive(&bound.clone().plus(-1.0, &time), at));
        time
    }
}
