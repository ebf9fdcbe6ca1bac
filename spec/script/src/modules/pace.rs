//! The microtasks that Node's loader adds to an `import()`, as measured in Node 20.20, 26.10 and 26.15.

use std::collections::BTreeSet;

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
            false => Some(match self.first_fault(source) {
                Some(_) => 3,
                None if self.host.get_mut().departs(Departure::SyncLoader) => 0,
                None if self.module_state(source).is_fetched => 1,
                None => self.levels_to_fetch(source).saturating_mul(2).saturating_add(2),
            }),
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
        let host = self.host.get_mut();
        if host.departs(Departure::SlowLoader) || !awaits && host.departs(Departure::SyncLoader) { 3 } else { 4 }
    }

    /// Node 26.10 finds a graph level by level, and stops at each module that it has.
    fn levels_to_fetch(&self, source: u32) -> u8 {
        let (mut seen, mut level, mut levels) = (BTreeSet::from([source]), vec![source], 0_u8);
        while !level.is_empty() {
            level.retain(|&module| !self.module_state(module).is_fetched);
            level = level.into_iter().flat_map(|module| self.dependencies(module)).collect();
            level.retain(|&module| seen.insert(module));
            levels = levels.saturating_add(1);
        }
        levels
    }
}
