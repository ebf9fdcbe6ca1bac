//! A counterexample, replayed on the real machine and put into words.

use loopcheck_event_loop::proof::{General, Id, Move, Properties, Property, Watched};
use loopcheck_event_loop::{Event, Item, Rule, Source};

/// A lasso must close within so many rounds. Nesting levels saturate sooner.
const MAX_ROUNDS: usize = 32;

#[derive(Debug)]
pub(super) struct Trace {
    pub steps: Vec<Step>,
    /// What is wrong with this run.
    pub conclusion: String,
}

#[derive(Debug)]
pub(super) struct Step {
    /// `None` between turns.
    pub turn: Option<u32>,
    pub text: String,
    /// Whether it is part of the cycle that goes on for ever.
    pub repeats: bool,
}

impl Trace {
    /// `None` unless the real machine can take these moves, and then go round `cycle` for ever, and unless that breaks
    /// the property. A run against `progress` names the source whose oldest task is left waiting.
    pub fn replay(
        mut state: Watched,
        property: Property,
        stem: &[Move],
        cycle: &[Move],
        suspect: Option<Source>,
    ) -> Option<Self> {
        let mut narrator = Narrator::default();
        let mut is_broken = false;
        for &choice in stem {
            is_broken = narrator.tell(&mut state, choice, false)?.contains(property);
        }
        let victim = suspect.and_then(|source| Some((source, state.longest_waiting(source)?)));
        for &choice in cycle {
            narrator.tell(&mut state, choice, true)?;
        }

        let conclusion = match (property, victim) {
            (Property::Progress, Some((source, id))) => {
                let waits = go_round(&mut state, cycle) && state.longest_waiting(source) == Some(id);
                waits.then(|| format!("Task {} never runs, though the run is fair.", letter(id)))?
            }
            (Property::NoStarvation, _) => go_round(&mut state, cycle).then(|| fault(property).to_owned())?,
            _ => is_broken.then(|| fault(property).to_owned())?,
        };
        Some(Self { steps: narrator.steps, conclusion })
    }
}

/// Whether the cycle can be taken until a state comes again.
fn go_round(state: &mut Watched, cycle: &[Move]) -> bool {
    let mut seen = Vec::new();
    while !seen.contains(&state.identity()) {
        seen.push(state.identity());
        if seen.len() > MAX_ROUNDS || cycle.iter().any(|&choice| state.step(choice, &mut |_| {}).is_err()) {
            return false;
        }
    }
    true
}

fn fault(property: Property) -> &'static str {
    match property {
        Property::OneTaskPerTurn => "That turn is not one whole task.",
        Property::MicrotasksDrain => "A microtask is still waiting.",
        Property::RunToCompletion => "It starts while other code is still running.",
        Property::SourceFifo => "An older task of the same source is still waiting.",
        Property::MicrotaskFifo => "An older microtask is still waiting.",
        Property::TimerOrder => "An earlier timer with no longer a delay is still waiting.",
        Property::FrameSnapshot => "The frame strays from the callbacks that were requested when it came to them.",
        Property::NoFrameInCheckpoint => "The checkpoint has not ended.",
        Property::SchedulerPriority => "A scheduler task that is higher, or as high and older, is still waiting.",
        Property::Progress => "A task never runs.",
        Property::NoStarvation => "Every microtask returns, but the checkpoint never ends.",
        Property::GlobalFifo => "An older task of another source is still waiting.",
        Property::DeadlineOrder => "A timer that fell due sooner is still waiting.",
        Property::FrameEveryTurn => "The frame has not come.",
    }
}

#[derive(Default)]
struct Narrator {
    steps: Vec<Step>,
    turns: u32,
}

