//! Firing the browser's own events at nodes.
//!
//! Under a script an event is over when these functions return. In a task it is only the next step, with a checkpoint
//! after each listener. So firing is always a function's last act, and what follows is given as [`Steps`].

use loopcheck_host::host_of;
use loopcheck_host::work::{Steps, object};
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{JsResult, Ref, Value, Vm};

use super::node::{as_node, is_in_page};
use super::slots::next_on_path;
pub(super) use crate::events::dispatch::in_order;
use crate::events::dispatch::{Dispatch, is_in_task_steps};
use crate::events::{event, target};
use crate::idl::is_set;

pub(super) type Detail = (&'static str, Value);

pub(super) const BUBBLES: Detail = ("bubbles", Value::Bool(true));
pub(super) const CANCELABLE: Detail = ("cancelable", Value::Bool(true));
pub(super) const COMPOSED: Detail = ("composed", Value::Bool(true));
pub(super) const VIEW: Detail = ("view", Value::Object(GLOBAL));

/// Whether there is a listener for this type of event at the target or above it.
pub(super) fn is_heard(vm: &mut Vm, target: Ref, name: &str) -> JsResult<bool> {
    let node = as_node(vm, target.into());
    let mut path: Vec<Ref> = std::iter::successors(node, |&it| next_on_path(vm, it)).collect();
    path.extend(node.is_none_or(|node| is_in_page(vm, node)).then_some(GLOBAL));
    path.into_iter().try_fold(false, |is_heard, it| Ok(is_heard || target::listens_for(vm, it, name)?))
}

/// The firing of an event, as a step whose values are the target and the event. `kind` is its interface and its type.
pub(super) fn step(vm: &mut Vm, target: Ref, kind: (&str, &str), details: &[Detail]) -> Steps {
    let fired = event::trusted(vm, kind.0, kind.1, details);
    Steps::new(&[target.into(), fired.into()], |vm, values| {
        let (target, fired) = (object(values[0]), object(values[1]));
        if host_of(vm).state::<super::State>().user.is_unheard {
            let name = vm.to_text(vm.slot(fired, event::TYPE))?;
            host_of(vm).state::<super::State>().user.is_unheard = !is_heard(vm, target, &name)?;
        }
        Dispatch::new(vm, target, fired).run(vm)
    })
}

pub(super) fn now(vm: &mut Vm, target: Ref, kind: (&str, &str), details: &[Detail]) -> JsResult<()> {
    step(vm, target, kind, details).take(vm)
}

/// The steps that follow get one more value than they hold: the event.
pub(super) fn and_then(
    vm: &mut Vm,
    target: Ref,
    kind: (&str, &str),
    details: &[Detail],
    mut next: Steps,
) -> JsResult<()> {
    let firing = step(vm, target, kind, details);
    next.values = [&next.values[..], &firing.values[1..]].concat().into();
    in_order(vm, vec![firing, next])
}

pub(super) fn is_canceled(vm: &Vm, fired: Value) -> bool {
    is_set(vm, object(fired), event::CANCELED)
}

/// An event with a default action.
pub(super) fn unless_canceled(
    vm: &mut Vm,
    target: Ref,
    kind: (&str, &str),
    details: &[Detail],
    action: Steps,
) -> JsResult<()> {
    let firing = step(vm, target, kind, details);
    if !is_in_task_steps(vm) {
        firing.take(vm)?;
        return if is_canceled(vm, firing.values[1]) { Ok(()) } else { action.take(vm) };
    }
    // The action is the next item on the agenda when this runs.
    let guard = Steps::new(&firing.values[1..], |vm, values| {
        if is_canceled(vm, values[0]) {
            loopcheck_host::turn::skip_step(vm);
        }
        Ok(())
    });
    in_order(vm, vec![firing, guard, action])
}

/// Whether an event comes that need not. A repro has only the runs without it.
pub(super) fn happens_too(vm: &mut Vm, what: &'static str) -> bool {
    let host = host_of(vm);
    let happens = host.is_version_2() && host.choose_openly(2) == 1;
    host.label(|| format!("{what} {}", if happens { "happens" } else { "does not happen" }));
    if happens {
        host.cannot_be_forced(what);
    }
    happens
}
