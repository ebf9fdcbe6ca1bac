//! The microtasks that Node's loader adds to an `import()`, as measured in Node 26.15 and Node 20.20.

use crate::{Departure, PromiseState, Ref, Vm};

impl Vm {
    /// How many pass before the module runs, or fails to load. `None` if that is for the host to say, as it is wherever
    /// a file is read in another turn.
    pub(super) fn rounds_to_load(&mut self, source: u32) -> Option<u8> {
        if !self.host.get_mut().departs(Departure::LoaderRounds) {
            return None;
        }
        let is_slow = self.host.get_mut().departs(Departure::SlowLoader);
        let is_unresolved = self.module(source).fault.as_ref().is_some_and(|fault| fault.code.is_some());
        match is_slow {
            false if self.first_fault(source).is_some() => Some(3),
            false => Some(0),
            true if is_unresolved || self.module_state(source).is_fetched => Some(2),
            // Node 20 leaves the reading of these to `require`, which needs no other turn.
            true => {
                (self.is_built_in(source) || self.realm.sources[source as usize].url.ends_with(".cjs")).then_some(10)
            }
        }
    }

    /// How many pass between the end of the evaluation and the answer.
    pub(super) fn rounds_to_answer(&mut self, evaluation: Ref) -> u8 {
        if !self.host.get_mut().departs(Departure::LoaderRounds) {
            return 0;
        }
        let awaits = matches!(self.promise_state(evaluation.into()), Some(PromiseState::Pending));
        if awaits && !self.host.get_mut().departs(Departure::SlowLoader) { 4 } else { 3 }
    }
}
