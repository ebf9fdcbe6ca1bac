//! The machine with queues that are only empty or not, which proves two theorems for queues of any length.
//!
//! This is an existential abstraction (Clarke, Grumberg and Long, *Model Checking and Abstraction*, 1994). An
//! [`AbstractState`] keeps where control is, and whether the queues that decide this are empty: the microtasks, a
//! frame's callbacks and the stack. Its steps are found by running the real rules on a few *representatives* of it. A
//! few are enough because a rule takes at most one item from one queue, or moves a whole queue, and all else that it
//! does to the abstract state depends on emptiness and on the kind of that one item. So it matters only whether that
//! was the last item, and which of its queue's kinds it was. The other queues are all empty in one representative, and
//! all not in another.
//!
//! Hence every step of the real machine is an abstract step, with the same verdict of the monitors. The tests check
//! exactly that, on random runs with long queues. By induction, what no reachable abstract state breaks, no run breaks.

use std::fmt::Debug;

use super::general::{Id, Move, Naming};
use super::monitors::{MicrotasksDrain, OneTaskPerTurn};
use super::properties::{Properties, Property};
use crate::mutant::Mutant;
use crate::program::{Program, Queue};
use crate::rules::scheduler::{Priority, Rank};
use crate::rules::timers::TimerGroup;
use crate::state::{
    Checkpoint, EventLoop, Parallel, Phase, Posted, Request, Running, Settings, Source, Task, Timer, TimerCall, Usual,
};
use crate::timers::Timers;

/// A queue that shows the rules one item, however many it holds.
#[derive(Clone, Debug)]
struct Presence<T> {
    item: Option<T>,
    /// Hidden from the rules. It decides whether taking the item empties the queue.
    copies: i32,
}

impl<T> Default for Presence<T> {
    fn default() -> Self {
        Self { item: None, copies: 0 }
    }
}

impl<T: Clone + Debug> Queue<T> for Presence<T> {
    fn push(&mut self, item: T) {
        self.item.get_or_insert(item);
        self.copies += 1;
    }

    fn take(&mut self, _: usize) -> Option<T> {
        self.item.as_ref()?;
        self.copies -= 1;
        if self.copies == 0 { self.item.take() } else { self.item.clone() }
    }

    fn iter<'a>(&'a self) -> impl Iterator<Item = &'a T>
    where
        T: 'a,
    {
        self.item.iter()
    }

    fn iter_mut<'a>(&'a mut self) -> impl Iterator<Item = &'a mut T>
    where
        T: 'a,
    {
        self.item.iter_mut()
    }
}

/// The most general program, on such queues.
#[derive(Clone, Debug)]
struct Coarse;

