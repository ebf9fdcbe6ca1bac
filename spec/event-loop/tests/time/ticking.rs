//! A second event loop that shares no code with the machine. Its clock ticks one millisecond at a time, its world
//! queues tasks whenever it may, in the middle of a script too, and every queued task has a deadline.
//!
//! Scripts nest at most six timers, so it has no clamp.

use std::collections::HashSet;

use crate::script::{Op, Script, letter};
use crate::symbolic::Outcomes;

const TIMER: usize = 0;
const MESSAGE: usize = 1;
const PORT: usize = 2;
const NETWORK: usize = 3;
const RENDERING: usize = 4;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Job {
    callback: usize,
    due: u32,
    delay: u32,
    repeats: bool,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct World {
    now: u32,
    busy_until: u32,
    timers: Vec<Job>,
    requests: Vec<usize>,
    frame_callbacks: Vec<usize>,
    queues: [Vec<Job>; 5],
    /// The callbacks that the running task has still to finish, and how far it is into the first.
    calls: Vec<usize>,
    done: usize,
    interval: Option<Job>,
    printed: String,
    last_print: u32,
}

pub fn outcomes(script: &Script, jitter: Option<u32>) -> Outcomes {
    let mut outcomes = Outcomes::new();
    let mut seen = HashSet::new();
    let mut stack = vec![World { calls: vec![0], ..World::default() }];
    while let Some(world) = stack.pop() {
        if world.calls.is_empty() && !world.has_work() {
            let last = (!world.printed.is_empty()).then_some(world.last_print.into());
            outcomes.entry(world.printed).and_modify(|known| *known = last.min(*known)).or_insert(last);
        } else if seen.insert(world.clone()) {
            world.successors(script, jitter, &mut stack);
        }
    }
    outcomes
}

impl World {
    fn has_work(&self) -> bool {
        self.jobs().next().is_some() || !self.requests.is_empty() || !self.frame_callbacks.is_empty()
    }

    fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.timers.iter().chain(self.queues.iter().flatten())
    }

    fn successors(&self, script: &Script, jitter: Option<u32>, successors: &mut Vec<Self>) {
        let mut branch = |change: &dyn Fn(&mut Self)| {
            let mut next = self.clone();
            change(&mut next);
            successors.push(next);
        };

        for (index, &timer) in self.timers.iter().enumerate() {
            if timer.due <= self.now && self.timers[..index].iter().all(|earlier| earlier.delay > timer.delay) {
                branch(&|next| next.queues[TIMER].push(next.timers.remove(index)));
            }
        }
        for index in 0..self.requests.len() {
            branch(&|next| {
                let callback = next.requests.remove(index);
                next.queue(NETWORK, callback);
            });
        }
        if self.queues[RENDERING].is_empty() && !self.frame_callbacks.is_empty() {
            branch(&|next| next.queue(RENDERING, 0));
        }

        if !self.calls.is_empty() {
            return branch(&|next| next.go_on(script));
        }
        for source in 0..self.queues.len() {
            if self.queues[source].first().is_some_and(|job| source != TIMER || self.keeps_order(job, jitter)) {
                branch(&|next| next.start(source));
            }
        }
        // Once every timer is due, waiting can only close doors.
        let may_wait = |job: &Job| jitter.is_none_or(|jitter| self.now < job.due.max(self.busy_until) + jitter);
        if self.timers.iter().any(|timer| timer.due > self.now) && self.jobs().all(may_wait) {
            branch(&|next| next.now += 1);
        }
    }

    fn keeps_order(&self, timer: &Job, jitter: Option<u32>) -> bool {
        let mut rivals = self.timers.iter().chain(&self.queues[TIMER]);
        timer.due >= self.busy_until || jitter.is_none_or(|jitter| rivals.all(|rival| timer.due <= rival.due + jitter))
    }

    fn queue(&mut self, source: usize, callback: usize) {
        self.queues[source].push(Job { callback, due: self.now, ..Job::default() });
    }

    fn set(&mut self, callback: usize, delay: u32, repeats: bool) {
        self.timers.push(Job { callback, due: self.now + delay, delay, repeats });
    }

    fn clear(&mut self, callback: usize) {
        self.timers.retain(|job| job.callback != callback);
        self.queues[TIMER].retain(|job| job.callback != callback);
        self.interval.take_if(|job| job.callback == callback);
    }

    fn start(&mut self, source: usize) {
        let job = self.queues[source].remove(0);
        self.calls = if source == RENDERING { std::mem::take(&mut self.frame_callbacks) } else { vec![job.callback] };
        self.interval = job.repeats.then_some(job);
    }

    fn go_on(&mut self, script: &Script) {
        let callback = self.calls[0];
        if self.done == 0 {
            self.printed.extend(letter(callback));
            self.last_print = self.now;
        }
        self.done += 1;
        match script.ops(callback).get(self.done - 1).copied() {
            Some(Op::Timeout(callback, delay)) => self.set(callback, delay, false),
            Some(Op::Interval { callback, delay, .. }) => self.set(callback, delay, true),
            Some(Op::Clear(callback)) => self.clear(callback),
            Some(Op::Message(callback)) => self.queue(MESSAGE, callback),
            Some(Op::PortMessage(callback)) => self.queue(PORT, callback),
            Some(Op::Fetch(callback)) => self.requests.push(callback),
            Some(Op::Frame(callback)) => self.frame_callbacks.push(callback),
            Some(Op::Busy(milliseconds)) => {
                self.now += milliseconds;
                self.busy_until = self.now;
            }
            None => {
                let runs = self.printed.chars().filter(|&own| Some(own) == letter(callback)).count();
                if let Some(interval) = self.interval.take().filter(|_| !script.is_last_run(callback, runs)) {
                    self.set(callback, interval.delay, true);
                }
                self.calls.remove(0);
                self.done = 0;
            }
        }
    }
}
