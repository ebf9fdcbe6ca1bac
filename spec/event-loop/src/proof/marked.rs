//! The HTML machine on [abstract queues](super::abstraction).

use std::borrow::Cow;
use std::rc::Rc;

use super::abstraction::{
    AbstractQueue, AbstractSystem, Abstraction, Alphabet, Alphabets, Explorer, MARKS, Marked, NAMES, OTHER, Oracle,
    Outcome, Setup, State, StateOf, Stored, Summary, TARGET, Transfer, is_marked, may_name,
};
use super::general::{Menu, Move, OTHER_GROUP, SOURCES, fired_by};
use super::monitors::Monitors;
use super::names::{Id, Naming};
use super::properties::{Properties, Property};
use crate::event::Event;
use crate::mutant::Mutant;
use crate::program::Queue;
use crate::quirk::Engine;
use crate::rules::scheduler::Rank;
use crate::rules::timers::{TimerGroup, UNCLAMPED_LEVELS};
use crate::state::{
    Checkpoint, EventLoop, Parallel, Phase, Posted, Request, Running, Settings, Source, Task, Timer, TimerCall, Usual,
};
use crate::time::Time;

/// The rules compare delays only with each other and with the clamp. One is below that, and the other is what it gives.
pub(super) const DELAYS: [u32; 2] = [1, 4];

/// The nesting levels of the first timer, and of any that is clamped under the text and in all engines.
const LEVELS: [u8; 2] = [1, UNCLAMPED_LEVELS + 1];

/// Stands for any number of scripts on the stack, in the count of `run-to-completion`.
const MANY_SCRIPTS: i32 = 1 << 16;

/// Which items the program may mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Marking {
    Tasks,
    /// Two of one group.
    Timers,
    /// The same, of which at most one is an interval.
    Timeouts,
    PostedTasks,
    Microtasks,
    FrameCallbacks,
    Transactions,
}

/// The theorems that one search proves together, in the order of [`Marking`].
pub const GROUPS: &[&[Property]] = {
    use Property::*;
    &[
        &[SourceFifo, MessageOrder, Progress],
        &[TimerOrder],
        &[TimeoutOrder],
        &[SchedulerPriority],
        &[MicrotasksDrain, MicrotaskFifo, OneTaskPerTurn, RunToCompletion, NoFrameInCheckpoint],
        &[FrameSnapshot],
        &[TransactionLifetime],
    ]
};

impl Marking {
    fn of(group: usize) -> Self {
        use Marking::*;
        [Tasks, Timers, Timeouts, PostedTasks, Microtasks, FrameCallbacks, Transactions][group]
    }

    /// Whether what this move makes may be marked.
    pub(super) fn covers(self, choice: Move) -> bool {
        use Move::*;
        let is_timer = matches!(choice, SetTimer { .. } | AfterTimeout(_));
        match self {
            Self::Tasks => is_timer || matches!(choice, QueueTask(_) | StartParallel | Reject | RequestIdle),
            Self::Timers | Self::Timeouts => is_timer,
            Self::PostedTasks => matches!(choice, PostTask(_)),
            Self::Microtasks => choice == QueueMicrotask,
            Self::FrameCallbacks => choice == RequestFrame,
            Self::Transactions => choice == BeginTransaction,
        }
    }
}

/// The system whose search proves one of the [`GROUPS`] for queues of any length.
///
/// For `progress` it shows that the machine loses no task, and that picking a source starts one of its tasks. The
/// source of a waiting task is then picked again and again, and by `source-fifo` each pick takes one of the finitely
/// many that are ahead.
pub fn abstract_system(group: usize, setup: Setup<Mutant>) -> Box<dyn AbstractSystem> {
    Box::new(explorer(group, setup))
}

pub(super) fn explorer(group: usize, mut setup: Setup<Mutant>) -> Explorer<Html> {
    setup.theorems |= Properties::when(setup.theorems.contains(Property::Progress), Property::SourceFifo);
    Explorer::new(setup.queue_mutant, |oracle| Html {
        marking: Marking::of(group),
        setup,
        kinds: Kinds::new(oracle),
        oracle: oracle.clone(),
    })
}

// The low bits of a timer's class. Its delay is above them.
const REPEATS: u32 = 1;
const OF_OTHER_GROUP: u32 = 2;
/// The same for a task's class, whose low bits are its variant.
const VARIANT_BITS: u32 = 3;

