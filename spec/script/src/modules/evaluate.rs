//! `module-order` and `module-await`: the evaluation of a module graph.
//!
//! <https://tc39.es/ecma262/#sec-moduleevaluation>

use crate::heap::Cell;
use crate::intrinsics::ASYNC_MODULES;
use crate::{Abrupt, Attributes, Call, JsResult, Ref, Value, Vm, caught, names};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Status {
    #[default]
    Linked,
    Evaluating,
    EvaluatingAsync,
    Evaluated,
}

/// The fields of a Cyclic Module Record that change as it is evaluated.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct ModuleState {
    pub(super) is_fetched: bool,
    /// The `import()` calls that wait for its fetch.
    pub(super) importers: Vec<super::Importer>,
    /// Under Node: the module whose `import()` is about to run this one, and whether one of this has failed to load.
    pub(super) imported_for: Option<u32>,
    pub(super) has_failed: bool,
    status: Status,
    error: Option<Value>,
    dfs_ancestor_index: usize,
    cycle_root: Option<u32>,
    async_order: Option<u32>,
    pending_dependencies: u32,
    async_parents: Vec<u32>,
    promise: Option<Ref>,
}

impl ModuleState {
    pub(super) fn has_started(&self) -> bool {
        self.status != Status::Linked
    }

    pub(super) fn is_evaluating(&self) -> bool {
        self.status == Status::Evaluating
    }
}

impl Vm {
    pub(super) fn module_state(&self, source: u32) -> &ModuleState {
        match self.heap.read(self.module(source).state) {
            Cell::Module(state) => state,
            _ => unreachable!("not a module"),
        }
    }

    pub(super) fn module_state_mut(&mut self, source: u32) -> &mut ModuleState {
        match self.heap.write(self.module(source).state) {
            Cell::Module(state) => state,
            _ => unreachable!("not a module"),
        }
    }

    fn cycle_root(&self, source: u32) -> u32 {
        self.module_state(source).cycle_root.unwrap_or(source)
    }

    /// Evaluate(): returns the promise of its end.
    pub fn evaluate_module(&mut self, source: u32) -> JsResult<Ref> {
        self.mark_fetched(source);
        let source = self.cycle_root(source);
        if let Some(promise) = self.module_state(source).promise {
            return Ok(promise);
        }
        let promise = self.new_promise();
        self.module_state_mut(source).promise = Some(promise);
        match caught(self.evaluate_graph(source))? {
            Ok(()) if self.module_state(source).status == Status::Evaluated => {
                self.resolve_promise(promise, Value::Undefined)?
            }
            Ok(()) => {}
            Err(error) => self.reject_promise(promise, error),
        }
        Ok(promise)
    }

    /// Runs all that can run at once. An error stays with each module that it has interrupted.
    pub(super) fn evaluate_graph(&mut self, source: u32) -> JsResult<()> {
        self.mark_fetched(source);
        let mut stack = Vec::new();
        let Err(error) = caught(self.evaluate_inner(source, &mut stack))? else { return Ok(()) };
        for member in stack {
            let state = self.module_state_mut(member);
            (state.status, state.error) = (Status::Evaluated, Some(error));
        }
        Err(Abrupt::Throw(error))
    }

    /// ExecuteModule.
    fn execute_module(&mut self, source: u32) -> JsResult {
        if !self.is_module(source) {
            return self.import_commonjs(source).map(|()| Value::Undefined);
        }
        if self.realm.commonjs_loader.is_some() {
            self.dependencies(source).into_iter().try_for_each(|other| self.fill_new_names(other))?;
        }
        self.adopt_commonjs_exports(source)?;
        self.run_body(source)
    }

    /// Fills the names that were first asked of a CommonJS module after it had been imported.
    fn fill_new_names(&mut self, source: u32) -> JsResult<()> {
        let is_due = !self.is_module(source) && self.module_state(source).status == Status::Evaluated;
        if is_due { self.import_commonjs(source) } else { Ok(()) }
    }

