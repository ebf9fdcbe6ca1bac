//! An event loop made of threads, written from the HTML standard. It has no clock: a thread that waits for time to pass
//! is one that has not been scheduled yet.
//!
//! The main thread runs all callbacks. Each timer and each request is a thread, as the standard's "in parallel" has
//! it, and the user is one more. Those only ever queue tasks.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use loom::sync::{Mutex, MutexGuard};
use loom::thread::{self, Thread};

use crate::explore::Chooser;
use crate::program::{Callback, Program, Step};

/// A mistake that an event loop could make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// A checkpoint runs only the microtasks that were there at its start.
    DrainsOnce,
    NoCheckpointBetweenListeners,
    TimersOutOfOrder,
    /// A timer waits for all earlier ones, even those with a longer delay.
    TimersIgnoreDelays,
    ClearedTimersRun,
    /// An interval is set again before its callback, not after.
    RearmsEarly,
    LastInFirstOut,
    /// The queues have fixed priorities.
    NoFreeChoice,
}

#[derive(Clone, Copy)]
enum Source {
    Timer,
    Networking,
    UserInteraction,
    PostedMessage,
    Port,
}

const SOURCES: usize = Source::Port as usize + 1;

enum Task {
    Timer { delay: u32, runs: u32, callback: Callback },
    Event(Vec<Callback>),
    Response(Callback),
}

/// All that the threads share. The `Arc` is not loom's, since its count decides no order.
#[derive(Clone, Default)]
struct Shared(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    queues: [VecDeque<Task>; SOURCES],
    /// The timers that have queued their tasks, by their places in `MainThread::delays`.
    completed_timers: BTreeSet<usize>,
    sleepers: Vec<Thread>,
}

/// A condition variable would do this job, but loom would also try every order of its notifications.
impl Shared {
    fn lock_when(&self, is_ready: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        loop {
            let mut state = self.0.lock().unwrap();
            if is_ready(&state) {
                return state;
            }
            state.sleepers.push(thread::current());
            drop(state);
            thread::park();
        }
    }

    fn queue_task(&self, source: Source, task: Task) {
        queue_and_wake(self.0.lock().unwrap(), source, task);
    }
}

fn queue_and_wake(mut state: MutexGuard<State>, source: Source, task: Task) {
    state.queues[source as usize].push_back(task);
    let sleepers = std::mem::take(&mut state.sleepers);
    drop(state);
    sleepers.iter().for_each(Thread::unpark);
}

struct MainThread {
    shared: Shared,
    fault: Option<Fault>,
    microtasks: VecDeque<Callback>,
    active_timers: BTreeSet<&'static str>,
    /// The delay of each timer set so far.
    delays: Vec<u32>,
    /// How many tasks are queued or sure to come.
    expected_tasks: usize,
    printed: Vec<&'static str>,
}

/// Runs the program once, and returns what it printed.
pub fn run(program: &Program, fault: Option<Fault>, chooser: &mut Chooser) -> String {
    let mut main = MainThread {
        shared: Shared::default(),
        fault,
        microtasks: VecDeque::new(),
        active_timers: BTreeSet::new(),
        delays: Vec::new(),
        expected_tasks: 0,
        printed: Vec::new(),
    };
    if !program.input.is_empty() {
        let events = program.input.iter().map(|listener| Task::Event(vec![listener.clone()]));
        main.queue_in_parallel(Source::UserInteraction, events.collect());
    }
    main.take_steps(&program.script);
    main.perform_checkpoint();
    // <https://html.spec.whatwg.org/#event-loop-processing-model>
    while main.expected_tasks > 0 {
        let task = main.next_task(chooser);
        main.run_task(task);
        main.perform_checkpoint();
    }
    main.printed.join(" ")
}

impl MainThread {
    fn has(&self, fault: Fault) -> bool {
        self.fault == Some(fault)
    }

    /// Sleeps until there is a task, and takes the oldest one of any queue.
    fn next_task(&mut self, chooser: &mut Chooser) -> Task {
        self.expected_tasks -= 1;
        let mut state = self.shared.lock_when(|state| state.queues.iter().any(|queue| !queue.is_empty()));
        let mut ready: Vec<_> = state.queues.iter_mut().filter(|queue| !queue.is_empty()).collect();
        let queue = ready.swap_remove(if self.has(Fault::NoFreeChoice) { 0 } else { chooser.below(ready.len()) });
        if self.has(Fault::LastInFirstOut) { queue.pop_back() } else { queue.pop_front() }.unwrap()
    }

