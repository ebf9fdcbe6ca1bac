//! The most general program on Node's machine. At any moment it tries any rule.

use crate::node::{Event, NodeLoop, Rule, Timeout, Turn};
use crate::proof::general::most_general_program;
use crate::proof::{Id, Naming};
use crate::quirk::{Engine, Quirk};
use crate::rules::{Disabled, require};

/// Two lists, whose timers can fall due in either order, or together.
pub const DELAYS: [u32; 2] = [1, 2];

/// The socket that the program uses, and what it listens on.
pub(super) const SOCKET: Id = Id::FRAME;

/// What a move can point at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Among {
    /// Those that are set, and one that is running and will repeat.
    Timers,
    Immediates,
    TimersAndImmediates,
    /// Those that wait for their report, and one that has had it.
    Rejections,
    /// Those that have a message, and one that has none.
    Ports,
    // These go by their serials.
    SetTimers,
    Io,
    Messages,
    IoAndMessages,
}

/// The values that moves take.
pub(crate) struct Menu<'a> {
    pub delays: &'a [u32],
    pub engines: &'a [Option<Engine>],
    /// How many there are to point at.
    pub count: &'a dyn Fn(Among) -> usize,
}

impl Menu<'_> {
    fn each(&self, among: Among) -> std::ops::Range<usize> {
        0..(self.count)(among)
    }

    fn under(&self, quirk: Quirk, choice: Move) -> Option<Move> {
        self.engines.iter().any(|&engine| quirk.is_of(engine)).then_some(choice)
    }
}

/// A [`Rule`] without names: it points at things by position, so it means the same in all states of one identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Move {
    Load {
        is_module: bool,
    },
    /// A turn that has no serial.
    Start(Turn),
    StartTimer(usize),
    StartIoCallback(usize),
    StartMessage(usize),
    RunTick,
    RunMicrotask,
    ReportRejections,
    EndTurn,
    Return,
    Throw,
    Exit,
    NextTick,
    QueueMicrotask,
    Reject,
    Handle(usize),
    SetTimer {
        delay: u32,
        repeats: bool,
    },
    RefreshTimer(usize),
    ClearTimer(usize),
    SetImmediate,
    ClearImmediate(usize),
    ToggleReference(usize),
    StartIo,
    PostMessage(usize),
    Send,
    LeaveRest,
    ReadOn,
    QueuePending,
    Cancel(usize),
    ToggleListening,
    QueueClose,
    Busy(u32),
    Linger(u32),

    // What the host does beside the rules.
    /// Another thread's message reaches a port.
    Receive(usize),
    /// Other threads begin or cease to be able to post.
    ToggleOpen,
    /// Another thread terminates this one.
    Stop,
    /// [`Quirk::SyncEntry`].
    EndEntryAsScript,
    /// [`Quirk::SecondPass`].
    PassAgainAndEndTurn,
}

