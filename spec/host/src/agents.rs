//! What one agent does to the others: windows, their workers and the server.
//!
//! Each agent has a heap and an event loop of its own, and takes whole turns. But loops run at once, so another loop may
//! act between any two [`Effect`]s of a turn. A turn therefore has its first effect at once, and leaves the rest in an
//! outbox. Until that is empty the loop's only turn is to release the next. Nothing else that a script does can be seen
//! from outside, so this gives every interleaving.

use loopcheck_script::{JsResult, Mode, Value, Vm};

use crate::delivery::release;
pub use crate::effect::{Arrive, Recipient};
use crate::effect::{Effect, Mail};
use crate::loop_id::OUTBOX;
pub use crate::loop_id::{LATE_BROADCASTS, LoopId, MAIN, OTHER_TABS, SERVER, TERMINATION};
use crate::work::{Steps, Task};
use crate::world::{Commons, Seat};
use crate::{AgentKind, Host, host_of, manual, threads};

/// Sends a value that holds only what a structured clone can make. It arrives as soon as it is sent, so `arrive` must
/// start steps in parallel for whatever takes time.
pub fn send(vm: &mut Vm, to: Recipient, value: Value, arrive: Arrive) -> JsResult<()> {
    let parcel = vm.pack(value)?;
    emit(vm, Effect::Send(Mail { to, parcel, arrive }))
}

/// Takes steps that change what agents share, in their turn among this agent's effects. They must run none of the
/// program's code, and what they send arrives in the same step.
pub fn act(vm: &mut Vm, steps: Steps) -> JsResult<()> {
    emit(vm, Effect::Own(steps))
}

/// [`send`], for mail that no other event loop can tell the moment of.
pub fn send_at_once(vm: &mut Vm, to: Recipient, value: Value, arrive: Arrive) -> JsResult<()> {
    let parcel = vm.pack(value)?;
    release(vm, Effect::Send(Mail { to, parcel, arrive }))
}

pub fn new_loop(vm: &mut Vm) -> JsResult<LoopId> {
    /// Each is copied and hashed with every state.
    const MOST_LOOPS: LoopId = 1000;
    if host_of(vm).commons.loops == MOST_LOOPS {
        return Err(vm.unsupported(format!("a run with more than {MOST_LOOPS} workers and frames")));
    }
    let host = host_of(vm);
    // No time may pass before the new loop has heard of its work, or that would escape the bound on latency.
    if host.commons.loops == 0
        && host.options.speculations.loops_share_time
        && host.options.model.latency.is_some()
        && host.is_symbolic()
        && let Some(event_loop) = host.world.event_loop.html_mut()
    {
        let time = event_loop.give_back_time();
        event_loop.borrow_time(time);
    }
    host.touch_shared::<Commons>(None, Mode::Write);
    host.commons.loops += 1;
    Ok(host_of(vm).commons.loops)
}

impl Host {
    /// Unless other loops print or broadcast, nothing can tell whether they act in the middle of the main loop's turn,
    /// or the server's. A worker can always be terminated in the middle of one.
    pub(crate) fn can_be_interleaved(&self) -> bool {
        self.commons.loops > 0
            && (self.profile.kind == AgentKind::Worker || !self.options.speculations.others_are_silent)
    }

    /// Whether the program has made any agent besides the main one.
    pub fn has_other_agents(&self) -> bool {
        self.touch_shared::<Commons>(None, Mode::Read);
        self.commons.loops > 0
    }

    /// This turn is the agent's last.
    pub fn end_agent(&mut self) {
        self.world.life.is_over = true;
    }

    /// Drops the effects of the agent's last turn that others have not seen yet.
    pub fn drop_outbox(&mut self) {
        for _ in std::mem::take(&mut self.world.life.outbox) {
            self.cancel_task(OUTBOX);
        }
    }

    /// The agent is ended before its loop has run out of work.
    pub fn end_early(&mut self) {
        self.world.life.ended_early = true;
    }

    pub fn has_ended_early(&self) -> bool {
        self.world.life.ended_early
    }

    /// It does what any other agent can tell the moment of.
    pub fn break_silence(&mut self) {
        self.turn.broke_silence |= self.event_loop_id() != MAIN;
    }

    /// Another event loop may answer one of this turn's effects before the next, even if that loop is silent.
    pub fn take_turns_apart(&mut self) {
        self.turn.broke_silence = true;
    }

    pub fn seat(&self) -> Seat {
        self.world.life.seat
    }

    /// It is for use before the agent has run any of the program.
    pub fn take_seat(&mut self, seat: Seat) {
        self.world.life.seat = seat;
    }

    /// The first of the agents that share this one's event loop.
    pub fn event_loop_id(&self) -> LoopId {
        self.seat().loop_of.unwrap_or(self.id)
    }
}

/// `loops-interleave`.
pub(crate) fn emit(vm: &mut Vm, effect: Effect) -> JsResult<()> {
    let host = host_of(vm);
    if host.has_node_loop() {
        return threads::emit(vm, effect);
    } else if matches!(effect, Effect::Print(..)) {
        host.break_silence();
    }
    let is_a_step = host.can_be_interleaved() && !host.turn.threads.acts_at_once;
    if is_a_step && std::mem::replace(&mut host.turn.has_had_effect, true) {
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
    host.queue_task(OUTBOX, Task::new("the rest of the last task", None, &manual::LOOPS_INTERLEAVE, steps));
}

/// Drops all that a loop which is over had still to do, except to release its effects.
pub(crate) fn wind_up(host: &mut Host) {
    host.world.event_loop.expect_html().discard_everything();
    host.world.agenda.clear();
    host.commons.ports.heard_by(host.id).into_iter().for_each(|port| host.channel(port).discard(port));
    (0..host.world.life.outbox.len()).for_each(|_| queue_release(host));
}
