//! `dispatch-order` and `dispatch-snapshot`.
//!
//! A dispatch is a record that yields one listener at a time. A script's `dispatchEvent` runs it in a loop, and a
//! task runs it a step at a time, with a checkpoint after each listener.
//!
//! <https://dom.spec.whatwg.org/#concept-event-dispatch>

use std::collections::VecDeque;

use loopcheck_event_loop::Quirk;
use loopcheck_host::turn::{call_back, run_script, then, then_perform};
use loopcheck_host::work::{Algorithm, Steps, object};
use loopcheck_host::{errors, host_of, settings_of};
use loopcheck_script::{JsResult, Ref, Site, Value, Vm, intrinsics};

use super::hooks::{Dialect, Tree};
use super::path::{self, Stop};
use super::{handlers, manual, reporting};
use crate::events::{event, target};
use crate::idl::is_set;

const CAPTURING_PHASE: i32 = 1;
const AT_TARGET: i32 = 2;
const BUBBLING_PHASE: i32 = 3;

#[derive(Clone, Debug, Hash)]
pub struct Dispatch {
    target: Ref,
    /// What `event.target` says.
    shown_target: Ref,
    event: Ref,
    /// The passes that are left, last first. `None` until it starts.
    passes: Option<Vec<(Stop, Listeners)>>,
    /// What `target` and `relatedTarget` say afterwards, which gives away nothing in a shadow tree.
    last_targets: [Option<Ref>; 2],
    has_one_pass: bool,
    /// This pass's listeners that are left, last first.
    listeners: VecDeque<Ref>,
    /// While a listener and its checkpoint run: the `window.event` to go back to.
    outer_event: Option<Value>,
    /// The element that a click activates, and its state before the click.
    activation: Option<(Ref, Value)>,
    afterwards: Option<Steps>,
    pub(crate) default_action: Option<DefaultAction>,
}

/// Which listeners a pass calls.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
enum Listeners {
    Capturing,
    Others,
    All,
}

/// What the browser does if nobody cancels the event.
#[derive(Clone, Debug, Hash)]
pub(crate) enum DefaultAction {
    ReportError { message: String, at: Site },
    ReportRejection { promise: Ref, message: String, at: Site },
}

/// `window.event`.
#[derive(Clone, Debug, Default, Hash)]
struct CurrentEvent(Value);

struct Invocation {
    listener: Ref,
    target: Ref,
    event: Ref,
}

/// "Fire an event" that is a plain `Event` and does not bubble, by [`Dispatch::run`].
pub fn fire(vm: &mut Vm, target: Ref, name: &str) -> JsResult<()> {
    let fired = event::trusted(vm, "Event", name, &[]);
    Dispatch::new(vm, target, fired).run(vm)
}

/// Takes steps one after the other, each of which may end in [`Dispatch::run`]. Under a script they are over when this
/// returns. Otherwise they become the task's next steps, so this must be the caller's last act.
pub(crate) fn in_order(vm: &mut Vm, steps: Vec<Steps>) -> JsResult<()> {
    if is_in_task_steps(vm) {
        steps.into_iter().rev().for_each(|steps| then(vm, steps));
        return Ok(());
    }
    steps.into_iter().try_for_each(|steps| vm.spend(1).and_then(|()| steps.take(vm)))
}

pub(crate) fn is_in_task_steps(vm: &mut Vm) -> bool {
    host_of(vm).is_in_task_steps()
}

impl Dispatch {
    /// Nothing happens to the event, and its path is not fixed, until the dispatch starts.
    pub fn new(_: &mut Vm, target: Ref, event: Ref) -> Self {
        Dispatch {
            target,
            shown_target: target,
            event,
            passes: None,
            last_targets: [None; 2],
            has_one_pass: false,
            listeners: VecDeque::new(),
            outer_event: None,
            activation: None,
            afterwards: None,
            default_action: None,
        }
    }

    /// Steps to take when it is over. They get one more value than they hold: true, unless the event was cancelled.
    pub fn afterwards(self, steps: Steps) -> Self {
        Dispatch { afterwards: Some(steps), ..self }
    }

    /// The "legacy target override", by which the window's `load` has the document as its target.
    pub fn showing_target(self, shown_target: Ref) -> Self {
        Dispatch { shown_target, ..self }
    }

    /// [`Dispatch::run_now`] under a script or a microtask, and otherwise [`Dispatch::begin_in_task`].
    pub fn run(self, vm: &mut Vm) -> JsResult<()> {
        if is_in_task_steps(vm) {
            self.begin_in_task(vm);
            return Ok(());
        }
        self.run_now(vm).map(drop)
    }

    /// Makes it the running task's next step.
    pub fn begin_in_task(self, vm: &mut Vm) {
        then_perform(vm, self);
    }

