//! The HTML machine as a subject of proofs, and its steps in words.

use loopcheck_event_loop::proof::{
    self, AbstractSystem, DELAYS, General, Id, Move, Properties, Property, SOURCES, Setup, Watched,
};
use loopcheck_event_loop::{Engine, Event, Item, Mutant, Rule, Settings, Source};

use super::USUAL_BOUND;
use super::subject::{Effect, Machine, RUN_A_JOB, Repertoire, Subject, letter};

impl Machine for Watched {
    const THEOREMS: &[Property] = &Property::THEOREMS;
    const NON_THEOREMS: &[Property] = &Property::NON_THEOREMS;
    const CHECKS: &[Property] = &[];
    const MUTANTS: &[Mutant] = Mutant::ALL;
    const GROUPS: &[&[Property]] = proof::GROUPS;
    const COSTLY: &[Property] = &[];
    const AT_RISK: &[Property] = &[Property::TimerOrder];
    const ENGINES: &[Engine] = &[Engine::Chromium, Engine::Firefox];
    const NEAR_THE_TEXT: Option<Engine> = None;
    const MOST_ITEMS: usize = 4;
    const ITEMS_TO_DEPART: usize = 2;

    fn describe(mutant: Mutant) -> (&'static str, &'static str) {
        (mutant.name(), mutant.change())
    }

    fn duties() -> Vec<String> {
        proof::duties()
    }

    fn abstract_system(group: usize, setup: Setup<Mutant>) -> Box<dyn AbstractSystem> {
        proof::abstract_system(group, setup)
    }
}

/// A source's number is also that of its queue, and of the obligation to pick it: `fair-queues`.
impl Subject for Watched {
    type Move = Move;
    type Mutant = Mutant;

    const DELAYS: &[u32] = &DELAYS;
    const QUEUES: u32 = SOURCES.len() as u32;

    fn start(mutant: Option<Mutant>, quirks: Option<Engine>, watched: Properties) -> Self {
        Watched::new(Settings { jitter: None, mutant, quirks, ..Settings::default() }, watched)
    }

    fn spelling(&self) -> Vec<u8> {
        self.identity()
    }

    fn is_between_turns(&self) -> bool {
        self.machine().is_between_turns()
    }

    fn each_step(&self, bound: usize, repertoire: Repertoire, mut visit: impl FnMut(Move, Effect, Self)) {
        // Other sources stand for these, so above the usual bound they would only cost states.
        let twins = [Source::PostedMessage, Source::Channel(1)];
        let has_twin = twins.into_iter().any(|source| self.machine().queued(source).next().is_some());
        let (bound, has_room) =
            (if has_twin { bound.min(USUAL_BOUND) } else { bound }, self.pending_items() < USUAL_BOUND);
        let is_wanted = |choice| {
            use Move::*;
            match repertoire {
                Repertoire::Everything => has_room || !matches!(choice, QueueTask(source) if twins.contains(&source)),
                Repertoire::Timers => {
                    matches!(choice, QueueTask(Source::Port) | SetTimer { .. } | FireTimer(_))
                        || matches!(choice, StartTask(_) | FinishTask | EndCheckpoint | EndTurn)
                }
            }
        };
        self.successors(bound, is_wanted, |choice, seen, next| {
            let served = match choice {
                Move::StartTask(source) => Some(source.number().into()),
                Move::RunMicrotask => Some(RUN_A_JOB),
                _ => None,
            };
            let oldest_left = seen.oldest_left.map_or(0, |source| 1 << source.number());
            let ends_jobs = choice == Move::EndCheckpoint;
            visit(choice, Effect { broken: seen.broken, oldest_left, ends_jobs, served, fired: seen.fired }, next);
        });
    }

    fn obligations(&self) -> Vec<u64> {
        let busy = self.machine().sources().filter(|&source| self.machine().queued(source).next().is_some());
        busy.map(|source| source.number().into()).collect()
    }

    fn oldest(&self, queue: u32) -> Option<Id> {
        self.longest_waiting(SOURCES.iter().copied().find(|source| source.number() == queue)?)
    }

    fn tell(&mut self, choice: Move) -> Option<(Vec<String>, Properties)> {
        let mut clauses = Vec::from_iter(silent_step(&self.rule(choice)?));
        let seen = self.step(choice, &mut |event| clauses.push(clause(event))).ok()?;
        Some((clauses, seen.broken))
    }
}

/// What the events of a rule do not tell.
fn silent_step(rule: &Rule<General>) -> Option<String> {
    match rule {
        Rule::Reject(id) => Some(format!("promise {} is rejected with no handler", letter(*id))),
        Rule::SetTimer { repeats: true, .. } => Some("an interval is started".into()),
        Rule::WantFrame(_) => Some("the next frame is given steps to take".into()),
        Rule::RequestIdle { handle, .. } => Some(format!("idle callback {} is requested", letter(*handle))),
        Rule::CancelIdle(id) => Some(format!("idle callback {} is cancelled", letter(*id))),
        Rule::Handle(id) => Some(format!("promise {} gets a handler", letter(*id))),
        _ => None,
    }
}

pub(super) fn clause(event: &Event<'_, General>) -> String {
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
        Event::TransactionBegan(id) => format!("transaction {} is created", letter(**id)),
        Event::TransactionDeactivated(id) => format!("transaction {} is deactivated", letter(**id)),
        Event::Ranked(id, rank) => format!("task {} has the priority {:?}", letter(**id), rank.priority),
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
