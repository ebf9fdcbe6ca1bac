//! What happened, as an observer sees it. Theorems and traces are made of these, and never look at the state.

use super::state::Timeout;
use crate::program::Program;

#[derive(Clone, Debug)]
pub enum Event<'a, P: Program> {
    /// The check phase has begun, and is about to call its first immediate.
    CheckBegan,
    CallbackStarted(Item<'a, P>),
    TickStarted(&'a P::Callback),
    MicrotaskStarted(&'a P::Microtask),
    ReportStarted,
    /// Whichever of those four started last.
    Returned,
    /// The same, by an exception that a listener took.
    Threw,
    TurnEnded,
    Exited,

    Loaded {
        is_module: bool,
    },
    TickQueued(&'a P::Callback),
    MicrotaskQueued(&'a P::Microtask),
    /// Also when it is refreshed, and when an interval rejoins its list.
    TimerSet(&'a Timeout<P>),
    ImmediateQueued(&'a P::Handle),
    /// A timer or an immediate.
    Cleared(&'a P::Handle),
    ReferenceChanged(&'a P::Handle, bool),
    IoStarted(&'a P::Task),
    /// To a port or to a socket.
    MessagePosted(&'a P::Handle, &'a P::Task),
    CloseQueued(&'a P::Task),
    /// I/O or a message.
    Cancelled(&'a P::Task),

    TimePassed(u32),
}

/// A view of something that waits, or that starts.
#[derive(Clone, Debug)]
pub enum Item<'a, P: Program> {
    Main(&'a P::Task),
    Timer(&'a Timeout<P>),
    Immediate(&'a P::Handle, &'a P::Callback),
    Io(&'a P::Task),
    Message(&'a P::Task),
    Close(&'a P::Task),
    Drain,
    BeforeExit,
    Exit,
}
