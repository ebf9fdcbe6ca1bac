//! Node's machine on [abstract queues](crate::proof::abstraction).
//!
//! A state has one position, and keeps only its phase. The way from one callback to the next is taken a phase at a time.
//! Each step has a clock that knows nothing, except that a timer which was set during a pass is not due in it.

use std::borrow::Cow;
use std::mem;
use std::rc::Rc;

use super::general::{Action, Among, DELAYS, Menu, Move, Pointers, SOCKET};
use super::kinds::{ANY_TIME, Context, IN_THE_PASS, Kinds, Marking, PORTS, ROUNDS, timers};
use super::monitors::{Monitors, leaver};
use crate::node::clock::{Clock, Due, Moment, Reading};
use crate::node::lists::Lists;
use crate::node::position::{Phase, Position};
use crate::node::state::{self, NodeLoop, OwedDrain, Running, Settings, Timeout};
use crate::node::{Event, Item, Mutant, Rule};
use crate::proof::abstraction::{
    AbstractSystem, Abstraction, Explorer, MARKS, Marked, NAMES, OTHER, Oracle, Outcome, Setup, State, StateOf, Stored,
    Summary, TARGET, Transfer, is_marked, may_name,
};
use crate::proof::{Id, Naming, Properties, Property};
use crate::state::Serial;

/// Above the serial of every kind.
const LAST_SERIAL: Serial = 9;

/// The theorems that one search proves together, in the order of [`Marking`]. One that is in two needs both.
pub const GROUPS: &[&[Property]] = {
    use Property::*;
    &[
        &[ImmediateBeforeTimer],
        &[EqualDelays],
        &[ExitWaits],
        &[ImmediateFifo, ImmediateBatch],
        &[MessageOrder],
        &[TickFifo, TicksFirst, QueuesDrain, OneCallbackAtATime],
        &[MicrotaskFifo, QueuesDrain],
    ]
};

impl Marking {
    fn of(group: usize) -> Self {
        use Marking::*;
        [Rivals, Timers, Work, Immediates, Messages, Ticks, Microtasks][group]
    }

    /// Whether what this move makes may be marked.
    pub(super) fn covers(self, choice: Move) -> bool {
        use Move::*;
        let is_timer = matches!(choice, SetTimer { .. } | RefreshTimer(_));
        match self {
            Self::Rivals => is_timer || choice == SetImmediate,
            Self::Timers => is_timer,
            Self::Work => is_timer || matches!(choice, SetImmediate | StartIo | QueuePending),
            Self::Immediates => choice == SetImmediate,
            Self::Messages => matches!(choice, PostMessage(_) | Receive(_)),
            Self::Ticks => choice == NextTick,
            Self::Microtasks => choice == QueueMicrotask,
        }
    }
}

/// The system whose search proves one of the [`GROUPS`] for queues of any length.
pub fn abstract_system(group: usize, setup: Setup<Mutant>) -> Box<dyn AbstractSystem> {
    Box::new(explorer(group, setup))
}

pub(super) fn explorer(group: usize, setup: Setup<Mutant>) -> Explorer<Node> {
    let clocks = [false, true].map(|is_in_pass| {
        let mut young = Clock::new(false);
        young.mark(Moment::Pass);
        young.read(IN_THE_PASS);
        young.blurred(&[Reading(0), Reading(1), ANY_TIME], &[IN_THE_PASS], is_in_pass)
    });
    Explorer::new(setup.queue_mutant, |oracle| Node {
        setup,
        marking: Marking::of(group),
        kinds: Kinds::new(oracle),
        clocks,
        oracle: oracle.clone(),
    })
}

/// Whose turn it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Owner {
    Script,
    Module,
    /// With its interval, and the delay of that.
    Timer(Option<(Summary, u32)>),
    Immediate,
    Io {
        is_last_round: bool,
    },
    Read,
    Exit,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Control {
    control: state::Control,
    owner: Option<Owner>,
    owed_drain: Option<OwedDrain>,
    /// Whether it is a module.
    main: Option<bool>,
    phase: Option<Phase>,
}

fn is_in_pass(phase: Phase) -> bool {
    matches!(phase, Phase::Pass { .. } | Phase::List { .. })
}

impl Control {
    #[cfg(test)]
    pub(super) fn is_between_turns(&self) -> bool {
        self.control == state::Control::BetweenTurns
    }

