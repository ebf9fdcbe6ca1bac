//! Channels between agents: pairs of ports, each with a mailbox.
//!
//! A port may move from agent to agent, so its letters wait in no heap. The agent that listens to it
//! [hears](crate::Hooks::letter_arrived) of each, and queues one task for it.

use loopcheck_script::{JsResult, Usage, Value, Vm};

use crate::agents::emit;
pub use crate::delivery::deposit;
use crate::delivery::{announce, mailbox};
use crate::effect::Effect;
use crate::host_of;
pub use crate::ports::{Letter, PortId, Ports};

/// The noun of a [`Usage`] whose name is only a number.
pub const PORT: &str = "a message port";

pub fn post(vm: &mut Vm, to: PortId, message: Value) -> JsResult<()> {
    let letter = Letter { parcel: vm.pack(message)?, at: vm.site(), is_remote: false };
    vm.note_use(|vm| {
        let (name, deed) = (to.0.to_string(), "posts a message to it".into());
        Usage { holder: None, noun: PORT, name, writes: true, deed, at: vm.site() }
    });
    emit(vm, Effect::Post(to, letter))
}

/// Closes both ends, in its turn among this agent's effects on others.
pub fn close(vm: &mut Vm, port: PortId) -> JsResult<()> {
    emit(vm, Effect::Disentangle(port))
}

/// The running agent hears of the letters that wait, and of all that follow.
pub fn listen(vm: &mut Vm, port: PortId) {
    let own = host_of(vm).id;
    let Some(mailbox) = mailbox(vm, port) else { return };
    mailbox.listener = Some(own);
    let held: Vec<_> = mailbox.letters.iter().map(|letter| (letter.at, letter.is_remote)).collect();
    held.into_iter().for_each(|(at, is_remote)| announce(vm, port, at, is_remote));
}

/// Takes back the port's tasks, and leaves its letters for whoever listens next.
pub fn stop_listening(vm: &mut Vm, port: PortId) {
    let tasks = mailbox(vm, port).and_then(|mailbox| mailbox.listener.take().map(|_| mailbox.letters.len()));
    (0..tasks.unwrap_or(0)).for_each(|_| host_of(vm).cancel_task(port.source()));
}