impl<P: Naming> Stored<Marking> for Timer<P> {
    fn summary(&self, marking: &Marking) -> Summary {
        let order = self.deadline.delay << 2 | if self.group == TimerGroup::Timeouts { 0 } else { OF_OTHER_GROUP };
        let class = match marking {
            _ if !is_marked(self.handle) => 0,
            Marking::Timers => order,
            Marking::Timeouts => order | if self.repeats { REPEATS } else { 0 },
            _ => 0,
        };
        Summary { name: self.handle, class }
    }
}

impl<P: Naming> Stored<Marking> for Task<P> {
    fn summary(&self, marking: &Marking) -> Summary {
        let (variant, class) = match self {
            Self::Program { .. } => (0, 0),
            Self::NotifyRejected { .. } => (1, 0),
            Self::Timer(timer) => (2, timer.summary(marking).class),
            Self::Parallel(_) => (3, 0),
            Self::Frame => (4, 0),
            Self::Idle(_) => (5, 0),
            Self::Posted(Posted { rank, .. }) => (6, (rank.priority as u32) << 1 | u32::from(rank.is_continuation)),
        };
        Summary { name: Id::of(&self.item()), class: class << VARIANT_BITS | variant }
    }
}

impl<P: Naming> Stored<Marking> for Parallel<P> {
    fn summary(&self, marking: &Marking) -> Summary {
        self.steps.summary(marking)
    }
}

impl<P: Naming> Stored<Marking> for Request<P> {
    fn summary(&self, marking: &Marking) -> Summary {
        self.handle.summary(marking)
    }
}

/// What each queue can hold. An item's serial is the number of its name.
pub(super) struct Kinds {
    stack: Rc<Alphabet<()>>,
    /// In the order of [`SOURCES`].
    tasks: Vec<Rc<Alphabet<Task<Marked>>>>,
    timers: Rc<Alphabet<Timer<Marked>>>,
    names: [Rc<Alphabet<Id>>; 4],
    parallel: [Rc<Alphabet<Parallel<Marked>>>; 2],
    requests: [Rc<Alphabet<Request<Marked>>>; 3],
}

impl Kinds {
    fn new(oracle: &Rc<Oracle>) -> Self {
        let (mut alphabets, usual, deadline) = (Alphabets::new(oracle), Usual::default(), Time::Unbounded.add_task());
        let parallel = |name: Id| Parallel { serial: name.0, steps: name, deadline: None, usual };
        let request = |name| Request { handle: name, callback: name, usual };
        let timers = |name: Id| {
            let [first, deep] = LEVELS;
            // Levels decide whether a timer's task clamps, and whether an interval may keep its beat.
            let timeouts = [(false, first, first), (false, deep, deep)];
            let intervals = [(true, first, first), (true, deep, deep), (true, first, deep), (true, 2, 2)];
            let kinds = timeouts.into_iter().chain(intervals).map(|kind| (TimerGroup::Timeouts, kind));
            let kinds =
                kinds.chain([(OTHER_GROUP, (false, 0, 0))]).flat_map(move |(group, (repeats, nesting, carried))| {
                    DELAYS.map(|delay| {
                        let timer = Timer::new(call(name, delay), group, deadline.with_delay(delay), usual);
                        Timer { repeats, nesting, carried, ..timer }
                    })
                });
            // An unmarked one matters only by the timers that it holds back, and by what its task starts as.
            kinds.filter(move |it| match (it.nesting, it.carried) {
                _ if is_marked(name) => true,
                (nesting, carried) if it.repeats => nesting == carried && LEVELS.contains(&nesting),
                (nesting, _) => (nesting == deep) == (it.deadline.delay == DELAYS[1]),
            })
        };
        let tasks = |source, name| -> Vec<_> {
            let own =
                Task::Program { steps: name, deadline: (source != Source::UserInteraction).then_some(deadline), usual };
            match source {
                Source::Timer => timers(name).map(Task::Timer).collect(),
                Source::Networking => vec![Task::Parallel(parallel(name))],
                Source::Rendering => Vec::from_iter((name == OTHER).then_some(Task::Frame)),
                Source::Idle => vec![Task::Idle(request(name))],
                Source::Scheduler => Rank::all()
                    .map(|rank| Task::Posted(Posted { handle: name, rank, steps: name, deadline, usual }))
                    .collect(),
                Source::DomManipulation => vec![own, Task::NotifyRejected { promises: vec![name], deadline, usual }],
                Source::UserInteraction | Source::PostedMessage | Source::Port | Source::Channel(_) => vec![own],
            }
        };
        Self {
            stack: alphabets.add(|name| (name == OTHER).then_some(())),
            tasks: SOURCES.iter().map(|&source| alphabets.add(|name| tasks(source, name))).collect(),
            timers: alphabets.add(timers),
            names: std::array::from_fn(|_| alphabets.add(|name| [name])),
            parallel: std::array::from_fn(|_| alphabets.add(|name| [parallel(name)])),
            requests: std::array::from_fn(|_| alphabets.add(|name| [request(name)])),
        }
    }