    /// InnerModuleEvaluation. A module's place on the stack serves as its index in Tarjan's algorithm.
    fn evaluate_inner(&mut self, source: u32, stack: &mut Vec<u32>) -> JsResult<()> {
        let (state, index) = (self.module_state_mut(source), stack.len());
        if state.status != Status::Linked {
            return state.error.map_or(Ok(()), |error| Err(Abrupt::Throw(error)));
        }
        (state.status, state.dfs_ancestor_index) = (Status::Evaluating, index);
        stack.push(source);

        for dependency in self.dependencies(source) {
            self.host.get_mut().cite(crate::Clause::ModuleOrder);
            self.nested(|vm| vm.evaluate_inner(dependency, stack))?;
            let dependency = self.cycle_root(dependency);
            let &ModuleState { status, error, dfs_ancestor_index, async_order, .. } = self.module_state(dependency);
            error.map_or(Ok(()), |error| Err(Abrupt::Throw(error)))?;
            let state = self.module_state_mut(source);
            if status == Status::Evaluating {
                state.dfs_ancestor_index = state.dfs_ancestor_index.min(dfs_ancestor_index);
            }
            if async_order.is_some() {
                state.pending_dependencies += 1;
                self.module_state_mut(dependency).async_parents.push(source);
            }
        }

        let is_ready = self.module_state(source).pending_dependencies == 0;
        if is_ready && !self.module(source).has_top_level_await() {
            self.execute_module(source)?;
        } else {
            self.module_state_mut(source).async_order = Some(self.count_async_module()?);
            if is_ready {
                self.execute_async(source)?;
            }
        }

        if self.module_state(source).dfs_ancestor_index == index {
            for member in stack.split_off(index) {
                let state = self.module_state_mut(member);
                state.status = if state.async_order.is_some() { Status::EvaluatingAsync } else { Status::Evaluated };
                state.cycle_root = Some(source);
            }
        }
        Ok(())
    }

    /// IncrementModuleAsyncEvaluationCount.
    fn count_async_module(&mut self) -> JsResult<u32> {
        let count = self.to_uint32(self.peek_property(ASYNC_MODULES, names::LENGTH).unwrap_or_default())? + 1;
        self.put(ASYNC_MODULES, names::LENGTH, count, Attributes::PLAIN);
        Ok(count)
    }

    /// ExecuteAsyncModule.
    fn execute_async(&mut self, source: u32) -> JsResult<()> {
        fn ended(vm: &mut Vm, call: &Call, error: Option<Value>) -> JsResult {
            let source = vm.to_uint32(vm.captured::<1>(call)[0])?;
            if error.is_some() { vm.end_module(source, error) } else { vm.module_fulfilled(source) }
                .map(|()| Value::Undefined)
        }
        self.host.get_mut().cite(crate::Clause::ModuleAwait);
        let promise = self.execute_module(source).and_then(|promise| self.to_object(promise))?;
        self.upon(
            promise,
            |vm, call| ended(vm, call, None),
            |vm, call| ended(vm, call, Some(call.argument(0))),
            &[source.into()],
        );
        Ok(())
    }

    /// AsyncModuleExecutionFulfilled.
    fn module_fulfilled(&mut self, source: u32) -> JsResult<()> {
        if self.module_state(source).status == Status::Evaluated {
            return Ok(());
        }
        self.end_module(source, None)?;
        let mut ready = Vec::new();
        self.gather_available_ancestors(source, &mut ready);
        ready.sort_by_key(|&parent| self.module_state(parent).async_order);
        for parent in ready {
            if self.module_state(parent).status == Status::Evaluated {
                continue;
            }
            if self.module(parent).has_top_level_await() {
                self.execute_async(parent)?;
            } else {
                caught(self.execute_module(parent)).and_then(|result| self.end_module(parent, result.err()))?;
            }
        }
        Ok(())
    }

    fn gather_available_ancestors(&mut self, source: u32, ready: &mut Vec<u32>) {
        for parent in self.module_state(source).async_parents.clone() {
            if ready.contains(&parent) || self.module_state(self.cycle_root(parent)).error.is_some() {
                continue;
            }
            self.module_state_mut(parent).pending_dependencies -= 1;
            if self.module_state(parent).pending_dependencies == 0 {
                ready.push(parent);
                if !self.module(parent).has_top_level_await() {
                    self.gather_available_ancestors(parent, ready);
                }
            }
        }
    }

    /// With an error, this is AsyncModuleExecutionRejected.
    fn end_module(&mut self, source: u32, error: Option<Value>) -> JsResult<()> {
        let state = self.module_state_mut(source);
        if state.status == Status::Evaluated {
            return Ok(());
        }
        (state.status, state.error, state.async_order) = (Status::Evaluated, error, None);
        let (promise, parents) = (state.promise, error.map(|_| state.async_parents.clone()));
        if let Some(promise) = promise {
            self.settle(&promise.into(), error.map_or(Ok(Value::Undefined), Err))?;
        }
        parents.into_iter().flatten().try_for_each(|parent| self.end_module(parent, error))
    }
}
