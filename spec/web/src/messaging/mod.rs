//! Messages: to the window, through ports, and to other loops.
//!
//! <https://html.spec.whatwg.org/#web-messaging>

mod broadcast;
pub(crate) mod manual;
pub mod message;
pub mod ports;
pub mod shipped;
pub(crate) mod window;

use std::collections::{BTreeMap, VecDeque};

use loopcheck_host::channels::PortId;
use loopcheck_host::work::Task;
use loopcheck_host::{Api, host_of};
use loopcheck_script::{JsResult, Ref, Vm};

/// What the future depends on, outside the heap.
#[derive(Clone, Debug, Default, Hash)]
struct State {
    /// `port-unshipped`: the messages of all local ports, in order of posting.
    local: VecDeque<ports::Queued>,
    /// Where the messages go of each shipped port that this loop has started.
    listening: BTreeMap<PortId, Ref>,
    /// The open broadcast channels, oldest first.
    broadcasts: Vec<Ref>,
}

/// What an implementation does its own way.
#[derive(Clone, Copy)]
pub struct Dialect {
    /// Whether local ports share one queue, by `port-unshipped`.
    pub has_local_queue: bool,
    /// Is told of each new port.
    pub track: fn(&mut Vm, Ref),
    /// May amend the task that delivers a message to a target.
    pub delivery: fn(&mut Vm, Ref, Task) -> Task,
    /// May shorten a transfer list, or refuse it.
    pub transferable: fn(&mut Vm, Vec<Ref>) -> JsResult<Vec<Ref>>,
    /// What a reader would call a message to a target.
    pub describe: fn(&Vm, Ref) -> String,
}

impl Default for Dialect {
    fn default() -> Self {
        Dialect {
            has_local_queue: true,
            track: |_, _| {},
            delivery: |_, _, task| task,
            transferable: |_, list| Ok(list),
            describe: |_, _| "a port message".into(),
        }
    }
}

/// `structuredClone` and `MessageChannel`.
pub const PORTS: Api = Api::new(|vm| {
    message::install(vm);
    ports::install(vm);
    host_of(vm).hooks.letter_arrived = shipped::queue_delivery;
})
.with_manual(&[
    &manual::WINDOW_MESSAGE,
    &manual::PORT_UNSHIPPED,
    &manual::PORT_ENABLE,
    &manual::PORT_CLOSE,
    &manual::BROADCAST,
]);
pub const BROADCAST_CHANNEL: Api = Api::new(broadcast::install);
/// `window.postMessage`.
pub const TO_WINDOW: Api = Api::new(window::install);

fn state(vm: &mut Vm) -> &mut State {
    host_of(vm).state()
}