    fn of_source(&self, source: Source) -> &Rc<Alphabet<Task<Marked>>> {
        &self.tasks[SOURCES.iter().position(|&it| it == source).expect("the program uses no other")]
    }
}

fn call(name: Id, delay: u32) -> TimerCall<Marked> {
    TimerCall { serial: name.0, handle: name, callback: name, delay }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Place {
    BetweenTurns,
    Task,
    /// An interval's class is the one of [`DELAYS`] that stands for its own.
    Timer {
        clamps: bool,
        interval: Option<Summary>,
    },
    FrameBeforeCallbacks,
    FrameCallbacks,
    AfterTask,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Control {
    place: Place,
    checkpoint: Checkpoint,
    has_script: bool,
}

impl Control {
    pub(super) fn of<P: Naming>(machine: &EventLoop<P>) -> Self {
        let place = match &machine.phase {
            Phase::BetweenTurns => Place::BetweenTurns,
            Phase::Running(Running::Plain) => Place::Task,
            Phase::Running(Running::Timer { nesting, carried, interval }) => Place::Timer {
                clamps: machine.clamped(0, machine.level((*nesting, *carried))) > 0,
                interval: interval.as_ref().map(|it| Summary {
                    name: if is_marked(it.handle) { it.handle } else { TARGET },
                    class: DELAYS[usize::from(it.delay >= DELAYS[1])],
                }),
            },
            Phase::Running(Running::FrameBeforeCallbacks) => Place::FrameBeforeCallbacks,
            Phase::Running(Running::FrameCallbacks) => Place::FrameCallbacks,
            Phase::AfterTask => Place::AfterTask,
        };
        Self { place, checkpoint: machine.checkpoint, has_script: !machine.stack.is_empty() }
    }

    fn phase(self) -> Phase<Marked> {
        match self.place {
            Place::BetweenTurns => Phase::BetweenTurns,
            Place::Task => Phase::Running(Running::Plain),
            Place::Timer { clamps, interval } => {
                let (level, interval) = (LEVELS[usize::from(clamps)], interval.map(|it| call(it.name, it.class)));
                Phase::Running(Running::Timer { nesting: level, carried: level, interval })
            }
            Place::FrameBeforeCallbacks => Phase::Running(Running::FrameBeforeCallbacks),
            Place::FrameCallbacks => Phase::Running(Running::FrameCallbacks),
            Place::AfterTask => Phase::AfterTask,
        }
    }
}

/// Which of the `watched` theorems' monitors are shown an event. They overlook what is unmarked, unless it moves control.
pub(super) fn audience<P: Naming>(watched: Properties, event: &Event<'_, P>) -> Properties {
    use Property::*;
    let (name, despite_that): (Id, &[Property]) = match *event {
        Event::TaskStarted(_, ref item) => {
            (Id::of(item), &[OneTaskPerTurn, MicrotasksDrain, RunToCompletion, NoFrameInCheckpoint])
        }
        Event::MicrotaskStarted(id) | Event::FrameCallbackStarted(id, _) => {
            (*id, &[RunToCompletion, NoFrameInCheckpoint])
        }
        Event::TaskQueued(_, ref item) | Event::TaskCancelled(_, ref item) => (Id::of(item), &[]),
        Event::MicrotaskQueued(id)
        | Event::TimerSet { handle: id, .. }
        | Event::TimerCleared(id)
        | Event::FrameRequested(id, _)
        | Event::FrameCancelled(id)
        | Event::ParallelStarted(_, id)
        | Event::TransactionBegan(id)
        | Event::TransactionDeactivated(id)
        | Event::Ranked(id, _) => (*id, &[]),
        // No theorem speaks of these.
        Event::ParallelCancelled(_) | Event::TimePassed(_) => return Properties::NONE,
        Event::TaskFinished
        | Event::TurnEnded
        | Event::ScriptEntered
        | Event::ScriptLeft
        | Event::CheckpointStarted
        | Event::CheckpointEnded
        | Event::MicrotaskFinished
        | Event::FrameCallbacksReached => return watched,
    };
    if is_marked(name) { watched } else { watched.among(despite_that.iter().copied().collect()) }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    /// `None` discards the loop.
    choice: Option<Move>,
    /// The name of what it makes, or of what it points at.
    name: Id,
    engine: Option<Engine>,
}

pub(super) struct Html {
    setup: Setup<Mutant>,
    pub(super) marking: Marking,
    kinds: Kinds,
    oracle: Rc<Oracle>,
}

impl Html {
    fn transfer(&self, machine: &mut EventLoop<Marked>, mut transfer: Transfer<'_>) {
        let Self { kinds, marking, .. } = self;
        for (&source, alphabet) in SOURCES.iter().zip(&kinds.tasks) {
            transfer.queue(alphabet, machine.queue_mut(source), marking);
        }
        // In full, so that a new field cannot be forgotten.
        let EventLoop {
            settings: _,
            phase: _,
            checkpoint: _,
            stack,
            tasks: _,
            channels: _,
            microtasks,
            held_microtasks,
            timers,
            parallel,
            frame_requests,
            frame_snapshot,
            frame_steps,
            idle_requests,
            rejected,
            transactions,
            time: _,
            next_range: _,
            shares_time: _,
            history: _,
        } = machine;
        transfer.queue(&kinds.stack, stack, marking);
        transfer.queue(&kinds.timers, &mut timers.few, marking);
        for (alphabet, queue) in kinds.names.iter().zip([microtasks, held_microtasks, rejected, transactions]) {
            transfer.queue(alphabet, queue, marking);
        }
        for (alphabet, queue) in kinds.parallel.iter().zip([parallel, frame_steps]) {
            transfer.queue(alphabet, queue, marking);
        }
        for (alphabet, queue) in kinds.requests.iter().zip([frame_requests, frame_snapshot, idle_requests]) {
            transfer.queue(alphabet, queue, marking);
        }
    }

    /// Whether the theorems can speak of what this move makes, together with what is marked already.
    pub(super) fn makes_a_pair(&self, state: &StateOf<Self>, choice: Move) -> bool {
        let is_task = |queue| queue != self.kinds.timers.number();
        let classes = state.marks.iter().map(|&(queue, it)| it.class >> if is_task(queue) { VARIANT_BITS } else { 0 });
        let is_running = matches!(state.control.place, Place::Timer { interval: Some(it), .. } if is_marked(it.name));
        let fits = |class| match choice {
            Move::SetTimer { repeats: true, .. } if self.marking == Marking::Timeouts => {
                class & (OF_OTHER_GROUP | REPEATS) == 0
            }
            Move::SetTimer { .. } => class & OF_OTHER_GROUP == 0,
            _ => class & OF_OTHER_GROUP != 0,
        };
        !matches!(self.marking, Marking::Timers | Marking::Timeouts)
            || classes.chain(is_running.then_some(REPEATS)).all(fits)
    }

    /// Whether each marked task that waits, by the monitor's account, is in its queue.
    fn holds_every_task(&self, monitors: &Monitors, marks: &[(u8, Summary)]) -> bool {
        monitors.source_fifo.queued.iter().all(|&(source, name)| {
            marks.iter().any(|&(queue, item)| queue == self.kinds.of_source(source).number() && item.name == name)
        })
    }
}

/// What the events of one step add up to, for the items that have no names to be marked by.
#[derive(Default)]
struct Tally {
    scripts: i32,
    frames: i32,
    started: Option<Source>,
}

impl Tally {
    fn see(&mut self, event: &Event<'_, Marked>) {
        match *event {
            Event::ScriptEntered => self.scripts += 1,
            Event::ScriptLeft => self.scripts -= 1,
            Event::TaskQueued(Source::Rendering, _) => self.frames += 1,
            Event::TaskStarted(Source::Rendering, _) | Event::TaskCancelled(Source::Rendering, _) => self.frames -= 1,
            _ => {}
        }
        if let Event::TaskStarted(source, _) = *event {
            self.started = Some(source);
        }
    }
}

impl Abstraction for Html {
    type Control = Control;
    type Monitors = Monitors;
    type Machine = EventLoop<Marked>;
    type Step = Step;

    fn initial(&self) -> StateOf<Self> {
        let control = Control::of(&EventLoop::<Marked>::new(Settings::default()));
        State { control, marks: Vec::new(), monitors: Monitors::default() }
    }

    fn steps(&self) -> Vec<Step> {
        let ranks: Vec<_> = Rank::all().collect();
        let moves = Move::all(&Menu { delays: &DELAYS, ranks: &ranks, count: &|_| 1 }).into_iter().flat_map(|choice| {
            let names: &[Id] = match choice.rule::<Marked>(OTHER, |_, _| None) {
                None => &NAMES,
                Some(_) if self.marking.covers(choice) => &[OTHER, MARKS[0], MARKS[1]],
                Some(_) => &[OTHER],
            };
            names.iter().map(move |&name| (Some(choice), name))
        });
        let engines = |(choice, name)| self.setup.engines.iter().map(move |&engine| Step { choice, name, engine });
        moves.chain([(None, OTHER)]).flat_map(engines).collect()
    }

    fn allows(&self, state: &StateOf<Self>, in_use: &[Id], Step { choice, name, .. }: Step) -> bool {
        match choice {
            Some(choice) if choice.creates() => {
                may_name(name, in_use, MARKS.len()) && (!is_marked(name) || self.makes_a_pair(state, choice))
            }
            // A running interval that is unmarked is the target. Only clearing can tell it from another timer.
            Some(Move::ClearTimer(_)) if name == OTHER => {
                matches!(state.control.place, Place::Timer { interval: Some(Summary { name: TARGET, .. }), .. })
            }
            Some(choice) if choice.rule::<Marked>(name, |_, _| None).is_none() => {
                name == TARGET || in_use.contains(&name)
            }
            _ => true,
        }
    }

    fn machine(&self, State { control, marks, .. }: &StateOf<Self>) -> EventLoop<Marked> {
        let settings = Settings { jitter: None, mutant: self.setup.mutant, may_depart: true, ..Settings::default() };
        let mut machine = EventLoop::new(settings);
        self.transfer(&mut machine, Transfer::Fill(marks));
        machine.stack = AbstractQueue::empty_or_not(&self.kinds.stack, control.has_script);
        (machine.phase, machine.checkpoint) = (control.phase(), control.checkpoint);
        machine
    }

    fn take<'a>(&self, state: &'a StateOf<Self>, mut machine: EventLoop<Marked>, step: Step) -> Vec<Outcome<'a, Self>> {
        let (watched, mut tally) = (self.setup.theorems, Tally::default());
        let (mut monitors, mut broken, mut fired) = (Cow::Borrowed(&state.monitors), Properties::NONE, 0);
        machine.follow(step.engine, true);
        match step.choice.and_then(|choice| choice.rule(step.name, |_, _| Some(step.name))) {
            Some(rule) => {
                // The monitor of `run-to-completion` keeps no count of scripts here. It is told whether there are any.
                let scripts = MANY_SCRIPTS * i32::from(state.control.has_script);
                fired = fired_by(&rule);
                let result = machine.apply(rule, &mut |event| {
                    tally.see(&event);
                    let audience = audience(watched, &event);
                    if audience != Properties::NONE && !matches!(event, Event::ScriptEntered | Event::ScriptLeft) {
                        let (monitors, scripts) = (monitors.to_mut(), scripts + tally.scripts);
                        monitors.run_to_completion.unfinished += scripts;
                        broken |= monitors.see(audience, &event);
                        monitors.run_to_completion.unfinished -= scripts;
                    }
                });
                if result.is_err() {
                    return Vec::new();
                }
            }
            None => {
                machine.discard_everything();
                monitors = Cow::Owned(Monitors::default());
            }
        }
        self.oracle.end_rule();
        let frames = self.kinds.of_source(Source::Rendering);
        let keeps_scripts = machine.stack.growth(&self.kinds.stack) == Some(tally.scripts);
        let keeps_frames = machine.queue_mut(Source::Rendering).growth(frames) == Some(tally.frames);
        let (control, mut marks) = (Control::of(&machine), Vec::new());
        self.transfer(&mut machine, Transfer::Read(&mut marks));

        if let Some(choice) = step.choice {
            let serves_its_source = !matches!(choice, Move::StartTask(source) if tally.started != Some(source));
            let may_starve = broken.contains(Property::SourceFifo)
                || !(keeps_frames && serves_its_source && self.holds_every_task(&monitors, &marks));
            broken |= Properties::when(may_starve, Property::Progress);
            broken |= Properties::when(!keeps_scripts, Property::RunToCompletion);
        }
        vec![Outcome { control, marks, monitors, broken: broken.among(watched), fired }]
    }
}