    /// Runs it where no checkpoint can fall. Returns false if the event was cancelled.
    pub fn run_now(mut self, vm: &mut Vm) -> JsResult<bool> {
        while let Some(listener) = self.next_listener(vm)? {
            if let Some((exception, at)) = run_script(vm, |vm| listener.call(vm))? {
                errors::report_exception(vm, exception, at)?;
            }
        }
        self.finish(vm)
    }

    /// Fixes the path, and returns the passes along it.
    fn start(&mut self, vm: &mut Vm) -> JsResult<Vec<(Stop, Listeners)>> {
        let (path, tree) = (path::of(vm, self.target, self.event)?, settings_of::<Tree>(vm));
        let Some(&last) = path.last() else { return Ok(Vec::new()) };
        if !(tree.is_in_shadow)(vm, last.target) {
            self.last_targets = self.targets_at(last);
        }
        vm.set_slot(self.event, event::TARGET, self.shown_target);
        super::set_list(vm, self.event, event::PATH, &Vec::from_iter(path.iter().map(|stop| stop.current)));
        let bubbles = is_set(vm, self.event, event::BUBBLES);
        if !(tree.is_node)(vm, self.target) && self.is_in_order_of_adding(vm)? {
            self.has_one_pass = true;
            let upwards = path[1..].iter().rev().filter(|_| bubbles).map(|&stop| (stop, Listeners::Others));
            let downwards = path[1..].iter().map(|&stop| (stop, Listeners::Capturing));
            return Ok(upwards.chain([(path[0], Listeners::All)]).chain(downwards).collect());
        }
        let reached = || path.iter().filter(|stop| bubbles || stop.is_at_target());
        if event::has_type(vm, self.event, "click")
            && event::is_a(vm, self.event, "MouseEvent")
            && let Some(stop) = reached().find(|stop| (tree.has_activation)(vm, stop.current))
        {
            self.activation = Some((stop.current, (tree.before_activation)(vm, stop.current)?));
        }
        let upwards = reached().rev().map(|&stop| (stop, Listeners::Others));
        Ok(upwards.chain(path.iter().map(|&stop| (stop, Listeners::Capturing))).collect())
    }

    fn targets_at(&self, stop: Stop) -> [Option<Ref>; 2] {
        [Some(if stop.target == self.target { self.shown_target } else { stop.target }), stop.related]
    }

    fn is_in_order_of_adding(&self, vm: &mut Vm) -> JsResult<bool> {
        if (settings_of::<Dialect>(vm).is_own_target)(vm, self.target) {
            return Ok(true);
        }
        let listeners = target::listeners_for(vm, self.target, vm.slot(self.event, event::TYPE))?;
        let capturing = listeners.iter().filter(|&&listener| is_set(vm, listener, target::CAPTURE)).count();
        Ok((1..listeners.len()).contains(&capturing) && host_of(vm).has_quirk(Quirk::PlainTargetOrder))
    }

    fn next_listener(&mut self, vm: &mut Vm) -> JsResult<Option<Invocation>> {
        if self.passes.is_none() {
            self.passes = Some(self.start(vm)?);
        }
        if let Some(outer) = self.outer_event.take() {
            host_of(vm).state::<CurrentEvent>().0 = outer;
            vm.set_slot(self.event, event::IN_PASSIVE_LISTENER, false);
        }
        let dialect = settings_of::<Dialect>(vm);
        while !is_set(vm, self.event, event::STOPPED_IMMEDIATELY) || (dialect.keep_unstoppable)(vm, &mut self.listeners)
        {
            let Some(listener) = self.listeners.pop_back() else {
                let pass = self.passes.as_mut().and_then(Vec::pop);
                let Some((stop, which)) = pass.filter(|_| !is_set(vm, self.event, event::STOPPED)) else { break };
                self.begin_pass(vm, stop, which)?;
                continue;
            };
            if target::is_removed(vm, listener) {
                host_of(vm).cite(&manual::DISPATCH_SNAPSHOT);
                continue;
            }
            let target = object(vm.slot(self.event, event::CURRENT_TARGET));
            if let Some(look_ahead) = dialect.look_ahead.filter(|_| self.has_one_pass) {
                look_ahead(vm, self.event, listener, &mut self.listeners)?;
            }
            if is_set(vm, listener, target::ONCE) {
                target::remove(vm, target, listener)?;
            }
            vm.set_slot(self.event, event::IN_PASSIVE_LISTENER, vm.slot(listener, target::PASSIVE));
            let is_shown = !(settings_of::<Tree>(vm).is_in_shadow)(vm, target);
            let current = &mut host_of(vm).state::<CurrentEvent>().0;
            self.outer_event = Some(if is_shown { std::mem::replace(current, self.event.into()) } else { *current });
            return Ok(Some(Invocation { listener, target, event: self.event }));
        }
        Ok(None)
    }

