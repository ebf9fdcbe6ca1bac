//! `broadcast`: <https://html.spec.whatwg.org/#broadcasting-to-other-browsing-contexts>

use loopcheck_event_loop::{Quirk, Source};
use loopcheck_host::agents::{self, LATE_BROADCASTS, Recipient};
use loopcheck_host::host_of;
use loopcheck_host::work::{Steps, Task, object};
use loopcheck_script::{Call, JsResult, Ref, Site, Value, Vm};

use super::{manual, message, state};
use crate::events::handlers::define_handler;
use crate::events::{exception, target};
use crate::idl::{define_slots, illegal_invocation, is_set, prototype_for_new, require_arguments};
use crate::surroundings::ORIGIN;

const CLASS: &str = "BroadcastChannel";
const NAME: usize = 1;
/// Other agents do not reach it yet.
const IS_UNKNOWN: usize = 2;
/// The way to the browser's own process and back. Each leg may be as late as any task.
const RELAYS: u32 = 2;

pub(super) fn install(vm: &mut Vm) {
    let prototype = target::define_target(vm, CLASS, |vm, call| {
        let prototype = prototype_for_new(vm, call)?;
        require_arguments(vm, call, CLASS, 1)?;
        let name = vm.to_string(call.argument(0)).map(|name| vm.string(name))?;
        let channel = vm.new_record(prototype, CLASS, &[Value::Undefined, name, Value::Undefined]);
        let host = host_of(vm);
        if host.seat().tab > 0 {
            host.take_turns_apart();
            make_known(vm, channel)?;
        } else {
            if host.is_worker() && host.is_version_2() {
                make_known(vm, channel)?;
            }
            vm.assume("No other tab or window takes part in a `BroadcastChannel`.");
        }
        note_use(vm, name, false, "opens it");
        state(vm).broadcasts.push(channel);
        Ok(channel.into())
    });
    define_slots(vm, prototype, CLASS, &[("name", NAME)]);
    vm.define_methods(prototype, &[("postMessage", 1, post), ("close", 0, close)]);
    ["message", "messageerror"].into_iter().for_each(|name| define_handler(vm, prototype, name));
}

fn note_use(vm: &mut Vm, name: Value, writes: bool, deed: &str) {
    vm.note_use(|vm| {
        let (name, deed, at) = (vm.describe(name), deed.into(), vm.site());
        loopcheck_script::Usage { holder: None, noun: "the broadcast channel", name, writes, deed, at }
    });
}

/// That is an effect of its own, so two tabs or workers that each open a channel and post in one turn can both hear the other.
fn make_known(vm: &mut Vm, channel: Ref) -> JsResult<()> {
    vm.set_slot(channel, IS_UNKNOWN, true);
    let steps = Steps::new(&[channel.into()], |vm, values| {
        vm.set_slot(object(values[0]), IS_UNKNOWN, Value::Undefined);
        Ok(())
    });
    agents::act(vm, steps)
}

fn this_channel(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    vm.as_record(call.this, CLASS).ok_or_else(|| illegal_invocation(vm))
}

fn close(vm: &mut Vm, call: &Call) -> JsResult {
    let channel = this_channel(vm, call)?;
    state(vm).broadcasts.retain(|&open| open != channel);
    Ok(Value::Undefined)
}

fn post(vm: &mut Vm, call: &Call) -> JsResult {
    let sender = this_channel(vm, call)?;
    require_arguments(vm, call, CLASS, 1)?;
    if !state(vm).broadcasts.contains(&sender) {
        let fault = "Failed to execute 'postMessage' on 'BroadcastChannel': Channel is closed";
        return Err(exception::dom_exception(vm, "InvalidStateError", fault));
    }
    let (name, message, at) = (vm.slot(sender, NAME), message::with_list(vm, call.argument(0), &[])?, vm.site());
    note_use(vm, name, true, "posts a message to it");
    queue_for_each(vm, name, message, Some(sender), at)?;
    if host_of(vm).has_other_agents() {
        host_of(vm).break_silence();
        // Mail arrives between turns, where the run cannot go both ways.
        if host_of(vm).is_version_2() && host_of(vm).has_quirk(Quirk::BroadcastLate) {
            host_of(vm).has_quirk(Quirk::BroadcastSlow);
        }
        // Another tab may answer one broadcast before the next is made.
        if host_of(vm).seat().tab > 0 {
            host_of(vm).take_turns_apart();
        }
        let note = vm.new_array(vec![name, message, at.source.into(), at.offset.into()]);
        agents::send(vm, Recipient::AllOthers, note.into(), |vm, _, note| {
            let parts = vm.list_from_array_like(note)?;
            let at = Site { source: vm.to_uint32(parts[2])?, offset: vm.to_uint32(parts[3])? };
            queue_for_each(vm, parts[0], parts[1], None, at)
        })?;
    }
    Ok(Value::Undefined)
}

/// One task, and one copy, for each other channel of that name in this loop.
fn queue_for_each(vm: &mut Vm, name: Value, message: Value, sender: Option<Ref>, at: Site) -> JsResult<()> {
    for channel in state(vm).broadcasts.clone() {
        vm.spend(1)?;
        let is_missed = sender.is_none() && is_set(vm, channel, IS_UNKNOWN);
        if Some(channel) == sender || is_missed || !vm.strict_equals(vm.slot(channel, NAME), name) {
            continue;
        }
        let host = host_of(vm);
        let source = if host.has_quirk(Quirk::BroadcastLate) { LATE_BROADCASTS } else { Source::DomManipulation };
        let relays = if host.has_quirk(Quirk::BroadcastSlow) && host.is_version_2() { RELAYS } else { 0 };
        queue(vm, source, [channel.into(), message, relays.into()], at);
    }
    Ok(())
}

/// `values` are the channel, the message, and how many more tasks only pass it on.
fn queue(vm: &mut Vm, source: Source, values: [Value; 3], at: Site) {
    let what = if values[2] == 0.into() { "a broadcast" } else { "a broadcast on its way" };
    let steps = Steps::new(&[&values[..], &[at.source.into(), at.offset.into()]].concat(), |vm, values| {
        if !state(vm).broadcasts.contains(&object(values[0])) {
            return Ok(());
        }
        if let Some(relays) = vm.to_uint32(values[2])?.checked_sub(1) {
            let at = Site { source: vm.to_uint32(values[3])?, offset: vm.to_uint32(values[4])? };
            queue(vm, LATE_BROADCASTS, [values[0], values[1], relays.into()], at);
            return Ok(());
        }
        let copy = vm.structured_clone(values[1])?.unwrap_or(values[1]);
        message::deliver(vm, object(values[0]), copy, Value::Null, ORIGIN)
    });
    host_of(vm).queue_task(source, Task::new(what, Some(at), &manual::BROADCAST, steps));
}
