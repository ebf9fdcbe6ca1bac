//! Channels between agents: pairs of ports, each with a mailbox.
//!
//! A port may move from agent to agent, so its letters wait in no heap. The agent that listens to it
//! [hears](crate::Hooks::letter_arrived) of each, and queues one task for it.

use std::collections::{BTreeMap, VecDeque};

use loopcheck_event_loop::Source;
use loopcheck_script::{JsResult, Parcel, Site, Usage, Value, Vm};

use crate::agents::{Effect, LoopId, Mail, Recipient, emit};
use crate::host_of;

/// The noun of a [`Usage`] whose name is only a number.
pub const PORT: &str = "a message port";

/// The two ends of a channel differ in the lowest bit. The number is also that of the port's task source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PortId(u32);

/// The host's own sources come before this.
const FIRST_PORT: u32 = 4;

impl PortId {
    pub fn of(value: Value) -> Option<Self> {
        value.as_plain_number().map(|number| PortId(number as u32))
    }

    pub fn source(self) -> Source {
        Source::Channel(self.0)
    }

    pub(crate) fn channel(self) -> u32 {
        self.0 >> 1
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
pub struct Letter {
    pub parcel: Parcel,
    pub at: Site,
    /// One of Node's threads has posted it to another.
    pub is_remote: bool,
}

#[derive(Clone, Debug, Default, Hash)]
struct Mailbox {
    listener: Option<LoopId>,
    letters: VecDeque<Letter>,
    is_closed: bool,
}

#[derive(Clone, Debug, Default, Hash)]
pub struct Ports {
    channels: u32,
    /// One that is missing takes no more letters, and has none.
    mailboxes: BTreeMap<PortId, Mailbox>,
}

impl Ports {
    pub(crate) fn is_unused(&self) -> bool {
        self.channels == 0
    }

    pub(crate) fn new_channel(&mut self) -> PortId {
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

    pub(crate) fn heard_by(&self, listener: LoopId) -> Vec<PortId> {
        self.mailboxes.iter().filter(|(_, mailbox)| mailbox.listener == Some(listener)).map(|(&port, _)| port).collect()
    }

    pub fn is_closed(&self, port: PortId) -> bool {
        self.mailboxes.get(&port).is_none_or(|mailbox| mailbox.is_closed)
    }

    pub fn has_letters(&self, port: PortId) -> bool {
        self.mailboxes.get(&port).is_some_and(|mailbox| !mailbox.letters.is_empty())
    }

    pub fn take_letter(&mut self, port: PortId) -> Option<Letter> {
        self.mailboxes.get_mut(&port)?.letters.pop_front()
    }

    /// Nothing that was or will be posted to this port arrives. Nobody may be listening to it.
    pub fn discard(&mut self, port: PortId) {
        self.mailboxes.remove(&port);
    }
}

fn mailbox(vm: &mut Vm, port: PortId) -> Option<&mut Mailbox> {
    host_of(vm).channel(port).mailboxes.get_mut(&port)
}

pub fn post(vm: &mut Vm, to: PortId, message: Value) -> JsResult<()> {
    let letter = Letter { parcel: vm.pack(message)?, at: vm.site(), is_remote: false };
    vm.note_use(|vm| {
        let (name, deed) = (to.0.to_string(), "posts a message to it".into());
        Usage { holder: None, noun: PORT, name, writes: true, deed, at: vm.site() }
    });
    emit(vm, Effect::Post(to, letter))
}

/// What posting does, once it is released.
pub fn deposit(vm: &mut Vm, port: PortId, letter: Letter) -> JsResult<()> {
    /// Each letter is copied and hashed with every state.
    const LETTER_WORK: u64 = 200;
    let (own, at, is_remote) = (host_of(vm).id, letter.at, letter.is_remote);
    let Some(mailbox) = mailbox(vm, port).filter(|mailbox| !mailbox.is_closed) else {
        return (host_of(vm).hooks.letter_lost)(vm, letter);
    };
    mailbox.letters.push_back(letter);
    match mailbox.listener {
        None => {}
        Some(listener) if listener == own => announce(vm, port, at, is_remote),
        Some(listener) => {
            let note = vm.new_array(vec![port.into(), at.source.into(), at.offset.into()]);
            let parcel = vm.pack(note.into())?;
            host_of(vm).turn.mail.push(Mail { to: Recipient::Loop(listener), parcel, arrive: hear_of_letter });
        }
    }
    vm.spend_on_state(LETTER_WORK)
}

fn announce(vm: &mut Vm, port: PortId, at: Site, is_remote: bool) {
    let before = std::mem::replace(&mut host_of(vm).turn.threads.is_remote, is_remote);
    (host_of(vm).hooks.letter_arrived)(vm, port, at);
    host_of(vm).turn.threads.is_remote = before;
}

fn hear_of_letter(vm: &mut Vm, _: LoopId, note: Value) -> JsResult<()> {
    let parts = vm.list_from_array_like(note)?;
    let at = Site { source: vm.to_uint32(parts[1])?, offset: vm.to_uint32(parts[2])? };
    let port = PortId(vm.to_uint32(parts[0])?);
    (host_of(vm).hooks.letter_arrived)(vm, port, at);
    Ok(())
}

/// Closes both ends, in its turn among this agent's effects on others.
pub fn close(vm: &mut Vm, port: PortId) -> JsResult<()> {
    emit(vm, Effect::Disentangle(port))
}

/// What closing does, once it is released. In Node the other end is told.
pub(crate) fn disentangle(vm: &mut Vm, port: PortId) -> JsResult<()> {
    let (host, other_end) = (host_of(vm), port.other_end());
    let is_news = host.is_among_threads() && !host.channel(port).is_closed(other_end);
    host.channel(port).disentangle(port);
    if is_news && !(host_of(vm).hooks.holds_port)(vm, other_end) {
        let arrive =
            |vm: &mut Vm, _, port| PortId::of(port).map_or(Ok(()), |it| (host_of(vm).hooks.port_closed)(vm, it));
        let parcel = vm.pack(other_end.into())?;
        host_of(vm).turn.mail.push(Mail { to: Recipient::AllOthers, parcel, arrive });
    }
    Ok(())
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
