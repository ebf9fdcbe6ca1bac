//! `port-shipped`: the ports that have been transferred, and those between a worker and its parent.

use loopcheck_host::channels::{self, PortId};
use loopcheck_host::work::{Steps, Task};
use loopcheck_host::{host_of, settings_of};
use loopcheck_script::{JsResult, Ref, Site, Value, Vm};

use super::{manual, message, state};

/// The port whose message this turn delivers.
#[derive(Clone, Default)]
pub struct Receiving(pub Option<PortId>);

pub(super) fn queue_delivery(vm: &mut Vm, port: PortId, at: Site) {
    let steps = Steps::new(&[port.into()], |vm, values| {
        let port = PortId::of(values[0]).expect("the task was given a port");
        let letter = host_of(vm).channel(port).take_letter(port);
        let message = vm.unpack(&letter.expect("one task is queued for each letter").parcel)?;
        message::take_in(vm, message)?;
        host_of(vm).turn_state::<Receiving>().0 = Some(port);
        let target = state(vm).listening[&port];
        message::deliver(vm, target, message, Value::Null, "")
    });
    let (target, dialect) = (state(vm).listening[&port], settings_of::<super::Dialect>(vm));
    let task = Task::new((dialect.describe)(vm, target), Some(at), &manual::PORT_SHIPPED, steps);
    let task = (dialect.delivery)(vm, target, task);
    host_of(vm).queue_task(port.source(), task);
}

/// Takes the port's oldest message out of its turn, and gives the data.
pub fn take_now(vm: &mut Vm, port: PortId) -> JsResult<Option<Value>> {
    let Some(letter) = host_of(vm).channel(port).take_letter(port) else { return Ok(None) };
    if target_of(vm, port).is_some() {
        host_of(vm).cancel_task(port.source());
    }
    let message = vm.unpack(&letter.parcel)?;
    message::take_in(vm, message).and_then(|_| vm.get(message, 0)).map(Some)
}

/// Starts the port. Its messages are fired at `target`.
pub(crate) fn listen(vm: &mut Vm, port: PortId, target: Ref) {
    state(vm).listening.insert(port, target);
    channels::listen(vm, port);
}

/// Where the messages go of a port that has been started.
pub(crate) fn target_of(vm: &mut Vm, port: PortId) -> Option<Ref> {
    state(vm).listening.get(&port).copied()
}

/// Forgets that, for a port to which nothing can be posted.
pub(crate) fn take_target(vm: &mut Vm, port: PortId) -> Option<Ref> {
    state(vm).listening.remove(&port)
}

/// Takes back the port's tasks, and leaves its letters for whoever starts it next.
pub(super) fn stop_listening(vm: &mut Vm, port: PortId) {
    state(vm).listening.remove(&port);
    channels::stop_listening(vm, port);
}

/// Nothing that was or will be posted to this port arrives.
pub fn drop_letters(vm: &mut Vm, port: PortId) {
    stop_listening(vm, port);
    host_of(vm).channel(port).discard(port);
}
