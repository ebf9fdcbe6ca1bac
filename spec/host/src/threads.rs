//! Node's threads: what the kernel does differently for [agents](crate::agents) that have Node's loop.
//!
//! A turn's effects on others wait in the outbox as they do in a browser, but no phase of the loop releases them: that is
//! [`InNode::Rest`], a turn of the host's own. Only the main thread prints, and a thread's own ports are no concern of the
//! others, so neither is such an effect.

use std::sync::Arc;

use loopcheck_event_loop::node::{Item, LAST_TURN};
use loopcheck_event_loop::{Bound, Pace, Program, Waiting, Window};
use loopcheck_script::{JsResult, Value, Vm};

use crate::delivery::release;
use crate::effect::{Arrive, Effect, Mail, Recipient};
use crate::event_loop::REST;
use crate::loop_id::{LoopId, MAIN};
use crate::ports::Letter;
use crate::state::{Agent, Parts};
use crate::work::{Handle, JavaScript, Steps, Task};
use crate::{AgentKind, Cause, Ending, FindingKind, Host, InNode, Options, Start, Transcript, Turn, host_of, manual};

/// ASSUMPTION: beside other threads, one is held up by at most so many milliseconds more than the jitter.
const LAG: u32 = 20;
/// ASSUMPTION: however low the latency, a thread may take so many milliseconds to start.
const LEAST_START: u32 = 100;
const USUAL_START: u32 = 20;
const USUAL_IO: u32 = 2;
/// What waits is copied and hashed with every state.
const EFFECT_WORK: u64 = 1000;

impl Options {
    fn links_clocks(&self) -> bool {
        self.model.jitter.is_some() && self.uses.as_ref().is_some_and(|uses| uses.has_time)
    }
}

impl Host {
    /// Whether some run of the program starts a thread.
    pub fn has_threads(&self) -> bool {
        self.has_threads
    }

    pub fn is_worker(&self) -> bool {
        self.profile.kind == AgentKind::Worker
    }

    /// Whether another thread may be running.
    pub fn is_among_threads(&self) -> bool {
        self.world.event_loop.node().is_some_and(|it| it.is_open() || self.is_worker())
    }

    /// Whether another thread has something to do, or is about to.
    pub fn is_company_busy(&self) -> bool {
        self.has_threads && (self.was_company_busy || !self.turn.mail.is_empty() || !self.world.life.outbox.is_empty())
    }

    /// `node-thread-message`: queues a task for something that another thread has done. Those of one `port` keep their order.
    pub fn receive(&mut self, port: Handle, task: Task) {
        self.node_loop().receive(port, task);
    }

    /// Puts the time that the turn has been waiting for the clock ahead of its next effect.
    fn note_wait(&mut self) {
        let waited = self.waited();
        let since = waited.saturating_sub(std::mem::replace(&mut self.turn.threads.waited, waited));
        self.world.life.outbox.extend((since > 0).then_some(Effect::Wait(since)));
    }

    /// Call it when a turn of the loop has ended.
    pub(crate) fn end_turn_among_threads(&mut self) {
        if self.id == MAIN && self.node_loop().has_exited() {
            self.world.life.outbox.clear();
            self.turn.mail.clear();
        } else if !self.world.life.is_over {
            self.note_wait();
        }
        self.world.life.lingered = Some(self.turn.threads.lingered).filter(|&it| it > LAG).unwrap_or(0);
        if !self.is_among_threads() && self.timeline().has_stamp(LAST_TURN) {
            self.timeline().forget_stamp(LAST_TURN);
        }
    }

    /// As a turn of the loop begins. The loop learns how long it has waited for the others, if the program reads the clock.
    pub(crate) fn align_with_threads(&mut self) {
        let (since, is_read, timeline) =
            (self.turn.threads.since_last_turn, self.options.links_clocks(), self.timeline());
        if timeline.has_stamp(LAST_TURN) {
            // Its own clock counts whole milliseconds.
            if let Some(Window { least, most }) = since {
                timeline.assume(Some(LAST_TURN), None, Bound::milliseconds(1 - i64::from(least)));
                let most = most.map_or(Bound::NONE, |most| Bound::milliseconds(i64::from(most) + 1));
                timeline.assume(None, Some(LAST_TURN), most);
            }
            timeline.forget_stamp(LAST_TURN);
        }
        if is_read {
            timeline.add_stamp(LAST_TURN);
            timeline.assume(Some(LAST_TURN), None, Bound::ZERO);
            timeline.assume(None, Some(LAST_TURN), Bound::ZERO);
        }
    }

