//! A window and its frames of the same origin have a heap each, but one event loop.
//!
//! Each is an agent with a machine of its own. That alone would allow orders which one loop forbids, so this keeps what
//! the loop has in common: a turn is never interrupted by another's, a task source is one queue, one task renders all
//! documents, and an idle period needs all queues to be empty. Timers are ordered for each window, and need nothing.

use std::collections::BTreeMap;

use loopcheck_event_loop::{EventLoop, Source, Turn as InBrowser};

use crate::LoopId;
use crate::state::{Parts, SharedLoop};
use crate::work::JavaScript;
use crate::world::{Lengths, ORDERED, lengths};
use crate::{Start, Turn};

fn ordered(turn: Turn) -> Option<usize> {
    ORDERED.iter().position(|&source| turn.start == Start::Browser(InBrowser::Queued(source)))
}

impl SharedLoop {
    /// Puts a member's new tasks at the back.
    fn line_up(&mut self, member: LoopId, lengths: Lengths) {
        for (queue, length) in self.queues.iter_mut().zip(lengths) {
            let known = queue.iter().filter(|&&owner| owner == member).count();
            queue.extend((known..length).map(|_| member));
        }
    }
}

impl Parts {
    fn machine(&self, id: LoopId) -> Option<&EventLoop<JavaScript>> {
        self.loops.get(&id)?.world.event_loop.html()
    }

    fn wants_frame(&self, id: LoopId) -> bool {
        self.machine(id).is_some_and(|it| it.item(InBrowser::Frame).is_some())
    }

    pub fn shared_loop(&self, member: LoopId) -> Option<&SharedLoop> {
        self.shared_loops.values().find(|shared| shared.members.contains(&member))
    }

    fn shared_loop_mut(&mut self, member: LoopId) -> Option<&mut SharedLoop> {
        self.shared_loops.values_mut().find(|shared| shared.members.contains(&member))
    }

    /// Whether the others on its event loop let a turn start.
    pub fn admits(&self, turn: Turn) -> bool {
        let Some(shared) = self.shared_loop(turn.on) else { return true };
        if let Some(&busy) = shared.members.iter().find(|&id| !self.loops[id].world.life.outbox.is_empty()) {
            return turn.on == busy;
        } else if let Some(&on) = shared.rendering.front() {
            return turn == Turn { on, start: Start::Browser(InBrowser::Frame) };
        }
        match turn.start {
            Start::Browser(InBrowser::Frame) => {
                shared.members.iter().find(|&&id| self.wants_frame(id)) == Some(&turn.on)
            }
            Start::Browser(InBrowser::Queued(Source::Idle)) => !self.idles_too_soon(turn.on),
            _ => ordered(turn).is_none_or(|queue| shared.queues[queue].front() == Some(&turn.on)),
        }
    }

    pub fn idles_too_soon(&self, id: LoopId) -> bool {
        self.shared_loop(id).is_some_and(|shared| shared.idle_too_soon.contains(&id))
    }

    /// Takes the task of a turn out of its shared queue.
    pub fn start_on_shared_loop(&mut self, turn: Turn) {
        if let Some((shared, queue)) = self.shared_loop_mut(turn.on).zip(ordered(turn)) {
            shared.queues[queue].pop_front();
        }
    }

    /// The sender had queued so many tasks by the time of the mail that is delivered next.
    pub fn line_up_sender(&mut self, sender: LoopId, lengths: Lengths) {
        self.shared_loop_mut(sender).into_iter().for_each(|shared| shared.line_up(sender, lengths));
    }

    /// Call it after each mail.
    pub fn line_up_recipients(&mut self, sender: LoopId) {
        for shared in self.shared_loops.values_mut() {
            for id in shared.members.clone().into_iter().filter(|&id| id != sender) {
                self.loops.get(&id).into_iter().for_each(|agent| shared.line_up(id, lengths(&agent.world)));
            }
        }
    }

    /// Call it once a turn from the state `before` has been saved, and its mail delivered.
    pub fn settle_shared_loops(&mut self, before: &Parts, turn: Turn) {
        let mut groups = BTreeMap::<LoopId, Vec<LoopId>>::new();
        for (&id, agent) in &self.loops {
            if let Some(first) = agent.world.life.seat.loop_of {
                let owner = || Vec::from_iter(self.loops.contains_key(&first).then_some(first));
                groups.entry(first).or_insert_with(owner).push(id);
            }
        }
        let mut old = std::mem::take(&mut self.shared_loops);
        for (first, members) in groups.into_iter().filter(|(_, members)| members.len() > 1) {
            let mut shared = SharedLoop { members, ..old.remove(&first).unwrap_or_default() };
            self.settle_queues(&mut shared);
            if shared.members.contains(&turn.on) {
                self.settle_rendering(&mut shared, turn);
                self.settle_idling(&mut shared, before, turn);
            }
            self.shared_loops.insert(first, shared);
        }
    }

    fn settle_queues(&self, shared: &mut SharedLoop) {
        let mut left: BTreeMap<_, _> = shared.members.iter().map(|&id| (id, lengths(&self.loops[&id].world))).collect();
        left.iter().for_each(|(&id, &lengths)| shared.line_up(id, lengths));
        for (index, queue) in shared.queues.iter_mut().enumerate() {
            queue.retain(|owner| {
                let count = left.get_mut(owner).map(|lengths| &mut lengths[index]).filter(|count| **count > 0);
                count.map(|count| *count -= 1).is_some()
            });
        }
    }

    fn settle_rendering(&self, shared: &mut SharedLoop, turn: Turn) {
        if turn.start == Start::Browser(InBrowser::Frame) {
            shared.rendering = shared.members.iter().copied().filter(|&id| id > turn.on).collect();
        }
        shared.rendering.retain(|&id| self.wants_frame(id));
    }

    fn settle_idling(&self, shared: &mut SharedLoop, before: &Parts, turn: Turn) {
        let count = |parts: &Parts| parts.machine(turn.on).map_or(0, |it| it.queued(Source::Idle).count());
        let was_idle_task = turn.start == Start::Browser(InBrowser::Queued(Source::Idle));
        if shared.members.iter().all(|&id| self.machine(id).is_none_or(EventLoop::could_idle)) {
            shared.idle_too_soon.clear();
        } else if count(before) == usize::from(was_idle_task) && count(self) > 0 {
            shared.idle_too_soon.insert(turn.on);
        }
    }
}
