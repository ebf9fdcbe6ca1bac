//! When two states are the same: the hash covers all that the future depends on, and every value of the program's.
//!
//! It leaves out the settings, which never change, and the history, which only names and ranks turns. It writes no
//! 128-bit number, so a program may keep those for itself. Each struct is taken apart in full, so that a new field
//! cannot be forgotten here.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use crate::program::{Program, Queue};
use crate::state::{EventLoop, Parallel, Phase, Posted, Request, Running, Task, Timer, TimerCall};
use crate::time::Time;

impl<P: Program> Hash for EventLoop<P> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.without_parallel().hash(state);
        hash_each(&self.parallel, state, |parallel, state| hash_parallel(parallel, &self.time, state));
    }
}

struct WithoutParallel<'a, P: Program>(&'a EventLoop<P>);

impl<P: Program> Hash for WithoutParallel<'_, P> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let EventLoop {
            settings: _,
            phase,
            checkpoint,
            stack: _,
            tasks,
            channels,
            frame_steps,
            idle_requests,
            microtasks,
            held_microtasks,
            timers,
            parallel: _,
            frame_requests,
            frame_snapshot,
            rejected,
            transactions,
            time,
            next_range: _,
            history: _,
            shares_time: _,
        } = self.0;

        phase.hash(state);
        (*checkpoint as u8, self.0.stack_depth()).hash(state);
        for queue in tasks {
            hash_each(queue, state, |task, state| hash_task(task, time, state));
        }
        for (number, queue) in channels.iter().filter(|(_, queue)| !queue.is_empty()) {
            (1u8, number).hash(state);
            hash_each(queue, state, |task, state| hash_task(task, time, state));
        }
        state.write_u8(0);
        hash_each(frame_steps, state, Hash::hash);
        hash_each(idle_requests, state, Hash::hash);
        hash_each(microtasks, state, Hash::hash);
        hash_each(held_microtasks, state, Hash::hash);
        hash_items(timers.iter(), state, |timer, state| hash_timer(timer, time, state));

        hash_each(frame_requests, state, Hash::hash);
        hash_each(frame_snapshot, state, Hash::hash);
        hash_each(rejected, state, Hash::hash);
        hash_each(transactions, state, Hash::hash);
        time.hash(state);
    }
}

impl<P: Program> EventLoop<P> {
    /// All but the steps that run in parallel. Only the rules that complete or cancel one of those look at them.
    pub fn without_parallel(&self) -> impl Hash {
        WithoutParallel(self)
    }

    /// All that the rest of the running turn can depend on. No rule tells a program what it has asked for by timer, frame or
    /// idle period, or which promises it has left rejected.
    pub fn hash_within_turn(&self, state: &mut impl Hasher) {
        (&self.phase, self.checkpoint, self.stack_depth()).hash(state);
        for task in self.sources().flat_map(|source| self.queue(source)) {
            hash_task(task, &self.time, state);
        }
        hash_each(&self.microtasks, state, Hash::hash);
        hash_each(&self.parallel, state, Hash::hash);
        hash_each(&self.transactions, state, Hash::hash);
    }

    /// Takes the microtasks out of a copy of the state, so that each can be hashed by itself.
    pub fn take_microtasks(&mut self) -> P::Queue<P::Microtask> {
        std::mem::take(&mut self.microtasks)
    }
}

pub(crate) fn hash_each<T, H: Hasher>(queue: &impl Queue<T>, state: &mut H, hash: impl FnMut(&T, &mut H)) {
    hash_items(queue.iter(), state, hash);
}

pub(crate) fn hash_items<T, H: Hasher>(items: impl Iterator<Item = T>, state: &mut H, mut hash: impl FnMut(T, &mut H)) {
    for item in items {
        state.write_u8(1);
        hash(item, state);
    }
    state.write_u8(0);
}

fn hash_task<P: Program>(task: &Task<P>, time: &Time, state: &mut impl Hasher) {
    discriminant(task).hash(state);
    match task {
        Task::Program { steps, deadline, usual: _ } => {
            (steps, deadline.map(|deadline| time.identity_of(deadline))).hash(state);
        }
        Task::NotifyRejected { promises, deadline, usual: _ } => (promises, time.identity_of(*deadline)).hash(state),
        Task::Timer(timer) => hash_timer(timer, time, state),
        Task::Parallel(parallel) => hash_parallel(parallel, time, state),
        Task::Frame => {}
        Task::Idle(request) => request.hash(state),
        Task::Posted(Posted { handle, rank, steps, deadline, usual: _ }) => {
            (handle, rank, steps, time.identity_of(*deadline)).hash(state)
        }
    }
}

fn hash_timer<P: Program>(timer: &Timer<P>, time: &Time, state: &mut impl Hasher) {
    let Timer { serial: _, handle, callback, repeats, group, nesting, carried, deadline, longest, usual: _ } = timer;
    (handle, callback, repeats, group, nesting, carried).hash(state);
    (deadline.delay, longest, time.identity_of(*deadline)).hash(state);
}

fn hash_parallel<P: Program>(parallel: &Parallel<P>, time: &Time, state: &mut impl Hasher) {
    parallel.hash(state);
    parallel.deadline.iter().for_each(|&deadline| time.identity_of(deadline).hash(state));
}

impl<P: Program> Hash for Phase<P> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::BetweenTurns => state.write_u8(0),
            Self::AfterTask => state.write_u8(1),
            Self::Running(Running::Plain) => state.write_u8(2),
            Self::Running(Running::FrameBeforeCallbacks) => state.write_u8(3),
            Self::Running(Running::FrameCallbacks) => state.write_u8(4),
            Self::Running(Running::Timer { nesting, carried, interval }) => {
                (5u8, nesting, carried, interval).hash(state)
            }
        }
    }
}

impl<P: Program> Hash for TimerCall<P> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self { serial: _, handle, callback, delay } = self;
        (handle, callback, delay).hash(state);
    }
}

impl<P: Program> Hash for Parallel<P> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self { serial: _, steps, deadline, usual: _ } = self;
        (steps, deadline.map(|deadline| deadline.delay)).hash(state);
    }
}

impl<P: Program> Hash for Request<P> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self { handle, callback, usual: _ } = self;
        (handle, callback).hash(state);
    }
}