    /// A worker's turn never ends. That is no fault yet, since it can still be terminated.
    pub(crate) fn block(&mut self) {
        let Transcript { findings, ending, .. } = &mut self.turn.transcript;
        let is_endless = |kind| matches!(kind, FindingKind::BlockingLoop | FindingKind::MicrotaskStarvation);
        (self.world.life.blocked_by, *ending) = (findings.pop_if(|it| is_endless(it.kind)), Ending::Finished);
        self.world.agenda.clear();
        self.node_loop().stop();
    }
}

/// Readies a new thread, as its first mail arrives. It starts by sending this to its parent, and then runs its entry.
pub fn start(vm: &mut Vm, parent: LoopId, arrive: Arrive) -> JsResult<()> {
    let (entry, parcel) = (vm.main_source(), vm.pack(Value::Undefined)?);
    let (is_module, host) = (vm.is_module(entry), host_of(vm));
    host.node_loop().set_open(true);
    host.queue_entry(entry, is_module);
    host.world.life.outbox.push_back(Effect::Send(Mail { to: Recipient::Loop(parent), parcel, arrive }));
    Ok(())
}

/// Ends the running thread where it stands, and gives the letters that it had yet to post.
pub fn cut_short(vm: &mut Vm) -> Vec<Letter> {
    host_of(vm).node_loop().stop();
    let effects = std::mem::take(&mut host_of(vm).world.life.outbox).into_iter();
    effects.filter_map(|effect| if let Effect::Post(_, letter) = effect { Some(letter) } else { None }).collect()
}

/// Takes these steps when other threads have had the chance to see this turn's earlier effects. They may run none of the
/// program's code.
pub fn in_order(vm: &mut Vm, steps: Steps) -> JsResult<()> {
    emit(vm, Effect::Own(steps))
}

/// The same, and the others get that chance even if there are none: the turn may have taken time.
pub fn afterwards(vm: &mut Vm, steps: Steps) -> JsResult<()> {
    host_of(vm).turn.has_had_effect = true;
    in_order(vm, steps)
}

/// [`send`](crate::agents::send), for mail of which nobody can tell that it went together with the effect before it.
pub fn send_along(vm: &mut Vm, to: Recipient, value: Value, arrive: Arrive) -> JsResult<()> {
    let parcel = vm.pack(value)?;
    emit(vm, Effect::Along(Mail { to, parcel, arrive }))
}

/// The running turn has looked for a letter from another thread, and found none. It is taken whole, so this is refused
/// where a real one might have found what was posted in the middle of it.
pub fn note_miss(vm: &mut Vm, what: &str) -> JsResult<()> {
    // A single run is a real one whether or not the main thread's turns are taken apart.
    if host_of(vm).is_symbolic() {
        host_of(vm).break_silence();
    }
    if std::mem::replace(&mut host_of(vm).turn.threads.may_be_overtaken, true) {
        return Err(vm.unsupported(format!("waiting for another thread inside one turn, by {what},")));
    }
    Ok(())
}

/// `loops-interleave`.
pub(crate) fn emit(vm: &mut Vm, mut effect: Effect) -> JsResult<()> {
    let holds = host_of(vm).hooks.holds_port;
    let is_own = match effect {
        _ if !host_of(vm).is_among_threads() => true,
        Effect::Print(_) => true,
        Effect::Post(port, _) => holds(vm, port),
        Effect::Disentangle(port) => {
            holds(vm, port.other_end()) || host_of(vm).channel(port).is_closed(port.other_end())
        }
        _ => false,
    };
    if let Effect::Post(_, letter) = &mut effect {
        letter.is_remote = !is_own;
    }
    let host = host_of(vm);
    if is_own || host.turn.threads.acts_at_once {
        return release(vm, effect);
    }
    host.note_wait();
    let can_be_told_apart = match effect {
        Effect::Along(_) => false,
        Effect::Own(_) => true,
        _ => host.can_be_interleaved(),
    };
    host.turn.threads.may_be_overtaken |= !matches!(effect, Effect::Along(_) | Effect::Own(_));
    let follows_another = std::mem::replace(&mut host.turn.has_had_effect, true) && can_be_told_apart;
    if !follows_another && host.world.life.outbox.is_empty() {
        return release(vm, effect);
    }
    host.world.life.outbox.push_back(effect);
    vm.spend_on_state(EFFECT_WORK)
}

/// [`InNode::Rest`].
pub(crate) fn release_next(vm: &mut Vm) -> JsResult<()> {
    let host = host_of(vm);
    (host.turn.threads.acts_at_once, host.turn.threads.lingered) = (true, host.world.life.lingered);
    host.cite(&manual::LOOPS_INTERLEAVE);
    let mut next = host.world.life.outbox.pop_front();
    while let Some(effect) = next {
        release(vm, effect)?;
        next = host_of(vm).world.life.outbox.pop_front_if(|it| matches!(it, Effect::Along(_)));
    }
    Ok(())
}