impl Program for Coarse {
    type Callback = Id;
    type Microtask = Id;
    type Task = Id;
    type Handle = Id;
    type Promise = Id;
    type Queue<T: Clone + Debug> = Presence<T>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Control {
    BetweenTurns,
    Task,
    Timeout,
    Interval,
    FrameBeforeCallbacks,
    FrameCallbacks,
    AfterTask,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AbstractState {
    control: Control,
    checkpoint: Checkpoint,
    has_script: bool,

    has_microtasks: bool,
    has_held_microtasks: bool,

    has_frame_snapshot: bool,

    one_task_per_turn: OneTaskPerTurn,
    /// The microtasks that wait by the monitor's count, less those that the machine holds. Neither number is kept, but
    /// their difference is, exactly; so a machine that lost a microtask would not get away with it.
    unaccounted: i32,
}

impl AbstractState {
    pub const THEOREMS: [Property; 2] = [Property::OneTaskPerTurn, Property::MicrotasksDrain];

    pub fn initial() -> Self {
        Self::of(&EventLoop::<Coarse>::new(Settings::default()), OneTaskPerTurn::default(), 0)
    }

    pub(super) fn of<P: Naming>(machine: &EventLoop<P>, one_task_per_turn: OneTaskPerTurn, unaccounted: i32) -> Self {
        Self {
            control: match &machine.phase {
                Phase::BetweenTurns => Control::BetweenTurns,
                Phase::Running(Running::Plain) => Control::Task,
                Phase::Running(Running::Timer { interval: None, .. }) => Control::Timeout,
                Phase::Running(Running::Timer { interval: Some(_), .. }) => Control::Interval,
                Phase::Running(Running::FrameBeforeCallbacks) => Control::FrameBeforeCallbacks,
                Phase::Running(Running::FrameCallbacks) => Control::FrameCallbacks,
                Phase::AfterTask => Control::AfterTask,
            },
            checkpoint: machine.checkpoint,
            has_script: machine.stack > 0,

            has_microtasks: !machine.microtasks.is_empty(),
            has_held_microtasks: !machine.held_microtasks.is_empty(),

            has_frame_snapshot: !machine.frame_snapshot.is_empty(),

            one_task_per_turn,
            unaccounted,
        }
    }

    /// Each abstract state that can come next, with the theorems that the step breaks.
    pub fn successors(&self, mutant: Option<Mutant>) -> Vec<(Properties, Self)> {
        let held = |machine: &EventLoop<Coarse>| machine.microtasks.copies + machine.held_microtasks.copies;
        let mut successors = Vec::new();
        let shapes = [1, 2].into_iter().flat_map(|copies| [None, Some(0), Some(1), Some(2)].map(|kind| (copies, kind)));
        for (copies, kind) in shapes {
            let representative = self.representative(mutant, copies, kind);
            let mut machine = representative.clone();
            // An abstract state keeps no delays, so one is as good as another.
            for choice in Move::all(&representative, &[0]) {
                let Some(rule) = choice.rule(&representative, Id(u32::MAX)) else { continue };
                let mut one_task = self.one_task_per_turn;
                let mut drain = MicrotasksDrain { waiting: held(&representative) + self.unaccounted };
                let mut broken = Properties::NONE;
                let step = machine.apply(rule, &mut |event| {
                    broken |= Properties::when(one_task.is_broken_by(&event), Property::OneTaskPerTurn);
                    broken |= Properties::when(drain.is_broken_by(&event), Property::MicrotasksDrain);
                });
                if step.is_ok() {
                    let successor = (broken, Self::of(&machine, one_task, drain.waiting - held(&machine)));
                    if !successors.contains(&successor) {
                        successors.push(successor);
                    }
                    machine = representative.clone();
                }
            }
        }
        successors
    }

    /// A state with this abstract state, in which whatever is not empty has so many `copies` of one item. The other
    /// queues hold items of this `kind`, if there is one. A timer may repeat, or be of another group; a DOM
    /// manipulation task may notify about rejections.
    fn representative(&self, mutant: Option<Mutant>, copies: i32, kind: Option<u8>) -> EventLoop<Coarse> {
        fn queue<T>(has_items: bool, copies: i32, item: T) -> Presence<T> {
            if has_items { Presence { item: Some(item), copies } } else { Presence::default() }
        }
        let (has_others, second_kind) = (kind.is_some(), kind == Some(1));
        let group = if kind == Some(2) { TimerGroup::Abort } else { TimerGroup::Timeouts };
        let mut machine = EventLoop::new(Settings { jitter: None, mutant, ..Settings::default() });
        let (deadline, usual) = (machine.time.add_task(), Usual::default());
        // Each queue has a name of its own, so that a cancellation can aim at any of them.
        let timer = |serial| {
            let call = TimerCall { serial, handle: Id(serial), callback: Id(serial), delay: deadline.delay };
            Timer { repeats: second_kind, nesting: 1, ..Timer::new(call, group, deadline, usual) }
        };
        let parallel = |serial| Parallel { serial, steps: Id(serial), deadline: None, usual };
        let request = |name| Request { handle: Id(name), callback: Id(name), usual };
        let interval = TimerCall { serial: 1, handle: Id(1), callback: Id(1), delay: 0 };

        machine.phase = match self.control {
            Control::BetweenTurns => Phase::BetweenTurns,
            Control::Task => Phase::Running(Running::Plain),
            Control::Timeout => Phase::Running(Running::Timer { nesting: 1, carried: 0, interval: None }),
            Control::Interval => Phase::Running(Running::Timer { nesting: 1, carried: 0, interval: Some(interval) }),
            Control::FrameBeforeCallbacks => Phase::Running(Running::FrameBeforeCallbacks),
            Control::FrameCallbacks => Phase::Running(Running::FrameCallbacks),
            Control::AfterTask => Phase::AfterTask,
        };
        machine.checkpoint = self.checkpoint;
        machine.stack = if self.has_script { copies.unsigned_abs() } else { 0 };
        machine.tasks = Source::ALL.map(|source| {
            let task = match source {
                Source::Timer => Task::Timer(timer(2)),
                Source::Networking => Task::Parallel(parallel(3)),
                Source::Rendering => Task::Frame,
                Source::Idle => Task::Idle(request(12)),
                Source::Scheduler => Task::Posted(Posted {
                    handle: Id(13),
                    rank: Rank { priority: Priority::UserVisible, is_continuation: false },
                    steps: Id(13),
                    deadline,
                    usual,
                }),
                Source::DomManipulation if second_kind => {
                    Task::NotifyRejected { promises: vec![Id(4)], deadline, usual }
                }
                _ => Task::Program { steps: Id(4), deadline: Some(deadline), usual },
            };
            queue(has_others, copies, task)
        });
        machine.microtasks = queue(self.has_microtasks, copies, Id(5));
        machine.held_microtasks = queue(self.has_held_microtasks, copies, Id(6));
        machine.timers = Timers::of(queue(has_others, copies, timer(7)));
        machine.parallel = queue(has_others, copies, parallel(8));
        machine.frame_requests = queue(has_others, copies, request(9));
        machine.frame_snapshot = queue(self.has_frame_snapshot, copies, request(10));
        machine.frame_steps = queue(has_others, copies, parallel(14));
        machine.idle_requests = queue(has_others, copies, request(15));
        machine.rejected = queue(has_others, copies, Id(11));
        machine
    }
}
