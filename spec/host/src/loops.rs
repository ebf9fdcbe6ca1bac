//! What one loop does to the others: the window, its workers and the server.
//!
//! Each loop has a heap and an event loop of its own, and takes whole turns. But loops run at once, so another loop may
//! act between any two [`Effect`]s of a turn. A turn therefore has its first effect at once, and leaves the rest in an
//! outbox. Until that is empty the loop's only turn is to release the next. Nothing else that a script does can be seen
//! from outside, so this gives every interleaving.

use std::collections::{BTreeSet, VecDeque};

use loopcheck_event_loop::{Rule, Source};
use loopcheck_script::{JsResult, Parcel, Value, Vm};

use crate::api::host_of;
use crate::api::messaging::shipped::{self, Letter, PortId, Ports};
use crate::host::{Host, Scope};
use crate::work::{Steps, Task};
use crate::{Line, manual, record};

/// Loops are numbered in the order of their creation.
pub type LoopId = u16;

/// The entry file's.
pub const MAIN: LoopId = 0;
/// If there is one.
pub(crate) const SERVER: LoopId = 1;

/// The task sources that the host keeps for itself. Ports are numbered after them.
pub(crate) const OUTBOX: Source = Source::Channel(0);
pub(crate) const TERMINATION: Source = Source::Channel(1);
pub(crate) const LATE_BROADCASTS: Source = Source::Channel(2);

/// What all loops share. It holds no address.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Commons {
    /// How many loops there have been, besides the main one.
    pub loops: LoopId,
    pub ports: Ports,
    /// The requests that a client or the server may still speak of.
    pub tickets: BTreeSet<String>,
    pub engines: crate::Engines,
    pub unknowns: crate::unknown::Unknowns,
    /// In a single run: by how many microseconds `Date` and `performance.now()` start later than usual.
    pub later_start: [i64; 2],
}

/// A loop's own part in this.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Life {
    pub outbox: VecDeque<Effect>,
    /// It runs no more of the program after this turn.
    pub is_over: bool,
}

#[derive(Clone, Debug, Hash)]
pub(crate) enum Effect {
    Print(Line),
    Post(PortId, Letter),
    Disentangle(PortId),
    Send(Mail),
}

/// What the receiving loop does with a value and its sender, between two of its turns. It may change the heap, queue a
/// task or start steps in parallel, but it must run none of the program's code, and send nothing.
pub(crate) type Arrive = fn(&mut Vm, LoopId, Value) -> JsResult<()>;

#[derive(Clone, Debug, Hash)]
pub(crate) struct Mail {
    pub to: Recipient,
    pub parcel: Parcel,
    pub arrive: Arrive,
}

#[derive(Clone, Copy, Debug, Hash)]
pub(crate) enum Recipient {
    /// One that has ended gets nothing.
    Loop(LoopId),
    AllOthers,
    /// A new loop, for the program that starts at this source.
    New(LoopId, u32),
}

/// Sends a value that holds only what a structured clone can make. It arrives as soon as it is sent, so `arrive` must
/// start steps in parallel for whatever takes time.
pub(crate) fn send(vm: &mut Vm, to: Recipient, value: Value, arrive: Arrive) -> JsResult<()> {
    let parcel = vm.pack(value)?;
    emit(vm, Effect::Send(Mail { to, parcel, arrive }))
}

pub(crate) fn new_loop(vm: &mut Vm) -> JsResult<LoopId> {
    /// Each is copied and hashed with every state.
    const MOST_LOOPS: LoopId = 1000;
    if host_of(vm).commons.loops == MOST_LOOPS {
        return Err(vm.unsupported(format!("a run with more than {MOST_LOOPS} workers")));
    }
    let host = host_of(vm);
    // No time may pass before the new loop has heard of its work, or that would escape the bound on latency.
    if host.commons.loops == 0
        && host.options.speculations.loops_share_time
        && host.options.model.latency.is_some()
        && host.is_symbolic()
    {
        let time = host.world.event_loop.give_back_time();
        host.world.event_loop.borrow_time(time);
    }
    host.commons.loops += 1;
    Ok(host_of(vm).commons.loops)
}

impl Host {
    /// Unless other loops print or broadcast, nothing can tell whether they act in the middle of the main loop's turn,
    /// or the server's. A worker can always be terminated in the middle of one.
    fn can_be_interleaved(&self) -> bool {
        self.commons.loops > 0 && (self.scope == Scope::Worker || !self.options.speculations.others_are_silent)
    }

    pub fn break_silence(&mut self) {
        self.turn.broke_silence |= self.id != MAIN;
    }
}

/// `loops-interleave`.
pub(crate) fn emit(vm: &mut Vm, effect: Effect) -> JsResult<()> {
    let host = host_of(vm);
    if matches!(effect, Effect::Print(..)) {
        host.break_silence();
    }
    if host.can_be_interleaved() && std::mem::replace(&mut host.turn.has_had_effect, true) {
        /// What waits is copied and hashed with every state.
        const EFFECT_WORK: u64 = 1000;
        host.world.life.outbox.push_back(effect);
        queue_release(host);
        return vm.spend_on_state(EFFECT_WORK);
    }
    release(vm, effect)
}

fn queue_release(host: &mut Host) {
    let steps = Steps::new(&[], |vm, _| {
        let effect = host_of(vm).world.life.outbox.pop_front().expect("a task is queued for each effect");
        release(vm, effect)
    });
    host.apply(Rule::QueueTask(OUTBOX, Task::new("the rest of the last task", None, &manual::LOOPS_INTERLEAVE, steps)));
}

fn release(vm: &mut Vm, effect: Effect) -> JsResult<()> {
    match effect {
        Effect::Print(line) => record::print(vm, line),
        Effect::Post(port, letter) => shipped::deposit(vm, port, letter)?,
        Effect::Disentangle(port) => host_of(vm).commons.ports.disentangle(port),
        Effect::Send(mail) => host_of(vm).turn.mail.push(mail),
    }
    Ok(())
}

/// Drops all that a loop which is over had still to do, except to release its effects.
pub(crate) fn wind_up(host: &mut Host) {
    host.world.event_loop.discard_everything();
    host.world.agenda.clear();
    host.commons.ports.forget_listener(host.id);
    (0..host.world.life.outbox.len()).for_each(|_| queue_release(host));
}
