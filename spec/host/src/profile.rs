//! What an agent is made of: which loop it has, and which APIs.

use loopcheck_event_loop::manual::Entry;
use loopcheck_event_loop::node;
use loopcheck_script::{JsResult, Vm};

#[derive(Debug)]
pub struct Profile {
    pub kind: AgentKind,
    pub event_loop: LoopKind,
    /// In the order of installing. A later one may build on an earlier one, or replace parts of it.
    pub apis: &'static [Api],
}

/// Each is a static, and is known by its address.
impl PartialEq for Profile {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// Its place among the agents of a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AgentKind {
    /// It runs the entry file.
    Main,
    /// Another agent can end it in the middle of a turn.
    Worker,
    /// It never ends, and what it leaves waiting is for its clients to miss.
    Server,
}

#[derive(Clone, Copy, Debug)]
pub enum LoopKind {
    Html,
    /// With what runs one of its turns, since that loop's work is all the process's: its ticks, its events, its exit.
    Node(fn(&mut Vm, node::Turn) -> JsResult<()>),
}

#[derive(Clone, Copy, Debug)]
pub struct Api {
    /// Defines its objects, its [settings](crate::Host::settings_mut) and its [hooks](crate::Hooks), before any program
    /// has run.
    pub install: fn(&mut Vm),
    pub manual: &'static [&'static Entry],
}

impl Api {
    pub const fn new(install: fn(&mut Vm)) -> Self {
        Api { install, manual: &[] }
    }

    pub const fn with_manual(self, manual: &'static [&'static Entry]) -> Self {
        Api { manual, ..self }
    }
}