impl Agent {
    fn has_main_turn(&self) -> bool {
        self.world.event_loop.node().is_some_and(|it| it.item(InNode::Main).is_some())
    }

    fn is_starting(&self) -> bool {
        self.kind == AgentKind::Worker && self.has_rest() && self.has_main_turn()
    }

    pub(crate) fn cause_of_rest(&self) -> Cause {
        let what = if self.is_starting() { "the start of the thread" } else { "the rest of the last task" };
        Cause { what: what.into(), at: None }
    }

    /// Its window and its usual wait, before any slack. `item` is `None` for [`InNode::Rest`].
    fn window(&self, item: Option<Item<'_, JavaScript>>, latency: Option<u32>) -> (Window, u32) {
        let exactly = |delay: u32| (Window { least: delay.saturating_sub(1), most: Some(delay) }, delay);
        let within = |most, usual| (Window { least: 0, most }, usual);
        match (item, self.world.life.outbox.front()) {
            (None, _) if self.is_starting() => within(latency.map(|it| it.max(LEAST_START)), USUAL_START),
            (None, Some(&Effect::Wait(milliseconds))) => exactly(milliseconds),
            (Some(Item::Timer(timeout)), _) => timeout.exact_delay().map_or(within(None, 1), exactly),
            (Some(Item::Io(task)), _) if JavaScript::pace(task) == Pace::Unbounded => within(None, u32::MAX),
            (Some(Item::Io(_)), _) => within(latency, USUAL_IO),
            _ => exactly(0),
        }
    }
}

impl Parts {
    /// Draws the consequences of a turn for the other threads. It has `lingered` for up to so many milliseconds.
    pub(crate) fn settle_threads(
        &mut self,
        turn: Turn,
        lingered: u32,
        options: &Options,
        transcript: &mut Arc<Transcript>,
    ) {
        if self.loops[&MAIN].world.event_loop.node().is_some_and(|main| main.has_exited()) {
            self.loops.retain(|&id, _| id == MAIN);
        }
        if self.loops.values().all(|each| each.is_idle()) {
            let findings = self.loops.values().filter_map(|each| each.world.life.blocked_by.clone());
            findings.for_each(|finding| Arc::make_mut(transcript).findings.push(finding));
        }
        let model = options.model;
        let slack = model.jitter.map(|jitter| jitter.saturating_add(LAG));
        let was_held_up = lingered > 0 || matches!(turn.start, Start::Node(InNode::Rest | InNode::Main));
        let (mut waiting, mut timed) = (Vec::new(), Vec::new());
        for (&on, agent) in &self.loops {
            let first =
                if agent.has_rest() { Some(InNode::Rest) } else { agent.has_main_turn().then_some(InNode::Main) };
            // What comes to a loop may find it still in its last turn.
            let behind = if on == turn.on { lingered } else { lingered.saturating_add(agent.world.life.lingered) };
            let is_open = agent.world.event_loop.node().is_some_and(|it| it.is_open());
            let restarts = on == turn.on && turn.start != REST;
            timed.extend((is_open && options.links_clocks()).then_some((on, restarts)));
            let items = agent.world.event_loop.node().into_iter().flat_map(|it| it.pending());
            let rest = agent.has_rest().then_some((InNode::Rest, None));
            for (start, item) in rest.into_iter().chain(items.map(|(start, item)| (start, Some(item)))) {
                let (Window { least, most }, usual) = agent.window(item, model.latency);
                let most = most.zip(slack).and_then(|(most, slack)| most.checked_add(slack)?.checked_add(behind));
                let is_held = first.is_some_and(|first| first != start);
                waiting.push(Waiting {
                    key: Turn { on, start: Start::Node(start) },
                    window: Window { least: most.map_or(0, |_| least), most },
                    usual,
                    is_held,
                    delay: slack.filter(|_| on == turn.on && was_held_up && !is_held).map(|slack| (lingered, slack)),
                });
            }
        }
        self.thread_time.step(turn, &waiting, &timed);
    }

    /// Leaves those of the loops' turns that their common time allows, the most ordinary first.
    pub(crate) fn arrange_threads(&self, turns: &mut Vec<Turn>) {
        if turns.iter().any(|&turn| self.thread_time.allows(turn)) {
            turns.retain(|&turn| self.thread_time.allows(turn));
        }
        if self.loops.len() > 1 {
            turns.sort_by_key(|&turn| self.thread_time.usual(turn));
        }
    }
}