    /// For a report.
    fn note_listeners(&self, vm: &mut Vm, target: Ref) {
        let (name, is_heard) = (vm.slot(self.event, event::TYPE), !self.listeners.is_empty());
        let deed = if is_heard { "fires the event" } else { "fires the event, and finds none" };
        target::note_use(vm, target, name, (false, deed));
        if is_heard && host_of(vm).heard_events().is_some() && is_in_task_steps(vm) {
            let (name, _) = vm.hushed(|vm| vm.describe(name));
            host_of(vm)
                .heard_events()
                .filter(|it| !it.contains(&name))
                .into_iter()
                .for_each(|it| it.push(name.clone()));
        }
    }

    fn begin_pass(&mut self, vm: &mut Vm, stop: Stop, which: Listeners) -> JsResult<()> {
        let target = stop.current;
        event::set_targets(vm, self.event, self.targets_at(stop));
        let phase = match which {
            _ if stop.is_at_target() => AT_TARGET,
            Listeners::Capturing => CAPTURING_PHASE,
            _ => BUBBLING_PHASE,
        };
        vm.set_slot(self.event, event::CURRENT_TARGET, target);
        vm.set_slot(self.event, event::PHASE, phase);
        self.listeners = target::listeners_after(vm, target, vm.slot(self.event, event::TYPE), None)?.into();
        self.note_listeners(vm, target);
        self.listeners.retain(|&listener| {
            which == Listeners::All || is_set(vm, listener, target::CAPTURE) == (which == Listeners::Capturing)
        });
        if !self.listeners.is_empty() && (which == Listeners::Capturing || phase != AT_TARGET) {
            host_of(vm).cite(&manual::DISPATCH_ORDER);
        }
        Ok(())
    }

    /// Returns false if the event was cancelled.
    fn finish(self, vm: &mut Vm) -> JsResult<bool> {
        vm.set_slot(self.event, event::CURRENT_TARGET, Value::Null);
        vm.set_slot(self.event, event::PHASE, 0);
        event::set_targets(vm, self.event, self.last_targets);
        for slot in [event::PATH, event::STOPPED, event::STOPPED_IMMEDIATELY] {
            vm.set_slot(self.event, slot, false);
        }
        let proceeds = !is_set(vm, self.event, event::CANCELED);
        self.default_action.map_or(Ok(()), |action| reporting::conclude(vm, action, proceeds))?;
        let activation = self.activation.map(|(element, before)| {
            Steps::new(&[element.into(), self.event.into(), before, self.target.into()], |vm, values| {
                (settings_of::<Tree>(vm).activate)(vm, [values[0], values[1], values[3]].map(object), values[2])
            })
        });
        let afterwards = self.afterwards.map(|mut steps| {
            steps.values = [&steps.values[..], &[proceeds.into()]].concat().into();
            steps
        });
        in_order(vm, activation.into_iter().chain(afterwards).collect()).map(|()| proceeds)
    }
}

impl Algorithm for Dispatch {
    fn perform(mut self, vm: &mut Vm) -> JsResult<()> {
        let Some(listener) = self.next_listener(vm)? else { return self.finish(vm).map(drop) };
        self.begin_in_task(vm);
        let fired = listener.event;
        call_back(vm, |vm| listener.call(vm).inspect_err(|_| vm.set_slot(fired, event::HAS_THROWN, true)))
    }
}

impl Invocation {
    fn call(self, vm: &mut Vm) -> JsResult<()> {
        let Invocation { listener, target, event } = self;
        let callback = vm.slot(listener, target::CALLBACK);
        loopcheck_host::name_listener(vm, callback);
        if is_set(vm, listener, target::IS_HANDLER) {
            handlers::process(vm, listener, target, event)
        } else if vm.is_callable(callback) {
            vm.call(callback, target.into(), &[event.into()]).and_then(|result| watch_result(vm, target, result))
        } else {
            vm.invoke(callback, "handleEvent", &[event.into()]).and_then(|result| watch_result(vm, target, result))
        }
    }
}

pub(super) fn watch_result(vm: &mut Vm, target: Ref, result: Value) -> JsResult<()> {
    let dialect = settings_of::<Dialect>(vm);
    if (dialect.is_own_target)(vm, target) { (dialect.watch_result)(vm, result) } else { Ok(()) }
}

/// `window.event`, which a script may replace with a variable of its own.
pub(super) fn define_current_event(vm: &mut Vm) {
    let replace: loopcheck_script::NativeFn =
        |vm, call| vm.create_data_property(intrinsics::GLOBAL, "event", call.argument(0)).map(|()| Value::Undefined);
    vm.define_accessor(
        intrinsics::GLOBAL,
        "event",
        |vm, _| Ok(host_of(vm).state::<CurrentEvent>().0),
        Some(replace),
        &[],
    );
}
