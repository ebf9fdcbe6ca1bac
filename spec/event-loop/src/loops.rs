//! Several loops in one state. Each is an [`EventLoop`] under the same rules, and all that they share is the time.

use std::hash::{Hash, Hasher};
use std::mem;

use crate::mutant::Mutant;
use crate::program::{Program, Queue};
use crate::state::{EventLoop, Task};
use crate::time::Time;

/// The clocks of all loops. Whichever loop takes a step borrows them.
#[derive(Clone, Debug)]
pub struct SharedTime {
    time: Time,
    usual_now: u64,
}

impl SharedTime {
    /// What the end of a turn does for a loop that keeps its own time.
    pub fn pass(&mut self) {
        self.time.pass();
    }

    /// Whether some deadline still bounds it.
    pub(crate) fn has_clocks(&self) -> bool {
        self.time.clocks().is_some_and(|clocks| clocks.has_any())
    }
}

impl Hash for SharedTime {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.time.hash(state);
    }
}

impl<P: Program> EventLoop<P> {
    /// Until it borrows the time again, the loop may take no step, and its identity leaves out its deadlines.
    pub fn give_back_time(&mut self) -> SharedTime {
        SharedTime { time: mem::replace(&mut self.time, Time::Unbounded), usual_now: self.history.usual_now }
    }

    pub fn borrow_time(&mut self, shared: SharedTime) {
        (self.time, self.history.usual_now, self.shares_time) = (shared.time, shared.usual_now, true);
    }

    pub(crate) fn let_time_pass(&mut self) {
        if !self.shares_time {
            self.time.pass();
        }
    }

    /// The time that it would be on an unremarkable day. It is no part of a state's identity.
    pub fn usual_time(&self) -> u64 {
        self.history.usual_now
    }

    /// The rest of the identity of a loop that has given back the time.
    pub fn deadlines(&self, shared: &SharedTime) -> Vec<u64> {
        let tasks = self.sources().flat_map(|source| self.queue(source)).filter_map(Task::deadline);
        tasks
            .chain(self.timers.iter().map(|timer| timer.deadline))
            .chain(self.parallel.iter().filter_map(|parallel| parallel.deadline))
            .map(|deadline| shared.time.identity_of(deadline))
            .collect()
    }

    /// `worker-end`: forgets all that waits, and the turn if one is under way.
    pub fn discard_everything(&mut self) {
        let mut old = mem::replace(self, Self::new(self.settings));
        let mut time = mem::replace(&mut old.time, Time::Unbounded);
        if time.clocks().is_some() {
            old.remove_deadlines(&mut time);
        }
        (self.time, self.history, self.shares_time) = (time, old.history, old.shares_time);
        self.let_time_pass();
    }

    fn remove_deadlines(&self, time: &mut Time) {
        let timers = self.timers.iter().filter(|_| !self.is_mutant(Mutant::DiscardKeepsClocks));
        timers.for_each(|timer| time.remove_timer(timer.deadline));
        self.parallel.iter().for_each(|parallel| time.remove_work(parallel.deadline));
        for task in self.sources().flat_map(|source| self.queue(source)) {
            match (task, task.deadline()) {
                (Task::Timer(_), Some(deadline)) => time.remove_timer(deadline),
                (Task::Parallel(parallel), _) => time.remove_work(parallel.deadline),
                (_, Some(deadline)) => time.start_task(deadline),
                (_, None) => {}
            }
        }
    }
}