    fn run_task(&mut self, task: Task) {
        match task {
            Task::Timer { delay, runs, callback } => self.run_timer(delay, runs, &callback),
            Task::Event(listeners) => {
                for listener in &listeners {
                    self.call(listener);
                    if !self.has(Fault::NoCheckpointBetweenListeners) {
                        self.perform_checkpoint();
                    }
                }
            }
            // The task only resolves a promise.
            Task::Response(reaction) => self.microtasks.push_back(reaction),
        }
    }

    /// <https://html.spec.whatwg.org/#timer-initialisation-steps>, step 9.
    fn run_timer(&mut self, delay: u32, runs: u32, callback: &Callback) {
        if !self.active_timers.contains(callback.name) && !self.has(Fault::ClearedTimersRun) {
            return;
        }
        let rearm = |main: &mut Self| {
            if runs > 1 && main.active_timers.contains(callback.name) {
                main.set_timer(delay, runs - 1, callback);
            }
        };
        if self.has(Fault::RearmsEarly) {
            rearm(self);
        }
        self.call(callback);
        self.perform_checkpoint();
        if !self.has(Fault::RearmsEarly) {
            rearm(self);
        }
    }

    /// <https://html.spec.whatwg.org/#perform-a-microtask-checkpoint>
    fn perform_checkpoint(&mut self) {
        let limit = if self.has(Fault::DrainsOnce) { self.microtasks.len() } else { usize::MAX };
        for _ in 0..limit {
            let Some(oldest) = self.microtasks.pop_front() else { return };
            self.call(&oldest);
        }
    }

    fn call(&mut self, callback: &Callback) {
        self.printed.push(callback.name);
        self.take_steps(&callback.steps);
    }

    fn take_steps(&mut self, steps: &[Step]) {
        for step in steps.iter().cloned() {
            match step {
                Step::Microtask(callback) => self.microtasks.push_back(callback),
                Step::Timer { delay, runs, callback } => self.set_timer(delay, runs, &callback),
                Step::Clear(name) => _ = self.active_timers.remove(name),
                Step::Message(listeners) => self.queue_now(Source::PostedMessage, Task::Event(listeners)),
                Step::PortMessage(listener) => self.queue_now(Source::Port, Task::Event(vec![listener])),
                Step::Fetch(reaction) => self.queue_in_parallel(Source::Networking, vec![Task::Response(reaction)]),
            }
        }
    }

    fn queue_now(&mut self, source: Source, task: Task) {
        self.expected_tasks += 1;
        self.shared.queue_task(source, task);
    }

    fn queue_in_parallel(&mut self, source: Source, tasks: Vec<Task>) {
        self.expected_tasks += tasks.len();
        let shared = self.shared.clone();
        thread::spawn(move || tasks.into_iter().for_each(|task| shared.queue_task(source, task)));
    }

    /// <https://html.spec.whatwg.org/#run-steps-after-a-timeout>: the thread waits for each timer that was set before
    /// it with a delay that is no longer. No program nests timers deeply enough to have a delay clamped.
    fn set_timer(&mut self, delay: u32, runs: u32, callback: &Callback) {
        let goes_first = |&earlier: &usize| match self.fault {
            Some(Fault::TimersOutOfOrder) => false,
            Some(Fault::TimersIgnoreDelays) => true,
            _ => self.delays[earlier] <= delay,
        };
        let place = self.delays.len();
        let awaited: BTreeSet<usize> = (0..place).filter(goes_first).collect();
        self.delays.push(delay);
        self.active_timers.insert(callback.name);
        self.expected_tasks += 1;

        let (shared, task) = (self.shared.clone(), Task::Timer { delay, runs, callback: callback.clone() });
        thread::spawn(move || {
            let mut state = shared.lock_when(|state| awaited.is_subset(&state.completed_timers));
            state.completed_timers.insert(place);
            queue_and_wake(state, Source::Timer, task);
        });
    }
}
