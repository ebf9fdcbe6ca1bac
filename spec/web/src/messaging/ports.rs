//! `MessageChannel` and `MessagePort`. A port that was never transferred holds its messages in this heap.
//!
//! <https://html.spec.whatwg.org/#message-ports>

use loopcheck_event_loop::{Quirk, Source};
use loopcheck_host::channels::{self, Letter, PortId};
use loopcheck_host::work::{Steps, Task};
use loopcheck_host::{host_of, settings_of};
use loopcheck_script::{Call, JsResult, OnWrite, Ref, Site, Value, Vm};

use super::{manual, message, shipped, state};
use crate::events::handlers::define_handler;
use crate::events::hooks::Targets;
use crate::events::target;
use crate::idl::{
    define_interface, define_slots, illegal_constructor, illegal_invocation, is_set, prototype_for_new, prototype_of,
    require_arguments,
};

pub const PORT: &str = "MessagePort";

/// A port's slots, after its listeners. The first is the other end, or once it is shipped its own [`PortId`].
const LINK: usize = 1;
const STARTED: usize = 2;
const DETACHED: usize = 3;

#[derive(Clone, Debug, Hash)]
pub(super) struct Queued {
    port: Ref,
    message: Value,
    at: Site,
    /// Whether a task is queued for it.
    is_deliverable: bool,
}

pub(super) fn install(vm: &mut Vm) {
    let channel = define_interface(vm, "MessageChannel", None, new_channel);
    define_slots(vm, channel, "MessageChannel", &[("port1", 0), ("port2", 1)]);
    let port = target::define_target(vm, PORT, illegal_constructor);
    vm.define_methods(
        port,
        &[
            ("postMessage", 1, post),
            ("close", 0, close),
            ("start", 0, |vm, call| this_port(vm, call).and_then(|port| start(vm, port)).map(|()| Value::Undefined)),
        ],
    );
    ["message", "messageerror"].into_iter().for_each(|name| define_handler(vm, port, name));
    vm.lacks(port, "MessagePort's ", "onclose", OnWrite::Refuse);
    host_of(vm).settings_mut::<Targets>().after_handler.push(|vm, target, name| {
        if vm.record_class(target) == Some(PORT) && vm.to_text(name)? == "message" { start(vm, target) } else { Ok(()) }
    });
}

pub(super) fn new_port(vm: &mut Vm) -> Ref {
    let port = vm.new_record(prototype_of(vm, PORT), PORT, &[Value::Undefined; DETACHED + 1]);
    (settings_of::<super::Dialect>(vm).track)(vm, port);
    port
}

fn new_channel(vm: &mut Vm, call: &Call) -> JsResult {
    let prototype = prototype_for_new(vm, call)?;
    let [first, second] = [(); 2].map(|()| new_port(vm));
    vm.set_slot(first, LINK, second);
    vm.set_slot(second, LINK, first);
    if !settings_of::<super::Dialect>(vm).has_local_queue {
        ship(vm, first)?;
    }
    Ok(vm.new_record(prototype, "MessageChannel", &[first.into(), second.into()]).into())
}

fn this_port(vm: &mut Vm, call: &Call) -> JsResult<Ref> {
    vm.as_record(call.this, PORT).ok_or_else(|| illegal_invocation(vm))
}

pub fn is_detached(vm: &Vm, port: Ref) -> bool {
    is_set(vm, port, DETACHED)
}

pub fn shipped_id(vm: &Vm, port: Ref) -> Option<PortId> {
    PortId::of(vm.slot(port, LINK))
}

fn post(vm: &mut Vm, call: &Call) -> JsResult {
    require_arguments(vm, call, PORT, 1)?;
    let (sender, transfer) = (this_port(vm, call)?, message::transfer_of(vm, call)?);
    let transfer = message::transfer_list(vm, transfer)?;
    if transfer.contains(&sender) {
        return Err(message::data_clone_error(vm, "A port cannot be transferred through itself."));
    }
    let (message, at) = (message::with_list(vm, call.argument(0), &transfer)?, vm.site());
    if let Some(id) = shipped_id(vm, sender) {
        channels::post(vm, id.other_end(), message)?;
        message::let_go(vm, message)?;
    } else if let Value::Object(port) = vm.slot(sender, LINK) {
        let is_deliverable = is_set(vm, port, STARTED);
        let follows_its_own = state(vm).local.back().is_some_and(|last| last.port == port);
        state(vm).local.push_back(Queued { port, message, at, is_deliverable });
        if is_deliverable {
            queue_delivery(vm, at);
            // To ask again for each of a burst would be quadratic.
            if !follows_its_own {
                let_overtake(vm, port)?;
            }
        }
    }
    Ok(Value::Undefined)
}

