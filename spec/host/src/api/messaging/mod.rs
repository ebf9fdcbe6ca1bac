//! Messages: to the window, through ports, and to other loops.
//!
//! <https://html.spec.whatwg.org/#web-messaging>

mod broadcast;
pub(crate) mod manual;
mod message;
pub(crate) mod ports;
pub(crate) mod shipped;
mod window;
pub(crate) mod worker;

use std::collections::{BTreeMap, VecDeque};

use loopcheck_script::{Ref, Vm};

use crate::api::host_of;
use crate::host::Scope;

/// What the future depends on, outside the heap.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct State {
    /// `port-unshipped`: the messages of all local ports, in order of posting.
    local: VecDeque<ports::Queued>,
    /// Where the messages go of each shipped port that this loop has started.
    listening: BTreeMap<shipped::PortId, Ref>,
    /// The open broadcast channels, oldest first.
    broadcasts: Vec<Ref>,
    family: worker::Family,
}

pub(crate) fn install(vm: &mut Vm) {
    message::install(vm);
    ports::install(vm);
    broadcast::install(vm);
    match host_of(vm).scope {
        Scope::Window => {
            window::install(vm);
            worker::install(vm);
        }
        Scope::Worker => {
            worker::install(vm);
            worker::install_inside(vm);
        }
        Scope::Server | Scope::Node => {}
    }
}

fn state(vm: &mut Vm) -> &mut State {
    &mut host_of(vm).world.messaging
}
