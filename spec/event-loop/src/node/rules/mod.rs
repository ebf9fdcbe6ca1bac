//! Every step of Node's machine that a program takes or can see. A rule is a guard and an effect; if its guard fails,
//! nothing has changed. The steps that none can see are part of [`Rule::EndTurn`].

mod drain;
mod queues;
mod sockets;
mod timers;
mod turn;

use super::event::Event;
use super::state::{Control, NodeLoop, Timeout};
use super::turns::Turn;
use crate::program::{Program, Queue};
use crate::rules::{Disabled, require};
use crate::state::Serial;

#[derive(Clone, Debug)]
pub enum Rule<P: Program> {
    /// Names the entry, before the first turn.
    Load {
        steps: P::Task,
        is_module: bool,
    },

    // The loop's own steps. Only the first is a choice; `NodeLoop::forced` gives the others.
    Start(Turn),
    RunTick,
    RunMicrotask,
    ReportRejections,
    EndTurn,
    /// In place of the end of a socket's turn: another callback for what it has read.
    ReadOn(P::Task),

    // What a program does, from a callback, a tick, a microtask or a listener for rejections.
    Return,
    /// It throws, and an `uncaughtException` listener has taken the exception.
    Throw,
    /// The process ends early: by `process.exit`, or by an exception or a rejection that no listener took.
    Exit,
    NextTick(P::Callback),
    QueueMicrotask(P::Microtask),
    /// A promise is rejected while it has no handler.
    Reject(P::Promise),
    /// A rejected promise gets its first handler.
    Handle(P::Promise),
    SetTimer(Timeout<P>),
    /// The same for a timer that may be set already.
    RefreshTimer(Timeout<P>),
    ClearTimer(P::Handle),
    SetImmediate {
        handle: P::Handle,
        callback: P::Callback,
    },
    ClearImmediate(P::Handle),
    /// `ref` or `unref`, of a timer or an immediate.
    Reference(P::Handle, bool),
    StartIo(P::Task),
    /// A message reaches a port that has started.
    PostMessage {
        port: P::Handle,
        steps: P::Task,
    },
    /// Something is on its way to a socket that is being read. It does not keep the loop alive.
    Send {
        socket: P::Handle,
        steps: P::Task,
    },
    /// A socket's callback finds only a part of what it was called for.
    LeaveRest(P::Task),
    /// I/O that has ended at once, and whose callback libuv puts off.
    QueuePending(P::Task),
    /// Of I/O or of a message.
    Cancel(Serial),
    /// A port or a socket begins or ceases to keep the loop alive.
    Listen(P::Handle, bool),
    QueueClose(P::Task),
    /// So many milliseconds pass while the program runs.
    Busy(u32),
    /// Up to so many have passed while it worked. Also allowed up to the end of the turn.
    Linger(u32),
}

/// What a rule hands the program to run. It answers with [`Rule::Return`], [`Rule::Throw`] or [`Rule::Exit`].
#[derive(Clone, Debug)]
pub enum Work<P: Program> {
    /// The entry, an I/O callback, a message or a close callback.
    Task(P::Task),
    Timer(P::Handle, P::Callback),
    Immediate(P::Handle, P::Callback),
    Tick(P::Callback),
    Microtask(P::Microtask),
    Report {
        handled_late: Vec<P::Promise>,
        unhandled: Vec<P::Promise>,
    },
    BeforeExit,
    Exit,
}

/// Shorthand for the closure that is told each [`Event`].
pub(super) trait Observer<P: Program>: FnMut(Event<'_, P>) {}

impl<P: Program, F: FnMut(Event<'_, P>)> Observer<P> for F {}

impl<P: Program> NodeLoop<P> {
    /// Takes one step, tells `observe` what happened, and gives what the program must now run.
    pub fn apply(
        &mut self,
        rule: Rule<P>,
        observe: &mut impl FnMut(Event<'_, P>),
    ) -> Result<Option<Work<P>>, Disabled> {
        match rule {
            Rule::Load { steps, is_module } => self.load(steps, is_module, observe)?,
            Rule::Start(turn) => return self.start(turn, observe),
            Rule::RunTick => return self.run_tick(observe).map(Some),
            Rule::RunMicrotask => return self.run_microtask(observe).map(Some),
            Rule::ReportRejections => return self.report_rejections(observe).map(Some),
            Rule::EndTurn => self.end_turn(observe)?,
            Rule::ReadOn(steps) => return self.read_on(steps, observe).map(Some),
            Rule::Linger(milliseconds) => self.linger(milliseconds, observe)?,

            // The one guard of all that a program does.
            _ if !self.program_has_control() => return Err(Disabled),
            Rule::Return => self.finish(observe),
            Rule::Throw => self.throw(observe),
            Rule::Exit => self.exit(observe),
            Rule::NextTick(callback) => self.next_tick(callback, observe),
            Rule::QueueMicrotask(microtask) => self.queue_microtask(microtask, observe),
            Rule::Reject(promise) => self.rejected.push(promise),
            Rule::Handle(promise) => self.handle(promise),
            Rule::SetTimer(timeout) => self.set_timer(timeout, observe),
            Rule::RefreshTimer(timeout) => self.refresh_timer(timeout, observe),
            Rule::ClearTimer(handle) => self.clear_timer(&handle, observe),
            Rule::SetImmediate { handle, callback } => self.set_immediate(handle, callback, observe),
            Rule::ClearImmediate(handle) => self.clear_immediate(&handle, observe),
            Rule::Reference(handle, is_referenced) => self.reference(&handle, is_referenced, observe),
            Rule::StartIo(steps) => self.start_io(steps, observe),
            Rule::PostMessage { port, steps } => self.post_message(port, steps, observe),
            Rule::Send { socket, steps } => self.send(socket, steps, observe),
            Rule::LeaveRest(steps) => self.leave_rest(steps, observe)?,
            Rule::QueuePending(steps) => self.queue_pending(steps, observe),
            Rule::Cancel(serial) => self.cancel(serial, observe),
            Rule::Listen(port, listens) => self.listen(port, listens),
            Rule::QueueClose(steps) => self.queue_close(steps, observe),
            Rule::Busy(milliseconds) => self.busy(milliseconds, observe),
        }
        Ok(None)
    }

    /// The loop's next step. `None` between turns, where there is a choice, and while the program has control.
    #[inline]
    pub fn forced(&self) -> Option<Rule<P>> {
        let (has_ticks, has_microtasks) = (!self.ticks.is_empty(), !self.microtasks.is_empty());
        require(!self.is_between_turns() && !self.program_has_control()).ok()?;
        Some(match self.control {
            Control::Interrupted => Rule::EndTurn,
            Control::AmongMicrotasks if has_microtasks => Rule::RunMicrotask,
            _ if has_ticks => Rule::RunTick,
            _ if has_microtasks => Rule::RunMicrotask,
            _ if self.has_rejections() => Rule::ReportRejections,
            _ => Rule::EndTurn,
        })
    }
}