    pub(super) fn of<P: Naming>(machine: &NodeLoop<P>, context: &Context<'_>) -> Self {
        let owner = machine.running.as_ref().map(|running| match running {
            Running::Script => Owner::Script,
            Running::Module => Owner::Module,
            Running::Timer(interval) => Owner::Timer(interval.as_ref().map(|it| {
                let summary = it.summary(context);
                (if is_marked(summary.name) { summary } else { Summary { name: TARGET, ..summary } }, it.timeout.delay)
            })),
            Running::Immediate => Owner::Immediate,
            Running::Io(rounds) => Owner::Io { is_last_round: *rounds == ROUNDS[1] },
            Running::Read { .. } => Owner::Read,
            Running::Exit => Owner::Exit,
            Running::Other => Owner::Other,
        });
        let phase = context.position.map(|position| match position.phase {
            Phase::Poll { .. } => Phase::Poll { first_young: 0 },
            phase => phase,
        });
        let NodeLoop { control, owed_drain, .. } = *machine;
        Self { control, owner, owed_drain, main: machine.main.as_ref().map(|main| main.1), phase }
    }
}

/// The name of what an event is about, and whether it also moves control.
fn subject<P: Naming>(event: &Event<'_, P>) -> (Option<Id>, bool) {
    match *event {
        Event::TimerSet(timeout) => (Some(timeout.handle), false),
        Event::TickQueued(id)
        | Event::MicrotaskQueued(id)
        | Event::ImmediateQueued(id)
        | Event::Cleared(id)
        | Event::ReferenceChanged(id, _)
        | Event::IoStarted(id)
        | Event::MessagePosted(_, id)
        | Event::CloseQueued(id)
        | Event::Cancelled(id) => (Some(*id), false),
        Event::TimePassed(_) => (None, false),
        Event::CallbackStarted(_) | Event::TickStarted(_) | Event::MicrotaskStarted(_) => (leaver(event), true),
        Event::CheckBegan
        | Event::ReportStarted
        | Event::Returned
        | Event::Threw
        | Event::TurnEnded
        | Event::Exited
        | Event::Loaded { .. } => (None, true),
    }
}

/// Which of the `watched` theorems an event is judged by. `None` if the monitors overlook it, as they do all that is
/// unmarked and leaves control where it is.
pub(super) fn audience<P: Naming>(watched: Properties, event: &Event<'_, P>) -> Option<Properties> {
    use Property::*;
    let despite_that: &[Property] = match subject(event) {
        (Some(name), _) if is_marked(name) => return Some(watched),
        (None, true) => return Some(watched),
        (_, false) => return None,
        _ if matches!(event, Event::CallbackStarted(Item::Immediate(..))) => &[OneCallbackAtATime],
        _ => &[OneCallbackAtATime, TicksFirst, ImmediateBatch],
    };
    Some(watched.among(despite_that.iter().copied().collect()))
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    /// `None` takes the loop to its next phase.
    choice: Option<Move>,
    /// The name of what it makes, or of what it points at.
    name: Id,
}

/// A step, where the oracle gives each value that is no name.
struct Named<'a> {
    name: Id,
    /// Those that a timer of that name may have.
    delays: &'a [u32],
    oracle: &'a Oracle,
}

impl Pointers<Marked> for Named<'_> {
    fn fresh(&self) -> Id {
        self.name
    }

    fn nth(&self, among: Among, _: usize) -> Option<Id> {
        Some(if among == Among::Ports { self.oracle.pick(&PORTS) } else { self.name })
    }

    fn timeout(&self, _: usize) -> Option<Timeout<Marked>> {
        // No state keeps whether a timer that is set repeats.
        let (delay, repeats, is_referenced) = (self.oracle.pick(self.delays), false, self.oracle.flag());
        Some(Timeout { handle: self.name, callback: self.name, delay, repeats, is_referenced })
    }

    fn flag(&self, _: Move) -> bool {
        self.oracle.flag()
    }
}

fn points(choice: Move) -> bool {
    use Move::*;
    matches!(choice, StartTimer(_) | StartIoCallback(_) | StartMessage(_) | Cancel(_))
        || matches!(choice, ClearTimer(_) | RefreshTimer(_) | ClearImmediate(_) | ToggleReference(_))
}

pub(super) struct Node {
    setup: Setup<Mutant>,
    pub(super) marking: Marking,
    kinds: Kinds,
    /// Outside a pass, and in one.
    clocks: [Clock; 2],
    oracle: Rc<Oracle>,
}

