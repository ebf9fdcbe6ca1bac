//! `dispatch-order` and `dispatch-snapshot`, for a target that is in no tree.
//!
//! A dispatch is a record that yields one listener at a time. A script's `dispatchEvent` runs it in a loop, and a
//! task runs it a step at a time, with a checkpoint after each listener.
//!
//! <https://dom.spec.whatwg.org/#concept-event-dispatch>

use loopcheck_script::{JsResult, Ref, Site, Value, Vm, intrinsics};

use crate::api::{browser, errors, event, is_set, target};
use crate::turn::{Step, run_script};

const AT_TARGET: i32 = 2;

#[derive(Clone, Debug, Hash)]
pub(crate) struct Dispatch {
    target: Ref,
    event: Ref,
    /// The passes that are left, last first: whether each is for the capture listeners.
    passes: Vec<bool>,
    /// This pass's listeners that are left, last first.
    listeners: Vec<Ref>,
    pub(crate) default_action: Option<DefaultAction>,
}

/// What the browser does if nobody cancels the event.
#[derive(Clone, Debug, Hash)]
pub(crate) enum DefaultAction {
    ReportError { message: String, at: Site },
    ReportRejection { promise: Ref, message: String, at: Site },
}

pub(crate) struct Invocation {
    listener: Ref,
    target: Ref,
    event: Ref,
    reports_error: bool,
}

impl Dispatch {
    pub(crate) fn new(vm: &mut Vm, target: Ref, event: Ref) -> Self {
        for (slot, value) in [
            (event::TARGET, target.into()),
            (event::CURRENT_TARGET, target.into()),
            (event::PHASE, Value::from(AT_TARGET)),
        ] {
            vm.set_slot(event, slot, value);
        }
        Dispatch { target, event, passes: vec![false, true], listeners: Vec::new(), default_action: None }
    }

    /// Makes it the running task's next step.
    pub fn begin_in_task(self, vm: &mut Vm) {
        browser(vm).world.agenda.push_front(Step::Dispatch(self));
    }

    /// Runs it where no checkpoint can fall. Returns false if the event was cancelled.
    pub(crate) fn run_now(mut self, vm: &mut Vm) -> JsResult<bool> {
        while let Some(listener) = self.next_listener(vm)? {
            if let Some((exception, at)) = run_script(vm, |vm| listener.call(vm))? {
                errors::report_exception(vm, exception, at)?;
            }
        }
        self.finish(vm)
    }

    pub fn next_listener(&mut self, vm: &mut Vm) -> JsResult<Option<Invocation>> {
        while !is_set(vm, self.event, event::STOPPED_IMMEDIATELY) {
            if let Some(listener) = self.listeners.pop() {
                if target::is_removed(vm, listener) {
                    browser(vm).cite(&crate::api::manual::DISPATCH_SNAPSHOT);
                    continue;
                }
                if is_set(vm, listener, target::ONCE) {
                    target::remove(vm, self.target, listener)?;
                }
                let reports_error = matches!(self.default_action, Some(DefaultAction::ReportError { .. }));
                return Ok(Some(Invocation { listener, target: self.target, event: self.event, reports_error }));
            }
            let Some(capture) = self.passes.pop().filter(|_| !is_set(vm, self.event, event::STOPPED)) else { break };
            self.listeners = target::listeners(vm, self.target)?;
            self.listeners.retain(|&listener| {
                is_set(vm, listener, target::CAPTURE) == capture
                    && vm.strict_equals(vm.slot(listener, target::TYPE), vm.slot(self.event, event::TYPE))
            });
            self.listeners.reverse();
            if capture && !self.listeners.is_empty() {
                browser(vm).cite(&crate::api::manual::DISPATCH_ORDER);
            }
        }
        Ok(None)
    }

    /// Returns false if the event was cancelled.
    pub fn finish(self, vm: &mut Vm) -> JsResult<bool> {
        let cleared = [
            (event::CURRENT_TARGET, Value::Null),
            (event::PHASE, 0.into()),
            (event::STOPPED, false.into()),
            (event::STOPPED_IMMEDIATELY, false.into()),
        ];
        cleared.into_iter().for_each(|(slot, value)| vm.set_slot(self.event, slot, value));
        let proceeds = !is_set(vm, self.event, event::CANCELED);
        self.default_action.map_or(Ok(()), |action| errors::conclude(vm, action, proceeds)).map(|()| proceeds)
    }
}

impl Invocation {
    pub fn call(self, vm: &mut Vm) -> JsResult<()> {
        vm.set_slot(self.event, event::IN_PASSIVE_LISTENER, vm.slot(self.listener, target::PASSIVE));
        let result = self.call_back(vm);
        vm.set_slot(self.event, event::IN_PASSIVE_LISTENER, false);
        result
    }

    fn call_back(&self, vm: &mut Vm) -> JsResult<()> {
        let (callback, this, event) = (vm.slot(self.listener, target::CALLBACK), self.target.into(), self.event);
        let cancels = match (is_set(vm, self.listener, target::IS_HANDLER), vm.is_callable(callback)) {
            (false, true) => vm.call(callback, this, &[event.into()]).map(|_| false)?,
            (false, false) => vm.invoke(callback, "handleEvent", &[event.into()]).map(|_| false)?,
            (true, false) => false,
            // `window.onerror` gets the event's parts, and cancels it by returning true.
            (true, true) if self.reports_error && self.target == intrinsics::GLOBAL => {
                browser(vm).turn.transcript.leanings.insert(crate::Leaning::ErrorPlace);
                let arguments = [
                    vm.slot(event, event::DETAILS + 1),
                    vm.string(""),
                    0.into(),
                    0.into(),
                    vm.slot(event, event::DETAILS),
                ];
                vm.call(callback, this, &arguments)? == true.into()
            }
            (true, true) => vm.call(callback, this, &[event.into()])? == false.into(),
        };
        if cancels {
            event::cancel(vm, event);
        }
        Ok(())
    }
}