most_general_program! {
    menu:
    Load => [Load { is_module: false }, Load { is_module: true }],
    Start => {
        let turns = [Turn::Main, Turn::Immediate, Turn::Close, Turn::Drain, Turn::BeforeExit, Turn::Exit].map(Start);
        let polled = menu.each(Among::Io).map(StartIoCallback).chain(menu.each(Among::Messages).map(StartMessage));
        turns.into_iter().chain(menu.each(Among::SetTimers).map(StartTimer)).chain(polled)
    },
    RunTick => [RunTick],
    RunMicrotask => [RunMicrotask],
    ReportRejections => [ReportRejections],
    EndTurn => [EndTurn].into_iter().chain(menu.under(Quirk::SecondPass, PassAgainAndEndTurn)),
    Return => [Return].into_iter().chain(menu.under(Quirk::SyncEntry, EndEntryAsScript)),
    NextTick => [NextTick],
    QueueMicrotask => [QueueMicrotask],
    SetTimer => [false, true].into_iter().flat_map(|repeats| menu.delays.iter().map(move |&delay| SetTimer { delay, repeats })),
    SetImmediate => [SetImmediate],
    StartIo => [StartIo],
    QueueClose => [QueueClose],
    Listen => [ToggleListening, ToggleOpen],
    Reject => [Reject],
    Throw => [Throw],
    Exit => [Exit, Stop],
    Send => [Send],
    LeaveRest => [LeaveRest],
    ReadOn => [ReadOn],
    QueuePending => [QueuePending],
    PostMessage => menu.each(Among::Ports).flat_map(|port| [PostMessage(port), Receive(port)]),
    Handle => menu.each(Among::Rejections).map(Handle),
    ClearTimer => menu.each(Among::Timers).map(ClearTimer),
    RefreshTimer => menu.each(Among::Timers).map(RefreshTimer),
    ClearImmediate => menu.each(Among::Immediates).map(ClearImmediate),
    Reference => menu.each(Among::TimersAndImmediates).map(ToggleReference),
    Cancel => menu.each(Among::IoAndMessages).map(Cancel),
    Busy => [Busy(1)],
    Linger => [Linger(1)],
}

/// All that the proofs must see happen, in words. A set of these is a number with a bit for each.
pub fn duties() -> Vec<String> {
    RULES.iter().map(|&rule| rule.to_owned()).collect()
}

/// What a state makes of the places that moves point at.
pub(super) trait Pointers<P: Naming> {
    /// The name for what the move makes.
    fn fresh(&self) -> Id;
    /// Its name or its serial.
    fn nth(&self, among: Among, index: usize) -> Option<Id>;
    /// One of [`Among::Timers`].
    fn timeout(&self, index: usize) -> Option<Timeout<P>>;
    /// What a move that toggles something, or that sets a timer, makes of its flag.
    fn flag(&self, choice: Move) -> bool;
}

/// A rule, or something else that the host does to a loop.
#[derive(Debug)]
pub enum Action<P: Naming> {
    Rule(Rule<P>),
    Receive { port: Id, steps: Id },
    SetOpen(bool),
    Stop,
    EndEntryAsScript,
    PassAgainAndEndTurn,
}

impl Move {
    /// Whether it makes something new, which takes a name.
    pub(super) fn creates(self) -> bool {
        use Move::*;
        matches!(self, NextTick | QueueMicrotask | Reject | SetTimer { .. } | SetImmediate | StartIo | QueueClose)
            || matches!(self, PostMessage(_) | Receive(_) | Send | LeaveRest | ReadOn | QueuePending)
    }

    /// Whether it neither reads the clock, nor moves a position or a timer.
    pub(super) fn leaves_the_clock_alone(self) -> bool {
        use Move::*;
        self.creates() && !matches!(self, SetTimer { .. })
            || matches!(self, RunTick | RunMicrotask | ReportRejections | Handle(_) | Cancel(_) | ClearImmediate(_))
            || matches!(self, ToggleReference(_) | ToggleListening | ToggleOpen | EndEntryAsScript)
    }