impl Node {
    /// Each list may expire at any time. The longer delay has the earlier reading, so that either can be first.
    fn position(&self, phase: Phase) -> Position {
        let expiries = [(0, DELAYS[1]), (1, DELAYS[0])].map(|(name, delay)| Due { since: Reading(name), delay });
        let clock = self.clocks[usize::from(is_in_pass(phase))].clone();
        let position = Position { clock, ..Position::first(false).at(phase) };
        Position {
            lists: expiries.into_iter().filter(|it| position.running_list() != Some(it.delay)).collect(),
            ..position
        }
    }

    /// The delays that a timer of this name may be given. `equal-delays` speaks only of two that have the same.
    pub(super) fn delays(&self, state: &StateOf<Self>, name: Id) -> &'static [u32] {
        let interval =
            if let Some(Owner::Timer(Some((interval, _)))) = state.control.owner { Some(interval) } else { None };
        let marked = state.marks.iter().map(|mark| mark.1).chain(interval).find(|timer| is_marked(timer.name));
        let same = marked.filter(|_| self.marking == Marking::Timers && is_marked(name));
        DELAYS.chunks(1).find(|delay| same.is_some_and(|timer| timer.class == delay[0])).unwrap_or(&DELAYS)
    }

    /// Lets the oracle say what a state leaves open.
    fn settle(&self, state: &StateOf<Self>, machine: &mut NodeLoop<Marked>, choice: Option<Move>) {
        if let Some(Owner::Timer(Some((summary, delay)))) = state.control.owner {
            let context = Context { marking: self.marking, position: machine.positions.first() };
            let is_like = |it: &state::Timer<_>| {
                it.timeout.repeats && it.timeout.delay == delay && it.summary(&context) == summary
            };
            let mut kinds: Vec<_> = timers(summary.name).filter(is_like).collect();
            let interval = kinds.swap_remove(self.oracle.choose(kinds.len()));
            machine.running = Some(Running::Timer(Some(interval)));
        }
        let is_between_turns = machine.is_between_turns();
        for position in &mut machine.positions {
            // A step depends on whether one job is younger than the poll phase, so it is enough that all are, or none.
            if let Phase::Poll { first_young } = &mut position.phase
                && is_between_turns
            {
                *first_young = self.oracle.pick(&[0, LAST_SERIAL + 1]);
            }
            if choice.is_none() && self.oracle.flag() {
                position.lists = Lists::default();
            }
        }
        // The drain of a timer's turn may have set a timer.
        machine.stopwatch.read_in_drain = matches!(machine.running, Some(Running::Timer(_))).then_some(IN_THE_PASS);
    }
}

impl Abstraction for Node {
    type Control = Control;
    type Monitors = Monitors;
    type Machine = NodeLoop<Marked>;
    type Step = Step;

    fn initial(&self) -> StateOf<Self> {
        let machine = NodeLoop::<Marked>::new(Settings::default());
        let control = Control::of(&machine, &Context { marking: self.marking, position: machine.positions.first() });
        State { control, marks: Vec::new(), monitors: Monitors::default() }
    }

    fn steps(&self) -> Vec<Step> {
        let moves = Move::all(&Menu { delays: &DELAYS, engines: &self.setup.engines, count: &|_| 1 });
        let steps = moves.into_iter().flat_map(|choice| {
            let names: &[Id] = match choice {
                Move::Handle(_) => &[TARGET],
                _ if points(choice) => &NAMES,
                _ if self.marking.covers(choice) => &[OTHER, MARKS[0], MARKS[1]],
                _ => &[OTHER],
            };
            names.iter().map(move |&name| Step { choice: Some(choice), name })
        });
        steps.chain([Step { choice: None, name: OTHER }]).collect()
    }

    fn allows(&self, state: &StateOf<Self>, in_use: &[Id], Step { choice, name }: Step) -> bool {
        let Some(choice) = choice else { return true };
        let interval =
            if let Some(Owner::Timer(Some(interval))) = state.control.owner { Some(interval.0.name) } else { None };
        let is_set =
            |mark: Id| state.marks.iter().any(|&(queue, it)| queue == self.kinds.timers.number() && it.name == mark);
        let is_timer = |mark: &Id| is_set(*mark) || interval == Some(*mark);
        let most = match self.marking {
            Marking::Work => 1,
            Marking::Rivals => {
                let is_rival = |mark| is_timer(mark) == (choice == Move::SetImmediate);
                1 + usize::from(in_use.iter().all(is_rival))
            }
            _ => MARKS.len(),
        };
        match choice {
            Move::SetTimer { delay, .. } if !self.delays(state, name).contains(&delay) => false,
            // A timer that has run may be refreshed too.
            Move::RefreshTimer(_) if is_marked(name) => {
                is_timer(&name) || self.marking.covers(choice) && may_name(name, in_use, most)
            }
            // A running interval that is unmarked is the target.
            _ if points(choice) => {
                name == TARGET || in_use.contains(&name) || name == OTHER && interval == Some(TARGET)
            }
            _ => may_name(name, in_use, most),
        }
    }

