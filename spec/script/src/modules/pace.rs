//! The microtasks that Node's loader adds to an `import()`, as measured in Node 20.20, 26.10 and 26.15.
//!
//! They were measured for one graph at a time. Where they are not known and the order may depend on them, the host is told.

use std::collections::BTreeSet;

use crate::{Departure, JsResult, NativeFn, PromiseState, Ref, Site, Value, Vm, intrinsics};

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
            true if self.module_state(source).has_failed => Some(2),
            // Node 20 leaves the reading of these to `require`, which needs no other turn.
            true => {
                (self.is_built_in(source) || self.realm.sources[source as usize].url.ends_with(".cjs")).then_some(10)
            }
        }
    }

    /// Call it at the start of an `import()`. Says whether its count is unknown.
    pub(super) fn check_pace(&mut self, source: u32, at: Site) -> JsResult<bool> {
        if !self.host.get_mut().departs(Departure::LoaderRounds) {
            return Ok(false);
        }
        let (fault, (to_run, have_run)) = (self.first_fault(source), self.split_graph(source));
        let mut overlaps = false;
        for module in to_run.into_iter().filter(|_| fault.is_none()) {
            overlaps |= self.module_state_mut(module).imported_for.replace(source).is_some_and(|other| other != source);
        }
        if overlaps {
            self.host.get_mut().doubt_order(at);
        }
        let is_required = self.commonjs(source).is_some_and(|it| !self.variable(it.instance).is_undefined());
        let is_required = is_required && !self.is_built_in(source);
        let is_unknown = fault.is_some_and(|fault| fault.code.is_none())
            || !self.module_state(source).is_fetched && (is_required || have_run.contains(&source))
            || have_run.iter().any(|&module| module != source && self.graph_awaits(module));
        if is_unknown {
            // The import's own first job follows this one.
            let look: NativeFn = |vm, call| {
                let [source, offset] = vm.captured(call);
                let at = Site { source: vm.to_uint32(source)?, offset: vm.to_uint32(offset)? };
                vm.doubt_if_beside(1, at);
                Ok(Value::Undefined)
            };
            let now = self.promise_resolve(intrinsics::PROMISE, Value::Undefined)?;
            self.upon(now, look, look, &[at.source.into(), at.offset.into()]);
        }
        Ok(is_unknown)
    }

    /// A count shows only in the order among other jobs. So many of those that wait are the import's own.
    pub(super) fn doubt_if_beside(&mut self, own_jobs: usize, at: Site) {
        let host = self.host.get_mut();
        if host.waiting_jobs() > own_jobs {
            host.doubt_order(at);
        }
    }

    /// Call it when the `import()` is about to run the module, or to fail.
    pub(super) fn end_loading(&mut self, source: u32) {
        for module in self.split_graph(source).0 {
            if self.module_state(module).imported_for.is_some() {
                self.module_state_mut(module).imported_for = None;
            }
        }
    }

    /// The program's own modules that an import has yet to run, and the nearest that have begun already.
    fn split_graph(&self, source: u32) -> (Vec<u32>, Vec<u32>) {
        let (mut seen, mut pending, mut parts) = (BTreeSet::from([source]), vec![source], (Vec::new(), Vec::new()));
        while let Some(module) = pending.pop() {
            if self.is_built_in(module) || self.is_script(module) {
                continue;
            } else if self.module_state(module).has_started() {
                parts.1.push(module);
                continue;
            }
            parts.0.push(module);
            if self.module(module).fault.is_none() {
                pending.extend(self.dependencies(module).into_iter().filter(|&it| seen.insert(it)));
            }
        }
        parts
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