    /// What it stands for, unless it points at nothing.
    pub(super) fn action<P: Naming>(self, pointers: &impl Pointers<P>) -> Option<Action<P>> {
        let (fresh, nth) = (pointers.fresh(), |among, index| pointers.nth(among, index));
        Some(Action::Rule(match self {
            Self::Load { is_module } => Rule::Load { steps: Id::FRAME, is_module },
            Self::Start(turn) => Rule::Start(turn),
            Self::StartTimer(index) => Rule::Start(Turn::Timer(nth(Among::SetTimers, index)?.0)),
            Self::StartIoCallback(index) => Rule::Start(Turn::Io(nth(Among::Io, index)?.0)),
            Self::StartMessage(index) => Rule::Start(Turn::Message(nth(Among::Messages, index)?.0)),
            Self::RunTick => Rule::RunTick,
            Self::RunMicrotask => Rule::RunMicrotask,
            Self::ReportRejections => Rule::ReportRejections,
            Self::EndTurn => Rule::EndTurn,
            Self::Return => Rule::Return,
            Self::Throw => Rule::Throw,
            Self::Exit => Rule::Exit,
            Self::NextTick => Rule::NextTick(fresh),
            Self::QueueMicrotask => Rule::QueueMicrotask(fresh),
            Self::Reject => Rule::Reject(fresh),
            Self::Handle(index) => Rule::Handle(nth(Among::Rejections, index)?),
            Self::SetTimer { delay, repeats } => {
                let is_referenced = pointers.flag(self);
                Rule::SetTimer(Timeout { handle: fresh, callback: fresh, delay, repeats, is_referenced })
            }
            Self::RefreshTimer(index) => Rule::RefreshTimer(pointers.timeout(index)?),
            Self::ClearTimer(index) => Rule::ClearTimer(nth(Among::Timers, index)?),
            Self::SetImmediate => Rule::SetImmediate { handle: fresh, callback: fresh },
            Self::ClearImmediate(index) => Rule::ClearImmediate(nth(Among::Immediates, index)?),
            Self::ToggleReference(index) => {
                Rule::Reference(nth(Among::TimersAndImmediates, index)?, pointers.flag(self))
            }
            Self::StartIo => Rule::StartIo(fresh),
            Self::PostMessage(index) => Rule::PostMessage { port: nth(Among::Ports, index)?, steps: fresh },
            Self::Send => Rule::Send { socket: SOCKET, steps: fresh },
            Self::LeaveRest => Rule::LeaveRest(fresh),
            Self::ReadOn => Rule::ReadOn(fresh),
            Self::QueuePending => Rule::QueuePending(fresh),
            Self::Cancel(index) => Rule::Cancel(nth(Among::IoAndMessages, index)?.0),
            Self::ToggleListening => Rule::Listen(SOCKET, pointers.flag(self)),
            Self::QueueClose => Rule::QueueClose(fresh),
            Self::Busy(milliseconds) => Rule::Busy(milliseconds),
            Self::Linger(milliseconds) => Rule::Linger(milliseconds),

            Self::Receive(index) => return Some(Action::Receive { port: nth(Among::Ports, index)?, steps: fresh }),
            Self::ToggleOpen => return Some(Action::SetOpen(pointers.flag(self))),
            Self::Stop => return Some(Action::Stop),
            Self::EndEntryAsScript => return Some(Action::EndEntryAsScript),
            Self::PassAgainAndEndTurn => return Some(Action::PassAgainAndEndTurn),
        }))
    }
}

impl<P: Naming> Action<P> {
    /// Takes it where the host may, and gives which of the [`duties`] that meets. If not, nothing has changed.
    pub(super) fn take(
        self,
        machine: &mut NodeLoop<P>,
        observe: &mut impl FnMut(Event<'_, P>),
    ) -> Result<u64, Disabled> {
        match self {
            Self::Rule(rule) => {
                let fired = 1 << number(&rule);
                return machine.apply(rule, observe).map(|_| fired);
            }
            Self::Receive { port, steps } => {
                require(machine.is_open() && !machine.has_exited())?;
                observe(Event::MessagePosted(&port, &steps));
                machine.receive(port, steps);
            }
            Self::SetOpen(is_open) => {
                require(machine.program_has_control() || machine.is_loading())?;
                machine.set_open(is_open);
            }
            Self::Stop => {
                require(machine.is_open())?;
                machine.stop();
                observe(Event::Exited);
            }
            Self::EndEntryAsScript => {
                require(machine.is_in_callback())?;
                machine.end_entry_as_script();
            }
            Self::PassAgainAndEndTurn => {
                require(matches!(machine.forced(), Some(Rule::EndTurn)) && machine.may_pass_again())?;
                machine.pass_again();
                return Self::Rule(Rule::EndTurn).take(machine, observe);
            }
        }
        Ok(0)
    }
}