impl Narrator {
    fn tell(&mut self, state: &mut Watched, choice: Move, repeats: bool) -> Option<Properties> {
        let was_between_turns = state.machine().is_between_turns();
        let mut clauses = Vec::from_iter(silent_step(&state.rule(choice)?));
        let seen = state.step(choice, &mut |event| clauses.push(clause(event))).ok()?;

        let is_between_turns = state.machine().is_between_turns();
        self.turns += u32::from(was_between_turns && !is_between_turns);
        let turn = (!was_between_turns || !is_between_turns).then_some(self.turns);
        self.steps.push(Step { turn, text: clauses.join("; "), repeats });
        Some(seen.broken)
    }
}

/// The rules that have no event.
fn silent_step(rule: &Rule<General>) -> Option<String> {
    match rule {
        Rule::Reject(id) => Some(format!("promise {} is rejected with no handler", letter(*id))),
        Rule::WantFrame(_) => Some("the next frame is given steps to take".into()),
        Rule::RequestIdle { handle, .. } => Some(format!("idle callback {} is requested", letter(*handle))),
        Rule::CancelIdle(id) => Some(format!("idle callback {} is cancelled", letter(*id))),
        Rule::Handle(id) => Some(format!("promise {} gets a handler", letter(*id))),
        _ => None,
    }
}

fn clause(event: &Event<'_, General>) -> String {
    match event {
        Event::TaskQueued(_, item @ (Item::Frame | Item::Timer { .. })) => format!("{} is queued", task(item)),
        Event::TaskQueued(source, item) => format!("{} is queued on the {} source", task(item), source.name()),
        Event::TaskStarted(_, item) => format!("{} starts", task(item)),
        Event::TaskCancelled(_, item) => format!("{} is dropped", task(item)),
        Event::TaskFinished => "the task finishes".into(),
        Event::TurnEnded => "the turn ends".into(),
        Event::ScriptEntered => "a callback is called".into(),
        Event::ScriptLeft => "the callback returns".into(),
        Event::CheckpointStarted => "a checkpoint starts".into(),
        Event::CheckpointEnded => "the checkpoint ends".into(),
        Event::MicrotaskQueued(id) => format!("microtask {} is queued", letter(**id)),
        Event::MicrotaskStarted(id) => format!("microtask {} starts", letter(**id)),
        Event::MicrotaskFinished => "the microtask finishes".into(),
        Event::TimerSet { handle, delay, .. } => format!("timer {} is set for {delay} ms", letter(**handle)),
        Event::TimerCleared(id) => format!("timer {} is cleared", letter(**id)),
        Event::FrameRequested(id, _) => format!("frame callback {} is requested", letter(**id)),
        Event::FrameCancelled(id) => format!("frame callback {} is cancelled", letter(**id)),
        Event::FrameCallbacksReached => "the frame comes to its callbacks".into(),
        Event::FrameCallbackStarted(id, _) => format!("frame callback {} starts", letter(**id)),
        Event::ParallelStarted(_, id) => format!("steps start in parallel that will queue task {}", letter(**id)),
        Event::ParallelCancelled(_) => "parallel steps are cancelled".into(),
        Event::Ranked(id, rank) => format!("task {} has the priority {:?}", letter(**id), rank.priority),
        Event::DependedOn(quirk) => format!("engines differ on `{}`", quirk.description().0),
        Event::TimePassed(milliseconds) => format!("{milliseconds} ms pass"),
    }
}

fn task(item: &Item<'_, General>) -> String {
    match item {
        Item::Frame => "a frame".into(),
        Item::Timer { .. } => format!("the task of timer {}", letter(Id::of(item))),
        Item::NotifyRejected(_) => format!("the task that reports promise {}", letter(Id::of(item))),
        Item::Task(id) | Item::FrameCallback(id) | Item::IdleCallback(id) => format!("task {}", letter(**id)),
    }
}

/// Letters, so that names do not look like the numbers of turns.
fn letter(Id(number): Id) -> String {
    match u8::try_from(number) {
        Ok(number @ 1..=26) => char::from(b'A' + number - 1).into(),
        _ => format!("#{number}"),
    }
}
