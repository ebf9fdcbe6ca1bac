//! The border between the loop and whatever runs on it.

use std::fmt::Debug;
use std::hash::Hash;

pub(crate) use crate::queue::{End, Queue};

/// The kinds of value that a program leaves with the loop. The loop stores them and hands them back; it never looks
/// inside, so what is proved of one program's values holds for any other's.
pub trait Program: Clone + Debug {
    /// What a timer, an animation frame or an idle period calls.
    type Callback: Clone + Hash + Debug;
    type Microtask: Clone + Hash + Debug;
    /// The steps of a task that the program queues, or that ends its steps in parallel.
    type Task: Clone + Hash + Debug;
    /// Names a timer, a request for a callback, or a scheduler task. The program must not reuse one that is still active.
    type Handle: Clone + Hash + Debug + Eq;
    type Promise: Clone + Hash + Debug + Eq;
    /// Holds everything that waits. [`VecDeque`](std::collections::VecDeque) is the real one.
    type Queue<T: Clone + Debug>: Queue<T>;

    /// What the steps in parallel that end in this task wait for. It only bounds how long they take.
    fn pace(_: &Self::Task) -> Pace {
        Pace::Outside
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pace {
    /// The network, or a disk.
    Outside,
    /// Nothing: all that they need is in memory.
    Local,
    /// Whatever may happen at any time, such as the loss of a connection.
    Unbounded,
}

/// What a rule hands the program to run. The program brackets any script with [`CallBack`](crate::Rule::CallBack)
/// and [`Return`](crate::Rule::Return), and then takes the loop's [`forced`](crate::EventLoop::forced) steps.
#[derive(Clone, Debug)]
pub enum Work<P: Program> {
    Task(P::Task),
    Timer(P::Callback),
    /// What a frame does before its callbacks.
    FrameSteps(Vec<P::Task>),
    FrameCallback(P::Callback),
    IdleCallback(P::Callback),
    Microtask(P::Microtask),
    /// These had no handler when a checkpoint ended. The program tells which of them still have none.
    NotifyRejected(Vec<P::Promise>),
    /// The steps that deactivate each new transaction. They run none of the program's code, and take no rule.
    Deactivate(Vec<P::Task>),
}
