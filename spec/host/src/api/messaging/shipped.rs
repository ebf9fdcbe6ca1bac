//! `port-shipped`: the ports that have been transferred, and those between a worker and its parent.
//!
//! Such a port may move from loop to loop, so its messages wait in no heap. The loop that has started it has one task
//! queued for each of them.

use std::collections::{BTreeMap, VecDeque};

use loopcheck_event_loop::{Rule, Source};
use loopcheck_script::{JsResult, Parcel, Ref, Site, Value, Vm};

use super::{manual, message, state, worker};
use crate::api::host_of;
use crate::loops::{Effect, LoopId, Mail, Recipient, emit};
use crate::work::{Steps, Task};

/// The two ends of a channel differ in the lowest bit. The number is also that of the port's task source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PortId(u32);

/// The host's own sources come before this.
const FIRST_PORT: u32 = 4;

impl PortId {
    pub fn of(value: Value) -> Option<Self> {
        if let Value::Number(number) = value { Some(PortId(number as u32)) } else { None }
    }

    pub fn source(self) -> Source {
        Source::Channel(self.0)
    }

    pub fn other_end(self) -> Self {
        PortId(self.0 ^ 1)
    }
}

impl From<PortId> for Value {
    fn from(port: PortId) -> Self {
        port.0.into()
    }
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct Letter {
    pub parcel: Parcel,
    pub at: Site,
}

#[derive(Clone, Debug, Default, Hash)]
struct Mailbox {
    listener: Option<LoopId>,
    letters: VecDeque<Letter>,
    is_closed: bool,
}

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Ports {
    channels: u32,
    /// One that is missing takes no more letters, and has none.
    mailboxes: BTreeMap<PortId, Mailbox>,
}

impl Ports {
    pub fn is_unused(&self) -> bool {
        self.channels == 0
    }

    pub(super) fn new_channel(&mut self) -> PortId {
        let port = PortId(FIRST_PORT + 2 * self.channels);
        self.channels += 1;
        self.mailboxes.extend([port, port.other_end()].map(|end| (end, Mailbox::default())));
        port
    }

    pub fn disentangle(&mut self, port: PortId) {
        for end in [port, port.other_end()] {
            self.mailboxes.entry(end).and_modify(|mailbox| mailbox.is_closed = true);
        }
        self.mailboxes.retain(|_, mailbox| !mailbox.is_closed || !mailbox.letters.is_empty());
    }

    pub fn forget_listener(&mut self, ended: LoopId) {
        self.mailboxes.retain(|_, mailbox| mailbox.listener != Some(ended));
    }

    pub fn is_closed(&self, port: PortId) -> bool {
        self.mailboxes.get(&port).is_none_or(|mailbox| mailbox.is_closed)
    }

    pub fn has_letters(&self, port: PortId) -> bool {
        self.mailboxes.get(&port).is_some_and(|mailbox| !mailbox.letters.is_empty())
    }
}

fn mailbox(vm: &mut Vm, port: PortId) -> Option<&mut Mailbox> {
    host_of(vm).commons.ports.mailboxes.get_mut(&port)
}

pub(super) fn post(vm: &mut Vm, to: PortId, message: Value) -> JsResult<()> {
    let letter = Letter { parcel: vm.pack(message)?, at: vm.site() };
    emit(vm, Effect::Post(to, letter))
}

/// What posting does, once it is released.
pub(crate) fn deposit(vm: &mut Vm, port: PortId, letter: Letter) -> JsResult<()> {
    /// Each letter is copied and hashed with every state.
    const LETTER_WORK: u64 = 200;
    let (own, at) = (host_of(vm).id, letter.at);
    let Some(mailbox) = mailbox(vm, port).filter(|mailbox| !mailbox.is_closed) else { return Ok(()) };
    mailbox.letters.push_back(letter);
    match mailbox.listener {
        None => {}
        Some(listener) if listener == own => queue_delivery(vm, port, at),
        Some(listener) => {
            let note = vm.new_array(vec![port.into(), at.source.into(), at.offset.into()]);
            let parcel = vm.pack(note.into())?;
            host_of(vm).turn.mail.push(Mail { to: Recipient::Loop(listener), parcel, arrive: hear_of_letter });
        }
    }
    vm.spend_on_state(LETTER_WORK)
}

fn hear_of_letter(vm: &mut Vm, _: LoopId, note: Value) -> JsResult<()> {
    let parts = vm.list_from_array_like(note)?;
    let at = Site { source: vm.to_uint32(parts[1])?, offset: vm.to_uint32(parts[2])? };
    let port = PortId(vm.to_uint32(parts[0])?);
    queue_delivery(vm, port, at);
    Ok(())
}

fn queue_delivery(vm: &mut Vm, port: PortId, at: Site) {
    let steps = Steps::new(&[port.into()], |vm, values| {
        let port = PortId(vm.to_uint32(values[0])?);
        let letter = mailbox(vm, port).and_then(|mailbox| mailbox.letters.pop_front());
        let message = vm.unpack(&letter.expect("one task is queued for each letter").parcel)?;
        host_of(vm).turn.receiving = Some(port);
        let target = state(vm).listening[&port];
        message::deliver(vm, target, message, Value::Null, "")
    });
    let target = state(vm).listening[&port];
    let task = Task::new(worker::describe_message(vm, target), Some(at), &manual::PORT_SHIPPED, steps);
    let task = crate::node::ports::in_context_of(vm, target, task);
    host_of(vm).apply(Rule::QueueTask(port.source(), task));
}

/// Starts the port. Its messages are fired at `target`.
pub(super) fn listen(vm: &mut Vm, port: PortId, target: Ref) {
    let own = host_of(vm).id;
    state(vm).listening.insert(port, target);
    let Some(mailbox) = mailbox(vm, port) else { return };
    mailbox.listener = Some(own);
    let held: Vec<Site> = mailbox.letters.iter().map(|letter| letter.at).collect();
    held.into_iter().for_each(|at| queue_delivery(vm, port, at));
}

/// Takes back the port's tasks, and leaves its letters for whoever starts it next.
pub(super) fn stop_listening(vm: &mut Vm, port: PortId) {
    state(vm).listening.remove(&port);
    let tasks = mailbox(vm, port).and_then(|mailbox| mailbox.listener.take().map(|_| mailbox.letters.len()));
    (0..tasks.unwrap_or(0)).for_each(|_| host_of(vm).apply(Rule::CancelTask(port.source())));
}

/// Nothing that was or will be posted to this port arrives.
pub(crate) fn drop_letters(vm: &mut Vm, port: PortId) {
    stop_listening(vm, port);
    host_of(vm).commons.ports.mailboxes.remove(&port);
}
