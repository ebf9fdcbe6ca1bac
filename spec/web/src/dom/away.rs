//! The user turns to another window or tab and comes back, and the network goes and returns.
//!
//! <https://html.spec.whatwg.org/multipage/interaction.html#page-visibility>

use loopcheck_host::host_of;
use loopcheck_host::work::Steps;
use loopcheck_script::intrinsics::GLOBAL;
use loopcheck_script::{JsResult, Value, Vm};

use super::fire::{self, BUBBLES, in_order};
use super::focus;
use super::node::document;
use crate::surroundings::conditions::{attention, is_offline, may_go_offline, set_offline};
use crate::timers;

pub(super) fn is_away(vm: &mut Vm) -> bool {
    attention(vm).is_some_and(|it| it.is_blurred)
}

/// The element that has the focus is told that it loses it, and stays the active one.
pub(super) fn blur(vm: &mut Vm) -> JsResult<()> {
    if attention(vm).is_none_or(|it| std::mem::replace(&mut it.is_blurred, true)) {
        return Ok(());
    }
    let mut steps: Vec<Steps> =
        focus::focused(vm).map(|it| focus::departure(vm, it, None)).into_iter().flatten().collect();
    steps.push(fire::step(vm, GLOBAL, ("Event", "blur"), &[]));
    in_order(vm, steps)
}

pub(super) fn hide(vm: &mut Vm) -> JsResult<()> {
    if attention(vm).is_none_or(|it| std::mem::replace(&mut it.is_hidden, true)) {
        return Ok(());
    }
    fire::now(vm, document(vm), ("Event", "visibilitychange"), &[BUBBLES])
}

pub(super) fn come_back(vm: &mut Vm) -> JsResult<()> {
    let focus = Steps::new(&[], |vm, _| {
        if attention(vm).is_none_or(|it| !std::mem::take(&mut it.is_blurred)) {
            return Ok(());
        }
        let window = fire::step(vm, GLOBAL, ("Event", "focus"), &[]);
        let element = focus::focused(vm).map(|it| Steps::new(&[it.into(), Value::Null], focus::announce_arrival));
        in_order(vm, [window].into_iter().chain(element).collect())
    });
    if attention(vm).is_none_or(|it| !std::mem::take(&mut it.is_hidden)) {
        return focus.take(vm);
    }
    timers::resume_frames(vm);
    fire::and_then(vm, document(vm), ("Event", "visibilitychange"), &[BUBBLES], focus)
}

pub(super) fn connect(vm: &mut Vm, is_online: bool) -> JsResult<()> {
    if !may_go_offline(vm) || is_offline(vm) != is_online {
        return Ok(());
    }
    if host_of(vm).has_other_agents() {
        vm.assume("Only the page hears of going offline or online. No worker gets those events.");
    }
    set_offline(vm, !is_online);
    fire::now(vm, GLOBAL, ("Event", if is_online { "online" } else { "offline" }), &[])
}