    fn machine(&self, State { control, marks, .. }: &StateOf<Self>) -> NodeLoop<Marked> {
        let mut machine = NodeLoop::new(Settings { jitter: None, mutant: self.setup.mutant, ..Settings::default() });
        let position = control.phase.map(|phase| self.position(phase));
        let context = Context { marking: self.marking, position: position.as_ref() };
        self.kinds.transfer(&mut machine, &context, Transfer::Fill(marks));
        machine.positions = Vec::from_iter(position);
        (machine.control, machine.owed_drain) = (control.control, control.owed_drain);
        machine.main = control.main.map(|is_module| (Id::FRAME, is_module));
        machine.running = control.owner.map(|owner| match owner {
            Owner::Script => Running::Script,
            Owner::Module => Running::Module,
            Owner::Timer(_) => Running::Timer(None),
            Owner::Immediate => Running::Immediate,
            Owner::Io { is_last_round } => Running::Io(ROUNDS[usize::from(is_last_round)]),
            Owner::Read => Running::Read { socket: SOCKET, since: None, within: 0 },
            Owner::Exit => Running::Exit,
            Owner::Other => Running::Other,
        });
        (machine.history.timers, machine.history.jobs, machine.history.readings) =
            (LAST_SERIAL, LAST_SERIAL, IN_THE_PASS.0);
        machine
    }

    fn take<'a>(&self, state: &'a StateOf<Self>, mut machine: NodeLoop<Marked>, step: Step) -> Vec<Outcome<'a, Self>> {
        let (mut monitors, mut broken, mut fired) = (Cow::Borrowed(&state.monitors), Properties::NONE, 0);
        self.settle(state, &mut machine, step.choice);
        let positions = match step.choice {
            None => {
                let Some(position) = machine.positions.pop().filter(|_| machine.is_between_turns()) else {
                    return Vec::new();
                };
                machine.glide_once(position).expect("two lists are few enough").concat()
            }
            Some(choice) => {
                let mut action = choice
                    .action(&Named { name: step.name, delays: self.delays(state, step.name), oracle: &self.oracle })
                    .expect("each points at something");
                // No state keeps that the head of a list is due, so the loop looks at it as the timer is to start.
                if matches!(choice, Move::StartTimer(_)) && machine.is_between_turns() {
                    let Some(list) = machine.positions.pop().filter(|it| it.running_list().is_some()) else {
                        return Vec::new();
                    };
                    let [_, due] = machine.glide_once(list).expect("two lists are few enough");
                    machine.positions = due;
                }
                if matches!(action, Action::PassAgainAndEndTurn) {
                    machine.pass_again();
                    action = Action::Rule(Rule::EndTurn);
                }
                // The end of a turn would go all the way to the next callback.
                let ends = matches!(action, Action::Rule(Rule::EndTurn)).then(|| mem::take(&mut machine.positions));
                let result = action.take(&mut machine, &mut |event| {
                    if let Some(audience) = audience(self.setup.theorems, &event) {
                        broken |= monitors.to_mut().see(self.setup.theorems, audience, &event);
                    }
                });
                let Ok(rules) = result else { return Vec::new() };
                fired = rules;
                ends.filter(|_| !machine.has_exited()).unwrap_or(mem::take(&mut machine.positions))
            }
        };
        self.oracle.end_rule();
        if let Cow::Owned(monitors) = &mut monitors
            && self.marking != Marking::Work
        {
            monitors.forget_references();
        }
        let outcome = |position| {
            let (context, mut marks) = (Context { marking: self.marking, position }, Vec::new());
            self.kinds.transfer(&mut machine, &context, Transfer::Read(&mut marks));
            let control = Control::of(&machine, &context);
            Outcome { control, marks, monitors: monitors.clone(), broken, fired }
        };
        // A step that leaves no position, as the end of the process does, may still break a theorem.
        let nowhere = (positions.is_empty() && step.choice.is_some()).then_some(None);
        positions.iter().map(Some).chain(nowhere).map(outcome).collect()
    }
}
