//! The two ends of each channel, and the letters that wait in them.

use std::collections::{BTreeMap, VecDeque};

use loopcheck_event_loop::Source;
use loopcheck_script::{Parcel, Site, Value};

use crate::LoopId;

/// The two ends of a channel differ in the lowest bit. The number is also that of the port's task source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PortId(pub(crate) u32);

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
pub(crate) struct Mailbox {
    pub listener: Option<LoopId>,
    pub letters: VecDeque<Letter>,
    pub is_closed: bool,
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

    pub(crate) fn mailbox(&mut self, port: PortId) -> Option<&mut Mailbox> {
        self.mailboxes.get_mut(&port)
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