/// Engines have a pipe for each port. That shows once two have messages, and then this one gets a queue of its own.
fn let_overtake(vm: &mut Vm, port: Ref) -> JsResult<()> {
    let waits = |queued: &Queued, is_own: bool| queued.is_deliverable && (queued.port == port) == is_own;
    let has_rival = [true, false].into_iter().all(|is_own| state(vm).local.iter().any(|queued| waits(queued, is_own)));
    if has_rival && host_of(vm).has_quirk(Quirk::PortOvertaking) {
        ship(vm, port)?;
    }
    Ok(())
}

/// The task delivers the oldest message whose port has started.
fn queue_delivery(vm: &mut Vm, at: Site) {
    let steps = Steps::new(&[], |vm, _| {
        let local = &mut state(vm).local;
        let oldest = local.iter().position(|queued| queued.is_deliverable).and_then(|index| local.remove(index));
        let Queued { port, message, .. } = oldest.expect("one task is queued for each deliverable message");
        message::deliver(vm, port, message, Value::Null, "")
    });
    let task = Task::new("a port message", Some(at), &manual::PORT_UNSHIPPED, steps);
    host_of(vm).queue_task(Source::Port, task);
}

/// Takes a local port's messages out of the shared queue, with their tasks.
fn take_messages(vm: &mut Vm, port: Ref) -> Vec<Queued> {
    let (own, others): (Vec<_>, Vec<_>) = state(vm).local.drain(..).partition(|queued| queued.port == port);
    state(vm).local = others.into();
    for _ in own.iter().filter(|queued| queued.is_deliverable) {
        host_of(vm).cancel_task(Source::Port);
    }
    own
}

/// `port-enable`. The messages that the port held keep their place in the order of posting.
pub fn start(vm: &mut Vm, port: Ref) -> JsResult<()> {
    if is_set(vm, port, STARTED) {
        return Ok(());
    }
    vm.set_slot(port, STARTED, true);
    if let Some(id) = shipped_id(vm, port) {
        shipped::listen(vm, id, port);
        return Ok(());
    }
    let from_its_first = state(vm).local.iter().skip_while(|queued| queued.port != port);
    if from_its_first.into_iter().any(|queued| queued.port != port) && host_of(vm).has_quirk(Quirk::PortStartOrder) {
        let held = take_messages(vm, port);
        state(vm).local.extend(held);
    }
    let mut released = Vec::new();
    for queued in state(vm).local.iter_mut().filter(|queued| queued.port == port) {
        queued.is_deliverable = true;
        released.push(queued.at);
    }
    for at in released {
        host_of(vm).cite(&manual::PORT_ENABLE);
        queue_delivery(vm, at);
    }
    let_overtake(vm, port)
}

/// Only Node stops a port again, and there all are shipped.
pub fn stop(vm: &mut Vm, port: Ref) {
    vm.set_slot(port, STARTED, false);
    shipped_id(vm, port).into_iter().for_each(|id| shipped::stop_listening(vm, id));
}

/// `port-close`.
fn close(vm: &mut Vm, call: &Call) -> JsResult {
    let port = this_port(vm, call)?;
    host_of(vm).cite(&manual::PORT_CLOSE);
    vm.set_slot(port, DETACHED, true);
    if let Some(id) = shipped_id(vm, port) {
        if host_of(vm).channel(id).has_letters(id) && host_of(vm).has_quirk(Quirk::PortClose) {
            shipped::drop_letters(vm, id);
        }
        return channels::close(vm, id).map(|()| Value::Undefined);
    }
    if state(vm).local.iter().any(|queued| queued.port == port) && host_of(vm).has_quirk(Quirk::PortClose) {
        take_messages(vm, port);
    }
    for end in vm.slot(port, LINK).as_object().into_iter().chain([port]) {
        vm.set_slot(end, LINK, Value::Undefined);
    }
    Ok(Value::Undefined)
}

/// `port-shipped`: both ends leave the local queue.
fn ship(vm: &mut Vm, port: Ref) -> JsResult<PortId> {
    let (id, other) = (host_of(vm).new_channel(), vm.slot(port, LINK).as_object());
    for (end, id) in [(port, id)].into_iter().chain(other.map(|other| (other, id.other_end()))) {
        vm.set_slot(end, LINK, id);
        for Queued { message, at, .. } in take_messages(vm, end) {
            let parcel = vm.pack(message)?;
            channels::deposit(vm, id, Letter { parcel, at, is_remote: false })?;
        }
        if is_set(vm, end, STARTED) {
            shipped::listen(vm, id, end);
        }
    }
    if other.is_none() {
        host_of(vm).channel(id).disentangle(id);
    }
    Ok(id)
}

/// The successor takes over the port's channel and its messages, and is not started.
pub(super) fn transfer(vm: &mut Vm, port: Ref, successor: Ref) -> JsResult<()> {
    let id = shipped_id(vm, port).map_or_else(|| ship(vm, port), Ok)?;
    shipped::stop_listening(vm, id);
    vm.set_slot(successor, LINK, id);
    detach(vm, port);
    Ok(())
}

pub fn detach(vm: &mut Vm, port: Ref) {
    vm.set_slot(port, LINK, Value::Undefined);
    vm.set_slot(port, DETACHED, true);
}
