//! The Web APIs that the model has, and the names of those that it lacks.

pub(crate) mod console;
pub(crate) mod crypto;
pub(crate) mod dom;
mod encoding;
pub(crate) mod events;
pub(crate) mod history;
mod idl;
mod idle;
pub(crate) mod loading;
mod locks;
pub(crate) mod manual;
mod media;
pub(crate) mod messaging;
pub(crate) mod missing;
pub(crate) mod network;
pub(crate) mod performance;
mod scheduler;
pub(crate) mod timers;
pub(crate) mod window;

pub(crate) use events::{abort, dispatch, errors, event, target};
pub(crate) use idl::*;
use loopcheck_script::Vm;

use crate::host::{Host, Scope};

pub(crate) fn host_of(vm: &mut Vm) -> &mut Host {
    vm.host_mut()
}

pub(crate) fn install(vm: &mut Vm) {
    events::install(vm);
    console::install(vm);
    crypto::install(vm);
    encoding::install(vm);
    messaging::install(vm);
    network::install(vm);
    timers::install(vm);
    window::install(vm);
    performance::install(vm);
    let scope = host_of(vm).scope;
    if matches!(scope, Scope::Window | Scope::Worker) {
        scheduler::install(vm);
    }
    if scope == Scope::Window {
        history::install(vm);
        idle::install(vm);
        locks::install(vm);
        media::install(vm);
    }
    missing::install(vm);
    dom::install(vm);
    loading::install(vm);
    if scope == Scope::Node {
        crate::node::install(vm);
    }
}
